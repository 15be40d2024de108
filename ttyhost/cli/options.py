"""What the commands share: flags made from the options' declarations, an event loop, and output."""

import asyncio
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import click

from ttyhost.errors import UsageError
from ttyhost.lines.options import LINE_KINDS
from ttyhost.options import FILE, FLAG, Kind, Option, flag
from ttyhost.system import console, process


class Parsed(click.ParamType):  # type: ignore[type-arg]  # generic only in the newest click
    def __init__(self, kind: Kind) -> None:
        self.name = kind.metavar
        self._kind = kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        flags = [name for each in ctx.command.params for name in each.opts] if ctx else []
        if (word := str(value).partition("=")[0]).startswith("-") and word in flags:
            self.fail(f"it needs a value, and {word} is another option", param, ctx)
        try:
            return self._kind.parse(str(value))
        except ValueError as error:
            self.fail(str(error), param, ctx)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        from click.shell_completion import CompletionItem

        # A shell takes either words or its own list of files, and not both.
        words = [CompletionItem(name) for name in self._kind.names if name.startswith(incomplete)]
        return words or [CompletionItem(incomplete, type="file")] * self._kind.is_path


class Sectioned(click.Command):
    """A command with so many options that its help lists them by task.

    An option that is in several sections is listed in the first.
    """

    def __init__(
        self, name: str, *, sections: Mapping[str, Mapping[str, Option]], **settings: Any
    ) -> None:
        self.sections: dict[str, list[click.Parameter]] = {}
        listed: set[str] = set()
        for title, options in sections.items():
            self.sections[title] = [
                _flag(n, each) for n, each in options.items() if n not in listed
            ]
            listed |= options.keys()
        settings["params"] += [each for section in self.sections.values() for each in section]
        super().__init__(name, **settings)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in (self.sections | {"Help": self.get_params(ctx)[-1:]}).items():
            with formatter.section(title):
                rows = [row for each in section if (row := each.get_help_record(ctx))]
                formatter.write_dl(rows, col_max=24)


image_output = click.option(
    "-o",
    "--output",
    type=Parsed(FILE),
    metavar="IMAGE",
    required=True,
    help="The image to write: .bin for binary, .hex for Intel HEX, .bnpf for paper tape.",
)


def flags(options: Mapping[str, Option]) -> list[click.Parameter]:
    """None has a default here: one that was not given is absent, and its declaration decides."""
    return [_flag(name, option) for name, option in options.items()]


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Only the options that the user gave."""
    return {name: value for name, value in values.items() if value is not None and value != ()}


def parse_words(words: Sequence[object], params: Sequence[click.Parameter]) -> dict[str, Any]:
    """Options that are not on our own command line: a script's, or a test's."""
    command = click.Command("options", params=list(params), add_help_option=False)
    try:
        return given(command.make_context("options", list(map(str, words))).params)
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None


def _flag(name: str, option: Option) -> click.Option:
    kind = option.kind
    settings: dict[str, Any] = {"multiple": option.repeats or name in LINE_KINDS}
    if kind is FLAG:
        settings |= {"is_flag": True, "default": None}
    elif kind.choices:
        settings["type"] = click.Choice(kind.choices, case_sensitive=False)
    else:
        settings |= {"type": Parsed(kind), "metavar": kind.metavar}
    if option.bare is not None:
        settings |= {"is_flag": False, "flag_value": option.bare}
    return click.Option([*filter(None, [option.short]), flag(name)], help=option.help, **settings)


def run_until_signalled(
    work: Coroutine[None, None, None], *, few_descriptors: bool = False
) -> None:
    """Cancel `work` at the first signal. Later ones must not spoil its clean-up."""

    async def until_a_signal() -> None:
        task = asyncio.current_task()
        assert task
        for number in process.ending_signals():
            task.get_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        await work

    new_loop = partial(process.new_loop, few_descriptors=few_descriptors)
    with asyncio.Runner(loop_factory=new_loop) as runner, suppress(asyncio.CancelledError):
        runner.run(until_a_signal())


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[console.write(descriptor, data) :]


def in_columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Each row as text, with every column as wide as its widest cell."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
