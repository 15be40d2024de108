"""The statistics database: its tables, and the report that sums them up."""

import os
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import quote

from ttyhost.errors import TtyhostError

APPLICATION_ID = int.from_bytes(b"TTYH")
VERSION = 1
PATIENCE = 2.0  # seconds for which another program's lock is waited for

# Each report reads only an index, so that none has to sort.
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
            count_up = _by_time if by in ("day", "month") else _by_name
            counts = count_up(database, by or "line") if _has_tables(database) else ()
            for key, name, count in counts:
                totals[key if by else ""][name] += count
    return [
        ({by: key or None} if by else {})
        | {
            "players": sums["players"],
            "games": {w: sums[w] for w in _WINNERS},
            "rows": sums["rows"],
        }
        for key, sums in (sorted(totals.items()) if by else [("", totals[""])])
    ]


def _has_tables(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0])


def _by_name(database: sqlite3.Connection, by: str) -> Iterator[tuple[str, str, int]]:
    table = "choices" if by == "choice" else "players"
    for key, players, rows in database.execute(
        f"SELECT {by}, count(*), sum(rows) FROM {table} GROUP BY 1"
    ):
        yield from ((key, "players", players), (key, "rows", rows))
    yield from database.execute(f"SELECT {by}, winner, count(*) FROM games GROUP BY 1, 2")


def _by_time(database: sqlite3.Connection, by: str) -> Iterator[tuple[str, str, int]]:
    """Only the ends of each period are turned into local time, since that is slow."""
    sources = [("players WHERE", "players", "total(rows)")]
    sources += [(f"games WHERE winner = '{winner}' AND", winner, "0") for winner in _WINNERS]
    for source, name, rows in sources:
        end = 0.0
        while first := database.execute(
            f"SELECT min(time) FROM {source} time > ?", [end - 1e-6]
        ).fetchone()[0]:
            start = datetime.fromtimestamp(first).replace(hour=0, minute=0, second=0, microsecond=0)
            if by == "day":
                key, after = f"{start:%Y-%m-%d}", start + timedelta(days=1)
            else:
                key, after = (
                    f"{start:%Y-%m}",
                    (start.replace(day=28) + timedelta(days=4)).replace(day=1),
                )
            end = max(after.timestamp(), first + 1)
            query = f"SELECT count(*), {rows} FROM {source} time >= ? AND time < ?"
            count, printed = database.execute(query, [first, end]).fetchone()
            yield from ((key, name, count), (key, "rows", int(printed)))


@contextmanager
def _connect(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    try:
        # With each slash quoted, a Windows share's host is not taken for the URI's.
        address = f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"
        with closing(sqlite3.connect(address, timeout=PATIENCE, uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        raise TtyhostError(f"cannot use {path}: {error}") from error
