"""What a newcomer meets first: help, hints at a wrong option, and Tab."""

import os
import re
import subprocess
from pathlib import Path

import pexpect
import pytest

from tests.support.command import PATIENCE, TTYHOST, program, quick_refusal, refusal, run
from ttyhost.config.settings import OPTIONS
from ttyhost.options import flag

PATH = {"PATH": f"{Path(TTYHOST).parent}:{os.environ['PATH']}"}


def test_serve_lists_examples_and_then_each_option_once_in_a_short_section():
    introduction, *sections = re.split(r"\n\w.*:\n", run("serve", "--help").stdout.decode())
    assert "ttyhost serve --port /dev/ttyUSB0" in introduction
    listed = [re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE) for text in sections]
    assert max(map(len, listed)) <= 12
    names = [name for section in listed for name in section]
    assert sorted(names) == sorted(["--config", "--check", "--help", *map(flag, OPTIONS)])


def test_no_summary_of_a_command_is_cut_short():
    assert "...\n" not in run("--help").stdout.decode().partition("To play:")[2]


def test_the_commands_are_grouped_and_help_is_one_of_them():
    text = run("help").stdout.decode()
    assert text == run("--help").stdout.decode()
    assert re.search(r"\nTo play:\n  play .*\n  serve ", text)
    assert run("help", "serve").stdout == run("serve", "--help").stdout
    assert "No such command" in refusal("help", "sever", status=2)


@pytest.mark.parametrize(("command", "first"), [("play", "The game"), ("verify", "What to check")])
def test_long_help_is_in_short_sections(command, first):
    _, *parts = re.split(r"\n(\w.*):\n", run(command, "--help").stdout.decode())
    assert parts[0] == first
    assert max(len(re.findall(r"(?m)^  -", text)) for text in parts[1::2]) <= 12


def test_a_port_with_no_option_is_told_which():
    assert "serve --port /dev/ttyUSB0" in quick_refusal("serve", "/dev/ttyUSB0", status=2)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("serve --bawd 110", "; did you mean --baud?"),
        ("serve --no_echo", "; did you mean --no-echo?"),
        ("serve --BAUD=110", "; did you mean --baud?"),
        ("serve --term vt100", "; did you mean --terminal?"),
        ("play --fast", "; to hurry it, raise --cps; 0 is as fast as possible"),
        ("serve --speed 300", "; --baud sets the line's speed, and --cps the pace of printing"),
        ("serve --parity even", "; --frame sets the data bits, parity and stop bits, as in 7E2"),
        ("verify --device x", "; give the device by itself"),
        ("verify --port x", "; give the device by itself"),
        ("rom --speed 300", "; --baud sets the line's speed"),
        ("debug --baud 300", "; did you mean --rom-baud?"),
        ("serve --file x", ""),
        ("rom --device x", ""),
        ("rom --fast", ""),
        ("play --port x", ""),
        ("serve --colour", ""),
    ],
)
def test_a_wrong_option_gets_a_hint_only_if_one_is_close(arguments, hint):
    command, option = re.split("[ =]", arguments)[:2]
    assert quick_refusal(*arguments.split(), status=2) == (
        f"ttyhost: there is no option {option}{hint} (see `ttyhost {command} --help`)"
    )


def test_a_settings_file_gets_the_same_hints(tmp_path):
    (path := tmp_path / "a.toml").write_text("speed = 300")
    assert "'baud' sets the line's speed" in quick_refusal("serve", "--config", path, status=2)


def test_home_names_the_terminals_that_have_a_screen():
    assert "give --terminal with one of vt100, vt52" in refusal("play", "--home", status=2)


@pytest.mark.parametrize(
    ("options", "hint"),
    [([], "(Ctrl-D quits. To hurry it, start with --cps 0.)"), (["--cps", "0"], "(Ctrl-D quits.)")],
)
def test_play_says_how_to_quit_and_hurry_on_a_terminal(options, hint):
    with pexpect.spawn(TTYHOST, ["play", *options], timeout=PATIENCE, encoding="ascii") as player:
        player.expect_exact("TIC")
        assert player.before == f"{hint}\r\n"
        player.sendeof()
        player.expect(pexpect.EOF)


@pytest.mark.slow
def test_tab_completes_commands_options_values_and_files_in_bash(tmp_path):
    (tmp_path / "monitor.hex").touch()
    arguments, settings = ["--norc"], {"env": PATH | {"TERM": "dumb"}, "cwd": tmp_path}
    with pexpect.spawn(program("bash"), arguments, timeout=PATIENCE, **settings) as shell:
        shell.sendline('eval "$(ttyhost completion bash)"; echo READ""Y')
        shell.expect_exact("READY")
        for typed, completed in [
            ("ttyhost ser", "ve "),
            ("--term", "inal "),
            ("asr", "33 "),
            ("--board s", "bc "),
            ("--rom mon", "itor.hex "),
        ]:
            shell.send(f"{typed}\t")
            shell.expect_exact(completed)
        shell.send("\x15exit\n")
        shell.expect(pexpect.EOF)


def test_fish_completes_too(tmp_path):
    script = "ttyhost completion fish | source; complete -C 'ttyhost serve --terminal vt'"
    words = subprocess.check_output([program("fish"), "-c", script], env=PATH | {"HOME": tmp_path})
    assert sorted(words.split()) == [b"vt100", b"vt52"]


@pytest.mark.slow
def test_zsh_completes_too(tmp_path):
    settings = {"env": PATH | {"TERM": "vt100", "HOME": str(tmp_path)}, "timeout": PATIENCE}
    with pexpect.spawn(program("zsh"), ["-f"], **settings) as shell:
        shell.sendline("autoload compinit; compinit -u")
        shell.sendline('eval "$(ttyhost completion zsh)"; echo READ""Y')
        shell.expect_exact("READY")
        shell.send("ttyhost serve --loop\t")
        shell.expect_exact("back")
        shell.send("\x15exit\n")
        shell.expect(pexpect.EOF)
