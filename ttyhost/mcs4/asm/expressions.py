"""Parses expressions into postfix steps, which can be evaluated later and without recursion."""

import re
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from typing import Final, NamedTuple

from ttyhost.mcs4.asm.sources import SourceError, quoted
from ttyhost.mcs4.asm.values import BINARY, BITS, COMPARISON, LOGICAL, UNARY, Value, bounded, number

MAX_NESTING: Final = 64

NAME: Final = r"[A-Za-z_][A-Za-z0-9_.]*"
STRING: Final = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""

_SIGNS = "|".join(map(re.escape, sorted(BINARY | UNARY, key=len, reverse=True)))
_TOKEN = re.compile(rf"{NAME}|[0-9][A-Za-z0-9_.]*|{STRING}|{_SIGNS}|\S")
_IS_NAME = re.compile(NAME).fullmatch
_NUMBERS = (
    (re.compile(r"([0-9]+)D?"), 10),
    (re.compile(r"([0-9][0-9A-F]*)H"), 16),
    (re.compile(r"([01]+)B"), 2),
    (re.compile(r"([0-7]+)[OQ]"), 8),
    (re.compile(r"0X([0-9A-F]+)"), 16),
)
_ESCAPE = re.compile(r"\\(x[0-9a-f]{1,2}|0[0-7]{0,3}|[1-9][0-9]{0,2}|.)", re.IGNORECASE)
ESCAPES: Final = dict(zip("abetnrhi\\'\"", "\a\b\x1b\t\n\r'\"\\'\"", strict=True))


class Kind(Enum):
    LITERAL = auto()
    SYMBOL = auto()
    PREFIX = auto()
    INFIX = auto()
    CALL = auto()


class Step(NamedTuple):
    kind: Kind
    name: str = ""  # of a symbol, an operator or a function
    literal: Value = 0
    arguments: int = 0


Expression = list[Step]


@lru_cache(maxsize=512)  # most lines repeat the operands of an earlier one
def parse_operands(text: str) -> list[Expression]:
    """The expressions in a list with commas between them. Callers must not alter them."""
    return _Parser(text).operands() if text else []


def parse_define(text: str) -> tuple[str, int | bytes]:
    """A command line's NAME=VALUE, or NAME for NAME=1. Raises ValueError."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not _IS_NAME(name):
        raise ValueError(f"{text!r} does not start with a symbol's name; write NAME or NAME=VALUE")
    with suppress(SourceError):
        match parse_operands(value if equals else "1"):
            case [[Step(Kind.LITERAL, literal=bytes(string))]] if len(string) != 1:
                return name.upper(), string
            case [[Step(Kind.LITERAL, literal=literal)]]:
                return name.upper(), number(literal)
            case [[Step(Kind.LITERAL, literal=literal), Step(Kind.PREFIX, "-")]]:
                return name.upper(), -number(literal)
    raise ValueError(
        f"the value in {text!r} is not a whole number such as 300, 0FFH or 0110B; "
        f"a string needs quotes that the shell leaves on, as in '{name}=\"text\"'"
    )


def parse_byte(text: str) -> int:
    """A command line's byte, spelt as in source. Raises ValueError."""
    with suppress(SourceError):
        if (value := _number(text.strip())) < 256:
            return value
    raise ValueError(f"{text!r} is not a byte; write 0 to 255, or hex such as 0xFF or 0FFH")


def bare_name(expression: Expression) -> str:
    """The name that is the whole of an expression, or "" if there is more to it."""
    return expression[0].name if len(expression) == 1 and expression[0].kind is Kind.SYMBOL else ""


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text))]  # the next is last; "" is the end
        self._steps: Expression = []

    def operands(self) -> list[Expression]:
        found: list[Expression] = []
        while not found or self._take(","):
            self._steps = []
            self._expression(0, 0)
            found.append(self._steps)
        self._expect("", "an operator or a comma; a comment starts with `;`")
        return found

    def _take(self, token: str) -> bool:
        if found := self._tokens[-1] == token:
            self._tokens.pop()
        return found

    def _expect(self, token: str, wanted: str) -> None:
        if not self._take(token):
            raise _unexpected(self._tokens[-1], wanted)

    def _expression(self, above: int, depth: int) -> set[int]:
        """Read operators that outrank `above`. Gives the ranks met outside parentheses."""
        if depth > MAX_NESTING:
            raise SourceError(f"the expression nests more than {MAX_NESTING} deep; split it up")
        self._term(above, depth + 1)
        ranks: set[int] = set()
        while (sign := self._tokens[-1]) in BINARY and (rank := BINARY[sign].rank) > above:
            self._tokens.pop()
            ranks |= self._expression(rank, depth + 1)
            # AS reads `a < 1 || a > 9` as `(a < (1 || a)) > 9`, which nobody means.
            if rank == COMPARISON and not ranks.isdisjoint((COMPARISON, *LOGICAL)):
                raise SourceError(
                    "a comparison binds more loosely than && and ||; "
                    "put each in parentheses, as in (A < 1) || (A > 9)"
                )
            ranks.add(rank)
            self._steps.append(Step(Kind.INFIX, sign))
        return ranks

    def _term(self, above: int, depth: int) -> None:
        token = self._tokens.pop()
        if token in UNARY:
            self._expression(max(above, UNARY[token].rank), depth)
            self._steps.append(Step(Kind.PREFIX, token))
        elif token == "(":
            self._expression(0, depth)
            self._expect(")", "`)`")
        elif _IS_NAME(token) and self._take("("):
            count = 0
            while not count or self._take(","):
                self._expression(0, depth)
                count += 1
            self._expect(")", "`)`")
            self._steps.append(Step(Kind.CALL, token.upper(), arguments=count))
        elif token == "$" or _IS_NAME(token):
            self._steps.append(Step(Kind.SYMBOL, token.upper()))
        elif "0" <= token[:1] <= "9":
            self._steps.append(Step(Kind.LITERAL, literal=_number(token)))
        elif len(token) > 1 and token[0] in "'\"":
            self._steps.append(Step(Kind.LITERAL, literal=_string(token)))
        else:
            raise _unexpected(token, "a value")


def _unexpected(token: str, wanted: str) -> SourceError:
    if not token.isascii():
        return SourceError(f"{quoted(token)} is not ASCII; retype it with plain quotes and signs")
    found = quoted(token) if token else "the end of the line"
    return SourceError(f"found {found} in place of {wanted}")


def _number(token: str) -> int:
    for pattern, base in _NUMBERS:
        if match := pattern.fullmatch(token.upper()):
            # More digits than this are too many in any base, and int() refuses thousands.
            return bounded(int(match[1].lstrip("0")[: BITS + 1] or "0", base))
    raise SourceError(f"{quoted(token)} is not a whole number; write 255, 0FFH, 377Q or 0110B")


def _string(token: str) -> bytes:
    if not token.isascii():
        raise SourceError(f"{quoted(token)} is not ASCII; write other codes as \\xNN")
    return _ESCAPE.sub(_unescape, token[1:-1]).encode("latin-1")


def _unescape(match: re.Match[str]) -> str:
    body = match[1].lower()
    if body in ESCAPES:
        return ESCAPES[body]
    if body[0] == "x" and body[1:]:
        return chr(int(body[1:], 16))
    if body.isdigit() and (code := int(body, 8 if body[0] == "0" else 10)) < 256:
        return chr(code)
    raise SourceError(f"{quoted(match[0])} is not an escape; write \\\\ for a backslash")
