"""status, reload, watch and --check, as a technician uses them."""

import gc
import json
import os
import re
import signal
import socket
import subprocess
import time
from contextlib import ExitStack

import pexpect
import pytest

from tests.support import roms
from tests.support.boards import DeafBoard, firmware
from tests.support.command import (
    TTYHOST,
    Visitor,
    as_ordinary_user,
    connect,
    program,
    quick_refusal,
    refusal,
    run,
    wait_until,
)
from tests.support.reference import OPENING
from tests.support.slow import first
from tests.support.teleprinter import five_level_keys


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def call(stack):
    def call(address):
        visitor = stack.enter_context(Visitor(address))
        visitor.until()
        return visitor

    return call


@pytest.fixture
def settings(tmp_path):
    def write(*lines, top="cps = 0"):
        (tmp_path / "a.toml").write_text("\n[[line]]\n".join([top, *lines]))
        return tmp_path / "a.toml"

    return write


@pytest.fixture
def watch(stack):
    def watch(name):
        watcher = stack.enter_context(pexpect.spawn(TTYHOST, ["watch", name], timeout=20))
        watcher.expect_exact("Ctrl-C ends it.\r\n")
        return watcher

    return watch


def status(*options):
    done = run("status", "--json", *options)
    assert done.returncode == 0, done.stderr
    return {line["name"]: line for line in json.loads(done.stdout)["lines"]}


def reload(expected_status=0):
    done = run("reload")
    assert done.returncode == expected_status, done.stderr
    return (done.stdout + done.stderr).decode()


def test_status_counts_visitors_and_results_on_each_backend(serve, settings, call, tmp_path):
    (tmp_path / "a.bas").write_text('1 PRINT "CAT\'S GAME."\n2 PRINT "YOUR PLAY";\n3 INPUT A')
    lines = [
        'listen = 0\nname = "gallery"',
        "listen = 0\nbackend = 4004\ncps = 3000",
        'telnet = 0\nprogram = "a.bas"',
        'port = "absent"\nwait = true',
    ]
    daemon = serve("--config", settings(*lines), lines=3)
    call(daemon.addresses[0]).close()
    call(daemon.addresses[0]).play(1, 9, 3, 2)
    call(daemon.addresses[1]).play(5, 1, 2)
    call(daemon.addresses[2])
    found = status()
    keys = ("kind", "backend", "state", "visitors", "visits", "games")
    assert {name: [line[key] for key in keys] for name, line in found.items()} == {
        "gallery": ["tcp", "native", "up", 1, 2, {"X": 1, "O": 0, "draw": 0}],
        "tcp2": ["tcp", "4004", "up", 1, 1, {"X": 0, "O": 1, "draw": 0}],
        "telnet1": ["telnet", "basic", "up", 1, 1, {"X": 0, "O": 0, "draw": 1}],
        "port1": ["port", "native", "absent", 0, 0, {"X": 0, "O": 0, "draw": 0}],
    }
    assert found["gallery"]["address"] == daemon.addresses[0]
    assert 0 <= found["tcp2"]["late_ms"]["p99"] <= found["tcp2"]["late_ms"]["worst"]
    table = run("status").stdout.decode().splitlines()
    assert table[1].split()[:6] == ["gallery", "tcp", daemon.addresses[0], "native", "up", "since"]
    assert "gallery (tcp 127.0.0.1:" in daemon.log


def test_the_health_check_names_what_is_down(serve, settings, stack):
    stack.callback((board := DeafBoard(firmware())).close)
    sound = f'listen = 0\nmenu = [{{ title = "A" }}, {{ title = "B", device = "{board.path}" }}]'
    serve("--config", settings(sound))
    done = run("status", "--check")
    assert (done.returncode, done.stdout) == (0, b"UP: lines: 1; boards: 1\n")
    settings(sound, 'port = "/dev/no"\nwait = true', 'listen = 0\ndevice = "/dev/none"')
    reload()
    done = run("status", "--check")
    assert done.returncode == 1
    assert done.stdout.startswith(b"DOWN: port1 is absent; the board at /dev/none is absent;")


def test_visitors_choose_a_shared_board_from_a_menu(serve, settings, stack):
    stack.callback((board := DeafBoard(firmware())).close)
    menu = f'listen = 0\nmenu = [{{ title = "A BOARD", device = "{board.path}" }}]'
    daemon = serve("--config", settings(menu))
    first, second = (stack.enter_context(Visitor(daemon.addresses[0])) for _ in range(2))
    first.until("WHICH? ")
    assert first.play(1) == "1\n" + OPENING
    second.send("1\r")
    second.until("NUMBER 1 IN THE QUEUE")
    assert "I PLAY 9" in first.play(5)
    first.send("\x03")
    assert first.until("WHICH? ") == "\n1. A BOARD\nWHICH? "
    assert second.until().endswith(OPENING)


def test_watch_begins_with_the_current_screenful(serve, call):
    daemon = serve("--listen", 0, "--cps", 0)
    paper = OPENING + call(daemon.addresses[0]).play(1, 9)
    with subprocess.Popen([TTYHOST, "watch", "tcp1"], stdout=subprocess.PIPE, text=True) as watch:
        screenful = "\n".join(paper.split("\n")[-24:])
        assert "TIC-TAC" not in screenful
        assert watch.stdout.read(len(screenful)) == screenful
        watch.terminate()


def test_with_no_daemon_each_command_fails(runtime_folder):
    for command in (
        ["status"],
        ["status", "--check"],
        ["reload"],
        ["watch", "pty1"],
        ["status", "--control", "x"],
    ):
        assert "no daemon answers" in refusal(*command, status=1)


def test_a_daemon_of_an_earlier_release_must_be_restarted(tmp_path):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "c"))
        listener.listen()
        status = pexpect.spawn(TTYHOST, ["status", "--control", str(tmp_path / "c")])
        with listener.accept()[0] as connection:
            connection.recv(100)
            connection.sendall(b'{"lines": [{"name": "pty1", "state": "up"}]}\n')
        assert status.read().endswith(b"another release of ttyhost; restart it\r\n")


@pytest.mark.skipif(not gc.get_threshold()[2], reason="this Python makes no full collections")
def test_full_collections_are_spaced_for_the_seats_that_there_are(serve, settings, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import gc, signal\n"
        "signal.signal(signal.SIGURG, lambda *_: print(gc.get_threshold()[1:], flush=True))"
    )
    path = settings("listen = 0", top="max-sessions = 5000")
    daemon = serve("--config", path, prefix=["env", f"PYTHONPATH={tmp_path}"])
    for seats, spacing in (1000, 100), (10, 20), (10, 10):
        daemon.process.send_signal(signal.SIGURG)
        assert daemon.process.stdout.readline() == f"(10, {spacing})\n"
        settings("listen = 0", top=f"max-sessions = {seats}")
        reload()


def test_reload_changes_only_the_lines_that_changed(serve, settings, call, tmp_path):
    kept, basic = "listen = 0\nbackend = 4004", 'listen = 0\nprogram = "a.bas"\nname = "basic"'
    (tmp_path / "a.bas").write_text('1 PRINT "OLD YOUR PLAY";\n2 INPUT A')
    path = settings("telnet = 0", "listen = 0", kept, basic, 'pty = "game"')
    daemon = serve("--config", path, lines=5)
    visitors = [call(address) for address in daemon.addresses[:4]]
    visitors[2].play(1, 9)

    (tmp_path / "a.bas").write_text('1 PRINT "NEW YOUR PLAY";\n2 INPUT A')
    settings(kept, basic, 'pty = "game"\ndialogue = "squeezed"', 'port = "/dev/null"')
    report = reload(expected_status=1)
    for words in (
        "telnet1: closed",
        "tcp1: closed",
        "tcp1: unchanged, but was tcp2",
        "basic: serving tcp",
        "not a serial port",
    ):
        assert words in report
    assert "YOU WIN." in visitors[2].play(3, 2)
    for gone in (0, 1, 3):
        visitors[gone].expect(pexpect.EOF)
    found = status()
    assert [line["state"] for line in found.values()] == ["up", "up", "up", "failed"]
    assert found["tcp1"]["games"]["X"] == 1
    assert call(found["basic"]["address"]).before == b"NEW "
    assert b"NEWGAME" in call(tmp_path / "game").before

    settings(kept, top="cps = 0\nmax-sessions = 1")
    assert "port1: closed" in reload()
    with connect(found["tcp1"]["address"]) as caller:
        assert caller.recv(9) == b"ALL LINES"


def test_the_order_of_a_choices_keys_is_no_change(serve, settings):
    menu = 'listen = 0\nmenu = [{{ title = "A", {}, {} }}]'.format
    keys = 'backend = "native"', 'dialogue = "squeezed"'
    serve("--config", settings(menu(*keys)))
    settings(menu(*reversed(keys)))
    assert reload() == "tcp1: unchanged\n"


def test_a_reload_takes_up_a_choices_changed_file(serve, tmp_path):
    (program := tmp_path / "a.bas").write_text('10 PRINT "OLD"\n20 INPUT A')
    (settings := tmp_path / "a.toml").write_text(
        '[[line]]\npty = "hall"\ncps = 0\nmenu = [{ title = "HELLO", program = "a.bas" }]'
    )
    serve("--config", settings)
    assert b"unchanged" in run("reload").stdout
    program.write_text('10 PRINT "NEW"\n20 INPUT A')
    assert run("reload").returncode == 0
    with Visitor(tmp_path / "hall") as visitor:
        visitor.until("WHICH? ")
        visitor.send("1\r")
        assert visitor.until("? ") == "1\nNEW\n? "


def test_a_reload_tells_the_callers_that_it_cuts_off(serve, settings, call):
    daemon = serve("--config", settings("listen = 0", 'listen = 0\nname = "hall"'), lines=2)
    callers = [call(daemon.addresses[at]) for at in (0, 0, 1)]
    settings("listen = 0\nidle = 77")
    reload()
    assert [caller.read().split(b"\r\n") for caller in callers] == [
        [b"", b"LINE CHANGED. PLEASE CALL AGAIN.", b""],
        [b"", b"LINE CHANGED. PLEASE CALL AGAIN.", b""],
        [b"", b"THIS LINE IS CLOSING. GOODBYE.", b""],
    ]


def test_a_teletype_prints_nothing_when_the_daemon_stops(serve, cable):
    path, terminal = cable()
    daemon = serve("--port", path, "--terminal", "glass", "--cps", 0)
    terminal.until()
    daemon.process.terminate()
    assert daemon.process.wait() == 0
    terminal.expect([pexpect.EOF, pexpect.TIMEOUT], timeout=0.1)
    assert terminal.before == b""


@pytest.mark.parametrize("mistake", first(1, ["bawd = 1", 'program = "absent.bas"', "= ="]))
def test_a_bad_file_changes_nothing(serve, settings, call, mistake):
    daemon = serve("--config", settings("listen = 0"))
    visitor = call(daemon.addresses[0])
    settings(f"pty = true\n{mistake}")
    assert "a.toml" in reload(expected_status=2)
    assert "I PLAY 5" in visitor.play(1)
    assert list(status()) == ["tcp1"]


@pytest.mark.slow
def test_a_line_added_to_a_board_joins_its_queue(serve, settings, call, stack):
    stack.callback((board := DeafBoard(firmware())).close)
    top = f'cps = 0\ndevice = "{board.path}"\ndevice-check = true'
    daemon = serve("--config", settings("listen = 0", top=top))
    holder = call(daemon.addresses[0])
    assert "I PLAY 5" in holder.play(1)  # one who has pressed no key would give way
    settings("listen = 0", "telnet = 0", top=top)
    reload()
    stack.enter_context(Visitor(status()["telnet1"]["address"])).until("NUMBER 1")
    assert "I PLAY 7" in holder.play(9)
    assert status()["tcp1"]["board"].items() >= {"queue": 1, "mismatches": 0}.items()
    assert b"is up; queue: 1; mismatches: 0; games checked: 0" in run("status").stdout


def test_a_line_that_is_changed_keeps_its_counts_and_its_watchers(serve, settings, call, watch):
    daemon = serve("--config", settings("listen = 0", "telnet = 0"), lines=2)
    call(daemon.addresses[0]).play(1, 9, 3, 2)
    staying, going = watch("tcp1"), watch("telnet1")
    settings("listen = 0\nidle = 77")
    reload()
    [line] = status().values()
    assert (line["visits"], line["games"]["X"]) == (1, 1)
    call(line["address"]).play(5)
    staying.expect_exact("I PLAY 9")
    going.expect_exact("telnet1 was closed")


@pytest.mark.parametrize("change", first(1, ["idle = 5", "idle = 5\nwait = true", 'name = "hall"']))
def test_a_port_that_is_unplugged_at_a_reload_is_served_when_it_returns(
    serve, settings, cable, tmp_path, change
):
    path, terminal = cable()
    (port := tmp_path / "usb").symlink_to(path)
    daemon = serve("--config", settings(line := 'port = "usb"\nterminal = "glass"\n'))
    terminal.until()
    port.unlink()
    terminal.close()
    daemon.await_log("lost")
    settings(line + change)
    reload()
    assert [(line["state"], line["faults"]) for line in status().values()] == [("absent", 1)]
    path, terminal = cable()
    port.symlink_to(path)
    assert terminal.until() == OPENING
    assert "unchanged" in reload()


def test_a_reload_that_is_stuck_and_given_up_holds_up_no_other(serve, settings, tmp_path):
    serve("--config", settings("listen = 0"))
    os.mkfifo(tmp_path / "a.bas")
    settings('listen = 0\nprogram = "a.bas"')
    with subprocess.Popen([TTYHOST, "reload"]) as stuck:
        writer = open(tmp_path / "a.bas", "wb")  # noqa: SIM115 - it opens once the daemon reads
        stuck.kill()
    with writer:
        settings("listen = 0")
        assert reload() == "tcp1: unchanged\n"


def test_a_request_when_no_descriptors_are_left_costs_one_line_of_log(serve, runtime_folder):
    daemon = serve("--listen", 0, "--cps", 0, "-q", prefix=[program("prlimit"), "--nofile=20"])
    with ExitStack() as callers:
        for _ in range(20):
            callers.enter_context(connect(daemon.addresses[0]))
        daemon.await_log("cannot take a visitor")
        asking = subprocess.Popen([TTYHOST, "status"], stdout=subprocess.PIPE)
        daemon.await_log("cannot take a request")
        time.sleep(0.6)  # for two more tries
        assert len(daemon.log.splitlines()) == 2
    assert b"tcp1" in asking.communicate()[0]


def test_a_daemon_with_no_file_has_nothing_to_reload(serve):
    serve()
    assert "--config" in reload(expected_status=2)


def test_watch_reads_five_levels_from_mid_game(serve, cable, watch):
    path, terminal = cable()
    serve("--port", path, "--terminal", "ustty", "--cps", 0, "--name", "baudot")
    terminal.send(five_level_keys("0"))
    watcher = watch("baudot")
    watcher.sendline("9")
    terminal.send(five_level_keys("5\r"))
    watcher.expect_exact("5\r\n........I PLAY 9")
    watcher.sendintr()
    watcher.expect(pexpect.EOF)
    assert watcher.wait() == 0
    assert "there are baudot" in refusal("watch", "nobody", status=2)


def test_watch_follows_the_newest_visitor_and_passes_on_no_escape(serve, watch, stack):
    daemon = serve("--listen", 0, "--backend", "basic", "--terminal", "vt100", "--cps", 0)
    watcher = watch("tcp1")
    first, second = (stack.enter_context(Visitor(daemon.addresses[0])) for _ in range(2))
    second.until(":")
    first.send("PR 111\r")
    first.until("111\r\n:")
    second.send('1 A=USR(265,27)\r2 PR "]0;TITLE"\rRUN\r')
    watcher.expect_exact("TITLE\r\n!")
    assert (b"111" in watcher.before, b"\x1b" in watcher.before) == (False, False)
    second.close()
    daemon.await_log("detached")
    first.send("PR 222\r")
    watcher.expect_exact("222")


@pytest.mark.slow
def test_a_watcher_that_stops_reading_is_dropped(serve, runtime_folder, stack):
    daemon = serve("--listen", 0, "--backend", "basic", "--cps", 0)
    stalled = stack.enter_context(socket.socket(socket.AF_UNIX))
    stalled.connect(str(runtime_folder / "ttyhost/control"))
    stalled.sendall(b'{"command": "watch", "name": "tcp1"}\n')
    assert stalled.recv(3) == b"{}\n"
    with connect(daemon.addresses[0]) as visitor:
        visitor.sendall(b'1 PR "' + b"X" * 60 + b'"\r2 GOTO 1\rRUN\r')
        while "watcher has stopped reading" not in daemon.log:
            assert visitor.recv(1 << 20)


@pytest.mark.slow
def test_a_watcher_that_is_behind_by_less_than_the_limit_misses_nothing(
    serve, runtime_folder, stack, tmp_path
):
    (tmp_path / "sitecustomize.py").write_text(
        "import ttyhost.daemon.control as control\ncontrol.PATIENCE = 0.3"
    )
    hasty = ["env", f"PYTHONPATH={tmp_path}"]
    daemon = serve("--listen", 0, "--backend", "basic", "--cps", 0, prefix=hasty)
    slow = stack.enter_context(socket.socket(socket.AF_UNIX))
    slow.connect(str(runtime_folder / "ttyhost/control"))
    slow.sendall(b'{"command": "watch", "name": "tcp1"}\n')
    assert slow.recv(3) == b"{}\n"
    with connect(daemon.addresses[0]) as visitor, visitor.makefile("rb") as paper:
        visitor.sendall(b'1 PR "' + b"X" * 60 + b'"\r2 I=I+1\r3 IF I<9000 GOTO 1\r4 END\rRUN\r')
        assert len(paper.read(9000 * 62)) == 9000 * 62
        time.sleep(0.4)
        visitor.sendall(b"PR 6*7\r")
        with slow.makefile("rb") as watched:
            assert list(iter(watched.readline, b"42\n")).count(b"X" * 60 + b"\n") == 9000


@pytest.mark.parametrize(
    "request_",
    first(2, [b"\n", b"[" * 4000 + b"\n", b"x" * 100_000, b'{"command": 1}\n']),
    ids=range(4),
)
def test_the_control_socket_refuses_nonsense(serve, runtime_folder, request_):
    serve()
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(runtime_folder / "ttyhost/control"))
        client.sendall(request_)
        assert b"does not know" in client.recv(200)
    assert list(status()) == ["pty1"]


def test_the_control_socket_is_private_and_survives_a_crash(serve, runtime_folder):
    path = runtime_folder / "mine"
    killed = serve("--control", path)
    assert path.stat().st_mode & 0o777 == 0o600
    if user := as_ordinary_user():
        assert "try sudo" in refusal("status", "--control", path, status=1, prefix=user)
    assert "answers at" in refusal("serve", "--control", path, status=1)
    killed.process.kill()
    killed.process.wait()
    daemon = serve("--control", path, "--listen", 0)
    assert list(status("--control", path)) == ["tcp1"]
    daemon.process.terminate()
    daemon.process.wait()
    assert not path.exists()
    path.write_text("precious")
    assert "not a socket" in refusal("serve", "--control", path, status=1)


@pytest.mark.slow
def test_two_daemons_run_side_by_side(serve, runtime_folder):
    first = serve("--name", "first")
    serve("--name", "second")
    assert b"control-2" in run("status").stderr
    assert list(status()) == ["first"]
    assert re.search("2 daemons .*/control, .*/control-2", reload(expected_status=2))
    first.process.kill()
    first.process.wait()
    assert list(status()) == ["second"]


def test_a_daemon_that_cannot_make_the_usual_socket_still_serves(serve, runtime_folder, call):
    (runtime_folder / "ttyhost").mkdir()
    (runtime_folder / "ttyhost").chmod(0o777)
    daemon = serve("--cps", 0)
    call(daemon.addresses[0])
    daemon.await_log("others can write")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('pty = true\nprogram = "absent.bas"', "absent.bas"),
        ('pty = true\nrom = "empty.bin"', "empty"),
        ('pty = "no/game"', "folder is missing"),
        ('port = "socket://server"', "no port"),
        ('port = "gopher://server:70"', "gopher"),
        ('pty = true\nname = "tcp1"\n[[line]]\npty = true\nname = "tcp1"', "named tcp1"),
        ('pty = true\nname = "../x"', "not a name"),
        ('listen = "localhost:2300"\n[[line]]\ntelnet = 2300', "2300"),
        ('pty = "empty.bin"', "not a symlink that ttyhost left"),
        ('port = "empty.bin"', "not a serial port"),
        ('port = "/dev/null"\n[[line]]\nport = "/dev/fd/../../../dev/null"', "two lines"),
    ],
)
def test_wrong_settings_give_status_2_with_or_without_check(settings, tmp_path, line, cause):
    (tmp_path / "empty.bin").touch()
    assert cause in quick_refusal("serve", "--check", "--config", settings(line), status=2)
    assert cause in quick_refusal("serve", "--config", settings(line), status=2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('pty = "/game"', "read-only"),
        ('pty = true\npty-group = "0"', "group"),
        ('pty = true\nbackend = "basic"\nlibrary = "/programs"', "SAVE could not write"),
    ],
)
def test_check_finds_what_an_ordinary_user_may_not_do(settings, line, cause):
    assert cause in refusal(
        "serve", "--check", "--config", settings(line), status=2, prefix=as_ordinary_user()
    )


def test_check_opens_and_makes_nothing(settings, tmp_path, runtime_folder):
    rom = roms.build(tmp_path, roms.ECHO)
    path = settings(
        'port = "absent"\nwait = true',
        f'pty = "game"\nrom = "{rom}"\nboard = "sbc"',
        top='transcripts = "t"',
    )
    before = sorted(os.listdir(tmp_path))
    done = run("serve", "--check", "--config", path)
    assert (done.returncode, done.stdout) == (0, b"")
    assert re.search(rb"(?s)Lines: 2;.*\nNot checked: .*absent, which is absent", done.stderr)
    assert (sorted(os.listdir(tmp_path)), os.listdir(runtime_folder)) == (before, [])
    assert b"names no line" in run("serve", "--check", "--config", settings()).stderr
    assert "absent" in refusal("serve", "--check", "--program", "absent", status=2)


def test_check_fails_on_a_port_that_would_stop_the_daemon(settings):
    message = refusal("serve", "--check", "--config", settings('port = "absent"'), status=1)
    assert re.search("could not check .*absent: it is absent", message)


@pytest.mark.parametrize("left", first(1, ["", "# all gone", "cps = 0"]))
def test_an_emptied_file_is_refused_and_a_closed_gallery_is_asked_for(serve, settings, call, left):
    daemon = serve("--config", settings("listen = 0"))
    visitor = call(daemon.addresses[0])
    settings(top=left)
    assert "line = []" in reload(expected_status=2)
    assert "I PLAY 5" in visitor.play(1)
    settings(top="line = []")
    assert reload() == "tcp1: closed tcp " + daemon.addresses[0] + "\n"
    assert status() == {}


@pytest.mark.parametrize("command", ["play", "serve"])
@pytest.mark.parametrize("output", ["--trace", "--vcd"])
def test_no_recording_overwrites_a_file_that_is_included(tmp_path, command, output):
    (tmp_path / "main.asm").write_text(' include "lib.inc"\n')
    (tmp_path / "lib.inc").write_text(source := "top: jun top\n")
    options = "--rom", tmp_path / "main.asm", output, tmp_path / "lib.inc"
    assert "would overwrite" in refusal(command, *options, status=2)
    assert (tmp_path / "lib.inc").read_text() == source


def test_a_flood_of_visits_is_summed_up(serve):
    daemon = serve("--listen", 0, "--cps", 0)
    for _ in range(300):
        with connect(daemon.addresses[0]) as visitor:
            visitor.recv(1)
    daemon.process.terminate()
    daemon.process.wait()
    assert "270 more like this, the last: tcp1 (" in daemon.log
    assert len(daemon.log.splitlines()) < 70


def test_a_caller_from_another_address_gets_a_seat(serve, call, stack):
    daemon = serve("--listen", 0, "--cps", 0, "--max-sessions", 2)
    call(daemon.addresses[0]), call(daemon.addresses[0])
    host, port = daemon.addresses[0].split(":")
    caller = socket.create_connection((host, port), source_address=("127.0.0.2", 0))
    assert stack.enter_context(Visitor(caller.detach())).until() == OPENING


def test_systemd_is_told_of_readiness_and_life_and_gets_no_timestamps(runtime_folder, stack):
    manager = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(address := str(runtime_folder / "notify"))
    manager.settimeout(20)
    journal = stack.enter_context(open(runtime_folder / "journal", "w+"))  # noqa: SIM115
    stream = os.fstat(journal.fileno())
    environment = os.environ | {
        "NOTIFY_SOCKET": address,
        "WATCHDOG_USEC": "90000",
        "JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}",
    }
    with subprocess.Popen([TTYHOST, "serve"], env=environment, stderr=journal) as daemon:
        try:
            assert [manager.recv(99) for _ in range(3)] == [b"READY=1", *[b"WATCHDOG=1"] * 2]
        finally:
            daemon.send_signal(signal.SIGTERM)
        wait_until(lambda: manager.recv(99) == b"STOPPING=1")
    assert (runtime_folder / "journal").read_text().startswith("<6>To play")
