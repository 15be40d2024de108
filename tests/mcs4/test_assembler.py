"""Sources that assemble, and the bytes that they give."""

from datetime import date
from pathlib import Path

import pytest

from tests.support.records import ROOT
from ttyhost.mcs4.asm import parse_define


def test_every_instruction_has_the_code_in_intels_manual(build):
    with_operands = {
        "jcn 12, 34H": "1c34",
        "fim P3, 0ABH": "26ab",
        "src P7": "2f",
        "fin P1": "32",
        "jin P2": "35",
        "jun 0ABCH": "4abc",
        "jms 123H": "5123",
        "inc R15": "6f",
        "isz R9, 0FFH": "79ff",
        "add R1": "81",
        "sub R2": "92",
        "ld R3": "a3",
        "xch R10": "ba",
        "bbl 15": "cf",
        "ldm 7": "d7",
    }
    plain = (
        "wrm wmp wrr wpm wr0 wr1 wr2 wr3 sbm rdm rdr adm rd0 rd1 rd2 rd3 "
        "clb clc iac cmc cma ral rar tcc dac tcs stc daa kbp dcl nop"
    )
    source = "".join(f" {line}\n" for line in [*with_operands, *plain.split()])
    expected = bytes.fromhex("".join(with_operands.values())) + bytes([*range(0xE0, 0xFE), 0])
    assert build(source).image == expected


@pytest.mark.parametrize(
    ("source", "code"),
    [
        (" ld RA\n ld r10\n LD A,Rf", "aa aa af"),
        (" src R0R1\n src rarb\n src R14R15\n src R2P", "21 2b 2f 25"),
        (" jcn z,0\n jcn NZ,0\n jcn zn,0\n jcn c,0", "1400 1c00 1c00 1200"),
        (" jcn cn,0\n jcn t,0\n jcn TN,0\n jcn 0110B,0", "1a00 1100 1900 1600"),
        ("count equ R4\npointer reg P1\n inc count\n src pointer", "64 23"),
        (" inc later\nlater equ R4", "64"),
        ("P5 reg RARB\nR10 reg RA\n src P5\n ld R10", "2b aa"),
        ("rd: ld RD\n jun rd", "ad 4000"),
        (
            " nop\none: nop\ntwo nop\n  three: nop\nfour\n data one,TWO,Three,four",
            "0000000001020304",
        ),
        ("nop\nadd add R1\n jun add", "00 81 4001"),
        (" jun $\n jcn c,$+3", "4000 1205"),
        (""" data "a;b,'", ';', '"' ; it's a comment""", "61 3b 62 2c 27 3b 22"),
        (r' data "\e[\r\n\x80\65\0101\0\\\"", ""', "1b 5b 0d 0a 80 41 41 00 5c 22"),
        ('CLS equ "ab" + "c"\n data CLS, -1\n fim P0,"?"', "61 62 63 ff 203f"),
        ("a equ b+1\nb equ c+$\n data a\nc:", "02"),
        ("n set 1\n data n\nn set n+1\n data n\nn := n+top\n data n\ntop=4", "01 02 06"),
        ("n set 1\nm equ n+top\nn set 9\n data m\ntop:", "02"),
        (" org 3\n db 1\n org 1\n db 2", "00 02 00 01"),
        (" db 1\n align 4\n align 4\n db 2\n ds 1\n db 3\n ds 9", "01 00 00 00 02 00 03"),
        (" page 0\n cpu 4040\n lcr\n rpm\n end\nnot source", "03 0e"),
        ("mask function at,n,((1<<n)-1)<<at\nlo function x,x&15\n data lo(mask(2,4))", "0c"),
        (" if 0\n data 'unclosed\n if nothing\n else\n db 1\n endif\n endif\n db 2", "02"),
        (" if 0\n db 1\n elseif 1\n db 2\n elseif 1/0\n db 3\n else\n db 4\n endif", "02"),
        ("top: jcm z,top\n ad0\n ad3", "1400 ec ef"),
        (" db 1\n align 4,7\n db 2", "01 07 07 07 02"),
        (' include "bitfuncs.inc"\n include ctype\n ldm getbit(4,2)', "d1"),
        (" db hi(MOMCPU),lo(MOMCPU)\n cpu 4040\n db lo(MOMCPU),MOMCPUNAME", "4004 40 34303430"),
        (' if MOMPASS=1\n message "MOMPASS"\n endif\n db 1', "01"),
        (" if MOMCPU = 4004H\n db 1\n endif", "01"),
        (" jun time\ntime: data time,lo(MOMCPU)", "4002 02 04"),
        ("shift\nad0 nop\ncase\njun shift\n label equ 7\nwhile db label,case", "00 4000 07 01"),
        (" if 0\n switch x\n/ prose\nagain, fim 2P 9\n endif\n ldm 6 / 2", "d3"),
        (" ifdef TRUE\n db 1\n endif\n ifndef R10\n db 2\n endif", "01"),
        (" if 0\n db 1\n elseif\n db 2\n endif", "02"),
        ("a:\n ifdef a\n db 1\n endif\n ifndef b\n db 2\n endif\nb:", "01 02"),
    ],
)
def test_syntax(build, source, code):
    assert build(source).image == bytes.fromhex(code)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0FFH + 0110B + 17Q + 0x10 + 010 + 1BH", 255 + 6 + 15 + 16 + 10 + 27),
        ("2 + 3*4 - 6/4", 13),
        ("10 - 3 - 2", 5),
        ("(-7) / 2", -3),
        ("(-7) # 4", -3),
        ("2 * -3 + 1", -5),
        ("1 + 1<<4", 17),
        ("2 * 7&3", 6),
        ("6 ! 3 | 1", 5),
        ("2^10", 1024),
        ("~5 & 15", 10),
        ("~~5 + ~~0", 1),
        ("0110001B >< 4", 0b0111000),
        ("(1 < 2) && (2 <> 2) || (3 >= 3)", 1),
        ("2 !! 3", 0),
        ("1 + 1 = 2", 1),
        ("'a' - 'A'", 32),
        ('"ab" == "ab"', 1),
        ("lo(1234H) + hi(1234H) + abs(-1) + strlen('abc')", 0x34 + 0x12 + 4),
        ('97 = "ab"', 0),
        ("mask(2,3)", 0b11100),
        ("invmask(2,3) & 255", 0b11100011),
        ("cutout(0ABH,4,4)", 0xA0),
        ("hiword(12345678H) - loword(12345678H)", 0x1234 - 0x5678),
        ("odd(3) + 2*even(3) + 4*even(-2)", 5),
        ("shln(1011B,4,2)", 0b1100),
        ("shrn(11011B,4,2)", 0b10),
        ("rotln(11001B,4,1)", 0b10011),
        ("rotrn(11001B,4,1)", 0b11100),
        ("bitcnt(13) + 10*firstbit(12) + 100*lastbit(12) + 1000*bitpos(16)", 4323),
        ("sgn(-9) + firstbit(0)", -2),
        ("toupper('a') + tolower('1')", 65 + 49),
        ("isxdigit('f') + 2*isdigit('f') + 4*ispunct('!') + 8*isalpha(300)", 5),
        ('upstring(substr("hello",1,3)) = "ELL"', 1),
        ('strstr("hello","lo") + charfromstr("ab",1)', 3 + 98),
        ("+".join("1" * 2000), 2000),
    ],
    ids=lambda value: str(value)[:30],
)
def test_operators_bind_as_in_as(build, expression, value):
    assert build(f"x equ {expression}\n nop").symbols == {"X": value}


@pytest.mark.parametrize(
    ("address", "target"), [(0xFD, 0x005), (0xFE, 0x105), (0xFF, 0x105), (0xFFE, 0x005)]
)
def test_a_short_jump_reaches_the_page_of_the_next_instruction(build, address, target):
    assert build(f" org {address}\n isz R0,{target}").image == bytes(address) + b"\x70\x05"


def test_defines_override_defaults(build):
    source = " ifndef BAUD\nBAUD equ 11\n endif\n data BAUD\n if 0\n data rare\n endif"
    assert build(source).image == bytes([11])
    assert build(source, baud=30, RARE=1).image == bytes([30])


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        ("sbc", ("SBC", 1)),
        ("N=0FFH", ("N", 255)),
        ("N = -2", ("N", -2)),
        ("N='a'", ("N", 97)),
        ('N="a=b"', ("N", b"a=b")),
    ],
)
def test_a_define_is_spelt_as_in_source(text, parsed):
    assert parse_define(text) == parsed


def test_includes_are_found_from_their_includer_as_on_windows(build):
    Path("lib").mkdir()
    Path("lib/one.inc").write_text(" db 1\n include TWO\n")
    Path("lib/two.inc").write_text(" db 2\n")
    built = build(' include "bitfuncs.inc"\n include "lib\\one.inc"\n include "lib/two.inc"')
    assert built.image == bytes([1, 2, 2])
    assert {path.name.lower() for path in built.sources} == {"a.asm", "one.inc", "two.inc"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_source_may_come_from_any_editor(build, encoding):
    assert build("go:\tldm 1 ; 11 µs\r\n\tjun go\r\n\x1a".encode(encoding)).image == b"\xd1\x40\x00"


@pytest.mark.parametrize(
    "comment",
    ["für à ─┐".encode("cp437"), "、ソ表".encode("shift_jis")],  # the second ends in 5CH
)
def test_a_comment_may_be_in_any_code_page(build, comment):
    assert build(b"go: ldm 1 ; %b\r\n jun go\r\n" % comment).image == b"\xd1\x40\x00"


@pytest.mark.parametrize(
    ("epoch", "text"), [("1689572819", b"7/17/2023 5:46:59"), ("0", b"1/1/1970 0:00:00")]
)
def test_source_date_epoch_fixes_the_date_and_time(build, monkeypatch, epoch, text):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
    assert build(' data DATE," ",TIME\nafter: data after').image == text + bytes([len(text)])


def test_the_date_is_otherwise_today(build, monkeypatch):
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)
    before, text, after = date.today(), build(" data DATE").image.decode(), date.today()
    month, day, year = map(int, text.split("/"))
    assert before <= date(year, month, day) <= after


def test_the_listing_shows_address_bytes_and_source(build):
    assert build('; hi\n org 10H\ngo: jun go\n data "hello"').listing.splitlines() == [
        "                        ; ---- a.asm",
        "                        ; hi",
        "010                      org 10H",
        "010  40 10              go: jun go",
        '012  68 65 6C 6C         data "hello"',
        "016  6F",
        "",
        "Symbols",
        "GO  0010H  16",
    ]


def test_the_manuals_example_gives_the_listing_shown(build):
    page = (ROOT / "docs/assembler.md").read_text()
    source, listing = (page.split(f"```{kind}\n")[1].split("```")[0] for kind in ("asm", "text"))
    assert listing in build(source, DELAY=200).listing
