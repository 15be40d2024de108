"""Keeps a row for each play, player and game. Only a thread ever waits for the disk."""

import itertools
import secrets
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ttyhost import stats
from ttyhost.daemon.output import Run
from ttyhost.daemon.session import Session
from ttyhost.disk import DiskWriter
from ttyhost.events import Choice, Milestone, Result, SessionEvent
from ttyhost.lines.base import Line

# These are in seconds.
GATHER = 1.0  # for which changes are gathered into one transaction
CLOSE_TIMEOUT = 3.0

MOST_WAITING = 200_000  # plays, players and games that the disk has not yet taken

# A random start, so that no file need be asked. In order, so that a save touches few pages.
_IDS = itertools.count(secrets.randbits(52) + 1)


@dataclass(eq=False)
class Player:
    line: str
    rows: int
    choices: Counter[str]  # the rows printed by each
    time: float = field(default_factory=time.time)
    id: int = field(default_factory=_IDS.__next__)


class Play(NamedTuple):
    time: float
    line: str
    choice: str


class Game(NamedTuple):
    time: float
    line: str
    choice: str
    player: int | None
    winner: str


Record: TypeAlias = Player | Play | Game


class StatsObserver:
    """Observes one visit. The paper before a first key is counted for whoever presses it."""

    longest_run = 64

    def __init__(self, writer: DiskWriter[Record], line: Line, session: Session) -> None:
        self._writer, self._line = writer, line
        wiring = session.config.wiring
        feed = "\n" if "\n" in wiring.profile.newline else "\r"
        self._feed = wiring.encoder().encode(feed.encode())
        self._feeds_in_a_row, self._feeds = wiring.profile.newline.count(feed), 0
        self._first_choice = None if session.config.backend_name == "menu" else ""
        self._choice = session.choice or self._first_choice
        self._player: Player | None = None
        if session.attendance.has_player:
            self.hear(Milestone.NEW_PLAYER)

    def hear(self, event: SessionEvent) -> None:
        match event:
            case Milestone.NEW_PLAYER:
                self._player = Player(self._line.name, 0, Counter())
            case Milestone.PLAY:
                self._writer.put(Play(time.time(), self._line.name, self._choice or ""))
            case Milestone.IDLE:
                self._player = None
            case Milestone.START_OVER:
                self._choice = self._first_choice
            case Choice(title):
                self._choice = title
            case Result(winner):
                player, choice = self._player.id if self._player else None, self._choice or ""
                self._writer.put(
                    Game(time.time(), self._line.name, choice, player, winner or "draw")
                )
        if event is Milestone.NEW_PLAYER or isinstance(event, Choice):
            self._count_rows()

    def printed(self, run: Run) -> None:
        if feeds := run.codes.count(self._feed):
            self._feeds += feeds
            self._count_rows()

    def _count_rows(self) -> None:
        if self._player:
            rows, self._feeds = divmod(self._feeds, self._feeds_in_a_row)
            self._player.rows += rows
            if self._choice is not None:
                self._player.choices[self._choice] += rows
            self._writer.put(self._player)


class StatsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_checked = False
        self._writer = DiskWriter(
            self._write, MOST_WAITING, failure="statistics are not being saved", gather=GATHER
        )

    def observer_for(self, line: Line, session: Session) -> StatsObserver:
        return StatsObserver(self._writer, line, session)

    def trouble(self, _: Line) -> tuple[str | None, int]:
        return self._writer.trouble()

    def close(self) -> None:
        self._writer.close(CLOSE_TIMEOUT)

    def _write(self, batch: list[Record]) -> None:
        if not self._is_checked:  # here, since it would slow a start
            stats.check_contents(self.path)
            self._is_checked = True
        players = [each for each in batch if isinstance(each, Player)]
        with stats.writing(self.path) as database:
            stats.add_rows(
                database,
                players=((p.id, p.time, p.line, p.rows) for p in players),
                # A copy of each, since the loop's thread may be adding to it.
                choices=((c, p.id, rows) for p in players for c, rows in dict(p.choices).items()),
                plays=(each for each in batch if isinstance(each, Play)),
                games=(each for each in batch if isinstance(each, Game)),
            )
