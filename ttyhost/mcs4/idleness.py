"""Judges whether a ROM is working, waiting for a key or stuck, and so how it should be run.

It goes by what the ROM does, and never by where it is.
"""

from collections import Counter
from collections.abc import Callable
from enum import Enum, IntEnum, auto
from itertools import pairwise

from ttyhost.mcs4.cpu import Cpu
from ttyhost.mcs4.delays import advance

POLLS = 16  # a ROM may glance at the pin, but one that keeps looking wants a start bit
GLANCES = 2  # so many in a row, with printing between, are a habit
WAITING_RATE = 1000  # polls a second; a ROM that makes fewer is working, with an eye on the pin
PATIENCE = 10.0  # seconds of the 4004's time
LOOK_AHEAD = 48  # instructions that `heeds_start_bit` follows, to each look at the pin
LAP = 2000  # instructions, or whole delays, in which a loop is expected to come round


class Activity(IntEnum):
    WORKING = auto()  # or printing
    REPEATING = auto()  # a state, exactly: it is certain to do nothing new until it gets a key
    COUNTING = auto()  # and polling, and little else, for longer than PATIENCE
    SILENT = auto()  # silent for longer than PATIENCE, and polling seldom or never


class Pace(Enum):
    FLAT_OUT = auto()
    REAL = auto()
    PARKED = auto()


# Ordinarily, and with --real-time.
PACES = {
    Activity.WORKING: (Pace.FLAT_OUT, Pace.REAL),
    Activity.REPEATING: (Pace.PARKED, Pace.PARKED),
    Activity.COUNTING: (Pace.PARKED, Pace.REAL),
    Activity.SILENT: (Pace.REAL, Pace.REAL),
}


class Idleness:
    """The evidence. Its machine reports each look at the idle receive pin, and all traffic."""

    def __init__(self, cycle: int, cycle_rate: float, baud: float) -> None:
        self.polls = 0  # looks since the wire was last busy
        self.polled_at = 0
        self._glances = 0  # the latest run of them: a few looks, and then more printing
        self._cycle_rate = cycle_rate
        self._waiting_rate = min(WAITING_RATE, baud)
        self._saved_state: object = None
        self.restart(cycle)

    def restart(self, cycle: int) -> None:
        """Something new has happened."""
        self.active_at = self._quiet_since = cycle  # the machine sets the first at each edge
        self._quiet_slices = 0
        self.repeating = False

    def stop_polling(self) -> None:
        """It has begun to print."""
        self._glances = self._glances + 1 if self.polls < POLLS else 0
        self.polls = 0

    def received(self, cycle: int) -> None:
        self.polls = self._glances = 0
        self.restart(cycle)

    def look_for_repeat(self, state: object) -> None:
        """Brent's method: compare with a state saved after 1, 2, 4, 8... quiet slices."""
        if self._quiet_since != self.active_at:
            self.restart(self.active_at)
        state = state, min(self.polls, POLLS)
        self.repeating = self._quiet_slices > 0 and state == self._saved_state
        self._quiet_slices += 1
        if self._quiet_slices.bit_count() == 1:
            self._saved_state = state

    @property
    def is_polling(self) -> bool:
        return self.polls >= POLLS

    @property
    def is_glancing(self) -> bool:
        """Whether it looks for a key between the characters that it prints."""
        return self._glances >= GLANCES

    def silence(self, cycle: int) -> float:
        """Seconds of the 4004's time since the last character began or ended."""
        return (cycle - self.active_at) / self._cycle_rate

    def activity(self, cycle: int, *, is_quiet: bool) -> Activity:
        if self.repeating:
            return Activity.REPEATING
        if (silence := self.silence(cycle)) <= PATIENCE:
            return Activity.WORKING
        is_recent = cycle - self.polled_at < self._cycle_rate / 10
        is_frequent = self.polls > self._waiting_rate * silence
        if is_quiet and self.is_polling and is_recent and is_frequent:
            return Activity.COUNTING
        return Activity.SILENT


def head_of_loop(cpu: Cpu, read: Callable[[int | None], int]) -> int:
    """The first address of the loop that it is in, and not of a routine which that loop calls."""
    twin, places = cpu.twin(read), []
    for _ in range(2 * LAP):
        advance(twin)
        places.append((twin.depth, twin.pc))
    return min(places[LAP:])[1]


def longest_gap(cpu: Cpu, port: int | None, read: Callable[[int | None], int]) -> int:
    """The most cycles between two looks at the idle receive pin, in the loop that it is in.

    The loop ends with the last time that its first look is taken again. A gap that comes only once
    in two laps is on the way into it.
    """
    looks: list[tuple[int, int]] = []  # the address and the cycle

    def look(at: int | None) -> int:
        looks.extend([(twin.pc, twin.cycles)] * (at == port))
        return read(at)

    twin, start, laps = cpu.twin(look), cpu.state(), 0
    for _ in range(2 * LAP):
        advance(twin)
        if twin.pc == cpu.pc and twin.state() == start and (laps := laps + 1) > 2:
            break
    while looks and looks[-1][0] != looks[0][0]:
        looks.pop()
    gaps = Counter(later - earlier for (_, earlier), (_, later) in pairwise(looks))
    return max((gap for gap, count in gaps.items() if count > 1), default=0)


def heeds_start_bit(cpu: Cpu, port: int | None, idle: int, flip: int) -> bool:
    """Whether the ROM's next look at the receive pin matters to it, as it does not in some delays.

    One copy of the CPU finds the wire idle there, and another finds a start bit. If both come to
    the look after it at the same place with the same data, a key would have been lost. `port` is
    the ROM port, or None for TEST; it reads `idle`, with the bit `flip` changed for a start bit.
    """

    def outcome(first: int) -> object:
        unread = [idle, first]
        twin = cpu.twin(lambda read: unread.pop() if read == port else 0)
        for left in (1, 0):
            for _ in range(LOOK_AHEAD):
                place = twin.pc
                advance(twin)
                if len(unread) == left:
                    break
            else:
                return None
        return place, twin.registers, twin.stack, twin.level, twin.ram, twin.status

    return (at_mark := outcome(idle)) is None or at_mark != outcome(idle ^ flip)
