"""Serves the one visitor at this process's own terminal."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from typing import Protocol

from ttyhost import backends
from ttyhost.backends.base import CtrlC
from ttyhost.backends.options import BasicOptions
from ttyhost.config.planning import LinePlan, Planner, SessionConfig
from ttyhost.config.settings import LineRequest, Settings
from ttyhost.daemon.driver import Driver
from ttyhost.daemon.scenes import scene_of
from ttyhost.daemon.service import HostContext, LineService
from ttyhost.errors import TtyhostError
from ttyhost.lines.console import ConsoleLine
from ttyhost.options import Values
from ttyhost.panel import FRAMES_A_SECOND, Scene
from ttyhost.system import console, devices

HURRY, PAUSE = b"\t", b"\x10"
HURRIED = 12  # times the usual speed
_KEYS = "Tab hurries · Ctrl-P pauses · Ctrl-D quits"


class Screen(Protocol):
    def taken(self) -> AbstractContextManager[None]: ...
    def draw(self, scene: Scene, state: str, keys: str) -> None: ...


class _Clock:
    """The loop's timers, at a speed that can change. One that is set may then ring early."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.call_soon = loop.call_soon
        self.speed = 1
        self._loop = loop
        self._since = self._reading = loop.time()

    def time(self) -> float:
        return self._reading + (self._loop.time() - self._since) * self.speed

    def call_at(self, when: float, callback: Callable[[], None]) -> asyncio.TimerHandle:
        return self._loop.call_later((when - self.time()) / self.speed, callback)

    def set_speed(self, speed: int) -> None:
        self._reading, self._since, self.speed = self.time(), self._loop.time(), speed


def plan_console(values: Values) -> LinePlan:
    """A settings file gives only the game: that of its first line with a menu, or of its first."""
    settings = Settings.from_command(values)
    lines = [line.values for line in settings.lines]
    own = next((line for line in lines if line.get("menu")), lines[0] if lines else {})
    game = {*backends.OPTIONS, "welcome"} - {"no_echo"}
    settings = replace(
        settings,
        lines=(LineRequest("console", {name: own[name] for name in game & own.keys()}),),
        defaults={n: value for n, value in settings.defaults.items() if n in {*game, "cps"}},
    )
    [plan] = Planner(settings).plan_all()
    if any(isinstance(options, BasicOptions) for options in plan.backend.options):
        from platformdirs import user_data_path  # slow to import

        folder = user_data_path("ttyhost", appauthor=False) / "library"
        audience = replace(plan.config.audience, own_library=folder)
        plan = replace(plan, config=replace(plan.config, audience=audience))
    for device in plan.backend.given("device"):
        if "://" not in device and not devices.exists(device) and len(plan.backend.options) == 1:
            raise TtyhostError(f"there is no {device}; check the name and the cable")
    return plan


async def serve_console(config: SessionConfig, screen: Screen | None = None) -> None:
    """Return when the visitor quits, or the input ends. A script's game must have had no fault.

    With a `screen`, the panel takes the place of plain printing.
    """

    def ctrl_c_quits() -> bool:
        return not config.backend.starts_afresh and all(
            session.backend.ctrl_c is CtrlC.STARTS_OVER for session in service.sessions
        )

    def obey(keys: bytes) -> bytes:
        if HURRY in keys:
            clock.set_speed(HURRIED)
        line.pause(HURRY not in keys and line.is_paused != keys.count(PAUSE) % 2)
        return keys.translate(None, HURRY + PAUSE)

    async def show(screen: Screen) -> None:
        with screen.taken():
            while sessions := service.sessions:
                if sessions[0].is_at_prompt and not sessions[0].input.type_ahead.keys:
                    clock.set_speed(1)
                state = "paused" if line.is_paused else "hurrying" * (clock.speed > 1)
                screen.draw(scene_of(sessions[0]), state, _KEYS)
                await asyncio.wait([line.ended], timeout=1 / FRAMES_A_SECOND)

    clock = _Clock(asyncio.get_running_loop())
    line = ConsoleLine(config.wiring, ctrl_c_quits, obey if screen else None)
    with closing(Driver(clock)) as driver:
        audience = replace(config.audience, is_on_show=bool(screen and config.wiring.cps))
        service = LineService(line, replace(config, audience=audience), HostContext(driver))
        try:
            await service.open()
            service.serve(lambda _: None)
            if screen:
                await show(screen)
            trouble = await asyncio.shield(line.ended)
        finally:
            await service.close()
    if trouble and trouble != "Broken pipe":  # as in `ttyhost play | head`
        raise TtyhostError(f"the game ended early: {trouble}")
    if service.counters.faults and not console.is_terminal(console.STDIN):
        raise TtyhostError("the game went wrong, as is told above")
