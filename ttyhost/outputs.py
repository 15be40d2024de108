"""Writes files: never over someone's work, and whole or not at all."""

import errno
import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from ttyhost.errors import TtyhostError, UsageError

log = logging.getLogger(__name__)

RECORDING_LIMIT = 1_000_000_000  # bytes

# What people write by hand, by the ends of its names.
_WORK = {
    **dict.fromkeys([".asm", ".a04", ".s", ".src", ".inc"], "a source"),
    ".bas": "a program",
    ".tty": "a script",
    ".toml": "a settings file",
    ".py": "a Python file",
}

# Windows lacks the first, and without the second it would change line ends.
_AS_IT_COMES = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def check_outputs(
    outputs: Iterable[Path | None],
    inputs: Iterable[Path | None] = (),
    *,
    are_edited: bool = False,
    force: bool = False,
) -> None:
    """Refuse, before any work, to write where it cannot be done or would destroy something.

    Outputs that `are_edited` by people afterwards replace no file without `force`. Others replace
    any that is not named as someone's work. None replaces an input, or another output.
    """
    taken = list(filter(None, inputs))
    for path in filter(None, outputs):
        real = Path(os.path.realpath(path))
        if other := next((each for each in taken if _is_same(path, each)), None):
            raise UsageError(f"writing {path} would overwrite {other}; choose another name")
        if os.path.exists(path) and not _is_stream(path) and os.path.getsize(path):
            if _is_same(path, Path("/dev/stdin")):
                raise UsageError(f"writing {path} would overwrite stdin; choose another name")
            if are_edited and not force:
                raise UsageError(f"{path} exists; choose another name, or give --force")
            work = _WORK.get(path.suffix.lower()) or _WORK.get(real.suffix.lower())
            if work and not are_edited:
                raise UsageError(f"writing {path} would overwrite {work}; choose another name")
        if os.path.isdir(path) or os.path.islink(real):  # a link that is left over is in a loop
            raise TtyhostError(f"cannot write {path}: it is not a file; choose another name")
        if os.path.isfile(path) and not os.access(path, os.W_OK):
            raise TtyhostError(f"cannot write {path}: it is read-only; choose another name")
        is_device = os.path.exists(path) and not path.is_file()
        if not is_device and not is_writable_folder(real.parent):
            raise TtyhostError(
                f"cannot write {path}: its folder is missing or read-only; choose another place"
            )
        taken.append(path)


def _is_stream(path: Path) -> bool:
    return path.parent == Path("/dev") or (os.path.exists(path) and not os.path.isfile(path))


def _is_same(path: Path, other: Path) -> bool:
    if os.path.exists(path) and os.path.exists(other):
        return path.samefile(other)
    return os.path.realpath(path) == os.path.realpath(other)


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file's contents. If that fails, the old ones are untouched."""
    try:
        if _is_stream(path):
            with path.open("ab") as stream:  # such as /dev/stdout, wherever that leads
                stream.write(data)
            return
        target = path.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o7777)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TtyhostError(
            f"cannot write {path}: {error.strerror}; choose a place that you can write to"
        ) from error


def check_new(path: Path, is_leftover: Callable[[Path], bool], leftover: str) -> None:
    """The daemon will make `path`, in place of any that an earlier one left."""
    if os.path.lexists(path):
        if not is_leftover(path):
            raise TtyhostError(
                f"{path} exists and is not {leftover}; remove it, or choose another name"
            )
    elif not is_writable_folder(path.parent):
        raise TtyhostError(
            f"cannot make {path}: its folder is missing or read-only; choose another"
        )


def can_make_folder(folder: Path) -> bool:
    """Whether files can be put in it, once it has been made if need be."""
    return is_writable_folder(next(filter(os.path.exists, (folder, *folder.absolute().parents))))


def is_writable_folder(folder: Path) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)


class Recording:
    """A file that grows as a machine runs. If it fills or fails, the machine goes on without it.

    It is not touched until there is something to put in it.
    """

    def __init__(self, path: Path) -> None:
        self.is_stream = _is_stream(path)
        self._path = path
        self._size = 0
        self._stopped = False
        self._descriptor: int | None = None

    def write(self, text: str) -> None:
        if self._stopped or not text:
            return
        try:
            if self._descriptor is None:
                flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _AS_IT_COMES
                self._descriptor = os.open(self._path, flags, 0o666)
            self._size += len(text)
            if self._size > RECORDING_LIMIT:
                self._stop(f"it has reached {RECORDING_LIMIT:,} bytes")
            elif os.write(self._descriptor, text.encode()) < len(text):
                self._stop("it takes no more")
        except OSError as error:
            is_unread = error.errno == errno.ENXIO and self._path.is_fifo()
            self._stop("nothing is reading that pipe" if is_unread else error.strerror)

    def rewrite_start(self, text: str) -> None:
        if self._descriptor is not None and not self._stopped:
            os.lseek(self._descriptor, 0, os.SEEK_SET)
            self._size -= len(text)
            self.write(text)
            os.lseek(self._descriptor, 0, os.SEEK_END)

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    def _stop(self, reason: str | None) -> None:
        self._stopped = True
        log.warning("the recording in %s ends here: %s", self._path, reason)
