#!/usr/bin/env python3
"""Replay 4004 vectors recorded from MAME: scripts/replay_vectors.py FILE.jsonl.gz

The plain stepper is checked after every instruction, and the fast path after every block.
Each line of the file is one case, in JSON:

    name, rom      the case's name, and its ROM in hex
    test, rom_in   the level of TEST, and a hex digit for what each ROM port reads
    steps          [pc, acc, carry, registers, cycles] after each instruction
    writes         [step, "ram" or "rom", port, value] for each port write
    ram, status    the final contents in hex, a string for each bank
"""

import gzip
import json
import sys
import zlib
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

# The emulator needs only the standard library, so this runs from a bare checkout.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ttyhost.mcs4.cpu import Cpu
from ttyhost.mcs4.translator import Rom

LONGEST_CASE = 64_000_000  # bytes of JSON


class MismatchError(Exception):
    pass


class MameCpu(Cpu):
    def _write_program(self) -> None:
        """A real 4002 takes WPM for WRM, but MAME's does not."""
        ram = self.ram[:]
        super()._write_program()
        self.ram[:] = ram


class PinLog:
    """The pins as a case describes them."""

    def __init__(self, case: dict[str, Any]) -> None:
        self.writes: list[tuple[int, str, int, int]] = []
        self._test: int = case["test"]
        self._rom_in: str = case["rom_in"]

    def test(self, cycle: int) -> int:
        return self._test

    def read_rom_port(self, port: int, cycle: int) -> int:
        return int(self._rom_in[port], 16)

    def write_rom_port(self, port: int, value: int, cycle: int) -> None:
        self.writes.append((cycle, "rom", port, value))

    def write_ram_port(self, port: int, value: int, cycle: int) -> None:
        self.writes.append((cycle, "ram", port, value))


def replay(case: dict[str, Any]) -> None:
    rom = Rom(bytes.fromhex(case["rom"]))
    times = list(accumulate(step[4] for step in case["steps"]))

    pins = PinLog(case)
    cpu = MameCpu(rom.image, pins, ram_chips=4 * len(case["ram"]))
    writes: list[list[tuple[int, str, int, int]]] = [[] for _ in times]
    for index, kind, port, value in case["writes"]:
        writes[index].append((times[index], kind, port, value))
    for index, step in enumerate(case["steps"]):
        cpu.step()
        check_step(f"step {index}", cpu, step, times[index])
        check(f"step {index}", "the port writes", pins.writes, writes[index])
        pins.writes.clear()
    for name in ("ram", "status"):
        wanted = "".join(case[name]).lower()
        check(f"step {len(times) - 1}", name, digits(getattr(cpu, name)), wanted)

    cpu = MameCpu(rom.image, PinLog(case), ram_chips=4 * len(case["ram"]))
    index = 0
    while times:
        rom.run(cpu, 1, until=0)
        if cpu.cycles > times[-1]:
            break
        while times[index] < cpu.cycles:
            index += 1
        check_step(f"step {index}, on the fast path", cpu, case["steps"][index], times[index])


def check_step(where: str, cpu: Cpu, step: list[Any], cycles: int) -> None:
    check(where, "pc", cpu.pc, step[0])
    check(where, "the accumulator", cpu.acc, step[1])
    check(where, "the carry", cpu.carry, step[2])
    check(where, "the registers", digits(cpu.registers), step[3].lower())
    check(where, "the cycles so far", cpu.cycles, cycles)


def check(where: str, what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise MismatchError(f"{where}: {what}: expected {wanted}, got {got}")


def digits(nibbles: list[int]) -> str:
    return bytes(nibbles).hex()[1::2]


def read_cases(path: str) -> Iterator[dict[str, Any]]:
    with open(path, "rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        while line := file.readline(LONGEST_CASE):
            if text := line.decode("utf-8-sig").strip():
                yield json.loads(text)


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or arguments[0].startswith("-"):
        print(__doc__, file=sys.stderr)
        return 2
    passed = total = 0
    try:
        for case in read_cases(arguments[0]):
            try:
                replay(case)
                passed += 1
            except MismatchError as error:
                print(f"case {case['name']}, {error}")
            total += 1
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError) as error:
        print(f"cannot read case {total + 1} of {arguments[0]}: {error!r}", file=sys.stderr)
        return 1
    print(f"{passed} of {total}")
    return 0 if passed == total > 0 else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
