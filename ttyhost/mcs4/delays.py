"""Finds ISZ delay loops, whose end can be computed rather than stepped to.

    head:   nop             ; any number of NOPs before each ISZ
            isz r0,head
            isz r1,head     ; any number of ISZs, each on a register of its own

The registers are the digits of one counter, and all end at 0. The last ISZ runs 16 - r times.
Each ISZ before it runs 16 times for each run of the next, less the count that it starts from.
So the loop's cycles are a constant, less a multiple of each register.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from ttyhost.mcs4.cpu import Cpu
from ttyhost.mcs4.opcodes import Instruction, decode

# NOPs, defined or not, and then an ISZ. Decoding each NOP of an empty page would take far longer.
_OPENING = re.compile(rb"[\x00-\x0f\xfe\xff]{0,255}+[\x70-\x7f]")


@dataclass(frozen=True, eq=False)
class DelayLoop:
    longest: int  # cycles, when every register starts at 0
    weights: dict[int, int]  # by register: the cycles saved for each count that it starts from
    body: list[Instruction]

    @property
    def following(self) -> int:
        return self.body[-1].following

    def cycles(self, cpu: Cpu) -> int:
        return self.longest - sum(cpu.registers[n] * weight for n, weight in self.weights.items())

    def skip(self, cpu: Cpu) -> None:
        """Take a CPU from the head of the loop to its end."""
        if cpu.passes is not None:
            cpu.passes[self, *(cpu.registers[n] for n in self.weights)] += 1
        cpu.pc, cpu.cycles = self.following, cpu.cycles + self.cycles(cpu)
        for register in self.weights:
            cpu.registers[register] = 0

    def runs(self, *counts: int) -> Iterator[tuple[Instruction, int, int]]:
        """Each instruction, where it leads, and how often, when the registers start from these."""
        starts, runs = dict(zip(self.weights, counts, strict=True)), 1
        for instruction in reversed(self.body):
            yield instruction, instruction.following, runs
            if instruction.opcode.name == "ISZ":
                jumps = 15 * runs - starts[instruction.values[0]]
                yield instruction, self.body[0].address, jumps
                runs += jumps


def advance(
    cpu: Cpu, may_skip: Callable[[DelayLoop], bool] = lambda _: True
) -> Instruction | DelayLoop:
    """Run one instruction, or the whole delay loop that begins with it."""
    if (loop := find_delay_loop(cpu.rom, cpu.pc)) and may_skip(loop):
        loop.skip(cpu)
        return loop
    return cpu.step()


@lru_cache(maxsize=1024)
def find_delay_loop(rom: bytes, head: int) -> DelayLoop | None:
    if not _OPENING.match(rom, head):
        return None
    weights: dict[int, int] = {}
    body: list[Instruction] = []
    longest = cycles = length = 0
    address = head
    while address - head in range(256):  # no short jump reaches further back
        body.append(instruction := decode(rom, address))
        cycles += instruction.opcode.cycles
        if instruction.opcode.name == "ISZ":
            register, target = instruction.values
            if target != head or register in weights:
                break
            weights[register] = longest + cycles
            longest, cycles, length = 16 * weights[register], 0, len(body)
        elif instruction.opcode.name != "NOP":
            break
        address = instruction.following
    return DelayLoop(longest, weights, body[:length]) if weights else None
