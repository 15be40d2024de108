"""A listening socket as a line, with one game for each connection."""

import asyncio
import errno
import logging
import os
import re
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

from ttyhost.errors import TtyhostError, quoted
from ttyhost.lines.base import (
    STOPPING,
    Arrival,
    Attach,
    DescriptorLink,
    Line,
    LineOptions,
    OnClose,
    Role,
)
from ttyhost.lines.iac import TelnetGreetingFilter
from ttyhost.options import Kind, Option
from ttyhost.tasks import in_thread
from ttyhost.terminals.wiring import Wiring

log = logging.getLogger(__name__)

SEND_BUFFER = 16_384  # the most that the kernel keeps for a visitor who does not read
ACCEPT_RETRY = 0.25  # seconds


class Endpoint(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Endpoint":
        """Read [HOST:]PORT. An IPv6 host goes in brackets, and no host means loopback."""
        match = re.fullmatch(r"(?:(?:\[(.+)\]|([^:]*)):)?([0-9]{1,5})", text.strip())
        if not match or int(match[3]) > 65535:
            raise ValueError(
                f"{quoted(text)} is not [HOST:]PORT; give a port from 0 to 65535, "
                "as in 2300, 0.0.0.0:2300 or [::1]:2300"
            )
        return cls(match[1] or match[2] or "127.0.0.1", int(match[3]))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


ENDPOINT = Kind("[HOST:]PORT", Endpoint.parse, (str, int))


@dataclass(frozen=True, kw_only=True)
class ListenerOptions(LineOptions, ABC):
    on_network: ClassVar[bool] = True
    role = Role.CALL

    @property
    @abstractmethod
    def endpoint(self) -> Endpoint: ...

    @property
    def claim(self) -> str:
        return str(self.endpoint).replace("localhost", "127.0.0.1") if self.endpoint.port else ""

    def unchecked(self) -> str:
        return f"whether {self.endpoint} is free"


@dataclass(frozen=True, kw_only=True)
class TcpOptions(ListenerOptions):
    kind: ClassVar[str] = "tcp"

    listen: Annotated[
        Endpoint,
        Option(ENDPOINT, "Serve raw TCP. HOST defaults to loopback, and port 0 picks a free one."),
    ]

    @property
    def endpoint(self) -> Endpoint:
        return self.listen

    def make_line(self, wiring: Wiring) -> Line:
        return TcpLine(self.listen)


class _RawLink(DescriptorLink):
    def __init__(self, name: object, on_close: OnClose, connection: socket.socket) -> None:
        super().__init__(name, on_close, connection)
        self._opening = TelnetGreetingFilter()

    def _decode(self, data: bytes) -> Sequence[Arrival]:
        return (keys,) if (keys := self._opening.feed(data)) else ()

    def _end_input(self) -> Sequence[Arrival]:
        end = super()._end_input()
        return (self._opening.held, *end) if self._opening.held else end


class TcpLine(Line):
    """Raw TCP: the visitor gets the terminal's bytes and nothing else."""

    kind = "tcp"
    _client = "nc {} {}"  # with the host and the port

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__()
        self.address = str(endpoint)
        self._endpoint = endpoint
        self._loop = asyncio.get_running_loop()
        self._listener: socket.socket | None = None
        self._links: dict[socket.socket, DescriptorLink] = {}
        self._retry: asyncio.TimerHandle | None = None
        self._trouble: str | None = None  # with taking visitors, until one is taken

    async def open(self) -> None:
        try:
            choices = await in_thread(
                lambda: socket.getaddrinfo(*self._endpoint, type=socket.SOCK_STREAM)
            )
            family, *_, address = min(choices, key=lambda choice: choice[0])  # IPv4 first
            self._listener = socket.create_server(address, family=family, backlog=socket.SOMAXCONN)
        except (OSError, UnicodeError) as error:
            cause = re.sub(r"^\[Errno -?\d+\] | \(while .*", "", str(error))
            remedy = _remedy(getattr(error, "errno", 0), self._endpoint.port)
            raise TtyhostError(f"cannot listen on {self._endpoint}: {cause}; {remedy}") from error
        self._listener.setblocking(False)
        bound = Endpoint(*self._listener.getsockname()[:2])
        self.address, self.client_command = str(bound), self._client.format(*bound)

    def serve(self, attach: Attach, ready: Callable[[], None]) -> None:
        self._listen(attach)
        ready()

    async def close(self) -> None:
        if self._retry:
            self._retry.cancel()
        if self._listener:
            self._loop.remove_reader(self._listener)
            self._listener.close()
        for link in list(self._links.values()):
            link.close(STOPPING)

    def _listen(self, attach: Attach) -> None:
        assert self._listener
        self._loop.add_reader(self._listener, self._accept, self._listener, attach)

    def _accept(self, listener: socket.socket, attach: Attach) -> None:
        try:
            connection, peer = listener.accept()
        except (BlockingIOError, ConnectionError):
            return
        except OSError as error:
            # Usually out of descriptors. The listener stays readable, so look away for a while.
            if error.strerror != self._trouble:
                log.warning("%s: cannot take a visitor: %s", self, error.strerror)
            self._trouble = error.strerror
            self._loop.remove_reader(listener)
            self._retry = self._loop.call_later(ACCEPT_RETRY, self._listen, attach)
            return
        self._trouble = None
        connection.setblocking(False)
        with suppress(OSError):  # the visitor may be gone already, which the first read shows
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            # Telnet clients send half of a command as urgent data, which must stay in its place.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_OOBINLINE, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER)
        link = self._make_link(lambda _: self._release(connection), connection)
        link.caller, link.origin = str(Endpoint(*peer[:2])), _origin(peer[0])
        self._links[connection] = link
        attach(link)

    def _make_link(self, on_close: OnClose, connection: socket.socket) -> DescriptorLink:
        return _RawLink(self, on_close, connection)

    def _release(self, connection: socket.socket) -> None:
        del self._links[connection]
        # Closing with input unread sends a reset, which can destroy our last words on their way.
        with connection, suppress(OSError):
            connection.shutdown(socket.SHUT_WR)
            connection.recv(65_536)


def _remedy(number: int, port: int) -> str:
    if number == errno.EADDRINUSE:
        return "stop the program that has it, or choose another port (0 picks a free one)"
    if number != errno.EACCES:
        return "give an address of this machine"
    if port < 1024 and os.name == "posix":  # Windows has no such rule
        return "choose a port above 1023"
    return "the system or another program has reserved that port; choose another"


def _origin(host: str) -> str:
    """An IPv6 customer gets a whole /64, and can call from any address in it."""
    if ":" not in host:
        return host
    return socket.inet_pton(socket.AF_INET6, host.partition("%")[0])[:8].hex()
