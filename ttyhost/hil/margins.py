"""How far off speed a terminal may be, found by repeating a sitting on the emulated 4004."""

import time
from dataclasses import replace

from ttyhost.backends.options import FirmwareOptions, RomOptions
from ttyhost.config.planning import LinePlan
from ttyhost.errors import UsageError
from ttyhost.hil.report import Margins, Report
from ttyhost.hil.sitting import Plan, sit_here

WIDEST_MARGIN = 256  # tenths of a percent; no frame can be read so far off speed


def emulator_of(line: LinePlan | None) -> FirmwareOptions | RomOptions:
    if line and isinstance(options := line.backend.options[0], FirmwareOptions | RomOptions):
        return options
    raise UsageError(
        "--coverage and --margins need the emulated 4004; give --rom or --backend 4004, "
        "and no DEVICE"
    )


async def measure_margins(line: LinePlan, plan: Plan, timeout: float) -> Margins:
    from ttyhost.backends.mcs4 import Probe, prepare

    async def passes(probe: Probe) -> bool:
        report = Report("", time.perf_counter)
        config = replace(line.config, backend=prepare(emulator_of(line), probe))
        await sit_here(replace(line, config=config), plan, report, timeout)
        return report.result == "match"

    async def limit(beyond: int) -> float:
        within = 0
        while abs(beyond - within) > 1:
            middle = (within + beyond) // 2
            if await passes(Probe(middle / 10)):
                within = middle
            else:
                beyond = middle
        return within / 10

    is_sound = await passes(probe := Probe())
    cycles = probe.bit_cycles
    return Margins(
        cycles,
        cycles and 100 * (cycles / probe.nominal - 1),
        await limit(-WIDEST_MARGIN) if is_sound else None,
        await limit(WIDEST_MARGIN) if is_sound else None,
    )
