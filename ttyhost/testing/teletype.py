"""A host in a thread of its own, and pexpect at the other end of its line."""

import asyncio
import math
import os
import re
import socket
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import Any

import pytest
from pexpect import EOF, TIMEOUT
from pexpect.fdpexpect import fdspawn
from pexpect.socket_pexpect import SocketSpawn
from pexpect.spawnbase import SpawnBase

from ttyhost import backends
from ttyhost.backends.base import RUN_WANTED, Audience, Wants
from ttyhost.backends.device.board import SharedBoard
from ttyhost.backends.device.queue import DeviceBackend
from ttyhost.cli.options import parse_words
from ttyhost.cli.serve import serve
from ttyhost.config.planning import LinePlan
from ttyhost.config.settings import LineRequest, Settings
from ttyhost.daemon.host import Host, new_event_loop
from ttyhost.daemon.session import Session
from ttyhost.errors import UsageError
from ttyhost.events import Fault, Misprint, Notice, SessionEvent
from ttyhost.farend.paper import MOST_KEPT, Paper
from ttyhost.farend.seat import Seating
from ttyhost.keys import ENTER, escaped
from ttyhost.lines.tcp import Endpoint
from ttyhost.mcs4.diagnostics import Stall
from ttyhost.options import DEVICE, Values
from ttyhost.testing.options import parse_extra

_ENCODING = "latin-1"  # each byte is one character, so nothing on a wire can fail to decode
_BOARD_TIMEOUT = 90  # seconds; at 110 baud it may have a reply to finish, and then the banner
_GLANCE = 0.05  # seconds between looks for a fault, while a test waits
_LAST_SLICES = 500  # for a machine to finish its reply; each is a millisecond at most
_MOST_TOLD = 100  # of each kind
# A test that gives one of these wants what ttyhost makes of the codes for that terminal.
_ADAPTING = {"terminal", "frame", "columns", "newline", "no_echo", "home"}
_RESETS = {"device_reset", "device_reset_command"}
_LOOPBACK = LineRequest("listen", {"listen": Endpoint.parse("0")})


def _audience(plan: LinePlan) -> Audience:
    hears_wire = not plan.values.keys() & _ADAPTING
    return Audience(is_test=True, hears_wire=hears_wire, types_at_any_moment=True)


class _TestHost(Host):
    """Its visitors see only what their machines print, and a fault of any fails the test."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, observers=[self], audience=_audience)
        self.loop = new_event_loop()
        self.fault = ""  # the first, since the rest may only follow from it
        self.stops: list[Misprint] = []  # BASIC's, which a test may expect
        self.notices: list[str] = []
        self.stall = ""  # where a ROM has stopped for good

    def hear(self, event: SessionEvent) -> None:
        if isinstance(event, Misprint) and event.shown:
            self.stops = [*self.stops, event][:_MOST_TOLD]
        elif isinstance(event, Fault):
            self.fault = self.fault or event.message
        elif isinstance(event, Stall):
            self.stall = event.message
        elif isinstance(event, Notice) and self.first_plans[0].config.backend_name == "4004":
            self.notices = [*self.notices, event.message][:_MOST_TOLD]

    def run_ahead(self) -> None:
        """Find any fault that lies in the rest of a reply. A real board cannot be hurried."""

        async def run() -> bool:
            for session in self._sessions():
                for _ in range(_LAST_SLICES):  # whatever the line's pace
                    if session.backend.wants in RUN_WANTED:
                        session.printout.add(session.backend.run(), self.loop.time())
            return any(s.backend.wants in (Wants.WAKE, Wants.RUN) for s in self._sessions())

        def is_replying() -> bool:
            return asyncio.run_coroutine_threadsafe(run(), self.loop).result()

        if not self.loop.is_running():
            return
        is_replying()
        board = self.status()["lines"][0].get("board")
        if not board or board["checked"] is None:
            return
        give_up, lulls = time.monotonic() + _BOARD_TIMEOUT, 0
        while lulls < 2 and not self.fault:  # one lull may be between keys that were typed ahead
            if time.monotonic() > give_up:
                self.fault = f"device {board['device']}: its last reply does not end"
            time.sleep(_GLANCE)
            lulls = 0 if is_replying() else lulls + 1

    def will_be_silent(self, seconds: float) -> bool:
        """Whether every emulated machine waits for a key, with no time limit due so soon."""

        async def look() -> bool:
            for _ in range(2):  # a whole turn of the loop, in which it reads any key on its way
                await asyncio.sleep(0)
            sessions, until = self._sessions(), self.loop.time() + seconds
            return bool(sessions) and all(
                session.is_at_prompt
                and session.deadline >= until
                and not (session.input.type_ahead.keys and session.backend.wants is Wants.KEY)
                and not isinstance(session.backend, DeviceBackend)
                for session in sessions
            )

        return asyncio.run_coroutine_threadsafe(look(), self.loop).result()

    def new_paper(self) -> Paper:
        return Paper(self.first_plans[0].config.wiring)

    def start_board_over_by(self, how: Values, ask: Callable[[str], None]) -> None:
        """In a way that no settings may ask for."""
        resources = self.first_plans[0].config.backend.resources
        board = next((each for each in resources if isinstance(each, SharedBoard)), None)
        if not board:
            raise UsageError("there is no board to start over; give --teletype-device")
        wanted = Seating.at(board.options.device, how, board.seating.timeout)
        board.seating = replace(
            board.seating, reset=wanted.reset, reset_command=wanted.reset_command, ask=ask
        )

    def await_board(self) -> None:
        """Until it has started over, so that no test can pass without it."""
        give_up = time.monotonic() + _BOARD_TIMEOUT
        while not any(
            isinstance(s.backend, DeviceBackend) and s.backend.is_watching for s in self._sessions()
        ):
            if self.fault:
                pytest.fail(self.fault, pytrace=False)
            if time.monotonic() > give_up:
                device = self.status()["lines"][0]["board"]["device"]
                pytest.fail(f"device {device}: it does not start over; check --device-reset")
            time.sleep(_GLANCE)

    def _sessions(self) -> list[Session]:
        return [session for service in list(self.services) for session in service.sessions]


class Teletype(SpawnBase):  # type: ignore[misc]
    """pexpect, whose every read fails at a fault or a certain silence, and not at its time-out."""

    def __init__(self, end: object, host: _TestHost, **settings: object) -> None:
        self._host, self._paper, self._expected = host, host.new_paper(), ""
        super().__init__(end, encoding=_ENCODING, **settings)
        self.linesep = ENTER

    @property
    def after(self) -> object:
        return self._after

    @after.setter
    def after(self, match: object) -> None:
        self._after = match
        if isinstance(match, str):
            self._expected += "".join(re.findall(r"!\d+", match))

    def sendcontrol(self, key: str) -> int:
        return int(self.send(chr(ord(key.upper()) ^ 0x40)))

    def read_nonblocking(self, size: int = 1, timeout: float | None = -1) -> str:
        timeout = self.timeout if timeout == -1 else timeout
        give_up = time.monotonic() + (math.inf if timeout is None else timeout)
        lulls = 0
        while True:
            try:
                return self._read(size, max(0, min(_GLANCE, give_up - time.monotonic())))
            except TIMEOUT:
                if (left := give_up - time.monotonic()) <= 0:
                    raise
                lulls = lulls + 1 if self._host.will_be_silent(left) else 0
                if lulls == 2:  # after the first, its last words may still be on their way
                    why = self._host.stall or "It waits for a key, and has no more to print."
                    raise TIMEOUT(why) from None
            finally:
                self._fail_at(self._host.fault)

    def close(self) -> None:
        self._host.run_ahead()
        with suppress(OSError):  # the host may have hung up first
            super().close()

    def paper_so_far(self) -> str:
        return "\n| ".join(["The paper so far:", *map(escaped, self._paper.text.split("\n"))])

    def check(self) -> None:
        """The test has ended."""
        self._host.run_ahead()
        for notice in self._host.notices:
            warnings.warn(pytest.PytestWarning(notice), stacklevel=1)
        self._fail_at(self._host.fault)
        for stop in self._host.stops:
            self._fail_at(stop.message * (stop.shown.split()[0] not in self._expected))

    def _read(self, size: int, timeout: float) -> str:
        text: str = super().read_nonblocking(size, timeout)
        self._paper.feed(text.encode(_ENCODING))
        return text

    def _fail_at(self, fault: str) -> None:
        if fault:
            with suppress(TIMEOUT, EOF, OSError, ValueError):  # the last, once it is closed
                self._read(MOST_KEPT, _GLANCE)
            pytest.fail(f"{fault}\n{self.paper_so_far()}", pytrace=False)


class _TextSocket(SocketSpawn):  # type: ignore[misc]
    """pexpect 4.9's own neither decodes nor logs what it reads, and cannot poll."""

    def read_nonblocking(self, size: int = 1, timeout: float | None = -1) -> str:
        try:
            data = super().read_nonblocking(size, timeout)
        except BlockingIOError:
            raise TIMEOUT("Timeout exceeded.") from None
        if isinstance(data, str):
            return data
        self._log(text := str(data, _ENCODING), "read")
        return text

    def close(self) -> None:
        with self.socket:
            super().close()


class _OnSocket(Teletype, _TextSocket):
    pass


class _OnPty(Teletype, fdspawn):  # type: ignore[misc]
    pass


@contextmanager
def open_teletype(
    options: Sequence[object], extra: Sequence[str], device: str | None, ask: Callable[[str], None]
) -> Iterator[Teletype]:
    """With a `device`, the board takes the place of whatever backend the test asks for."""
    values = parse_words(options, serve.params)
    if device:
        theirs = backends.OPTIONS.keys() - {"no_echo"}
        values = {name: value for name, value in values.items() if name not in theirs}
        values |= {"backend": "device", "device": DEVICE.parse(device)}
    values |= parse_extra(extra, serve.params)
    values.pop("check", None)
    how = {}
    if values.get("device_reset") == "button" or "device_reset_command" in values:
        how = {name: values.pop(name) for name in values.keys() & _RESETS}
    settings = _settings(values)
    host = _TestHost(settings)
    if how:
        host.start_board_over_by(how, ask)
    with _running(host), closing(_connect(settings.lines[0].kind, host)) as teletype:
        if device:
            teletype.timeout = _BOARD_TIMEOUT
            host.await_board()
        yield teletype


def _settings(values: dict[str, Any]) -> Settings:
    settings = Settings.from_command(values)
    first, *others = settings.lines or [_LOOPBACK]
    if first.kind == "port":
        raise UsageError("the test is the terminal, so it cannot use --port; leave that out")
    if not {"cps", "baud"} & {*settings.defaults, *first.values, *settings.overrides}:
        first = replace(first, values={**first.values, "cps": 0})
    return replace(settings, lines=(first, *others))


@contextmanager
def _running(host: _TestHost) -> Iterator[None]:
    with closing(host.loop) as loop:
        thread = threading.Thread(target=loop.run_forever, name="ttyhost", daemon=True)
        thread.start()
        try:
            asyncio.run_coroutine_threadsafe(host.__aenter__(), loop).result()
            yield
        finally:
            asyncio.run_coroutine_threadsafe(host.__aexit__(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()


def _connect(kind: str, host: _TestHost) -> Teletype:
    address = host.addresses[0]
    if kind != "pty":
        return _OnSocket(socket.create_connection(Endpoint.parse(address)), host)
    descriptor = os.open(address, os.O_RDWR | getattr(os, "O_NOCTTY", 0))
    return _OnPty(descriptor, host, use_poll=sys.platform != "darwin")  # macOS cannot poll a device
