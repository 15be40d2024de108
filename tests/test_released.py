"""What release 0.1.0 (commit 49db99c) promised, seen from outside. Later ones may add to it.

The flags, and what 683f171 added, are held by the tests in `tests/released`.
"""

import grp
import json
import os
import re
import shutil
import signal
import socket
import termios
import time
import tomllib
import tty
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pexpect
import pytest

import ttyhost
from tests.released.promises import DATA, assert_holds
from tests.support import roms
from tests.support.command import PATIENCE, Daemon, Visitor, connect, run, wait_until
from tests.support.reference import BANNER, OPENING, PROMPT
from ttyhost import engine

pytestmark = pytest.mark.slow

BOARD = engine.parse_board("X...O...X")

# Answers each key with the character whose code is 0x30 plus the key's upper four bits.
NIBBLE_ROM = "again: jms get\n ld r2\n xch r3\n ldm 3\n xch r2\n jms put\n jun again\n"


def side_by_side(function, cases):
    """Each case's result. Starting the command is most of the time that these tests take."""
    with ThreadPoolExecutor(len(cases)) as pool:
        return dict(zip(cases, pool.map(function, cases), strict=True))


@contextmanager
def serving(*arguments, **settings):
    daemon = Daemon(*arguments, **settings)
    try:
        yield daemon
    finally:
        log = daemon.stop()
    assert "Traceback" not in log


def test_the_json_of_analyze():
    summary, position = side_by_side(
        lambda more: json.loads(run("analyze", "--json", *more.split()).stdout),
        ["", "--position X...O...X"],
    ).values()
    outcomes = {"X": {"X": 28, "O": 358, "draw": 71}, "O": {"X": 0, "O": 72, "draw": 4}}
    mistake = {"board": str, "square": int, "had": str, "gets": str, "better": [int]}
    assert_holds(
        summary,
        {"strategy": "pittman", "outcomes": outcomes, "wins": [[int]], "mistakes": [mistake]},
    )
    square = {"square": 2, "score": 4, "value": "draw", "moves": 6}
    assert_holds(position, {"strategy": "pittman", "board": "X...O...X", "to_move": "O"})
    assert_holds(position, {"plays": 7, "squares": [square]})


def test_the_json_of_verify(tmp_path):
    def report(strategy):
        path = tmp_path / f"{strategy}.json"
        done = run("verify", tmp_path / strategy, "--strategy", strategy, "--json", path)
        return done.returncode, json.loads(path.read_text())

    device = str(tmp_path / "pittman")
    with serving("--pty", device, "--pty", tmp_path / "perfect", "--cps", 0, lines=2):
        (zero, match), (one, mismatch) = side_by_side(report, ["pittman", "perfect"]).values()
    assert (zero, one) == (0, 1)
    spread = {"median": float, "p99": float, "worst": float}
    assert_holds(match, {"device": device, "passed": True, "result": "match", "failure": None})
    assert_holds(match, {"games": int, "characters": int, "keys_repeated": int})
    assert_holds(match, {"characters_per_second": float})
    assert_holds(match, {"echo_latency_ms": spread, "reply_latency_ms": spread})
    failure = dict.fromkeys(["case", "expected", "received", "hint", "summary"], str)
    failure |= {"kind": "mismatch", "entries": [str]}
    assert_holds(mismatch, {"passed": False, "result": "mismatch", "failure": failure})


@pytest.mark.parametrize(
    ("name", "arguments", "result"),
    [
        ("parse_board", {"text": "x.. / .o. / ..."}, 1 | 1 << 13),
        ("format_board", {"board": BOARD}, "X...O...X"),
        ("legal_moves", {"board": BOARD}, (2, 3, 4, 6, 7, 8)),
        ("play", {"board": 0, "side": "O", "square": 1}, 1 << 9),
        ("winner", {"board": 7 | 3 << 12}, "X"),
        ("solve", {"board": BOARD, "side": "O"}, None),
        ("pittman_scores", {"board": BOARD}, {2: 4, 3: 5, 4: 4, 6: 4, 7: 5, 8: 4}),
    ],
)
def test_a_function_takes_its_arguments_in_order_or_by_name(name, arguments, result):
    function = getattr(engine, name)
    assert name in engine.__all__
    assert function(*arguments.values()) == function(**arguments) == result


def test_the_other_python_names():
    assert {"EMPTY_BOARD", "pittman_move", "rath_move", "perfect_move"} <= set(engine.__all__)
    assert engine.EMPTY_BOARD == 0
    # The players take their board by position only.
    assert (engine.pittman_move(BOARD), engine.rath_move(1), engine.perfect_move(1)) == (7, 5, 5)
    assert "TtyhostError" in ttyhost.__all__
    for name, mistake in {
        "IllegalMoveError": lambda: engine.play(BOARD, "O", 5),
        "ImpossibleBoardError": lambda: engine.parse_board("XXXXX...."),
    }.items():
        assert name in engine.__all__
        with pytest.raises(getattr(engine, name)) as caught:
            mistake()
        assert {ValueError, ttyhost.TtyhostError} <= set(caught.type.__mro__)


@contextmanager
def hangups(disposition):
    """What commands started meanwhile inherit for SIGHUP."""
    before = signal.signal(signal.SIGHUP, disposition)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)


def test_the_signals_that_end_the_daemon_cleanly(tmp_path):
    def end_with(name):
        with serving("--pty", tmp_path / name) as daemon:
            assert (tmp_path / name).is_symlink()
            daemon.process.send_signal(signal.Signals[f"SIG{name}"])
            return daemon.process.wait(PATIENCE), (tmp_path / name).is_symlink()

    names = ["INT", "TERM", "HUP", "QUIT", "USR1", "USR2", "ALRM"]
    with hangups(signal.SIG_DFL):
        assert side_by_side(end_with, names) == dict.fromkeys(names, (0, False))


def test_a_quiet_daemon_under_nohup_serves_one_pty(tmp_path):
    (tmp_path / "a.toml").write_text("quiet = true\ncps = 0\n")
    with hangups(signal.SIG_IGN), serving("--config", tmp_path / "a.toml") as daemon:
        daemon.process.send_signal(signal.SIGHUP)
        with Visitor(daemon.addresses[0]) as visitor:
            assert visitor.until() == OPENING
        assert daemon.log == ""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """A daemon on the released settings file, with two ptys that stand in for its ports."""
    folder = tmp_path_factory.mktemp("released")
    groups = [group.gr_gid for group in grp.getgrall()] if os.geteuid() == 0 else os.getgroups()
    group = min(set(groups) - {os.getegid()}, default=os.getegid())
    text = (DATA / "settings-1.toml").read_text()
    (folder / "a.toml").write_text(text.replace('"visitors"', f'"{group}"'))
    shutil.copy(DATA / "hello.bas", folder)
    roms.build(folder, NIBBLE_ROM)
    with ExitStack() as stack:

        def plug_in(name):
            master, slave = os.openpty()
            stack.callback(os.close, slave)
            tty.setraw(slave)
            (folder / name).symlink_to(os.ttyname(slave))
            return stack.enter_context(Visitor(master))

        model33 = plug_in("model33")
        present = len(tomllib.loads(text)["line"]) - 1
        daemon = stack.enter_context(serving("--config", folder / "a.toml", lines=present))
        yield SimpleNamespace(
            daemon=daemon,
            addresses=daemon.addresses,
            folder=folder,
            group=group,
            model33=model33,
            late=plug_in("late"),
        )


def test_the_printed_addresses(host):
    pty, socket_ = r"pty /dev/pts/\d+", r" 127\.0\.0\.1:[1-9]\d*"
    port = re.escape(f"port {host.folder}/model33")
    forms = [pty, pty, "tcp" + socket_, "tcp" + socket_, "telnet" + socket_, *[pty] * 11, port]
    for form, line in zip(forms, host.daemon.lines, strict=True):
        assert re.fullmatch(form, line)
    assert os.readlink(host.folder / "shared") == host.addresses[5]


def test_a_line_with_only_the_defaults_and_verbose(host):
    with Visitor(host.addresses[0]) as visitor:
        assert visitor.until() == OPENING
        assert visitor.play("5").startswith("5\n........I PLAY 9\n")
        visitor.send("~")
        host.daemon.await_log("~")


def test_dialogue_strategy_and_no_echo(host):
    with Visitor(host.addresses[1]) as visitor:
        assert visitor.until().startswith("\nNEWGAME\n")
        assert visitor.play("1").startswith("\n........I PLAY 5\n")
        assert re.match(r"\n\.+I PLAY [2468]\n", visitor.play("9"))  # Pittman's takes 7, and loses


def test_cold_start(host):
    with Visitor(host.addresses[2]) as visitor:
        assert visitor.until("IN DECIMAL? ").startswith(BANNER)


def test_idle(host):
    with Visitor(host.addresses[3]) as visitor:
        assert visitor.until() == OPENING
        visitor.until("GOODBYE")
        visitor.expect(pexpect.EOF)


def test_telnet(host):
    with Visitor(host.addresses[4]) as visitor:
        visitor.until("SEED? ")
        assert b"\xff\xfb\x01" in visitor.before  # IAC WILL ECHO


def test_pty_group_and_mode(host):
    status = (host.folder / "shared").stat()
    assert (status.st_gid, status.st_mode & 0o777) == (host.group, 0o664)


def test_terminal_and_home(host):
    with Visitor(host.folder / "screen") as visitor:
        assert "\x1bH\x1bJ" in visitor.until()


def test_the_keys_that_slow_a_line(host):
    """Each has only a floor, which a busy machine cannot break."""
    floors = {
        ("paced", "", PROMPT): len(OPENING) / 500,
        ("thinker", "5\r", "I PLAY"): 8 * 0.03,
        ("real-time", "", "TIC-T"): 0.4,
    }

    def seconds(case):
        line, keys, text = case
        start = time.monotonic()
        with Visitor(host.folder / line) as visitor:
            if keys:
                visitor.until()
                start = time.monotonic()
                visitor.send(keys)
            visitor.until(text)
            return time.monotonic() - start

    for case, taken in side_by_side(seconds, floors).items():
        assert taken > 0.9 * floors[case], case


def test_loopback(host):
    with Visitor(host.folder / "loop") as visitor:
        visitor.until()
        visitor.send(visitor.before + visitor.after)
        assert visitor.play("5").startswith("5\n........I PLAY 9\n")


def test_flow(host):
    with Visitor(host.folder / "flow") as visitor:
        visitor.until()
        visitor.send("\x135\r")
        assert visitor.expect([".", pexpect.TIMEOUT], timeout=0.15) == 1
        visitor.send("\x11")
        assert "I PLAY 9" in visitor.until()


def test_the_4004_and_its_recordings(host):
    with Visitor(host.folder / "firmware") as visitor:
        assert visitor.until() == OPENING
        wait_until(lambda: "$enddefinitions" in (host.folder / "pins.vcd").read_text())
        wait_until(lambda: "jms" in (host.folder / "steps.txt").read_text().lower())


def test_a_rom_with_its_board_speed_and_frame(host):
    with Visitor(host.folder / "rom") as visitor:
        visitor.send("3")  # 0xB3 with odd parity
        visitor.expect(".")
        assert visitor.after == b";"


@pytest.mark.parametrize(("line", "paper"), [("basic", "LOADED 42\n"), ("calculator", "54\n")])
def test_program_and_type(host, line, paper):
    with Visitor(host.folder / line) as visitor:
        assert paper in visitor.until(":")


def test_a_port_with_its_speed_frame_and_flow(host):
    host.model33.expect_exact(bytes(code | code.bit_count() % 2 << 7 for code in b" 7 ! 8 ! 9\r"))
    _, _, control, _, _, speed, _ = termios.tcgetattr(host.model33.fileno())
    wanted = termios.CSTOPB | termios.CRTSCTS
    assert (speed, control & wanted) == (termios.B300, wanted)


def test_wait(host):
    assert host.late.until() == OPENING
    assert host.daemon.process.stdout.readline() == f"port {host.folder}/late\n"


def test_max_sessions(host):
    def first_words(caller):
        caller.settimeout(PATIENCE)
        return caller.recv(3, socket.MSG_WAITALL)

    def take_a_seat():  # an earlier test's may not be free yet
        return first_words(stack.enter_context(connect(host.addresses[2]))) == b"TIC"

    with ExitStack() as stack:
        for _ in range(4):
            wait_until(take_a_seat)
        with Visitor(host.addresses[2]) as visitor:
            visitor.until("ALL LINES ARE BUSY")
