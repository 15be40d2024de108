"""What becomes of all that a backend says: words to the output queue, and news to observers."""

from collections.abc import Callable, Sequence
from typing import get_args

from ttyhost.daemon.clocks import RestClock
from ttyhost.daemon.output import OutputQueue
from ttyhost.events import Event, Output, Pause, Rest, SessionEvent, Verbatim
from ttyhost.keys import ENTER, without_parity
from ttyhost.terminals.printer import LAST_LOOK, Muting, Redraw

_OUTPUTS = frozenset(get_args(Output))


class Printout:
    """Mutes an unwanted echo or an aborted reply, and redraws the screen for --home."""

    def __init__(self, queue: OutputQueue, tell: Callable[[SessionEvent], None]) -> None:
        self.queue = queue
        self.muting = Muting()
        self.rest = RestClock()
        self.awaits_reply = False  # set it, and the backend's next new row clears it
        self._tell = tell
        self._cps = queue.wiring.cps
        self._redraw = Redraw(paced=bool(self._cps)) if queue.wiring.home else None

    def add(self, events: Sequence[Event], now: float) -> None:
        outputs: Sequence[Output] = events  # type: ignore[assignment]
        if not _OUTPUTS.issuperset(map(type, events)):
            outputs = [event for event in events if isinstance(event, Output)]
            for event in events:
                if isinstance(event, Rest):
                    self.rest.owe(event.seconds, now)
                elif not isinstance(event, Output):
                    self._tell(event)
        if self.awaits_reply:
            self.awaits_reply = not any(map(_ends_a_row, outputs))
        if self.muting.is_on:
            if self.muting.is_aborting and self._cps:  # or nothing would hold the backend back
                length = sum(len(output) for output in outputs if isinstance(output, str))
                self.rest.owe(length / self._cps, now)
            outputs = [kept for output in outputs if (kept := self.muting.filter(output))]
        if self._redraw:
            outputs = [piece for output in outputs for piece in self._redraw.expand(output)]
        self.queue.add(outputs, now)

    def cut(self, now: float) -> None:
        self.queue.cut(now)
        self.rest.forgive()
        self.muting = Muting()
        if self._redraw:
            self._redraw.forget()

    def abort(self, now: float, *, is_replying: bool) -> None:
        self.cut(now)
        if is_replying:
            self.muting.abort_reply()

    def typed(self, key: str) -> None:
        if self._redraw and key == ENTER:
            self._redraw.forget()

    def allow_a_last_look(self, now: float) -> None:
        if self._redraw and self._cps:
            self.add([Pause(LAST_LOOK)], now)

    def start_over(self) -> None:
        if self._redraw:
            self._redraw.start_over()


def _ends_a_row(output: Output) -> bool:
    text = without_parity(output.codes) if isinstance(output, Verbatim) else output
    return isinstance(text, str) and "\n" in text
