"""The daemon as an object: it owns the lines, and runs in its caller's event loop."""

import asyncio
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

from ttyhost.backends.base import Audience
from ttyhost.config.planning import LinePlan, Planner, named
from ttyhost.config.settings import Settings, read_line
from ttyhost.daemon.diff import Diff, diff
from ttyhost.daemon.driver import Driver
from ttyhost.daemon.service import Archive, HostContext, LineService
from ttyhost.daemon.transcripts import TranscriptFolder
from ttyhost.errors import TtyhostError, UsageError, quoted
from ttyhost.events import Observer
from ttyhost.lines.base import FAILED, Line
from ttyhost.lines.serial import PortOptions
from ttyhost.system import process
from ttyhost.tasks import in_thread, to_the_end

log = logging.getLogger(__name__)

CHANGED = "\nLINE CHANGED. PLEASE CALL AGAIN.\n"
CLOSED = "\nTHIS LINE IS CLOSING. GOODBYE.\n"


def new_event_loop() -> asyncio.AbstractEventLoop:
    """A loop that suits a `Host` on this system. Windows' default one does not."""
    return process.new_loop()


class Host:
    """Serves the game for as long as its `async with` lasts.

    `settings` has the keys of a settings file, and a mistake in it raises `TtyhostError`. So does
    a line that will not open, and then none is left open. The keyword arguments are ttyhost's own.
    """

    def __init__(
        self,
        settings: Mapping[str, object] | Settings,
        *,
        observers: Sequence[Observer] = (),
        audience: Callable[[LinePlan], Audience] = lambda plan: plan.config.audience,
        on_ready: Callable[[Line], None] = lambda _: None,
        on_reload: Callable[[Settings], None] = lambda _: None,
    ) -> None:
        if not isinstance(settings, Settings):
            settings = Settings.from_mapping(settings)
        self.first_plans = Planner(settings).plan_all()
        self.services: dict[LineService, LinePlan] = {}
        self._settings = settings
        self._observers, self._audience = observers, audience
        self._on_ready, self._on_reload = on_ready, on_reload
        self._context: HostContext | None = None
        # Stopping does not wait for it, since a change may be stuck on a file or a port.
        self._changing = asyncio.Lock()

    @property
    def addresses(self) -> list[str]:
        """Where each line is, in their order, such as "127.0.0.1:2300" or "/dev/pts/5"."""
        return [service.line.address for service in self.services]

    def status(self) -> dict[str, Any]:
        """What `ttyhost status --json` prints."""
        return {"lines": [service.status() for service in self.services]}

    def service(self, name: str) -> LineService:
        services = {service.line.name: service for service in self.services}
        if (name := normalize("NFC", name)) not in services:
            known = ", ".join(services) or "none"
            raise UsageError(f"no line is named {quoted(name)}; there are {known}")
        return services[name]

    async def __aenter__(self) -> Self:
        if self._context:
            raise TtyhostError("this Host is running already; make another")
        process.check_loop(asyncio.get_running_loop())
        self._context = HostContext(Driver(asyncio.get_running_loop()), observers=self._observers)
        try:
            await self._apply(self._settings)
            self._serve(await self._open(self.first_plans))
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        context, self._context = self._context, None
        try:
            await self._close(dict.fromkeys(self.services, ""))
        finally:
            if context:
                context.driver.close()
                await _close_archives(context.archives.values())

    async def add_line(self, line: Mapping[str, object]) -> str:
        """Serve one more line, which has the keys of a [[line]], and return its address."""
        request = read_line(line, Path(), "the new line")
        async with self._changing:
            running = list(self.services.values())
            planner = Planner(self._settings, running)
            plans = named([*running, await in_thread(lambda: planner.plan_line(request))])
            planner.check_together(plans)
            [service] = opened = await self._open(plans[-1:])
            self._serve(opened)
        return service.line.address

    async def close_line(self, address: str) -> None:
        """Stop serving the line at one of `addresses`. The others play on."""
        async with self._changing:
            if address not in self.addresses:
                raise TtyhostError(
                    f"no line is at {quoted(address)}; give one of the host's addresses"
                )
            await self._close({each: "" for each in self.services if each.line.address == address})

    async def reload(self) -> tuple[list[str], bool]:
        """What became of each line, and whether all are served. A bad file changes nothing.

        Nor does one that is cancelled while it is still being read.
        """
        async with self._changing:
            old, failed = list(self.services.values()), self._failed()
            try:
                planned = await in_thread(lambda: _plan_again(self._settings, old, failed))
            except (TtyhostError, OSError) as error:
                log.warning("reload: nothing is changed: %s", error)
                raise UsageError(str(error)) from error
            await to_the_end(change := asyncio.create_task(self._change(*planned)))
            return change.result(), not self._failed()

    async def _change(self, settings: Settings, plans: list[LinePlan], lines: Diff) -> list[str]:
        by_name = {plan.name: service for service, plan in self.services.items()}
        kept = {name: by_name[old.name] for name, old in lines.kept.items()}
        changed = {name: by_name[old.name] for name, old in lines.changed.items()}
        staying, returning = set(kept.values()), set(changed.values())
        closing = [service for service in self.services if service not in staying]
        report = [f"{service.line.name}: closed {service.line.title}" for service in closing]
        if settings.options.control != self._settings.options.control:
            report.append("control: it moves only when the daemon is started again")
        await self._close({each: CHANGED if each in returning else CLOSED for each in closing})
        for service in set(closing) - returning:
            service.watchers.close()
        await self._apply(settings)
        self._on_reload(settings)
        outcomes = await asyncio.gather(
            *(self._take_up(plan, kept.get(plan.name), changed.get(plan.name)) for plan in plans)
        )
        self.services = {service: plan for (service, _), plan in zip(outcomes, plans, strict=True)}
        report += [f"{service.line.name}: {outcome}" for service, outcome in outcomes]
        log.info("reload: %s", "; ".join(report))
        return report

    async def _take_up(
        self, plan: LinePlan, kept: LineService | None, before: LineService | None
    ) -> tuple[LineService, str]:
        if kept:
            for resource in self.services[kept].config.backend.resources:
                resource.reloaded()
            old_name, kept.line.name = kept.line.name, plan.name
            return kept, "unchanged" + f", but was {old_name}" * (old_name != plan.name)
        served_at = before and before.line.state != FAILED and before.line.address
        if isinstance(plan.line, PortOptions) and plan.line.port == served_at:
            plan = replace(plan, line=replace(plan.line, wait=True))  # it may be unplugged just now
        try:
            [service] = opened = await self._open([plan])
            outcome = f"serving {service.line.title}"
        except TtyhostError as error:
            log.warning("%s: %s", plan.name, outcome := str(error))
            service, opened = self._make_service(plan), {}
            service.line.set_state(FAILED)
        if before:
            service.take_over_from(before)
        self._serve(opened)
        return service, outcome

    def _failed(self) -> set[str]:
        return {service.line.name for service in self.services if service.line.state == FAILED}

    def _running(self) -> HostContext:
        if not self._context:
            raise TtyhostError("this Host is not running; use it in `async with`")
        return self._context

    async def _apply(self, settings: Settings) -> None:
        """Take up the options that are not any one line's."""
        context, options, self._settings = self._running(), settings.options, settings
        context.limit.seats = options.max_sessions
        old, new = context.archives, dict[str, Archive]()
        for name, path in (("transcripts", options.transcripts), ("stats", options.stats)):
            if path and name in old and old[name].path == path:
                new[name] = old.pop(name)
            elif path:
                new[name] = _open_archive(name, path, settings, context.driver)
        context.archives = new
        if isinstance(folder := new.get("transcripts"), TranscriptFolder):
            folder.keep_for(options.transcripts_days)
        for service in self.services:
            service.archives_changed()
        await _close_archives(old.values())

    def _make_service(self, plan: LinePlan) -> LineService:
        line = plan.line.make_line(plan.config.wiring)
        line.name = plan.name
        return LineService(
            line, replace(plan.config, audience=self._audience(plan)), self._running()
        )

    async def _open(self, plans: Sequence[LinePlan]) -> dict[LineService, LinePlan]:
        """Open them all at once, so that a slow one delays no other; or open none."""
        services = {self._make_service(plan): plan for plan in plans}
        openings = [asyncio.create_task(service.open()) for service in services]
        try:
            for opening in openings:
                await opening
            self._running()
        except BaseException:
            for opening in openings:
                opening.cancel()
            try:
                await to_the_end(asyncio.gather(*openings, return_exceptions=True))
            finally:
                await self._close(dict.fromkeys(services, ""))
            raise
        return services

    def _serve(self, services: dict[LineService, LinePlan]) -> None:
        self.services |= services
        for service in services:
            service.serve(self._on_ready)

    async def _close(self, last_words: Mapping[LineService, str]) -> None:
        for service in last_words:
            self.services.pop(service, None)
        await to_the_end(asyncio.gather(*(each.close(words) for each, words in last_words.items())))


def _plan_again(
    settings: Settings, old: list[LinePlan], failed: set[str]
) -> tuple[Settings, list[LinePlan], Diff]:
    settings = settings.read_again()
    plans = Planner(settings).plan_all()
    lines = diff(old, plans, failed)
    planner = Planner(settings, lines.kept.values())

    def to_serve(plan: LinePlan) -> LinePlan:
        if plan.name in lines.kept:
            return lines.kept[plan.name]
        # A new line must get the very board that a kept one has.
        return planner.plan_line(plan.request) if plan.backend.given("device") else plan

    return settings, [replace(to_serve(plan), name=plan.name) for plan in plans], lines


def _open_archive(name: str, path: Path, settings: Settings, driver: Driver) -> Archive:
    if name == "transcripts":
        return TranscriptFolder(path, _identity(settings), driver.clock)
    from ttyhost.daemon.stats import StatsFile  # SQLite is slow to import

    return StatsFile(path)


def _identity(settings: Settings) -> str:
    """What tells a daemon from others at every start. Editing its settings file changes nothing."""
    file, marks = settings.file, ("control", "name")
    given = [settings.overrides] if file else [settings.defaults, settings.overrides]
    parts = [(key, values[key]) for values in given for key in marks if key in values]
    for line in settings.lines:
        if not (file and line.place):
            parts += [(key, line.values[key]) for key in (line.kind, "name") if key in line.values]
    places = [f"{k}={os.path.abspath(v) if isinstance(v, Path) else v}" for k, v in parts]
    return "\n".join([os.path.realpath(file) if file else "", *sorted(places)])


async def _close_archives(archives: Iterable[Archive]) -> None:
    for archive in archives:
        await in_thread(archive.close)
