"""No command destroys someone's work."""

import shutil
import subprocess

import pytest

from tests.support.command import COMMAND, PATIENCE, quick_refusal, run
from tests.support.records import ROOT


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in "hello.asm", "OLD.ASM", "notes.txt":
        (tmp_path / name).write_text(" ldm 1\n")
    for name in "s.toml", "s.conf":
        (tmp_path / name).write_text("cps = 0\n")
    (tmp_path / "nim.bin").write_bytes(b"\xd5")
    (tmp_path / "link.lst").symlink_to("hello.asm")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("play --record test_nim.tty", "--force"),
        ("play --record hello.asm", "--force"),
        ("play --record notes.txt", "--force"),
        ("disasm nim.bin -o nim.asm", "--force"),
        ("disasm nim.bin -o nim.bin --force", "overwrite nim.bin"),
        ("play --config s.conf --record s.conf --force", "overwrite s.conf"),
        ("play --rom nim.asm --record nim.asm --force", "overwrite nim.asm"),
        ("play --config s.conf --backend 4004 --trace s.conf", "overwrite s.conf"),
        ("asm nim.asm -o new.bin --listing hello.asm", "a source"),
        ("asm nim.asm -o new.bin --listing OLD.ASM", "a source"),
        ("asm nim.asm -o new.bin --listing link.lst", "a source"),
        ("verify --script test_nim.tty --json guess.bas", "a program"),
        ("verify --script test_nim.tty --coverage test_think.py", "a Python file"),
        ("verify --script test_nim.tty --vcd s.toml", "a settings file"),
        ("verify --backend native --junit test_nim.tty", "a script"),
        ("bench loop:// --echo --json test_nim.tty", "a script"),
        ("serve --backend 4004 --vcd s.toml", "a settings file"),
    ],
)
def test_it_is_refused_and_no_file_changes(folder, command, cause):
    before = contents(folder)
    assert cause in quick_refusal(*command.split(), status=2)
    assert contents(folder) == before


@pytest.mark.parametrize(
    "command",
    [
        "play --cps 0 --record notes.txt --force",
        "disasm nim.bin -o notes.txt --force",
        "asm hello.asm -o nim.bin --listing notes.txt",
        "verify --script test_nim.tty --json notes.txt",
    ],
)
def test_it_is_replaced(folder, command):
    before = (folder / "notes.txt").read_text()
    assert run(*command.split()).returncode == 0
    assert (folder / "notes.txt").read_text() not in ("", before)


def test_redirected_input_is_not_overwritten(folder):
    with open("notes.txt") as keys:
        command = [*COMMAND, "play", "--backend", "4004", "--trace", "notes.txt"]
        done = subprocess.run(command, stdin=keys, capture_output=True, timeout=PATIENCE)
    assert (done.returncode, (folder / "notes.txt").read_text()) == (2, " ldm 1\n")


def test_an_update_that_would_keep_no_row_needs_force(folder):
    script = folder / "test_nim.tty"
    script.write_text(text := script.read_text().replace("# options:", "#"))
    done = run("verify", "--script", script, "--update")
    assert (done.returncode, b"--force" in done.stdout, b"PASS" in done.stdout) == (1, True, False)
    assert script.read_text() == text
    assert run("verify", "--script", script, "--update", "--force").returncode == 0
    assert "TIC-TAC-TOE" in script.read_text()


def test_a_nul_in_a_scripts_options_is_named(folder):
    (folder / "a.tty").write_text("# options: --rom a\0.asm\n< A\n")
    assert "line 1: the options hold a NUL" in quick_refusal(
        "verify", "--script", "a.tty", status=2
    )
