import pytest

from tests.support.records import ROOT
from ttyhost import TtyhostError
from ttyhost.mcs4 import Emulator

NIM = ROOT / "docs/examples/nim.asm"


def emulator(tmp_path, source):
    (tmp_path / "a.asm").write_text(source)
    return Emulator(tmp_path / "a.asm")


def test_each_call_of_getc_gets_the_next_key():
    cpu = Emulator(NIM)
    cpu.type(text := "Keys at each moment")
    for key in text:
        cpu.call("getc")
        assert cpu.registers[2:4] == list(divmod(ord(key), 16))


def test_what_a_routine_sends_is_printed():
    cpu = Emulator(NIM)
    cpu.src = 0
    cpu.registers[0:2] = divmod(cpu.symbols["i_win"], 16)
    cpu.call("puts")
    assert cpu.printed == "I WIN\r\n"


def test_the_pins(tmp_path):
    source = "go: fim p0,20H\n src p0\n rdr\n jcn t,low\n iac\nlow: wrr\n"
    cpu = emulator(tmp_path, source + " fim p0,40H\n src p0\n wmp\n bbl 0\n")
    cpu.rom_ports[2] = 6
    for cpu.test in 0, 1:
        cpu.call("go")
        assert cpu.rom_ports[2] == cpu.ram_ports[1] == 6 + cpu.test


def test_scramble_is_repeatable():
    def state(seed):
        (cpu := Emulator(NIM)).scramble(seed)
        return cpu.registers, cpu.ram, cpu.status

    assert state(1) == state(1) != state(2)
    assert all(map(any, state(1)))


def test_what_no_pin_could_carry_is_refused():
    cpu = Emulator(NIM)
    for text in "\N{EURO SIGN}", b"K", "K" * 5000:
        with pytest.raises(TtyhostError, match="`type`"):
            cpu.type(text)
    with pytest.raises(TtyhostError, match="0 to 15"):
        cpu.rom_ports[0] = 16
    with pytest.raises(TtyhostError, match="0 to 1,"):
        cpu.test = 2
