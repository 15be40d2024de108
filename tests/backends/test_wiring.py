"""ROMs on boards that they were, and were not, written for."""

import re

import pytest

from tests.support import roms
from tests.support.rig import Rig
from ttyhost.errors import UsageError
from ttyhost.mcs4.asm import assemble
from ttyhost.mcs4.boards import load_board
from ttyhost.mcs4.loading import FIRMWARE, build_firmware

HELLO = roms.say("HELLO, WORLD") + roms.ECHO
WIRINGS = [
    ("ram3.0", 1, "test", 1),
    ("ram1.3", 0, "rom5.3", 1),
    ("ram13.2", 1, "rom15.2", 0),
    ("ram6.1", 0, "test", 0),
    ("rom2.1", 1, "rom2.0", 1),
    ("rom14.0", 0, "rom0.1", 0),
]


@pytest.fixture
def run_rom(tmp_path):
    def run_rom(program, change=str, **options):
        (tmp_path / "rom.asm").write_text(change(roms.RAISE + program + roms.SERIAL))
        return Rig(rom=tmp_path / "rom.asm", **roms.WIRE | options)

    return run_rom


def on_port_3(source):
    return " fim p6,0C0H\n src p6\n" + source.replace("fim p6,0\n", "fim p6,0C0H\n")


def inverted(source):
    return re.sub(r"jcn t(n?),", lambda match: "jcn t," if match[1] else "jcn tn,", source)


@pytest.mark.parametrize("wiring", WIRINGS, ids=str)
@pytest.mark.parametrize(("crystal", "baud"), [(6_590_000, 110), (5_040_000, 1200)])
def test_the_game_plays_on_any_wiring(tmp_path, caplog, wiring, crystal, baud):
    board = roms.board_file(tmp_path, *wiring, crystal=crystal, ram_chips=16)
    keys = "1\r\n9\rx\b3\r2\r5\r"
    assert Rig(board=board, rom_baud=baud).type(keys) == Rig().type(keys)
    assert not caplog.messages


@pytest.mark.parametrize(("name", "flag"), [("intellec4", 0), ("sbc", 1)])
def test_the_built_in_boards_get_the_sources_own_builds(name, flag):
    built = build_firmware(load_board(name), 110, "baud")
    assert built.image == assemble(FIRMWARE, {"SBC": flag}).image


@pytest.mark.parametrize(
    ("keys", "baud", "cause"),
    [
        ({"ram_chips": 1}, 110, "too little RAM"),
        ({"crystal": 4_000_000}, 1200, "bit time of 75 to 1,070 .* not 60; .* 110 to 958"),
        ({"crystal": 7_000_000}, 110, "not 1,136; .* 117 to 1200"),
        ({"crystal": 100_000}, 110, "check its crystal"),
    ],
)
def test_a_board_that_the_game_cannot_fit_is_refused(tmp_path, keys, baud, cause):
    with pytest.raises(UsageError, match=cause):
        Rig(board=roms.board_file(tmp_path, **keys), rom_baud=baud)


@pytest.mark.parametrize(
    "program", [HELLO, roms.say("A") + " jun $\n", roms.say("OK") + " jun 3\n"]
)
def test_a_rom_on_another_port_gets_the_lines_to_write(run_rom, caplog, program):
    assert run_rom(program, on_port_3, real_time=True).paper(2) == ""
    [message] = caplog.messages
    assert message.endswith('transmit = { pin = "ram3.0", mark = 1 } and ram-chips = 4')


def test_the_hint_finds_the_rate_too_and_following_it_works(run_rom, caplog, tmp_path):
    run_rom(HELLO, on_port_3, rom_baud=110).read()
    assert re.search(r'"ram3.0", mark = 1.*--rom-baud 9600', caplog.text)
    caplog.clear()
    board = roms.board_file(tmp_path, "ram3.0", ram_chips=4)
    assert run_rom(HELLO, on_port_3, board=board).type("!") == "HELLO, WORLD!"
    assert not caplog.messages


def test_a_blinking_lamp_is_not_taken_for_a_transmitter(run_rom, caplog):
    blink = " fim p0,40H\n src p0\nblink: iac\n wmp\nwait: isz r4,wait\n isz r5,wait\n jun blink\n"
    run_rom(blink, real_time=True).read(2)
    assert not caplog.messages


def test_the_other_polarity_on_test_is_named(run_rom, caplog, tmp_path):
    run_rom(HELLO, inverted).type("hello, world")
    [message] = caplog.messages
    assert "polarity" in message
    assert 'receive = { pin = "test", mark = 1 }' in message
    board = roms.board_file(tmp_path, rx_mark=1)
    assert run_rom(roms.ECHO, inverted, board=board).type("hello") == "hello"


def test_the_other_polarity_on_the_transmit_pin_is_named(run_rom, caplog, tmp_path):
    run_rom(HELLO, board=roms.board_file(tmp_path, tx_mark=0)).read()
    [message] = caplog.messages
    assert re.search(r'polarity.*transmit = { pin = "ram0.0", mark = 1 }', message)


def test_no_rate_is_advised_for_edges_that_fit_none(run_rom, caplog):
    pulses = "".join(f" ldm {n % 2}\n wmp\n" + " nop\n" * (n * 7 % 23 + 2) for n in range(40))
    run_rom(pulses + " jun $\n").read()
    assert "fit no other rate" in caplog.text
    assert "--rom-baud" not in caplog.text


@pytest.mark.parametrize("real_time", [False, True])
@pytest.mark.parametrize("look", [" jcn t,$+2\n", " jcn t,$+3\n nop\n"])
def test_keys_outlast_a_delay_that_polls(run_rom, look, real_time):
    delay = f"delay:{look} isz r4,delay\n isz r5,delay\n isz r6,delay\n"
    assert run_rom(delay + HELLO, real_time=real_time).type("abcde", 2) == "HELLO, WORLDabcde"


def test_a_key_that_is_never_heeded_does_not_hang_the_line(run_rom):
    rig = run_rom("deaf: jcn t,$+2\n jun deaf\n", kind="listen")
    rig.send("abc")
    rig.end_input()
    rig.read(1)
    assert not rig.is_open


def test_in_real_time_one_look_between_characters_gets_a_key(run_rom):
    program = f"dot:{roms.say('.')} jcn t,dot\n jms got\n jms put\n jun dot\n"
    rig = run_rom(program, real_time=True)
    assert rig.type("hello", 1).replace(".", "") == "hello"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("ld r2\n        stc", "ld r2\n clc", "the stop bit is missing"),
        ("put1: ", "put1: nop\n", "at 9,050 baud, with bits 6.1% too long"),
    ],
)
def test_a_faulty_sender_is_told_its_fault(run_rom, caplog, old, new, cause):
    run_rom(HELLO, lambda source: source.replace(old, new)).read()
    assert cause in caplog.messages[0]


def test_an_endless_loop_is_logged_once_and_not_by_the_routine_that_it_calls(run_rom, caplog):
    caplog.set_level("INFO", "ttyhost.daemon.observers")
    run_rom(" jun stuck\nrest: isz r4,rest\n bbl 0\nstuck: jms rest\n jun stuck\n").type("ab")
    [message] = caplog.messages
    assert re.search(r"endless loop at 00E \(stuck\), .*rom.asm:10$", message)
