"""The statistics database, and `ttyhost report`."""

import csv
import io
import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pexpect
import pytest

from tests.support.command import (
    TTYHOST,
    Visitor,
    as_ordinary_user,
    program,
    refusal,
    run,
    wait_until,
)
from tests.support.exhibit import ENTRIES, NIGHT, exhibit
from tests.support.reference import games
from tests.support.rig import Rig
from ttyhost import stats
from ttyhost.daemon import stats as keeping
from ttyhost.daemon.stats import StatsFile

WIN = "1\r9\r3\r2\r"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "stats.db"


def counted(rig, path):
    rig.service.line = SimpleNamespace(name="hall")
    rig.context.archives["stats"] = file = StatsFile(path)
    rig.service.archives_changed()
    return file


def total(players, rows, x=0, o=0, draw=0, plays=0, **key):
    games = {"X": x, "O": o, "draw": draw}
    return key | {
        "plays": plays,
        "players": players,
        "games": games,
        "rows": rows,
        "uncounted_players": 0,
    }


def report(path, *options, zone="UTC"):
    done = run("report", path, *options, prefix=["env", f"TZ={zone}"])
    assert done.returncode == 0, done.stderr
    return done.stdout.decode("utf-8-sig")


@pytest.mark.parametrize("newline", ["CR LF", "CR", "CR LF LF NUL"])
def test_a_player_lasts_from_a_first_key_until_the_game_is_left(path, newline):
    rig = Rig(idle=60, newline=newline)
    file = counted(rig, path)
    rig.read()
    for keys, wait in ((WIN, 1), ("\x03" + WIN, NIGHT), ("\0", NIGHT), ("5\r", 1)):
        rig.send(keys)
        rig.loop.run(wait)
    file.close()
    rows = rig.read().count(b"\r")
    assert stats.report(path) == [total(2, rows, x=2, plays=3)]
    assert rig.service.counters.players == 2


def test_each_choice_has_its_own_players_games_and_rows(path):
    rig = exhibit(idle=60)
    file = counted(rig, path)
    rig.read()
    first = rig.type("1\r" + WIN).count("\n")
    rig.type("\x03")
    second = rig.type("4\r").count("\n")
    rig.read(NIGHT)
    first += rig.type("1\r").count("\n")
    file.close()
    assert stats.report(path, "choice") == [
        total(2, first, x=1, plays=2, choice=ENTRIES[0]["title"]),
        total(1, second, plays=1, choice="TINY BASIC"),
    ]


def test_each_result_is_reported_in_its_own_column(serve, path):
    daemon = serve("--listen", 0, "--cps", 0, "--stats", path)
    for result, times in ("X", 1), ("O", 2), ("draw", 3):
        game = next(each for each in games() if (each["first"], each["result"]) == ("X", result))
        for _ in range(times):
            with Visitor(daemon.addresses[0]) as visitor:
                visitor.until()
                visitor.play(*game["x"])
    daemon.process.terminate()
    daemon.process.wait()
    [row] = csv.DictReader(io.StringIO(report(path, "--csv")))
    assert [row[name] for name in ("games", "X won", "O won", "drawn")] == ["6", "1", "2", "3"]


def test_it_outlasts_a_kill_holds_no_address_and_is_read_while_the_daemon_runs(serve, path):
    for wins in (1, 2):
        daemon = serve("--listen", 0, "--cps", 0, "--stats", path)
        with Visitor(daemon.addresses[0]) as scanner, Visitor(daemon.addresses[0]) as visitor:
            scanner.until()
            visitor.until()
            visitor.play("SECRET", 1, 9, 3, 2)
            wait_until(lambda n=wins: stats.report(path)[0]["games"]["X"] == n)
            [line] = json.loads(run("status", "--json").stdout)["lines"]
        daemon.process.kill()
        daemon.process.wait()
    assert (line["visits"], line["players"]) == (2, 1)
    assert abs(datetime.now(UTC) - datetime.fromisoformat(line["last_key"])).total_seconds() < 60
    assert report(path, "--by", "line").splitlines()[1].split()[:5] == ["tcp1", "2", "2", "2", "2"]
    assert b"127.0.0.1" not in path.read_bytes()
    assert b"SECRET" not in path.read_bytes()


DIES_WHILE_SAVING = """
import pathlib, resource, signal, sys
from ttyhost import stats
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
with stats.writing(pathlib.Path(sys.argv[1])) as database:
    database.executemany("INSERT INTO games VALUES (1e9, '', '', 0, 'O')", [()] * 2000)
"""


@pytest.mark.parametrize("saved", [0, 1])
def test_a_write_that_is_cut_short_as_the_file_grows_is_undone(path, saved):
    if saved:
        with stats.writing(path) as database:
            database.execute("INSERT INTO games VALUES (1e9, '', '', 0, 'X')")
    limit = path.stat().st_size if saved else 8192
    died = subprocess.call([sys.executable, "-c", DIES_WHILE_SAVING, path, str(limit)])
    assert (died, path.with_name("stats.db-journal").exists()) == (-signal.SIGXFSZ, True)
    before = path.read_bytes()
    assert "start the daemon" in refusal("report", path, status=1)
    assert path.read_bytes() == before
    stats.check_contents(path)
    assert stats.report(path) == [total(0, 0, x=saved)]


def test_a_locked_file_is_a_fault_and_loses_nothing(path, monkeypatch, caplog):
    monkeypatch.setattr(stats, "PATIENCE", 0.01)
    monkeypatch.setattr(keeping, "GATHER", 0.01)
    with stats.writing(path):
        pass
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        file = counted(rig := Rig(), path)
        assert "YOU WIN." in rig.type(WIN)
        assert "locked" in wait_until(lambda: file.trouble("hall")[0])
        monkeypatch.setattr(stats, "check_header", check := Mock(wraps=stats.check_header))
        wait_until(lambda: check.call_count > 2)  # so the game has been refused too
    wait_until(lambda: file.trouble("hall") == (None, 1))
    file.close()
    assert stats.report(path)[0]["games"]["X"] == 1
    assert len(caplog.messages) == 1


def test_a_slow_disk_is_a_fault_and_holds_up_no_game(path, monkeypatch):
    check, disk = stats.check_header, threading.Event()
    monkeypatch.setattr(stats, "check_header", lambda path: disk.wait() and check(path))
    monkeypatch.setattr("ttyhost.disk.TOO_SLOW", 0.01)
    file = counted(rig := Rig(), path)
    assert "YOU WIN." in rig.type(WIN)
    assert "too slow" in wait_until(lambda: file.trouble("hall")[0])
    disk.set()
    file.close()
    assert stats.report(path)[0]["games"]["X"] == 1


def test_a_bug_in_the_writer_is_a_fault_and_it_goes_on_trying(path, monkeypatch):
    monkeypatch.setattr(keeping, "GATHER", 0.01)
    with monkeypatch.context() as broken:
        broken.setattr(stats, "add_rows", add_rows := Mock(side_effect=KeyError("bug")))
        file = counted(rig := Rig(), path)
        rig.type(WIN)
        calls = add_rows.call_count
        wait_until(lambda: add_rows.call_count > calls + 1)
        assert file.trouble("hall") == ("statistics are not being saved: KeyError('bug')", 1)
    wait_until(lambda: file.trouble("hall") == (None, 1))
    file.close()
    [saved] = stats.report(path)
    assert (saved["players"], saved["games"]["X"]) == (1, 1)


def test_a_row_from_a_clock_that_was_never_set_hides_no_other(path):
    with stats.writing(path) as database:
        stats.add_rows(database, players=[(1, 0, "a", 3), (2, 1e9, "a", 4)])
    months = json.loads(report(path, "--by", "month", "--json"))
    assert months == [total(1, 3, month="1970-01"), total(1, 4, month="2001-09")]


@pytest.mark.parametrize(("wait", "players"), [(1, 1), (NIGHT, 0)])
def test_a_file_that_is_named_in_mid_visit_gets_only_a_player_who_is_there(path, wait, players):
    rig = Rig(idle=60)
    rig.type("5\r")
    rig.loop.run(wait)
    counted(rig, path).close()
    assert stats.report(path) == [total(players, 0)]


def test_five_runs_of_a_program_that_ends_are_five_plays_by_one_player(path, tmp_path):
    (listing := tmp_path / "short.bas").write_text('10 INPUT A\n20 PRINT "HI"\n30 END\n')
    file = counted(rig := Rig(program=listing, locked=True), path)
    rig.paper()
    paper = "".join(rig.type("1\r") + rig.type("\x03") for _ in range(5))
    file.close()
    [saved] = stats.report(path)
    assert (paper.count("HI"), saved["plays"], saved["players"]) == (5, 5, 1)


def test_a_full_disk_is_a_fault_in_status(serve, path):
    limited = [program("prlimit"), "--fsize=5000"]
    daemon = serve("--listen", 0, "--cps", 0, "--stats", path, "-q", prefix=limited)
    daemon.await_log("not being saved")
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.until()
        assert "YOU WIN." in visitor.play(1, 9, 3, 2)
    [line] = json.loads(run("status", "--json").stdout)["lines"]
    assert (line["faults"], len(line["troubles"]), len(daemon.log.splitlines())) == (1, 1, 1)
    check = run("status", "--check")
    assert check.returncode == 1
    assert check.stdout.startswith(b"TROUBLE: statistics are not being saved: ")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "not a file of ttyhost's"),
        ("CREATE TABLE games (score)", "not a file of ttyhost's"),
        (f"PRAGMA application_id = {stats.APPLICATION_ID}; PRAGMA user_version = 3", "later"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_untouched(path, script, cause):
    if script:
        with closing(sqlite3.connect(path)) as other:
            other.executescript(f"PRAGMA journal_mode = WAL; {script}")
    else:
        path.write_text("the accounts")
    before = path.read_bytes()
    assert cause in refusal("serve", "--stats", path, status=1)
    assert cause in refusal("report", path, status=1)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.parametrize("damage", ["cut short", "overwritten", "DROP TABLE choices"])
def test_a_check_finds_damage_behind_a_sound_header(path, damage):
    with stats.writing(path) as database:
        database.executemany("INSERT INTO games VALUES (1e9, '', '', 0, 'O')", [()] * 2000)
    stats.check_contents(path)
    sound = path.read_bytes()
    if damage == "cut short":
        path.write_bytes(sound[:-8192])
    elif damage == "overwritten":
        path.write_bytes(sound[:-8192] + bytes(4096) + sound[-4096:])
    else:
        with stats.writing(path) as database:
            database.execute(damage)
    before = path.read_bytes()
    assert "is damaged" in refusal("serve", "--check", "--stats", path, status=1)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_title_that_looks_like_a_date_or_a_truth_value_is_marked_as_text(path):
    marked = ["MAY 1977", "TRUE", "false", "Sept2", "DEC-10", "MONDAY, MAY 2, 1977"]
    plain = ["TRUE OR FALSE", "MAY I PLAY", "MARVELS OF THE 4004", "tcp1"]
    with stats.writing(path) as database:
        stats.add_rows(database, plays=[(1e9, "a", title) for title in marked + plain])
    _, *rows = csv.reader(io.StringIO(report(path, "--by", "choice", "--csv")))
    assert {row[0] for row in rows} == {*plain, *(f"'{title}" for title in marked)}


def test_days_are_local_and_a_spreadsheet_reads_titles_as_text(path):
    # In London, the clocks went back on the 25th.
    times = ["10-24 22:59", "10-24 23:00", "10-25 23:59", "10-26 00:00", "11-01 00:00"]
    titles = ["=1+1", "1977", 'SAY "HI", THEN', "-", ""]
    with stats.writing(path) as database:
        for count, (when, title) in enumerate(zip(times, titles, strict=True)):
            time = datetime.fromisoformat(f"2026-{when}Z").timestamp()
            database.execute(
                "INSERT INTO players VALUES (?, ?, 'Mus\u00e9e', 10, 0)", (count, time)
            )
            database.execute("INSERT INTO games VALUES (?, 'x', ?, 0, 'draw')", (time, title))
    london = "GMT0BST,M3.5.0/1,M10.5.0"
    assert json.loads(report(path, "--by", "day", "--json", zone=london)) == [
        total(count, 10 * count, draw=count, day=f"2026-{day}")
        for day, count in (("10-24", 1), ("10-25", 2), ("10-26", 1), ("11-01", 1))
    ]
    months = json.loads(report(path, "--by", "month", "--json", zone="EST5"))
    assert months == [total(5, 50, draw=5, month="2026-10")]
    rows = list(csv.reader(io.StringIO(report(path, "--by", "choice", "--csv"))))
    assert [row[0] for row in rows] == ["choice", "(no menu)", "'-", "'1977", "'=1+1", titles[2]]
    assert rows[1][1:] == ["0", "0", "1", "0", "0", "1", "0"]
    assert "Mus\u00e9e,0,5," in report(path, "--by", "line", "--csv")


@pytest.fixture
def week(path):
    """The 5th of July is a Sunday."""
    visits = [("04 23:59", "A"), ("05 00:00", "A"), *[("06 14:30", "B")] * 4, ("06 23:59", "A")]
    with stats.writing(path) as database:
        for player, (when, choice) in enumerate([*visits, ("07 00:00", "A")]):
            time = datetime.fromisoformat(f"2026-07-{when}-05:00").timestamp()
            stats.add_rows(
                database,
                players=[(player, time, "hall", 9)],
                choices=[(choice, player, 7)],
                plays=[(time, "hall", choice)],
                games=[(time, "hall", choice, player, "O")],
            )
    return path


def test_two_groupings_between_two_local_days_that_are_both_included(week):
    def totals(*by):
        dates = ["--from", "2026-07-05", "--to", "2026-07-06"]
        return json.loads(report(week, *by, *dates, "--json", zone="EST5"))

    assert totals("--by", "weekday", "--by", "choice") == [
        total(n, 7 * n, o=n, plays=n, weekday=day, choice=choice)
        for day, choice, n in (("Monday", "A", 1), ("Monday", "B", 4), ("Sunday", "A", 1))
    ]
    assert totals("--by", "hour") == [
        total(n, 9 * n, o=n, plays=n, hour=hour)
        for hour, n in (("00:00", 1), ("14:00", 4), ("23:00", 1))
    ]
    assert json.loads(report(week, "--from", "2027-01-01", "--json")) == [total(0, 0)]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ("--by day --by hour --by line", "or twice"),
        ("--by day --by day", "different"),
        ("--from 2026-07-02 --to 2026-07-01", "swap"),
        ("--to 31/7/2026", "write it as"),
    ],
)
def test_a_report_that_makes_no_sense_is_refused(week, options, remedy):
    assert remedy in refusal("report", week, *options.split(), status=2)


def test_bars_are_drawn_only_on_a_terminal_and_fit_it(week):
    shown = pexpect.run(f"env TZ=EST5 COLUMNS=80 {TTYHOST} report {week} --by hour").decode()
    heading, *rows = shown.splitlines()
    assert heading.split()[:2] == ["HOUR", "PLAYS"]
    assert ([row.count("#") for row in rows], len(rows[1])) == ([11, 22, 11], 79)
    assert "#" not in report(week, "--by", "hour")


@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
def test_a_lost_header_stops_no_game_and_its_counts_wait_for_the_remedy(serve, week, filler):
    week.write_bytes(damaged := 512 * filler + week.read_bytes()[512:])
    assert "is damaged" in refusal("serve", "--check", "--stats", week, status=1)
    daemon = serve("--listen", 0, "--cps", 0, "--stats", week)
    daemon.await_log("not being saved")
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.until()
        assert "YOU WIN." in visitor.play(1, 9, 3, 2)
    check = run("status", "--check")
    assert (check.returncode, b"or move it away" in b" ".join(check.stdout.split())) == (1, True)
    assert week.read_bytes() == damaged
    week.unlink()
    daemon.process.terminate()
    daemon.process.wait()
    assert stats.report(week)[0]["plays"] == 1


def test_a_damaged_page_is_a_trouble_before_anyone_plays(serve, week):
    data = week.read_bytes()
    week.write_bytes(damaged := data[:4096] + bytes(4096) + data[8192:])
    serve("--listen", 0, "--stats", week).await_log("is damaged")
    assert week.read_bytes() == damaged


def test_a_file_that_the_daemon_may_not_write_fails_both_checks_at_once(serve):
    user = as_ordinary_user()
    with tempfile.TemporaryDirectory() as name:  # tmp_path is closed to other users
        (folder := Path(name)).chmod(0o777)
        with stats.writing(path := folder / "stats.db"):
            path.chmod(0o644 if user else 0o444)
        control = ["--control", folder / "control"]
        options = ["--listen", 0, "--stats", path, *control]
        assert "chown" in refusal("serve", "--check", *options, status=1, prefix=user)
        serve(*options, prefix=user).await_log("not being saved")
        check = run("status", "--check", *control, prefix=user)
        assert (check.returncode, b"chown" in check.stdout) == (1, True)


def test_a_folder_that_the_daemon_may_not_write_stops_no_game(serve, tmp_path):
    (folder := tmp_path / "closed").mkdir(0o555)
    options, user = ["--listen", 0, "--stats", folder / "stats.db"], as_ordinary_user()
    assert "its folder belong" in refusal("serve", "--check", *options, status=1, prefix=user)
    serve(*options, prefix=user).await_log("its folder belong")


@pytest.mark.parametrize("closed", [".", "stats.db"])
def test_sudo_is_suggested_only_where_it_would_help(week, closed):
    # An ordinary user of these tests may read anything; root with no capabilities may not.
    user = [] if os.geteuid() else [program("setpriv"), "--bounding-set=-all", "--inh-caps=-all"]
    assert "try sudo" not in refusal("report", week.with_name("other.db"), status=1, prefix=user)
    (week.parent / closed).chmod(0)
    said = refusal("report", week, status=1, prefix=user)
    (week.parent / closed).chmod(0o700)
    assert said.endswith("try sudo")
