"""Telnet over a TCP line (RFC 854, 857 and 858). It offers a character at a time, echoed once."""

import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

from ttyhost.errors import UnsuitedError
from ttyhost.lines import iac
from ttyhost.lines.base import Arrival, Line, LinkEvent, OnClose, Receiver
from ttyhost.lines.serial.port import frame_to_ask_for
from ttyhost.lines.tcp import ENDPOINT, Endpoint, ListenerOptions, TcpLine
from ttyhost.options import Option, flag
from ttyhost.system import process
from ttyhost.terminals.profiles import PROFILES
from ttyhost.terminals.wiring import TerminalOptions, Wiring

I_AM_HERE = b"\r\n[YES]\r\n"

_AS_KEYS = {iac.EC: b"\b", iac.EL: b"\x15"}


class Telnet:
    """The server's side of the protocol, with no I/O."""

    def __init__(self, *, echo: bool) -> None:
        offers = [iac.ECHO, iac.SUPPRESS_GO_AHEAD] if echo else [iac.SUPPRESS_GO_AHEAD]
        self.options = iac.Negotiator(offers)
        self._parser = iac.Parser()
        self._after_return = False

    def feed(self, data: bytes) -> tuple[bytes, list[Arrival]]:
        """The replies, and what arrived. An event comes only once, so a flood of it is cheap."""
        replies, keys, echoed = b"", b"", self.options.we_will(iac.ECHO)
        events: list[Arrival] = []
        for piece in self._parser.feed(data):
            if isinstance(piece, bytes):
                # CR LF is telnet's Enter, and CR NUL is how it spells CR.
                text = piece[1:] if self._after_return and piece[0] in b"\n\0" else piece
                keys += re.sub(b"\r[\n\0]", b"\r", text)
                self._after_return = piece.endswith(b"\r")
            elif piece.code in iac.NEGOTIATIONS:
                replies += self.options.answer(piece)
            elif piece.code in (iac.IP, iac.BRK):
                events.append(LinkEvent.BREAK)
                keys = b""
            elif piece.code == iac.AYT:
                replies += I_AM_HERE
            elif piece.code == iac.AO:
                events.append(LinkEvent.ABORT_OUTPUT)
            else:
                keys += _AS_KEYS.get(piece.code, b"")
        if self.options.we_will(iac.ECHO) != echoed:
            events.insert(0, LinkEvent.ECHO_OFF if echoed else LinkEvent.ECHO_ON)
        return replies, list(dict.fromkeys([*events, keys] if keys else events))


class _TelnetLink(iac.IacLink):
    def __init__(
        self, name: object, on_close: OnClose, connection: socket.socket, *, echo: bool
    ) -> None:
        super().__init__(name, on_close, connection)
        self._connection = connection
        self._telnet = Telnet(echo=echo)
        self._has_spoken = False  # since the last go-ahead

    def start(self, receiver: Receiver) -> None:
        super().start(receiver)
        self.send_commands(self._telnet.options.greeting)

    def write(self, data: bytes) -> None:
        self._has_spoken = True
        super().write(data)

    def go_ahead(self) -> None:
        if self._has_spoken and not self._telnet.options.we_will(iac.SUPPRESS_GO_AHEAD):
            self._has_spoken = False
            self.send_commands(bytes(iac.Command(iac.GA)))

    def _decode(self, data: bytes) -> Sequence[Arrival]:
        replies, arrivals = self._telnet.feed(data)
        # Replies go first: after an interrupt a client discards output until it has its answer.
        self.send_commands(replies)
        if LinkEvent.ABORT_OUTPUT in arrivals:
            self._synch()
        return arrivals

    def _synch(self) -> None:
        """Have the client discard what is on its way, up to a mark.

        The urgent byte is a NUL of its own, since some clients take that out of the stream.
        """
        if not self.blocked:
            with suppress(OSError):
                self._connection.send(b"\0", socket.MSG_OOB)
        self.send_commands(bytes(iac.Command(iac.DATA_MARK)))


class TelnetLine(TcpLine):
    kind = "telnet"
    _client = "telnet {} {}" + process.TELNET_ADVICE

    def __init__(self, endpoint: Endpoint, *, echo: bool) -> None:
        super().__init__(endpoint)
        self._echo = echo

    def _make_link(self, on_close: OnClose, connection: socket.socket) -> _TelnetLink:
        return _TelnetLink(self, on_close, connection, echo=self._echo)


@dataclass(frozen=True, kw_only=True)
class TelnetOptions(ListenerOptions):
    kind: ClassVar[str] = "telnet"

    telnet: Annotated[Endpoint, Option(ENDPOINT, "Serve telnet, in the same way.")]

    @property
    def endpoint(self) -> Endpoint:
        return self.telnet

    def wiring(self, terminal: TerminalOptions) -> Wiring:
        if not PROFILES[name := terminal.terminal or "glass"].speaks_ascii:
            raise UnsuitedError(
                "terminal", f"telnet speaks ASCII, and {name} does not; use --listen"
            )
        for option in ("loopback", "lead_in"):
            if getattr(terminal, option):
                raise UnsuitedError(
                    option, f"{flag(option)} is for a wire, and telnet has none; use --listen"
                )
        wiring = terminal.wiring()
        return replace(wiring, frame=frame_to_ask_for(wiring.frame))  # its pace, and no parity

    def make_line(self, wiring: Wiring) -> Line:
        return TelnetLine(self.telnet, echo=not wiring.prints_own_keys)
