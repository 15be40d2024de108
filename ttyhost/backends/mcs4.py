"""The 4004 backend: keys go onto a ROM's receive pin, and events come off its other."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from textwrap import wrap

from ttyhost.backends.base import (
    Backend,
    BackendFactory,
    CtrlC,
    OutputParser,
    SharedResource,
    Visitor,
    Wants,
)
from ttyhost.backends.health import Health
from ttyhost.backends.options import FIRMWARE_FRAME, EmulatorOptions, FirmwareOptions, RomOptions
from ttyhost.errors import UnsuitedError
from ttyhost.events import Event, Fault, Misprint, Rest, Verbatim
from ttyhost.farend.paper import Paper
from ttyhost.keys import escaped, without_parity
from ttyhost.mcs4.boards import Board, load_board
from ttyhost.mcs4.coverage import passes_for
from ttyhost.mcs4.diagnostics import Stall
from ttyhost.mcs4.disassembler import format_instruction
from ttyhost.mcs4.idleness import PACES, PATIENCE, Pace
from ttyhost.mcs4.loading import build_firmware, check_wire, load_rom
from ttyhost.mcs4.machine import EVERY_MOMENT, Machine
from ttyhost.mcs4.opcodes import decode
from ttyhost.mcs4.recording import Vcd, tracer
from ttyhost.mcs4.translator import Rom
from ttyhost.mcs4.uart import NEVER, measure_bit_time
from ttyhost.options import flag
from ttyhost.outputs import Recording
from ttyhost.panel import MachineView
from ttyhost.terminals.wiring import TerminalOptions

# Seconds of the 4004's time between rests, at real speed.
REAL_TIME_STEP = 0.02
SPINNING_STEP = 0.1

_AHEAD = "It runs far ahead of the paper. To see it at work, give it a pace and --real-time."

# By whether the ROM would take a key, and whether it has work to do.
_WANTS = {
    (True, True): Wants.KEY_OR_RUN,
    (True, False): Wants.KEY,
    (False, True): Wants.RUN,
    (False, False): Wants.NOTHING,
}


class Mcs4Backend(Backend):
    """`after_slice` is called whenever the machine has run, to record what it did.

    With a `paper`, it tells of the first blemish there.
    """

    def __init__(
        self,
        machine: Machine,
        health: Health,
        *,
        is_our_firmware: bool,
        real_time: bool,
        verbatim: bool = False,
        paper: Paper | None = None,
        after_slice: Callable[[Machine], None] | None = None,
    ) -> None:
        self.machine = machine
        self.ctrl_c = CtrlC.STARTS_OVER if is_our_firmware else CtrlC.IS_A_KEY
        self._parser = OutputParser(feeds_mark_boards=is_our_firmware)
        self.always_echoes = not is_our_firmware
        self._verbatim = verbatim
        self._paper = paper
        self._real_time = real_time
        self._after_slice = after_slice
        self._owed = 0.0  # seconds that it has run ahead of the wall's clock
        self._is_explained = False  # by a fault or a stall, so that another would say nothing new
        self._health, self._is_sound, self._keys = health, True, 0
        machine.heeds_glances = real_time
        self.wants = Wants.RUN

    def run(self) -> list[Event]:
        machine, rate = self.machine, self.machine.board.cycle_rate
        start = machine.cpu.cycles
        machine.run_slice(start + int(REAL_TIME_STEP * rate) if self._real_time else NEVER)
        if self._after_slice:
            self._after_slice(machine)
        codes, silence = machine.take_output(), machine.silence
        events = self._parser.read(without_parity(codes)) if codes else []

        pace = PACES[machine.activity][self._real_time]
        is_parked, listening = pace is Pace.PARKED, machine.listening
        self.wants = _WANTS[listening or (self._real_time and machine.glancing), not is_parked]
        if listening or is_parked or silence > 1:
            events += self._parser.flush()
        if self._verbatim:
            events = [Verbatim(codes)] if codes else []
        if warnings := machine.take_warnings(is_parked=is_parked):
            events += warnings
            if fault := next((each for each in warnings if isinstance(each, Fault)), None):
                self._health.stopped(f"a ROM has a fault: {fault.message}", self._keys)
                self._is_explained, self._is_sound = True, False
        if self.wants is Wants.NOTHING and not self._is_explained:
            # A 4004 has no halt, so a program that only prints ends by jumping to itself.
            cpu = machine.cpu
            if self._keys or decode(cpu.rom, cpu.pc).target != cpu.pc:
                events.append(Stall(machine.whereabouts()))
            self._is_explained = True
        if self._paper:
            self._paper.feed(codes)
            if blemish := self._paper.blemish(is_over=is_parked):
                events.append(Misprint(f"the ROM misprints: {blemish.why}"))
                self._paper = None

        if pace is Pace.REAL:  # what went before the pace changed is not owed
            ran = (machine.cpu.cycles - start) / rate
            self._owed += ran if self._real_time else min(ran, silence - PATIENCE)
        if self._owed >= (REAL_TIME_STEP if self._real_time else SPINNING_STEP):
            events.append(Rest(self._owed))
            self._owed = 0
        return events

    def press(self, key: str) -> list[Event]:
        self.machine.send(ord(key))
        self._keys += 1
        if self._paper:
            self._paper.tear_off()
            self._paper.typed(key)
        self.wants = Wants.RUN
        return []

    def interrupt(self) -> list[Event]:
        self.machine.reset()
        self._parser.flush()
        self._parser.row = ""
        self.wants = Wants.RUN
        return []

    def inspect(self) -> MachineView:
        if not self._real_time:
            return MachineView("Intel 4004", remark=_AHEAD)
        cpu, source = self.machine.cpu, self.machine.source
        instruction = format_instruction(decode(cpu.rom, cpu.pc))
        place, text, *_ = source.origins.get(cpu.pc, ("", instruction))
        where = f"{source.label_of(cpu.pc)}  {place.rpartition('/')[2]}".strip()
        returns = (cpu.stack[(cpu.level - back) % 4] for back in range(1, cpu.depth + 1))
        stack = [source.label_of(at - 1).partition("+")[0] or f"{at:03X}" for at in returns]
        if self.ctrl_c is CtrlC.STARTS_OVER:  # our firmware, which keeps the squares at 01 to 09
            memory = [("squares", f"{_digits(cpu.ram[1:10], 3)}   X is 1, O is 4")]
            memory += [("lines", _digits(cpu.ram[0x68:0x70], 1))]
        else:
            memory = [(f"RAM {at:02X}", _digits(cpu.ram[at : at + 16], 4)) for at in (0, 16)]
        rows = [
            (f"at {cpu.pc:03X}", escaped(" ".join(text.partition(";")[0].split()))),
            ("in", escaped(where) or "a ROM with no source"),
            ("stack", " < ".join(stack) or "empty"),
            ("acc", f"{cpu.acc:X}  carry {cpu.carry}  cycle {cpu.cycles:,}"),
            ("R0-R15", _digits(cpu.registers, 2)),
        ]
        return MachineView("Intel 4004", [*rows, *memory])

    def close(self) -> None:
        if self._is_sound and self.wants is not Wants.RUN:
            self._health.ran_soundly(self._keys)
        self.machine.switch_off()


def _digits(values: Sequence[int], group: int) -> str:
    return " ".join(wrap("".join(f"{value:X}" for value in values), group))


# Writes the files for --vcd and --trace, as the emulated 4004 runs.


class _Recordings(SharedResource):
    """The files follow the newest visitor's machine."""

    def __init__(self, options: EmulatorOptions, board: Board, rom: Rom) -> None:
        self._rom = rom
        self._pins = Recording(options.vcd) if options.vcd else None
        self._vcd = Vcd(self._pins, board.cycle_rate) if self._pins else None
        self._trace = Recording(options.trace) if options.trace else None
        self._machine: Machine | None = None

    async def close(self) -> None:
        for recording in filter(None, [self._pins, self._trace]):
            recording.close()

    def turn_to(self, machine: Machine) -> None:
        if self._machine:
            self._machine.runner, self._machine.edges = self._rom.run, None
        self._machine = machine
        if self._vcd:
            self._vcd.begin(machine)
        if self._trace:
            machine.runner = tracer(self._trace.write, self._rom)

    def record(self, machine: Machine) -> None:
        if self._vcd and machine is self._machine:
            self._vcd.record(machine)


# For margins: a terminal whose speed is off, and an oscilloscope on the transmit pin.


class Probe:
    """The terminal reads and types so many percent faster than --rom-baud.

    Its keys all come at one `moment` of the ROM's polling. With none, the newest machine's bits are
    measured.
    """

    MOST_EDGES = 20_000  # the rest of a run is not measured

    def __init__(self, reading: float = 0, typing: float = 0, moment: float | None = None) -> None:
        self.speeds = 1 + reading / 100, 1 + typing / 100
        self.nominal = 0.0  # cycles to a bit at --rom-baud
        self._moment = moment
        self._machine: Machine | None = None
        self._edges: list[tuple[float, int]] = []

    @property
    def bit_cycles(self) -> float | None:
        """As the ROM sent them. None if it sent nothing, or nothing near --rom-baud."""
        machine = self._machine
        return measure_bit_time(self._edges, machine.frame, self.nominal) if machine else None

    def turn_to(self, machine: Machine) -> None:
        if self._moment is None:
            self.nominal = machine.board.cycle_rate / machine.baud
            self._machine, self._edges, machine.edges = machine, [], []
        else:
            machine.moments = [self._moment]

    def record(self, machine: Machine) -> None:
        if machine.edges is not None:
            self._edges += [(at, level) for at, pin, level in machine.edges if pin == "tx"]
            machine.edges = [] if len(self._edges) < self.MOST_EDGES else None


# Prepares the 4004 backend: builds the project's firmware for the options, or loads a ROM.


def prepare(options: FirmwareOptions | RomOptions, probe: Probe | None = None) -> BackendFactory:
    """A `probe` takes the place of --vcd and --trace."""
    (board, rom), frame = _load(options), options.rom_frame
    passes_for(rom)  # so that coverage refuses an image now, and not at the first visit
    baud, key_baud = (options.rom_baud * speed for speed in (probe.speeds if probe else (1, 1)))
    files = (
        _Recordings(options, board, rom) if (options.vcd or options.trace) and not probe else None
    )
    recorder, health = probe or files, Health()

    def start(visitor: Visitor) -> Mcs4Backend:
        machine = Machine(rom, board, baud, frame, key_baud)
        if visitor.audience.types_at_any_moment:
            machine.moments = EVERY_MOMENT
        if recorder:
            recorder.turn_to(machine)
        paper = None
        if isinstance(options, RomOptions) and not visitor.audience.is_public:
            terminal = TerminalOptions(no_echo=options.no_echo, newline=options.newline)
            paper = Paper(terminal.wiring())
        return Mcs4Backend(
            machine,
            health,
            is_our_firmware=isinstance(options, FirmwareOptions),
            real_time=options.real_time or visitor.audience.is_on_show,
            verbatim=visitor.audience.hears_wire and isinstance(options, RomOptions),
            paper=paper,
            after_slice=recorder.record if recorder else None,
        )

    resources = (health, files) if files else (health,)
    return BackendFactory(start, loaded=(rom.image, board), resources=resources)


def _load(options: FirmwareOptions | RomOptions) -> tuple[Board, Rom]:
    board, baud, defines = load_board(options.board), options.rom_baud, dict(options.define)
    if isinstance(options, RomOptions):
        check_wire(board, baud, options.rom_frame)
        return board, Rom(*load_rom(*options.rom, defines=defines, folders=options.include))
    _check_firmware(options)
    squeezed = options.dialogue == "squeezed"
    # XON and the form feed only mark the prompts and boards. The terminal decides what is sent.
    flags = {"SQUEEZED": squeezed, "NO_ECHO": options.no_echo, "XON": True, "FORM_FEED": True}
    given = {name.upper(): value for name, value in defines.items()}
    return board, _firmware(board, baud, **flags | given)


@lru_cache(maxsize=64)
def _firmware(board: Board, baud: float, **flags: int | bytes) -> Rom:
    return Rom(*build_firmware(board, baud, "rom_baud", **flags))


def _check_firmware(options: FirmwareOptions) -> None:
    if options.dialogue not in ("full", "squeezed"):
        name, rest = "dialogue", f"{options.dialogue}; use full or squeezed, or --backend native"
    elif options.strategy not in (None, "pittman"):
        name, rest = "strategy", f"{options.strategy}; use pittman, or --backend native"
    elif options.rom_frame != FIRMWARE_FRAME:
        name = "rom_frame"
        rest = f"{options.rom_frame}; it speaks 8N2, and --frame sets the terminal's frame"
    else:
        return
    raise UnsuitedError(name, f"the 4004 firmware cannot do {flag(name)} {rest}")
