"""Works a board's keyboard and wires, and learns its habits: whether it echoes, how it prompts."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from ttyhost.dialogue.wordings import COLD_START_QUESTION, FULL, QUESTION_MARK, SQUEEZED
from ttyhost.farend.seat import BASIC_STOP_SO_FAR, ECHO_WAIT, Seat, Seating
from ttyhost.farend.wire import Wire
from ttyhost.keys import CTRL_C, CTRL_X, ENTER, ERASERS

# All are in seconds.
NO_ANSWER = 5.0  # to a key or a reset, after which the board is taken to be off
LONGEST_THOUGHT = 30.0  # in the middle of a reply; an old machine's BASIC is slow
LULL = 1.0  # ends the reply of a board that shows no prompts
LONGEST_REPLY = 120.0
LONGEST_DEAFNESS = 2.5  # after its last print, that is allowed for in learning whether it echoes
SLOW_ANSWER = 1.0  # beyond the usual quiet, for the first echo, and for a sign of life

MOST_CHARACTERS = 1024  # in a reply; after more the board is babbling, and is not waited for
ECHO_TRIALS = 3  # keys with no echo, after which none is expected
MOST_UNECHOED = 20  # keys that are remembered, in case it turns out to echo

BASIC_PROMPT = "\n:"
_HARMLESS = "100"  # neither a square nor a cold start; at BASIC's prompt it would delete a line

LONGEST_OPENING = 4096  # characters; only the end of a longer one is kept

_PROMPT_ENDINGS = tuple(sign + blank for sign in ":>?*" for blank in ("", " "))
_KNOWN_START = re.compile(rf"{FULL.banner[:11]}|\A\n*?(\n?{SQUEEZED.new_game.strip()})")

# How a game that goes on may answer a key that it does not know, after any echo of it.
_ECHO = re.compile(r"\A\s*(\^C?)?\s*")
_ASKING_AGAIN = {"", QUESTION_MARK} | {
    complaint + wording.your_play + QUESTION_MARK
    for wording in (FULL, SQUEEZED)
    for complaint in ("", wording.out_of_range, wording.taken)
}


class Operator:
    """`on_fault` is told of a key that may be lost, and cannot safely be typed again."""

    def __init__(
        self,
        wire: Wire,
        seating: Seating,
        on_codes: Callable[[bytes], None],
        on_fault: Callable[[str], None],
    ) -> None:
        self.wire = wire
        self.seat = Seat(wire, replace(seating, timeout=NO_ANSWER), on_codes)
        self.typist = self.seat.typist
        self.expects_prompts = False
        self.is_at_prompt = False  # with or without part of an entry
        self.is_in_mid_entry = False
        self.last_reply = ""  # if it ended in a prompt; a bare question mark leaves it as it was
        self._has_echoed = self._has_missed = False
        self._echo_trials = ECHO_TRIALS
        self._unechoed = ""  # the first keys with no echo, while it is not known to give any
        self._lull = LULL
        self._other_prompts = deque[str](maxlen=20)  # rows at which it has been seen to wait
        self._on_fault = on_fault

    @property
    def is_in_basic(self) -> bool:
        return self.last_reply.endswith(BASIC_PROMPT)

    @property
    def asks_cold_start(self) -> bool:
        return self.last_reply.endswith(COLD_START_QUESTION + QUESTION_MARK)

    async def type(self, key: str) -> bool:
        """Returns False if the key must bring an answer, and none comes."""
        typist = self.typist
        await typist.await_quiet()
        self._look_for_echo()
        typist.tear_off()
        may_be_busy = not (self.is_at_prompt or self.is_in_mid_entry)
        self.is_in_mid_entry = key not in (ENTER, CTRL_C)
        typist.paper.prints_own_keys = not self._has_echoed  # so it was made for half duplex
        self.is_at_prompt &= self.is_in_mid_entry
        is_text = key >= " " and key not in ERASERS
        if not self.is_in_mid_entry or (is_text and self._has_echoed):
            is_answered = await self._press_until_heard(key)
            if is_answered and is_text and may_be_busy and not await self._get_echo(key):
                self._note_loss(key)
            return is_answered
        if is_text and 0 < self._echo_trials < ECHO_TRIALS:  # it may only have been deaf
            await typist.await_quiet(at_least=LONGEST_DEAFNESS)
        await typist.press(key, carefully=not self._has_echoed)
        if is_text:
            self._unechoed = (self._unechoed + key)[:MOST_UNECHOED]
        if self._has_echoed or self._echo_trials:
            is_first = is_text and self._echo_trials == ECHO_TRIALS
            wait = SLOW_ANSWER if is_first else ECHO_WAIT
            is_answered = await typist.await_print(typist.quiet + wait)
            if is_text:
                self._look_for_echo()
                self._echo_trials -= 1
            elif is_answered:
                await typist.await_quiet(carefully=True)  # an erasure is several characters
        return True

    def _look_for_echo(self) -> None:
        """The first echo shows that the board did not hear the keys that had none."""
        paper = self.typist.paper
        if self._has_echoed or not paper.keys.isprintable():
            return
        typed, printed = paper.keys.upper(), paper.text.upper()
        self._unechoed = "".join(key for key in self._unechoed if key.upper() not in printed)
        # Once no echo is expected, a reply that only holds the key is not taken for one.
        is_echo = typed in printed if self._echo_trials else typed == printed
        self._has_echoed = bool(typed) and is_echo
        if self._has_echoed and self._unechoed.strip():
            self._note_loss(self._unechoed)

    async def _get_echo(self, key: str) -> bool:
        """What followed the key may be the rest of a slow reply, during which the board was deaf.

        Type the key again if it was surely missed. Returns False if it may still be lost.
        """
        typist, paper, echo = self.typist, self.typist.paper, key.upper()

        def begins_with_echo() -> bool:
            return paper.text.upper().removeprefix(" " * (key != " ")).startswith(echo)

        is_prompt_answer = typist.since_key() < typist.quiet + ECHO_WAIT
        if is_prompt_answer and (begins_with_echo() or paper.began_in_a_row):
            return True
        await self.await_prompt()
        if paper.text.upper().endswith((echo, echo + " ")):  # the key was kept for it
            return True
        if begins_with_echo():  # or with a reply that looks like one
            return False
        self._lull = min(NO_ANSWER, 2 * self._lull)
        if await typist.await_print(SLOW_ANSWER):
            return paper.text.upper().endswith(echo)
        typist.tear_off()  # the link has carried the reply, so it has not stalled
        await typist.press_until_heard(key, once=True)
        await typist.await_quiet(carefully=True)
        return paper.text.upper().count(echo) == 1

    def _note_loss(self, keys: str) -> None:
        self._on_fault(f"it echoes, but may have missed {keys!r}; type only when it is ready")

    async def _press_until_heard(self, key: str) -> bool:
        """A stalled link looks like a missed key, so none is repeated until a miss is proved."""
        typist = self.typist
        if not self._has_missed:
            await typist.press(key)
            if typist.paper.text or await typist.await_print(NO_ANSWER - SLOW_ANSWER):
                return True
            # Neither changes a move. A space that comes back first has overtaken the key.
            await typist.press(" " if self._has_echoed else ENTER)
            if not typist.paper.text and not await typist.await_print(SLOW_ANSWER):
                return False
            if key == " " or not typist.paper.text.startswith(" ") or len(typist.paper.text) > 1:
                return True
            self._has_missed = True
        return await typist.press_until_heard(key, once=False)

    async def enter(self, entry: str) -> bool:
        """Type it and Enter. Returns False if the board does not answer."""
        for key in entry + ENTER:
            if not await self.type(key):
                return False
        return True

    async def find_question(self) -> bool:
        """Have it say what it is waiting for. Returns False if it does not answer."""
        await self.type(CTRL_X)
        if not (await self.enter("") and await self.await_prompt()):
            return False
        if self.last_reply or not self.typist.paper.text.endswith(QUESTION_MARK):
            return True
        return await self.enter(_HARMLESS) and await self.await_prompt()

    async def reset(self) -> bool:
        self.is_at_prompt = self.is_in_mid_entry = False
        self._unechoed = ""
        return await self.seat.reset()

    async def is_alive(self) -> bool:
        """Whether it answers an empty entry, which makes no move."""
        typist = self.typist
        for key in CTRL_X, ENTER:
            await typist.press(key, carefully=True)
        return bool(typist.paper.text) or await typist.await_print(typist.quiet + SLOW_ANSWER)

    async def await_answer(self) -> bool:
        return await self.typist.await_print(NO_ANSWER)

    async def await_prompt(self) -> bool:
        """A board is deaf while it prints or thinks. Returns False if it stops in mid-reply."""
        is_sound = await self._await_end_of_reply()
        if (reply := "\n" + self.typist.paper.text).strip() not in ("", "?"):
            self.last_reply = reply if reply.endswith((QUESTION_MARK, BASIC_PROMPT)) else ""
        return is_sound

    async def _await_end_of_reply(self) -> bool:
        typist = self.typist
        give_up = self.wire.now() + LONGEST_REPLY
        self.is_at_prompt = False
        while not typist.paper.text.endswith((QUESTION_MARK, BASIC_PROMPT)):
            if (
                typist.flooded
                or len(typist.paper.text) > MOST_CHARACTERS
                or self.wire.now() > give_up
            ):
                return True
            row = typist.paper.text.rpartition("\n")[2]
            if self.expects_prompts and row.endswith(_PROMPT_ENDINGS):
                is_known = row in self._other_prompts
                if not await typist.await_print(self._lull if is_known else NO_ANSWER):
                    self._other_prompts.append(row)
                    return True
                continue
            is_working = self.expects_prompts or row.endswith(".")
            if not await typist.await_print(LONGEST_THOUGHT if is_working else self._lull):
                return typist.flooded or not self.expects_prompts
        self.is_at_prompt = self.expects_prompts = True
        typist.measure_reply()
        return True


class Opening:
    """What a board prints from its start, and whether a new visitor may be shown it.

    Unless it was `asked_for`, it may be the end of someone else's game. If it was asked for
    `by_ctrl_c`, it may be a game's refusal of that key.
    """

    def __init__(self, *, asked_for: bool, by_ctrl_c: bool) -> None:
        self.text, self.codes = "", b""
        self.asked_for = asked_for
        self._refusals = _ASKING_AGAIN if asked_for and by_ctrl_c else set()

    def add(self, text: str, codes: bytes) -> None:
        self.codes = (self.codes + codes)[-LONGEST_OPENING:]
        self.text = (self.text + text)[-LONGEST_OPENING:]

    @property
    def only_asks_again(self) -> bool:
        # A new line alone may be the start of a slow banner.
        return not self.text.isspace() and _ECHO.sub("", self.text) in self._refusals

    @property
    def is_the_games(self) -> bool:
        return bool(_KNOWN_START.search(self.text))

    @property
    def fit_to_show(self) -> str:
        """Nothing, until it is plain that this is a game's start."""
        if self.asked_for:  # the first new line answers the key that asked
            answer = _ECHO.sub("", self.text)
            may_ask_again = any(question.startswith(answer) for question in self._refusals)
            if may_ask_again or BASIC_STOP_SO_FAR.fullmatch(self.text):
                return ""
            return self.text.removeprefix("\n")
        start = _KNOWN_START.search(self.text)
        return self.text[start.start(start.lastindex or 0) :] if start else ""
