"""The installed `ttyhost` command, and visitors who reach it from outside."""

import io
import logging
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import pytest
from pexpect.fdpexpect import fdspawn

from tests.support.needs import lacking
from tests.support.records import shared
from tests.support.reference import PROMPT, paper_of
from ttyhost.cli import main

TTYHOST = str(Path(sys.executable).with_name("ttyhost"))
COMMAND = [TTYHOST] if os.name == "posix" else [sys.executable, "-m", "ttyhost"]
PATIENCE = 20
ORDINARY_USER = 1  # "daemon", since screen lets "nobody" do nothing


def program(name):
    search = f"{os.environ['PATH']}:/usr/games:/usr/sbin"
    return shutil.which(name, path=search) or lacking("programs", f"{name} is not installed")


def as_ordinary_user():
    """A command prefix that sheds root, which sees no permission or exclusive-open faults.

    It keeps the right to read files, since the checkout may be in root's home.
    """
    if os.geteuid():
        return []
    capabilities = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    identity = [f"--reuid={ORDINARY_USER}", f"--regid={ORDINARY_USER}", "--clear-groups"]
    return [program("setpriv"), *identity, *capabilities]


def errors_in(log):
    return re.findall(r"^Traceback.*|.* ERROR: .*|^wine: Unhandled.*", log, re.MULTILINE)


def run(*arguments, keys=b"", prefix=(), patience=150):
    command = [*prefix, *COMMAND, *map(str, arguments)]
    done = subprocess.run(command, input=keys, capture_output=True, timeout=patience)
    assert not errors_in(done.stderr.decode(errors="replace"))
    return done


def refusal(*arguments, status, prefix=()):
    """The one line with which the command refuses these arguments."""
    done = run(*arguments, prefix=prefix)
    assert (done.returncode, done.stdout) == (status, b""), done.stderr
    [line] = done.stderr.decode().splitlines()
    return line


def quick_refusal(*arguments, status):
    """The same with no new process, for the long tables of what is refused before anything runs."""
    with (
        mock.patch("sys.argv", ["ttyhost", *map(str, arguments)]),
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
        pytest.raises(SystemExit) as ending,
    ):
        main()
    logging.getLogger("ttyhost").setLevel(logging.NOTSET)
    assert (ending.value.code, stdout.getvalue()) == (status, ""), stderr.getvalue()
    [line] = stderr.getvalue().splitlines()
    return line


def wait_until(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


@contextmanager
def on_mame(image, prefix=()):
    """Runs an image on MAME's Intellec 4, and gives the path of its teletype's pty."""
    program("mame")
    command = [*prefix, shared("mcs4/intellec4"), image, "--fast"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as mame:
        try:
            yield mame.stdout.readline().strip()
        finally:
            mame.terminate()
            mame.wait(PATIENCE)


class Daemon:
    command = COMMAND

    def __init__(self, *arguments, prefix=(), lines=1):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115 - closed by stop
        self.process = subprocess.Popen(
            [*prefix, *self.command, "serve", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        self.lines = [self.process.stdout.readline().rstrip("\n") for _ in range(lines)]
        assert all(self.lines), self.log
        self.addresses = [line.partition(" ")[2] for line in self.lines]

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def await_log(self, text, times=1):
        wait_until(lambda: self.log.count(text) >= times)

    def status(self, field):
        text = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"^{field}:\s*(\d+)", text, re.MULTILINE)[1])

    def is_asleep(self, seconds=0.3):
        """Whether it goes a while without running at all."""
        before = self.status("voluntary_ctxt_switches"), self.status("nonvoluntary_ctxt_switches")
        time.sleep(seconds)
        after = self.status("voluntary_ctxt_switches"), self.status("nonvoluntary_ctxt_switches")
        return (
            before == after and "(sleeping)" in Path(f"/proc/{self.process.pid}/status").read_text()
        )

    def stop(self):
        self.process.terminate()
        try:
            self.process.communicate(timeout=PATIENCE)
        finally:
            self.process.kill()
        with self._log:
            return self.log


class Visitor(fdspawn):
    """pexpect on a pty's path, a HOST:PORT, or a descriptor."""

    def __init__(self, where):
        if isinstance(where, int):
            descriptor = where
        elif str(where).startswith("/"):
            descriptor = os.open(where, os.O_RDWR | os.O_NOCTTY)
        else:
            descriptor = connect(where).detach()
        super().__init__(descriptor, timeout=PATIENCE)

    def until(self, text=PROMPT):
        """The paper up to and including `text`."""
        self.expect_exact(text)
        return paper_of(self.before + self.after)

    def play(self, *entries):
        paper = ""
        for entry in entries:
            self.send(f"{entry}\r")
            paper += self.until()
        return paper


def paper_until(tty, text=PROMPT):
    """The same as `Visitor.until`, for what the `teletype` fixture gives."""
    tty.expect_exact(text)
    return paper_of((tty.before + tty.after).encode("latin-1"))


def connect(address):
    host, _, port = address.rpartition(":")
    return socket.create_connection((host, int(port)))
