"""What a time-sharing system added at BASIC's prompt: SAVE, LOAD, CATALOG, HELP and BYE."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ttyhost.backends.base import SharedResource
from ttyhost.disk import DiskWriter
from ttyhost.errors import TtyhostError
from ttyhost.tasks import in_thread
from ttyhost.tinybasic import library
from ttyhost.tinybasic.machine import stop_text
from ttyhost.tinybasic.program import Program, Stop

MOST_ERRANDS = 1000  # that wait for the disk
CLOSE_TIMEOUT = 5.0  # seconds

COMMAND = re.compile(r"(?i) *(?:(SAVE|LOAD) *(.*?)|(CATALOG|HELP|BYE)) *")

_COMMANDS = """\
A LINE WITH A NUMBER IS KEPT, AS IN 10 PRINT 22/7
STATEMENTS: LET PRINT INPUT IF GOTO GOSUB RETURN END REM
COMMANDS: RUN, LIST, CLEAR, SAVE NAME, LOAD NAME, CATALOG, BYE"""
_BAD_NAME = (
    "GIVE A NAME OF UP TO 12 LETTERS AND DIGITS, AS IN {} GAME2. A FEW, SUCH AS CON, ARE TAKEN."
)
_KEPT = "YOUR PROGRAM IS STILL IN MEMORY."


class Answer(NamedTuple):
    words: str
    notice: str = ""  # for the log, since a visitor is shown no path
    program: Program | None = None  # in place of the visitor's
    is_saved: bool | None = None


Errand = Callable[[], Answer]


def help_on(stop: tuple[Stop, int] | None) -> Answer:
    if not stop:
        return Answer(_COMMANDS)
    meaning = f"{stop_text(*stop)} means: {stop[0].meaning}."
    return Answer(f"{meaning.upper()}\nTYPE HELP AGAIN FOR THE COMMANDS.")


def errand_for(command: str, name: str, folder: Path | None, program: Program) -> Errand | Answer:
    """An errand waits for the disk."""
    name = name.removeprefix('"').removesuffix('"').upper()
    if command == "CATALOG":
        return partial(_catalog, folder)
    if command == "SAVE" and not folder:
        return Answer(f"NOT SAVED: THIS LINE HAS NO LIBRARY. {_KEPT}", "SAVE needs --library")
    if not library.NAME.fullmatch(name):
        return Answer(_BAD_NAME.format(command))
    if command == "LOAD":
        return partial(_load, folder, name)
    if not program.lines:
        return Answer("THERE IS NO PROGRAM TO SAVE.")
    assert folder
    return partial(_save, folder, name, program.copy())


def _catalog(folder: Path | None) -> Answer:
    rows = [f"BUILT IN: {' '.join(library.built_in())}".upper()]
    try:
        if folder:
            rows.insert(
                0, f"LIBRARY: {' '.join(sorted(library.catalog(folder))) or 'EMPTY'}".upper()
            )
    except OSError as error:
        return Answer("\n".join(["THE LIBRARY CANNOT BE READ.", *rows]), str(error))
    return Answer("\n".join(rows))


def _load(folder: Path | None, name: str) -> Answer:
    try:
        paths = library.built_in() | (library.catalog(folder) if folder else {})
        if not (path := paths.get(name.lower())):
            return Answer(f"THERE IS NO {name}. CATALOG LISTS THE PROGRAMS.")
        program, note = library.read_program(path)
    except (OSError, TtyhostError) as error:
        return Answer(f"{name} CANNOT BE READ. {_KEPT}", str(error))
    return Answer(f"{name} IS LOADED.", note and f"{path}: {note}", program)


def _save(folder: Path, name: str, program: Program) -> Answer:
    try:
        return Answer(
            f"{name} IS SAVED.", f"saved {library.save(folder, name, program)}", is_saved=True
        )
    except library.FullError as error:
        cause, notice = "the library is full", str(error)
    except OSError as error:
        cause = error.strerror or "the disk has failed"
        notice = f"cannot save in {folder}: {cause}"
    return Answer(f"NOT SAVED: {cause.upper()}. {_KEPT}", notice, is_saved=False)


class Errands(SharedResource):
    """Runs them away from the event loop. There is no thread until the first."""

    _writer: DiskWriter[Callable[[], None]] | None = None
    _failure = ""  # of the last SAVE

    def troubles(self) -> list[str]:
        slowness = self._writer.trouble()[0] if self._writer else None
        return list(filter(None, [self._failure, slowness]))

    def reloaded(self) -> None:
        self._failure = ""

    def start(self, errand: Errand, done: Callable[[Answer], None]) -> None:
        loop = asyncio.get_running_loop()

        def job() -> None:
            answer = errand()
            if answer.is_saved is not None:
                self._failure = "" if answer.is_saved else answer.notice
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(done, answer)

        if not self._writer:
            failure = "BASIC's library is failing"
            self._writer = DiskWriter(_run_each, MOST_ERRANDS, failure=failure, gather=0)
        if not self._writer.put(job):
            loop.call_soon(done, Answer(f"THE DISK IS BUSY. TRY AGAIN. {_KEPT}"))

    async def close(self) -> None:
        if writer := self._writer:
            self._writer = None
            await in_thread(lambda: writer.close(CLOSE_TIMEOUT))


def _run_each(jobs: list[Callable[[], None]]) -> None:
    while jobs:
        jobs.pop(0)()
