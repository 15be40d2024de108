"""The pytest plugin. Nothing more is imported until a test needs it."""

import os
import shlex
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_CHECKS = pytest.StashKey[list[Callable[[], None]]]()
_ASK = pytest.StashKey[Callable[[str], None]]()
_PAPERS = pytest.StashKey[list[Callable[[], str]]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ttyhost")
    group.addoption(
        "--teletype-device",
        metavar="DEVICE",
        help="Run `teletype` tests and scripts against the board at this port or pyserial URL.",
    )
    group.addoption(
        "--teletype-options",
        metavar="OPTIONS",
        type=shlex.split,
        default=[],
        help="More options of `ttyhost serve` for every `teletype`, as in '--device-baud 1200'.",
    )
    group.addoption(
        "--teletype-coverage",
        metavar="FILE",
        type=Path,
        help="Write the lines and branches that every test's emulated 4004 ran here, as LCOV.",
    )


def pytest_configure(config: pytest.Config) -> None:
    for name in "device", "coverage":
        value = str(config.getoption(f"teletype_{name}"))
        if _hides_the_settings(config, value):
            raise pytest.UsageError(
                f"pytest has taken {value} for the tests' place; write --teletype-{name}={value}"
            )
    if config.getoption("teletype_device") and len(config.getoption("tx", None) or ()) > 1:
        raise pytest.UsageError("a board plays one test at a time; leave out -n")
    screen = os.dup(2)  # as it is now, before any test's output is captured
    config.add_cleanup(lambda: os.close(screen))

    def ask(request: str) -> None:
        os.write(screen, f"\n{request}\n".encode())

    config.stash[_ASK] = ask
    if path := config.getoption("teletype_coverage"):
        from ttyhost.testing.coverage import CoveragePlugin

        config.pluginmanager.register(CoveragePlugin(config, path.absolute()))


def _hides_the_settings(config: pytest.Config, word: str) -> bool:
    """pytest seeks its settings beside each word that is a path, before it knows our options."""
    here = config.invocation_params.dir
    is_path = word in config.invocation_params.args and os.path.exists(word)
    if not is_path or config.inipath or (here / word).resolve().is_relative_to(here):
        return False
    return any((folder / name).exists() for folder in (here, *here.parents) for name in _SETTINGS)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """A fault that comes after the last `expect` fails the test too, and not its teardown."""
    try:
        yield
    except Exception as error:  # which pytest's own outcomes are not
        for paper in item.stash.get(_PAPERS, []):
            error.add_note(paper())
        raise
    for check in item.stash.get(_CHECKS, []):
        check()


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    is_script = file_path.match("test_*.tty")
    return ScriptFile.from_parent(parent, path=file_path) if is_script else None


class ScriptFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield ScriptItem.from_parent(self, name=self.path.stem)


class ScriptItem(pytest.Item):
    def runtest(self) -> None:
        from ttyhost.errors import TtyhostError
        from ttyhost.testing.scripts import run_as_test

        device = self.config.getoption("teletype_device")
        extra = self.config.getoption("teletype_options")
        try:
            report = run_as_test(self.path, extra, device, self.config.stash[_ASK])
        except TtyhostError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.user_properties.append(("verdict", report.verdict))
        self.add_report_section("call", "verdict", report.verdict)
        for warning in report.warnings:
            self.warn(pytest.PytestWarning(warning))
        if report.result != "match":
            pytest.fail(report.text(), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name


@pytest.fixture(name="teletype")  # the module of that name would replace such a function
def open_teletypes(request: pytest.FixtureRequest) -> Iterator[Callable[..., Any]]:
    """Call it with options of `ttyhost serve`, and get a pexpect object at a new game."""
    try:
        from ttyhost.testing.teletype import open_teletype
    except ModuleNotFoundError as error:
        pytest.fail(f"{error}; run: pip install 'ttyhost[pytest]'", pytrace=False)
    device = request.config.getoption("teletype_device")
    extra = request.config.getoption("teletype_options")
    opened: list[Any] = []
    checks: list[Callable[[], None]] = request.node.stash.setdefault(_CHECKS, [])

    def start(*options: object) -> Any:
        if device and not all(teletype.closed for teletype in opened):
            pytest.skip("a board plays one game at a time")
        if device:
            hosts.close()
        ask = request.config.stash[_ASK]
        teletype = hosts.enter_context(open_teletype(options, extra, device, ask))
        opened.append(teletype)
        checks.append(teletype.check)
        request.node.stash.setdefault(_PAPERS, []).append(teletype.paper_so_far)
        return teletype

    with ExitStack() as hosts:
        yield start
