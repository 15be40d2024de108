import json
import os
import shutil
import signal
import termios
from contextlib import ExitStack, closing

import pytest

from tests.support.boards import DeafBoard, SerialServer, firmware
from tests.support.command import PATIENCE, Visitor, connect
from tests.support.records import ROOT
from tests.support.reference import OPENING
from tests.windows import wine


def win_at(visitor):
    assert visitor.until().endswith(OPENING)
    assert "YOU WIN." in visitor.play(1, 9, 3, 2)


def test_whole_games_on_each_kind_of_line(serve_on_windows, cable, com_port, backend, tmp_path):
    (path, terminal), (far_master, far_slave) = cable(), os.openpty()
    port = com_port(path)
    with Visitor(far_master) as far_terminal, closing(SerialServer(far_slave)) as server:
        termios.tcsetattr(far_master, termios.TCSANOW, termios.tcgetattr(terminal))
        lines = ["--port", port, "--port", server.url, "--listen", 0, "--telnet", 0]
        options = ["--backend", backend, "--cps", 0, "--transcripts", tmp_path / "paper"]
        options += ["--terminal", "glass"]
        daemon = serve_on_windows(*lines, *options, lines=4)
        assert daemon.lines[0] == f"port {port}"
        assert termios.tcgetattr(terminal)[5] == termios.B110
        with Visitor(daemon.addresses[2]) as caller, Visitor(daemon.addresses[3]) as client:
            client.expect_exact(b"\xff\xfb\x01\xff\xfb\x03")
            for visitor in (terminal, far_terminal, caller, client):
                win_at(visitor)
        daemon.process.send_signal(signal.SIGINT)
        assert daemon.process.wait(PATIENCE) == 0
    assert os.listdir(tmp_path) == ["paper"]
    assert [b"YOU WIN." in cast.read_bytes() for cast in tmp_path.glob("*/*.cast")] == [True] * 4


def test_a_port_in_a_settings_file_comes_late_and_is_lost(serve_on_windows, cable, tmp_path):
    path, terminal = cable()
    (settings := tmp_path / "my.toml").write_text('terminal = "glass"\n[[line]]\nport = "COM18"')
    daemon = serve_on_windows("--config", settings, "--wait", "--cps", 0, lines=0)
    daemon.await_log("(port COM18): absent")
    with wine.as_com_port(path, [18]):
        win_at(terminal)
    terminal.close()
    daemon.await_log("lost")


def test_a_bare_serve_and_the_control_commands_find_each_other(serve_on_windows):
    daemon = serve_on_windows("--cps", 0, control=None)
    assert daemon.lines == ["telnet 127.0.0.1:2323"]
    daemon.await_log("telnet 127.0.0.1 2323 (if there is no telnet, give PuTTY")
    with Visitor(daemon.addresses[0]) as visitor, wine.running("watch", "telnet1") as watch:
        visitor.until()
        assert watch.stderr.readline().startswith(b"Watching telnet1")
        visitor.play(1, 9, 3, 2)
        assert b"YOU WIN.\n" in iter(watch.stdout.readline, b"")
        [line] = json.loads(wine.ttyhost("status", "--json").stdout)["lines"]
        assert (line["visitors"], line["games"]["X"]) == (1, 1)
    assert "another port" in wine.refusal("serve", status=1)
    daemon.process.kill()
    daemon.process.wait()
    assert "no daemon answers; start" in wine.refusal("status", status=1)


def test_a_reload_keeps_a_game(serve_on_windows, tmp_path):
    (settings := tmp_path / "my.toml").write_text("cps = 0\n[[line]]\nlisten = 0\n")
    with Visitor(serve_on_windows("--config", settings).addresses[0]) as visitor:
        visitor.until()
        visitor.play(1, 9)
        settings.write_text(settings.read_text() + "[[line]]\ntelnet = 0\n")
        report = wine.ttyhost("reload", "--control", tmp_path / "control").stdout
        assert report.startswith(b"tcp1: unchanged\r\ntelnet1: serving")
        assert "YOU WIN." in visitor.play(3, 2)


def test_the_control_channel_wants_the_secret_in_a_private_file(serve_on_windows, tmp_path):
    serve_on_windows("--listen", 0)
    control = tmp_path / "control"
    assert not control.stat().st_mode & 0o007  # as Wine puts its access rules
    _, port, secret = control.read_text().split()

    def answer(offered):
        with connect(f"127.0.0.1:{port}") as client, client.makefile("rb") as reply:
            client.sendall(offered.encode() + b'{"command": "status"}\n' * 2)
            try:
                return reply.readline()
            except ConnectionError:
                return b""

    assert b"tcp1" in answer(secret)
    assert answer("") == answer(secret[:-1] + "x") == b""


def test_a_control_file_is_replaced_only_if_its_daemon_is_dead(serve_on_windows, tmp_path):
    daemon, again = serve_on_windows("--listen", 0), ["serve", "--listen", 0, "--control"]
    assert "already" in wine.refusal(*again, tmp_path / "control", status=1)
    (tmp_path / "notes").write_text("precious")
    assert "not a control file" in wine.refusal(*again, tmp_path / "notes", status=1)
    daemon.process.kill()
    daemon.process.wait()
    [address] = serve_on_windows("--listen", 0).addresses
    assert address.encode() in wine.ttyhost("status", "--control", tmp_path / "control").stdout


def test_more_callers_than_select_can_watch_are_turned_away(serve_on_windows):
    [address] = serve_on_windows("--listen", 0, "--max-sessions", 300, "--cps", 0).addresses
    with Visitor(address) as first, ExitStack() as stack:
        greetings = [stack.enter_context(connect(address)).recv(3) for _ in range(600)]
        assert greetings == [b"TIC"] * 299 + [b"ALL"] * 301
        win_at(first)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--pty", 2, "no ptys; use --telnet"),
        ("--max-sessions 301", 2, "from 1 to 300"),
        ("--port COM19", 1, "check the name and the cable"),
    ],
)
def test_refusals(options, status, words, tmp_path):
    options = [*options.split(), "--control", tmp_path / "control"]
    assert words in wine.refusal("serve", *options, status=status)


def test_callers_play_on_a_board(serve_on_windows, com_port, tmp_path):
    with closing(DeafBoard(firmware(tmp_path))) as board:
        device = ["--device", com_port(board.path), "--device-check"]
        with Visitor(serve_on_windows("--listen", 0, "--cps", 0, *device).addresses[0]) as visitor:
            win_at(visitor)


def test_the_example_menu_is_played_counted_and_timed(serve_on_windows, tmp_path):
    example = (ROOT / "docs/examples/museum.toml").read_text()
    on_tcp = example.replace('port = "/dev/ttyUSB0"', "listen = 0").replace("wait = true", "")
    on_tcp = on_tcp.replace("real-time = true", "")
    (settings := tmp_path / "museum.toml").write_text(on_tcp.replace("telnet = 2323", "listen = 0"))
    shutil.copy(ROOT / "docs/examples/guess.bas", tmp_path)
    daemon = serve_on_windows("--config", settings, "--cps", 0, "--terminal", "glass", lines=2)
    with Visitor(daemon.addresses[0]) as visitor:
        assert visitor.until("WHICH? ").startswith("WELCOME")
        visitor.send("1\r")
        win_at(visitor)
    wine.ttyhost("status", "--check", "--control", tmp_path / "control")
    wine.ttyhost("bench", daemon.addresses[1], "--count", 20, "--json", tmp_path / "run.json")
    assert len(json.loads((tmp_path / "run.json").read_text())["reply"]["samples_ms"]) == 20
    daemon.process.send_signal(signal.SIGINT)
    assert daemon.process.wait(PATIENCE) == 0
    rows = json.loads(
        wine.ttyhost("report", tmp_path / "stats.db", "--by", "line", "--json").stdout
    )
    [gallery] = [row for row in rows if row["line"] == "gallery"]
    assert (gallery["players"], gallery["games"]["X"]) == (1, 1)


def test_statistics_on_a_share(serve_on_windows, tmp_path):
    host = wine.HOME / "wine/dosdevices/unc/nas"
    host.mkdir(parents=True, exist_ok=True)
    (host / "share").unlink(missing_ok=True)
    (host / "share").symlink_to(tmp_path)
    name = r"\\nas\share\stats.db"
    daemon = serve_on_windows("--listen", 0, "--cps", 0, "--stats", name)
    with Visitor(daemon.addresses[0]) as visitor:
        win_at(visitor)
    daemon.process.send_signal(signal.SIGINT)
    assert daemon.process.wait(PATIENCE) == 0
    assert json.loads(wine.ttyhost("report", name, "--json").stdout)[0]["games"]["X"] == 1
