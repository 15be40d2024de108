"""`ttyhost bench`: its verdicts on devices whose behaviour is known, and its stored runs."""

import json
import random
import signal
import time
from xml.etree import ElementTree

import pexpect
import pytest

from tests.support.boards import echoing
from tests.support.command import PATIENCE, TTYHOST, refusal, run
from ttyhost.errors import TtyhostError
from ttyhost.hil import bench_report
from ttyhost.hil.bench import Caller, pace
from ttyhost.hil.bench_report import LARGEST_JSON, Results, histogram, read_stored
from ttyhost.lines.serial.adapters import Adapter


@pytest.fixture
def bench(tmp_path):
    def measure(*arguments, status=0):
        done = run("bench", *arguments, "--json", tmp_path / "run.json")
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout.decode(), json.loads((tmp_path / "run.json").read_text())

    return measure


def results(ms, character_time=0):
    made = Results("device", "echo", 1, character_time, finished=True)
    for each in ms:
        made.add("echo", each / 1e3, 1)
    return made


def test_a_loopback_is_timed_without_its_warm_up(bench):
    def slow_at_first(number, code):
        time.sleep(0.05 if number == 0 else 0.004 if number < 31 else 0)
        return code

    with echoing(slow_at_first) as path:
        text, found = bench(path, "--echo", "--count", 20)
    assert "PASS: 20 round trips timed, and 10 left out as warm-up: the echo on /dev/" in text
    assert (len(found["echo"]["samples_ms"]), found["reply"], found["lost"]) == (20, None, 0)
    assert min(found["echo"]["samples_ms"]) >= 4


@pytest.mark.parametrize("place", [12, 25], ids=["alone", "in the burst"])
@pytest.mark.parametrize(("instead", "counts"), [(b"", (1, 0)), (b"~", (0, 1))])
def test_a_lost_or_changed_byte_fails_and_is_no_sample(bench, place, instead, counts):
    with echoing(lambda number, code: instead if number == place else code) as path:
        _, found = bench(path, "--echo", "--count", 5, "--timeout", 0.5, status=1)
    assert (found["lost"], found["changed"]) == counts
    assert len(found["echo"]["samples_ms"]) == min(5, place - 11)


def test_a_loopback_at_another_rate_fails(bench):
    with echoing(character_time=11 / 1200) as path:
        text, _ = bench(path, "--echo", "--count", 1, "--baud", 110, status=1)
    assert "baud, not 110" in text


def test_a_much_slower_line_is_named_and_gets_no_long_burst(bench):
    seen = []
    with echoing(lambda _, code: seen.append(code) or code, character_time=11 / 600) as path:
        text, _ = bench(path, "--echo", "--count", 1, "--baud", 9600)
    assert "baud, not 9,600" in text
    assert len(seen) == 1 + 10 + 1 + 32


@pytest.mark.parametrize(
    ("times", "cps"), [([0.3, 0.4, 0.5, 0.6], 1000), ([0.0997, 0.0998, 0.0999, 0.1], 4000)]
)
def test_a_bursts_pace_is_its_slope_unless_it_came_at_once(times, cps):
    assert pace(times, [100, 200, 300, 400]) == pytest.approx(cps)


@pytest.mark.parametrize(
    ("ms", "span"), [([300, 0.2, 3, 1.5], 0.2), ([300, 2, 16, 16, 16, 16, 30, 32, 48, 64], 16)]
)
def test_a_busy_warm_up_does_not_lengthen_the_pauses(ms, span):
    assert Caller(results([]), iter([]), 0, cycles=ms).span == span


def test_callers_share_the_count(bench, serve, tmp_path):
    [address] = serve("--listen", 0, "--cps", 0).addresses
    text, found = bench(address, "--callers", 3, "--count", 40, "--plot", tmp_path / "a.svg")
    assert [len(found[kind]["samples_ms"]) for kind in ("echo", "reply")] == [40, 40]
    assert "6 left out" in text
    labels = [each.text for each in ElementTree.parse(tmp_path / "a.svg").findall(".//{*}text")]
    assert labels.count("median") == 2


def test_an_echo_crosses_the_wire_twice_and_a_reply_follows_its_key(bench, tmp_path):
    (script := tmp_path / "ping.txt").write_text("> A\n< OK\\n\n")
    answer = b"\r\nOK\r\n"
    with echoing(lambda _, code: code.replace(b"\r", answer)) as path:
        _, found = bench(path, "--script", script, "--count", 1, "--baud", 9600, "--timeout", 0.5)
    assert found["character_time_ms"] > 1
    for kind, characters in ("echo", 2), ("reply", 1 + len(answer)):
        on_the_wire = found[kind]["median_ms"] - found[kind]["excess_ms"]
        assert on_the_wire == pytest.approx(characters * found["character_time_ms"], abs=0.001)


def test_a_device_that_has_become_far_slower_fails_the_comparison(bench, tmp_path):
    (stored := tmp_path / "old.json").write_text(results([1] * 10).json())

    def slow_until_the_burst(number, code):
        time.sleep(0.04 if number <= 20 else 0)
        return code

    with echoing(slow_until_the_burst) as path:
        text, _ = bench(path, "--echo", "--count", 10, "--against", stored, status=1)
    assert "SLOWER: 10 round trips" in text


def test_a_wrong_reply_fails(bench, serve):
    [address] = serve("--listen", 0, "--cps", 0, "--strategy", "perfect").addresses
    assert "Mismatch" in bench(address, status=1)[0]


@pytest.mark.slow
def test_a_script_with_an_opening_is_called_afresh(bench, serve, tmp_path):
    (script := tmp_path / "game.txt").write_text("> 5\n> 1\n")
    assert not run("verify", "--script", script, "--update").returncode
    [address] = serve("--listen", 0, "--cps", 0).addresses
    assert len(bench(address, "--script", script, "--count", 1)[1]["reply"]["samples_ms"]) == 1


def test_a_script_with_none_goes_round(bench, tmp_path):
    (script := tmp_path / "ping.txt").write_text("> A\n< OK\n")
    with echoing(lambda _, code: code.replace(b"\r", b"\r\nOK\r\n")) as path:
        _, found = bench(path, "--script", script, "--count", 5, "--timeout", 0.5)
    assert len(found["reply"]["samples_ms"]) == 5


def test_ctrl_c_gives_the_report_so_far():
    with echoing(character_time=0.002) as path:
        arguments = ["bench", path, "--echo", "--count", "100000"]
        with pexpect.spawn(TTYHOST, arguments, timeout=PATIENCE) as child:
            child.expect(r" [1-9]\d/100000")
            child.kill(signal.SIGINT)
            child.expect(r"(?s) ms \|#.*INTERRUPTED: [1-9]\d* round trips")
            child.expect(pexpect.EOF)
    assert child.exitstatus == 1


def test_the_progress_bar_shows_during_the_warm_up():
    with (
        echoing(lambda *_: b"") as path,
        pexpect.spawn(TTYHOST, ["bench", path, "--echo"], timeout=PATIENCE) as child,
    ):
        child.expect(" 0/500")


def test_callers_need_a_network():
    assert "needs a network address" in refusal("bench", "COM3", "--callers", 2, status=2)


def test_the_excess_is_over_the_wires_time():
    assert json.loads(results([103, 104, 120], 0.1).json())["echo"]["excess_ms"] == 4


@pytest.mark.parametrize(
    ("chip", "timer", "ms", "is_blamed"),
    [
        ("FTDI", "16\n", [16] * 9, True),
        ("FTDI", None, range(17), True),
        ("FTDI", "1\n", [16] * 9, False),
        ("FTDI", None, [16] * 7 + [40] * 3, True),  # on a busy machine
        ("FTDI", None, [12.5], True),
        ("FTDI", None, [11.5], False),
        ("FTDI", None, [2], False),
        ("FTDI", None, [100], False),
        (None, None, [16], False),
    ],
)
def test_an_ftdis_timer_is_named(monkeypatch, tmp_path, chip, timer, ms, is_blamed):
    monkeypatch.setattr(bench_report, "adapter_at", lambda device: Adapter(device, chip=chip))
    monkeypatch.setattr(bench_report, "USB_SERIAL", tmp_path)
    if timer:
        (tmp_path / "device").mkdir()
        (tmp_path / "device/latency_timer").write_text(timer)
    assert ("latency timer" in results(ms).text()) == is_blamed


@pytest.mark.parametrize("ms", [[0], [5], [5, 5], [0, 1e6], [100.01, 100.02, 100.5]], ids=str)
def test_the_histogram_holds_every_sample(ms):
    assert sum(int(row.split()[-1]) for row in histogram(ms) if "#" in row) == len(ms)


def test_the_histograms_bars_start_in_one_column():
    rows = list(histogram([1, 3, 11]))  # only the last edge has two figures before its point
    assert len(rows) > 1
    assert len({row.index("|") for row in rows}) == 1


@pytest.mark.parametrize("humps", [[5], [5, 20], range(1, 17)], ids=str)
@pytest.mark.parametrize(("factor", "result"), [(1, "pass"), (1.5, "slower")])
def test_only_a_slower_device_is_called_slower(humps, factor, result):
    chance = random.Random(1)

    def times(factor):
        return sorted(factor * chance.choice(humps) + chance.expovariate(2) for _ in range(500))

    for _ in range(20):
        (new := results(times(factor))).compare({"echo": times(1)}, 20)
        assert new.result == result


@pytest.mark.parametrize(
    ("now", "late", "result"), [(11.9, 0, "pass"), (12.1, 0, "slower"), (15, 0.003, "pass")]
)
def test_slower_is_past_both_the_tolerance_and_the_machines_noise(now, late, result):
    new = results([now] * 50)
    new.overslept = [late] * 50
    new.compare({"echo": [10] * 50}, 20)
    assert new.result == result


def test_a_baseline_from_a_busy_spell_hides_no_change():
    (new := results([3.1] * 100)).compare({"echo": [2.1] * 20 + list(range(3, 83))}, 20)
    assert new.result == "slower"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("{", "not written by"),
        ("[]", "not written by"),
        (" " * (LARGEST_JSON + 1), "larger than"),
        ({"version": 2}, "version"),
        ({"result": "fail"}, "failed"),
        ({"mode": "game"}, "mode 'game'"),
        ({"echo": 5}, "not written by"),
        ({"echo": None}, "fewer than 10"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_stored_run_that_will_not_do_is_refused(tmp_path, change, cause):
    good, path = results(range(10)), tmp_path / "old.json"
    path.write_text(good.json())
    assert read_stored(path, good) == {"echo": list(range(10))}
    is_text = isinstance(change, str)
    path.write_text(change if is_text else json.dumps(json.loads(good.json()) | change))
    with pytest.raises(TtyhostError, match=cause):
        read_stored(path, good)
