"""Macros, loops and `switch`. In these sources a `|` starts a new line."""

import re
from pathlib import Path

import pytest

from tests.support.records import ROOT
from ttyhost.mcs4.asm import sources


def lines(source):
    return source.replace("|", "\n")


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("twice macro rg| inc rg|skip_rg:| inc rg| endm| twice r2| twice r2", "62 62 62 62"),
        ("m macro| jun on|on: jun on| endm| m| m|on: jun on", "4002 4002 4006 4006 4008"),
        ("m macro|on: jun on| endm|on: nop| m| jun on", "00 4001 4000"),
        ("m macro v|k reg v| inc k| endm|k reg r5| m r1| m r2| inc k", "61 62 65"),
        ("m macro a,b| db ARGCOUNT| endm| m| m 1| m ,2| m b=1", "00 01 02 01"),
        ("m macro a,b| shift| db ARGCOUNT| endm| m 1,2", "01"),
        ("m macro a,b| ifb a,b| db 1| endif| endm| m| m 1| m 1,1", "01"),
        (" db 1,\\|two, 3|two equ 2 ; art \\|; more", "01 02 03"),
        ("m macro|x set on| db x|on:| endm| nop| m| m", "00 02 03"),
        ("in macro| jun on| endm|out macro| in|on:| endm| out| out", "4002 4004"),
        ("m macro n|at_n label $| db n| endm| m 5| m 6| db at_6", "05 06 01"),
        ("m macro {GLOBALSYMBOLS},{NOEXPAND},n|at_n: db n| endm| nop| m 5| db at_5", "00 05 01"),
        ("m macro {INTLABEL}| nop|__LABEL__ label $| endm|go m| jun go", "00 4001"),
        (r"m macro n| inc R\n\| endm| m 7", "67"),
        ("m macro a|ab equ 9| db a,ab| endm| m 1", "01 09"),
        ('m macro s| db "S s\\n"| endm| m q', "51 20 51 0a"),
        ("m macro a,b| db a,b| endm| m b,a|a equ 1|b equ 2", "02 01"),
        ('m macro a,b| db b,a| endm| m "x,;",mask(0,2) ; c', "03 78 2c 3b"),
        ("m macro a=1,b=2| db a,b| endm| m| m ,3| m b=4,a=5", "0102 0103 0504"),
        ("m macro a| db ARGCOUNT,ALLARGS| endm| m 7,8,9", "03 07 08 09"),
        ("m macro a| ifnb a| db a| shift| m ALLARGS| endif| endm| m 1,2,3", "01 02 03"),
        ("m macro n| if n=0| exitm| endif| db n| m n-1| endm| m 3", "03 02 01"),
        ("inc macro r| !inc r| !inc r| endm| inc R1", "61 61"),
        ("nop macro| iac| endm|save macro| dac| endm| nop| save", "f2 f8"),
        ("macro nop|jun macro|db macro+1", "00 4000 01"),
        ("def macro name,v|name macro| db v| endm| endm| def one,1| one", "01"),
        ("m: macro|iac|endm|go m| jun go", "f2 4000"),
        (" if 0|m macro| db 1| endm| else|m macro| db 2| endm| endif| m", "02"),
        (" rept 2|on: jun on| endm| rept -1| nop| endm", "4000 4002"),
        ("n set 0| rept 2| rept 2|n set n+1| db n| endm| endm", "01 02 03 04"),
        (" rept 9| nop| if $=2| exitm| endif| endm", "00 00"),
        (" irp r,R1,R2|at_r: isz r,at_r| endm", "7100 7202"),
        (" irpc c,\"a ';\"| db 'C'| endm", "61 20 27 3b"),
        ("n set 1| while n<9| db n|n set n*2| endm", "01 02 04 08"),
        ("m macro| nop| if 1| end| endif| endm| m| iac", "00"),
        ("mode equ 2| switch mode| case 1| ldm 1| case 2| ldm 7| endcase", "d7"),
        (" switch 3| nop| case 1,3| db 1| case 3| db 2| elsecase| db 3| endcase", "00 01"),
        ('switch "ab"|case "a",1| db 1|elsecase| db 3|endcase', "03"),
        (" switch 1| case 0| switch x| case 1| db 1| endcase| case 1| db 2| endcase", "02"),
        (" switch 1| case 1| if 0| switch 2| case 2| endcase| endif| db 1| endcase", "01"),
    ],
)
def test_expansion(build, source, code):
    assert build(lines(source)).image == bytes.fromhex(code)


@pytest.mark.parametrize(
    ("source", "start"),
    [
        ("m macro n| ldm n| endm| m 1| m 16", "a.asm:2, in `m` called at a.asm:5: 16 is out of"),
        ("m macro| jmss 0| endm| m", "a.asm:2, in `m` called at a.asm:4: unknown instruction"),
        (
            "m macro| rept 2| jun no| endm| endm| m",
            "a.asm:3, in `rept` at a.asm:2, in `m` called at a.asm:6: unknown symbol `NO`",
        ),
        ("m macro| if 1| endm| m", "a.asm:2, in `m` called at a.asm:4: this `if` is never"),
        (
            "m macro|x equ 1| endm| m| m",
            "a.asm:2, in `m` called at a.asm:5: X is already defined at a.asm:2; in a macro, use",
        ),
        ("m macro|on: nop| endm| m| jun on", "a.asm:5: unknown symbol `ON`; a label in a macro"),
        ("pause macro| endm| puase", "a.asm:3: unknown instruction `PUASE`; did you mean PAUSE?"),
        ("m macro| jun on|on:| endm|on: m", "a.asm:2, in `m` called at a.asm:5: ON may be the"),
        ("m macro|x set on|on: nop| endm|on: m", "a.asm:2, in `m` called at a.asm:5: ON may be"),
        ("m macro|k reg r1| endm| m| inc k", "a.asm:5: unknown symbol `K`; a label in a macro"),
        ("m macro a| shift| db ARGCOUNT| endm| m 1,2", "a.asm:5: after `shift`, AS's ARGCOUNT"),
        (" ifb ,1| endif", "a.asm:1: AS overlooks every second argument"),
        (" nop ; art \\| iac", "a.asm:1: AS would add the next line to this comment"),
        ("m macro| nop", "a.asm:1: this `macro` is never closed"),
        ("m macro| endm|m macro| endm", "a.asm:3: the macro M is already defined at a.asm:1"),
        ("m macro a_b| endm", "a.asm:1: `a_b` cannot name a parameter"),
        ("m macro a,A| endm", "a.asm:1: two parameters are named A"),
        ("m macro {LOCAL}| endm", "a.asm:1: unknown option"),
        ("m macro a,b| endm| m b=1,2", "a.asm:3: `2` follows a named argument"),
        (" macro| endm", "a.asm:1: `macro` needs a name"),
        (" endm", "a.asm:1: `endm` has no `macro`"),
        (" exitm", "a.asm:1: `exitm` is outside any macro"),
        (" shift", "a.asm:1: `shift` is outside any macro"),
        (" irp a| endm", "a.asm:1: `irp` takes a parameter's name"),
        (" rept n| endm|n equ 1", "a.asm:1: unknown symbol `N`; `rept` needs it defined above"),
        (" while n| endm", "a.asm:1: unknown symbol `N`; `while` needs it defined above"),
        (" case 1", "a.asm:1: `case` has no `switch`"),
        (" switch 1| case 1", "a.asm:1: this `switch` is never closed"),
        (" switch 1| case 1| if 1| endcase", "a.asm:3: this `if` is never closed"),
        (" switch 1| elsecase| case 1| endcase", "a.asm:3: the `switch` at a.asm:1 already has"),
    ],
)
def test_a_mistake_is_named(mistake, source, start):
    assert mistake(lines(source)).startswith(start)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("m macro| m| endm| m", "..., in `m` called at a.asm:4: macros nest more than 256 deep"),
        ("m macro a| m a+a| endm| m 1", "expands to over 4,096 characters"),
        (" rept 1<<63| endm", "past 2,000 lines"),
        (" while 1| endm", "past 2,000 lines"),
        ("m macro n| if n| m n-1| m n-1| endif| endm| m 30", "past 2,000 lines"),
    ],
)
def test_runaway_expansion_is_stopped(mistake, monkeypatch, source, cause):
    monkeypatch.setattr(sources, "MAX_LINES", 2000)
    message = mistake(lines(source))
    assert cause in message
    assert len(message) < 300


def test_expanded_code_maps_to_its_call_and_hides_its_labels(build):
    Path("m.inc").write_text(lines("m macro r|go: inc r|mine: nop| endm"))
    built = build(lines(" include m|go: nop| m R1| rept 1| iac| endm"))
    assert built.source_map.labels == {"go": 0}
    assert built.symbols == {"GO": 0}
    assert [origin[:2] for origin in built.source_map.origins.values()] == [
        ("a.asm:2", "go: nop"),
        ("a.asm:3", "go: inc R1"),
        ("a.asm:3", "mine: nop"),
        ("a.asm:5", " iac"),
    ]
    assert "001  61               + go: inc R1\n" in built.listing


def test_the_manuals_examples_give_the_bytes_shown(build):
    page = (ROOT / "docs/assembler.md").read_text()
    examples = re.findall(r"This gives `(.*)`:\n\n```asm\n([^`]*)```", page)
    assert len(examples) == 3
    for code, source in examples:
        assert build(source).image == bytes.fromhex(code)


@pytest.mark.parametrize("string", [r'"OK\n"', r'"OK\r\n"', r'"\N\r"', r"'\n'"])
def test_a_parameter_may_not_spoil_an_escape(build, mistake, string):
    source = "m macro {0}| db {1}, {0}| endm| m 7"
    assert "rename the parameter" in mistake(lines(source.format("n", string)))
    image = build(lines(source.format("count", string))).image
    assert b"\n" in image
    assert image.endswith(b"\x07")
