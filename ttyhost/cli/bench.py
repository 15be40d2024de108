"""The command that measures what is on a wire."""

import asyncio
import sys
import time
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import click

from ttyhost.cli.hil import WIRE, check_plot, warn, with_progress
from ttyhost.cli.options import Parsed, flags, given, run_until_signalled
from ttyhost.cli.scripts import with_options_of
from ttyhost.cli.verify import VerifyOptions
from ttyhost.errors import TtyhostError, UsageError
from ttyhost.farend.seat import Seat, Seating
from ttyhost.farend.wire import open_wire
from ttyhost.hil.bench import Caller, EchoTimer, random_games
from ttyhost.hil.bench_report import FEWEST_COMPARED, MOST_SAMPLES, Results, read_stored
from ttyhost.hil.replay import Replay
from ttyhost.hil.report import Report
from ttyhost.hil.runner import SETTLE
from ttyhost.hil.script import Script, read_script
from ttyhost.hil.sitting import sit_at
from ttyhost.keys import escaped
from ttyhost.lines.serial.port import scheme_of
from ttyhost.options import DEVICE, FILE, FLAG, Option, Values, build, declared, flag, number
from ttyhost.outputs import check_outputs, write_whole
from ttyhost.system import console, devices

NO_WIRE = 115_200  # baud, so that keys wait for no wire where there is none
_RESETS = ("device_reset", "device_reset_command")
_SHARED = ("dialogue", "strategy", *_RESETS, "cold_start_at", "timeout", "no_echo")


@dataclass(frozen=True, kw_only=True)
class _BenchOptions:
    echo: Annotated[bool, Option(FLAG, "Time a loopback plug, or anything that echoes.")] = False
    script: Annotated[Path | None, Option(FILE, "Repeat this, in place of the game.")] = None
    count: Annotated[
        int | None,
        Option(
            number(1, MOST_SAMPLES, whole=True),
            "Round trips in all. [default: 50 replies; 500 with --echo]",
        ),
    ] = None
    callers: Annotated[
        int, Option(number(1, 200, whole=True), "Connections at once, to a network address.")
    ] = 1
    json: Annotated[Path | None, Option(FILE, "Write the figures and samples here.")] = None
    plot: Annotated[Path | None, Option(FILE, "Draw the distribution here, as SVG.")] = None
    against: Annotated[Path | None, Option(FILE, "Fail if slower than this earlier --json.")] = None
    tolerance: Annotated[
        float, Option(number(0, 10_000, metavar="PERCENT"), "How much slower it may be.")
    ] = 20


@click.command(
    params=[
        click.Argument(["device"], type=Parsed(DEVICE)),
        *flags(declared(_BenchOptions) | {n: declared(VerifyOptions)[n] for n in _SHARED} | WIRE),
    ]
)
def bench(device: str, **values: Any) -> None:
    """Measure the latency of a line or a device.

    Plays the game on DEVICE, and times each echo and each reply. DEVICE is a serial port, a pty,
    HOST:PORT or a pyserial URL. The exit status is 1 if anything is wrong, missing or slower.
    Ctrl-C gives the report so far.
    """
    values = given(values)
    options = build(_BenchOptions, values)
    _check_together(options, device, values)
    script = read_script(options.script) if options.script else None
    if script:
        values = with_options_of(script, values)
        if not any(step.keys and step.checks_a_row for step in script.steps):
            raise UsageError(f"{script.name} has no entry with a reply to time")
    mode = "echo" if options.echo else "script" if script else "game"
    results = Results(device, mode, options.callers, script=script.name if script else None)
    stored = read_stored(options.against, results) if options.against else None
    check_outputs([options.json, options.plot], [options.script, options.against])

    run_until_signalled(_measure(options, values, script, results), few_descriptors=True)
    if stored and results.result == "pass":
        results.compare(stored, options.tolerance)
    click.echo(results.text())
    for output, form in ((options.json, results.json), (options.plot, results.plot)):
        if output:
            write_whole(output, form().encode())
    sys.exit(0 if results.result == "pass" else 1)


def _check_together(options: _BenchOptions, device: str, values: Values) -> None:
    if options.echo and options.script:
        raise UsageError("leave out either --echo or --script")
    if options.callers > 1 and scheme_of(device) not in ("socket", "rfc2217"):
        raise UsageError("--callers needs a network address, such as HOST:PORT")
    for name in _RESETS:
        if name in values and options.echo:
            raise UsageError(f"a loopback has nothing to start over; leave out {flag(name)}")
    if "tolerance" in values and not options.against:
        raise UsageError("--tolerance needs --against")
    if options.against and options.count and options.count < FEWEST_COMPARED:
        raise UsageError(f"--against needs a --count of {FEWEST_COMPARED} or more")
    check_plot(options.plot)


def _warn(warning: str) -> None:
    if console.is_terminal(2):
        click.echo(err=True)  # off the progress bar's row
    warn(warning)


async def _measure(
    options: _BenchOptions, values: Values, script: Script | None, results: Results
) -> None:
    device, shared = results.device, build(VerifyOptions, values)
    is_port = scheme_of(device) not in ("socket", "loop") and not devices.is_pty(device)
    has_wire = is_port or values.keys() & {"baud", "rom_baud", "device_baud"}
    values = values if has_wire else {**values, "baud": NO_WIRE}
    seating = replace(Seating.at(device, values, shared.timeout), most_misses=0)
    results.character_time = seating.wiring.character_time if has_wire else 0
    plan = Replay(script) if script else shared.tour(random_games)

    async def call(caller: Caller) -> None:
        if options.echo:
            async with open_wire(device, seating.wiring, _warn) as wire:
                return await EchoTimer(wire, Seat(wire, seating).typist, caller).run()
        while True:
            report = Report(device, time.perf_counter, script=results.script)
            await sit_at(device, seating, plan, report, [caller], caller.take, _warn)
            if failure := report.failure:
                if failure.kind == "silence":
                    results.lost += max(0, len(failure.expected) - len(failure.received))
                results.failure = results.failure or str(failure)
                raise TtyhostError(failure.summary)
            if caller.is_done:
                return None
            await asyncio.sleep(SETTLE)  # for the far end to see that we have hung up

    count = options.count or (500 if options.echo else 50)
    with closing(with_progress(range(count))) as bar:
        turns = chain([next(bar)], bar)  # so that it shows during the warm-up, which may be long
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(options.callers):
                    group.create_task(call(Caller(results, turns, 10 if options.echo else 2)))
            if not results.round_trips:
                raise TtyhostError("no reply was timed; raise --count")
            results.finished = True
        except* TtyhostError as errors:
            results.failure = results.failure or f"Error: {escaped(str(errors.exceptions[0]))}."
