"""The control channel: a socket on loopback, which serves only a client that knows its secret.

The port and the secret are in a file that only the daemon's user can read. The daemon keeps that
file open, so one that can be opened for writing is a killed daemon's.
"""

import ctypes
import errno
import hmac
import msvcrt
import os
import re
import secrets
import select
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ctypes import byref, wintypes
from math import inf
from pathlib import Path
from typing import Any, BinaryIO

from ttyhost.errors import TtyhostError

MOST_DAEMONS = 100  # of one user, in the usual place
CONNECT_LIMIT = 5.0  # seconds
SECRET_SIZE = 32
LONGEST_PATH = 259
LEFTOVER = "a control file"
IF_FORBIDDEN = "run this as the daemon's user"

_CONTENTS = re.compile(rb"ttyhost ([0-9]{1,5}) ([0-9a-f]{32})\n")
_LOOK_UP = 0.1  # seconds

_TOKEN_QUERY = 0x8
_TOKEN_USER = 1
_GENERIC_WRITE, _SHARE_READ, _CREATE_NEW, _NORMAL = 0x40000000, 0x1, 1, 0x80

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = _kernel.GetCurrentProcess.restype = wintypes.HANDLE
_security = ctypes.WinDLL("advapi32", use_last_error=True)


class _InUseError(TtyhostError):
    pass


class _Connection(socket.socket):
    def recv_into(self, *args: Any, **settings: Any) -> int:
        """Ctrl-C does not end a wait here, so this one is made of short ones."""
        deadline = time.monotonic() + (self.gettimeout() or inf)
        while not select.select([self], [], [], _LOOK_UP)[0]:
            if time.monotonic() > deadline:
                raise TimeoutError
        return super().recv_into(*args, **settings)


@contextmanager
def listening(path: Path | None) -> Iterator[tuple[socket.socket, Callable[[bytes], bool]]]:
    secret = secrets.token_hex(SECRET_SIZE // 2).encode()
    with socket.socket() as listener:
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
            listener.bind(("127.0.0.1", 0))
            listener.listen()
            path, file = _claim(path) if path else _claim_usual_place()
        except OSError as error:
            raise TtyhostError(
                f"cannot make the control file {path or _own_folder()}: "
                f"{error.strerror or error}; give another place with --control"
            ) from error
        try:
            with file:
                file.write(b"ttyhost %d %s\n" % (listener.getsockname()[1], secret))
                yield listener, lambda offered: hmac.compare_digest(offered, secret)
        finally:
            with suppress(OSError):
                path.unlink()


def find() -> list[Path]:
    paths = sorted(_own_folder().glob("control*"), key=lambda path: (len(path.name), path))
    return [path for path in paths if _is_held(path)]


def out_of_reach() -> Path | None:
    """Each user has a usual place, and there is none for the whole machine."""
    return None


def connect(path: Path) -> socket.socket:
    # A killed daemon's port may be anyone's by now.
    if not (contents := _read(path)) or int(contents[1]) > 65535 or not _is_held(path):
        raise ConnectionRefusedError(errno.ECONNREFUSED, "no running daemon has that file")
    connection = _Connection()
    try:
        connection.settimeout(CONNECT_LIMIT)
        connection.connect(("127.0.0.1", int(contents[1])))
        connection.sendall(contents[2])
    except OSError:
        connection.close()
        raise
    return connection


def is_leftover(path: Path) -> bool:
    with suppress(OSError):
        return bool(_read(path))
    return False


def _own_folder() -> Path:
    return Path(os.environ.get("LOCALAPPDATA") or Path.home(), "ttyhost")


def _read(path: Path) -> re.Match[bytes] | None:
    with path.open("rb") as file:
        return _CONTENTS.fullmatch(file.read(100))


def _is_held(path: Path) -> bool:
    try:
        path.open("r+b").close()
    except OSError as error:
        return isinstance(error, PermissionError) and path.is_file()
    return False


def _claim_usual_place() -> tuple[Path, BinaryIO]:
    folder = _own_folder()
    folder.mkdir(exist_ok=True)
    for count in range(1, MOST_DAEMONS + 1):
        with suppress(_InUseError, FileExistsError):  # another daemon may be starting too
            return _claim(folder / ("control" if count == 1 else f"control-{count}"))
    raise OSError(f"{MOST_DAEMONS} daemons have files there")


def _claim(path: Path) -> tuple[Path, BinaryIO]:
    if _is_held(path):
        raise _InUseError(f"a daemon answers at {path} already; choose another --control")
    if is_leftover(path):
        path.unlink()
    return path, create(path)


class _Attributes(ctypes.Structure):
    _fields_ = (
        ("size", wintypes.DWORD),
        ("descriptor", wintypes.LPVOID),
        ("is_inherited", wintypes.BOOL),
    )


def create(path: Path) -> BinaryIO:
    """A new file that only this user can open. `os.open` ignores its mode here.

    While it is open, it can be neither changed nor deleted.
    """
    descriptor = wintypes.LPVOID()
    rules = f"D:P(A;;FA;;;{_this_user()})"  # inherit nothing, and allow this user everything
    _check(
        _security.ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rules, 1, byref(descriptor), None
        )
    )
    try:
        attributes = _Attributes(ctypes.sizeof(_Attributes), descriptor, False)
        handle = _kernel.CreateFileW(
            str(path), _GENERIC_WRITE, _SHARE_READ, byref(attributes), _CREATE_NEW, _NORMAL, None
        )
        _check(handle != wintypes.HANDLE(-1).value)
    finally:
        _kernel.LocalFree(descriptor)
    return open(msvcrt.open_osfhandle(handle, os.O_NOINHERIT), "wb", buffering=0)


def _this_user() -> str:
    """Its security identifier, such as S-1-5-21-1-2-3-1000."""
    process, token = wintypes.HANDLE(_kernel.GetCurrentProcess()), wintypes.HANDLE()
    _check(_security.OpenProcessToken(process, _TOKEN_QUERY, byref(token)))
    answer, size = (wintypes.LPVOID * 32)(), wintypes.DWORD()  # it begins with a pointer to that
    try:
        room = ctypes.sizeof(answer)
        _check(_security.GetTokenInformation(token, _TOKEN_USER, answer, room, byref(size)))
    finally:
        _kernel.CloseHandle(token)
    text = wintypes.LPWSTR()
    _check(_security.ConvertSidToStringSidW(wintypes.LPVOID(answer[0]), byref(text)))
    try:
        return str(text.value)
    finally:
        _kernel.LocalFree(text)


def _check(has_worked: object) -> None:
    if not has_worked:
        raise ctypes.WinError(ctypes.get_last_error())
