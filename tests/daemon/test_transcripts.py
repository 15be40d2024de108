import json
import os
import statistics
import sys
import threading
import time
from itertools import pairwise
from pathlib import Path
from unittest.mock import Mock

import pexpect
import pytest

from tests.support.command import Visitor, paper_until, program, run, wait_until
from tests.support.reference import OPENING, PROMPT
from tests.support.rig import Rig
from tests.support.teleprinter import five_level_keys
from ttyhost.daemon import casts, transcripts
from ttyhost.daemon.casts import CastFiles, Piece, Transcript
from ttyhost.daemon.transcripts import TranscriptFolder


def paper(path):
    header, *events = map(json.loads, path.read_text().splitlines())
    assert header.keys() == {"version", "width", "height", "timestamp", "title", "owner"}
    assert header["version"] == 2
    assert [when for when, *_ in events] == sorted(when for when, *_ in events)
    assert {kind for _, kind, _ in events} == {"o"}
    return "".join(text for *_, text in events).replace("\r\n", "\n")


def papers(folder):
    return [paper(path) for path in sorted(folder.glob("*.cast"))]


def line_named(name):
    line = Mock(outages=0)
    line.name = name
    return line


def stop(daemon):
    daemon.process.terminate()
    daemon.process.wait()


def test_a_fixed_line_has_a_file_for_each_start_and_asciinema_plays_it(serve, cable, tmp_path):
    path, terminal = cable()
    options = ["--port", path, "--terminal", "ustty", "--cps", 5000, "--name", "Hall B"]
    daemon = serve(*options, "--transcripts", tmp_path / "new/folder")
    terminal.send(five_level_keys("5\r"))
    wait_until(lambda: "".join(papers(tmp_path / "new/folder")).count(PROMPT) == 2)
    terminal.send(bytes([27, 5]))  # the bell
    wait_until(lambda: "".join(papers(tmp_path / "new/folder")).count(PROMPT) == 3)
    stop(daemon)
    first, second = papers(tmp_path / "new/folder")
    opening = OPENING.replace("|", "!").replace("+", "-")
    assert first.startswith(opening + "5\n........I PLAY 9")
    assert second == "\n" + opening
    file = min((tmp_path / "new/folder").iterdir())
    assert file.name.endswith("-Hall_B-cbf009be.cast")
    home = {"HOME": str(tmp_path), "LANG": "C.UTF-8", "PATH": "/usr/bin:/bin"}
    assert b"........I PLAY 9" in pexpect.run(f"{program('asciinema')} play {file}", env=home)


def test_a_call_has_one_file_to_its_last_word(serve, tmp_path):
    daemon = serve("--listen", 0, "--cps", 0, "--idle", 0.3, "--transcripts", tmp_path)
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.send("../x\r\x03")
        seen = visitor.until("GOODBYE.\r\n")
    stop(daemon)
    assert papers(tmp_path) == [seen]


def test_a_full_disk_costs_one_log_line(serve, tmp_path):
    """A limit on the size of files stands in for it."""
    options = ["--listen", 0, "--cps", 0, "--transcripts", tmp_path, "-q"]
    daemon = serve(*options, prefix=[program("prlimit"), "--fsize=600"])
    with Visitor(daemon.addresses[0]) as visitor:
        opening = visitor.until()
        visitor.send("0")
        wait_until(lambda: any(map(os.path.getsize, tmp_path.iterdir())))
        for _ in range(2):
            assert "PLEASE" in visitor.play(0, 0, 0)
            daemon.await_log("cut short")
    assert len(daemon.log.splitlines()) == 1
    stop(daemon)
    assert papers(tmp_path) == [opening + "0"]
    assert "the last of them may be lost" in daemon.log


def test_a_disk_that_hangs_delays_nothing(teletype, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(transcripts, "BACKLOG", 1000)
    monkeypatch.setattr(transcripts, "CLOSE_TIMEOUT", 0)
    disk = threading.Event()
    monkeypatch.setattr(CastFiles, "_append", lambda *_: disk.wait())
    tty = teletype("--transcripts", tmp_path)
    while not caplog.messages:
        tty.sendline("0")
        tty.expect_exact(PROMPT)
    [message] = caplog.messages
    assert "too slow" in message
    disk.set()


@pytest.mark.parametrize("line", [["--pty"], ["--listen", 0]], ids=["fixed", "caller"])
def test_a_visit_goes_on_in_a_new_file_when_its_folder_is_moved_away(teletype, tmp_path, line):
    tty, live, archive = (
        teletype(*line, "--transcripts", tmp_path / "t"),
        tmp_path / "t",
        tmp_path / "a",
    )

    def play(move, folder, prompts):
        tty.sendline(move)
        paper = paper_until(tty)
        wait_until(lambda: "".join(map(Path.read_text, folder.glob("*"))).count("PLAY?") == prompts)
        return paper

    first = paper_until(tty) + play("1", live, 2)
    live.rename(archive)
    second = play("9", live, 1)
    assert (papers(archive), papers(live)) == ([first], [second])
    assert json.loads(next(live.iterdir()).read_text().splitlines()[1])[0] == 0


def test_a_reload_can_start_the_transcripts_of_a_visit_under_way(serve, tmp_path):
    (tmp_path / "a.toml").write_text(line := "[[line]]\nlisten = 0\ncps = 0")
    daemon = serve("--config", tmp_path / "a.toml")
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.until()
        (tmp_path / "a.toml").write_text(f'transcripts = "."\n{line}\nidle = 900')
        assert run("reload").stdout == b"tcp1: unchanged\n"
        seen = visitor.play(5)
    stop(daemon)
    assert papers(tmp_path) == [seen]


@pytest.fixture
def recorded(tmp_path):
    """A line on a fake clock. Its transcripts are there to be read once the folder is closed."""

    def start(kind="pty", name="line", beside=None, **options):
        folder = beside and beside.context.archives.pop("transcripts")  # until the line has a name
        rig = Rig(kind, beside=beside, **options)
        rig.service.line = line_named(name)
        folder = folder or TranscriptFolder(tmp_path, "", rig.loop.time)
        rig.context.archives["transcripts"] = folder
        rig.service.archives_changed()
        return rig

    return start


def test_there_is_no_file_until_a_key_and_it_then_begins_with_the_banner(recorded, tmp_path):
    rig = recorded("listen", cps=10, idle=0)
    scanner, player = rig.join(), rig.join()
    rig.read(3600)
    scanner.link.close("gone")
    paper = player.type("5\r", 60)
    rig.context.archives["transcripts"].close()
    assert papers(tmp_path) == [paper]
    events = [json.loads(row) for row in next(tmp_path.iterdir()).read_text().splitlines()[1:]]
    assert [text for _, _, text in events] == list(paper.replace("\n", "\r\n"))
    gaps = [round(b[0] - a[0], 2) for a, b in pairwise(events)]
    assert (statistics.median(gaps), max(gaps)) == (0.1, 2.1)


def test_a_game_that_starts_over_for_want_of_keys_has_no_file_of_its_own(recorded, tmp_path):
    rig = recorded(idle=60)
    first, banner = rig.type("5\r", 1), rig.paper(3600)
    assert banner == "\n" + OPENING
    second = banner + rig.type("1\r", 1)
    rig.read(3600)
    rig.context.archives["transcripts"].close()
    assert [first.removeprefix(OPENING), second] == sorted(papers(tmp_path), reverse=True)


@pytest.mark.parametrize("names", [("Зал", "Сад"), ("a b", "a_b"), ("Hall", "hall")])
def test_a_line_at_its_limit_stops_alone(recorded, tmp_path, monkeypatch, names):
    monkeypatch.setattr(casts, "LINE_LIMIT", 9000)
    monkeypatch.setattr(casts, "RECOUNT", 0)
    old = tmp_path / f"19990101-000000.000000-{casts._plain(names[0])}.cast"
    old.write_text("x" * 9000)
    full = recorded(name=names[0])
    other, folder = recorded(name=names[1], beside=full), full.context.archives["transcripts"]
    for rig in (full, other):
        rig.type("5\r")
    wait_until(lambda: len(os.listdir(tmp_path)) == 2)
    assert "move them away" in wait_until(lambda: folder.trouble(full.service.line)[0])
    assert (full.service.line.outages, other.service.line.outages) == (1, 0)
    old.unlink()
    full.type("1\r")
    wait_until(lambda: not folder.trouble(full.service.line)[0])
    folder.close()
    assert len(papers(tmp_path)) == 2


def test_status_shows_a_line_at_its_limit(serve, tmp_path):
    with open(tmp_path / "19990101-000000.000000-tcp1.cast", "w") as old:
        old.truncate(casts.LINE_LIMIT)
    daemon = serve("--listen", 0, "--cps", 0, "--transcripts", tmp_path)
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.play(5)
    daemon.await_log("cut short")
    assert b"tcp1: transcripts are being cut short: this line has 500 MB" in run("status").stdout
    assert json.loads(run("status", "--json").stdout)["lines"][0]["faults"] == 1


@pytest.mark.parametrize(("kind", "files"), [("pty", 3), ("listen", 1)])
def test_a_full_file_has_a_sequel_unless_it_is_a_callers(
    recorded, tmp_path, monkeypatch, kind, files
):
    monkeypatch.setattr(transcripts, "FILE_LIMIT", 50)
    monkeypatch.setattr(casts, "FILE_LIMIT", 50)
    monkeypatch.setattr(transcripts, "GATHER", 0)
    rig = recorded(kind)
    for count in (1, min(2, files), files):
        rig.type("0\r", 1)
        wait_until(lambda n=count: sum(map(bool, map(os.path.getsize, tmp_path.iterdir()))) >= n)
    rig.context.archives["transcripts"].close()
    assert len(papers(tmp_path)) == files


@pytest.mark.parametrize("known_by", ["--config", "--control"])
def test_only_this_daemons_old_transcripts_are_deleted_if_asked(serve, tmp_path, known_by):
    def visit(name, *options):
        if known_by == "--config":
            (tmp_path / name).write_text("")
        before = set(folder.glob("*"))
        options = [known_by, tmp_path / name, "--transcripts", folder, *options]
        daemon = serve("--listen", 0, "--cps", 0, *options)
        with Visitor(daemon.addresses[0]) as visitor:
            visitor.play(5)
        [file] = wait_until(lambda: set(folder.glob("*")) - before)
        stop(daemon)
        return aged(file, 31), daemon.log

    def aged(file, days):
        os.utime(file, (time.time() - days * 86_400,) * 2)
        return file

    def copy(name, text, days):
        (folder / name).write_text(text)
        return aged(folder / name, days)

    folder = tmp_path / "t"
    (ours, _), (theirs, _) = visit("a"), visit("b")
    text = ours.read_text()
    assert str(tmp_path) not in text
    kept = {
        theirs,
        copy("20000101-000000.000001-tcp1.cast", text, 29),
        copy("20000101-000000.000002-tcp1-best.cast", text, 99),
        copy("20000101-000000.000003-tcp1.cast", '{"version": 2, "title": "tcp1"}\n', 99),
        copy("mine.cast", text, 99),
    }
    assert "deleted" not in visit("a")[1]
    newest, log = visit("a", "--transcripts-days", 30)
    assert set(folder.iterdir()) == {newest, *kept}
    assert "old transcripts deleted: 2" in log


def test_a_brief_failure_loses_nothing_and_is_shown_under_the_lines_new_name(serve, tmp_path):
    config, live, away = tmp_path / "a.toml", tmp_path / "t", tmp_path / "away"
    config.write_text(text := 'transcripts = "t"\n[[line]]\nlisten = 0\ncps = 0\nname = "old"')
    daemon = serve("--config", config)
    with Visitor(daemon.addresses[0]) as visitor:
        seen = visitor.until() + visitor.play(5)
        wait_until(lambda: "".join(map(Path.read_text, live.glob("*"))).count("PLAY?") == 2)
        config.write_text(text.replace("old", "new"))
        run("reload")
        live.rename(away)
        live.touch()
        seen += visitor.play(1)
        daemon.await_log("transcripts are being cut short")
    assert b"new: transcripts are being cut short" in run("status").stdout
    live.unlink()
    wait_until(lambda: b"cut short" not in run("status").stdout)
    assert "".join(papers(away) + papers(live)) == seen


def test_a_long_failure_keeps_no_more_than_the_backlog(recorded, tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "BACKLOG", 2000)
    monkeypatch.setattr(transcripts, "GATHER", 0.01)
    with monkeypatch.context() as broken:
        broken.setattr(CastFiles, "_open", Mock(side_effect=KeyError("bug")))
        rig = recorded()
        folder, line = rig.context.archives["transcripts"], rig.service.line
        seen = "".join(rig.type("0\r", 1) for _ in range(50))
        wait_until(lambda: "KeyError" in (folder.trouble(line)[0] or ""))
    wait_until(lambda: folder.trouble(line) == (None, 1))
    later = rig.type("5\r", 1)
    folder.close()
    before, after = sorted(papers(tmp_path), key=lambda text: text == later)
    assert (before in seen, 0 < len(before) < len(seen), after) == (True, True, later)


def test_visits_in_one_tick_of_the_clock_get_a_file_each(tmp_path, monkeypatch):
    monkeypatch.setattr(casts.time, "time", lambda: 2e8)
    batch = [(Transcript(line_named("tcp1"), 72, 1000), Piece(text, 0, 0)) for text in "ABC"]
    CastFiles(tmp_path, "", lambda: 0).write(batch)
    assert papers(tmp_path) == list("ABC")


def test_no_name_of_a_file_is_interned(tmp_path, monkeypatch):
    """Python 3.12.3 would keep each one for as long as the daemon ran."""
    monkeypatch.setattr(sys, "intern", intern := Mock(wraps=sys.intern))
    batch = [(Transcript(line_named("a"), 72, 1000), Piece("HELLO", 0, 0))]
    CastFiles(tmp_path, "", time.monotonic).write(batch)
    assert ".cast" not in str(intern.call_args_list)
    assert papers(tmp_path) == ["HELLO"]
