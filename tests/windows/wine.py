"""Windows Python under Wine, as `scripts/test-windows` has set it up."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.command import PATIENCE, Daemon, errors_in
from tests.support.records import ROOT

HOME = Path(os.environ.get("WINDOWS_PYTHON", ""))


def on_drive_z(path):
    return "Z:" + str(path).replace("/", "\\")


PYTHON = [
    "env", "-u", "PYTHONDONTWRITEBYTECODE",
    "-u", "TTYHOST_TESTS_NEED",  # tests that need Linux's programs are run on Linux
    f"PYTHONPATH={on_drive_z(ROOT)};{on_drive_z(HOME / 'site')}",
    f"PYTHONPYCACHEPREFIX={on_drive_z(HOME / 'compiled')}",
    str(ROOT.parent / "shared/windows/python"),
]  # fmt: skip
TTYHOST = [*PYTHON, "-m", "ttyhost"]


def words(arguments):
    return [on_drive_z(word) if isinstance(word, Path) else str(word) for word in arguments]


def python(*arguments, keys=b"", status=0, cwd=None):
    command = [*PYTHON, *words(arguments)]
    done = subprocess.run(command, input=keys, capture_output=True, cwd=cwd)
    assert done.returncode == status, (done.stdout + done.stderr).decode(errors="replace")
    assert not errors_in(done.stderr.decode(errors="replace"))
    return done


def ttyhost(*arguments, **settings):
    return python("-m", "ttyhost", *arguments, **settings)


def refusal(*arguments, status):
    [line] = ttyhost(*arguments, status=status).stderr.decode().splitlines()
    return line


@contextmanager
def running(*arguments, **streams):
    """A command that must then end well at Ctrl-C, which is what Wine makes of SIGINT."""
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
    with subprocess.Popen([*TTYHOST, *words(arguments)], **streams) as process:
        try:
            yield process
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()


class WindowsDaemon(Daemon):
    # Wine will not start with a plain file as stderr.
    command = ("bash", "-c", 'exec "$@" </dev/null 2> >(cat >&2)', "-", *TTYHOST)

    def __init__(self, *arguments, lines=1):
        super().__init__(*words(arguments), lines=lines)


@contextmanager
def as_com_port(path, numbers=range(20, 256)):
    """Wire a pty to a port that no other test has, and give its name."""
    for number in numbers:
        link = HOME / f"wine/dosdevices/com{number}"
        try:
            link.symlink_to(path)
        except FileExistsError:
            continue
        try:
            yield link.name.upper()
        finally:
            link.unlink()
        return
