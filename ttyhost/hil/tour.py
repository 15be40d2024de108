"""The game's tour: a script that is generated, with the dialogue as its oracle.

It assumes only what is true of Pittman's listing: it sends no line feed or erase.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from math import fsum
from typing import NoReturn

from ttyhost.dialogue import wordings
from ttyhost.dialogue.game import Dialogue, x_starts_next
from ttyhost.dialogue.wordings import QUESTION_MARK, WORDINGS, Wording, draw_board
from ttyhost.engine.analysis import Game, games_from
from ttyhost.engine.board import EMPTY_BOARD, SQUARES, format_board, play
from ttyhost.engine.faults import Fault, faults_shown
from ttyhost.engine.strategies import Player
from ttyhost.errors import TtyhostError
from ttyhost.farend.judge import Fits, Step, judge, readings
from ttyhost.farend.oracle import cut_to, pattern_of, step_for
from ttyhost.farend.paper import Paper
from ttyhost.farend.seat import Seat
from ttyhost.hil.report import Case, Report
from ttyhost.hil.runner import SETTLE, SILENT_START, Runner, StopError
from ttyhost.keys import ENTER

NUDGES = 3  # presses of Enter, at a device that is silent at the start
_MOST_BRIDGES = 200  # in a row; where chance picks the opening, one may never come again

# Neither a square nor a cold start, so it is safe at either question, and shows which it was.
_HARMLESS = "100"
_SEED = ".123456"
_COLD_START = wordings.COLD_START_QUESTION + QUESTION_MARK
_ASKED_AGAIN = "\n" + QUESTION_MARK  # the answer to a nudge
_OTHER_WORDING = "it may speak another --dialogue"


@dataclass(frozen=True)
class Tour:
    """A plan that joins the game wherever the device has got to, and plays `games` from there."""

    wording: Wording
    player: Player
    games: Callable[[Dialogue, Player], Iterable[Case]]
    cold_start_at: int | None
    retypes: bool = True  # since an old machine may be deaf while it thinks

    @property
    def possible_games(self) -> int:
        return possible_games(Dialogue(self.wording, self.player.move), self.player)

    async def start_basic(self, seat: Seat, greeting: Paper) -> bool:
        return await seat.run_basic()

    async def join(self, seat: Seat, report: Report, *, is_fresh: bool) -> Iterable[Case]:
        report.case = "finding the start of a game"
        dialogue, questions = await _Joining(self, seat, report, is_fresh).find_start()
        games = self.games(dialogue, self.player)
        return [*questions, *games] if isinstance(games, list) else chain(questions, games)


class _Joining:
    def __init__(self, tour: Tour, seat: Seat, report: Report, is_fresh: bool) -> None:
        self._tour, self._wording, self._report = tour, tour.wording, report
        self._typist, self._paper = seat.typist, seat.typist.paper
        self._runner = Runner(seat.typist, (), [report])
        self._is_fresh, self._may_hear_noise = is_fresh, seat.may_hear_noise
        self._has_typed = False

    async def find_start(self) -> tuple[Dialogue, list[Case]]:
        """Gives the dialogue, as it will be once these opening questions have been answered."""
        tour, seed_question = self._tour, self._wording.seed_question
        await self._await_prompt(nudges=NUDGES)
        if self._text.rpartition("\n")[2] == QUESTION_MARK and not self._shows_a_new_game:
            await self._enter_unchecked(_HARMLESS)
        is_cold = self._text.endswith(_COLD_START)
        asks_seed = bool(seed_question) and self._text.endswith(seed_question + QUESTION_MARK)
        dialogue = Dialogue(self._wording, tour.player.move, cold_start=is_cold)
        opening, questions = pattern_of(dialogue.start()), []
        self._report.missed_opening = bool(self._wording.banner)
        if (is_cold or asks_seed or self._shows_first_game) and not self._has_typed:
            await self._check(opening, is_whole=self._is_fresh)
            self._report.missed_opening = False
        elif not (is_cold or asks_seed) and not dialogue.opens_by_chance:
            await self._find_new_game(dialogue)
        if is_cold:
            if tour.cold_start_at is None:
                self._report.case = "the cold-start question"
                raise StopError("unanswered")
            entries = [_HARMLESS, "37", str(tour.cold_start_at)]
            questions.append(case(dialogue, "the cold-start question", entries))
        if seed_question and (is_cold or asks_seed):
            questions.append(case(dialogue, "the seed", [_HARMLESS, _SEED]))
        elif dialogue.opens_by_chance:
            await self._fail(seed_question + QUESTION_MARK, "its seed is unknown; restart it")
        return dialogue, questions

    @property
    def _text(self) -> str:
        """The paper, without the answers to nudges."""
        return re.sub(r"(?<=\? )(\n\? )+\Z", "", self._paper.text)

    @property
    def _shows_a_new_game(self) -> bool:
        return any(wording.new_game.strip() in self._paper.text for wording in WORDINGS.values())

    @property
    def _shows_first_game(self) -> bool:
        """Whether a game begins on the paper, with anything above it but the end of another."""
        wording, paper = self._wording, self._paper
        if self._is_fresh or wording.seed_question:
            return self._is_fresh
        above, heading, _ = paper.text.rpartition(wording.new_game.strip())
        if not heading:
            return paper.as_printed(draw_board(wording.grid, EMPTY_BOARD)) in paper.text
        ends = (wording.you_win, wording.i_win, wording.draw, "THANKS.")
        above = above.rstrip("\n")
        return not any(above.endswith(end) or end.endswith(above) for end in map(str.strip, ends))

    async def _find_new_game(self, dialogue: Dialogue) -> None:
        """Finish any game under way, unchecked, and check the next one from its first row."""
        for square in SQUARES:
            if self._shows_a_new_game:
                break
            self._report.joined_in_mid_game = True
            await self._enter_unchecked(str(square))
        heading = self._wording.new_game.lstrip()
        if heading not in self._paper.text:
            await self._fail(heading, f"no new game began; {_OTHER_WORDING}")
        self._paper.cut(self._paper.text.rindex(heading))
        x_starts = self._wording.i_play.partition("{")[0] not in self._paper.text
        await self._check(pattern_of(dialogue.new_game(x_starts=x_starts)), is_whole=True)

    async def _check(self, text: str, *, is_whole: bool) -> None:
        paper = self._paper
        nudges = (len(paper.text) - len(self._text)) // len(_ASKED_AGAIN)
        step = whole = Step.opening(text + nudges * _ASKED_AGAIN)
        cut_to(whole, paper)
        for reading in readings(whole, paper, is_whole=is_whole) if self._may_hear_noise else ():
            if isinstance(judge(*reading), Fits):
                step = reading[0]
                self._report.noise += self._typist.drop_noise(
                    len(paper.text) - len(reading[1].text)
                )
                break
        self._report.saw_opening_in_part = step is not whole
        if not isinstance(judge(step, paper), Fits):
            is_other = self._shows_a_new_game and self._wording.new_game.strip() not in paper.text
            await self._fail(step.reply, _OTHER_WORDING * is_other)
        await self._runner.play(step)

    async def _await_prompt(self, nudges: int = 0) -> None:
        typist, paper = self._typist, self._paper
        known, give_up = len(paper.text), typist.wire.now() + typist.timeout
        while True:
            at_prompt = paper.text.endswith(QUESTION_MARK)
            wait = max(SETTLE, typist.quiet) if at_prompt else min(SILENT_START, typist.timeout / 2)
            if await typist.await_more(wait):
                if self._is_the_games(paper.text[known:]):
                    typist.renew_patience()
                known, give_up = len(paper.text), typist.wire.now() + typist.timeout
            elif at_prompt:
                typist.measure_reply()
                return
            elif typist.flooded or typist.is_out_of_patience or typist.wire.now() >= give_up:
                break
            elif nudges and not paper.text.endswith("."):
                if self._may_hear_noise and len(paper.text) == paper.noise:
                    self._report.noise += typist.drop_noise(paper.noise)
                    typist.codes, known = b"", 0
                nudges -= 1
                await typist.press(ENTER)
        prompt = self._wording.your_play + QUESTION_MARK
        await self._fail(prompt, "it never asked for a move; start the game on it first")

    def _is_the_games(self, new: str) -> bool:
        """Whether that is more of the banner, or one of the periods that it prints as it thinks."""
        text = self._paper.text.lstrip("\n")
        return self._wording.banner.startswith(text) or (new == "." and text.count(".") < 40)

    async def _enter_unchecked(self, entry: str) -> None:
        self._paper.cut(len(self._paper.text))
        self._has_typed, self._may_hear_noise = True, False
        await self._runner.begin(Step(entry, ""))
        await self._await_prompt()

    async def _fail(self, expected: str, hint: str) -> NoReturn:
        self._report.begins(step := Step.opening(expected))
        await self._runner.fail(step, hint)


def case(
    dialogue: Dialogue, name: str, entries: Iterable[str], *, is_new_game: bool = False
) -> Case:
    return Case(name, [step_for(dialogue, entry) for entry in entries], is_new_game)


def telling_games(dialogue: Dialogue, player: Player) -> list[Case]:
    return list(sitting(dialogue, player, everything=False))


def all_games(dialogue: Dialogue, player: Player) -> list[Case]:
    return list(sitting(dialogue, player, everything=True))


def possible_games(dialogue: Dialogue, player: Player) -> int:
    return sum(1 for start in _starts(dialogue, player) for _ in games_from(start, player.move))


def sitting(dialogue: Dialogue, player: Player, *, everything: bool) -> Iterator[Case]:
    """Games in an order that one sitting allows, from a dialogue at a game's first prompt.

    Unless `everything`, they are only enough to show each single fault that any game can show.
    """
    starts = _starts(dialogue, player)
    checks: dict[int, dict[Game, set[Fault]]]
    if everything:
        checks = {s: {game: {(s, game)} for game in games_from(s, player.move)} for s in starts}
    else:
        checks = faults_shown(player, *starts)
    # How many games make each check that is still to be made.
    left = Counter(chain.from_iterable(c for games in checks.values() for c in games.values()))
    played: set[tuple[int, Game]] = set()
    has_tried_wrong_entries, bridges = False, 0
    tried = EMPTY_BOARD  # each mark that a move has been tried on

    def with_taken_squares(entries: list[str]) -> Iterator[str]:
        """Ahead of each entry, try every square that holds its mark for the first time."""
        nonlocal tried
        for entry in entries:
            marks, tried = format_board(dialogue.board & ~tried), tried | dialogue.board
            yield from (str(square) for square in SQUARES if marks[square - 1] != ".")
            yield entry

    while left:
        start, x_starts = dialogue.board, dialogue.board == EMPTY_BOARD
        games = checks[start]
        tries_wrong_entries = x_starts and not has_tried_wrong_entries
        if tries_wrong_entries:
            # In reply to the centre the four corners tie, which tries the tie-break at once.
            game = next(game for game in games if game.squares[0] == 5)
        else:
            game = _most_telling(games, left) or _bridge(games, x_starts)
        made = games[game] & left.keys()
        for check in made:
            del left[check]
        bridges = 0 if made else bridges + 1
        if bridges > _MOST_BRIDGES:
            raise TtyhostError("with this seed, some opening that must be checked never comes")

        entries = [str(square) for square in game.squares]
        outcome = f"{game.winner} wins" if game.winner else "drawn"
        name = f"{'X' if x_starts else 'O'} starts, X plays {' '.join(entries)}, {outcome}"
        if tries_wrong_entries:
            first, second, *rest = entries
            entries = [first, "0", "10", "11", "-3", "", f" 0 {second} ", *rest]
            name += ", with wrong entries"
            has_tried_wrong_entries = True
        is_repeat = (start, game) in played
        played.add((start, game))
        name += " (again)" * is_repeat
        yield case(dialogue, name, with_taken_squares(entries), is_new_game=not is_repeat)


def _starts(dialogue: Dialogue, player: Player) -> list[int]:
    """The boards that a game's first prompt may show."""
    openings = SQUARES if dialogue.opens_by_chance else [player.move(EMPTY_BOARD)]
    return [EMPTY_BOARD, *(play(EMPTY_BOARD, "O", square) for square in openings)]


def _most_telling(games: dict[Game, set[Fault]], left: Counter[Fault]) -> Game | None:
    """A check counts for more the fewer games make it, since the common ones come unsought."""
    gains = {
        game: fsum(1 / left[check] for check in made)
        for game, checks in games.items()
        if (made := checks & left.keys())
    }
    return max(gains, key=gains.__getitem__, default=None)


def _bridge(games: Iterable[Game], x_starts: bool) -> Game:
    """The shortest game after which the other side starts."""
    return min(games, key=lambda g: (x_starts_next(g.winner, x_starts) == x_starts, len(g.squares)))
