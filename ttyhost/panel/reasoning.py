"""Follows a game on its paper, and says why O plays as it does.

It reads only what has been printed, so it keeps the paper's time and suits every backend.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ttyhost.engine.analysis import verdict
from ttyhost.engine.board import (
    EMPTY_BOARD,
    HAS_LINE,
    NINE_BITS,
    WIN_LINES,
    format_board,
    legal_moves,
    parse_board,
    play,
    winner,
)
from ttyhost.engine.strategies import STRATEGIES, square_values
from ttyhost.errors import TtyhostError
from ttyhost.keys import ENTER, Editor
from ttyhost.panel import MachineView, Scene

# A terminal may print another sign for | or +, so only the marks' places are matched.
_ROW, _KEYPAD_ROW = " [XO1-9] . [XO1-9] . [XO1-9]", "[XO1-9]:[XO1-9]:[XO1-9]"
_SIGHTS = re.compile(
    rf"^(?P<grid>{_ROW}\n-.*\n{_ROW}\n-.*\n{_ROW})"
    rf"|^(?P<keypad>{_KEYPAD_ROW}\n{_KEYPAD_ROW}\n{_KEYPAD_ROW})"
    r"|^(?P<new_game>NEW ?GAME|SEED\?)"
    r"|^(?P<menu>WHICH\?)"
    r"|^YOUR PLAY\?(?P<entry>.*)\n"
    r"|^(?P<periods>\.+)(?:I PLAY (?P<square>\d))?",
    re.MULTILINE,
)
_REPRINTED = re.compile(r"\f.*?(?=\n [XO1] |\n[XO7]:|\Z)", re.DOTALL)  # by --home, over each board
_KINDS = ["row"] * 3 + ["column"] * 3 + ["diagonal"] * 2  # of `WIN_LINES`
RULES = {"pittman": "Pittman's rule", "rath": "Rath's rule", "perfect": "Perfect play"}


class Reasons(NamedTuple):
    remark: str
    cells: Sequence[str] = ()  # for squares 1 to 9: a mark, a score, or nothing
    marked: Sequence[int] = ()  # squares
    heading: str = ""
    terms: Sequence[tuple[str, str]] = ()
    is_keypad: bool = False  # so 7, 8 and 9 are at the top


class _Turn(NamedTuple):
    """O's, as far as it has been printed."""

    board: int
    entry: str  # X's move, if that is not on the board yet
    periods: int
    played: int  # 0 until it is named


_NO_GAME = (
    "At tic-tac-toe, O prints a period for each empty square as it weighs it. "
    "When a game begins, the scores appear here."
)
_WAITING = "O will weigh each empty square, and print a period for each."


def reasons_in(scene: Scene) -> Reasons:
    boards: list[int] = []  # of this game, as they were drawn
    won: list[int] = []  # those of a game that X has won, until X moves in the next
    entry, turn, is_keypad = "", None, False
    for sight in _SIGHTS.finditer(_REPRINTED.sub("", scene.paper)):
        if sight["menu"]:
            boards, won, turn = [], [], None
        elif sight["new_game"]:
            boards, entry, turn = [EMPTY_BOARD], "", None
        elif sight["entry"] is not None:
            entry, won = sight["entry"].strip(), []
            if len(entry) != 1:  # it was not echoed, or paper still shows what was erased
                entry = _last_entry(scene.keys) or "?"
        elif sight["periods"] and boards:
            turn = _Turn(boards[-1], entry, len(sight["periods"]), int(sight["square"] or 0))
        elif drawing := sight["grid"] or sight["keypad"]:
            is_keypad = bool(sight["keypad"])
            rows = drawing.split("\n")[:: -1 if is_keypad else 1]
            try:
                board = parse_board(re.sub("[^XO1-9]", "", "".join(rows)))
            except TtyhostError:
                boards, turn = [], None
                continue
            goes_on = bool(boards) and board & boards[-1] == boards[-1]
            turn = _turn_between(boards[-1], board) if goes_on else None
            boards = [*boards, board] if goes_on else [board]
            won = boards if winner(board) == "X" else won
    if not boards or not scene.view.strategy:
        return Reasons(_NO_GAME)
    remark = _WAITING if legal_moves(boards[-1]) else "The game is over."
    try:
        if won or turn:
            reasons = _weigh(scene.view, *turn) if turn and not won else _post_mortem(won)
            return reasons._replace(is_keypad=is_keypad)
    except (TtyhostError, ValueError):
        remark = "The paper shows a move that the panel cannot follow."
    return Reasons(remark, _marks(boards[-1]), is_keypad=is_keypad)


def _turn_between(before: int, after: int) -> _Turn | None:
    played = ((after ^ before) >> 9).bit_length()
    return _Turn(after & ~(1 << played + 8), "", 9, played) if played else None


def _last_entry(keys: str) -> str:
    editor = Editor(echo=False)
    for key in keys.rpartition(ENTER)[0].rpartition(ENTER)[2]:
        editor.press(key)
    return editor.take()


def _marks(board: int) -> list[str]:
    return [cell.strip(".") for cell in format_board(board)]


def _weigh(view: MachineView, board: int, entry: str, periods: int, played: int) -> Reasons:
    if entry:
        board = play(board, "X", int(entry.replace(" ", "")))
    strategy, cells = view.strategy, _marks(board)
    if board == EMPTY_BOARD and view.opens_by_chance:
        return Reasons("Rath leaves the first move to chance.", cells, [played], "By chance")
    player, rule = STRATEGIES[strategy], RULES[strategy]
    scores, best = player.scores(board), player.move(board)
    if played and played != best:
        remark = f"{rule} plays {best} here, so it does not explain this move."
        return Reasons(remark, _marks(play(board, "O", played)), (), f"O played {played}")
    weighed = list(scores)[: len(scores) if played else periods]
    for square in weighed:
        cells[square - 1] = str(scores[square])
    square, remark = weighed[-1], f"{rule} scores each empty square, one for each period."
    if played:
        square, remark = played, f"O plays {played}, which has the highest score."
        if equals := [each for each in scores if scores[each] == scores[best] and each != best]:
            remark = f"{played} ties with {_listed(equals, 'and')}. Of equals, O plays the last."
    terms = [(name, str(worth)) for name, worth in _terms(strategy, board, square)]
    return Reasons(remark, cells, [square], f"Square {square} scores {scores[square]}", terms)


def _terms(strategy: str, board: int, square: int) -> Iterable[tuple[str, int]]:
    """What a square's score is the sum of."""
    player, marks = STRATEGIES[strategy], _marks(board)
    if not (weights := player.weights):
        value = square_values(board, "O")[square]
        yield f"best play: a {verdict(value)}", 10 * value
        yield "traps set for X", player.scores(board)[square] - 10 * value
        return
    for kind, line in zip(_KINDS, WIN_LINES, strict=True):
        if square in line:
            held = "".join(sorted((marks[each - 1] for each in line), reverse=True))
            total = weights.x * held.count("X") + weights.o * held.count("O")
            yield f"{kind} with {held}" if held else f"empty {kind}", weights.worth[total]


def _post_mortem(boards: Sequence[int]) -> Reasons:
    """Each board that is drawn, but for the last, has O's move on it and X's before that."""
    remark, heading, terms = "", "X wins", []
    cells, marked = _marks(boards[-1]), list[int]()
    for before, after in pairwise(boards[:-1]):
        if not (turn := _turn_between(before, after)):
            continue
        board, played = turn.board, turn.played
        values = square_values(board, "O")
        better = [square for square in values if values[square] >= 0]
        threats = [square for square in values if HAS_LINE[board & NINE_BITS | 1 << square - 1]]
        if better and played not in better:
            remark = (
                f"O lost when it played {played}. It should have played {_listed(better, 'or')}."
            )
        if len(threats) > 1 and not marked:
            fork = ((after ^ before) & NINE_BITS).bit_length()
            cells, marked, heading = _marks(board), [fork], f"X forked at {fork}"
            terms = [(f"X could win at {square}", "") for square in threats]
            terms.append(("O can block only one", ""))
            for square in threats:
                cells[square - 1] = "!"
    return Reasons(remark, cells, marked, heading, terms)


def _listed(squares: Sequence[int], last_joint: str) -> str:
    *others, last = map(str, squares)
    return f"{', '.join(others)} {last_joint} {last}" if others else last
