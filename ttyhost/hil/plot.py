"""Draws latencies, as SVG."""

import statistics
from collections import Counter
from collections.abc import Iterable, Mapping
from html import escape
from math import log10
from typing import NamedTuple

from ttyhost.errors import shortened
from ttyhost.hil.report import spread_in_words
from ttyhost.keys import escaped

# The pieces of a plain chart, as SVG that needs no other file.

COLOURS = ("#0072b2", "#d55e00")  # told apart with any colour vision
GRID = 'stroke="#ddd"'
DASHED = 'stroke="#555" stroke-dasharray="5 4"'


class LogAxis(NamedTuple):
    """Values from `low` to `high` lie from `start` to `end`. Any others are put at an end."""

    low: float
    high: float
    start: float
    end: float

    def place(self, value: float) -> float:
        ratio = min(max(value, self.low), self.high) / self.low
        return self.start + (self.end - self.start) * log10(ratio) / log10(self.high / self.low)


def picture(width: int, height: int, parts: Iterable[str]) -> str:
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="13">'
        f'<rect width="{width}" height="{height}" fill="white"/>'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(escaped(words))}</text>'


def rule(left: float, right: float, y: float, style: str) -> str:
    return f'<path d="M{left:.0f} {y:.0f}H{right:.0f}" {style}/>'


# How many latencies there were of each length.

TITLES = {"echo": "From a key to its echo", "reply": "From Enter to the end of the reply"}

_WIDTH, _LEFT, _RIGHT, _BAR = 760, 80, 690, 5
_HEADING, _PANEL, _AXIS = 64, 270, 170  # heights
_LONGEST_NAME = 67
_ROUND = [digit * 10.0**power for power in range(-3, 10) for digit in (1, 2, 5)]


def latency_plot(device: str, verdict: str, panels: Mapping[str, list[float]]) -> str:
    parts = _heading(device, ": ".join(verdict.split(": ")[:2]))
    for place, (kind, seconds) in enumerate(panels.items()):
        parts += _caption(place, TITLES[kind], seconds)
        if seconds:
            parts += _bars(place, [1e3 * value for value in seconds])
    return picture(_WIDTH, _HEADING + len(panels) * _PANEL, parts)


def _heading(device: str, verdict: str) -> list[str]:
    name = shortened(escaped(device), _LONGEST_NAME)
    return [f'<g font-size="15">{text(20, 26, f"Latency of {name}")}</g>', text(20, 46, verdict)]


def _caption(place: int, title: str, seconds: list[float]) -> list[str]:
    top, colour = _HEADING + place * _PANEL, COLOURS[place]
    return [
        f'<g font-weight="bold" fill="{colour}">{text(_LEFT, top + 16, f"{title}, in ms")}</g>',
        text(_LEFT, top + 34, spread_in_words(seconds) or "none was measured"),
    ]


def _ticks(least: float, most: float) -> list[float]:
    """Round values that enclose these. Over a wide range they are powers of ten alone."""
    values = _ROUND if most < 100 * least else _ROUND[::3]
    low = max((value for value in values if value < least), default=values[0])
    high = next(value for value in values if value > max(most, low))
    return [value for value in values if low <= value <= high]


def _bars(place: int, ms: list[float]) -> Iterable[str]:
    bottom, ticks = _HEADING + place * _PANEL + 60 + _AXIS, _ticks(min(ms), max(ms))
    across = LogAxis(ticks[0], ticks[-1], _LEFT, _RIGHT)
    counts = Counter(across.place(value) // _BAR * _BAR for value in ms)
    most = max(counts.values())
    step = next(round(size) for size in _ROUND if size >= max(1, most / 4))
    for count in range(0, most + 1, step):
        y = bottom - _AXIS * count / most
        yield rule(_LEFT, _RIGHT, y, GRID) + text(_LEFT - 8, y + 4, f"{count:,}", "end")
    for tick in ticks:
        yield f'<path d="M{across.place(tick):.0f} {bottom}v5" stroke="#555"/>'
        yield text(across.place(tick), bottom + 18, f"{tick:,.10g}", "middle")
    for x, count in sorted(counts.items()):
        height = max(2, _AXIS * count / most)  # so that a lone one shows
        shape = f"M{x:.0f} {bottom}v-{height:.0f}h{_BAR - 1}V{bottom}"
        yield f'<path d="{shape}" fill="{COLOURS[place]}"/>'
    x = across.place(statistics.median(ms))
    yield f'<path d="M{x:.0f} {bottom}v-{_AXIS + 6}" {DASHED}/>'
    yield text(x, bottom - _AXIS - 9, "median", "middle")
