"""A 4004 for unit tests and the debugger: set its registers, call a subroutine, and look."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

from ttyhost.errors import TtyhostError, UsageError, quoted
from ttyhost.frames import Frame
from ttyhost.mcs4.boards import USUAL_BOARD, load_board
from ttyhost.mcs4.cpu import UNSENT
from ttyhost.mcs4.delays import DelayLoop, advance
from ttyhost.mcs4.diagnostics import DiagnosticKind, warnings_of
from ttyhost.mcs4.loading import build_firmware, check_wire, load_rom
from ttyhost.mcs4.machine import Machine
from ttyhost.mcs4.opcodes import OPCODES, ROM_SIZE
from ttyhost.mcs4.translator import Rom

MOST_CALLS = 64  # that are remembered; the chip itself keeps three
_BBL = OPCODES["BBL"].code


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


class Emulator:
    """`rom` is source, an image or "tictactoe", and `more` the rest of a set of chips.

    `machine`, `source`, `calls`, `depth` and `advance` are for the debugger, and may change.
    """

    __slots__ = ("calls", "depth", "machine", "source", "symbols")  # so a misspelling fails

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
        self.calls: deque[int] = deque(maxlen=MOST_CALLS)  # the address of each open JMS
        self.depth = 0  # calls less returns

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
        self.calls.append(cpu.pc)
        self.depth += 1
        cpu.call(target)
        while self.depth > depth:
            here = cpu.pc
            self.advance(start + limit - cpu.cycles)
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
        self.advance()
        self._raise_mistake()
        return self.cycles - start

    def reset(self) -> None:
        """Press RESET, which clears the registers and the RAM."""
        self.machine.reset()
        self.machine.forget_mistakes()
        self.calls.clear()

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
            self.calls.append(instruction.address)
            self.depth += 1
        elif instruction.opcode.name == "BBL":
            self.depth -= 1
            if self.calls:
                self.calls.pop()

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
