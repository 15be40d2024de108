"""The native backend: the dialogue in Python, on the bit-packed engine."""

from collections.abc import Callable
from functools import partial

from ttyhost.backends.base import Backend, BackendFactory, Wants
from ttyhost.backends.options import NativeOptions
from ttyhost.dialogue.game import Dialogue
from ttyhost.dialogue.wordings import choose_game
from ttyhost.events import Event
from ttyhost.keys import ENTER, Editor
from ttyhost.panel import MachineView

_MOST_PERIODS = 20  # in one reply: O's last move, and its first of the next game


class NativeBackend(Backend):
    """Answers each key at once, so it wants a turn only to give the banner."""

    def __init__(
        self, new_dialogue: Callable[[], Dialogue], strategy: str, *, echo: bool, think: float
    ) -> None:
        self._strategy = strategy
        self.longest_pause = _MOST_PERIODS * think
        self._new_dialogue = new_dialogue
        self._dialogue = new_dialogue()
        self._editor = Editor(echo=echo)
        self.wants = Wants.RUN

    def run(self) -> list[Event]:
        self.wants = Wants.KEY
        return self._dialogue.start()

    def press(self, key: str) -> list[Event]:
        if key == ENTER:
            return ["\n", *self._dialogue.enter(self._editor.take())]
        return self._editor.press(key)

    def interrupt(self) -> list[Event]:
        self._editor.take()
        self._dialogue = self._new_dialogue()
        return self.run()

    def inspect(self) -> MachineView:
        by_chance = self._dialogue.is_seeded and self._dialogue.opens_by_chance
        return MachineView(strategy=self._strategy, opens_by_chance=by_chance)


def prepare(options: NativeOptions) -> BackendFactory:
    wording, strategy = choose_game(options.dialogue, options.strategy)
    new_dialogue = partial(
        Dialogue,
        wording,
        strategy,
        cold_start=options.cold_start,
        think=options.think,
    )
    echo, think, name = not options.no_echo, options.think, options.strategy or wording.strategy
    return BackendFactory(lambda _: NativeBackend(new_dialogue, name, echo=echo, think=think))
