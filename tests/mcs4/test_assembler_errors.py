"""Each mistake is one line that names the file, the line and the cause."""

import difflib
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ttyhost.errors import TtyhostError
from ttyhost.mcs4.asm import assemble, reader, sources, symbols

SOUND = """\
 cpu 4004
 ifndef N
N equ (top-go)*2 # 7
 elseif N > 1
 error "no"
 endif
twice function x,x<<1
count reg R4
v set 'a'
go: fim P0,lo(text)
 isz count,go
 jcn nz,$+2
 align 4
 ldm twice(N)&15
 org 100H
put macro a,b=2
 irp each,a,b
 switch each
 case 1
here: jun here
 elsecase
 rept each
 db rotln(each,4,1)
 endm
 endcase
 endm
 endm
 put 1
text data "a\\n",v,0
top: end
"""


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(source, **defines):
    Path("a.asm").write_text(source)
    with pytest.raises(TtyhostError) as caught:
        assemble(Path("a.asm"), defines)
    return str(caught.value)


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("start: nop\n jun strat", 2, "unknown symbol `STRAT`; did you mean START?"),
        (" nop\nunused equ missing", 2, "unknown symbol `MISSING`"),
        (" fim P0,FFH", 1, "as in 0FFH"),
        (" ld R16", 1, "R0 to R15"),
        ("a: nop\nA: nop", 2, "A is already defined at a.asm:1"),
        ("a equ 1\na set 2", 2, "already defined"),
        (" db n\nn set 1", 1, "used before it is set"),
        ("a equ b\nb equ a", 2, "in terms of itself"),
        ("P1 reg later\nlater reg P2", 1, "a register's own name"),
        (" ldm 16", 1, "16 is out of range"),
        (" bbl -1", 1, "from 0 to 15"),
        (" fim P0,256", 1, "lo() gives"),
        (" data -129", 1, "from -128 to 255"),
        (" jun 1000H", 1, "from 0 to 4095"),
        (" jcn 16,0", 1, "a condition must be"),
        (" src R1", 1, "SRC needs a register pair (P0 to P7), not R1"),
        ("go: ld 3", 1, "LD needs a register"),
        (" ldm R3", 1, "R3 is a register"),
        (" fim P0,'ab'", 1, "a string of 2 characters"),
        (" jcn z", 1, "a condition, then an address"),
        (" nop 1", 1, "no operand"),
        (" jcn z,far\n org 100H\nfar: nop", 1, "cannot jump to 0100H"),
        (" org 0FEH\n isz R0,$", 2, "at the end of a page"),
        (" jun 0\n org 1\n nop", 3, "overlaps 0001H, which a.asm:1"),
        (" org 0FFFH\n jun 0", 2, "past the 4,096 bytes"),
        (" org later\nlater:", 1, "defined above this line"),
        (" align 0", 1, "out of range"),
        (' data s\ns equ "ab"', 1, "define it above"),
        (" nop\n if 1\n nop\n end", 2, "never closed"),
        (" endif", 1, "has no `if`"),
        (" if 1\n else\n else\n endif", 3, "already has its `else`"),
        (" if 0\n else if 1\n endif", 2, "write `elseif`"),
        (" if 5 < 1 || 5 > 9\n endif", 1, "put each in parentheses"),
        (' nop\n error "BAUD is too high"', 2, "BAUD is too high"),
        (" db x\nx equ 1/z\nz equ 0", 2, "division by zero"),
        (" db 9^64", 1, "more than 64 bits"),
        (" db 1<<9999999999", 1, "a shift must be"),
        (" db " + "(" * 999, 1, "nests more than"),
        ("f function x,f(x)\n db f(1)", 2, "nest more than"),
        (" db exec(1)", 1, "unknown function"),
        (" db lo(1,2)", 1, "takes 1 argument, not 2"),
        (" relaxed on\n ldm 010", 2, "is octal to AS"),
        (" relaxed on\n org 0100", 2, "is octal to AS"),
        (' nop\n if MOMPASS > 1\n error "big"\n endif', 2, "MOMPASS counts AS's passes"),
        (" if mompass=1\n nop\n else\n ldm 1\n endif", 1, "MOMPASS counts AS's passes"),
        (" ifdef MOMCPU\n endif", 1, "AS always defines MOMCPU"),
        (" ifndef VERSION\n endif", 1, "AS always defines VERSION"),
        (" db \\\n" + "1,\\\n" * 2100, 1, "continues past 4,096"),
        (" db 1.5", 1, "not a whole number"),
        (" db 1,", 1, "in place of a value"),
        (" ldm 1 one", 1, "a comment starts with `;`"),
        (' db "open', 1, "no closing quote"),
        (" db “a”", 1, "not ASCII"),
        (r' db "\q"', 1, "not an escape"),
        (" jmss 0", 1, "did you mean JMS?"),
        (" lcr", 1, "a 4004 has no LCR"),
        (" phase 0", 1, "not supported"),
        (" cpu 8080", 1, "write `cpu 4004`"),
        (" equ 1", 1, "needs a name"),
        ("* comment", 1, "a comment starts with `;`"),
        (' include "none.inc"', 1, "no such file"),
        ("\n\0\1", 2, "binary"),
        (";" * 5000, 1, "over 4,096 characters"),
        ("", 1, "no instructions"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_mistake_is_named(source, line, cause):
    message = refusal(source)
    assert message.startswith(f"a.asm:{line}: ")
    assert cause in message
    assert "more errors" not in message


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (' ldm 16| jmss 0| db "open| jun nowhere|x equ 1/0| src R1', [1, 2, 3, 4, 5, 6]),
        (" jun no| jun no| jmss 0| jmss 0", [1, 3]),
        ("x equ 1/0|y equ x| db x,y| ldm 16", [1, 4]),
        ("  go| jun go| ldm 16", [1, 3]),
        ("m macro| ldm 16| endm| m| m| ldm 17", [2, 6]),
        (" org 0FDH| jmss 0| jcn z,on| nop|on: ldm 16| org 200H| jcn z,0", [2, 5, 7]),
        (" db 1,2| org 0| db 1| db 2| ldm 16", [3, 5]),
        (" org 0FFFH| jun 0| nop| ldm 16", [2, 4]),
        (" jun later| nop 1| include none| jmss 0|later:", [2, 3]),
        ("A, LDM 16|B, CLR| JUN B| JUN C|CLR", [1, 2, 4, 5]),
        (" FIM P0, $100|GO CLR| JUN GO| LDM $10", [1, 2, 4]),
    ],
)
def test_every_mistake_is_named_and_none_that_follows_from_one(mistakes, source, lines):
    messages = mistakes(source.replace("|", "\n"))
    assert [int(re.match(r"a\.asm:(\d+)", message)[1]) for message in messages] == lines


def test_the_command_prints_each_error_on_its_own_line_up_to_a_limit():
    Path("a.asm").write_text(" ldm 16\n" * 30)
    command = [sys.executable, "-m", "ttyhost", "asm", "a.asm", "-o", "a.bin"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    *errors, last = run.stderr.splitlines()
    assert [error.split(": ")[1] for error in errors] == [f"a.asm:{n}" for n in range(1, 21)]
    assert last == "ttyhost: stopped after 20 errors; there are more"
    assert run.returncode == 1
    assert not Path("a.bin").exists()


@pytest.mark.parametrize("epoch", ["yesterday", "-1", "9" * 30])
def test_a_bad_source_date_epoch_matters_only_to_a_source_that_asks(monkeypatch, epoch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
    assert "whole seconds since 1970" in refusal(" data DATE")
    assert "out of range" in refusal(" ldm 16")


def test_a_suggestion_looks_closely_at_only_a_few_symbols(monkeypatch):
    compared = []
    ratio = difflib.SequenceMatcher.ratio
    monkeypatch.setattr(difflib.SequenceMatcher, "ratio", lambda m: compared.append(m) or ratio(m))
    source = "".join(f"table_entry_{n:04} equ 1\n" for n in range(5000))
    assert refusal(f"{source} db tabel_entry_4321").endswith("did you mean TABLE_ENTRY_4321?")
    assert 0 < len(compared) <= 100


def test_an_include_cycle_is_traced():
    Path("b.inc").write_text('\n include "a.asm"')
    assert refusal(' include "b.inc"').startswith("b.inc:2: include cycle: a.asm -> b.inc -> a.asm")


def test_a_define_must_be_mentioned_outside_comments():
    message = refusal(" ifdef BAUD ; not BUAD\n endif\n nop", BUAD=300)
    assert message == "-D BUAD: a.asm never mentions that symbol; did you mean BAUD?"


def test_a_define_may_not_be_silently_replaced():
    assert "inside `ifndef BAUD`" in refusal("BAUD equ 110\n nop", BAUD=300)


def test_runaway_includes_are_stopped(monkeypatch):
    for n in range(20):
        Path(f"{n}.inc").write_text(f" include {n + 1}\n" * 9)
    Path("20.inc").write_text("")
    assert "nest more than 16 deep" in refusal(" include 0")
    monkeypatch.setattr(sources, "MAX_LINES", 500)
    assert "past 500 lines" in refusal(" include 10")


def test_runaway_expressions_are_stopped(monkeypatch):
    chain = "".join(f"s{n} equ s{n + 1}\n" for n in range(2000))
    assert "nest more than 100 deep" in refusal(f"{chain}s2000 nop")
    doubling = "".join(f"s{n + 1} equ s{n}+s{n}\n" for n in range(60))
    assert "longer than the ROM" in refusal(f's0 equ "ab"\n{doubling}')
    monkeypatch.setattr(symbols, "MAX_STEPS", 5000)
    calls = "".join(f"f{n + 1} function x,f{n}(x)|f{n}(x)\n" for n in range(60))
    assert "more than 5,000 steps" in refusal(f"f0 function x,x\n{calls} db f60(1)")


LONG = 's set "ab"\n rept 10\ns set s+s\n endm\n'  # 2,048 characters


def test_strings_cannot_fill_the_memory():
    assert "bytes of strings" in refusal(f"{LONG} rept 40000\nt set s+s\n endm\n nop")


def test_a_loop_that_is_left_early_costs_only_its_first_pass(monkeypatch):
    made = []
    monkeypatch.setattr(reader, "chr", lambda code: made.append(code) or chr(code), raising=False)
    refusal(f"{LONG} irpc c,s\n exitm\n endm")
    assert set(made) == {ord("a")}


@pytest.mark.parametrize(
    "source",
    [
        "m macro " + ",".join(f"p{n}" for n in range(99)) + "\n endm\n rept 200\n m\n endm",
        "m macro a\n rept 200\n shift\n endm\n endm\n m " + "," * 400,
        "m macro a\n" + " a" * 9 + "\\a\\" * 99 + "\n endm\n rept 200\n m\n endm",
    ],
    ids=["parameters", "shift", "vanishing text"],
)
def test_work_that_no_line_shows_counts_toward_the_limit(monkeypatch, source):
    monkeypatch.setattr(sources, "MAX_CHARACTERS", 10_000)
    assert "10,000 characters" in refusal(source)


def test_a_warning_is_logged_once_even_if_an_error_follows(caplog):
    refusal(' warning "a"\n if 0\n warning "b"\n endif\n data DATE\n ldm 16')
    assert caplog.messages == ["a.asm:1: warning: a"]


@pytest.mark.slow
def test_garbage_assembles_or_is_refused_in_one_line():
    chance = random.Random(4004)
    tokens = re.findall(r"\w+|.|\n", SOUND)
    spares = [*tokens, *"\"'\\\0\f\x85é²~^/-", "><", "9" * 30, " include ", " else"]
    messages = []
    for _ in range(1000):
        garbled = list(tokens)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(garbled))
            garbled[at : at + chance.randint(0, 2)] = chance.choices(spares, k=chance.randint(0, 2))
        Path("a.asm").write_text("".join(garbled), encoding="utf-8")
        try:
            assemble(Path("a.asm"), {})
        except TtyhostError as error:
            messages.append(str(error))
    assert 500 < len(messages) < 1000
    assert not [m for m in messages if not (re.match(r"a\.asm:\d+[:,] ", m) and m.isprintable())]
