"""A script as a sitting's plan, and the listener that rewrites it."""

from collections.abc import Iterable, Iterator

from ttyhost.farend.judge import Fits, Step, Waiting, echo_of, judge, readings, rows_of
from ttyhost.farend.paper import MOST_KEPT, MOST_NOISE, Paper
from ttyhost.farend.seat import MustReopenError, Seat
from ttyhost.farend.typist import Typist
from ttyhost.hil.report import Case, Report
from ttyhost.hil.runner import SILENT_START, Listener
from ttyhost.hil.script import Script, paper_lines


class Updater(Listener):
    """Takes each reply that differs as the right one. `papers` has its lines, by step."""

    def __init__(self, script: Script, longest_reply: float) -> None:
        self.script, self.longest_reply = script, longest_reply
        self.papers: dict[int, list[str]] = {}
        self._numbers = {step.lines[0]: at for at, step in enumerate(script.steps) if step.keys}
        self._is_exact = True  # the last reply, as the script will now have it

    def loosened(self, step: Step, paper: Paper) -> Step:
        """No key need be answered, but an entry that has no rows yet awaits its new line."""
        if step.has_enter and step.echo is None and not step.reply:
            step = step._replace(reply="\n", is_exact=True)
        echo = echo_of(step.entry, paper) if step.echo is None else step.echo
        return step._replace(echo=echo, follows_exact=self._is_exact)

    def amend(self, step: Step, paper: Paper) -> Step:
        """A reply that has vanished must not wipe out a script's rows."""
        first, *rows = rows_of(step, paper)
        new = step._replace(echo=first, reply="\n".join(["", *rows]), is_exact=True)
        is_usual = first.strip(" ") == echo_of(step.entry, paper).strip(" ")
        had_words = step._replace(echo=None).checks_a_row
        if not paper.text or (had_words and is_usual and not new._replace(echo=None).checks_a_row):
            return step
        self.papers[self._numbers[step.lines[0]] if step.keys else 0] = paper_lines(step, paper)
        return new

    def fitted(self, step: Step) -> None:
        self._is_exact = step.is_exact


class Replay:
    """Each entry is a case."""

    retypes = False

    def __init__(self, script: Script, updater: Updater | None = None) -> None:
        self.script = script
        self._updater = updater

    async def start_basic(self, seat: Seat, greeting: Paper) -> bool:
        opening = self.script.steps[0]
        if opening.reply.strip() == ":":
            return True
        if greeting.text and isinstance(judge(opening, greeting), Fits):
            raise MustReopenError  # which gives it a new BASIC, where RUN would keep RND going
        return await seat.run_basic()

    async def join(self, seat: Seat, report: Report, *, is_fresh: bool) -> Iterable[Case]:
        typist, (opening, *steps) = seat.typist, self.script.steps
        typist.longest_output = MOST_KEPT
        report.begins(opening)
        seen: Step | None = opening
        if seat.may_hear_noise:
            seen = await _read_opening(typist, opening, report, is_whole=is_fresh or not steps)
        if seen and seen is not opening and self._updater:  # a part must not replace the whole
            seen = None
        if not seen:
            report.missed_opening = opening.checks_a_row
            steps[0] = steps[0]._replace(follows_exact=False)
        cases = [Case(f"line {step.lines[0]}: {step.entry}", [step]) for step in steps]
        cases = [Case("the opening", [seen]), *cases] if seen else cases
        return [case._replace(steps=self._steps(case, typist)) for case in cases]

    def _steps(self, case: Case, typist: Typist) -> Iterable[Step]:
        def loosened(updater: Updater) -> Iterator[Step]:
            yield from (updater.loosened(step, typist.paper) for step in case.steps)

        return loosened(self._updater) if self._updater else case.steps


async def _read_opening(
    typist: Typist, opening: Step, report: Report, *, is_whole: bool
) -> Step | None:
    """Gives as much of the opening as is to be judged, and leaves the paper without its noise."""
    lull = min(SILENT_START, typist.timeout)
    patience = typist.timeout if is_whole and opening.reply else lull
    has_more = bool(typist.paper.text) or await typist.await_more(patience)
    while True:
        found = list(readings(opening, typist.paper, is_whole=is_whole))
        fitting = [each for each in found if isinstance(judge(*each), Fits)]
        waiting = [each for each in found if isinstance(judge(*each), Waiting)]
        step, paper = (fitting or waiting or found)[0]
        is_blank = not paper.text.strip(" \n")
        is_plain = not (fitting or waiting) or (fitting and step is opening)
        if is_plain or not has_more or len(typist.paper.text) > len(opening.reply) + MOST_NOISE:
            break
        if waiting:
            typist.renew_patience()
        has_more = await typist.await_more(lull if fitting or is_blank else typist.timeout)
    report.noise = typist.drop_noise(len(typist.paper.text) - len(paper.text))
    report.saw_opening_in_part = step is not opening
    return None if is_blank and not is_whole else step
