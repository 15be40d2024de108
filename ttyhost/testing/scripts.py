"""Runs a script that pytest has collected."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ttyhost.cli.options import flags
from ttyhost.cli.scripts import with_options_of
from ttyhost.config.settings import OPTIONS
from ttyhost.errors import UsageError
from ttyhost.farend.seat import Seating
from ttyhost.hil.replay import Replay
from ttyhost.hil.report import Report
from ttyhost.hil.script import read_script
from ttyhost.hil.sitting import TIMEOUT, run_script, sit_at
from ttyhost.options import DEVICE
from ttyhost.testing.options import parse_extra


def run_as_test(
    path: Path, extra: Sequence[str], device: str | None, ask: Callable[[str], None]
) -> Report:
    """`extra` are more options of `serve`."""
    script = read_script(path)
    values = with_options_of(script, parse_extra(extra, flags(OPTIONS)))
    if not device:
        if "device_reset_command" in values:
            raise UsageError("--device-reset-command needs --teletype-device")
        return run_script(script, values)
    report, port = Report(device, time.perf_counter, script=script.name), str(DEVICE.parse(device))
    seating = replace(Seating.at(port, values, TIMEOUT, usual_reset="ctrl-c"), ask=ask)
    asyncio.run(sit_at(port, seating, Replay(script), report, warn=report.warnings.append))
    return report
