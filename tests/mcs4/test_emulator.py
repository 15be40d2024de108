"""`Emulator`, and the coverage of what it runs."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.command import program
from tests.support.rig import Rig
from ttyhost import TtyhostError
from ttyhost.mcs4 import Emulator
from ttyhost.mcs4.coverage import Coverage

SOURCE = """\
bump    macro
        jcn z,$+3
        iac
        endm
sum:    ld r8
        bump
        bump
        xch r10
        bbl 7
wait:   nop
        isz r0,wait
        isz r1,wait
        bbl 0
peek:   rdm
        xch r2
        bbl 0
deep:   jms d1
        bbl 0
d1:     jms d2
        bbl 0
d2:     jms sum
        bbl 0
text:   data "HI"
"""


@pytest.fixture(autouse=True)
def _source(build):
    Path("a.bin").write_bytes(build(SOURCE).image)


def test_a_call_gives_its_results_and_its_cycles():
    cpu = Emulator("a.asm", board="sbc")
    cpu.registers[8], cpu.ram[0x10], cpu.src = 3, 4, 0x10
    assert [cpu.call("SUM"), cpu.call(cpu.symbols["peek"]), cpu.call("d1")] == [9, 3, 15]
    assert (cpu.registers[10], cpu.registers[2], cpu.pc) == (5, 4, 0)
    assert (cpu.step(), cpu.acc, cpu.pc) == (1, 3, 1)
    cpu.reset()
    assert (cpu.pc, cpu.ram[0x10]) == (0, 0)


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("peek", r"RDM at \w+ \(peek\) comes before any SRC"),
        ("deep", r"BBL at \w+ \(deep\+2\).* lost"),
        ("wait", r"limit of 100 cycles, at \w+ \(wait"),
        ("nowhere", "no label 'nowhere'"),
    ],
)
def test_a_mistake_is_raised_each_time(label, message):
    cpu = Emulator("a.asm")
    for _ in range(2):
        with pytest.raises(TtyhostError, match=message):
            cpu.call(label, limit=100)


def test_a_value_that_does_not_fit_is_refused():
    cpu = Emulator("a.bin")
    cpu.registers[3] = 16
    with pytest.raises(TtyhostError, match=r"registers\[3\] holds 0 to 15"):
        cpu.step()


@pytest.mark.parametrize(
    ("rom", "options", "cause"),
    [
        (["a.bin"], {}, "rom must be a file's name"),
        ("a.asm", {"include": "lib"}, "include must be a list"),
        ("a.asm", {"defines": {"X": "12"}}, "X must be a number or bytes"),
        ("a.asm", {"frame": "9Q"}, "not a frame"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(rom, options, cause):
    with pytest.raises(TtyhostError, match=cause):
        Emulator(rom, **options)


def test_wpm_writes_the_selected_character_too(build):
    build(" fim p0,12H\n src p0\n ldm 5\n wpm\n bbl 0\nbare: wpm\n bbl 0\n")
    (cpu := Emulator("a.asm")).call("bare")  # with no complaint of a missing SRC
    cpu.call(0)
    assert {at: value for at, value in enumerate(cpu.ram) if value} == {0x12: 5}


def test_coverage_sums_machines_and_threads_through_macros():
    with Coverage() as coverage, ThreadPoolExecutor() as pool:
        Emulator("a.asm").call("sum")
        pool.submit(lambda: Emulator("a.asm").call("sum")).result()
    Emulator("a.asm").call("wait")
    rows = coverage.lcov().splitlines()
    assert {"DA:2,4", "DA:3,0", "DA:6,2", "DA:10,0", "BRDA:2,1,0,2", "BRDA:2,1,1,0"} < set(rows)
    assert " ".join(coverage.report().splitlines()[1].split()) == (
        "sum 14 a.asm:2 from a.asm:6 always jumps, a.asm:2 from a.asm:7 always jumps, a.asm:3"
    )
    assert coverage.report().endswith("6 of 20 lines and 2 of 8 branches were covered.\n")


def test_a_macro_call_counts_as_often_as_its_busiest_line(build):
    build("wait macro\n fim p0,0D0H\n isz r0,$\n nop\n endm\ngo: wait\n bbl 0\n")
    with Coverage() as coverage:
        Emulator("a.asm").call("go")
    counts = [row for row in coverage.lcov().splitlines() if row.startswith("DA:")]
    assert counts == ["DA:2,1", "DA:3,3", "DA:4,1", "DA:6,3", "DA:7,1"]


def test_coverage_names_an_includes_lines_and_tells_a_repeated_miss_once(build):
    Path("b.inc").write_text(" rept 2\n jcn z,$+3\n iac\n endm\n")
    build('go:\n include "b.inc"\n bbl 0\n')
    with Coverage() as coverage:
        Emulator("a.asm").call("go")
    assert coverage.report().splitlines()[1].endswith(" 5  b.inc:2 always jumps, b.inc:3")


def test_a_delay_that_is_skipped_counts_as_if_stepped():
    with Coverage() as skipped:
        (cpu := Emulator("a.asm")).registers[:2] = 5, 13
        cycles = cpu.call("wait")
    with Coverage() as stepped:
        (cpu := Emulator("a.asm")).registers[:2] = 5, 13
        cpu.machine.cpu.call(cpu.symbols["wait"])
        while cpu.cycles < cycles:
            cpu.step()
    assert "DA:10,43" in skipped.lcov()
    assert skipped.lcov() == stepped.lcov()


def test_coverage_refuses_an_image_and_an_empty_run():
    with Coverage() as coverage, pytest.raises(TtyhostError, match="an image has none"):
        Emulator("a.bin")
    with pytest.raises(TtyhostError, match="no source ran"):
        coverage.lcov()


def test_genhtml_reads_a_backends_coverage():
    with Coverage() as coverage:
        assert "I PLAY" in Rig(backend="4004").type("5\r")
    Path("a.info").write_text(coverage.lcov())
    command = [program("genhtml"), "--branch-coverage", "-o", "html", "a.info"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    lines, branches = coverage.report().splitlines()[-1].split(" were")[0].split(" and ")
    assert not lines.startswith("0")
    assert f"({lines})" in done.stdout
    assert f"({branches})" in done.stdout
