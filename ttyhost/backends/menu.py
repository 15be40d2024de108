"""A backend that offers others, and hands its visitor over to the one that is chosen."""

from collections.abc import Sequence
from textwrap import fill
from typing import TypeAlias

from ttyhost.backends.base import Backend, BackendFactory, Visitor, Wants
from ttyhost.backends.options import MenuEntry
from ttyhost.events import PROMPT, Event
from ttyhost.keys import ENTER, Editor
from ttyhost.panel import MachineView

QUESTION = "WHICH? "

Entries: TypeAlias = Sequence[tuple[MenuEntry, BackendFactory]]


class Menu(Backend):
    def __init__(self, entries: Entries, visitor: Visitor, *, echo: bool) -> None:
        self.wants = Wants.RUN
        self._entries = {str(number): entry for number, entry in enumerate(entries, 1)}
        self._visitor = visitor
        self._editor = Editor(echo=echo)

    def run(self) -> list[Event]:
        self.wants = Wants.KEY
        indent = len(f"{len(self._entries)}. ")
        rows = (
            fill(
                entry.title,
                self._visitor.terminal.row_length,
                initial_indent=f"{number}. ".rjust(indent),
                subsequent_indent=" " * indent,
            )
            for number, (entry, _) in self._entries.items()
        )
        return ["\n".join([*rows, QUESTION]), PROMPT]

    def press(self, key: str) -> list[Event]:
        if key != ENTER:
            return self._editor.press(key)
        answer = self._editor.take().strip()
        terminal = self._visitor.terminal
        if chosen := self._entries.get(answer.removesuffix(".").lstrip("0")):
            entry, factory = chosen
            self._visitor.switch_to(entry.title, factory)
            return ["\n", terminal.filled(entry.welcome)]
        hint = terminal.filled(f"PLEASE TYPE A NUMBER FROM 1 TO {len(self._entries)}.")
        return [f"\n{hint}" if answer else "\n", QUESTION, PROMPT]

    def inspect(self) -> MachineView:
        return MachineView(strategy="")


def prepare(entries: Entries, *, echo: bool) -> BackendFactory:
    factories = [factory for _, factory in entries]
    return BackendFactory(
        lambda visitor: Menu(entries, visitor, echo=echo),
        loaded=tuple(factory.loaded for factory in factories),
        resources=tuple(dict.fromkeys(each for f in factories for each in f.resources)),
        starts_afresh=True,
    )
