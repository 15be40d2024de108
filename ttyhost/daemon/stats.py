"""Keeps a row for each player and each game. Only a thread ever waits for the disk."""

import itertools
import logging
import secrets
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from math import inf
from pathlib import Path

from ttyhost import stats
from ttyhost.daemon.output import Run
from ttyhost.daemon.phases import LEAVING, PLAYING
from ttyhost.daemon.session import Session
from ttyhost.errors import TtyhostError
from ttyhost.events import Choice, Milestone, Result, SessionEvent
from ttyhost.lines.base import Line

log = logging.getLogger(__name__)

# These are in seconds.
GATHER = 1.0  # for which changes are gathered into one transaction
TOO_SLOW = 10.0
CLOSE_TIMEOUT = 3.0

MOST_WAITING = 100_000  # players, and as many games, that the disk has not yet taken

# A random start, so that no file need be asked. In order, so that a save touches few pages.
_IDS = itertools.count(secrets.randbits(52) + 1)


@dataclass(eq=False)
class Player:
    line: str
    rows: int
    choices: Counter[str]  # the rows printed by each
    time: float = field(default_factory=time.time)
    id: int = field(default_factory=_IDS.__next__)


class StatsObserver:
    """Observes one visit. The paper before a first key is counted for whoever presses it."""

    longest_run = 64

    def __init__(self, file: "StatsFile", line: Line, session: Session) -> None:
        self._file, self._line = file, line
        wiring = session.config.wiring
        feed = "\n" if "\n" in wiring.profile.newline else "\r"
        self._feed = wiring.encoder().encode(feed.encode())
        self._feeds_in_a_row, self._feeds = wiring.profile.newline.count(feed), 0
        self._first_choice = None if session.config.backend_name == "menu" else ""
        self._choice = session.choice or self._first_choice
        self._player: Player | None = None
        if session.phase in (PLAYING, LEAVING) and session.was_touched:
            self.hear(Milestone.FIRST_KEY)

    def hear(self, event: SessionEvent) -> None:
        match event:
            case Milestone.FIRST_KEY:
                self._player = Player(self._line.name, 0, Counter())
            case Milestone.IDLE:
                self._player = None
            case Milestone.START_OVER:
                self._choice = self._first_choice
            case Choice(title):
                self._choice = title
            case Result(winner):
                player, choice = self._player and self._player.id, self._choice or ""
                self._file.add_game(
                    (time.time(), self._line.name, choice, player, winner or "draw")
                )
        if event is Milestone.FIRST_KEY or isinstance(event, Choice):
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
            self._file.update(self._player)


class StatsFile:
    """What the disk will not take is kept, and tried again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._players: set[Player] = set()
        self._games: list[stats.Row] = []
        self._has_work, self._is_closing = threading.Event(), threading.Event()
        self._has_work.set()  # so that the file is made at once
        self._trouble: str | None = None
        self._faults = 0
        self._writing_since = inf
        self._writer = threading.Thread(target=self._write_all, daemon=True)
        self._writer.start()

    def observer_for(self, line: Line, session: Session) -> StatsObserver:
        return StatsObserver(self, line, session)

    def update(self, player: Player) -> None:
        with self._lock:
            if len(self._players) < MOST_WAITING:
                self._players.add(player)
        self._wake()

    def add_game(self, game: stats.Row) -> None:
        with self._lock:
            if len(self._games) < MOST_WAITING:
                self._games.append(game)
        self._wake()

    def trouble(self, _: Line) -> tuple[str | None, int]:
        """What is keeping any line from being counted, and how often anything has."""
        self._check_speed()
        return self._trouble, self._faults

    def close(self) -> None:
        """This waits a moment for the disk."""
        self._is_closing.set()
        self._has_work.set()
        self._writer.join(CLOSE_TIMEOUT)
        if self._writer.is_alive() or self._players or self._games:
            log.warning("%s: the last of the statistics could not be saved", self.path)

    def _wake(self) -> None:
        self._check_speed()
        if not self._has_work.is_set():
            self._has_work.set()

    def _check_speed(self) -> None:
        if time.monotonic() > self._writing_since + TOO_SLOW:
            self._note_trouble(f"the disk with {self.path} is too slow")

    def _note_trouble(self, reason: str) -> None:
        if not self._trouble:
            self._trouble = f"statistics are not being saved: {reason}"
            self._faults += 1
            log.warning("%s", self._trouble)

    def _write_all(self) -> None:
        is_last = False
        while not is_last:
            self._has_work.wait()
            with self._lock:
                if not (is_last := self._is_closing.is_set()):
                    self._has_work.clear()
                players, self._players, games, self._games = self._players, set(), self._games, []
            self._writing_since = time.monotonic()
            try:
                self._write(players, games)
                self._trouble = None
            except (TtyhostError, OSError) as error:
                self._note_trouble(str(error))
                with self._lock:
                    self._players, self._games = players | self._players, games + self._games
                self._has_work.set()
            self._writing_since = inf
            self._is_closing.wait(GATHER)

    def _write(self, players: set[Player], games: list[stats.Row]) -> None:
        with stats.writing(self.path) as database:
            stats.add_rows(
                database,
                players=((p.id, p.time, p.line, p.rows) for p in players),
                # A copy of each, since the loop's thread may be adding to it.
                choices=((c, p.id, rows) for p in players for c, rows in dict(p.choices).items()),
                games=games,
            )
