"""`serve --check` and `status --check` pass only if a visitor would find the exhibit working."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import pexpect
import pytest

from tests.support import roms
from tests.support.command import TTYHOST, Visitor, as_ordinary_user, refusal, run, wait_until
from ttyhost.config.planning import Planner
from ttyhost.config.settings import Settings
from ttyhost.daemon import check

ASKS = "10 INPUT A\n20 IF A=1 GOTO 99\n30 END"


@pytest.fixture
def exhibit(tmp_path):
    def write(program, *choices):
        (tmp_path / "a.bas").write_text(program)
        menu = ", ".join(['{ title = "QUIZ", program = "a.bas", locked = true }', *choices])
        (path := tmp_path / "a.toml").write_text(
            f'[[line]]\nname = "hall"\nlisten = 0\ncps = 0\nmenu = [{menu}]'
        )
        return path

    return write


def health():
    done = run("status", "--check")
    assert done.returncode == (not done.stdout.startswith(b"UP"))
    return done.stdout.decode()


def test_check_runs_each_choice_and_touches_no_board_or_recording(exhibit, tmp_path):
    rom = roms.build(tmp_path, roms.ECHO)
    (tmp_path / "pins").write_text("kept")
    path = exhibit(
        ASKS,
        f'{{ title = "ROM", rom = "{rom}", board = "sbc", vcd = "pins", trace = "steps" }}',
        '{ title = "GAME", backend = "4004", real-time = true }',
        '{ title = "BOARD", device = "absent" }',
    )
    done = run("serve", "--check", "--config", path)
    assert done.returncode == 0, done.stderr
    ran = re.findall(rb"hall, choice '(\w+)': ran .*, to its first prompt", done.stderr)
    assert ran == [b"QUIZ", b"ROM", b"GAME"]
    assert (tmp_path / "pins").read_text() == "kept"
    assert not (tmp_path / "steps").exists()


def test_check_fails_at_a_locked_programs_stop(exhibit):
    message = refusal("serve", "--check", "--config", exhibit("10 PRINT 1\n20 GOTO 99"), status=2)
    assert re.search("hall, choice 'QUIZ': .* AT 20", message)


def test_check_fails_at_a_roms_fault(tmp_path):
    (rom := tmp_path / "a.bin").write_bytes(b"\xff")
    assert "tcp1: " in refusal("serve", "--check", "--listen", 0, "--rom", rom, status=2)


@pytest.mark.parametrize(
    ("program", "locked", "outcome"),
    [
        ("10 GOTO 10", True, "had not asked for a key"),
        ("10 PRINT 1\n20 GOTO 10", True, "had not asked for a key"),
        ("10 PRINT 1\n20 END", True, "to its end"),
        ("10 GOTO 99", False, r"to its first prompt \(.* AT 10"),
    ],
)
def test_check_says_how_far_a_program_got(tmp_path, monkeypatch, program, locked, outcome):
    monkeypatch.setattr(check, "LONGEST_TRIAL", 0.2)
    (path := tmp_path / "a.bas").write_text(program)
    line = {"listen": 0, "program": str(path), "locked": locked}
    settings = Settings.from_mapping({"line": [line]})
    assert re.search(outcome, check.check(settings, Planner(settings).plan_all()))


def test_a_stop_is_a_trouble_until_a_sound_run_or_a_mended_program(serve, exhibit):
    def answer(entry):
        with Visitor(daemon.addresses[0]) as visitor:
            visitor.until("WHICH? ")
            visitor.send(f"1\r{entry}\r")
            visitor.until("WHICH? ")
        return health()

    daemon = serve("--config", exhibit(ASKS))
    assert re.match("TROUBLE: QUIZ has stopped: .* AT 20", answer(1))
    assert answer(2).startswith("UP")
    assert answer(1).startswith("TROUBLE")
    run("reload")
    assert health().startswith("UP")
    assert answer(1).startswith("TROUBLE")
    exhibit(ASKS.replace("99", "30"))
    run("reload")
    assert health().startswith("UP")


def test_a_roms_fault_is_a_trouble_until_a_sound_run_goes_as_far(serve, tmp_path):
    odd_keys_crash = "again: jms get\n ld r3\n rar\n jcn c, crash\n jms put\n jun again\n"
    rom = roms.build(tmp_path, odd_keys_crash + "crash: jun 0xFF0\n")
    daemon = serve("--listen", 0, "--cps", 0, "--rom", rom, "--board", "sbc", "--rom-baud", 9600)
    for keys, state in ("21", "TROUBLE: a ROM"), ("2", "TROUBLE"), ("242", "UP"):
        with Visitor(daemon.addresses[0]) as visitor:
            visitor.send(keys)
            visitor.until(keys.removesuffix("1"))
        wait_until(lambda state=state: health().startswith(state))


def test_a_pty_that_echoes_is_a_trouble_until_a_key(serve):
    daemon = serve("--pty", "--cps", 0)
    with Visitor(daemon.addresses[0]) as visitor:
        with suppress(pexpect.TIMEOUT):
            while True:
                visitor.send(visitor.read_nonblocking(4096, timeout=2))
        assert health().startswith("TROUBLE: the line sends back all")
        visitor.send("1\r")
        wait_until(lambda: health().startswith("UP"))


def test_old_transcripts_of_another_daemon_are_kept_and_counted(serve, tmp_path):
    old, _ = files = [tmp_path / f"20000101-000000.00000{n}-tcp1.cast" for n in (1, 2)]
    for file in files:
        file.write_text('{"version": 2, "title": "tcp1", "owner": "0"}\n')
    os.utime(old, (time.time() - 31 * 86_400,) * 2)
    (settings := tmp_path / "a.toml").write_text("[[line]]\nlisten = 0")
    serve("--config", settings, "--transcripts", tmp_path, "--transcripts-days", 30)
    wait_until(lambda: "may not delete: 1; delete or move them" in health())
    old.unlink()
    run("reload")
    wait_until(lambda: health().startswith("UP"))


def test_status_fits_a_narrow_terminal_and_loses_nothing(serve, tmp_path, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    serve("--listen", 0, "--device", tmp_path / ("a-board-" * 9), "--device-check")
    headings = run("status").stdout.decode().splitlines()[0].split()
    assert headings[3:5] == ["STATE", "PLAYS"]
    narrow = pexpect.run(f"{TTYHOST} status", dimensions=(24, 80), encoding="ascii")
    assert max(map(len, narrow.splitlines())) <= 80
    assert set(narrow.split()) > {*headings, "unchecked:"}


def test_sudo_is_suggested_only_where_a_daemon_may_be_out_of_reach(tmp_path, monkeypatch):
    if Path("/run/ttyhost").exists():
        pytest.skip("this machine runs the example unit")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert "sudo" not in refusal("status", status=1, prefix=as_ordinary_user())
    (tmp_path / "ttyhost-0").mkdir(0)
    assert "try sudo" in refusal("status", status=1, prefix=as_ordinary_user())
