"""A board's trouble fails a test, and `play` on a pipe."""

import socket
from contextlib import closing

import pexpect
import pytest

from tests.support.boards import DeafBoard, Worker, firmware
from tests.support.command import Visitor, run, wait_until

pytestmark = pytest.mark.slow

PLAX = ("messages.inc", '"YOUR PLAY', '"YOUR PLAX')


class Refuser(Worker):
    """A board in mid-game that has one answer to every key."""

    def __init__(self, wire, answer):
        self._wire, self._answer = wire, answer
        self.start()

    def step(self):
        if self._wire.expect([".", pexpect.TIMEOUT], timeout=0.01) == 0:
            self._wire.send(self._answer)


@pytest.fixture
def failure(pytester, impatient):
    """What pytest says of a test with this body, which must fail at that device."""

    def run_test(device, body='teletype().expect("GAME|PLAY")', options=""):
        pytester.makepyfile(f"def test_it(teletype): {body}")
        result = pytester.runpytest(f"--teletype-device={device}", f"--teletype-options={options}")
        result.assert_outcomes(failed=1)
        [report] = result.reprec.getfailures()
        return report.longreprtext

    return run_test


@pytest.mark.parametrize("body", ['teletype().expect("GAME")', "teletype()"])
def test_an_absent_port_is_named(failure, tmp_path, body):
    assert f"device {tmp_path / 'tty'}: absent" in failure(tmp_path / "tty", body)


def test_a_board_that_is_off(failure, board):
    board.is_on = False
    assert f"device {board.path}: not answering" in failure(board.path)


def test_a_board_that_ignores_ctrl_c(failure, board):
    board.ignores = b"\x03"
    remedy = "does not start over at Ctrl-C; try --device-reset break or dtr or none"
    assert remedy in failure(board.path)


@pytest.mark.parametrize("answer", ["^C\r\nYOUR PLAY? ", "\r\nONE DIGIT ONLY\r\nYOUR PLAY? "])
def test_a_board_that_only_asks_again_at_ctrl_c(failure, cable, answer):
    path, wire = cable()
    refuser = Refuser(wire, answer)
    try:
        assert "does not start over at Ctrl-C" in failure(path)
    finally:
        refuser.close()


def test_a_mismatch_fails_a_test(failure, new_board):
    body = r'teletype().expect(r"\? ")'
    assert "mismatch 1" in failure(new_board(fault=PLAX).path, body, "--device-check")


def test_with_no_reset_a_test_sees_only_the_boards_words(board, teletype):
    tty = teletype("--device", board.path, "--device-reset", "none")
    tty.sendline("5")
    tty.expect_exact("I PLAY 9")
    assert tty.before == "5\r\n........"


def test_play_on_a_pipe_fails_with_no_board():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"socket://127.0.0.1:{unheard.getsockname()[1]}"
        done = run("play", "--device", url, "--cps", 0, keys=b"5\r")
    assert done.returncode == 1
    assert url.encode() in done.stderr


def test_play_on_a_pipe_fails_at_a_mismatch(new_board):
    done = run("play", "--device", new_board(fault=PLAX).path, "--device-check", "--cps", 0)
    assert done.returncode == 1
    assert b"mismatch 1" in done.stderr


@pytest.mark.parametrize("end", ["", "; t.close()"])
def test_a_mismatch_in_the_reply_that_a_test_leaves_unread(failure, tmp_path, end):
    body = f't = teletype(); t.sendline("5"); t.expect("I PLAY"){end}'
    image = firmware(tmp_path, ("messages.inc", '"I PLAY ', '"I PLAY  '))
    with closing(DeafBoard(image)) as board:
        assert "mismatch 1; moves so far: '5'" in failure(board.path, body, "--device-check")


@pytest.mark.parametrize("is_on", [False, True])
def test_the_health_check_needs_no_visitor_to_find_a_dead_board(board, serve, is_on):
    board.is_on = is_on
    daemon = serve("--device", board.path, "--listen", 0, "--cps", 0)
    if is_on:
        wait_until(lambda: board.heard == b"\x03")
    else:
        daemon.await_log("not answering")
    check = run("status", "--check")
    assert (check.returncode, b"is silent" in check.stdout) == (int(not is_on), not is_on)
    if not is_on:
        board.press_reset()
        daemon.await_log("answering again")
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.until()
        assert "I PLAY 5" in visitor.play(1)
    assert run("status", "--check").returncode == 0
