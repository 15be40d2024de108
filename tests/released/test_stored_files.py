"""A file of each format, as the commit that defines it left it. Never remake one to suit the code.

| File | From |
| --- | --- |
| settings-1.toml | Written for 49db99c; `tests/test_released.py` serves it |
| board-1.toml | 4db4e61's example, with both optional keys; board-1.bin is its `rom` for that |
| transcript-*.cast | `serve --listen 0 --name gallery --transcripts` of the commit in the name |
| script-1.tty | 683f171's `play --record` |
| stats-1.db | 683f171's `serve --stats`; stats-1-reports.json is what its `report` printed |
| bench-1.json | 683f171's `bench --json`, of the game on a pty |
"""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from tests.released.promises import DATA, assert_holds, shape_of
from tests.support.command import Visitor, run, wait_until
from tests.support.reference import OPENING, paper_of
from ttyhost import stats
from ttyhost.daemon import casts

REPORTS = json.loads((DATA / "stats-1-reports.json").read_text())
ZONE = "AAA-8:01:57"  # whose New Year falls between the stored visits, so that there are two months
CAST = "20261231-155809.437993-gallery.cast"


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    """Tests work among copies, since a later release may upgrade a file that it opens."""
    shutil.copytree(DATA, tmp_path, ignore=shutil.ignore_patterns("*.py*"), dirs_exist_ok=True)
    (tmp_path / "visits").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TZ", ZONE)


def succeed(*arguments, **more):
    done = run(*arguments, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def lose_a_game(address):
    with Visitor(address) as visitor:
        visitor.until()
        assert "I WIN" in visitor.play(1, 2, 4)


def test_the_later_settings_keys():
    succeed("serve", "--check", "--config", "settings-683f171.toml")


def test_a_board_file_runs_the_rom_that_was_built_for_it():
    options = ["--rom", "board-1.bin", "--board", "board-1.toml", "--cps", 0]
    paper = paper_of(succeed("play", *options, keys=b"5\n"))
    assert paper.startswith(OPENING + "5\n........I PLAY 9\n")


@pytest.mark.parametrize("name", ["script-1.tty", "script-1-by-hand.tty"])
def test_a_script_passes(name):
    assert b"PASS" in succeed("verify", "--script", name)


def dump_of(path):
    with closing(sqlite3.connect(path)) as database:
        return "\n".join(database.iterdump())


@pytest.mark.parametrize("is_upgraded", [False, True])
@pytest.mark.parametrize("by", REPORTS)
def test_the_statistics_give_the_same_report(by, is_upgraded):
    path = Path("stats-1.db")
    if is_upgraded:
        with stats.writing(path):
            pass
    before = path.read_bytes()
    grouping = [] if by == "all" else ["--by", by]
    totals = json.loads(succeed("report", "stats-1.db", "--json", *grouping))
    for total, released in zip(totals, REPORTS[by], strict=True):
        assert_holds(total, released | {"plays": None})
    assert path.read_bytes() == before


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_statistics_that_are_restored_from_a_dump_open_and_take_more(is_upgraded):
    path, restored = Path("stats-1.db"), Path("restored.db")
    if is_upgraded:
        with stats.writing(path) as database:
            stats.add_rows(database, plays=[(1e9, "a", "")])
    with closing(sqlite3.connect(restored)) as database:
        database.executescript(dump_of(path) + "ANALYZE")
    stats.check_contents(restored)
    assert stats.report(restored, "choice") == stats.report(path, "choice")
    with stats.writing(restored) as database:
        stats.add_rows(database, plays=[(1e9, "a", "")])
    assert_holds(stats.report(restored), [{"plays": 1 + is_upgraded, "players": 8}])


KILLED_AT_A_STATEMENT = """
import itertools, os, pathlib, signal, sqlite3, sys
from ttyhost import stats
def connect(*arguments, connect=sqlite3.connect, steps=itertools.count(), **more):
    database = connect(*arguments, **more)
    database.set_trace_callback(
        lambda _: next(steps) == int(sys.argv[1]) and os.kill(os.getpid(), signal.SIGKILL))
    return database
sqlite3.connect = connect
with stats.writing(pathlib.Path("stats-1.db")):
    pass
"""
KILLED_AS_THE_FILE_GROWS = """
import os, pathlib, resource, signal
from ttyhost import stats
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize("stats-1.db"),) * 2)
with stats.writing(pathlib.Path("stats-1.db")):
    pass
"""


def test_an_upgrade_that_is_killed_at_any_point_is_not_left_half_done():
    path = Path("stats-1.db")
    released = path.read_bytes()
    assert subprocess.call([sys.executable, "-c", KILLED_AS_THE_FILE_GROWS]) == -signal.SIGXFSZ
    assert path.read_bytes() != released
    for step in count():
        stats.check_contents(path)
        assert path.read_bytes() == released
        if not (death := subprocess.call([sys.executable, "-c", KILLED_AT_A_STATEMENT, str(step)])):
            break
        assert death == -signal.SIGKILL
    assert step > 5
    assert "CREATE TABLE plays" in dump_of(path)
    assert_holds(stats.report(path), REPORTS["all"])


def test_the_statistics_take_more_play(serve):
    daemon = serve("--listen", 0, "--cps", 0, "--stats", "stats-1.db")
    lose_a_game(daemon.addresses[0])
    daemon.process.terminate()
    daemon.process.wait()
    totals = json.loads(succeed("report", "stats-1.db", "--json"))
    assert_holds(
        totals,
        [
            {
                "plays": 1,
                "uncounted_players": 8,
                "players": 8 + 1,
                "games": {"X": 2, "O": 3 + 1, "draw": 1},
            }
        ],
    )


def test_bench_compares_with_a_stored_run_and_writes_the_same_keys(serve, tmp_path):
    options = ["--count", 20, "--against", "bench-1.json", "--json", "now.json"]
    done = run("bench", serve("--pty", "--cps", 0).addresses[0], *options)
    assert b"Echo median: was 0.18 ms" in done.stdout
    assert b"Reply median: was 0.22 ms" in done.stdout
    now, stored = (
        json.loads((tmp_path / name).read_text()) for name in ("now.json", "bench-1.json")
    )
    assert_holds(now, shape_of(stored))
    assert_holds(now, {"version": 1, "mode": "game", "lost": 0, "changed": 0})
    assert now["result"] in ("pass", "slower")


def store_transcript(folder, commit, name=CAST):
    path = (folder / f"transcript-{commit}.cast").rename(folder / "visits" / name)
    os.utime(path, (0, 0))
    return path


def test_a_transcript_is_aged_out_only_if_it_names_this_daemon_as_its_owner(serve, tmp_path):
    ownerless = store_transcript(tmp_path, "4db4e61")
    owned = store_transcript(tmp_path, "683f171", CAST.replace("155809", "160000"))
    options = ["--listen", 0, "--name", "gallery", "--transcripts", "visits"]
    serve(*options, "--transcripts-days", 90).await_log("old transcripts deleted: 1")
    assert not owned.exists()
    assert ownerless.read_bytes() == (DATA / "transcript-4db4e61.cast").read_bytes()


def test_a_stored_transcript_counts_towards_its_lines_limit(serve, tmp_path):
    os.truncate(store_transcript(tmp_path, "4db4e61"), casts.LINE_LIMIT)  # sparsely
    daemon = serve("--listen", 0, "--cps", 0, "--name", "gallery", "--transcripts", "visits")
    lose_a_game(daemon.addresses[0])
    daemon.await_log("transcripts are being cut short")
    assert os.listdir("visits") == [CAST]


def test_a_new_transcript_has_the_shape_and_paper_of_the_stored_ones(serve, tmp_path):
    def read(path):
        header, *events = map(json.loads, path.read_text().splitlines())
        assert {(type(when), kind) for when, kind, _ in events} == {(float, "o")}
        return header, "".join(text for *_, text in events)

    daemon = serve("--listen", 0, "--cps", 0, "--name", "gallery", "--transcripts", "visits")
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.until()
        visitor.play(5)
    [path] = wait_until(lambda: list(tmp_path.glob("visits/*")))
    daemon.process.terminate()
    daemon.process.wait()
    assert re.sub(r"\d", "0", path.name) == re.sub(r"\d", "0", CAST)
    header, paper = read(path)
    for commit in ("4db4e61", "683f171"):
        stored_header, stored_paper = read(DATA / f"transcript-{commit}.cast")
        assert_holds(header, stored_header | {"timestamp": int})
        assert paper == stored_paper
