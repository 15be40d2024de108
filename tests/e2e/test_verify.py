import asyncio
import json
import select
import shutil
import signal
import socket
from xml.etree import ElementTree

import pexpect
import pytest

from tests.support.command import PATIENCE, TTYHOST, as_ordinary_user, on_mame, refusal, run
from tests.support.records import ROOT
from tests.support.reference import OPENING
from tests.support.rig import wiring
from ttyhost.farend.wire import open_wire

AWAIT_QUIET = """
        org 400H
settle: jms print               ; the prompt, and then half a second with no key
again:  fim DELAY, 0
        src DELAY
        ldm 0
        xch BITS
        ldm 14
        xch r7
quiet:  rdr
        rar
        jcn c, again
        isz DELAY_LO, quiet
        isz DELAY_HI, quiet
        isz BITS, quiet
        isz r7, quiet
        jun settled
"""


def build(folder, *defines, change=("", ""), file="strategy.inc"):
    source = shutil.copytree(ROOT / "firmware", folder / "firmware") / file
    assert change[0] in source.read_text()
    source.write_text(source.read_text().replace(*change))
    done = run("asm", folder / "firmware/tictactoe.asm", "-o", folder / "game.bin", *defines)
    assert done.returncode == 0, done.stderr
    return folder / "game.bin"


def words_and_bars(path):
    picture = ElementTree.parse(path).getroot()
    return "".join(picture.itertext()), len(picture.findall(".//{*}path[@fill]"))


@pytest.mark.slow
def test_all_games_on_the_native_backend_with_reports(serve, tmp_path):
    files = ["--json", tmp_path / "a.json", "--junit", tmp_path / "a.xml"]
    done = run("verify", serve("--cps", 0).addresses[0], "--all", *files, "--plot", tmp_path / "a")
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.startswith(b"PASS: 533 games")
    assert b"Speed: unpaced\n" in done.stdout
    words, bars = words_and_bars(tmp_path / "a")
    assert ("PASS: 533 games" in words, bars > 2) == (True, True)
    report = json.loads((tmp_path / "a.json").read_text())
    assert (report["passed"], report["games"]) == (True, 533)
    assert 0 < report["echo_latency_ms"]["median"] <= report["echo_latency_ms"]["worst"]
    suite = ElementTree.parse(tmp_path / "a.xml").getroot()
    assert (suite.get("failures"), len(suite.findall("testcase"))) == ("0", int(suite.get("tests")))


def test_each_backend_passes_over_a_url(serve, backend):
    daemon = serve("--backend", backend, "--listen", 0, "--cps", 0)
    text = run("verify", f"socket://{daemon.addresses[0]}").stdout
    assert (text[:21], b"mid-game" in text) == (b"PASS: 37 games of 533", False)


def test_a_banner_sent_at_the_instant_of_accept_is_kept(monkeypatch):
    """Were it lost, a fresh game would seem to be under way."""
    connect = socket.create_connection

    def connect_and_be_greeted(*arguments, **options):
        client = connect(*arguments, **options)
        with server.accept()[0] as call:
            call.sendall(OPENING.encode())
        assert select.select([client], [], [], PATIENCE)[0]
        return client

    async def first_read(url):
        async with open_wire(url, wiring(), print) as wire:
            return await wire.read(PATIENCE)

    monkeypatch.setattr(socket, "create_connection", connect_and_be_greeted)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"socket://127.0.0.1:{server.getsockname()[1]}"
        assert asyncio.run(first_read(url)) == OPENING.encode()


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_rom_passes_on_mame(tmp_path):
    with on_mame(build(tmp_path)) as path:
        done = run("verify", path, "--timeout", 30, patience=550)
    assert done.returncode == 0, done.stdout.decode()


@pytest.mark.slow
def test_a_reversed_tie_break_is_caught(serve, tmp_path):
    compare = "                     ; SCORE - BEST"  # a borrow going in makes a tie count as less
    rom = build(tmp_path, change=("clc" + compare, "stc" + compare))
    done = run("verify", serve("--backend", 4004, "--rom", rom, "--cps", 0).addresses[0])
    assert done.returncode == 1
    assert b"> ........I PLAY 9      ........I PLAY 1" in done.stdout


def test_a_rom_that_never_returns_the_carriage_is_caught_on_the_emulator(tmp_path):
    rom = build(tmp_path, change=("fim CHAR, CR", "fim CHAR, NUL"), file="print.inc")
    done = run("verify", "--rom", rom)
    assert (done.returncode, b"give --newline LF" in done.stdout) == (1, True)
    assert run("verify", "--rom", rom, "--newline", "LF").returncode == 0
    assert OPENING.replace("\n", "\r\n").encode() in run("play", "--rom", rom, "--cps", 0).stdout


def test_a_stray_control_code_is_caught_on_the_emulator(tmp_path):
    change = "fim CHAR, CR", "fim CHAR, 5\n jms transmit\n fim CHAR, CR"
    done = run("verify", "--rom", build(tmp_path, change=change, file="print.inc"))
    assert (done.returncode, done.stdout[:9]) == (1, b"Mismatch:")


@pytest.mark.slow
def test_a_rom_that_throws_away_hasty_keys_passes_on_the_emulator(tmp_path):
    firmware = shutil.copytree(ROOT / "firmware", tmp_path / "firmware")
    for name, old, new in [
        ("entry.inc", "read_entry:\n        jms print\n", "read_entry: jun settle\nsettled:\n"),
        ("tictactoe.asm", "        end\n", AWAIT_QUIET),
    ]:
        (firmware / name).write_text((firmware / name).read_text().replace(old, new))
    done = run("verify", "--rom", firmware / "tictactoe.asm", "--real-time")
    assert done.stdout.startswith(b"PASS: 37 games")


def test_no_key_is_typed_twice_on_the_emulator(tmp_path):
    first_is_dropped = "rd1\n xch REPEAT\n ldm 1\n wr1\n ld REPEAT\n jcn z, next_key\n jun enter"
    change = "ldm 1\n        wr1\n        jun enter", first_is_dropped
    done = run("verify", "--rom", build(tmp_path, change=change, file="entry.inc"), "--margins")
    assert (done.returncode, b"nothing answered the key CR" in done.stdout) == (1, True)
    assert b"Margins: none" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("baud", [125, 300])
def test_a_wrong_bit_time_is_caught(serve, tmp_path, baud):
    daemon = serve("--backend", 4004, "--rom", build(tmp_path, "-D", f"BAUD={baud}"), "--cps", 0)
    done = run("verify", daemon.addresses[0], "--timeout", 1)
    assert (done.returncode, done.stdout[:8]) == (1, b"Garbage:")


@pytest.mark.slow
def test_the_cold_start_must_be_given(serve):
    url = f"socket://{serve('--cold-start', '--listen', 0, '--cps', 0).addresses[0]}"
    done = run("verify", url)
    assert (done.returncode, b"--cold-start-at" in done.stdout) == (1, True)
    assert run("verify", url, "--cold-start-at", 0).returncode == 0


def test_a_silent_line(cable):
    done = run("verify", cable()[0], "--timeout", 0.5)
    assert (done.returncode, done.stdout[:8]) == (1, b"Silence:")


def test_a_progress_bar_and_the_report_so_far(serve, tmp_path):
    device = serve("--cps", 5000).addresses[0]
    arguments = ["verify", "--all", device, "--plot", str(tmp_path / "a.svg")]
    with pexpect.spawn(TTYHOST, arguments, timeout=20) as terminal:
        terminal.expect(r"\d+/55\d  \d\d:\d\d:\d\d")
        terminal.kill(signal.SIGINT)
        terminal.expect(r"INTERRUPTED: [1-9]\d* games")
        terminal.expect(pexpect.EOF)
        assert terminal.wait() == 1
    words, bars = words_and_bars(tmp_path / "a.svg")
    assert ("INTERRUPTED" in words, bars > 0) == (True, True)


@pytest.mark.parametrize("flag", ["--json", "--plot"])
def test_a_report_that_cannot_be_written_is_refused_first(tmp_path, flag):
    assert "cannot write" in refusal("verify", "loop://", flag, tmp_path / "no/a", status=1)


def test_a_read_only_file_is_not_replaced(tmp_path):
    tmp_path.chmod(0o777)
    (kept := tmp_path / "kept.txt").touch(0o444)
    assert "it is read-only" in refusal(
        "verify", "loop://", "--json", kept, status=1, prefix=as_ordinary_user()
    )


def test_a_plot_is_refused_in_another_format_or_over_a_report(tmp_path):
    assert "SVG only" in refusal("verify", "loop://", "--plot", tmp_path / "a.PNG", status=2)
    both = ["--json", tmp_path / "a", "--plot", tmp_path / "a"]
    assert "would overwrite" in refusal("verify", "loop://", *both, status=2)
    assert not list(tmp_path.iterdir())


def test_a_missing_device_is_one_line_and_a_failed_report(tmp_path):
    files = ["--json", tmp_path / "a", "--plot", tmp_path / "a.svg"]
    assert "No such file" in refusal("verify", "/dev/ttyNONE", *files, status=1)
    assert json.loads((tmp_path / "a").read_text())["passed"] is False
    words, bars = words_and_bars(tmp_path / "a.svg")
    assert ("FAIL" in words, bars) == (True, 0)
