"""A menu, a welcome, and BASIC that is locked."""

import random
import re
from pathlib import Path
from string import ascii_uppercase, digits

import pytest

from tests.support import roms
from tests.support.command import refusal, run
from tests.support.exhibit import ENTRIES, NIGHT, exhibit
from tests.support.records import ROOT
from tests.support.reference import OPENING
from tests.support.rig import Rig
from tests.support.teleprinter import FiveLevel, five_level_keys
from ttyhost.backends.base import Audience
from ttyhost.config.planning import Planner
from ttyhost.config.settings import Settings
from ttyhost.errors import UsageError
from ttyhost.frames import Frame

MENU = "HELLO\n" + "".join(f"{n}. {e['title']}\n" for n, e in enumerate(ENTRIES, 1)) + "WHICH? "


def test_each_entry_is_played_and_ctrl_c_leads_back():
    rig = exhibit()
    assert rig.paper() == MENU
    assert rig.type("1\r") == "1\n" + OPENING
    assert rig.type("\x03") == "\n" + MENU
    assert re.search(r"I PLAY 5.*I PLAY [2468]", rig.type("2\r1\r9\r"), re.DOTALL)
    assert rig.type("\x033\r50\r").endswith("ER.\nYOUR GUESS? ")
    assert rig.type("\x03") == "\n" + MENU


@pytest.mark.parametrize("answer", ["01", "1.", " 1 "])
def test_a_choice_may_have_a_zero_a_period_or_blanks(answer):
    assert exhibit().type(f"{answer}\r") == f"{MENU}{answer}\n{OPENING}"


@pytest.mark.parametrize("answer", ["0", "5", "X", "1 2", "-1"])
def test_a_wrong_choice_asks_again(answer):
    expected = f"{MENU}{answer}\nPLEASE TYPE A NUMBER FROM 1 TO 4.\nWHICH? \nWHICH? "
    assert exhibit().type(f"{answer}\r\r") == expected


@pytest.mark.parametrize(
    ("keeps_ctrl_c", "way_back"), [("basic", "idle"), ("rom", "idle"), ("rom", "break")]
)
def test_where_ctrl_c_is_the_programs_own_a_break_or_idling_leads_back(
    tmp_path, keeps_ctrl_c, way_back
):
    rom = {"rom": roms.build(tmp_path, roms.ECHO)} | roms.WIRE
    entry = rom if keeps_ctrl_c == "rom" else {"backend": "basic"}
    rig = exhibit(
        [{"title": "ONE"} | {k: v if k == "rom_baud" else str(v) for k, v in entry.items()}],
        idle=60,
    )
    menu = rig.paper()
    rig.type("1\r", 1)
    assert "WHICH" not in rig.type("\x03A", 1)
    if way_back == "break":
        rig.send_break()
    assert rig.paper(NIGHT) == "\n" + menu


@pytest.mark.parametrize("keys", ["", "\x03", "9\r", "1\r", "4\r\x03"])
def test_an_untouched_teletype_never_prints_the_menu_twice(keys):
    rig = exhibit(cps=10, idle=60)
    assert rig.paper(NIGHT) == MENU
    assert rig.type(keys, NIGHT).count(MENU) == bool(keys)
    assert rig.loop.idle


def test_a_five_level_machine_can_choose():
    rig = exhibit(terminal="ita2", cps=10)
    rig.send(five_level_keys("2\r\n"))
    rig.read(120)
    assert FiveLevel("ita2", True).feed(rig.writes).paper.startswith(MENU + "2\nTIC-TAC-TOE")


def test_a_narrow_terminal_gets_whole_words():
    rig = exhibit(ENTRIES[:1], columns=20, welcome="WELCOME TO THE COMPUTING GALLERY")
    assert rig.paper() == (
        "WELCOME TO THE\nCOMPUTING GALLERY\n1. TIC-TAC-TOE ON AN\n   INTEL 4004\nWHICH? "
    )


def test_a_welcome_needs_no_menu(backend):
    rig = Rig(backend=backend, welcome="HELLO", idle=60)
    assert rig.paper() == "HELLO\n" + OPENING
    assert rig.type("\x03") == "\nHELLO\n" + OPENING
    assert rig.type("1", NIGHT) == "1\nHELLO\n" + OPENING


def test_the_options_beside_a_menu_apply_to_the_entries_that_can_use_them():
    rig = exhibit(dialogue="squeezed", seed="7")
    assert "NEWGAME" in rig.type("1\r")
    assert "NEWGAME" in rig.type("\x032\r")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"menu": [{"backend": "4004"}]}, "no title"),
        ({"menu": [{"title": "A"}, {"title": "A"}]}, "its own title"),
        ({"menu": [{"title": "\u65e5"}]}, "no teletype can print"),
        ({"menu": [{"title": "A", "baud": 300}]}, "'A': unknown key 'baud'"),
        ({"menu": [{"title": "A", "backend": "4004", "think": 1}]}, "'A': .* cannot do --think"),
        ({"menu": [{"title": "A", "backend": "4004"}], "think": 1}, "cannot do --think"),
        ({"menu": ["A"]}, "give a table"),
        ({"locked": True}, "needs something to run"),
    ],
)
def test_a_mistake_is_named(settings, cause):
    with pytest.raises(UsageError, match=cause):
        Planner(Settings.from_mapping({"line": [{"listen": 0} | settings]})).plan_all()


def test_check_reads_each_entrys_files_and_play_shows_the_menu(tmp_path):
    (settings := tmp_path / "a.toml").write_text(
        '[[line]]\nlisten = 0\n[[line]]\nlisten = 0\nwelcome = "Mus\u00e9e"\n'
        'menu = [{ title = "HELLO", program = "a.bas", locked = true }]',
        encoding="utf-8",
    )
    message = refusal("serve", "--check", "--config", settings, status=2)
    assert re.search("the entry 'HELLO': cannot read .*a.bas", message)
    (tmp_path / "a.bas").write_text("10 PRINT 6*7\n20 END")
    menu = b"Musee\r\n1. HELLO\r\nWHICH? "
    played = run("play", "--config", settings, "--cps", 0, keys=b"1\r1\r")
    assert played.stdout == (menu + b"1\r\n42\r\n\r\n") * 2 + menu
    assert run("play", "--menu", 'title="HELLO"', "--cps", 0).stdout == menu[7:]


JUNK = [
    *"123456789" * 3,
    *"\r" * 20,
    *'%,+-*/()"=? \b\x15\x03\n\x1b',
    "quit",
    "USR(280,130,1)",
    "99999",
]


@pytest.mark.parametrize("seed", range(20))
def test_no_keys_give_a_locked_game_the_prompt_a_stop_or_two_moves(seed):
    chance, rig = random.Random(seed), Rig(program=Path("tictactoe"), locked=True)
    rig.read()
    moves = 0
    for keys in chance.choices(JUNK, k=400):
        paper = rig.type(keys)
        assert not re.search(r"![0-9]|:", paper)
        # O may answer the last move of one game, and open the next.
        assert paper.count("I PLAY") <= 1 + ("NEW GAME" in paper)
        assert keys in "\r\n" or "I PLAY" not in paper
        moves += "I PLAY" in paper
    assert moves


@pytest.mark.parametrize("ending", ["END", "PRINT 1/0", "GOTO 99", "REM"])
def test_a_locked_program_that_ends_starts_over(tmp_path, ending):
    (program := tmp_path / "a.bas").write_text(f'10 PRINT "HI"\n20 INPUT A\n30 {ending}')
    assert Rig(program=program, locked=True).type("1\r2\r") == "HI\n? 1\n\nHI\n? 2\n\nHI\n? "


@pytest.mark.parametrize("kind", ["pty", "listen"])
def test_one_that_asks_nothing_waits_for_a_key(tmp_path, kind):
    (program := tmp_path / "a.bas").write_text('10 PRINT "HI"\n20 END')
    rig = Rig(kind, program=program, locked=True)
    assert (rig.paper(600), rig.type("X", 600)) == ("HI\n", "\nHI\n")


def test_a_seed_says_where_rnd_starts():
    def first(**options):
        return Rig(backend="basic", type=("PRINT RND(30000)",), **options).paper()

    assert first() == first(seed="8191") != first(seed="1") == "9134\n:"
    assert len({first(seed="random") for _ in range(5)}) > 1


def test_a_choice_has_its_own_welcome():
    rig = exhibit([ENTRIES[1] | {"welcome": "CTRL-C LEADS BACK. " * 3}], columns=40)
    rig.read()
    rows = "CTRL-C LEADS BACK. CTRL-C LEADS BACK.\nCTRL-C LEADS BACK.\n"
    assert rig.type("1\r").startswith(f"1\n{rows}TIC-TAC-TOE")


def test_break_stops_an_unlocked_program_and_bye_leads_back():
    rig = exhibit()
    rig.type("4\r10 INPUT A\rRUN\r")
    rig.send_break()
    assert rig.paper().endswith("!0 AT 10\n:")
    assert rig.type("LIST\r") == "LIST\n10 INPUT A\n\n:"
    assert rig.type("bye\r").endswith(MENU)


@pytest.mark.parametrize(("kind", "stays"), [("listen", False), ("port", True)])
def test_bye_with_no_menu_hangs_up_or_starts_over(kind, stays):
    rig = Rig(kind, backend="basic", cps=0, terminal="glass")
    rig.type("10 END\rBYE\r")
    assert rig.is_open == stays
    assert not stays or rig.type("LIST\r") == "LIST\n\n:"


@pytest.mark.parametrize("again", ["END", "GOTO 10"])
def test_a_locked_programs_stop_is_a_trouble_until_it_runs_soundly(tmp_path, again):
    (path := tmp_path / "a.bas").write_text(f"10 INPUT A\n20 IF A=1 GOTO 99\n30 {again}\n")
    rig = exhibit([{"title": "QUIZ", "program": path, "locked": True}])
    assert "!" not in rig.type("1\r1\r")
    troubles = rig.service.sessions[0].config.backend.resources[0].troubles
    [trouble] = troubles()
    assert (rig.service.counters.faults, trouble[:29]) == (1, "QUIZ has stopped: !37 AT 20 m")
    rig.type("1\r")
    rig.type("\x03")
    assert troubles() == [trouble]
    rig.type("1\r2\r")
    assert bool(troubles()) == (again != "END")  # that run is not over
    rig.type("\x03")
    assert not troubles()


def counts(rig):
    return rig.service.counters.plays, rig.service.counters.players


def test_each_pick_is_a_play():
    rig = exhibit()
    rig.type("2\r1\r")
    rig.type("\x03")
    rig.type("9\r3\r")
    assert counts(rig) == (2, 1)


@pytest.mark.parametrize("text", ["10 PRINT 1\n20 END\n", "10 INPUT A\n20 END\n"])
def test_a_caller_at_a_program_that_keeps_ending_is_one_player(tmp_path, text):
    (path := tmp_path / "a.bas").write_text(text)
    rig = Rig("listen", program=path, locked=True)
    for _ in range(5):
        rig.type("1\r", 1)
    assert counts(rig) == (5, 1)


@pytest.mark.parametrize(("idle", "players"), [(0, [1, 1, 2]), (60, [1, 2, 3]), (900, [1, 1, 1])])
def test_a_player_ends_at_the_idle_time_or_else_after_five_minutes(idle, players):
    rig, seen = Rig("port", idle=idle, cps=0), []
    for pause in 290, 310, 0:
        rig.type("0\r", pause)
        seen.append(counts(rig)[1])
    assert seen == players


def test_keys_that_are_typed_while_it_prints_can_be_dropped():
    rig = Rig(cps=10, no_type_ahead=True)
    assert rig.type("1\r" * 200, 600) == OPENING
    assert rig.type("05\r1\r", 3).startswith("05\n........I PLAY 9")
    paper = rig.type("2\r" * 200, 600)
    assert (paper.count("I PLAY"), paper.endswith("YOUR PLAY? ")) == (0, True)
    assert rig.type("0" * 71 + "3\r", 600).count("I PLAY") == 1
    rig.type("1\r", 1)
    assert rig.type("\x03", 600).endswith(OPENING)


def test_no_key_is_dropped_when_its_own_echo_starts_a_new_row():
    rig = Rig(backend="basic", cps=10, no_type_ahead=True, terminal="asr33", columns=32)
    rig.read(5)
    for key in f'PRINT "{ascii_uppercase}{digits}"\r':
        rig.type(key, 0.15)
    assert ascii_uppercase + digits in rig.type("", 20).replace("\n", "")


def test_a_key_that_follows_the_prompt_at_once_is_not_dropped():
    rig, paper = Rig(cps=10, no_type_ahead=True, terminal="asr33", frame=Frame(8, "N", 2)), b""
    while not paper.endswith(b"PLAY? "):
        paper += rig.read(0.02)
    assert "I PLAY 5" in rig.type("1\r", 60)


def test_hasty_keys_are_dropped_when_a_roms_codes_go_out_as_they_are():
    rom = ROOT / "docs/examples/nim.asm"
    rig = Rig(rom=rom, cps=10, no_type_ahead=True, audience=Audience(hears_wire=True))
    rig.read(30)
    assert rig.type("1\r2\r", 60).count("I TAKE") == 1
