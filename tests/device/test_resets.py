"""Starting a board over by its button or by a command."""

import shlex
import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

import ttyhost
from tests.device.test_scripts import MOVE, START
from tests.support.boards import DeafBoard
from tests.support.command import TTYHOST, quick_refusal, run
from tests.support.records import ROOT
from ttyhost.cli.verify import verify
from ttyhost.mcs4.asm import assemble

EACH_TOOL = pytest.mark.parametrize(
    "tool", ["verify", *(pytest.param(t, marks=pytest.mark.slow) for t in ("bench", "pytest"))]
)
TEST = """
def test_nim(teletype):
    tty = teletype()
    tty.expect_exact("NIM")
    tty.sendline("2")
    tty.expect_exact("I TAKE 3")
    tty.expect_exact("HOW MANY?")
"""


class RelayBoard(DeafBoard):
    """It starts over when its `relay` file appears."""

    def __init__(self, relay):
        self.relay, self.pulses = relay, 0
        super().__init__(assemble(ROOT / "docs/examples/nim.asm").image)

    def step(self):
        if self.relay.exists():
            self.relay.unlink()
            self.pulses += 1
            self.press_reset()
        super().step()


@pytest.fixture
def nim(pytester):
    pytester.makefile(".tty", test_a=START + MOVE)
    pytester.makepyfile(test_b=TEST)
    with closing(RelayBoard(pytester.path / "relay")) as board:
        yield board


def command_line(tool, board, *options):
    if tool == "pytest":
        ours = f"--teletype-device={board.path}", f"--teletype-options={shlex.join(options)}"
        return [sys.executable, "-m", "pytest", *ours]
    count = ["--count", "1"] * (tool == "bench")
    return [TTYHOST, tool, board.path, "--script", "test_a.tty", *count, *options]


def check_moves(board, tool, resets):
    """One for each reset, but that `bench` may have its count before the last is played."""
    moves = board.heard.count(b"2\r")
    assert board.heard == b"2\r" * moves
    assert 0 < moves <= resets if tool == "bench" else moves == resets == 1 + (tool == "pytest")


@EACH_TOOL
def test_a_person_is_asked_to_press_the_button(nim, tool):
    requests = 0
    command = command_line(tool, nim, "--device-reset", "button")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for row in process.stderr:
            if b"Press RESET" in row:
                requests += 1
                nim.press_reset()
        assert process.wait() == 0, process.stdout.read()
    check_moves(nim, tool, requests)


@EACH_TOOL
def test_a_command_starts_it_over_though_the_banner_comes_before_it_ends(nim, tool):
    command = command_line(tool, nim, "--device-reset-command", "touch relay && sleep 0.2")
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, done.stdout
    check_moves(nim, tool, nim.pulses)


@EACH_TOOL
def test_a_failing_command_fails_each_test(nim, tool):
    command = command_line(tool, nim, "--device-reset-command", "exit 3")
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, nim.heard) == (1, b"")
    assert b"'exit 3' failed with status 3" in done.stdout + done.stderr
    assert tool != "pytest" or b"2 failed" in done.stdout


def test_a_hanging_command_is_ended(nim, monkeypatch):
    monkeypatch.setattr("ttyhost.farend.relay.LONGEST_COMMAND", 0.2)
    done = CliRunner().invoke(verify, [nim.path, "--device-reset-command", "sleep 600; true"])
    assert "did not end within 0.2 seconds" in str(done.exception)


def test_a_script_may_not_name_a_command(nim, pytester):
    pytester.makefile(".tty", test_a="# options: --device-reset-command 'touch relay'\n" + START)
    done = run("verify", nim.path, "--script", "test_a.tty")
    assert (done.returncode, nim.pulses) == (2, 0)
    assert b"--device-reset-command" in done.stderr


NAMED = {"device": "x", "device-reset-command": "true"}


@pytest.mark.parametrize(
    "settings", [NAMED, {"line": [{"pty": True, **NAMED}]}, {"menu": [{"title": "A", **NAMED}]}]
)
def test_settings_may_not_name_a_command(settings):
    with pytest.raises(ttyhost.TtyhostError, match="device-reset-command"):
        ttyhost.Host(settings)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("serve --device x --device-reset button", "give --device-reset none"),
        ("verify x --device-reset dtr --device-reset-command true", "leave out either"),
        ("verify --backend native --device-reset-command true", "needs a DEVICE"),
        ("bench x --echo --device-reset-command true", "nothing to start over"),
    ],
)
def test_what_cannot_work_is_refused(arguments, cause):
    assert cause in quick_refusal(*arguments.split(), status=2)
