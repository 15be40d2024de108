"""Other people's ROMs, and the project's firmware, behind a session."""

from types import SimpleNamespace

import pytest

from tests.support import roms
from tests.support.rig import Rig
from ttyhost.backends import mcs4, prepare
from ttyhost.backends.base import Audience, Wants
from ttyhost.backends.options import FirmwareOptions, RomOptions
from ttyhost.errors import UsageError
from ttyhost.frames import Frame
from ttyhost.mcs4.loading import FIRMWARE

VISITOR = SimpleNamespace(audience=Audience(is_public=True))


@pytest.fixture
def run_rom(tmp_path):
    def run_rom(program, **options):
        return Rig(rom=roms.build(tmp_path, program), **roms.WIRE | options)

    return run_rom


@pytest.mark.parametrize("board", ["intellec4", "sbc"])
@pytest.mark.parametrize("baud", [110, 150, 300, 1200])
def test_the_firmware_on_each_board_and_rate(board, baud, caplog):
    keys = "1\r9\r3\r2\r"
    assert Rig(backend="4004", board=board, rom_baud=baud).type(keys) == Rig().type(keys)
    assert not caplog.messages


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"cold_start": True}, "--cold-start"),
        ({"strategy": "rath"}, "--strategy rath"),
        ({"dialogue": "hp41"}, "--dialogue hp41"),
        ({"think": 1}, "--think"),
        ({"rom_baud": 9600}, "--rom-baud 9600"),
        ({"rom_frame": Frame(7, "E", 1)}, "--rom-frame 7E1"),
        ({"rom": "x", "dialogue": "full"}, "--dialogue"),
        ({"backend": "native", "real_time": True}, "--real-time"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(options, name):
    with pytest.raises(UsageError, match=name):
        Rig(**{"backend": "4004"} | options)


def test_pasted_keys_wait_until_the_rom_listens(run_rom, caplog):
    text = "".join(map(chr, range(32, 127)))
    rig = run_rom(roms.say("HI\r\n") + roms.ECHO, rom_frame=Frame(8, "N", 1))
    assert rig.type(text) == "HI\n" + text
    assert rig.loop.idle
    assert not caplog.messages


def test_a_rom_gets_every_byte(run_rom):
    rig = run_rom("again: jms get\n ld r2\n iac\n iac\n iac\n iac\n xch r2\n jms put\n jun again\n")
    assert rig.type("\x03\r\n\0\x1b\x11") == "CMJ@[Q"


def test_a_break_resets_a_rom(run_rom):
    rig = run_rom(roms.say("HI") + roms.ECHO)
    rig.read()
    rig.send_break()
    assert rig.paper() == "\nHI"


@pytest.mark.parametrize("digits", [1, 2, 8])
def test_a_rom_that_counts_while_it_polls_is_parked(run_rom, digits):
    counter = "".join(f" isz r{4 + n},wait\n" for n in range(digits))
    rig = run_rom(f"wait: jcn tn,key\n{counter} jun wait\nkey: jms got\n jms put\n jun wait\n")
    rig.read()
    assert rig.loop.idle
    assert rig.type("OK") == "OK"


def test_a_rom_that_has_halted_costs_nothing(run_rom):
    rig = run_rom(roms.say("BYE\r") + " jun $\n", kind="listen")
    assert rig.read() == b"BYE\r"
    rig.end_input()
    rig.read()
    assert not rig.is_open


def test_a_rom_that_spins_is_held_to_real_speed(run_rom):
    # It counts through 16 ** 5 turns of 3 cycles or more: 36 seconds, the first 10 of them free.
    counter = "".join(f" isz r{4 + n},spin\n" for n in range(5))
    rig = run_rom(f"spin: cmc\n{counter}" + roms.say("!") + " jun $\n")
    assert rig.paper(25) == ""
    assert rig.paper(2) == "!"


@pytest.mark.parametrize("cps", [0, 10])
def test_real_time_gives_the_roms_own_pace(cps):
    rig = Rig(backend="4004", real_time=True, cps=cps)
    assert 95 <= len(rig.read(10)) <= 100
    rig.read(60)
    assert rig.loop.idle


@pytest.mark.parametrize("baud", [110, 4800, 19200])
def test_a_wrong_rate_is_logged_once_with_the_right_one(run_rom, caplog, baud):
    rig = run_rom(roms.say("THE QUICK BROWN FOX") + roms.ECHO, rom_baud=baud)
    assert "QUICK" not in rig.paper()
    [message] = caplog.messages
    assert "framing" in message
    assert "--rom-baud 9600" in message


def count(label, digits, body=" cmc\n"):
    return f"{label}:{body}" + "".join(f" isz r{4 + n},{label}\n" for n in range(digits))


GLANCE = " jcn t,$+2\n"


def test_a_long_computation_after_some_polling_is_not_parked(run_rom):
    rig = run_rom(count("poll", 2, GLANCE) + count("work", 5) + roms.say("!") + " jun $\n")
    assert rig.paper(60) == "!"


def test_counting_in_ram_is_not_a_repeat(run_rom):
    digits = "".join(f" fim p0,{n}\n src p0\n rdm\n iac\n wrm\n jcn cn,tidy\n" for n in range(4))
    tidy = "tidy: clb\n fim p0,0\n src p0\n jun work\n"
    assert run_rom(f"work:{digits}{roms.say('!')} jun $\n{tidy}").paper(60) == "!"


@pytest.mark.slow
def test_a_time_out_of_36_seconds_fires_only_in_real_time(run_rom):
    program = count("poll", 5, GLANCE) + roms.say("!") + " jun $\n"
    assert run_rom(program).paper(60) == ""
    assert run_rom(program, real_time=True).paper(60) == "!"


def test_glances_between_characters_take_no_key(run_rom):
    rig = run_rom((4 * GLANCE + roms.say(".")) * 8 + count("pause", 3) + roms.ECHO)
    assert rig.type("hello") == "........hello"


def test_other_ports_and_the_parity_bit_are_not_printed(run_rom):
    lamp = " fim p0,40H\n src p0\n ldm 0\n wmp\n"
    assert run_rom(lamp + count("pause", 2) + roms.say("\xc8\xe9") + " jun $\n").read() == b"Hi"


@pytest.mark.parametrize("baud", [8600, 10_500])
def test_a_rate_a_tenth_out_is_logged(run_rom, caplog, baud):
    run_rom(roms.say("Hello, world 123") + roms.ECHO, rom_baud=baud).read()
    assert "--rom-baud 9600" in caplog.text


def test_a_pin_left_at_space_is_not_blamed_on_the_rate(run_rom, caplog):
    run_rom(roms.say("HELLO") + " ldm 0\n wmp\n jun $\n").read()
    assert "at mark" in caplog.text


def test_the_wrong_board_is_logged(run_rom, caplog):
    run_rom(roms.ECHO, board="intellec4").read()
    assert "--board" in caplog.text


def test_a_recordings_time_rises_from_one_visitor_to_the_next(tmp_path):
    game = prepare(FirmwareOptions(vcd=tmp_path / "pins.vcd"), {})
    for _ in range(2):
        backend = game.start(VISITOR)
        while backend.wants is not Wants.KEY:
            backend.run()
    times = [int(row[1:]) for row in (tmp_path / "pins.vcd").read_text().split() if row[0] == "#"]
    assert times == sorted(set(times))
    assert times[-1] > 2 * 19e6  # each opening takes 20 s


def opening(options, probe):
    backend, events = mcs4.prepare(options, probe).start(VISITOR), []
    while backend.wants is not Wants.KEY:
        events += backend.run()
    return "".join(event for event in events if isinstance(event, str))


@pytest.mark.parametrize(("baud", "cycles"), [(291, 318), (300, 309), (309, 300), (150, None)])
def test_a_probe_measures_the_bit_time_that_was_sent(tmp_path, baud, cycles):
    (rom := tmp_path / "a.asm").write_text(f'BAUD equ {baud}\n include "{FIRMWARE}"\n')
    opening(RomOptions(rom=(rom,), rom_baud=300), probe := mcs4.Probe(2))
    assert probe.bit_cycles == cycles


@pytest.mark.parametrize(("percent", "is_read"), [(-8, False), (-4, True), (4, True), (8, False)])
def test_a_probe_puts_the_terminal_off_speed(percent, is_read):
    assert ("YOUR PLAY?" in opening(FirmwareOptions(), mcs4.Probe(percent))) == is_read
