"""One line in service: it gives each visitor a session, a seat and observers."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Any, Protocol

from ttyhost.backends.base import SharedResource
from ttyhost.config.planning import SessionConfig
from ttyhost.daemon.driver import Connection, Driver
from ttyhost.daemon.observers import Counters, VisitLog, Watchers
from ttyhost.daemon.output import PaperReader
from ttyhost.daemon.session import FAREWELL, Session
from ttyhost.events import Observer
from ttyhost.lines.base import STOPPING, Line, Link, Role
from ttyhost.terminals.printer import Printer

log = logging.getLogger(__name__)

ALL_BUSY = "ALL LINES ARE BUSY. PLEASE TRY LATER.\n"
UNFAIR = "\nOTHERS ARE WAITING, AND YOU HAVE SEVERAL LINES. GOODBYE.\n"
MOST_IDLE_RECONNECTS = 3  # a serial server that hangs up when idle would print banners all night


class SessionLimit:
    """The seats of all a host's network visitors, and who must go when there are too few."""

    def __init__(self, seats: int) -> None:
        self.seats = seats
        self._taken = 0
        self._held: dict[str, set[Connection]] = {}  # by origin

    def take(self, caller: Connection) -> None:
        self._taken += 1
        self._held.setdefault(caller.link.origin, set()).add(caller)

    def free(self, caller: Connection) -> None:
        self._taken -= 1
        self._held[origin := caller.link.origin].remove(caller)
        if not self._held[origin]:
            del self._held[origin]

    def make_room(self, origin: str, now: float) -> bool:
        """Whether a caller can have a seat, if need be someone else's."""
        if self._taken < self.seats:
            return True
        callers = (caller for held in self._held.values() for caller in held)
        loser, words = (
            max(callers, key=lambda caller: caller.session.idle.seconds_overdue(now)),
            FAREWELL,
        )
        if not loser.session.idle.seconds_overdue(now):
            most = max(self._held.values(), key=len)
            # With a lead of only one, the two would just change places, and a sole seat be lost.
            if len(most) <= len(self._held.get(origin, ())) + 1:
                return False
            loser, words = min(most, key=lambda caller: caller.session.idle.heard_at), UNFAIR
        loser.dismiss("its seat was needed", words)
        return True


class PaperObserver(Observer, PaperReader, Protocol):
    pass


class Archive(Protocol):
    """Something on disk that observes every visit: the transcripts, or the statistics."""

    path: Path

    def observer_for(self, line: Line, session: Session) -> PaperObserver: ...

    def trouble(self, line: Line, /) -> tuple[str | None, int]:
        """What is wrong just now, and how often anything has been."""

    def close(self) -> None: ...


@dataclass
class HostContext:
    """What all the lines of a host share."""

    driver: Driver
    limit: SessionLimit = field(default_factory=lambda: SessionLimit(0))
    observers: Sequence[Observer] = ()  # of every visit
    archives: dict[str, Archive] = field(default_factory=dict)  # by the option that names each


class LineService:
    def __init__(self, line: Line, config: SessionConfig, context: HostContext) -> None:
        self.line = line
        self.counters = Counters()
        self.watchers = Watchers()
        self._config = config
        self._context = context
        self._visits: dict[Connection, dict[Archive, PaperObserver]] = {}  # oldest first
        self._idle_reconnects = 0  # of a lost port, since a key was last pressed
        self._resources: list[SharedResource] = []  # that it has tried to open
        self._is_full = self._is_closed = False

    @property
    def sessions(self) -> list[Session]:
        return [connection.session for connection in self._visits]

    async def open(self) -> None:
        for resource in self._config.backend.resources:
            self._resources.append(resource)
            await resource.open()
        await self.line.open()

    def serve(self, ready: Callable[[Line], None]) -> None:
        self.line.serve(self.attach, lambda: ready(self.line))

    async def close(self, last_words: str = "") -> None:
        """Only callers get the words, since they lose a call. A second close does nothing."""
        if not self._is_closed:
            self._is_closed = True
            if last_words and self._config.role is Role.CALL:
                for connection in list(self._visits):
                    connection.dismiss(STOPPING, last_words)
            await self.line.close()
            for resource in self._resources:
                await resource.close()

    def take_over_from(self, other: "LineService") -> None:
        """The same line, as it was before a reload changed it."""
        self.counters, self.watchers = other.counters, other.watchers
        self.line.outages = other.line.outages
        for new, old in product(self._config.backend.resources, other._config.backend.resources):
            new.take_over_from(old)

    def status(self) -> dict[str, Any]:
        line = self.line
        boards = [board for each in self._config.backend.resources if (board := each.status())]
        troubles = [archive.trouble(line) for archive in self._context.archives.values()]
        if self._config.role is Role.FIXED:  # a caller's echo is no fault of the line's
            troubles += [(session.input.self_play, 0) for session in self.sessions]
        last_key_at = max([self.counters.last_key_at, *(s.idle.last_key_at for s in self.sessions)])
        last_key = time.time() - self._context.driver.clock() + last_key_at
        return {
            "name": line.name,
            "kind": line.kind,
            "address": line.address,
            "backend": self._config.backend_name,
            "state": line.state,
            "since": _local_time(line.since),
            "visitors": len(self._visits),
            **self.counters.status(),
            "last_key": _local_time(last_key) if last_key > 0 else None,
            "faults": self.counters.faults + line.outages + sum(count for _, count in troubles),
            "troubles": [trouble for trouble, _ in troubles if trouble]
            + [trouble for each in self._resources for trouble in each.troubles()],
            "board": boards[0] if boards else None,
            "boards": boards,
        }

    def attach(self, link: Link) -> None:
        config, context, now = self._config, self._context, self._context.driver.clock()
        was_full = self._is_full
        self._is_full = config.on_network and not context.limit.make_room(link.origin, now)
        if self._is_full:
            if not was_full:
                log.warning("%s: turning visitors away; --max-sessions allows more", self.line)
            link.write(Printer(config.wiring).text(ALL_BUSY))
            link.close("")
            return
        session = Session(config, now)
        level = logging.WARNING if config.role is Role.CONSOLE else logging.INFO
        session.observers += [self.counters, VisitLog(link, level), *context.observers]
        connection = Connection(context.driver, link, session, self.counters.lateness, self._detach)
        self._visits[connection] = {}
        self._archive(connection)
        self.counters.visits += 1
        if config.on_network:
            context.limit.take(connection)
        self.watchers.follow(session.output)
        self._idle_reconnects = self._idle_reconnects + 1 if link.is_reconnection else 0
        connection.start(at_a_key=self._idle_reconnects > MOST_IDLE_RECONNECTS)

    def archives_changed(self) -> None:
        for connection in self._visits:
            self._archive(connection)

    def _archive(self, connection: Connection) -> None:
        session, observers = connection.session, self._visits[connection]
        archives = set(self._context.archives.values())
        for archive in observers.keys() - archives:
            session.observers.remove(observers[archive])
            session.output.remove_reader(observers.pop(archive))
        for archive in archives - observers.keys():
            observers[archive] = observer = archive.observer_for(self.line, session)
            session.observers.append(observer)
            session.output.add_reader(observer)

    def _detach(self, connection: Connection) -> None:
        del self._visits[connection]
        self.counters.last_key_at = max(
            self.counters.last_key_at, connection.session.idle.last_key_at
        )
        newest = next(reversed(self._visits), None)
        self.watchers.follow(newest.session.output if newest else None)
        if connection.session.was_touched:
            self._idle_reconnects = 0
        if self._config.on_network:
            self._context.limit.free(connection)


def _local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")
