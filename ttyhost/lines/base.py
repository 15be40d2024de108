"""A line yields links, one for each visitor. A link carries bytes and never blocks."""

import asyncio
import os
import re
import select
import time
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from typing import Annotated, ClassVar, Protocol, TypeAlias

from ttyhost.errors import quoted
from ttyhost.options import FLAG, SECONDS, Kind, Option, number, words
from ttyhost.system.common import has_finished_sending
from ttyhost.terminals.wiring import TerminalOptions, Wiring

READ_SIZE = 512  # small, so that decoding one read of a flood delays nobody
STOPPING = "the line is being closed"
UP, ABSENT, FAILED = "up", "absent", "failed"  # the states of a line
CALLER_IDLE = 900  # seconds


class LinkEvent(Enum):
    """What can arrive besides bytes."""

    BREAK = auto()
    ABORT_OUTPUT = auto()  # the visitor does not want the rest of this reply
    ECHO_OFF = auto()  # the far end prints its own keys
    ECHO_ON = auto()
    END_AHEAD = auto()  # behind input that has not been read
    END = auto()  # the visitor will send no more, but may still be reading


Arrival: TypeAlias = bytes | LinkEvent
OnClose: TypeAlias = Callable[[str], None]  # is given the reason


class Receiver:
    """The host's end of a link. A link that nobody has taken has this one, which does nothing."""

    def readable(self) -> None:
        """There is input. It stays where it is until the link's `read` is called."""

    def unblocked(self) -> None:
        """The link has passed on all that it was given."""

    def closed(self, reason: str) -> None:
        """The link is gone. This is the last call."""


class Link(ABC):
    """One visitor's connection. While it is `blocked`, write no more to it.

    `name` is anything whose `str` is what the log calls it now, such as its line.
    """

    caller = ""  # a visitor's address on the network
    origin = ""  # where a caller is, for sharing seats fairly
    is_reconnection = False  # whether it began only because a lost port came back

    def __init__(self, name: object, on_close: OnClose) -> None:
        self._name = name
        self.blocked = False
        self.is_open = True
        self._on_close = on_close
        self._receiver = Receiver()
        self._loop = asyncio.get_running_loop()

    @property
    def name(self) -> str:
        return f"{self._name} from {self.caller}" if self.caller else str(self._name)

    def __str__(self) -> str:
        return self.name

    def start(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self.set_reading(True)

    def close(self, reason: str) -> None:
        """End the link from either side. A second call does nothing."""
        if self.is_open:
            self._stop()
            self.is_open, self.blocked = False, True
            receiver, self._receiver = self._receiver, Receiver()
            try:
                receiver.closed(reason)
            finally:
                self._on_close(reason)

    def has_finished_sending(self) -> bool:
        """Whether the end of input is known to wait behind what has not been read."""
        return False

    def block_for_input(self, seconds: float) -> bool:
        """Hold up the whole loop until there is input, and say whether there is. Not all can."""
        return False

    def discard_output(self) -> None:  # noqa: B027
        """Take back what waits in a driver."""

    def go_ahead(self) -> None:  # noqa: B027
        """The host has finished, and waits for a key."""

    @abstractmethod
    def read(self) -> Sequence[Arrival]:
        """A little of the input."""

    @abstractmethod
    def write(self, data: bytes) -> None:
        """Send all of `data`, now or when the far end has room."""

    @abstractmethod
    def set_reading(self, reading: bool) -> None:
        """Start or stop telling the receiver that there is input."""

    @abstractmethod
    def _stop(self) -> None:
        """Stop reading and writing for good."""


Attach: TypeAlias = Callable[[Link], None]


class Line(ABC):
    """Something that visitors attach to."""

    kind: str
    name = ""
    address = ""  # known once it is open
    client_command = ""  # what to type in order to play on it, if that can be known

    def __init__(self) -> None:
        self.state, self.since = UP, time.time()
        self.outages = 0

    @property
    def title(self) -> str:
        """What stdout calls it, such as "pty /dev/pts/5"."""
        return f"{self.kind} {self.address}"

    def __str__(self) -> str:
        """What the log calls it."""
        return f"{self.name} ({self.title})"

    def set_state(self, state: str) -> None:
        if state != self.state:
            self.state, self.since = state, time.time()

    @abstractmethod
    async def open(self) -> None:
        """Take hold of the line, or raise `TtyhostError`."""

    @abstractmethod
    def serve(self, attach: Attach, ready: Callable[[], None]) -> None:
        """Give each visitor's link to `attach`. Call `ready` once, when visitors can come."""

    @abstractmethod
    async def close(self) -> None:
        """Close every link and give the line up. Safe even if it never opened."""


class Role(Enum):
    """How the visits to a line begin and end."""

    FIXED = auto()  # one visit may last for months, and have many players
    CALL = auto()  # each is one caller's, who may hang up or be hung up on
    CONSOLE = auto()  # there is only one


def _parse_name(text: str) -> str:
    name = unicodedata.normalize("NFC", text)  # a Mac keeps a letter and its accent apart
    unaccented = "".join(c for c in name if not unicodedata.category(c).startswith("M"))
    if len(name) > 64 or not re.fullmatch(r"\w[\w .-]*", unaccented):
        raise ValueError(
            f"{quoted(text)} is not a name; use up to 64 letters, digits, spaces, dots and hyphens"
        )
    return name


@dataclass(frozen=True, kw_only=True)
class LineOptions:
    """Each kind of line adds its own options, says what it is, and makes its line."""

    kind: ClassVar[str] = "console"
    on_network: ClassVar[bool] = False  # so that its visitors need seats

    name: Annotated[
        str | None,
        Option(
            Kind("NAME", _parse_name),
            "Name the line, for logs, status and transcripts. [default: pty1, port1, tcp1...]",
        ),
    ] = field(default=None, compare=False)
    idle: Annotated[
        float | None,
        Option(
            SECONDS,
            "Start an abandoned game over, or drop a caller; 0 is never. "
            f"[default: never; {CALLER_IDLE} on the network or a modem]",
        ),
    ] = None
    welcome: Annotated[str, Option(words(2000), "Print this first, at each start-over.")] = ""
    no_type_ahead: Annotated[
        bool, Option(FLAG, "Drop keys that are typed while it prints, but for Ctrl-C and BREAK.")
    ] = False
    settle: Annotated[
        float,
        Option(
            number(0, 60, metavar="SECONDS"), "Discard what arrives this soon after a line opens."
        ),
    ] = 0

    @property
    def role(self) -> Role:
        return Role.CONSOLE

    @property
    def claim(self) -> str:
        """The name of what it takes for itself, if it is something that another could name."""
        return ""

    def wiring(self, terminal: TerminalOptions) -> Wiring:
        """Raises `UnsuitedError` for what this line cannot do."""
        return terminal.wiring()

    def check_place(self) -> None:
        """Refuse what could never be opened, without trying."""

    def unchecked(self) -> str:
        """What only opening it could tell. Raises `TtyhostError` if that is sure to fail now."""
        return ""

    def make_line(self, wiring: Wiring) -> Line:
        raise NotImplementedError


class Stream(Protocol):
    """A socket, or what acts as one. On Windows, `os.read` and `os.write` cannot take a socket."""

    def fileno(self) -> int: ...
    def recv(self, size: int, /) -> bytes: ...
    def send(self, data: bytes, /) -> int: ...


class DescriptorLink(Link):
    """A link over a non-blocking descriptor or stream, which stays its line's to close.

    `sink` is the descriptor to watch for room, if that is another.
    """

    _receive: Callable[[int], bytes]
    _send: Callable[[bytes], int]

    def __init__(
        self, name: object, on_close: OnClose, end: int | Stream, sink: int | None = None
    ) -> None:
        super().__init__(name, on_close)
        if isinstance(end, int):
            self._source = end
            self._receive, self._send = partial(os.read, end), partial(os.write, end)
        else:
            self._source = end.fileno()
            self._receive, self._send = end.recv, end.send
        self._sink = self._source if sink is None else sink
        self._unsent = b""
        self._reading = self._input_ended = False

    def read(self) -> Sequence[Arrival]:
        try:
            data = self._receive(READ_SIZE)
        except BlockingIOError:
            return ()
        except OSError as error:
            self.close(error.strerror or "read failed")
            return ()
        return self._decode(data) if data else self._end_input()

    def write(self, data: bytes) -> None:
        if not self.blocked:
            try:
                if (sent := self._send(data)) == len(data):
                    return
                data = data[sent:]
            except BlockingIOError:
                pass
            except OSError as error:
                # Later, so that a writer never finds the link closed in the middle of its slice.
                self._loop.call_soon(self.close, error.strerror or "write failed")
            self.blocked = True
            self._loop.add_writer(self._sink, self._writable)
        self._unsent += data

    def set_reading(self, reading: bool) -> None:
        reading = reading and self.is_open and not self._input_ended
        if reading and not self._reading:
            self._loop.add_reader(self._source, self._receiver.readable)
        elif self._reading and not reading:
            self._loop.remove_reader(self._source)
        self._reading = reading

    def has_finished_sending(self) -> bool:
        return has_finished_sending(self._source)

    def block_for_input(self, seconds: float) -> bool:
        return bool(select.select([self._source], [], [], seconds)[0])

    def _stop(self) -> None:
        self.set_reading(False)
        self._loop.remove_writer(self._sink)

    def _decode(self, data: bytes) -> Sequence[Arrival]:
        return (data,)

    def _end_input(self) -> Sequence[Arrival]:
        self._input_ended = True
        self.set_reading(False)
        return (LinkEvent.END,)

    def _writable(self) -> None:
        self._loop.remove_writer(self._sink)
        unsent, self._unsent, self.blocked = self._unsent, b"", False
        DescriptorLink.write(self, unsent)  # a subclass has seen it once already
        if not self.blocked:
            self._receiver.unblocked()
