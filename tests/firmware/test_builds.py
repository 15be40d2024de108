"""What each -D symbol does to the image and to the bytes on the wire."""

from itertools import product

import pytest

from tests.support.firmware import FLAGS, Teletype, build
from tests.support.reference import BANNER, EMPTY, OPENING, PROMPT, RANGE, drawing, games
from tests.support.slow import first
from ttyhost.errors import TtyhostError

RUB = "\b \b"


def crlf(paper):
    return paper.replace("\n", "\r\n")


@pytest.mark.parametrize(
    "values",
    first(4, ["".join(bits) for bits in product("01", repeat=len(FLAGS))]),
)
def test_every_combination_fits_four_eproms_and_plays(values):
    flags = dict(zip(FLAGS, map(int, values), strict=True))
    assert len(build(**flags).image) <= 1024

    game = games("squeezed" if flags["SQUEEZED"] else "full")[0]
    expected = ("" if flags["SQUEEZED"] else BANNER) + game["paper"]
    if flags["NO_ECHO"]:
        for square in game["x"]:
            expected = expected.replace(f"? {square}", "? ")
    if flags["XON"]:
        expected = expected.replace("? ", "? \x11")
    if flags["FORM_FEED"]:
        expected = expected.replace(".\n\n ", ".\n\f\n ").replace("GAME\n\n ", "GAME\n\f\n ")
        expected = expected.replace("\n\n\n ", "\n\n\f\n ")
    expected = crlf(expected)
    if flags["MODEL33"]:
        expected = expected.replace("\n", "\n\0\0").replace("|", "!")

    teletype = Teletype(**flags)
    printed = teletype.opening + teletype.type("".join(f"{square}\r" for square in game["x"]))
    assert printed[: len(expected)] == expected


def test_nothing_depends_on_the_first_fetch():
    assert build().image[0] == 0  # NOP


def test_a_flag_set_to_0_is_off():
    assert build(**dict.fromkeys(FLAGS, 0), BAUD=110).image == build().image


@pytest.mark.parametrize("baud", [-110, 0, 109, 1201, 9600])
def test_a_rate_out_of_range_is_refused(baud):
    with pytest.raises(TtyhostError, match="BAUD must be from 110 to 1200"):
        build(BAUD=baud)


def test_the_default_build_sends_only_text_and_new_lines():
    assert Teletype().opening == crlf(OPENING)


def test_xon_follows_a_bare_prompt_too():
    assert Teletype(XON=1).type("\r") == "\r\n? \x11"


def test_a_form_feed_comes_before_the_board_and_its_new_line():
    assert Teletype(FORM_FEED=1).opening.endswith(crlf(".\n\f" + drawing(EMPTY) + PROMPT))


def test_without_echo_only_the_bell_and_the_new_line_answer():
    teletype = Teletype(NO_ECHO=1)
    assert teletype.type("4\b" + "x" * 73) == "\a"
    assert teletype.type("\x15\r") == "\r\n? "


def test_a_model_33_gets_capitals_and_no_backspace():
    teletype = Teletype(MODEL33=1)
    assert teletype.type("aLlpz|5\b") == "ALLPZ!5_"
    assert teletype.type("\x18\x18\r") == "______\r\n\0\0? "


def test_every_code_is_echoed_ignored_or_obeyed():
    teletype = Teletype()
    for code in set(range(256)) - {3, 10, 13, 131, 138, 141}:
        key = chr(code & 0x7F)
        if key in "\b\x7f_\x15\x18":
            expected = "1" + RUB
        else:
            expected = "1" + RUB if key < " " else "1" + key + RUB * 2
        assert teletype.type(f"1{chr(code)}\x15") == expected, code


def test_only_a_digit_from_1_to_9_names_a_square():
    teletype = Teletype()
    for key in set(map(chr, range(0x21, 0x7F))) - set("123456789_"):
        assert teletype.type(key + "\r") == crlf(f"{key}\n{RANGE}{PROMPT}")


def test_ctrl_c_gives_the_first_move_back_to_x():
    teletype = Teletype()
    assert "YOU WIN.\r\n\r\nNEW GAME.\r\n........." in teletype.type("1\r9\r3\r2\r")
    assert teletype.type("4\x03") == crlf("4\n" + OPENING)
