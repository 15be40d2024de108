"""`verify` against a host that clears the screen and redraws it."""

import json

from tests.support.command import Daemon, run


def test_the_report_names_home_and_the_remedy(tmp_path):
    daemon = Daemon("--pty", "--cps", 0, "--terminal", "vt100", "--home")
    try:
        done = run("verify", daemon.addresses[0], "--json", tmp_path / "report")
    finally:
        daemon.stop()
    text, report = done.stdout.decode(), json.loads((tmp_path / "report").read_text())
    assert text.startswith("Mismatch: ")
    assert "start it without --home" in text
    assert (done.returncode, report["result"]) == (1, "mismatch")
    assert report["failure"]["redraws"]
