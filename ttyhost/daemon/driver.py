"""Joins sessions to their links and to the clock, and decides whose work runs next.

Characters that are due go out at the ticks of a wheel, ahead of anything else. All other work is
done in time slices, each charged to its visitor, and the next goes to whoever has had the least
time. So a visitor who needs little is served at once, however many others want all they can get.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Protocol

from ttyhost.daemon.observers import Lateness
from ttyhost.daemon.phases import CLOSED
from ttyhost.daemon.session import Duty, Session
from ttyhost.lines.base import Link, LinkEvent, Receiver
from ttyhost.tasks import log_fault

log = logging.getLogger(__name__)

TICKS_A_SECOND = 500  # all who are due within one go at the time of the first to book it

# These are in seconds.
SLICE = 0.0005
BUDGET = 0.001  # of work, after which the event loop gets to look at its descriptors
CREDIT = 0.005  # the most time that a visitor can save up by being quiet
LEAST_GAP = 0.01  # above 100 characters a second, each write carries several
HORIZON = 1.0  # the wheel reaches no further ahead, so a tick that is given up is soon forgotten

_DISCARD_OUTPUT = Duty.DISCARD_OUTPUT

OWN_LINE_WEIGHT = 16  # when time is short, a pty or a port gets as much as this many callers


class Timers(Protocol):
    """As much of an event loop as a driver needs."""

    def time(self) -> float: ...
    def call_at(self, when: float, callback: Callable[[], None], /) -> asyncio.TimerHandle: ...
    def call_soon(self, callback: Callable[[], None], /) -> asyncio.Handle: ...


class Driver:
    """One serves all the lines of a host, with one timer for all their printing."""

    def __init__(self, loop: Timers) -> None:
        self.loop = loop
        is_ordinary = type(loop).time is asyncio.BaseEventLoop.time  # which only passes it on
        self.clock = time.monotonic if is_ordinary else loop.time
        self.least_used = 0.0  # the time used by the last to have a slice
        self._wheel: dict[int, dict[Connection, float]] = {}  # by tick: who is due, and just when
        self._ticks: list[tuple[float, int]] = []  # a heap of the wheel's keys, by their times
        self._queue: list[tuple[float, int, Connection]] = []  # a heap, by time used
        self._arrivals = count()
        self._spent = 0.0  # of the budget
        self._is_running = False
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = inf
        self._renewal: asyncio.Handle | None = None

    def wake(self, connection: "Connection") -> None:
        """Give it a slice: within this call, if nothing else is waiting."""
        if connection.used < self.least_used - CREDIT:
            connection.used = self.least_used - CREDIT
        if not self._is_running and not self._renewal:
            self._run(connection)
            return
        if not connection.is_queued:
            connection.is_queued = True
            heappush(self._queue, (connection.used, next(self._arrivals), connection))
        if not self._is_running:
            self._run()

    def book(self, connection: "Connection", when: float) -> None:
        """Have it send at that time's tick. It is called within `_run`."""
        connection.tick = tick = int(when * TICKS_A_SECOND)
        if tick not in self._wheel:
            self._wheel[tick] = {}
            heappush(self._ticks, (when, tick))
        self._wheel[tick][connection] = when

    def cancel(self, connection: "Connection") -> None:
        self._wheel.get(connection.tick, {}).pop(connection, None)
        connection.tick = 0

    def close(self) -> None:
        for handle in (self._timer, self._renewal):
            if handle:
                handle.cancel()

    def _run(self, connection: "Connection | None" = None) -> None:
        """`connection` goes first, since nothing is queued."""
        self._is_running = True
        ticks, now = self._ticks, self.clock()
        try:
            if ticks and ticks[0][0] <= now:
                now = self._turn_the_wheel(now)
            while connection or (self._queue and self._spent < BUDGET):
                if not connection:
                    connection = heappop(self._queue)[2]
                    connection.is_queued = False
                if connection.used > self.least_used:
                    self.least_used = connection.used
                has_more, start = connection.run(now), now
                now = self.clock()
                connection.used += (now - start) / connection.weight
                if has_more:
                    self.wake(connection)
                if ticks and ticks[0][0] <= now:
                    now = self._turn_the_wheel(now)
                self._spent += now - start
                connection = None
        finally:
            self._is_running = False
            if self._spent >= BUDGET and not self._renewal:
                self._renewal = self.loop.call_soon(self._renew_budget)
            if ticks and ticks[0][0] < self._timer_at:
                self._set_timer(ticks[0][0])

    def _turn_the_wheel(self, now: float) -> float:
        """Returns the time at its end."""
        start = now
        while self._ticks and self._ticks[0][0] <= start:
            for connection, due in self._wheel.pop(heappop(self._ticks)[1]).items():
                connection.send_due(due, now if now > due else due)
            now = self.clock()
        return now

    def _set_timer(self, when: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer_at = when
        self._timer = self.loop.call_at(when, self._timer_fired)

    def _timer_fired(self) -> None:
        self._timer, self._timer_at = None, inf
        self._run()

    def _renew_budget(self) -> None:
        self._renewal, self._spent = None, 0.0
        self._run()


class Connection(Receiver):
    """A session on a link. At a prompt its only timer is for an idle limit."""

    def __init__(
        self,
        driver: Driver,
        link: Link,
        session: Session,
        lateness: Lateness,
        on_close: Callable[["Connection"], None],
    ) -> None:
        self.link = link
        self.session = session
        self.tick = 0  # at which it is booked, if it is
        self.is_queued = False
        self.used = driver.least_used  # with credit, a stream of newcomers would starve the rest
        self.weight = 1 if session.config.on_network else OWN_LINE_WEIGHT
        self._driver = driver
        self._output = session.output
        self._lateness = lateness
        self._on_close = on_close
        self._least_gap = LEAST_GAP if session.config.wiring.cps > 1 / LEAST_GAP else 0
        self._has_input = self._has_rung = self._is_paused = False
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_at = inf

    def start(self, *, at_a_key: bool) -> None:
        log.info("%s: attached", self.link.name)
        try:
            self.session.start(self._driver.clock(), self.unblocked, at_a_key=at_a_key)
        except Exception as error:
            self._fail(error)
        self.link.start(self)
        self._driver.wake(self)

    def dismiss(self, reason: str, last_words: str) -> None:
        self.session.end(reason, now := self._driver.clock(), last_words)
        self._hang_up(now)

    # What the link reports.

    def readable(self) -> None:
        self._has_input = True
        self._driver.wake(self)
        if self._has_input:  # its slice is still to come, and the link need not say so again
            self._is_paused = True
            self.link.set_reading(False)

    def unblocked(self) -> None:
        self._driver.wake(self)

    def closed(self, reason: str) -> None:
        log.info("%s: detached (%s)", self.link.name, reason or "end of input")
        self._driver.cancel(self)
        self._set_alarm(inf)
        try:
            self.session.end(reason, self._driver.clock())
        finally:
            self._on_close(self)

    # What the driver grants.

    def send_due(self, due: float, now: float) -> None:
        self.tick = 0
        self._lateness.note(now - due)
        try:
            has_sent_all = self._send(now)
        except Exception as error:
            has_sent_all = True
            self._fail(error)
        if has_sent_all:
            self._driver.wake(self)

    def run(self, now: float) -> bool:
        """Have a time slice, and say whether there is more to do."""
        link, session = self.link, self.session
        try:
            has_more = link.is_open and self._work(now)
        except Exception as error:
            has_more = False
            self._fail(error)
        if session.phase is CLOSED:
            self._hang_up(now)
            return False
        if not has_more and session.is_at_prompt:
            link.go_ahead()
        is_full = session.input.type_ahead.is_full
        if is_full != self._is_paused:
            self._is_paused = is_full
            link.set_reading(not is_full)
        if is_full and link.has_finished_sending():
            session.receive(LinkEvent.END_AHEAD, now)
        if (deadline := session.deadline) < self._alarm_at:
            self._set_alarm(deadline)
        return has_more

    def _work(self, now: float) -> bool:
        """Read once. Then run the backend whenever all that it has said has gone out."""
        link, session, until = self.link, self.session, now + SLICE
        if self._has_input:
            self._has_input = False
            for arrival in link.read():
                if log.isEnabledFor(logging.DEBUG):
                    log.debug("%s: received %r", link.name, arrival)
                if session.receive(arrival, now) is _DISCARD_OUTPUT:
                    link.discard_output()
        if self._has_rung:
            self._has_rung = False
            session.expire(now)
        if self.tick:
            self._driver.cancel(self)
        is_held_up = self._output.is_busy or link.blocked
        if is_held_up and (session.phase is CLOSED or not self._send(now)):
            return False
        while session.try_step(now) and self._send(now):
            if (now := self._driver.clock()) > until:
                return True
        return False

    def _send(self, now: float) -> bool:
        """Send what is due, and book a tick for the rest. Returns whether all has gone."""
        link, output = self.link, self._output
        if not link.blocked and (codes := output.take(now)):
            link.write(codes)
        if link.blocked or not output.is_busy:
            return not link.blocked
        if not self._least_gap < output.due - now < HORIZON:
            gap = min(max(output.due - now, self._least_gap or 1 / TICKS_A_SECOND), HORIZON)
            self._driver.book(self, now + gap)
        else:
            self._driver.book(self, output.due)
        return False

    def _hang_up(self, now: float) -> None:
        if self.link.is_open:
            try:
                if codes := self._output.take_all(now):
                    self.link.write(codes)
            finally:
                self.link.close(self.session.end_reason)

    def _fail(self, error: Exception) -> None:
        log_fault(self.link.name, "a fault ended the session", error)
        self.session.fail(f"a fault in ttyhost ended the session: {error!r}", self._driver.clock())

    def _set_alarm(self, when: float) -> None:
        """It is not moved later at each key, which would be costly. It may ring early instead."""
        if self._alarm:
            self._alarm.cancel()
        self._alarm_at = when
        self._alarm = self._driver.loop.call_at(when, self._ring) if when < inf else None

    def _ring(self) -> None:
        self._alarm, self._alarm_at, self._has_rung = None, inf, True
        self._driver.wake(self)
