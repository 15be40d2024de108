"""A board with a ROM in it and a UART on its two serial pins.

                +-----------+
send(code) ---> | 4004 board| ---> take_output()
                +-----------+
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from ttyhost.events import Fault, Notice
from ttyhost.frames import Frame
from ttyhost.mcs4.boards import Board
from ttyhost.mcs4.coverage import passes_for
from ttyhost.mcs4.cpu import Cpu, ProgramRam
from ttyhost.mcs4.diagnostics import DiagnosticKind, warnings_of
from ttyhost.mcs4.hints import HURRIED, Hints
from ttyhost.mcs4.idleness import (
    POLLS,
    Activity,
    Idleness,
    head_of_loop,
    heeds_start_bit,
    longest_gap,
)
from ttyhost.mcs4.translator import Rom
from ttyhost.mcs4.uart import MARK, SPACE, Decoder, Encoder

BLOCKS_A_SLICE = 320  # blocks, or laps of a loop; about a quarter of a millisecond

Runner: TypeAlias = Callable[[Cpu, int, int], None]  # like `Rom.run`
Edge: TypeAlias = tuple[float, str, int]  # the cycle, "tx", "rx" or a port's pin, and the level

# Where a start edge falls in the longest gap of a polling loop: at 0 the poll that ends the gap
# sees it at once, and at 1 the poll that begins it has just missed it.
EXTREME_MOMENTS = (0.0, 0.999)
EVERY_MOMENT = (*EXTREME_MOMENTS, *(n / 8 for n in (4, 2, 6, 1, 5, 3, 7)))


class Machine:
    """`key_baud` is for a terminal that sends at another speed than it reads."""

    def __init__(
        self, rom: Rom, board: Board, baud: float, frame: Frame, key_baud: float = 0
    ) -> None:
        program_ram = ProgramRam(rom.image, board.program_ram, board.wpm)
        self.cpu = Cpu(rom.image, self, board.ram_chips, program_ram)
        self.cpu.passes = passes_for(rom)
        self.runner: Runner = rom.run
        self.edges: list[Edge] | None = None  # give it a list, and it logs the pins there
        self.heeds_glances = False  # whether one look between printed characters gets a key
        self.moments: Sequence[float] = ()  # for the keys in turn; with none, a cycle before a poll
        self.board = board
        self.baud = baud
        self.frame = frame
        self.source = rom.source
        self._explained: set[DiagnosticKind] = set()
        self._diagnostics_seen = 0
        self._hints = Hints(board, baud, frame)
        self._bit_time = board.cycle_rate / baud
        self._key_bit_time = board.cycle_rate / (key_baud or baud)
        self._keys_begun = self._longest_gap = 0
        self._inputs: dict[int | None, int] = {}  # by ROM port, or None for TEST; the rest read 0

        out, back = board.transmit, board.receive
        self._out_chip, self._out_port, bit = out.pin
        # The wire's level for each value of the port.
        self._out_levels = [MARK if value >> bit & 1 == out.mark else SPACE for value in range(16)]
        is_test = back.pin.chip == "test"
        self._in_mask = 1 << back.pin.bit
        self._in_port = None if is_test else back.pin.port
        idle = back.mark if is_test else 15 ^ (1 - back.mark) << back.pin.bit  # the rest read 1
        self.set_input(self._in_port, idle)
        self._connect()

    def input(self, port: int | None) -> int:
        """What a ROM port reads while no key comes. None is TEST."""
        return self._inputs.get(port, 0)

    def set_input(self, port: int | None, value: int) -> None:
        self._inputs[port] = value
        if port == self._in_port:
            self._readings = value ^ self._in_mask, value  # at space, and at mark

    def _connect(self) -> None:
        # Reset clears every port.
        self.outputs = {"rom": [0] * 16, "ram": [0] * 16}  # what each port was last sent
        self._level = 1 - self.board.transmit.mark  # of the transmit pin
        self._unread: list[int] = []  # the times of edges that the decoder has yet to see
        self.decoder = Decoder(self.frame, self._bit_time, self._level)
        self._encoder = Encoder(self.frame, self._key_bit_time)
        self._idleness = Idleness(self.cpu.cycles, self.board.cycle_rate, self.baud)
        self._key: int | None = None  # sent, but not yet on the wire
        self._is_awaited = False  # whether the key may begin at any poll, heeded or not
        self._is_held = False  # for this slice, since the ROM would not notice it
        self._looks: list[int] = []  # the times of the first polls since the wire was busy

    def reset(self) -> None:
        """Press RESET. A character on its way in either direction is lost."""
        for chip, ports in self.outputs.items():
            for port in range(len(ports)):
                self._log_port(chip, port, 0, self.cpu.cycles)
        self.cpu.reset()
        self._connect()
        self._hints.forget()
        if self.edges is not None:
            now = self.cpu.cycles
            self.edges[:] = [edge for edge in self.edges if edge[0] <= now]
            self.edges += [(now, "tx", self.decoder.level), (now, "rx", MARK)]

    def forget_mistakes(self) -> None:
        """So that each is told again, when it is next made."""
        self.cpu.diagnostics.clear()
        self._explained, self._diagnostics_seen = set(), 0

    def switch_off(self) -> None:
        """The CPU and the board refer to each other, which would keep both in memory."""
        del self.cpu.pins

    @property
    def listening(self) -> bool:
        """Whether the ROM is polling for a start bit, with the wire quiet both ways."""
        return self._idleness.is_polling and self._key is None and self.decoder.idle

    @property
    def glancing(self) -> bool:
        """Whether a key sent now would begin at its next look between printed characters."""
        return self._key is None and self._takes_a_glance

    @property
    def repeating(self) -> bool:
        """Whether it is certain to do nothing new until it gets a key."""
        return self._idleness.repeating

    @property
    def activity(self) -> Activity:
        is_quiet = self._key is None and self.decoder.idle
        return self._idleness.activity(self.cpu.cycles, is_quiet=is_quiet)

    @property
    def silence(self) -> float:
        return self._idleness.silence(self.cpu.cycles)

    def whereabouts(self) -> str:
        """What a ROM that has fallen silent is doing, and where in its source."""
        address = head_of_loop(self.cpu, self.input)
        place = self.source.describe(address)
        if origin := self.source.origins.get(address):
            place += f", {origin.place}"
        if self.listening:
            return f"the ROM waits for a key at {place}"
        if self.repeating:
            return f"the ROM has stopped, in an endless loop at {place}"
        return f"the ROM still runs, at {place}; if that loop will end, give a longer --timeout"

    def send(self, code: int) -> None:
        """Send a character. Its start bit waits for a poll that is sure to see it."""
        self._is_awaited = self.activity in (Activity.REPEATING, Activity.COUNTING)
        self._key = code
        self._idleness.restart(self.cpu.cycles)

    def take_output(self) -> bytes:
        codes = bytes(self.decoder.codes)
        self.decoder.codes.clear()
        return codes

    def take_warnings(self, *, is_parked: bool = False) -> list[Fault | Notice]:
        """New mistakes of the ROM's, and hints about its wiring. Each kind is told once.

        `is_parked` says that it will run no further, so that what evidence there is must do.
        """
        warnings: list[Fault | Notice] = []
        if len(self.cpu.diagnostics) > self._diagnostics_seen:
            new = list(self.cpu.diagnostics.values())[self._diagnostics_seen :]
            warnings += warnings_of(new, self._explained, self.cpu.rom, self.source)
            self._diagnostics_seen = len(self.cpu.diagnostics)
        if self._hints.has_just_hurried(self.decoder):
            warnings.append(Notice(HURRIED))
        is_deaf = self.repeating and not self.listening
        is_parked = is_parked or self.repeating
        warnings += map(Fault, self._hints.take(self.decoder, is_parked=is_parked, is_deaf=is_deaf))
        return warnings

    def run(self, cycles: int) -> None:
        """Run for about that many cycles."""
        until = self.cpu.cycles + cycles
        while self.cpu.cycles < until:
            self.run_slice(until)

    def run_slice(self, until: int) -> None:
        """Do a small amount of work, stopping early once past the cycle `until`."""
        cpu = self.cpu
        if self._key is not None and not self._is_awaited:
            idle = self._readings[MARK]
            self._is_held = not heeds_start_bit(cpu, self._in_port, idle, self._in_mask)
        if self._key is not None and self.moments and not self._is_held:
            self._longest_gap = longest_gap(cpu, self._in_port, self.input)
        self.runner(cpu, BLOCKS_A_SLICE, until)
        self._decode()
        self.decoder.advance(cpu.cycles)
        if cpu.cycles > self._encoder.free_at and self.decoder.idle:
            self._idleness.look_for_repeat((cpu.state(), self._hints.looks_elsewhere))
        if self._is_held:
            self._is_held = False
            if self.activity is not Activity.WORKING:  # no better time will come
                self._is_awaited = True
                self._idleness.restart(cpu.cycles)

    def test(self, cycle: int) -> int:
        if self._in_port is None:
            return self._readings[self._receive(cycle)]
        self._hints.read(("test", 0))
        return self.input(None)

    def read_rom_port(self, port: int, cycle: int) -> int:
        if port == self._in_port:
            return self._readings[self._receive(cycle)]
        self._hints.read(("rom", port))
        return self.input(port)

    def write_rom_port(self, port: int, value: int, cycle: int) -> None:
        self.write_ram_port(port, value, cycle, "rom")

    def write_ram_port(self, port: int, value: int, cycle: int, chip: str = "ram") -> None:
        if self._hints.is_watching:
            self._hints.wrote((chip, port), value, cycle)
        if self.edges is not None:
            self._log_port(chip, port, value, cycle)
        self.outputs[chip][port] = value
        level = self._out_levels[value]
        if level != self._level and port == self._out_port and chip == self._out_chip:
            self._level = level
            self._unread.append(cycle)

    def _log_port(self, chip: str, port: int, value: int, cycle: int) -> None:
        changed = value ^ self.outputs[chip][port]
        if (chip, port) == (self._out_chip, self._out_port):  # that pin is logged as "tx"
            changed &= ~(1 << self.board.transmit.pin.bit)
        if changed and self.edges is not None:
            bits = (bit for bit in range(4) if changed >> bit & 1)
            self.edges += [(cycle, f"{chip}{port}_{bit}", value >> bit & 1) for bit in bits]

    def _decode(self) -> None:
        """Take in the transmit pin's new edges: after a slice, and before any poll."""
        if not (cycles := self._unread):
            return
        if self.edges is not None:
            self.edges += [(at, "tx", self.decoder.level ^ n & 1) for n, at in enumerate(cycles, 1)]
        self.decoder.edge(*cycles)
        self._idleness.active_at = cycles[-1]
        if self._idleness.polls:
            self._idleness.stop_polling()
            self._end_looks()
        cycles.clear()

    @property
    def _takes_a_glance(self) -> bool:
        return self.heeds_glances and self._idleness.is_glancing

    def _receive(self, cycle: int) -> int:
        if cycle >= self._encoder.free_at:
            if self._unread:
                self._decode()
            idleness = self._idleness
            idleness.polls = polls = idleness.polls + 1
            gap, idleness.polled_at = cycle - idleness.polled_at, cycle
            if polls <= POLLS and not self._encoder.free_at:  # until the first key
                self._looks.append(cycle)
                if polls == POLLS:
                    self._end_looks()
            if self._key is None:
                if POLLS <= polls < POLLS + 4:  # two slices that end alike show that it only waits
                    self.cpu.until = cycle
                return MARK
            if self._is_held or not (polls >= POLLS or self._takes_a_glance):
                return MARK
            self._encoder.begin(self._key, cycle - 1, self._lead(gap) if polls >= POLLS else 0)
            self._key = None
            idleness.received(cycle)
            if self.edges is not None:
                self.edges += [(when, "rx", level) for when, level in self._encoder.edges()]
        return self._encoder.level(cycle)

    def _lead(self, gap: int) -> float:
        """The cycles by which this key's start edge comes before the usual moment.

        The key is not kept for the longest gap, which would upset a ROM that counts its polls.
        Instead this poll hears it as late as the one after that gap would.
        """
        if not self.moments:
            return 0
        self._keys_begun += 1
        moment = self.moments[(self._keys_begun - 1) % len(self.moments)]
        return max(gap, self._longest_gap) * moment - 1

    def _end_looks(self) -> None:
        if self._looks:
            self._hints.looked(self._looks)
            self._looks = []
