"""Every judge gives a board the same verdict, however its bytes are cut into pieces.

Each judge has a board of its own, and they sit at the same time, since they mostly wait.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from subprocess import TimeoutExpired

import pytest

from tests.support.command import run
from tests.support.reference import games
from tests.support.standins import Game, StandIn, at_random, singly, whole

BAUD = 115_200
TIMEOUT = 2  # seconds
FOR_EVER = 60
KEYS = "".join(f"{square}\r" for square in games()[0]["x"])
RESET = ("--device-reset", "ctrl-c")
VERDICTS = {0: "pass", 1: "fail"}

EXACT_EXPECTS = """
def test_game(teletype):
    tty = teletype()
    tty.expect_exact({opening!r}, timeout={timeout})
    for key, answer in {answers!r}:
        tty.send(key)
        tty.expect_exact(answer, timeout={timeout})
        assert tty.before == ""
"""


def replacing(old, new):
    return partial(Game, lambda data: data.replace(old, new))


def each_byte(change):
    return partial(Game, lambda data: bytes(map(change, data)))


class Deaf(Game):
    def press(self, key):
        return b""


class Lister:
    """Its replies end their last row, where the game leaves a prompt open."""

    SCRIPT = "< READY\\n\n> A\n< OK\\n\n> B\n< OK\\n\n"

    def __init__(self, ending):
        self._answers = {"\x03": b"\r\nREADY\r\n", "\r": b"\r\nOK" + ending}

    def press(self, key):
        return self._answers.get(key, key.encode())


FAULTY = {
    "LF alone": replacing(b"\r\n", b"\n"),
    "CR within a row": replacing(b"I PLAY", b"I PL\rAY"),
    "a stray control code": replacing(b"I PLAY", b"I PL\x02AY"),
    "bit 7 on one character": replacing(b"I PLAY", b"I \xd0LAY"),
    "CR LF after the prompt": replacing(b"PLAY? ", b"PLAY? \r\n"),
    "no LF before the prompt": replacing(b"\r\nYOUR PLAY", b"\rYOUR PLAY"),
    "a wrong banner": replacing(b"YOU ARE X", b"YOU ARE Y"),
    "deaf after its banner": Deaf,
    "each key echoed twice": partial(Game, lambda data: data * 2 if len(data) == 1 else data),
}
SOUND = {
    "plain": Game,
    "clears the screen": replacing(b"TIC-TAC-TOE.", b"\x1b[2J\x1b[HTIC-TAC-TOE."),
    "even parity": each_byte(lambda code: code | code.bit_count() % 2 << 7),
    "mark parity": each_byte(lambda code: code | 0x80),
    "padding": replacing(b"\r\n", b"\r\r\n\0\x7f"),
}
NOISES = {"NUL": b"\0", "F8": b"\xf8"}

# How the bytes are cut, and how the board comes to print its banner.
WAYS = [(whole, "is reset"), (singly, "greets"), (at_random, "is reset")]
QUICK = {
    ("even parity", whole, "is reset"),
    ("clears the screen", at_random, "is reset"),
    ("bit 7 on one character", at_random, "is reset"),
    ("a wrong banner", singly, "greets"),
}


def cases(names, ways=WAYS):
    return [
        pytest.param(name, *way, marks=() if (name, *way) in QUICK else pytest.mark.slow)
        for name in names
        for way in ways
    ]


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "game.tty"
    assert run("play", "--record", path, "--cps", 0, keys=KEYS.encode()).returncode == 0
    assert "I PLAY" in path.read_text()
    return path


def typists(script, *options):
    """The commands that do their own typing, each up to the device's name."""
    options = (*options, "--baud", BAUD, "--timeout", TIMEOUT)
    return {
        "tour": ("verify", *options),
        "script": ("verify", "--script", script, *options),
        "bench": ("bench", "--count", 8, *options),
        "bench --script": ("bench", "--script", script, "--count", 4, *options),
    }


def ask(command, new_board):
    """A command's verdict on a board, and what it said."""
    with closing(new_board()) as board:
        try:
            done = run(*command, board.path, keys=KEYS.encode(), patience=FOR_EVER)
        except TimeoutExpired:
            return "never ends", ""
    said = (done.stdout + done.stderr).decode(errors="replace")
    return VERDICTS.get(done.returncode, f"status {done.returncode}"), said


def ask_fixture(pytester, model, new_board, keys=KEYS):
    """The verdict of a test that expects each byte that `model` would send."""
    opening = model.start().decode("latin-1")
    answers = [(key, model.press(key).decode("latin-1")) for key in keys]
    pytester.makepyfile(EXACT_EXPECTS.format(opening=opening, answers=answers, timeout=TIMEOUT))
    with closing(new_board()) as board:
        options = f"--teletype-options=--device-baud {BAUD}"
        result = pytester.runpytest(f"--teletype-device={board.path}", options, "--tb=short")
    outcomes = result.parseoutcomes()
    verdict = "pass" if outcomes.get("passed") else "fail" if outcomes.get("failed") else outcomes
    return verdict, str(result.stdout)


def ask_all(commands, new_board, **others):
    with ThreadPoolExecutor(len(commands)) as pool:
        asked = {name: pool.submit(ask, command, new_board) for name, command in commands.items()}
        answers = {name: judge(new_board) for name, judge in others.items()}
        return {name: answer.result() for name, answer in asked.items()} | answers


def require(wanted, answers):
    dissent = [
        f"{name}: {verdict}\n{said[-2000:]}"
        for name, (verdict, said) in answers.items()
        if verdict != wanted
    ]
    if dissent:
        pytest.fail("\n".join([f"Every judge should say {wanted}.", *dissent]), pytrace=False)


@pytest.fixture
def every_judge(script, pytester):
    """Gives each judge's answer. The fixture's test is written for the board's sound `model`."""

    def judge(new_board, start, model):
        commands = typists(script, *RESET * (start == "is reset"))
        check = ("play", "--device-check", "--cps", 0, "--device-baud", BAUD, "--device")
        fixture = partial(ask_fixture, pytester, model)
        return ask_all(commands | {"--device-check": check}, new_board, fixture=fixture)

    return judge


@pytest.mark.parametrize(("name", "pieces", "start"), cases(SOUND))
def test_every_judge_passes_a_sound_board(every_judge, name, pieces, start):
    def new_board():
        return StandIn(SOUND[name](), pieces, greets=start == "greets")

    require("pass", every_judge(new_board, start, SOUND[name]()))


@pytest.mark.parametrize(("name", "pieces", "start"), cases(FAULTY))
def test_every_judge_fails_a_faulty_board(every_judge, name, pieces, start):
    def new_board():
        return StandIn(FAULTY[name](), pieces, greets=start == "greets" or FAULTY[name] is Deaf)

    require("fail", every_judge(new_board, start, Game()))


@pytest.mark.parametrize(
    ("name", "pieces", "start"),
    cases(NOISES, [(whole, "is at its prompt"), (singly, "is reset"), (at_random, "greets")]),
)
def test_every_judge_overlooks_noise_as_the_port_opens(every_judge, name, pieces, start):
    def new_board():
        return StandIn(Game(), pieces, greets=start == "greets", noise=NOISES[name])

    require("pass", every_judge(new_board, start, Game()))


@pytest.mark.slow
@pytest.mark.parametrize(("program", "wanted"), [(Game, "pass"), (Deaf, "fail")])
def test_a_test_that_types_nothing_still_needs_a_board_that_hears(pytester, program, wanted):
    answer = ask_fixture(pytester, Game(), lambda: StandIn(program(), greets=True), keys="")
    require(wanted, {"fixture": answer})


@pytest.mark.slow
@pytest.mark.parametrize("pieces", [whole, singly, at_random])
@pytest.mark.parametrize(("ending", "wanted"), [(b"\r\n", "pass"), (b"\r", "fail")])
def test_a_last_row_that_is_ended_needs_its_line_feed(tmp_path, pieces, ending, wanted):
    (script := tmp_path / "lister.tty").write_text(Lister.SCRIPT)
    commands = {name: words for name, words in typists(script, *RESET).items() if script in words}
    require(wanted, ask_all(commands, lambda: StandIn(Lister(ending), pieces)))


@pytest.mark.slow
@pytest.mark.parametrize("options", [RESET, ()], ids=["reset", "no reset"])
@pytest.mark.parametrize("babble", [(b"\0", 0.05), (b"STILL HERE\r\n", 0.5)], ids=["NULs", "rows"])
def test_a_board_that_never_stops_fails(script, babble, options):
    require("fail", ask_all(typists(script, *options), lambda: StandIn(Deaf(), babble=babble)))
