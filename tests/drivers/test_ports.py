"""The 8250 and ftdi_sio drivers, on QEMU's 16550A and FT232."""

import json
import re
import select
import threading

import pexpect
import pytest

from tests.drivers.machine import AS_USER, FTDI, UART, WIRES
from tests.support.reference import BANNER
from ttyhost.terminals.profiles import PROFILES

# A 16550A has one flag for 1.5 and 2 stop bits: with five data bits, this 2 is 1.5.
CHIPS = {
    "glass": ("110 8N2", "275 8N2"),
    "tvt": ("110 8N2", "275 8N2"),
    "asr33": ("110 8N2", "275 8N2"),
    "ustty": ("45 5N2", "2653 8N2"),
    "ita2": ("50 5N2", "276 8N2"),
    "vt100": ("9600 8N1", "9600 8N1"),
    "vt52": ("9600 8N1", "9600 8N1"),
    "adm3a": ("9600 8N1", "9600 8N1"),
    "atari": ("300 8N1", "300 8N1"),
}


@pytest.mark.parametrize("terminal", PROFILES)
def test_what_each_chip_is_given_and_the_warning_that_goes_with_it(machine, terminal):
    log = machine.serve(UART, FTDI, options=f"--terminal {terminal} -q --trust-adapter").log
    uart, ftdi = CHIPS[terminal]
    assert (machine.chip(UART), machine.chip(FTDI)) == (uart, ftdi)
    wrong = [sent for asked, sent in zip(uart.split(), ftdi.split(), strict=True) if sent != asked]
    assert re.findall(r"(\w+) port will send (\w+)", log) == [("FTDI", sent) for sent in wrong]


@pytest.mark.parametrize(("frame", "given"), [("7E1", "8N1"), ("7N2", "7N2"), ("8O1", "8O1")])
def test_other_frames_and_a_rate_that_is_not_standard(machine, frame, given):
    daemon = machine.serve(UART, FTDI, options=f"--baud 400 --frame {frame}")
    assert machine.chip(UART) == machine.chip(FTDI) == f"400 {given}"
    assert "will send" not in daemon.log


@pytest.mark.parametrize("command", ["serve --port", "verify", "linetest"])
def test_a_rate_that_the_port_cannot_give_is_refused(machine, command):
    assert "will send 275 baud, not 110" in machine.run(f"ttyhost {command} {FTDI}", status=1)
    refusal = machine.run(f"ttyhost {command} {UART} --baud 250000", status=1)
    assert "will send 9600 baud, not 250000" in refusal


def test_games_and_xoff(machine):
    machine.serve(UART, FTDI, options="--terminal vt100", prefix=AS_USER)
    for terminal in machine.terminal.values():
        assert terminal.until().startswith(BANNER)
        terminal.send("\x131\r")
        assert terminal.expect([".", pexpect.TIMEOUT], timeout=1) == 1
        terminal.send("\x11")
        assert "I PLAY 5" in terminal.until()
    assert machine.traced(r"usb_serial_set_flow_control .* (\d+)$") == "0"  # the host does it


def test_rtscts_reaches_the_drivers(machine):
    machine.serve(UART, FTDI, options="--baud 300 --flow rtscts")
    assert machine.traced(r"usb_serial_set_flow_control .* (\d+)$") == "1"
    assert "crtscts" in machine.run(f"stty -aF {UART}").split()
    for terminal in machine.terminal.values():
        assert terminal.until().startswith(BANNER)


def test_a_break_starts_over_and_a_nul_does_not(machine):
    """QEMU's FTDI leaves out the NUL that comes with a BREAK, so test_usb_chips.py has that."""
    machine.serve(UART)
    terminal = machine.terminal[UART]
    terminal.until()
    assert re.match(r"1\n\.*I PLAY 5", terminal.play("\x001"))
    machine.guest.send_break("uart")
    assert BANNER in terminal.until()


def test_what_waits_in_the_driver_can_be_discarded(machine):
    answers = machine.python(f"""
import os, termios
from ttyhost.lines.serial.line import open_port
from ttyhost.terminals.wiring import TerminalOptions
port = open_port("{UART}", TerminalOptions().wiring())
termios.tcflow(descriptor := port.serial.fileno(), termios.TCOOFF)
os.write(descriptor, b"STALE")
port.discard_output()
print(port.serial.out_waiting)
termios.tcflow(descriptor, termios.TCOON)
os.write(descriptor, b"FRESH")
port.close()""")
    assert (answers, machine.terminal[UART].until("FRESH")) == ("0\n", "FRESH")


def test_an_adapter_is_unplugged_and_returns(machine):
    daemon = machine.serve(FTDI, options="--baud 300")
    machine.terminal[FTDI].until()
    machine.unplug()
    daemon.await_log("lost")
    machine.guest.plug()
    assert machine.terminal[FTDI].until().startswith(BANNER)
    assert "I PLAY 5" in machine.terminal[FTDI].play(1)
    assert machine.chip(FTDI) == "300 8N2"


def test_settings_that_stty_changes_are_put_back(machine):
    daemon = machine.serve(UART, options="--terminal ustty")
    machine.run(f"stty -F {UART} 9600 cs8 sane")
    daemon.await_log("put back")
    assert machine.traced("baudrate=9600")
    assert machine.chip(UART) == "45 5N2"


def test_a_getty_is_named_to_an_ordinary_user_and_the_remedies_work(machine):
    machine.callback(machine.run, f"chgrp dialout {UART}; chmod 660 {UART}")
    machine.start_unit("serial-getty@ttyS1")
    machine.terminal[UART].until("login: ")
    pid = int(machine.run("systemctl show --property=MainPID --value serial-getty@ttyS1"))
    holder = f"agetty (process {pid})"
    ports = json.loads(machine.run(f"{AS_USER} ttyhost ports --json"))
    assert {port["device"]: port["held_by"] for port in ports}[UART] == holder
    daemon = machine.serve(UART, prefix=AS_USER)
    assert f"{holder} has the port open too" in daemon.log
    daemon.stop()
    machine.run(f"chgrp tty {UART}")  # as a getty does that opens the port for itself
    refusal = machine.run(f"{AS_USER} ttyhost serve --port {UART}", status=1)
    assert holder in refusal
    machine.callback(machine.run, "systemctl unmask serial-getty@ttyS1")
    machine.run(re.search(r"sudo (.*)\)", refusal)[1])
    refusal = machine.run(f"{AS_USER} ttyhost serve --port {UART}", status=1)
    machine.run(re.search(r"sudo (.*)\)", refusal)[1] + " && udevadm settle")
    assert "process" not in machine.serve(UART, prefix=AS_USER).log


def test_ports(machine):
    daemon = machine.serve(FTDI, options="--baud 300")
    holder = f"ttyhost (process {daemon.pid})"
    console, *others = json.loads(machine.run(f"{AS_USER} ttyhost ports --json"))
    assert console["device"] == "/dev/ttyS0"
    assert others == [
        {"device": UART, "driver": "serial", "slowest_baud": 2, "held_by": None},
        {"device": FTDI, "driver": "ftdi_sio", "slowest_baud": 184, "held_by": holder},
    ]
    machine.run("test -c /dev/ttyS2")
    refusal = machine.run("ttyhost serve --port /dev/ttyS2", status=1)
    assert f"this machine has /dev/ttyS0, {UART}, {FTDI})" in refusal


def test_linetest(machine):
    test = machine.start(f"ttyhost linetest {FTDI} --cps 0 --timeout 60 --trust-adapter")
    assert "U*U*" in machine.terminal[FTDI].until("KEYS.")
    machine.terminal[FTDI].send(b"\xb1\xb2\x33\xb4\xff\x8d")
    test.await_log("Parity: even")
    assert "will send 275 baud" in test.log
    assert test.log.count("0xFF") == 1  # the driver doubles it


def test_verify_across_a_null_modem(machine):
    one, other = (machine.guest.wire[wire] for wire in WIRES.values())
    done = threading.Event()

    def carry():
        while not done.is_set():
            for end in select.select([one, other], [], [], 0.1)[0]:
                (other if end is one else one).sendall(end.recv(4096))

    (cable := threading.Thread(target=carry)).start()
    machine.callback(cable.join)
    machine.callback(done.set)
    machine.serve(UART, options="--baud 9600")
    machine.run(f"ttyhost verify {FTDI} --baud 9600 --timeout 60 --json /tmp/report.json")
    assert json.loads(machine.run("cat /tmp/report.json"))["result"] == "match"


def test_a_busy_port_is_waited_for(machine):
    first = machine.serve(UART)
    machine.terminal[UART].until()
    assert f"ttyhost (process {first.pid})" in machine.run(
        f"{AS_USER} ttyhost serve --port {UART}", status=1
    )
    second = machine.start(f"{AS_USER} ttyhost serve --port {UART} --wait --baud 300 --cps 0")
    second.await_log("waiting")
    first.stop()
    assert machine.terminal[UART].until().startswith(BANNER)
    assert machine.chip(UART) == "300 8N2"
