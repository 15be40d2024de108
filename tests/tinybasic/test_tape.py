"""A tape gives the same program through a Model 33's reader as through --program."""

from string import punctuation

import pytest

from tests.support.rig import Rig, at_prompt
from tests.support.teleprinter import FiveLevel
from ttyhost.errors import TtyhostError
from ttyhost.frames import Frame

LEADER = bytes(10)
TITLE = bytes.fromhex("00 00 7F 08 08 08 7F 00 41 7F 41 00 00")
ANSWER = b"10 LET A=6\r\n20 PRINT A*7\r\n30 END\r\n"


@pytest.fixture
def load(tmp_path):
    def load(data, **options):
        (tmp_path / "a.bas").write_bytes(data)
        return Rig(program=tmp_path / "a.bas", **options)

    return load


def through_the_reader(tape, **options):
    rig = at_prompt(backend="basic", terminal="asr33", **options)
    rig.type(tape)
    return rig


@pytest.mark.parametrize("frame", ["8N1", "7E1", "7M1"])
@pytest.mark.parametrize(
    "tape",
    [
        b"10 PRINT 4\x7f2\r\n20 END\r\n",
        LEADER + b"10 PRINT 47_2\r\n20 END\r\n" + LEADER,
        LEADER + b"10 PRINT 7\x1810 P\x7f\x7fRINT 4\0\0\0" + b"2\r\x13\n20 END\r\n",
        TITLE + ANSWER + TITLE,
        LEADER + b"6III6\0\x1a_" + LEADER + ANSWER,
        TITLE + b"66" + LEADER + ANSWER,
        LEADER + b"PRIMES" + LEADER + ANSWER,
        LEADER + b"1977 CHESS" + LEADER + ANSWER,
        LEADER + b"15 PUZZLE" + LEADER + b"\r\n" + ANSWER,
        TITLE + b"A\x17" + LEADER + ANSWER,
        b"\0\0" + ANSWER.replace(b"10 ", b"10 \0\0"),
        b'10 PRINT "47_2"\r\0\0\n20 END\r\0\0\n',
        LEADER + b"10 PRINT" + b" " * 80 + b"42\r\n20 END\r\n",
    ],
    ids=[
        "rubout",
        "arrow",
        "cancel",
        "title",
        "title with a digit",
        "title ending in digits",
        "title like a statement",
        "title like a line",
        "title like a line, on a row of its own",
        "title that ends like a wrapped row",
        "blank tape in a line",
        "padding before the line feed",
        "long",
    ],
)
def test_a_tape_gives_one_program_both_ways(load, tape, frame):
    tape = bytes(map(Frame.parse(frame).word, tape))
    assert load(tape).paper() == "42\n:"
    assert through_the_reader(tape).type("RUN\r").endswith("RUN\n42\n:")


def test_a_title_that_runs_into_a_line_is_refused_by_name(load):
    with pytest.raises(TtyhostError, match=r"a\.bas:1: 'AA10 LET A=6' may be a punched title"):
        load(TITLE.rstrip(b"\0") + ANSWER)


def test_too_long_a_line_on_a_tape_is_refused(load):
    with pytest.raises(TtyhostError, match=r"a\.bas:4: .*over 255"):
        load(LEADER + ANSWER + b"40 REM" + b"." * 250)


@pytest.mark.parametrize("newline", ["CR LF NUL NUL", "CR CR LF NUL NUL NUL", "CR LF"])
@pytest.mark.parametrize("statement", ["PRINT", "P R I N T"])
@pytest.mark.parametrize("length", [71, 72, 73, 144, 145, 255])
def test_a_punched_list_reads_back_whole(load, length, statement, newline):
    words = ("1 2_ " * 60)[: length - len(f'10 {statement} ""')]
    listing = f'10 {statement} "{words}"\n20 END\n'
    punch = load(listing.encode(), terminal="asr33", newline=newline, type=("",))
    punch.type("LIST")
    punch.send("\r")
    tape = punch.read()
    assert load(tape, type=("LIST",)).paper() == listing + "\n:"
    reader = through_the_reader(tape, newline=newline)
    assert reader.type("RUN\r").replace("\n", "") == f"RUN{words}:"
    reader.type("LIST")
    reader.send("\r")
    assert reader.read() == tape


def test_a_leader_may_be_punched_between_list_and_enter():
    assert through_the_reader(ANSWER).type(b"LIST" + LEADER + b"\r").endswith("30 END\n\n:")


@pytest.mark.parametrize("leader", [b"", LEADER])
def test_a_file_ends_at_ctrl_z(load, leader):
    assert load(leader + b"10 PRINT 42\r\n20 END\x1a\r\n10 PRINT 0\r\n").paper() == "42\n:"


@pytest.mark.parametrize("stray", ["", "\x7f"])
def test_plain_text_keeps_its_underlines_and_loses_its_accents(load, stray):
    assert load(f'10 PRINT "A_B Café"{stray}\n20 END\n'.encode()).paper() == "A_B Cafe\n:"


@pytest.mark.parametrize(
    ("terminal", "printed"), [("vt100", "A_B"), ("glass", "A_B"), ("tvt", "B"), ("asr33", "BC")]
)
def test_which_keys_erase(terminal, printed):
    rig = at_prompt(backend="basic", terminal=terminal)
    assert rig.type('PRINT "A_BC\x7f"\r').endswith(f"\n{printed}\n:")


@pytest.mark.parametrize(
    ("terminal", "listed"), [("ustty", "T(EQUALS)T(PLUS)1(TIMES)2"), ("ita2", "T=T+1(TIMES)2")]
)
def test_list_spells_out_the_signs_that_five_levels_lack(load, terminal, listed):
    def paper(line):
        codes = load(line.encode(), terminal=terminal, type=("LIST",)).read()
        return FiveLevel(terminal, False).feed(enumerate(bytes([c]) for c in codes)).paper

    assert paper("10 T=T+1*2") == f"10 {listed}\n\n:"
    for sign in punctuation:
        shown = paper(f"10 REM {sign}")[7:-3]
        assert shown == sign or shown[1:-1].isalpha()


def test_a_comment_in_another_code_page_does_not_make_a_tape(load):
    text = '10 REM \u043c\u043e\u044f\n20 PRINT "A_B"\n30 END\n'
    assert load(text.encode("cp1251")).paper().startswith("A_B")


def test_old_text_beyond_ctrl_z_does_not_choose_the_encoding(load):
    assert load('10 PRINT "Caf\xe9"\n20 END\n'.encode() + b"\x1a\xe5\xe5").paper()[:5] == "Cafe\n"
