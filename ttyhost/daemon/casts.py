"""The files of a transcripts folder: their asciicast v2 form, names, limits and deletion."""

import json
import logging
import os
import re
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from math import ceil, inf
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from ttyhost.lines.base import Line

log = logging.getLogger(__name__)

FAILURE = "transcripts are being cut short"

# These are in bytes.
FILE_LIMIT = 5_000_000
LINE_LIMIT = 500_000_000
BLOCK = 4096  # the least that a file takes on a disk

# These are in seconds.
SHORTEST_EVENT = 0.009  # on a faster line, each event has several characters
RECOUNT = 10.0  # between looks at a line that is at its limit
SWEEP = 3600.0  # between looks for old files

_quote = lru_cache(256)(json.dumps)  # most events are of one character
_NAME = re.compile(r"[0-9]{8}-[0-9]{6}\.[0-9]{6}-([A-Za-z0-9_-]+)\.cast")


class Piece(NamedTuple):
    """Text that was printed evenly over so many seconds."""

    text: str
    start: float
    seconds: float


@dataclass(eq=False)
class Transcript:
    """One visit's paper. If its file fills or is moved away, it goes on in another."""

    line: Line
    width: int
    room: float  # in bytes, over all its files
    path: str | None = None  # a Path would intern the name, which Python 3.12 may never free
    size: int = 0  # of that file
    start: float = 0
    latest: float = 0

    def events(self, piece: Piece) -> str:
        text, start = piece.text.replace("\n", "\r\n"), max(piece.start - self.start, self.latest)
        step = piece.seconds / len(text)
        size = ceil(SHORTEST_EVENT / step) if step else len(text)
        places = range(0, len(text), size)
        self.latest = start + places[-1] * step
        return "".join(
            [f'[{start + at * step:.3f}, "o", {_quote(text[at : at + size])}]\n' for at in places]
        )


Addition: TypeAlias = tuple[Transcript, Piece]


class CastFiles:
    """Each line has its own limit. `owner` tells this daemon from others that share the folder."""

    def __init__(self, path: Path, owner: str, clock: Callable[[], float]) -> None:
        self._path, self._owner, self._clock = path, _digest(owner), clock
        self.full_lines = WeakKeyDictionary[Line, str]()  # with what to say of each
        self._days = 0.0
        self._overdue = 0  # files that are too old, and were not deleted
        self._sizes: Counter[str] = Counter()  # by the line's name in a file's
        self._surveyed_at = -inf

    def keep_for(self, days: float) -> None:
        self._days, self._surveyed_at = days, -inf

    @property
    def overdue(self) -> str | None:
        if not (self._days and self._overdue):
            return None
        return (
            f"transcripts older than --transcripts-days that this daemon may not delete: "
            f"{self._overdue}; delete or move them from {self._path}, and reload or wait an hour"
        )

    def write(self, batch: list[Addition]) -> None:
        """One file's failure holds up no other. What was not written is left in the batch."""
        self._path.mkdir(parents=True, exist_ok=True)
        if self._days:
            self._survey(unless_within=SWEEP)
        gathered = defaultdict[Transcript, list[Piece]](list)
        for transcript, piece in batch:
            gathered[transcript].append(piece)
        errors: dict[Transcript, Exception] = {}
        for transcript, pieces in gathered.items():
            try:
                self._append(transcript, pieces)
            except Exception as error:
                errors[transcript] = error
        if errors:
            batch[:] = [addition for addition in batch if addition[0] in errors]
            raise errors[batch[0][0]]

    def _is_full(self, line: Line) -> bool:
        return self._sizes[_plain(line.name)] >= LINE_LIMIT

    def _append(self, transcript: Transcript, pieces: list[Piece]) -> None:
        line = transcript.line
        if transcript.room <= 0:
            return
        self._survey(unless_within=RECOUNT if self._is_full(line) else SWEEP)
        if self._is_full(line):  # perhaps for months, so nothing is kept for later
            transcript.path = None  # what follows the gap has a new file
            if line not in self.full_lines:
                self.full_lines[line] = trouble = (
                    f"{FAILURE}: this line has {LINE_LIMIT // 1_000_000} MB of them in "
                    f"{self._path}; move them away, or give --transcripts-days"
                )
                line.outages += 1
                log.warning("%s: %s", line.name, trouble)
            return
        self.full_lines.pop(line, None)
        file, header = self._open(transcript, pieces[0].start)
        name, latest = _plain(line.name), transcript.latest
        rest = memoryview((header + "".join(map(transcript.events, pieces))).encode())
        size = transcript.size + len(rest)
        try:
            with file:
                while rest:
                    rest = rest[file.write(rest) :]
        except OSError:  # half an event would spoil the whole file
            assert transcript.path
            transcript.latest = latest
            os.truncate(transcript.path, transcript.size)
            if header:
                os.unlink(transcript.path)
            raise
        self._sizes[name] += max(size, BLOCK) - (transcript.size and max(transcript.size, BLOCK))
        transcript.room, transcript.size = transcript.room + transcript.size - size, size
        if transcript.room <= 0:
            log.warning("%s: the transcript ends here, at %s bytes", transcript.path, f"{size:,}")

    def _open(self, transcript: Transcript, now: float) -> tuple[BinaryIO, str]:
        """Its file, at the end; and the header, if that is a new one."""
        if transcript.path and transcript.size < FILE_LIMIT:
            with suppress(OSError):
                file = open(transcript.path, "r+b", buffering=0)  # noqa: SIM115
                if file.seek(0, os.SEEK_END) == transcript.size:
                    return file, ""
                file.close()
        title = transcript.line.name
        stamp = datetime.fromtimestamp(began := time.time() - self._clock() + now)
        header = {"version": 2, "width": transcript.width, "height": 24, "timestamp": int(began)}
        while True:  # on Windows two visits can begin in one tick of the clock
            path = os.path.join(self._path, f"{stamp:%Y%m%d-%H%M%S.%f}-{_plain(title)}.cast")
            with suppress(FileExistsError):
                file = open(path, "xb", buffering=0, opener=_open_private)  # noqa: SIM115
                transcript.path, transcript.start = path, now
                transcript.latest = transcript.size = 0
                return file, json.dumps(header | {"title": title, "owner": self._owner}) + "\n"
            stamp += timedelta(microseconds=1)

    def _survey(self, *, unless_within: float) -> None:
        """Delete what is too old, and add up the rest."""
        if time.monotonic() < self._surveyed_at + unless_within:
            return
        self._surveyed_at, self._sizes = time.monotonic(), Counter()
        oldest = time.time() - 86_400 * self._days if self._days else -inf
        old = deleted = 0
        for entry, name in self._files():
            with suppress(OSError):
                status = entry.stat(follow_symlinks=False)
                old += status.st_mtime < oldest
                if status.st_mtime < oldest and self._is_ours(entry, name):
                    os.unlink(entry)
                    deleted += 1
                else:
                    self._sizes[name] += max(status.st_size, BLOCK)
        self._overdue = old - deleted
        if deleted:
            log.info("%s: old transcripts deleted: %d", self._path, deleted)

    def _files(self) -> Iterator[tuple[os.DirEntry[str], str]]:
        with suppress(OSError), os.scandir(self._path) as entries:
            for entry in entries:
                if (match := _NAME.fullmatch(entry.name)) and entry.is_file(follow_symlinks=False):
                    yield entry, match[1]

    def _is_ours(self, entry: os.DirEntry[str], name: str) -> bool:
        """Whether it is as this daemon wrote it, under the name that it was given."""
        with suppress(ValueError, TypeError, KeyError), open(entry, "rb") as file:
            header = json.loads(file.readline(BLOCK))
            return (header["owner"], _plain(header["title"])) == (self._owner, name)
        return False


def _plain(title: str) -> str:
    """A line's part of a file's name, which suits any disk and is no other line's."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", title)
    return plain if plain == title else f"{plain}-{_digest(title)}"


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='surrogatepass')):08x}"


def _open_private(path: str, flags: int) -> int:
    """A transcript holds what a visitor typed."""
    return os.open(path, flags, 0o640)
