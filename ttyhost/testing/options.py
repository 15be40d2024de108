"""Reads the options that a test gives, and those of `--teletype-options`."""

from collections.abc import Sequence
from typing import Any

import click

from ttyhost.cli.options import flags, given
from ttyhost.errors import UsageError
from ttyhost.farend.seat import RESET_COMMAND


def parse(words: Sequence[object], params: Sequence[click.Parameter]) -> dict[str, Any]:
    command = click.Command("teletype", params=list(params), add_help_option=False)
    try:
        return given(command.make_context("teletype", list(map(str, words))).params)
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None


def parse_extra(words: Sequence[str], params: Sequence[click.Parameter]) -> dict[str, Any]:
    """These come from pytest's command line, so they alone may name a command."""
    return parse(words, [*params, *flags({"device_reset_command": RESET_COMMAND})])
