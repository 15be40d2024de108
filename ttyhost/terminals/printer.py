"""Turns what a backend says into the bytes that one terminal needs."""

import re
from collections import deque
from functools import cache

from ttyhost.events import BOARD, ERASE, FORM_FEED, PROMPT, Escape, Output, Pause, Signal, Verbatim
from ttyhost.keys import ENTER, ERASERS, LITERAL, NUL, RUBOUT
from ttyhost.terminals.codecs import LTRS, BaudotEncoder
from ttyhost.terminals.profiles import PROFILES
from ttyhost.terminals.wiring import Wiring

# For --home.
ROWS = 4  # the most that the game says between boards; fewer are padded, so the board stays put
MOST_ROWS = 8
LONGEST_ROW = 160
LAST_LOOK = 2.0  # seconds for which a game's last board is shown

_WORD = re.compile(r"[A-Za-z]{2}")  # a row without one is part of a board, or blank


class Printer:
    """It remembers the carriage's place and the shift, as of the last that it has encoded."""

    def __init__(self, wiring: Wiring) -> None:
        profile = self._profile = wiring.profile
        self._table, self._lacking = _translation(profile.name)
        encoder = wiring.encoder()
        self._encode = encoder.encode
        self._baudot = encoder if isinstance(encoder, BaudotEncoder) else None
        self._new_row = profile.newline.encode()
        self._return = self._new_row.replace(b"\n", b"") if b"\r" in self._new_row else b"\r"
        self.row_end = wiring.encoder().encode(self._new_row)
        self._row_length = profile.row_length
        # Set only where the keyboard drives the printer too, and so shares its shift.
        self._keyboard_shift = LTRS if wiring.prints_own_keys else None
        self._column = 0
        self._codes = {
            PROMPT: profile.after_prompt,
            BOARD: profile.home if wiring.home else "",
            FORM_FEED: profile.home if wiring.home else profile.form_feed,
        }
        # Signals that come to nothing on this terminal.
        self.ignores = tuple(
            signal
            for signal, code in self._codes.items()
            if not code and not (signal is PROMPT and self._baudot and self._keyboard_shift)
        )

    def text(self, text: str) -> bytes:
        """Control characters other than the bell, backspace, return and "\\n" are dropped."""
        data = text.encode("ascii", "replace").translate(self._table, self._lacking)
        if not self._profile.wraps_itself:
            data = self._wrap(data)
        return self._encode(data.replace(b"\r", self._return).replace(b"\n", self._new_row))

    def signal(self, signal: Signal | Escape | Verbatim) -> bytes:
        profile = self._profile
        if isinstance(signal, Verbatim):
            return signal.codes
        if isinstance(signal, Escape):
            return self._encode(signal.sequence.encode()) if profile.takes_escapes else b""
        if signal is ERASE:
            if self._column or profile.wraps_itself or not profile.rejoin:
                return self.text(profile.erase)
            self._column = self._row_length
            return self._encode(profile.rejoin(self._column).encode()) + self.text(profile.erase)
        if signal is PROMPT and self._baudot and self._keyboard_shift:
            return self._baudot.shift_to(self._keyboard_shift)  # so keys print as they are read
        code = self._codes[signal]
        if code and signal is not PROMPT:
            self._column = 0
        return self._encode(code.encode())

    def harmless(self) -> bytes:
        """A code that starts a motor and prints nothing. The machine may well misread it."""
        codes = self._encode(RUBOUT.encode() if self._baudot else NUL.encode())
        self._forget_shift()
        return codes

    def lose_place(self) -> None:
        """Some of what was encoded will not be printed. So take the row to be full."""
        self._column = self._row_length
        self._forget_shift()

    def keyboard_shifted(self, shift: int) -> None:
        """A five-level keyboard has been used, and is now in this shift."""
        if self._baudot and self._keyboard_shift:
            self._baudot.shift, self._keyboard_shift = None, shift

    def _forget_shift(self) -> None:
        if self._baudot:
            self._baudot.shift = None

    def _wrap(self, data: bytes) -> bytes:
        wrapped = bytearray()
        for code in data:
            if code in b"\r\n":
                self._column = 0
            elif code in b"\b":
                self._column = max(0, self._column - 1)
            elif code >= ord(" "):
                if self._column == self._row_length:
                    wrapped += b"\n"
                    self._column = 0
                self._column += 1
            wrapped.append(code)
        return bytes(wrapped)


@cache
def _translation(name: str) -> tuple[bytes, bytes]:
    """The table and the deletions for `bytes.translate`."""
    kept = "\a\b\r\n" + (LITERAL if PROFILES[name].has_tape else "")
    changes = {chr(code): "" for code in (*range(32), 127) if chr(code) not in kept}
    changes |= {"\t": " ", **PROFILES[name].substitutes}
    table = bytes(ord(changes.get(chr(code)) or chr(code)) for code in range(256))
    return table, "".join(old for old, new in changes.items() if not new).encode()


class Muting:
    """Takes output away after a backend has made it: a key's echo, or the rest of a reply."""

    def __init__(self) -> None:
        self.is_on = False  # whether `filter` has anything to do
        self._key = ""
        self.is_aborting = False

    def pressed(self, key: str, *, echo: bool) -> None:
        self._key = "" if echo or key == ENTER else key
        self.is_on, self.is_aborting = bool(self._key), False

    def abort_reply(self) -> None:
        self.is_on = self.is_aborting = True

    def filter(self, output: Output) -> Output:
        if not self.is_on:
            return output
        if self.is_aborting:
            self.is_on = self.is_aborting = output is not PROMPT
            return ""
        if self._key in ERASERS:  # a printing terminal's erasure is a `_`
            return "" if output is ERASE or output == "_" * len(str(output)) else output
        self.is_on = False
        if isinstance(output, str) and output[:1].upper() == self._key.upper():
            return output[1:]
        return output


class Redraw:
    """For --home: once the screen is cleared for a board, says again what was said since Enter.

    The first screen is cleared before its banner instead, so that the banner is sent only once.
    """

    def __init__(self, *, paced: bool) -> None:
        self._paced = paced
        self._said: deque[str] = deque(maxlen=MOST_ROWS)
        self.start_over()

    def start_over(self) -> None:
        """A banner comes next."""
        self.forget()
        self._must_clear = True
        self._opening_rows: int | None = 0  # printed so far; None once the opening is over

    def forget(self) -> None:
        """The visitor has pressed Enter, or has interrupted."""
        self._opening_rows = None
        self._said.clear()
        self._row = ""
        self._board_shown = False

    def expand(self, output: Output) -> list[Output]:
        if self._must_clear:
            self._must_clear = False
            return [BOARD, *self.expand(output)]
        if isinstance(output, str):
            if self._opening_rows is not None:
                output = self._close_up(output, self._opening_rows)
            *rows, self._row = (row[:LONGEST_ROW] for row in (self._row + output).split("\n"))
            self._said.extend(filter(_WORD.search, rows))
        elif output in (BOARD, FORM_FEED) and self._opening_rows is not None:
            rows_left, self._opening_rows = ROWS - self._opening_rows, None
            self._board_shown = True
            return ["\n" * rows_left] if rows_left > 0 and not self._row else []
        elif output in (BOARD, FORM_FEED):
            pause = [Pause(LAST_LOOK)] if self._board_shown and self._paced else []
            self._board_shown = True
            rows = [*self._said, *[""] * (ROWS - len(self._said))]
            return [*pause, output, "\n".join(rows) + "\n" + self._row]
        return [output] if output else []

    def _close_up(self, text: str, rows: int) -> str:
        """Leave out the blank rows that would put the first board lower than the later ones."""
        kept = ""
        for character in text:
            if character == "\n":
                if rows < ROWS and (kept.endswith("\n") if kept else not self._row):
                    continue
                rows += 1
            kept += character
        self._opening_rows = rows
        return kept
