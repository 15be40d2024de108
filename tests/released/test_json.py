"""The JSON keys of 683f171. Those of `report` and `bench` are held by their stored files."""

import json
import shutil

import pytest
from click.testing import CliRunner

from tests.released.promises import DATA, assert_holds
from tests.support.command import Visitor, run
from ttyhost import cli
from ttyhost.lines.serial import adapters


def keys(names):
    """For values that may be null."""
    return dict.fromkeys(names.split(), object)


@pytest.mark.slow
def test_status(serve, tmp_path):
    device = serve("--pty", "--cps", 0, "--control", tmp_path / "board").addresses[0]
    (tmp_path / "a.toml").write_text(
        f"""
        line = [
          {{ name = "paced", listen = 0, cps = 2000 }},
          {{ listen = 0, device = "{device}" }},
          {{ listen = 0, menu = [{{ title = "A BOARD", device = "{device}" }}] }},
        ]
        """
    )
    daemon = serve("--config", tmp_path / "a.toml", lines=3)
    with Visitor(daemon.addresses[0]) as visitor:
        visitor.until()
        visitor.play(1, 2, 4)
        status = json.loads(run("status", "--json").stdout)
    paced, with_board, with_menu = status["lines"]
    assert status["pid"] == daemon.process.pid
    assert_holds(paced, {"name": "paced", "kind": "tcp", "address": daemon.addresses[0]})
    assert_holds(paced, {"backend": "native", "state": "up", "since": str, "last_key": str})
    assert_holds(paced, {"visitors": 1, "visits": 1, "players": 1, "faults": 0, "troubles": list})
    assert_holds(paced, {"games": {"X": 0, "O": 1, "draw": 0}, "board": None, "boards": list})
    assert_holds(paced, {"late_ms": {"p99": float, "worst": float}})
    board = {"device": device, "state": str} | keys("queue checked mismatches unchecked")
    assert_holds(with_board, {"backend": "device", "board": board})
    assert_holds(with_menu, {"backend": "menu", "boards": [board]})


@pytest.mark.slow
def test_verify(tmp_path):
    def report(*options):
        run("verify", "--script", script, "--json", tmp_path / "report.json", *options)
        return json.loads((tmp_path / "report.json").read_text())

    script = shutil.copy(DATA / "script-1.tty", tmp_path)
    mismatch = report("--strategy", "pittman")
    assert_holds(mismatch, {"device": str, "script": str, "passed": False, "result": "mismatch"})
    assert_holds(mismatch, {"cases": 4, "cases_matched": 3, "missed_opening": False})
    assert_holds(mismatch, dict.fromkeys(["games", "possible_games", "characters"], int))
    assert_holds(mismatch, keys("keys_repeated characters_per_second paced"))
    assert_holds(mismatch, keys("echo_latency_ms reply_latency_ms margins"))
    failure = {"kind": "mismatch", "entries": [str], "line": int, "row": int}
    failure |= keys("case expected received hint summary redraws")
    assert_holds(mismatch, {"failure": failure})

    script = tmp_path / "opening.tty"
    script.write_text((DATA / "script-1.tty").read_text().split("\n", 1)[1].partition("> x")[0])
    margins = keys("bit_cycles bit_error_percent slowest_percent fastest_percent")
    match = report("--backend", "4004", "--margins")
    assert_holds(match, {"passed": True, "result": "match", "margins": margins, "failure": None})


def test_ports(tmp_path, monkeypatch):
    monkeypatch.setattr(adapters, "TTYS", tmp_path)
    (hardware := tmp_path / "ttyUSB90/device").mkdir(parents=True)
    (hardware / "driver").symlink_to("../drivers/ftdi_sio")
    ports = json.loads(CliRunner().invoke(cli.ttyhost, ["ports", "--json"]).stdout)
    port = {"device": "/dev/ttyUSB90", "driver": "ftdi_sio", "slowest_baud": 184, "held_by": None}
    assert_holds(ports, [port])
