"""Program RAM and the warnings, on the fast path and on the plain stepper."""

import pytest

from tests.support import roms
from tests.support.roms import board_file
from ttyhost.events import Fault, Notice
from ttyhost.frames import Frame
from ttyhost.mcs4.boards import load_board
from ttyhost.mcs4.loading import build_firmware, load_rom
from ttyhost.mcs4.machine import Machine
from ttyhost.mcs4.recording import tracer
from ttyhost.mcs4.translator import Rom

WIRE = 110, Frame(8, "N", 2)


@pytest.fixture
def build(tmp_path):
    def build(source, *, bare=False):
        (tmp_path / "rom.asm").write_text(source.replace("/", "\n "))
        image, source_map = load_rom(tmp_path / "rom.asm")
        return Rom(image, None if bare else source_map)

    return build


@pytest.fixture(params=["translated", "stepped"])
def run(request):
    def run(rom, board="sbc"):
        machine = Machine(rom, load_board(board), *WIRE)
        if request.param == "translated":
            machine.run(9000)
        while machine.cpu.cycles < 9000:
            machine.cpu.step()
        return machine

    return run


def poke(low, first, second):
    return f"/fim p0,{low}/src p0/ldm {first}/wpm/ldm {second}/wpm"


def port(number, value):
    return f"/fim p0,{16 * number}/src p0/ldm {value}/wrr"


@pytest.mark.parametrize(
    ("wpm", "setup", "order"),
    [
        ("", "", -1),
        ("", port(14, 1) + port(15, 15), 1),
        ('wpm = "low-first"', port(14, 1), -1),
        ('wpm = "high-first"', "", 1),
    ],
)
def test_code_that_has_run_is_rewritten(build, run, tmp_path, wpm, setup, order):
    board = board_file(tmp_path, more=f"program-ram = [0xF00, 0xFFF]\n{wpm}")
    # It calls F00 twice, and keeps the answers in R6 and R5. Between the two it writes a BBL 9.
    twice = "again: jms 0F00H/xch r5/xch r6/inc r7/ld r7/rar/jcn cn,$"
    enter = "/jcn 8,again"  # always taken, and unlike a JUN it makes the same block run again
    rom = build(f"{setup}{enter}/{twice}{poke(0, *(12, 9)[::order])}{enter}/org 0F00H/bbl 3")
    for _ in range(2):  # the second visitor starts from the image, not from the first's writes
        machine = run(rom, board)
        assert machine.cpu.registers[5:7] == [9, 3]
        assert not machine.take_warnings()
    assert run(rom).cpu.registers[5:7] == [3, 3]


def test_the_intellec_loads_and_reads_back_behind_its_monitor(build, run):
    read = "/fim p0,0/src p0/wpm/wpm/fim p0,0E0H/src p0/rdr/xch r4/inc r0/src p0/rdr/xch r5"
    rom = build(
        f"{port(14, 1)}{poke(0, 10, 5)}{port(15, 8)}{poke(0, 12, 7)}{port(14, 0)}{poke(0, 12, 1)}"
        f"/jms 800H/xch r6{port(15, 0)}{read}/jun $"
    )
    machine = run(rom, "intellec4")
    assert machine.cpu.registers[4:7] == [10, 5, 7]
    assert machine.cpu.rom[:256] == rom.image[:256]
    assert not machine.take_warnings()


def test_counting_in_program_ram_is_not_a_repeat(build, tmp_path):
    board = load_board(board_file(tmp_path, more="program-ram = [0xF00, 0xFFF]"))
    machine = Machine(build("/jun $"), board, *WIRE)
    before = machine.cpu.state()
    for nibble in (1, 0):
        machine.cpu.program_ram.wpm(0, nibble)
    assert machine.cpu.state() != before


CALLS = "main: jms one/jun main/one: jms two/bbl 0/two: jms three/bbl 0/three: jms four/bbl 0/four:"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (f"{CALLS} bbl 0", ["BBL at 006 (one+2)", "stack has lost", "JMS at 000 (main)"]),
        (roms.TOO_DEEP.replace("\n", "/"), ["a fourth call, the JMS at 00A (c), overwrote"]),
        ("main: iac/bbl 0", ["001 (main+1)", "no call"]),
        ("main: iac/iac", ["off the end", "002 (main+2)"]),
        ("main: iac/org 3FFH/nop", ["off the end", "001 (main+1)"]),
        ("main: iac/jun 800H", ["JUN at 001 (main+1)", "800"]),
        ("/fim p0,4/jun go/near: jun $/org 0FFH/go: jin p0/org 104H/jun $", ["(go)", "004 (near)"]),
        ("main: wmp/jun $", ["WMP at 000 (main)", "before any SRC to bank 0"]),
        ("main: rdr/wrr/jun $", ["RDR at 000 (main)", "before any SRC since"]),
        ("main: fim p0,80H/src p0/rd1/jun $", ["RD1 at 003 (main+3)", "chip 2 of bank 0"]),
        ("main: ldm 3/dcl/src p0/adm/jun $", ["ADM at 003 (main+3)", "several banks"]),
        ("/jun go/org 0FFH/go: fin p1/jun $", ["FIN at 0FF (go)", "page"]),
        ("/jun go/org 0FEH/go: data 18H,0F0H/org 1F0H/jun $", ["JCN at 0FE (go)", "1F0"]),
    ],
)
def test_a_mistake_is_told_once(build, run, source, words):
    machine = run(build(source))
    [warning] = machine.take_warnings()
    assert [word for word in words if word not in warning.message] == []
    machine.run(9000)
    assert not machine.take_warnings()


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        f"{CALLS} jun main",
        f"{CALLS} jms leaf/jun four/leaf: bbl 0",
        "main: iac/org 100H/jun main",
        "/jun go/org 0FEH/go: jcn z,on/iac/on: jun $",
        "/jun go/org 0FEH/go: jcn nz,1F0H/jun $",
    ],
)
def test_what_is_meant_gets_no_warning(build, run, source, bare):
    assert not run(build(source, bare=bare)).take_warnings()


def test_both_paths_return_to_the_same_wrong_place(build):
    rom = build(f"{CALLS} bbl 5")
    fast, plain = (Machine(rom, load_board("sbc"), *WIRE).cpu for _ in "ab")
    rom.run(fast, 1, until=0)
    while plain.cycles < fast.cycles:
        plain.step()
    assert (fast.state(), fast.diagnostics) == (plain.state(), plain.diagnostics)
    assert fast.diagnostics


@pytest.mark.parametrize("jump", ["isz r0,1F0H", "nop/jin p0", "nop/fin p1"])
def test_without_source_a_reach_into_the_next_page_may_be_meant(build, run, jump):
    machine = run(build(f"/jun 0FEH/org 0FEH/{jump}/org 1F0H/jun $", bare=True))
    assert machine.cpu.diagnostics
    assert not machine.take_warnings()


PROBE = "next: ld r2/dcl/fim p0,0C0H/src p0/wrm/rdm/isz r2,next/jun $"


@pytest.mark.parametrize(
    ("source", "chips", "kinds"),
    [
        (PROBE, 2, [Notice]),
        (PROBE, 16, [Fault]),
        (f"/wmp/{PROBE}", 2, [Fault, Notice]),
        ("/src p0/ldm 1/dcl/wrm/jun $", 8, [Fault]),
        ("/ldm 7/dcl/src p0/wrm/wmp/ldm 4/dcl/rdm/jun $", 16, []),
    ],
)
def test_only_a_sure_mistake_is_a_fault(build, run, tmp_path, source, chips, kinds):
    machine = run(build(source), board_file(tmp_path, ram_chips=chips))
    assert [type(warning) for warning in machine.take_warnings()] == kinds


@pytest.mark.parametrize("board", ["intellec4", "sbc"])
def test_the_games_pins_change_at_the_same_cycles_on_both_paths(board):
    board = load_board(board)
    rom = Rom(*build_firmware(board, 1200, "baud"))
    fast, plain = (Machine(rom, board, 1200, Frame(8, "N", 2)) for _ in "ab")
    fast.edges, plain.edges = [], []

    def step(cpu, blocks, until):
        while cpu.cycles < fast.cpu.cycles:
            cpu.step()

    plain.runner = step
    for key in b"\x001\r":
        for machine in (fast, plain) if key else ():
            machine.send(key)
        while not fast.repeating:
            fast.run_slice(1 << 60)
            plain.run_slice(1 << 60)
            assert (fast.cpu.cycles, fast.cpu.state()) == (plain.cpu.cycles, plain.cpu.state())
    assert fast.edges == plain.edges
    assert b"X" in fast.decoder.codes == plain.decoder.codes


def test_a_wait_for_a_key_is_known_within_a_few_polls(build):
    machine = Machine(build("/src p0/ldm 1/wmp/jcn t,$"), load_board("sbc"), *WIRE)
    while not machine.repeating:
        machine.run_slice(1 << 60)
    assert machine.cpu.cycles < 50


def test_a_trace_shows_labels(build):
    rom, lines = build("main: iac/jms leaf/jun main/leaf: bbl 0"), []
    machine = Machine(rom, load_board("sbc"), *WIRE)
    machine.runner = tracer(lines.append, rom)
    machine.run(4)
    endings = [line.split("0" * 16)[1] for line in lines[1].splitlines()]
    assert endings[:3] == [" main", " main+1 -> leaf", " leaf"]
