"""Counts the lines that 4004s run, and the ways that they branch.

with Coverage() as coverage:
    ...  # every machine that starts meanwhile is counted, in any thread
print(coverage.report())
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Self, TypeAlias

from ttyhost.errors import UsageError
from ttyhost.mcs4.cpu import Passes
from ttyhost.mcs4.disassembler import SourceMap
from ttyhost.mcs4.opcodes import Instruction, decode
from ttyhost.mcs4.translator import Rom

Line: TypeAlias = tuple[Path, int]
# A JCN or ISZ: its line and the macro calls that led to it, and which repetition of those it is.
Branch: TypeAlias = tuple[tuple[Line, ...], int]
Runs: TypeAlias = Counter[tuple[Instruction, int]]  # by instruction, and where it led
Tally: TypeAlias = tuple[bytes, SourceMap, Path, Passes]  # a ROM, its folder, and its counts

_switched_on: list["Coverage"] = []


def passes_for(rom: Rom) -> Passes | None:
    """The `Cpu.passes` for a machine that starts now."""
    if not _switched_on:
        return None
    if not rom.source.origins:
        raise UsageError("coverage counts lines of source, and an image has none; give the .asm")
    known, new = _switched_on[-1].passes, Passes(int)
    passes = known.setdefault((rom.image, Path.cwd(), *rom.source.origins.items()), new)
    for coverage in _switched_on if passes is new else ():
        coverage.tallies.append((rom.image, rom.source, Path.cwd(), passes))
    return passes


def _runs_in(passes: Passes) -> Runs:
    runs = Runs()
    for stretch, times in passes.copy().items():  # a machine may be running in another thread
        if isinstance(stretch, frozenset):
            runs.update(dict.fromkeys(stretch, times))
        else:
            loop, *counts = stretch
            for instruction, destination, laps in loop.runs(*counts):
                runs[instruction, destination] += laps * times
    return runs


class Coverage:
    """ROMs that share a file of source, such as the builds of one program, are summed."""

    def __init__(self) -> None:
        self.tallies: list[Tally] = []  # another process's may be added
        self.passes: dict[object, Passes] = {}  # by ROM

    def __enter__(self) -> Self:
        _switched_on.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _switched_on.remove(self)

    def lcov(self) -> str:
        """A tracefile for `genhtml`. A branch's way 0 is the jump, and way 1 goes straight on."""
        totals, rows = self._totals(), []
        for path, group in groupby(sorted(totals.lines), lambda line: line[0]):
            lines = {number: totals.lines[path, number] for _, number in group}
            branches = sorted(branch for branch in totals.branches if branch[0][0][0] == path)
            rows += ["TN:", f"SF:{path}"]
            for (_, number), copies in groupby(branches, lambda branch: branch[0][0]):
                for block, ways in enumerate(totals.branches[copy] for copy in copies):
                    for way, times in enumerate(ways):
                        rows.append(f"BRDA:{number},{block},{way},{times if any(ways) else '-'}")
            taken = [times > 0 for branch in branches for times in totals.branches[branch]]
            rows += [f"BRF:{len(taken)}", f"BRH:{sum(taken)}"]
            rows += [f"DA:{number},{times}" for number, times in lines.items()]
            rows += [f"LF:{len(lines)}", f"LH:{sum(map(bool, lines.values()))}", "end_of_record"]
        return "\n".join([*rows, ""])

    def report(self) -> str:
        """A row for each label with something missed, and then the totals."""
        totals = self._totals()
        # A `rept` repeats what was missed.
        missed = {label: ", ".join(dict.fromkeys(totals.missed(label))) for label in totals.cycles}
        table = [(n[1], f"{totals.cycles[n]:,}", text) for n, text in missed.items() if text]
        table = [("label", "cycles", "missed"), *table] if table else []
        width = max((len(name) for name, _, _ in table), default=0)
        rows = [f"{name:{width}}  {cycles:>13}  {text}" for name, cycles, text in table]
        ways = [times for pair in totals.branches.values() for times in pair]
        rows.append(
            f"{sum(map(bool, totals.lines.values())):,} of {len(totals.lines):,} lines and "
            f"{sum(map(bool, ways)):,} of {len(ways):,} branches were covered."
        )
        return "\n".join([*rows, ""])

    def _totals(self) -> "_Totals":
        totals = _Totals()
        for image, source, folder, passes in self.tallies:
            totals.add(image, source, folder, _runs_in(passes))
        if not totals.lines:
            raise UsageError("there is no coverage, since no source ran on the emulated 4004")
        return totals


class _Totals:
    """A label is known by its file and its name, and reaches to the next label."""

    def __init__(self) -> None:
        self.lines: Counter[Line] = Counter()
        self.branches: dict[Branch, list[int]] = defaultdict(lambda: [0, 0])
        self.cycles: Counter[tuple[Path, str]] = Counter()
        self._parts: dict[tuple[Path, str], set[tuple[Line, Branch | None]]] = defaultdict(set)

    def add(self, image: bytes, source: SourceMap, folder: Path, runs: Runs) -> None:
        times_run: Counter[Instruction] = Counter()  # what WPM wrote is another instruction
        for (instruction, _), times in runs.items():
            times_run[instruction] += times
        copies: Counter[tuple[Line, ...]] = Counter()
        calls: dict[tuple[Line, ...], int] = {}  # each ran as often as its busiest instruction
        files = {path for origin in source.origins.values() for path, _ in origin.lines}
        real = {path: (folder / path).resolve() for path in files}
        labels: dict[str, tuple[Path, str]] = {}
        for address, origin in sorted(source.origins.items()):
            if not (lines := tuple((real[path], number) for path, number in origin.lines)):
                continue
            times = times_run[instruction := decode(image, address)]
            name = source.label_of(address).partition("+")[0] or "(start)"
            label = labels.setdefault(name, (lines[-1][0], name))
            self.cycles[label] += times * instruction.opcode.cycles
            self.lines[lines[0]] += times
            self._parts[label].update((line, None) for line in lines)
            for call in (lines[n:] for n in range(1, len(lines))):
                calls[call] = max(calls.get(call, 0), times)
            if _has_two_ways(instruction):
                branch, straight = (lines, copies[lines]), runs[instruction, instruction.following]
                copies[lines] += 1
                self.branches[branch][0] += times - straight
                self.branches[branch][1] += straight
                self._parts[label].add((lines[0], branch))
        for call, times in calls.items():
            self.lines[call[0]] += times

    def missed(self, label: tuple[Path, str]) -> Iterator[str]:
        """Such as `nim.asm:12` and `nim.asm:30 never jumps`."""
        for line, branch in sorted(self._parts[label], key=lambda part: (part[0], part[1] or ())):
            if not self.lines[line]:
                yield from [] if branch else [_place(line)]
            elif branch and not all(ways := self.branches[branch]):
                fault = "always jumps" if ways[0] else "never jumps" if ways[1] else "never runs"
                yield f"{' from '.join(map(_place, branch[0]))} {fault}"


def _has_two_ways(instruction: Instruction) -> bool:
    name, values = instruction.opcode.name, instruction.values
    is_conditional = name == "ISZ" or (name == "JCN" and values[0] & 7 != 0)
    return is_conditional and values[1] != instruction.following


def _place(line: Line) -> str:
    return f"{line[0].name}:{line[1]}"
