"""`ttyhost serve` and `ttyhost play`: a host, and the process around it."""

import gc
import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from ttyhost import backends
from ttyhost.cli.logs import BackgroundWriter, logging_to_stderr
from ttyhost.cli.options import Sectioned, given, run_until_signalled
from ttyhost.config.settings import LINE_OPTIONS, DaemonOptions, Settings
from ttyhost.daemon.check import check as check_plans
from ttyhost.daemon.control import under_control
from ttyhost.daemon.host import Host
from ttyhost.errors import TtyhostError, UsageError
from ttyhost.lines.base import Line, LineOptions
from ttyhost.lines.options import LINE_KINDS
from ttyhost.options import FILE, FLAG, Option, Values, declared
from ttyhost.system import console, process
from ttyhost.system.common import feed_watchdog, notify
from ttyhost.terminals.wiring import TerminalOptions

log = logging.getLogger(__name__)

_YOUNG, _MIDDLE, _OLD = gc.get_threshold()

_COMMAND_ONLY = {
    "config": Option(FILE, "Read settings from this TOML file. Options given here win."),
    "check": Option(
        FLAG, "Check the settings, run each program to its first prompt, and open no line."
    ),
}
_PLAY_ONLY = {
    "panel": Option(FLAG, "Show O's reasons, the machine and the wire beside the paper."),
    "record": Option(FILE, "Write the sitting here as a script, for `verify --script`."),
    "force": Option(FLAG, "Let --record replace a file."),
    "config": Option(FILE, "Play the menu in this file, or else its first line's game."),
}
_PLAY_SECTIONS = {**backends.SECTIONS, "The terminal": declared(TerminalOptions)}
_PLAY_SECTIONS["An exhibit"] = _PLAY_SECTIONS["An exhibit"] | {"welcome": LINE_OPTIONS["welcome"]}
_SERVE_SECTIONS = {
    "Where to serve": {kind: LINE_OPTIONS[kind] for kind in LINE_KINDS},
    "The terminal": declared(TerminalOptions),
    **_PLAY_SECTIONS,
    "An exhibit": _PLAY_SECTIONS["An exhibit"] | {"no_type_ahead": LINE_OPTIONS["no_type_ahead"]},
    "Running unattended": _COMMAND_ONLY | declared(DaemonOptions, LineOptions),
    "Ports and ptys": LINE_OPTIONS,
}


@click.command(cls=Sectioned, sections=_SERVE_SECTIONS, context_settings={"allow_extra_args": True})
def serve(check: bool | None, **values: Any) -> None:
    """Serve the game on ptys, serial ports and sockets.

    Lines may be repeated and mixed; with none named, one pty is served, or on Windows telnet.
    Each line's address is printed on stdout when it is ready.

    \b
      ttyhost serve                                 # a pty, for `screen`
      ttyhost serve --port /dev/ttyUSB0             # a Teletype Model 33
      ttyhost serve --port /dev/ttyS0 --terminal vt100 --home
      ttyhost serve --telnet 2323 --cps 30          # callers, at 300 baud
      ttyhost serve --backend 4004                  # the emulated 4004
      ttyhost serve --config /etc/ttyhost.toml      # an exhibit
    """
    for word in click.get_current_context().args:
        option = "--config" if word.endswith(".toml") else "--port"
        raise UsageError(f"an option must say what {word} is, as in: serve {option} {word}")
    with logging_to_stderr(logging.WARNING), closing(BackgroundWriter(1)) as stdout:
        with _as_wrong_usage(check or values["config"]):
            settings = Settings.from_command(given(values))
            _adjust_process(settings)
            host = Host(settings, on_ready=partial(_announce, stdout), on_reload=_adjust_process)
        if check:
            click.echo(check_plans(settings, host.first_plans), err=True)
            return
        gc.freeze()  # no collection need look at the modules and the ROMs again
        process.raise_descriptor_limit()
        run_until_signalled(_serve_for_ever(host, settings))


@click.command(
    cls=Sectioned, sections={"The game": {}, "Playing here": _PLAY_ONLY} | _PLAY_SECTIONS
)
def play(panel: bool | None, record: Path | None, force: bool | None, **values: Any) -> None:
    """Play in this terminal, or over stdin and stdout.

    Type a square's number and Enter. Ctrl-D quits.

    \b
      ttyhost play
      ttyhost play --panel --backend 4004
      printf '1\\n9\\n3\\n2\\n' | ttyhost play --cps 0
    """
    from ttyhost.daemon.console import plan_console, serve_console

    with ExitStack() as stack:
        screen = None
        if panel:
            from ttyhost.cli.panel import Screen  # rich is slow to import

            screen = Screen(needs_keyboard=True)
            stack.enter_context(screen.holding_warnings())
        stack.enter_context(logging_to_stderr(logging.WARNING, beside_a_game=True))
        plan = plan_console(given(values))
        config = plan.config
        if record:
            from ttyhost.cli.scripts import recording

            config = stack.enter_context(
                recording(record, plan, values["config"], force=bool(force))
            )
        if not panel and console.is_terminal(0) and console.is_terminal(2):
            hurry = " To hurry it, start with --cps 0." if config.wiring.cps else ""
            click.echo(f"(Ctrl-D quits.{hurry})", err=True)
        run_until_signalled(serve_console(config, screen), few_descriptors=True)


async def _serve_for_ever(host: Host, settings: Settings) -> None:
    async with under_control(host, settings.options.control):
        notify("READY=1")
        try:
            await feed_watchdog()
        finally:
            notify("STOPPING=1")


@contextmanager
def _as_wrong_usage(is_wanted: object) -> Iterator[None]:
    """A service manager can then tell wrong settings, which no restart will mend, by status 2."""
    try:
        yield
    except (TtyhostError, OSError) as error:
        if is_wanted:
            raise UsageError(str(error)) from error
        raise


def _announce(stdout: BackgroundWriter, line: Line) -> None:
    stdout.write(f"{line.title}\n")
    if line.client_command:
        log.info("To play, type in another terminal: %s", line.client_command)


def _adjust_process(settings: Settings) -> None:
    # A full collection stalls every line, by 20 µs for each visitor. So it is made rare enough that
    # a full house can arrive without one, and no rarer: the control socket's clients leave cycles.
    gc.set_threshold(_YOUNG, _MIDDLE, max(_OLD, settings.options.max_sessions // 50))
    level = _log_level(settings.overrides) or _log_level(settings.defaults) or logging.INFO
    logging.getLogger("ttyhost").setLevel(level)


def _log_level(values: Values) -> int | None:
    if values.get("verbose"):
        return logging.DEBUG
    return logging.WARNING if values.get("quiet") else None
