"""Several visitors at one board, and a board that fails."""

import json
import os
import select
import socket
import tty
from contextlib import suppress

import pexpect
import pytest

import ttyhost
from tests.support.boards import Worker
from tests.support.command import Visitor, connect, paper_until, run, wait_until
from tests.support.reference import OPENING, PROMPT
from ttyhost.backends.device import operator, queue
from ttyhost.backends.device.queue import NOT_ANSWERING
from ttyhost.testing.teletype import _TestHost

pytestmark = pytest.mark.slow

IN_USE = "THE BOARD IS IN USE. YOU ARE NUMBER {} IN THE QUEUE.\n"


@pytest.fixture
def call(cleanup):
    return lambda address: cleanup(Visitor(address))


@pytest.fixture
def teletype(teletype, monkeypatch):
    """A visitor's, who is told of trouble and outlasts it, on a host that can be made impatient."""
    monkeypatch.setattr(_TestHost, "hear", lambda *_: None)
    monkeypatch.setattr("ttyhost.testing.teletype._audience", lambda plan: plan.config.audience)
    return teletype


def sit_down(visitor):
    visitor.until()
    visitor.play(0)
    return visitor


def test_visitors_take_turns_and_see_nothing_of_each_other(board, serve, call):
    daemon = serve("--device", board.path, "--listen", 0, "--listen", 0, "--cps", 0, lines=2)
    first = call(daemon.addresses[0])
    assert first.until() == OPENING
    first.play(0)
    second = call(daemon.addresses[1])
    assert second.until("\n") == IN_USE.format(1)
    second.send(" ")
    third = call(daemon.addresses[0])
    assert third.until("\n") == IN_USE.format(2)
    third.send("1\r")
    first.send("5\r")
    first.until("...")
    first.close()
    assert second.until() == OPENING
    assert third.until("\n") == "YOU ARE NUMBER 1 IN THE QUEUE.\n"
    second.send("7")
    second.close()
    assert third.until("I PLAY 5") == OPENING + "1\n........I PLAY 5"


@pytest.mark.parametrize("keys", ["", "5\r"])
def test_one_who_hangs_up_leaves_the_queue(board, serve, call, keys):
    address = serve("--device", board.path, "--listen", 0, "--cps", 0).addresses[0]
    sit_down(call(address))
    quitter = call(address)
    quitter.until("QUEUE.\r\n")
    stayer = call(address)
    stayer.until("NUMBER 2")
    quitter.send(keys)
    quitter.close()
    stayer.until("NUMBER 1")


def test_a_script_keeps_its_place_and_a_wait_is_not_idleness(board, serve, call):
    options = ["--listen", 0, "--cps", 0, "--idle", 0.5]
    address = serve("--device", board.path, *options).addresses[0]
    holder = sit_down(call(address))
    with connect(address) as script, script.makefile("rb", buffering=0) as paper:
        script.sendall(b"1\n9\n3\n2\n")
        script.shutdown(socket.SHUT_WR)
        assert b"IN USE" in paper.readline()
        while not select.select([script], [], [], 0.1)[0]:  # until its first probe
            holder.play(0)
        holder.close()
        assert b"YOU WIN." in paper.read()


def test_a_turn_ends_only_while_others_wait(board, serve, call):
    address = serve("--device", board.path, "--listen", 0, "--cps", 0, "--turn", 0.3).addresses[0]
    (first := call(address)).until()
    assert "YOU WIN." in first.play(1, 9, 3, 2)
    second = call(address)
    assert "YOUR TURN IS OVER" in first.until("TRY AGAIN.\r\n")
    assert second.until() == IN_USE.format(1) + OPENING
    second.close()
    first.send("x\r")
    assert first.until().endswith(OPENING)
    assert json.loads(run("status", "--json").stdout)["lines"][0]["faults"] == 0


def test_an_untouched_fixed_line_does_not_hold_the_board(board, serve, cable, call):
    (path, teletype), (other_path, other) = cable(), cable()
    lines = ["--port", path, "--port", other_path, "--listen", 0]
    daemon = serve("--device", board.path, *lines, "--terminal", "glass", "--cps", 0, lines=3)
    assert teletype.until() == other.until() == OPENING
    caller = call(daemon.addresses[2])
    assert caller.until() == OPENING
    caller.play(0)
    teletype.send("5\r")
    assert teletype.until("QUEUE.\r\n") == "\n" + IN_USE.format(1)
    caller.close()
    assert teletype.until("I PLAY 9") == OPENING + "5\n........I PLAY 9"
    assert call(daemon.addresses[2]).until("\n") == IN_USE.format(1)


def test_a_caller_who_presses_no_key_gives_way_to_the_teletype(board, serve, cable, call):
    path, teletype = cable()
    lines = ["--port", path, "--telnet", 0, "--terminal", "glass", "--cps", 0]
    daemon = serve("--device", board.path, *lines, lines=2)
    teletype.until()
    (caller := call(daemon.addresses[1])).until()
    teletype.send("5\r")
    assert "IN USE" not in teletype.until("I PLAY 9")
    caller.send("1")
    caller.until("NUMBER 1 IN THE QUEUE")


def test_a_reload_keeps_one_queue_for_a_symlink_that_came_late(board, serve, call, tmp_path):
    settings = 'cps = 0\ndevice = "tty"\n[[line]]\nlisten = 0\n[[line]]\npty = "other"\n'
    (tmp_path / "a.toml").write_text(settings)
    daemon = serve("--config", tmp_path / "a.toml", "--control", tmp_path / "c", lines=2)
    (tmp_path / "tty").symlink_to(board.path)
    holder = sit_down(call(daemon.addresses[0]))
    (tmp_path / "a.toml").write_text(settings.replace("other", "moved"))
    assert run("reload", "--control", tmp_path / "c").returncode == 0
    (waiter := call(tmp_path / "moved")).send("1\r")
    waiter.until("NUMBER 1 IN THE QUEUE")
    holder.close()
    waiter.until("I PLAY 5")


@pytest.mark.parametrize("key", "9\r")
@pytest.mark.parametrize("is_missed", [False, True], ids=["stalled", "missed"])
def test_a_key_is_typed_again_only_if_it_was_missed(cable, teletype, monkeypatch, key, is_missed):
    monkeypatch.setattr(operator, "NO_ANSWER", 2.3)
    monkeypatch.setattr(operator, "SLOW_ANSWER", 2)
    path, board = cable()
    tty = teletype("--device", path)
    board.expect_exact("\x03")
    board.send(OPENING.replace("\n", "\r\n"))
    tty.send("0" + key + "7")
    board.expect_exact("0")
    board.send("0")
    board.expect_exact(key + " ")
    if is_missed:
        board.send(" ")
        board.expect_exact(key)
    board.send(key.replace("\r", "\r\n? "))
    board.expect_exact("7")
    assert board.before == b""


def test_the_queue_has_an_end(board, teletype, call, monkeypatch):
    monkeypatch.setattr(queue, "LONGEST_QUEUE", 1)
    tty = teletype("--device", board.path)
    tty.expect_exact(PROMPT)
    tty.sendline("0")
    tty.expect_exact(PROMPT)
    address = "{}:{}".format(*tty.socket.getpeername())
    call(address).until("NUMBER 1")
    assert "QUEUE IS FULL" in call(address).until("TRY AGAIN.")


def test_lines_that_share_a_board_must_agree_on_it():
    lines = [{"listen": 0, "device-baud": 300}, {"listen": 0}]
    with pytest.raises(ttyhost.TtyhostError, match="differ in --device-baud"):
        ttyhost.Host({"device": "x", "line": lines})


@pytest.mark.parametrize("when", ["before the visit", "in mid-game"])
def test_a_board_that_is_switched_off_and_on(board, teletype, impatient, caplog, when):
    board.is_on = when == "in mid-game"
    tty = teletype("--device", board.path)
    if board.is_on:
        tty.expect_exact(PROMPT)
        board.is_on = False
        tty.sendline("5")
    assert paper_until(tty, "DOES.\r\n").lstrip("\n") == NOT_ANSWERING + "\n"
    wait_until(lambda: board.lost.count(b"\x03") > 3)
    board.press_reset()
    assert paper_until(tty) == OPENING
    tty.sendline("1")
    tty.expect_exact("I PLAY 5")
    assert [message.split(": ")[1][:13] for message in caplog.messages] == [
        "not answering",
        "answering aga",
    ]


def test_a_board_that_ignores_ctrl_c_is_logged_once_and_its_button_starts_a_game(
    new_board, teletype, impatient, caplog
):
    board = new_board()
    board.ignores = b"\x03"
    tty = teletype("--device", board.path)
    assert paper_until(tty, "DOES.\r\n") == NOT_ANSWERING + "\n"
    wait_until(lambda: board.heard.count(b"\r") > 1)
    board.press_reset()
    assert paper_until(tty, "7 | 8 | 9").startswith("TIC-TAC-TOE")
    [message] = caplog.messages
    assert "does not start over at Ctrl-C" in message


def test_a_board_that_stops_in_mid_reply_is_silent_and_not_wrong(
    cable, teletype, monkeypatch, caplog
):
    monkeypatch.setattr(operator, "LONGEST_THOUGHT", 0.3)
    path, board = cable()
    tty = teletype("--device", path, "--device-check")
    board.send(OPENING)
    tty.sendline("")
    board.expect_exact("\r")
    board.send("\n")
    tty.expect_exact(NOT_ANSWERING)
    [message] = caplog.messages
    assert "not answering" in message


def test_a_reply_that_the_board_was_still_thinking_of_is_not_shown(cable, teletype):
    path, board = cable()
    tty = teletype("--device", path)
    board.expect_exact("\x03")
    board.send("...I PLAY 5\n\nYOUR PLAY? ")
    board.expect_exact("\x03")
    board.send("\nANOTHER BANNER\nYOUR PLAY? ")
    assert paper_until(tty) == "ANOTHER BANNER\nYOUR PLAY? "


def test_a_pause_in_the_first_banner_loses_no_key(cable, teletype, monkeypatch):
    monkeypatch.setattr(operator, "LULL", 0.01)
    path, board = cable()
    tty = teletype("--device", path)
    tty.send("1")
    board.expect_exact("\x03")
    board.send((opening := OPENING.replace("\n", "\r\n"))[:120])
    assert board.expect([".", pexpect.TIMEOUT], timeout=0.7) == 1
    board.send(opening[120:])
    board.expect_exact("1")


def test_with_no_reset_a_half_typed_entry_is_erased(board, serve, call):
    daemon = serve("--device", board.path, "--device-reset", "none", "--listen", 0, "--cps", 0)
    with call(daemon.addresses[0]) as first:
        first.send("7")
        first.until("? 7")
    assert "I PLAY 5" in call(daemon.addresses[0]).play(1)


def test_a_board_that_is_unplugged_troubles_no_other_line(new_board, serve, call, tmp_path):
    (tmp_path / "a.toml").write_text(
        'cps = 0\n[[line]]\nlisten = 0\ndevice = "tty"\n[[line]]\nlisten = 0'
    )
    daemon = serve("--config", tmp_path / "a.toml", lines=2)
    visitor, neighbour = map(call, daemon.addresses)
    neighbour.until()
    for move in (1, 9):
        assert visitor.until("DOES.\r\n").lstrip("\n") == NOT_ANSWERING + "\n"
        assert "I PLAY" in neighbour.play(move)
        (tmp_path / "tty").symlink_to((board := new_board()).path)
        assert visitor.until() == OPENING
        assert "I PLAY 9" in visitor.play(5)
        (tmp_path / "tty").unlink()
        board.close()
    daemon.await_log("lost", 2)
    assert (daemon.log.count("absent"), daemon.log.count("back again")) == (1, 1)


class Babbler(Worker):
    def __init__(self):
        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        os.set_blocking(self.master, False)
        self.sent = 0
        self.start()

    def step(self):
        with suppress(BlockingIOError):
            if select.select([], [self.master], [], 0.01)[1]:
                self.sent += os.write(self.master, b"BLAH " * 200)


@pytest.mark.slow
def test_a_board_that_babbles_costs_bounded_memory_and_is_still_shared(serve, cleanup, call):
    babbler = cleanup(Babbler())
    daemon = serve("--device", os.ttyname(babbler.slave), "--listen", 0, "--cps", 100)
    (first := call(daemon.addresses[0])).until("BLAH")
    daemon.await_log("prints without end")
    before, sent = daemon.status("VmRSS"), babbler.sent
    wait_until(lambda: babbler.sent > sent + 600_000)
    assert daemon.status("VmRSS") - before < 400
    second = call(daemon.addresses[0])
    first.close()
    second.until("BLAH")
    assert daemon.log.count("prints without end") <= 2
