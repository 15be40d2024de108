"""The statistics database: its tables, and the report that sums them up."""

import os
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import quote

from ttyhost.errors import TtyhostError
from ttyhost.outputs import is_writable_folder

APPLICATION_ID = int.from_bytes(b"TTYH")
VERSION = 2
SECTOR = 512  # bytes
PATIENCE = 2.0  # seconds for which another program's lock is waited for

_FORMAT_1 = """
CREATE TABLE players (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, line TEXT NOT NULL, rows INTEGER NOT NULL);
CREATE TABLE choices (
    choice TEXT NOT NULL, player INTEGER NOT NULL, rows INTEGER NOT NULL,
    PRIMARY KEY (choice, player)) WITHOUT ROWID;
CREATE TABLE games (
    time REAL NOT NULL, line TEXT NOT NULL, choice TEXT NOT NULL, player INTEGER,
    winner TEXT NOT NULL)
"""
_FORMAT_2 = """
CREATE TABLE plays (time REAL NOT NULL, line TEXT NOT NULL, choice TEXT NOT NULL);
ALTER TABLE players ADD COLUMN uncounted INTEGER NOT NULL DEFAULT 1
"""
# A `.dump` leaves out the header's marks, so the tables tell the format.
_FORMATS = ["", "choices games players", "choices games players plays"]

_WINNERS = ("X", "O", "draw")
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_LOCAL = "time, 'unixepoch', 'localtime'"
_KEYS = {
    "day": f"date({_LOCAL})",
    "month": f"strftime('%Y-%m', {_LOCAL})",
    "hour": f"strftime('%H:00', {_LOCAL})",
    "weekday": f"(strftime('%w', {_LOCAL}) + 6) % 7",
    "line": "line",
    "choice": "choice",
}
GROUPINGS = tuple(_KEYS)
_PLAYERS_OF_CHOICES = """
(SELECT time, line, choice, choices.rows, uncounted FROM choices JOIN players ON id = player)
"""

_DAMAGED = "is damaged ({}); restore a copy, or move it away"
_CLOSED = "cannot be opened; see that it and its folder belong to the daemon's user"
_REMEDIES = {
    "SQLITE_READONLY": "is not this user's to write; give it to the daemon's user, with chown",
    "SQLITE_CANTOPEN": _CLOSED,
    "SQLITE_READONLY_DIRECTORY": _CLOSED,
    "SQLITE_READONLY_ROLLBACK": "was cut short in a save; start the daemon, which mends it",
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_ERROR": _DAMAGED,  # a table or a column is missing
}

Row: TypeAlias = tuple[object, ...]


class UnusableError(TtyhostError):
    """The file may well be ours, but something is wrong with it."""


def check_header(path: Path) -> bool:
    """Whether anything is in it yet. One that is not ours is refused, and is not even locked."""
    if not os.path.lexists(path) or (path.is_file() and not path.stat().st_size):
        return False
    if path.is_file():
        with _connect(path, "ro&immutable=1") as database:
            try:
                # In mid-write the header may count pages that are not there; this forgives that.
                database.execute("PRAGMA writable_schema = ON")
                [[mark]] = database.execute("PRAGMA application_id")
                [[version]] = database.execute("PRAGMA user_version")
                if mark == APPLICATION_ID and version > VERSION:
                    raise TtyhostError(
                        f"{path} is from a later ttyhost (version {version}); upgrade this one"
                    )
                if mark == APPLICATION_ID or (not mark and _format_by_tables(database)):
                    return True
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_NOTADB:
                    raise
                if not path.stat().st_size % SECTOR:  # as a database's is, after a power cut too
                    raise _damaged(path, "it has no header") from error
    raise TtyhostError(f"{path} is not a file of ttyhost's statistics; choose another name")


def check_contents(path: Path) -> None:
    """Read every page, and rehearse a save."""
    if not os.path.lexists(path):
        if not is_writable_folder(path.parent):
            raise UnusableError(f"{path} {_CLOSED}")
        return
    check_header(path)
    with _connect(path, "rw") as database:
        [[finding]] = database.execute("PRAGMA quick_check(1)")
        if finding != "ok":
            raise _damaged(path, finding.splitlines()[-1])
        _begin_saving(database)
        add_rows(database)
        database.rollback()


def add_rows(
    database: sqlite3.Connection,
    *,
    players: Iterable[Row] = (),
    choices: Iterable[Row] = (),
    plays: Iterable[Row] = (),
    games: Iterable[Row] = (),
) -> None:
    """A player's rows take the place of any that were saved earlier in the visit."""
    database.executemany("REPLACE INTO players VALUES (?, ?, ?, ?, 0)", players)
    database.executemany("REPLACE INTO choices VALUES (?, ?, ?)", choices)
    database.executemany("INSERT INTO plays VALUES (?, ?, ?)", plays)
    database.executemany("INSERT INTO games VALUES (?, ?, ?, ?, ?)", games)


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction, which is on the disk when this ends. A missing file is made."""
    check_header(path)
    with _connect(path, "rwc") as database, database:
        _begin_saving(database)
        yield database


def report(
    path: Path, *by: str, first: date = date.min, last: date = date.max
) -> list[dict[str, Any]]:
    """The totals of each group, or of everything, from the `first` day to the `last`."""
    keys = [_KEYS[name] for name in by]
    players = _PLAYERS_OF_CHOICES if "choice" in by else "players"
    totals: dict[Row, Counter[str]] = defaultdict(Counter, {} if by else {(): Counter()})
    with _copy_of(path) as database:
        for table, sums in (
            ("plays", {"plays": "1"}),
            (players, {"players": "1", "rows": "rows", "uncounted": "uncounted"}),
            ("games", {winner: f"winner = '{winner}'" for winner in _WINNERS}),
        ):
            columns = ", ".join([*keys, *(f"sum({each})" for each in sums.values())])
            query = f"SELECT {columns} FROM {table} WHERE {_KEYS['day']} BETWEEN ? AND ?"
            query += f" GROUP BY {', '.join(keys) or 'NULL'}"
            for row in database.execute(query, (str(first), str(last))):
                totals[row[: len(by)]].update(dict(zip(sums, row[len(by) :], strict=True)))
    return [_total(by, key, sums) for key, sums in sorted(totals.items())]


def _total(by: tuple[str, ...], key: tuple[Any, ...], sums: Counter[str]) -> dict[str, Any]:
    group = {
        name: _WEEKDAYS[value] if name == "weekday" else value or None
        for name, value in zip(by, key, strict=True)
    }
    return group | {
        "plays": None if sums["uncounted"] and not sums["plays"] else sums["plays"],
        "players": sums["players"],
        "games": {winner: sums[winner] for winner in _WINNERS},
        "rows": sums["rows"],
        "uncounted_players": sums["uncounted"],
    }


@contextmanager
def _copy_of(path: Path) -> Iterator[sqlite3.Connection]:
    """A temporary one in the latest format, so that a long report holds up no save."""
    check_header(path)
    with _connect(path, "ro") as database, closing(sqlite3.connect("")) as copy:
        # This takes the lock, for which `backup` would wait for ever.
        database.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
        database.backup(copy)
        database.rollback()
        _begin_saving(copy)
        yield copy


def _begin_saving(database: sqlite3.Connection) -> None:
    """Begin a transaction, and within it bring the file up to the latest format."""
    database.execute("BEGIN IMMEDIATE")
    [[version]] = database.execute("PRAGMA user_version")
    for script in (_FORMAT_1, _FORMAT_2)[version or _format_by_tables(database) :]:
        for statement in script.split(";"):  # since `executescript` would commit
            database.execute(statement)
    # Always written, so that a file that cannot be is found out before it has a player to lose.
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {VERSION}")


def _format_by_tables(database: sqlite3.Connection) -> int:
    names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name")
    tables = " ".join(name for [name] in names if not name.startswith("sqlite_"))
    return _FORMATS.index(tables) if tables in _FORMATS else 0


def _damaged(path: Path, cause: str) -> UnusableError:
    return UnusableError(f"{path} {_DAMAGED.format(cause)}")


@contextmanager
def _connect(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    try:
        # With each slash quoted, a Windows share's host is not taken for the URI's.
        address = f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"
        with closing(sqlite3.connect(address, timeout=PATIENCE, uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        remedy = _REMEDIES.get(getattr(error, "sqlite_errorname", ""), "cannot be used: {}")
        raise UnusableError(f"{path} {remedy.format(error)}") from error
