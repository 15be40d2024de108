"""`ttyhost report`."""

import csv
import io
import json
import math
import re
import shutil
import stat
import sys
from datetime import date
from pathlib import Path
from typing import Any

import click

from ttyhost import stats
from ttyhost.cli.options import Parsed, flags, in_columns
from ttyhost.errors import TtyhostError, UsageError, quoted
from ttyhost.keys import escaped
from ttyhost.options import FILE, FLAG, Kind, Option, one_of
from ttyhost.system import channel

SHORTEST_BARS = 8  # characters for the most plays, however narrow the terminal


def _parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{quoted(text)} is not a date; write it as 2026-07-31") from None


_OPTIONS = {
    "by": Option(
        one_of(stats.GROUPINGS),
        "Give a row for each of these. It may be given twice.",
        repeats=True,
    ),
    "from": Option(Kind("DATE", _parse_date), "The first day to count, as 2026-07-01."),
    "to": Option(Kind("DATE", _parse_date), "The last day to count."),
    "csv": Option(FLAG, "Print CSV, for a spreadsheet."),
    "json": Option(FLAG, "Print JSON."),
}

# What begins with a letter, and yet is not text to a spreadsheet in English, even in quotes.
_DAY_OR_MONTH = "mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_TRUTH_OR_DATE = re.compile(rf"(true|false) *$|(({_DAY_OR_MONTH})[a-z]*+\W*+)+\d", re.IGNORECASE)


@click.command(params=[click.Argument(["file"], type=Parsed(FILE)), *flags(_OPTIONS)])
def report(file: Path, by: tuple[str, ...], **options: Any) -> None:
    """Sum up the plays and games that `serve --stats` has kept.

    \b
      ttyhost report stats.db --by hour --from 2026-07-01 --to 2026-07-31
      ttyhost report stats.db --by month --by choice --csv
    """
    first, last = options["from"] or date.min, options["to"] or date.max
    if options["csv"] and options["json"]:
        raise UsageError("give --csv or --json, and not both")
    if len(by) > 2 or len(set(by)) < len(by):
        raise UsageError("give --by once, or twice with different groupings")
    if first > last:
        raise UsageError(f"--from {first} is after --to {last}; swap them")
    _check_readable(file)
    totals = stats.report(file, *by, first=first, last=last)
    headings = [*by, "plays", "players", "games", "X won", "O won", "drawn", "rows"]
    rows = [_cells(total, by, for_spreadsheet=bool(options["csv"])) for total in totals]
    if options["json"]:
        click.echo(json.dumps(totals))
    elif options["csv"]:
        csv.writer(sheet := io.StringIO()).writerows([headings, *rows])
        text = sheet.getvalue()  # a spreadsheet takes it for UTF-8 only after a BOM
        click.echo(text.encode("ascii" if text.isascii() else "utf-8-sig"), nl=False)
    else:
        table = [[each.upper() for each in headings], *rows]
        if by and sys.stdout.isatty():
            _add_bars(table, [total["plays"] or 0 for total in totals])
        click.echo("\n".join(in_columns(table)))
    if not options["json"] and any(total["uncounted_players"] for total in totals):
        click.echo("Some of these players came before ttyhost counted plays.", err=True)


def _check_readable(file: Path) -> None:
    """SQLite would not say why it is not."""
    try:
        if stat.S_ISREG(file.stat().st_mode):
            file.open("rb").close()
    except FileNotFoundError:
        raise TtyhostError(
            f"there is no {file}; give the file that `serve --stats` was given"
        ) from None
    except PermissionError:
        raise TtyhostError(f"you may not read {file}; {channel.IF_FORBIDDEN}") from None


def _add_bars(table: list[list[str]], plays: list[int]) -> None:
    room = shutil.get_terminal_size().columns - max(map(len, in_columns(table))) - 3
    longest, most = max(room, SHORTEST_BARS), max([1, *plays])
    for row, count in zip(table, [0, *plays], strict=True):
        row.append("#" * math.ceil(longest * count / most))


def _cells(total: dict[str, Any], by: tuple[str, ...], *, for_spreadsheet: bool) -> list[str]:
    cells = []
    for grouping in by:
        name = escaped(total[grouping] or "(no menu)")
        is_title = total[grouping] and grouping in ("line", "choice")
        cells.append(_as_text(name) if for_spreadsheet and is_title else name)
    unknown = "" if for_spreadsheet else "-"
    plays, games = unknown if total["plays"] is None else total["plays"], total["games"].values()
    return [*cells, *map(str, [plays, total["players"], sum(games), *games, total["rows"]])]


def _as_text(name: str) -> str:
    """Mark what a spreadsheet might take for a formula, a number, a truth value or a date."""
    return name if name[0].isalpha() and not _TRUTH_OR_DATE.match(name) else f"'{name}"
