"""-D and -I, wherever a ROM is named."""

import pytest

from tests.support.command import run
from tests.support.records import ROOT

NIM = (ROOT / "docs/examples/nim.asm").read_text()


@pytest.fixture
def source(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/nim.inc").write_text(NIM.replace('"NIM"', "NAME"))
    (tmp_path / "a.asm").write_text(' include "nim.inc"\n')
    return tmp_path / "a.asm"


def test_a_recording_keeps_them_and_the_command_line_goes_over_it(source, tmp_path):
    (tmp_path / "tests").mkdir()
    script, name = tmp_path / "tests/t.tty", r'''NAME="A\x22B's \x5C1"'''
    options = "--rom", source, "-I", tmp_path / "lib", "-D", "STONES=5", "-D", name
    assert b"A\"B's \\1" in run("play", *options, "--record", script, keys=b"1\r").stdout
    assert "--include ../lib --define STONES=5" in script.read_text()
    assert run("verify", "--script", script).returncode == 0
    assert run("verify", "--script", script, "-D", "STONES=5").returncode == 0
    assert run("verify", "--script", script, "-D", "STONES=6").returncode == 1
    assert run("asm", *options[1:], "-o", tmp_path / "a.bin").returncode == 0
    assert run("verify", "--script", script, "--rom", tmp_path / "a.bin").returncode == 0


@pytest.mark.parametrize("start", ["", '[[menu]]\ntitle = "NIM"\n'])
def test_settings_give_them_from_their_own_folder(source, tmp_path, start):
    settings = tmp_path / "s.toml"
    keys = """rom = "a.asm"\ninclude = "lib"\ndefine = ["STONES=4", 'NAME="HI"']\n"""
    settings.write_text(start + keys)
    assert b"\nOOOO\r" in run("play", "--config", settings, keys=b"1\r").stdout


def test_they_choose_the_4004():
    assert b"never mentions" in run("play", "-D", "NONESUCH").stderr
    assert b"cannot do --define" in run("play", "--backend", "basic", "-D", "A").stderr
