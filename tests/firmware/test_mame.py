"""The default image plays on MAME's Intellec 4, an emulator that shares nothing with ours."""

import time

import pytest

from tests.support.command import Visitor, on_mame
from tests.support.firmware import build
from tests.support.reference import BANNER, OPENING, PROMPT, RANGE, games, sitting

LISTENS_AFTER = 0.05  # seconds; the firmware is deaf until its last stop bit has ended


@pytest.fixture
def teletype(tmp_path):
    image = tmp_path / "game.bin"
    image.write_bytes(build().image)
    with on_mame(image) as path, Visitor(path) as visitor:
        yield visitor


def press(teletype, key, answer):
    time.sleep(LISTENS_AFTER)
    teletype.send(key)
    return teletype.until(answer)


def type_keys(teletype, keys):
    return "".join(press(teletype, key, "? " if key == "\r" else key) for key in keys)


@pytest.mark.slow
def test_a_sitting_on_mame(teletype):
    paper = teletype.until()
    assert paper == OPENING
    assert type_keys(teletype, "\r1x\r7") == f"\n? 1x\n{RANGE}{PROMPT}7"
    assert press(teletype, "\x7f", "\b \b") == "\b \b"

    kinds = {(game["first"], game["result"]): game for game in games()}
    keys, expected = sitting([kinds["X", "X"]])
    paper += type_keys(teletype, keys)
    assert paper.startswith(BANNER + expected)
    assert press(teletype, "\x03", PROMPT) == "\n" + OPENING
