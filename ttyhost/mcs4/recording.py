"""Records for firmware authors: the pins as VCD, and a trace of instructions."""

from collections import deque
from collections.abc import Callable
from itertools import product
from typing import TypeAlias

from ttyhost.mcs4.cpu import Cpu, Pins
from ttyhost.mcs4.delays import DelayLoop, advance
from ttyhost.mcs4.disassembler import SourceMap, format_instruction
from ttyhost.mcs4.machine import Machine, Runner
from ttyhost.mcs4.translator import Rom
from ttyhost.outputs import Recording

Write: TypeAlias = Callable[[str], None]

_TRACE_HEADER = "     cycle addr instruction     acc carry R0..R15, afterwards\n"

# Each pin's name, and its code in a VCD.
_PINS = {"tx": "t", "rx": "r"} | {
    f"{chip}{port}_{bit}": f"{chip[1]}{port}_{bit}"
    for chip, port, bit in product(("ram", "rom"), range(16), range(4))
}


def _vcd_header(pins: set[str]) -> str:
    named = {name: code for name, code in _PINS.items() if name in pins}
    rows = [
        "$timescale 1 us $end",
        "$scope module serial $end",
        *(f"$var wire 1 {code} {name} $end" for name, code in named.items()),
        "$upscope $end",
        "$enddefinitions $end",
        "#0",
        *(f"0{code}" for name, code in named.items() if name not in ("tx", "rx")),
    ]
    return "".join(f"{row}\n" for row in rows)


class Vcd:
    """On the serial wire, 1 is mark. Each machine follows the one before in time.

    The header has room for every pin, and names each once it has changed. A pipe's names them all.
    """

    def __init__(self, file: Recording, cycle_rate: float) -> None:
        self._file = file
        self._microseconds = 1e6 / cycle_rate
        self._pins = set(_PINS) if file.is_stream else {"tx", "rx"}
        self._room = len(_vcd_header(set(_PINS)))
        self._unwritten = self._header()
        self._origin = self._time = 0

    def begin(self, machine: Machine) -> None:
        self._origin = self._time
        machine.edges = [(0, "tx", machine.decoder.level), (0, "rx", 1)]

    def record(self, machine: Machine) -> None:
        """Write out the edges that have happened, and the time that the machine has reached."""
        assert machine.edges is not None
        now = machine.cpu.cycles
        past = sorted((edge for edge in machine.edges if edge[0] <= now), key=lambda edge: edge[0])
        machine.edges = [edge for edge in machine.edges if edge[0] > now]
        text = "".join(f"{self._advance(at)}{level}{_PINS[pin]}\n" for at, pin, level in past)
        if past or machine.repeating:
            text += self._advance(now)
        self._file.write(self._unwritten + text)
        self._unwritten = ""
        if new := {pin for _, pin, _ in past} - self._pins:
            self._pins |= new
            self._file.rewrite_start(self._header())

    def _header(self) -> str:
        text = _vcd_header(self._pins)
        return text.replace("\n", " " * (self._room - len(text)) + "\n", 1)

    def _advance(self, cycle: float) -> str:
        """Time never goes back, though a key may have begun just before the last that was told."""
        before = self._time
        self._time = max(before, self._origin + round(cycle * self._microseconds))
        return f"#{self._time}\n" if self._time != before else ""


class _Tap:
    """Stands between a CPU and its pins, and keeps what is read."""

    def __init__(self, pins: Pins) -> None:
        self.readings: deque[int] = deque()
        self.write_rom_port, self.write_ram_port = pins.write_rom_port, pins.write_ram_port
        self._pins = pins

    def test(self, cycle: int) -> int:
        self.readings.append(self._pins.test(cycle))
        return self.readings[-1]

    def read_rom_port(self, port: int, cycle: int) -> int:
        self.readings.append(self._pins.read_rom_port(port, cycle))
        return self.readings[-1]


def tracer(write: Write, rom: Rom) -> Runner:
    """The ROM runs as usual, so watching changes nothing. A twin then retraces it in steps."""
    write(_TRACE_HEADER)

    def run(cpu: Cpu, blocks: int, until: int) -> None:
        pins, tap = cpu.pins, _Tap(cpu.pins)
        twin, cpu.pins = cpu.twin(lambda _: tap.readings.popleft()), tap
        rom.run(cpu, blocks, until)
        cpu.pins, rows = pins, []
        while twin.cycles < cpu.cycles:
            rows.append(_traced_step(twin, rom.source))
        write("".join(rows))

    return run


def _traced_step(cpu: Cpu, source: SourceMap) -> str:
    """With a source, the row ends in the label of its address, and of any that it names."""
    cycles, address, labels = cpu.cycles, cpu.pc, [source.label_of(cpu.pc)]
    if isinstance(step := advance(cpu), DelayLoop):
        text = f"(delay {cpu.cycles - cycles})"
    else:
        text = format_instruction(step)
        if step.target is not None and (name := source.label_of(step.target)):
            labels.append(f"-> {name}")
    registers = bytes(cpu.registers).hex()[1::2].upper()
    row = f"{cycles:10d}  {address:03X} {text:<17} {cpu.acc:X}     {cpu.carry} {registers}"
    return " ".join([row, *filter(None, labels)]) + "\n"
