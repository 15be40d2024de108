"""Tells a line of the opens and closes of its pty: by inotify on Linux, and else by looking."""

import asyncio
import ctypes
import errno
import logging
import os
import select
import struct
import sys
import termios
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from weakref import WeakKeyDictionary

from ttyhost.lines.pty.device import Pty

log = logging.getLogger(__name__)

POLL = 0.05  # seconds between looks, where there is no inotify

_IN_CLOSE = 0x08 | 0x10
_IN_OPEN = 0x20
_IN_Q_OVERFLOW = 0x4000
_BATCH = 32  # changes reported at a time, so that other lines are served during a flood
_MOST_KEPT = 256  # unreported changes of one pty
_SOME_EVENTS = 4096  # bytes
_ALL_EVENTS = 1 << 20  # bytes: the kernel keeps 16,384 events, and ours are 16 or 32 long
_EVENT = struct.Struct("iIII")  # watch, mask, cookie, length of the name that follows


class Change(Enum):
    OPENED = auto()
    CLOSED = auto()
    UNKNOWN = auto()  # there were too many to keep


class OpenWatcher(ABC):
    """One serves all the ptys of an event loop."""

    def new_pty(self) -> Pty:
        return Pty()

    def opens_to_report(self, path: str) -> int:
        """How many opens are known to have happened that the callback has not heard of yet."""
        return 0

    def take(self, path: str) -> list[Change]:
        """Every unreported change up to this instant. The callback will not hear of these."""
        return []

    def report(self) -> None:  # noqa: B027
        """Tell the callbacks now of whatever is known."""

    @abstractmethod
    def watch(self, pty: Pty, callback: Callable[[Change], None]) -> None: ...

    @abstractmethod
    def forget(self, path: str) -> None: ...


class InotifyWatcher(OpenWatcher):
    """One inotify instance for all the ptys of an event loop, since a user is allowed only 128."""

    def __init__(self) -> None:
        self._descriptor: int | None = None
        self._callbacks: dict[int, Callable[[Change], None]] = {}
        self._watches: dict[str, int] = {}
        self._unreported: dict[int, list[Change]] = {}  # by watch; none is empty
        self._next_report: asyncio.Handle | None = None
        self._libc = ctypes.CDLL(None, use_errno=True)

    def watch(self, pty: Pty, callback: Callable[[Change], None]) -> None:
        if self._descriptor is None:
            self._descriptor = _checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
            asyncio.get_running_loop().add_reader(self._descriptor, self.report)
        # inotify merges an event into the one before it if they are alike, which would spoil a
        # count of opens. Watching the folder too puts a different event between any two,
        # unless they come from two cores in the same microsecond or so.
        self._add(os.path.dirname(pty.path))
        self._watches[pty.path] = watch = self._add(pty.path)
        self._callbacks[watch] = callback

    def forget(self, path: str) -> None:
        if path in self._watches:
            watch = self._watches.pop(path)
            del self._callbacks[watch]
            self._unreported.pop(watch, None)
        if not self._watches and self._descriptor is not None:
            asyncio.get_running_loop().remove_reader(self._descriptor)
            os.close(self._descriptor)
            self._descriptor = None

    def opens_to_report(self, path: str) -> int:
        self._read(_SOME_EVENTS)
        return self._unreported.get(self._watches[path], []).count(Change.OPENED)

    def take(self, path: str) -> list[Change]:
        self._read(_ALL_EVENTS)
        self._report_soon()  # the other ptys' changes
        return self._unreported.pop(self._watches[path], [])

    def report(self) -> None:
        self._read(_SOME_EVENTS)
        for _ in range(_BATCH):
            if not self._unreported:
                return
            watch = next(iter(self._unreported))
            change, *later = self._unreported.pop(watch)
            if later:
                self._unreported[watch] = later  # behind the other ptys'
            self._callbacks[watch](change)
            if change is Change.UNKNOWN:  # it has read the whole queue, which is a batch's work
                break
        self._report_soon()

    def _report_soon(self) -> None:
        if self._next_report:
            self._next_report.cancel()
        self._next_report = asyncio.get_running_loop().call_soon(self.report)

    def _add(self, path: str) -> int:
        mask = _IN_OPEN | _IN_CLOSE
        return _checked(self._libc.inotify_add_watch(self._descriptor, os.fsencode(path), mask))

    def _read(self, size: int) -> None:
        if self._descriptor is None:
            return
        with suppress(BlockingIOError):
            for watch, mask in _events(os.read(self._descriptor, size)):
                if mask & _IN_Q_OVERFLOW:
                    for each in self._callbacks:
                        self._keep(each, Change.UNKNOWN)
                elif watch in self._callbacks and mask & (_IN_OPEN | _IN_CLOSE):
                    self._keep(watch, Change.OPENED if mask & _IN_OPEN else Change.CLOSED)

    def _keep(self, watch: int, change: Change) -> None:
        changes = self._unreported.setdefault(watch, [])
        changes.append(change)
        if len(changes) > _MOST_KEPT:
            changes[:] = [Change.UNKNOWN]


def _events(data: bytes) -> Iterator[tuple[int, int]]:
    offset = 0
    while offset < len(data):
        watch, mask, _, length = _EVENT.unpack_from(data, offset)
        offset += _EVENT.size + length
        yield watch, mask


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"inotify: {os.strerror(ctypes.get_errno())}")
    return result


class _PortablePty(Pty):
    def _is_exclusive(self, slave: int) -> bool:
        try:
            os.close(self._open_slave())
        except OSError as error:
            return error.errno == errno.EBUSY
        return False

    def _is_hung_up(self) -> bool:
        if sys.platform != "darwin":
            return super()._is_hung_up()
        # Its poll is not for devices. One byte is only the status, so no key is taken.
        with suppress(BlockingIOError):
            return not os.read(self.master, 1)
        return False

    def _has_input(self) -> bool:
        if sys.platform != "darwin":
            return super()._has_input()
        return bool(select.select([self.master], [], [], 0)[0])


class PollingWatcher(OpenWatcher):
    """Misses a close and an open between two looks. An open and a close leave traces to go by."""

    def __init__(self) -> None:
        self._timers: dict[str, asyncio.TimerHandle] = {}

    def new_pty(self) -> Pty:
        return _PortablePty()

    def watch(self, pty: Pty, callback: Callable[[Change], None]) -> None:
        loop = asyncio.get_running_loop()

        def look(was_attached: bool, had_failed: bool = False) -> None:
            attached, has_failed = was_attached, False
            was_used = was_attached or pty.is_touched()  # first, or it might be a newcomer's doing
            try:
                attached = pty.is_attached()
                if not was_attached:  # our close may have been the last, at which BSD resets it
                    pty.stop_echo()
            except (OSError, termios.error) as error:
                has_failed = True
                if not had_failed:
                    log.warning("pty %s: cannot reopen it: %s", pty.path, error)
            self._timers[pty.path] = loop.call_later(POLL, look, attached, has_failed)
            if attached and not was_attached:
                callback(Change.OPENED)
            elif was_used and not attached:
                callback(Change.CLOSED)

        self._timers[pty.path] = loop.call_later(POLL, look, False)

    def forget(self, path: str) -> None:
        if timer := self._timers.pop(path, None):
            timer.cancel()


_watchers: WeakKeyDictionary[asyncio.AbstractEventLoop, OpenWatcher] = WeakKeyDictionary()


def running_watcher() -> OpenWatcher:
    loop = asyncio.get_running_loop()
    if loop not in _watchers:
        has_inotify = sys.platform == "linux" and not os.environ.get("TTYHOST_POLL_PTYS")
        _watchers[loop] = InotifyWatcher() if has_inotify else PollingWatcher()
    return _watchers[loop]
