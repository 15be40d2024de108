"""The fast path: translates a ROM into Python functions, a block at a time, as it first runs.

A block starts at any address. It runs on through calls, jumps and branches not taken, until it
returns from a call that it did not make, meets itself or grows long. A jump to its own start
loops within the function. Its source is made of the templates below and of numbers, so a ROM can
put no text into it. The tests hold the result equal to `Cpu.step`.

WPM is left to the stepper. A CPU whose program it changes gets a table of blocks of its own,
without those that were made from the changed bytes.

For coverage there is a second table, whose blocks count each way out by the stretch that led to it.
They are otherwise the same blocks, so a run stops at the same places whether or not it is counted.
"""

import re
from collections.abc import Callable, Iterator
from textwrap import indent
from typing import Any, TypeAlias

from ttyhost.mcs4.cpu import BANK_SIZE, CHIP_SIZE, KEYBOARD, Cpu, end_of, ends_page
from ttyhost.mcs4.delays import DelayLoop, find_delay_loop
from ttyhost.mcs4.disassembler import SourceMap
from ttyhost.mcs4.opcodes import OPCODES, ROM_SIZE, Instruction, decode

LONGEST_BLOCK = 24  # instructions; compiling that many takes a fraction of a millisecond
LONGEST_RUN = 1 << 24  # cycles; CPython compares numbers below 2**30 faster than larger ones
MOST_WRITES = 16  # WPMs in one run, each of which costs as much as many blocks

_WPM = OPCODES["WPM"].code

# From (cpu, registers, stack, acc, carry, cycles, laps) to (pc, acc, carry, cycles).
# Each turn of a loop within a block takes one of the `laps`, which the whole run shares.
Block: TypeAlias = Callable[
    [Cpu, list[int], list[int], int, int, int, Iterator[int]], tuple[int, int, int, int]
]

# CPython looks a small number up in a tuple several times as fast as it shifts or masks one.
_TABLES = {
    "NIBBLES": tuple(divmod(byte, 16) for byte in range(256)),
    "NEXT": (*range(1, 16), 0),
    "ROTATED": tuple(tuple(divmod(c * 16 + a, 2) for a in range(16)) for c in (0, 1)),
    "UP": (1, 2, 3, 0),  # the stack's next level
    "DOWN": (3, 0, 1, 2),
    "CHIP": tuple(address // CHIP_SIZE for address in range(4 * BANK_SIZE)),
    "KEYBOARD": KEYBOARD,
}
_SUM = "c, a = NIBBLES[a + %s]"
# The common case is one bank, which has had its SRC and has the chip. The CPU does the rest.
_IF_PRESENT = "if (i := cpu.addresses[cpu.bank]) < cpu.ram_size"
_CHARACTER = f"(cpu.ram[i] {_IF_PRESENT} else cpu.read_ram({{here}}))"

# {0} and {1} are the operands, and {high} and {low} a pair's registers. {now} and {next} are the
# time and the address just after the instruction, and {here} is its own address. {jump} goes
# to its target, {cross} notes a reach into the next page, and {count} counts a way out.
_TEMPLATES = {
    "NOP": "",
    "JUN": "",
    "FIM": "r[{high}] = {1} >> 4; r[{low}] = {1} & 15",
    "SRC": (
        "cpu.src = i = r[{high}] * 16 + r[{low}]\n"
        "for bank in cpu.banks: cpu.addresses[bank] = bank * 256 + i"
    ),
    "FIN": (
        "i = ({next} & 0xF00) + r[0] * 16 + r[1]; {cross}r[{high}], r[{low}] = NIBBLES[cpu.rom[i]]"
    ),
    "JIN": (
        "i = ({next} & 0xF00) + r[{high}] * 16 + r[{low}]; {count}{cross}return i, a, c, {now}"
    ),
    "JMS": (
        "i = cpu.level; s[i] = {next}; cpu.level = i = UP[i]\n"
        "if i == cpu.floor: cpu.note_overflow()"
    ),
    "BBL": (
        "i = cpu.level\nif i == cpu.floor: cpu.note_underflow({here})\n"
        "s[i] = {next}; cpu.level = i = DOWN[i]\n"
        "{count}return s[i], {0}, c, {now}"
    ),
    "INC": "r[{0}] = NEXT[r[{0}]]",
    "ISZ": "r[{0}] = i = NEXT[r[{0}]]\nif i:\n {count}{cross}{jump}",
    "ADD": _SUM % "r[{0}] + c",
    "SUB": _SUM % "16 - r[{0}] - c",
    "LD": "a = r[{0}]",
    "XCH": "a, r[{0}] = r[{0}], a",
    "LDM": "a = {0}",
    "WRM": _IF_PRESENT + ": cpu.ram[i] = a\nelse: cpu.write_ram({here}, a)",
    "WMP": (
        _IF_PRESENT + ": cpu.pins.write_ram_port(CHIP[i], a, {now})\n"
        "else: cpu.write_ram_port({here}, a, {now})"
    ),
    "WRR": "cpu.write_rom_port({here}, a, {now})",
    "SBM": _SUM % f"16 - {_CHARACTER} - c",
    "RDM": f"a = {_CHARACTER}",
    "RDR": (  # only the last two ports can be the program RAM's
        "i = cpu.src >> 4\n"
        "a = cpu.pins.read_rom_port(i, {now}) if i < 14 else cpu.read_rom_port({here}, {now})"
    ),
    "ADM": _SUM % f"{_CHARACTER} + c",
    **{
        f"WR{n}": f"{_IF_PRESENT}: cpu.status[(i >> 4) * 4 + {n}] = a\n"
        f"else: cpu.write_ram({{here}}, a, {n})"
        for n in range(4)
    },
    **{
        f"RD{n}": f"a = cpu.status[(i >> 4) * 4 + {n}] {_IF_PRESENT} "
        f"else cpu.read_ram({{here}}, {n})"
        for n in range(4)
    },
    "CLB": "a = c = 0",
    "CLC": "c = 0",
    "IAC": _SUM % "1",
    "CMC": "c = 1 - c",
    "CMA": "a = 15 - a",
    "RAL": _SUM % "a + c",
    "RAR": "a, c = ROTATED[c][a]",
    "TCC": "a = c; c = 0",
    "DAC": _SUM % "15",
    "TCS": "a = 9 + c; c = 0",
    "STC": "c = 1",
    "DAA": "if a > 9 or c: a = a + 6 & 15; c = 1",
    "KBP": "a = KEYBOARD[a]",
    "DCL": "cpu.select(a)",
}
_KNOWN_RETURN = "i = cpu.level; s[i] = {next}; cpu.level = DOWN[i]"
_LEAF_CALL = (  # a JMS and its BBL, with nothing between them that can leave or see the stack
    "i = cpu.level; s[i] = {back}; i = UP[i]\nif i == cpu.floor: cpu.note_overflow()\ns[i] = {next}"
)
_CONDITIONS = {1: "not cpu.pins.test({now} - 1)", 2: "c", 4: "not a"}


class _Translations:
    def __init__(self, shared: "_Translations | None" = None) -> None:
        self.blocks: list[Block | None] = shared.blocks[:] if shared else [None] * ROM_SIZE
        # By address: a bit for the start of each block that was made from the byte there.
        self.readers: dict[int, int] = dict(shared.readers) if shared else {}

    def forget(self, address: int) -> None:
        starts = self.readers.pop(address, 0)
        while starts:
            start = starts.bit_length() - 1
            self.blocks[start] = None
            starts ^= 1 << start


class Rom:
    """An image and its translated blocks, shared by every CPU that runs it."""

    def __init__(self, image: bytes, source: SourceMap | None = None) -> None:
        self.image = image.ljust(ROM_SIZE, b"\0")
        self.source = source or SourceMap()
        self._end = end_of(self.image)
        self._plain, self._counting = _Translations(), _Translations()

    def run(self, cpu: Cpu, blocks: int, until: int) -> None:
        """Run that many blocks or laps. Stop sooner past the cycle `until`, or on translating."""
        known, r, s, writes = self._translations(cpu).blocks, cpu.registers, cpu.stack, 0
        pc, a, c, t = cpu.pc, cpu.acc, cpu.carry, cpu.cycles
        cpu.until, laps = min(until, t + LONGEST_RUN), iter(range(blocks))
        for _ in range(blocks):
            block = known[pc]
            if block is None:
                if cpu.rom[pc] == _WPM:
                    cpu.pc, cpu.acc, cpu.carry, cpu.cycles = pc, a, c, t
                    cpu.step()
                    known, pc, t = self._translations(cpu).blocks, cpu.pc, cpu.cycles
                    if (writes := writes + 1) == MOST_WRITES or t >= until:
                        break
                    continue
                block = self._translate(cpu, pc)
                cpu.until = t
            pc, a, c, t = block(cpu, r, s, a, c, t, laps)
            if t >= cpu.until:
                break
        cpu.pc, cpu.acc, cpu.carry, cpu.cycles = pc, a, c, t

    def _translations(self, cpu: Cpu) -> _Translations:
        shared = self._plain if cpu.passes is None else self._counting
        if cpu.patched:
            cpu.translations = cpu.translations or _Translations(shared)
            while cpu.patched:
                cpu.translations.forget(cpu.patched.pop())
        return cpu.translations or shared

    def _translate(self, cpu: Cpu, start: int) -> Block:
        table, read, names = self._translations(cpu), set[int](), dict[str, Any](_TABLES)

        def counted(stretch: object, *counts: str) -> str:
            if cpu.passes is None:
                return ""
            names[name := f"stretch{len(names)}"] = stretch
            return f"cpu.passes[{', '.join([name, *counts])}] += 1; "

        body = "\n".join(self._statements(cpu.rom, start, read, counted))
        body = _looped(body, start) if "continue" in body else body
        source = f"def block(cpu, r, s, a, c, t, laps):\n{indent(body, ' ')}"
        exec(compile(source, f"<{start:03X}>", "exec"), names)
        block: Block = names["block"]
        table.blocks[start] = block
        for address in read:
            table.readers[address] = table.readers.get(address, 0) | 1 << start
        return block

    def _statements(
        self, program: bytes, start: int, read: set[int], counted: Callable[..., str]
    ) -> list[str]:
        """The source of a block. Each address that it is made from is added to `read`.

        `counted` gives the statement, if any, that counts a stretch.
        """
        stretch: list[tuple[Instruction, int]] = []
        lines: list[str] = []
        visited: set[int] = set()
        # This block's own calls, as far as the stack holds them: each one's line and way back.
        calls: list[tuple[int, int]] = []
        loaded: dict[int, int] = {}  # by register, if the latest instruction was a FIM
        address, cycles = start, 0  # taken so far, and not yet added to t
        while address not in visited and len(visited) < LONGEST_BLOCK and program[address] != _WPM:
            visited.add(address)
            if address >= self._end:
                lines.append(f"cpu.note_reach({address}, {address})")
                loaded = {}
            if loop := find_delay_loop(program, address):
                cycles += loop.longest - sum(loop.weights.get(n, 0) * v for n, v in loaded.items())
                if loaded and loaded.keys() <= loop.weights.keys():
                    lines.pop()  # the FIM, whose pair ends at 0
                counts = (str(loaded.get(n, f"r[{n}]")) for n in loop.weights)
                lines.append(counted(loop, *counts) + _delay_source(loop, loaded))
                read.update(range(address, loop.following))
                address, loaded = loop.following, {}
                continue
            instruction = decode(program, address)
            name, values = instruction.opcode.name, instruction.values
            following = instruction.following
            read.update((address, (following - 1) % ROM_SIZE))
            cycles += instruction.opcode.cycles
            loaded = dict(enumerate(divmod(values[1], 16), 2 * values[0])) if name == "FIM" else {}
            if name == "BBL" and calls:
                call, address = calls.pop()
                if any("cpu" in line or "return" in line for line in lines[call + 1 :]):
                    lines.append(_KNOWN_RETURN.format(next=following))
                else:
                    lines[call] = _LEAF_CALL.format(back=address, next=following)
                lines.append(f"a = {values[0]}")
                stretch.append((instruction, address))
                continue
            if name == "JMS":
                calls = [*calls[-2:], (len(lines), following)]
            way_out = frozenset([*stretch, (instruction, instruction.target or 0)])
            lines.append(_source(instruction, start, cycles, counted(way_out)))
            if name in ("BBL", "JIN"):
                return lines
            address = values[0] if name in ("JUN", "JMS") else following
            stretch.append((instruction, address))
            if name in ("JUN", "JMS") and address >= self._end:
                lines.append(f"cpu.note_reach({instruction.address}, {address})")
        return [*lines, counted(frozenset(stretch)) + _jump_source(address, start, cycles)]


def _looped(body: str, start: int) -> str:
    """A block that jumps to its own start. It keeps its registers in local variables."""
    used = sorted(set(re.findall(r"\br\[(\d+)]", body)))
    body = re.sub(r"\br\[(\d+)]", r"r\1", indent(body, " "))
    loop = f"for _ in laps:\n{body}\ncpu.until = t; return {start}, a, c, t"
    load = "".join(f"r{n} = r[{n}]\n" for n in used)
    return load + loop.replace("return", "".join(f"r[{n}] = r{n}; " for n in used) + "return")


def _source(instruction: Instruction, start: int, cycles: int, count: str) -> str:
    values = instruction.values
    first = values[0] if values else 0
    if instruction.opcode.name == "JCN":
        met = " or ".join(test for bit, test in _CONDITIONS.items() if first & bit) or "False"
        template = f"if {'not ' if first & 8 else ''}({met}):\n {{count}}{{cross}}{{jump}}"
    else:
        template = _TEMPLATES[instruction.opcode.name]
    target = values[1] if len(values) == 2 else "i"
    crossing = f"cpu.note_crossing({instruction.address}, {target}); "
    return template.format(
        *values,
        high=2 * first,
        low=2 * first + 1,
        count=count,
        here=instruction.address,
        next=instruction.following,
        now=f"t + {cycles}",
        cross=crossing if ends_page(instruction) else "",
        jump=_jump_source(target, start, cycles).replace("\n", "\n "),
    )


def _jump_source(target: int | str, start: int, cycles: int) -> str:
    if target != start:
        return f"return {target}, a, c, t + {cycles}"
    return f"t += {cycles}\nif t < cpu.until: continue\nreturn {start}, a, c, t"


def _delay_source(loop: DelayLoop, loaded: dict[int, int]) -> str:
    """Takes off what the registers save from the longest delay, where that is not yet known."""
    savings = [f"t -= {weight} * r[{n}]; " for n, weight in loop.weights.items() if n not in loaded]
    return "".join(savings) + "".join(f"r[{n}] = " for n in loop.weights) + "0"
