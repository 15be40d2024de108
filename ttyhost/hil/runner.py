"""Types each step at a device, and has its paper judged."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NoReturn

from ttyhost.farend.judge import ANY, Fits, Step, Waiting, Wrong, judge, patterns_of
from ttyhost.farend.paper import Paper
from ttyhost.farend.typist import CAREFUL_QUIET, Typist
from ttyhost.farend.wire import WireError
from ttyhost.hil.diagnosis import is_garbage, key_name
from ttyhost.keys import ENTER

# These are seconds of silence.
SILENT_START = 2.0  # which show that a device has nothing to say unasked
SETTLE = 0.3  # which end a reply

EVIDENCE = 400  # codes that are read after a wrong one, to be shown


class StopError(Exception):
    """The device has failed. `kind` is a result of the report's."""

    def __init__(self, kind: str, hint: str = "") -> None:
        self.kind, self.hint = kind, hint


class Listener:
    """Is told how a run goes."""

    longest_reply = 0.0  # seconds for which even a wrong one is read, so that it may `amend` it

    def seated(self, typist: Typist) -> None:
        """The run begins."""

    def begins(self, step: Step) -> None:
        """This step is the one that is being judged."""

    async def before_key(self) -> None:
        """It may wait."""

    def answered(self, key: str) -> None:
        """The first of that key's answer has come."""

    def amend(self, step: Step, paper: Paper) -> Step:
        """The reply is over, and does not fit. It may give a step to be judged in its place."""
        return step

    def fitted(self, step: Step) -> None:
        """The paper is right."""


class Runner:
    def __init__(self, typist: Typist, steps: Iterable[Step], listeners: Sequence[Listener]):
        self._typist = typist
        self._steps = steps
        self._listeners = listeners
        self._longest_reply = max((each.longest_reply for each in listeners), default=0)

    async def run(self) -> None:
        """Raises `StopError`, or the wire's own error."""
        for listener in self._listeners:
            listener.seated(self._typist)
        step = None
        for step in self._steps:
            step = await self.play(step)
        if step:  # no later step would show what it prints after its last prompt
            await self._typist.await_silence(SETTLE, EVIDENCE)
            if not isinstance(judge(step, self._typist.paper, is_over=True), Fits):
                await self.fail(step)

    async def play(self, step: Step) -> Step:
        """Gives the step that fitted, which a listener may have amended."""
        typist = self._typist
        await self.begin(step)
        await self._await_reply(step)
        if self._longest_reply:
            step = await self._amended(step)
        if typist.flooded or not isinstance(judge(step, typist.paper, is_over=True), Fits):
            await self.fail(step)
        for listener in self._listeners:
            listener.fitted(step)
        return step

    async def begin(self, step: Step) -> None:
        """Type its keys."""
        typist = self._typist
        if step.keys:
            typist.tear_off()
        for listener in self._listeners:
            listener.begins(step)
        # If a square's echo was lost and the key is typed again, the reply shows it. With an entry
        # such as 0 it would not, so those are typed once only.
        is_square = len(step.entry) == 1 and step.entry in "123456789"
        for key in step.keys:
            for listener in self._listeners:
                await listener.before_key()
            is_echoed = typist.paper.echoes and key.isprintable()
            once = not (is_square or key == ENTER) or not typist.may_retype(key)
            if step.echo is not None or not (key == ENTER or is_echoed):
                await typist.press(key, carefully=True)
            elif await typist.press_until_heard(key, once=once):
                for listener in self._listeners:
                    listener.answered(key)
            elif key != ENTER and not typist.has_had_echo:
                await self.fail(step, "if it never echoes, give --no-echo")
            else:
                hint = f"nothing answered the key {key_name(key)}; if it was too soon, give --cps"
                await self.fail(step, hint)

    async def fail(self, step: Step, hint: str = "") -> NoReturn:
        """Read a little more, for the report, and name the kind of failure."""
        typist = self._typist
        if not isinstance(judge(step, typist.paper), Waiting):
            with suppress(WireError):
                await typist.await_silence(SETTLE, EVIDENCE, at_most=typist.timeout / 4)
        verdict = judge(step, typist.paper, is_over=True)
        if not isinstance(verdict, Wrong) and typist.paper.text and not typist.flooded:
            raise StopError("silence", hint)
        if self._is_garbage(step):
            raise StopError("garbage")
        if isinstance(verdict, Wrong):
            raise StopError("mismatch", verdict.why or hint)
        if typist.flooded:
            raise StopError("mismatch", f"a reply may have {typist.longest_output:,} bytes at most")
        raise StopError("silence", hint if typist.codes or step.keys else "")

    async def _await_reply(self, step: Step) -> None:
        """Only what the step spells out renews the time-out, so that no reply can last for ever."""
        typist = self._typist
        spelt_out = len("\n".join(patterns_of(step, typist.paper)))
        row_time = typist.wiring.profile.row_length * typist.wiring.character_time
        row, began = 0, typist.wire.now()
        while not isinstance(verdict := judge(step, typist.paper), Wrong):
            if len(typist.paper.text) <= spelt_out and typist.has_just_printed:
                typist.renew_patience()
                began = typist.wire.now()
            elif (verdict.row or 0) > row:
                row, began = verdict.row or 0, typist.wire.now()
            elif typist.wire.now() > began + typist.timeout + row_time:
                raise StopError("mismatch", "a row does not end; if it will, raise --timeout")
            if isinstance(verdict, Waiting):
                has_more = await typist.await_more(typist.timeout)
            else:
                typist.measure_reply()  # its pace says how long a last blank may take
                has_more = bool(lull := self._lull(step)) and await typist.await_more(lull)
            if not has_more:
                break

    def _lull(self, step: Step) -> float:
        """How long to listen after a paper that fits. What comes later fails the next step."""
        if not step.lines:
            return 0
        is_open = not step.reply or step.reply.rstrip("\n").endswith(ANY)
        return max(SETTLE if is_open else CAREFUL_QUIET, 2 * self._typist.quiet)

    async def _amended(self, step: Step) -> Step:
        """A dead, garbled or endless reply is not offered."""
        typist = self._typist
        lull = min(SILENT_START, typist.timeout)
        if not await typist.await_silence(lull, at_most=self._longest_reply):
            raise StopError("mismatch", "the reply does not end; if it will, raise --timeout")
        if isinstance(judge(step, typist.paper), Fits) or self._is_garbage(step):
            return step
        for listener in self._listeners:
            step = listener.amend(step, typist.paper)
        return step

    def _is_garbage(self, step: Step) -> bool:
        typist = self._typist
        expected = "".join(patterns_of(step, typist.paper))
        return is_garbage(
            typist.paper.text, typist.codes, any_sign=bool(step.lines), known=expected
        )
