"""`ttyhost debug`."""

import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from ttyhost import backends
from ttyhost.backends.options import RomOptions
from ttyhost.cli.options import Parsed, flags, given
from ttyhost.errors import UsageError
from ttyhost.keys import escaped
from ttyhost.mcs4.debugger import Debugger
from ttyhost.mcs4.emulator import Emulator
from ttyhost.options import FILE, Option, Values, build, declared
from ttyhost.system import console

LONGEST_COMMAND = 16_384

_GAME = (Path("tictactoe"),)
_OF_A_ROM = ("define", "include", "board", "rom_baud", "rom_frame")
_OPTIONS = {
    "script": Option(FILE, "Type this script's keys, and stop at the first wrong character."),
    **{name: declared(RomOptions)[name] for name in _OF_A_ROM},
}


@click.command(params=flags(_OPTIONS))
@click.argument("rom", type=Parsed(FILE), nargs=-1)
def debug(script: Path | None, **values: Any) -> None:
    """Step through a ROM.

    Give source, an image, a set of chips' files in order, or `tictactoe` for the game.
    A script may give the ROM and its options.
    Commands come from the terminal or a pipe. `help` lists them.
    A wrong command in a pipe makes the exit status 2.

    \b
      ttyhost debug hello.asm --board sbc --rom-baud 9600
      ttyhost debug --script test_nim.tty
      printf 'break put\\ncontinue\\nregisters\\n' | ttyhost debug hello.asm
    """
    write = partial(click.echo, nl=False)
    if script:
        debugger = _with_script(script, given(values), write)
        _obey(debugger, "continue")
    elif values["rom"]:
        debugger = Debugger(_emulator(given(values)), write)
        debugger.show_place()
    else:
        raise click.UsageError("Missing argument 'ROM...', or --script.")
    is_typed, all_obeyed = console.is_terminal(console.STDIN), True
    for command in _typed() if is_typed else _piped():
        all_obeyed &= _obey(debugger, command)
        if debugger.has_quit:
            break
    if not all_obeyed and not is_typed:
        click.get_current_context().exit(2)


def _emulator(values: Values) -> Emulator:
    options, wording = build(RomOptions, {"rom": _GAME, **values}), {}
    if options.rom == _GAME:
        wording = {"SQUEEZED": values.get("dialogue") == "squeezed", "NO_ECHO": options.no_echo}
    return Emulator(
        *options.rom,
        board=options.board,
        defines={**wording, **dict(options.define)},
        include=options.include,
        baud=options.rom_baud,
        frame=options.rom_frame,
    )


def _with_script(path: Path, values: Values, write: Callable[[str], None]) -> Debugger:
    from ttyhost.cli.scripts import with_options_of  # these are slow to import
    from ttyhost.hil.following import ScriptFollower
    from ttyhost.hil.script import read_script

    script = read_script(path)
    values = with_options_of(script, values)
    if backends.chosen_by(values) != "4004":
        raise UsageError(f"{path} is not for the 4004; name a ROM too, or `tictactoe` for the game")
    emulator = _emulator(values)
    return Debugger(emulator, write, ScriptFollower(script, emulator, values))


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
