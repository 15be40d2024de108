"""Reads `--teletype-options`."""

from collections.abc import Sequence
from typing import Any

import click

from ttyhost.cli.options import flags, parse_words
from ttyhost.farend.seat import RESET_COMMAND


def parse_extra(words: Sequence[str], params: Sequence[click.Parameter]) -> dict[str, Any]:
    """These come from pytest's command line, so they alone may name a command."""
    return parse_words(words, [*params, *flags({"device_reset_command": RESET_COMMAND})])
