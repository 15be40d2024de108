"""Finds the program in a file: a bare listing, or a saved page with prose around its listings."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ttyhost.errors import TtyhostError, quoted
from ttyhost.keys import plainly
from ttyhost.tinybasic.parser import Op, parse_statement, split_number
from ttyhost.tinybasic.program import LARGEST_PROGRAM, LAST_LINE, Program, Stop, StopError

LONGEST_LINE = 255  # characters
MOST_NUMBERED = 20_000  # lines in a file

_NONE = -1  # the number of a row that has none
_LEAST_PROSE = 120  # characters, if they are all capitals; fewer may be a damaged line
_LEAST_VERSION = 10  # lines; fewer may be corrections
_WORDS = re.compile(r'^(?:[^"]|"[^"]*")*?[a-z]{2}')  # in lower case, and outside any string
_ENGLISH = re.compile(r"(?:[Rr]em|[Rr]un|[Cc]lear|[Ll]ist)[a-z]")  # "Remember" would parse
_COMMAND = re.compile(r"(?i)RUN|LIST|CLEAR|REM")  # as typed round a listing
_CODE = re.compile(r'(?i)(?:LET|PR|PRINT|IF|INPUT|GO ?TO|GO ?SUB)\b|[A-Z] ?=|\w+ ?"')  # if spoilt
_SPOILT_NUMBER = re.compile(r"^(?:<[^<>]*+>|\W)*+(?:[lIO]?\d++[.)]?)? *")  # marked, or misread
_LIST_ITEM = re.compile(r"\d++[.)](?: |$)")

_OTHER_FORMATS = {
    "RTF": r"\A\s*+\{\\rtf",
    "PDF": r"\A%PDF-",
    "MHTML or encoded mail": r"(?im)^content-t(?:ype: *multipart/|ransfer-encoding: *[qb][ua])",
}

# What web pages and word processors make of ASCII, and what a paper tape adds to it.
_PLAIN = str.maketrans(
    "\t\u201e\u2018\u2019\u2010\u2011\u2013\u2212\u2002\u2003\u2007\u2009\u202f\xa0",
    " “''----      ",
    "\0\x7f\x11\x13\x1a\xad\u200b\ufeff",
)
# A curly quote ends a string only where a string can end, and not as one of a pair inside it.
_STRING_OR_CONTROL = re.compile(
    r'["“”](?P<string>(?>“[^"“”]*”(?=.*["“”])|[^"])*?)(?:(?P<end>"|[“”](?= *(?:[;,:]|$)))|$)'
    r"|\x1b\[[0-9;]*+[mK]|[\0-\x07\t-\x1f]"  # a terminal's log may be in colour
)

_PREFORMATTED = {"pre", "textarea", "xmp", "listing"}
_ROW_TAGS = {"br", "p", "div", "tr", "li", "hr", "title", *(f"h{n}" for n in range(1, 7))}
_ROW_TAGS |= {"dd", "dt", "center", "blockquote", "table", "ul", "ol", "dl", "section", "figure"}
_OTHER_TAGS = "html head body meta link tbody td th span font code tt kbd samp em strong big small "
_OTHER_TAGS += "img nobr wbr mark main article"
_VALUE = r"""\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
_LONG_TAGS = "|".join({*_PREFORMATTED, *_ROW_TAGS, *_OTHER_TAGS.split()} - {"p"})
_LONG_TAGS += r"|\w++:\w++"  # Word's own, such as <o:p>
# Old pages leave the < of `IF A<B THEN` bare, so only what is surely a tag is taken for one.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<unseen>script|style)\b.*?(?:</(?P=unseen)>|\Z)|<[!?][^<>]*+>|"
    rf"<(?P<end>/?)(?:(?P<short>[abipu])(?:\s++[\w:-]++{_VALUE})*+"
    rf"|(?P<long>{_LONG_TAGS})(?:\s++[\w:-]++(?:{_VALUE})?)*+)\s*+/?>|(?P<newline>\n[ \t]*+)",
    re.IGNORECASE | re.DOTALL,
)
_IS_HTML = re.compile(
    rf"(?im)\A\s*+(?:<\w[^<>]*+>\s*+){{0,9}}?<(?:[!?]|(?:[abipu]|script|style|{_LONG_TAGS})\b)"
    r"|^[ \t]*+<(?:html|body|pre)\b|(?:<br>.{0,300}?\n?){3}"
)


class Listing(NamedTuple):
    program: Program
    note: str = ""  # which lines of the file were taken, if any numbered ones were skipped


class _Row(NamedTuple):
    at: int  # among the rows that are not blank
    place: int  # its line of the file
    text: str
    number: int  # or `_NONE`


def read_listing(text: str, name: str) -> Listing:
    """Numbered lines are taken as if typed, and prose is skipped. Two listings are refused."""
    for kind, pattern in _OTHER_FORMATS.items():
        if re.search(pattern, text):
            raise TtyhostError(f"{name} is {kind}; save it as plain text, or as HTML alone")
    rows = _rows(enumerate(text.split("\n"), 1))
    if any(row.number == _NONE for row in rows) and _IS_HTML.search(text):
        rows = _rows(_html_rows(text))
    if (numbered := sum(row.number != _NONE for row in rows)) > MOST_NUMBERED:
        raise TtyhostError(
            f"{name} has over {MOST_NUMBERED:,} numbered lines; check that it is the right file"
        )
    listing = _main_listing(_listings(rows), name)
    if stray := next(_strays(listing, rows), None):
        raise TtyhostError(
            f"{name}:{stray.place}: the line {quoted(stray.text[:20])} has no number; "
            "number it, join it to the line above, take it out, or use --type"
        )
    program = Program()
    for row in listing:
        if cause := _add_row(program, row):
            raise TtyhostError(f"{name}:{row.place}: {cause}")
    if not program.lines:
        raise TtyhostError(f"{name} holds no program; check that it is the right file")
    if numbered == len(listing):
        return Listing(program)
    note = f"the program is lines {listing[0].place} to {listing[-1].place} of the file; "
    note += f"other numbered lines, which are skipped: {numbered - len(listing)}"
    return Listing(program, note)


def _rows(texts: Iterable[tuple[int, str]]) -> list[_Row]:
    rows: list[_Row] = []
    for place, text in texts:
        text = text.translate(_PLAIN).strip(" ")
        if len(text) <= 2 * LONGEST_LINE:
            text = _STRING_OR_CONTROL.sub(_plain_string, text).strip(" ")
        if text:
            number = None if _LIST_ITEM.match(text) else split_number(text[:LONGEST_LINE])[0]
            rows.append(_Row(len(rows), place, text, _NONE if number is None else number))
    return rows


def _plain_string(match: re.Match[str]) -> str:
    """A string gets plain letters and straight quotes. A control character outside one goes."""
    if (string := match["string"]) is None:
        return ""
    string = re.sub("[^“”]+", lambda part: plainly(part[0]), string)  # a straight one would end it
    return f'"{string}"' if match["end"] else f'"{string}'


def _html_rows(page: str) -> Iterator[tuple[int, str]]:
    place, start, at, is_preformatted = 1, 0, 0, False
    row: list[str] = []
    for mark in _MARKUP.finditer(page + "<p>"):
        words, at = page[at : mark.start()], mark.end()
        row.append(words)
        start = start or (place if words.strip() else 0)
        tag = (mark["short"] or mark["long"] or "").lower()
        if tag in _ROW_TAGS or tag in _PREFORMATTED or (mark["newline"] and is_preformatted):
            yield start, html.unescape("".join(row))
            row, start = [], 0
        elif mark["newline"]:
            row[-1] = words.rstrip(" ") + " "
        if tag in _PREFORMATTED:
            is_preformatted = not mark["end"]
        place += mark[0].count("\n")
    yield start, html.unescape("".join(row))  # the page ends in a comment or a script


def _listings(rows: list[_Row]) -> list[list[_Row]]:
    """A listing ends where its numbers fall after prose, or go back to its start and run again."""
    listings: list[list[_Row]] = []
    numbers: set[int] = set()  # of the last listing
    runs = _rising_runs(rows)
    code = [row for run in runs if _has_code(run) for row in run]
    code_numbers = [row.number for row in code] or [0]
    span = range(min(code_numbers), max(code_numbers))
    for run in runs:
        at = bisect_left(code, run[0])
        before = listings[-1][-1] if listings else None
        after = code[at] if at < len(code) else None
        if before and after and any(before.number < row.number < after.number for row in run):
            is_skipped = False
        elif before and not after and run[0].at > before.at + 1:
            is_skipped = _is_prose(run, rows, is_first=False) or _is_afterword(run, numbers, span)
        else:
            is_skipped = after is not run[0] and _is_prose(run, rows, is_first=not listings)
        if is_skipped:
            continue
        if not listings or _starts_again(run, listings[-1], numbers):
            listings.append([])
            numbers.clear()
        listings[-1] += run
        numbers.update(row.number for row in run)
    return listings


def _rising_runs(rows: list[_Row]) -> list[list[_Row]]:
    runs: list[list[_Row]] = []
    for row in rows:
        if row.at and _NONE < rows[row.at - 1].number < row.number:
            runs[-1].append(row)
        elif row.number != _NONE:
            runs.append([row])
    return runs


def _is_prose(run: list[_Row], rows: list[_Row], *, is_first: bool) -> bool:
    """Prose can begin with a number too: "1977 was the year", or the title "3 IN A ROW"."""
    is_title = is_first and _unnumbered(rows, run[-1].at + 1)
    goes_on = _unnumbered(rows, run[0].at - 1) and all(_WORDS.match(row.text) for row in run)
    return bool(is_title or goes_on)


def _is_afterword(run: list[_Row], numbers: set[int], span: range) -> bool:
    """A sample run or a notice. It must not be able to delete a line, or to go between two."""
    return not any(row.number in numbers or (_statement(row) and row.number in span) for row in run)


def _has_code(run: list[_Row]) -> bool:
    return any(_CODE.match(text) or _is_basic(text) for text in map(_statement, run) if text)


def _starts_again(run: list[_Row], listing: list[_Row], numbers: set[int]) -> bool:
    if run[0].number > listing[-1].number:
        return False
    if run[0].at > listing[-1].at + 1:
        return True
    is_rerun = run[0].number <= listing[0].number and any(row.number in numbers for row in run)
    return is_rerun and len(run) > 1 and len(listing) > 1


def _main_listing(listings: list[list[_Row]], name: str) -> list[_Row]:
    """An article may quote lines ahead of its listing, and give a much shorter version too."""
    main = max(listings, key=_size, default=[])
    if not (others := [listing for listing in listings if listing is not main]):
        return main
    first, last = main[0].number, max(row.number for row in main)
    stands_out = _size(main) > 2 * sum(map(_size, others))
    for other in others:
        is_extract = other[0].at < main[0].at and other[0].number > first
        is_version = other[0].number == first and len(other) >= _LEAST_VERSION
        is_within = all(first <= row.number <= last for row in other)
        if not (stands_out and is_within and (is_extract or is_version)):
            one, two = sorted((main[0], other[0]))
            raise TtyhostError(
                f"{name}:{two.place}: the numbers go back to {two.number}, so this may not belong "
                f"to the listing at {name}:{one.place}; keep one of them, or put the lines in order"
            )
    return main


def _size(listing: list[_Row]) -> int:
    return sum(len(row.text) for row in listing)


def _strays(listing: list[_Row], rows: list[_Row]) -> Iterator[_Row]:
    """Rows in or beside a listing that have no number, and yet seem to be part of it."""
    for row in listing:
        above, below = _unnumbered(rows, row.at - 1), _unnumbered(rows, row.at + 1)
        for beside in filter(None, (above, below)):
            text = _SPOILT_NUMBER.sub("", beside.text)
            if _is_basic(text) and not _COMMAND.match(text):
                yield beside
        if below and not _COMMAND.match(text := _statement(row)):
            is_cut = text.count('"') % 2 and '"' in below.text
            if is_cut or _is_basic(f"{text} {below.text}"):
                yield below
    for row, following in pairwise(listing):
        gap = rows[row.at + 1 : following.at]
        if _size(gap) < _LEAST_PROSE and not any(_WORDS.match(other.text) for other in gap):
            yield from (other for other in gap if re.search(r"[^\W_]", other.text))


def _unnumbered(rows: list[_Row], at: int) -> _Row | None:
    return rows[at] if 0 <= at < len(rows) and rows[at].number == _NONE else None


def _statement(row: _Row) -> str:
    return split_number(row.text[:LONGEST_LINE])[1]


def _is_basic(text: str) -> bool:
    last_step = parse_statement(text[:LONGEST_LINE], direct=False)[0]
    return last_step[0] is not Op.STOP and not _ENGLISH.match(text)


def _add_row(program: Program, row: _Row) -> str | None:
    """Why the row cannot be added, if it cannot."""
    if len(row.text) > LONGEST_LINE:
        return f"the line has {len(row.text):,} characters; the most is {LONGEST_LINE}, so split it"
    if "\b" in "".join(row.text.split('"')[::2]):
        return "the line has a backspace in it; write the line as it was meant"
    try:
        program.edit(row.number, _statement(row))
    except StopError as error:
        if error.stop is Stop.BAD_LINE_NUMBER:
            return f"there can be no line {row.number}; number it from 1 to {LAST_LINE}"
        return f"the program passes {LARGEST_PROGRAM:,} bytes here; shorten it"
    return None
