"""Lays a scene out with rich. Everything is given to it as `Text`, so nothing is read as markup.

+- Paper ---++- Why O plays there -+
|           ||                     |
|           |+- The machine -------+
|           ||                     |
+-----------++---------------------+
+- The wire -----------------------+
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.text import Text

from ttyhost.frames import Frame
from ttyhost.panel import MachineView, Scene
from ttyhost.panel.reasoning import RULES, Reasons, reasons_in

COLUMNS, ROWS = 80, 24  # the least
_SIDE = 44  # columns for the reasons and the machine, at the least
_SLIM = 25  # for the reasons alone, where a machine has nothing to show
_WHY, _WIRE = 10, 5  # rows
_BIT = 5  # columns

# Middle tones, which can be read on a dark background and on a light one.
_QUIET, _AMBER, _BLUE, _GREEN = "color(244)", "color(172)", "color(32)", "color(35)"
_CELLS = {"X": f"bold {_BLUE}", "O": f"bold {_AMBER}", "!": "bold color(167)", "": _QUIET}

IN_ASCII = str.maketrans("╭╮╰╯┌┐└┘┼─│·…", "+++++++++-|..")


class Pane(NamedTuple):
    """`draw(*content)` is what is inside it. So two that are equal look the same."""

    top: int
    left: int
    height: int
    width: int
    title: str
    footer: str
    draw: Callable[..., RenderableType]
    content: tuple[Any, ...]

    def __rich__(self) -> Panel:
        return Panel(
            self.draw(*self.content),
            title=Text(self.title, "bold default"),
            title_align="left",
            subtitle=Text(self.footer, "default"),
            subtitle_align="right",
            border_style=_QUIET,
            width=self.width,
            height=self.height,
        )


def lay_out(scene: Scene, columns: int, rows: int, *, state: str, keys: str) -> list[Pane]:
    """`state` goes under the paper, and `keys` at the foot of the screen."""
    view, upper = scene.view, rows - _WIRE
    has_machine = bool(view.rows or view.remark)
    side = max(_SIDE, columns - 76, 2 * columns // 5) if has_machine else max(_SLIM, columns - 76)
    left, why, reasons = columns - side, _WHY if has_machine else upper, reasons_in(scene)
    paper = scene.paper.rpartition("\f")[2], upper - 2, left - 4
    wire = f"The wire: {scene.baud:g} baud, {scene.frame}" if scene.frame else "The wire"
    sent = scene.code, scene.character, scene.frame
    rule = RULES[view.strategy] if any(map(str.isdigit, "".join(reasons.cells))) else ""
    machine = Pane(why, left, upper - why, side, view.title, "", _machine, (view, upper - why - 2))
    return [
        Pane(0, 0, upper, left, "Paper", state, _paper, paper),
        Pane(0, left, why, side, "Why O plays there", rule, _reasons, (reasons, side < _SIDE)),
        *[machine] * has_machine,
        Pane(upper, 0, _WIRE, columns, wire, keys, _wire, sent),
    ]


def _paper(paper: str, height: int, width: int) -> Text:
    rows = []
    for row in paper.split("\n")[-height:]:
        while len(row) >= width:  # the last column is kept for the type box
            end = row.rfind(" ", width // 2, width) + 1 or width - 1
            rows.append(row[:end])
            row = row[end:]
        rows.append(row)
    return Text.assemble("\n".join(rows[-height:]), (" ", f"reverse {_QUIET}"), no_wrap=True)


def _reasons(reasons: Reasons, is_slim: bool) -> RenderableType:
    if not reasons.cells:
        return Text(reasons.remark, _QUIET)
    rows = [Text("─────┼─────┼─────", _QUIET) for _ in range(5)]
    for at, first in enumerate((7, 4, 1) if reasons.is_keypad else (1, 4, 7)):
        cells = (_cell(reasons, square) for square in range(first, first + 3))
        rows[2 * at] = Text.assemble(("│", _QUIET)).join(cells)
    notes = [
        Text.assemble((f"{name:{21 - len(worth)}}", "" if at else "bold"), (worth, _GREEN))
        for at, (name, worth) in enumerate([(reasons.heading, ""), *reasons.terms, *[("", "")] * 4])
    ][:5]
    beside = (Text.assemble(row, "  ", note) for row, note in zip(rows, notes, strict=True))
    table = Text("\n", no_wrap=True).join([*rows, Text(), *notes] if is_slim else beside)
    return Group(table, Text(), Text(reasons.remark))


def _cell(reasons: Reasons, square: int) -> Text:
    cell = reasons.cells[square - 1]
    style = _CELLS.get(cell, _GREEN)
    if square in reasons.marked:
        return Text(f"[{cell or 'O'}]".center(5), f"bold reverse {style}")
    return Text((cell or "·").center(5), style)


def _machine(view: MachineView, height: int) -> Text:
    if not view.rows:
        return Text(view.remark, _QUIET)
    if len(rows := view.rows) > height:
        rows = [*rows[: height - 1], ("", "… a taller screen shows more")]
    text, indent = Text(no_wrap=True, overflow="ellipsis"), max(len(n) for n, _ in rows)
    for at, (label, value) in enumerate(rows):
        text.append(f"{label:{indent}} ", _QUIET).append(
            f"{value}\n", "" if at else f"bold {_AMBER}"
        )
    return text


def _wire(code: int | None, character: str, frame_name: str) -> Text:
    """As on an oscilloscope: mark is high, and the first bit is at the left."""
    if code is None:
        return Text(f"mark    {'─' * 13 * _BIT}", _QUIET)
    frame = Frame.parse(frame_name)
    word, data = frame.word(code), frame.data_bits
    bits: Sequence[tuple[int, float, str]] = [  # each one's level, length and name
        (1, 0.4, ""),
        (0, 1, "start"),
        *((word >> at & 1, 1, str(word >> at & 1)) for at in range(data)),
        *[(word >> data, 1.4, "parity")] * (frame.parity != "N"),
        (1, frame.stop_bits, "stop" if frame.stop_bits == 1 else f"{frame.stop_bits:g} stop"),
    ]
    high, low, names, before = "", "", "", 1
    for level, length, name in bits:
        width = round(length * _BIT)
        edge = "  " if level == before else "┌┘" if level else "┐└"
        high += (edge[0] + " " * (width - 1)).replace(" ", " ─"[level])
        low += (edge[1] + " " * (width - 1)).replace(" ", "─ "[level])
        names += name.center(width + 1)[:width] if name.isdigit() else name.center(width)
        before = level
    return Text.assemble(
        (f"{character:8}", f"bold {_AMBER}"),
        (f"{high}\n", _GREEN),
        (f"{word & (1 << data) - 1:02X} hex  ", _QUIET),
        (f"{low}\n", _GREEN),
        (f"{'':8}{names}", _QUIET),
        no_wrap=True,
    )
