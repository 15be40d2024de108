"""The players of O, by the names that `--strategy` takes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ttyhost.engine.board import (
    FREE,
    HAS_LINE,
    LINE_MASKS,
    NINE_BITS,
    SQUARES,
    WIN_LINES,
    Side,
    Strategy,
    check_turn,
    sums_by_bits,
)

Scorer: TypeAlias = Callable[[int], dict[int, int]]  # from a board to each free square's score


class Weights(NamedTuple):
    """For a scorer that gives each square the worth of the win lines through it."""

    x: int  # what each mark adds to a win line's sum
    o: int
    worth: dict[int, int]  # by that sum


@dataclass(frozen=True, eq=False)
class Player:
    move: Strategy
    scores: Scorer
    weights: Weights | None = None


class _BestSquares(dict[int, int]):
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def __missing__(self, board: int) -> int:
        scores = self._scorer(board)
        best = self[board] = max(scores, key=lambda square: (scores[square], square))
        return best


def highest(scorer: Scorer) -> Strategy:
    """Play the highest score, and of equals the highest square. Each answer is remembered."""
    return _BestSquares(scorer).__getitem__


# Tom Pittman's heuristic: each empty square scores for the win lines through it.
#
# As in his listing, an X counts 1 and an O counts 3, so a win line's sum says what it holds.
# Two lookups give all eight sums in one int, and a mask picks those through one square:
#
#     bit        31..28   27..24   ...   7..4   3..0
#     win line   3-5-7    1-5-9          4-5-6  1-2-3

# A win line's worth, by its sum: empty, X, XX, O, XO, OO.
PITTMAN_WEIGHTS = Weights(x=1, o=3, worth={0: 2, 1: 1, 2: 22, 3: 3, 4: 0, 6: 106})


def _scorer(square: int) -> tuple[int, int, dict[int, int]]:
    """The square, the mask of its win lines' sums, and its score for each value of those."""
    mask, scores = 0, {0: 0}
    for index, line in enumerate(WIN_LINES):
        if square in line:
            mask |= 15 << 4 * index
            scores = {
                sums | line_sum << 4 * index: score + worth
                for sums, score in scores.items()
                for line_sum, worth in PITTMAN_WEIGHTS.worth.items()
            }
    return square, mask, scores


_SCORERS = {square: _scorer(square) for square in SQUARES}

# These are indexed by nine bits.
_FREE_SCORERS = [[_SCORERS[square] for square in free] for free in FREE]
_X_SUMS = sums_by_bits(0, [mask // 15 for _, mask, _ in _SCORERS.values()])
_O_SUMS = [3 * sums for sums in _X_SUMS]
# A side's count of moves, or one so large that it cannot be anybody's turn if that side has won.
_X_MOVES = [99 if HAS_LINE[bits] else bits.bit_count() for bits in range(512)]
_O_MOVES = [55 if HAS_LINE[bits] else bits.bit_count() for bits in range(512)]


def pittman_scores(board: int) -> dict[int, int]:
    """The score of each empty square, with O to play."""
    check_turn(board, "O")
    x, o = board & NINE_BITS, board >> 9
    sums = _X_SUMS[x] + _O_SUMS[o]
    return {square: scores[sums & mask] for square, mask, scores in _FREE_SCORERS[x | o]}


class _KnownMoves(dict[int, int]):
    """Moves by board, each worked out when it is first wanted. At most 4,520 boards have one."""

    def __missing__(self, board: int) -> int:
        if type(board) is not int or board >> 18:
            check_turn(board, "O")  # raises, and says why
        x, o = board & NINE_BITS, board >> 9
        if x & o or x | o == NINE_BITS or not 0 <= _X_MOVES[x] - _O_MOVES[o] <= 1:
            check_turn(board, "O")
        sums = _X_SUMS[x] + _O_SUMS[o]
        best = top = 0
        for square, mask, scores in _FREE_SCORERS[x | o]:
            if (score := scores[sums & mask]) >= top:  # so a tie goes to the highest square
                best, top = square, score
        self[board] = best
        return best


known_moves = _KnownMoves()

# The square that Pittman's program plays as O. A bare lookup is quicker than a function
# under `functools.cache`.
pittman_move: Strategy = known_moves.__getitem__


# Christopher Rath's method: each win line has a signed sum, +1 for an O and -1 for an X.
#
# His rules are to win at +2, to block at -2, and as a game's second move to take the centre or
# else a corner. The worths below obey all three. What they do in other positions is our choice.

# By a win line's sum. A square lies on at most four, so a win beats any number of blocks, and a
# block beats everything else.
RATH_WEIGHTS = Weights(x=-1, o=1, worth={2: 100, -2: 20, 1: 2, -1: 2, 0: 1})


def rath_scores(board: int) -> dict[int, int]:
    """The score of each empty square, with O to play."""
    free = check_turn(board, "O")
    sums = {
        mask: (board >> 9 & mask).bit_count() - (board & mask).bit_count() for mask in LINE_MASKS
    }
    worth = RATH_WEIGHTS.worth
    return {
        square: sum(worth[sums[mask]] for mask in LINE_MASKS if mask >> square - 1 & 1)
        for square in free
    }


rath_move = highest(rath_scores)


# The game solved by search, and a player that never loses.
#
# A value is for the side to move: 0 for a draw, positive for a win and negative for a loss. Its
# size is one more than the squares left empty at the end, so a quicker win is worth more.

# Both are indexed by nine bits: the bits one by one, and the squares that would complete a line.
_SINGLES = sums_by_bits((), [(1 << square - 1,) for square in SQUARES])
_FINISHERS = [sum([bit for bit in _SINGLES[-1] if HAS_LINE[bits | bit]]) for bits in range(512)]

known_values: dict[int, int] = {}  # by the mover's nine bits above the other side's


def square_values(board: int, side: Side) -> dict[int, int]:
    """The value to `side` of playing each free square."""
    free = check_turn(board, side)
    x, o = board & NINE_BITS, board >> 9
    mine, theirs = (x, o) if side == "X" else (o, x)
    return {square: _value_of_move(mine | 1 << square - 1, theirs) for square in free}


def solve(board: int, side: Side) -> Side | None:
    """Who wins if `side` moves next and both play perfectly. None is a draw."""
    value = max(square_values(board, side).values())
    if not value:
        return None
    other: Side = "O" if side == "X" else "X"
    return side if value > 0 else other


def perfect_scores(board: int) -> dict[int, int]:
    """Ten times each square's value to O, and for a draw the count of X's losing replies."""
    scores = {}
    for square, value in square_values(board, "O").items():
        after = board | 1 << square + 8
        sets_traps = not value and after.bit_count() < 9
        traps = sum(reply < 0 for reply in square_values(after, "X").values()) if sets_traps else 0
        scores[square] = 10 * value + traps
    return scores


perfect_move = highest(perfect_scores)


def _value_of_move(mine: int, theirs: int) -> int:
    """The value to the side that has just moved."""
    return 10 - (mine | theirs).bit_count() if HAS_LINE[mine] else -_search(theirs, mine)


def _search(mine: int, theirs: int) -> int:
    """Negamax, where nobody has won yet. If there is a threat, only blocking it is tried."""
    free = NINE_BITS ^ mine ^ theirs
    if not free or _FINISHERS[mine] & free:
        return free.bit_count()
    key = mine << 9 | theirs
    value = known_values.get(key)
    if value is None:
        value = -9
        for bit in _SINGLES[_FINISHERS[theirs] & free or free]:
            if (candidate := -_search(theirs, mine | bit)) > value:
                value = candidate
        known_values[key] = value
    return value


STRATEGIES = {
    "pittman": Player(pittman_move, pittman_scores, PITTMAN_WEIGHTS),
    "rath": Player(rath_move, rath_scores, RATH_WEIGHTS),
    "perfect": Player(perfect_move, perfect_scores),
}
