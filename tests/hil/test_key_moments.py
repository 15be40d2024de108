"""A key can come at any moment. The emulator's verdicts are held to a plain model of that."""

import asyncio
import random
from pathlib import Path

import pytest

from tests.support import roms
from tests.support.command import run
from tests.support.records import ROOT
from tests.support.slow import first
from ttyhost.frames import Frame
from ttyhost.hil.emulation import plan_backend
from ttyhost.hil.margins import measure_margins
from ttyhost.hil.replay import Replay
from ttyhost.hil.script import parse_script
from ttyhost.hil.sitting import run_script
from ttyhost.mcs4.asm import assemble
from ttyhost.mcs4.boards import load_board
from ttyhost.mcs4.cpu import Cpu
from ttyhost.mcs4.machine import EXTREME_MOMENTS, Machine
from ttyhost.mcs4.translator import Rom

BIT = 5_068_000 / 56 / 9600  # cycles
KEYS = "U*5J"
SCRIPT = parse_script("".join(f"> {key}\\\n= {key}\\\n" for key in KEYS * 3), Path("a.tty"))
GAME = "< [..]\n" * 11 + "< YOUR PLAY? \\\n" + "> 0\n< PL[..]\n< WH[..]\n< YOUR PLAY? \\\n"
FIRST_DELAY = "ldm 13\n        xch r15\n"


def receiver(folder, later_by):
    """The source of a ROM that echoes, whose first delay is so many cycles longer."""
    laps, nops = divmod(later_by, 2)
    delay = f"ldm {13 - laps}\n xch r15\n" + " nop\n" * nops
    assert FIRST_DELAY in roms.SERIAL
    (path := folder / "a.asm").write_text(
        roms.RAISE + roms.ECHO + roms.SERIAL.replace(FIRST_DELAY, delay)
    )
    return path


class Terminal:
    """Sends one key to TEST, which is 1 at space, beginning at any time at all."""

    def __init__(self, code, start, bit):
        self.bits, self.start, self.bit = [0, *(code >> n & 1 for n in range(8))], start, bit

    def test(self, cycle):
        place = (cycle - self.start) // self.bit
        return 1 - self.bits[int(place)] if 0 <= place < 9 else 0


def share_misread(path, percent=0.0):
    assembly, chance, misread = assemble(path, {}), random.Random(4004), 0
    for key in KEYS * 100:
        terminal = Terminal(ord(key), chance.uniform(5, 25), BIT / (1 + percent / 100))
        cpu = Cpu(assembly.image, terminal, 2)
        cpu.call(0xF00)
        while cpu.pc:
            cpu.step()
        misread += cpu.registers[2] % 8 * 16 + cpu.registers[3] != ord(key)  # paper has no bit 7
    return misread / 400


def options(path):
    return {"rom": (path,), "board": "sbc", "rom_baud": 9600}


def test_a_script_fails_just_the_receivers_that_misread_some_keys(tmp_path):
    shares = {}
    for later_by in range(-4, 9):
        path = receiver(tmp_path, later_by)
        shares[later_by] = share_misread(path)
        first_run, second_run = (run_script(SCRIPT, options(path), 1) for _ in "ab")
        assert (first_run.result == "match") == (not shares[later_by]), later_by
        assert str(first_run.failure) == str(second_run.failure)
    assert 0 in shares.values()
    assert any(0 < share < 0.5 for share in shares.values())


def test_the_margins_are_those_of_the_worst_moment(tmp_path):
    causes = []
    for later_by in range(-4, 9):
        if share_misread(path := receiver(tmp_path, later_by)):
            continue
        found = asyncio.run(measure_margins(plan_backend(options(path)), Replay(SCRIPT), 1))
        for limit, beyond, cause in (
            (found.slowest_percent, -0.2, found.slowest_set_by),
            (found.fastest_percent, 0.2, found.fastest_set_by),
        ):
            assert not share_misread(path, limit), later_by
            if cause == "receiving":
                assert share_misread(path, limit + beyond), later_by
            causes.append(cause)
    assert set(causes) == {"sending", "receiving"}


@pytest.mark.parametrize(
    ("between_polls", "is_sound"),
    [
        ("jms one_bit\n rdr\n rar\n jcn nc, getc", False),
        ("isz r10, getc\n jms one_bit\n jun getc", False),
        ("isz r10, getc\n isz r11, getc\n jms one_bit\n jun getc", False),
        ("isz r10, getc\n isz r11, getc\n jun getc", True),
    ],
    ids=["every other poll", "every 16th", "every 256th", "it only counts"],
)
def test_a_loop_that_looks_away_for_a_bit_fails(tmp_path, between_polls, is_sound):
    nim = (ROOT / "docs/examples/nim.asm").read_text()
    (path := tmp_path / "a.asm").write_text(
        nim.replace("jcn nc, getc", f"jcn c, got\n {between_polls}\ngot:")
    )
    done = run("verify", "--script", ROOT / "docs/examples/test_nim.tty", "--rom", path)
    assert (done.returncode, b"PASS" in done.stdout) == (not is_sound, is_sound)


@pytest.mark.parametrize(
    ("bits", "frame", "warns"), [(11, "8N2", 0), (10, "8N2", 1), (10, "8N1", 0)]
)
def test_a_second_stop_bit_that_is_missing_is_named(tmp_path, bits, frame, warns):
    nim = (ROOT / "docs/examples/nim.asm").read_text()
    (path := tmp_path / "a.asm").write_text(nim.replace("16 - 11", f"16 - {bits}"))
    done = run("play", "--rom", path, "--rom-frame", frame, "--cps", 0, keys=b"1\n")
    assert (b"I TAKE" in done.stdout, done.stderr.count(b"send two stop bits")) == (True, warns)


@pytest.mark.parametrize(("least", "status"), [(4.4, 0), (4.5, 1)])
def test_a_least_margin(least, status):
    done = run("verify", "--script", ROOT / "docs/examples/test_nim.tty", "--min-margin", least)
    assert (done.returncode, b"-4.4% to +4.4%" in done.stdout) == (status, True)
    assert (b"PASS" in done.stdout, b"--min-margin" in done.stdout) == (not status, status)


@pytest.mark.parametrize("board", ["intellec4", "sbc"])
@pytest.mark.parametrize("baud", first(1, [1200, 110, 134, 150, 300, 600]))
def test_the_game_hears_a_key_at_any_moment_and_well_off_speed(board, baud):
    script = parse_script(GAME, Path("a.tty"))
    line = plan_backend({"board": board, "rom_baud": baud})
    assert asyncio.run(measure_margins(line, Replay(script), 1)).least > 3


FALLS_ASLEEP = """
wait:   fim p5, 0
awake:  rdr
        rar
        jcn c, heard
        fim p6, 0EH
pause:  isz r12, pause
        isz r13, pause
        isz r10, awake
        isz r11, awake
asleep: jms one_bit
        jms one_bit
        rdr
        rar
        jcn nc, asleep
heard:  jun got
"""
AWAITS_QUIET = """
wait:   ldm 16 - 11
        xch r10
quiet:  jms one_bit
        rdr
        rar
        jcn c, wait
        isz r10, quiet
ready:  rdr
        rar
        jcn nc, ready
        jun got
"""


@pytest.mark.parametrize("waiting", [FALLS_ASLEEP, AWAITS_QUIET], ids=["asleep", "quiet"])
def test_a_slow_loop_before_or_after_the_true_one_is_no_fault(tmp_path, waiting):
    nim = (ROOT / "docs/examples/nim.asm").read_text()
    source = nim.replace("rdr\n        rar\n        jcn nc, getc", "jun wait\ngot:")
    (path := tmp_path / "a.asm").write_text(f"{source}\n org 200H{waiting}")
    machine = Machine(Rom(assemble(path, {}).image), load_board("intellec4"), 110, Frame(8, "N", 2))
    machine.moments = EXTREME_MOMENTS
    for key in b"2\r1\r":
        while not machine.listening:
            machine.run(500)
        machine.send(key)
        machine.run(500)
    machine.run(500_000)
    assert (machine.take_output().count(b"I TAKE 3"), machine.take_warnings()) == (2, [])
