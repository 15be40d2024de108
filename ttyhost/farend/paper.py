"""A model of a teletype's carriage: what it prints, however the codes are split or timed."""

import copy
import re
from typing import NamedTuple, Self

from ttyhost.frames import Frame
from ttyhost.keys import (
    BACKSPACE,
    ENTER,
    ESCAPE_SEQUENCE,
    NUL,
    RUBOUT,
    UNFINISHED_SEQUENCE,
    XOFF,
    XON,
    without_parity,
)
from ttyhost.terminals.wiring import Wiring

MOST_KEPT = 16_384  # characters; past it, the oldest go
MOST_NOISE = 4  # codes

_UNSEEN = bytes(ord(code) | bit for code in NUL + RUBOUT + XON + XOFF for bit in (0, 0x80))
_PIECE = re.compile(rf"(?s){ESCAPE_SEQUENCE}|(?P<held>{UNFINISHED_SEQUENCE}\Z)|(?P<type>[ -~]+)|.")
_BARE_FEED = b"\x01"
_PRINTED = [code for code in range(256) if 32 <= code & 0x7F < 127]
# For each rule that bit 7 may keep, the codes that break it.
_PARITIES = [
    re.compile(b"[%s]" % re.escape(bytes(c for c in _PRINTED if Frame(7, parity, 1).word(c) != c)))
    for parity in "SMEO"
]


class Blemish(NamedTuple):
    """What is wrong with a paper, whatever its words."""

    at: int  # in its text
    why: str


class Paper:
    """`text` is what has been printed since `tear_off`, with "\\n" at the end of each row.

    Padding, XON, XOFF, escape sequences and needless returns leave nothing. Any other control code
    is a character of its row, and so is a return that is printed over.
    """

    def __init__(self, wiring: Wiring, *, echoes: bool = True) -> None:
        profile = self._profile = wiring.profile
        self.echoes = echoes  # whether the device should
        self.prints_own_keys = wiring.prints_own_keys
        self.wants_returns = {"\r", "\n"} <= set(profile.newline)
        self.text = ""
        self.keys = ""  # typed since `tear_off`
        self.began_in_a_row = False
        # Beside each character of the text: its code, if that shows the parity, or _BARE_FEED.
        self._marks = bytearray()
        self._parities = _PARITIES  # that all the paper torn off has kept
        self._decoder = wiring.decoder()
        self._type = str.maketrans(dict(profile.substitutes))
        self._feed = "\n" if "\n" in profile.newline else "\r"
        self._feeds = 0  # since the last character printed
        self._held = b""
        self._unechoed = ""
        self._is_row_begun = self._is_at_left = False
        self._unreturned: int | None = None  # the place of a feed that a return may yet follow

    def feed(self, codes: bytes) -> None:
        if not self._profile.speaks_ascii:
            text = self._decoder.decode(codes)
            codes = text.replace(BACKSPACE, "\b \b" if self._profile.atascii else "\b").encode()
        codes, self._held = self._held + codes.translate(None, _UNSEEN), b""
        for piece in _PIECE.finditer(without_parity(codes)):
            if piece["held"]:
                self._held = codes[piece.start() :]
            elif piece["type"]:
                self._print(piece[0], codes[piece.start() : piece.end()])
            elif piece[0] in ("\n", self._feed):
                self._feed_row()
            elif piece[0] == "\r":
                self._return()
            elif len(piece[0]) == 1:
                self._add(piece[0])
        self.cut(len(self.text) - MOST_KEPT)

    def typed(self, key: str) -> None:
        self.keys = self.keys[-MOST_KEPT:] + key
        if key == ENTER and self.prints_own_keys:
            self._return()
        elif key.isprintable():
            self._unechoed = self._unechoed[-MOST_KEPT:] + key.upper()

    def tear_off(self) -> None:
        """The carriage stays where it is."""
        noise = 0 if self.keys else self.noise
        kept = [parity for parity in self._parities if not parity.search(self._marks, noise)]
        self._parities = kept or _PARITIES
        self.cut(len(self.text))
        self.keys, self.began_in_a_row = "", self._is_row_begun

    def cut(self, count: int) -> None:
        """Forget that so many of the first characters were ever printed."""
        if count > 0:
            self.text, self._marks = self.text[count:], self._marks[count:]
            at = self._unreturned
            self._unreturned = None if at is None or at < count else at - count

    def after(self, count: int) -> Self:
        """A copy, cut there."""
        twin = copy.copy(self)
        twin._marks = self._marks.copy()
        twin.cut(count)
        return twin

    def as_printed(self, text: str) -> str:
        """What a host makes of this text for this terminal."""
        text, profile = text.translate(self._type), self._profile
        full_row = rf".{{{profile.row_length}}}(?=.)"
        return text if profile.wraps_itself else re.sub(full_row, "\\g<0>\n", text)

    @property
    def noise(self) -> int:
        """How many of the first characters may be the noise of a wire that opens."""
        firsts = zip(self.text[:MOST_NOISE], self._marks, strict=False)
        are_odd = [mark > 0x7F or "\n" != character < " " for character, mark in firsts]
        return [*are_odd, False].index(False)

    @property
    def has_returned(self) -> bool:
        """Whether the carriage is back at the start of a row that has not been fed."""
        return self._is_row_begun and self._is_at_left

    @property
    def owes_a_return(self) -> bool:
        return self._unreturned is not None

    def blemish(self, *, is_over: bool = False) -> Blemish | None:
        """The first. Until the printing `is_over`, a return may still follow the last feed."""
        found = []
        if (at := self._marks.find(_BARE_FEED)) >= 0 and (is_over or at != self._unreturned):
            why = f"it sent LF with no CR after {self._row_to(at)!r}"
            found.append(Blemish(at, f"{why}; if that is meant, give --newline LF"))
        breaches = [parity.search(self._marks) for parity in self._parities]
        if all(breaches):
            at = max(breach.start() for breach in breaches if breach)
            why = f"bit 7 keeps no one parity, as of {self._row_to(at + 1)!r}"
            found.append(Blemish(at, f"{why}; make it always 0, always 1, even or odd"))
        return min(found, default=None)

    def _row_to(self, at: int) -> str:
        return self.text[:at].rpartition("\n")[2]

    def _add(self, text: str, marks: bytes | None = None) -> None:
        self.text += text
        self._marks += marks or bytes(len(text))

    def _print(self, text: str, codes: bytes) -> None:
        if self.has_returned:
            self._add("\r")
        echoed = 0
        while echoed < len(text) and self._unechoed.startswith(text[echoed].upper()):
            self._unechoed, echoed = self._unechoed[1:], echoed + 1
        self._add(text.translate(self._type), bytes(echoed) + codes[echoed:])
        self._is_row_begun, self._is_at_left = True, False
        self._feeds, self._unreturned = 0, None

    def _return(self) -> None:
        if self._unreturned is not None:
            self._marks[self._unreturned] = 0
        self._is_at_left, self._unreturned = True, None

    def _feed_row(self) -> None:
        if not self._feeds % self._profile.newline.count(self._feed):
            is_bare = self.wants_returns and self._is_row_begun and not self._is_at_left
            if is_bare:
                self._unreturned = len(self.text)
            self._add("\n", _BARE_FEED if is_bare else None)
        self._feeds += 1
        self._is_row_begun, self._unechoed = False, ""
