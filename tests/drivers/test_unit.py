"""The systemd unit and the settings of docs/examples, installed as docs/unattended.md says."""

import json
import re

import pytest

from tests.drivers.machine import FTDI, eventually
from tests.support.reference import BANNER

TITLE = re.compile(r'title = "(.*?)"')


class Unit:
    def __init__(self, machine):
        self._machine = machine
        example = machine.run("cat /share/examples/museum.toml")
        # It is for a Model 33, and QEMU's only USB adapter cannot do 110 baud.
        self.settings = example.replace(f'"{FTDI}"', f'"{FTDI}"\ntrust-adapter = true')
        machine.write(
            "/etc/systemd/system/ttyhost.service",
            machine.run("cat /share/examples/ttyhost.service"),
        )
        machine.run("cp /share/examples/guess.bas /etc/ && systemctl daemon-reload")
        machine.run("rm -f /var/lib/ttyhost/stats.db* /var/lib/ttyhost/*.cast")  # an earlier test's

    def start(self, settings=None, status=0):
        self._machine.write("/etc/ttyhost.toml", settings or self.settings)
        self._machine.start_unit("ttyhost", status)

    def show(self, name):
        return self._machine.run(f"systemctl show --property={name} --value ttyhost").strip()

    @property
    def journal(self):
        """Of the present run."""
        run = self.show("InvocationID")
        return self._machine.run(f"journalctl --output=cat _SYSTEMD_INVOCATION_ID={run}")


@pytest.fixture
def unit(machine):
    return Unit(machine)


def test_it_can_be_started_at_every_boot(machine, unit):
    machine.callback(machine.guest.run, "systemctl disable ttyhost")
    machine.run("systemctl enable ttyhost")
    assert "multi-user.target" in unit.show("WantedBy")


def test_the_example_serves_a_teletype_and_stops_cleanly(machine, unit):
    unit.start()
    assert machine.terminal[FTDI].until("WHICH? ").startswith("WELCOME TO THE COMPUTING GALLERY")
    machine.terminal[FTDI].send("3\r")
    machine.terminal[FTDI].until("GUESS? ")
    machine.terminal[FTDI].send("50\r")
    assert re.search(
        "HIGHER|LOWER|RIGHT",
        machine.terminal[FTDI].until("50\r") + machine.terminal[FTDI].until("? "),
    )
    assert "UP: lines: 2; boards: 0" in unit.journal
    report = "ttyhost report /var/lib/ttyhost/stats.db --by choice --csv"
    eventually(lambda: "GUESS MY NUMBER,1," in machine.run(report))
    assert machine.run(f"ps -o uid= -p {unit.show('MainPID')}").strip() != "0"
    assert ".cast" not in machine.run("ls /var/lib/ttyhost/")
    assert eventually(lambda: "will send 275 baud" in unit.journal)
    machine.run("systemctl stop ttyhost")
    assert unit.show("Result") == "success"


def number_thought_of(terminal):
    """Choose `guess.bas` at the menu, and find its number by halves."""
    terminal.send("3\r")
    terminal.until("GUESS? ")
    low, high = 1, 100
    while low <= high:
        guess = (low + high) // 2
        terminal.send(f"{guess}\r")
        if "RIGHT" in (reply := terminal.until("GUESS? ")):
            return guess
        low, high = (guess + 1, high) if "HIGHER" in reply else (low, guess - 1)
    raise AssertionError("no number is right")


def test_each_entry_of_the_examples_menu_plays_and_its_counts_outlast_a_restart(machine, unit):
    unit.start("cps = 0\n" + unit.settings.replace("real-time = true", ""))
    terminal, numbers = machine.terminal[FTDI], set()
    for choice in "12":
        terminal.until("WHICH? ")
        terminal.send(f"{choice}\r")
        assert BANNER in terminal.until()
        assert "I PLAY 5" in terminal.play(1)
        terminal.send("\x03")
    for _ in range(5):
        terminal.until("WHICH? ")
        numbers.add(number_thought_of(terminal))
        terminal.send("\x03")
    assert len(numbers) > 1
    assert machine.run("ttyhost status --check").startswith("UP")
    machine.run("systemctl restart ttyhost")
    rows = json.loads(machine.run("ttyhost report /var/lib/ttyhost/stats.db --by choice --json"))
    assert {row["choice"] for row in rows if row["players"]} >= set(TITLE.findall(unit.settings))


def test_it_waits_for_an_adapter(machine, unit):
    machine.unplug()
    unit.start(f'[[line]]\nport = "{FTDI}"\nbaud = 9600\nwait = true')
    eventually(lambda: "DOWN: port1 is absent" in unit.journal)
    assert "DOWN: port1 is absent" in machine.run("ttyhost status --check", status=1)
    machine.guest.plug()
    assert machine.terminal[FTDI].until().startswith(BANNER)
    assert "I PLAY 5" in machine.terminal[FTDI].play(1)
    assert unit.show("NRestarts") == "0"


@pytest.mark.parametrize("settings", ["bawd = 110", 'program = "absent.bas"'])
def test_wrong_settings_are_not_tried_again(machine, unit, settings):
    machine.callback(machine.guest.run, "systemctl reset-failed ttyhost")
    unit.start(settings, status=1)
    eventually(lambda: unit.show("ActiveState") == "failed")
    assert (unit.show("ExecMainStatus"), unit.show("NRestarts")) == ("2", "0")


def test_it_can_see_another_users_program_and_be_reloaded(machine, unit):
    other = machine.start(f"setsid sh -c 'exec sleep 600 <>{FTDI}'")
    unit.start()
    eventually(lambda: f"sleep (process {other.pid}) has the port open too" in unit.journal)
    machine.run("systemctl reload ttyhost")
    assert "gallery" in machine.run("ttyhost status")


def test_it_is_ready_when_started_keeps_transcripts_and_is_well_shut_in(machine, unit):
    unit.start(
        'transcripts = "/var/lib/ttyhost"\ntranscripts-days = 90\n'
        f'[[line]]\nport = "{FTDI}"\nbaud = 9600\n[[line]]\npty = "/run/ttyhost/game"'
    )
    assert "port1" in machine.run("env -i PATH=$PATH ttyhost status")  # as sudo leaves it
    assert machine.terminal[FTDI].until().startswith(BANNER)
    machine.terminal[FTDI].play(1)
    eventually(lambda: "port1.cast" in machine.run("ls /var/lib/ttyhost/"))
    assert eventually(lambda: unit.journal).startswith(("port", "pty", "To play"))
    assert not re.search(r"^(\d{4}-|<\d>)", unit.journal, re.MULTILINE)
    machine.run("systemd-analyze security --threshold=24 ttyhost")


def test_a_daemon_that_hangs_is_started_again(machine, unit):
    machine.run("sed -i s/^WatchdogSec=30/WatchdogSec=8/ /etc/systemd/system/ttyhost.service")
    machine.run("systemctl daemon-reload")
    unit.start("[[line]]\nlisten = 0")
    first = unit.show("MainPID")
    fed = unit.show("WatchdogTimestampMonotonic")
    eventually(lambda: unit.show("WatchdogTimestampMonotonic") != fed)
    machine.run(f"kill -STOP {first}")
    eventually(lambda: unit.show("NRestarts") == "1" and unit.show("ActiveState") == "active")
    assert unit.show("MainPID") != first
