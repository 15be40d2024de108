"""The short set, against listings that have one line spoilt."""

import re
from functools import cache

import pytest

from tests.support.records import ROOT, shared
from tests.support.sittings import Device, verify
from tests.support.slow import first
from ttyhost.dialogue.game import Dialogue
from ttyhost.dialogue.wordings import FULL
from ttyhost.engine.board import WIN_LINES, format_board, legal_moves
from ttyhost.engine.strategies import STRATEGIES, highest
from ttyhost.farend.oracle import step_for
from ttyhost.hil.tour import sitting

OURS = [
    "220 IF S>=1 THEN IF S<>10 THEN GOTO 240",
    "245 IF V<>1 THEN GOTO 260",
    "245 IF V*(S-1)=0 THEN GOTO 260",
    "334 IF S=4 THEN LET T=K",
    "336 IF S=6 THEN LET T=K+N",
    "338 IF S=8 THEN LET T=N",
    "360 IF T<=U THEN GOTO 400",
    "480 IF R+A*B*C*D*E*F*G*I=0 THEN GOTO 195",
    "820 LET W=D+E",
    "850 LET W=B+E+I",
    "911 IF W=0 THEN LET V=0",
    "951 IF W=8 THEN LET V=16",
]
PITTMANS = [
    "4020 LET T=1",
    "4380 IF J=6 THEN LET S=S+93",
    "4380 IF J=6 THEN LET S=100",
    "4390 IF J=0 THEN LET S=S+1",
]


def result(folder, listing, spoilt, **options):
    text, count = re.subn(rf"(?m)^{spoilt.split()[0]} .*", spoilt, listing.read_text())
    assert count == 1
    (folder / "spoilt.bas").write_text(text)
    return verify(Device(program=folder / "spoilt.bas", **options)).result


@pytest.mark.parametrize("line", first(4, [*OURS, "12 REM"]))
def test_our_listing(tmp_path, line):
    expected = "mismatch" if line in OURS else "match"
    assert result(tmp_path, ROOT / "firmware/tictactoe.bas", line) == expected


@pytest.mark.slow
@pytest.mark.parametrize("line", [*PITTMANS, "100 REM"])
def test_pittmans_listing(tmp_path, line):
    expected = "mismatch" if line in PITTMANS else "match"
    assert result(tmp_path, shared("original/tictactoe.bas"), line, type=("RUN,256",)) == expected


@cache
def steps(name, everything):
    dialogue = Dialogue(FULL, STRATEGIES[name].move)
    dialogue.start()
    cases = sitting(dialogue, STRATEGIES[name], everything=everything)
    return [step for case in cases for step in case.steps]


@pytest.mark.parametrize("name", STRATEGIES)
def test_the_short_set_tries_each_square_while_it_is_taken(name):
    refused = {entry for entry, reply, *_ in steps(name, False) if FULL.taken in reply}
    assert refused == set("123456789")


def is_caught(name, strategy, *, everything):
    dialogue = Dialogue(FULL, strategy)
    dialogue.start()
    return any(step_for(dialogue, e).reply != reply for e, reply, *_ in steps(name, everything))


def spoilt_players(name):
    """Each weight a little out, and each line left out of each square's score."""
    x, o, worth = STRATEGIES[name].weights

    def player(worth, left_out=None):
        def scores(board):
            marks = [0, *({"X": x, "O": o, ".": 0}[cell] for cell in format_board(board))]
            return {
                square: sum(
                    worth[sum(marks[s] for s in line)]
                    for line in WIN_LINES
                    if square in line and (square, line) != left_out
                )
                for square in legal_moves(board)
            }

        return highest(scores)

    assert not is_caught(name, player(worth), everything=False)
    for total in worth:
        for error in (-16, -2, -1, 1, 2, 16):
            yield (total, error), player(worth | {total: worth[total] + error})
    for line in WIN_LINES:
        for square in line:
            yield (square, line), player(worth, (square, line))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pittman", "rath"])
def test_a_spoilt_player_that_passes_the_short_set_passes_every_game(name):
    passing = [(f, p) for f, p in spoilt_players(name) if not is_caught(name, p, everything=False)]
    assert len(passing) < 25
    assert [fault for fault, player in passing if is_caught(name, player, everything=True)] == []
