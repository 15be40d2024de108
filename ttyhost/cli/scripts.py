"""A script's `# options:`, read and written, and what `play` and pytest do with scripts."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ttyhost import backends
from ttyhost.backends.base import Audience
from ttyhost.backends.options import NativeOptions, SourceOptions
from ttyhost.cli.options import flags, parse_words
from ttyhost.config.planning import LinePlan, SessionConfig
from ttyhost.config.settings import OPTIONS
from ttyhost.errors import TtyhostError, UsageError
from ttyhost.farend.seat import RESET_COMMAND
from ttyhost.hil.emulation import EMULATED
from ttyhost.hil.recorder import Recorded, Recorder
from ttyhost.hil.script import Script
from ttyhost.options import Values, declared, flag
from ttyhost.outputs import check_outputs, write_whole
from ttyhost.terminals.wiring import TerminalOptions

_INPUTS = ("rom", "board", "include", "program")  # any other path might be written to
_HARMLESS = {
    name: option
    for name, option in (EMULATED | declared(TerminalOptions)).items()
    if (name in _INPUTS or not option.kind.is_path) and name != "trust_adapter"
}
_BOARD_LINE = {"device_baud": "baud", "device_frame": "frame"}


def with_options_of(script: Script, values: Values) -> dict[str, Any]:
    """`values` win. If they choose another backend, the options of the script's are left out.

    A board is no other backend: it runs the script's ROM, at that ROM's speed.
    -D and -I add to the script's, and an image needs neither.
    """
    own: dict[str, Any] = {}
    for number, text in script.options.items():
        try:
            own |= _read_options(text, script.path.parent)
        except (UsageError, ValueError) as error:
            raise UsageError(f"{script.name}, line {number}: {error}") from None
    if backends.chosen_by(values) not in (None, "device", backends.chosen_by(own)):
        theirs = EMULATED.keys() - declared(NativeOptions)
        own = {name: value for name, value in own.items() if name not in theirs}
    if any(map(_is_image, values.get("rom", ()))):
        own = {name: own[name] for name in own if name not in declared(SourceOptions)}
    both = own | dict(values)
    if "define" in own and "define" in values:
        named = dict(values["define"])
        both["define"] = (*(d for d in own["define"] if d[0] not in named), *values["define"])
    if "include" in own and "include" in values:
        both["include"] = values["include"] + own["include"]
    return both


def _is_image(rom: Path) -> bool:
    from ttyhost.mcs4.loading import is_source  # the assembler is slow to import

    return not is_source(rom)


def _read_options(text: str, folder: Path) -> dict[str, Any]:
    if "\0" in text:
        raise UsageError("the options hold a NUL; take it out")
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""  # paths may hold either
    values = parse_words(list(words), flags(OPTIONS | {"device_reset_command": RESET_COMMAND}))

    def placed(name: str, value: object) -> object:
        if not isinstance(value, Path):
            return value
        if (path := folder / value).exists() and not path.is_file() and name != "include":
            raise UsageError(f"{path} is not an ordinary file")
        return path

    for name, value in values.items():
        if name not in _HARMLESS:
            raise UsageError(f"a script may not give {flag(name)}; put it on the command line")
        values[name] = (
            tuple(placed(name, each) for each in value)
            if OPTIONS[name].repeats
            else placed(name, value)
        )
    return values


def _written_options(values: Values, folder: Path) -> str:
    """Those that decide what the backend prints; for a board, how to speak to it."""
    is_named = values.keys() & {"rom", "program"}
    words = [] if is_named else ["--backend", backends.chosen_by(values) or "native"]
    for name, value in values.items():
        if name in (*_BOARD_LINE, "newline") or (name in _HARMLESS and name in EMULATED):
            if name in ("real_time", "backend"):
                continue
            for each in value if OPTIONS[name].repeats else [value]:
                words.append(flag(_BOARD_LINE.get(name, name)))
                if isinstance(each, Path) and each.exists():
                    words.append(Path(os.path.relpath(each.resolve(), folder.resolve())).as_posix())
                elif name == "define":
                    words.append(_written_define(*each))
                elif each is not True:
                    words.append(str(each).removesuffix(".0" * isinstance(each, float)))
    return shlex.join(words)


def _written_define(name: str, value: int | bytes) -> str:
    if isinstance(value, int):
        return f"{name}={value}"
    text = re.sub(rb'[^ -~]|["\\]', lambda code: b"\\x%02X" % ord(code[0]), value)
    return f'{name}="{text.decode()}"'


@contextmanager
def recording(
    path: Path, plan: LinePlan, settings: Path | None, *, force: bool
) -> Iterator[SessionConfig]:
    """Gives the config to play with. The script is written however the sitting ends."""
    if plan.config.backend.starts_afresh or plan.config.welcome:
        raise UsageError("--record follows one machine; leave out --menu, --welcome and --locked")
    others = [*plan.backend.inputs, settings, *plan.backend.given("vcd", "trace")]
    check_outputs([path], others, are_edited=True, force=force)
    terminal = {name: plan.values[name] for name in plan.values.keys() & {"newline", "no_echo"}}
    recorder, factory = Recorder(TerminalOptions(**terminal)), plan.config.backend
    recorded = replace(factory, start=lambda visitor: Recorded(factory.start(visitor), recorder))
    options = _written_options(plan.values, path.parent)
    try:
        yield replace(
            plan.config, backend=recorded, audience=Audience(is_test=True, hears_wire=True)
        )
    finally:
        if recorder.lines:
            lines = [f"# options: {options}", *recorder.lines]
            write_whole(path, "".join(f"{line}\n" for line in lines).encode())
    if not recorder.lines:
        raise TtyhostError(f"there was no whole reply to record, so {path} was not written")
