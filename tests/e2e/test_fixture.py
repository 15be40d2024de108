"""The `teletype` fixture."""

import io

import pexpect
import pytest

from tests.support import roms
from tests.support.command import run
from tests.support.reference import OPENING, PROMPT, paper_of
from ttyhost import TtyhostError


@pytest.mark.parametrize("line", [[], ["--pty"], ["--listen", 0]], ids=str)
def test_it_is_pexpect_in_text_mode(teletype, backend, line):
    tty = teletype("--backend", backend, *line)
    tty.logfile_read = io.StringIO()
    tty.expect_exact(PROMPT)
    assert paper_of(tty.logfile_read.getvalue().encode()) == OPENING
    tty.sendline("1")
    tty.expect(r"I PLAY (\d)")
    assert (tty.before, tty.match[1]) == ("1\r\n........", "5")
    tty.expect_exact(PROMPT)
    assert tty.expect([".", pexpect.TIMEOUT], timeout=0) == 1
    tty.sendcontrol("c")
    tty.expect_exact("TIC-TAC-TOE")


@pytest.mark.parametrize("pace", [("--cps", 1), ("--baud", 10)])
def test_it_is_paced_if_the_options_say_so(teletype, pace):
    assert teletype(*pace).read_nonblocking(100) == "T"


def test_two_have_a_game_each_and_one_may_be_closed_early(teletype):
    first, second = teletype(), teletype("--idle", 0.01)
    second.expect_exact("GOODBYE")
    second.expect(pexpect.EOF)
    first.sendline("5")
    first.expect_exact("I PLAY 9")
    first.close()


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--bawd 110", "--baud"), ("--port x", "--port"), ("--backend basic --think 1", "--think")],
)
def test_a_wrong_option_is_named(teletype, options, cause):
    with pytest.raises(TtyhostError, match=cause):
        teletype(*options.split())


FAULTY_ROMS = [
    (roms.say("HI\r\nTHERE") + roms.TOO_DEEP, 9600, "that the stack has lost"),
    (roms.say("HI") + roms.ECHO, 4800, "framing or timing errors"),
]


@pytest.mark.parametrize(("program", "baud", "message"), FAULTY_ROMS, ids=["stack", "framing"])
def test_a_roms_fault_fails_the_test_and_a_piped_game(pytester, tmp_path, program, baud, message):
    options = ["--rom", str(roms.build(tmp_path, program)), "--board", "sbc", "--rom-baud", baud]
    pytester.makepyfile(
        f"""
        def test_fault_after_the_last_expect(teletype):
            teletype(*{options}, "--cps", 1).expect("(?s).")

        def test_closed_early(teletype):
            tty = teletype(*{options}, "--cps", 1)
            tty.expect("(?s).")
            tty.close()

        def test_fault_while_it_waits(teletype):
            teletype(*{options}).expect("NEVER", timeout=None)

        def test_a_neighbour(teletype):
            teletype().expect("YOUR PLAY")
        """
    )
    result = pytester.runpytest()
    result.assert_outcomes(failed=3, passed=1)
    assert all(message in report.longreprtext for report in result.reprec.getfailures())
    done = run("play", *options, "--cps", 0)
    assert (done.returncode, message in done.stderr.decode()) == (1, True)


def test_a_device_that_pytest_takes_for_the_tests_place_is_refused(pytester):
    pytester.makeini("[pytest]")
    pytester.makepyfile(test_a="def test_a(): pass")
    result = pytester.runpytest_subprocess("--teletype-device", "/dev/null")
    assert "write --teletype-device=/dev/null" in result.stderr.str()
    for words in ["--teletype-device=/dev/null"], ["--teletype-device", "/dev/null", "test_a.py"]:
        result = pytester.runpytest(*words)
        result.assert_outcomes(passed=1)
        assert "configfile: tox.ini" in result.stdout.str()


def test_an_endless_loop_is_named(teletype, tmp_path):
    (rom := tmp_path / "a.asm").write_text(roms.RAISE + " jms get\nspin: jun spin\n" + roms.SERIAL)
    tty = teletype("--rom", rom, "--board", "sbc", "--rom-baud", 9600)
    tty.send("A")
    with pytest.raises(pexpect.TIMEOUT, match=r"endless loop at \w+ \(spin\)"):
        tty.expect("A")
