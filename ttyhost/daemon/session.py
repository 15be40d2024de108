"""One visit, with no I/O and no timer: its phase, and the backend that runs it.

Give a session what arrives and the time. Let it step, take what is due from its `output`, and
call `expire` at its `deadline`.
"""

from collections.abc import Callable
from enum import Enum, auto
from math import inf

from ttyhost.backends.base import KEY_WANTED, RUN_WANTED, Backend, BackendFactory, CtrlC, Wants
from ttyhost.config.planning import SessionConfig
from ttyhost.daemon.attendance import Attendance
from ttyhost.daemon.clocks import IdleClock
from ttyhost.daemon.input import KEY, NOISE, Heard, Input
from ttyhost.daemon.output import OutputQueue
from ttyhost.daemon.phases import CLOSED, DORMANT, FRESH, LEAVING, PLAYING, Cause, next_phase
from ttyhost.daemon.printout import Printout
from ttyhost.events import Choice, Fault, Milestone, Notice, Observers
from ttyhost.lines.base import Arrival, LinkEvent, Role
from ttyhost.terminals.echo import Loopback, SelfPlay

ABANDONED = 10.0  # seconds; a caller whose input has ended is not waiting through such a silence
PROBE = 1.0  # seconds between writes to a queued caller who may have hung up
FAREWELL = "\nNO KEY FOR A LONG TIME. GOODBYE.\n"

_ASKING = (Wants.KEY, Wants.NOTHING)
_IS_A_KEY = CtrlC.IS_A_KEY


class Duty(Enum):
    """What a session asks of its link."""

    DISCARD_OUTPUT = auto()  # that still waits in the port's driver


class Session:
    def __init__(self, config: SessionConfig, now: float) -> None:
        wiring = config.wiring
        echo = Loopback(wiring) if wiring.loopback else SelfPlay(wiring)
        self.config, self.audience, self.terminal = config, config.audience, wiring.profile
        self.phase, self.end_reason = FRESH, ""
        self.backend = Backend()  # which does nothing, as while the game is stopped
        self.choice: str | None = None  # from a menu
        self.observers = Observers()
        self.tell = self.observers.tell
        self.output = OutputQueue(wiring, echo)
        self.printout = Printout(self.output, self.tell)
        self.input = Input(config, echo, self.printout, now)
        self.idle = IdleClock(config.idle, now)
        has_menu = config.backend_name == "menu"
        self.attendance = Attendance(self.tell, has_idle=bool(config.idle), has_menu=has_menu)
        self._is_untried = True  # whether the game has taken no key since it started over
        self._next_step_at = inf

    def start(
        self, now: float, wake: Callable[[], None] = lambda: None, *, at_a_key: bool = False
    ) -> None:
        """`wake` is how a backend that waits for I/O asks for another step."""
        self.wake = wake
        self.idle.start(now)
        if at_a_key:
            self.phase = DORMANT
        else:
            self._start_backend(now)

    def end(self, reason: str, now: float, last_words: str = "") -> None:
        """The words are left in the output, to be sent at once."""
        if self.phase is not CLOSED:
            self.phase, self.end_reason, self.wake = CLOSED, reason, lambda: None
            self.idle.stop()
            self._stop_game(now)
            self.printout.add([last_words], now)

    def fail(self, message: str, now: float) -> None:
        """For an error in any other call. The caller logs it."""
        self.tell(Fault(message, is_logged=True))
        self._on(Cause.FAULT, now)

    @property
    def is_at_prompt(self) -> bool:
        return self.backend.wants in _ASKING and not self.output.is_busy

    @property
    def was_touched(self) -> bool:
        return self.idle.last_key_at > -inf

    # What the backend may ask.

    @property
    def may_be_absent(self) -> bool:
        return self.phase is FRESH and self.audience.is_public

    def switch_to(self, title: str, backend: BackendFactory) -> None:
        self.backend.close()
        self.backend, self.choice = backend.start(self), title
        self.tell(Choice(title))
        self.tell(Milestone.PLAY)

    # What arrives.

    def receive(self, arrival: Arrival, now: float) -> Duty | None:
        if isinstance(arrival, bytes):
            heard = self.input.feed(arrival, now, raw=self.backend.ctrl_c is _IS_A_KEY)
            if heard is KEY or heard is Heard.STALE_KEY:
                self._note_key(now, is_fresh=heard is KEY)
                self.attendance.played()
            elif heard is Heard.CTRL_C:
                return self._interrupt(now)
            elif heard is Heard.SELF_PLAY:
                self.tell(Fault(self.input.self_play))
                self._on(Cause.SELF_PLAY, now)
        elif arrival is LinkEvent.BREAK and not self.input.is_deaf(now):
            self.input.type_ahead.clear()
            return self._interrupt(now)
        elif arrival is LinkEvent.ABORT_OUTPUT:
            self.printout.abort(now, is_replying=self._is_replying)
        elif arrival is LinkEvent.END:
            self._on(Cause.END_OF_INPUT, now)
        else:
            self.input.note(arrival)
        return None

    def _note_key(self, now: float, *, is_fresh: bool = True) -> None:
        self.attendance.key(now - self.idle.last_key_at)
        self.idle.key(now, is_fresh=is_fresh)
        if self.phase is not PLAYING:
            self.idle.start(now)
            self._on(Cause.KEY, now)

    def _interrupt(self, now: float) -> Duty:
        was_dormant, starts_over = self.phase is DORMANT, self.backend.ctrl_c is not CtrlC.BREAKS
        self._note_key(now)  # which starts a dormant game over
        if not was_dormant:
            self.printout.cut(now)
            if self.config.backend.starts_afresh and starts_over:
                self._start_over(now)
            elif starts_over:
                self._note_start_over()
                self.printout.add([f"\n{self.config.welcome}", *self.backend.interrupt()], now)
            else:
                self._is_untried = False
                self.printout.add(["\n", *self.backend.interrupt()], now)
        return Duty.DISCARD_OUTPUT

    # The backend's steps, each of a millisecond at most. None is taken while output waits.

    def try_step(self, now: float) -> bool:
        if self.output.is_busy or self.phase >= DORMANT:
            return False
        wants = self.backend.wants
        has_key = wants in KEY_WANTED and self.input.type_ahead.keys
        if not has_key and wants not in RUN_WANTED:
            self._stand_by(wants, now)
            return self.output.is_busy or self.backend.wants in RUN_WANTED
        if not has_key and self._is_abandoned(now):
            self.phase = LEAVING
            self._on(Cause.ABANDONED, now)
            return False
        if self.printout.rest.until > now:
            self._next_step_at = self.printout.rest.until
            return False
        if has_key:
            keys, events = self.input.press_keys(self.backend, now)
            if keys.strip(NOISE):
                self.idle.asked(now)
                self.attendance.played()
                self._is_untried = False
        else:
            events = self.backend.run()
        self.printout.add(events, now)
        return True

    def _stand_by(self, wants: Wants, now: float) -> None:
        """All its words have gone, and it has nothing to do."""
        self.printout.rest.forgive()
        self.output.settle()
        if wants in _ASKING:
            self.idle.answered(now)
            if self.phase is LEAVING:
                self._on(Cause.FINISHED, now)
        elif wants is Wants.WAKE:
            self.idle.resume(now)
        elif wants is Wants.QUEUED:
            self._wait_in_queue(now)
        elif wants is Wants.LEAVE and self.choice is None and self.config.role is not Role.FIXED:
            self.end("", now)
        else:
            self._after_backend_ends(now)

    def _wait_in_queue(self, now: float) -> None:
        self.idle.pause()
        if self.phase is LEAVING and not self.input.type_ahead.keys:
            self._on(Cause.FINISHED, now)
        elif self.phase is LEAVING:
            # Only a write tells a caller who has hung up from a script that waits for its game.
            self._next_step_at = now + PROBE
            if now >= self.output.sent_at + PROBE:
                self.output.add(["\r"], now)

    def _after_backend_ends(self, now: float) -> None:
        if self._is_untried:
            self._on(Cause.HALTED, now)
        else:  # and keys typed ahead are kept
            self.printout.allow_a_last_look(now)
            self._start_over(now)

    def _is_abandoned(self, now: float) -> bool:
        return (
            (self.phase is LEAVING or self.input.has_end_ahead)
            and self.config.role is Role.CALL
            and now - max(self.idle.heard_at, self.output.sent_at) > ABANDONED
        )

    @property
    def _is_replying(self) -> bool:
        return self.output.is_busy or self.backend.wants in (*RUN_WANTED, Wants.WAKE)

    # Time limits. The output has its own time.

    @property
    def deadline(self) -> float:
        reply = self.config.longest_printing + self.backend.longest_pause
        stuck_at = self.input.type_ahead.stuck_since + reply
        return min(self._next_step_at, stuck_at, self.idle.deadline(reply))

    def expire(self, now: float) -> None:
        self._next_step_at = inf
        reply = self.config.longest_printing + self.backend.longest_pause
        if now >= self.input.type_ahead.stuck_since + reply:
            self.input.type_ahead.overflow()
        if now >= self.idle.deadline(reply):
            self.idle.stop()
            self._on(Cause.RUNAWAY if self._is_replying else Cause.IDLE, now)
            self.attendance.went_idle()

    # The phases.

    def _on(self, cause: Cause, now: float) -> None:
        before, after = self.phase, next_phase(self.config.role, self.phase, cause)
        if after is CLOSED and cause in (Cause.IDLE, Cause.RUNAWAY):
            self.end("idle", now, FAREWELL)
        elif after is CLOSED:
            self.end("a fault in ttyhost" if cause is Cause.FAULT else "", now)
        elif after:
            self.phase = after
        if after is DORMANT:
            if cause is Cause.RUNAWAY:
                self.tell(Notice("idle, and still running; stopping until a key"))
            self._stop_game(now)
        elif after is FRESH:
            if not self._is_untried or self.input.type_ahead.keys or cause is Cause.RUNAWAY:
                self.tell(Notice("idle; starting over"))
                self._stop_game(now)
                self._start_over(now)
        elif after is PLAYING and before is DORMANT:
            self._start_over(now)

    def _start_backend(self, now: float) -> None:
        self.printout.add([self.config.welcome], now)
        self.backend, self.choice = self.config.backend.start(self), None

    def _close_backend(self) -> None:
        backend, self.backend = self.backend, Backend()
        backend.close()

    def _stop_game(self, now: float) -> None:
        self.printout.cut(now)
        self.input.type_ahead.clear()
        self._close_backend()

    def _start_over(self, now: float) -> None:
        self._close_backend()
        self._note_start_over()
        self.printout.add(["\n"], now)
        self._start_backend(now)
        self.idle.start(now)

    def _note_start_over(self) -> None:
        self._is_untried = True
        self.printout.start_over()
        self.attendance.started_over()
