"""The game as steps: what the original prints is what a device must."""

from collections.abc import Iterable

from ttyhost.dialogue.game import Dialogue
from ttyhost.events import BOARD, Event
from ttyhost.farend.judge import PAGE, Step, rows_of
from ttyhost.farend.paper import Paper


def pattern_of(events: Iterable[Event]) -> str:
    """Pittman's listing and our firmware can each be made to send a form feed before a board."""
    return "".join(e if isinstance(e, str) else PAGE * (e is BOARD) for e in events)


def step_for(dialogue: Dialogue, entry: str) -> Step:
    return Step(entry, "\n" + pattern_of(dialogue.enter(entry)))


def cut_to(opening: Step, paper: Paper) -> None:
    """Rows above the game's own, such as RUN or a serial server's greeting, are not its."""
    rows = paper.text.split("\n")
    wanted = paper.as_printed(opening.reply).count("\n")
    if len(rows_of(opening, paper)) - 1 > wanted:
        paper.cut(sum(len(row) + 1 for row in rows[:-wanted]))
