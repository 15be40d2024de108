import shutil
import subprocess

import pytest

from tests.support.command import TTYHOST, Visitor, program, quick_refusal
from tests.support.records import ROOT
from tests.support.reference import OPENING

EXAMPLES = ROOT / "docs/examples"


def test_the_example_serves_a_model_33_and_telnet_and_options_win(serve, cable, tmp_path):
    path, terminal = cable()
    text = (EXAMPLES / "museum.toml").read_text().replace("/dev/ttyUSB0", path)
    saved_on_windows = text.replace("2323", "0").replace("\n", "\r\n").encode("utf-8-sig")
    (tmp_path / "museum.toml").write_bytes(saved_on_windows)
    shutil.copy(EXAMPLES / "guess.bas", tmp_path)
    daemon = serve(
        "--config", tmp_path / "museum.toml", "--cps", 0, "--dialogue", "squeezed", lines=2
    )
    assert terminal.until("WHICH? ").startswith("WELCOME TO THE COMPUTING GALLERY\n1. TIC-TAC-TOE")
    squeezed = OPENING[OPENING.index("\nNEW") :].replace("NEW GAME.", "NEWGAME")
    welcome = "PRESS BREAK TO GO BACK TO THE MENU.\n"
    assert terminal.play(1) == "1\n" + welcome + squeezed.replace("|", "!")
    with Visitor(daemon.addresses[1]) as visitor:
        assert visitor.until().endswith(squeezed)


def test_a_line_overrides_the_defaults_and_its_path_starts_from_the_file(serve, tmp_path):
    (tmp_path / "a.toml").write_text(
        'quiet = true\ndialogue = "squeezed"\n[[line]]\npty = "game"\ncps = 0\ndialogue = "full"\n'
    )
    daemon = serve("--config", tmp_path / "a.toml")
    with Visitor(tmp_path / "game") as visitor:
        assert visitor.until() == OPENING
    assert daemon.log == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bawd = 110", "unknown key 'bawd'; did you mean 'baud'?"),
        ("[[lines]]\npty = true", "did you mean [[line]]?"),
        (
            "[[line]]\npty = true\nno_ecko = true",
            "[[line]] 1: unknown key 'no_ecko'; did you mean 'no-echo'?",
        ),
        ('baud = "110"', "'baud': '110' is the wrong type; give a number"),
        ("baud = true", "'baud': True is the wrong type"),
        ('home = "yes"', "give true or false"),
        ('terminal = "asr35"', "'asr33'"),
        ("[line]\npty = true", "double brackets"),
        ("[[line]]\nbaud = 300", "exactly one of"),
        ("listen = 0", "under a [[line]]"),
        ("[[line]]\npty = true\nmax-sessions = 1", "move it to the top"),
        (
            "[[line]]\npty = true\nbackend = 4004\nthink = 1",
            "[[line]] 1: --backend 4004 cannot do --think",
        ),
        ("colour = 110", "serve --help"),
        pytest.param("baud = 0x" + "f" * 5000, "too large", id="huge"),
        ("baud = = 1", "line 1"),
        ("# it\u2019s\nterminal = \u201casr33\u201d", "line 2 has the curly quote"),
        (r'transcripts = "C:\Users\me"', "write a path with / in place of"),
        pytest.param("\n" + "a." * 20_000 + "a=1", "a.toml:2: ", id="dots"),
        pytest.param("[" + "'a' . \"b\"." * 9000 + "a]", "a.toml:1: ", id="quoted dots"),
        pytest.param("x" * 40_000 + "=1", "unknown key 'xxx", id="long key"),
        pytest.param(f"terminal = '{'x' * 40_000}'", "'asr33'", id="long value"),
        pytest.param(f"baud = {[1] * 9000}", "wrong type", id="long list"),
        pytest.param(f"[{'x' * 40_000}]\n" * 2, "twice", id="long table"),
        pytest.param('a="' + '\\"' * 400_000, "not valid TOML", id="open string"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text, encoding="utf-8")
    message = quick_refusal("serve", "--config", tmp_path / "a.toml", status=2)
    assert "a.toml" in message
    assert cause in message
    assert len(message.partition("a.toml")[2]) < 250


def test_systemd_accepts_the_example_unit(tmp_path):
    unit = tmp_path / "ttyhost.service"
    unit.write_text((EXAMPLES / unit.name).read_text().replace("/opt/ttyhost/bin/ttyhost", TTYHOST))
    done = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True)
    assert (done.returncode, b"ttyhost.service" in done.stderr) == (0, False)
    rating = [program("systemd-analyze"), "security", "--offline=true", "--threshold=24", unit]
    assert subprocess.run(rating, capture_output=True).returncode == 0
