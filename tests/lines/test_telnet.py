import pytest

from ttyhost.lines.base import LinkEvent
from ttyhost.lines.iac import TelnetGreetingFilter
from ttyhost.lines.telnet import Telnet

STREAM = (
    b"\xff\xfd\x01\xff\xfd\x03"  # DO ECHO and DO SUPPRESS-GO-AHEAD, in answer to our offers
    b"1\xff\xfb\x18"  # WILL TERMINAL-TYPE
    b"\xff\xfa\x1f\x00\xff\xff\xf0\x00\x18\xff\xf0"  # a window size, with an IAC and an SE in it
    b"\xff\xff\xff\xf1\r\x00"  # a byte of FF, NOP, and Enter
    b"\xff\xfd\x06\xff\xfc\x18\xff\xf7"  # DO TIMING-MARK, WONT TERMINAL-TYPE, erase
)


@pytest.mark.parametrize("size", [1, 2, 3, 5, 100])
def test_commands_are_handled_however_they_are_split(size):
    telnet = Telnet(echo=True)
    fed = [telnet.feed(STREAM[at : at + size]) for at in range(0, len(STREAM), size)]
    assert b"".join(replies for replies, _ in fed) == b"\xff\xfe\x18\xff\xfc\x06"
    assert b"".join(keys for _, arrivals in fed for keys in arrivals) == b"1\xff\r\b"


def test_the_greeting():
    assert Telnet(echo=True).options.greeting == b"\xff\xfb\x01\xff\xfb\x03"
    assert Telnet(echo=False).options.greeting == b"\xff\xfb\x03"


@pytest.mark.parametrize("command", [b"\xf3", b"\xf4"])
def test_brk_and_ip_interrupt(command):
    fed = Telnet(echo=True).feed(b"1" + (b"\xff" + command) * 3 + b"2")
    assert fed == (b"", [LinkEvent.BREAK, b"2"])


@pytest.mark.parametrize("pieces", [[b"5\r\n6"], [b"5\r", b"\n6"], [b"5\r", b"\0", b"6"]])
def test_enter_is_one_key_however_it_is_spelt(pieces):
    telnet = Telnet(echo=True)
    assert b"".join(keys for piece in pieces for keys in telnet.feed(piece)[1]) == b"5\r6"


def test_a_refusal_is_answered_once():
    assert Telnet(echo=True).feed(b"\xff\xfe\x01" * 3) == (b"\xff\xfc\x01", [LinkEvent.ECHO_OFF])


def test_a_subnegotiation_that_never_ends_is_given_up():
    assert Telnet(echo=True).feed(b"\xff\xfa" + bytes(4096) + b"5")[1] == [b"5"]


@pytest.mark.parametrize("size", [1, 2, 4, 1000])
@pytest.mark.parametrize(
    "opening",
    [b"", b"\xff\xfd\x03\xff\xfb\x21", b"\xff\xfb\x1f\xff\xfa\x1f\0\x50\0\n\xff\xf0\xff\xfe\x01"],
)
@pytest.mark.parametrize(
    "keys", [b"1\xff\xfd\x03", b"\xff\xff1", b"\xff\xfd1", b"\xff\x03", b"\xff\xfa\0" + b"5" * 70]
)
def test_a_raw_stream_loses_a_telnet_opening_and_nothing_else(size, opening, keys):
    feed, stream = TelnetGreetingFilter().feed, opening + keys
    assert b"".join(feed(stream[at : at + size]) for at in range(0, len(stream), size)) == keys
