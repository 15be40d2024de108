"""The panel: what it reads from the paper, and what a terminal shows of it."""

import os
import re
import signal
import subprocess
import sys
import termios
import time
from string import ascii_uppercase
from xml.etree import ElementTree

import pexpect
import pytest

import picture
from picture import Terminal
from tests.support.command import TTYHOST, Visitor, as_ordinary_user, program, run
from tests.support.exhibit import GUESS, exhibit
from tests.support.records import ROOT
from tests.support.rig import Rig
from ttyhost.cli import panel
from ttyhost.daemon.scenes import scene_of
from ttyhost.engine import EMPTY_BOARD, pittman_move
from ttyhost.engine.analysis import games_from
from ttyhost.panel import Scene
from ttyhost.panel.reasoning import reasons_in
from ttyhost.terminals.standin import Keys

FAST = "play", "--panel", "--cps", "500"


def reasons_after(keys, **options):
    rig = Rig(**options)
    rig.type(Keys(rig.service.sessions[0].config.wiring).press(keys))
    return reasons_in(scene_of(rig.service.sessions[0]))


def test_a_games_reasons_go_when_the_menu_comes():
    rig, seen = exhibit(cps=10), []
    for keys, seconds in ("2\r1\r", 90), ("\x03", 1), ("3\r", 90):
        rig.type(keys, seconds)
        seen.append(bool(reasons_in(scene_of(rig.service.sessions[0])).cells))
    assert seen == [True, False, False]


@pytest.mark.parametrize("locked", [[], ["--locked"]])
def test_a_locked_programs_variables_are_not_shown(locked):
    with Terminal(*FAST, "--program", str(GUESS), *locked) as terminal:
        terminal.wait_for("YOUR GUESS?", "Tiny BASIC")
        assert ("A to Z" in terminal.text) == (not locked)


def test_the_native_engine_gives_its_box_to_the_paper():
    with Terminal(*FAST) as terminal:
        terminal.wait_for("TIC-TAC-TOE. YOU AGAINST TINY BASIC", "YOUR PLAY?")
        terminal.child.send("1\r")
        terminal.wait_for("Square 5 scores 7", "diagonal with X", "highest")
        assert terminal.text.count("╭") == 3


def test_each_period_reveals_one_more_square():
    paper = Rig().type("1\r")
    start = paper.index("....")
    seen = [reasons_in(Scene(paper=paper[: start + count])) for count in range(1, 9)]
    assert [each.marked for each in seen] == [[square] for square in range(2, 10)]
    assert seen[3].cells == ["X", "3", "5", "3", "7", "", "", "", ""]
    assert seen[3].heading == "Square 5 scores 7"
    assert seen[3].terms == [
        ("empty row", "2"), ("empty column", "2"), ("diagonal with X", "1"), ("empty diagonal", "2")
    ]  # fmt: skip


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"backend": "4004", "dialogue": "squeezed"},
        {"program": ROOT / "firmware/tictactoe.bas"},
        {"terminal": "ustty"},
        {"terminal": "ita2"},
        {"terminal": "vt100", "home": True},
        {"no_echo": True},
    ],
    ids=str,
)
def test_the_choice_and_the_fork_are_read_from_any_paper(options):
    reasons = reasons_after("1\r1\r9\r", **options)
    assert (reasons.marked, reasons.cells[6]) == ([7], "5")
    assert reasons.remark == "7 ties with 3. Of equals, O plays the last."
    reasons = reasons_after("1\r9\r3\r2\r", **options)
    assert reasons.cells == ["X", "!", "X", "", "O", "!", "O", "", "X"]
    assert reasons.heading == "X forked at 3"
    assert reasons.remark == "O lost when it played 7. It should have played 2, 4, 6 or 8."
    assert reasons_after("1\r9\r3\r2\r1\r", **options).heading.startswith("Square")


@pytest.mark.parametrize("keys", ["4_1\r", "4\x7f1\r", "42\x181\r"])
@pytest.mark.parametrize("options", [{"no_echo": True}, {"terminal": "asr33"}, {}], ids=str)
def test_a_corrected_move_is_explained_before_its_board_is_drawn(options, keys):
    rig = Rig(**options)
    for key in keys:
        rig.type(key)
    scene = scene_of(rig.service.sessions[0])
    cut = scene._replace(paper=scene.paper[: scene.paper.index("....") + 4])
    assert reasons_in(cut).heading == "Square 5 scores 7"


@pytest.mark.parametrize("strategy", ["pittman", "rath", "perfect"])
@pytest.mark.parametrize("dialogue", ["full", "hp41"])
def test_the_terms_add_up_to_the_score_of_the_move_that_was_made(strategy, dialogue):
    for square in range(1, 10):
        rig = Rig(strategy=strategy, dialogue=dialogue)
        played = int(re.search(r"I PLAY (\d)", rig.type(f"0\r{square}\r"))[1])
        reasons = reasons_in(scene_of(rig.service.sessions[0]))
        assert (reasons.marked, reasons.is_keypad) == ([played], dialogue == "hp41")
        assert sum(int(worth) for _, worth in reasons.terms) == int(reasons.cells[played - 1])


def test_every_win_has_its_fork_and_a_better_move():
    wins = [game for game in games_from(EMPTY_BOARD, pittman_move) if game.winner == "X"]
    assert wins
    for game in wins:
        reasons = reasons_after("".join(f"{square}\r" for square in game.squares))
        assert reasons.marked == [game.squares[-2]]
        assert reasons.cells[game.squares[-1] - 1] == "!"
        assert "should have played" in reasons.remark


def test_a_move_that_is_not_the_rules_is_not_explained():
    paper = Rig(strategy="perfect").type("1\r9\r")
    for end in (paper.rindex("I PLAY") + 8, None):
        reasons = reasons_in(Scene(paper=paper[:end]))
        assert reasons.remark == "Pittman's rule plays 7 here, so it does not explain this move."
        assert not reasons.terms
        assert not any(cell.isdigit() for cell in reasons.cells)


def test_raths_first_move_is_put_down_to_chance():
    assert reasons_after(".5\r", dialogue="hp41").heading == "By chance"


@pytest.mark.parametrize(
    "paper",
    ["NEW GAME\nYOUR PLAY? 2+3\n...", "NEW GAME\n...I PLAY 0", "X:X:X\nX:X:X\nX:X:X\n...", "..."],
)
def test_a_strange_paper_explains_nothing(paper):
    assert not reasons_in(Scene(paper=paper)).cells.count("X")


def test_a_move_that_was_neither_printed_nor_typed_is_not_taken_for_none():
    assert "cannot follow" in reasons_in(Scene(paper="NEW GAME\nYOUR PLAY? \n...")).remark


def test_the_4004_is_shown_in_step_and_the_terminal_is_given_back():
    with Terminal("play", "--panel", "--backend", "4004") as terminal:
        terminal.wait_for("TIC", "serial.inc:", "Tab hurries", "110 baud, 8N2")
        terminal.child.send("\x10")
        terminal.wait_for("paused")
        before = [row[:35] for row in terminal.screen.display[:18]]
        time.sleep(0.5)  # in which five characters would be printed
        terminal.screen.resize(25, 80)  # so that all is drawn again
        terminal.child.setwinsize(25, 80)
        terminal.wait_until(lambda: "quits" in terminal.screen.display[24])
        assert [row[:35] for row in terminal.screen.display[:18]] == before
        terminal.child.send("\x10")
        terminal.wait_until(lambda: "paused" not in terminal.text)
        terminal.child.send("1\r\t")
        terminal.wait_for("O plays 5", "─ Pittman's rule ─", "squares 100 040 000", " 4 | O | 6")
        assert b"hurrying" in terminal.received
        terminal.wait_until(lambda: "hurrying" not in terminal.text)
        terminal.child.send("\x04")
        terminal.child.expect_exact("\x1b[?25h\x1b[?1049l")
        assert terminal.child.wait() == 0


@pytest.mark.parametrize(
    ("dialogue", "rows"), [("full", ["X..", "...", "..."]), ("hp41", ["...", "...", "X.."])]
)
def test_the_board_is_drawn_the_same_way_up_as_on_the_paper(dialogue, rows):
    with Terminal(*FAST, "--dialogue", dialogue, "--strategy", "pittman") as terminal:
        terminal.wait_for("?")
        terminal.child.send("0\r1\r")
        terminal.wait_for("O plays 5")
        cells = [row[57:74].split("│") for row in terminal.screen.display[1:6:2]]
    marks = ["".join(re.sub("[^X]", ".", cell[2]) for cell in row) for row in cells]
    assert marks == rows


def test_basic_shows_its_line_and_markup_stays_text():
    with Terminal(*FAST, "--backend", "basic") as terminal:
        terminal.wait_for("at the prompt")
        terminal.child.send('10 LET Q=-7\r20 PRINT "[/b][red]:pig:";\r30 INPUT A\rRUN\r')
        terminal.wait_for("│ [/b][red]:pig:?", "30     INPUT A", "Q=-7")
        assert "a taller screen" not in terminal.text
        terminal.child.send("1\r" + "".join(f"{name}=-32767\r" for name in ascii_uppercase))
        terminal.wait_for("A=-32767 B=-32767", "a taller screen shows more")


@pytest.mark.parametrize(
    ("options", "name", "trace", "bits"),
    [
        (["--frame", "7E1"], "SPACE", "──┐" + " " * 29 + "┌────┐    ┌───────────", "0000010"),
        (["--terminal", "ita2"], "SPACE", "──┐" + " " * 14 + "┌────┐         ┌───────", "00100"),
    ],
)
def test_the_wire_has_the_lines_own_frame_and_code(options, name, trace, bits):
    with Terminal(*FAST, *options) as terminal:
        terminal.wait_for("YOUR PLAY?")
        terminal.child.send(" ")
        terminal.wait_for(f"{name:8}{trace} ")
        terminal.wait_until(lambda: terminal.screen.display[22].split()[2:][: len(bits)] == [*bits])


@pytest.mark.parametrize("lang", ["C", ""])
def test_with_no_locale_it_is_ascii(lang):
    with Terminal(*FAST, LANG=lang, LC_ALL="", LC_CTYPE="") as terminal:
        terminal.wait_for("YOUR PLAY?")
        assert terminal.received.isascii()


def test_it_follows_a_resize_and_falls_back_to_plain_ascii():
    with Terminal(*FAST, NO_COLOR="1", LC_ALL="C") as terminal:
        terminal.wait_for("YOUR PLAY?", "+- Paper -")
        for rows, columns, sign in (
            (20, 60, "needs 80 by 24, and this is 60 by 20"),
            (30, 120, "quits"),
        ):
            terminal.screen.resize(rows, columns)
            terminal.child.setwinsize(rows, columns)
            terminal.wait_for(sign)
        terminal.wait_until(lambda: terminal.screen.display[29].endswith("quits -+"))
        assert "YOU PLAY YOUR TURN BY TYPING THE NUMBER OF A SQUARE." in terminal.text
        assert terminal.received.isascii()
        assert not re.search(rb"\[[\d;]*3[0-8][\d;]*m", terminal.received)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_gives_the_terminal_back(number):
    with Terminal(*FAST) as terminal:
        terminal.wait_for("YOUR PLAY?")
        terminal.child.kill(number)
        terminal.child.expect_exact("\x1b[?25h\x1b[?1049l")
        terminal.child.expect(pexpect.EOF)
        assert termios.tcgetattr(terminal.child.child_fd)[3] & termios.ICANON


def test_a_pipe_and_a_small_screen_are_refused():
    command = [sys.executable, "-m", "ttyhost", "play", "--panel"]
    piped = subprocess.run(command, input="", capture_output=True, text=True)
    assert (piped.returncode, piped.stdout) == (2, "")
    assert "--panel needs a screen" in piped.stderr
    small = pexpect.spawn(command[0], command[1:], dimensions=(24, 79), env={"TERM": "vt100"})
    small.expect("needs 80 by 24, and this is 79 by 24")


@pytest.mark.slow
def test_a_watcher_waits_for_its_daemon_and_leaves_the_line_as_it_is(tmp_path):
    control = "--control", str(tmp_path / "control")
    with Terminal("watch", "pty1", "--panel", *control) as watcher:
        for options, sign in (["--real-time"], "R0-R15"), ([], "110 baud"):
            watcher.wait_for("BACK SOON")
            assert "daemon" not in watcher.text
            serve = ["serve", "--backend", "4004", *control, *options]
            with Terminal(*serve) as daemon:  # which ends with SIGKILL
                daemon.child.expect(r"pty (/dev/pts/\d+)\r")
                watcher.wait_until(lambda: "BACK SOON" not in watcher.text)
                with open(daemon.child.match[1], "rb", buffering=0) as line:
                    watcher.wait_for("TIC", sign)
                    assert "--real-time" not in watcher.text
                    assert line.read(3).startswith(b"T")
                with Terminal("watch", "pty2", "--panel", *control) as lost:
                    lost.child.expect("no line is named 'pty2'")
        watcher.child.send("\x03")
        watcher.child.expect_exact("\x1b[?1049l")
        assert watcher.child.wait() == 0


def test_a_watcher_who_may_not_ask_the_daemon_is_told_so(serve, tmp_path):
    serve("--listen", 0, "--control", control := tmp_path / "control")
    control.chmod(0)
    command = [*as_ordinary_user(), TTYHOST, "watch", "tcp1", "--panel", "--control", control]
    watcher = pexpect.spawn(str(command[0]), [*map(str, command[1:])], env={"TERM": "vt100"})
    watcher.expect("sudo")
    watcher.expect(pexpect.EOF)
    assert watcher.wait() == 1


def test_a_watcher_outlasts_its_line(serve, tmp_path):
    control, settings = ("--control", str(tmp_path / "control")), tmp_path / "settings.toml"
    settings.write_text("[[line]]\nlisten = 0")
    daemon = serve("--config", settings, *control)
    with Terminal("watch", "tcp1", "--panel", *control) as watcher:
        with Visitor(daemon.addresses[0]):
            watcher.wait_for("TIC")
        settings.write_text("line = []")
        assert run("reload", *control).returncode == 0
        watcher.wait_for("BACK SOON")
        assert "tcp1" not in watcher.text


def test_warnings_are_held_for_the_end(monkeypatch, capsys):
    monkeypatch.setenv("TERM", "vt100")
    monkeypatch.setattr(panel.console, "is_terminal", lambda _: True)
    monkeypatch.setattr(os, "get_terminal_size", lambda _: os.terminal_size((80, 24)))
    with panel.Screen(needs_keyboard=True).holding_warnings():
        sys.stderr.write("a warning\n")
        assert not capsys.readouterr().err
    assert capsys.readouterr().err == "a warning\n"


def test_in_tmux_the_shell_has_its_screen_again(tmp_path):
    def tmux(*words):
        command = [program("tmux"), "-u", "-f", "/dev/null", "-S", tmp_path / "tmux", *words]
        return subprocess.check_output(command, text=True)

    def wait_for(text):
        while text not in (screen := tmux("capture-pane", "-p")):
            time.sleep(0.05)
        return screen

    play = f"echo BEFORE; {sys.executable} -m ttyhost {' '.join(FAST)}; echo after; cat"
    tmux("new-session", "-d", "-x", "80", "-y", "24", play)
    try:
        wait_for("YOUR PLAY?")
        tmux("send-keys", "1", "Enter")
        assert "BEFORE" not in wait_for("O plays 5")
        tmux("send-keys", "C-d")
        assert wait_for("after").split() == ["BEFORE", "after"]
    finally:
        tmux("kill-server")


@pytest.mark.parametrize("is_fresh", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_picture_is_of_the_real_panel(is_fresh):
    svg = picture.draw(picture.play()) if is_fresh else (ROOT / "docs/panel.svg").read_bytes()
    text = "".join(ElementTree.fromstring(svg).itertext())
    assert "......IPLAY7" in text
    assert reasons_after("1\r9\r").heading.replace(" ", "") in text
