"""The statistics database: its tables, and the report that sums them up."""

import os
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import quote

from ttyhost.errors import TtyhostError

APPLICATION_ID = int.from_bytes(b"TTYH")
VERSION = 1
PATIENCE = 2.0  # seconds for which another program's lock is waited for

_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS players (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, line TEXT NOT NULL, rows INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS choices (
    choice TEXT NOT NULL, player INTEGER NOT NULL, rows INTEGER NOT NULL,
    PRIMARY KEY (choice, player)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS games (
    time REAL NOT NULL, line TEXT NOT NULL, choice TEXT NOT NULL, player INTEGER,
    winner TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS players_by_time ON players (time, rows);
CREATE INDEX IF NOT EXISTS players_by_line ON players (line, rows);
CREATE INDEX IF NOT EXISTS games_by_time ON games (winner, time);
CREATE INDEX IF NOT EXISTS games_by_line ON games (line, winner);
CREATE INDEX IF NOT EXISTS games_by_choice ON games (choice, winner);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""
_WINNERS = ("X", "O", "draw")

Row: TypeAlias = tuple[object, ...]


class Grouping(NamedTuple):
    key: str  # in SQL
    players: str = "players"  # the table that has a row for each player in each group


GROUPINGS = {
    "day": Grouping("date(time, 'unixepoch', 'localtime')"),
    "month": Grouping("strftime('%Y-%m', time, 'unixepoch', 'localtime')"),
    "line": Grouping("line"),
    "choice": Grouping("choice", players="choices"),
}


def check_header(path: Path) -> bool:
    """Whether anything is in it yet. One that is not ours is refused, and is not even locked."""
    if not os.path.lexists(path) or (path.is_file() and not path.stat().st_size):
        return False
    mark = version = 0
    if path.is_file():
        with _connect(path, "ro&immutable=1") as database:
            try:
                # In mid-write the header may count pages that are not there; this forgives that.
                database.execute("PRAGMA writable_schema = ON")
                [[mark]], [[version]] = (
                    database.execute(f"PRAGMA {name}")
                    for name in ("application_id", "user_version")
                )
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_NOTADB:
                    raise
    if mark != APPLICATION_ID:
        raise TtyhostError(f"{path} is not a file of ttyhost's statistics; choose another name")
    if version > VERSION:
        raise TtyhostError(f"{path} is from a later ttyhost (version {version}); upgrade this one")
    return True


def check_contents(path: Path) -> None:
    """Read every page, and see that each table would take its rows."""
    if not check_header(path):
        return
    with _connect(path, "rw") as database:  # so that it can undo a write that was cut short
        try:
            [[finding]] = database.execute("PRAGMA quick_check(1)")
            if finding == "ok" and _has_tables(database):
                add_rows(database, players=(), choices=(), games=())
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
                raise
            finding = str(error)
    if finding != "ok":
        cause = finding.splitlines()[-1]
        raise TtyhostError(f"{path} is damaged ({cause}); restore a copy, or move it away")


def add_rows(
    database: sqlite3.Connection,
    *,
    players: Iterable[Row],
    choices: Iterable[Row],
    games: Iterable[Row],
) -> None:
    """A player's rows take the place of any that were saved earlier in the visit."""
    database.executemany("REPLACE INTO players VALUES (?, ?, ?, ?)", players)
    database.executemany("REPLACE INTO choices VALUES (?, ?, ?)", choices)
    database.executemany("INSERT INTO games VALUES (?, ?, ?, ?, ?)", games)


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction, which is on the disk when this ends. A missing file is made."""
    check_header(path)
    with _connect(path, "rwc") as database:
        if not _has_tables(database):
            database.executescript(_TABLES)
        with database:
            yield database


def report(path: Path, by: str | None) -> list[dict[str, Any]]:
    """The totals for each day, month, line or choice; or of everything."""
    if not path.exists():
        raise TtyhostError(f"there is no {path}; give the file that `serve --stats` was given")
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    if check_header(path):
        with _connect(path, "rw") as database:  # so that it can undo a write that was cut short
            database.execute("BEGIN")
            if _has_tables(database):
                totals = _count(database, GROUPINGS[by] if by else Grouping("''"))
    return [
        ({by: key or None} if by else {})
        | {
            "players": sums["players"],
            "games": {w: sums[w] for w in _WINNERS},
            "rows": sums["rows"],
        }
        for key, sums in (sorted(totals.items()) if by else [("", totals[""])])
    ]


def _count(database: sqlite3.Connection, grouping: Grouping) -> dict[str, Counter[str]]:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for table, kind, rows in (grouping.players, "'players'", "rows"), ("games", "winner", "0"):
        query = f"SELECT {grouping.key}, {kind}, count(*), sum({rows}) FROM {table} GROUP BY 1, 2"
        for key, name, count, printed in database.execute(query):
            totals[key].update({name: count, "rows": printed})
    return totals


def _has_tables(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def _connect(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    try:
        # With each slash quoted, a Windows share's host is not taken for the URI's.
        address = f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"
        with closing(sqlite3.connect(address, timeout=PATIENCE, uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        raise TtyhostError(f"cannot use {path}: {error}") from error
