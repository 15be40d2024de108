"""Times a device: by listening to a sitting, or by its bare echo.

No key is typed twice, and a time is kept only when all of its reply has proved right.
"""

import random
import statistics
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import chain, cycle, islice

from ttyhost.dialogue.game import Dialogue
from ttyhost.engine import legal_moves
from ttyhost.engine.strategies import Player
from ttyhost.errors import TtyhostError
from ttyhost.farend.judge import Step
from ttyhost.farend.typist import Typist
from ttyhost.farend.wire import Wire
from ttyhost.frames import nearest_baud
from ttyhost.hil.bench_report import Results
from ttyhost.hil.report import Case
from ttyhost.hil.runner import EVIDENCE, SETTLE, Listener
from ttyhost.hil.tour import case
from ttyhost.keys import ENTER

USUAL_SPAN = 0.02  # seconds of pause at most, where the warm-up shows no better figure
LEAST_SPAN = 0.0007  # short of the millisecond at which USB polls
DEAF_QUIET = 0.0005  # a device that is quiet sooner is too fast to be driving its pins in software
QUICK_ANSWER = 0.001  # for which the event loop's own 50 µs would matter
BURST_SIZES = 32, 128, 512, 2048
LONG_BURST = 0.5  # seconds, after which no larger one is sent
DRAWN_OUT = 0.05  # seconds from first read to last. Less may show only how fast we read.
TOO_FAST = 1.15  # times the wire's speed. An adapter that drops a stop bit gains a tenth.
TOO_SLOW = 0.7


def random_games(dialogue: Dialogue, _: Player) -> Iterator[Case]:
    chance = random.Random(0)
    while True:
        square = chance.choice(legal_moves(dialogue.board))
        yield case(dialogue, "a game of random moves", [str(square)])


@dataclass
class Caller(Listener):
    """One caller's part in a run. It may outlast a connection."""

    results: Results
    turns: Iterator[int]  # shared by all: one for each round trip that is still to be timed
    warm_ups: int
    is_done: bool = False
    cycles: list[float] = field(default_factory=list)  # from answer to answer, in the warm-up

    @property
    def span(self) -> float:
        """Seconds that hold a whole number of the device's polling periods, if it has any.

        The warm-up has no pauses, so its answers are that far apart. A busy machine stretches
        many of its cycles, so a short one is taken.
        """
        cycles = sorted(self.cycles or [USUAL_SPAN])
        return cycles[(len(cycles) - 1) // 4]

    def has_a_turn(self) -> bool:
        self.is_done = not self.warm_ups and next(self.turns, None) is None
        return not self.is_done

    def take(self, cases: Iterable[Case]) -> Iterator[Case]:
        """A device that prints a script's opening is called afresh for each pass of it."""
        if isinstance(cases, list):
            entries = [each for each in cases if next(iter(each.steps)).keys]
            if len(entries) == len(cases) or not next(iter(cases[0].steps)).checks_a_row:
                cases = chain(cases, cycle(entries))
        for each in cases:
            if next(iter(each.steps)).keys and not self.has_a_turn():
                return
            yield each

    def seated(self, typist: Typist) -> None:
        assert isinstance(typist.wire, Wire)
        self._typist, self._wire = typist, typist.wire
        self._wire.block_for = QUICK_ANSWER if self.results.callers == 1 else 0
        typist.takes_care = False  # or its wait would swallow the pause

    def begins(self, step: Step) -> None:
        self._echoes: list[float] = []

    async def before_key(self) -> None:
        await self._typist.await_quiet(carefully=self._typist.quiet > DEAF_QUIET)
        await self.pause()
        self._heard_before = len(self._typist.codes)

    def answered(self, key: str) -> None:
        seconds = self.trip()
        if key != ENTER:
            self._echoes.append(seconds)

    def fitted(self, step: Step) -> None:
        if step.keys:
            # A key crosses the wire before its answer can begin to.
            trips = [("echo", seconds, 2) for seconds in self._echoes]
            if codes := len(self._typist.codes) - self._heard_before:
                trips.append(("reply", self._wire.heard_at - self._wire.sent_at, 1 + codes))
            self.keep(*trips)

    async def pause(self) -> None:
        """Put the next key at a random phase of any polling.

        A very fast device has no period to hide, and waking from a pause would cost more than its
        trip. It gets one now and then, to show how busy this machine is.
        """
        self._last_heard, span = self._wire.heard_at, self.span
        if self.warm_ups or (span < LEAST_SPAN and random.randrange(10)):
            return
        seconds = random.uniform(0, span)
        due = self._wire.now() + seconds
        if not await self._typist.listen(seconds):
            self.results.overslept.append(max(0, self._wire.now() - due))

    def trip(self) -> float:
        if self.warm_ups:
            self.cycles.append(self._wire.heard_at - self._last_heard)
        return self._wire.heard_at - self._wire.sent_at

    def keep(self, *trips: tuple[str, float, int]) -> None:
        if self.warm_ups:
            self.warm_ups -= 1
            self.results.warm_ups += 1
        else:
            for trip in trips:
                self.results.add(*trip)


class EchoTimer:
    """A loopback prints no paper, so here the codes themselves are compared."""

    def __init__(self, wire: Wire, typist: Typist, caller: Caller) -> None:
        self._wire, self._typist, self._caller = wire, typist, caller
        signs = "" if typist.wiring.profile.figures else string.ascii_lowercase + string.digits
        self._alphabet = typist.wiring.encoder().encode((string.ascii_uppercase + signs).encode())
        caller.seated(typist)

    async def run(self) -> None:
        wire, typist, caller = self._wire, self._typist, self._caller
        await self._wake()
        codes = cycle(self._alphabet)
        while caller.has_a_turn():
            await caller.pause()
            wire.write(sent := bytes(islice(codes, 1)))
            self._check(sent, typist.codes + await wire.read(typist.timeout))
            caller.keep(("echo", caller.trip(), 1))
        await self._send_bursts()

    async def _wake(self) -> None:
        """A serial server may greet us, and a board may be deaf while it starts."""
        typist, wire = self._typist, self._wire
        if not await typist.await_silence(SETTLE, EVIDENCE):
            raise TtyhostError("the device prints unasked, so its echo cannot be timed")
        give_up, gap = wire.now() + typist.timeout, SETTLE + 2 * typist.wiring.character_time
        wire.write(probe := self._alphabet[:1])
        unanswered = 0
        while not await wire.read(gap):
            if wire.now() > give_up:
                self._check(probe, b"")
            wire.write(probe)
            unanswered += 1
        while unanswered and await wire.read(2 * gap):  # they may only have been slow
            unanswered -= 1
        typist.tear_off()

    async def _send_bursts(self) -> None:
        """They show the wire's true speed and any loss. They grow, as it may be very slow."""
        results, wiring = self._caller.results, self._typist.wiring
        for size in BURST_SIZES:
            seconds, cps = await self._burst(size)
            if seconds > LONG_BURST:
                break
        self._check(b"", await self._wire.read(SETTLE))
        results.burst_cps, baud = cps, cps * wiring.frame.bits
        rate = nearest_baud(baud)
        if size * results.character_time > TOO_FAST * seconds:
            raise TtyhostError(
                f"the line runs at about {rate:,.0f} baud, not {wiring.baud:,g}; "
                "`ttyhost ports` shows how slowly each adapter can go"
            )
        if results.character_time and seconds > LONG_BURST and baud < TOO_SLOW * wiring.baud:
            results.notes.append(
                f"The burst had the speed of {rate:,.0f} baud, not {wiring.baud:,g}: "
                "the line is at another rate, or something on it holds the bytes back."
            )

    async def _burst(self, size: int) -> tuple[float, float]:
        """The seconds that it took, and the characters a second."""
        wire, sent = self._wire, bytes(random.choices(self._alphabet, k=size))
        wire.write(sent)
        heard, times, counts = b"", [], []
        while len(heard) < size and (more := await wire.read(self._typist.timeout)):
            heard += more
            times.append(wire.heard_at - wire.sent_at)
            counts.append(len(heard))
        self._check(sent, heard)
        return times[-1], pace(times, counts)

    def _check(self, sent: bytes, heard: bytes) -> None:
        """A parity bit may come back either way."""
        mask, results = (1 << self._typist.wiring.frame.data_bits) - 1, self._caller.results
        sent, heard = (bytes(code & mask for code in codes) for codes in (sent, heard))
        if sent == heard:
            return
        edits = SequenceMatcher(None, sent, heard, autojunk=False).get_opcodes()
        sizes = [(b - a, d - c) for tag, a, b, c, d in edits if tag != "equal"]
        results.lost += sum(max(0, ours - theirs) for ours, theirs in sizes)
        results.changed += sum(theirs for _, theirs in sizes)
        raise TtyhostError(
            f"what came back is not what was sent ({len(sent):,} out, {len(heard):,} back); "
            "check the plug, the cable, --baud, --frame and --flow"
        )


def pace(times: list[float], counts: list[int]) -> float:
    """Characters a second, from the time of each read and how many had come by then."""
    if len(times) > 3 and times[-1] - times[0] > DRAWN_OUT:  # then the slope leaves out the delay
        return 1 / statistics.linear_regression(counts, times).slope
    return counts[-1] / times[-1]
