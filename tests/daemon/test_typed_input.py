"""What the game makes of each kind of key and entry."""

import random

import pytest

from tests.support.firmware import build
from tests.support.reference import OPENING, PROMPT, RANGE, drawing
from tests.support.rig import Rig, at_prompt
from tests.support.slow import first
from tests.support.teleprinter import FiveLevel, five_level_keys

REPLY_TO_5 = "\n........I PLAY 9\n\n" + drawing("....X...O") + PROMPT
RUB = "\b \b"


@pytest.fixture
def rig(backend):
    return at_prompt(backend=backend)


@pytest.fixture(params=["native", "4004", "rom"])
def game(request, tmp_path):
    """With --rom the firmware gets each key as it was sent, and must apply the rules itself."""
    if request.param != "rom":
        return {"backend": request.param}
    (tmp_path / "game.bin").write_bytes(build().image)
    return {"rom": tmp_path / "game.bin"}


@pytest.mark.parametrize(
    "enter", ["\r", "\n", "\r\n", "\r\0", "\r\0\n", "\r\x7f\n", "\r\x13\0\0\xff\n\x7f"]
)
def test_each_form_of_enter_is_one_enter(game, enter):
    rig = at_prompt(**game)
    assert rig.type("5" + enter[0]) == "5" + REPLY_TO_5
    assert rig.type(enter[1:]) == ""
    assert rig.type(enter * 2) == "\n? \n? "


@pytest.mark.parametrize("enters", ["\r\n\n", "\r\0\n\0\n", "\r\r\n", "\n\r"])
def test_two_enters_of_different_forms_are_two(game, enters):
    assert at_prompt(**game).type(enters) == "\n? \n? "


def test_a_rubout_after_text_erases_and_the_line_feed_is_an_enter(game):
    assert at_prompt(**game).type("\r4\x7f\n") == f"\n? 4{RUB}\n? "


@pytest.mark.parametrize(
    ("keys", "gap", "enters"),
    [
        ("\r\r\n", 0, 1),
        ("\r\r\n", 1.5, 1),
        ("\r\r\n\r\r\n", 0.2, 2),
        ("\r\n\r\n", 0, 2),
        ("\r\r\r\n", 0, 2),
        ("\r\r", 3, 2),
        ("\r\r0", 0, 2),
    ],
)
def test_enters_on_five_levels(game, keys, gap, enters):
    rig = at_prompt(terminal="ita2", **game)
    for key in keys:
        rig.send(five_level_keys(key))
        rig.read(gap)
    codes = b"".join(data for _, data in rig.writes)
    paper = FiveLevel("ita2", False).feed((at, bytes([c])) for at, c in enumerate(codes)).paper
    assert paper.endswith(PROMPT + "\n? " * enters + keys.strip("\r\n"))


def test_parity_is_ignored(rig):
    assert rig.type(b"\xb5\x8d") == "5" + REPLY_TO_5
    assert rig.type(b"\x8a") == ""


def test_an_endless_escape_sequence_is_given_up(rig):
    assert rig.type("\x1b[" + "0" * 34 + "5\r") == "005" + REPLY_TO_5


@pytest.mark.parametrize("entry", ["5", " 0 5 ", "005", "0" * 71 + "5"])
def test_digits_and_blanks_name_a_square(rig, entry):
    assert rig.type(entry + "\r") == entry + REPLY_TO_5


@pytest.mark.parametrize("entry", ["", "   "])
def test_nothing_gives_a_bare_prompt(rig, entry):
    assert rig.type(entry + "\r") == entry + "\n? "


@pytest.mark.parametrize("entry", ["0", "10", "-5", "+5", "5X", "five", "65541", "2+3", "5 5", "%"])
def test_anything_else_gives_the_range_message(rig, entry):
    assert rig.type(entry + "\r") == entry + "\n" + RANGE + PROMPT


def test_a_taken_square(rig):
    rig.type("5\r")
    assert rig.type("9\r") == "9\nTHAT SQUARE IS ALREADY TAKEN.\n" + PROMPT


@pytest.mark.parametrize("key", "\b\x7f_")
def test_erasing_stops_at_the_prompt(rig, key):
    assert rig.type(f"4x{key * 3}5\r") == f"4x{RUB * 2}5{REPLY_TO_5}"


@pytest.mark.parametrize("key", "\x18\x15")
def test_erasing_everything(rig, key):
    assert rig.type(f"1 3{key}5\r") == f"1 3{RUB * 3}5{REPLY_TO_5}"


@pytest.mark.parametrize(
    "noise",
    [
        "\0",
        "\t\x01\x04\x11\x13",
        "\x1b[A",
        "\x1bOP",
        "\x1b[1;5C",
        "\x1b[15~",
        "\x1bA",
        "\x1b[[A",
        "\x1b",
    ],
)
def test_control_characters_and_escape_sequences_are_ignored(rig, noise):
    assert rig.type(f"{noise}5{noise}\r") == "5" + REPLY_TO_5


def test_keys_past_the_72nd_ring(rig):
    assert rig.type(" " * 71 + "567\r") == " " * 71 + "5\a\a" + REPLY_TO_5


def test_ctrl_c_drops_output_and_held_keys(backend):
    rig = Rig(backend=backend, cps=10)
    assert rig.type("1\r", 0.35) == "TIC-"
    assert rig.type("2\x035", 60) == "\n" + OPENING + "5"


def test_a_break_starts_over(rig):
    rig.type("1\r4")
    rig.send_break()
    assert rig.type("5\r") == "\n" + OPENING + "5" + REPLY_TO_5


def test_keys_typed_early_are_echoed_at_their_prompt(backend):
    assert Rig(backend=backend, cps=10).type("5\r", 60) == OPENING + "5" + REPLY_TO_5


def test_no_echo_still_answers_enter(backend):
    assert at_prompt(backend=backend, no_echo=True).type("4\b5\r") == REPLY_TO_5


@pytest.mark.parametrize("seed", first(5, range(20)))
def test_how_input_is_split_changes_nothing(backend, seed):
    chance = random.Random(seed)
    pieces = [
        *"123456789" * 2,
        *"\r\r\r\r\n\0 x_\x7f\x15\x1b[O;\xb1\x8d",
        "\r\n",
        "\x1b[A",
        "\x1b[3~",
    ]
    keys = "".join(chance.choices(pieces, k=300))
    whole = Rig().type(keys)
    assert whole.startswith(OPENING)
    assert whole.count("? ") > 10
    rig, paper = Rig(backend=backend, cps=chance.choice([0, 10, 960])), ""
    while keys:
        size = chance.randint(1, 5)
        paper += rig.type(keys[:size], chance.choice([0, 0.1, 5]))
        keys = keys[size:]
    assert paper + rig.paper(3600) == whole
