"""One sitting: a plan played at a device on a wire, or at a backend in this process."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol, TypeAlias

from ttyhost.config.planning import LinePlan
from ttyhost.farend.paper import Paper
from ttyhost.farend.seat import RESETS, MustReopenError, Seat, Seating
from ttyhost.farend.typist import LONGEST
from ttyhost.farend.wire import FaultError, WireError, open_wire
from ttyhost.hil.emulation import SessionWire, name_of, plan_backend
from ttyhost.hil.replay import Replay
from ttyhost.hil.report import Case, Report
from ttyhost.hil.runner import EVIDENCE, SETTLE, Listener, Runner, StopError
from ttyhost.hil.script import Script
from ttyhost.options import Values

TIMEOUT = 10  # seconds of silence

Progress: TypeAlias = Callable[[Iterable[Case]], Iterator[Case]]


class Plan(Protocol):
    """What is to be played: the game's tour, or a script."""

    @property
    def retypes(self) -> bool:
        """Whether a key that a board has missed may be typed again."""

    async def start_basic(self, seat: Seat, greeting: Paper) -> bool:
        """The reset has left it at BASIC's prompt. Go on from there, and say whether it answers."""

    async def join(self, seat: Seat, report: Report, *, is_fresh: bool) -> Iterable[Case]:
        """Bring the device to a known place, and say what is to be played from there."""


def run_script(script: Script, values: Values, timeout: float = TIMEOUT) -> Report:
    """Run it in this process, with these options of a backend and a terminal, and not its own."""
    line = plan_backend(values)
    report = Report("this process", time.perf_counter, script=script.name, subject=name_of(line))
    asyncio.run(sit_here(line, Replay(script), report, timeout))
    return report


async def sit(
    seat: Seat,
    plan: Plan,
    report: Report,
    listeners: Sequence[Listener] = (),
    progress: Progress = iter,
    *,
    is_fresh: bool = False,
) -> None:
    """Fill in the report. `is_fresh` if the device is only now beginning its opening."""
    try:
        if seat.seating.reset != "none":
            await _start_over(seat, plan, is_fresh=is_fresh)
            is_fresh = True
        cases = await plan.join(seat, report, is_fresh=is_fresh)
        steps = report.follow(cases, progress)
        await Runner(seat.typist, steps, [report, *listeners]).run()
        report.finish()
    except StopError as stop:
        report.fail(stop.kind, stop.hint, seat.typist)
    except (WireError, FaultError) as error:
        report.fail("lost" if isinstance(error, WireError) else "fault", str(error), seat.typist)


async def _start_over(seat: Seat, plan: Plan, *, is_fresh: bool) -> None:
    typist, greeting = seat.typist, seat.typist.paper.after(0)
    if is_fresh:  # the port has been opened again
        is_heard = await typist.await_print(typist.timeout)
    else:
        await typist.await_silence(SETTLE, EVIDENCE)  # a board is deaf while it prints
        greeting, began = typist.paper.after(0), typist.wire.now()
        is_heard = await seat.reset()
        if is_heard and typist.has_retyped:  # it may only be slow, and so answer each Ctrl-C
            await typist.await_silence(typist.wire.now() - began + SETTLE, at_most=typist.timeout)
            is_heard = await seat.reset(once=True) or await seat.reset()
    if is_heard and seat.is_at_basics_stop:
        is_heard = await plan.start_basic(seat, greeting)
    if not is_heard:
        how = seat.seating.reset
        option = "--device-reset-command" if how == "command" else "--device-reset"
        raise StopError("silence", f"nothing answered {RESETS[how]}; check {option}")


async def sit_at(
    device: str,
    seating: Seating,
    plan: Plan,
    report: Report,
    listeners: Sequence[Listener] = (),
    progress: Progress = iter,
    warn: Callable[[str], None] = print,
) -> None:
    seating = seating if plan.retypes else replace(seating, most_misses=0)
    for is_fresh in False, True:
        with suppress(MustReopenError):
            async with open_wire(device, seating.wiring, warn) as wire:
                seat = Seat(wire, seating, timings=report.timings)
                await sit(seat, plan, report, listeners, progress, is_fresh=is_fresh)
                return
        await asyncio.sleep(SETTLE)  # for the far end to see that we have hung up


async def sit_here(
    line: LinePlan,
    plan: Plan,
    report: Report,
    timeout: float,
    listeners: Sequence[Listener] = (),
    progress: Progress = iter,
) -> None:
    """On a virtual clock each key can wait long for quiet, so none need be typed again."""
    wiring, echoes = line.config.wiring, not line.values.get("no_echo")
    seating = Seating(wiring, timeout, "none", LONGEST, echoes, most_misses=0, is_noisy=False)
    async with SessionWire(line.config, timeout, report.warnings.append) as wire:
        await sit(Seat(wire, seating), plan, report, listeners, progress, is_fresh=True)
