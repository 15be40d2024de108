"""Where a daemon's control socket is, and how it is kept for the daemon's user alone."""

import fcntl
import os
import socket
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ttyhost.errors import TtyhostError

MOST_DAEMONS = 100  # of one user, in the usual place
CONNECT_LIMIT = 5.0  # seconds
SECRET_SIZE = 0  # bytes that a client sends first; here, the socket's mode keeps strangers out
LONGEST_PATH = 103  # bytes, on macOS; Linux takes four more
LEFTOVER = "a socket"  # what a killed daemon leaves
IF_FORBIDDEN = "try sudo"

_SERVICE_FOLDER = Path("/run/ttyhost")  # the example unit's RuntimeDirectory


class _InUseError(TtyhostError):
    pass


@contextmanager
def listening(path: Path | None) -> Iterator[tuple[socket.socket, Callable[[bytes], bool]]]:
    """The socket, and the test of a client's secret.

    With no `path`, it takes the first free name in the usual place.
    """
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            path = _bind(listener, path) if path else _bind_in_usual_place(listener)
            ours = path.lstat()
        except OSError as error:
            raise TtyhostError(
                f"cannot make the control socket {path or _own_folder()}: "
                f"{error.strerror or error}; give another place with --control"
            ) from error
        try:
            yield listener, lambda _: True
        finally:
            with suppress(OSError):
                if os.path.samestat(ours, path.lstat()):
                    path.unlink()


def find() -> list[Path]:
    """The sockets in the usual places at which a daemon answers."""
    folders = [_own_folder()] if _is_private(_own_folder()) else []
    paths = [
        path
        for folder in dict.fromkeys([*folders, _SERVICE_FOLDER])
        for path in sorted(folder.glob("control*"), key=lambda path: (len(path.name), path))
    ]
    return [path for path in paths if _is_answered(path)]


def out_of_reach() -> Path | None:
    """A usual place of root's daemons, if it is there and this user cannot look in it."""
    folders = filter(os.path.isdir, [_SERVICE_FOLDER, _temporary_folder(0)])
    return next((folder for folder in folders if not os.access(folder, os.R_OK | os.X_OK)), None)


def connect(path: Path) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(CONNECT_LIMIT)
        connection.connect(os.fspath(path))
    except OSError:
        connection.close()
        raise
    return connection


def is_leftover(path: Path) -> bool:
    return stat.S_ISSOCK(path.lstat().st_mode)


def _own_folder() -> Path:
    if service := os.environ.get("RUNTIME_DIRECTORY"):
        return Path(service.split(":")[0])
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        return Path(runtime, "ttyhost")
    return _temporary_folder(os.geteuid())


def _temporary_folder(user: int) -> Path:
    return Path(os.environ.get("TMPDIR") or "/tmp", f"ttyhost-{user}")


def _is_private(folder: Path) -> bool:
    """Whether nobody else can have put anything there."""
    try:
        status = folder.stat()
    except OSError:
        return False
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _bind_in_usual_place(listener: socket.socket) -> Path:
    folder = _own_folder()
    folder.mkdir(0o700, exist_ok=True)
    if not _is_private(folder):
        raise PermissionError("others can write to that folder")
    for count in range(1, MOST_DAEMONS + 1):
        with suppress(_InUseError):
            return _bind(listener, folder / ("control" if count == 1 else f"control-{count}"))
    raise OSError(f"{MOST_DAEMONS} daemons have sockets there")


def _bind(listener: socket.socket, path: Path) -> Path:
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        if _is_private(path.parent):  # in a shared folder, a stranger could keep the lock
            fcntl.flock(folder, fcntl.LOCK_EX)  # or two daemons could take each other's for stale
        if os.path.lexists(path):
            if not is_leftover(path):
                raise _InUseError(f"{path} exists and is not a socket; choose another --control")
            if _is_answered(path):
                raise _InUseError(f"a daemon answers at {path} already; choose another --control")
            path.unlink()
        listener.bind(os.fspath(path))
        path.chmod(0o600)  # nobody can connect until it listens
        listener.listen()
    finally:
        os.close(folder)
    return path


def _is_answered(path: Path) -> bool:
    try:
        connect(path).close()
    except (ConnectionRefusedError, FileNotFoundError):
        return False
    except OSError:  # it is another user's, or too busy
        pass
    return True
