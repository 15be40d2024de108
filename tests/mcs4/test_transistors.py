"""The emulator and the firmware, held to a simulation of the 4004's and 4002's transistors."""

import importlib
import random
import sys

import pytest

from tests.support.command import program
from tests.support.firmware import build
from tests.support.records import shared
from tests.support.reference import PROMPT, games, paper_of
from ttyhost.frames import Frame
from ttyhost.mcs4.boards import load_board
from ttyhost.mcs4.cpu import Cpu
from ttyhost.mcs4.loading import BAUDS
from ttyhost.mcs4.opcodes import OPCODES, PAGE_SIZE, ROM_SIZE
from ttyhost.mcs4.translator import Rom
from ttyhost.mcs4.uart import MARK, Decoder, Encoder

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="the simulator is not built on Windows"),
]

RAMS = [(bank, chip) for bank in range(4) for chip in range(2)]
X2 = 6  # the phase in which WRR puts the accumulator on the bus
RUNS, CYCLES = 16, 150  # for each seed: the programs, with RESET between, and how long each runs


@pytest.fixture
def simulator(monkeypatch):
    program("cc")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(shared("mcs4/transistors"))
    return importlib.import_module("chips")


def code(name, operand=0):
    return OPCODES[name].code | operand


def dcl(value):
    return [code("LDM", value), code("DCL")]


class Generator:
    """Fills a ROM with pieces, which may run in any order and be cut short by RESET.

    Silicon promises nothing when several chips drive the bus, or none does. So each piece leaves
    one bank selected, SRC names only chips that are fitted, and there is no RDR.
    """

    WRITES = ("WRM", "WRM", "WPM", "WMP", "WMP", "WR0", "WR1", "WR2", "WR3")
    READS = ("RDM", "RDM", "SBM", "ADM", "RD0", "RD1", "RD2", "RD3")

    def __init__(self, chance):
        self.chance = chance
        # Few, so that reads meet writes.
        self.addresses = [chip << 6 | chance.randrange(64) for chip in (0, 0, 1, 1)]

    def rom(self, opening):
        rom = [code("NOP"), *opening]
        kinds = {self.arithmetic: 6, self.memory: 6, self.banks: 2, self.jump: 3}
        starts = []
        while len(rom) < ROM_SIZE - 32:
            starts.append(len(rom))
            rom += self.chance.choices(list(kinds), kinds.values())[0]()
        rom += [code("JUN"), 0]
        for at, byte in enumerate(rom):
            if byte == "far":
                high, rom[at] = divmod(self.chance.choice(starts), PAGE_SIZE)
                rom[at - 1] |= high
            elif byte in ("near", "pair"):  # "pair" is FIM's operand, and JIN follows it
                page = (at + (1 if byte == "near" else 2)) // PAGE_SIZE
                targets = [start for start in starts if start // PAGE_SIZE == page]
                ahead = [start for start in targets if start > at]  # a loop back may never end
                rom[at] = self.chance.choice(ahead or targets) % PAGE_SIZE
        return bytes(rom)

    def arithmetic(self):
        choice, n = self.chance.choice, self.chance.randrange(16)
        named = [code(choice(["INC", "ADD", "SUB", "LD", "XCH", "LDM"]), n)]
        plain = [choice(range(code("CLB"), code("DCL")))]
        undefined = [choice([*range(16), 0xFE, 0xFF])]
        pair = choice([[code("FIM", n & 14), choice(range(256))], [code("FIN", n & 14)]])
        return [*choice([named, plain] * 4 + [pair, pair, undefined]), code("WRR")]

    def src(self):
        pair = self.chance.randrange(0, 16, 2)
        return [code("FIM", pair), self.chance.choice(self.addresses), code("SRC", pair)]

    def write(self):
        return [code("LDM", self.chance.randrange(16)), code(self.chance.choice(self.WRITES))]

    def memory(self):
        read = [code(self.chance.choice(self.READS)), code("WRR")]
        return self.chance.choice([self.src(), self.write(), self.write(), read, read])

    def banks(self):
        choice = self.chance.choice
        any_banks = dcl(choice(range(16))) + choice([[], self.src()]) + self.write()
        return choice([[], any_banks]) + dcl(choice([0, 1, 2, 4]))

    def jump(self):
        n = self.chance.randrange(16)
        branch = [code("JCN", n), "near"]
        indirect = [code("FIM", n & 14), "pair", code("JIN", n & 14)]
        far = [code("JUN"), "far"], [code("JMS"), "far"], [code("BBL", n)]
        return self.chance.choice(
            [branch, branch, branch, [code("ISZ", n), "near"], indirect, *far]
        )


class Pins:
    """TEST follows `levels`, which has one for each boundary between cycles."""

    def __init__(self, levels):
        self.levels = levels
        self.written = []  # (cycle, value) for each WRR
        self.ports = [0] * 16

    def test(self, cycle):
        return self.levels[cycle]

    def write_rom_port(self, port, value, cycle):
        self.written.append((cycle, value))

    def write_ram_port(self, port, value, cycle):
        self.ports[port] = value


def step_both(cpu, board):
    """Run one instruction on each, compare all that shows at the pins, and give its name."""
    began, pins = cpu.cycles, cpu.pins
    instruction = cpu.step()
    name = instruction.opcode.name
    where = f"{name} at {instruction.address:03X}, in cycle {began}"
    for cycle in range(began, cpu.cycles):
        for _ in range(4):  # half a cycle, so that TEST is steady at each boundary
            board.tick()
        board.drive("test", pins.levels[cycle + 1])
        board.cycle()
        if cycle == began:
            assert instruction.address == board.address, where
    if name == "WRR":
        assert pins.written[-1] == (cpu.cycles, board.bus[X2]), where
    ports = [sum(board.read(f"ram{n}.o{bit}") << bit for bit in range(4)) for n in range(len(RAMS))]
    assert [pins.ports[4 * bank + chip] for bank, chip in RAMS] == ports, where
    return name


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_both_paths_keep_step_with_the_transistors(simulator, seed):
    chance = random.Random(seed)
    generator = Generator(chance)
    levels = chance.choices([0, 1], k=2 * RUNS * CYCLES)
    plain, fast = (Cpu(b"", Pins(levels), ram_chips=16) for _ in "ab")
    board = simulator.Board(RAMS)
    board.scramble(seed)
    ran = set()
    addressing = [*dcl(7), code("SRC"), *dcl(0), code("SRC")]  # at power-on, a 4002 has any address
    for run in range(RUNS):
        rom = Rom(generator.rom([] if run else addressing))
        plain.rom = fast.rom = rom.image
        board.start(rom.image)
        until = fast.cycles + CYCLES
        while fast.cycles < until:
            rom.run(fast, CYCLES, until)
        while plain.cycles < fast.cycles:
            ran.add(step_both(plain, board))
        assert (fast.cycles, fast.state()) == (plain.cycles, plain.state())
        assert vars(fast.pins) == vars(plain.pins)
        for cpu in plain, fast:
            cpu.reset()
            cpu.pins.ports = [0] * 16
    assert set(OPCODES) - ran == {"RDR"}
    assert {value for _, value in plain.pins.written} == set(range(16))


class Teletype:
    """On the simulated chips, wired as the `sbc` board."""

    FRAME = Frame.parse("8N2")

    def __init__(self, board, baud):
        self.board, self.now = board, 0
        self.bit_time = load_board("sbc").cycle_rate / baud
        self.keyboard = Encoder(self.FRAME, self.bit_time)
        self.printer = Decoder(self.FRAME, self.bit_time)

    def run(self, bits):
        for _ in range(round(bits * self.bit_time)):
            level = self.keyboard.level(self.now) if self.now < self.keyboard.free_at else MARK
            self.board.drive("test", 1 - level)
            self.board.cycle()
            self.now += 1
            if self.board.read("ram0.o0") != self.printer.level:
                self.printer.edge(self.now)
        self.printer.advance(self.now)

    def expect(self, text):
        """It must print just this next."""
        deadline = self.now + (1200 + 25 * len(text)) * self.bit_time  # with time to think
        while (paper := paper_of(self.printer.codes)) != text:
            assert text.startswith(paper)
            assert self.now < deadline, f"it stopped after {paper!r}"
            self.run(bits=1)
        self.printer.codes.clear()

    def type(self, key):
        self.run(bits=5)  # the firmware is deaf until its stop bits are over
        self.keyboard.begin(ord(key), self.now)


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_firmware_plays_a_game_on_the_transistors(simulator):
    openers = (game for game in games("squeezed") if game["first"] == "X")
    game = min(openers, key=lambda game: len(game["paper"]))
    board = simulator.Board()
    board.scramble(1)
    board.start(build(SBC=1, SQUEEZED=1, BAUD=BAUDS[-1]).image)
    teletype = Teletype(board, BAUDS[-1])
    *turns, ending = game["paper"].split(PROMPT)
    teletype.expect(turns[0] + PROMPT)
    for reply in [*(turn + PROMPT for turn in turns[1:]), ending]:
        teletype.type(reply[0])
        teletype.expect(reply[0])
        teletype.type("\r")
        teletype.expect(reply[1:])
    assert ending.endswith("I WIN\n")
    assert teletype.printer.is_sound
