"""Scripts on a wire, at a board that is deaf while it prints."""

from contextlib import closing

import pytest
from click.testing import CliRunner

from tests.support.boards import DeafBoard, SerialServer
from tests.support.command import run
from tests.support.records import ROOT
from ttyhost.cli.verify import verify
from ttyhost.mcs4.asm import assemble

START = "# options: --rom nim.asm\n< NIM\n< OOOOOOOOOOOOO\n< HOW MANY?\n"
MOVE = "> 2\n# The best reply.\n< I TAKE 3\n< OOOOOOOO\n< HOW MANY?\n"


@pytest.fixture
def nim():
    with closing(DeafBoard(assemble(ROOT / "docs/examples/nim.asm").image)) as board:
        yield board


def test_pytest_starts_the_board_over_for_each_script(pytester, nim):
    pytester.makefile(".tty", test_a=START + MOVE, test_b=START + MOVE, test_c=START + "> 2\n< NO")
    pytester.runpytest(f"--teletype-device={nim.path}").assert_outcomes(passed=2, failed=1)
    assert nim.heard == b"\x032\r" * 3


@pytest.mark.parametrize("how", ["ctrl-c", "break", "dtr"])
def test_a_reset_brings_the_opening_at_the_scripts_speed(tmp_path, nim, how):
    (script := tmp_path / "a.tty").write_text("# options: --rom-baud 1200\n" + START + MOVE)
    release = {"break": ("break_condition", False), "dtr": ("dtr", True)}.get(how)
    with closing(SerialServer(nim.path)) as server:
        uart = server.uart

        def on_change(name, value):
            if (name, value) == release and (name, not value) in uart.changes:
                nim.press_reset()

        uart.on_change = on_change
        done = run("verify", server.url, "--script", script, "--device-reset", how)
    assert done.stdout.startswith(b"PASS: 2 replies of 2")
    assert (uart.baudrate, b"\x03" in nim.heard) == (1200, how == "ctrl-c")


def test_a_board_that_ignores_the_reset_fails(tmp_path, nim):
    (script := tmp_path / "a.tty").write_text(START + MOVE)
    nim.ignores = b"\x03"
    done = run("verify", nim.path, "--script", script, "--device-reset", "ctrl-c", "--timeout", 0.5)
    assert (done.returncode, done.stdout[:8]) == (1, b"Silence:")


@pytest.mark.slow
def test_update_rewrites_from_a_board_and_not_from_a_dead_one(tmp_path, nim, monkeypatch):
    monkeypatch.setattr("ttyhost.hil.runner.SILENT_START", 0.3)
    (script := tmp_path / "a.tty").write_text(START + MOVE.replace("TAKE 3", "PASS"))
    for status, timeout in (0, "10"), (1, "0.3"):
        options = [nim.path, "--script", str(script), "--update", "--timeout", timeout]
        done = CliRunner().invoke(verify, options)
        assert (done.exit_code, script.read_text()) == (status, START + MOVE[:-1] + " \\\n")
        nim.is_on = False
