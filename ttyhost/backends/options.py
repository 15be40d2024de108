"""The options of each backend. One that a backend does not declare here, it cannot do."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias, get_args

from ttyhost.dialogue.wordings import WORDINGS
from ttyhost.engine.strategies import STRATEGIES
from ttyhost.errors import UsageError, quoted
from ttyhost.frames import Frame
from ttyhost.mcs4.boards import USUAL_BOARD, BoardChoice
from ttyhost.options import (
    BAUD,
    DEVICE,
    FILE,
    FLAG,
    FRAME,
    SECONDS,
    Kind,
    NoEcho,
    Option,
    declared,
    number,
    one_of,
    words,
)
from ttyhost.tables import read_table
from ttyhost.terminals.wiring import TerminalOptions

FIRMWARE_FRAME = Frame(8, "N", 2)

# A terminal's option, which also says that a ROM or a board need send no returns.
Newline: TypeAlias = Annotated[str | None, declared(TerminalOptions)["newline"]]


@dataclass(frozen=True, kw_only=True)
class GameOptions:
    """Which game is played."""

    dialogue: Annotated[str, Option(one_of(WORDINGS), "The wording.")] = "full"
    strategy: Annotated[
        str | None, Option(one_of(STRATEGIES), "Who plays O. [default: pittman; rath with hp41]")
    ] = None


@dataclass(frozen=True, kw_only=True)
class NativeOptions(GameOptions):
    cold_start: Annotated[
        bool, Option(FLAG, "Ask the listing's cold-start question after the banner.")
    ] = False
    think: Annotated[float, Option(SECONDS, "Pause before each period.")] = 0
    no_echo: NoEcho = False


def _parse_define(text: str) -> tuple[str, int | bytes]:
    from ttyhost.mcs4.asm import parse_define  # slow to import, and most runs assemble nothing

    return parse_define(text)


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """How 4004 source is assembled."""

    define: Annotated[
        tuple[tuple[str, int | bytes], ...],
        Option(
            Kind("NAME[=VALUE]", _parse_define),
            'Define a symbol, as a number or a "string". VALUE defaults to 1. May be repeated.',
            short="-D",
            repeats=True,
        ),
    ] = ()
    include: Annotated[
        tuple[Path, ...],
        Option(
            Kind("FOLDER", Path, is_path=True),
            "Look here too for included files. May be repeated.",
            short="-I",
            repeats=True,
        ),
    ] = ()

    def __post_init__(self) -> None:
        symbols = dict(self.define)
        if repeated := [name for name, value in self.define if symbols[name] != value]:
            raise UsageError(f"-D gives {repeated[0]} two values; keep one")
        if absent := [folder for folder in self.include if not os.path.isdir(folder)]:
            raise UsageError(f"-I {absent[0]}: there is no such folder")


@dataclass(frozen=True, kw_only=True)
class EmulatorOptions(SourceOptions):
    board: BoardChoice = USUAL_BOARD
    rom_baud: Annotated[float, Option(BAUD, "The speed of the ROM's serial code.")] = 110
    rom_frame: Annotated[Frame, Option(FRAME, "The frame of its serial code.")] = FIRMWARE_FRAME
    real_time: Annotated[bool, Option(FLAG, "Run at the real chip's speed.")] = False
    vcd: Annotated[
        Path | None, Option(FILE, "Record the serial pins, for GTKWave or PulseView.")
    ] = None
    trace: Annotated[Path | None, Option(FILE, "Log each instruction.")] = None


@dataclass(frozen=True, kw_only=True)
class FirmwareOptions(EmulatorOptions, GameOptions):
    no_echo: NoEcho = False


@dataclass(frozen=True, kw_only=True)
class RomOptions(EmulatorOptions):
    rom: Annotated[
        tuple[Path, ...],
        Option(
            FILE,
            "Run this image, or assemble and run this .asm. Repeat it for a set of chips.",
            repeats=True,
        ),
    ]
    no_echo: NoEcho = False
    newline: Newline = None


def _parse_seed(text: str) -> str:
    return "random" if text.lower() == "random" else str(number(0, 65_535, whole=True).parse(text))


_SEED = Kind("N|random", _parse_seed, (str, int))


@dataclass(frozen=True, kw_only=True)
class BasicOptions:
    program: Annotated[
        Path | None,
        Option(FILE, "Run this listing, saved page or built-in program, such as `tictactoe`."),
    ] = None
    library: Annotated[
        Path | None,
        Option(
            replace(FILE, metavar="FOLDER"),
            "Let SAVE keep programs there. [default: none; with play, your own]",
        ),
    ] = None
    type: Annotated[
        tuple[str, ...],
        Option(
            Kind("LINE", str),
            "Type this line silently after loading, in place of RUN; '' types nothing. "
            "May be repeated.",
            repeats=True,
        ),
    ] = ()
    locked: Annotated[
        bool, Option(FLAG, "Give visitors no `:` prompt, and let INPUT take only numbers.")
    ] = False
    seed: Annotated[str, Option(_SEED, "Where RND starts. [default: the same each time]")] = ""
    no_echo: NoEcho = False


@dataclass(frozen=True, kw_only=True)
class BoardOptions(GameOptions):
    """What all the lines that share a real board must agree on."""

    device: Annotated[str, Option(DEVICE, "The port or pyserial URL of a real board.")] = ""
    device_baud: Annotated[float, Option(BAUD, "The speed that it speaks.")] = 110
    device_frame: Annotated[Frame, Option(FRAME, "Its frame.")] = FIRMWARE_FRAME
    device_reset: Annotated[
        str,
        Option(
            one_of(["ctrl-c", "break", "dtr", "button", "none"]),
            "How to start it over for the next visitor.",
        ),
    ] = "ctrl-c"
    device_any_key: Annotated[
        bool, Option(FLAG, "Let `serve` pass every key to it, and not only numbers.")
    ] = False
    cold_start_at: Annotated[
        int | None,
        Option(number(0, 65_280, whole=True), "The answer to the listing's cold-start question."),
    ] = None
    trust_adapter: Annotated[bool, declared(TerminalOptions)["trust_adapter"]] = False
    device_check: Annotated[
        bool, Option(FLAG, "Log where its games differ from the native engine's.")
    ] = False
    turn: Annotated[
        float,
        Option(SECONDS, "The longest that a visitor keeps it while others wait; 0 is for ever."),
    ] = 600


@dataclass(frozen=True, kw_only=True)
class DeviceOptions(BoardOptions):
    no_echo: NoEcho = False
    newline: Newline = None


MachineOptions: TypeAlias = (
    NativeOptions | FirmwareOptions | RomOptions | BasicOptions | DeviceOptions
)


class MenuEntry(NamedTuple):
    title: str
    values: tuple[tuple[str, object], ...]  # its backend's options, sorted so that it compares
    welcome: str = ""


def _read_entry(table: dict[str, Any], folder: Path) -> MenuEntry:
    known = declared(*get_args(MachineOptions)) | {
        "title": Option(words(200), ""),
        "welcome": Option(words(2000), ""),
        "backend": Option(one_of(["native", "4004", "basic", "device"]), ""),
    }
    try:
        values = read_table(table, known, folder, f"the entry {quoted(table.get('title', ''))}")
    except UsageError as error:
        raise ValueError(str(error)) from error
    if "title" not in values:
        raise ValueError('an entry has no title; give each one, as in title = "TIC-TAC-TOE"')
    title, welcome = " ".join(values.pop("title").split()), values.pop("welcome", "")
    return MenuEntry(title, tuple(sorted(values.items())), welcome)


def _parse_entry(text: str) -> MenuEntry:
    import tomllib

    return _read_entry(tomllib.loads(f"entry = {{{text.strip().strip('{}')}}}")["entry"], Path())


@dataclass(frozen=True, kw_only=True)
class MenuOptions:
    menu: Annotated[
        tuple[MenuEntry, ...],
        Option(
            Kind('{title="TEXT", ...}', _parse_entry, (dict,), read=_read_entry),
            "Offer this choice, with any backend's options as keys. May be repeated.",
            repeats=True,
        ),
    ] = ()
    no_echo: NoEcho = False


BackendOptions: TypeAlias = MachineOptions | MenuOptions
