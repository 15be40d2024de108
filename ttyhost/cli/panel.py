"""`play --panel` and `watch --panel`: puts the panel on this terminal, and gives it back."""

import asyncio
import io
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress

from rich.console import Console

from ttyhost.cli.options import write_all
from ttyhost.errors import UsageError
from ttyhost.keys import CTRL_C, CTRL_D
from ttyhost.panel import FRAMES_A_SECOND, Scene
from ttyhost.panel.panes import COLUMNS, IN_ASCII, ROWS, Pane, lay_out
from ttyhost.system import console

REPAINT = 30 * FRAMES_A_SECOND  # frames, after which whatever else wrote on the screen is gone

_CLEAR = "\x1b[2J"
_TAKE = "\x1b[?1049h\x1b[?25l\x1b[?7l"  # the other screen, with no cursor and no wrapping
_GIVE_BACK = f"{_CLEAR}\x1b[H\x1b[?7h\x1b[?25h\x1b[?1049l"


class Screen:
    """Draws only the rows that have changed. Its caller makes the keyboard raw."""

    def __init__(self, *, needs_keyboard: bool) -> None:
        self._rich = Console(file=io.StringIO(), force_terminal=True, legacy_windows=False)
        if not console.is_terminal(console.STDOUT) or self._rich.is_dumb_terminal:
            raise UsageError("--panel needs a screen, and this is not one; leave it out")
        if needs_keyboard and not console.is_terminal(console.STDIN):
            raise UsageError("--panel needs a keyboard, and this is not one; leave it out")
        if trouble := _too_small(os.get_terminal_size(console.STDOUT)):
            raise UsageError(f"{trouble}; enlarge it, or leave out --panel")
        self._is_ascii = (
            "utf" not in (sys.stdout.encoding if os.name == "nt" else _locale()).lower()
        )
        self._drawn: dict[object, tuple[Pane, list[str]]] = {}  # by place
        self._last: object = None
        self._size: object = None
        self._frames = 0
        self._warnings = io.StringIO()  # the log's throttle keeps them few

    @contextmanager
    def holding_warnings(self) -> Iterator[None]:
        try:
            with redirect_stderr(self._warnings):
                yield
        finally:
            with suppress(OSError):
                sys.stderr.write(self._warnings.getvalue())

    @contextmanager
    def taken(self) -> Iterator[None]:
        try:
            _write(_TAKE)
            yield
        finally:
            with suppress(OSError):  # the terminal may have hung up
                _write(_GIVE_BACK)

    def draw(self, scene: Scene, state: str, keys: str) -> None:
        size, text = os.get_terminal_size(console.STDOUT), ""
        state = state or "warnings follow at the end" * bool(self._warnings.tell())
        self._frames += 1
        if size != self._size or not self._frames % REPAINT:
            trouble = _too_small(size)
            text = f"{_CLEAR}\x1b[H{trouble}" if size != self._size else ""
            self._size, self._drawn, self._last = size, {}, None
        if (scene, state, keys) != self._last and not _too_small(size):
            self._last = scene, state, keys
            panes = {pane[:4]: pane for pane in lay_out(scene, *size, state=state, keys=keys)}
            self._drawn = {at: self._drawn[at] for at in self._drawn.keys() & panes}
            text += "".join(map(self._changes, panes, panes.values()))
        _write(text.translate(IN_ASCII) if self._is_ascii else text)

    def _changes(self, at: object, pane: Pane) -> str:
        old_pane, old = self._drawn.get(at, (None, [""] * pane.height))
        if pane == old_pane:
            return ""
        self._rich.size = pane.width, pane.height
        with self._rich.capture() as captured:
            self._rich.print(pane)
        self._drawn[at] = pane, (rows := captured.get().splitlines())
        return "".join(
            f"\x1b[{pane.top + place};{pane.left + 1}H{row}"
            for place, (row, before) in enumerate(zip(rows, old, strict=True), 1)
            if row != before
        )


async def watch_on(screen: Screen, scenes: Iterator[Scene]) -> None:
    """`scenes` may wait for as long as it likes. The public sees no remark for the operator."""
    latest: list[Scene | Exception] = [Scene()]

    def follow() -> None:
        try:
            for scene in scenes:
                latest[0] = scene._replace(view=scene.view._replace(remark=""))
        except Exception as error:
            latest[0] = error

    threading.Thread(target=follow, daemon=True).start()
    keyboard = console.Streams()
    with keyboard.in_use(), screen.taken():
        while not isinstance(shown := latest[0], Exception):
            screen.draw(shown, "", "")
            await asyncio.sleep(1 / FRAMES_A_SECOND)
            with suppress(BlockingIOError):
                if set(keyboard.recv(4096)) & set((CTRL_C + CTRL_D).encode()):
                    return
        raise shown


def _locale() -> str:
    """As the user set it. Python puts an LC_CTYPE of its own in place of the C locale."""
    is_pythons = sys.flags.utf8_mode and os.getenv("LC_CTYPE") == "C.UTF-8"
    names = ("LC_ALL", "LANG") if is_pythons else ("LC_ALL", "LC_CTYPE", "LANG")
    return next(filter(None, map(os.getenv, names)), "C")


def _too_small(size: os.terminal_size) -> str:
    if size.columns >= COLUMNS and size.lines >= ROWS:
        return ""
    return f"the panel needs {COLUMNS} by {ROWS}, and this is {size.columns} by {size.lines}"


def _write(text: str) -> None:
    write_all(console.STDOUT, text.encode(errors="replace"))
