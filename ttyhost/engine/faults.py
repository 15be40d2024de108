"""The single faults that a program playing O may have, and the games in which each one shows.

A fault shows if it changes what is printed. Some have a size, as a weight that is too high has.
A game that shows the least such error shows every greater one, so only the least is kept.
"""

from collections.abc import Hashable, Iterator
from functools import cache, lru_cache
from itertools import product
from math import ceil
from typing import TypeAlias

from ttyhost.engine.analysis import Game, games_from
from ttyhost.engine.board import SQUARES, WIN_LINES, Side, Strategy, format_board, legal_moves, play
from ttyhost.engine.strategies import Player, Weights

Fault: TypeAlias = tuple[Hashable, ...]  # its kind in words, and then its place
_WinLine: TypeAlias = tuple[int, ...]  # a win line, or () for none
_Signs: TypeAlias = Iterator[tuple[Fault, int]]  # each with the least size that would show

_THROUGH = {square: [line for line in WIN_LINES if square in line] for square in SQUARES}
# Rows, columns and diagonals, in the order that a program weighs them.
_DIRECTION: dict[_WinLine, int] = {line: index // 3 for index, line in enumerate(WIN_LINES)}


@lru_cache(maxsize=1)  # --margins plays the same tour a dozen times
def faults_shown(player: Player, *starts: int) -> dict[int, dict[Game, set[Fault]]]:
    """For each board on which X is first asked to play, each game and the faults that it shows."""

    @cache
    def signs(board: int, side: Side, square: int) -> list[tuple[Fault, int]]:
        choice = _in_choosing(player, board, square) if side == "O" else ()
        return [*_in_playing(board, side, square), *choice]

    moves = {
        (start, game): list(_moves(start, game, player.move))
        for start in starts
        for game in games_from(start, player.move)
    }
    every_move = {move for game in moves.values() for move in game}
    least: dict[Fault, int] = {}
    for move in every_move:
        for fault, size in signs(*move):
            if size < least.setdefault(fault, size):
                least[fault] = size
    by_move = {move: {f for f, size in signs(*move) if size == least[f]} for move in every_move}
    shown: dict[int, dict[Game, set[Fault]]] = {start: {} for start in starts}
    for (start, game), played in moves.items():
        ending: set[Fault] = {("the wrong side starts next", bool(start), game.winner)}
        shown[start][game] = ending.union(*map(by_move.__getitem__, played))
    return shown


def _moves(board: int, game: Game, strategy: Strategy) -> Iterator[tuple[int, Side, int]]:
    """Each with the board that it is played on."""
    for square in game.squares:
        yield board, "X", square
        if legal_moves(board := play(board, "X", square)):
            yield board, "O", strategy(board)
            board = play(board, "O", strategy(board))


def _completed(cells: str, side: Side, square: int) -> list[_WinLine]:
    """The win lines that `side` completes by playing `square`."""
    lines = _THROUGH[square]
    return [line for line in lines if all(cells[s - 1] == side for s in line if s != square)]


def _in_playing(board: int, side: Side, square: int) -> _Signs:
    after = play(board, side, square)
    cells, free = format_board(after), legal_moves(after)
    yield ("a mark is misplaced", side, square), 0
    if len(free) == 1:
        yield ("the last square is overlooked", side, *free), 0
    won = _completed(cells, side, square)
    if len(won) == 1:  # of two, either would hide the other's fault
        yield ("a win is missed", side, *won, square), 0
    if won and "." not in cells:
        yield ("a win on a full board is called a draw", side), 0


def _in_choosing(player: Player, board: int, best: int) -> _Signs:
    cells, scores = format_board(board), player.scores(board)
    # What each other square must gain on the best, to be played instead.
    gaps = {s: scores[best] - score + (s < best) for s, score in scores.items() if s != best}
    for square, gap in gaps.items():
        yield ("a square scores too much", square), gap
        yield ("a square scores too little", best), gap
        if scores[square] == scores[best]:
            yield ("a tie goes the wrong way",), 0
        if theirs := _completed(cells, "O", square):
            yield ("of two wins, one is taken for its square", square < best, best), 0
            for ours in _completed(cells, "O", best):
                if turn := _DIRECTION[ours] - _DIRECTION[theirs[0]]:
                    yield ("of two wins, one is taken for its direction", turn > 0), 0
    # A program may tell a win by the best score, and must begin its search below any score.
    wins = bool(_completed(cells, "O", best))
    yield ("a threshold is too high", wins), scores[best]
    yield ("a threshold is too low", wins), -scores[best]
    if player.weights and gaps:
        yield from _in_weighing(player.weights, cells, best, gaps)
    elif gaps and not wins:
        for line in _completed(cells, "X", best):
            yield ("a threat is missed", line, best), 0


def _in_weighing(weights: Weights, cells: str, best: int, gaps: dict[int, int]) -> _Signs:
    counts = {"X": weights.x, "O": weights.o, ".": 0}
    marks = {0: 0} | {square: counts[cell] for square, cell in enumerate(cells, 1)}  # 0 is none
    sums: dict[_WinLine, int] = {line: sum(marks[square] for square in line) for line in WIN_LINES}
    known: dict[_WinLine, int] = {(): 0}  # a full line has no stated worth
    known |= {line: weights.worth[total] for line, total in sums.items() if total in weights.worth}
    lead = min(gaps.values())

    for square in (best, *gaps):
        for line, (other, worth) in product([(), *_THROUGH[square]], known.items()):
            error = worth - known[line]
            if -error >= lead if square == best else error >= gaps[square]:
                yield ("a square counts one line for another", square, line, other), 0

    for line in known.keys() - {()}:
        # An error in a line's worth tells only against squares on the other side of it.
        rivals = [gap for s, gap in gaps.items() if (s in line) != (best in line)]
        if not rivals:
            continue
        sign, gap = -1 if best in line else 1, min(rivals)
        for other, worth in known.items():
            if sign * (worth - known[line]) >= gap:
                yield ("a line has another's worth", line, other), 0
        showing = {t for t, worth in weights.worth.items() if sign * (worth - known[line]) >= gap}
        if not showing:
            continue
        for square, read in product(line, marks):
            if sums[line] - marks[square] + marks[read] in showing:
                yield ("a line reads one square for another", line, square, read), 0

    ours = [sums[line] for line in _THROUGH[best]]
    for square, gap in gaps.items():
        theirs = [sums[line] for line in _THROUGH[square]]
        for total in {*ours, *theirs}:
            if more := theirs.count(total) - ours.count(total):
                yield ("a weight is wrong", total, more > 0), ceil(gap / abs(more))
            if _before(weights, ours, total) - _before(weights, theirs, total) >= gap:
                yield ("a weight replaces the score so far", total), 0


def _before(weights: Weights, sums: list[int], total: int) -> int:
    """The worth of the win lines that come before the last one with this sum."""
    last = max((index for index, each in enumerate(sums) if each == total), default=0)
    return sum(weights.worth[each] for each in sums[:last])
