"""Says where one player ends and the next begins, and what counts as a play."""

from collections.abc import Callable
from math import inf

from ttyhost.events import Milestone

ABSENCE = 300.0  # seconds with no key that end a player, on a line with no idle time


class Attendance:
    """A play is a pick from a menu. With no menu, it is a start that is followed by a key."""

    def __init__(self, tell: Callable[[Milestone], None], *, has_idle: bool, has_menu: bool):
        self.has_player = False
        self._tell = tell
        self._absence = inf if has_idle else ABSENCE
        self._has_menu = has_menu
        self._awaits_play = not has_menu

    def key(self, seconds_since_last: float) -> None:
        if not self.has_player or seconds_since_last > self._absence:
            self.has_player = True
            self._tell(Milestone.NEW_PLAYER)

    def played(self) -> None:
        if self._awaits_play:
            self._awaits_play = False
            self._tell(Milestone.PLAY)

    def started_over(self) -> None:
        self._awaits_play = not self._has_menu
        self._tell(Milestone.START_OVER)

    def went_idle(self) -> None:
        self.has_player = False
        self._tell(Milestone.IDLE)
