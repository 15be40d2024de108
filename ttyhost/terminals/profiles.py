"""Each kind of terminal, as a row of data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from string import ascii_lowercase
from textwrap import fill
from typing import Final

from ttyhost.frames import Frame
from ttyhost.keys import BACKSPACE, LEFT_ARROW, LITERAL, NUL, RUBOUT, XON
from ttyhost.terminals.codecs import ITA2_FIGURES, RIGHT, UP, US_FIGURES

_8N1: Final = Frame(8, "N", 1)
_8N2: Final = Frame(8, "N", 2)

_SIGN_NAMES = {
    "!": "EXCL", '"': "QUOTE", "#": "HASH", "$": "DOLLAR", "%": "PERCENT", "&": "AMP",
    "*": "TIMES", "+": "PLUS", ";": "SEMI", "<": "LESS", "=": "EQUALS", ">": "GREATER",
    "@": "AT", "[": "LBRACKET", "\\": "BACKSLASH", "]": "RBRACKET", "^": "CARET",
    "_": "UNDERLINE", "`": "GRAVE", "{": "LBRACE", "|": "BAR", "}": "RBRACE", "~": "TILDE",
}  # fmt: skip


@dataclass(frozen=True)
class Profile:
    name: str
    baud: float = 110
    frame: Frame = _8N2
    flow: str = "none"
    width: int = 80
    wraps_itself: bool = False  # or else the host starts a new row when one is full
    spares_last_column: bool = False  # a screen may wrap when that one is filled
    figures: str = ""  # a five-level machine's figures case
    atascii: bool = False
    substitutes: Mapping[str, str] = field(default_factory=dict, compare=False)  # for absent type
    newline: str = "\r\n"  # with any padding, which gives the carriage time to travel
    erase: str = "\b \b"
    rejoin: Callable[[int], str] | None = None  # from a row's start: up one, and so many right
    after_prompt: str = ""
    home: str = ""  # homes the cursor and clears the screen
    form_feed: str = ""
    takes_escapes: bool = False
    has_tape: bool = False  # a punch and a reader, for ASCII

    @property
    def row_length(self) -> int:
        """The most characters that surely fit on one row."""
        return self.width - 1 if self.wraps_itself or self.spares_last_column else self.width

    @property
    def speaks_ascii(self) -> bool:
        return not self.figures and not self.atascii

    @property
    def erasers(self) -> str:
        """The keys that erase a character, where `_` may be wanted as itself."""
        return BACKSPACE + RUBOUT + (LEFT_ARROW if self.erase == LEFT_ARROW else "")

    def filled(self, text: str) -> str:
        """Whole rows, broken between words."""
        return "".join(fill(row, self.row_length) + "\n" for row in text.splitlines())

    def listed(self, line: str) -> str:
        """A program's line, in which the nearest sign would mislead, and a tape needs marks."""
        if self.figures:
            lacking = _SIGN_NAMES.keys() - (set(self.figures) - self.substitutes.keys())
            return "".join(f"({_SIGN_NAMES[c]})" if c in lacking else c for c in line)
        if self.has_tape:
            rows = (line[at : at + self.width] for at in range(0, len(line), self.width))
            return f"{LITERAL}\n".join(rows).replace(LEFT_ARROW, LITERAL + LEFT_ARROW)
        return line


_CAPITALS = {
    **{letter: letter.upper() for letter in ascii_lowercase},
    **dict(zip("|`{}~", "!'()-", strict=True)),
    BACKSPACE: "",
}
_FIVE_LEVEL = _CAPITALS | dict(zip("<>[]\\_*", "()()/-X", strict=True))
# ITA2 leaves the figures of F, G and H to each country, so `!`, `&` and `#` are never sent.
_ITA2 = _FIVE_LEVEL | dict(zip('";|!&#', "',:.+?", strict=True))
# ATASCII has other uses for these four codes, and cannot return without feeding.
_ATASCII = {**dict(zip("`{}~", "'()-", strict=True)), "\r": ""}

_SCREEN = Profile("", 9600, _8N1, spares_last_column=True, takes_escapes=True)
# RUBOUT goes out as LTRS, the five-level code with every hole punched.
_TELEPRINTER = Profile("", frame=Frame(5, "N", 1.5), newline="\r\n" + RUBOUT, erase="/")

# fmt: off
_ROWS = (
    Profile("glass", wraps_itself=True),
    Profile("asr33", width=72, substitutes=_CAPITALS, newline="\r\n" + 2 * NUL, erase="_",
            after_prompt=XON, has_tape=True),
    replace(_TELEPRINTER, name="ustty", baud=45.45, width=72, figures=US_FIGURES,
            substitutes=_FIVE_LEVEL | {"+": "-", "=": ":"}),
    replace(_TELEPRINTER, name="ita2", baud=50, width=69, figures=ITA2_FIGURES, substitutes=_ITA2),
    replace(_SCREEN, name="vt100", flow="xonxoff", home="\x1b[H\x1b[J",
            rejoin=lambda columns: f"\x1b[A\x1b[{columns}C"),
    replace(_SCREEN, name="vt52", flow="xonxoff", home="\x1bH\x1bJ",
            rejoin=lambda columns: "\x1bA" + columns * "\x1bC"),
    replace(_SCREEN, name="adm3a", home="\x1a", takes_escapes=False,
            rejoin=lambda columns: "\v" + columns * "\f"),
    Profile("tvt", width=32, wraps_itself=True, spares_last_column=True, substitutes=_CAPITALS,
            erase="_", home="\f", form_feed="\f"),
    Profile("atari", 300, _8N1, width=40, wraps_itself=True, spares_last_column=True, atascii=True,
            substitutes=_ATASCII, newline="\r", erase=BACKSPACE, home="\f", form_feed="\f",
            rejoin=lambda columns: UP + columns * RIGHT),
)
# fmt: on

PROFILES: Final = {profile.name: profile for profile in _ROWS}
