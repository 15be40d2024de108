"""`pytest --teletype-coverage`: one count over all the tests, written when they have run."""

import pickle
from pathlib import Path
from typing import Any

import pytest

from ttyhost.errors import TtyhostError
from ttyhost.mcs4.coverage import Coverage
from ttyhost.outputs import check_outputs, write_whole

_KEY = "teletype_coverage"


class CoveragePlugin:
    def __init__(self, config: pytest.Config, path: Path) -> None:
        try:
            check_outputs([path])
        except TtyhostError as error:
            raise pytest.UsageError(f"--teletype-coverage: {error}") from None
        self._path, self._summary = path, ""
        self._coverage = Coverage().__enter__()
        config.add_cleanup(self._coverage.__exit__)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """A worker of pytest-xdist has ended. If it crashed, it has sent nothing."""
        if tallies := getattr(node, "workeroutput", {}).pop(_KEY, None):
            self._coverage.tallies += pickle.loads(tallies)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput[_KEY] = pickle.dumps(self._coverage.tallies)
            return
        try:
            write_whole(self._path, self._coverage.lcov().encode())
            self._summary = self._coverage.report()
        except TtyhostError as error:
            self._summary = f"Error: {error}\n"
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        terminalreporter.section("4004 coverage")
        terminalreporter.write(self._summary)
