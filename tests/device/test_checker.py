"""--device-check."""

import json
import random

import pexpect
import pytest

from tests.support.command import Visitor, run
from tests.support.firmware import Teletype
from tests.support.rig import wiring
from tests.support.slow import first
from ttyhost.backends.device.checker import Checker


def new_checker(report=lambda _: None):
    return Checker(wiring(), None, report)


def follow(board, keys, spoil=lambda text: text):
    def codes(text):
        return spoil(text.replace("\r\n", "\n")).replace("\n", "\r\n").encode()

    reports = []
    checker = new_checker(reports.append)
    checker.heard(codes(board.opening), is_opening=True)
    for key in keys:
        checker.interrupted() if key == "\x03" else checker.typed(key)
        for code in codes(board.type(key)):
            checker.heard(bytes([code]))
    return checker, reports


@pytest.mark.parametrize(
    "build", first(1, [{}, {"SQUEEZED": 1}, {"MODEL33": 1}, {"NO_ECHO": 1}]), ids=str
)
def test_untidy_play_raises_no_false_alarm(build):
    pieces = [f"{square}\r" for square in range(1, 10)] * 8 + [*"\r 0x-_\b\x7f\x15\x18", "10\r"]
    keys = "".join(random.Random(1).choices([*pieces, "1\x03"], k=200))
    checker, reports = follow(Teletype(**build), keys)
    assert not reports
    assert checker.results.total() > 7


def test_each_games_first_difference_is_reported_and_the_next_game_is_followed():
    keys = "5\r5\r1\r2\r" * 2 + "1\r9\r3\r2\r"
    checker, reports = follow(Teletype(), keys, lambda t: t.replace("O\nYOUR", "Q\nYOUR"))
    assert [report.partition("; expected")[0] for report in reports] == [
        "mismatch 1; moves so far: '5'",
        "mismatch 2; moves so far: '5'",
    ]
    assert (checker.results, checker.is_in_doubt) == ({"X": 1}, False)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text.replace(" 9\nY", " 8\nY"),
        lambda text: text.replace("NEW GAME", "NEW GANE"),
        lambda text: text.replace("PLAY? ", "PLAX? "),
        lambda text: text.replace("PLAY? ", "PLAY: "),
        lambda text: text.replace("PLAY? ", "PLAY?"),
        lambda text: text.replace("PLAY? ", "PLAY"),
        lambda text: "WHAT? ",
        lambda text: text.replace("GAME.\n", "GAME.\n.........I PLAY 5\n\n").replace(" 5 ", " O "),
    ],
    ids=[
        "its board",
        "its words",
        "its prompt",
        "its question mark",
        "no blank",
        "no question mark",
        "no game",
        "who starts",
    ],
)
def test_a_first_game_that_begins_wrongly_is_a_difference(spoil):
    checker, [report] = follow(Teletype(), "5\r1\r", spoil)
    assert "moves so far: none" in report
    assert (checker.checked, checker.unchecked) == (1, 0)


@pytest.mark.parametrize(
    ("keys", "lost", "counts"),
    [("", "YOUR PLAY? ", (0, 1)), ("1\r", "YOUR PLAY? ", (0, 1)), ("1\r", " ", (1, 0))],
)
def test_a_game_in_which_the_board_falls_silent_is_counted(keys, lost, counts):
    board = Teletype()
    checker = new_checker()
    paper = board.opening
    for key in keys:
        checker.heard(paper.encode(), is_opening="NEW GAME" in paper)
        checker.typed(key)
        paper = board.type(key)
    checker.heard(paper.removesuffix(lost).encode(), is_opening="NEW GAME" in paper)
    checker.fell_silent()
    assert (checker.mismatches, checker.unchecked) == counts


def test_a_game_that_cannot_be_followed_is_counted_and_the_next_is_checked():
    board = Teletype()
    checker, reports = follow(board, "1\r")
    checker.lose_track()
    for key in "9\r3\r2\r" + "1\r2\r3\r4\r":
        checker.typed(key)
        checker.heard(board.type(key).encode())
    assert (checker.checked, checker.unchecked, reports) == (1, 1, [])


def test_an_echo_that_comes_after_enter_is_no_difference():
    board = Teletype()
    checker, reports = follow(board, "")
    for entry in "1\r", "9\r", "3\r", "2\r":
        for key in entry:
            checker.typed(key)
        checker.heard("".join(map(board.type, entry)).encode())
    assert (checker.checked, checker.unchecked, reports) == (1, 0, [])


def test_enter_waits_for_a_first_echo_that_is_half_a_second_late(cable, teletype):
    (path, wire), board = cable(), Teletype()
    tty = teletype("--device", path, "--device-check", "--device-baud", 9600)
    wire.expect_exact("\x03")
    wire.send(board.opening)
    tty.sendline("1")
    wire.expect_exact("1")
    assert wire.expect(["\r", pexpect.TIMEOUT], timeout=0.5) == 1
    wire.send(board.type("1"))
    wire.expect_exact("\r")
    wire.send(board.type("\r"))
    tty.expect(r"(?s)I PLAY 5.*YOUR PLAY\? ")


@pytest.mark.parametrize(
    ("fault", "options", "counts"),
    first(
        2,
        [
            (None, [], [None, None, None]),
            (None, ["--device-check"], [0, 1, 0]),
            (None, ["--device-check", "--device-reset", "none"], [0, 0, 1]),
            (("messages.inc", '"YOUR PLAY', '"YOUR PLAX'), ["--device-check"], [2, 2, 0]),
        ],
    ),
    ids=["no check", "sound", "not started over", "YOUR PLAX"],
)
def test_status_counts_the_games(new_board, serve, fault, options, counts):
    daemon = serve("--device", new_board(fault=fault).path, *options, "--listen", 0, "--cps", 0)
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.send("1\r9\r3\r2\r")
        visitor.until("YOU WIN.")
        visitor.until("? ")
        board = json.loads(run("status", "--json").stdout)["lines"][0]["board"]
    assert [board["mismatches"], board["checked"], board["unchecked"]] == counts
    assert board["state"] == ("mismatched" if fault else "up")


def test_a_reload_that_changes_the_line_does_not_forget_a_mismatch(new_board, serve, tmp_path):
    board = new_board(fault=("messages.inc", '"YOUR PLAY', '"YOUR PLAX'))
    line = f'[[line]]\nlisten = 0\ncps = 0\ndevice = "{board.path}"\ndevice-check = true\n'
    (settings := tmp_path / "a.toml").write_text(line)
    daemon = serve("--config", settings)
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.send("1\r")
        visitor.until("I PLAY")
    settings.write_text(line + 'welcome = "HELLO"')
    assert b"serving" in run("reload").stdout
    assert b"is mismatched" in run("status", "--check").stdout


def test_a_planted_fault_is_logged_and_the_visitor_plays_on(new_board, serve):
    compare = "                     ; SCORE - BEST"  # a borrow going in makes a tie count as less
    board = new_board(fault=("strategy.inc", "clc" + compare, "stc" + compare))
    daemon = serve("--device", board.path, "--device-check", "--listen", 0, "--cps", 0)
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.until()
        assert "I PLAY 1" in visitor.play(5)
        assert "I WIN." in visitor.play(9, 8, 6)
    daemon.await_log("game over, O won")
    [line] = [line for line in daemon.log.splitlines() if "mismatch" in line]
    assert r"moves so far: '5'; expected '5\n........I PLAY 9" in line
    assert r"received '5\n........I PLAY 1" in line
