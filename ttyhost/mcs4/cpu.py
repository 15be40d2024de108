"""A 4004 with its 4001s and 4002s, and the plain stepper that defines what they do.

                +------+   CM-RAM 0..3   +------+
       TEST --->| 4004 |---------------->| 4002 |---> 4 output pins each
                |      |<== 4-bit bus ==>| 4001 |<--> 4 port pins each
                +------+                 +------+

Not emulated: the clock phases within a machine cycle. A pin is read, or changes, at the end of
the instruction that touches it, except that JCN samples TEST at the end of its first cycle.
"""

from collections import defaultdict
from collections.abc import Callable
from copy import copy
from typing import Any, Protocol, TypeAlias

from ttyhost.mcs4.diagnostics import Diagnostic, DiagnosticKind
from ttyhost.mcs4.opcodes import PAGE_SIZE, ROM_SIZE, Instruction, decode

MONITOR_PAGES = 4  # the Intellec 4's sockets for its monitor's PROMs
CHIP_SIZE = 64  # a 4002's main characters; it has 16 status characters too
BANK_SIZE = 4 * CHIP_SIZE
UNSENT = 0x1000  # in place of an address that SRC has not sent since reset; no chip is there

# The CM-RAM lines that each value of DCL raises. No board here decodes them, so each is a bank.
BANKS = ((0,), (1,), (2,), (1, 2), (3,), (1, 3), (2, 3), (1, 2, 3))
SEVERAL = 4  # in place of a bank's number
KEYBOARD = (0, 1, 2, 15, 3, 15, 15, 15, 4, 15, 15, 15, 15, 15, 15, 15)  # KBP's results

# How often each stretch of a program has run. A stretch is a frozenset of instructions, each with
# the address that it led to; or a tuple of a delay loop and the counts that it started from.
Passes: TypeAlias = defaultdict[Any, int]


class Pins(Protocol):
    """The world outside the chips. Each call gives the count of machine cycles since power-on."""

    def test(self, cycle: int) -> int:
        """The level of TEST."""

    def read_rom_port(self, port: int, cycle: int) -> int: ...

    def write_rom_port(self, port: int, value: int, cycle: int) -> None: ...

    def write_ram_port(self, port: int, value: int, cycle: int) -> None:
        """Called for an absent 4002 too, so that a board can say what it lacks."""


class _InputsOnly:
    def __init__(self, read: Callable[[int | None], int]) -> None:
        self._read = read

    def test(self, cycle: int) -> int:
        return self._read(None)

    def read_rom_port(self, port: int, cycle: int) -> int:
        return self._read(port)

    def write_rom_port(self, port: int, value: int, cycle: int) -> None:
        pass

    write_ram_port = write_rom_port


def end_of(image: bytes) -> int:
    """The address after its last byte that is not padding."""
    return len(image.rstrip(b"\0\xff"))


def ends_page(instruction: Instruction) -> bool:
    """Whether it reaches within a page, and that is the page after its own."""
    is_near = instruction.opcode.name in ("JCN", "ISZ", "FIN", "JIN")
    return is_near and instruction.address // PAGE_SIZE != instruction.following // PAGE_SIZE


class ProgramRam:
    """RAM in the program space, which WPM fills four bits at a time.

    SRC gives the address within a page, and a flip-flop in the 4289 sends each WPM to the other
    half of the byte. Which half is first is up to the board. The Intellec 4 adds two ROM ports:

                    written                         read, after a WPM
        port 14     bit 0 allows writing            the byte's high half
        port 15     the page                        its low half

    `wiring` is a board file's `wpm`, or empty to go by the ports that are used.
    """

    def __init__(self, image: bytes, addresses: range = range(0), wiring: str = "") -> None:
        self.written: dict[int, int] = {}  # by address; the rest holds the image, or 0
        self._image = image.ljust(ROM_SIZE, b"\0")
        self._addresses = addresses
        self._wiring = wiring
        pages = range(MONITOR_PAGES if wiring == "intellec" else 0)
        self._proms = {n for n in pages if any(image[n * PAGE_SIZE : (n + 1) * PAGE_SIZE])}
        self._contents = b""  # `written`, as it last appeared in `state`
        self.reset()

    def reset(self) -> None:
        """RESET clears the latches, and leaves the contents."""
        self._is_intellec = self._wiring == "intellec"
        self._may_write = not self._is_intellec
        self._page = self._addresses.start // PAGE_SIZE
        self._is_second = False
        self._latch = 0

    def state(self) -> tuple[object, ...]:
        if self.written and not self._contents:
            self._contents = bytes(self.written.values())
        latches = self._is_intellec, self._may_write, self._page, self._is_second, self._latch
        return *latches, self._contents

    def write_port(self, port: int, value: int) -> None:
        if port == 15 and (self._is_intellec or len(self._addresses) > PAGE_SIZE):
            self._page = value
        elif port == 14 and self._addresses:
            self._is_intellec |= bool(value & 1) and not self._wiring
            self._may_write = bool(value & 1) or not self._is_intellec

    def read_port(self, port: int) -> int | None:
        """None for a port that is not this memory's."""
        if port < 14 or not self._is_intellec:
            return None
        return self._latch >> 4 if port == 14 else self._latch & 15

    def wpm(self, src: int, nibble: int) -> int | None:
        """Returns the address written, if the CPU fetches from there and not from a PROM."""
        is_high = self._is_second != (self._is_intellec or self._wiring == "high-first")
        self._is_second = not self._is_second
        if (address := self._page * PAGE_SIZE + src) not in self._addresses:
            self._latch = 0
            return None
        is_hidden = self._page in self._proms
        self._latch = old = self.written.get(address, 0 if is_hidden else self._image[address])
        if not self._may_write:
            return None
        self.written[address] = old & 15 | nibble << 4 if is_high else old & 0xF0 | nibble
        self._contents = b""
        return None if is_hidden else address


class Cpu:
    def __init__(
        self, rom: bytes, pins: Pins, ram_chips: int, program_ram: ProgramRam | None = None
    ) -> None:
        self.rom = rom.ljust(ROM_SIZE, b"\0")  # all that it fetches from; WPM replaces it
        self.program_ram = program_ram or ProgramRam(rom)
        self.patched: set[int] = set()  # addresses that WPM has changed, until the fast path looks
        self.translations: Any = None  # the fast path's, once this program is not the shared one
        self.diagnostics: dict[object, Diagnostic] = {}  # the first of each kind or page's end
        self._end = end_of(self.rom)
        self.pins = pins
        self.passes: Passes | None = None  # for coverage
        self.ram_size = ram_chips * CHIP_SIZE
        self.cycles = 0
        self.until = 0  # the cycle at which the fast path stops; the pins may bring it forward
        self.addresses = [UNSENT] * 4
        self._stale = [0, 256, 512, 768]  # from before the reset; a real chip powers up with any
        self.reset()

    def reset(self) -> None:
        """RESET clears the processor and the RAM, but not what each bank was last sent."""
        self.pc = self.acc = self.carry = 0
        self.registers = [0] * 16
        # The chip has a ring of four address registers, and one of them is the pc. So a fourth
        # call overwrites the oldest return address.
        self.stack = [0] * 4
        self.level = 0
        self.floor = 0  # the level at which the stack holds no return address
        self._lost: int | None = None  # the return address last overwritten
        self.fourth_call: int | None = None  # the address of the JMS that overwrote it
        self.program_ram.reset()
        self.select(0)
        self.src = UNSENT  # the address that SRC last sent, which the ROMs hear in any bank
        self._stale = [self._address_in(bank) for bank in range(4)]
        self.addresses = [UNSENT] * (SEVERAL + 1)  # by bank: the RAM address that it was last sent
        self.ram = [0] * self.ram_size
        self.status = [0] * (self.ram_size // 4)

    def state(self) -> tuple[object, ...]:
        """Everything that decides what happens next, apart from time and the pins."""
        memories = (self.registers, self.ram, self.status)
        latches = (self.pc, self.acc, self.carry, self.level, self.banks, self.src)
        addresses = (*self.stack, *self.addresses, *self._stale)
        return (*latches, *addresses, *map(bytes, memories), self.program_ram.state())

    @property
    def depth(self) -> int:
        """How many return addresses the stack holds: 0 to 3."""
        return (self.level - self.floor) % 4

    def twin(self, read: Callable[[int | None], int]) -> "Cpu":
        """A copy that can run ahead. `read` gives it a ROM port, or TEST for None."""
        twin = copy(self)
        twin.pins, twin.passes = _InputsOnly(read), None
        twin.patched, twin.translations, twin.diagnostics = set(), None, {}
        twin.registers, twin.stack = self.registers[:], self.stack[:]
        twin.ram, twin.status, twin.addresses = self.ram[:], self.status[:], self.addresses[:]
        twin.program_ram = copy(self.program_ram)
        twin.program_ram.written = dict(self.program_ram.written)
        return twin

    def step(self) -> Instruction:
        """Execute one instruction, and return it."""
        instruction = decode(self.rom, self.pc)
        opcode = instruction.opcode
        if self.pc >= self._end:
            self.note_reach(self.pc, self.pc)
        self.pc = instruction.following
        self.cycles += opcode.cycles
        if opcode.code >= 0xF0:
            self._accumulator_group(opcode.name)
        elif opcode.code >= 0xE0:
            self._memory_group(opcode.name, instruction.address)
        else:
            self._basic_group(instruction, *instruction.values)
        if self.passes is not None:
            self.passes[frozenset([(instruction, self.pc)])] += 1
        return instruction

    def send_address(self, address: int) -> None:
        """SRC."""
        self.src = address
        for bank in self.banks:
            self.addresses[bank] = bank * BANK_SIZE + address

    def call(self, target: int) -> None:
        """JMS."""
        self.stack[self.level] = self.pc
        self.level = (self.level + 1) % 4
        if self.level == self.floor:
            self.note_overflow()
        self.pc = target

    # These change nothing that a ROM can see. The fast path calls them too.

    def note_bad_return(self, address: int) -> None:
        kind = DiagnosticKind.NO_CALL if self._lost is None else DiagnosticKind.LOST_RETURN
        self._note(kind, address, self._lost or 0, self.fourth_call or 0)

    def note_overflow(self) -> None:
        self.fourth_call = (self.stack[self.floor - 1] - 2) % ROM_SIZE
        self._lost, self.floor = self.stack[self.floor], (self.floor + 1) % 4

    def note_underflow(self, address: int) -> None:
        self.note_bad_return(address)
        self.floor = (self.floor - 1) % 4

    def note_reach(self, address: int, target: int) -> None:
        """The instruction at `address` is past the end of the image, or jumps there."""
        if target not in self.program_ram.written:
            self._note(DiagnosticKind.OFF_IMAGE, address, target)

    def note_crossing(self, address: int, target: int) -> None:
        self.diagnostics.setdefault(address, Diagnostic(DiagnosticKind.NEXT_PAGE, address, target))

    def _note(self, kind: DiagnosticKind, address: int, *details: int) -> None:
        if kind not in self.diagnostics:
            self.diagnostics[kind] = Diagnostic(kind, address, *details)

    def _near(self, instruction: Instruction, low: int) -> int:
        target = instruction.following & 0xF00 | low & 0xFF
        if ends_page(instruction):
            self.note_crossing(instruction.address, target)
        return target

    def _far(self, instruction: Instruction, target: int) -> int:
        if target >= self._end:
            self.note_reach(instruction.address, target)
        return target

    def _basic_group(self, instruction: Instruction, first: int = 0, second: int = 0) -> None:
        registers = self.registers
        match instruction.opcode.name:
            case "JCN":
                test_low = first & 1 and not self.pins.test(self.cycles - 1)
                met = test_low or (first & 2 and self.carry) or (first & 4 and self.acc == 0)
                if bool(met) != bool(first & 8):
                    self.pc = self._near(instruction, second)
            case "FIM":
                self._set_pair(first, second)
            case "SRC":
                self.send_address(self._pair(first))
            case "FIN":
                self._set_pair(first, self.rom[self._near(instruction, self._pair(0))])
            case "JIN":
                self.pc = self._near(instruction, self._pair(first))
            case "JUN":
                self.pc = self._far(instruction, first)
            case "JMS":
                self.call(self._far(instruction, first))
            case "INC":
                registers[first] = (registers[first] + 1) % 16
            case "ISZ":
                registers[first] = (registers[first] + 1) % 16
                if registers[first]:
                    self.pc = self._near(instruction, second)
            case "ADD":
                self._set_sum(self.acc + registers[first] + self.carry)
            case "SUB":
                self._subtract(registers[first])
            case "LD":
                self.acc = registers[first]
            case "XCH":
                self.acc, registers[first] = registers[first], self.acc
            case "BBL":
                if self.level == self.floor:
                    self.note_underflow(instruction.address)
                self.stack[self.level] = self.pc
                self.level = (self.level - 1) % 4
                self.pc, self.acc = self.stack[self.level], first
            case "LDM":
                self.acc = first

    def _memory_group(self, name: str, here: int) -> None:
        match name:
            case "WRM":
                self.write_ram(here, self.acc)
            case "WMP":
                self.write_ram_port(here, self.acc, self.cycles)
            case "WRR":
                self.write_rom_port(here, self.acc, self.cycles)
            case "WPM":
                self._write_program()
            case "WR0" | "WR1" | "WR2" | "WR3":
                self.write_ram(here, self.acc, int(name[2]))
            case "SBM":
                self._subtract(self.read_ram(here))
            case "RDM":
                self.acc = self.read_ram(here)
            case "RDR":
                self.acc = self.read_rom_port(here, self.cycles)
            case "ADM":
                self._set_sum(self.acc + self.read_ram(here) + self.carry)
            case "RD0" | "RD1" | "RD2" | "RD3":
                self.acc = self.read_ram(here, int(name[2]))

    # The fast path calls these too, for all but the common case. `here` is the instruction's
    # address, and `status` the number of a status character.

    def select(self, value: int) -> None:
        """DCL."""
        self.banks: tuple[int, ...] = BANKS[value & 7]
        self.bank = self.banks[0] if len(self.banks) == 1 else SEVERAL

    def read_ram(self, here: int, status: int | None = None) -> int:
        """An absent chip reads 0, and chips that fight give the bits of each."""
        addresses = self._selected(here)
        present = [address for address in addresses if address < self.ram_size]
        if len(present) > 1:
            self._note(DiagnosticKind.BUS_FIGHT, here)
        elif present != addresses:
            kind = DiagnosticKind.SEVERAL_BANKS if addresses[1:] else DiagnosticKind.ABSENT_CHIP
            self._note(kind, here, addresses[0] // CHIP_SIZE)
        value = 0
        for at in present:
            value |= self.ram[at] if status is None else self.status[at // 16 * 4 + status]
        return value

    def write_ram(self, here: int, value: int, status: int | None = None) -> None:
        for address in self._selected(here):
            if address >= self.ram_size:
                continue
            if status is None:
                self.ram[address] = value
            else:
                self.status[address // 16 * 4 + status] = value

    def write_ram_port(self, here: int, value: int, cycle: int) -> None:
        for address in self._selected(here):
            self.pins.write_ram_port(address // CHIP_SIZE, value, cycle)

    def write_rom_port(self, here: int, value: int, cycle: int) -> None:
        self.program_ram.write_port(port := self._rom_port(here), value)
        self.pins.write_rom_port(port, value, cycle)

    def read_rom_port(self, here: int, cycle: int) -> int:
        latched = self.program_ram.read_port(port := self._rom_port(here))
        return self.pins.read_rom_port(port, cycle) if latched is None else latched

    def _selected(self, here: int) -> list[int]:
        """The RAM address in each selected bank."""
        for bank in self.banks:
            if self.addresses[bank] == UNSENT and bank * BANK_SIZE < self.ram_size:
                self._note(DiagnosticKind.NO_SRC, here, bank)
        return [self._address_in(bank) for bank in self.banks]

    def _address_in(self, bank: int) -> int:
        return self._stale[bank] if self.addresses[bank] == UNSENT else self.addresses[bank]

    def _rom_port(self, here: int) -> int:
        if self.src == UNSENT:
            self._note(DiagnosticKind.NO_SRC, here)
        return self.src >> 4 & 15

    def _write_program(self) -> None:
        for at in map(self._address_in, self.banks):
            if at < self.ram_size:  # a 4002 takes WPM for WRM
                self.ram[at] = self.acc
        address = self.program_ram.wpm(self.src & 0xFF, self.acc)
        if address is not None and (byte := self.program_ram.written[address]) != self.rom[address]:
            self.rom = self.rom[:address] + bytes([byte]) + self.rom[address + 1 :]
            self.patched.add(address)

    def _accumulator_group(self, name: str) -> None:
        match name:
            case "CLB":
                self.acc = self.carry = 0
            case "CLC":
                self.carry = 0
            case "IAC":
                self._set_sum(self.acc + 1)
            case "CMC":
                self.carry ^= 1
            case "CMA":
                self.acc ^= 15
            case "RAL":
                self._set_sum(self.acc * 2 + self.carry)
            case "RAR":
                self.acc, self.carry = self.carry * 8 + self.acc // 2, self.acc % 2
            case "TCC":
                self.acc, self.carry = self.carry, 0
            case "DAC":
                self._set_sum(self.acc + 15)
            case "TCS":
                self.acc, self.carry = 9 + self.carry, 0
            case "STC":
                self.carry = 1
            case "DAA" if self.acc > 9 or self.carry:  # it sets the carry, but never clears it
                self.acc, self.carry = (self.acc + 6) % 16, 1
            case "KBP":
                self.acc = KEYBOARD[self.acc]
            case "DCL":
                self.select(self.acc)

    def _pair(self, pair: int) -> int:
        return self.registers[2 * pair] << 4 | self.registers[2 * pair + 1]

    def _set_pair(self, pair: int, value: int) -> None:
        self.registers[2 * pair : 2 * pair + 2] = divmod(value, 16)

    def _set_sum(self, total: int) -> None:
        self.carry, self.acc = divmod(total, 16)

    def _subtract(self, value: int) -> None:
        """The carry means a borrow going in, and no borrow coming out."""
        self._set_sum(self.acc + (15 - value) + (1 - self.carry))
