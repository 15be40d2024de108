"""`verify` against odd and faulty devices, in memory and on a fake clock."""

import json
import re
from itertools import cycle
from xml.etree import ElementTree

import pytest

from tests.support import reference
from tests.support.sittings import Device, verify
from tests.support.slow import first
from ttyhost.dialogue.wordings import WORDINGS
from ttyhost.engine.strategies import STRATEGIES
from ttyhost.farend.wire import WireError
from ttyhost.frames import Frame
from ttyhost.hil.report import Report

SHORT_SET = 37


def test_the_short_set_covers_each_outcome_and_the_wrong_entries():
    report = verify(device := Device())
    assert (report.result, report.games) == ("match", SHORT_SET)
    assert device.typed.startswith(b"5\r5\r9\r0\r10\r11\r-3\r\r 0 1 \r1\r7\r2\r")
    covered = {(name[0], name.split(", ")[2]) for name in report.planned if "again" not in name}
    assert covered == {(first, end) for first in "XO" for end in ("O wins", "drawn")} | {
        ("X", "X wins")
    }


def test_each_form_of_the_verdict_says_how_much_was_played():
    report = verify(Device())
    assert report.text().startswith(f"PASS: {SHORT_SET} games of 533 ")
    counts = {"games": SHORT_SET, "possible_games": 533}
    assert json.loads(report.json()).items() >= counts.items()
    properties = ElementTree.fromstring(report.junit()).iter("property")
    assert {each.get("name"): int(each.get("value")) for each in properties} == counts


def test_all_plays_each_of_the_533_games():
    report = verify(device := Device(), everything=True)
    assert (report.result, report.games) == ("match", 533)
    paper = reference.paper_of(b"".join(data for _, data in device.rig.writes))
    paper = re.sub(r"\d\s+THAT SQUARE IS ALREADY TAKEN\.\s+YOUR PLAY\? ", "", paper)
    assert sum(game["paper"] in paper for game in reference.games()) == 532  # and the untidy one


@pytest.mark.parametrize(
    "options",
    first(
        1,
        [{"dialogue": "squeezed"}, {"no_echo": True}, {"terminal": "asr33"}, {"terminal": "ustty"}],
    ),
    ids=str,
)
def test_options_that_both_ends_share(options):
    assert verify(Device(cps=10, **options), **options).result == "match"


def test_the_pace_is_measured():
    report = verify(Device(cps=10, frame=Frame(7, "E", 2)))
    assert report.cps == pytest.approx(10, rel=0.001)
    assert 9000 < json.loads(report.json())["reply_latency_ms"]["median"] < 12_000


@pytest.mark.parametrize(
    ("cps", "speed"), [(0, "unpaced"), (20_000, "unpaced"), (30, "30.00 characters a second")]
)
def test_a_speed_is_given_only_for_a_paced_line(cps, speed):
    report = verify(Device(cps=cps))
    assert f"\nSpeed: {speed}\n" in report.text()
    document = json.loads(report.json())
    assert (document["paced"], document["characters_per_second"] > 0) == (cps == 30, True)


def test_no_speed_is_given_for_a_silent_line():
    report = verify(Device(lambda data: b""))
    assert ("Speed" in report.text(), json.loads(report.json())["paced"]) == (False, None)


def test_the_cold_start_question_is_answered_and_never_with_a_wrong_multiple():
    for is_waiting in (False, True):
        device = Device(cold_start=True)
        if is_waiting:
            device.rig.read()
        assert verify(device).result == "match"
        assert device.typed.startswith(b"\r100\r" * is_waiting + b"100\r37\r512\r5\r")


@pytest.mark.parametrize("is_waiting", [False, True])
def test_the_cold_start_is_never_guessed(is_waiting):
    device = Device(cold_start=True)
    if is_waiting:
        device.rig.read()
    report = verify(device, cold=None)
    assert (report.result, device.typed) == ("unanswered", b"\r100\r" * is_waiting)
    assert "--cold-start-at" in report.text()


@pytest.mark.parametrize("keys", first(2, ["", "1\r9\r", "1\r9\r3\r", "1\r9\r3\r2\r", "5\r4"]))
def test_a_device_that_is_waiting_in_mid_game(keys):
    device = Device(cps=10)
    device.rig.type(keys, 600)
    report = verify(device)
    assert report.result == "match"
    assert report.games - SHORT_SET in (0, 1)  # O may start, which changes the choice
    assert not set(device.typed) & set(b"\x03\n")


@pytest.mark.parametrize(
    ("text", "spoilt", "result", "remark"),
    [
        (b"\r", b"\r\0\x7f", "match", ""),
        (b"X.", b"Y.", "mismatch", "YOU ARE Y"),
        (b"TINY", b"A 4004? TINY", "mismatch", ""),
        (b"-", b"\xad", "mismatch", "bit 7"),
    ],
)
def test_the_banner_is_checked(text, spoilt, result, remark):
    report = verify(Device(lambda data: data.replace(text, spoilt)))
    assert (report.result, remark in report.text()) == (result, True)


@pytest.mark.parametrize(
    ("opening", "result", "remark"),
    [
        (lambda text: b":RUN\r\n" + text, "match", "Speed"),
        (lambda text: text[45:], "match", "Only the end of the opening"),
        (lambda text: text[45:].replace(b"AM O", b"AM 0"), "mismatch", "AM 0"),
        (lambda text: text[text.index(b"NEW") :], "match", "not checked"),
        (lambda text: b"\xf8" + text, "match", "left out: 1"),
        (lambda text: b"\xf8", "match", "left out: 1"),
        (lambda text: b"\0", "match", "left out: 1"),
    ],
)
def test_what_is_seen_of_the_banner_is_checked_and_told(opening, result, remark):
    report = verify(Device(lambda data: opening(data) if b"TIC-" in data else data))
    assert (report.result, remark in report.text()) == (result, True), report.text()


@pytest.mark.parametrize(
    ("text", "spoilt", "hint"),
    [
        (b"\r\n", b"\n", "LF with no CR after 'TIC-TAC-TOE."),
        (b"TAKEN.\r\n", b"TAKEN.\n\0", "LF with no CR after 'THAT SQUARE IS ALREADY TAKEN.'"),
        (b"CAT'S", b"CAT\r\0'S", "CR with no LF after 'CAT'"),
        (b"? ", b"? \r", "CR with no LF"),
    ],
)
def test_half_a_new_line_is_caught(text, spoilt, hint):
    report = verify(Device(lambda data: data.replace(text, spoilt)))
    assert report.result == "mismatch"
    assert hint in report.failure.summary


@pytest.mark.parametrize(
    ("sent", "wanted"), [("LF CR", None), ("CR CR LF", None), ("LF", "LF"), ("CR", "CR")]
)
def test_any_new_line_that_suits_the_terminal_passes(sent, wanted):
    assert verify(Device(newline=sent), newline=wanted).result == "match"


@pytest.mark.parametrize("newline", ["CR LF", "LF CR"])
def test_a_terminal_that_prints_its_own_keys_has_made_the_first_return(newline):
    device = Device(lambda data: data.removeprefix(b"\r"), no_echo=True, newline=newline)
    assert verify(device, no_echo=True).result == "match"


@pytest.mark.parametrize(("key", "name"), [(b"\r", "CR"), (b"7", "'7'")])
def test_a_key_that_must_always_be_typed_twice_is_caught(key, name):
    device, is_heard = Device(), cycle([False, True])
    write = device.write
    device.write = lambda data: write(data) if data != key or next(is_heard) else None
    report = verify(device)
    assert report.result == "silence"
    assert f"nothing answered the key {name}" in report.failure.summary


@pytest.mark.parametrize(("cps", "deaf_for", "repeats"), [(10, 0.2, 0), (0, 0.01, 5)])
def test_a_device_that_is_deaf_for_a_while(cps, deaf_for, repeats):
    report = verify(Device(cps=cps, deaf_for=deaf_for))
    assert (report.result, report.timings.keys_repeated) == ("match", repeats)
    assert (f"with {repeats} missed keys typed again" in report.verdict) == bool(repeats)


@pytest.mark.parametrize(
    "text", [b" 7 | 8 | 9", b"I PLAY 7", b"CAT'S", b"NEW GAME", b"BETWEEN", b"YOUR PLAY? "]
)
def test_one_dropped_character_is_caught(text):
    seen = []

    def spoil(data):
        if text in data and not seen:
            seen.append(True)
            return data.replace(text, text[1:], 1)
        return data

    assert verify(Device(spoil)).result == "mismatch"


def test_a_mismatch_shows_the_moves_and_both_papers():
    report = verify(Device(lambda data: data.replace(b"I PLAY 7", b"I PLAY \x1b")))
    assert "Moves typed: '5', '5', '9', '0', '10', '11', '-3', '', ' 0 1 '" in report.text()
    assert r"> ......I PLAY 7        ......I PLAY \x1b" in report.text()
    suite = ElementTree.fromstring(report.junit())
    assert (suite.get("failures"), len(suite.findall("*/skipped"))) == (
        "1",
        len(report.planned) - 1,
    )


def test_the_wrong_wording_is_hinted_at():
    assert "--dialogue" in verify(Device(dialogue="squeezed")).failure.hint


def test_a_device_that_stops_answering():
    device = Device(lambda data: data * (len(device.typed) < 30))
    assert verify(device).result == "silence"
    assert device.now() < 20


@pytest.mark.parametrize(
    ("stream", "result"),
    [(b"", "silence"), (b"\0", "garbage"), (b"~\xe6x", "garbage"), (b"YOU ", "mismatch")],
)
def test_an_endless_stream_cannot_hang_it(stream, result):
    assert verify(Device(lambda data: stream)).result == result


def test_padding_without_end_in_mid_game_cannot_hang_it():
    device = Device(lambda data: data if len(device.typed) < 30 else b"\0")
    assert verify(device).result == "garbage"


@pytest.mark.slow
@pytest.mark.parametrize("dialogue", WORDINGS)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_any_strategy_with_any_dialogue(dialogue, strategy):
    short, whole = (
        verify(Device(dialogue=dialogue, strategy=strategy), dialogue, strategy, everything)
        for everything in (False, True)
    )
    assert (short.result, whole.result) == ("match", "match")
    assert 10 * short.games < whole.games == whole.possible_games


@pytest.mark.parametrize("strategy", ["rath", "perfect"])
def test_by_default_another_strategy_fails(strategy):
    assert verify(Device(strategy=strategy)).result == "mismatch"


@pytest.mark.parametrize("echo", [b"0", b"-", b" ", b"5", b"2"])
def test_a_dropped_echo_is_not_taken_for_a_missed_key(echo):
    dropped = []

    def spoil(data):
        if data == echo and not dropped:
            dropped.append(data)
            return b""
        return data

    assert verify(Device(spoil)).result != "match"


def test_a_trickle_of_padding_is_silence():
    device = Device(lambda data: data if len(device.typed) < 30 else b"", cps=10)
    read = device.read

    async def trickle(timeout):
        return await read(min(timeout, 2)) or b"\x11" * (timeout >= 2)

    device.read = trickle
    assert verify(device).result == "silence"
    assert device.now() < 200


def test_a_decorated_greeting_above_the_banner():
    device = Device(lambda data: data.replace(b"TIC-", b"*" * 900 + b"\r\nTIC-"))
    assert verify(device).result == "match"


def test_output_after_the_last_prompt_is_caught():
    verify(whole := Device())
    extra = [b"!"]

    def spoil(data):
        return extra.pop() if device.typed == whole.typed and not data and extra else data

    device = Device(spoil)
    assert verify(device).result == "mismatch"


def test_a_hang_up_keeps_the_evidence():
    def spoil(data):
        if len(device.typed) >= 30:
            raise WireError("device", "gone")
        return data

    failure = verify(device := Device(spoil)).failure
    assert (failure.kind, failure.case[:8], bool(failure.entries)) == ("lost", "X starts", True)


def test_the_spread_of_latencies():
    report = Report("device", float, 533)
    report.timings.echoes = [n / 1000 for n in range(1, 201)]
    spread = json.loads(report.json())["echo_latency_ms"]
    assert spread == pytest.approx({"median": 100.5, "p99": 198.5, "worst": 200})


@pytest.mark.parametrize(
    ("text", "cleared"), [(b"TIC-", b"\x1b[H\x1b[JTIC-"), (b"\r\n 1 ", b"\f\r\n 1 ")]
)
def test_a_clear_with_no_redrawing_is_not_blamed(text, cleared):
    def clear(data):
        return data.replace(text, cleared)

    assert verify(Device(clear)).result == "match"
    device = Device(lambda data: clear(data).replace(b"I PLAY", b"I PLAYS"))
    assert not verify(device).failure.redraws
