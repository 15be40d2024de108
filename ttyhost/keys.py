"""Keys, each a string of one character: their names, and how they are collected into an entry."""

import re
import unicodedata
from typing import Final

from ttyhost.events import ERASE, Event

NUL: Final = "\x00"
CTRL_C: Final = "\x03"
CTRL_D: Final = "\x04"
BELL: Final = "\a"
BACKSPACE: Final = "\b"
ENTER: Final = "\r"
XON: Final = "\x11"
XOFF: Final = "\x13"
CTRL_U: Final = "\x15"
LITERAL: Final = "\x17"  # ETB, which prints nothing: a new row or `_` after it does not edit
CTRL_X: Final = "\x18"
CTRL_Z: Final = "\x1a"
ESCAPE: Final = "\x1b"
RUBOUT: Final = "\x7f"

# ANSI's and the VT52's, as a pattern.
ESCAPE_SEQUENCE: Final = r"\x1b(?:\[[ -?]{0,32}[@-~]|Y[ -~]{2}|[ -/][0-~]|[0-XZ\\-~])"
UNFINISHED_SEQUENCE: Final = r"\x1b(?:\[[ -?]{0,32}|Y[ -~]?|[ -/])?"

MAX_ENTRY = 72  # Tiny BASIC's input buffer, and the width of a Model 33

LEFT_ARROW: Final = "_"  # as a Model 33 has it
TAPE_ERASERS = BACKSPACE + LEFT_ARROW  # RUBOUT is punched over a mistake, and stands for nothing
_ERASE_ONE = BACKSPACE + RUBOUT + LEFT_ARROW
_ERASE_ALL = CTRL_U + CTRL_X
ERASERS = _ERASE_ONE + _ERASE_ALL

_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\t", "''\"\"-- ")
_SEVEN_BITS = bytes(code & 0x7F for code in range(256))
_ESCAPE = re.compile(r"\\(?:x([0-9A-Fa-f]{2})|([rnt\\]))")
_ESCAPES = {"r": "\r", "n": "\n", "t": "\t", "\\": "\\"}


def unescaped(text: str) -> str:
    """Any backslash that begins none of the escapes stands for itself."""
    return _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else _ESCAPES[m[2]], text)


def keys_to_type(text: str) -> str:
    """The keys that text with escapes stands for: Enter ends them, unless a backslash does."""
    keys = unescaped(text)
    if _ESCAPE.sub("", text).endswith("\\"):
        return keys[:-1]
    return keys.removesuffix(ENTER) + ENTER


def escaped(text: str) -> str:
    """Text that is safe to show: each control character is spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def plainly(text: str) -> str:
    """Text with no accents, curly quotes or long dashes. What has no plain form is left alone."""
    parts = unicodedata.normalize("NFKD", text.translate(_STRAIGHT))
    return "".join(part for part in parts if not unicodedata.combining(part))


def without_parity(data: bytes) -> str:
    return data.translate(_SEVEN_BITS).decode("ascii")


class Editor:
    """The entry being typed, with its echo and erasing. At Enter, the caller calls `take`."""

    def __init__(
        self,
        *,
        echo: bool,
        erasers: str = _ERASE_ONE,
        longest: int = MAX_ENTRY,
        keeps_form_feeds: bool = False,
    ) -> None:
        self._erasers = erasers  # of one character
        self._longest = longest
        self._keeps_form_feeds = keeps_form_feeds  # inside a string, and unseen
        self._echo = echo
        self._entry = ""

    def press(self, key: str) -> list[Event]:
        """Apply one key, and return what to print for it."""
        if key in self._erasers:
            return self._erase(min(1, len(self._entry)))
        if key in _ERASE_ALL:
            return self._erase(len(self._entry))
        is_in_string = self._entry.count('"') % 2 == 1
        is_control = key < " " or key == RUBOUT
        if is_control and not (key == "\f" and self._keeps_form_feeds and is_in_string):
            return []
        if len(self._entry) == self._longest:
            return [BELL]
        self._entry += key
        return [key] if self._echo and key != "\f" else []

    def ends_entry(self, key: str) -> bool:
        return key == ENTER

    def take(self) -> str:
        """Return the entry and begin a new one."""
        entry, self._entry = self._entry, ""
        return entry

    def _erase(self, count: int) -> list[Event]:
        kept = len(self._entry) - count
        self._entry, erased = self._entry[:kept], self._entry[kept:]
        return [ERASE] * len(erased.replace("\f", "")) if self._echo else []
