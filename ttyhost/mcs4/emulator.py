"""A 4004 for unit tests and the debugger: set its registers, call a subroutine, and look."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from os import PathLike
from pathlib import Path
from random import Random

from ttyhost.errors import TtyhostError, UsageError, quoted
from ttyhost.frames import Frame
from ttyhost.keys import without_parity
from ttyhost.mcs4.boards import USUAL_BOARD, load_board
from ttyhost.mcs4.cpu import UNSENT, Cpu
from ttyhost.mcs4.delays import DelayLoop, advance
from ttyhost.mcs4.diagnostics import DiagnosticKind, warnings_of
from ttyhost.mcs4.loading import build_firmware, check_wire, load_rom
from ttyhost.mcs4.machine import EVERY_MOMENT, Machine
from ttyhost.mcs4.opcodes import OPCODES, ROM_SIZE
from ttyhost.mcs4.translator import Rom
from ttyhost.mcs4.uart import NEVER

STACK_DEPTH = 3
MOST_CALLS = 64  # that are remembered
MOST_KEYS = 4096  # that wait to be sent
MOST_PRINTED = 65_536  # characters; past it, the oldest go
STEPS = 500  # to a slice

_BBL = OPCODES["BBL"].code
_PORT_WRITES = OPCODES["WMP"].code, OPCODES["WRR"].code


@dataclass
class Call:
    """A JMS that has not returned."""

    address: int
    overwrote: bool = False  # the return address of an earlier one
    lost_to: int | None = None  # the address of the JMS that overwrote its own


def _checked(name: str, value: object, size: int) -> int:
    if not isinstance(value, int) or value not in range(size):
        raise UsageError(f"{name} holds 0 to {size - 1}, not {value!r}")
    return value


def _check_kinds(roms: Iterable[object], defines: Mapping[str, object], include: object) -> None:
    for rom in roms:
        if not isinstance(rom, str | PathLike):
            raise UsageError(f"each rom must be a file's name, not {quoted(rom)}")
    for name, value in defines.items():
        if not isinstance(value, int | bytes):
            raise UsageError(f"the value of {name} must be a number or bytes, not {quoted(value)}")
    if isinstance(include, str | PathLike):
        raise UsageError(f"include must be a list of folders, not {quoted(include)}")


class _Register:
    def __init__(self, size: int) -> None:
        self._size = size

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, emulator: "Emulator", owner: type) -> int:
        return int(getattr(emulator.machine.cpu, self._name)) if emulator else 0

    def __set__(self, emulator: "Emulator", value: int) -> None:
        setattr(emulator.machine.cpu, self._name, _checked(self._name, value, self._size))


class _Symbols(Mapping[str, int]):
    """In either case, as in the source."""

    def __init__(self, values: Mapping[str, int]) -> None:
        self._values = values

    def __getitem__(self, name: str) -> int:
        return self._values[name.upper()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


class _RomPorts:
    """Each shows what was last put on it, by the ROM or from outside. RDR reads the latter."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def __getitem__(self, port: int) -> int:
        return self._machine.outputs["rom"][port]

    def __setitem__(self, port: int, value: int) -> None:
        _checked("a port's number", port, 16)
        self._machine.set_input(port, _checked(f"rom_ports[{port}]", value, 16))
        self._machine.outputs["rom"][port] = value


class Emulator:
    """`rom` is source, an image or "tictactoe", and `more` the rest of a set of chips.

    What docs/debugging.md does not list is for the debugger, and may change.
    """

    # So that a misspelling fails.
    __slots__ = ("_keys", "_moments", "calls", "depth", "machine", "printed", "source", "symbols")

    acc, carry, pc = _Register(16), _Register(2), _Register(ROM_SIZE)

    def __init__(
        self,
        rom: str | Path,
        *more: str | Path,
        board: str | Path = USUAL_BOARD,
        defines: Mapping[str, int | bytes] | None = None,
        include: Sequence[str | Path] = (),
        baud: float = 110,
        frame: Frame | str = "8N2",
    ) -> None:
        _check_kinds((rom, *more), defines or {}, include)
        try:
            frame = Frame.parse(str(frame))
        except ValueError as error:
            raise UsageError(str(error)) from None
        wiring = load_board(board)
        check_wire(wiring, baud, frame)
        if str(rom) == "tictactoe" and not more:
            image, self.source = build_firmware(wiring, baud, "rom_baud", **defines or {})
        else:
            paths, folders = map(Path, (rom, *more)), [Path(folder) for folder in include]
            image, self.source = load_rom(*paths, defines=defines, folders=folders)
        self.machine = Machine(Rom(image, self.source), wiring, baud, frame)
        self.symbols: Mapping[str, int] = _Symbols(self.source.symbols)
        self.calls: deque[Call] = deque(maxlen=MOST_CALLS)
        self.depth = 0  # calls less returns
        self.printed = ""
        self._keys: deque[int] = deque()
        self._moments = cycle(EVERY_MOMENT)

    @property
    def registers(self) -> list[int]:
        return self.machine.cpu.registers

    @property
    def ram(self) -> list[int]:
        """By the address that SRC sends, plus 0x100 for each bank."""
        return self.machine.cpu.ram

    @property
    def status(self) -> list[int]:
        """Four characters for each 16 of `ram`."""
        return self.machine.cpu.status

    @property
    def cycles(self) -> int:
        return self.machine.cpu.cycles

    @property
    def src(self) -> int:
        """The address that the selected bank was last sent. Setting it does what SRC does."""
        cpu = self.machine.cpu
        return cpu.addresses[cpu.banks[0]] % UNSENT % 256

    @src.setter
    def src(self, address: int) -> None:
        self.machine.cpu.send_address(_checked("src", address, 256))

    @property
    def test(self) -> int:
        """The level of the TEST pin."""
        return self.machine.input(None)

    @test.setter
    def test(self, level: int) -> None:
        self.machine.set_input(None, _checked("test", level, 2))

    @property
    def rom_ports(self) -> _RomPorts:
        return _RomPorts(self.machine)

    @property
    def ram_ports(self) -> tuple[int, ...]:
        """What WMP last sent to each 4002, counting four to a bank."""
        return tuple(self.machine.outputs["ram"])

    @property
    def has_keys(self) -> bool:
        return bool(self._keys)

    def type(self, text: str) -> None:
        """Each key arrives on the receive pin when the ROM next listens. No Enter is added."""
        if not isinstance(text, str) or max(text, default="") > "\xff":
            raise UsageError(f"`type` takes ASCII text, not {quoted(text)}")
        if len(text) + len(self._keys) > MOST_KEYS:
            raise UsageError(f"`type` holds at most {MOST_KEYS:,} keys; let the ROM read some")
        self._keys.extend(map(ord, text))

    def scramble(self, seed: int) -> None:
        """Fill the registers, the accumulator, the carry and the RAM with what `seed` gives."""
        chance = Random(seed)
        for cells in self.registers, self.ram, self.status:
            cells[:] = chance.choices(range(16), k=len(cells))
        self.acc, self.carry = chance.randrange(16), chance.randrange(2)

    def call(self, place: str | int, *, limit: int = 1_000_000) -> int:
        """Run a subroutine, and return its cycles: with its BBL, and without a JMS.

        Raises `TtyhostError` past `limit` cycles, or at a mistake of the ROM's.
        """
        if isinstance(place, str) and place not in self.symbols:
            raise UsageError(f"the ROM has no label {quoted(place)}")
        target = _checked("pc", self.symbols[place] if isinstance(place, str) else place, ROM_SIZE)
        self._prepare()
        cpu, depth, start = self.machine.cpu, self.depth, self.cycles
        name = self.source.describe(target)
        here = cpu.pc
        self._stand_in_for_start_up()
        self._open_call(here)
        cpu.call(target)

        def go_on() -> bool:
            nonlocal here
            here = cpu.pc
            self.advance(start + limit - cpu.cycles)
            return self.depth > depth and not cpu.diagnostics and cpu.cycles - start <= limit

        while self.depth > depth:
            self.run_slice(go_on)
            if DiagnosticKind.LOST_RETURN in cpu.diagnostics and self.depth == depth + 1:
                raise TtyhostError(
                    f"the BBL at {self.source.describe(here)} returns through an address that the "
                    f"stack has lost: it holds three, and the call of {name} needs more"
                )
            self._raise_mistake()
            if cpu.cycles - start > limit:
                raise TtyhostError(
                    f"the call of {name} has passed its limit of {limit:,} cycles, "
                    f"at {self.source.describe(here)}"
                )
        return cpu.cycles - start

    def step(self) -> int:
        """Run one instruction, and return its cycles. A mistake raises `TtyhostError`."""
        self._prepare()
        start = self.cycles

        def once() -> bool:
            self.advance()
            return False

        self.run_slice(once)
        self._raise_mistake()
        return self.cycles - start

    def reset(self) -> None:
        """Press RESET, which clears the registers and the RAM. Waiting keys are lost."""
        self.machine.reset()
        self.machine.forget_mistakes()
        self.calls.clear()
        self._keys.clear()
        self._moments = cycle(EVERY_MOMENT)

    def run_slice(self, go_on: Callable[[], bool]) -> bytes:
        """Call `go_on`, which advances, until it says no or has had its turn. Returns new output.

        A slice ends with the instruction during which a character is complete.
        """
        machine = self.machine

        def is_key_due() -> bool:
            return self.has_keys and (machine.listening or machine.glancing)

        def runner(cpu: Cpu, blocks: int, until: int) -> None:
            for _ in range(STEPS if machine.decoder.idle else 1):
                may_begin_character = cpu.rom[cpu.pc] in _PORT_WRITES
                if not go_on() or may_begin_character or is_key_due():
                    return

        if is_key_due():
            machine.moments = [next(self._moments)]  # which begin again at a reset
            machine.send(self._keys.popleft())
        machine.runner = runner
        machine.run_slice(NEVER)
        if codes := machine.take_output():
            self.printed = (self.printed + without_parity(codes))[-MOST_PRINTED:]
        return codes

    def advance(self, leap: int = 0, stops: Collection[int] = ()) -> None:
        """Run an instruction, or a whole delay loop of at most `leap` cycles with no stop in it.

        The first bad return is noted and not made, so that the calls can still be seen.
        """
        cpu = self.machine.cpu

        def may_skip(loop: DelayLoop) -> bool:
            is_clear = not any(cpu.pc <= stop < loop.following for stop in stops)
            return is_clear and loop.cycles(cpu) <= leap

        if cpu.rom[cpu.pc] & 0xF0 == _BBL and not cpu.depth:
            known = len(cpu.diagnostics)
            cpu.note_bad_return(cpu.pc)
            if len(cpu.diagnostics) > known:
                return
        if isinstance(instruction := advance(cpu, may_skip), DelayLoop):
            return
        if instruction.opcode.name == "JMS":
            self._open_call(instruction.address)
        elif instruction.opcode.name == "BBL":
            self.depth -= 1
            if self.calls:
                self.calls.pop()

    def _open_call(self, address: int) -> None:
        self.calls.append(call := Call(address))
        self.depth += 1
        if len(self.calls) > STACK_DEPTH:
            oldest = self.calls[-1 - STACK_DEPTH]
            if oldest.lost_to is None:
                call.overwrote, oldest.lost_to = True, address

    def _stand_in_for_start_up(self) -> None:
        """Serial routines rely on a ROM's first instructions, which a call may have skipped."""
        machine, out = self.machine, self.machine.board.transmit
        if not self.cycles:  # a start bit can be seen only after a mark
            machine.write_ram_port(out.pin.port, out.mark << out.pin.bit, 0, out.pin.chip)
        if self.has_keys and machine.cpu.src == UNSENT:
            self.src = machine.board.receive.pin.port << 4

    def _prepare(self) -> None:
        self.machine.forget_mistakes()
        for name in ("registers", "ram", "status"):
            if not set(values := getattr(self, name)) <= set(range(16)):
                for at, value in enumerate(values):
                    _checked(f"{name}[{at}]", value, 16)

    def _raise_mistake(self) -> None:
        cpu = self.machine.cpu
        if cpu.diagnostics:
            for warning in warnings_of(cpu.diagnostics.values(), set(), cpu.rom, self.source):
                raise TtyhostError(warning.message)
            cpu.diagnostics.clear()  # its author meant them
