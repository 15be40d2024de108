"""--columns and --newline, and the terminals that `verify` and `linetest` stand in for."""

import pytest

from tests.support.command import quick_refusal, run
from tests.support.reference import OPENING
from tests.support.rig import Rig, wiring
from tests.support.sittings import Device, verify
from tests.support.teleprinter import CR, LF, LTRS
from ttyhost.config.planning import Planner
from ttyhost.config.settings import Settings
from ttyhost.frames import Frame
from ttyhost.hil.diagnosis import conclusions
from ttyhost.hil.linetest import pattern
from ttyhost.terminals.printer import Printer
from ttyhost.terminals.profiles import PROFILES
from ttyhost.terminals.standin import TextReader

LAST_COLUMN_UNUSED = {"vt100", "vt52", "adm3a", "tvt", "atari"}


@pytest.mark.parametrize("name", PROFILES)
@pytest.mark.parametrize("columns", [20, 132])
def test_text_and_linetests_full_row_follow_columns(name, columns):
    line, length = wiring(terminal=name, columns=columns), columns - (name in LAST_COLUMN_UNUSED)
    paper = TextReader(line).read(Printer(line).text("A" * (length + 3)))
    assert paper == "A" * length + "\nAAA"
    assert pattern(line).split("\n")[2] == ("1234567890" * 14)[:length]


def test_newline_takes_either_case():
    done = run("play", "--cps", 0, "--newline", "cr Cr,LF  nul rubout")
    assert done.stdout == OPENING.replace("\n", "\r\r\n\0\x7f").encode()


@pytest.mark.parametrize(
    ("options", "text", "codes"),
    [
        ({"newline": "CR"}, "A\nB\r", b"A\rB\r"),
        ({"newline": "LF"}, "A\nB\r", b"A\nB\r"),
        ({"newline": "CR CR LF NUL"}, "\n\r", b"\r\r\n\0\r\r\0"),
        ({"newline": "CR NUL", "columns": 20}, "A" * 21, b"A" * 20 + b"\r\0A"),
        ({"newline": "CR LF", "frame": Frame(7, "E", 1)}, "\n", b"\x8d\n"),
        ({"newline": "CR CR LF LTRS", "terminal": "ita2"}, "\n", bytes([CR, CR, LF, LTRS])),
    ],
)
def test_new_lines_wrapped_rows_and_bare_returns(options, text, codes):
    assert Printer(wiring(**options)).text(text) == codes


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--newline", "CR FF"], "'FF' is not one of CR, LF, NUL, RUBOUT, DEL, LTRS"),
        (["--newline", ""], "give CR or LF"),
        (["--newline", "CR" + " NUL" * 32], "33 codes are too many; give at most 32"),
        (["--newline", "cr lf ltrs"], "glass has no LTRS"),
        (["--newline", "CR", "--terminal", "atari"], "atari has no CR or LF"),
        (["--lead-in", "1", "--terminal", "atari"], "atari has no motor"),
        (["--columns", "0"], "from 20 to 255"),
    ],
)
def test_refusals(arguments, reason):
    assert reason in quick_refusal("play", *arguments, status=2)


def test_a_shared_newline_applies_to_the_lines_that_can_use_it():
    lines = [{"listen": 0, "terminal": name} for name in ("ita2", "glass", "atari")]
    settings = Settings.from_mapping({"newline": "cr cr lf ltrs", "line": lines})
    newlines = [p.config.wiring.profile.newline for p in Planner(settings).plan_all()]
    assert newlines == ["\r\r\n\x7f", "\r\n", "\r"]


@pytest.mark.parametrize("newline", [None, "CR", "LF", "CR CR NUL", "LF CR", "CR LF LF RUBOUT"])
@pytest.mark.parametrize(("name", "bar"), [("asr33", "!"), ("ita2", ":")])
def test_paper_is_plain_text_however_it_is_spelled_and_split(name, bar, newline):
    codes = Rig(terminal=name, newline=newline).read()
    paper = TextReader(wiring(terminal=name, newline=newline))
    assert "".join(paper.read(bytes([code])) for code in codes) == OPENING.replace("|", bar)


def test_paper_keeps_a_return_that_is_printed_over():
    assert TextReader(wiring()).read(b"AB\r\0C\r\r\nD") == "AB\rC\nD"


@pytest.mark.parametrize(
    "options",
    [
        {"terminal": "atari"},
        {"terminal": "ita2", "newline": "CR CR LF LF LTRS"},
        {"terminal": "glass", "newline": "CR NUL", "columns": 20},
        {"terminal": "atari", "columns": 20},
    ],
    ids=str,
)
def test_verify_understands_them(options):
    report = verify(Device(**options), **options)
    assert (report.result, report.timings.keys_repeated) == ("match", 0)


def test_verify_recognises_an_atari_that_is_redrawn():
    report = verify(Device(terminal="atari", home=True), terminal="atari")
    assert "without --home" in report.failure.summary


def test_linetest_does_not_take_an_ataris_bit_7_for_parity():
    [verdict] = conclusions(b"HELLO 123\x9b", wiring(terminal="atari"), loopback=False)
    assert verdict.startswith("The keys look sound")
