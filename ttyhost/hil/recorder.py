"""Writes a sitting down as a script: each key as the backend takes it, and all that it says."""

import logging
from collections.abc import Sequence

from ttyhost.backends.base import Backend, OutputParser, Wants
from ttyhost.events import Escape, Event, Rest, Signal, Verbatim
from ttyhost.farend.judge import Step
from ttyhost.farend.paper import MOST_KEPT, Paper
from ttyhost.hil.script import LARGEST_SCRIPT, entry_line, paper_lines
from ttyhost.keys import CTRL_C, ENTER, without_parity
from ttyhost.panel import MachineView
from ttyhost.terminals.printer import Printer
from ttyhost.terminals.wiring import TerminalOptions

log = logging.getLogger(__name__)

_LAST_SLICES = 2000  # for a machine to finish the reply in which its visitor left
_HOLD = 300  # silent slices, after which a machine that is working may have a key
_ROOM = LARGEST_SCRIPT - 10_000  # the rest is for the options


class Recorder:
    """The paper is a plain terminal's, whatever the visitor sits at, as a board's wire gives it."""

    def __init__(self, options: TerminalOptions) -> None:
        self.lines: list[str] = []
        wiring = options.wiring()
        self._printer, self._paper = Printer(wiring), Paper(wiring, echoes=not options.no_echo)
        self._answer_from = self._size = 0  # in the paper, of the latest key; of the lines
        self._has_stopped = False

    @property
    def is_in_reply(self) -> bool:
        """An entry ends at Enter, or at a key that brings more than an echo."""
        answer = self._paper.text[self._answer_from :]
        return self._paper.keys[-1:] in ("", ENTER) or len(answer) > 1 or answer == "\n"

    def pressed(self, key: str) -> None:
        if self.is_in_reply or key == CTRL_C:
            self._end_entry()
        self._paper.typed(key)
        self._answer_from = len(self._paper.text)

    def said(self, events: Sequence[Event]) -> None:
        paper = self._paper
        for event in () if self._has_stopped else events:
            if isinstance(event, str):
                paper.feed(self._printer.text(event))
            elif isinstance(event, Signal | Escape | Verbatim):
                paper.feed(self._printer.signal(event))
        if len(paper.keys) + len(paper.text) + paper.text.count("\n") >= MOST_KEPT:
            self._stop(f"a reply may have {MOST_KEPT:,} bytes at most")

    def finish(self, *, is_whole: bool) -> None:
        if is_whole:
            self._end_entry()
        self._stop("" if is_whole else "the last reply had not ended")

    def _end_entry(self) -> None:
        keys = self._paper.keys
        lines = [entry_line(keys)] if keys else []
        lines += paper_lines(Step(keys, "", has_enter=False), self._paper)
        self._size += sum(len(line) + 1 for line in lines)
        if self._size > _ROOM:
            self._stop(f"a script may have {LARGEST_SCRIPT:,} bytes at most")
        elif not self._has_stopped:
            self.lines += lines
        self._paper.tear_off()

    def _stop(self, reason: str) -> None:
        if reason and not self._has_stopped:
            log.warning("the script ends with the last whole reply: %s", reason)
        self._has_stopped = True


class Recorded(Backend):
    """A backend with a recorder listening. Here keys and replies are in order, even typed ahead.

    The recorder hears the codes of a ROM or a board, and the visitor gets them tidied as usual.
    """

    def __init__(self, backend: Backend, recorder: Recorder) -> None:
        self._backend = backend
        self._recorder = recorder
        self._parser = OutputParser()
        self._hold = _HOLD
        self.ctrl_c, self.always_echoes = backend.ctrl_c, backend.always_echoes
        self.longest_pause = backend.longest_pause

    @property
    def wants(self) -> Wants:  # type: ignore[override]
        """A ROM may look for keys as it works. They wait for it to finish, as in a replay."""
        wants = self._backend.wants
        is_held = wants is Wants.KEY_OR_RUN and self._hold > 0 and self._recorder.is_in_reply
        return Wants.RUN if is_held else wants

    def run(self) -> Sequence[Event]:
        events = self._backend.run()
        if any(isinstance(event, Rest) for event in events):  # in real time, a wait would be felt
            self._hold = 0
        else:
            self._hold = _HOLD if events else self._hold - 1
        return self._passed_on(events)

    def press(self, key: str) -> Sequence[Event]:
        self._hold = _HOLD
        self._recorder.pressed(key)
        return self._passed_on(self._backend.press(key))

    def interrupt(self) -> Sequence[Event]:
        self._recorder.pressed(CTRL_C)
        self._recorder.said(["\n"])  # the session's own
        return self._passed_on(self._backend.interrupt())

    def inspect(self) -> MachineView:
        return self._backend.inspect()

    def close(self) -> None:
        for _ in range(_LAST_SLICES):
            if self.wants is Wants.RUN:
                self.run()
        self._recorder.finish(is_whole=self.wants not in (Wants.RUN, Wants.WAKE))
        self._backend.close()

    def _passed_on(self, events: Sequence[Event]) -> Sequence[Event]:
        self._recorder.said(events)
        tidied: list[Event] = []
        for event in events:
            if isinstance(event, Verbatim):
                tidied += self._parser.read(without_parity(event.codes))
            else:
                tidied.append(event)
        return tidied if self._backend.wants is Wants.RUN else tidied + self._parser.flush()
