"""A pty pair, kept fit for one visitor after another."""

import fcntl
import os
import select
import struct
import termios
import tty
from contextlib import suppress

_TIOCGEXCL = 0x80045440  # Linux's; not in the termios module
_USUAL_DISCIPLINE = 0  # N_TTY on Linux, and TTYDISC on BSD
_FEW_KEYS = 256


class Pty:
    """A raw pty whose master is in packet mode: each read begins with a status byte.

    The host keeps the slave open too. Without that the master would poll as hung up between
    visitors, and nobody could lift the exclusive lock that `screen` leaves behind.
    """

    def __init__(self) -> None:
        self.master, slave = os.openpty()
        self._slave: int | None = slave
        self.path = os.ttyname(slave)
        tty.setraw(slave)
        self._raw = termios.tcgetattr(slave)
        os.set_blocking(self.master, False)
        os.set_blocking(slave, False)  # on BSD, a close would wait for the master to be read
        fcntl.ioctl(self.master, termios.TIOCPKT, struct.pack("i", 1))

    def reset(self) -> None:
        """Undo whatever the last visitor did, and drop what they left unread."""
        if self._slave is not None:
            fcntl.ioctl(self._slave, termios.TIOCSETD, struct.pack("i", _USUAL_DISCIPLINE))
            fcntl.ioctl(self._slave, termios.TIOCNXCL)
            termios.tcsetattr(self._slave, termios.TCSANOW, self._raw)
            termios.tcflow(self._slave, termios.TCOON)
            termios.tcflush(self._slave, termios.TCIFLUSH)

    def drain(self) -> bytes:
        """Take the keys that wait at the master. More than a few are a flood, and are dropped."""
        keys = self._take_keys()
        # Linux keeps an echo that it had no room to send, through any flush, until the next write.
        if self._slave is not None:
            with suppress(OSError):
                os.write(self._slave, b"")
        return keys + self._take_keys()

    def stop_echo(self) -> None:
        """Make it raw again if it has gone back to the system's defaults."""
        if self._slave is not None and termios.tcgetattr(self._slave)[3] & termios.ECHO:
            termios.tcsetattr(self._slave, termios.TCSANOW, self._raw)
            with suppress(OSError):
                os.read(self.master, 1)  # the status byte that reports the system's flush

    def is_touched(self) -> bool:
        """Whether anyone has typed on it or changed its settings."""
        try:
            return self._slave is not None and (
                self._has_input() or termios.tcgetattr(self._slave) != self._raw
            )
        except termios.error:
            return True

    def is_attached(self) -> bool:
        """Whether anyone else has the slave open. To learn it, we close and reopen our own."""
        exclusive = False
        if self._slave is not None:
            with suppress(OSError):  # BSD revokes it when a session that it controls ends
                exclusive = self._is_exclusive(self._slave)
                fcntl.ioctl(self._slave, termios.TIOCNXCL)
            os.close(self._slave)
            self._slave = None
        attached = not self._is_hung_up()
        self._slave = self._open_slave()
        if attached and exclusive:
            fcntl.ioctl(self._slave, termios.TIOCEXCL)
        return attached

    def close(self) -> None:
        os.close(self.master)
        if self._slave is not None:
            os.close(self._slave)

    def _take_keys(self) -> bytes:
        keys = b""
        with suppress(OSError):
            while len(keys) < _FEW_KEYS:
                if not (packet := os.read(self.master, _FEW_KEYS)):  # BSD's hang-up
                    return keys
                keys += packet[1:]
            keys = b""
            termios.tcflush(self.master, termios.TCIOFLUSH)  # on BSD, keys count as output
            os.read(self.master, 1)  # the status byte that reports our own flush
        return keys

    def _open_slave(self) -> int:
        return os.open(self.path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)

    def _is_exclusive(self, slave: int) -> bool:
        return any(fcntl.ioctl(slave, _TIOCGEXCL, bytes(4)))

    def _is_hung_up(self) -> bool:
        return self._polls(select.POLLHUP)

    def _has_input(self) -> bool:
        return self._polls(select.POLLIN)

    def _polls(self, event: int) -> bool:
        poller = select.poll()
        poller.register(self.master, event)
        return bool(poller.poll(0))
