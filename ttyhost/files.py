"""Reads the files that users bring."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from ttyhost.errors import TtyhostError

# A wheel holds the project's own programs inside the package, and a checkout holds them beside.
_PACKAGE = Path(__file__).resolve().parent
FIRMWARE_FOLDER = (_PACKAGE if (_PACKAGE / "firmware").is_dir() else _PACKAGE.parent) / "firmware"


# A byte order mark on damaged text, or the alternate NULs of UTF-32 and of UTF-16 with no mark.
_MISREAD = re.compile(r"ï»¿|ÿþ|þÿ|\0?(?:[\t-~]\0){4}")

_reads: ContextVar[set[Path]] = ContextVar("reads")


@contextmanager
def noting_reads() -> Iterator[set[Path]]:
    """Gathers each file that is read meanwhile, so that no output can be given its name."""
    token = _reads.set(paths := set[Path]())
    try:
        yield paths
    finally:
        _reads.reset(token)


def read_bytes(path: Path, limit: int) -> bytes:
    """The contents of a file of at most `limit` bytes."""
    _reads.get(set()).add(path)
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise TtyhostError(f"cannot read {path}: {error.strerror}; check the name") from error
    if len(data) > limit:
        raise TtyhostError(
            f"{path} is larger than {limit:,} bytes; check that it is the right file"
        )
    return data


def read_text(path: Path, limit: int) -> str:
    return decode_text(read_bytes(path, limit), path)


def decode_text(data: bytes, path: Path | None = None) -> str:
    """Text as editors and web pages save it, with "\\n" for each line end.

    It ends at its first Ctrl-Z, beyond which CP/M leaves old text. A no-break space becomes a
    space. What cannot be read is refused by its `path`; with no path it may well be binary.
    """
    if b"\x1a" in data and not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = data.partition(b"\x1a")[0].rstrip(b"\0")
    text = data.decode() if data.isascii() else _guessed(data)
    text = text.removeprefix("\ufeff").partition("\x1a")[0]
    if path and _MISREAD.match(text):
        raise TtyhostError(
            f"{path} is not text in UTF-8, Windows-1252 or UTF-16 with a byte order mark; "
            "check that it is the right file, and save it as UTF-8"
        )
    return re.sub(r"\r[\r\0\x7f]{0,8}\n|[\r\x85\u2028]", "\n", text).replace("\xa0", " ")


def _guessed(data: bytes) -> str:
    from ftfy import guess_bytes  # importing it would add a third to the daemon's start

    try:
        return guess_bytes(data)[0]
    except UnicodeDecodeError:  # it starts as UTF-16 does, and is not
        return data.decode("latin-1")
