"""A visitor's output: encoded once, and let out at the line's pace. The caller gives the time."""

import re
from collections.abc import Sequence
from math import ceil, inf
from typing import NamedTuple, Protocol

from ttyhost.events import Output, Pause
from ttyhost.terminals.codecs import SHIFTS
from ttyhost.terminals.echo import Loopback, SelfPlay
from ttyhost.terminals.printer import Printer
from ttyhost.terminals.wiring import MOST_CODES, Wiring

# These are in seconds.
LEAST_SLACK = 0.03
TIMER_ERROR = 0.005  # a first character that is this late still counts as on time
QUIET_SPELL = 20.0  # after which a teletype's motor may have stopped

# These are in codes.
UNPACED = 16_384  # the most in one write when there is no pace
RECENT = 2048  # that are remembered once they have gone, which is a screenful


class Run(NamedTuple):
    """Codes that went out one after another, the first at `start` and the rest `period` apart."""

    codes: bytes
    start: float
    period: float


class PaperReader(Protocol):
    longest_run: int  # it is told as soon as this many codes have gone

    def printed(self, run: Run) -> None:
        """It must neither wait nor raise."""


class OutputQueue:
    """`take` gives the codes whose time has come. While it `is_busy`, the next is `due`.

    Times are absolute, so that being late for one code does not delay the next. Lateness of most
    of a period is made good. After a longer stall the line waits for its own next period: if all
    lines began again at once, they would stay in step and make each other late.

    `echo` is told what is sent, since the line may send it back.

        _codes   |  told to readers  |  gone  |  waiting  |      and then a pause, and _later
                 0                _run_from  _at
    """

    def __init__(self, wiring: Wiring, echo: Loopback | SelfPlay) -> None:
        self.is_busy = False
        self.due = self.sent_at = -inf
        self._codes = b""
        self._at = self._run_from = self._run_to = 0
        self._cps = wiring.cps
        self._period = 1 / wiring.cps if wiring.cps else 0.0
        self._slack = max(LEAST_SLACK, 0.9 * self._period) if wiring.cps else inf
        self._is_flowing = False  # and so the next code is due one period after the last
        self._loopback = echo if isinstance(echo, Loopback) else None
        self._self_play = echo if isinstance(echo, SelfPlay) else None
        self.recent = b""
        self._printer = Printer(wiring)
        self.wiring, self.row_end = wiring, self._printer.row_end
        self._sequences: list[tuple[int, int]] = []  # spans of `_codes` that must not be cut
        self._later: Sequence[Output] = ()
        self._paused_until = self._stopped_until = self._run_start = -inf
        self._readers: list[PaperReader] = []
        self._longest_run = UNPACED

    def add(self, outputs: Sequence[Output], now: float) -> None:
        if self._later:
            self._later = [*self._later, *outputs]
        else:
            self._encode(outputs, now)

    def take(self, now: float) -> bytes:
        late = now - self.due
        if late < 0 or not self.is_busy:
            return b""
        if late > self._slack or not self._is_flowing:
            if (instead := self._start_flowing(now)) is not None:
                return instead
            late = now - self.due
        if self._loopback and self._loopback.is_behind(now):
            self._hold(now + self.wiring.character_time / 4)
            return b""
        at = self._at
        codes = self._codes[at : at + (1 + int(late * self._cps) if self._cps else UNPACED)]
        self._at = at = at + len(codes)
        self.due += len(codes) * self._period
        self.sent_at = now
        if self._loopback:
            self._loopback.sent(codes, now)
        if at >= self._run_to:
            self._move_on(now)
        return codes

    def take_all(self, now: float) -> bytes:
        """The link is about to be closed, so neither the pace nor flow control matters."""
        self.end_run()
        codes, self._at, self._later = self._codes[self._at :], len(self._codes), ()
        self._run_start = self.sent_at = max(now, self.sent_at)
        self._move_on(now)
        return codes

    def settle(self) -> None:
        """The reply is over, so the next one need not keep in step with it."""
        self._is_flowing = False

    def stop_until(self, when: float) -> None:
        """Obey flow control."""
        self._stopped_until = when
        self._hold(max(when, self._paused_until))

    def cut(self, now: float) -> None:
        """Drop all that waits, but for the rest of a new line or an escape sequence under way."""
        codes, end = self._codes, self._at
        row_ends = re.finditer(re.escape(self.row_end), codes[: end + 2 * MOST_CODES])
        for start, stop in (*self._sequences, *(row_end.span() for row_end in row_ends)):
            if start < self._at < stop:
                end = stop
        if end < len(codes):
            self._printer.lose_place()
        self._codes, self._later, self._sequences = codes[:end], (), [(0, end)]
        self._paused_until = -inf
        self._move_on(now)
        self._hold(self._stopped_until)

    def keyboard_shifted(self, shift: int) -> None:
        """A five-level machine that prints its own keys has one shift for both ends."""
        self._printer.keyboard_shifted(shift)
        if self.is_busy:
            if self._codes[-1] in SHIFTS:  # a prompt's, which is there for the keyboard's sake
                self._codes = self._codes[:-1] + bytes([shift])
            # Straight after a shift, one character goes first, or a held key would stop them all.
            has_shifted = self._at > 0 and self._codes[self._at - 1] in SHIFTS
            self._shift_again(self._at + has_shifted)

    # Readers.

    @property
    def latest(self) -> bytes:
        """`recent`, with the run that is under way."""
        return (self.recent + self._codes[self._run_from : self._at])[-RECENT:]

    def add_reader(self, reader: PaperReader) -> None:
        self._set_readers([*self._readers, reader])

    def remove_reader(self, reader: PaperReader) -> None:
        self._set_readers([each for each in self._readers if each is not reader])

    def end_run(self) -> None:
        """Tell the readers of all that has gone, and bring `recent` up to date."""
        if self._at > self._run_from:
            codes = self._codes[self._run_from : self._at]
            self.recent = (self.recent + codes)[-RECENT:]
            for reader in self._readers:
                start = self._run_start if self._cps else self.sent_at
                reader.printed(Run(codes, start, self._period))
            self._run_from = self._at
            self._run_start += len(codes) * self._period

    def _set_readers(self, readers: list[PaperReader]) -> None:
        self.end_run()
        self._readers = readers
        self._longest_run = min((reader.longest_run for reader in readers), default=UNPACED)
        self._run_to = self._at

    # The queue.

    def _encode(self, outputs: Sequence[Output], now: float) -> None:
        """Up to a pause, which begins when all that is before it has been printed."""
        printer, codes, text, remaining = self._printer, self._codes, "", iter(outputs)
        for output in remaining:
            if type(output) is str:
                text += output
            elif output not in printer.ignores:
                codes, text = codes + printer.text(text), ""
                if not isinstance(output, Pause):
                    start, codes = len(codes), codes + printer.signal(output)  # type: ignore[arg-type]
                    self._sequences.append((start, len(codes)))
                elif codes:
                    self._later = [output, *remaining]
                    break
                else:
                    self._paused_until = self.due = max(now, self.due) + output.seconds
                    self._is_flowing = False
        codes += printer.text(text)
        if self._self_play:
            self._self_play.sent(codes[len(self._codes) :])
        self._codes, self.is_busy = codes, bool(codes)

    def _move_on(self, now: float) -> None:
        """A run is over, and perhaps the queue's last."""
        self.end_run()
        if self._at < len(self._codes):
            self._run_to = min(len(self._codes), self._at + self._longest_run)
            return
        self._codes, self.is_busy = b"", False
        self._at = self._run_from = self._run_to = 0
        self._sequences.clear()
        if later := self._later:
            self._later = ()
            self._encode(later, now)

    def _shift_again(self, place: int) -> None:
        """What waits from there on was encoded for an earlier shift, which may have been lost."""
        before, after = self._codes[:place], self._codes[place:]
        earlier = self.recent + before
        if (last := max(map(earlier.rfind, SHIFTS))) >= 0 and after and after[0] not in SHIFTS:
            self._codes = before + earlier[last : last + 1] + after

    # The pace.

    def _start_flowing(self, now: float) -> bytes | None:
        """Output begins, or has stalled. Returns what to send if the next code must still wait."""
        if self._at:
            self.end_run()
        if self._is_flowing:
            self.due += ceil((now - self.due) * self._cps) * self._period
            self._is_flowing = False
            return b""
        if (lead_in := self.wiring.lead_in) and now - self.sent_at > QUIET_SPELL + lead_in:
            codes, self.sent_at = self._printer.harmless(), now
            self._paused_until = self.due = now + self._period + lead_in
            if self.wiring.profile.figures:
                self._shift_again(self._at)
            if self._loopback:
                self._loopback.sent(codes, now)
            return codes
        if now - self.due > TIMER_ERROR:
            self.due = now
        self._is_flowing, self._run_start = True, self.due
        return None

    def _hold(self, until: float) -> None:
        """The next code goes at that time, or when the wire is free of the last."""
        self.due = max(until, min(self.due, self.sent_at + self._period))
        self._is_flowing = False
