"""Sittings at a device that is in memory, on a fake clock."""

import asyncio
from pathlib import Path

from tests.support.rig import Rig, wiring
from ttyhost.cli.scripts import with_options_of
from ttyhost.dialogue.wordings import WORDINGS
from ttyhost.engine.strategies import STRATEGIES
from ttyhost.farend.seat import Seat, Seating
from ttyhost.hil.replay import Replay
from ttyhost.hil.report import Report
from ttyhost.hil.script import parse_script
from ttyhost.hil.sitting import run_script, sit
from ttyhost.hil.tour import Tour, all_games, telling_games


class Device:
    """A session at the end of a wire. `spoil` may change each piece of its output."""

    def __init__(self, spoil=lambda data: data, deaf_for=0, **options):
        self.rig = Rig(**options)
        self.typed = b""
        self._spoil, self._deaf_for = spoil, deaf_for

    def now(self):
        return self.rig.loop.now

    async def read(self, timeout):
        deadline = self.now() + max(0, timeout)
        while not (data := self._spoil(self.rig.read())):
            if self.now() >= deadline:
                break
            self.rig.loop.run(max(1e-9, min(deadline, self.rig.loop.next_timer) - self.now()))
        self.rig.loop.now += 1e-6
        return data

    def write(self, data):
        self.typed += data
        if self.now() >= self.rig.writes[-1][0] + self._deaf_for:
            self.rig.send(data)


def sit_at(device, plan, report, reset="none", listeners=(), timeout=10, **options):
    misses = 8 if plan.retypes else 0
    seating = Seating(wiring(**options), timeout, reset, 0, not options.get("no_echo"), misses)
    asyncio.run(sit(Seat(device, seating, timings=report.timings), plan, report, listeners))
    return report


def verify(device, dialogue="full", strategy="pittman", everything=False, cold=512, **options):
    games = all_games if everything else telling_games
    tour = Tour(WORDINGS[dialogue], STRATEGIES[strategy], games, cold)
    return sit_at(device, tour, Report("device", device.now, tour.possible_games), **options)


def replay(device, text, **options):
    plan = Replay(parse_script(text, Path("a.tty")))
    return sit_at(device, plan, Report("device", device.now, script="a.tty"), **options)


def result_of(text):
    """Of a script, on the backend that it names."""
    script = parse_script(text, Path("a.tty"))
    return run_script(script, with_options_of(script, {}), timeout=1)
