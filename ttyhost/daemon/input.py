"""A visitor's input: from the bytes that arrive to the keys that a backend is given."""

from collections.abc import Sequence
from enum import Enum, auto

from ttyhost.backends.base import KEY_WANTED, Backend
from ttyhost.config.planning import SessionConfig
from ttyhost.daemon.output import Run
from ttyhost.daemon.printout import Printout
from ttyhost.events import Event
from ttyhost.keys import BELL, CTRL_C, ENTER, MAX_ENTRY, NUL, RUBOUT, XOFF, XON, without_parity
from ttyhost.lines.base import LinkEvent, Role
from ttyhost.terminals.echo import Loopback, SelfPlay
from ttyhost.terminals.keyboard import Keyboard, TypeAhead

# These are in seconds.
XOFF_LASTS = 10.0  # line noise can send an XOFF that no XON follows
LULL = 0.5  # with no input, which shows that the last of an echo has come back

KEYS_A_STEP = 16  # on an unpaced line, so that an echo and its reply go out in one write
MOST_UNECHOED = MAX_ENTRY + 1  # keys, with --no-type-ahead: one entry may be pasted
BACKED_UP = 2048  # keys that wait, beyond which those read next may have arrived long ago

NOISE = NUL + RUBOUT + XON + XOFF  # an idle line or terminal may send these with nobody there


class Heard(Enum):
    NOTHING = auto()
    KEY = auto()
    STALE_KEY = auto()  # it may have arrived long ago
    CTRL_C = auto()
    SELF_PLAY = auto()


KEY = Heard.KEY  # Python is slow to look up a member, and this is on every key's path


class _Discarder:
    """For --no-type-ahead: each character of a reply drops the keys that came before it.

    A reply begins with a new row. So an echo drops none, and a quick typist loses nothing.
    """

    longest_run = 1

    def __init__(self, type_ahead: TypeAhead, printout: Printout) -> None:
        self._type_ahead, self._printout = type_ahead, printout

    def printed(self, run: Run) -> None:
        if not self._printout.awaits_reply and without_parity(run.codes) != XON:  # after a prompt
            self._type_ahead.clear()


class Input:
    """`echo` knows what has been sent, and so what comes back."""

    def __init__(
        self, config: SessionConfig, echo: Loopback | SelfPlay, printout: Printout, now: float
    ) -> None:
        self.type_ahead = TypeAhead()
        self.last_keys = ""  # that the backend has taken
        self.has_end_ahead = False  # behind input that has not been read
        self._wants_echo = True  # a telnet client may say otherwise
        self.self_play = ""  # what to say of it, from when it is noticed until a key is taken
        self._config, self._wiring = config, config.wiring
        self._echo = echo
        self._printout, self._output = printout, printout.queue
        self._keyboard = Keyboard(config.wiring)
        self._keys_a_step = 1 if config.wiring.cps else KEYS_A_STEP
        self._keeps_type_ahead = config.keeps_type_ahead
        self._deaf_until = now + config.settle
        self._awaits_lull = False
        if not config.keeps_type_ahead:
            self._output.add_reader(_Discarder(self.type_ahead, printout))

    def is_deaf(self, now: float) -> bool:
        return now < self._deaf_until

    def feed(self, data: bytes, now: float, *, raw: bool) -> Heard:
        """If `raw`, Ctrl-C and escape sequences are keys like any other."""
        echo, output, wiring = self._echo, self._output, self._wiring
        if type(echo) is Loopback:
            data = echo.keys_in(data, now)
        if now < self._deaf_until:
            if self._awaits_lull:
                self._await_lull(now)
            return Heard.NOTHING
        if type(echo) is SelfPlay and echo.is_shown_by(data, now, output.sent_at):
            echo.forget()
            self.self_play = _advice_on_self_play(self._config)
            self._await_lull(now)
            return Heard.SELF_PLAY
        keys = self._keyboard.decode(data, now, raw=raw)
        if wiring.prints_own_keys and data and self._keyboard.baudot:
            output.keyboard_shifted(self._keyboard.baudot.shift)
        if wiring.flow == "xonxoff" and (XON in keys or XOFF in keys):
            output.stop_until(now + XOFF_LASTS if keys.rfind(XOFF) > keys.rfind(XON) else now)
            keys = keys.replace(XON, "").replace(XOFF, "")
        if CTRL_C in keys and not raw:
            heard, keys = Heard.CTRL_C, keys.rpartition(CTRL_C)[2]
            self.type_ahead.clear()
        elif keys.strip(NOISE):
            heard = KEY if len(self.type_ahead.keys) <= BACKED_UP else Heard.STALE_KEY
        else:
            heard = Heard.NOTHING
        if not self._keeps_type_ahead:
            keys = keys[: max(0, MOST_UNECHOED - len(self.type_ahead.keys))]
        if self.type_ahead.add(keys, now):
            output.add([BELL], now)
        return heard

    def note(self, event: LinkEvent) -> None:
        if event is LinkEvent.END_AHEAD:
            self.has_end_ahead = True
        elif event in (LinkEvent.ECHO_ON, LinkEvent.ECHO_OFF):
            self._wants_echo = event is LinkEvent.ECHO_ON

    def press_keys(self, backend: Backend, now: float) -> tuple[str, Sequence[Event]]:
        """The keys that it takes in one step, and what it says to them."""
        muting, count, self.self_play = self._printout.muting, 0, ""
        self._printout.awaits_reply = not self._keeps_type_ahead
        events: list[Event] = []
        is_doubled = backend.always_echoes and self._wiring.prints_own_keys
        is_echoed = self._wants_echo and not is_doubled
        for key in self.type_ahead.keys[: self._keys_a_step]:
            count += 1
            events += backend.press(key)
            if muting.is_on or not is_echoed:
                muting.pressed(key, echo=is_echoed)
                break
            if key == ENTER or backend.wants not in KEY_WANTED:
                break
        keys = self.type_ahead.take(count, now)
        self.last_keys = self.last_keys[-MAX_ENTRY:] + keys
        self._printout.typed(key)
        return keys, events

    def _await_lull(self, now: float) -> None:
        self._awaits_lull = True
        self._deaf_until = now + LULL + 2 * self._wiring.character_time


def _advice_on_self_play(config: SessionConfig) -> str:
    if config.role is Role.FIXED:
        remedy = "give --loopback for a current loop, or --modem for a modem"
    elif config.role is Role.CALL and not config.on_network:
        remedy = (
            "the modem may be in command mode (a Zimodem needs ATS41=1), or the caller may echo"
        )
    else:
        remedy = "give --loopback for a current loop"
    return f"the line sends back all that it is sent, so the game is stopped until a key; {remedy}"
