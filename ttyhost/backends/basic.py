"""The Tiny BASIC backend."""

import logging
import os
import random
import re
from itertools import zip_longest
from math import inf
from pathlib import Path
from string import ascii_uppercase
from textwrap import wrap

from ttyhost.backends.base import Backend, BackendFactory, CtrlC, OutputParser, Visitor, Wants
from ttyhost.backends.commands import COMMAND, Answer, Errands, errand_for, help_on
from ttyhost.backends.health import Health
from ttyhost.backends.options import BasicOptions
from ttyhost.errors import UsageError, quoted
from ttyhost.events import PROMPT, Event, Fault, Misprint, Notice, Rest
from ttyhost.keys import ENTER, MAX_ENTRY, Editor, escaped
from ttyhost.panel import MachineView
from ttyhost.tinybasic.library import built_in, read_program
from ttyhost.tinybasic.machine import Needs, TinyBasic, stop_text
from ttyhost.tinybasic.program import RANDOM, Program, Stop, word
from ttyhost.tinybasic.tape import TapeEditor
from ttyhost.tinybasic.translator import HotLines

log = logging.getLogger(__name__)

STEPS_A_SLICE = 1000  # about a quarter of a millisecond
FLAT_OUT = 5000  # slices in silence, after which a program rests between slices
REST = 0.02

_RESTING = "the program has long been silent, and is slowed until it prints or asks"
_SEEN = re.compile(r"[ -~\n]")  # what every terminal prints, and so what the pace holds back


class BasicBackend(Backend):
    """It has a `health` if it is locked."""

    def __init__(
        self,
        basic: TinyBasic,
        visitor: Visitor,
        options: BasicOptions,
        health: Health | None,
        errands: Errands,
    ) -> None:
        echo = not options.no_echo
        self._library = options.library or visitor.audience.own_library
        self._errands = errands
        self._answer: list[Event] = []  # to a command, and yet to be printed
        self._unexplained: tuple[Stop, int] | None = None
        self.ctrl_c = CtrlC.STARTS_OVER if health else CtrlC.BREAKS
        self._health = health
        self._entries = 0
        self._visitor = visitor
        self._basic = basic
        self._echo = echo
        self._may_rest = visitor.audience.shares_time  # if it has long been silent
        self._editor = (
            TapeEditor(echo=echo)
            if visitor.terminal.has_tape
            else Editor(echo=echo, erasers=visitor.terminal.erasers, keeps_form_feeds=True)
        )
        self._parser = OutputParser()
        self._silent_slices = 0
        self._has_told_of_rest = self._has_stopped = False
        self.wants = Wants.RUN

    def run(self) -> list[Event]:
        events = self._stop_notice()  # of the last slice, whose words have now been printed
        if self._answer:
            events, self._answer = events + self._answer, []
        if self._silent_slices > FLAT_OUT and not self._has_told_of_rest:
            self._has_told_of_rest = True
            events.append(Notice(_RESTING))
        events += self._parser.read(self._basic.run(STEPS_A_SLICE))
        if self._basic.needs is not Needs.TIME:
            self.wants = Wants.START_OVER if self._basic.needs is Needs.NOTHING else Wants.KEY
            self._silent_slices = 0
            return [*events, *self._parser.flush(), *self._stop_notice()]
        if any(isinstance(event, str) and _SEEN.search(event) for event in events):
            self._silent_slices = 0
        elif self._may_rest:
            self._silent_slices += 1
        return [*events, Rest(REST)] if self._silent_slices > FLAT_OUT else events

    def _stop_notice(self) -> list[Event]:
        if not self._basic.last_stop:
            return []
        stop, line_number = self._unexplained = self._basic.last_stop
        self._basic.last_stop = None
        if stop is Stop.BREAK:
            return []
        shown = stop_text(stop, line_number)
        message = f"{shown} means: {stop.meaning}"
        if self._health:
            name, self._has_stopped = self._visitor.choice or "the locked program", True
            self._health.stopped(message := f"{name} has stopped: {message}", self._entries)
            return [Fault(message)]
        if line_number and not self._visitor.audience.is_public:
            return [Misprint(message, shown=shown)]
        return [Notice(message)]

    def press(self, key: str) -> list[Event]:
        if self._basic.needs is Needs.KEY:
            self._basic.press(key)
            self._entries += 1
            self.wants = Wants.RUN
            if key == ENTER:
                return ["\n"]
            return [key] if self._echo and key >= " " else []
        if self._editor.ends_entry(key):
            entry = self._editor.take()
            if self._health and not _is_number(entry):
                return ["\nPLEASE TYPE A NUMBER.\n? " if entry.strip() else "\n? ", PROMPT]
            if self._basic.is_at_prompt and (found := COMMAND.fullmatch(entry)):
                self._obey((found[1] or found[3]).upper(), found[2] or "")
                return ["\n"]
            self._basic.enter(entry)
            self._entries += 1
            self.wants = Wants.RUN
            return ["\n"]
        return self._editor.press(key)

    def _obey(self, command: str, name: str) -> None:
        if command == "BYE":
            self.wants = Wants.LEAVE
            return
        if command == "HELP":
            stop, self._unexplained = self._unexplained, None
            self._take(help_on(stop))
            return
        errand = errand_for(command, name, self._library, self._basic.program)
        if isinstance(errand, Answer):
            self._take(errand)
        else:
            self.wants = Wants.WAKE
            self._errands.start(errand, self._finish_errand)

    def _finish_errand(self, answer: Answer) -> None:
        self._take(answer)
        self._visitor.wake()

    def _take(self, answer: Answer) -> None:
        if answer.notice:
            self._visitor.tell(Notice(answer.notice))
        if answer.program:
            self._basic.load(answer.program)
        self._basic.enter("")  # which brings the prompt again
        self._answer, self.wants = [self._visitor.terminal.filled(answer.words)], Wants.RUN

    def close(self) -> None:
        if self._health and not self._has_stopped and self.wants is not Wants.RUN:
            self._health.ran_soundly(self._entries if self.wants is Wants.KEY else inf)

    def interrupt(self) -> list[Event]:
        # An errand is seen through, so that nobody can queue many, or miss an answer.
        if self.wants is Wants.WAKE or self._answer:
            return []
        self._editor.take()
        self._parser.flush()
        self._basic.interrupt()
        self.wants = Wants.RUN
        return []

    def inspect(self) -> MachineView:
        if self._health:  # its variables, or its lines, may hold the answer
            return MachineView("Tiny BASIC", remark="The program is locked.")
        if self._basic.most_output > 1:
            return MachineView("Tiny BASIC", remark="It runs ahead of the paper on this line.")
        (number, text), words = self._basic.line, self._basic.memory.words
        first, *rest = wrap(escaped(text), 32, max_lines=2, placeholder="...") or ["at the prompt"]
        values = " ".join(f"{n}={words[ord(n)]}" for n in ascii_uppercase if words[ord(n)])
        rows = wrap(values, 32) or ["all are 0"]
        labelled = [(f"{number or ''}", first), ("", "".join(rest))]
        return MachineView("Tiny BASIC", [*labelled, *zip_longest(["A to Z"], rows, fillvalue="")])


def _is_number(entry: str) -> bool:
    """BASIC would take any expression, several at once, and a number that wraps."""
    return bool(re.fullmatch(r" *[+-]?[0-9]+ *", entry)) and abs(int(entry)) <= 32_767


def prepare(options: BasicOptions) -> BackendFactory:
    for entry in options.type:
        if len(entry) > MAX_ENTRY or not entry.replace("\f", "").isprintable():
            raise UsageError(
                f"--type {quoted(entry)} is not one line of at most {MAX_ENTRY} characters"
            )
    program = _load(options.program) if options.program else Program()
    script = options.type or (("RUN",) if options.program else ())
    if options.locked and not any(script):
        raise UsageError(
            "--locked needs something to run; give --program, or write locked = false on that line"
        )
    if options.library and os.path.lexists(options.library) and not os.path.isdir(options.library):
        raise UsageError(f"--library {options.library} is not a folder; choose another name")
    hot, locked, health, errands = HotLines(), options.locked, Health(), Errands()

    def start(visitor: Visitor) -> BasicBackend:
        basic = TinyBasic(
            program, script, None if visitor.audience.is_on_show else hot, locked=locked
        )
        basic.listed = visitor.terminal.listed
        if visitor.audience.is_on_show:
            basic.most_output = 1
        if options.seed:
            seed = random.getrandbits(16) if options.seed == "random" else int(options.seed)
            basic.memory.words[RANDOM] = word(seed)
        return BasicBackend(basic, visitor, options, health if locked else None, errands)

    return BackendFactory(
        start,
        loaded=frozenset(program.lines.items()),
        resources=(health if locked else errands,),
        starts_afresh=locked,
    )


def _load(path: Path) -> Program:
    if os.path.isdir(path.parent) and not os.path.isfile(path):
        path = built_in().get(path.name.lower(), path)
    program, note = read_program(path)
    if note:
        log.warning("%s: %s", path, note)
    return program
