"""A verdict is about the paper, always comes, and says what was run."""

import json
import re
import shutil
import time
from pathlib import Path

import pytest

from tests.support import roms
from tests.support.boards import echoing
from tests.support.command import refusal, run
from tests.support.records import ROOT
from tests.support.sittings import Device, replay, result_of, sit_at, verify
from ttyhost.hil.replay import Replay, Updater
from ttyhost.hil.report import Report
from ttyhost.hil.script import parse_script

EXAMPLES = ROOT / "docs/examples"
GUESS = (ROOT / "tests/e2e/test_guess.tty").read_text()
NIM = (EXAMPLES / "test_nim.tty").read_text()
OLD_NIM = NIM.replace(" \\\n", "\n")
ON_SBC = "--board", "sbc", "--rom-baud", 9600


@pytest.fixture(autouse=True)
def folder(pytester):
    shutil.copytree(EXAMPLES, pytester.path, dirs_exist_ok=True)
    (pytester.path / "test_think.py").unlink()
    return pytester.path


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "remedy"),
    [
        ("13, 10", "10", "--newline LF"),
        ('"I TAKE "', '"I TA", 13, "KE "', "printed over"),
        ('"I TAKE "', '"I TAKE ", 2', "--update"),
        ('"I TAKE "', '"I ", 0D4H, "AKE "', "bit 7"),
        ('MANY? ", 0', 'MANY? ", 13, 10, 0', "leave it open"),
    ],
)
def test_a_rom_that_misprints_fails_its_script(folder, old, new, remedy):
    change(folder / "nim.asm", old, new)
    report = result_of(NIM)
    assert (report.result, remedy in report.text()) == ("mismatch", True)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("think:  ld r8", "think: jun think", r"endless loop at \w+ \(think\), nim.asm:\d+\.$"),
        ("answer: jms think", "answer: jun key", r"waits for a key at \w+ \(getc\)"),
        ("ldm 16 - 11", "ldm 16 - 9", "the stop bit is missing"),
        ("jms digit", "fim p1, 0", "32 was sent and 00 received"),
        ("jms digit", "fim p1, 32", "32 0D was sent and 20"),
    ],
)
def test_a_failure_names_the_roms_own_bug(folder, old, new, cause):
    change(folder / "nim.asm", old, new)
    summary = result_of(NIM).failure.summary
    assert re.search(cause, summary)
    assert "cable" not in summary


def test_the_tour_names_an_endless_loop(folder):
    (folder / "a.asm").write_text(roms.RAISE + "stuck: jun stuck\n")
    assert b"(stuck), a.asm:7" in run("verify", "--rom", "a.asm", *ON_SBC).stdout


def test_a_script_that_does_not_say_how_its_replies_end_still_passes():
    assert OLD_NIM != NIM
    assert result_of(OLD_NIM).result == "match"


@pytest.mark.parametrize(("old", "new"), [("13, 10", "10"), ('"I TAKE "', '"I ", 0D4H, "AKE "')])
def test_a_blemish_fails_the_fixture_and_a_piped_game(pytester, folder, old, new):
    change(folder / "nim.asm", old, new)
    done = run("play", "--rom", "nim.asm", "--cps", 0, keys=b"2\r")
    assert (done.returncode, b"misprints" in done.stderr) == (1, True)
    pytester.makepyfile("def test_it(teletype):\n t = teletype('--rom', 'nim.asm')\n"
                        " t.sendline('2')\n t.expect('AKE 3')")  # fmt: skip
    result = pytester.runpytest()
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*misprints*", "The paper so far:", "| NIM*"])


def test_a_recording_keeps_the_option_that_lets_rows_end_with_lf(folder):
    change(folder / "nim.asm", "13, 10", "10")
    options = "--rom", "nim.asm", "--cps", 0, "--newline", "LF"
    assert run("play", *options, "--record", "a.tty", keys=b"2\r").returncode == 0
    assert run("verify", "--script", "a.tty").returncode == 0


def test_the_fixture_gives_the_codes_that_the_rom_sent(folder, teletype):
    change(folder / "nim.asm", '"NIM"', '"N", 2, 127, 27, "[H", "IM"')
    teletype("--rom", "nim.asm").expect_exact("N\x02\x7f\x1b[HIM\r\n")


def test_a_new_line_that_was_recorded_is_missed(folder):
    def build(answer):
        return roms.build(folder, f"again: jms get\n{roms.say(answer)} jun again\n")

    run("play", "--rom", build("\r\n"), *ON_SBC, "--cps", 0, "--record", "a.tty", keys=b"AB")
    assert run("verify", "--script", "a.tty").returncode == 0
    build("\r")
    assert run("verify", "--script", "a.tty").returncode == 1


@pytest.mark.parametrize("watching", [(), ("--coverage", "a.info"), ("--trace", "a.txt")])
def test_an_escape_sequence_counts_for_nothing(folder, watching):
    change(folder / "nim.asm", 'db 13, 10, "NIM"', 'db 27, "[2J", 27, "[H", 13, 10, "NIM"')
    assert run("verify", "--script", "test_nim.tty", *watching).returncode == 0


def test_a_rom_that_does_not_echo():
    run("rom", "--no-echo", "-o", "q.bin")
    assert run("verify", "--rom", "q.bin", "--no-echo").returncode == 0


@pytest.mark.parametrize("noise", [b"\0", b"\xf8"])
@pytest.mark.parametrize("is_at_prompt", [False, True])
def test_noise_as_the_wire_opens_is_counted(noise, is_at_prompt):
    noises = [noise]
    device = Device(lambda data: (noises or [b""]).pop() + data, program=EXAMPLES / "guess.bas")
    if is_at_prompt:
        device.rig.read(5)
    report = replay(device, GUESS)
    assert (report.result, report.noise, report.missed_opening) == ("match", 1, is_at_prompt)


@pytest.mark.parametrize(("word", "result"), [(b"100", "match"), (b"101", "mismatch")])
def test_an_opening_that_is_seen_in_part_is_checked(word, result):
    def spoil(data):
        return data.removeprefix(b"I AM THINK").replace(b"100", word)

    report = replay(Device(spoil, program=EXAMPLES / "guess.bas"), GUESS)
    assert (report.result, report.saw_opening_in_part) == (result, result == "match")


@pytest.mark.parametrize("line", [("--pty",), ("--listen", 0)])
@pytest.mark.parametrize("reset", ["ctrl-c", "dtr"])
def test_a_script_starts_a_daemons_basic_over(pytester, serve, line, reset):
    [address] = serve(*line, "--program", "guess.bas", "--cps", 0).addresses
    pytester.makefile(".tty", test_nim=GUESS)
    options = f"--teletype-device={address}", f"--teletype-options=--device-reset {reset}"
    pytester.runpytest(*options).assert_outcomes(passed=1)


def test_the_tour_types_run_at_basics_prompt():
    device = Device(program=ROOT / "firmware/tictactoe.bas")
    device.rig.type("5\r\x03", 5)
    report = verify(device, reset="ctrl-c")
    assert (report.result, report.missed_opening) == ("match", False)
    assert device.typed.startswith(b"\x03RUN\r5")


def test_an_echo_is_timed_once_the_board_has_woken():
    def wake(_, code):
        first.append(time.monotonic())
        return code * (first[-1] > first[0] + 0.7)

    first = []
    with echoing(wake) as path:
        assert run("bench", path, "--echo", "--count", 5).returncode == 0


@pytest.mark.parametrize("more", [(), ("--update",)])
def test_a_program_that_prints_for_ever_fails(folder, more):
    (folder / "a.bas").write_text('10 PRINT "A"\n20 GOTO 10\n')
    (folder / "a.tty").write_text(script := "# options: --program a.bas\n< A\n")
    assert run("verify", "--script", "a.tty", *more).returncode == 1
    assert (folder / "a.tty").read_text() == script


class Babbler:
    """Sends the same codes at even times, whatever is typed."""

    def __init__(self, codes, period):
        self._codes, self._period, self._now, self._next = codes, period, 0, period

    def now(self):
        return self._now

    def write(self, _):
        pass

    async def read(self, timeout):
        self._now = min(self._now + max(timeout, 1e-6), self._next)
        if self._now < self._next:
            return b""
        self._next += self._period
        return self._codes


@pytest.mark.parametrize("reset", ["none", "ctrl-c"])
@pytest.mark.parametrize("script", [None, "< A\n> 1\n< B", "< [..]Z\n> 1\n< B"])
@pytest.mark.parametrize("babble", [(b"\0", 0.05), (b"A\r\n", 0.5), (b"A", 0.5)], ids=str)
def test_a_board_that_never_stops_fails_in_time(babble, script, reset):
    board, options = Babbler(*babble), {"reset": reset, "timeout": 2}
    report = replay(board, script, **options) if script else verify(board, **options)
    assert report.failure
    assert board.now() < 6  # one time-out for it to fall quiet, and one for an answer


def test_a_row_with_a_wildcard_may_not_be_printed_for_ever():
    board = Babbler(b".", 0.1)
    report = replay(board, "< [..]Z\n", timeout=2, baud=110)
    assert "does not end" in report.text()
    assert board.now() < 12  # the time-out, and the printing of one row


def test_an_update_gives_up_on_a_reply_that_is_printed_for_ever():
    board, script = Babbler(b"A", 0.1), parse_script("< B\n", Path("a.tty"))
    updater, report = Updater(script, 2), Report("device", board.now, script="a.tty")
    sit_at(board, Replay(script, updater), report, listeners=[updater], timeout=2, baud=110)
    assert "does not end" in report.text()
    assert board.now() < 3


def test_an_opening_that_came_with_the_reset_is_not_waited_for():
    device = Device(cps=0)
    began, script = device.now(), "< TIC-TAC-TOE[..]\n" + "< [..]\n" * 10 + "< YOUR PLAY?"
    assert replay(device, script, reset="ctrl-c", timeout=100).result == "match"
    assert device.now() - began < 20


def test_noise_before_a_reset_does_not_settle_the_parity():
    noises = [b"\xf8"]
    device = Device(lambda data: data or (noises or [b""]).pop())
    device.rig.read(5)
    assert verify(device, reset="ctrl-c").result == "match"


def test_a_programs_error_stop_fails_a_piped_game(folder):
    (folder / "a.bas").write_text("40 PRINT 1/0\n")
    assert run("play", "--program", "a.bas", "--cps", 0).returncode == 1


def test_a_stop_that_is_typed_or_expected_is_no_failure(pytester, folder):
    assert run("play", "--backend", "basic", "--cps", 0, keys=b"PRINT 1/0\r").returncode == 0
    (folder / "a.bas").write_text("40 PRINT 1/0\n")
    pytester.makefile(".tty", test_nim="# options: --program a.bas\n< !224 AT 40\n< :")
    pytester.makepyfile(
        """
        def test_expected(teletype): teletype("--program", "a.bas").expect("!224 AT 40")
        def test_unexpected(teletype): teletype("--program", "a.bas").expect(":")
        """
    )
    result = pytester.runpytest()
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["FAILED*test_unexpected*"])


def test_the_verdict_names_what_ran(folder):
    run("play", "--cps", 0, "--record", "a.tty", keys=b"5\r")
    assert (folder / "a.tty").read_text().startswith("# options: --backend native\n")
    done = run("verify", "--script", "a.tty", "--junit", "a.xml", "--json", "a.json")
    assert done.stdout.decode().endswith(": a.tty on the native engine.\n")
    assert 'name="ttyhost verify: a.tty on the native engine"' in (folder / "a.xml").read_text()
    assert json.loads((folder / "a.json").read_text())["subject"] == "the native engine"


def test_a_recording_from_a_board_needs_a_board(serve):
    [address] = serve("--listen", 0, "--cps", 0).addresses
    run("play", "--device", address, "--cps", 0, "--record", "a.tty", keys=b"5\r")
    assert "is for a board" in refusal("verify", "--script", "a.tty", status=2)
    assert run("verify", address, "--script", "a.tty").returncode == 0


def test_one_board_is_not_shared_among_workers(pytester):
    result = pytester.runpytest("--teletype-device=COM9", "-n", "2")
    assert (result.ret, "leave out -n" in str(result.stderr)) == (pytest.ExitCode.USAGE_ERROR, True)


def test_the_emulators_warnings_are_shown(pytester, folder):
    change(folder / "nim.asm", "answer: jms", "answer: fim p0, 0C0H\n src p0\n rdm\n src p5\n jms")
    change(folder / "nim.asm", 'you_win: db "YOU WIN"', 'you_win: db "W"')
    roms.board_file(folder, receive="rom0.0", crystal=5_185_000)
    script = NIM.partition("> 3")[0].replace("nim.asm", "nim.asm --board my.toml")
    pytester.makefile(".tty", test_nim=script)
    done = run("verify", "--script", "test_nim.tty")
    assert re.match(r"(?s)Warning: .* RAM chip 3 .*PASS", done.stdout.decode())
    pytester.makepyfile(
        "def test_it(teletype):\n t = teletype('--rom', 'nim.asm', '--board', 'my.toml')\n"
        " t.sendline('2')\n t.expect('TAKE')"
    )
    pytester.runpytest("-Wdefault").assert_outcomes(passed=2, warnings=2)
