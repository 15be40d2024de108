from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import reference
from tests.support.records import ROOT, shared
from tests.support.rig import Rig, at_prompt
from ttyhost.backends import basic
from ttyhost.backends.base import Audience, Wants
from ttyhost.backends.options import BasicOptions
from ttyhost.errors import TtyhostError, UsageError
from ttyhost.frames import Frame
from ttyhost.terminals.profiles import PROFILES
from ttyhost.tinybasic.library import built_in
from ttyhost.tinybasic.program import Stop

GUESS = ROOT / "docs/examples/guess.bas"
SET_UP = {"full": ("RUN,256",), "squeezed": ("G=276", "P=280", "RUN")}


def listing(wording):
    return shared("original/tictactoe" + "-squeezed" * (wording == "squeezed") + ".bas")


@pytest.mark.slow
@pytest.mark.parametrize("wording", SET_UP)
def test_pittmans_listing_plays_every_game(wording):
    keys, paper = reference.sitting(reference.games(wording))
    printed = Rig(backend="basic", program=listing(wording), type=SET_UP[wording]).type(keys)
    assert printed[printed.index("\nNEW") :].startswith(paper)


def test_our_own_game_prints_what_the_native_one_does_in_every_game():
    keys = "0\r10\r-3\r\r5\r5\r 0 1 \r2\r" + reference.sitting(reference.games())[0]
    paper = Rig(program=Path("tictactoe")).type(keys)
    assert paper.count("NEW GAME") > 533
    assert paper == Rig().type(keys)


def test_a_visitor_finds_a_score_in_our_own_game_and_changes_it():
    rig = at_prompt(program=Path("tictactoe"))
    assert "921 IF W=1 THEN LET V=1\n" in rig.type("\x03LIST 900,990\r")
    assert "I PLAY 9" in rig.type("921 IF W=1 THEN LET V=50\r911 IF W=0 THEN LET V=0\rRUN\r1\r")
    assert all(max(map(len, p.read_text().splitlines())) <= 72 for p in built_in().values())


def test_an_edit_is_not_seen_by_the_next_visitor():
    script = "LIST 30", "30", "LIST 30,40"
    game = basic.prepare(BasicOptions(program=Path("tictactoe"), type=script))
    visitor = SimpleNamespace(audience=Audience(is_public=True), terminal=PROFILES["glass"])
    for _ in range(2):
        backend, paper = game.start(visitor), ""
        while backend.wants is Wants.RUN:
            paper += "".join(map(str, backend.run()))
        assert [row[:3] for row in paper.splitlines() if row[:1].isdigit()] == ["30 ", "40 "]


def test_a_file_of_the_same_name_wins_over_our_own_game(tmp_path):
    (tmp_path / "tictactoe").write_text('1 PR "MINE"\n2 END')
    assert Rig(program=tmp_path / "tictactoe").paper() == "MINE\n:"


@pytest.mark.parametrize(("kind", "cps"), [("console", 1000), ("pty", 0), ("listen", 0)])
def test_a_silent_program_is_not_slowed_where_nobody_gains(monkeypatch, kind, cps):
    monkeypatch.setattr(basic, "FLAT_OUT", 2)
    rig = Rig(kind, backend="basic", cps=cps, type=("1 A=A+1", "2 IF A>0 GOTO 1", "3 END", "RUN"))
    assert rig.paper() == ":"


def test_an_error_stop_has_words_in_the_log_and_a_peek_at_a_pointer_is_one(caplog):
    caplog.set_level("INFO")
    rig = at_prompt(backend="basic")
    caplog.clear()
    assert rig.type("120 +1\rRUN\r").endswith("RUN\n!184 AT 120\n:")
    assert "\n11\n" in rig.type("PR USR(280,33,1);USR(276,33)\r")
    assert rig.type("PR USR(276,36)\r").endswith("\n!286\n:")
    stop, pointer = caplog.messages
    assert "!184 AT 120 means: this does not begin with a statement" in stop
    assert "own pointers" in pointer
    assert all(stop.meaning for stop in Stop)


@pytest.mark.parametrize("start", [0, 256, 512, 2560, -8192])
def test_usr_works_at_any_cold_start(start):
    rig = at_prompt(backend="basic", no_echo=True)
    rig.type(f"S={start}\r1 J=USR(S+24,7,USR(S+20,7)+1)\r2 I=I+1\r3 IF I<5000 GOTO 1\r4 END\rRUN\r")
    assert rig.type("PR USR(S+20,7);USR(S+9,0,USR(S+6))\rA") == f"\n{5000 % 256}A0\n:"


def test_pittmans_listing_plays_with_the_6502s_cold_start():
    rig = Rig(backend="basic", program=listing("full"))
    assert "I PLAY 9" in rig.type("512\r5\r")


@pytest.mark.parametrize(
    ("line", "paper"),
    [
        ('"A “B” C"', 'A "B" C'),
        ('"CAFE\u0301"', "CAFE"),
        ("“A “B” C”", 'A "B" C'),
        ('"SAY “HI”, OK";1', 'SAY "HI", OK1'),
        ("“X “;1;“Y”;„Z“", "X 1YZ"),
        ('"5” DISK”', '5" DISK'),
    ],
)
def test_curly_quotes_round_a_string_and_inside_it(tmp_path, line, paper):
    (tmp_path / "a.bas").write_text(f"10 PRINT {line}\n20 END", encoding="utf-8")
    assert Rig(backend="basic", program=tmp_path / "a.bas").paper() == paper + "\n:"


def test_the_recorded_opening():
    paper = Rig(backend="basic", program=listing("full")).type(
        "100\r37\r256\r5\r5\r0\r10\r-3\r\r 0 1 \r2\r"
    )
    assert paper == shared("original/opening.txt").read_text()


def test_a_visitor_changes_a_score_and_plays_again():
    rig = at_prompt(backend="basic", program=listing("full"), type=SET_UP["full"])
    assert rig.type("\x03") == "\n!0 AT 3220\n:"
    assert "I PLAY 1" in rig.type("4430 IF S<=T THEN GOTO 4470\rRUN,256\r5\r")


@pytest.mark.parametrize("line", ["J=USR(265,0,12)", 'PRINT "\f";'])
def test_a_form_feed_reaches_a_tvt_typed_or_loaded(tmp_path, line):
    (tmp_path / "home.bas").write_text(f"\f\n10 {line}\n20 END\n")
    for terminal, count in (("tvt", 1), ("glass", 0)):
        loaded = Rig(backend="basic", terminal=terminal, program=tmp_path / "home.bas")
        typed = Rig(backend="basic", terminal=terminal)
        typed.send(f"\f10 {line}\r20 END\rRUN\r")
        assert loaded.read().count(b"\f") == typed.read().count(b"\f") == count


def test_the_primes_example():
    primes = [n for n in range(2, 100) if all(n % d for d in range(2, n))]
    paper = Rig(backend="basic", program=GUESS.with_name("primes.bas")).paper()
    assert paper.split() == [*map(str, primes), ":"]


def test_editing_and_ctrl_c_at_the_prompt():
    rig = Rig(backend="basic")
    assert rig.type('PR 4\x7f5"\f\b\b\r') == ':PR 4\b \b5"\b \b\n5\n:'
    assert rig.type("PR") + rig.type("\x03PR 7\r") == "PR\n:PR 7\n7\n:"
    assert Rig(backend="basic", no_echo=True).type("PR USR(262)\rA") == ":\n65\n:"
    assert Rig(backend="basic", no_echo=True).type("PR 5\r") == ":\n5\n:"


@pytest.mark.parametrize("target", ["10", "10+USR(265,1)"])
def test_an_endless_loop_comes_to_rest_and_can_be_broken(monkeypatch, caplog, target):
    caplog.set_level("INFO")
    monkeypatch.setattr(basic, "FLAT_OUT", 10)
    rig = at_prompt(backend="basic", cps=1000)
    rig.type(f"10 GOTO {target}\rRUN\r", 1)
    assert not rig.loop.idle
    assert ["is slowed" in message for message in caplog.messages].count(True) == 1
    assert rig.type("\x03", 1) == "\n!0 AT 10\n:"


def test_endless_output_runs_only_just_ahead_of_the_paper():
    rig = at_prompt(backend="basic", cps=10)
    rig.type("10 A=A+1\r20 PR 1\r30 GOTO 10\rRUN\r", 30)
    rig.type("\x03", 30)
    assert int(rig.type("PR A\r", 30).split()[2]) < 300


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode() + b"\x1a\x1a",
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-16"),
        lambda text: text.replace(" ", "\xa0").encode("cp1252"),
        lambda text: text.replace(' "', " \u201c").replace('"', "\u201d").encode(),
        lambda text: bytes(20) + text.replace("\n", "\r\n\0\x7f").encode() + bytes(20),
        lambda text: bytes(map(Frame.parse("7O1").word, text.replace("\n", "\r\n").encode())),
        lambda text: text.encode().replace(b"\n", b"\r\n\xff"),
        lambda text: ("\x1b[1;31m" + text.replace("\n", "\x1b[0m\n", 1)).encode(),
        lambda text: text.encode() + b"\x1a20 STALE\n",
        lambda text: text.replace("\n", "\u2028").encode(),
        lambda text: bytes(code | 0x80 for code in text.replace("\n", "\r\n").encode()),
    ],
)
def test_a_listing_as_people_save_it(tmp_path, save):
    (tmp_path / "saved.bas").write_bytes(save(GUESS.read_text()))
    rig = Rig(backend="basic", program=tmp_path / "saved.bas", type=("LIST",))
    assert rig.paper() == GUESS.read_text() + "\n:"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("10 END\n\nRUN\n20 END", r"a\.bas:3: .*no number"),
        ("10 END\r\0\n\r\0\nRUN\n20 END", r"a\.bas:3: "),
        ("10 REM" + "." * 250, r"a\.bas:1: .*256 characters"),
        ("99999 END", r"a\.bas:1: .*1 to 32767"),
        ("".join(f"{n} REM{'.' * 58}\n" for n in range(1, 600)), r"a\.bas:513: .*32,768 bytes"),
        ("\n", "holds no program"),
        ("10 PRINT 12\b3", r"a\.bas:1: .*backspace"),
        ("1 END\n" * 20_001, "over 20,000 numbered lines"),
        ("{\\rtf1\\ansi\n10 PRINT 1\\par\n20 END\\par\n}", r"a\.bas is RTF"),
        ("MIME-Version: 1.0\nContent-Type: multipart/related;\n\n10 A=3D1", r"a\.bas is MHTML"),
    ],
    ids=range(10),
)
def test_a_bad_listing_is_refused_with_its_place(tmp_path, text, cause):
    (tmp_path / "a.bas").write_text(text)
    with pytest.raises(TtyhostError, match=cause):
        Rig(backend="basic", program=tmp_path / "a.bas")


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"strategy": "rath"}, "--strategy"),
        ({"type": ("A\nB",)}, "--type"),
        ({"think": 1}, "--think"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(options, name):
    with pytest.raises(UsageError, match=name):
        Rig(backend="basic", **options)


def test_a_caller_who_hangs_up_on_an_endless_loop_frees_the_seat(monkeypatch):
    monkeypatch.setattr(basic, "FLAT_OUT", 10)
    rig = Rig("listen", backend="basic", idle=0, cps=1000)
    rig.type("10 GOTO 10\rRUN\r")
    rig.end_input()
    rig.read(11)
    assert not rig.is_open


def test_a_break_drops_the_rest_of_the_set_up():
    rig = Rig(backend="basic", type=("10 PR 1", "20 GOTO 10", "RUN", "PR 2+2"), cps=10)
    assert rig.type("\x03", 60).endswith(" AT 10\n:")
