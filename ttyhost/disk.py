"""A thread that waits for the disk, so that no line has to."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Generic, TypeVar

from ttyhost.errors import TtyhostError

log = logging.getLogger(__name__)

# These are in seconds.
LONGEST_RETRY = 10.0
LONGEST_REST = 3600.0
TOO_SLOW = 10.0  # for one batch

NICENESS = 10  # so that a long batch does not take the core from characters that are due

Job = TypeVar("Job")


class DiskWriter(Generic[Job]):
    """Gives `write_batch` the jobs of each `gather` seconds, in order.

    If that raises anything, the jobs that it left in the list are tried again. It is also called at
    the start and after a long rest, jobs or none. `limit` is on the total `size` of unwritten jobs.
    """

    def __init__(
        self,
        write_batch: Callable[[list[Job]], None],
        limit: int,
        *,
        failure: str,  # how each trouble begins
        gather: float,
        size: Callable[[Job], int] = lambda _: 1,
    ) -> None:
        self._write_batch, self._limit, self._size = write_batch, limit, size
        self._failure, self._gather = failure, gather
        self._lock = threading.Lock()
        self._waiting: dict[int, Job] = {}  # by identity
        self._backlog = 0  # the size of those, and of the batch in hand
        self._has_work, self._is_closing = threading.Event(), threading.Event()
        self._trouble: str | None = None
        self._faults = 0
        self._writing_since = inf
        self._thread = threading.Thread(target=self._write_all, daemon=True)
        self._thread.start()

    def put(self, job: Job) -> bool:
        """Whether there was room for it. An object that is already waiting is written once."""
        with self._lock:
            has_room = self._backlog < self._limit
            if has_room and id(job) not in self._waiting:
                self._waiting[id(job)] = job
                self._backlog += self._size(job)
        self._check_speed()
        self.wake()
        return has_room

    def wake(self) -> None:
        if not self._has_work.is_set():
            self._has_work.set()

    def trouble(self) -> tuple[str | None, int]:
        """What is wrong just now, and how often anything has been."""
        self._check_speed()
        return self._trouble, self._faults

    def close(self, timeout: float) -> None:
        self._is_closing.set()
        self._has_work.set()
        self._thread.join(timeout)
        if self._backlog:
            log.warning("%s: the last of them may be lost", self._failure)

    def _check_speed(self) -> None:
        is_stuck = time.monotonic() > self._writing_since + TOO_SLOW
        if not self._trouble and (is_stuck or self._backlog >= self._limit):
            self._note_trouble("the disk is too slow")

    def _note_trouble(self, reason: str, bug: Exception | None = None) -> None:
        was_well, self._trouble = not self._trouble, f"{self._failure}: {reason}"
        if was_well:
            self._faults += 1
            log.warning("%s: %s", self._failure, reason, exc_info=bug)

    def _write_all(self) -> None:
        if sys.platform == "linux":  # elsewhere it would be the whole process's
            with suppress(OSError):
                os.nice(NICENESS)
        jobs: list[Job] = []
        pause = self._gather
        while True:
            self._has_work.clear()
            is_last = self._is_closing.is_set()
            with self._lock:
                fresh, self._waiting, taken = self._waiting, {}, self._backlog
            jobs = list(({id(job): job for job in jobs} | fresh).values())
            is_written = self._write(jobs)
            left = sum(map(self._size, jobs))
            with self._lock:
                if is_written and self._backlog < self._limit:
                    self._trouble = None
                self._backlog += left - taken
            if is_last:
                return
            if not self._trouble:
                self._has_work.wait(LONGEST_REST)
            pause = self._gather if is_written else min(2 * pause, LONGEST_RETRY)
            self._is_closing.wait(pause)

    def _write(self, jobs: list[Job]) -> bool:
        self._writing_since = time.monotonic()
        try:
            self._write_batch(jobs)
            jobs.clear()
            return True
        except (OSError, TtyhostError) as error:
            self._note_trouble(getattr(error, "strerror", None) or str(error))
        except Exception as error:
            self._note_trouble(repr(error), bug=error)
        finally:
            self._writing_since = inf
        return False
