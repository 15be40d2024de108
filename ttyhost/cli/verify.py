"""`ttyhost verify`: the game's tour or a script, at a device or a backend."""

import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import click

from ttyhost.backends.options import BoardOptions, EmulatorOptions, GameOptions
from ttyhost.cli.hil import WIRE, check_plot, warn, with_progress
from ttyhost.cli.options import Parsed, Sectioned, given, run_until_signalled
from ttyhost.cli.scripts import with_options_of
from ttyhost.config.planning import LinePlan
from ttyhost.dialogue.game import Dialogue
from ttyhost.dialogue.wordings import WORDINGS
from ttyhost.engine.strategies import STRATEGIES, Player
from ttyhost.errors import TtyhostError, UsageError
from ttyhost.farend.seat import RESET_COMMAND, Seating
from ttyhost.hil.emulation import EMULATED, name_of, plan_backend
from ttyhost.hil.margins import emulator_of, measure_margins
from ttyhost.hil.plot import latency_plot
from ttyhost.hil.replay import Replay, Updater
from ttyhost.hil.report import Case, Failure, Report
from ttyhost.hil.script import read_script
from ttyhost.hil.sitting import TIMEOUT, Plan, sit_at, sit_here
from ttyhost.hil.tour import Tour, all_games, telling_games
from ttyhost.keys import escaped
from ttyhost.mcs4.coverage import Coverage
from ttyhost.options import DEVICE, FILE, FLAG, Option, Values, build, declared, flag, number
from ttyhost.outputs import check_outputs, write_whole
from ttyhost.terminals.wiring import TerminalOptions

LONGEST_REPLY = 120  # seconds, under --update with no --timeout


@dataclass(frozen=True, kw_only=True)
class VerifyOptions(GameOptions):
    script: Annotated[Path | None, Option(FILE, "Replay this, in place of the game's tour.")] = None
    update: Annotated[bool, Option(FLAG, "Keep the script's keys, and rewrite its rows.")] = False
    force: Annotated[bool, Option(FLAG, "Let --update rewrite every row.")] = False
    device_reset: Annotated[
        str | None,
        Option(declared(BoardOptions)["device_reset"].kind, "How to start it over first."),
    ] = None
    device_reset_command: Annotated[str | None, RESET_COMMAND] = None
    all: Annotated[bool, Option(FLAG, "Play every possible game: 533 of Pittman's.")] = False
    cold_start_at: Annotated[int | None, declared(BoardOptions)["cold_start_at"]] = None
    timeout: Annotated[
        float, Option(number(0.1, 3600, metavar="SECONDS"), "Give up after this much silence.")
    ] = TIMEOUT
    json: Annotated[Path | None, Option(FILE, "Write the report here as JSON.")] = None
    junit: Annotated[Path | None, Option(FILE, "Write it here as JUnit XML.")] = None
    plot: Annotated[Path | None, Option(FILE, "Draw the latencies here, as SVG.")] = None
    coverage: Annotated[
        Path | None, Option(FILE, "Write the ROM's lines and branches that ran here, as LCOV.")
    ] = None
    margins: Annotated[
        bool, Option(FLAG, "Measure the ROM's bit time, and how far off speed a terminal may be.")
    ] = False
    min_margin: Annotated[
        float | None, Option(number(0, 25, metavar="PERCENT"), "Fail if either margin is smaller.")
    ] = None
    loopback: Annotated[bool, declared(TerminalOptions)["loopback"]] = False
    no_echo: Annotated[bool, Option(FLAG, "The device does not echo keys.")] = False

    def tour(self, games: Callable[[Dialogue, Player], Iterable[Case]]) -> Tour:
        if (self.cold_start_at or 0) % 256:
            raise UsageError("the listing takes only a multiple of 256 for --cold-start-at")
        wording = WORDINGS[self.dialogue]
        player = STRATEGIES[self.strategy or wording.strategy]
        return Tour(wording, player, games, self.cold_start_at)


_EMULATED = {name: each for name, each in EMULATED.items() if name not in declared(VerifyOptions)}
_OPTIONS = declared(VerifyOptions) | WIRE | _EMULATED
_SECTIONS = {
    "What to check": "script update force all dialogue strategy timeout",
    "The device": "device_reset device_reset_command cold_start_at no_echo loopback",
    "The wire": " ".join(WIRE),
    "Reports": "json junit plot coverage margins min_margin",
    "With no DEVICE, a ROM on the emulator": " ".join(["rom", *declared(EmulatorOptions)]),
    "With no DEVICE, another backend": " ".join(_EMULATED),
}


@click.command(
    cls=Sectioned,
    sections={title: {n: _OPTIONS[n] for n in names.split()} for title, names in _SECTIONS.items()},
    params=[click.Argument(["device"], type=Parsed(DEVICE), required=False)],
)
def verify(device: str | None, **values: Any) -> None:
    """Play against a device, and check all that it prints.

    DEVICE is a serial port, a pty, HOST:PORT or a pyserial URL. With none, the backend's options,
    here or in the script, say what to run. The terminal is glass unless you name another. The
    exit status is 0 if all matched. Ctrl-C gives the report so far.
    """
    values = given(values)
    options = build(VerifyOptions, {"margins": "min_margin" in values} | values)
    _check_together(options, device, sorted(values.keys() & _EMULATED))
    run = _Verification(device, options, values)
    files = run.files()
    try:
        run_until_signalled(run.play(), few_descriptors=True)
    except TtyhostError as error:
        run.report.failure = Failure("lost", "opening the line", [], hint=str(error))
        raise
    else:
        click.echo((run.coverage.report() if options.coverage else "") + run.report.text())
    finally:
        with ExitStack() as writes:  # so that one that fails does not lose the others
            for path, form in files.items():
                writes.callback(write_whole, path, form().encode())
    sys.exit(0 if run.report.result == "match" else 1)


class _Verification:
    def __init__(self, device: str | None, options: VerifyOptions, values: Values) -> None:
        self._options = options
        self.report = report = Report(device or "this process", time.perf_counter)
        self.coverage = Coverage()
        self._counting = self.coverage if options.coverage else nullcontext()
        self._updater: Updater | None = None
        self._plan: Plan
        if options.script:
            script = read_script(options.script)
            report.script, values = script.name, with_options_of(script, values)
            if options.update:
                self._updater = Updater(script, values.get("timeout", LONGEST_REPLY))
            self._plan = Replay(script, self._updater)
        else:
            self._plan = tour = options.tour(all_games if options.all else telling_games)
            report.possible_games = tour.possible_games
            if values.keys() & {"rom", "program"}:  # then these say only what to expect
                values = {name: values[name] for name in values.keys() - declared(GameOptions)}
        self._values = values
        self._target: LinePlan | Seating
        with self._counting:  # which refuses an image
            self._target = (
                Seating.at(device, values, options.timeout) if device else plan_backend(values)
            )
        self._line = self._target if isinstance(self._target, LinePlan) else None
        report.subject = name_of(self._line) if self._line else ""
        if options.coverage or options.margins:
            emulator_of(self._line)

    def files(self) -> dict[Path, Callable[[], str]]:
        """Each report that is asked for, once it is known to overwrite nothing of value."""
        options, report = self._options, self.report
        forms = [
            (options.json, report.json),
            (options.junit, report.junit),
            (options.plot, self._plot),
            (options.coverage, self.coverage.lcov),
        ]
        check_outputs(
            [*map(self._values.get, ("vcd", "trace")), *(path for path, _ in forms)],
            [*(self._line.backend.inputs if self._line else ()), options.script],
        )
        return {path: form for path, form in forms if path}

    async def play(self) -> None:
        report, target, plan, updater = self.report, self._target, self._plan, self._updater
        listeners, timeout = [updater] if updater else [], self._options.timeout
        if isinstance(target, Seating):
            await sit_at(report.device, target, plan, report, listeners, with_progress, warn)
        else:
            report.awaits_margins = self._options.margins
            with self._counting:
                await sit_here(target, plan, report, timeout, listeners, with_progress)
            if self._options.margins:
                report.margins = margins = await measure_margins(target, plan, timeout)
                if not report.failure and margins.least < (wanted := self._options.min_margin or 0):
                    hint = f"it is {margins.least:g}%, and --min-margin asks for {wanted:g}%"
                    report.failure = Failure("margin", "the margins", [], hint=hint)
        if updater and report.result == "match":
            self._rewrite(updater)

    def _rewrite(self, updater: Updater) -> None:
        script, text = updater.script, updater.script.updated(updater.papers)
        if script.loses_every_row_in(text) and not self._options.force:
            hint = "no row would be left, so none is rewritten; check what ran, or give --force"
            self.report.failure = Failure("mismatch", script.name, [], hint=hint, line=1)
        else:
            write_whole(script.path, text.encode())
            click.echo(f"Replies rewritten in {escaped(script.name)}: {len(updater.papers)}")

    def _plot(self) -> str:
        report, timings = self.report, self.report.timings
        panels = {"echo": timings.echoes, "reply": timings.replies}
        return latency_plot(report.title, report.verdict, panels)


def _check_together(options: VerifyOptions, device: str | None, emulated: list[str]) -> None:
    if device and emulated:
        raise UsageError(f"{flag(emulated[0])} is for a backend; leave out either it or DEVICE")
    if not (device or emulated or options.script):
        raise UsageError("give a DEVICE, a --script, or a backend's options such as --rom")
    if options.script and options.all:
        raise UsageError("--all is for the game's tour; leave out either it or --script")
    if options.update and not options.script:
        raise UsageError("--update needs --script, with the file to rewrite")
    if options.force and not options.update:
        raise UsageError("--force is for --update")
    if options.update and options.margins:
        raise UsageError("--margins needs a script that stays as it is; give --update first")
    for name in "device_reset", "device_reset_command":
        if getattr(options, name) and not device:
            raise UsageError(f"{flag(name)} needs a DEVICE")
    check_plot(options.plot)
