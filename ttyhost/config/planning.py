"""Turns settings into a checked plan for each line, before any line is opened.

An option that several lines share applies to those that can use it.
"""

import itertools
import logging
import os
from collections import ChainMap, Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from ttyhost import backends
from ttyhost.backends import menu
from ttyhost.backends.base import Audience, BackendFactory
from ttyhost.backends.options import BackendOptions, MenuOptions
from ttyhost.config.settings import LINE_OPTIONS, LineRequest, Settings
from ttyhost.errors import TtyhostError, UnsuitedError, UsageError, quoted
from ttyhost.files import FIRMWARE_FOLDER, noting_reads
from ttyhost.lines.base import CALLER_IDLE, LineOptions, Role
from ttyhost.lines.options import LINE_KINDS, USUAL_KIND, USUAL_PLACE
from ttyhost.lines.serial.port import check_device, look_at
from ttyhost.options import build, declared, flag
from ttyhost.outputs import check_outputs
from ttyhost.system import devices, process
from ttyhost.terminals.wiring import TerminalOptions, Wiring

log = logging.getLogger(__name__)

MOST_ENTRIES = 99  # of a menu

_T = TypeVar("_T")
_Layers: TypeAlias = list[dict[str, Any]]  # the command line's values, a line's own, the defaults

_USUAL_LINES = (LineRequest(USUAL_KIND, {USUAL_KIND: USUAL_PLACE}),)

# To ignore one of these would give visitors another game, or more rights, than the file says.
_BINDING = ("strategy", "dialogue", "locked")

_LONGEST_REPLY = 400  # characters, with room for shifts and a Model 33's padding
_MOST_ROWS = 20  # of a reply


@dataclass(frozen=True)
class SessionConfig:
    """What every visitor to one line gets. Times are in seconds."""

    backend_name: str
    backend: BackendFactory
    wiring: Wiring
    role: Role
    on_network: bool
    idle: float  # with no key, after which the visitor is taken to be gone; 0 is never
    settle: float  # what arrives this soon after a line opens is its own noise or greeting
    welcome: str
    keeps_type_ahead: bool
    longest_printing: float  # of one reply
    audience: Audience


class Loaded(NamedTuple):
    """A backend that is ready for visitors."""

    options: tuple[BackendOptions, ...]  # its own, and then those of a menu's entries
    factory: BackendFactory
    inputs: set[Path]  # the files that it has read

    def given(self, *names: str) -> list[Any]:
        values = (getattr(each, name, None) for each in self.options for name in names)
        return list(filter(None, values))


@dataclass(frozen=True)
class LinePlan:
    request: LineRequest
    name: str
    line: LineOptions
    backend: Loaded
    config: SessionConfig
    values: dict[str, Any]  # all that apply to it
    left_out: dict[str, UnsuitedError]  # shared ones that do not

    @property
    def identity(self) -> object:
        """All that decides what its visitors get."""
        line, config = replace(self.line, idle=self.config.idle), self.config
        return line, self.backend.options, config.wiring, config.backend.loaded

    def unchecked(self) -> list[str]:
        """What only opening its line and its board could tell."""
        boards = [look_at(device, is_awaited=True) for device in self.backend.given("device")]
        return list(filter(None, [self.line.unchecked(), *boards]))


class Planner:
    """Lines with the same backend options share what those load. A board may be one `in_use`."""

    def __init__(self, settings: Settings, in_use: Iterable[LinePlan] = ()) -> None:
        self._settings = settings
        self._shared = {e.name: e for plan in in_use for e in plan.config.backend.resources}
        self._loaded: dict[BackendOptions, Loaded] = {}
        tables = [request.values for request in settings.lines]
        for table in [*tables, settings.defaults, settings.overrides]:
            tables += [dict(entry.values) for entry in table.get("menu", ())]
        self._chosen_backends = set(map(backends.chosen_by, tables))

    def plan_all(self) -> list[LinePlan]:
        settings = self._settings
        wants_usual = not settings.lines and not settings.lists_lines
        if settings.file and wants_usual:
            log.info(
                '%s names no line, so one %s is served; add [[line]] and port = "%s"',
                settings.file,
                USUAL_KIND,
                devices.EXAMPLE,
            )
        plans = named(
            [self.plan_line(line) for line in (_USUAL_LINES if wants_usual else settings.lines)]
        )
        self.check_together(plans)
        self._check_shared_options(plans)
        return plans

    def plan_line(self, request: LineRequest) -> LinePlan:
        overrides, defaults = dict(self._settings.overrides), dict(self._settings.defaults)
        layers = [overrides, dict(request.values), defaults]
        (line, backend, config), left_out = _fit(
            partial(self._resolve, request.kind), layers, request.place
        )
        values = dict(ChainMap(*layers))
        for name in LINE_OPTIONS.keys() - declared(type(line)):
            if values.pop(name, None) and name in request.values:
                log.warning("%s: %s does nothing on this kind of line", request.place, flag(name))
        return LinePlan(request, line.name or "", line, backend, config, values, left_out)

    def check_together(self, plans: Sequence[LinePlan]) -> None:
        """Check their names, paths and addresses against each other, and open nothing."""
        if len(plans) > (most := process.MOST_LINES):
            raise UsageError(f"a daemon serves {most} lines at most here; start another")
        if name := _repeated(plan.name for plan in plans):
            raise UsageError(
                f"two lines are named {name}; give each its own name, under its [[line]]"
            )
        options = self._settings.options
        claims = Counter(plan.line.claim for plan in plans if plan.line.claim)
        claims.update(map(os.path.abspath, options.places))
        if claim := _repeated(claims.elements()):
            raise UsageError(f"{claim} is named for two lines or purposes; give each its own")
        for plan in plans:
            plan.line.check_place()
            for device in plan.backend.given("device"):
                if devices.real_name(device) in claims:
                    raise UsageError(f"{device} is named for both a board and a terminal")
                check_device(device)
        options.check_places()
        self._check_recordings(plans)

    def _check_recordings(self, plans: Sequence[LinePlan]) -> None:
        paths = [path for plan in plans for path in plan.backend.given("vcd", "trace")]
        if _repeated(paths):
            raise UsageError("--vcd and --trace record one line only, each in a file of its own")
        inputs = [path for plan in plans for path in plan.backend.inputs]
        own = [*FIRMWARE_FOLDER.iterdir(), self._settings.file, self._settings.options.stats]
        check_outputs(paths, [*inputs, *own])

    def _resolve(self, kind: str, layers: _Layers) -> tuple[LineOptions, Loaded, SessionConfig]:
        values = ChainMap(*layers)
        line = build(LINE_KINDS.get(kind, LineOptions), values)
        wiring = line.wiring(build(TerminalOptions, values))
        backend = self._load(layers)
        welcome = wiring.profile.filled(line.welcome)
        entries = [entry for entries in backend.given("menu") for entry in entries]
        titles = sum(len(entry.title + entry.welcome) + 10 for entry in entries)
        padding = max(0, len(wiring.profile.newline) - 4) * _MOST_ROWS
        longest_reply = _LONGEST_REPLY + padding + 2 * (len(welcome) + titles)
        usual_idle = CALLER_IDLE if line.role is Role.CALL else 0
        is_public = line.role is not Role.CONSOLE
        config = SessionConfig(
            backends.name_of(backend.options[0]),
            backend.factory,
            wiring,
            line.role,
            line.on_network,
            idle=usual_idle if line.idle is None else line.idle,
            settle=line.settle,
            welcome=welcome,
            keeps_type_ahead=not line.no_type_ahead,
            longest_printing=max(10, longest_reply / (wiring.cps or inf)),
            audience=Audience(is_public=is_public, shares_time=is_public and bool(wiring.cps)),
        )
        return line, backend, config

    def _load(self, layers: _Layers) -> Loaded:
        options = backends.choose(layers, self._chosen_backends)
        if isinstance(options, MenuOptions):
            return self._load_menu(options, layers)
        if options not in self._loaded:
            with noting_reads() as inputs:
                factory = backends.prepare(options, self._shared)
            self._loaded[options] = Loaded((options,), factory, inputs)
        return self._loaded[options]

    def _load_menu(self, options: MenuOptions, layers: _Layers) -> Loaded:
        """The options beside a menu apply to those of its entries that can use them."""
        titles = [entry.title for entry in options.menu]
        if len(titles) > MOST_ENTRIES or _repeated(titles):
            raise UsageError(f"a menu has {MOST_ENTRIES} entries at most, each with its own title")
        command, own, defaults = ({**layer, "menu": ()} for layer in layers)
        entries, refusals = [], []
        for title, values, _ in options.menu:
            try:
                layers = [dict(command), dict(values), defaults | own]
                entry, left_out = _fit(self._load, layers, f"the entry {quoted(title)}")
            except UnsuitedError as error:  # which leaving out a line's option cannot mend
                raise UsageError(str(error)) from error
            entries.append(entry)
            refusals.append(left_out)
        if unused := set.intersection(*map(set, refusals)):
            raise refusals[0][min(unused)]
        factories = [entry.factory for entry in entries]
        return Loaded(
            (options, *(entry.options[0] for entry in entries)),
            menu.prepare(list(zip(options.menu, factories, strict=True)), echo=not options.no_echo),
            set().union(*(entry.inputs for entry in entries)),
        )

    def _check_shared_options(self, plans: Sequence[LinePlan]) -> None:
        """One that no line obeys is refused if it is binding, or was on the command line."""
        overrides, unused = self._settings.overrides, []
        for name, value in {**self._settings.defaults, **overrides}.items():
            errors = [plan.left_out[name] for plan in plans if name in plan.left_out]
            is_obeyed = any(plan.values.get(name) == value for plan in plans)
            if errors and not is_obeyed and (name in overrides or name in _BINDING):
                raise errors[0]
            if name == "max_sessions":
                is_used = any(plan.config.on_network for plan in plans)
            else:
                is_used = any(name in plan.values for plan in plans)
            if value and plans and not is_used:
                unused.append(
                    f"{flag(name)} touches no line" + "".join(f" ({e})" for e in errors[:1])
                )
        for warning in unused:
            log.warning("%s", warning)


def _repeated(things: Iterable[Any]) -> Any:
    return next((thing for thing, count in Counter(things).items() if count > 1), None)


def _fit(
    attempt: Callable[[_Layers], _T], layers: _Layers, place: str
) -> tuple[_T, dict[str, UnsuitedError]]:
    """Take from the layers each shared option that does not suit, and say which those were."""
    overrides, own, defaults = layers
    left_out: dict[str, UnsuitedError] = {}
    while True:
        try:
            return attempt(layers), left_out
        except TtyhostError as error:
            if place:
                error.args = (f"{place}: {error}",)
            if not isinstance(error, UnsuitedError):
                raise
            option = error.option
            layer = overrides if option in overrides else {} if option in own else defaults
            if layer.pop(option, None) is None:
                raise
            left_out.setdefault(option, error)


def named(plans: Sequence[LinePlan]) -> list[LinePlan]:
    """Each plan that has no name gets its kind and number, such as pty2."""
    taken, counts, last = {plan.name for plan in plans}, Counter[str](), Counter[str]()
    result = []
    for plan in plans:
        kind = plan.line.kind
        counts[kind] += 1
        if not plan.name:
            numbers = itertools.count(max(counts[kind], last[kind] + 1))
            last[kind] = next(number for number in numbers if f"{kind}{number}" not in taken)
        result.append(replace(plan, name=plan.name or f"{kind}{last[kind]}"))
    return result
