"""Under `serve` a visitor can only play. The board is another daemon's Tiny BASIC, on a pty."""

import random

import pytest

from tests.support.command import Visitor
from tests.support.records import ROOT, shared
from tests.support.rig import Rig
from tests.support.slow import first

ENTRIES = [
    *["USR(280,3000,65)*0", "USR(265,63,63)+USR(265,32,32)+1/0", "1 END", "?", "CLEAR", "1,2"],
    *["", "0", "100", "210", "512", "65541", "9" * 80, "4_", "7\x18", "\x1b[A"],
]


@pytest.fixture(params=["ours", "Pittman's"])
def listing(request):
    ours = request.param == "ours"
    return ROOT / "firmware/tictactoe.bas" if ours else shared("original/tictactoe.bas")


@pytest.fixture
def basic(serve):
    """Starts a board that keeps its program when its port is closed. Gives its path."""

    def start(listing, *options):
        return serve("--cps", 0, "--idle", 0, "--program", listing, *options).addresses[0]

    return start


def host(serve, path, *options):
    return serve("--device", path, "--device-baud", 115200, "--listen", 0, "--cps", 0, *options)


def finish_game(visitor):
    visitor.send("".join(f"{square}\r" for square in range(1, 10)))
    visitor.expect(["WIN", "CAT'S"])


@pytest.mark.parametrize("reset", first(1, ["ctrl-c", "none"]))
def test_no_keys_stop_or_change_the_program(serve, basic, listing, reset):
    path = basic(listing, "--terminal", "tvt", "--columns", 72)  # so `_` erases, as in the original
    daemon = host(serve, path, "--device-reset", reset, "--cold-start-at", 256)
    chance = random.Random(23)
    noise = [chr(code) for code in range(128) if chr(code) not in "\x03\x04\x11\x13\x1b"]
    entries = ENTRIES + ["".join(chance.choices(noise, k=8)) for _ in range(16)]
    chance.shuffle(entries)
    for turn in entries[:16], entries[16:]:
        with Visitor(daemon.addresses[0]) as visitor:
            visitor.until("? ")
            visitor.send("".join(f"{entry}\r" for entry in turn) + "31415\r")
            assert "\n:" not in visitor.until("31415\r\nPLEASE TYPE A NUMBER")
            finish_game(visitor)
    daemon.process.terminate()
    daemon.process.wait()
    original = Rig(program=listing, type=("",), terminal="tvt", columns=72)
    original.send("LIST\r")
    program = original.paper().partition("LIST\n")[2].removesuffix(":")
    assert len(program) > 2000
    with Visitor(path) as console:
        console.send("\x03")
        console.until("\n:")
        console.send("LIST\r")
        console.until("LIST\r\n")
        assert console.until("\n:") == program + ":"


def test_a_board_found_at_basics_prompt_is_run_and_loses_no_line(serve, basic):
    path = basic(ROOT / "firmware/tictactoe.bas", "--type", "")
    with Visitor(host(serve, path, "--device-reset", "none").addresses[0]) as visitor:
        visitor.send("210\r1\r")
        assert "YOUR PLAY? 210\nPLEASE TYPE" in visitor.until("I PLAY 5")


@pytest.mark.parametrize("reset", ["ctrl-c", "none"])
@pytest.mark.parametrize("is_given", [True, False])
def test_the_cold_start_is_the_operators_to_give(serve, reset, is_given):
    path = serve("--cps", 0, "--cold-start").addresses[0]
    daemon = host(serve, path, "--device-reset", reset, *["--cold-start-at", 256] * is_given)
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.send("512\r1\r")
        if is_given:
            paper = visitor.until("I PLAY 5")
            assert "512\nPLEASE TYPE" in paper
            assert "THAT IS 0100 IN HEX" in paper or reset == "none"  # there, before the visit
        else:
            assert "THANKS" not in visitor.until("NOT ANSWERING")
            daemon.await_log("with --cold-start-at")
