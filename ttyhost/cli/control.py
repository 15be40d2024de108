"""`ttyhost status`, `reload` and `watch`: the commands that speak to a running daemon."""

import json
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from io import BufferedReader
from pathlib import Path
from textwrap import fill
from typing import Any

import click

from ttyhost.cli.options import flags, in_columns, run_until_signalled, write_all
from ttyhost.errors import TtyhostError, UsageError
from ttyhost.keys import escaped
from ttyhost.options import FILE, FLAG, Option
from ttyhost.panel import MachineView, Scene
from ttyhost.system import channel

_CONTROL = {"control": Option(FILE, "The daemon's control socket. [default: the usual place]")}
_PATIENCE = {"status": 10, "watch": 10, "panel": 10, "reload": 60}  # seconds

_HEADINGS = (
    "NAME", "LINE", "BACKEND", "STATE", "PLAYS", "PLAYERS", "VISITS", "NOW", "X/O/DRAW",
    "FAULTS", "LATE MS", "LAST KEY",
)  # fmt: skip

_STATUS = {
    "check": Option(
        FLAG, "Print one line. Exit with 1 if a line or a board is down, or has a trouble."
    ),
    "json": Option(FLAG, "Print JSON."),
}


class _ForbiddenError(TtyhostError):
    """Waiting for the daemon would not help."""


@click.command(params=flags(_STATUS | _CONTROL))
def status(control: Path | None, check: bool | None, **values: bool) -> None:
    """Show each line of the running daemon. The exit status is 1 if none answers."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    with _asking(control, "status", may_guess=not check) as (reply, _):
        try:
            is_well, verdict = _health(reply["lines"])
            table = _table(reply["lines"], width)
        except KeyError:
            raise TtyhostError("the daemon is of another release of ttyhost; restart it") from None
    click.echo(json.dumps(reply) if values["json"] else verdict if check else table)
    sys.exit(1 if check and not is_well else 0)


@click.command(params=flags(_CONTROL))
def reload(control: Path | None) -> None:
    """Have the running daemon read its settings file again.

    A line whose settings and files have not changed keeps its games. A bad file changes nothing,
    and the exit status is 2. It is 1 if a line would not open.
    """
    with _asking(control, "reload", may_guess=False) as (reply, _):
        click.echo("\n".join(map(escaped, reply["report"])))
    if not reply["is_whole"]:
        raise TtyhostError("a line would not open; mend that, and reload again")


_WATCH = {
    "panel": Option(FLAG, "Fill the screen with the panel, and wait for a daemon that is away.")
}


@click.command(params=[click.Argument(["name"]), *flags(_WATCH | _CONTROL)])
def watch(name: str, control: Path | None, panel: bool | None) -> None:
    """Print a line's paper as it goes out, until Ctrl-C.

    NAME is as `ttyhost status` shows it. On the network, this follows the newest visitor.
    """
    if panel:
        from ttyhost.cli.panel import Screen, watch_on  # rich is slow to import

        screen = Screen(needs_keyboard=False)
        run_until_signalled(watch_on(screen, _scenes(name, control)), few_descriptors=True)
        return
    with suppress(KeyboardInterrupt, BrokenPipeError):
        with _asking(control, "watch", name=name) as (_, paper):
            click.echo(f"Watching {name}. Ctrl-C ends it.", err=True)
            while text := paper.read1():
                write_all(sys.stdout.fileno(), text)
        raise TtyhostError(f"the watch has ended: {name} was closed, or this fell too far behind")


def _scenes(name: str, control: Path | None) -> Iterator[Scene]:
    """For ever, once a daemon has known the name."""
    is_known = False
    while True:
        try:
            with _asking(control, "panel", may_guess=False, name=name) as (_, stream):
                is_known = True
                for reply in map(json.loads, stream):
                    view, *rest = reply["scene"]
                    yield Scene(MachineView(*view), *rest)
        except TtyhostError as error:
            if isinstance(error, UsageError | _ForbiddenError) and not is_known:
                raise
        except (OSError, ValueError, KeyError):  # it has gone, or its line has
            pass
        yield Scene(paper="BACK SOON.\n")
        time.sleep(1)


@contextmanager
def _asking(
    path: Path | None, command: str, *, may_guess: bool = True, **more: str
) -> Iterator[tuple[Any, BufferedReader]]:
    """The reply, and whatever follows it."""
    if not path:
        if not (paths := channel.find()):
            remedy = "start `ttyhost serve`, or give its --control"
            if folder := channel.out_of_reach():
                remedy = f"you may not look in {folder}, so {channel.IF_FORBIDDEN}; or {remedy}"
            raise (_ForbiddenError if folder else TtyhostError)(f"no daemon answers; {remedy}")
        path, *others = paths
        if others and not may_guess:
            names = ", ".join(map(str, paths))
            raise UsageError(
                f"{len(paths)} daemons are running; give --control with one of {names}"
            )
        if others:
            names = ", ".join(map(str, others))
            click.echo(
                f"Asking the daemon at {path}. For another, give --control: {names}", err=True
            )
    try:
        with channel.connect(path) as connection:
            connection.settimeout(_PATIENCE[command])
            connection.sendall(json.dumps({"command": command, **more}).encode() + b"\n")
            stream = connection.makefile("rb")
            reply = json.loads(stream.readline())
            connection.settimeout(None)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it gave no answer"
        is_forbidden = isinstance(error, PermissionError)
        remedy = channel.IF_FORBIDDEN if is_forbidden else "check that it is running"
        kind = _ForbiddenError if is_forbidden else TtyhostError
        raise kind(f"no daemon answers at {path}: {cause}; {remedy}") from error
    with stream:
        if "error" in reply:
            raise (UsageError if reply.get("is_usage") else TtyhostError)(reply["error"])
        yield reply, stream


def _boards(lines: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {board["device"]: board for line in lines for board in line["boards"]}


def _health(lines: list[dict[str, Any]]) -> tuple[bool, str]:
    """A monitor reads only the exit status, so records that are being lost must fail it too."""
    boards = _boards(lines)
    things = {line["name"]: line for line in lines}
    things |= {f"the board at {device}": board for device, board in boards.items()}
    down = [f"{name} is {each['state']}" for name, each in things.items() if each["state"] != "up"]
    troubles = dict.fromkeys(trouble for line in lines for trouble in line["troubles"])
    state = "DOWN" if down else "TROUBLE" if troubles else "UP"
    parts = [*down, *troubles, f"lines: {len(lines)}", f"boards: {len(boards)}"]
    return state == "UP", escaped(f"{state}: {'; '.join(parts)}")


def _table(lines: list[dict[str, Any]], width: int) -> str:
    rows = list(_folded([list(_HEADINGS), *map(_row, lines)], width))
    for line in lines:
        rows += [escaped(f"{line['name']}: {trouble}") for trouble in line["troubles"]]
    for device, board in _boards(lines).items():
        state = f"The board at {escaped(device)} is {board['state']}; queue: {board['queue']}"
        counts = "; mismatches: {mismatches}; games checked: {checked}, unchecked: {unchecked}"
        rows += ["", state + ("" if board["mismatches"] is None else counts.format(**board))]
    return "\n".join(
        fill(row, width, subsequent_indent="  ", break_on_hyphens=False) for row in rows
    )


def _folded(rows: list[list[str]], width: int) -> Iterator[str]:
    """The columns that do not fit go in another table below, which has the names again."""
    for count in range(len(rows[0]), 1, -1):
        table = list(in_columns([row[:count] for row in rows]))
        if max(map(len, table)) <= width:
            break
    yield from table
    if count < len(rows[0]):
        yield ""
        yield from _folded([[row[0], *row[count:]] for row in rows], width)


def _row(line: dict[str, Any]) -> list[str]:
    since, late = datetime.fromisoformat(line["since"]), line["late_ms"]
    cells = [
        line["name"],
        f"{line['kind']} {line['address']}",
        line["backend"],
        f"{line['state']} since {since:%Y-%m-%d %H:%M}",
        line["plays"],
        line["players"],
        line["visits"],
        line["visitors"],
        "{X}/{O}/{draw}".format(**line["games"]),
        line["faults"],
        "{p99} (worst {worst})".format(**late) if late else "-",
        (line["last_key"] or "-")[:16].replace("T", " "),
    ]
    return [escaped(str(cell)) for cell in cells]
