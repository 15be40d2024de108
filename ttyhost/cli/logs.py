"""Writes the log and stdout in a way that can never hold up a visitor, even if nobody reads."""

import logging
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from math import inf

from ttyhost.cli.options import write_all
from ttyhost.system import console
from ttyhost.system.common import is_journal

BURST = 30  # like messages in a minute that are written in full
MINUTE = 60.0
BACKLOG = 10_000  # messages; more than this are counted and dropped
CLOSE_TIMEOUT = 0.5  # seconds for the backlog to be taken, at exit


@dataclass(eq=False, repr=False)
class _Kind:
    counted_from: float = -inf
    count: int = 0
    latest: logging.LogRecord | None = None  # of those that were held back


class LogThrottle(logging.Filter):
    """Sums up a flood of messages that come from one place in the code, and name the same line."""

    def __init__(self, write: Callable[[logging.LogRecord], None]) -> None:
        super().__init__()
        self._write = write
        self._lock = threading.Lock()
        self._kinds: dict[tuple[object, ...], _Kind] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if logging.getLogger("ttyhost").isEnabledFor(logging.DEBUG):
            return True
        name, is_named, _ = record.getMessage().partition(" (")
        key = record.pathname, record.lineno, name if is_named and ":" not in name else ""
        with self._lock:
            kind, now = self._kinds.setdefault(key, _Kind()), time.monotonic()
            if now > kind.counted_from + MINUTE:
                self._write_summary(kind)
                kind.counted_from = now
            kind.count += 1
            if kind.count > BURST:
                kind.latest = record
            return kind.count <= BURST

    def close(self) -> None:
        with self._lock:
            for kind in self._kinds.values():
                self._write_summary(kind)

    def _write_summary(self, kind: _Kind) -> None:
        if kind.latest:
            message = f"{kind.count - BURST:,} more like this, the last: {kind.latest.getMessage()}"
            self._write(logging.makeLogRecord({"levelno": kind.latest.levelno, "msg": message}))
        kind.latest, kind.count = None, 0


class BackgroundWriter:
    """A descriptor with a thread to wait for it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._messages: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._dropped = 0
        self._writer = threading.Thread(target=self._drain, daemon=True)
        self._writer.start()

    def write(self, message: str) -> None:
        if self._messages.qsize() >= BACKLOG:
            self._dropped += 1
            return
        if self._dropped:
            self._messages.put(f"({self._dropped} messages dropped: they were not being read)\n")
            self._dropped = 0
        self._messages.put(message)

    def close(self) -> None:
        self._messages.put(None)
        self._writer.join(CLOSE_TIMEOUT)

    def _drain(self) -> None:
        while (message := self._messages.get()) is not None:
            with suppress(OSError):  # its reader has gone, but the visitors have not
                write_all(self._descriptor, message.encode(errors="surrogateescape"))


class _Formatter(logging.Formatter):
    """The journal has its own timestamps, and takes a priority such as <4> in their place."""

    def __init__(self, *, for_journal: bool) -> None:
        super().__init__()
        self._for_journal = for_journal

    def format(self, record: logging.LogRecord) -> str:
        is_error = record.levelno >= logging.ERROR
        if self._for_journal:
            start = "<3>" if is_error else "<4>" if record.levelno >= logging.WARNING else "<6>"
        else:
            start = self.formatTime(record, "%Y-%m-%d %H:%M:%S ")
        text = f"{start}{'ERROR: ' if is_error else ''}{super().format(record)}"
        return text.encode(errors="backslashreplace").decode()


@contextmanager
def logging_to_stderr(level: int, *, beside_a_game: bool = False) -> Iterator[None]:
    """A game on the same screen has made it raw, and must not overtake a message."""
    with closing(BackgroundWriter(2)) as stderr:
        shares_screen = beside_a_game and console.is_terminal(2)
        handler = logging.StreamHandler(sys.stderr if shares_screen else stderr)
        handler.terminator = "\r\n" if shares_screen else "\n"
        handler.setFormatter(_Formatter(for_journal=is_journal(2)))
        logging.getLogger("ttyhost").setLevel(level)
        logging.root.addHandler(handler)
        try:
            with closing(LogThrottle(handler.emit)) as throttle:
                handler.addFilter(throttle)
                yield
        finally:
            logging.root.removeHandler(handler)
