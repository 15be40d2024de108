"""What `verify` found: as text for a person, and as JSON or JUnit XML for a CI system."""

import json
import statistics
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import asdict, dataclass, field
from itertools import zip_longest
from math import ceil, floor
from typing import NamedTuple
from xml.etree import ElementTree

from ttyhost.farend.judge import ANY, PAGE, Step, judge, patterns_of, rows_of
from ttyhost.farend.typist import Timings, Typist
from ttyhost.hil.diagnosis import garbled_echo
from ttyhost.hil.emulation import SessionWire
from ttyhost.hil.runner import Listener, StopError
from ttyhost.hil.script import WILDCARD
from ttyhost.keys import ENTER, escaped

_MOST_ROWS = 60
FASTEST_PACE = 2500  # characters a second; a higher figure tells of the computers, not of a line
_CAUSES = {
    "mismatch": "the device printed something that the {model} does not",
    "silence": "the device is not answering; check its power, the cable and flow control, "
    "or give a longer --timeout",
    "garbage": "the bytes are not text; the likely cause is a wrong speed or bit time, so check "
    "--baud, --frame and the device's clock",
    "fault": "the emulator found a mistake",
    "unchecked": "no printed row was checked; write some after `<`, or give --update",
    "margin": "the ROM leaves too little room for a terminal that is off speed",
    "lost": "the line is gone",
    "unanswered": "the device asks where its cold start is, and a wrong answer can crash it; "
    "give the address in decimal with --cold-start-at",
}
_REDRAWS = "it clears the screen; if it is a ttyhost, start it without --home"
_RETYPED = "a key was typed again; if it was only slow, give a longer --timeout"
_UPDATE = "; if that is meant, --update writes it into the script"


class Case(NamedTuple):
    name: str
    steps: Iterable[Step]
    is_new_game: bool = False  # not an opening question, nor a game played again


class Outcome(NamedTuple):
    name: str
    seconds: float
    is_new_game: bool


class Margins(NamedTuple):
    bit_cycles: float | None  # as the ROM sends; None if that is nothing near --rom-baud
    bit_error_percent: float | None  # above 0 if its bits are too long
    slowest_percent: float | None = None  # of a terminal's speed; None if it fails at the right one
    fastest_percent: float | None = None
    slowest_set_by: str | None = None  # the ROM's "sending" or "receiving"
    fastest_set_by: str | None = None

    @property
    def least(self) -> float:
        return min(abs(self.slowest_percent or 0), self.fastest_percent or 0)

    def __str__(self) -> str:
        bit = "{:,.1f} cycles, {:+.2f}% from --rom-baud".format
        speeds = (
            "it passes with a terminal from {:+.1f}% to {:+.1f}% off speed\n"
            "The ROM's {} sets the slow limit, and its {} the fast one."
        ).format
        return (
            f"Bit time: {bit(*self[:2]) if self.bit_cycles else 'none near --rom-baud'}\n"
            f"Margins: {'none' if self.fastest_percent is None else speeds(*self[2:])}"
        )


@dataclass(frozen=True)
class Failure:
    kind: str  # a key of _CAUSES
    case: str
    entries: list[str]  # typed in this case, up to the failure
    expected: str = ""
    received: str = ""
    hint: str = ""
    redraws: bool = False
    line: int | None = None  # of the script
    row: int | None = None  # the first that is wrong, counting from 0
    cause: str = ""  # where more is known than the kind tells

    @property
    def summary(self) -> str:
        hint = f" ({self.hint})" if self.hint else ""
        model = "script" if self.line else "original"
        cause = escaped(self.cause) or _CAUSES[self.kind].format(model=model)
        return f"{self.kind.capitalize()}: {cause}{hint}."

    def __str__(self) -> str:
        lines = [self.summary, f"In: {escaped(self.case)}"]
        if self.entries:
            title = "Typed: " if self.line else "Moves typed: "
            lines.append(title + ", ".join(map(repr, self.entries)))
        if self.expected or self.received:
            lines += ["", *_side_by_side(self.expected, self.received, self.row)]
        return "\n".join(lines)


@dataclass
class Report(Listener):
    device: str
    clock: Callable[[], float]
    possible_games: int = 0
    script: str | None = None  # its name; None is the game's tour
    subject: str = ""  # what ran in this process, if anything
    timings: Timings = field(default_factory=Timings)
    warnings: list[str] = field(default_factory=list)
    planned: list[str] = field(default_factory=list)
    passed: list[Outcome] = field(default_factory=list)
    failure: Failure | None = None
    characters: int = 0
    joined_in_mid_game: bool = False
    missed_opening: bool = False
    saw_opening_in_part: bool = False
    noise: int = 0  # codes
    finished: bool = False
    awaits_margins: bool = False  # until they are known, the run is not whole
    margins: Margins | None = None
    case: str = "the start"

    def __post_init__(self) -> None:
        self._step = Step("", "", has_enter=False)
        self._entries: list[str] = []
        self._typist: Typist | None = None  # once the cases have begun
        self._has_checked = False

    def follow(
        self, cases: Iterable[Case], progress: Callable[[Iterable[Case]], Iterator[Case]]
    ) -> Iterator[Step]:
        """Their steps. A case has passed when the step after its last is asked for."""
        if isinstance(cases, Sized):
            self.planned = [case.name for case in cases]
        for case in progress(cases):
            self.case, self._entries, start = case.name, [], self.clock()
            yield from case.steps
            self.passed.append(Outcome(case.name, self.clock() - start, case.is_new_game))

    def seated(self, typist: Typist) -> None:
        self._typist = typist

    def begins(self, step: Step) -> None:
        self._step = step
        self._entries += [step.entry] * bool(step.keys)

    def answered(self, key: str) -> None:
        if self._typist and self._typist.timings and key != ENTER:
            self.timings.echoes.append(self._typist.since_key())

    def fitted(self, step: Step) -> None:
        self._step, typist = step, self._typist
        self._has_checked |= step.checks_a_row or bool(step.keys and step.is_exact and step.reply)
        self.characters += len(typist.paper.text) if typist else len(step.reply)
        if typist and typist.timings and step.keys:
            self.timings.replies.append(typist.reply_time())
            self.timings.reply_bytes += len(typist.codes)

    def finish(self) -> None:
        if not self._has_checked:
            raise StopError("unchecked")
        self.finished = True

    def fail(self, kind: str, hint: str, typist: Typist) -> None:
        step, paper = self._step, typist.paper
        if self.planned and len(self.passed) == len(self.planned) and kind != "unchecked":
            self.passed.pop()  # more came after its reply
        row = judge(step, paper, is_over=True).row
        line = step.lines[min(row or 0, len(step.lines) - 1)] if step.lines else None
        home = typist.wiring.profile.home or "\x1b[H\x1b[J"
        is_of_paper = kind in ("mismatch", "silence", "garbage")
        cause = garbled_echo(step, paper, typist.codes) if is_of_paper else ""
        if kind == "silence" and not cause and isinstance(typist.wire, SessionWire):
            cause = typist.wire.why_silent()
            hint = hint if typist.wire.takes_keys else ""  # each is about the keys or the game
        if kind == "mismatch" and not line and home in typist.wiring.decoder().decode(typist.codes):
            hint = _REDRAWS
        elif kind == "mismatch" and line and ("control code" in hint or "printed over" in hint):
            hint = "" if cause else hint + _UPDATE
        elif kind == "mismatch" and self.timings.keys_repeated:
            hint = hint or _RETYPED
        expected = "\n".join(patterns_of(step, paper)).replace(ANY, WILDCARD).replace(PAGE, "")
        received = "\n".join(rows_of(step, paper)) if paper.text else ""
        case = f"{self.script}, line {line}" if line else self.case
        if kind in ("unchecked", "unanswered"):
            expected = received = ""
        self.failure = Failure(
            kind, case, self._entries, expected, received, hint, hint == _REDRAWS, line, row, cause
        )

    @property
    def title(self) -> str:
        """What was run, and on what."""
        return f"{self.script or 'the tour'} on {self.subject or self.device}"

    @property
    def result(self) -> str:
        is_whole = self.finished and (self.margins or not self.awaits_margins)
        return self.failure.kind if self.failure else "match" if is_whole else "interrupted"

    @property
    def games(self) -> int:
        """How many different games have matched."""
        return sum(case.is_new_game for case in self.passed)

    @property
    def cps(self) -> float | None:
        """The usual pace while printing; or, if replies come in one piece, the overall rate."""
        timings = self.timings
        if self._comes_in_pieces:
            return 1 / statistics.median(timings.beats)
        return timings.reply_bytes / sum(timings.replies) if timings.replies else None

    @property
    def paced(self) -> bool | None:
        """Whether `cps` is the speed of a line. None if too little came to tell."""
        if self.cps is None or not (self.timings.replies or len(self.timings.beats) > 20):
            return None
        return self._comes_in_pieces and self.cps <= FASTEST_PACE

    @property
    def _comes_in_pieces(self) -> bool:
        return len(self.timings.beats) > 3 * len(self.timings.replies)

    @property
    def verdict(self) -> str:
        word = {"match": "PASS", "interrupted": "INTERRUPTED"}.get(self.result, "FAIL")
        count, whole, names = self.games, self.possible_games, ("games", "game")
        if self.script:
            count, whole, names = len(self.passed), len(self.planned), ("replies", "reply")
        played = f"{count} {names[count == 1]} of {whole}"
        retyped = self.timings.keys_repeated
        but = f", with {retyped:,} missed key{'s' * (retyped > 1)} typed again" * bool(retyped)
        return f"{word}: {played} and {self.characters:,} characters matched{but}: " + (
            f"{escaped(self.title)}."
        )

    def text(self) -> str:
        lines = [f"Warning: {escaped(warning)}." for warning in self.warnings]
        lines += [str(self.failure), ""] if self.failure else []
        lines.append(self.verdict)
        if self.joined_in_mid_game:
            lines.append("The device was in mid-game. That game was finished unchecked.")
        if self.missed_opening:
            lines.append("The opening was not printed, so not checked; --device-reset asks for it.")
        if self.saw_opening_in_part:
            lines.append("Only the end of the opening came; --device-reset asks for all of it.")
        if self.noise:
            lines.append(f"Codes of noise as the wire opened, left out: {self.noise}")
        if self.paced is not None:
            speed = f"{self.cps:,.2f} characters a second" if self.paced else "unpaced"
            lines.append(f"Speed: {speed}")
        for name, seconds in (("Echo", self.timings.echoes), ("Reply", self.timings.replies)):
            if seconds:
                lines.append(f"{name} latency: {spread_in_words(seconds)}")
        if self.margins:
            lines.append(str(self.margins))
        return "\n".join(lines)

    def json(self) -> str:
        document = {
            "device": self.device,
            "subject": self.subject or self.device,
            "passed": self.result == "match",
            "result": self.result,
            "games": self.games,
            "possible_games": self.possible_games,
            "script": self.script,
            "cases": len(self.planned),
            "cases_matched": len(self.passed),
            "missed_opening": self.missed_opening,
            "noise": self.noise,
            "warnings": self.warnings,
            "characters": self.characters,
            "keys_repeated": self.timings.keys_repeated,
            "characters_per_second": self.cps,
            "paced": self.paced,
            "echo_latency_ms": spread_of(self.timings.echoes),
            "reply_latency_ms": spread_of(self.timings.replies),
            "margins": self.margins and self.margins._asdict(),
            "failure": self.failure and asdict(self.failure) | {"summary": self.failure.summary},
        }
        return json.dumps(document, indent=1) + "\n"

    def junit(self) -> str:
        suite = ElementTree.Element("testsuite", name=f"ttyhost verify: {escaped(self.title)}")
        properties = ElementTree.SubElement(suite, "properties")
        figures = {"games": self.games, "possible_games": self.possible_games}
        for name, figure in (figures | (self.margins._asdict() if self.margins else {})).items():
            value = figure if isinstance(figure, str) else json.dumps(figure)
            ElementTree.SubElement(properties, "property", name=name, value=value)

        def add(name: str, seconds: float = 0) -> ElementTree.Element:
            names = {"classname": "ttyhost.verify", "name": escaped(name), "time": f"{seconds:.3f}"}
            return ElementTree.SubElement(suite, "testcase", names)

        if self.missed_opening:
            ElementTree.SubElement(add("the opening"), "skipped")
        for outcome in self.passed:
            add(outcome.name, outcome.seconds)
        unplayed = self.planned[len(self.passed) :]
        if self.result != "match":
            stopped = add(unplayed.pop(0) if unplayed else "the start or end of the sitting")
            message = escaped(self.failure.summary) if self.failure else "interrupted"
            tag = "failure" if self.failure else "error"
            element = ElementTree.SubElement(stopped, tag, type=self.result, message=message)
            element.text = "\n".join(map(escaped, str(self.failure or "").split("\n")))
        for name in unplayed:
            ElementTree.SubElement(add(name), "skipped")
        suite.set("tests", str(len(suite.findall("testcase"))))
        for count, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            suite.set(count, str(len(suite.findall(f"*/{tag}"))))
        ElementTree.indent(suite)
        return '<?xml version="1.0"?>\n' + ElementTree.tostring(suite, encoding="unicode") + "\n"


def spread_in_words(seconds: list[float]) -> str:
    form = "median {median:,.2f} ms, 99th percentile {p99:,.2f} ms, worst {worst:,.2f} ms"
    return form.format(**spread) if (spread := spread_of(seconds)) else ""


def spread_of(seconds: list[float]) -> dict[str, float] | None:
    if not seconds:
        return None
    ranked = sorted(1e3 * value for value in seconds)
    return {"median": quantile(ranked, 0.5), "p99": quantile(ranked, 0.99), "worst": ranked[-1]}


def quantile(ranked: list[float], share: float) -> float:
    place = min(1, max(0, share)) * (len(ranked) - 1)
    return (ranked[floor(place)] + ranked[ceil(place)]) / 2


def _side_by_side(expected: str, received: str, wrong_row: int | None) -> list[str]:
    left, right = (
        [escaped(row)[:200] for row in text.split("\n")] for text in (expected, received)
    )
    width = max(20, *map(len, left))
    rows = [f"  {'Expected':<{width}}  Received"]
    pairs = list(zip_longest(left, right, fillvalue=""))
    for number, (ours, theirs) in enumerate(pairs):
        rows.append(f"{'>' if number == wrong_row else ' '} {ours:<{width}}  {theirs}".rstrip())
        if number == wrong_row and ours != theirs and ours.rstrip() == theirs.rstrip():
            rows[-1] += "  (the blanks at the end differ)"
    first = 1 + max(0, (wrong_row or 0) - _MOST_ROWS // 2)
    return [rows[0], *rows[first : first + _MOST_ROWS]]
