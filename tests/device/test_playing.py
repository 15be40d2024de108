"""One visitor at a board."""

import subprocess

import pytest

from tests.support.boards import SerialServer, firmware
from tests.support.command import (
    TTYHOST,
    Visitor,
    as_ordinary_user,
    on_mame,
    paper_until,
    quick_refusal,
    run,
)
from tests.support.records import ROOT, shared
from tests.support.reference import OPENING, PROMPT, paper_of
from tests.support.rig import Rig
from tests.support.teleprinter import five_level_keys

UNTIDY = "0\r\r4_x\x15 1\r1\r9\r3\r2\r"


def native(keys, **options):
    rig = Rig(**options)
    rig.send(keys)
    printed = rig.read(60)
    assert len(printed) > 400
    return printed


@pytest.mark.parametrize("build", [{}, {"XON": 1, "FORM_FEED": 1}], ids=str)
def test_a_pasted_game_plays_whole_and_prints_as_the_native_one(new_board, build):
    board = new_board(**build)
    done = run("play", "--device", board.path, "--device-check", "--cps", 0, keys=UNTIDY.encode())
    assert (done.stdout, done.stderr) == (native(UNTIDY), b"")
    assert board.heard == b"\x03" + UNTIDY.encode()


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ({"terminal": "asr33"}, b"4_5\r1\r"),
        ({"terminal": "ustty"}, five_level_keys("5\r1\r")),
        ({"no_echo": True}, b"4\b5\r1\r2\r"),
    ],
    ids=["asr33", "ustty", "no echo"],
)
def test_the_visitor_gets_their_own_terminals_codes(board, options, keys):
    [(name, value)] = options.items()
    flags = ["--no-echo"] if name == "no_echo" else ["--terminal", value]
    done = run("play", "--device", board.path, "--cps", 0, *flags, keys=keys + keys[-2:] * 2)
    assert done.stdout == native(keys + keys[-2:] * 2, **options)


def test_a_screen_is_cleared_for_each_board(board, teletype):
    tty = teletype("--device", board.path, "--terminal", "vt100", "--home")
    tty.sendline("5")
    tty.expect_exact(PROMPT)
    tty.expect_exact(PROMPT)
    _, screen = tty.before.split("\x1b[H\x1b[J")
    assert screen.split()[:5] == ["........I", "PLAY", "9", "1", "|"]


def test_a_slow_terminal_loses_nothing_of_a_fast_board(serve, teletype):
    fast = serve("--listen", 0, "--cps", 0)
    tty = teletype("--device", f"socket://{fast.addresses[0]}", "--cps", 1000)
    tty.send("1\r9\r3\r2\r")
    assert "".join(paper_until(tty) for _ in range(5)) == paper_of(native("1\r9\r3\r2\r"))


def test_a_board_that_does_not_echo(new_board):
    done = run("play", "--device", new_board(NO_ECHO=1).path, "--cps", 0, keys=b"1\r9\r3\r2\r")
    assert done.stdout == native("1\r9\r3\r2\r", no_echo=True)


def test_ctrl_c_starts_over_even_in_mid_reply(board, teletype):
    tty = teletype("--device", board.path)
    tty.sendline("5")
    tty.expect_exact("I PLAY")
    tty.sendcontrol("c")
    tty.expect_exact("TIC-")
    assert "TIC-" + paper_until(tty) == OPENING


@pytest.mark.parametrize(
    ("method", "edge"), [("dtr", ("dtr", True)), ("break", ("break_condition", False))]
)
def test_a_wire_starts_it_over(board, cleanup, teletype, method, edge):
    server = cleanup(SerialServer(board.path))
    server.uart.on_change = lambda *change: change == edge and board.press_reset()
    options = ["--device-reset", method, "--device-baud", 300, "--device-frame", "8E1"]
    tty = teletype("--device", server.url, *options)
    for _ in range(2):
        tty.expect_exact("TIC-")
        assert "TIC-" + paper_until(tty) == OPENING
        tty.sendline("5")
        tty.expect_exact("I PLAY 9")
        tty.sendcontrol("c")
    assert (edge[0], not edge[1]) in server.uart.changes
    assert (server.uart.baudrate, server.uart.parity) == (300, "E")
    assert b"\x03" not in board.heard + board.lost


def test_with_no_reset_the_visitor_is_told_and_plays_on(board):
    done = run("play", "--device", board.path, "--device-reset", "none", "--cps", 0, keys=b"5\r")
    assert done.stdout.startswith(b"THE LAST GAME MAY STILL BE ON THE BOARD.")
    assert b"I PLAY 9" in done.stdout
    assert board.heard == b"5\r"


@pytest.mark.parametrize("method", ["ctrl-c", "dtr"])
def test_a_basic_program_is_run_again_for_each_visitor(serve, method):
    basic = serve("--listen", 0, "--cps", 0, "--program", ROOT / "docs/examples/guess.bas")
    options = ["--device", f"socket://{basic.addresses[0]}", "--device-reset", method]
    daemon = serve("--listen", 0, "--cps", 0, "--device-any-key", *options)
    opening = Rig(program=ROOT / "docs/examples/guess.bas").paper()
    for _ in range(2):
        with Visitor(daemon.addresses[0]) as visitor:
            assert visitor.until("GUESS? ") == opening
            visitor.send("101\r")
            visitor.until("LOWER.")
            visitor.send("1/0\r")
            assert "!224" in visitor.until(":")
            assert visitor.until("GUESS? ") == "\n" + opening


def test_pittmans_listing_on_another_ttyhost(serve):
    listing = shared("original/tictactoe.bas")
    basic = serve("--cps", 0, "--program", listing)
    keys = "100\r256\r2+3\rFIVE\r0\r1\r2\r1\r9\r3\r2\r"
    options = ["--device", basic.addresses[0], "--device-check", "--cps", 0]
    done = run("play", *options, keys=keys.encode())
    assert (done.stdout, done.stderr) == (native(keys, program=listing), b"")


@pytest.mark.slow
def test_the_rom_on_mame_as_an_ordinary_user(tmp_path):
    (tmp_path / "game.bin").write_bytes(firmware())
    with on_mame(tmp_path / "game.bin", prefix=as_ordinary_user()) as path:
        command = [*as_ordinary_user(), TTYHOST, "play", "--device", path, "--device-check"]
        with subprocess.Popen([*command, "--cps", "0"], stdin=-1, stdout=-1, stderr=-1) as play:
            while b"TIC-TAC-TOE" not in play.stdout.readline():  # MAME may be slow to start
                pass
            printed, log = play.communicate(UNTIDY.encode(), timeout=60)
    assert native(UNTIDY).endswith(printed)
    assert b"YOU WIN." in printed
    assert b"mismatch" not in log


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--backend device", "needs --device"),
        ("--device x --device-frame 5N1", "7 or 8"),
        ("--device x --cold-start-at 100", "multiple of 256"),
        ("--device x --think 1", "cannot do --think"),
        ("--device x --strategy rath", "--device-check"),
        ("--device socket://127.0.0.1:1 --device-reset break", "rfc2217://"),
        ("--device x --port x", "both a board and a terminal"),
        ("--device-baud 300", "needs --device"),
    ],
)
def test_what_cannot_work_is_refused(arguments, cause):
    assert cause in quick_refusal("serve", *arguments.split(), status=2)


def test_pytest_runs_a_test_against_the_board(board, pytester):
    pytester.makepyfile(
        """
        import pytest

        @pytest.mark.parametrize("backend", ["native", "4004"])
        def test_corner(teletype, backend):
            tty = teletype("--backend", backend)
            tty.expect_exact("YOUR PLAY? ")
            tty.sendline("1")
            tty.expect_exact("I PLAY 5")

        def test_two_at_once(teletype):
            teletype(), teletype()
        """
    )
    options = [f"--teletype-device={board.path}", "--teletype-options=--device-baud 9600"]
    pytester.runpytest_subprocess(*options).assert_outcomes(passed=2, skipped=1)
    assert board.heard.startswith(b"\x031\r\x031\r")
