"""`ttyhost linetest` and `ttyhost ports`, and what the commands that test a wire share."""

import sys
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from json import dumps
from pathlib import Path
from typing import Annotated, Any, TypeVar

import click

from ttyhost.cli.options import Parsed, flags, given, in_columns, run_until_signalled
from ttyhost.errors import UsageError
from ttyhost.farend.wire import open_wire
from ttyhost.hil.linetest import LineTest
from ttyhost.lines.serial.adapters import adapters
from ttyhost.options import DEVICE, FLAG, SECONDS, Option, build, declared
from ttyhost.system import console, devices
from ttyhost.terminals.wiring import TerminalOptions

_T = TypeVar("_T")
_DEVICE = click.Argument(["device"], type=Parsed(DEVICE))
WIRE = {
    name: declared(TerminalOptions)[name]
    for name in ("terminal", "baud", "frame", "cps", "flow", "columns", "newline", "trust_adapter")
}
_OTHER_PICTURES = "avif bmp eps gif heic ico jpeg jpg pdf png ppm ps svgz tif tiff webp"


@dataclass(frozen=True, kw_only=True)
class _LineTestOptions:
    timeout: Annotated[float, Option(SECONDS, "End after this long with no key.")] = 15


def check_plot(path: Path | None) -> None:
    if path and path.suffix[1:].lower() in _OTHER_PICTURES.split():
        raise UsageError(f"--plot draws SVG only, not {path.suffix}; give a name that ends in .svg")


def with_progress(items: Iterable[_T]) -> Generator[_T, None, None]:
    if not console.is_terminal(2):
        yield from items
        return
    with click.progressbar(items, show_pos=True, file=sys.stderr) as bar:
        yield from bar


@click.command(params=[_DEVICE, *flags(WIRE | declared(_LineTestOptions))])
def linetest(device: str, **values: Any) -> None:
    """Find out why a terminal prints garbage.

    Prints test patterns on DEVICE, then names each key typed there with its bits, and says what
    it can conclude: the parity, a loopback, a wrong speed. Ctrl-C on this keyboard ends it.
    The exit status is 0 only if keys came, and looked sound.
    """
    wiring = build(TerminalOptions, given(values)).wiring(on_port=True)

    is_sound = False

    async def test_line() -> None:
        nonlocal is_sound
        async with open_wire(device, wiring, warn) as wire:
            test = LineTest(wire, wiring, click.echo)
            try:
                await test.print_pattern()
                await test.listen(build(_LineTestOptions, given(values)).timeout)
            finally:
                test.conclude()
                is_sound = test.is_sound

    run_until_signalled(test_line(), few_descriptors=True)
    sys.exit(0 if is_sound else 1)


def warn(warning: str) -> None:
    click.echo(f"Warning: {warning}.", err=True)


# `ttyhost ports`.

_RATES = (110, 45.45)
_HEADINGS = ("DEVICE", "DRIVER", "SLOWEST", *(f"{baud} BAUD" for baud in _RATES), "HELD BY")
_ANSWERS = {True: "yes", False: "no", None: "unknown"}


@click.command(params=flags({"json": Option(FLAG, "Print JSON.")}))
def ports(json: bool | None) -> None:
    """List this machine's serial ports.

    Says whether each can go as slowly as a teletype needs, and which programs have it. No port
    is opened.
    """
    found = [(a, ", ".join(map(str, devices.holders_of(a.device))) or None) for a in adapters()]
    if json:
        document = [
            {"device": a.device, "driver": a.driver, "slowest_baud": a.slowest_baud, "held_by": who}
            for a, who in found
        ]
        click.echo(dumps(document))
        return
    if not found:
        click.echo("No serial ports were found.")
        return
    rows = [_HEADINGS]
    for adapter, who in found:
        facts = (str(fact or "unknown") for fact in (adapter.driver, adapter.slowest_baud))
        answers = (_ANSWERS[adapter.reaches(baud)] for baud in _RATES)
        rows.append((adapter.device, *facts, *answers, who or "-"))
    click.echo("\n".join(in_columns(rows)))
