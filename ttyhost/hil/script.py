"""A script: what is typed, and the paper that each entry must bring. See docs/scripts.md."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

from ttyhost.errors import UsageError, quoted
from ttyhost.farend.judge import ANY, Step, echo_of, fits, rows_of
from ttyhost.farend.paper import Paper
from ttyhost.files import read_text
from ttyhost.keys import ENTER, escaped, keys_to_type, unescaped

LARGEST_SCRIPT = 1_000_000  # bytes
WILDCARD = "[..]"

_OPTIONS = re.compile(r"#\s*options\s*:(.*)", re.IGNORECASE)
# A reply's last row may say where the carriage stops: `\` leaves the row open, and `\n` ends it.
_LAST_ROW = re.compile(r"((?:[^\\]|\\.)*?)( *\\n?|)")


@dataclass(frozen=True)
class Script:
    path: Path
    text: list[str]  # its lines
    options: dict[int, str]  # by line number
    steps: list[Step]  # the first is the opening

    @property
    def name(self) -> str:
        return str(self.path)

    def updated(self, papers: Mapping[int, list[str]]) -> str:
        """Its text, with these lines for the rows of the steps that they are numbered for."""
        starts = [0, *(step.lines[0] for step in self.steps[1:])]
        text: list[str] = []
        for number, (start, end) in enumerate(zip_longest(starts, starts[1:])):
            old = self.text[start:end]
            text += _merged(old, papers[number]) if number in papers else old
        return "".join(f"{line}\n" for line in text)

    def loses_every_row_in(self, text: str) -> bool:
        """Whether it has rows with words, and this new text keeps none of them."""
        old = _worded_rows(self)
        return bool(old) and old.isdisjoint(_worded_rows(parse_script(text, self.path)))


def _worded_rows(script: Script) -> set[str]:
    rows = (row for step in script.steps for row in f"{step.echo or ''}{step.reply}".split("\n"))
    return {row.rstrip(" ") for row in rows if row.strip(f" {ANY}")}


# Reading.


def read_script(path: Path) -> Script:
    return parse_script(read_text(path, LARGEST_SCRIPT), path)


def parse_script(text: str, path: Path) -> Script:
    lines, options = text.removesuffix("\n").split("\n"), {}
    entries: list[tuple[int, str, list[tuple[int, str, str]]]] = [(1, "", [])]
    for number, line in enumerate(lines, 1):
        mark, rest = _split(line)
        _, keys, rows = entries[-1]
        mistake = ""
        if mark in ("", "#"):
            if found := _OPTIONS.match(line.strip()):
                options[number] = found[1]
        elif mark not in "<>=":
            mistake = f"{quoted(line)} must begin with <, >, = or #"
        elif odd := re.search("[^\0-\x7f]", unescaped(rest)):
            mistake = f"{quoted(odd[0])} is not ASCII"
        elif mark == ">":
            entries.append((number, keys_to_type(rest), []))
            mistake = "" if entries[-1][1] else "it types nothing"
        elif "\n" in unescaped(_without_end(rest)[0]):
            mistake = "a row cannot hold a new line; give each its own <"
        elif mark == "=" and (rows or not keys):
            mistake = "an = row must come straight after a > line"
        elif rest or rows or keys:  # blank rows before the opening do not count
            rows.append((number, mark, rest))
        if mistake:
            raise UsageError(f"{path}, line {number}: {mistake}")
    steps: list[Step] = []
    for number, keys, rows in entries:
        steps.append(_step(number, keys, rows, follows_exact=not steps or steps[-1].is_exact))
    return Script(path, lines, options, steps)


def _step(line: int, keys: str, rows: list[tuple[int, str, str]], *, follows_exact: bool) -> Step:
    patterns = [_pattern(text).removesuffix("\n") for _, _, text in rows]
    last, end = _without_end(rows[-1][2] if rows else "")
    if end:
        patterns[-1] = _pattern(last) + end.replace("\\n", "\n").removesuffix("\\")
    has_echo = bool(rows) and rows[0][1] == "="
    return Step(
        keys.removesuffix(ENTER),
        "".join(f"\n{row}" for row in patterns[has_echo:]) or "\n" * end.endswith("n"),
        keys.endswith(ENTER),
        patterns[0].removesuffix("\n") if has_echo else None,
        (line, *(number for number, _, _ in rows[has_echo:])),
        is_exact=bool(end),
        follows_exact=follows_exact,
    )


def _split(line: str) -> tuple[str, str]:
    line = line.strip(" \t")
    return line[:1], re.sub("^[ \t]", "", line[1:])


def _without_end(text: str) -> tuple[str, str]:
    found = _LAST_ROW.fullmatch(text)
    assert found
    return found[1], found[2]


def _pattern(text: str) -> str:
    return ANY.join(map(unescaped, text.replace("\t", " ").split(WILDCARD)))


# Writing.


def entry_line(keys: str) -> str:
    entry = keys.removesuffix(ENTER)
    text = re.sub(r" \Z", r"\\x20", _spelled(entry))
    return f"> {text}".rstrip() + "\\" * (entry == keys)


def paper_lines(step: Step, paper: Paper) -> list[str]:
    """The lines that say what followed this step's keys."""
    *ended, carriage = rows_of(step, paper)
    rows = [_spelled(row.rstrip(" ")) for row in ended]
    if carriage or not rows:
        rows.append(_spelled(carriage) + "\\")
    else:
        rows[-1] += "\\n"
    first, *rest = (row.replace(WILDCARD, "\\x5b..]") for row in rows)
    usual = echo_of(step.entry, paper)
    usual = usual.rstrip(" ") if step.follows_exact else usual.strip(" ")
    is_unusual = bool(step.keys) and (not rest or ended[0].rstrip(" ") != usual)
    return [f"= {first}".rstrip()] * is_unusual + [f"< {row}".rstrip() for row in rest]


def _spelled(text: str) -> str:
    return escaped(text.replace("\\", "\\\\"))


def _merged(old: list[str], new: list[str]) -> Iterator[str]:
    """New rows in place of the old. All other lines stay, and so does each row that still fits."""
    places = [at for at, line in enumerate(old) if _split(line)[0] in ("<", "=")]
    old, new, end = list(old), list(new), ""
    if places:
        old[places[-1]] = _without_end(old[places[-1]].rstrip())[0]
    if new:
        new[-1], end = _without_end(new[-1])
    was, now = (
        [mark + _pattern(rest).rstrip(" ") for mark, rest in map(_split, lines)]
        for lines in ([old[at] for at in places], new)
    )
    wild = [pattern for pattern in dict.fromkeys(was) if ANY in pattern]
    for at, row in enumerate(now):
        likely = [*was[at : at + 1], *[row] * (row in was), *wild]
        now[at] = next((pattern for pattern in likely if fits(pattern, row)), row)
    # A first reply goes straight after its keys, and a first opening below the options.
    headings = [at + 1 for at, line in enumerate(old) if _OPTIONS.match(line.strip())]
    done = places[0] if places else max(headings, default=0)
    yield from old[:done]
    for change, start, stop, first, last in SequenceMatcher(None, was, now, False).get_opcodes():
        for place, number in zip_longest(places[start:stop], range(first, last)):
            if place is not None:
                yield from old[done:place]
                done = place + 1
            if number is not None:
                line = old[place] if change == "equal" else new[number]
                yield line.rstrip() + end if number == len(new) - 1 else line
    yield from old[done:]
