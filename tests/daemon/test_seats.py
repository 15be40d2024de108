"""Network visitors' seats, and how they come free."""

import gc
import weakref

import pytest

from tests.support.reference import OPENING
from tests.support.rig import Rig
from tests.support.teleprinter import FiveLevel
from ttyhost.backends import native
from ttyhost.backends.base import Wants
from ttyhost.daemon.session import Session
from ttyhost.mcs4.machine import Machine
from ttyhost.tinybasic.machine import TinyBasic

BUSY = "ALL LINES ARE BUSY. PLEASE TRY LATER.\n"


@pytest.mark.parametrize("cps", [0, 10])
@pytest.mark.parametrize("spare_keys", [0, 9000])
def test_a_caller_who_leaves_a_silent_loop_is_gone_in_ten_seconds(monkeypatch, cps, spare_keys):
    rig = Rig("listen", backend="basic", cps=cps)

    def slow_run(self, budget, run=TinyBasic.run):
        rig.loop.now += 0.05  # as on a crowded host, where it never gets as far as resting
        return run(self, budget)

    monkeypatch.setattr(TinyBasic, "run", slow_run)
    assert rig.type("1GOTO1\rRUN\r" + "x" * spare_keys, 2).endswith("RUN\n")
    rig.end_input()
    rig.read(7)
    assert rig.is_open
    rig.read(3)
    assert not rig.is_open


def test_a_script_on_the_console_may_be_silent_for_longer(monkeypatch):
    rig = Rig("console", backend="basic")

    def slow_run(self, budget, run=TinyBasic.run):
        rig.loop.now += 0.05
        return run(self, budget)

    monkeypatch.setattr(TinyBasic, "run", slow_run)
    rig.send("1GOTO1\rRUN\r")
    rig.end_input()
    rig.read(12)
    assert rig.is_open


def test_a_seat_that_has_long_sent_nothing_goes_to_the_next_caller():
    options = {"idle": 3, "cps": 10}
    paster = Rig("listen", seats=2, **options)
    typist = Rig("listen", beside=paster, **options)
    paster.send("0\r" * 2000)
    paster.end_input()
    assert Rig("listen", beside=paster, **options).paper(2) == BUSY
    typist.type("1", 2)
    newcomer = Rig("listen", beside=paster, **options)
    assert (paster.is_open, typist.is_open) == (False, True)
    assert "GOODBYE" in paster.paper()
    assert newcomer.paper(20).startswith(OPENING[:100])


def test_a_paste_that_is_still_being_read_did_not_arrive_just_now():
    paster = Rig("listen", seats=1, idle=30, cps=300)
    paster.send("x" * 60_000)
    assert len(paster.read(40)) > 10_000
    assert Rig("listen", beside=paster).paper() == OPENING


def test_an_address_that_holds_fewer_gets_the_longest_idle_seat_of_the_one_that_holds_most():
    hog = [Rig("listen", seats=4, origin="hog")]
    hog += [Rig("listen", beside=hog[0], origin="hog") for _ in range(3)]
    for rig in (hog[0], hog[2], hog[3], hog[1]):
        rig.type("1", 1)

    def gets_in(origin):
        return Rig("listen", beside=hog[0], origin=origin).paper() != BUSY

    assert [gets_in("hog"), gets_in("a")] == [False, True]
    assert [rig.is_open for rig in hog] == [False, True, True, True]
    assert "SEVERAL LINES" in hog[0].paper()
    assert [gets_in(origin) for origin in "aabc"] == [True, False, True, True]
    assert [rig.is_open for rig in hog].count(True) == 1
    assert not gets_in("d")  # nobody loses their only seat


def test_with_no_idle_limit_nobody_loses_a_seat():
    sitter = Rig("listen", seats=1, idle=0)
    assert Rig("listen", beside=sitter).paper(10_000) == BUSY
    assert Rig("listen", beside=sitter).paper() == BUSY
    assert sitter.is_open


def test_a_five_level_caller_is_turned_away_in_five_level_code():
    caller = Rig("listen", beside=Rig("listen", seats=1), terminal="ita2")
    codes = [(at, bytes([code])) for at, code in enumerate(caller.read())]
    assert FiveLevel("ita2", True).feed(codes).paper == BUSY


def test_a_backend_that_cannot_be_made_frees_its_seat(monkeypatch, errors):
    with monkeypatch.context() as patch:
        patch.setattr(native, "NativeBackend", lambda *_, **__: 1 / 0)
        unlucky = Rig("listen", seats=1)
    assert not unlucky.is_open
    assert len(errors.take()) == 1
    assert Rig("listen", beside=unlucky).paper() == OPENING


@pytest.mark.parametrize("backend", ["native", "4004", "basic"])
def test_a_visit_is_freed_at_once_and_not_by_the_garbage_collector(backend):
    kinds = (Session, Machine, TinyBasic, native.Dialogue)
    gc.collect()
    gc.disable()
    try:
        before = {id(thing) for thing in gc.get_objects() if type(thing) in kinds}
        rig = Rig("listen", backend=backend, cps=10)
        assert rig.type("1\r", 1)
        made = [
            weakref.ref(t) for t in gc.get_objects() if type(t) in kinds and id(t) not in before
        ]
        assert len(made) == 2
        rig.link.close("gone")
        assert [thing() for thing in made] == [None, None]
    finally:
        gc.enable()


def test_waiting_in_a_queue_is_not_idling():
    waiting = Rig("listen", seats=1, idle=60)
    [backend] = [session.backend for session in waiting.service.sessions]
    backend.wants = Wants.QUEUED
    waiting.type("1", 600)
    assert Rig("listen", beside=waiting).paper() == BUSY
    backend.wants = Wants.KEY
    waiting.unblock()
    assert Rig("listen", beside=waiting).paper(59) == BUSY
    assert "GOODBYE" in waiting.paper(2)
