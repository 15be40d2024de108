"""SAVE, LOAD, CATALOG and HELP, and the folder behind them."""

import asyncio
import errno
import os
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pexpect
import pytest

import ttyhost
from tests.support.command import Visitor, as_ordinary_user, program, quick_refusal, run
from tests.support.records import ROOT
from ttyhost.tinybasic import library
from ttyhost.tinybasic.program import Program

PROMPT = "\n:"


def program_of(*lines):
    program = Program()
    for number, text in enumerate(lines, 1):
        program.edit(10 * number, text)
    return program


def sit(keys, *options, **settings):
    done = run("play", "--backend", "basic", "--cps", 0, *options, keys=keys.encode(), **settings)
    assert done.returncode == 0
    return done.stdout.decode().replace("\r", ""), done.stderr.decode()


def say(visitor, entry):
    visitor.send(f"{entry}\r")
    return visitor.until(PROMPT)


def test_the_manuals_first_sitting(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    blocks = re.findall(r"```text\n(.*?)```", (ROOT / "docs/basic.md").read_text(), re.DOTALL)
    for paper in blocks[0] + blocks[1], blocks[2]:
        keys = "".join(f"{entry}\n" for entry in re.findall(r"(?m)(?:^:|\? )(.*)", paper))
        done = run("play", "--backend", "basic", "--cps", 0, keys=keys.encode())
        assert done.stdout.decode().replace("\r", "").removesuffix(":") == paper
        assert ("cake.bas" in done.stderr.decode()) == ("SAVE" in keys)


def test_whatever_was_typed_comes_back(tmp_path):
    chance = random.Random(38)
    words = [
        '"',
        "\x27",
        " ",
        "  ",
        "_",
        "<br>",
        "<html>",
        "PRINT",
        "REM ",
        "the",
        "1",
        ".",
        ")",
        "\\",
    ]
    for _ in range(300):
        lines = ["X" + "".join(chance.choices(words, k=chance.randrange(9))) for _ in range(5)]
        program = program_of(*lines, chance.choice(words[4:10]))
        loaded, note = library.read_program(library.save(tmp_path, "A", program))
        assert (loaded.lines, note) == (program.lines, "")


def test_the_longest_line_comes_back(tmp_path):
    program = program_of("REM".ljust(253, "."))
    assert library.read_program(library.save(tmp_path, "A", program)).program.lines == program.lines


def test_saves_of_one_name_at_once_all_keep_their_text(tmp_path):
    texts = [f"PRINT {number}" for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda text: library.save(tmp_path, "A", program_of(text)), texts))
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == sorted(
        f"10 {text}\n" for text in texts
    )
    assert list(library.catalog(tmp_path)) == ["a"]


def test_nothing_reaches_outside_the_folder(tmp_path):
    (folder := tmp_path / "library").mkdir()
    (secret := tmp_path / "secret.bas").write_text("10 REM SECRET\n")
    (folder / "link.bas").symlink_to(secret)
    os.mkfifo(folder / "pipe.bas")
    names = ["../SECRET", "/TMP/A", "A.B", "A B", "CON", "lpt1", "", '""', "THIRTEENCHARS"]
    keys = "".join(f"SAVE {name}\nLOAD {name}\n" for name in names)
    keys = f"10 END\n{keys}CATALOG\nLOAD LINK\nLOAD PIPE\nLIST\nSAVE LINK\n"
    paper, _ = sit(keys, "--library", folder)
    assert (paper.count("GIVE A NAME"), paper.count("THERE IS NO")) == (2 * len(names), 2)
    assert "LIBRARY: EMPTY" in paper
    assert (secret.read_text(), (folder / "link.bas").read_text()) == (
        "10 REM SECRET\n",
        "10 END\n",
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["library", "secret.bas"]


def test_a_bad_file_or_a_read_only_folder_leaves_the_program(tmp_path):
    (tmp_path / "Bad.BAS").write_text("No program is here.")
    keys = "10 PRINT 42\n20 END\nLOAD BAD\nSAVE A\nRUN\n"
    tmp_path.chmod(0o555)
    paper, log = sit(keys, "--library", tmp_path, prefix=as_ordinary_user())
    assert re.search(r"BAD CANNOT BE READ.*NOT SAVED: PERMISSION DENIED.*\n42\n", paper, re.DOTALL)
    assert (str(tmp_path) in paper, "holds no program" in log) == (False, True)


def test_a_full_disk_or_library_loses_no_text(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = library.save(tmp_path, "A", program_of("END"))
    with monkeypatch.context() as patches:
        patches.setattr(os, "fsync", fail)
        with pytest.raises(OSError, match="No space"):
            library.save(tmp_path, "A", program_of("REM"))
    monkeypatch.setattr(library, "MOST_FILES", 1)
    with pytest.raises(library.FullError):
        library.save(tmp_path, "A", program_of("REM"))
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "10 END\n")


def test_a_slow_disk_delays_no_other_visitor_and_saved_means_on_the_disk(tmp_path, monkeypatch):
    is_free = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: is_free.wait(60))

    def visit(address):
        with Visitor(address) as saver, Visitor(address) as other:
            saver.send("10 END\rSAVE A\r")
            saver.until("SAVE A\r\n")
            saver.send("\x03")
            assert "42" in say(other, "PRINT 6*7")
            assert saver.expect(["SAVED", pexpect.TIMEOUT], timeout=0.2) == 1
            is_free.set()
            saver.until("A IS SAVED.")

    async def serve():
        async with ttyhost.Host({"cps": 0, "line": [{"listen": 0, "library": tmp_path}]}) as host:
            await asyncio.to_thread(visit, host.addresses[0])

    asyncio.run(serve())


def test_a_save_that_fails_is_a_trouble_until_one_works(serve, tmp_path):
    control = "--control", tmp_path / "control"
    daemon = serve("--listen", 0, "--cps", 0, "--library", tmp_path / "a/b", *control)
    (tmp_path / "a").touch()
    with Visitor(daemon.addresses[0]) as visitor:
        say(visitor, "10 END")
        assert "NOT SAVED" in say(visitor, "SAVE A")
        assert b"TROUBLE: cannot save in" in run("status", "--check", *control).stdout
        (tmp_path / "a").unlink()
        assert "A IS SAVED" in say(visitor, "SAVE A")
        assert run("status", "--check", *control).returncode == 0


def test_with_no_library_a_daemon_saves_nothing_and_still_loads_what_is_built_in(teletype):
    tty = teletype("--backend", "basic")
    tty.send("10 END\rSAVE A\rLOAD guess\rRUN\rSAVE A\r")
    for text in "NO LIBRARY", "GUESS IS LOADED", "YOUR GUESS? SAVE A\r\nHIGHER":
        tty.expect_exact(text)


def test_a_locked_program_reaches_none_of_it(tmp_path):
    options = "--program", "guess", "--locked", "--library", tmp_path
    paper, _ = sit("SAVE A\nBYE\nCATALOG\n", *options)
    assert (paper.count("PLEASE TYPE A NUMBER"), list(tmp_path.iterdir())) == (3, [])


def test_a_script_loads_but_names_no_library(tmp_path):
    (script := tmp_path / "a.tty").write_text(
        "# options: --backend basic\n< :\n> LOAD PRIMES\n< PRIMES IS LOADED.\n< :\n"
        "> SAVE A\n< NOT SAVED[..]\n< :\n"
    )
    assert run("verify", "--script", script).returncode == 0
    script.write_text("# options: --library .\n< :\n")
    assert "may not give --library" in quick_refusal("verify", "--script", script, status=2)


@pytest.mark.parametrize("name", ["guess", "primes"])
def test_an_example_is_the_program_that_is_built_in(name):
    assert (ROOT / f"docs/examples/{name}.bas").read_text() == library.built_in()[name].read_text()


@pytest.mark.slow
@pytest.mark.parametrize("terminal", ["asr33", "vt100"])
def test_a_sitting_in_screen_outlasts_a_kill(serve, tmp_path, terminal):
    days = [
        [
            ('10 PRINT "EACH GETS ";12/M', ":"),
            ("20 END", ":"),
            ("RUN", "!224 AT 10"),
            ("HELP", "DIVISION BY ZERO"),
            ('10 PRINT "EACH GETS ";12/4', ":"),
            ("SAVE CAKE", "CAKE IS SAVED."),
        ],
        [("CATALOG", "LIBRARY: CAKE"), ("LOAD CAKE", "LOADED"), ("RUN", "EACH GETS 3")],
    ]
    home = {"SCREENDIR": str(tmp_path / "screens"), "TERM": "vt100", "PATH": os.environ["PATH"]}
    for day in days:
        options = "--library", tmp_path / "library", "--terminal", terminal, "--cps", 300
        daemon = serve(*options)
        with pexpect.spawn(program("screen"), [daemon.addresses[0]], env=home) as screen:
            screen.expect_exact(":")
            for entry, answer in day:
                screen.send(f"{entry}\r")
                screen.expect_exact(answer)
            daemon.process.kill()
            screen.expect(pexpect.EOF)
