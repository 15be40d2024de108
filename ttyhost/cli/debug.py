"""`ttyhost debug`."""

import re
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from ttyhost.backends.options import RomOptions
from ttyhost.cli.options import Parsed, flags, given
from ttyhost.errors import UsageError
from ttyhost.keys import escaped
from ttyhost.mcs4.debugger import Debugger
from ttyhost.mcs4.emulator import Emulator
from ttyhost.options import FILE, build, declared
from ttyhost.system import console

LONGEST_COMMAND = 16_384

_WIRING = {
    name: declared(RomOptions)[name]
    for name in ("define", "include", "board", "rom_baud", "rom_frame")
}


@click.command(params=flags(_WIRING))
@click.argument("rom", type=Parsed(FILE), nargs=-1, required=True)
def debug(**values: Any) -> None:
    """Step through a ROM.

    Give source, an image, a set of chips' files in order, or `tictactoe` for the game.
    Commands come from the terminal or a pipe. `help` lists them.
    A wrong command in a pipe makes the exit status 2.

    \b
      ttyhost debug hello.asm --board sbc --rom-baud 9600
      printf 'break put\\ncontinue\\nregisters\\n' | ttyhost debug hello.asm
    """
    options = build(RomOptions, given(values))
    emulator = Emulator(
        *options.rom,
        board=options.board,
        defines=dict(options.define),
        include=options.include,
        baud=options.rom_baud,
        frame=options.rom_frame,
    )
    debugger = Debugger(emulator, lambda text: click.echo(text, nl=False))
    debugger.show_place()
    is_typed, all_obeyed = console.is_terminal(console.STDIN), True
    for command in _typed() if is_typed else _piped():
        all_obeyed &= _obey(debugger, command)
        if debugger.has_quit:
            break
    if not all_obeyed and not is_typed:
        click.get_current_context().exit(2)


def _obey(debugger: Debugger, command: str) -> bool:
    before = signal.signal(signal.SIGINT, lambda *_: setattr(debugger, "is_interrupted", True))
    try:
        debugger.obey(command)
    except UsageError as error:
        click.echo(f"ttyhost: {escaped(str(error))}", err=True)
        return False
    finally:
        signal.signal(signal.SIGINT, before)
    return True


def _typed() -> Iterator[str]:
    """Enter alone repeats a step."""
    with suppress(ImportError):
        import readline  # noqa: F401 - it gives `input` its editing keys and history
    click.echo("`help` lists the commands.")
    last = ""
    while True:
        try:
            command = input("(4004) ") or last
        except KeyboardInterrupt:
            click.echo()
            continue
        except EOFError:
            click.echo()
            return
        last = command if re.match(r"(?i)s(?!e)|n", command) else ""
        yield command


def _piped() -> Iterator[str]:
    while line := sys.stdin.buffer.readline(LONGEST_COMMAND):
        if len(line) == LONGEST_COMMAND:
            raise UsageError(
                f"a command has over {LONGEST_COMMAND:,} bytes; check what is piped in"
            )
        yield line.decode("utf-8-sig", errors="replace").rstrip("\r\n")
