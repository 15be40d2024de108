"""Runs the user's command that starts a board over, as by a relay."""

import asyncio
import os
import signal
import subprocess
import sys

from ttyhost.errors import TtyhostError, quoted

LONGEST_COMMAND = 30.0  # seconds
_GLANCE = 0.01


class ResetError(TtyhostError):
    def __init__(self, command: str, trouble: str) -> None:
        super().__init__(f"--device-reset-command {quoted(command)} {trouble}; try it in a shell")


async def run_reset_command(command: str) -> None:
    """What it prints goes to stderr, out of the way of a report."""
    process = subprocess.Popen(
        command, shell=True, stdin=subprocess.DEVNULL, stdout=2, start_new_session=True
    )
    try:
        async with asyncio.timeout(LONGEST_COMMAND):
            while process.poll() is None:  # not every system's loop can wait for a child
                await asyncio.sleep(_GLANCE)
    except TimeoutError:
        raise ResetError(command, f"did not end within {LONGEST_COMMAND:g} seconds") from None
    finally:
        if process.returncode is None:
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)  # the shell's children too
            process.wait()
    if process.returncode:
        raise ResetError(command, f"failed with status {process.returncode}")
