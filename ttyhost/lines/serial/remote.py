"""A port on a serial server, reached by plain TCP or by RFC 2217.

pyserial has a client too, but it queues input without limit, cannot be read from an event loop,
and takes an unconfirmed setting for a failure.
"""

import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ttyhost.lines import iac
from ttyhost.lines.base import Arrival, Link, LinkEvent, OnClose
from ttyhost.lines.serial.adapters import TOLERANCE
from ttyhost.lines.serial.port import AbsentError, Port, PortLink, frame_to_ask_for, split_url
from ttyhost.system.common import notice_silent_loss
from ttyhost.terminals.wiring import Wiring

CONNECT_LIMIT = 5.0  # seconds
WATCH = 0.2  # seconds in which a server that has no device hangs up
MOST_EARLY = 4096  # bytes

# RFC 2217's commands. The server's answer to each has the same number plus 100.
SET_BAUD, SET_DATA_BITS, SET_PARITY, SET_STOP_BITS, SET_CONTROL = range(1, 6)
LINE_STATE, MODEM_STATE = 6, 7
SET_LINE_MASK, SET_MODEM_MASK, PURGE = range(10, 13)
ANSWER = 100
NO_FLOW_CONTROL, HARDWARE_FLOW_CONTROL = 1, 3
TRANSMIT_BUFFER = 2
BREAK_DETECTED = 0x10

_PARITIES = "NOEMS"  # numbered from 1
_STOP_BITS = {1: 1, 2: 2, 1.5: 3}
_SWITCH_ON = {"break": 5, "dtr": 8, "rts": 11}
_SWITCH_OFF = {"break": 6, "dtr": 9, "rts": 12}
_SIGNAL_BITS = {"dcd": 0x80, "dsr": 0x20, "cts": 0x10}
_OPTIONS = [iac.BINARY, iac.SUPPRESS_GO_AHEAD, iac.COM_PORT]


class RemotePort(Port):
    def __init__(self, url: str) -> None:
        super().__init__()
        self._url = url
        host, port, self._answer_limit = split_url(url)
        try:
            self._socket = socket.create_connection((host, port), CONNECT_LIMIT)
        except OSError as error:
            raise self._absent(error) from error

    def close(self) -> None:
        self._socket.close()

    @contextmanager
    def _setting_up(self) -> Iterator[None]:
        try:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            notice_silent_loss(self._socket)
            yield
            self._socket.setblocking(False)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise self._absent(error) from error
            raise

    def _arrivals(self, seconds: float) -> Iterator[bytes]:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._socket.settimeout(left)
            try:
                data = self._socket.recv(MOST_EARLY)
            except TimeoutError:
                return
            if not data:
                raise OSError("it hung up at once")
            yield data

    def _keep(self, data: bytes) -> None:
        self.early = (self.early + data)[-MOST_EARLY:]

    def _absent(self, error: OSError) -> AbsentError:
        reason = error.strerror or error
        return AbsentError(f"cannot open {self._url}: {reason}; check that its server is running")


class SocketPort(RemotePort):
    """Bytes alone. The server sets the speed, and has the other wires to itself."""

    def __init__(self, url: str, *, confirm: bool) -> None:
        super().__init__(url)
        self._opening = iac.TelnetGreetingFilter()
        with self._setting_up():
            for data in self._arrivals(WATCH if confirm else 0):
                self._keep(self._opening.feed(data))

    def link(self, name: object, on_close: OnClose) -> Link:
        return _Link(name, on_close, self)

    def _decode(self, data: bytes) -> Sequence[Arrival]:
        return (text,) if (text := self._opening.feed(data)) else ()


class Rfc2217Port(RemotePort):
    """Telnet, with commands for a port's settings and wires."""

    def __init__(self, url: str, wiring: Wiring) -> None:
        super().__init__(url)
        self._parser = iac.Parser()
        self._options = iac.Negotiator(_OPTIONS, [*_OPTIONS, iac.ECHO])
        self._is_agreed = False
        self._answers: dict[int, bytes] = {}  # the latest to each command
        self._link: _Rfc2217Link | None = None
        with self._setting_up():
            self._socket.sendall(self._options.greeting)
            if not self._wait_until(lambda: self._is_agreed):
                raise AbsentError(
                    f"cannot open {url}: the server does not answer in RFC 2217; "
                    "check its settings, or use socket://"
                )
            shortfalls = self._configure(wiring)
        self._refuse_if_unfit(url, wiring, shortfalls)

    def link(self, name: object, on_close: OnClose) -> Link:
        self._link = _Rfc2217Link(name, on_close, self)
        return self._link

    def set_output(self, wire: str, is_on: bool) -> bool:
        self._send(_command(SET_CONTROL, _SWITCH_ON[wire] if is_on else _SWITCH_OFF[wire]))
        return True

    def signal(self, wire: str) -> bool | None:
        state = self._answers.get(MODEM_STATE)
        return bool(state[0] & _SIGNAL_BITS[wire]) if state else None

    def discard_output(self) -> None:
        self._send(_command(PURGE, TRANSMIT_BUFFER))

    def _configure(self, wiring: Wiring) -> list[str]:
        """Return the ways in which the server says that it has done otherwise."""
        frame, baud = frame_to_ask_for(wiring.frame), round(wiring.baud)
        flow = HARDWARE_FLOW_CONTROL if wiring.flow == "rtscts" else NO_FLOW_CONTROL
        commands = [
            _command(SET_MODEM_MASK, 0xFF),
            _command(SET_LINE_MASK, BREAK_DETECTED),
            _command(SET_CONTROL, flow),
            *(_command(SET_CONTROL, _SWITCH_ON[wire]) for wire in ("dtr", "rts")),
        ]
        # ser2net does not know 1.5, but a UART with five data bits gives that when asked for 2.
        if frame.stop_bits == 1.5:
            commands.append(_command(SET_STOP_BITS, _STOP_BITS[2]))
        commands.append(_command(SET_STOP_BITS, _STOP_BITS[frame.stop_bits]))
        settings = {
            SET_BAUD: baud.to_bytes(4),
            SET_PARITY: bytes([_PARITIES.index(frame.parity) + 1]),
            SET_DATA_BITS: bytes([frame.data_bits]),
        }
        commands += [_command(number, *value) for number, value in settings.items()]
        self._socket.sendall(b"".join(commands))
        self._wait_until(lambda: self._answers.keys() >= settings.keys())
        shortfalls: list[str] = []
        for number, value in settings.items():
            answer = self._answers.get(number)
            if not answer:
                self.warnings.append(_complaint(number, value, answer))
            elif abs(int.from_bytes(answer) / int.from_bytes(value) - 1) > TOLERANCE:
                shortfalls.append(_complaint(number, value, answer))
        return shortfalls

    def _wait_until(self, condition: Callable[[], bool]) -> bool:
        arrivals = self._arrivals(self._answer_limit)
        while not condition() and (data := next(arrivals, b"")):
            self._keep(b"".join(text for text in self._decode(data) if isinstance(text, bytes)))
        return condition()

    def _decode(self, data: bytes) -> list[Arrival]:
        arrivals: list[Arrival] = []
        replies = b""
        for piece in self._parser.feed(data):
            if isinstance(piece, bytes):
                arrivals.append(piece)
            elif piece.code in iac.NEGOTIATIONS:
                self._is_agreed |= piece == (iac.DO, bytes([iac.COM_PORT]))
                replies += self._options.answer(piece)
            elif piece.code == iac.BRK:
                arrivals.append(LinkEvent.BREAK)
            elif piece.code == iac.SB and len(piece.rest) > 2 and piece.rest[0] == iac.COM_PORT:
                number, value = piece.rest[1] - ANSWER, piece.rest[2:6]
                self._answers[number] = value
                if number == LINE_STATE and value[0] & BREAK_DETECTED:
                    arrivals.append(LinkEvent.BREAK)
        if replies:
            self._send(replies)
        return arrivals

    def _send(self, commands: bytes) -> None:
        if self._link:
            self._link.send_commands(commands)
        else:
            self._socket.sendall(commands)


class _Link(PortLink):
    """The port decodes, since it has begun to before there is a link."""

    def __init__(self, name: object, on_close: OnClose, port: SocketPort | Rfc2217Port) -> None:
        super().__init__(name, on_close, port._socket)
        self._port = port

    def _decode(self, data: bytes) -> Sequence[Arrival]:
        return self._port._decode(data)


class _Rfc2217Link(iac.IacLink, _Link):
    pass


def _complaint(number: int, asked: bytes, answer: bytes | None) -> str:
    def words(value: bytes) -> str:
        count = int.from_bytes(value)
        if number == SET_PARITY:
            return f"parity {_PARITIES[count - 1 : count] or count}"
        return f"{count} {'baud' if number == SET_BAUD else 'data bits'}"

    outcome = f"has set {words(answer)}" if answer else "has not answered"
    return (
        f"the server was asked for {words(asked)}, and {outcome}; check its port and its settings"
    )


def _command(number: int, *value: int) -> bytes:
    return bytes(iac.Command(iac.SB, bytes([iac.COM_PORT, number, *value])))
