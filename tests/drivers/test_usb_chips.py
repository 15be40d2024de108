"""Linux's other USB serial drivers, each on a stand-in for its chip."""

import json
import re

import pytest

from tests.drivers.machine import PLUGGED, eventually
from tests.support.reference import BANNER, PROMPT, paper_of

KEYS = "/tmp/keys"


class Chip:
    def __init__(self, machine, name):
        self._machine = machine
        machine.run(f"modprobe dummy_hcd is_high_speed=0 && mkfifo {KEYS}")
        machine.callback(machine.run, f"rm {KEYS}")
        machine.callback(eventually, lambda: machine.guest.run(f"test -e {PLUGGED}")[0])
        self._program = machine.start(f"python3 /share/usb_chip.py {name} {KEYS}")
        machine.await_device(PLUGGED)

    def last(self, request):
        """The rest of the driver's last request that starts so."""
        return re.findall(rf"^request {request} (.*?) ?$", self._program.log, re.MULTILINE)[-1]

    def receive(self, packet):
        self._machine.run(f"echo {packet.hex()} >{KEYS}")

    @property
    def paper(self):
        return paper_of(bytes.fromhex("".join(re.findall(r"sent (\w*)", self._program.log))))

    def await_prompts(self, count):
        eventually(lambda: self.paper.count(PROMPT) >= count)


def listed(machine, device=PLUGGED):
    [port] = [p for p in json.loads(machine.run("ttyhost ports --json")) if p["device"] == device]
    return port["driver"], port["slowest_baud"]


def test_a_ch340_is_near_enough_to_45_baud(machine):
    chip = Chip(machine, "ch340")
    assert listed(machine) == ("ch341-uart", 46)
    assert "will send" not in machine.serve(PLUGGED, options="--terminal ustty").log
    assert chip.last("9a 1312") == "0180"  # 48 MHz / 4096 / (256 - 0x01) is 45.96 baud
    assert chip.last("9a 2518") == "00c4"  # five bits, and the longer stop


def test_a_pl2303_is_given_45_baud_and_five_bits(machine):
    chip = Chip(machine, "pl2303")
    assert "will send" not in machine.serve(PLUGGED, options="--terminal ustty").log
    coding = bytes.fromhex(chip.last("20 0000 0000"))
    mantissa, exponent = (coding[1] & 7) << 8 | coding[0], coding[1] >> 4 & 14 | coding[2]
    assert round(384e6 / mantissa / 2**exponent) == 45
    assert list(coding[4:]) == [1, 0, 5]  # 1.5 stop bits, no parity, five bits


def test_a_cp210x_reads_back_300_baud_and_reports_a_break(machine):
    chip = Chip(machine, "cp2102")
    assert listed(machine) == ("cp210x", 300)
    assert "will send 300 baud, not 110" in machine.serve(PLUGGED, options="--trust-adapter").log
    assert chip.last("1e 0000 0000") == (300).to_bytes(4, "little").hex()
    assert chip.last("15") == "00ec 0000"  # report events, after an EC
    chip.await_prompts(1)
    chip.receive(b"\xec\x01\x08" + b"1\r")  # a framing error on the 1
    chip.await_prompts(2)
    assert "I PLAY 5" in chip.paper
    chip.receive(b"\xec\x01\x10\x00")
    assert eventually(lambda: chip.paper.count(BANNER) == 2)


@pytest.mark.parametrize(("packet", "banners"), [(b"\x11\x10\x00", 2), (b"\x11\x10", 1)])
def test_ftdi_sio_reports_a_break_only_with_its_nul(machine, packet, banners):
    """Each packet starts with the modem lines and the errors. The second is what QEMU sends."""
    chip = Chip(machine, "ft232r")
    machine.serve(PLUGGED, options="--baud 300")
    chip.await_prompts(1)
    chip.receive(packet)
    chip.receive(b"\x11\x00" + b"1\r")
    eventually(lambda: "I PLAY 5" in chip.paper)
    assert chip.paper.count(BANNER) == banners


def test_output_waits_for_cts(machine):
    chip = Chip(machine, "ft232r")
    machine.serve(PLUGGED, options="--baud 300 --flow rtscts --cps 100")
    eventually(lambda: chip.paper)
    machine.run("sleep 1")
    assert BANNER.startswith(chip.paper)
    assert len(chip.paper) < 5  # the first write, which a real chip would hold back
    machine.run(f"echo =10 >{KEYS}")  # CTS is up
    chip.await_prompts(1)


def test_cdc_acm_has_no_cts(machine):
    machine.run("modprobe dummy_hcd is_high_speed=0; modprobe g_serial")
    machine.callback(machine.run, "modprobe -r g_serial")
    machine.await_device("/dev/ttyACM0")
    assert listed(machine, "/dev/ttyACM0") == ("cdc_acm", None)
    refusal = machine.run("ttyhost serve --port /dev/ttyACM0 --flow rtscts", status=1)
    assert "cannot see CTS" in refusal
