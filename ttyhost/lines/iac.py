"""Telnet's framing (RFC 854): data, and commands that begin with the byte IAC."""

import re
from collections.abc import Collection, Generator
from typing import Final, NamedTuple

from ttyhost.lines.base import DescriptorLink

SE, NOP, DATA_MARK, BRK, IP, AO, AYT, EC, EL, GA, SB, WILL, WONT, DO, DONT, IAC = range(240, 256)
NEGOTIATIONS = (WILL, WONT, DO, DONT)
BINARY, ECHO, SUPPRESS_GO_AHEAD, COM_PORT = 0, 1, 3, 44

LONGEST_SUBNEGOTIATION: Final = 4096  # bytes; past this it is taken as ended
MOST_UNSENT: Final = 65_536  # a far end that asks and never reads gets no more answers


class Command(NamedTuple):
    code: int
    rest: bytes = b""  # a negotiation's option, or all that lies between SB and SE

    def __bytes__(self) -> bytes:
        if self.code == SB:
            return bytes([IAC, SB, *escape(self.rest), IAC, SE])
        return bytes([IAC, self.code, *self.rest])


def escape(data: bytes) -> bytes:
    return data.replace(b"\xff", b"\xff\xff")


class Parser:
    def __init__(self) -> None:
        self._command: Generator[None, int, bytes | Command] | None = None  # one under way

    def feed(self, data: bytes) -> list[bytes | Command]:
        found: list[bytes | Command] = []
        at = 0
        while at < len(data):
            if self._command:
                try:
                    self._command.send(data[at])
                except StopIteration as stop:
                    found.append(stop.value)
                    self._command = None
                at += 1
            elif data[at] == IAC:
                self._command = _read_command()
                next(self._command)
                at += 1
            else:
                found.append(text := data[at:].partition(b"\xff")[0])
                at += len(text)
        return found


def _read_command() -> Generator[None, int, bytes | Command]:
    code = yield
    if code == IAC:
        return b"\xff"
    if code in NEGOTIATIONS:
        return Command(code, bytes([(yield)]))
    rest = bytearray()
    while code == SB and len(rest) < LONGEST_SUBNEGOTIATION:
        if (byte := (yield)) == IAC and (byte := (yield)) == SE:
            break
        rest.append(byte)
    return Command(code, bytes(rest))


# Options are numbered from 0. One that would be a digit or a letter is taken for a raw key.
_OPENING = re.compile(rb"(?:\xff[\xfb-\xfe][\0-/]|\xff\xfa[\0-/].{0,64}?\xff\xf0)*", re.DOTALL)
_UNFINISHED = re.compile(rb"(?:\xff(?:[\xfa-\xfe]|\xfa[\0-/].{0,65})?)?", re.DOTALL)


class TelnetGreetingFilter:
    """Drops the negotiation with which a telnet program begins, from a stream that should be raw.

    From the first byte that is no part of one, everything passes.
    """

    def __init__(self) -> None:
        self.held = b""  # it may yet turn out to be a command
        self._is_past = False

    def feed(self, data: bytes) -> bytes:
        if self._is_past:
            return data
        data = _OPENING.sub(b"", self.held + data, count=1)
        self._is_past = not _UNFINISHED.fullmatch(data)
        self.held = b"" if self._is_past else data
        return data if self._is_past else b""


class Negotiator:
    """Offers the options in `ours`, asks for those in `theirs`, and refuses any other.

    It never waits for an answer, and never answers an answer.
    """

    def __init__(self, ours: Collection[int], theirs: Collection[int] = ()) -> None:
        # Each is the verb that agrees, and the option.
        self._wanted = [*((WILL, option) for option in ours), *((DO, option) for option in theirs)]
        self._on = set(self._wanted)
        self.greeting = b"".join(bytes([IAC, *pair]) for pair in self._wanted)

    def we_will(self, option: int) -> bool:
        return (WILL, option) in self._on

    def answer(self, command: Command) -> bytes:
        yes, no = (WILL, WONT) if command.code in (DO, DONT) else (DO, DONT)
        pair = yes, command.rest[0]
        is_asked = command.code in (DO, WILL)
        if is_asked == (pair in self._on):
            return b""
        if is_asked and pair in self._wanted:
            self._on.add(pair)
            return bytes(Command(yes, command.rest))
        self._on.discard(pair)
        return bytes(Command(no, command.rest))


class IacLink(DescriptorLink):
    """Doubles each IAC in what is written, so that it is not taken for a command."""

    def write(self, data: bytes) -> None:
        super().write(escape(data))

    def send_commands(self, commands: bytes) -> None:
        if commands and len(self._unsent) < MOST_UNSENT:
            super().write(commands)
