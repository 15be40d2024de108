"""What `serve --check` does once every line has been planned."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ttyhost import backends
from ttyhost.backends.base import KEY_WANTED, Audience, BackendFactory, Wants
from ttyhost.backends.options import BasicOptions, FirmwareOptions, RomOptions
from ttyhost.config.planning import LinePlan, SessionConfig
from ttyhost.config.settings import Settings
from ttyhost.daemon.session import Session
from ttyhost.daemon.virtual import VirtualClock
from ttyhost.errors import UsageError, quoted
from ttyhost.events import Fault, Notice, SessionEvent
from ttyhost.keys import escaped
from ttyhost.outputs import can_make_folder

LONGEST_TRIAL = 2.0  # seconds of the processor's time, for each program or ROM

_Runnable = BasicOptions | FirmwareOptions | RomOptions


def check(settings: Settings, plans: Sequence[LinePlan]) -> str:
    """Raise `TtyhostError` at a mistake, or say what has been covered and what has not."""
    if path := settings.options.stats:
        from ttyhost import stats  # SQLite is slow to import

        stats.check_contents(path)  # which would slow a start, and must not prevent one
    for folder in (folder for plan in plans for folder in plan.backend.given("library")):
        if not can_make_folder(folder):
            raise UsageError(f"SAVE could not write in {folder}; choose another --library")
    files = len({path for plan in plans for path in plan.backend.inputs})
    unchecked = dict.fromkeys(thing for plan in plans for thing in plan.unchecked())
    return "\n".join(
        [
            f"No mistake was found in the settings. Lines: {len(plans)}; files read: {files}.",
            *map(escaped, _try_all(plans)),
            *(f"Not checked: {escaped(thing)}." for thing in unchecked),
        ]
    )


def _try_all(plans: Sequence[LinePlan]) -> Iterator[str]:
    """What several lines share is run once."""
    outcomes: dict[_Runnable, str] = {}
    for plan in plans:
        choices = [
            f"{plan.name}, choice {quoted(entry.title)}"
            for menu in plan.backend.given("menu")
            for entry in menu
        ]
        for place, options in zip([plan.name, *choices], plan.backend.options, strict=True):
            if isinstance(options, _Runnable):
                if options not in outcomes:
                    outcomes[options] = _Trial(place).run(plan.config, _unrecorded(options))
                yield f"{place}: ran {_name_of(options)}, {outcomes[options]}."


def _name_of(options: _Runnable) -> str:
    if isinstance(options, BasicOptions):
        return str(options.program or "Tiny BASIC")
    return " ".join(map(str, options.rom)) if isinstance(options, RomOptions) else "the firmware"


def _unrecorded(options: _Runnable) -> BackendFactory:
    if not isinstance(options, BasicOptions):
        options = replace(options, vcd=None, trace=None)
    logging.disable(logging.WARNING)  # the planner has given these files' warnings
    try:
        return backends.prepare(options, {})
    finally:
        logging.disable(logging.NOTSET)


class _Trial:
    """A visit in which no key is pressed, as far as the first prompt."""

    def __init__(self, place: str) -> None:
        self._place = place
        self._fault = self._notice = ""

    def hear(self, event: SessionEvent) -> None:
        if isinstance(event, Fault):
            self._fault = self._fault or event.message
        elif isinstance(event, Notice):
            self._notice = self._notice or f" ({event.message})"

    def run(self, config: SessionConfig, backend: BackendFactory) -> str:
        """How far it got."""
        config = replace(config, backend=backend, idle=0, audience=Audience(is_public=True))
        session, give_up_at = Session(config, 0), time.process_time() + LONGEST_TRIAL
        session.observers.append(self)
        session.start(0)
        clock = VirtualClock(session)
        while session.backend.wants is Wants.RUN and time.process_time() < give_up_at:
            clock.take()
            clock.advance(clock.now + 1)
            if self._fault:
                raise UsageError(f"{self._place}: {self._fault}; mend it, and check again")
        wants = session.backend.wants
        session.end("", clock.now)
        if wants is Wants.RUN:
            return f"which had not asked for a key after {LONGEST_TRIAL:g} seconds{self._notice}"
        return ("to its first prompt" if wants in KEY_WANTED else "to its end") + self._notice
