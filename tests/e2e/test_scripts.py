"""Scripts: recorded by `play`, and run by `verify` and by pytest."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import roms
from tests.support.command import program, refusal, run
from tests.support.records import ROOT
from tests.support.sittings import Device, replay, result_of
from tests.support.slow import first
from ttyhost import TtyhostError
from ttyhost.cli.scripts import with_options_of
from ttyhost.hil.script import parse_script, read_script
from ttyhost.hil.sitting import run_script

SUM = "# options: --backend basic\n< :\n> PRINT 6*7\n< 42\n< :\n"
EXAMPLES = ROOT / "docs/examples"
GUESS = (ROOT / "tests/e2e/test_guess.tty").read_text()
NIM = EXAMPLES / "test_nim.tty"


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        (["--backend", "4004"], b"1\r9\x7f8\r"),
        (["--no-echo", "--terminal", "asr33"], b"5\r\r4"),
        (["--backend", "basic"], b"\x03 PRINT 1\r"),
        (["--backend", "basic"], b'10 PRINT "[..]\\n" \r20 END\rRUN\r'),
    ],
    ids=str,
)
def test_a_recording_replays(tmp_path, options, keys):
    path = tmp_path / "a.tty"
    assert run("play", "--cps", 0, "--record", path, *options, keys=keys).returncode == 0
    script = read_script(path)
    assert "".join(step.keys for step in script.steps) == keys.decode()
    assert run_script(script, with_options_of(script, {})).result == "match"


def test_a_recording_has_one_line_for_each_entry(tmp_path):
    path = tmp_path / "a.tty"
    run("play", "--cps", 0, "--record", path, "--backend", "basic", keys=b"PRINT 6*7\rPRINT 1\r")
    assert path.read_text().splitlines() == [
        "# options: --backend basic",
        "< :\\",
        *["> PRINT 6*7", "< 42", "< :\\"],
        *["> PRINT 1", "< 1", "< :\\"],
    ]


def test_a_recorded_path_starts_from_the_scripts_folder(tmp_path):
    (tmp_path / "my tests").mkdir()
    (tmp_path / "a b.bas").write_text("10 PRINT 42\n20 END\n")
    path = tmp_path / "my tests/a.tty"
    run("play", "--cps", 0, "--record", path, "--program", tmp_path / "a b.bas")
    assert path.read_text().startswith("# options: --program '../a b.bas'\n")
    assert run("verify", "--script", path).returncode == 0


@pytest.mark.parametrize(
    ("old", "new", "result", "line"),
    [
        ("42", "4[..]  ", "match", None),
        ("42", "[..]4[..]2[..]", "match", None),
        ("42", "42[..]2", "mismatch", 4),
        ("42", "4", "mismatch", 4),
        ("< 42\n< :", "< [..]", "mismatch", 4),
        ("42\n< :", "42\n< :\n< MORE", "silence", 6),
        ("< :\n>", "< ?\n>", "mismatch", 2),
        ("PRINT 6*7", "PRINT 6*7\n= PRINT", "mismatch", 3),
        ("PRINT 6*7", "10 GOTO 10\n< :\n> RUN", "silence", 6),
        ("< :\n> PRINT 6*7\n< 42\n< :", "< [..]", "unchecked", 1),
    ],
)
def test_the_verdict_names_the_line(old, new, result, line):
    report = result_of(SUM.replace(old, new))
    assert (report.result, report.failure and report.failure.line) == (result, line)


@pytest.mark.parametrize(
    "line",
    ["""# options: --menu 'title="A", device="x"'""", "HELLO", "< é", "= A", "> \\", "< A\\nB"]
    + [f"# options: {o}" for o in ("--vcd x", "--device x", "--rom .", "'")],
)
def test_a_mistake_is_named_by_its_line(line):
    with pytest.raises(TtyhostError, match=r"a\.tty, line 6: "):
        result_of(SUM + line)


def test_any_editors_file_reads_like_a_clean_one(tmp_path):
    (path := tmp_path / "a.tty").write_bytes(SUM.replace("\n", " \r\n").encode("utf-16"))
    assert read_script(path).steps == parse_script(SUM, path).steps


def test_an_emulators_fault_fails_it(tmp_path):
    rom = roms.build(tmp_path, roms.say("HI\r\n") + roms.TOO_DEEP)
    report = result_of(f"# options: --rom {rom} --board sbc --rom-baud 9600\n< HI\n")
    assert (report.result, "stack has lost" in report.text()) == ("fault", True)
    assert (report.failure.expected, report.failure.received) == ("\nHI", "\nHI\n")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full disk")
@pytest.mark.parametrize(("full", "good"), [("--json", "--junit"), ("--junit", "--json")])
def test_a_report_that_cannot_be_written_does_not_lose_another(tmp_path, full, good):
    done = run("verify", "--script", NIM, full, "/dev/full", good, tmp_path / "r")
    assert (done.returncode, (tmp_path / "r").exists()) == (1, True)


def test_update_keeps_comments_and_wildcards_that_fit(tmp_path):
    old = "# options: --backend basic\n> PRINT 6*7\n# a\n< GONE\n# b\n< 4[..]\n< [..]!\n\n# c\n"
    (path := tmp_path / "a.tty").write_text(old)
    done = run("verify", "--script", path, "--json", tmp_path / "r.json")
    assert (done.returncode, json.loads((tmp_path / "r.json").read_text())["passed"]) == (1, False)
    assert run("verify", "--script", path, "--update").returncode == 0
    new = "# options: --backend basic\n< :\\\n> PRINT 6*7\n# a\n# b\n< 4[..]\n< :\\\n\n# c\n"
    assert path.read_text() == new


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("cps", [0, 10])
def test_on_a_wire_a_missed_opening_is_told(is_late, cps):
    device = Device(backend="basic", cps=cps)
    if is_late:
        device.rig.type("", 5)
    report = replay(device, SUM)
    assert (report.result, "not checked" in report.text()) == ("match", is_late)


def test_a_slow_devices_last_blank_is_not_taken_for_the_echo():
    device = Device(program=EXAMPLES / "guess.bas", cps=1.5)
    report = replay(device, GUESS.replace(" \\\n", "\n"))  # which does not say how a reply ends
    assert report.result == "match", report.text()


@pytest.mark.parametrize(("end", "seconds"), [(b" ", 0.01), (b" ", 2), (b"\r\n", 2)])
def test_the_end_of_a_prompt_that_comes_late_is_not_taken_for_the_echo(end, seconds):
    held = []

    def hold_the_end(data):
        if data.endswith(b"? "):
            held.append(device.now())
            device.rig.loop.call_later(seconds, lambda: None)
            return data[:-1]
        if held and (data or device.now() >= held[0] + seconds):
            held.clear()
            return end + data
        return data

    device = Device(hold_the_end, program=EXAMPLES / "guess.bas", cps=0)
    report = replay(device, GUESS.replace(" \\\n", "\n"))  # which does not say how a reply ends
    assert report.result == "match", report.text()


@pytest.mark.slow
def test_the_tour_runs_with_no_device():
    assert run("verify", "--backend", "4004").stdout.startswith(b"PASS: 37 games")
    assert run("verify").returncode == 2


def test_pytest_runs_scripts_and_shows_the_paper_of_a_failing_expect(pytester):
    pytester.makefile(".tty", test_good=SUM, test_bad=SUM.replace("42", "43"), other="?")
    pytester.makepyfile("def test_it(teletype):\n    teletype().expect('NEVER', timeout=100)")
    pytester.runpytest("--junitxml=r.xml").assert_outcomes(passed=1, failed=2)
    junit = (pytester.path / "r.xml").read_text()
    for words in ("test_bad.tty, line 4", "waits for a key", "| NEW GAME."):
        assert words in junit


def nim_with(folder, old, new):
    source = (EXAMPLES / "nim.asm").read_text()
    assert old in source
    (folder / "nim.asm").write_text(source.replace(old, new))
    return shutil.copy(NIM, folder)


def test_update_keeps_the_reply_at_which_a_rom_hangs(tmp_path):
    script = Path(nim_with(tmp_path, "answer: jms think", "answer: jun answer"))
    script.write_text(old := "".join(NIM.read_text().splitlines(keepends=True)[:8]))
    done = run("verify", "--script", script, "--update")
    assert (done.returncode, done.stdout[:8], script.read_text()) == (1, b"Silence:", old)


@pytest.mark.parametrize("options", ["--device tty", "--backend device"])
def test_a_script_meant_for_a_board_does_not_run_on_the_emulator(pytester, options):
    pytester.makefile(".tty", test_a=SUM)
    done = pytester.runpytest(f"--teletype-options={options}")
    done.assert_outcomes(failed=1)
    done.stdout.fnmatch_lines(["*--teletype-device*"])


def test_a_rom_that_needs_enter_twice_fails(tmp_path):
    script = nim_with(tmp_path, "enter:  ldm", "enter:  jms getc\n ldm")
    Path(script).write_text(NIM.read_text().partition("> 3")[0])
    assert b"Silence: " in run("verify", "--script", script).stdout


@pytest.mark.skipif(os.name != "posix", reason="needs a FIFO")
def test_a_scripts_source_includes_only_ordinary_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")  # to open it would be to wait for ever
    script = nim_with(tmp_path, "start:", ' include "pipe"\nstart:')
    assert b"not an ordinary file" in run("verify", "--script", script).stderr


# Margins and coverage.


def margins_of(folder, *options):
    reports = "--json", folder / "r.json", "--junit", folder / "r.xml"
    run("verify", *options, "--margins", *reports)
    margins = json.loads((folder / "r.json").read_text())["margins"]
    for name, figure in margins.items():
        text = figure if isinstance(figure, str) else json.dumps(figure)
        assert f'name="{name}" value="{text}"' in (folder / "r.xml").read_text()
    return list(margins.values())[:4]


@pytest.mark.parametrize(
    ("counts", "cycles"), first(1, [("0F3H", 842), ("093H", 866), ("044H", 818), ("033H", 890)])
)
def test_margins_agree_with_arithmetic(tmp_path, counts, cycles):
    """The stop bit begins nine bits in, and must do so within 0.4 of a bit."""
    ratio = cycles / (5_185_000 / 56 / 110)
    limits = [100 * ((9 + slip) / 9 / ratio - 1) for slip in (-0.4, 0.4)]
    bit, error, *found = margins_of(tmp_path, "--script", nim_with(tmp_path, "0F3H", counts))
    assert (bit, error) == (cycles, pytest.approx(100 * (ratio - 1)))
    assert found == (pytest.approx(limits, abs=0.11) if limits[1] > 0 else [None, None])


def test_margins_find_a_rom_that_samples_keys_late(tmp_path):
    script = nim_with(tmp_path, "jms half_bit", "fim p2, 06H\n jms second\n jms half_bit")
    *_, slowest, fastest = margins_of(tmp_path, "--script", script)
    assert (slowest, fastest) == (-4.4, pytest.approx(1.0, abs=0.3))


@pytest.mark.slow
def test_the_games_margins(tmp_path):
    assert margins_of(tmp_path, "--backend", "4004")[2:] == [-4.4, 4.4]


def test_genhtml_reads_the_coverage(tmp_path):
    done = run("verify", "--script", NIM, "--coverage", tmp_path / "a.info")
    assert b"126 of 126 lines and 40 of 40 branches" in done.stdout
    command = [program("genhtml"), "--branch-coverage", "a.info"]
    assert b"(40 of 40 branches)" in subprocess.check_output(command, cwd=tmp_path)


def test_what_cannot_be_measured_is_refused(tmp_path):
    (image := tmp_path / "a.bin").write_bytes(b"\x40\x00")
    for options, cause in [
        (["--backend", "basic", "--margins"], "emulated 4004"),
        ([tmp_path / "port", "--coverage", tmp_path / "a.info"], "emulated 4004"),
        (["--rom", image, "--coverage", tmp_path / "a.info"], "an image"),
        (["--script", NIM, "--margins", "--update"], "--update first"),
    ]:
        assert cause in refusal("verify", *options, status=2)


@pytest.mark.slow
def test_pytest_sums_the_coverage_of_every_kind_of_test(pytester):
    shutil.copy(EXAMPLES / "nim.asm", pytester.path)
    pytester.makefile(".tty", test_a="# options: --rom nim.asm\n< NIM\n< [..]\n< HOW MANY?")
    pytester.makepyfile(
        test_b="""
        from ttyhost.mcs4 import Emulator
        def test_call(): Emulator("nim.asm").call("think")
        def test_talk(teletype): teletype("--rom", "nim.asm").expect("MANY")
        """
    )
    done = pytester.runpytest_subprocess("--teletype-coverage", "a.info")
    done.assert_outcomes(passed=3)
    done.stdout.re_match_lines([r"think +12 "])
    assert not re.search(r"(?m)^start ", done.stdout.str())  # nothing of it was missed
    alone = (pytester.path / "a.info").read_text()
    assert "end_of_record" in alone
    pytester.runpytest_subprocess("--teletype-coverage", "b.info", "-n", "2")
    assert (pytester.path / "b.info").read_text() == alone
    for options, cause in [
        (["test_b.py"], "a Python file"),
        (["a.info", "--collect-only"], "no source ran"),
    ]:
        done = pytester.runpytest("--teletype-coverage", *options)
        assert (bool(done.ret), cause in f"{done.stdout}{done.stderr}") == (True, True)
