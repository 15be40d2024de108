"""Source files, their lines, and the mistakes that lie on them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Final, NamedTuple

from ttyhost.errors import TtyhostError
from ttyhost.files import read_text
from ttyhost.keys import escaped

MAX_FILE_BYTES: Final = 1 << 20
MAX_INCLUDE_DEPTH: Final = 16
MAX_LINE_LENGTH: Final = 4096
# Over the whole program, counting a file or a macro each time that it is used.
MAX_LINES: Final = 100_000
MAX_CHARACTERS: Final = 4 << 20

# What sources want from these is built in, so they need not exist.
_OPTIONAL = ("bitfuncs.inc", "ctype.inc", "reg4004.inc")

# Comparing two names closely takes time that grows with the product of their lengths.
MAX_CANDIDATES: Final = 50
MAX_COMPARED_LENGTH: Final = 64


class SourceLine(NamedTuple):
    path: Path
    number: int
    text: str
    expansion: "Expansion | None" = None

    def __str__(self) -> str:
        return f"{self.path}:{self.number}"

    @property
    def scopes(self) -> tuple[int, ...]:
        """The expansions whose labels it sees, innermost first."""
        return self.expansion.scopes if self.expansion else ()

    @property
    def outermost(self) -> "SourceLine":
        """The macro call, itself in no macro, that it comes from; or else this line."""
        return (self.expansion and self.expansion.outermost) or self

    def expansions(self) -> Iterator["Expansion"]:
        """Those that led to it, innermost first."""
        expansion = self.expansion
        while expansion:
            yield expansion
            expansion = expansion.call.expansion


class Expansion:
    """One call of a macro, or one pass of a loop."""

    def __init__(self, name: str, call: SourceLine, is_macro: bool, has_own_labels: bool):
        self.name = name
        self.call = call
        self.is_macro = is_macro
        self.scopes: tuple[int, ...] = (id(self), *call.scopes) if has_own_labels else call.scopes
        outer = call.expansion.outermost if call.expansion else None
        self.outermost: SourceLine | None = outer or (call if is_macro else None)

    def __str__(self) -> str:
        return f"in {quoted(self.name)}{' called' if self.is_macro else ''} at {self.call}"


class SourceError(TtyhostError):
    """Whoever finds the cause raises it; the nearest caller that knows the line adds that."""

    def __init__(self, cause: str, line: SourceLine | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line

    def locate(self, line: SourceLine | None) -> None:
        self.line = self.line or line

    def __str__(self) -> str:
        if not self.line:
            return escaped(self.cause)
        calls = list(map(str, self.line.expansions()))
        if len(calls) > 3:
            calls[2:-1] = ["..."]
        return escaped(f"{', '.join([str(self.line), *calls])}: {self.cause}")


class FatalError(SourceError):
    """Assembly cannot usefully go on."""


class FollowOnError(SourceError):
    """The line depends on one whose mistake is already reported."""

    def __init__(self) -> None:
        super().__init__("this depends on a line that has an error")


def quoted(text: str) -> str:
    """A piece of source, short enough for a message."""
    return f"`{text}`" if len(text) <= 40 else f"`{text[:37]}...`"


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    """The remedy for a name that may be misspelt."""
    from difflib import get_close_matches  # only a failed run pays for the import

    name = name.upper()
    if len(name) > MAX_COMPARED_LENGTH:
        return otherwise
    pairs = set(pairwise(f" {name} "))
    candidates = sorted(
        (len(pairs.symmetric_difference(pairwise(f" {other} "))), other)
        for other in known
        if len(other) <= MAX_COMPARED_LENGTH
    )
    close = get_close_matches(name, [c for _, c in candidates[:MAX_CANDIDATES]], n=1, cutoff=0.75)
    return f"did you mean {close[0]}?" if close else otherwise


class Sources:
    """Finds and reads a program's files, and holds all its text within the limits."""

    def __init__(self, include_folders: Sequence[Path] = ()) -> None:
        self._folders = include_folders
        self.find = cache(self._find)  # a loop may repeat an `include`
        self.paths: list[Path] = []
        self._open: dict[str, Path] = {}  # by real path, outermost first
        self._lines = self._characters = 0

    def open(self, path: Path, expansion: Expansion | None = None) -> list[SourceLine]:
        real = os.path.realpath(path)
        if real in self._open:
            cycle = " -> ".join(p.name for p in (*self._open.values(), path))
            raise SourceError(f"include cycle: {cycle}; remove one of the includes")
        if len(self._open) > MAX_INCLUDE_DEPTH:
            raise SourceError(f"includes nest more than {MAX_INCLUDE_DEPTH} deep; flatten them")
        lines = self._read(path, expansion)
        self.paths.append(path)
        self._open[real] = path
        return lines

    def close(self) -> None:
        self._open.popitem()

    def count_expanded(self, line: SourceLine) -> None:
        if len(line.text) > MAX_LINE_LENGTH:
            raise SourceError(f"the line expands to over {MAX_LINE_LENGTH:,} characters", line)
        self._count(1, len(line.text), "this expansion")

    def count_work(self, characters: int) -> None:
        """For text that an expansion goes through, and that none of its lines shows."""
        self._count(0, characters, "this expansion")

    def _find(self, operand: str, includer: Path) -> Path | None:
        """The file that an `include` names, or None if it is an optional one and absent.

        Sources from Windows use backslashes, and are careless of letter case.
        """
        name = operand.strip("\"'").replace("\\", "/")
        if not name:
            raise SourceError("`include` needs a file's name")
        names = [name] if Path(name).suffix else [name, f"{name}.inc"]
        candidates = [folder / n for folder in (includer.parent, *self._folders) for n in names]
        for path in candidates:
            if os.path.isfile(path):
                return path
            with suppress(OSError):
                alike = [p for p in path.parent.iterdir() if p.name.lower() == path.name.lower()]
                if len(alike) == 1 and alike[0].is_file():
                    return alike[0]
        if candidates[-1].name.lower() in _OPTIONAL:
            return None
        if any(map(os.path.exists, candidates)):
            raise SourceError(
                f"cannot include {quoted(name)}: it is not an ordinary file; name one"
            )
        raise SourceError(
            f"cannot include {quoted(name)}: there is no such file; "
            f"name it as seen from {includer.parent}/, or give its folder to `ttyhost asm -I`"
        )

    def _read(self, path: Path, expansion: Expansion | None) -> list[SourceLine]:
        try:
            whole = read_text(path, MAX_FILE_BYTES)
        except TtyhostError as error:
            raise SourceError(str(error)) from error
        texts = whole.removesuffix("\n").split("\n")
        self._count(len(texts), len(whole), path)
        lines = [SourceLine(path, number, text, expansion) for number, text in enumerate(texts, 1)]
        for line in lines:
            if "\0" in line.text:
                raise SourceError("this is binary, not source; `ttyhost disasm` reads images", line)
            if len(line.text) > MAX_LINE_LENGTH:
                raise SourceError(
                    f"the line is over {MAX_LINE_LENGTH:,} characters; split it", line
                )
        return lines

    def _count(self, lines: int, characters: int, source: Path | str) -> None:
        self._lines += lines
        self._characters += characters
        if self._lines > MAX_LINES or self._characters > MAX_CHARACTERS:
            raise SourceError(
                f"{source} takes the program past {MAX_LINES:,} lines or "
                f"{MAX_CHARACTERS:,} characters; shorten it"
            )
