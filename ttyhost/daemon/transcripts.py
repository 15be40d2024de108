"""Writes each visit to a file in asciicast v2 form. Only a thread ever waits for the disk."""

import json
import logging
import os
import re
import threading
import time
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from math import ceil, inf
from pathlib import Path
from typing import BinaryIO, NamedTuple
from weakref import WeakKeyDictionary

from ttyhost.daemon.observers import SafeText
from ttyhost.daemon.output import Run
from ttyhost.daemon.phases import FRESH
from ttyhost.daemon.session import Session
from ttyhost.events import Milestone, SessionEvent
from ttyhost.lines.base import Line, Role

log = logging.getLogger(__name__)

# These are in bytes.
FILE_LIMIT = 5_000_000
LINE_LIMIT = 500_000_000
BLOCK = 4096  # the least that a file takes on a disk
BACKLOG = 8_000_000  # of text that the disk has not yet taken
PIECE = 100  # that a piece of text takes in memory, besides the text
MOST_HELD = 16_384  # of the paper before a first key

# These are in seconds.
SHORTEST_EVENT = 0.009  # on a faster line, each event has several characters
LONGEST_WAIT = 2.0  # that a transcript shows before its first key
GATHER = 0.2  # for which output is gathered into one write
FILE_PAUSE = 0.001  # since a long burst would take the core from the lines
CLOSE_TIMEOUT = 1.0
RETRY = 10.0  # at most, after a failed write; and between looks at a line that is at its limit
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


class Transcriber:
    """Observes one visit. On a fixed line, each start-over may be a new visitor, and has a file."""

    longest_run = 64  # codes, and so about six seconds at 110 baud

    def __init__(self, folder: "TranscriptFolder", line: Line, session: Session) -> None:
        self._folder, self._line = folder, line
        self._width = session.config.wiring.profile.width
        self._is_fixed = session.config.role is Role.FIXED
        self._has_player = session.phase is not FRESH and session.was_touched
        self._transcript: Transcript | None = None
        self._held: deque[Piece] = deque()  # until a key is pressed
        self._held_size = 0
        session.output.end_run()
        self._text = SafeText(session.config.wiring)
        self._text.read(session.output.recent)  # which shows a five-level machine's shift

    def hear(self, event: SessionEvent) -> None:
        if event is Milestone.START_OVER and self._is_fixed:
            self._transcript, self._held, self._held_size = None, deque(), 0
        elif event in (Milestone.FIRST_KEY, Milestone.IDLE):
            self._has_player = event is Milestone.FIRST_KEY

    def printed(self, run: Run) -> None:
        if not (text := self._text.read(run.codes)):
            return
        piece = Piece(text, run.start, len(run.codes) * run.period)
        if not self._transcript and not self._has_player:
            self._held.append(piece)
            self._held_size += len(text) + PIECE
            while self._held_size > MOST_HELD and len(self._held) > 1:
                self._held_size -= len(self._held.popleft().text) + PIECE
            return
        if not self._transcript:
            # A caller may not use up what the whole line has room for.
            room = inf if self._is_fixed else FILE_LIMIT
            self._transcript = Transcript(self._line, self._width, room)
            wait = piece.start - self._held[-1].start - self._held[-1].seconds if self._held else 0
            while self._held:
                held = self._held.popleft()
                later = held.start + max(0, wait - LONGEST_WAIT)
                self._folder.queue(self._transcript, held._replace(start=later))
        self._folder.queue(self._transcript, piece)


class TranscriptFolder:
    """Each line has its own limit. `owner` tells this daemon from others that share the folder."""

    def __init__(self, path: Path, owner: str, clock: Callable[[], float]) -> None:
        self.path = path
        self._owner, self._clock = _digest(owner), clock
        self._lock = threading.Lock()
        self._waiting: dict[Transcript, list[Piece]] = {}
        self._backlog = 0
        self._has_work, self._is_closing = threading.Event(), threading.Event()
        self._days = 0.0
        self._troubles = WeakKeyDictionary[Line, str]()
        self._sizes: Counter[str] = Counter()  # by the line's name in a file's; the thread's alone
        self._surveyed_at = -inf
        self._writer = threading.Thread(target=self._write_all, daemon=True)
        self._writer.start()

    def observer_for(self, line: Line, session: Session) -> Transcriber:
        return Transcriber(self, line, session)

    def keep_for(self, days: float) -> None:
        """Delete this daemon's transcripts once they are so old. 0 is never."""
        self._days, self._surveyed_at = days, -inf
        self._has_work.set()

    def trouble(self, line: Line) -> tuple[str | None, int]:
        """What is keeping that line from being recorded. Its own outages count how often."""
        return self._troubles.get(line), 0

    def queue(self, transcript: Transcript, piece: Piece) -> None:
        if self._backlog > BACKLOG:
            if transcript.line not in self._troubles:
                self._note_trouble(transcript.line, "the disk is too slow")
        elif transcript.room > 0:
            with self._lock:
                self._waiting.setdefault(transcript, []).append(piece)
                self._backlog += len(piece.text) + PIECE
            if not self._has_work.is_set():
                self._has_work.set()

    def close(self) -> None:
        """This waits a moment for the disk."""
        self._is_closing.set()
        self._has_work.set()
        self._writer.join(CLOSE_TIMEOUT)
        if self._writer.is_alive():
            log.warning("%s: the disk is too slow, so the last of the paper may be lost", self.path)

    def _note_trouble(self, line: Line, reason: str) -> None:
        trouble = f"transcripts are being cut short: {reason}"
        if self._troubles.get(line) != trouble:
            self._troubles[line] = trouble
            line.outages += 1
            log.warning("%s: %s", line.name, trouble)

    # The thread.

    def _write_all(self) -> None:
        with suppress(OSError):
            self.path.mkdir(parents=True, exist_ok=True)
        is_last, pause = False, GATHER
        while not is_last:
            self._has_work.wait(SWEEP if self._days else None)
            is_last = self._is_closing.wait(pause)
            with self._lock:
                batch, self._waiting, self._backlog = self._waiting, {}, 0
                if not self._is_closing.is_set():
                    self._has_work.clear()
            self._survey(unless_within=SWEEP)
            failed = set[Line]()
            for count, (transcript, pieces) in enumerate(batch.items()):
                if count % 2 and self._backlog < BACKLOG / 2:
                    self._is_closing.wait(2 * FILE_PAUSE)
                try:
                    self._append(transcript, pieces)
                except OSError as error:
                    failed.add(transcript.line)
                    self._note_trouble(transcript.line, error.strerror or str(error))
                    self._put_back(transcript, pieces)
            if self._backlog <= BACKLOG:
                for line in {transcript.line for transcript in batch} - failed:
                    self._troubles.pop(line, None)
            is_retry = any(not self._is_full(line) for line in failed)
            pause = min(2 * pause, RETRY) if is_retry else GATHER

    def _put_back(self, transcript: Transcript, pieces: list[Piece]) -> None:
        """A line at its limit may stay there for months, so it gets none of the backlog."""
        size = sum(len(piece.text) + PIECE for piece in pieces)
        with self._lock:
            if self._backlog + size > BACKLOG or self._is_full(transcript.line):
                transcript.path = None  # what follows the gap has a new file
            else:
                self._waiting[transcript] = pieces + self._waiting.get(transcript, [])
                self._backlog += size
                self._has_work.set()

    def _is_full(self, line: Line) -> bool:
        return self._sizes[_plain(line.name)] >= LINE_LIMIT

    def _append(self, transcript: Transcript, pieces: list[Piece]) -> None:
        if transcript.room <= 0:
            return
        if self._is_full(transcript.line):
            self._survey(unless_within=RETRY)
        if self._is_full(transcript.line):
            raise OSError(
                f"this line has {LINE_LIMIT // 1_000_000} MB of them in {self.path}; "
                "move them away, or give --transcripts-days"
            )
        file, header = self._open(transcript, pieces[0].start)
        name, latest = _plain(transcript.line.name), transcript.latest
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
        self.path.mkdir(parents=True, exist_ok=True)
        while True:  # on Windows two visits can begin in one tick of the clock
            path = os.path.join(self.path, f"{stamp:%Y%m%d-%H%M%S.%f}-{_plain(title)}.cast")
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
        deleted = 0
        for entry, name in self._files():
            with suppress(OSError):
                status = entry.stat(follow_symlinks=False)
                if status.st_mtime < oldest and self._is_ours(entry, name):
                    os.unlink(entry)
                    deleted += 1
                else:
                    self._sizes[name] += max(status.st_size, BLOCK)
        if deleted:
            log.info("%s: old transcripts deleted: %d", self.path, deleted)

    def _files(self) -> Iterator[tuple[os.DirEntry[str], str]]:
        with suppress(OSError), os.scandir(self.path) as entries:
            for count, entry in enumerate(entries, 1):
                if count % 100 == 0 and self._is_closing.wait(FILE_PAUSE):
                    return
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
