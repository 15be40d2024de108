"""Every line of the firmware runs in some build, and every branch goes both ways."""

import re

import pytest

from tests.support.firmware import SOURCE, Teletype, listening, received
from tests.support.reference import games
from ttyhost.mcs4 import Emulator
from ttyhost.mcs4.coverage import Coverage

EDITING = "\r\n\n\x01\x11:\b 0 5 5!:x\x7f_\x18" + "1" * 73 + "\b\x15x\r0\r1\r1\r\x03"


@pytest.mark.slow
def test_every_line_and_branch():
    with Coverage() as coverage:
        teletype = Teletype(BAUD=1200)
        teletype.type(EDITING + "1\r9\r3\r2\r\x03")
        for verdict in "I WIN", "CAT":
            game = next(g for g in games() if g["first"] == "X" and verdict in g["paper"])
            assert verdict in teletype.type("".join(f"{x}\r" for x in game["x"]) + "\x03")
        assert Teletype(BAUD=1200, SBC=1, MODEL33=1, SQUEEZED=1).type("Aaz|") == "AAZ!"

        for pins in (
            {"TX_BIT": 3, "TX_MARK": 0, "TX_PORT": 5, "RX_MARK": 1, "RX_PORT": 1},
            {"TX_ROM": 1, "RX_BIT": 1},
            {"RX_BIT": 2, "BAUD": 600},  # a rate at which wait_bit needs all its NOPs
        ):
            assert Emulator(SOURCE, defines=pins).call("transmit")
            wire = listening(**pins)
            wire.send(b"5")
            assert received(wire) == ord("5")

        # A spike; a BREAK; and two characters whose stop bits are late.
        for spaces, code in (
            ([(0, 0.3), (2, 40)], 3),
            ([(0, 1), (2, 40)], 0x01),
            ([(0, 5), (6, 40)], 0x10),
        ):
            wire = listening(BAUD=1200)
            wire.spaces = [[wire.cpu.cycles + at * wire.bit_time for at in pair] for pair in spaces]
            assert received(wire) == code
    report = coverage.report()
    assert re.match(r"(\d+) of \1 lines and (\d+) of \2 branches", report), report
