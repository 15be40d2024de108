"""Observes each visit, and sends its paper to a file of the transcripts folder."""

from collections import deque
from collections.abc import Callable
from math import inf
from pathlib import Path

from ttyhost.daemon.casts import FAILURE, FILE_LIMIT, Addition, CastFiles, Piece, Transcript
from ttyhost.daemon.observers import SafeText
from ttyhost.daemon.output import Run
from ttyhost.daemon.phases import FRESH
from ttyhost.daemon.session import Session
from ttyhost.disk import DiskWriter
from ttyhost.events import Milestone, SessionEvent
from ttyhost.lines.base import Line, Role

# These are in bytes.
BACKLOG = 8_000_000  # of text that the disk has not yet taken
PIECE = 100  # that a piece of text takes in memory, besides the text
MOST_HELD = 16_384  # of the paper before a first key

# These are in seconds.
LONGEST_WAIT = 2.0  # that a transcript shows before its first key
GATHER = 0.2  # for which output is gathered into one write
CLOSE_TIMEOUT = 1.0


class Transcriber:
    """Observes one visit. On a fixed line, each start-over may be a new visitor, and has a file."""

    longest_run = 64  # codes, and so about six seconds at 110 baud

    def __init__(self, writer: DiskWriter[Addition], line: Line, session: Session) -> None:
        self._writer, self._line = writer, line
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
        elif event in (Milestone.NEW_PLAYER, Milestone.IDLE):
            self._has_player = event is Milestone.NEW_PLAYER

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
                self._put(held._replace(start=later))
        self._put(piece)

    def _put(self, piece: Piece) -> None:
        assert self._transcript
        if self._transcript.room > 0 and not self._writer.put((self._transcript, piece)):
            # What follows the gap has a new file.
            self._transcript = Transcript(self._line, self._width, self._transcript.room)


class TranscriptFolder:
    def __init__(self, path: Path, owner: str, clock: Callable[[], float]) -> None:
        self.path, self._files = path, CastFiles(path, owner, clock)
        self._writer = DiskWriter(
            self._files.write, BACKLOG, failure=FAILURE, gather=GATHER, size=_size_in_memory
        )

    def observer_for(self, line: Line, session: Session) -> Transcriber:
        return Transcriber(self._writer, line, session)

    def keep_for(self, days: float) -> None:
        """Delete this daemon's transcripts once they are so old. 0 is never."""
        self._files.keep_for(days)
        self._writer.wake()

    def trouble(self, line: Line) -> tuple[str | None, int]:
        trouble, faults = self._writer.trouble()
        return trouble or self._files.full_lines.get(line) or self._files.overdue, faults

    def close(self) -> None:
        self._writer.close(CLOSE_TIMEOUT)


def _size_in_memory(addition: Addition) -> int:
    return len(addition[1].text) + PIECE
