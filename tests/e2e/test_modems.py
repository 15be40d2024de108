"""--carrier, --modem and --lead-in, on pyserial's RFC 2217 server and on a bare pty."""

import asyncio
import re
import socket
import threading
from contextlib import ExitStack, closing

import pexpect
import pytest

import ttyhost
from tests.support.boards import SerialServer
from tests.support.command import Visitor, refusal, wait_until
from tests.support.hayes import Hayes
from tests.support.reference import OPENING
from ttyhost.lines.serial import calls, modem
from ttyhost.lines.serial.local import LocalPort


@pytest.fixture
def host(monkeypatch):
    """Serves one port from a thread, with the modem's waits cut short."""
    for name in ("NOISE", "DTR_DROP", "OWN_ANSWER"):
        monkeypatch.setattr(modem, name, 0.1)
    monkeypatch.setattr(modem, "GUARD", 0.25)
    loop = asyncio.new_event_loop()
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    hosts = []

    def start(port, **options):
        host = ttyhost.Host({"line": [{"port": port, "baud": 19200, "cps": 0} | options]})
        asyncio.run_coroutine_threadsafe(host.__aenter__(), loop).result()
        hosts.append(host)
        return hosts[-1]

    def stop():
        while hosts:
            asyncio.run_coroutine_threadsafe(hosts.pop().__aexit__(), loop).result()

    start.stop = stop
    yield start
    stop()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def server():
    """A serial server, and what is at the far end of its port."""
    ours, theirs = socket.socketpair()
    with ExitStack() as stack:
        terminal = stack.enter_context(Visitor(ours.detach()))
        yield stack.enter_context(closing(SerialServer(theirs.detach()))), terminal


def is_silent(terminal):
    return terminal.expect([".", pexpect.TIMEOUT], timeout=0.35) == 1


@pytest.mark.parametrize(("wire", "name"), [("dcd", "cd"), ("dsr", "dsr"), ("cts", "cts")])
def test_a_terminal_gets_its_banner_each_time_that_it_is_switched_on(server, host, wire, name):
    server, terminal = server
    host(server.url, carrier=wire)
    for _ in range(2):
        terminal.send("9\r")
        assert is_silent(terminal)
        setattr(server.uart, name, True)
        assert terminal.until() == OPENING
        assert "I PLAY 9" in terminal.play(5)
        setattr(server.uart, name, False)
        assert is_silent(terminal)


def test_a_carrier_that_bounces_neither_begins_a_visit_nor_ends_one(cable, host, monkeypatch):
    sightings = [mark == "^" for mark in "_^_^_^^_^_^"]
    monkeypatch.setattr(calls, "POLL", 0.01)
    monkeypatch.setattr(LocalPort, "signal", lambda *_: sightings.pop(0) if sightings else True)
    path, terminal = cable()
    daemon = host(path, carrier="dcd")
    wait_until(lambda: not sightings)
    assert terminal.until() == OPENING
    assert daemon.status()["lines"][0]["visits"] == 1


def test_a_code_of_all_ones_reaches_an_rfc_2217_server_as_data(server, host):
    server, terminal = server
    host(server.url, terminal="glass", frame="7E1", newline="CR LF RUBOUT")
    terminal.expect_exact(b"\x8d\x0a\xff\x59\xcf\x55")  # a new line, and YOU


def test_a_port_with_no_such_wire_says_so_and_is_served(cable, host, caplog):
    path, terminal = cable()
    host(path, carrier="dcd")
    assert terminal.until() == OPENING
    assert "no DCD" in caplog.text
    assert "rfc2217://" in refusal("serve", "--port", "socket://x:1", "--carrier", "dcd", status=2)


def ring(terminal):
    terminal.send("\r\nRING\r\n\r\nRING\r\n")
    assert terminal.until("\r") == "ATA"
    terminal.send(b"ATA\r\xfe~\r\nCONNECT 300/NONE\r\n{\xff7\r")
    assert terminal.until() == OPENING


def test_each_call_is_a_visit(cable, host):
    path, terminal = cable()
    host(path, modem=True)
    assert terminal.until("ATS0?\r") == "+++ATHATS0?"
    for _ in range(2):
        assert is_silent(terminal)
        ring(terminal)
        assert terminal.play("RING", "CONNECT", "NO CARRIER").count("PLEASE") == 3
        assert terminal.play(5).startswith("5\n........I PLAY 9")
        terminal.send("\r\nNO CARRIER\r\n")


def test_a_modem_that_answers_by_itself_and_a_call_that_fails(cable, host):
    path, terminal = cable()
    host(path, modem=True, frame="7E1")
    terminal.send("\r\nRING\r\n")
    terminal.expect_exact(b"\x41\xd4\x41\x8d")
    terminal.send("\r\nNO CARRIER\r\n\r\nCONNECT\r\n\r\nNO CARRIER\r\n")
    assert is_silent(terminal)
    terminal.send("\r\nCONNECT 1200\r\n")
    terminal.expect_exact(b"\xd4\xc9\xc3")


def test_a_call_ends_when_dcd_falls(server, host, caplog):
    caplog.set_level("INFO")
    server, terminal = server
    host(server.url, modem=True)
    for count in (1, 2):
        server.uart.cd = True
        ring(terminal)
        terminal.play(5)
        server.uart.cd = False
        wait_until(lambda: caplog.text.count("DCD fell") == count)  # noqa: B023


def test_an_idle_caller_is_hung_up_on_by_dtr_and_by_command(server, host):
    server, terminal = server
    host(server.url, modem=True, idle=0.2)
    terminal.until("ATS0?\r")
    terminal.send("\r\n000\r\n\r\nOK\r\n")
    for _ in range(2):
        ring(terminal)
        assert terminal.until("ATH\r").endswith("GOODBYE.\n+++ATH")
    assert server.uart.changes.count(("dtr", False)) == 3  # one is at the start
    assert server.uart.dtr


def test_a_caller_who_only_says_no_carrier_does_not_keep_the_line(cable, host, monkeypatch):
    monkeypatch.setattr(modem, "MAKE_SURE", 0.1)
    path, terminal = cable()
    host(path, modem=True)
    ring(terminal)
    terminal.send("NO CARRIER\r\n")
    assert terminal.until("ATH\r") == "+++ATH"


def test_a_call_that_comes_during_a_hang_up_is_answered(cable, host, monkeypatch):
    monkeypatch.setattr(modem, "GUARD", 0.5)
    path, terminal = cable()
    host(path, modem=True, idle=0.1)
    ring(terminal)
    terminal.until("+++")
    ring(terminal)


@pytest.fixture
def hayes(cable):
    """Makes a modem on a cable with no DTR or DCD: the port's path, and the modem."""
    with ExitStack() as stack:

        def make(**settings):
            path, terminal = cable()
            return path, stack.enter_context(closing(Hayes(terminal.child_fd, **settings)))

        yield make


@pytest.mark.parametrize(
    ("options", "printed"),
    [
        ({}, b"++\0+"),
        ({"cps": 300}, b"++\0+"),
        ({"frame": "7O1"}, b"\xab\xab\x80\xab"),
        ({"terminal": "atari"}, b"++\x1f\x1e+"),
    ],
)
@pytest.mark.parametrize("keys", [["+++"], ["+", "+", "+"]])
def test_the_echo_of_a_callers_pluses_is_not_the_escape(hayes, host, options, printed, keys):
    path, box = hayes()
    host(path, modem=True, **options)
    caller = box.call()
    caller.expect(rb"[?\xbf]")
    wait_until(lambda: box.is_quiet)
    for key in keys:
        caller.send(key)
    caller.expect_exact(printed)
    wait_until(lambda: box.is_quiet)
    assert box.is_online


def test_basic_cannot_print_three_pluses_running(hayes, host, tmp_path):
    program = tmp_path / "pluses.bas"
    program.write_text('10 PRINT "+";\n20 PRINT "+++";\n30 PRINT "+++";\n40 PRINT "ATI0"\n')
    path, box = hayes()
    host(path, modem=True, program=str(program))
    caller = box.call()
    caller.expect_exact("ATI0")
    assert re.search(rb"\+.*", caller.before)[0] == b"++\0++\0++\0+"


@pytest.mark.parametrize("settings", [{"ending": "\r"}, {"goodbye": "NO CARRIER (00:00:09)"}])
def test_a_wifi_modems_no_carrier_ends_the_call(hayes, host, settings):
    path, box = hayes(echoes=False, **settings)  # or the host's echo of it would come back
    host(path, modem=True)
    for _ in range(2):
        assert box.call().until() == OPENING
        box.drop()


def test_it_hangs_up_when_it_starts_and_when_it_stops_in_a_call(hayes, host):
    path, box = hayes()
    box.is_online = box.has_call = True
    host(path, modem=True)
    wait_until(lambda: not box.has_call)
    assert box.call().until() == "+++" + OPENING  # the first caller saw the escape
    host.stop()
    wait_until(lambda: not box.has_call)


def test_it_stops_without_a_word_when_no_call_is_up(cable, host):
    path, terminal = cable()
    host(path, modem=True)
    terminal.until("ATS0?\r")
    host.stop()
    assert is_silent(terminal)


@pytest.mark.parametrize("words", ["RING", "CONNECT", "NO CARRIER"])
def test_a_caller_cannot_strand_the_modem_between_the_escape_and_ath(hayes, host, words):
    path, box = hayes()
    daemon = host(path, modem=True, idle=0.1)
    caller = box.call()
    caller.until("+++")
    caller.send(f"\r\n{words}\r\n")
    wait_until(lambda: not box.has_call)
    assert box.commands[:2] == ["ATA", "ATH"]
    assert daemon.status()["lines"][0]["visits"] == 1


@pytest.mark.parametrize("handshake", [0, 0.4])
def test_a_modem_that_answers_by_itself_is_left_to(hayes, host, handshake):
    path, box = hayes(s0=1, handshake=handshake)
    daemon = host(path, modem=True)
    if handshake:  # one that connects at once need not have been asked
        wait_until(lambda: "ATS0?" in box.commands)
    assert box.call().until() == OPENING
    assert "ATA" not in box.commands
    assert daemon.status()["lines"][0]["visits"] == 1


def test_lead_in_raises_rts_and_a_long_quiet_drops_it(server, host, monkeypatch):
    monkeypatch.setattr(calls, "MOTOR_OFF", 0.3)
    server, terminal = server
    host(server.url, lead_in=0.05)
    terminal.expect_exact(b"\0TIC-TAC")
    wait_until(lambda: not server.uart.rts)
    assert [is_on for wire, is_on in server.uart.changes if wire == "rts"] == [True, True, False]


def test_ctrl_c_takes_back_what_the_server_holds(server, host):
    server, terminal = server
    host(server.url)
    terminal.until()
    assert ("purge", "output") not in server.uart.changes
    terminal.send("\x03")
    assert terminal.until() == "\n" + OPENING
    assert ("purge", "output") in server.uart.changes


@pytest.mark.parametrize("notice", [b"\xff\xfa\x2c\x6a\x10\xff\xf0", b"\xff\xf3"])
def test_a_break_at_the_server_starts_over(server, host, notice):
    server, terminal = server
    host(server.url)
    terminal.until()
    server.write(notice)
    assert terminal.until() == "\n" + OPENING


def test_a_speed_that_the_server_changes_is_refused(server, host):
    server, _ = server
    server.uart.on_change = lambda *_: vars(server.uart).update(baudrate=300)
    with pytest.raises(ttyhost.TtyhostError, match="asked for 19200 baud, and has set 300 baud"):
        host(server.url)
