"""Whole visits, with no event loop, no link and no driver."""

import random
import re
from math import inf
from types import SimpleNamespace

import pytest

from tests.support.reference import OPENING, paper_of
from tests.support.rig import config_for
from tests.support.teleprinter import FIGS, LTRS, FiveLevel, five_level_keys
from ttyhost.daemon.phases import CLOSED
from ttyhost.daemon.session import FAREWELL, Session
from ttyhost.events import Milestone, Result
from ttyhost.lines.base import LinkEvent


class Visit:
    def __init__(self, kind="pty", **options):
        self.now, self.news, self.sent = 0.0, [], []
        self.session = Session(config_for(kind, **options), self.now)
        self.session.observers.append(SimpleNamespace(hear=self.news.append))
        self.session.start(self.now)

    def wait(self, seconds, arrival=b""):
        """The bytes that go out in that time."""
        session, output, end, first = (
            self.session,
            self.session.output,
            self.now + seconds,
            self.mark,
        )
        session.receive(arrival, self.now)
        while True:
            session.expire(self.now)
            if codes := output.take(self.now):
                self.sent += [(self.now, bytes([code])) for code in codes]
            elif not session.try_step(self.now):
                when = min(session.deadline, output.due if output.is_busy else inf)
                if when > end:
                    break
                self.now = max(self.now, when)
        self.now = end
        return b"".join(code for _, code in self.sent[first:])

    @property
    def mark(self):
        return len(self.sent)


@pytest.mark.parametrize("backend", [{}, {"backend": "4004"}], ids=["native", "4004"])
def test_a_caller_wins_a_game_and_is_dropped_as_idle(backend):
    visit = Visit("listen", cps=10, idle=60, **backend)
    assert paper_of(visit.wait(30)) == OPENING
    assert visit.session.deadline == pytest.approx(visit.sent[-1][0] + 60)
    assert "YOU WIN.\n" in paper_of(visit.wait(70, b"1\r9\r3\r2\r"))
    assert visit.news == [Milestone.NEW_PLAYER, Milestone.PLAY, Result("X")]
    assert paper_of(visit.wait(60)) == FAREWELL
    assert (visit.session.phase, visit.session.end_reason) == (CLOSED, "idle")


def test_a_visit_at_a_prompt_has_no_deadline():
    visit = Visit(cps=10)
    visit.wait(30)
    assert (visit.session.is_at_prompt, visit.session.deadline) == (True, inf)


@pytest.mark.parametrize(
    "options", [{}, {"terminal": "asr33"}, {"terminal": "vt100", "home": True}], ids=str
)
def test_a_break_at_any_moment_cuts_no_new_line_and_no_escape_sequence(options):
    whole = Visit(cps=10, **options).wait(60)
    ends = [piece.end() for piece in re.finditer(rb"(?s)\r\n\0*|\x1b\[H\x1b\[J|.", whole)]
    again = Visit(cps=10, **options)
    again.wait(60)
    restart = again.wait(60, LinkEvent.BREAK)
    for count in range(1, len(whole)):
        visit = Visit(cps=10, **options)
        assert visit.wait(count / 10 - 0.05) == whole[:count]
        end = next(end for end in ends if end >= count)
        assert visit.wait(60, LinkEvent.BREAK) == whole[count:end] + restart


@pytest.mark.parametrize("seed", range(10))
def test_shift_keys_in_mid_reply_do_not_garble_a_machine_that_prints_its_own_keys(seed):
    options = {"terminal": "ustty", "no_echo": True, "cps": 10}
    calm, visit, chance = Visit(**options), Visit(**options), random.Random(seed)
    calm.wait(60)
    for _ in range(40):
        visit.wait(chance.uniform(0.2, 1))
        if visit.sent[-1][1][0] not in (FIGS, LTRS):  # or else the two would race on a real one
            visit.sent.append((visit.now, key := bytes([chance.choice([FIGS, LTRS])])))
            visit.wait(0, key)
    visit.wait(60)
    papers = [FiveLevel("ustty", False).feed(each.sent).paper for each in (calm, visit)]
    assert papers[0].endswith("YOUR PLAY? ")
    assert papers[0] == papers[1]


def test_a_lead_in_does_not_spoil_the_shift_of_a_reply_that_was_encoded_before_it():
    visit = Visit(terminal="ustty", cps=10, lead_in=1)
    visit.wait(60)
    visit.wait(60, five_level_keys("0"))
    visit.wait(60, five_level_keys("5"))
    assert FiveLevel("ustty", False).feed(visit.sent).paper.endswith("? 05")


@pytest.mark.parametrize("options", [{"cps": 10}, {"cps": 10, "think": 0.35}, {"cps": 0}], ids=str)
@pytest.mark.parametrize("longest_run", [1, 64])
def test_readers_are_told_of_each_code_once_and_of_its_time(options, longest_run):
    visit, runs, chance = Visit(flow="xonxoff", **options), [], random.Random(1)
    visit.session.output.add_reader(SimpleNamespace(longest_run=longest_run, printed=runs.append))
    for _ in range(60):
        visit.wait(
            chance.uniform(0, 12), chance.choice([b"5\r", b"1\r", b"\x03", b"\x13", b"\x11"])
        )
    visit.wait(600)
    told = [
        (pytest.approx(run.start + at * run.period), bytes([code]))
        for run in runs
        for at, code in enumerate(run.codes)
    ]
    assert len(told) > 1000
    assert told == visit.sent
    assert not options["cps"] or max(len(run.codes) for run in runs) == longest_run


def test_a_shift_key_straight_after_a_shift_spoils_one_character_at_most():
    visit = Visit(terminal="ustty", no_echo=True, cps=10)
    visit.wait(0.05)
    visit.sent.append((visit.now, bytes([FIGS])))
    visit.wait(5, bytes([FIGS]))
    assert FiveLevel("ustty", False).feed(visit.sent).paper.startswith("5IC-TAC-TOE")


def test_an_unpaced_backend_may_wait_for_a_key_before_it_prints():
    visit = Visit(backend="basic", type=("PR USR(262)",))
    assert (visit.wait(1), visit.wait(1, b"A")) == (b"", b"A65\r\n:")


def test_a_game_that_is_starting_over_is_not_at_its_prompt():
    visit = Visit(cps=10)
    visit.wait(30)
    visit.wait(0.5, b"\x03")
    assert not visit.session.is_at_prompt


def test_text_that_is_muted_costs_its_printing_time(tmp_path):
    (program := tmp_path / "a.bas").write_text('10 PRINT "I WIN."\n20 GOTO 10\n')
    visit = Visit("telnet", cps=10, program=program)
    visit.wait(1)
    visit.session.receive(LinkEvent.ABORT_OUTPUT, visit.now)
    visit.news.clear()
    assert not visit.wait(700).strip()
    assert 500 < visit.news.count(Result("O")) < 1500  # each takes 0.7 s


def test_a_program_that_ends_while_it_is_muted_starts_over_by_itself(tmp_path):
    (program := tmp_path / "a.bas").write_text('10 INPUT A\n20 PRINT "A LONG ROW"\n30 END\n')
    visit = Visit("telnet", cps=10, program=program, locked=True)
    visit.wait(5)
    visit.wait(0.5, b"1\r")
    visit.wait(60, LinkEvent.ABORT_OUTPUT)
    assert (Milestone.START_OVER in visit.news, visit.session.is_at_prompt) == (True, True)
