"""The paper and its judge: one verdict, however the codes are split."""

import random
from pathlib import Path

import pytest

from tests.support.rig import wiring
from ttyhost.farend.judge import Fits, Waiting, Wrong, judge
from ttyhost.farend.paper import MOST_KEPT, Paper
from ttyhost.frames import Frame
from ttyhost.hil.script import parse_script

OPEN, ENDED, UNSAID = "< OK\n< GO? \\", "< OK\n< GO?\\n", "< OK\n< GO?"


def with_parity(parity, text=b"A\r\nOK\r\nGO? "):
    return bytes(map(Frame(7, parity, 1).word, text))


def verdict(rows, codes, **options):
    step = parse_script(f"> A\n{rows}", Path("a.tty")).steps[1]._replace(follows_exact=True)
    chance, verdicts = random.Random(codes), set()
    for sizes in [len(codes)], [1], [1, 2, 3]:
        paper, left = Paper(wiring(**options)), codes
        for key in step.keys:
            paper.typed(key)
        while left:
            size = chance.choice(sizes)
            paper.feed(left[:size])
            left = left[size:]
            verdicts |= {Wrong} & {type(judge(step, paper))}  # which nothing later may undo
        verdicts.add(type(last := judge(step, paper, is_over=True)))
    assert len(verdicts) == 1
    return last


@pytest.mark.parametrize(
    "codes",
    [
        b"A\r\nOK\r\nGO? ",
        b"A\n\rOK\r\r\n\rGO? ",
        b"A\r\0\n\x7fOK  \r\n\x13\x11GO? \x11",
        b"\x1b[2J\x1b[HA\r\nO\x1b[1mK\r\n\x1bY  GO? ",
        *map(with_parity, "MEO"),
        b"A" + with_parity("M")[1:],
    ],
)
def test_what_prints_the_same_fits(codes):
    assert verdict(OPEN, codes) == Fits()


@pytest.mark.parametrize(
    ("codes", "row", "why"),
    [
        (b"A\r\nOK\nGO? ", 1, "LF with no CR after 'OK'"),
        (b"A\r\nO\rK\r\nGO? ", 1, "CR with no LF after 'O'"),
        (b"A\r\nOK\x02\r\nGO? ", 1, "control code 02"),
        (b"A\r\n\fOK\r\nGO? ", 1, "control code 0C"),
        (b"A\r\nOK\r\nG\xcf? ", 2, "bit 7"),
        (b"AA\r\nOK\r\nGO? ", 0, ""),
        (b"A\r\nOK\r\nGO? \r\n", 2, "leave it open"),
        (b"A\r\nOK\r\nGO?  ", 2, ""),
    ],
)
def test_what_prints_otherwise_is_wrong(codes, row, why):
    found = verdict(OPEN, codes)
    assert (type(found), found.row, why in found.why) == (Wrong, row, True)


@pytest.mark.parametrize(
    ("end", "verdicts"),
    [
        (b" ", (Fits, Waiting, Fits)),
        (b"", (Waiting, Waiting, Fits)),
        (b"\r\n", (Wrong, Fits, Fits)),
        (b"\n", (Wrong, Wrong, Wrong)),
        (b" \r", (Fits, Wrong, Fits)),
        (b"\r\n\n", (Wrong, Wrong, Wrong)),
    ],
)
def test_the_last_row_is_checked_where_the_script_says_how_it_is_left(end, verdicts):
    found = (verdict(rows, b"A\r\nOK\r\nGO?" + end) for rows in (OPEN, ENDED, UNSAID))
    assert tuple(map(type, found)) == verdicts


def test_a_terminal_may_need_no_return():
    assert verdict(OPEN, b"A\nOK\nGO? ", newline="LF") == Fits()


@pytest.mark.parametrize(
    ("pattern", "fits"),
    [("4[..]", True), ("[..]4[..]2[..]", True), ("[..]4[..]4[..]", False), ("42[..]2", False)],
)
def test_each_piece_between_wildcards_needs_its_own_place(pattern, fits):
    assert (verdict(f"< {pattern}\\n", b"A\r\n42\r\n") == Fits()) == fits


def test_a_script_can_expect_control_codes():
    assert verdict("< \\x0cO\\rK\\t\\\\\\", b"A\r\n\fO\rK\t\\") == Fits()


def test_the_paper_is_bounded():
    (paper := Paper(wiring())).feed(b"A" * MOST_KEPT + b"\nB")
    assert (len(paper.text), paper.blemish().at) == (MOST_KEPT, MOST_KEPT - 2)
