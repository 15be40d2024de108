"""Reads settings: defaults at the top, and then a table for each line.

They come from a file or a Python mapping, and options from the command line go over either.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from ttyhost import backends
from ttyhost.errors import TtyhostError, UsageError
from ttyhost.lines.options import LINE_KINDS
from ttyhost.options import FILE, FLAG, Option, Values, build, declared, key, number
from ttyhost.outputs import can_make_folder, check_new
from ttyhost.system import channel, process
from ttyhost.tables import read_table, read_toml
from ttyhost.terminals.wiring import TerminalOptions


@dataclass(frozen=True, kw_only=True)
class DaemonOptions:
    max_sessions: Annotated[
        int,
        Option(number(1, process.MOST_CALLERS, whole=True), "The most network visitors at once."),
    ] = 256
    control: Annotated[
        Path | None,
        Option(
            FILE, "The socket for status, reload and watch. [default: in the runtime directory]"
        ),
    ] = None
    transcripts: Annotated[
        Path | None,
        Option(replace(FILE, metavar="FOLDER"), "Write each visit there, as an asciicast file."),
    ] = None
    transcripts_days: Annotated[
        float,
        Option(
            number(0, 100_000), "Delete this daemon's transcripts at this age. [default: never]"
        ),
    ] = 0
    stats: Annotated[
        Path | None, Option(FILE, "Keep a row for each play, player and game there, in SQLite.")
    ] = None
    verbose: Annotated[
        bool, Option(FLAG, "Log every key too, and the details of a fault.", short="-v")
    ] = False
    quiet: Annotated[bool, Option(FLAG, "Log only trouble.", short="-q")] = False

    @property
    def places(self) -> list[Path]:
        return list(filter(None, [self.control, self.transcripts, self.stats]))

    def check_places(self) -> None:
        if self.stats:
            from ttyhost import stats  # SQLite is slow to import

            with suppress(stats.UnusableError):  # the games go on, and `status` tells of it
                stats.check_header(self.stats)
            if not os.path.isdir(os.path.dirname(os.path.realpath(self.stats))):
                raise TtyhostError(f"cannot write {self.stats}: its folder is missing; make it")
        if self.control:
            check_new(self.control, channel.is_leftover, channel.LEFTOVER)
            if len(os.fsencode(self.control)) > (most := channel.LONGEST_PATH):
                raise TtyhostError(f"--control may have {most} characters; shorten it")
        if self.transcripts_days and not self.transcripts:
            raise UsageError("--transcripts-days needs --transcripts, with their folder")
        if (folder := self.transcripts) and not can_make_folder(folder):
            raise TtyhostError(f"cannot write transcripts in {folder}; choose another folder")


LINE_OPTIONS = declared(*LINE_KINDS.values())
OPTIONS = LINE_OPTIONS | declared(DaemonOptions, TerminalOptions) | backends.OPTIONS


@dataclass(frozen=True)
class LineRequest:
    kind: str  # one of LINE_KINDS, or "console"
    values: Values  # its own, among them the one that names it
    place: str = ""  # where it was written, for errors


@dataclass(frozen=True)
class Settings:
    """A line's own values win over `defaults`, and `overrides` win over both."""

    lines: tuple[LineRequest, ...] = ()
    defaults: Values = field(default_factory=dict)
    overrides: Values = field(default_factory=dict)
    file: Path | None = None
    lists_lines: bool = False  # whether it has the key `line`, even with none under it
    command: Values = field(default_factory=dict)  # the options that they were read from

    @property
    def options(self) -> DaemonOptions:
        return build(DaemonOptions, {**self.defaults, **self.overrides})

    def read_again(self) -> "Settings":
        if self.file and self.file.exists() and not self.file.is_file():
            raise UsageError(
                f"{self.file} is not a file that can be read again; restart the daemon"
            )
        if not self.file:
            raise UsageError("the daemon was started with no --config, so it has nothing to reload")
        new = self.from_command(self.command)
        # An editor that was cut short, or a full disk, leaves such a file.
        if not new.lists_lines and (self.lists_lines or (self.defaults and not new.defaults)):
            raise UsageError(
                f"{self.file} has been emptied of its {'lines' if self.lists_lines else 'keys'}; "
                "if that is meant, write line = []"
            )
        return new

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, object], file: Path | None = None) -> "Settings":
        folder, place = (file.parent, str(file)) if file else (Path(), "the settings")
        if not isinstance(mapping, Mapping):
            raise UsageError(f"{place} must be a mapping, with the keys of a settings file")
        top = dict(mapping)
        tables = top.pop("line", [])
        if not isinstance(tables, list | tuple) or not all(isinstance(t, Mapping) for t in tables):
            wanted = "[[line]], in double brackets, above each line's keys"
            raise UsageError(f"{place}: write {wanted if file else 'a list of mappings as line'}")
        defaults = read_table(top, OPTIONS, folder, place)
        if misplaced := [name for name in defaults if name in LINE_KINDS]:
            raise UsageError(f"{place}: '{misplaced[0]}' names a line; put it under a [[line]]")
        lines = [
            read_line(table, folder, f"{place}, [[line]] {count}")
            for count, table in enumerate(tables, 1)
        ]
        return cls(tuple(lines), defaults, file=file, lists_lines="line" in mapping)

    @classmethod
    def from_command(cls, values: Values) -> "Settings":
        """The options given to `serve`. The lines that they name follow those of `--config`."""
        overrides = dict(values)
        file = overrides.pop("config", None)
        settings = cls.from_mapping(read_toml(file), file) if file else cls()
        lines = [
            LineRequest(kind, {kind: where})
            for kind in LINE_KINDS
            for where in overrides.pop(kind, ())
        ]
        return replace(
            settings, lines=(*settings.lines, *lines), overrides=overrides, command=values
        )


def read_line(table: Mapping[str, object], folder: Path, place: str) -> LineRequest:
    if not isinstance(table, Mapping):
        raise UsageError(f"{place} must be a mapping, with the keys of a [[line]]")
    values = read_table(table, OPTIONS, folder, place)
    if misplaced := [name for name in values if name in declared(DaemonOptions)]:
        raise UsageError(f"{place}: '{key(misplaced[0])}' is for the daemon; move it to the top")
    kinds = [kind for kind in LINE_KINDS if kind in values]
    if len(kinds) != 1:
        raise UsageError(f"{place}: give exactly one of {', '.join(LINE_KINDS)}")
    return LineRequest(kinds[0], values, place)
