"""The far end of the ROM's serial wire. Times are in machine cycles; 1 is mark and 0 is space."""

from collections import deque
from collections.abc import Iterable
from itertools import pairwise
from math import ceil

from ttyhost.frames import Frame

MARK, SPACE = 1, 0
NEVER = 1 << 62  # a cycle that no run reaches


class Decoder:
    """Reads characters from the edges of a pin, sampling each bit at its middle.

    Like any UART, it passes on what it sampled even if the stop bit reads space.
    """

    def __init__(self, frame: Frame, bit_time: float, level: int = SPACE) -> None:
        self.codes = bytearray()
        self.characters = self.framing_errors = 0
        self.stray_edges = 0  # in the first half of a start bit, or near the middle of any bit
        self.closest = NEVER  # the fewest cycles from one start bit to the next
        self.edges: deque[int] = deque(maxlen=64)  # the times of the latest
        self._bit_time = bit_time
        self._stop_bit = frame.word_bits + 1  # the first one's place; the start bit's is 0
        self._data_mask = (1 << frame.data_bits + frame.soft_parity) - 1
        self._length = (self._stop_bit + 0.5) * bit_time  # until the last sample
        self._start = -NEVER  # the cycle of the start bit; -NEVER between characters
        # A bit for each place, as they will read if no more edges come. So its sign is the level.
        self._samples = -level
        self._flips: dict[int, int] = {}  # what `_flip` gave for the times of some clean edges

    @property
    def level(self) -> int:
        return MARK if self._samples < 0 else SPACE

    @property
    def idle(self) -> bool:
        return self._start == -NEVER

    @property
    def is_sound(self) -> bool:
        """Whether it has read every character cleanly, but for a glitch at reset."""
        return not self.framing_errors and self.stray_edges <= 2

    def edge(self, *cycles: int) -> None:
        """The pin changes level at each of these times. Many at once are read much faster."""
        self.edges.extend(cycles)
        start, samples, flips = self._start, self._samples, self._flips
        for cycle in cycles:
            if (time := cycle - start) in flips:
                samples ^= flips[time]
            elif time < self._length:
                samples ^= self._flip(time)
                if samples & 1:  # the start bit did not last
                    start = -NEVER
            else:
                if start != -NEVER:
                    self._finish(samples)
                    if time < self.closest and samples < 0:
                        self.closest = time
                start, samples = (cycle, 0) if samples < 0 else (-NEVER, -1)
        self._start, self._samples = start, samples

    def advance(self, cycle: int) -> None:
        """Time has passed with no edge."""
        if not self.idle and cycle - self._start >= self._length:
            self._start = -NEVER
            self._finish(self._samples)

    def _flip(self, time: int) -> int:
        """The samples that are changed by an edge at this time into a character."""
        position = time / self._bit_time
        place = int(position + 0.5)  # of the next sample
        if not place or not -0.4 < position - place < 0.4:
            self.stray_edges += 1
        elif len(self._flips) < 64:  # a ROM's edges fall at the same few times
            self._flips[time] = -1 << place
        return -1 << place

    def _finish(self, samples: int) -> None:
        self.characters += 1
        self.codes.append(samples >> 1 & self._data_mask)
        self.framing_errors += samples >> self._stop_bit & 1 == SPACE


def bit_time_of(edges: Iterable[int]) -> float | None:
    """The bit time that best fits the pulses between these edges."""
    pulses = [end - start for start, end in pairwise(edges)]
    if not pulses:
        return None
    # The second shortest, in case the shortest was a glitch at reset.
    shortest = sorted(pulses)[:2][-1]
    singles = [pulse for pulse in pulses if 0.7 * shortest < pulse < 1.5 * shortest]
    return sum(singles) / len(singles)


def measure_bit_time(
    edges: Iterable[tuple[float, int]], frame: Frame, nominal: float
) -> float | None:
    """The mean bit time within characters, from the time and new level of each edge.

    None if the pulses are too far from multiples of `nominal` to tell how many bits each is.
    """
    pulses: list[tuple[float, int]] = []  # the cycles and the bits of each
    place = 0  # bits since the start bit began
    for (start, level), (end, _) in pairwise(edges):
        bits = round((end - start) / nominal)
        if (place or level == SPACE) and 0 < bits <= frame.word_bits + 1 - place:
            pulses.append((end - start, bits))
            place += bits
        else:  # stop bits and the idle wire, a BREAK or a glitch
            place = 0
    if not any(bits == 1 for _, bits in pulses):
        return None
    mean = sum(cycles for cycles, _ in pulses) / sum(bits for _, bits in pulses)
    misfits = sum(abs(cycles / mean - bits) > 0.3 for cycles, bits in pulses)
    return mean if misfits <= len(pulses) / 20 else None


class Encoder:
    """Gives the level of a pin that carries one character at a time."""

    def __init__(self, frame: Frame, bit_time: float) -> None:
        self.free_at = 0  # when the last stop bit ends
        # Whole cycles, or rounding would make a character's length depend on when it began.
        self._length = ceil(round(frame.bits * bit_time, 6))
        self._frame = frame
        self._bit_time = bit_time
        self._start, self._bits = 0.0, 0

    def begin(self, code: int, cycle: int, lead: float = 0) -> None:
        """With a `lead`, it began that much sooner; the wire is free at the same time."""
        stop_bits = -1 << self._frame.word_bits
        self._start, self._bits = cycle - lead, (stop_bits | self._frame.word(code)) << 1
        self.free_at = cycle + self._length

    def level(self, cycle: int) -> int:
        """The level at a time between `begin` and `free_at`."""
        return self._bits >> int((cycle - self._start) / self._bit_time) & 1

    def edges(self) -> list[tuple[float, int]]:
        """The time and the new level of each edge of the latest character."""
        levels = [MARK] + [self._bits >> n & 1 for n in range(self._frame.word_bits + 2)]
        return [
            (self._start + n * self._bit_time, level)
            for n, level in enumerate(levels[1:])
            if level != levels[n]
        ]
