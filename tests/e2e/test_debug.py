import pexpect
import pytest

from tests.support import roms
from tests.support.command import TTYHOST, run
from tests.support.records import ROOT
from tests.support.slow import first

SOURCE = """\
start:  fim p0,12H
        src p0
        jms outer
done:   jun done
outer:  ldm 7       ; a comment
        jms inner
        bbl 0
inner:  wrm
        bbl 1
"""


@pytest.fixture
def debug(tmp_path):
    def debug(*commands, source=SOURCE, options=(), errors=0):
        (tmp_path / "a.asm").write_text(source)
        done = run("debug", tmp_path / "a.asm", *options, keys="\r\n".join(commands).encode())
        status = 2 if errors else 0
        assert (done.returncode, len(done.stderr.splitlines())) == (status, errors), done.stderr
        return (done.stderr if errors else done.stdout).decode().splitlines()

    return debug


def test_a_source_is_shown_even_if_the_screen_lacks_its_characters(debug, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # as on a pipe in Windows
    assert "; \\u2192" in debug(source="go: jun go ; \N{RIGHTWARDS ARROW}")[-1]


@pytest.mark.parametrize(
    "place", first(2, ["inner", "INNER", "outer+4", "a.asm:8", "b", "0x00B", "0BH"])
)
def test_a_breakpoint_shows_its_source_line_and_its_callers(debug, place):
    assert debug(f"break {place}", "continue", "backtrace", "quit", "step")[2:] == [
        "Breakpoint.",
        "00B (inner)  a.asm:8: inner: wrm",
        "00B (inner)  a.asm:8: inner: wrm",
        "called from 008 (outer+1)  a.asm:6: jms inner",
        "called from 003 (start+3)  a.asm:3: jms outer",
    ]


def test_step_goes_into_a_call_and_next_goes_over_it(debug):
    places = [row[:3] for row in debug("s", "s", "s", "reset", "step 2", "n", "n")]
    assert places == ["000", "002", "003", "007", "000", "003", "005", "005"]


def test_a_watch_the_registers_and_the_ram(debug):
    shown = debug("watch 12", "continue", "registers", "ram", "delete", "continue")
    assert shown[2:4] == ["RAM 12 has changed from 0 to 7.", "00C (inner+1)  a.asm:9: bbl 1"]
    assert shown[4].startswith("pc 00C  acc 7  carry 0  src 12  cycles 9 ")
    assert shown[5].startswith("r0=1   r1=2   r2=0")
    assert "010  0 0 7 0 0 0 0 0 0 0 0 0 0 0 0 0  0 0 0 0" in shown
    assert shown[-2:] == [
        "It is in a loop that it can never leave.",
        "005 (done)  a.asm:4: done: jun done",
    ]


def test_a_call_that_the_stack_has_lost_is_marked(debug):
    source = "".join(f" jms l{n}\nl{n}:" for n in range(4)) + " jun $\n"
    *_, fourth, third, second, first, lost = debug("break l3", "c", "bt", source=source)
    assert fourth.endswith("jms l3  <- a fourth nested call: the stack holds three")
    assert "<-" not in third + second + first
    assert "lost to the fourth nested call, at 006 (l2)" in lost


def test_a_warning_stops_a_run_where_the_mistake_is(debug):
    source = "".join(f"l{n}: jms l{n + 1}\n bbl 0\n" for n in range(4)) + "l4: bbl 0\n"
    [_, warning, _, _, again, _] = debug("continue", "reset", "continue", source=source)
    assert again == warning
    assert warning.startswith("Warning: the BBL at 005 (l1+2) returns through an address")


def test_it_stops_before_a_bad_return_with_the_calls_still_open(debug):
    source = "".join(f"l{n}: jms l{n + 1}\n bbl 0\n" for n in range(4)) + "l4: bbl 0\n"
    assert debug("step 99", "bt", source=source)[-3:] == [
        "005 (l1+2)  a.asm:4: bbl 0",
        "called from 000 (l0)  a.asm:1: l0: jms l1",
        "  ^ its return was lost to the fourth nested call, at 009 (l3)  a.asm:7: l3: jms l4",
    ]


def test_finish_set_and_list(debug):
    changes = "set r3 a", "set acc=5", "set 12 c", "set pc done"
    shown = debug("b inner", "c", "finish", *changes, "registers", "ram", "list")
    assert shown[4] == "00A (outer+3)  a.asm:7: bbl 0"
    assert shown[5].startswith("pc 005  acc 5")
    assert "r3=A" in shown[6]
    assert shown[10].startswith("010  0 0 C")
    assert [row[:6] for row in shown[-9:-4]] == ["   000", "   002", "   003", "=> 005", "   007"]
    debug("finish", "set", "set r16 1", "set carry 2", "set r1 10", "set 999 1", errors=6)


def test_symbols_and_includes(debug, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/b.inc").write_text(" ldm N\n")
    options = ["-D", "N=9", "-I", tmp_path / "lib"]
    assert "acc 9" in debug("s", "r", source=' include "b.inc"\n jun $\n', options=options)[2]


def test_a_line_that_is_repeated_stops_at_each_copy(debug):
    shown = debug("break a.asm:2", "c", "c", source=" rept 3\n iac\n endm\n jun $\n")
    assert shown[1] == "It will stop at 000, and at 2 more places."
    assert [row[:3] for row in shown[3::2]] == ["001", "002"]


def test_an_instruction_that_wpm_has_changed_is_shown_as_it_now_is(debug, tmp_path):
    board = (ROOT / "docs/examples/my.toml").read_text() + "program-ram = [0xF00, 0xFFF]"
    (tmp_path / "my.toml").write_text(board)
    source = " fim p0,0\n src p0\n ldm 5\n wpm\n ldm 12\n wpm\n jms s\n org 0F00H\ns: bbl 1\n"
    shown = debug("b s", "c", source=source, options=["--board", tmp_path / "my.toml"])
    assert shown[-1] == "F00 (s)  bbl 5"


def test_a_wrong_command_is_named_and_the_rest_are_obeyed(debug):
    wrong = ["dance", "break nowhere", "break 1000", "watch 999", "step x", "delete 5", "type €"]
    assert "'nowhere'" in debug(*wrong, "step", errors=len(wrong))[1]


def test_the_firmware_prints_and_is_typed_at():
    done = run("debug", "tictactoe", "--board", "sbc", keys=b"c\ntype 4\\x08\\\ntype 5\nc\n")
    assert b"YOUR PLAY? \nIt is waiting for a key." in done.stdout
    assert b"4\\x08 \\x085\n........I PLAY 9\n" in done.stdout


def test_on_a_terminal_ctrl_c_stops_a_run_and_enter_repeats_a_step(tmp_path):
    rom = roms.build(tmp_path, "again:" + roms.say("*") + " jun again\n")
    arguments = ["debug", str(rom), "--board", "sbc", "--rom-baud", "9600"]
    with pexpect.spawn(TTYHOST, arguments, timeout=20) as terminal:
        terminal.expect_exact("(4004) ")
        terminal.sendline("step")
        terminal.expect(r"001  \w+")
        terminal.sendline("")
        terminal.expect(r"00[23]  \w+")
        terminal.sendline("continue")
        terminal.expect_exact("*****")
        terminal.sendintr()
        terminal.expect_exact("Interrupted.")
        terminal.expect_exact("(4004) ")
        terminal.sendline("dance")
        terminal.expect_exact("no command")
        terminal.sendline("quit")
        terminal.expect(pexpect.EOF)
        assert terminal.wait() == 0


def test_watch_takes_a_symbol_and_set_a_pair(debug):
    source = "total equ 12H\n" + SOURCE
    shown = debug("watch Total", "c", "set p7 4b", "registers", source=source)
    assert shown[2] == "RAM 12 has changed from 0 to 7."
    assert shown[-1].endswith("r14=4  r15=B")
    debug("watch inner", "watch nothing", "set p8 1", "set p1 100", errors=4)


@pytest.fixture
def nim(tmp_path):
    def nim(*arguments, old="", new="", commands=""):
        source = (ROOT / "docs/examples/nim.asm").read_text()
        assert old in source
        (tmp_path / "nim.asm").write_text(source.replace(old, new))
        (script := tmp_path / "t.tty").write_text((ROOT / "docs/examples/test_nim.tty").read_text())
        done = run("debug", "--script", script, *arguments, keys=commands.encode())
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    return nim


def test_a_script_that_matches_is_typed_to_its_end(nim):
    shown = nim()
    assert "YOU WIN" in shown
    assert "t.tty matches." in shown


def test_a_script_stops_within_the_call_that_prints_the_wrong_character(nim):
    shown = nim(old='"I TAKE "', new='"I TOOK "', commands="bt\nreset\nc\n")
    report = "line 6: the ROM has printed something else.\n  expected: I TAKE 3\n  printed:  I TO\n"
    assert shown.count("\nI TO\n") == shown.count(report) == 2
    assert "jms putc" in shown
    assert "(answer+" in shown


def test_the_command_lines_symbols_go_over_a_scripts(nim):
    assert "line 3: " in nim("-D", "STONES=12")


def test_a_script_stops_where_the_rom_is_stuck(nim):
    shown = nim(old="answer: jms think", new="answer: jun answer")
    assert "line 6: the ROM has stopped short." in shown
    assert "jun answer" in shown.splitlines()[-1]


def test_a_script_for_another_backend_needs_a_rom(tmp_path):
    (script := tmp_path / "t.tty").write_text("# options: --backend native\n< HELLO\n")
    assert b"name a ROM" in run("debug", "--script", script).stderr
    assert b"expected: HELLO" in run("debug", "tictactoe", "--script", script).stdout
