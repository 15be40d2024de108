"""Reads the stored lists of options, and compares a document with what was promised of it."""

import re
from pathlib import Path

DATA = Path(__file__).parent


def commands_in(name):
    listed = re.findall(r"^(\w+):(.*(?:\n .*)*)", (DATA / name).read_text(), re.MULTILINE)
    return {command: options.split() for command, options in listed}


def assert_holds(document, released):
    """It has at least these keys, with these values or values of these types."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert_holds(document[key], value)
    elif isinstance(released, list):
        assert_holds(document[0], released[0])
    elif isinstance(released, type):
        assert isinstance(document, released)
    else:
        assert document == released


def shape_of(document):
    """Its keys, with the types of their values."""
    if isinstance(document, dict):
        return {key: shape_of(value) for key, value in document.items()}
    return [shape_of(document[0])] if isinstance(document, list) else type(document)
