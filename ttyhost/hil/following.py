"""A script under the debugger: its keys are typed, and each character is judged as it comes."""

from collections import deque

from ttyhost.errors import UsageError
from ttyhost.farend.judge import ANY, Fits, Wrong, judge, patterns_of, rows_of
from ttyhost.farend.paper import Paper
from ttyhost.hil.runner import SETTLE
from ttyhost.hil.script import WILDCARD, Script
from ttyhost.keys import escaped
from ttyhost.mcs4.emulator import Emulator
from ttyhost.options import Values, build
from ttyhost.terminals.wiring import TerminalOptions

LONGEST_SILENCE = 30  # seconds of the 4004's time, for a ROM that works and does not listen


class ScriptFollower:
    """Once it has told of a difference, or of the script's end, it does nothing until a restart."""

    def __init__(self, script: Script, emulator: Emulator, values: Values) -> None:
        self._script, self._emulator = script, emulator
        self._terminal = build(TerminalOptions, values)
        if not (profile := self._terminal.wiring().profile).speaks_ascii:
            raise UsageError(
                f"the debugger reads ASCII from the ROM's pin, and {script.name} is for "
                f"{profile.name}; record it with another --terminal"
            )
        self.restart()

    def restart(self) -> None:
        self._paper = Paper(self._terminal.wiring(), echoes=not self._terminal.no_echo)
        self._steps = deque(self._script.steps)  # the first is the one being judged
        self._keys = ""  # of that step, yet to be typed

    def follow(self, codes: bytes, *, is_parked: bool) -> str:
        machine = self._emulator.machine
        is_over = is_parked or machine.silence > LONGEST_SILENCE
        is_ready = machine.listening and (is_parked or machine.silence > SETTLE)
        if not self._steps or not (codes or is_over or is_ready):
            return ""
        self._paper.feed(codes)
        verdict = judge(self._steps[0], self._paper, is_over=is_over and not self._keys)
        if isinstance(verdict, Wrong):
            return self._differs(verdict.row, verdict.why or "the ROM has printed something else")
        if isinstance(verdict, Fits) and not self._keys and (is_ready or is_over):
            self._steps.popleft()
            if not self._steps:
                return f"All of {self._script.name} matches."
            self._paper.tear_off()
            self._keys, verdict = self._steps[0].keys, Fits()
        if self._keys and is_ready:
            key, self._keys = self._keys[0], self._keys[1:]
            self._paper.typed(key)
            self._emulator.type(key)
        elif is_over:
            why = "the ROM does not listen for a key" if self._keys else "the ROM has stopped short"
            return self._differs(verdict.row or 0, why)
        return ""

    def _differs(self, row: int, why: str) -> str:
        step = self._steps[0]
        self._steps.clear()
        expected = "".join(patterns_of(step, self._paper)[row : row + 1]).replace(ANY, WILDCARD)
        printed = "".join(rows_of(step, self._paper)[row : row + 1])
        number = step.lines[min(row, len(step.lines) - 1)]
        report = (
            f"{self._script.name}, line {number}: {why}.",
            f"  expected: {expected}",
            f"  printed:  {printed}",
        )
        return "\n".join(map(escaped, report))
