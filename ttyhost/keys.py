"""Keys, each a string of one character: their names, and how they are collected into an entry."""

import re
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
CTRL_X: Final = "\x18"
ESCAPE: Final = "\x1b"
RUBOUT: Final = "\x7f"

# ANSI's and the VT52's, as a pattern.
ESCAPE_SEQUENCE: Final = r"\x1b(?:\[[ -?]{0,32}[@-~]|Y[ -~]{2}|[ -/][0-~]|[0-XZ\\-~])"
UNFINISHED_SEQUENCE: Final = r"\x1b(?:\[[ -?]{0,32}|Y[ -~]?|[ -/])?"

MAX_ENTRY = 72  # Tiny BASIC's input buffer, and the width of a Model 33

_ERASE_ONE = BACKSPACE + RUBOUT + "_"  # the Model 33's left arrow has the code of `_`
_ERASE_ALL = CTRL_U + CTRL_X
ERASERS = _ERASE_ONE + _ERASE_ALL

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


def without_parity(data: bytes) -> str:
    return data.translate(_SEVEN_BITS).decode("ascii")


class Editor:
    """The entry being typed, with its echo and erasing. At Enter, the caller calls `take`."""

    def __init__(self, *, echo: bool, keeps_form_feeds: bool = False) -> None:
        self._keeps_form_feeds = keeps_form_feeds  # inside a string, and unseen
        self._echo = echo
        self._entry = ""

    def press(self, key: str) -> list[Event]:
        """Apply one key, and return what to print for it."""
        if key in _ERASE_ONE:
            return self._erase(min(1, len(self._entry)))
        if key in _ERASE_ALL:
            return self._erase(len(self._entry))
        is_in_string = self._entry.count('"') % 2 == 1
        if key < " " and not (key == "\f" and self._keeps_form_feeds and is_in_string):
            return []
        if len(self._entry) == MAX_ENTRY:
            return [BELL]
        self._entry += key
        return [key] if self._echo and key != "\f" else []

    def take(self) -> str:
        """Return the entry and begin a new one."""
        entry, self._entry = self._entry, ""
        return entry

    def _erase(self, count: int) -> list[Event]:
        kept = len(self._entry) - count
        self._entry, erased = self._entry[:kept], self._entry[kept:]
        return [ERASE] * len(erased.replace("\f", "")) if self._echo else []
