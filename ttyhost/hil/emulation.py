"""A backend in this process as the device under test, on a virtual clock."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Self

from ttyhost import backends
from ttyhost.backends.base import Audience, Wants
from ttyhost.backends.mcs4 import Mcs4Backend
from ttyhost.backends.options import DeviceOptions, MenuOptions, NativeOptions
from ttyhost.config.planning import LinePlan, Planner, SessionConfig
from ttyhost.config.settings import LineRequest, Settings
from ttyhost.daemon.session import Session
from ttyhost.daemon.virtual import VirtualClock
from ttyhost.errors import UsageError
from ttyhost.events import Fault, Misprint, Notice, SessionEvent
from ttyhost.farend.wire import FaultError
from ttyhost.mcs4.diagnostics import Stall
from ttyhost.options import Values, declared
from ttyhost.terminals.wiring import TerminalOptions

MOST_NOTICES = 20
DISK_WAIT = 0.002  # seconds

# A menu's entries may name a board too.
_OF_A_BOARD = declared(DeviceOptions, MenuOptions).keys() - declared(NativeOptions)
EMULATED = {name: each for name, each in backends.OPTIONS.items() if name not in _OF_A_BOARD}

_BACKENDS = {"native": "the native engine", "4004": "the game's firmware", "basic": "Tiny BASIC"}


def plan_backend(values: Values) -> LinePlan:
    if backends.chosen_by(values) == "device" or values.get("device"):
        raise UsageError(
            "this is for a board; give that as verify's DEVICE, or with pytest's --teletype-device"
        )
    wanted = {*EMULATED, *declared(TerminalOptions)} - {"loopback", "flow"}
    own = {"cps": 0} | {name: value for name, value in values.items() if name in wanted}
    [plan] = Planner(Settings((LineRequest("console", own),))).plan_all()
    return plan


def name_of(plan: LinePlan) -> str:
    files = plan.values.get("rom") or plan.backend.given("program")
    names = (str(file) if file.exists() else file.name for file in files)  # or it is built in
    return " ".join(names) or _BACKENDS[plan.config.backend_name]


class SessionWire:
    """A session as the far end of a wire. A wait for what cannot come takes no real time.

    A backend that is working and deaf is not quiet, until it has been so for `patience` seconds.
    """

    def __init__(self, config: SessionConfig, patience: float, warn: Callable[[str], None]) -> None:
        hears_wire = config.wiring.profile.speaks_ascii
        audience = Audience(is_test=True, hears_wire=hears_wire, types_at_any_moment=True)
        self._config = replace(config, audience=audience)
        self._active_at = 0.0
        self._patience = patience
        self._warn = warn
        self._fault = ""
        self._notices: set[str] = set()
        self._session = Session(self._config, 0)
        self._clock = VirtualClock(self._session)
        self._session.observers.append(self)

    async def __aenter__(self) -> Self:
        for resource in self._config.backend.resources:
            await resource.open()
        self._session.start(self.now())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._session.end("", self.now())
        for resource in self._config.backend.resources:
            await resource.close()

    def hear(self, event: SessionEvent) -> None:
        """A misprint is for the judge to find, if the paper shows it, and so is a stall."""
        if isinstance(event, Stall):
            return
        if isinstance(event, Misprint) and (event.shown or self._config.audience.hears_wire):
            return
        if isinstance(event, Fault):
            self._fault = self._fault or event.message
        elif isinstance(event, Notice) and len(self._notices) < MOST_NOTICES:
            if event.message not in self._notices:
                self._warn(event.message)
            self._notices.add(event.message)

    @property
    def takes_keys(self) -> bool:
        return self._session.backend.wants in (Wants.KEY, Wants.KEY_OR_RUN)

    def why_silent(self) -> str:
        backend = self._session.backend
        if isinstance(backend, Mcs4Backend):
            return backend.machine.whereabouts()
        if backend.wants is Wants.RUN:
            return "the program still runs; if it will answer, give a longer --timeout"
        return "the program has no more to print"

    def now(self) -> float:
        return self._clock.now

    async def read(self, timeout: float) -> bytes:
        session, output, until = self._session, self._session.output, self.now() + timeout
        while True:
            await asyncio.sleep(0)  # so that a signal is heard
            if codes := self._clock.take():
                self._active_at = self.now()
                return codes
            if self._fault and not output.is_busy:
                raise FaultError(self._fault)
            is_working = output.is_busy or session.backend.wants in (Wants.RUN, Wants.WAKE)
            end = max(until, self._active_at + self._patience) if is_working else until
            if self.now() >= end:
                return b""
            if session.backend.wants is Wants.WAKE:  # for the disk, which takes real time
                await asyncio.sleep(DISK_WAIT)
                end = self.now() + DISK_WAIT
            self._clock.advance(end)

    def write(self, data: bytes) -> None:
        self._active_at = self.now()
        self._session.receive(data, self.now())
