"""The `ttyhost` command: options and messages, and no logic."""

import io
import os
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import NoReturn

import click

from ttyhost.errors import MultipleError, TtyhostError, UsageError, fitted
from ttyhost.keys import escaped
from ttyhost.options import guess, name_of

# By who needs them: each command, and its module, which is imported only for that command.
_GROUPS = {
    "To play": {"play": "serve", "serve": "serve", "analyze": "analyze"},
    "For a teletype or a terminal": {"ports": "hil", "linetest": "hil", "bench": "bench"},
    "For an exhibit": {
        "status": "control", "watch": "control", "reload": "control", "report": "report",
    },
    "For a 4004 board": {
        "rom": "asm", "verify": "verify", "asm": "asm", "debug": "debug", "disasm": "asm",
    },
    "At the shell": {"help": "", "completion": ""},
}  # fmt: skip
_MODULES = {name: module for group in _GROUPS.values() for name, module in group.items()}


class _Commands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        command: click.Command = getattr(import_module(f".{_MODULES[name]}", __name__), name)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


class _Grouped(click.Group):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _GROUPS.items():
            with formatter.section(title):
                summaries = (self.commands[name].get_short_help_str(100) for name in names)
                formatter.write_dl(list(zip(map("{:10}".format, names), summaries, strict=True)))
        click.Command.format_options(self, ctx, formatter)


@click.group(
    cls=_Grouped,
    commands=_Commands(),
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="ttyhost", message="ttyhost %(version)s")
@click.pass_context
def ttyhost(context: click.Context) -> None:
    """Tom Pittman's tic-tac-toe, served to teletypes, terminals and ptys.

    Try `ttyhost play` for a game here and now, or `ttyhost serve` for one on a line.
    """
    if not context.invoked_subcommand:
        click.echo(context.get_help(), err=True)
        context.exit(2)


def main() -> NoReturn:
    """Run the command. Each error is one line on stderr."""
    _fill_standard_descriptors()
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding != "utf-8":
        sys.stdout.reconfigure(errors="backslashreplace")  # a name or a source may be in any script
    try:
        sys.exit(ttyhost.main(prog_name="ttyhost", standalone_mode=False))
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "ttyhost"
        _fail(f"{_explain(error)} (see `{command} --help`)", status=2)
    except MultipleError as error:
        _fail(*map(str, error.errors))
    except TtyhostError as error:
        _fail(str(error), status=2 if isinstance(error, UsageError) else 1)
    except click.Abort:
        _fail("interrupted")
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fill_standard_descriptors() -> None:
    """If stdin, stdout or stderr is closed, the next socket or port opened would take its place."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)


def _explain(error: click.UsageError) -> str:
    if not isinstance(error, click.NoSuchOption) or not error.ctx:
        return error.format_message().removesuffix(".")
    parameters = error.ctx.command.get_params(error.ctx)
    long_flags = [flag for each in parameters for flag in each.opts if flag[:2] == "--"]
    flags = {name_of(flag[2:]): flag for flag in long_flags}
    name = name_of(error.option_name.lstrip("-"))
    hint = guess(name, flags, flags.__getitem__)
    meant = "device" if name == "port" else name
    if any(isinstance(each, click.Argument) and each.name == meant for each in parameters):
        hint = f"give the {meant} by itself"
    return f"there is no option {error.option_name}" + (f"; {hint}" if hint else "")


def _fail(*messages: str, status: int = 1) -> NoReturn:
    for message in messages:
        click.echo(f"ttyhost: {escaped(fitted(message))}", err=True)
    sys.exit(status)


@click.command()
@click.argument("command", required=False)
def help(command: str | None) -> None:
    """Show this list, or all about one command."""
    ttyhost.main([*filter(None, [command]), "--help"], "ttyhost", standalone_mode=False)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a script that lets Tab complete commands and options.

    Put the line for your shell in its start-up file:

    \b
      eval "$(ttyhost completion bash)"
      eval "$(ttyhost completion zsh)"
      ttyhost completion fish | source
    """
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script
    click.echo(script(context.find_root().command, {}, "ttyhost", "_TTYHOST_COMPLETE").source())
