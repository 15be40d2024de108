"""Draws lateness against the number of callers, as SVG. Both axes are logarithmic."""

from collections.abc import Sequence

from benchmarks.load import COUNTS, SERVERS
from benchmarks.player import BIT_TIME
from benchmarks.rows import Row
from ttyhost.hil import plot

_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 560, 40, 300
_TICKS = (0.01, 0.1, 1, 10, 100, 1000, 10_000)  # ms
_COLOURS = ("#777777", *plot.COLOURS, "#009e73", "#cc79a7")
_ACROSS = plot.LogAxis(min(COUNTS), max(COUNTS), _LEFT, _RIGHT)
_UP = plot.LogAxis(_TICKS[0], _TICKS[-1], _BOTTOM, _TOP)


def lateness_plot(rows: Sequence[Row]) -> str:
    parts = [
        plot.text(_LEFT, 22, "Lateness of a character, 99th percentile, in ms"),
        plot.text((_LEFT + _RIGHT) / 2, 340, "Callers playing at 110 baud", "middle"),
        *(plot.text(_ACROSS.place(n), _BOTTOM + 18, f"{n:,}", "middle") for n in COUNTS),
        *(plot.rule(_LEFT, _RIGHT, _UP.place(ms), plot.GRID) for ms in _TICKS),
        *(plot.text(_LEFT - 8, _UP.place(ms) + 4, f"{ms:,.10g}", "end") for ms in _TICKS),
        plot.rule(_LEFT, _RIGHT, _UP.place(BIT_TIME), plot.DASHED),
        plot.text(_RIGHT + 14, _UP.place(BIT_TIME) + 4, "one bit time"),
    ]
    for place, (backend, colour) in enumerate(zip(SERVERS, _COLOURS, strict=True)):
        points = [
            (_ACROSS.place(row.details["callers"]), _UP.place(row.ours.median))
            for row in rows
            if "callers" in row.details and f", {backend}," in row.name and "flood" not in row.name
        ]
        path = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
        parts.append(f'<g fill="{colour}">{plot.text(_RIGHT + 14, _TOP + 18 * place, backend)}')
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [*(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4"/>' for x, y in points), "</g>"]
    return plot.picture(760, 350, parts)
