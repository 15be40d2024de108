"""The 4004: ordinary code, a whole reply, and MAME doing the same."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.processes import PROMPT, bench, one_core, open_line, read_until, server
from benchmarks.rows import Figure, Row
from benchmarks.thinking import thinking_times
from ttyhost.frames import Frame
from ttyhost.mcs4.asm import assemble
from ttyhost.mcs4.boards import load_board
from ttyhost.mcs4.loading import FIRMWARE
from ttyhost.mcs4.machine import Machine
from ttyhost.mcs4.translator import Rom

REPEATS = 9
BOARD = load_board("intellec4")
ORDINARY_CODE = Path(__file__).with_name("fibonacci.asm")
MAME = shutil.which("mame") or shutil.which("mame", path="/usr/games")
REAL_CPS = 10  # a real board's replies are a little slower, since it also thinks


def measure() -> Iterator[Row]:
    thinking = max(cycles for *_, cycles in thinking_times()) / BOARD.cycle_rate
    yield Row("Firmware's thinking, worst move", Figure.of([thinking], "ms", 1e3), ("<=", 25))
    with one_core():
        yield Row("4004, code with no delay loops", _ordinary_code(), (">=", 100))
        with server("-m", "ttyhost", "serve", "--backend", "4004", "--cps", "0") as daemon:
            ours = _reply_speed(daemon.addresses[0], 100)
        yield Row("4004, a whole reply", ours, (">=", 1000))
        yield Row("4004, a whole reply, against MAME", ours, (">=", 20), "MAME", _on_mame())
        yield from _watched_tours()


def _watched_tours() -> Iterator[Row]:
    def seconds(*options: str) -> float:
        start = time.perf_counter()
        command = [sys.executable, "-m", "ttyhost", "verify", "--backend=4004", *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    repeats = [(seconds(), seconds("--coverage", os.devnull), seconds("--margins")) for _ in "abc"]
    plain, covered, margins = (Figure.of(column, "s") for column in zip(*repeats, strict=True))
    yield Row("The game's tour, with --coverage", covered, ("<=", 2), "the plain run", plain)
    yield Row("The game's tour, with --margins", margins, ("<=", 10), "the plain run", plain)


def _ordinary_code() -> Figure:
    machine = Machine(Rom(assemble(ORDINARY_CODE, {}).image), BOARD, 110, Frame(8, "N", 2))
    speeds = []
    for _ in range(1 + REPEATS):
        start = time.perf_counter()
        machine.run(int(20 * BOARD.cycle_rate))
        speeds.append(20 / (time.perf_counter() - start))
    return Figure.of(speeds[1:], "x real time")


def _reply_speed(address: str, count: int) -> Figure:
    runs = [bench(address, f"--count={count}") for _ in range(3)]
    return Figure.of([run["characters_per_second"] / REAL_CPS for run in runs], "x real time")


def _on_mame() -> Figure | None:
    """As docs/workbench.md does it."""
    if not MAME or not shutil.which("socat"):
        return None
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(*command: str) -> subprocess.Popen[bytes]:
            nowhere = subprocess.DEVNULL
            process = subprocess.Popen(command, cwd=folder, stdout=nowhere, stderr=nowhere)
            stack.enter_context(process)
            stack.callback(process.kill)  # with no window, MAME ignores anything gentler
            return process

        image = assemble(FIRMWARE, {}).image.ljust(1024, b"\0")
        (proms := folder / "intlc44").mkdir()
        for n in range(4):
            (proms / f"mon_4-{n}00-v_2.1.a{n + 1}").write_bytes(image[256 * n : 256 * (n + 1)])
        socat = start("socat", "pty,link=wire,rawer", "unix-listen:line")
        while not (folder / "line").exists() and socat.poll() is None:
            time.sleep(0.05)
        options = "-rompath . -video none -sound none -tty null_modem -bitbanger domain.line"
        start(MAME, "intlc44", "-noreadconfig", "-nothrottle", *options.split())
        wire = str(folder / "wire")
        read_until(line := open_line(wire), PROMPT)
        os.close(line)
        return _reply_speed(wire, 9)
