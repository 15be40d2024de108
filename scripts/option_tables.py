"""Writes the manual's tables of options and of BASIC's error stops, from the code's own."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from ttyhost.cli import ttyhost
from ttyhost.cli.options import Sectioned
from ttyhost.tinybasic.program import Stop

PAGE = Path(__file__).resolve().parents[1] / "docs/command-line.md"
REFERENCE = PAGE.with_name("reference.md")
MARK = "<!-- The rest is written by scripts/option_tables.py. -->\n"
MOST_REPEATED = 3  # rows that are given again, and not referred to

Row = tuple[str, str]  # an option and its help


def page() -> str:
    written = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return written + MARK + "".join(f"\n{block}\n" for block in _blocks())


def reference() -> str:
    written = REFERENCE.read_text(encoding="utf-8").partition(MARK)[0]
    numbers: dict[str, list[str]] = {}
    for stop in Stop:
        numbers.setdefault(stop.meaning[0].upper() + stop.meaning[1:], []).append(f"`!{stop:d}`")
    rows = "".join(f"| {', '.join(stops)} | {meaning} |\n" for meaning, stops in numbers.items())
    return f"{written}{MARK}\n| Stop | Means |\n| --- | --- |\n{rows}"


def _blocks() -> Iterator[str]:
    of_serve: set[Row] = set()
    for name in sorted(ttyhost.commands, key=lambda name: name != "serve"):
        command = ttyhost.commands[name]
        context = click.Context(command, info_name=name)
        sections = command.sections if isinstance(command, Sectioned) else {"": command.params}
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        yield f"## {name}"
        yield f"`ttyhost {usage}`: {command.get_short_help_str(limit=100)}"
        tables = {title: _rows(parameters, context) for title, parameters in sections.items()}
        rows = [row for table in tables.values() for row in table]
        repeated = [row for row in rows if row in of_serve]
        repeated *= len(repeated) > MOST_REPEATED
        for title, table in tables.items():
            if new := [row for row in table if row not in repeated]:
                yield from [f"### {title}"] * bool(title)
                yield _table(new)
        if name == "serve":
            of_serve.update(rows)
        if name == "play":
            yield "It also takes the options of `serve` for the game, its backend and the terminal."
        elif repeated:
            flags = ", ".join(f"`{option.split()[0].rstrip(',')}`" for option, _ in repeated)
            yield f"It also takes these options of `serve`: {flags}."


def _rows(parameters: Iterable[click.Parameter], context: click.Context) -> list[Row]:
    options = [each for each in parameters if isinstance(each, click.Option)]
    return [row for each in options if (row := each.get_help_record(context))]


def _table(rows: Iterable[Row]) -> str:
    lines = ["| Option | Meaning | Default |", "| --- | --- | --- |"]
    for option, text in rows:
        parts = re.fullmatch(r"(.*?)\s*(?:\[(?:default: )?([^\[]*)\])?", text)
        assert parts
        option = re.sub(r"\[(\S+\|\S+)\]", r"\1", option)  # a choice is not optional
        cells = f"`{option}`", parts[1], parts[2] or ""
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    REFERENCE.write_text(reference(), encoding="utf-8")
