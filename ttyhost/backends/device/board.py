"""Works a real board on its visitors' behalf: starts it over, and types their keys at it."""

import asyncio
import logging
import re
from contextlib import closing

from ttyhost.backends.base import SharedResource
from ttyhost.backends.device.checker import Checker
from ttyhost.backends.device.operator import NO_ANSWER, Opening, Operator
from ttyhost.backends.device.queue import BoardQueue, DeviceBackend
from ttyhost.backends.options import BoardOptions
from ttyhost.dialogue.wordings import QUESTION_MARK
from ttyhost.farend.relay import ResetError
from ttyhost.farend.seat import RESETS, WIRE_RESETS, MustReopenError, Seating
from ttyhost.farend.wire import Wire, WireError
from ttyhost.keys import CTRL_X, ENTER
from ttyhost.lines.serial.line import Reconnector
from ttyhost.system import devices
from ttyhost.tasks import end_task, start_task
from ttyhost.terminals.standin import TextReader

log = logging.getLogger(__name__)

SETTLE = 0.5  # seconds in which a board may start by itself when its port is opened
FLOOD_PAUSE = 0.01  # after each 4,096 bytes of a flood, so that it cannot take all the time
FOR_EVER = 3600.0

# What is wrong with a board in each state but "up". If several hold, the first is its state.
_TROUBLES = {
    "absent": "absent, or it cannot be opened; check the name and the cable",
    "silent": "not answering; check its power, its cable, --device-baud and --device-reset",
    "stuck": "it answers, but does not start over at {reset}; try --device-reset {others}",
    "unanswered": "it asks where its cold start is, and a wrong answer can crash it; "
    "give the address in decimal with --cold-start-at",
}
# The new line with which a board answers the key that starts it over, in any parity.
_ANSWER_TO_KEY = re.compile(rb"\A[\r\x8d]*[\n\x8a][\0\x80\x7f\xff]*")


def real_name(device: str) -> str:
    return device if "://" in device else devices.real_name(device)


class SharedBoard(SharedResource):
    _operator: Operator  # while the port is open

    def __init__(self, options: BoardOptions) -> None:
        self.options = options
        self._title = f"device {options.device}"
        self.queue = BoardQueue(options.turn, self._queue_changed)
        self.wants_returns = True  # unless a line says that its rows end with LF alone
        self.seating = Seating.at(options.device, vars(options), NO_ANSWER)
        wiring, is_checked = self.seating.wiring, options.device_check
        self.checker = Checker(wiring, options.strategy, self._note_fault) if is_checked else None
        self._reader = TextReader(wiring)
        self._reconnector = Reconnector(self._title, options.device, wiring, wait=True)
        self._opens = 0  # one for each line that shares it
        self._task: asyncio.Task[None] | None = None
        self._troubles: set[str] = set()
        self._opening: Opening | None = None  # while newcomers may still join it
        self._watchers: list[DeviceBackend] = []
        self._can_reset = options.device_reset != "none"
        self._is_second_try = self._began_a_game = self._is_standing_by = False

    @property
    def name(self) -> str:  # type: ignore[override]
        """Looked up each time, since a symlink comes, goes and moves with its adapter."""
        return real_name(self.options.device)

    async def open(self) -> None:
        self._opens += 1
        if self._opens == 1:
            await self._reconnector.open()
            self._task = start_task(self._run(), self._title)

    async def close(self) -> None:
        self._opens -= 1
        if not self._opens:
            await end_task(self._task)
            await self._reconnector.close()
            if self.checker:
                log.info("%s: %s", self._title, self.checker.summary())

    def take_over_from(self, other: SharedResource) -> None:
        if isinstance(other, SharedBoard) and other.name == self.name and self.checker:
            self.checker.is_in_doubt |= bool(other.checker and other.checker.is_in_doubt)

    def status(self) -> dict[str, object]:
        is_mismatched = self._state == "up" and self.checker and self.checker.is_in_doubt
        return {
            "device": self.options.device,
            "state": "mismatched" if is_mismatched else self._state,
            "queue": len(self.queue.waiting),
            "mismatches": self.checker and self.checker.mismatches,
            "checked": self.checker and self.checker.checked,
            "unchecked": self.checker and self.checker.unchecked,
        }

    @property
    def _state(self) -> str:
        return next((state for state in _TROUBLES if state in self._troubles), "up")

    @property
    def _is_silent(self) -> bool:
        return "silent" in self._troubles

    @property
    def _trouble(self) -> str:
        method = self.seating.reset
        others = " or ".join(other for other in WIRE_RESETS if other != method)
        return _TROUBLES[self._state].format(reset=RESETS[method], others=others)

    async def _run(self) -> None:
        has_reopened = False
        while True:
            if not await self._reconnector.is_there():
                self._troubles.add("absent")
                has_reopened = False
                self._go_down()
            port = await self._reconnector.connect()
            self._troubles.discard("absent")
            try:
                with closing(Wire(port, self._title)) as wire:
                    self._operator = Operator(wire, self.seating, self._heard, self._note_fault)
                    await self._serve(asked_to_start=has_reopened)
            except WireError as error:
                await self._reconnector.lost(error.reason)
            except MustReopenError:
                await self._reconnector.reopen()
                has_reopened = True

    async def _serve(self, *, asked_to_start: bool) -> None:
        operator = self._operator
        if asked_to_start:
            opening = self._expect_opening(asked_for=True)
            await self._finish_reset(opening, await operator.await_answer())
        else:
            self._opening = None if self._can_reset else self._expect_opening(asked_for=False)
            if await operator.typist.await_print(SETTLE):
                await self._await_prompt()
            if self._can_reset:  # or a board that greets and then dies would seem up
                await self._start_over()
        while True:
            if operator.typist.flooded:
                operator.typist.tear_off()
                await asyncio.sleep(FLOOD_PAUSE)
            holder = self.queue.holder
            if not operator.asks_cold_start:
                self._troubles.discard("unanswered")
            if operator.asks_cold_start and self.options.cold_start_at is not None:
                await self._answer_cold_start()
            elif self.queue.newcomers:
                await self._start_over()
            elif operator.asks_cold_start and holder and holder.may_only_play:
                self._note_trouble("unanswered")
                holder.board_is_down(f"{self._title}: {self._trouble}")
                await self._stand_by()
            elif holder and holder.key:
                await self._type_for(holder)
            else:
                await self._stand_by()

    # Typing.

    async def _stand_by(self) -> None:
        """Wait for a visitor to want something, or for the board to print unasked."""
        typist = self._operator.typist
        if self.queue.holder:
            self.queue.holder.board_is_listening()
        printed, self._is_standing_by = len(typist.paper.text), True
        try:
            await typist.listen(FOR_EVER)
        finally:
            self._is_standing_by = False
        if "\n" in typist.paper.text[printed:]:
            await self._await_prompt()

    async def _type_for(self, visit: DeviceBackend) -> None:
        key, visit.key = visit.key, ""
        if visit.may_only_play and not self._is_in_program:
            self.queue.start_over(visit)
            return
        self._opening, self._watchers = None, [visit]
        if self.checker:
            self.checker.typed(key)
        if not await self._operator.type(key):
            self._note_silence()
        elif key == ENTER:
            await self._await_prompt()
            # A typing error can stop the listing, and BASIC's prompt would let a visitor change it.
            must_run = self._began_a_game or visit.may_only_play
            if self._operator.is_in_basic and must_run and visit is self.queue.holder:
                self.queue.start_over(visit)

    @property
    def _is_in_program(self) -> bool:
        """At BASIC's prompt even a number does harm: it deletes that line."""
        return bool(self._operator.last_reply or self._can_reset) and not self._operator.is_in_basic

    async def _answer_cold_start(self) -> None:
        self._opening, self._operator.last_reply = None, ""
        if await self._operator.enter(str(self.options.cold_start_at)):
            await self._await_prompt()
        else:
            self._note_silence()

    async def _await_prompt(self) -> None:
        is_sound = await self._operator.await_prompt()
        paper, holder = self._operator.typist.paper, self.queue.holder
        if holder and holder.is_watching and (blemish := paper.blemish(is_over=True)):
            holder.note_misprint(f"{self._title} misprints: {blemish.why}")
        if self.checker and (self._opening or self._watchers):
            self.checker.fell_silent()
        if not is_sound:
            self._note_silence()
        elif self._opening and self._opening.fit_to_show and self._can_reset:
            self._began_a_game = self._opening.text.endswith(QUESTION_MARK)
            self._opening = None

    # Starting over.

    async def _start_over(self) -> None:
        method, operator = self.seating.reset, self._operator
        self._opening, self._watchers = None, []
        if not self._can_reset and not self._is_silent:
            must_run = any(visit.may_only_play for visit in self.queue.newcomers)
            if operator.is_in_mid_entry:
                await operator.type(CTRL_X)
            if must_run and not operator.last_reply and not await operator.find_question():
                self._note_silence()
                return
            if not (must_run and operator.is_in_basic):
                self._begin_visits(None, b"")
                return
        await operator.typist.await_quiet(carefully=True)
        # A board that may be thinking may miss the reset, and then finish the last game's reply.
        cannot_miss = method not in WIRE_RESETS or operator.is_at_prompt
        is_sure = not self._is_silent and (cannot_miss or self._is_second_try)
        self._is_second_try = not is_sure
        opening = self._expect_opening(asked_for=is_sure, by_ctrl_c=method == "ctrl-c")
        try:
            await self._finish_reset(opening, await operator.reset())
        except ResetError as error:
            self._opening = None
            self._note_fault(str(error))
            await self._stand_by()

    async def _finish_reset(self, opening: Opening, is_heard: bool) -> None:
        if not is_heard:
            self._expect_opening(asked_for=False)
            if self._is_silent or not await self._operator.is_alive():
                self._note_silence()
                return
        await self._await_prompt()
        if not is_heard or opening.only_asks_again:
            if self.queue.newcomers and not self._is_silent:
                await self._await_reset_button()
            return
        if self._operator.seat.is_at_basics_stop:
            self._opening = None
            opening = Opening(asked_for=True, by_ctrl_c=False)
            if await self._operator.seat.run_basic(lambda: self._expect(opening)):
                await self._await_prompt()
        if opening.asked_for and not self._is_silent:
            self._admit(opening, opening.fit_to_show or opening.text)

    async def _await_reset_button(self) -> None:
        self._note_trouble("stuck")
        self._go_down()
        self._expect_opening(asked_for=False)
        if await self._operator.await_answer():
            await self._await_prompt()

    def _expect_opening(self, *, asked_for: bool, by_ctrl_c: bool = False) -> Opening:
        return self._expect(
            Opening(asked_for=asked_for or not self._can_reset, by_ctrl_c=by_ctrl_c)
        )

    def _expect(self, opening: Opening) -> Opening:
        self._operator.typist.tear_off()
        self._opening = opening
        if self.checker:
            self.checker.interrupted()
        return opening

    # The visitors' side.

    def _heard(self, codes: bytes) -> None:
        typist, opening = self._operator.typist, self._opening
        typist.paper.wants_returns = self.wants_returns
        text = self._reader.read(codes).replace("\r", "").replace("\f", "")
        if text and self._is_silent:
            self._troubles.remove("silent")
            self._warn("answering again")
        for visit in self._watchers:
            if visit.is_watching:
                visit.show(text, codes)
        if opening:
            opening.add(text, codes)
            self._operator.expects_prompts |= opening.is_the_games
            self._admit(opening, opening.fit_to_show)
        if (checker := self.checker) and (opening or self._watchers):
            checker.paper.wants_returns = self.wants_returns
            checker.paper.prints_own_keys = typist.paper.prints_own_keys
            if typist.has_retyped and not opening:  # it may have had that key twice
                checker.lose_track()
            is_opening = bool(opening and opening.fit_to_show and self._can_reset)
            checker.heard(codes, is_opening=is_opening)

    def _queue_changed(self) -> None:
        if "absent" in self._troubles:
            self._tell_of_trouble()
        elif self._opening:
            self._admit(self._opening, self._opening.fit_to_show)
        if self._is_standing_by:
            self._operator.wire.interrupt()

    def _admit(self, opening: Opening, text: str) -> None:
        if text:
            self._troubles.discard("stuck")
            self._begin_visits(text, _ANSWER_TO_KEY.sub(b"", opening.codes))

    def _begin_visits(self, opening: str | None, codes: bytes) -> None:
        while self.queue.newcomers:
            visit, self._is_second_try = self.queue.newcomers.pop(), False
            others = [v for v in self._watchers if v.is_watching and v is not visit]
            self._watchers = [*others, visit]
            visit.begin(opening, codes)

    def _note_trouble(self, state: str) -> None:
        if state not in self._troubles:
            self._troubles.add(state)
            self._warn(self._trouble)

    def _note_silence(self) -> None:
        self._operator.last_reply = ""
        self._is_second_try = False
        self._note_trouble("silent")
        self._go_down()
        self._expect_opening(asked_for=False)

    def _go_down(self) -> None:
        self._opening, self._watchers = None, []
        if (holder := self.queue.holder) and holder not in self.queue.newcomers:
            self.queue.newcomers.append(holder)
        self._tell_of_trouble()

    def _tell_of_trouble(self) -> None:
        for visit in (*self.queue.newcomers, *self.queue.waiting):
            visit.board_is_down(f"{self._title}: {self._trouble}")

    def _note_fault(self, message: str) -> None:
        self._warn(message)
        if self.queue.holder:
            self.queue.holder.note_fault(f"{self._title}: {message}")

    def _warn(self, message: str) -> None:
        log.warning("%s: %s", self._title, message)
