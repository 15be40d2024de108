"""Reads a TOML file, and checks a table of it against declared options."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ttyhost.errors import UsageError, quoted
from ttyhost.files import read_text
from ttyhost.options import DEVICE, FLAG, Option, guess, key, name_of

SIZE_LIMIT = 1_000_000  # bytes

_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.|[^\\])*?(?:"{3,5}|\\?\Z)|"(?:\\.|[^"\\\n])*+"?'
    r"|'''.*?(?:'{3,5}|\Z)|'[^'\n]*+'?|#[^\n]*+",
    re.DOTALL,
)
_DEEP_KEY = re.compile(r"(?:\.[ \t]*+[\w-]++[ \t]*+){8}")
_CURLY_QUOTE = re.compile("[\u2018-\u201f\xab\xbb]")
_WINDOWS_PATH = re.compile(r'"[A-Za-z]:\\(?!\\)')


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib  # slow to import, and most runs have no such file

    text = read_text(path, SIZE_LIMIT)
    # tomllib's memory grows with the square of the parts in a dotted key.
    bare = _STRING_OR_COMMENT.sub(lambda match: "x" + "\n" * match[0].count("\n"), text)
    if deep := _DEEP_KEY.search(bare):
        row = bare.count("\n", 0, deep.start()) + 1
        raise UsageError(f"{path}:{row}: this key has many dots, and no setting has any")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        advice = "; write a path with / in place of \\" if _WINDOWS_PATH.search(text) else ""
        if curly := _CURLY_QUOTE.search(bare):
            row = bare.count("\n", 0, curly.start()) + 1
            advice = f'; line {row} has the curly quote {curly[0]}, so type a straight " there'
        raise UsageError(f"{path} is not valid TOML: {error}{advice}") from error


def read_table(
    table: Mapping[str, object],
    known: Mapping[str, Option],
    folder: Path,
    place: str,
    *,
    are_flags: bool = True,
) -> dict[str, Any]:
    """Each value through its option's own check. A relative path starts from `folder`.

    `are_flags` says that the keys are those of `serve`, which are too many to list in an error.
    """
    values: dict[str, Any] = {}
    for spelling, value in table.items():
        name, start = name_of(str(spelling)), f"{place}: {quoted(spelling)}"
        if name not in known:
            hint = _suggest(name, known, are_flags)
            raise UsageError(f"{place}: unknown key {quoted(spelling)}; {hint}")
        if name in values:
            raise UsageError(f"{start} is given twice, in two spellings; keep one")
        try:
            if (option := known[name]).repeats:
                items = value if isinstance(value, list | tuple) else [value]
                values[name] = tuple(_convert(option, item, folder) for item in items)
            else:
                values[name] = _convert(option, value, folder)
        except ValueError as error:
            raise UsageError(f"{start}: {error}") from error
    return values


def _suggest(name: str, known: Collection[str], are_flags: bool) -> str:
    def spell(name: str) -> str:
        return "[[line]]" if name == "line" else repr(key(name))

    if are_flags:
        hint = guess(name, [*known, "line"], spell)
        return hint or "the keys are the long options in `ttyhost serve --help`"
    return guess(name, known, spell) or f"the keys are {', '.join(map(key, known))}"


def _convert(option: Option, value: object, folder: Path) -> object:
    kind = option.kind
    if value is True and option.bare is not None:
        value = option.bare
    elif kind.is_path and isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif isinstance(value, int) and value.bit_length() > 64:
        raise ValueError("the number is far too large")
    if type(value) not in kind.types:
        if dict in kind.types:
            wanted = f"a table like {kind.metavar}"
        elif str in kind.types:
            wanted = "text in quotes"
        else:
            wanted = "true or false" if kind is FLAG else "a number"
            wanted += ", without quotes" if isinstance(value, str) else ""
        raise ValueError(f"{quoted(value)} is the wrong type; give {wanted}")
    if kind.read and isinstance(value, dict):
        return kind.read(value, folder)
    if kind is FLAG or isinstance(value, dict):
        return value
    if "\0" in (text := str(value)):
        raise ValueError(f"{quoted(value)} holds a NUL; take it out")
    if kind.names:  # joined as text, since a Path would turn ./sbc into the name sbc
        return kind.parse(text if text.lower() in kind.names else os.path.join(folder, text))
    is_local = text and kind.is_path and not (kind is DEVICE and "://" in str(kind.parse(text)))
    return kind.parse(str(folder / text) if is_local else text)
