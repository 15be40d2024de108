"""A shared board's visitors: who has it, who waits for it, and what each is told."""

import asyncio
import re
from collections.abc import Callable
from enum import Enum, auto

from ttyhost.backends.base import Backend, OutputParser, Visitor, Wants
from ttyhost.backends.device.operator import LONGEST_THOUGHT
from ttyhost.dialogue.wordings import QUESTION_MARK
from ttyhost.events import Event, Fault, Misprint, Verbatim
from ttyhost.keys import BELL, ENTER, ERASERS, NUL, XOFF, XON
from ttyhost.panel import MachineView

LONGEST_QUEUE = 100
MOST_UNPRINTED = 16_384  # characters that the board has sent and the terminal has not yet taken
CHARACTERS_A_SLICE = 256  # characters

# Tiny BASIC's INPUT takes any expression, and USR in one can write to any address.
_PLAYING_KEYS = "0123456789 " + ERASERS + ENTER

NOT_ANSWERING = "THE BOARD IS NOT ANSWERING. A GAME WILL BEGIN WHEN IT DOES."
NOT_STARTED_OVER = "THE LAST GAME MAY STILL BE ON THE BOARD. RESET IT, OR PLAY ON.\n? "

# Our firmware can mark prompts with XON and boards with a form feed. Every board is made to.
_PROMPT = re.compile(re.escape(QUESTION_MARK) + r"\Z")
_GRID = re.compile(r"(?<=\n\n)(?= )")


class BoardQueue:
    """`changed` is called when a visitor has something for the board to do."""

    def __init__(self, turn: float, changed: Callable[[], None]) -> None:
        self.holder: DeviceBackend | None = None
        self.waiting: list[DeviceBackend] = []
        self.newcomers: list[
            DeviceBackend
        ] = []  # seated, even if only for a moment, and owed a banner
        self.changed = changed
        self._turn = turn
        self._timer: asyncio.TimerHandle | None = None  # runs while the holder keeps others waiting

    def join(self, visit: "DeviceBackend") -> None:
        if len(self.waiting) >= LONGEST_QUEUE:
            visit.set_aside("THE BOARD IS IN USE, AND THE QUEUE IS FULL.")
        else:
            self.waiting.append(visit)
            self._move_up()

    def leave(self, visit: "DeviceBackend") -> None:
        if visit in self.newcomers:
            self.newcomers.remove(visit)
        if visit is self.holder:
            self._seat(None)
        elif visit in self.waiting:
            self.waiting.remove(visit)
        self._move_up()

    def start_over(self, visit: "DeviceBackend") -> None:
        visit.seated()
        if visit not in self.newcomers:
            self.newcomers.append(visit)
        self.changed()

    def _move_up(self) -> None:
        while self.waiting and (not self.holder or self.holder.may_be_absent):
            if self.holder:
                self.holder.set_aside("")
            self._seat(self.waiting.pop(0))
        for place, visit in enumerate(self.waiting, 1):
            visit.queued(place)
        if not self.waiting:
            self._stop_timer()
        elif self._turn and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(self._turn, self._end_turn)
        self.changed()

    def _seat(self, visit: "DeviceBackend | None") -> None:
        self._stop_timer()
        self.holder = visit
        if visit:
            self.start_over(visit)

    def _end_turn(self) -> None:
        if holder := self.holder:
            holder.set_aside("OTHERS ARE WAITING, SO YOUR TURN IS OVER.")
            self.leave(holder)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None


class _State(Enum):
    QUEUED = auto()
    BUSY = auto()  # it has the board, which is starting over or answering a key
    AT_PROMPT = auto()
    STRANDED = auto()  # it has the board, which is not answering
    UNTOUCHED = auto()  # it gave way to another, and joins the queue again at any key
    SENT_AWAY = auto()  # it was told to, and joins the queue again at Enter


_WANTS = {_State.QUEUED: Wants.QUEUED, _State.BUSY: Wants.WAKE}


class DeviceBackend(Backend):
    """The device backend's adapter: one visitor's keys for the board, and its words for them."""

    always_echoes = True
    longest_pause = LONGEST_THOUGHT

    def __init__(
        self, queue: BoardQueue, visitor: Visitor, *, any_key: bool, strategy: str
    ) -> None:
        self._view = MachineView("A real board", (), "Only its wire can be seen.", strategy)
        self.may_only_play = visitor.audience.is_public and not any_key
        self.key = ""  # pressed, and not yet typed at the board
        self.is_watching = False  # whether it is shown what the board prints
        self._queue = queue
        self._visitor = visitor
        self._state = _State.QUEUED
        self._place = 0
        self._told_of_trouble = self._has_overflowed = self._has_misprinted = False
        self._unprinted = ""
        self._tail = "\n"  # the last two characters that were added to it
        self._faults: list[Event] = []
        self._parser = OutputParser(feeds_mark_boards=True)
        queue.join(self)

    # For the session.

    def inspect(self) -> MachineView:
        return self._view

    @property
    def wants(self) -> Wants:  # type: ignore[override]
        return Wants.RUN if self._unprinted else _WANTS.get(self._state, Wants.KEY)

    def run(self) -> list[Event]:
        text, self._unprinted = (
            self._unprinted[:CHARACTERS_A_SLICE],
            self._unprinted[CHARACTERS_A_SLICE:],
        )
        faults, self._faults = self._faults, []
        if self._visitor.audience.hears_wire:
            return [*faults, Verbatim(text.encode("latin-1"))]
        return [*faults, *self._parser.read(text)]

    def press(self, key: str) -> list[Event]:
        if key in NUL + XON + XOFF:  # an XOFF would stop the board for the next visitor too
            return []
        if self.may_only_play and key not in _PLAYING_KEYS:
            return [BELL]
        if self._state is _State.AT_PROMPT:
            self.key, self._state = key, _State.BUSY
            self._queue.changed()
        elif self._state is _State.UNTOUCHED:
            self.key = key
            self._rejoin()
        elif self._state is _State.SENT_AWAY and key == ENTER:
            self._rejoin()
        return []

    def interrupt(self) -> list[Event]:
        self.key, self._unprinted, self._tail = "", "", "\n"
        self._parser.flush()
        if self._state is _State.QUEUED:
            place, self._place = self._place, 0
            self.queued(place)
        elif self is self._queue.holder:
            self._told_of_trouble = False
            self._queue.start_over(self)
        else:
            self._rejoin()
        return []

    def close(self) -> None:
        self.is_watching = False
        self._queue.leave(self)

    # For the queue.

    @property
    def may_be_absent(self) -> bool:
        return self._visitor.may_be_absent

    def queued(self, place: int) -> None:
        if place != self._place:
            start = "" if self._place else "THE BOARD IS IN USE. "
            self._state, self._place = _State.QUEUED, place
            self._say(f"{start}YOU ARE NUMBER {place} IN THE QUEUE.")

    def seated(self) -> None:
        self._state, self._place, self.is_watching = _State.BUSY, 0, False

    def set_aside(self, notice: str) -> None:
        self._state = _State.SENT_AWAY if notice else _State.UNTOUCHED
        if notice:
            self.key, self.is_watching = "", False
            if self._visitor.audience.is_test:  # which is told nothing on its paper
                self.note_fault(notice.capitalize())
            self._say(f"{notice}\nPRESS RETURN TO TRY AGAIN.")
        self._wake()

    # For the board.

    def begin(self, opening: str | None, codes: bytes) -> None:
        """There is no `opening` if the board cannot be started over."""
        self.is_watching = True
        self._told_of_trouble = self._has_overflowed = False
        if self._state is _State.STRANDED:
            self._state = _State.BUSY
        self._start_row()
        if opening:
            self.show(opening, codes)
        elif not self._visitor.audience.is_test:
            self.show(NOT_STARTED_OVER)

    def show(self, text: str, codes: bytes = b"") -> None:
        """The board sent the text as those `codes`."""
        if len(self._unprinted) < MOST_UNPRINTED and self._visitor.audience.hears_wire:
            self._unprinted += codes.decode("latin-1")
            self._wake()
        elif len(self._unprinted) < MOST_UNPRINTED:
            tail, text = self._tail, self._tail + text
            self._tail = text[-2:]
            self._unprinted += _PROMPT.sub(QUESTION_MARK + XON, _GRID.sub("\f", text))[len(tail) :]
            self._wake()
        elif not self._has_overflowed:
            self._has_overflowed = True
            self._faults.append(Fault("the board prints without end; some of that is dropped"))

    def board_is_listening(self) -> None:
        if self._state is _State.BUSY:
            self._state = _State.AT_PROMPT
            self._wake()

    def note_fault(self, message: str) -> None:
        self._visitor.tell(Fault(message, is_logged=True))

    def note_misprint(self, message: str) -> None:
        if not self._visitor.audience.is_public and not self._has_misprinted:
            self._has_misprinted = True
            self._visitor.tell(Misprint(message))

    def board_is_down(self, why: str) -> None:
        if self is self._queue.holder:
            self.key, self._state, self.is_watching = "", _State.STRANDED, False
        if not self._told_of_trouble:
            self._told_of_trouble = True
            self.note_fault(why)
            self._say(NOT_ANSWERING)
        self._wake()

    def _rejoin(self) -> None:
        self._queue.leave(self)
        self.is_watching = False
        self._queue.join(self)

    def _say(self, sentence: str) -> None:
        if not self._visitor.audience.is_test:
            self._start_row()
            self.show(f"{sentence}\n")

    def _start_row(self) -> None:
        if not self._tail.endswith("\n"):
            self.show("\n")

    def _wake(self) -> None:
        # Not at once, since the session might then change the queue while it is being walked.
        asyncio.get_running_loop().call_soon(lambda: self._visitor.wake())
