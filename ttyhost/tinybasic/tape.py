"""Paper tape. One editor reads it, whether it comes through a Model 33's reader or in a file."""

import codecs
import re

from ttyhost.errors import TtyhostError, quoted
from ttyhost.events import Event
from ttyhost.keys import (
    BACKSPACE,
    BELL,
    CTRL_Z,
    ENTER,
    LITERAL,
    NUL,
    TAPE_ERASERS,
    Editor,
    without_parity,
)
from ttyhost.tinybasic.listings import LONGEST_LINE

_KEYWORD = r"(?:LET|PR|IF|INPUT|GO|RETURN|REM|END|LIST|RUN|CLEAR|[A-Z] *=)"
_STATEMENT = re.compile(rf"(?i)[:\d ]*{_KEYWORD}")
_NUMBERED = re.compile(rf"(?i)[: ]*\d+(?: |{_KEYWORD})")
_LINE = re.compile(rf"(?i)\d+ *{_KEYWORD}")
_NEW_ROW = re.compile(r"\r[^\r\n -~]*\n|\n")
# A leader, a rubout, LIST's mark, or padding between rows. Among other high codes, FF is a letter.
_PUNCHED = re.compile(
    rb"\A[\0\x80\xff]{2}|[\x7f\x17]|\A(?=[^\x81-\xfe]*\Z)[^\xff]*\xff|(?:\r\n|[\r\n]\0)\0+[^\0]"
)


class TapeEditor(Editor):
    """Passes over a title in the leader. After LIST's mark, neither a new row nor `_` edits."""

    def __init__(self, *, echo: bool) -> None:
        super().__init__(
            echo=echo, erasers=TAPE_ERASERS, longest=LONGEST_LINE, keeps_form_feeds=True
        )
        self._last = ""
        self._is_marked = False
        self._maybe_title = 0  # characters before blank tape that may be a title, or begin a line

    def press(self, key: str) -> list[Event]:
        entry = self._entry
        is_wrapped = self._is_marked and _NUMBERED.match(entry)  # so any NULs are only padding
        if key == self._last == NUL and not is_wrapped and not _LINE.match(entry.lstrip(": ")):
            if not (_STATEMENT.match(entry) or _NUMBERED.match(entry)):
                self.take()  # those holes were for the eye
            self._maybe_title = len(self._entry)
        self._last, self._erasers = key, BACKSPACE if self._is_marked else TAPE_ERASERS
        if key == LITERAL or key.isprintable():
            self._is_marked = key == LITERAL
        return super().press(key)

    def ends_entry(self, key: str) -> bool:
        return key == ENTER and not self._is_marked

    def take(self) -> str:
        entry, self._is_marked = super().take(), False
        rest, self._maybe_title = entry[self._maybe_title :], 0
        is_one_statement = _STATEMENT.match(entry.replace(" ", "")) and not _NUMBERED.match(rest)
        return entry if is_one_statement else rest


def is_tape(data: bytes) -> bool:
    """Whether it has what only a punch leaves: a leader, rubouts, padding, or parity in bit 8."""
    is_utf8 = not data.isascii() and data.decode(errors="ignore").encode() == data
    if is_utf8 or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    data = data.partition(CTRL_Z.encode())[0]
    punched = set(data) - {0}
    has_parity = len({code.bit_count() % 2 for code in punched}) == 1 and not data.isascii()
    return bool(_PUNCHED.search(data)) or has_parity or min(punched, default=0) > 127


def read_tape(data: bytes, name: str) -> str:
    """The entries that a reader would type, one to a row."""
    editor, entries, has_begun = TapeEditor(echo=False), [], False
    for key in _NEW_ROW.sub(ENTER, without_parity(data)) + NUL + NUL + ENTER:
        is_end = key == CTRL_Z and has_begun  # a title may have those holes too
        if editor.ends_entry(key) or is_end:
            entries.append(entry := editor.take().lstrip(": "))
            has_begun |= bool(_LINE.search(entry))
            if _LINE.search(entry) and not _STATEMENT.match(entry):
                raise TtyhostError(
                    f"{name}:{len(entries)}: {quoted(entry[:20])} may be a punched title run into "
                    "a line; cut the title off, or put two NULs after it"
                )
            if is_end:
                break
        elif BELL in editor.press(key):
            raise TtyhostError(
                f"{name}:{len(entries) + 1}: the line has over {LONGEST_LINE} characters; split it"
            )
    return "\n".join(entries)
