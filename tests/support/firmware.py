"""The firmware on a test bench: behind the emulator's UART, or stepped with bare pins."""

from functools import cache

from tests.support.records import ROOT
from ttyhost.frames import Frame
from ttyhost.mcs4.asm import assemble
from ttyhost.mcs4.boards import load_board
from ttyhost.mcs4.coverage import passes_for
from ttyhost.mcs4.cpu import Cpu
from ttyhost.mcs4.machine import Machine
from ttyhost.mcs4.translator import Rom

SOURCE = ROOT / "firmware/tictactoe.asm"
FLAGS = ("SBC", "SQUEEZED", "NO_ECHO", "XON", "FORM_FEED", "MODEL33")


@cache
def build(**defines):
    return assemble(SOURCE, defines)


def rom_of(**defines):
    return Rom(build(**defines).image, build(**defines).source_map)


def board_for(defines):
    return load_board("sbc" if defines.get("SBC") else "intellec4")


class Teletype:
    """Types each key once the firmware listens for it."""

    def __init__(self, **defines):
        rom, baud = rom_of(**defines), defines.get("BAUD", 110)
        self.machine = Machine(rom, board_for(defines), baud, Frame.parse("8N2"))
        self.opening = self._printed()

    def type(self, keys):
        printed = ""
        for code in keys.encode("latin-1"):
            self.machine.send(code)
            printed += self._printed()
        return printed

    def _printed(self):
        for _ in range(10_000):
            self.machine.run(1000)
            if self.machine.listening:
                assert not self.machine.decoder.framing_errors
                return self.machine.take_output().decode("ascii")
        raise AssertionError("the firmware never listened")


class Wire:
    """Bare pins on the plain stepper. Unlike the UART, the sender does not wait its turn."""

    def __init__(self, **defines):
        self.program = build(**defines)
        self.board = board_for(defines)
        self.bit_time = self.board.cycle_rate / defines.get("BAUD", 110)
        self.cpu = Cpu(self.program.image, self, ram_chips=2)
        self.cpu.passes = passes_for(rom_of(**defines))
        self._bit, self._mark = defines.get("RX_BIT", 0), defines.get("RX_MARK", 0)
        self.writes = []  # (cycle, level) for each write to the transmit pin
        self.reads = []  # the cycle of each look at the receive pin
        self.spaces = []  # (from, until) for each time that the receive pin is at space

    def address(self, label):
        return self.program.symbols[label.upper()]

    def run_to(self, *labels):
        addresses = {self.address(label): label for label in labels}
        for _ in range(500_000):
            self.cpu.step()
            if self.cpu.pc in addresses:
                return addresses[self.cpu.pc]
        raise AssertionError(f"the firmware never reached {labels}")

    def skip_to(self, label):
        self.cpu.pc = self.address(label)

    def send(self, codes, *, speed=1.0, after=20):
        """Put characters on the wire back to back, with one stop bit. Returns when they begin."""
        start, bit_time = self.cpu.cycles + after, self.bit_time / speed
        bits = [(0x200 | code << 1) >> n & 1 for code in codes for n in range(10)]
        self.spaces = [
            (start + n * bit_time, start + (n + 1) * bit_time)
            for n, bit in enumerate(bits)
            if not bit
        ]
        return start

    def _space(self, cycle):
        self.reads.append(cycle)
        return int(any(start <= cycle < end for start, end in self.spaces))

    def test(self, cycle):
        assert self.board.receive.pin.chip == "test"
        return self._space(cycle) ^ self._mark

    def read_rom_port(self, port, cycle):
        assert port == self.program.symbols["RX_PORT"]
        return 15 ^ (1 ^ self._space(cycle) ^ self._mark) << self._bit

    def write_rom_port(self, port, value, cycle):
        raise AssertionError("there is nothing on a ROM port to write to")

    def write_ram_port(self, port, value, cycle):
        assert port == 0
        self.writes.append((cycle, value))


def listening(**defines):
    """The firmware at a prompt, without the wait for its banner."""
    wire = Wire(**defines)
    wire.skip_to("next_key")
    wire.cpu.registers[10:12] = 0, 15  # ENTRY, at the reading of an empty entry
    wire.cpu.ram[15] = 15  # BLANK
    wire.run_to("await_start")
    return wire


def received(wire):
    wire.run_to("got_stop")
    while wire.cpu.level:
        wire.cpu.step()
    return wire.cpu.registers[2] << 4 | wire.cpu.registers[3]
