"""Whether a paper is the one that a step must bring. Every verdict of ttyhost's comes from here."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from ttyhost.farend.paper import Paper
from ttyhost.keys import CTRL_C, ENTER

# These stand in a step's rows, where all else is ASCII.
ANY = "…"  # anything within a row
PAGE = "¶"  # a row that is empty, or holds a form feed

_CONTROL = re.compile(r"[\0-\x1f]")


class Step(NamedTuple):
    """An entry and its reply. The opening is one with no keys."""

    entry: str
    reply: str  # what follows the echo: each row, after a "\n"
    has_enter: bool = True
    echo: str | None = None  # if it is not simply the entry
    lines: tuple[int, ...] = ()  # in a script: that of the entry, and of each row
    # Whether the reply ends just where the carriage stops. If not, its last row may be left open
    # or ended, and the rest of that row may come after the next step has begun.
    is_exact: bool = True
    follows_exact: bool = True

    @classmethod
    def opening(cls, text: str) -> "Step":
        return cls("", "\n" + text.lstrip("\n"), has_enter=False)

    @property
    def keys(self) -> str:
        return self.entry + ENTER * self.has_enter

    @property
    def checks_a_row(self) -> bool:
        return bool(((self.echo or "") + self.reply).strip(f" \n{ANY}"))


class Fits(NamedTuple):
    row: None = None


class Waiting(NamedTuple):
    row: int  # the first that is not yet whole; the echo's is 0


class Wrong(NamedTuple):
    row: int
    why: str = ""  # where the two rows, side by side, would not tell


Verdict: TypeAlias = Fits | Waiting | Wrong


def judge(step: Step, paper: Paper, *, is_over: bool = False) -> Verdict:
    """If the printing `is_over`, Waiting means that it stopped short."""
    patterns, rows = patterns_of(step, paper), rows_of(step, paper)
    verdict = _compare(patterns, rows, is_exact=step.is_exact)
    if blemish := paper.blemish(is_over=is_over):
        row = max(0, len(rows) - 1 - paper.text.count("\n", blemish.at))
        if verdict.row is None or row < verdict.row:
            return Wrong(row, blemish.why)
    if isinstance(verdict, Waiting) and is_over and paper.has_returned:
        return Wrong(len(rows) - 1, f"it sent CR with no LF after {rows[-1]!r}")
    if isinstance(verdict, Fits) and paper.owes_a_return:
        return Waiting(len(rows) - 1)
    return verdict


def echo_of(keys: str, paper: Paper) -> str:
    return paper.as_printed("".join(filter(str.isprintable, keys))) * paper.echoes


def patterns_of(step: Step, paper: Paper) -> list[str]:
    echo = echo_of(step.entry, paper) if step.echo is None else step.echo
    echo = echo if step.follows_exact else echo.lstrip(" ")
    return (echo + paper.as_printed(step.reply)).split("\n")


def rows_of(step: Step, paper: Paper) -> list[str]:
    """The first is the echo's, which an opening leaves empty. The last is the carriage's."""
    text = paper.text
    if not step.keys:
        echo = r"(?:\^C|\x03)?" * (CTRL_C in paper.keys)
        text = "\n" + re.sub(rf"\A{echo}(?: *\n)*", "", text)
    elif not step.follows_exact:
        text = text.lstrip(" ")
        if paper.began_in_a_row and patterns_of(step, paper)[0]:
            text = text.removeprefix("\n").lstrip(" ")
    return text.split("\n")


def fits(pattern: str, row: str) -> bool:
    """Each piece is found at its first place, so no row of wildcards can make it slow."""
    if pattern == PAGE:
        return row in ("", "\f")
    first, *pieces = pattern.split(ANY)
    if not pieces or not row.startswith(first.rstrip(" ")):
        return row == pattern
    *middle, last = pieces
    if not last:  # the blanks before a last wildcard may be those at the row's end
        row += " " * len(pattern)
    at = len(first)
    for piece in middle:
        if (found := row.find(piece, at)) < 0:
            return False
        at = found + len(piece)
    return row.startswith(first) and row[at:].endswith(last)


def _compare(patterns: list[str], rows: list[str], *, is_exact: bool) -> Verdict:
    *ended, carriage = rows
    last, at = len(patterns) - 1, len(ended)
    for number, row in enumerate(ended):
        if number > last or not _fits_if_ended(patterns[number], row):
            return Wrong(number, _cause(patterns[number : number + 1], row))
        if number == last and is_exact:
            return Wrong(number, "it ends that row, and should leave it open")
    if at > last:
        return Wrong(at, _cause([""], carriage)) if carriage.strip(" ") else Fits()
    pattern, stays_open = patterns[at], at == last and is_exact
    fits_now = fits(pattern, carriage) if stays_open else _fits_if_ended(pattern, carriage)
    if fits_now and at == last:
        return Fits()
    start, wildcard, _ = pattern.partition(ANY)
    if fits_now or start.startswith(carriage) or (wildcard and carriage.startswith(start)):
        return Waiting(at + (fits_now and bool(carriage)))
    return Wrong(at, _cause([pattern], carriage))


def _fits_if_ended(pattern: str, row: str) -> bool:
    return fits(pattern.rstrip(" "), row.rstrip(" "))


def _cause(patterns: list[str], row: str) -> str:
    if row.count("\r") > "".join(patterns).count("\r"):
        return f"it sent CR with no LF after {row.partition(chr(13))[0]!r}, and printed over that"
    if strays := [code for code in _CONTROL.findall(row) if code not in "".join(patterns)]:
        return f"it sent the control code {ord(strays[0]):02X}, in hex"
    return ""


def readings(opening: Step, paper: Paper, *, is_whole: bool) -> Iterator[tuple[Step, Paper]]:
    """Each way to read what came as a wire opened, from the most that may be checked to the least.

    Noise may have come first. Unless it `is_whole`, the wire may have opened in the midst of it.
    """
    papers = [paper.after(noise) for noise in range(paper.noise + 1)]
    yield from ((opening, each) for each in papers)
    patterns = opening.reply.split("\n")[1:]
    for each in () if is_whole else papers:
        seen = rows_of(opening, each)[1].rstrip(" ")
        for number, pattern in enumerate(patterns):
            end = paper.as_printed(pattern).rpartition(ANY)[2]  # or anything would pass for a part
            if seen and seen in end:
                tail = end[end.rindex(seen) :]
                reply = "\n".join(["", tail, *patterns[number + 1 :]])
                lines = opening.lines[:1] + opening.lines[number + 1 :]
                yield opening._replace(reply=reply, lines=lines), each
