"""A folder of programs, each a plain listing under a short name; and those that are built in."""

import os
import re
import secrets
from contextlib import suppress
from itertools import starmap
from pathlib import Path

from ttyhost.errors import TtyhostError
from ttyhost.files import FIRMWARE_FOLDER, decode_text, read_bytes
from ttyhost.tinybasic.listings import LONGEST_LINE, Listing, read_listing
from ttyhost.tinybasic.program import Program
from ttyhost.tinybasic.tape import is_tape, read_tape

LISTING_LIMIT = 1_000_000  # bytes
MOST_FILES = 10_000  # in a library, with their backups

# Windows keeps some names for its devices, whatever follows them.
NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\b)[a-z0-9]{1,12}", re.ASCII | re.IGNORECASE)
_FILE = re.compile(rf"({NAME.pattern})\.bas", NAME.flags)


class FullError(TtyhostError):
    """The library has `MOST_FILES`."""


def read_program(path: Path) -> Listing:
    data = read_bytes(path, LISTING_LIMIT)
    text = read_tape(data, str(path)) if is_tape(data) else decode_text(data, path)
    return read_listing(text, str(path))


def built_in() -> dict[str, Path]:
    return catalog(FIRMWARE_FOLDER)


def catalog(folder: Path) -> dict[str, Path]:
    """By name, in lower case. A symlink might lead out of the folder, and is left out."""
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        files = sorted(entry.name for entry in entries if entry.is_file(follow_symlinks=False))
        return {
            found[1].lower(): folder / name for name in files if (found := _FILE.fullmatch(name))
        }
    return {}


def save(folder: Path, name: str, program: Program) -> Path:
    """The text is on the disk when this returns. Any earlier one is a backup, as in `a.bas.~1~`."""
    folder.mkdir(parents=True, exist_ok=True)
    if len(os.listdir(folder)) >= MOST_FILES:
        raise FullError(f"{folder} has {MOST_FILES:,} files; move some backups away")
    path, draft = folder / f"{name.lower()}.bas", folder / f".{secrets.token_hex(8)}"
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.writelines(starmap(_row, sorted(program.lines.items())))
            file.flush()
            os.fsync(file.fileno())
        while not _try_link(draft, path):
            _back_up(path)
    finally:
        draft.unlink(missing_ok=True)
    if hasattr(os, "O_DIRECTORY"):  # Windows can open no folder
        descriptor = os.open(folder, os.O_DIRECTORY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    return path


def _row(number: int, text: str) -> str:
    """A line that was typed with no blank after its number may have no room for one."""
    row = f"{number} {text}"
    return (row if len(row) <= LONGEST_LINE else f"{number}{text}") + "\n"


def _try_link(file: Path, name: Path) -> bool:
    """Unlike a renaming, it cannot replace what another visitor has just saved."""
    try:
        os.link(file, name)
    except FileExistsError:
        return False
    return True


def _back_up(path: Path) -> None:
    numbered = re.compile(rf"{re.escape(path.name)}\.~([0-9]+)~")
    numbers = [int(found[1]) for found in map(numbered.fullmatch, os.listdir(path.parent)) if found]
    backup = path.with_name(f"{path.name}.~{max(numbers, default=0) + 1}~")
    with suppress(FileExistsError):  # another visitor is making that one
        backup.touch(exist_ok=False)
        try:
            path.replace(backup)
        except OSError as error:
            backup.unlink()
            if not isinstance(error, FileNotFoundError):
                raise
