from pathlib import Path
from shutil import copytree

import pytest

from tests.support.command import refusal, run
from tests.support.firmware import build
from tests.support.roms import board_file
from ttyhost.cli import asm as command
from ttyhost.errors import UsageError
from ttyhost.files import FIRMWARE_FOLDER
from ttyhost.mcs4.images import load_image


@pytest.mark.parametrize("suffix", [".bin", ".hex", ".bnpf"])
def test_the_parts_are_the_padded_image(tmp_path, suffix):
    done = run("rom", "-o", tmp_path / f"p{suffix}", "--split", 256, "--terminal", "asr33")
    parts = [load_image(path) for path in sorted(tmp_path.iterdir())]
    assert b"".join(parts) == build(MODEL33=1, XON=1).image.ljust(1024, b"\0")
    assert done.stdout.decode().splitlines()[3] == f"{tmp_path}/p3{suffix}: 300 to 3FF"


@pytest.mark.slow
def test_a_set_of_chips_plays_and_can_be_stepped(tmp_path):
    run("rom", "-o", tmp_path / "p.bnpf", "--split", 256)
    chips = sorted(tmp_path.iterdir())
    options = [word for chip in chips for word in ("--rom", chip)]
    assert b"I PLAY 5" in run("play", *options, "--cps", 0, keys=b"1\r").stdout
    assert b"TIC" in run("debug", *chips, keys=b"continue\n").stdout


def test_an_image_plays_on_the_board_that_it_was_built_for(tmp_path):
    board, image = board_file(tmp_path, "ram1.2", 0, "rom3.1", 1), tmp_path / "game.bin"
    run("rom", "-o", image, "--board", board, "--baud", 300, "--split", 4096)
    assert image.stat().st_size == 4096
    wire = "--rom", image, "--board", board, "--rom-baud", 300, "--cps", 0
    assert b"I PLAY 5" in run("play", *wire, keys=b"1\r").stdout


@pytest.mark.parametrize(
    ("options", "cause"), [(["--baud", 9600], "--baud 9600"), (["--terminal", "ita2"], "ASCII")]
)
def test_a_refusal_writes_nothing(tmp_path, options, cause):
    assert cause in refusal("rom", "-o", tmp_path / "game.bin", *options, status=2)
    assert not list(tmp_path.iterdir())


def test_chips_left_from_a_finer_split_are_not_mixed_with_new_ones(tmp_path):
    for _ in range(2):
        assert run("rom", "-o", tmp_path / "z.bin", "--split", 256).returncode == 0
    (tmp_path / "z2.bin").unlink()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "z3.bin would pass" in refusal("rom", "-o", tmp_path / "z.bin", "--split", 512, status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("target", ["z0.bin", "board.toml", "firmware/options.inc"])
def test_a_chip_overwrites_no_input_and_no_other_chip(tmp_path, monkeypatch, target):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command, "FIRMWARE_FOLDER", Path(copytree(FIRMWARE_FOLDER, "firmware")))
    board_file(tmp_path, "ram1.2", 0, "rom3.1", 1).rename("board.toml")
    Path("z1.bin").symlink_to(target)
    with pytest.raises(UsageError, match="would overwrite"):
        command.rom(
            ["-o", "z.bin", "--split", "256", "--board", "board.toml"], standalone_mode=False
        )
    assert not Path("z0.bin").exists()
