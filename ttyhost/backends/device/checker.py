"""Follows a board's games with the native engine, and has each reply judged."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from ttyhost.dialogue.game import Dialogue
from ttyhost.dialogue.wordings import COLD_START_QUESTION, QUESTION_MARK, choose_game
from ttyhost.events import Result
from ttyhost.farend.judge import ANY, PAGE, Fits, Step, Wrong, judge, readings
from ttyhost.farend.oracle import cut_to, pattern_of
from ttyhost.farend.paper import Paper
from ttyhost.keys import ENTER, MAX_ENTRY, Editor
from ttyhost.terminals.wiring import Wiring

LONGEST_QUOTE = 1024  # characters of a reply, in a report
MOST_ENTRIES = 40  # of one game, in a report

# Pittman's listing takes any expression as a move, so the engine's reply to another may not be his.
_PLAIN_ENTRY = re.compile(r"(-?0*[0-9]{1,4})?")
_PLAIN_KEYS = re.compile(rf"[-0-9 ]{{0,{MAX_ENTRY}}}")  # each board echoes the others its own way
_COLD_START = COLD_START_QUESTION + QUESTION_MARK


class Checker:
    """It takes up a game at its first board, and gives it up at the first difference.

    The game may be in either of Pittman's wordings. `report` gets one line for each difference.
    A game is checked once it has ended or differed, and unchecked if a move was not followed.
    """

    def __init__(self, wiring: Wiring, strategy: str | None, report: Callable[[str], None]) -> None:
        self.results: Counter[str | None] = Counter()  # of the games that matched, by winner
        self.mismatches = self.unchecked = 0
        self.is_in_doubt = False  # from a mismatch until a whole game matches
        # The Model 33 build has no vertical bar.
        self.paper = Paper(replace(wiring, profile=replace(wiring.profile, substitutes={"!": "|"})))
        self._games = [choose_game(name, strategy) for name in ("full", "squeezed")]
        self._report = report
        self._editor = Editor(echo=False)
        self._entries: list[str] = []
        self._keys = ""  # of the entry under way
        self._has_echoed = False
        self._dialogue: Dialogue | None = None
        self._awaits_first_game = self._awaits_banner = False
        self._is_counted = False  # whether this game has differed, or is among the unchecked
        self._step: Step | None = None  # whose reply is due
        self._result: Result | None = None  # what that reply announces

    @property
    def checked(self) -> int:
        return self.results.total() + self.mismatches

    def typed(self, key: str) -> None:
        if not self._keys:
            self.fell_silent()
        self.paper.typed(key)
        if key != ENTER:
            self._editor.press(key)
            self._keys = self._keys[-MAX_ENTRY:] + key
            return
        entry, keys, self._keys = self._editor.take(), self._keys, ""
        if self._dialogue:
            self._entries = [*self._entries, entry][-MOST_ENTRIES:]
            events = self._dialogue.enter(entry)
            echo = keys if _PLAIN_KEYS.fullmatch(keys) else ANY
            self._step = Step(entry, "\n" + pattern_of(events), echo=echo)
            self._result = next((event for event in events if isinstance(event, Result)), None)
        elif not self._awaits_first_game:
            self.lose_track()

    def heard(self, codes: bytes, *, is_opening: bool = False) -> None:
        """`is_opening` if the board has just been started over, so that a first game is due."""
        if is_opening and not self._awaits_first_game and not self._dialogue:
            self._awaits_first_game = self._awaits_banner = not self._is_counted
        self.paper.feed(codes)
        if self.paper.text.endswith(QUESTION_MARK):
            self.fell_silent()

    def fell_silent(self) -> None:
        """The board has said all that it will."""
        text, step, self._step = self.paper.text, self._step, None
        if step:
            self._judge_reply(step)
        elif text.endswith(QUESTION_MARK) or self._heading_in(text):  # and so more than an echo
            if opening := self._take_up():
                self._differs(opening)
        else:
            return
        self.paper.tear_off()

    def lose_track(self) -> None:
        """Nothing more can be said of this game."""
        if not self._is_counted:
            self.unchecked += 1
        self._dialogue, self._step, self._is_counted = None, None, True

    def interrupted(self) -> None:
        """The board is being started over, or is gone."""
        self._editor.take()
        self.paper.cut(len(self.paper.text))
        self._keys, self._dialogue, self._step = "", None, None
        self._awaits_first_game = self._awaits_banner = self._is_counted = False

    def summary(self) -> str:
        x, o, drawn = (self.results[winner] for winner in ("X", "O", None))
        return (
            f"games that agreed with the engine: {x + o + drawn} (X won {x}, O won {o}, "
            f"{drawn} drawn); games that differed: {self.mismatches}; "
            f"games unchecked: {self.unchecked}"
        )

    def _judge_reply(self, step: Step) -> None:
        self._has_echoed |= not self.paper.text.startswith("\n")
        step = step if self._has_echoed else step._replace(echo="")
        if isinstance(judge(step, self.paper, is_over=True), Fits):
            if self._result:
                self.results[self._result.winner] += 1
                self._entries, self.is_in_doubt = [], False
            return
        if _PLAIN_ENTRY.fullmatch(step.entry.replace(" ", "")) and self._is_wrong(step):
            self._differs(step)
        self.lose_track()
        self._take_up()

    def _is_wrong(self, step: Step) -> bool:
        """To stop short is reported as silence. But a prompt with no question mark is wrong."""
        verdict = judge(step, self.paper, is_over=True)
        prompt, row = (text.rpartition("\n")[2] for text in (step.reply, self.paper.text))
        lacks_its_mark = bool(row) and len(prompt) - len(row) <= len(QUESTION_MARK)
        return isinstance(verdict, Wrong) or (
            verdict.row == step.reply.count("\n") and lacks_its_mark
        )

    def _heading_in(self, text: str) -> str:
        headings = (wording.new_game.lstrip("\n") for wording, _ in self._games)
        return next((heading for heading in headings if heading in text), "")

    def _take_up(self) -> Step | None:
        """Follow the game that the paper begins. If it begins one wrongly, give the right way."""
        if self._dialogue:
            self.lose_track()
        self._entries = []
        self._editor.take()
        paper, heading = self.paper, self._heading_in(self.paper.text)
        is_first, is_cold = self._awaits_first_game, paper.text.endswith(_COLD_START)
        verdicts = (v for w, _ in self._games for v in (w.you_win, w.i_win, w.draw))
        if heading or any(verdict in paper.text for verdict in verdicts):
            self._is_counted = False
        if not heading and not self._awaits_banner:
            return None
        wording, strategy = next(game for game in self._games if heading in game[0].new_game)
        dialogue = Dialogue(wording, strategy, cold_start=is_cold)
        if self._awaits_banner:
            opening = Step.opening(pattern_of(dialogue.start()))
            cut_to(opening, paper)
        else:
            paper.cut(paper.text.rindex(heading))
            x_starts = is_first or not paper.text.startswith(f"{heading}.")
            opening = Step.opening(pattern_of(dialogue.new_game(x_starts=x_starts)))
        self._awaits_first_game, self._awaits_banner = is_cold, False
        for reading in readings(opening, paper, is_whole=True):
            if isinstance(judge(*reading), Fits):
                paper.cut(len(paper.text) - len(reading[1].text))
                self._dialogue = None if is_cold else dialogue
                return None
        if self._is_wrong(opening):
            return opening
        self.lose_track()
        return None

    def _differs(self, step: Step) -> None:
        self.mismatches += 1
        self._is_counted = self.is_in_doubt = True
        moves = ", ".join(map(repr, self._entries)) or "none"
        expected = ((step.echo or "") + step.reply).replace(PAGE, "").replace(ANY, "")
        verdict = judge(step, self.paper, is_over=True)
        why = f"; {verdict.why}" if isinstance(verdict, Wrong) and verdict.why else ""
        self._report(
            f"mismatch {self.mismatches}; moves so far: {moves}; "
            f"expected {expected!r}, received {self.paper.text[-LONGEST_QUOTE:]!r}{why}"
        )
