"""Works out from the pins why a ROM and its board do not understand each other, and says so."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ttyhost.frames import Frame, nearest_baud
from ttyhost.mcs4.boards import Board, Pin, Signal
from ttyhost.mcs4.idleness import POLLS
from ttyhost.mcs4.uart import MARK, NEVER, Decoder, bit_time_of, measure_bit_time

EVIDENCE = 64  # changes of a port that are kept, and that settle the matter
PROOF = 8  # characters, all sound, that show the transmit pin to be the right one
SLOWEST = 40  # baud; a slower pin is not taken for a serial wire
TOLERANCE = 0.03  # of a bit's length; a smaller error alone garbles nothing
HURRIED = (
    "the ROM starts a character before the last one's stop bits are over, which a Model 33 would "
    "misprint; send two stop bits, or give --rom-frame 8N1"
)
_REMEDY = "in a --board file, write"

Port = tuple[str, int]  # "ram", "rom" or "test", and its number


class Hints:
    """Its machine tells it what the ROM does with each port."""

    def __init__(self, board: Board, baud: float, frame: Frame) -> None:
        self._board, self._baud, self._frame = board, baud, frame
        self._bit_time = board.cycle_rate / baud
        self._least_spacing = (frame.bits - 0.5) * self._bit_time if baud <= 110 else 0
        self._is_inverted = False
        self._told: set[str] = set()
        self.is_watching = True  # for writes, until the transmit pin is right or has had its hint
        self.forget()

    def forget(self) -> None:
        """The board has been reset."""
        self._writes: dict[Port, list[tuple[int, int]]] = {}  # the cycle and the new value
        self._judged: set[tuple[Port, int]] = set()
        self._reads: Counter[Port] = Counter()
        self.looks_elsewhere = 0  # no ROM is parked while this evidence still grows

    def wrote(self, port: Port, value: int, cycle: int) -> None:
        changes = self._writes.setdefault(port, [(cycle, 0)])
        if len(changes) < EVIDENCE and value != changes[-1][1]:
            changes.append((cycle, value))

    def read(self, port: Port) -> None:
        if self._reads[port] < POLLS:
            self._reads[port] += 1
            self.looks_elsewhere += 1

    def looked(self, cycles: Sequence[int]) -> None:
        """The times of a burst of looks at the idle receive pin.

        A ROM that at once moves to mid-bit and takes about eight, a bit apart, thinks that it has
        seen a start bit. One that only waits for a quiet wire makes no such move.
        """
        gaps = [(later - earlier) / self._bit_time for earlier, later in pairwise(cycles)]
        rhythm = "".join("b" if 0.7 < gap < 1.4 else " " for gap in gaps)
        takes_eight = any(7 <= len(run) <= 10 and rhythm.index(run) < 3 for run in rhythm.split())
        self._is_inverted |= takes_eight and not 0.85 < gaps[0] < 1.15

    def take(self, decoder: Decoder, *, is_parked: bool, is_deaf: bool) -> list[str]:
        """The hints that there is now evidence for. None is given twice."""
        is_sound = decoder.is_sound
        if is_sound and not (self.is_watching or self._is_inverted or is_deaf):
            return []
        found = {}
        if self._is_inverted:
            found["receive"] = self._polarity()
        elif is_deaf and (polled := [port for port, n in self._reads.items() if n >= POLLS]):
            found["receive"] = self._wrong_input(polled[0])
        is_garbled = not is_sound and (is_parked or len(decoder.edges) >= 32)
        if is_sound and decoder.characters >= PROOF:
            self.is_watching = False
        if "transmit" not in self._told:
            is_due = self.is_watching and (is_garbled or not decoder.characters)
            if is_due and (hint := self._wrong_output(is_parked or is_garbled)):
                found["transmit"] = hint
            elif is_garbled and not self._is_inverted:
                found["transmit"] = self._framing(decoder)
            if "transmit" in found:
                self.is_watching = False
        hints = [hint for role, hint in found.items() if role not in self._told]
        self._told.update(found)
        return hints

    def has_just_hurried(self, decoder: Decoder) -> bool:
        """A UART needs only the first stop bit, so this matters only at a teletype's speeds."""
        if decoder.closest >= self._least_spacing or not decoder.is_sound:
            return False
        self._least_spacing = 0
        return True

    def _polarity(self) -> str:
        pin, mark = self._board.receive
        return (
            f"the ROM takes the idle wire for a start bit, so it expects the other polarity on "
            f"{_in_words(pin)}; {_REMEDY} receive = {Signal(pin, 1 - mark)}"
        )

    def _wrong_input(self, port: Port) -> str:
        pin = Pin(*port)  # unwired, it reads 0, and the ROM goes on waiting
        caveat = "" if pin.chip == "test" else ", with the bit that it tests"
        return (
            f"the ROM awaits keys on {_in_words(pin)}, and {self._board.name} receives on "
            f"{_in_words(self._board.receive.pin)}; {_REMEDY} receive = {Signal(pin, 0)}{caveat}"
        )

    def _wrong_output(self, is_final: bool) -> str | None:
        """Names the pin and polarity that carry the most text, if that is not the board's own."""
        ready = {
            (port, len(changes))
            for port, changes in self._writes.items()
            if is_final or len(changes) == EVIDENCE
        }
        trials = [trial for port, _ in sorted(ready - self._judged) for trial in self._trials(port)]
        self._judged |= ready
        score, signal, baud = max(trials, key=lambda trial: trial[0], default=(0, None, 0))
        if not signal or score <= 0 or signal == self._board.transmit:
            return None
        own, remedy = self._board.transmit.pin, f"{_REMEDY} transmit = {signal}"
        if signal.pin == own:
            return f"the ROM transmits on {_in_words(own)} with the other polarity; {remedy}"
        if signal.pin.chip == "ram" and signal.pin.port >= self._board.ram_chips:
            remedy += f" and ram-chips = {signal.pin.port + 1}"
        if baud != self._baud:
            remedy += f", and try --rom-baud {baud:g}"
        return (
            f"the ROM transmits on {_in_words(signal.pin)}, and {self._board.name} has its wire on "
            f"{_in_words(own)}; {remedy}"
        )

    def _trials(self, port: Port) -> Iterator[tuple[float, Signal, float]]:
        """A score for each way of reading a port as a serial wire."""
        for bit in range(4):
            pin, changes = Pin(*port, bit), pairwise(self._writes[port])
            edges = [cycle for (_, old), (cycle, new) in changes if (old ^ new) >> bit & 1]
            if len(edges) < 4:
                continue
            bauds = [self._baud]
            is_own_port = port == self._board.transmit.pin[:2]
            if not is_own_port and (rate := self._rate_of(edges)) >= SLOWEST:
                bauds.append(nearest_baud(rate))
            for baud in bauds:
                for mark in (1, 0):
                    decoder = self._replay(edges, 1 - mark, baud)
                    text = sum(32 <= c & 127 < 127 or c & 127 in b"\r\n" for c in decoder.codes)
                    faults = decoder.framing_errors + decoder.stray_edges
                    is_own = Signal(pin, mark) == self._board.transmit
                    is_blinking = baud != self._baud and len(set(decoder.codes[:-1])) < 2
                    # A ROM that shifts a character out leaves near copies on the port's other pins.
                    is_copy = is_own_port and not is_own and not decoder.is_sound
                    if text > 3 * faults and not is_blinking and not is_copy:
                        # The board's own rate, and its own signal, each outweigh all the rest.
                        score = text / len(decoder.codes) - faults / 100 + (baud == self._baud)
                        yield score + is_own, Signal(pin, mark), baud

    def _framing(self, decoder: Decoder) -> str:
        from statistics import median  # slow to import, and a sound ROM never comes here

        start = f"framing or timing errors from the ROM at {self._baud:g} baud, {self._frame}"
        edges = list(decoder.edges)
        rate = self._rate_of(edges) or self._baud
        levels = [(at, decoder.level ^ (len(edges) - n) & 1) for n, at in enumerate(edges, 1)]
        # An edge can fall only on a whole cycle, so at high rates single pulses tell little.
        tolerance = TOLERANCE + 0.5 / self._bit_time
        if bit_time := measure_bit_time(levels, self._frame, self._board.cycle_rate / rate):
            rate, tolerance = self._board.cycle_rate / bit_time, TOLERANCE
        error = self._baud / rate - 1
        # With no stop bit, the pulse between two characters is of any length, and spoils a mean.
        bits = [(end - begin) / self._bit_time for begin, end in pairwise(edges)] or [1]
        usual_error = median(length / max(1, round(length)) - 1 for length in bits)
        if abs(error) < tolerance or abs(usual_error) < TOLERANCE / 2:
            cause = "the stop bit is missing" if decoder.framing_errors else "some edges are astray"
            return (
                f"{start}; {cause}, though the rate is about right. The ROM must hold its transmit "
                f"pin at mark from {self._frame.word_bits + 1} bits after each start edge until "
                "the next; if it sends another frame, give --rom-frame"
            )
        seen = round(rate) if nearest_baud(rate) == self._baud else nearest_baud(rate)
        # The oldest edges may be from the middle of a character, so try each of the first falls.
        first_fall = (len(edges) + decoder.level + 1) % 2
        for skipped in range(first_fall, min(12, len(edges) - 5), 2):
            trial = self._replay(edges[skipped:], MARK, seen)
            if trial.is_sound and len(set(trial.codes)) > 1:
                return (
                    f"{start}; it sends at {rate:,.0f} baud, with bits {abs(error):.1%} too "
                    f"{'long' if error > 0 else 'short'}, so mend its delays or try "
                    f"--rom-baud {seen:g}"
                )
        return (
            f"{start}; its edges fit no other rate, so check the pins and their polarity in a "
            "--board file, and look at them with --vcd"
        )

    def _rate_of(self, edges: list[int]) -> float:
        """In baud, or 0 if there are too few edges to tell."""
        bit_time = bit_time_of(edges)
        return self._board.cycle_rate / bit_time if bit_time else 0

    def _replay(self, edges: list[int], level: int, baud: float) -> Decoder:
        decoder = Decoder(self._frame, self._board.cycle_rate / baud, level)
        decoder.edge(*edges)
        if decoder.level == MARK:
            decoder.advance(NEVER)
        return decoder


def _in_words(pin: Pin) -> str:
    return "TEST" if pin.chip == "test" else f"{pin.chip.upper()} port {pin.port} ({pin})"
