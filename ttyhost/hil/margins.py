"""How far off speed a terminal may be, found by repeating a sitting on the emulated 4004."""

import time
from dataclasses import replace

from ttyhost.backends.options import FirmwareOptions, RomOptions
from ttyhost.config.planning import LinePlan
from ttyhost.errors import UsageError
from ttyhost.hil.report import Margins, Report
from ttyhost.hil.sitting import Plan, sit_here
from ttyhost.mcs4.machine import EXTREME_MOMENTS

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

    async def limit(sign: int) -> tuple[float, str]:
        """At the worst moment, and whether the ROM's sending or its receiving sets it."""

        def off_by(tenths: int, moment: float) -> Probe:
            return Probe(sign * tenths / 10, sign * tenths / 10, moment)

        async def search(beyond: int, moment: float) -> int:
            within = 0
            while beyond - within > 1:
                middle = (within + beyond) // 2
                if await passes(off_by(middle, moment)):
                    within = middle
                else:
                    beyond = middle
            return within

        # A slow terminal is likely to be hardest on a ROM that sees its start edge at once.
        worst, other = EXTREME_MOMENTS[::-sign]
        within = await search(WIDEST_MARGIN, worst)
        if not await passes(off_by(within, other)):
            within, worst = await search(within, other), other
        still_hears = await passes(Probe(0, sign * (within + 1) / 10, worst))
        return sign * within / 10, "sending" if still_hears else "receiving"

    is_sound = await passes(probe := Probe())
    cycles = probe.bit_cycles
    error = cycles and 100 * (cycles / probe.nominal - 1)
    if not is_sound:
        return Margins(cycles, error)
    (slowest, slow_side), (fastest, fast_side) = await limit(-1), await limit(1)
    return Margins(cycles, error, slowest, fastest, slow_side, fast_side)
