"""What a backend tells its session, and a session its observers.

Text is a plain `str`, in which "\\n" starts a new row.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Final, Protocol, TypeAlias


class Signal(Enum):
    """Output whose bytes depend on the terminal."""

    __hash__ = object.__hash__  # an Enum's own is slow, and each reply looks these up

    ERASE = auto()  # take back the last character typed
    PROMPT = auto()  # a question has just been asked
    BOARD = auto()  # a board follows
    FORM_FEED = auto()  # a program asks for a fresh page


ERASE: Final = Signal.ERASE
PROMPT: Final = Signal.PROMPT
BOARD: Final = Signal.BOARD
FORM_FEED: Final = Signal.FORM_FEED


@dataclass(frozen=True)
class Escape:
    """An escape sequence that a program prints, for a terminal that can take one."""

    sequence: str


@dataclass(frozen=True)
class Verbatim:
    """Codes that must reach the terminal just as a ROM or a board sent them."""

    codes: bytes


@dataclass(frozen=True)
class Pause:
    """Print nothing for a while."""

    seconds: float


@dataclass(frozen=True)
class Result:
    """A game has ended. The winner is "X", "O", or None for a draw."""

    winner: str | None


@dataclass(frozen=True)
class Rest:
    """The backend has run this far ahead of the clock, and should not run until it catches up."""

    seconds: float


@dataclass(frozen=True)
class Fault:
    """Something for the log, not for the visitor. It fails a test, and `play` on a pipe."""

    message: str
    is_logged: bool = False  # already, by whatever found it


@dataclass(frozen=True)
class Misprint(Fault):
    """A fault in what is printed. A test may expect one that is `shown` in words."""

    shown: str = ""


@dataclass(frozen=True)
class Notice:
    """Something for the log, though nothing is wrong with the host."""

    message: str


@dataclass(frozen=True)
class Choice:
    """The visitor has chosen from a menu."""

    title: str


class Milestone(Enum):
    """What a session adds for its observers."""

    NEW_PLAYER = auto()  # has pressed a first key; any earlier one has gone
    PLAY = auto()  # by the latest player, of the latest choice
    IDLE = auto()  # the idle time has passed, and so the player has gone
    START_OVER = auto()


Output: TypeAlias = str | Signal | Escape | Verbatim | Pause
Event: TypeAlias = Output | Result | Rest | Fault | Notice
SessionEvent: TypeAlias = Result | Fault | Notice | Choice | Milestone


class Observer(Protocol):
    def hear(self, event: SessionEvent) -> None:
        """It must neither wait nor raise."""


class Observers(list[Observer]):
    def tell(self, event: SessionEvent) -> None:
        for observer in self:
            observer.hear(event)
