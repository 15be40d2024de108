"""An open port, for code that waits for one thing at a time."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from typing import Protocol

from ttyhost.errors import TtyhostError
from ttyhost.lines.base import Receiver
from ttyhost.lines.serial.line import open_port
from ttyhost.lines.serial.port import Port
from ttyhost.tasks import in_thread
from ttyhost.terminals.wiring import Wiring

MOST_HELD = 4096  # bytes in either direction. Past it, reading stops; or the port is given up.


class WireError(TtyhostError):
    """The device has gone, or takes no more."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"lost {name}: {reason}; check the cable")
        self.reason = reason


class FaultError(TtyhostError):
    """What is at the far end is emulated, and has been seen to go wrong."""


class AnyWire(Protocol):
    """What a typist needs of a `Wire`. Its clock need not be the wall's."""

    def now(self) -> float: ...

    async def read(self, timeout: float) -> bytes: ...

    def write(self, data: bytes) -> None: ...


class Wire(Receiver):
    def __init__(self, port: Port, name: str) -> None:
        self.port = port
        self._loop = asyncio.get_running_loop()
        self.sent_at = self.heard_at = self.now()  # taken right beside the system's calls
        self.block_for = 0.0  # seconds after a write, to time an answer without the loop's cost
        self._unread = port.early
        self._unsent = 0
        self._lost = ""
        self._waiter: asyncio.Future[None] | None = None
        self._link = port.link(name, lambda _: None)
        self._link.start(self)

    def now(self) -> float:
        return self._loop.time()

    async def read(self, timeout: float) -> bytes:
        """What has come, as soon as anything has. Nothing, after `timeout` or `interrupt`."""
        if not self._unread and not self._lost:
            if timeout <= 0:
                self._take_input()
            else:
                self._link.set_reading(True)
                self._waiter = self._loop.create_future()
                timer = self._loop.call_later(timeout, self.interrupt)
                try:
                    await self._waiter
                finally:
                    timer.cancel()
        data, self._unread = self._unread, b""
        if self._lost and not data:
            raise WireError(self._link.name, self._lost)
        return data

    def write(self, data: bytes) -> None:
        self._unsent = self._unsent + len(data) if self._link.blocked else 0
        if self._unsent > MOST_HELD:
            self._link.close("it takes no more input")
        if self._lost:
            raise WireError(self._link.name, self._lost)
        self.sent_at = self._loop.time()
        self._link.write(data)
        if self.block_for and self._link.block_for_input(self.block_for):
            came_at = self._loop.time()
            self._take_input()
            self.heard_at = came_at

    def interrupt(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def close(self) -> None:
        """The port stays its opener's to close."""
        self._link.close("it was closed")

    def readable(self) -> None:
        if len(self._unread) < MOST_HELD:
            self._take_input()
        else:
            self._link.set_reading(False)

    def closed(self, reason: str) -> None:
        self._lost = reason
        self.interrupt()

    def _take_input(self) -> None:
        for arrival in self._link.read():
            self.heard_at = self.now()
            self._unread += arrival if isinstance(arrival, bytes) else b"\0"  # a BREAK, to a UART
        if self._unread:
            self.interrupt()


@asynccontextmanager
async def open_wire(
    device: str, wiring: Wiring, warn: Callable[[str], None]
) -> AsyncIterator[Wire]:
    port = await in_thread(lambda: open_port(device, wiring))
    try:
        with closing(Wire(port, device)) as wire:
            for warning in port.warnings:
                warn(warning)
            yield wire
    finally:
        await in_thread(port.close)
