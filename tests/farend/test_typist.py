"""How long the typist waits, on a fake clock."""

import asyncio
import random
from math import ceil

import pytest

from tests.support.rig import wiring
from tests.support.sittings import Device, verify
from ttyhost.farend.paper import MOST_KEPT, Paper
from ttyhost.farend.typist import Typist

pytestmark = pytest.mark.slow


def typist_at(wire, **options):
    return Typist(wire, wiring(**options), Paper(wiring(**options)), timeout=10)


class Board:
    """Answers each key with `reply`, and is deaf until it has printed it all.

    Its output is handed over every `batch` seconds, as by a USB adapter's latency timer.
    """

    def __init__(self, reply, cps, batch=1e-5):
        self.clock, self.missed = 0.0, 0
        self._reply, self._cps, self._batch = reply, cps, batch
        self._coming, self._deaf_until = [], 0

    def now(self):
        return self.clock

    async def read(self, timeout):
        deadline = self.clock + max(0, timeout)
        self.clock = max(self.clock, min(deadline, self._coming[0][0] if self._coming else 1e9))
        data = bytes(byte for when, byte in self._coming if when <= self.clock)
        del self._coming[: len(data)]
        return data

    def write(self, _):
        if self.clock < self._deaf_until:
            self.missed += 1
            return
        for place, byte in enumerate(self._reply, 1):
            self._deaf_until = self.clock + place / self._cps
            self._coming.append((ceil(self._deaf_until / self._batch) * self._batch, byte))


def play(board, keys=100):
    """Type as soon as each prompt is seen."""

    async def sit():
        for _ in range(keys):
            typist.tear_off()
            assert await typist.press_until_heard("5", once=False)
            while not typist.paper.text.endswith("?"):
                assert await typist.await_print(10)
            typist.measure_reply()

    typist = typist_at(board)
    asyncio.run(sit())
    return typist


@pytest.mark.parametrize("cps", [10, 30, 60, 120, 240, 480, 873])
@pytest.mark.parametrize("batch", [1e-5, 0.016])
def test_padding_after_the_prompt_is_waited_out_even_behind_an_adapter(cps, batch):
    play(board := Board(b"." * 100 + b"?\0\0\0\x11", cps, batch))
    assert board.missed == 0


def test_a_fast_device_with_no_adapter_is_not_kept_waiting():
    assert play(Board(b"." * 100 + b"?", 800)).quiet == pytest.approx(2.5 / 800, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("deaf_for", [0.006, 0.025, 0.1])
def test_the_wait_settles_near_what_a_deaf_device_needs(deaf_for):
    report = verify(device := Device(deaf_for=deaf_for), everything=True)
    assert (report.result, report.games) == ("match", 533)
    assert device.now() < 1.5 * deaf_for * len(device.typed) + 5


class Fickle(Device):
    """Misses each key for which `misses`, given the count so far and the quiet before it."""

    def __init__(self, misses):
        super().__init__()
        self._misses = misses

    def write(self, data):
        if self._misses(len(self.typed), self.now() - self.rig.writes[-1][0]):
            self.typed += data
        else:
            super().write(data)


def test_the_wait_recovers_from_a_spell_of_deafness():
    device = Fickle(lambda count, quiet: 100 < count < 120 and quiet < 0.3)
    report = verify(device, everything=True)
    assert (report.result, report.timings.keys_repeated > 3) == ("match", True)
    assert device.now() < 60


def test_keys_missed_by_chance_cost_little():
    chance = random.Random(1).random
    device = Fickle(lambda count, quiet: count > 40 and quiet < 0.4 and chance() < 0.02)
    report = verify(device, everything=True)
    assert (report.result, report.timings.keys_repeated > 50) == ("match", True)
    assert device.now() < report.timings.keys_repeated


@pytest.mark.parametrize(
    ("deaf_for", "usual", "stall"), [(0, 0, 2), (0.01, 0, 0.4), (0.31, 0.3, 2)]
)
def test_a_late_echo_is_not_taken_for_a_missed_key(deaf_for, usual, stall):
    device = Device(deaf_for=deaf_for)
    write = device.write

    def late(data):
        device.rig.loop.call_later(stall if 40 <= len(sent) < 44 else usual, lambda: write(data))
        sent.append(device.now())

    sent, device.write = [], late
    assert verify(device).result == "match"
    assert min(sent[key + 1] - sent[key] for key in range(40, 44)) >= stall


def test_keys_typed_at_leisure_do_not_wear_the_wait_down():
    async def sit():
        for pause in [0] * 6 + [5] * 200:
            await typist.listen(pause)
            assert await typist.press_until_heard("5", once=False)
            typist.measure_reply()
            typist.tear_off()
            quiets.append(typist.quiet)

    typist, quiets = typist_at(Device(deaf_for=0.06), baud=115200), []
    asyncio.run(sit())
    assert quiets[-1] == quiets[5] > 0.06


def test_a_long_life_takes_no_more_memory():
    async def babble():
        board.write(b"5")
        while await typist.listen(1):
            pass

    board = Board(b"x" * 3 * MOST_KEPT + b"END", 10_000, batch=0.05)
    typist = typist_at(board)
    asyncio.run(babble())
    assert (len(typist.codes), len(typist.paper.text)) == (MOST_KEPT, MOST_KEPT)
    assert (typist.paper.text[-4:], typist.flooded, typist.timings) == ("xEND", True, None)
