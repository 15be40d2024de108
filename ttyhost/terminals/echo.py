"""Lines on which the host hears its own output: by design, as on a current loop, or by mistake."""

from collections import deque
from math import inf

from ttyhost.keys import NUL, RUBOUT, XOFF, XON
from ttyhost.terminals.printer import Printer
from ttyhost.terminals.wiring import Wiring

ROUND_TRIP = 2.0  # seconds after which an echo is given up for lost
LAG = 0.3  # seconds of output that a driver, an adapter or a network may fairly be holding
LEAST_LAG = 3  # characters

# For noticing self-play.
ROUNDS = 2  # of replies to replies
LEAST_ROWS = 6
MOST_KEPT = 16_384  # bytes of output
LONGEST_ROW = 256
MOST_ROWS = 256  # that were sent, and as many that were typed


class Loopback:
    """Takes the host's own codes out of the input again.

    It counts the codes that are due back, rather than expect them in order. So a key pressed in
    mid-reply is heard, and one lost echo does not unsettle the rest.
    """

    def __init__(self, wiring: Wiring) -> None:
        self._character_time = wiring.character_time
        self._mask = wiring.frame.text_mask
        self._most_due = LEAST_LAG + LAG * wiring.cps if wiring.cps else inf
        self._due: dict[int, int] = {}
        self._wire_free = 0.0  # when the last code sent will have left
        self._echoed_at = -inf

    def sent(self, data: bytes, now: float) -> None:
        self._expire(now)
        self._wire_free = max(self._wire_free, now) + len(data) * self._character_time
        for byte in data:
            self._due[byte & self._mask] = self._due.get(byte & self._mask, 0) + 1

    def keys_in(self, data: bytes, now: float) -> bytes:
        self._expire(now)
        keys = bytearray()
        for byte in data:
            if self._due.get(byte & self._mask):
                self._due[byte & self._mask] -= 1
                self._echoed_at = now
            else:
                keys.append(byte)
        return bytes(keys)

    def is_behind(self, now: float) -> bool:
        """Whether the echoes show a wire that is slower than the pace, so that output must wait."""
        if sum(self._due.values()) < self._most_due:
            return False
        if now < self._echoed_at + LAG + LEAST_LAG * self._character_time:
            return True
        if self._echoed_at > -inf:  # they have stopped coming, so the rest were lost
            self._due.clear()
            self._echoed_at = -inf
        return False

    def _expire(self, now: float) -> None:
        if now > max(self._wire_free, self._echoed_at) + ROUND_TRIP:
            self._due.clear()
            self._echoed_at = -inf


class SelfPlay:
    """Notices a line that sends the host's own words back to it, so that it plays against itself.

    A visitor can paste what was printed. But only an echo goes on to bring back, row for row, the
    host's replies to that, and then its replies to those.
    """

    def __init__(self, wiring: Wiring) -> None:
        mask = wiring.frame.text_mask
        row_end, *padding = (code & mask for code in Printer(wiring).text("\n"))
        unseen = {*padding, *(code & mask for code in (NUL + RUBOUT).encode())} - {row_end}
        if mask > 31:
            unseen |= {*(XON + XOFF).encode()}
        self._row_end = bytes([row_end])
        self._without_parity = bytes(code & mask for code in range(256))
        self._unseen = bytes(code for code in range(256) if code & mask in unseen)
        self._character_time = wiring.character_time
        self.forget()

    def forget(self) -> None:
        self._sent = bytearray()  # and not yet split into rows
        self._rows: deque[bytes] = deque(maxlen=MOST_ROWS)  # sent, and not yet heard back
        self._heard = b""  # since the last row's end
        self._typed: deque[bytes] = deque(maxlen=MOST_ROWS)
        self._matched = self._rounds = self._left_in_round = 0

    def sent(self, data: bytes) -> None:
        """These have been queued for the wire."""
        self._sent += data
        if len(self._sent) > MOST_KEPT:
            del self._sent[: MOST_KEPT // 2]

    def is_shown_by(self, data: bytes, now: float, sent_at: float) -> bool:
        if len(self._heard) + len(data) <= 3:  # a move, or the start of a row
            plain = data.translate(self._without_parity, self._unseen)
            self._heard = (self._heard + plain).rpartition(self._row_end)[2]
            return False
        *rows, rest = (self._heard + self._plain(data)).split(self._row_end)
        self._heard = rest[-LONGEST_ROW:]
        rows = [row for row in rows if len(row) > 2]
        if not rows:
            return False
        backlog = len(self._sent) + sum(map(len, self._rows))
        *sent_rows, unfinished = self._plain(self._sent).split(self._row_end)
        self._sent[:] = unfinished
        self._rows.extend(row for row in sent_rows if len(row) > 2)
        if now > sent_at + backlog * self._character_time + ROUND_TRIP:
            self._rows.clear()
        return any(map(self._follow, rows))

    def _follow(self, row: bytes) -> bool:
        rows = self._rows
        if not (self._matched and rows and rows[0] == row):
            self._matched = self._rounds = 0
            # A ROM may print what is typed, and a visitor may then type the same again.
            if row in self._typed or row not in rows:
                self._typed.append(row)
                return False
            while rows[0] != row:
                rows.popleft()
            self._left_in_round = len(rows)
        if not self._left_in_round:
            self._rounds, self._left_in_round = self._rounds + 1, len(rows)
        rows.popleft()
        self._matched, self._left_in_round = self._matched + 1, self._left_in_round - 1
        return self._rounds >= ROUNDS and self._matched >= LEAST_ROWS

    def _plain(self, data: bytes | bytearray) -> bytes:
        return bytes(data.translate(self._without_parity, self._unseen))
