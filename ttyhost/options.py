"""How an option is declared: once, as a field of a frozen dataclass.

    think: Annotated[float, Option(SECONDS, "Pause before each period.")] = 0

Its flag, its settings key, its help and its refusals all come from that.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from ttyhost.errors import quoted
from ttyhost.frames import Frame
from ttyhost.keys import plainly

Values: TypeAlias = Mapping[str, Any]  # only those given, with `_` for `-` in their names

_T = TypeVar("_T")


@dataclass(frozen=True)
class Kind:
    """A kind of value. `parse` reads one from text, or raises ValueError with the reason."""

    metavar: str
    parse: Callable[[str], object]
    types: tuple[type, ...] = (str,)  # what a settings file may give for it
    choices: tuple[str, ...] = ()
    is_path: bool = False
    names: tuple[str, ...] = ()  # that stand for themselves, in either case, and are not paths
    read: Callable[[dict[str, Any], Path], object] | None = None  # a table, from its folder


@dataclass(frozen=True)
class Option:
    kind: Kind
    help: str
    short: str = ""
    repeats: bool = False  # its value is a tuple
    bare: str | None = None  # its text when it is given with no value, or as `true`


def number(low: float, high: float, *, whole: bool = False, metavar: str = "N") -> Kind:
    def parse(text: str) -> float:
        with suppress(ValueError):
            value = int(text) if whole else float(text)
            if low <= value <= high:  # nan is not
                return value
        wanted = "a whole number" if whole else "a number"
        raise ValueError(f"{quoted(text)} is not {wanted} from {low:,} to {high:,}")

    return Kind(metavar, parse, (int, float))


def one_of(names: Iterable[str]) -> Kind:
    choices = tuple(names)

    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"{quoted(text)} is not one of {', '.join(map(repr, choices))}")
        return text.lower()

    return Kind("NAME", parse, (str, int), choices)


def name_or_file(names: tuple[str, ...]) -> Kind:
    def parse(text: str) -> str | Path:
        return text.lower() if text.lower() in names else Path(text)

    return Kind("|".join([*names, "FILE"]), parse, is_path=True, names=names)


def _parse_device(text: str) -> str:
    """HOST:PORT, as `serve` prints it, is short for a URL. COM3:9600 names no host."""
    is_address = re.fullmatch(r"(?!(?i:COM)\d+:)(?:[\w.-]+|\[[\w:.%]+\]):[0-9]+", text)
    return f"socket://{text}" if is_address else text


def words(longest: int) -> Kind:
    """Text for a visitor's terminal, which has only ASCII's type."""

    def parse(text: str) -> str:
        plain = plainly(text).strip("\n")
        if odd := re.search(r"[^ -~\n]", plain):
            raise ValueError(f"no teletype can print {quoted(odd[0])}; use plain letters and signs")
        if not plain.strip() or len(plain) > longest:
            raise ValueError(f"give from 1 to {longest:,} characters")
        return plain

    return Kind("TEXT", parse)


FLAG = Kind("", bool, (bool,))
FILE = Kind("FILE", Path, is_path=True)
DEVICE = Kind("DEVICE", _parse_device, is_path=os.name != "nt")  # COM3 is in no folder
FRAME = Kind("FRAME", Frame.parse)
BAUD = number(10, 4_000_000)
SECONDS = number(0, 1_000_000, metavar="SECONDS")

# Terminals, backends and telnet each have a part in this one.
NoEcho: TypeAlias = Annotated[bool, Option(FLAG, "The terminal prints its own keys.")]


def declared(*classes: Any) -> dict[str, Option]:
    """The options of these dataclasses, by name. Of two with one name, the first is kept."""
    options: dict[str, Option] = {}
    for field in (field for cls in classes for field in fields(cls)):
        option: Option = field.type.__metadata__[0]  # type: ignore[union-attr]
        if field.default and field.default is not MISSING:
            option = replace(option, help=f"{option.help} [default: {field.default}]")
        options.setdefault(field.name, option)
    return options


def build(cls: type[_T], values: Values) -> _T:
    """An instance of a dataclass of options, from those of `values` that it declares."""
    return cls(**{name: values[name] for name in declared(cls) if name in values})


def key(name: str) -> str:
    return name.replace("_", "-")


def name_of(spelling: str) -> str:
    """The name that a key stands for, in either case and with `-` or `_`."""
    return spelling.lower().replace("-", "_")


def flag(name: str) -> str:
    return f"--{key(name)}"


_CLOSE = 0.75  # of the letters, as one wrong in four

_BAUD = "{baud} sets the line's speed"

# Words that people try, and the options that they were after. The first hint is given whose
# options the command has.
_HINTS = {
    "fast quick turbo unpaced no_delay nodelay": [
        "to hurry it, raise {cps}; 0 is as fast as possible"
    ],
    "speed rate pace slow delay": [_BAUD + ", and {cps} the pace of printing", _BAUD],
    "bps bitrate baudrate baud_rate": [_BAUD],
    "parity bits bytesize data_bits databits stop_bits stopbits": [
        "{frame} sets the data bits, parity and stop bits, as in 7E2"
    ],
    "device_reset_command": ["only the command line of verify, bench or pytest may name a command"],
    "serial tty com": ["{port} serves a serial port"],
    "tcp host bind": ["{listen} and {telnet} take a host and a port"],
}


def guess(name: str, known: Collection[str], spell: Callable[[str], str]) -> str | None:
    """What an unknown option may have meant. Names have `_` for `-`; `spell` writes one out."""
    import difflib

    for tried, hints in _HINTS.items():
        if name in tried.split():
            for hint in hints:
                with suppress(KeyError):
                    return hint.format_map({each: spell(each) for each in known})
            return None
    if name in known:  # but for its case or its underscores
        return f"did you mean {spell(name)}?"
    close = [each for each in known if len(name) > 2 and each.startswith(name)]
    close = close or [each for each in known if each.endswith(f"_{name}")]
    alike = [each for each in known if each[0] == name[:1]]  # a slip is seldom in the first letter
    close = close or difflib.get_close_matches(name[:100], alike, n=1, cutoff=_CLOSE)
    return f"did you mean {' or '.join(map(spell, close[:3]))}?" if close else None
