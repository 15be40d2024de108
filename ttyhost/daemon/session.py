"""One visit, with no I/O and no timer.

Give a session what arrives and the time. Let it `work`, take what is due from its `output`, and
call `expire` at its `deadline`.
"""

from collections.abc import Callable, Sequence
from math import inf
from typing import Protocol, get_args

from ttyhost.backends.base import Audience, Backend, BackendFactory, CtrlC, Wants
from ttyhost.config.planning import SessionConfig
from ttyhost.daemon.output import OutputQueue
from ttyhost.daemon.phases import CLOSED, DORMANT, FRESH, LEAVING, PLAYING, Cause, next_phase
from ttyhost.events import Choice, Event, Fault, Milestone, News, Notice, Output, Pause, Rest
from ttyhost.keys import BELL, CTRL_C, ENTER, MAX_ENTRY, NUL, RUBOUT, XOFF, XON
from ttyhost.lines.base import Arrival, LinkEvent, Role
from ttyhost.terminals.echo import SelfPlay
from ttyhost.terminals.keyboard import Keyboard, TypeAhead
from ttyhost.terminals.printer import LAST_LOOK
from ttyhost.terminals.profiles import Profile

# These are in seconds.
ABANDONED = 10.0  # a caller whose input has ended is not waiting through such a silence
XOFF_LASTS = 10.0  # line noise can send an XOFF that no XON follows
LULL = 0.5  # with no input, which shows that the last of an echo has come back
REST_SLACK = 0.25  # a backend that keeps real time may make up this much lost time
PROBE = 1.0  # between writes to a queued caller who may have hung up

KEYS_A_STEP = 16  # on an unpaced line, so that an echo and its reply go out in one write
BACKED_UP = 2048  # keys that wait, beyond which those read next may have arrived long ago
FAREWELL = "\nNO KEY FOR A LONG TIME. GOODBYE.\n"

_NOISE = NUL + RUBOUT + XON + XOFF  # an idle line or terminal may send these with nobody there
_OUTPUTS = frozenset(get_args(Output))
_KEY_WANTED = (Wants.KEY, Wants.KEY_OR_TURN)
_TURN_WANTED = (Wants.TURN, Wants.KEY_OR_TURN)
_WAITING = (Wants.WAKE, Wants.PLACE)
_ASKING = (Wants.KEY, Wants.NOTHING)
_START_OVER = Wants.START_OVER
_RAW = CtrlC.IS_A_KEY
_SELF_PLAY = "the line sends back all that it is sent, so the game is stopped until a key; "
_IF_LOOP = "give --loopback for a current loop"
_IF_MODEM = "the modem may be in command mode (a Zimodem needs ATS41=1), or the caller may echo"


class Observer(Protocol):
    def hear(self, news: News) -> None:
        """It must neither wait nor raise."""


class Session:
    """`wake` is how a backend that waits for I/O asks to be given work again."""

    def __init__(self, config: SessionConfig, now: float) -> None:
        self.config = config
        self.phase = FRESH
        self.backend = Backend()  # which does nothing, as while the game is stopped
        self.output = OutputQueue(config.wiring)
        self.type_ahead = TypeAhead()
        self.observers: list[Observer] = []
        self.wake: Callable[[], None] = _nothing
        self.deadline = inf  # no later than the first of its time limits; output has its own time
        self.heard_at = now
        self.last_key_at = -inf
        self.last_keys = ""  # that the backend has taken
        self.choice: str | None = None  # from a menu
        self.end_reason = ""
        self.was_touched = False
        self.has_interrupted = False  # so what waits in the port's driver is to be dropped too
        self.sender_has_finished = False  # though the end is behind input that is not read yet
        self._keyboard = Keyboard(config.wiring)
        self._keys_a_step = 1 if config.wiring.cps else KEYS_A_STEP
        self._refuses_echo = self._awaits_lull = False
        self._deaf_until = now + config.settle
        self._is_untried = True  # whether the game has taken no key since it started over
        self._may_idle = False  # whether the idle limit is running
        self._asked_at = self._answered_at = inf  # the latest key, and the end of its answer
        self._rest_until = self._probed_at = 0.0  # 0 when the backend owes the clock nothing

    def start(self, now: float, *, at_a_key: bool = False) -> None:
        if at_a_key:
            self.phase = DORMANT
        else:
            self.output.add([self.config.welcome], now)
            self.backend, self.choice = self.config.backend.start(self), None
        self._watch_for_idling(now)

    def receive(self, arrival: Arrival, now: float) -> None:
        if not isinstance(arrival, bytes):
            self._receive_event(arrival, now)
            return
        output, wiring = self.output, self.config.wiring
        data = output.loopback.keys_in(arrival, now) if output.loopback else arrival
        if now < self._deaf_until:
            if self._awaits_lull:
                self._await_lull(now)
            return
        if not output.loopback and output.self_play.is_shown_by(data, now, output.sent_at):
            output.self_play = SelfPlay(wiring)
            self._await_lull(now)
            self.tell(Fault(_SELF_PLAY + self._advice_on_echoes))
            self._on(Cause.SELF_PLAY, now)
            return
        is_raw = self.backend.ctrl_c is _RAW
        keys = self._keyboard.decode(data, now, raw=is_raw)
        if wiring.prints_own_keys and data and self._keyboard.baudot:
            output.keyboard_shifted(self._keyboard.baudot.shift)
        if wiring.flow == "xonxoff" and (XON in keys or XOFF in keys):
            output.stop_until(now + XOFF_LASTS if keys.rfind(XOFF) > keys.rfind(XON) else -inf)
            keys = keys.replace(XON, "").replace(XOFF, "")
        if CTRL_C in keys and not is_raw:
            keys = keys.rpartition(CTRL_C)[2]
            self._interrupt(now, is_break=False)
        elif keys.strip(_NOISE):
            self._note_key(now)
        if self.type_ahead.add(keys, now):
            output.add([BELL], now)
        if self.type_ahead.is_full:
            self._expire_by(now + self._longest_reply)

    def work(self, now: float) -> bool:
        """Take a step of a millisecond at most, if there is one to take and no output waits."""
        if self.output.is_busy or self.phase >= DORMANT:
            return False
        wants = self.backend.wants
        has_key = self.type_ahead.keys and wants in _KEY_WANTED
        if not has_key and wants not in _TURN_WANTED:
            return self._settle(wants, now)
        if not has_key and self._is_abandoned(now):
            self.phase = LEAVING
            self._on(Cause.ABANDONED, now)
        elif self._rest_until > now:
            self._expire_by(self._rest_until)
        else:
            self._accept(self._press_keys(now) if has_key else self.backend.run(), now)
            return True
        return False

    def expire(self, now: float) -> None:
        """Obey any time limit that has passed, and set the next `deadline`."""
        self.deadline, idle = inf, self.config.idle
        if (stuck_at := self.type_ahead.stuck_since + self._longest_reply) > now:
            self._expire_by(stuck_at)
        else:
            self.type_ahead.overflow()
        if not self._may_idle:
            return
        # The idle time counts from the end of the answer, or from when that should have come.
        quiet_since = min(self._answered_at, self._asked_at + self._longest_reply)
        if now < quiet_since + idle:
            self._expire_by(min(quiet_since, now) + idle)
        else:
            self._may_idle = False
            is_running = self.output.is_busy or self._is_running
            self._on(Cause.RUNAWAY if is_running else Cause.IDLE, now)

    @property
    def is_at_prompt(self) -> bool:
        return self.backend.wants in _ASKING and not self.output.is_busy

    def overdue(self, now: float) -> float:
        """By how long the idle time has passed since a key last arrived, however many wait."""
        return max(0, now - self.heard_at - self.config.idle) if self.config.idle else 0

    def fail(self, message: str, now: float) -> None:
        """A call to this session has raised an error, which the caller has logged."""
        self.tell(Fault(message, is_logged=True))
        self._on(Cause.FAULT, now)

    def end(self, reason: str, now: float, last_words: str = "") -> None:
        """The words are left in the output, to be sent at once."""
        if self.phase is not CLOSED:
            self.phase, self.end_reason, self.wake = CLOSED, reason, _nothing
            self._may_idle = False
            self._stop_game(now)
            self.output.add([last_words], now)

    def run_ahead(self, steps: int, now: float) -> None:
        """Let the backend finish its reply, whatever the line's pace, so that its faults show."""
        for _ in range(steps):
            if self.backend.wants in _TURN_WANTED:
                self._accept(self.backend.run(), now)

    # What the backend may ask.

    @property
    def may_be_absent(self) -> bool:
        return self.phase is FRESH and self.audience.is_public

    @property
    def audience(self) -> Audience:
        return self.config.audience

    @property
    def terminal(self) -> Profile:
        return self.config.wiring.profile

    def switch_to(self, title: str, backend: BackendFactory) -> None:
        self.backend.close()
        self.backend, self.choice = backend.start(self), title
        self.tell(Choice(title))

    def tell(self, news: News) -> None:
        for observer in self.observers:
            observer.hear(news)

    # Input.

    def _receive_event(self, event: LinkEvent, now: float) -> None:
        if event is LinkEvent.BREAK and now >= self._deaf_until:
            self._interrupt(now, is_break=True)
        elif event is LinkEvent.ABORT_OUTPUT:
            is_replying = self.output.is_busy or self._is_running
            self.output.cut(now)
            if is_replying:
                self.output.muting.abort_reply()
        elif event in (LinkEvent.ECHO_ON, LinkEvent.ECHO_OFF):
            self._refuses_echo = event is LinkEvent.ECHO_OFF
        elif event is LinkEvent.END:
            self._on(Cause.END_OF_INPUT, now)

    @property
    def _advice_on_echoes(self) -> str:
        if self.config.role is Role.FIXED:
            return f"{_IF_LOOP}, or --modem for a modem"
        has_modem = self.config.role is Role.CALL and not self.config.on_network
        return _IF_MODEM if has_modem else _IF_LOOP

    def _await_lull(self, now: float) -> None:
        self._awaits_lull = True
        self._deaf_until = now + LULL + 2 * self.config.wiring.character_time

    def _note_key(self, now: float) -> None:
        self.last_key_at = self._asked_at = now
        self._answered_at = inf
        if len(self.type_ahead.keys) <= BACKED_UP:
            self.heard_at = now
        if self.phase is not PLAYING:
            self.was_touched = True
            self._watch_for_idling(now)
            self._on(Cause.KEY, now)

    def _interrupt(self, now: float, *, is_break: bool) -> None:
        was_dormant, self.has_interrupted = self.phase is DORMANT, True
        self._note_key(now)
        if was_dormant:  # and so the key has started it over
            return
        self._drop_everything(now)
        starts_over = self.backend.ctrl_c is not CtrlC.BREAKS
        if self.config.backend.starts_afresh and (starts_over or is_break):
            self._start_over(now)
            return
        self._is_untried = False
        if starts_over:
            self._note_start_over()
        welcome = self.config.welcome if starts_over else ""
        self._accept([f"\n{welcome}", *self.backend.interrupt()], now)

    def _press_keys(self, now: float) -> Sequence[Event]:
        backend, muting = self.backend, self.output.muting
        is_unechoed = self._refuses_echo or (
            backend.always_echoes and self.config.wiring.prints_own_keys
        )
        events: list[Event] = []
        count = 0
        for key in self.type_ahead.keys[: self._keys_a_step]:
            count += 1
            events += backend.press(key)
            if is_unechoed or muting.is_on:
                muting.pressed(key, echo=not is_unechoed)
                break
            if key == ENTER or backend.wants not in _KEY_WANTED:
                break
        keys = self.type_ahead.take(count, now)
        self.last_keys = self.last_keys[-MAX_ENTRY:] + keys
        if keys.strip(_NOISE):
            self._asked_at, self._answered_at, self._is_untried = now, inf, False
        if key == ENTER and self.output.redraw:
            self.output.redraw.forget()
        return events

    # Time.

    @property
    def _longest_reply(self) -> float:
        """A backend that has not answered a key or taken the next by then may never."""
        return self.config.longest_printing + self.backend.longest_pause

    def _expire_by(self, when: float) -> None:
        self.deadline = min(self.deadline, when)

    def _watch_for_idling(self, now: float) -> None:
        self._asked_at, self._answered_at = now, inf
        if self.config.idle:
            self._may_idle = True
            self._expire_by(now + self.config.idle)

    def _settle(self, wants: Wants, now: float) -> bool:
        """There is nothing to do until a key comes, or the backend wakes it."""
        if wants is _START_OVER:
            return self._after_backend_ends(now)
        self._rest_until = 0
        self.output.settle()
        if wants not in _WAITING:
            if now < self._answered_at:
                self._answered_at, self.heard_at = now, min(self.heard_at, now)
        elif wants is Wants.WAKE:
            self._asked_at = min(self._asked_at, now)
            return False
        else:  # waiting in a queue is not idling
            self._asked_at = self._answered_at = self.heard_at = inf
        if self.phase is not LEAVING:
            return False
        if wants is not Wants.PLACE or not self.type_ahead.keys:
            self._on(Cause.FINISHED, now)
            return False
        # Only a write tells a caller who has hung up from a script that waits for its game.
        if is_time := now >= self.output.sent_at + PROBE and now >= self._probed_at + PROBE:
            self._probed_at = now
            self.output.add(["\r"], now)
        self._expire_by(now + PROBE)
        return is_time

    def _is_abandoned(self, now: float) -> bool:
        return (
            (self.phase is LEAVING or self.sender_has_finished)
            and self.config.role is Role.CALL
            and now - max(self.heard_at, self.output.sent_at) > ABANDONED
        )

    # The game.

    @property
    def _is_running(self) -> bool:
        return self.backend.wants in (*_TURN_WANTED, Wants.WAKE)

    def _on(self, cause: Cause, now: float) -> None:
        before = self.phase
        after = next_phase(self.config.role, before, cause)
        if after is CLOSED:
            if cause in (Cause.IDLE, Cause.RUNAWAY):
                self.end("idle", now, FAREWELL)
            else:
                self.end("a fault in ttyhost" if cause is Cause.FAULT else "", now)
            return
        self.phase = after or before
        if after is DORMANT:
            if cause is Cause.RUNAWAY:
                self.tell(Notice("idle, and still running; stopping until a key"))
            self._stop_game(now)
        elif after is FRESH:
            is_at_opening = self._is_untried and not self.type_ahead.keys and cause is Cause.IDLE
            if not is_at_opening:
                self.tell(Notice("idle; starting over"))
                self._drop_everything(now)
                self._start_over(now)
        elif after is PLAYING:
            if before is DORMANT:
                self._start_over(now)
            self.tell(Milestone.FIRST_KEY)
        if after in (FRESH, DORMANT):
            self.tell(Milestone.IDLE)

    def _after_backend_ends(self, now: float) -> bool:
        """The backend has ended, and all its words have gone. Keys typed ahead are kept."""
        if self._is_untried:
            self._on(Cause.HALTED, now)
            return False
        if self.output.redraw and self.config.wiring.cps:
            self.output.add([Pause(LAST_LOOK)], now)
        self._start_over(now)
        return True

    def _stop_game(self, now: float) -> None:
        self._drop_everything(now)
        self._close_backend()

    def _close_backend(self) -> None:
        backend, self.backend = self.backend, Backend()
        backend.close()

    def _start_over(self, now: float) -> None:
        self._close_backend()
        self._note_start_over()
        self.output.add(["\n"], now)
        self.start(now)

    def _note_start_over(self) -> None:
        self._is_untried = True
        if self.output.redraw:
            self.output.redraw.start_over()
        self.tell(Milestone.START_OVER)

    def _drop_everything(self, now: float) -> None:
        self.output.cut(now)
        self.type_ahead.clear()
        self._rest_until = 0

    def _accept(self, events: Sequence[Event], now: float) -> None:
        outputs: Sequence[Output] = events  # type: ignore[assignment]
        if not _OUTPUTS.issuperset(map(type, events)):
            outputs = [event for event in events if isinstance(event, Output)]
            for event in events:
                if isinstance(event, Rest):
                    owed_from = max(self._rest_until or now, now - REST_SLACK)
                    self._rest_until = owed_from + event.seconds
                elif not isinstance(event, Output):
                    self.tell(event)
        self.output.add(outputs, now)


def _nothing() -> None:
    pass
