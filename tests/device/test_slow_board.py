"""Lines piped to a board that is deaf for a while after each CR."""

import os
import select
import time
import tty

import pytest

from tests.support.boards import Worker
from tests.support.command import run

pytestmark = pytest.mark.slow


class SlowBoard(Worker):
    """It echoes, and after CR prints `before`, is busy for 1.4 s, and prints `after`."""

    before_later = None  # in place of `before`, after the banner's
    delay_of_reset = 0

    def __init__(self, before, after, *, is_deaf=True, starts_slowly=False):
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.path = os.ttyname(self._slave)
        self.entries, self._entry = [], b""
        self._before, self._after = before, after
        self._is_deaf, self._starts_slowly = is_deaf, starts_slowly
        self.start()

    def step(self):
        if not select.select([self._master], [], [], 0.01)[0]:
            return
        key = os.read(self._master, 1)
        if key == b"\x03":
            time.sleep(self.delay_of_reset)
            os.write(self._master, b"\r\nREADY\r\n" + (self._before[2:] or b"> "))
            if self._starts_slowly:
                self._work()
        elif key == b"\r":
            self.entries.append(self._entry.decode())
            self._entry = b""
            os.write(self._master, self.before_later or self._before)
            self._work()
            os.write(self._master, self._after)
        else:
            self._entry += key
            os.write(self._master, key)

    def _work(self):
        time.sleep(1.4)
        while self._is_deaf and select.select([self._master], [], [], 0)[0]:
            os.read(self._master, 100)

    def close(self):
        super().close()
        os.close(self._master)
        os.close(self._slave)


def play(board, keys=b"12\n34\n56\n"):
    return run("play", "--device", board.path, "--cps", 0, keys=keys)


@pytest.mark.parametrize(
    ("before", "after", "is_deaf"),
    [
        (b"\r\n", b"NOT 3 OR 5\r\n> ", True),
        (b"\r\n", b"OK\r\n? ", True),
        (b"\r\n? ", b"", True),
        (b"\r\n", b"OK\r\n> ", False),
    ],
    ids=["late reply", "late question", "early question", "stalled"],
)
def test_each_key_arrives_once(cleanup, before, after, is_deaf):
    board = cleanup(SlowBoard(before, after, is_deaf=is_deaf))
    done = play(board)
    # With no late reply to show that the link is up, a space is typed to find out.
    entries = board.entries if after else [entry.strip() for entry in board.entries]
    assert (entries, done.returncode, done.stderr) == (["12", "34", "56"], 0, b"")


def test_a_late_reply_that_may_be_the_echo_fails_the_run(cleanup):
    done = play(cleanup(SlowBoard(b"\r\n", b"300\r\n> ")), b"12\n34\n")
    assert done.returncode == 1
    assert b"may have missed '3'" in done.stderr


def test_keys_lost_before_the_first_echo_fail_the_run(cleanup):
    done = play(cleanup(SlowBoard(b"\r\n? ", b"", starts_slowly=True)), b"123456789\n12\n")
    assert done.returncode == 1
    assert b"may have missed '1" in done.stderr


def test_keys_fail_the_run_even_if_every_one_would_be_lost(cleanup):
    done = play(cleanup(SlowBoard(b"\r\n", b"")), b"\n1\n2\n3\n")
    assert (done.returncode, b"may have missed '1'" in done.stderr) == (1, True)


def test_a_board_may_ask_with_another_prompt_than_its_first(cleanup):
    board = cleanup(SlowBoard(b"\r\n? ", b"", is_deaf=False))
    board.before_later = b"\r\nNEXT MOVE: "
    assert (play(board, b"1\n2\n").returncode, board.entries) == (0, ["1", "2"])


def test_a_pause_after_a_colon_does_not_end_a_reply(cleanup):
    board = cleanup(SlowBoard(b"\r\n? ", b"5\r\n? "))
    board.before_later = b"\r\nMY MOVE: "
    assert b"MY MOVE: 5" in play(board, b"1\n").stdout


def test_a_script_passes_on_a_board_that_is_slow_to_answer_each_reset(cleanup, tmp_path):
    board = cleanup(SlowBoard(b"\r\n? ", b"", is_deaf=False))
    board.delay_of_reset = 1.4
    (script := tmp_path / "a.tty").write_text("< READY\n< ? \\\n> 1\n< ? \\\n")
    done = run("verify", board.path, "--script", script, "--device-reset", "ctrl-c", "--timeout", 4)
    assert (done.returncode, board.entries) == (0, ["1"]), done.stdout
