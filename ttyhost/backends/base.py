"""What a session needs of a backend, and how events are read out of what a machine prints."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from ttyhost.dialogue.wordings import WORDINGS
from ttyhost.events import BOARD, ERASE, FORM_FEED, PROMPT, Escape, Event, Result, SessionEvent
from ttyhost.keys import ESCAPE_SEQUENCE, NUL, RUBOUT, UNFINISHED_SEQUENCE, XON
from ttyhost.panel import MachineView
from ttyhost.terminals.profiles import Profile

_SIGNAL = re.compile(rf"(\x08 \x08|\x11|\f|{ESCAPE_SEQUENCE})")
_UNFINISHED = re.compile(rf"(?:\r|\x08 ?|{UNFINISHED_SEQUENCE})\Z")
_RESULTS = {
    verdict.rstrip("\n"): Result(winner)
    for wording in WORDINGS.values()
    for verdict, winner in ((wording.you_win, "X"), (wording.i_win, "O"), (wording.draw, None))
}
_LONGER_THAN_A_VERDICT = 16
_SIGNALS: dict[str, Event] = {"\b \b": ERASE, XON: PROMPT}


class Wants(Enum):
    """What a backend needs before it can go on. To wait for a time, it gives a `Rest` event."""

    RUN = auto()  # `run` has work to do
    KEY = auto()
    KEY_OR_RUN = auto()  # it is working, and would take a key
    WAKE = auto()  # it waits for I/O, and will wake its session
    QUEUED = auto()  # the same, but it waits in a queue, which is no fault of its visitor's
    START_OVER = auto()  # it has ended, and its session should begin afresh
    LEAVE = auto()  # its visitor has said goodbye
    NOTHING = auto()  # it has halted


KEY_WANTED = (Wants.KEY, Wants.KEY_OR_RUN)
RUN_WANTED = (Wants.RUN, Wants.KEY_OR_RUN)


@dataclass(frozen=True, kw_only=True)
class Audience:
    """Who sits at a line, as far as it changes what a backend does."""

    is_public: bool = False  # it may be a stranger, and not the operator at `play` or a test
    shares_time: bool = False  # other lines may want it, and this one would gain little from it
    is_test: bool = False  # it gets only the machine's words, and no notice of ttyhost's
    hears_wire: bool = False  # it gets the codes of a ROM or a board just as they were sent
    types_at_any_moment: bool = False  # of a ROM's polling, and not at the kindest one
    is_on_show: bool = False  # on a panel, so its machine keeps in step with the paper
    own_library: Path | None = None  # for BASIC's SAVE, if the line has none


class Visitor(Protocol):
    """What a backend knows of its session."""

    @property
    def may_be_absent(self) -> bool:
        """Whether this is a public line on which no key has been pressed."""

    @property
    def audience(self) -> Audience: ...

    @property
    def terminal(self) -> Profile:
        """What it types on."""

    def switch_to(self, title: str, backend: "BackendFactory") -> None:
        """Close the caller and start that, until the session starts over."""

    @property
    def tell(self) -> Callable[[SessionEvent], None]:
        """Passes on what cannot wait until the backend is next run."""

    choice: str | None  # its title, if it was picked from a menu
    wake: Callable[[], None]  # says that the backend wants something else, of its own accord


class CtrlC(Enum):
    """What Ctrl-C means to a backend."""

    STARTS_OVER = auto()
    BREAKS = auto()
    IS_A_KEY = auto()  # and so is every other byte, line feeds and escapes included


class Backend:
    """One visitor's machine. No call runs for much more than a millisecond, or waits for I/O.

    This one has halted.
    """

    wants = Wants.NOTHING
    ctrl_c = CtrlC.STARTS_OVER
    always_echoes = False  # whether it cannot be told not to
    longest_pause = 0.0  # the seconds of silence in one reply

    def run(self) -> Sequence[Event]:
        """Do a bounded amount of work. Called only while it wants a turn."""
        return ()

    def press(self, key: str) -> Sequence[Event]:
        """Take one key. Called only while it wants one."""
        return ()

    def interrupt(self) -> Sequence[Event]:
        """Answer Ctrl-C or a BREAK. The session has begun a new row."""
        return ()

    def inspect(self) -> MachineView:
        """What a panel shows of it."""
        return MachineView()

    def close(self) -> None:
        """Give up whatever it holds. This is the last call."""


class SharedResource:
    """What a backend's visitors share, such as a file or a board. Each line opens and closes it."""

    name = ""  # the same for all lines that are to share it

    def troubles(self) -> list[str]:
        """Why a visitor would not find it working."""
        return []

    def reloaded(self) -> None:
        """The operator has asked for a reload, which leaves its line as it is."""

    def take_over_from(self, other: "SharedResource") -> None:
        """That is one which its line had before a reload changed it."""

    async def open(self) -> None:
        """Take hold of it, or raise `TtyhostError`."""

    def status(self) -> dict[str, object] | None:
        return None

    async def close(self) -> None:
        """Called once for each call of `open`, even one that failed."""


@dataclass(frozen=True)
class BackendFactory:
    """A backend's options, checked and with their files loaded, ready for any visitor."""

    start: Callable[[Visitor], Backend]
    loaded: object = None  # what its files held, so that a change in them can be seen
    resources: tuple[SharedResource, ...] = ()
    starts_afresh: bool = False  # whether to start over is to call `start` again, not `interrupt`


class OutputParser:
    """Reads events out of the characters that a ROM, a BASIC program or a board prints.

    A form feed means only that a board follows if `feeds_mark_boards`. A line feed alone is a
    whole new line.
    """

    def __init__(self, *, feeds_mark_boards: bool = False) -> None:
        self.row = ""  # how the unfinished one begins, in case it is a verdict
        self._held = ""
        self._form_feed = BOARD if feeds_mark_boards else FORM_FEED

    def read(self, text: str) -> list[Event]:
        """The events in `text`, holding back an ending whose meaning is not yet known."""
        pieces = _SIGNAL.split(self._held + text.replace(NUL, "").replace(RUBOUT, ""))
        unfinished = _UNFINISHED.search(pieces[-1])
        self._held = unfinished[0] if unfinished else ""
        pieces[-1] = pieces[-1].removesuffix(self._held)
        events: list[Event] = []
        for at, piece in enumerate(pieces):
            if at % 2:
                events.append(self._signal(piece))
            elif piece:
                events.append(piece := piece.replace("\r\n", "\n"))
                *rows, last = (self.row + piece).split("\n")
                events += [_RESULTS[row] for row in rows if row in _RESULTS]
                self.row = last[:_LONGER_THAN_A_VERDICT]
        return events

    def flush(self) -> list[Event]:
        """Give up waiting for the rest of what is held."""
        held, self._held = self._held, ""
        return [held] if held and held[0] != "\x1b" else []

    def _signal(self, piece: str) -> Event:
        return self._form_feed if piece == "\f" else _SIGNALS.get(piece) or Escape(piece)
