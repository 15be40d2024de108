"""Sits at a device as a terminal would: reads its paper, and types at the pace that it allows."""

import statistics
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

from ttyhost.farend.paper import MOST_KEPT, Paper
from ttyhost.farend.wire import AnyWire
from ttyhost.terminals.echo import Loopback
from ttyhost.terminals.standin import Keys
from ttyhost.terminals.wiring import Wiring

# Learns, from the keys that a device misses, how long it stays deaf after it prints.

FIRST = 0.005  # seconds
LONGEST = 1.0
STEP_DOWN = 0.7
RUN = 8  # keys heard in a row that show a wait to be long enough
RAREST_TRIAL = 2048  # keys


class BackOff:
    """Misses that come close together lengthen the wait. One alone is put down to chance.

    Now and then a shorter wait is put on trial. A trial that fails costs a missed key, so the next
    comes later. Tell it only of keys that were typed as soon as the wait allowed.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
        self._proven = 0.0  # more than `seconds` during a trial
        self._run = 0
        self._trial_every = self._until_trial = RUN

    def heard(self) -> None:
        self._run = min(RUN, self._run + 1)
        if self._run == RUN and self._proven > self.seconds:
            self._settle(self.seconds, trial_every=RUN)
        elif self.seconds:
            self._until_trial -= 1
            if self._until_trial <= 0 and self._proven == self.seconds:
                self.seconds = STEP_DOWN * self.seconds if self.seconds > FIRST / 4 else 0
                self._run = 0

    def missed(self, waited: float) -> None:
        if self._proven > self.seconds:
            self._settle(self._proven, trial_every=min(RAREST_TRIAL, 4 * self._trial_every))
        elif self._run < RUN:
            self._settle(min(LONGEST, max(FIRST, 4 * self.seconds, 1.5 * waited)), trial_every=RUN)
        self._run = 0

    def _settle(self, seconds: float, *, trial_every: int) -> None:
        self.seconds = self._proven = seconds
        self._trial_every = self._until_trial = trial_every


# A device that drives its pins in software is deaf until it has sent its last stop bit, and
# perhaps an XON. So each key waits for this many of the device's character times of quiet.
QUIET_CHARACTERS = 2.5
# A USB adapter hands output over in batches, commonly 16 ms apart, and so a device may seem quiet
# while it prints. Unless the device is very fast, a key waits out the usual gap between two reads.
PACED = 0.001  # seconds a character
QUIET_GAPS = 1.5
PACED_QUIET = 0.02  # the most that is allowed for it: a longer gap is the device thinking
GAPS_KEPT = 32
CAREFUL_QUIET = 0.04  # before a key that cannot be typed again
LATE_WAKING = 0.005  # by which a wait may overrun

# How long a key's answer is awaited before the key is typed again. A slow answer that is taken for
# a miss doubles the key, so only a device that has missed one before is given less than the most.
LEAST_PATIENCE, MOST_PATIENCE = 0.05, 0.25  # shares of the time-out
PATIENT_ANSWERS = 8  # times the slowest answer of late
FADING = 0.99  # of that answer, at each key
# The wait grows to its longest within six misses, so a key missed so often running is a fault.
MOST_MISSES = 8

LONGEST_OUTPUT = 4096  # bytes with no prompt, padding included


@dataclass
class Timings:
    """It grows with each key, so it is for a sitting that will end."""

    echoes: list[float] = field(default_factory=list)  # seconds from key to echo
    replies: list[float] = field(default_factory=list)  # from Enter to the next prompt
    beats: list[float] = field(default_factory=list)  # for a character, between two reads
    reply_bytes: int = 0
    keys_repeated: int = 0


class Typist:
    """`paper` and `codes` hold what has come since `tear_off`. `on_codes` gets each new piece.

    The device's pace and its missed keys are recorded in `timings`, if that is given.
    """

    def __init__(
        self,
        wire: AnyWire,
        wiring: Wiring,
        paper: Paper,
        *,
        timeout: float,
        key_gap: float = 0,
        most_misses: int = MOST_MISSES,
        on_codes: Callable[[bytes], None] = lambda _: None,
        timings: Timings | None = None,
    ) -> None:
        self.timeout = timeout
        self.timings = timings
        self.longest_output = LONGEST_OUTPUT
        self.has_retyped = False  # since `tear_off`
        self.has_had_echo = self.has_just_printed = False
        self.takes_care = True  # whether a key that cannot be typed again waits longer for quiet
        self.paper, self.codes = paper, b""
        self.wire = wire
        self.wiring = wiring
        self._on_codes = on_codes
        self._idle = 0.0  # seconds of pauses, since its patience was last renewed
        self._key_gap = key_gap
        self._back_off = BackOff()
        self._misses_keys = False
        self._misses: Counter[str] = Counter()  # of each key, since it was last heard at once
        self._most_misses = most_misses
        self._slowest_answer = 0.0
        self._gaps: deque[float] = deque(maxlen=GAPS_KEPT)  # between the reads of a reply
        self._batch_quiet = PACED_QUIET
        self._beat = wiring.character_time  # until the device's own has been measured
        self._last_heard = self._last_typed = wire.now()
        self._burst: tuple[float, int] | None = None  # when this reply began, and bytes since
        self._keys = Keys(wiring)
        self._loop = Loopback(wiring) if wiring.loopback else None

    @property
    def quiet(self) -> float:
        """The seconds of silence after which the device has surely finished."""
        floor = self._batch_quiet if self._beat > PACED else 0
        return max(QUIET_CHARACTERS * self._beat, floor, self._key_gap, self._back_off.seconds)

    @property
    def flooded(self) -> bool:
        return len(self.codes) >= self.longest_output

    @property
    def is_out_of_patience(self) -> bool:
        return self._idle >= self.timeout

    def may_retype(self, key: str) -> bool:
        """Whether a miss could still be put down to haste or chance."""
        return self._misses[key] < self._most_misses

    def tear_off(self) -> None:
        self.paper.tear_off()
        self.codes, self.has_retyped = b"", False
        self.renew_patience()

    def renew_patience(self) -> None:
        self._idle = 0

    def drop_noise(self, characters: int) -> int:
        """Take so many off the start of the paper. With any NULs there, say how much came."""
        self.paper.cut(characters)
        first = self.codes[: characters + 1]
        return characters + len(first) - len(first.translate(None, b"\0\xff"))

    async def listen(self, seconds: float) -> bool:
        """Wait at most that long for output, and say whether any came."""
        deadline, data = self.wire.now() + seconds, b""
        while not data:
            if not (data := await self.wire.read(deadline - self.wire.now())):
                return False
            if self._loop:
                data = self._loop.keys_in(data, self.wire.now())
        self._time(len(data))
        self.codes = (self.codes + data)[-MOST_KEPT:]
        self.paper.feed(data)
        self._on_codes(data)
        return True

    async def await_print(self, seconds: float) -> bool:
        """Like `listen`, but padding and the like do not count."""
        deadline, printed = self.wire.now() + seconds, len(self.paper.text)
        owed = self.paper.owes_a_return
        self.has_just_printed = False
        while not self.has_just_printed and not self.flooded:
            if not await self.listen(deadline - self.wire.now()):
                break
            paper = self.paper
            self.has_just_printed = len(paper.text) > printed or paper.owes_a_return != owed
            if self.wire.now() > deadline:
                break
        return self.has_just_printed

    async def await_more(self, seconds: float) -> bool:
        """Like `await_print`, but the pauses in one reply may add up only to the time-out."""
        start, left = self.wire.now(), max(self.timeout, seconds) - self._idle
        has_come = left > 0 and await self.await_print(min(seconds, left))
        beat = max(self.wiring.character_time, self._beat, self._key_gap)
        if has_come and (pause := self.wire.now() - start) > QUIET_CHARACTERS * beat + PACED_QUIET:
            self._idle += pause
        elif not has_come and left <= seconds:
            self._idle = inf
        return has_come

    async def await_silence(self, seconds: float, codes: float = inf, at_most: float = inf) -> bool:
        """Say whether it stops printing, within so many more codes and `at_most` seconds."""
        codes += len(self.codes)
        give_up, lull = self.wire.now() + at_most, max(seconds, 2 * self.quiet)
        self.renew_patience()
        while len(self.codes) < codes and self.wire.now() < give_up:
            is_patient = self._idle + lull <= max(self.timeout, lull)
            if not await self.await_more(lull):
                return is_patient and not self.flooded
        return False

    async def await_quiet(self, *, carefully: bool = False, at_least: float = 0) -> None:
        """Wait until the line has been quiet for a moment, or will clearly never be."""
        quiet = max(2 * self.quiet, CAREFUL_QUIET) if carefully else max(self.quiet, at_least)
        give_up = self.wire.now() + min(5 * quiet, max(quiet, self.timeout / 4))
        while (now := self.wire.now()) <= give_up and not self.flooded:
            if not await self.listen(max(self._last_heard, self._last_typed) + quiet - now):
                break

    async def press(self, key: str, *, carefully: bool = False) -> None:
        await self.await_quiet(carefully=carefully and self.takes_care)
        self._strike(key)

    def _strike(self, key: str) -> None:
        self.paper.typed(key)
        self.renew_patience()
        data = self._keys.press(key)
        self._last_typed, self._burst = self.wire.now(), None
        self.wire.write(data)
        if self._loop:
            self._loop.sent(data, self._last_typed)

    async def press_until_heard(self, key: str, *, once: bool) -> bool:
        """Press a key that must bring an answer. If it brings none, try again and slow down."""
        printed, quiet = len(self.paper.text), self.quiet
        was_hasty = False
        for repeats, patience in enumerate([self.timeout] if once else self._tries()):
            self.has_retyped |= repeats > 0
            if repeats and self._last_heard > self._last_typed:  # padding, which may never end
                self._strike(key)
            else:
                await self.press(key, carefully=once)
            if not repeats and not once:
                # A key that came long after the device fell quiet says nothing about the wait.
                was_hasty = self._last_typed - self._last_heard < 1.5 * quiet + LATE_WAKING
            if len(self.paper.text) > printed or await self.await_print(patience):
                self.has_had_echo |= key.isprintable()
                self._misses[key] = self._misses[key] + 1 if repeats else 0
                self._learn(repeats, quiet, was_hasty=was_hasty)
                return True
        return False  # haste was not the trouble

    def since_key(self) -> float:
        return self.wire.now() - self._last_typed

    def reply_time(self) -> float:
        """From the last key to the last that was heard."""
        return max(0, self._last_heard - self._last_typed)

    def measure_reply(self) -> None:
        """A prompt has come. Learn the device's pace from what led up to it."""
        if self._burst and len(self.codes) > 20:
            start, count = self._burst
            self._beat = (self._last_heard - start) / count if count else 0
            if self._gaps:
                self._batch_quiet = min(PACED_QUIET, QUIET_GAPS * statistics.median(self._gaps))

    def _tries(self) -> list[float]:
        """The seconds to wait after each try at a key. They add up to the time-out."""
        first = MOST_PATIENCE * self.timeout
        if self._misses_keys:
            ample = max(PATIENT_ANSWERS * self._slowest_answer, LEAST_PATIENCE * self.timeout)
            first = min(first, ample)
        return [first, self.timeout / 2 - first, self.timeout / 2]

    def _learn(self, repeats: int, quiet: float, *, was_hasty: bool) -> None:
        """A key has been answered."""
        self._slowest_answer = max(self.since_key(), FADING * self._slowest_answer)
        if repeats:
            self._misses_keys = True
        if self.timings:
            self.timings.keys_repeated += repeats
        if was_hasty and repeats:
            self._back_off.missed(quiet)
        elif was_hasty:
            self._back_off.heard()

    def _time(self, count: int) -> None:
        now = self.wire.now()
        if self._burst:
            self._burst = self._burst[0], self._burst[1] + count
            self._gaps.append(now - self._last_heard)
            if self.timings:
                self.timings.beats.append(self._gaps[-1] / count)
        else:
            self._burst = now, 0
        self._last_heard = now
