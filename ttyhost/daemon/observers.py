"""What is told of each visit: a line's counters, the log, and those who watch its paper."""

import logging
import re
from collections import Counter, defaultdict
from math import inf
from typing import Any, Protocol

from ttyhost.backends.base import OutputParser
from ttyhost.daemon.output import RECENT, OutputQueue, Run
from ttyhost.events import (
    ERASE,
    FORM_FEED,
    Choice,
    Escape,
    Fault,
    Milestone,
    Notice,
    Result,
    SessionEvent,
)
from ttyhost.lines.base import Link
from ttyhost.terminals.standin import TextReader
from ttyhost.terminals.wiring import Wiring

log = logging.getLogger(__name__)

CLEAR = "\x1b[H\x1b[J"

SCREEN_ROWS = 24

_CLEARS = (FORM_FEED, Escape("\x1b[J"), Escape("\x1b[2J"), Escape("\x1bJ"))
_UNSAFE = re.compile(r"[^ -~\n\r\b]")


class Lateness:
    """How late the characters of a line have gone out."""

    def __init__(self) -> None:
        self._counts: defaultdict[int, int] = defaultdict(int)  # by tenths of a millisecond
        self._worst = 0.0

    def note(self, seconds: float) -> None:
        self._counts[int(seconds * 10_000) if seconds < 1 else 10_000] += 1
        if seconds > self._worst:
            self._worst = seconds

    def status(self) -> dict[str, float] | None:
        left = 0.99 * sum(self._counts.values())
        for tenths, count in sorted(self._counts.items()):
            if (left := left - count) <= 0:
                return {"p99": tenths / 10, "worst": round(1000 * self._worst, 1)}
        return None


class Counters:
    """What has happened on one line since it was opened."""

    def __init__(self) -> None:
        self.visits = self.plays = self.players = self.faults = 0
        self.last_key_at = -inf  # of the visits that have ended
        self.games: Counter[str | None] = Counter()  # by winner
        self.lateness = Lateness()

    def hear(self, event: SessionEvent) -> None:
        if isinstance(event, Result):
            self.games[event.winner] += 1
        elif isinstance(event, Fault):
            self.faults += 1
        elif event is Milestone.NEW_PLAYER:
            self.players += 1
        elif event is Milestone.PLAY:
            self.plays += 1

    def status(self) -> dict[str, Any]:
        return {
            "visits": self.visits,
            "plays": self.plays,
            "players": self.players,
            "games": {winner or "draw": self.games[winner] for winner in ("X", "O", None)},
            "faults": self.faults,
            "late_ms": self.lateness.status(),
        }


class VisitLog:
    """At the console the visitor is the one to hear of a notice, so that has a `notice_level`."""

    def __init__(self, link: Link, notice_level: int) -> None:
        self._link = link
        self._notice_level = notice_level

    def hear(self, event: SessionEvent) -> None:
        match event:
            case Result(winner):
                log.info(
                    "%s: game over, %s", self._link.name, f"{winner} won" if winner else "a draw"
                )
            case Choice(title):
                log.info("%s: chose %s", self._link.name, title)
            case Fault(message, is_logged=False):
                log.warning("%s: %s", self._link.name, message)
            case Notice(message):
                log.log(self._notice_level, "%s: %s", self._link.name, message)


class SafeText:
    """Turns the codes that went to a terminal into text that is safe on an operator's screen.

    A visitor's program can send any escape sequence. Only a clear is passed on.
    """

    def __init__(self, wiring: Wiring) -> None:
        self._paper = TextReader(wiring)
        self._parser = OutputParser()
        self._is_adm3a = wiring.profile.home == "\x1a"  # where a form feed only moves the cursor

    def read(self, codes: bytes) -> str:
        paper, text = self._paper.read(codes), ""
        if self._is_adm3a:
            paper = paper.replace("\f", "").replace("\x1a", "\f")
        for event in self._parser.read(paper):
            if isinstance(event, str):
                text += _UNSAFE.sub("", event)
            elif event is ERASE:
                text += "\b \b"
            elif event in _CLEARS:
                text += CLEAR
        return text


class Watcher(Protocol):
    def show(self, text: str) -> None:
        """It must neither wait nor raise."""

    def close(self) -> None:
        """The line is served no more."""


class Watchers:
    """Those of one line. They follow its newest visitor, who pays nothing while there are none."""

    longest_run = 1
    _text: SafeText  # while it is reading

    def __init__(self) -> None:
        self._watchers: list[Watcher] = []
        self._newest: OutputQueue | None = None

    def add(self, watcher: Watcher) -> None:
        if not self._watchers:
            self._start_reading()
        self._watchers.append(watcher)
        if self._newest and (text := _screenful(self._newest)):
            watcher.show(text)

    def remove(self, watcher: Watcher) -> None:
        self._watchers.remove(watcher)
        if self._newest and not self._watchers:
            self._newest.remove_reader(self)

    def follow(self, newest: OutputQueue | None) -> None:
        before, self._newest = self._newest, newest
        if self._watchers and before is not newest:
            if before:
                before.remove_reader(self)
                self._show("\n")
            self._start_reading()

    def printed(self, run: Run) -> None:
        self._show(self._text.read(run.codes))

    def close(self) -> None:
        for watcher in self._watchers:
            watcher.close()

    def _start_reading(self) -> None:
        if self._newest:
            self._newest.add_reader(self)
            self._text = SafeText(self._newest.wiring)
            self._text.read(self._newest.recent)  # which shows a five-level machine's shift

    def _show(self, text: str) -> None:
        for watcher in self._watchers if text else ():
            watcher.show(text)


def recent_text(codes: bytes, wiring: Wiring) -> str:
    text = SafeText(wiring).read(codes)
    has_lost_start = len(codes) == RECENT and "\n" in text
    return text.partition("\n")[2] if has_lost_start else text


def _screenful(output: OutputQueue) -> str:
    page = recent_text(output.recent, output.wiring).rpartition(CLEAR)[2]
    return "\n".join(page.split("\n")[-SCREEN_ROWS:])
