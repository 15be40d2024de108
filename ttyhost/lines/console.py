"""This process's own terminal as a line, or its stdin and stdout where they are pipes or files."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import TypeAlias

from ttyhost.keys import CTRL_C, CTRL_D
from ttyhost.lines.base import STOPPING, Arrival, Attach, DescriptorLink, Line
from ttyhost.system import console
from ttyhost.terminals import codecs
from ttyhost.terminals.keyboard import Keyboard
from ttyhost.terminals.standin import Keys, TextReader
from ttyhost.terminals.wiring import TerminalOptions, Wiring

KeyFilter: TypeAlias = Callable[[bytes], bytes]

_ON_SCREEN = str.maketrans(
    {"\n": "\r\n", "\f": "\x1b[H\x1b[J", codecs.UP: "\x1b[A", codecs.RIGHT: "\x1b[C"}
)


class ConsoleLine(Line):
    """It has one visit, which Ctrl-D ends, or Ctrl-C. Then `ended` holds the reason, if any.

    A screen and a keyboard speak ASCII, so they stand in for a terminal that does not. A pipe or
    a file carries that terminal's own codes.

    Under a `panel` it prints nothing, and has only the keys which that passes on.

    It needs a loop on `select`, which alone takes plain files.
    """

    kind = "console"

    def __init__(
        self, wiring: Wiring, ctrl_c_quits: Callable[[], bool], panel: KeyFilter | None = None
    ) -> None:
        super().__init__()
        self.is_paused = False
        self._panel = panel
        self.ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._streams = console.Streams()
        self._link = _ConsoleLink(self.ended.set_result, self._streams, wiring, ctrl_c_quits, panel)
        self._restore = ExitStack()

    async def open(self) -> None:
        if console.is_terminal(console.STDOUT) and not self._panel:
            self._restore.callback(_start_a_row)
        self._restore.enter_context(self._streams.in_use())

    def serve(self, attach: Attach, ready: Callable[[], None]) -> None:
        attach(self._link)

    def pause(self, is_paused: bool) -> None:
        """Under a panel, where nothing else blocks the link. It is called in the link's `read`."""
        self.is_paused = self._link.blocked = is_paused

    async def close(self) -> None:
        with self._restore:
            self._link.close(STOPPING)


class _ConsoleLink(DescriptorLink):
    def __init__(
        self,
        on_close: Callable[[str], None],
        streams: console.Streams,
        wiring: Wiring,
        ctrl_c_quits: Callable[[], bool],
        panel: KeyFilter | None,
    ) -> None:
        super().__init__("console", on_close, streams, streams.sink)
        self._panel = panel
        self._ctrl_c_quits = ctrl_c_quits
        # On five levels, the codes of those keys are A and space.
        self._may_quit = not wiring.profile.figures or console.is_terminal(console.STDIN)
        stands_in = not wiring.profile.speaks_ascii
        self._paper = (
            TextReader(wiring) if stands_in and console.is_terminal(console.STDOUT) else None
        )
        self._keys = Keys(wiring) if stands_in and console.is_terminal(console.STDIN) else None
        self._keyboard = Keyboard(TerminalOptions().wiring())

    def write(self, data: bytes) -> None:
        if self._paper:
            data = self._paper.read(data).translate(_ON_SCREEN).encode()
        if not self._panel:
            super().write(data)

    def _decode(self, data: bytes) -> Sequence[Arrival]:
        data = self._panel(data) if self._panel else data
        quit_keys = (CTRL_D + CTRL_C * self._ctrl_c_quits()).encode() * self._may_quit
        stop = next((at for at, code in enumerate(data) if code in quit_keys), None)
        if stop is None and self._keys:
            return (self._keys.press(self._keyboard.decode(data, self._loop.time())),)
        if stop is None:
            return (data,)
        if console.is_terminal(console.STDIN):
            self.close("")
            return ()
        return data[:stop], *self._end_input()  # a script's keys before it are meant to be played


def _start_a_row() -> None:
    with suppress(OSError):  # the terminal may have hung up
        console.write(console.STDOUT, b"\n")
