"""Stand-ins for a board on a pty, whose bytes can be spoilt and cut into pieces."""

import os
import random
import select
import time
import tty
from contextlib import suppress

from tests.support.boards import Worker
from ttyhost.dialogue.game import Dialogue
from ttyhost.dialogue.wordings import FULL
from ttyhost.engine.strategies import STRATEGIES

WAKING = 0.1  # seconds from the opening of its port to a board's first byte
GAP = 0.00005  # seconds between two pieces
ESCAPE_GAP = 0.005  # at the start of a message with an escape sequence, so that it surely is cut


class Game:
    """The game as a board plays it: keys in, bytes out. `spoil` changes each message."""

    def __init__(self, spoil=lambda data: data):
        self._spoil = spoil
        self.start()

    def start(self):
        self._dialogue, self._entry = Dialogue(FULL, STRATEGIES["pittman"].move), ""
        return self._say(self._dialogue.start())

    def press(self, key):
        if key == "\x03":
            return self._say("\n") + self.start()
        if key == "\r":
            entry, self._entry = self._entry, ""
            return self._say(["\n", *self._dialogue.enter(entry)])
        if key == "\x18":
            self._entry = ""
        elif key.isprintable():
            self._entry += key
            return self._say(key)
        return b""

    def _say(self, events):
        text = "".join(event for event in events if isinstance(event, str))
        return self._spoil(text.replace("\n", "\r\n").encode())


def whole(data, _):
    return [data]


def singly(data, _):
    return [bytes([code]) for code in data]


def at_random(data, chance):
    pieces = []
    while data:
        size = chance.choice([1, 1, 2, 3, 5, 8, 30])
        pieces, data = [*pieces, data[:size]], data[size:]
    return pieces


class StandIn(Worker):
    """Runs a program such as `Game` at `path`, and cuts what it sends into `pieces`.

    When the port opens it sends `noise`, and starts the program over if it `greets`. `babble` is
    some bytes and some seconds: it sends them that often, for as long as the port is open.
    """

    def __init__(self, program, pieces=whole, *, greets=False, noise=b"", babble=None):
        self._program, self._pieces, self._chance = program, pieces, random.Random(33)
        self._greets, self._noise, self._babble = greets, noise, babble
        self._master, slave = os.openpty()
        tty.setraw(slave)
        self.path = os.ttyname(slave)
        os.close(slave)  # so that the master is hung up until a judge opens the port
        os.set_blocking(self._master, False)
        self._poll = select.poll()
        self._poll.register(self._master, select.POLLIN)
        self._is_open, self._babbled_at = False, 0
        self.start()

    def step(self):
        if any(flags & select.POLLHUP for _, flags in self._poll.poll(10 * self._is_open)):
            self._is_open = False
            time.sleep(0.005)
        elif not self._is_open:
            self._is_open = True
            time.sleep(WAKING)
            self._send(self._noise + (self._program.start() if self._greets else b""))
        else:
            for code in self._keys():
                self._send(self._program.press(chr(code & 0x7F)))
            if self._babble and time.monotonic() > self._babbled_at + self._babble[1]:
                self._babbled_at = time.monotonic()
                self._send(self._babble[0])

    def close(self):
        super().close()
        os.close(self._master)

    def _keys(self):
        with suppress(OSError):  # there are none, or the port has just been closed
            return os.read(self._master, 100)
        return b""

    def _send(self, data):
        for number, piece in enumerate(self._pieces(data, self._chance)):
            if number:
                time.sleep(ESCAPE_GAP if number < 8 and b"\x1b" in data else GAP)
            with suppress(OSError):  # nobody reads it
                os.write(self._master, piece)
