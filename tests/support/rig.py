"""A real session in memory, on a fake clock."""

import copy
import heapq
from dataclasses import replace
from itertools import count

from tests.support.reference import paper_of
from ttyhost.config.planning import Planner
from ttyhost.config.settings import LineRequest, Settings
from ttyhost.daemon.driver import Driver
from ttyhost.daemon.service import HostContext, LineService, SessionLimit
from ttyhost.lines.base import READ_SIZE, LinkEvent, Receiver
from ttyhost.lines.tcp import Endpoint
from ttyhost.terminals.wiring import TerminalOptions

_PLACES = {"pty": "", "port": "loop://", "console": None}


def config_for(kind="pty", audience=None, **options):
    place = _PLACES.get(kind, Endpoint.parse("0"))
    options |= {"rom": (options["rom"],)} if "rom" in options else {}  # a set of one chip
    request = LineRequest(kind, {kind: place, "cps": 0} | options)
    # Not `plan_all`, which checks that the line could be opened. Windows has no pty to open.
    config = Planner(Settings((request,))).plan_line(request).config
    return replace(config, audience=audience or config.audience)


def wiring(on_port=False, **options):
    return TerminalOptions(**options).wiring(on_port=on_port)


class Timer:
    def __init__(self, callback):
        self.callback = callback

    def cancel(self):
        self.callback = None


class FakeLoop:
    def __init__(self):
        self.now = 0.0
        self._timers = []
        self._soon = []
        self._order = count()

    def time(self):
        return self.now

    def call_at(self, when, callback):
        timer = Timer(callback)
        heapq.heappush(self._timers, (when, next(self._order), timer))
        return timer

    def call_later(self, delay, callback):
        return self.call_at(self.now + delay, callback)

    def call_soon(self, callback):
        """As in asyncio, it comes ahead of the timers that fall due in the same pass."""
        timer = Timer(callback)
        self._soon.append(timer)
        return timer

    @property
    def idle(self):
        return not self._soon and not any(timer.callback for _, _, timer in self._timers)

    @property
    def next_timer(self):
        return self.now if self._soon else self._timers[0][0] if self._timers else float("inf")

    def run(self, seconds, lateness=lambda: 0):
        end = self.now + seconds
        while self.next_timer <= end:
            if not self._soon and self._timers[0][2].callback:
                self.now = max(self.now, self.next_timer + lateness())
            elif not self._soon:
                heapq.heappop(self._timers)
            ready, self._soon = self._soon, []
            while self._timers and self._timers[0][0] <= self.now:
                ready.append(heapq.heappop(self._timers)[2])
            for timer in ready:
                if timer.callback:
                    timer.callback()
        self.now = max(self.now, end)


class _Link:
    name = "rig"
    is_reconnection = False
    discard_output = go_ahead = bool

    def __init__(self, loop):
        self.writes, self.unread = [], ()
        self.blocked, self.is_open, self.reading = False, True, False
        self.receiver = Receiver()
        self._loop = loop

    def start(self, receiver):
        self.receiver, self.reading = receiver, True

    def read(self):
        piece, self.unread = self.unread[0], self.unread[1:]
        self._loop.call_soon(self.offer)
        return [piece]

    def has_finished_sending(self):
        return LinkEvent.END in self.unread

    def write(self, data):
        self.writes.append((self._loop.now, data))

    def set_reading(self, reading):
        if reading and not self.reading:
            self._loop.call_soon(self.offer)
        self.reading = reading

    def close(self, reason):
        self.is_open, self.blocked = False, True
        receiver, self.receiver = self.receiver, Receiver()
        receiver.closed(reason)

    def offer(self):
        if self.unread and self.reading:
            self.receiver.readable()


class Rig:
    """A visitor at the far end of a session's link. Unpaced unless told otherwise.

    It shares its clock, driver and seats with the rig that it is `beside`.
    """

    def __init__(self, kind="pty", beside=None, seats=1000, origin="", **options):
        limit = SessionLimit(seats)
        self.context = beside.context if beside else HostContext(Driver(FakeLoop()), limit)
        self.loop = self.context.driver.loop
        self.service = LineService(kind, config_for(kind, **options), self.context)
        self._attach(origin)

    def join(self):
        """Another visitor to the same line."""
        other = copy.copy(self)
        other._attach(self.link.origin)
        return other

    def _attach(self, origin):
        self.link = _Link(self.loop)
        self.writes = self.link.writes
        self._seen = 0
        self.link.origin = origin
        self.service.attach(self.link)

    @property
    def is_open(self):
        return self.link.is_open

    def send(self, keys):
        data = keys if isinstance(keys, bytes) else keys.encode("latin-1")
        self._arrive(*(data[at : at + READ_SIZE] for at in range(0, len(data), READ_SIZE)))

    def send_break(self):
        self._arrive(LinkEvent.BREAK)

    def end_input(self):
        self._arrive(LinkEvent.END)

    def block(self):
        self.link.blocked = True

    def unblock(self):
        self.link.blocked = False
        self.link.receiver.unblocked()

    def _arrive(self, *pieces):
        self.link.unread += pieces
        self.link.offer()

    def read(self, seconds=0):
        """Let time pass, and return the bytes written since the last call."""
        self.loop.run(seconds)
        data = b"".join(data for _, data in self.writes[self._seen :])
        self._seen = len(self.writes)
        return data

    def paper(self, seconds=0):
        return paper_of(self.read(seconds))

    def type(self, keys, seconds=0):
        self.send(keys)
        return self.paper(seconds)


def at_prompt(**options):
    rig = Rig(**options)
    rig.read(60)
    return rig
