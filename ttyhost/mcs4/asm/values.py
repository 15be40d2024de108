"""What an expression can be worth, and AS's operators, functions and symbols."""

import operator
import os
from bisect import bisect_left
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Final, NamedTuple

from ttyhost.errors import UsageError
from ttyhost.keys import escaped
from ttyhost.mcs4.asm.sources import SourceError, quoted
from ttyhost.mcs4.opcodes import ROM_SIZE

BITS: Final = 64


class Register(NamedTuple):
    number: int  # 0 to 15, or 0 to 7 for a pair
    is_pair: bool = False

    def __str__(self) -> str:
        return f"{'P' if self.is_pair else 'R'}{self.number}"


Value = int | bytes | Register
Function = Callable[..., int | bytes]

REGISTERS: Final = {
    **{name: Register(n) for n in range(16) for name in (f"R{n}", f"R{n:02}", f"R{n:X}")},
    **{
        name: Register(n // 2, is_pair=True)
        for n in range(0, 16, 2)
        for name in (f"P{n // 2}", f"R{n // 2}P", f"R{n}R{n + 1}", f"R{n:X}R{n + 1:X}")
    },
}


def number(value: Value) -> int:
    """A value where a number is wanted. A string of one character is that character's code."""
    if isinstance(value, Register):
        raise SourceError(f"{value} is a register, and a number is needed here")
    if isinstance(value, bytes):
        if len(value) != 1:
            raise SourceError(f"a string of {len(value)} characters is not a number; give just one")
        return value[0]
    return value


def within(value: Value, low: int, high: int, what: str) -> int:
    if not low <= (found := number(value)) <= high:
        raise SourceError(f"{found} is out of range: {what} must be from {low} to {high}")
    return found


def bounded(result: int) -> int:
    if result.bit_length() > BITS:
        raise SourceError(f"a number needs more than {BITS} bits")
    return int(result)


def _divide(left: int, right: int) -> int:
    """Rounds toward zero, as AS does."""
    if not right:
        raise SourceError("division by zero")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _shift(count: int) -> int:
    return within(count, 0, BITS, "a shift")


def _mirror(value: int, count: int) -> int:
    mask = (1 << within(count, 1, 32, "the number of bits to mirror")) - 1
    return value & ~mask | int(f"{value & mask:0{count}b}"[::-1], 2)


class Operation(NamedTuple):
    rank: int  # a higher one binds more tightly
    work: Callable[..., int]


COMPARISON: Final = 1
LOGICAL: Final = (2, 3, 4)

BINARY: Final = {
    "=": Operation(COMPARISON, operator.eq),
    "==": Operation(COMPARISON, operator.eq),
    "<>": Operation(COMPARISON, operator.ne),
    "!=": Operation(COMPARISON, operator.ne),
    "<": Operation(COMPARISON, operator.lt),
    "<=": Operation(COMPARISON, operator.le),
    ">": Operation(COMPARISON, operator.gt),
    ">=": Operation(COMPARISON, operator.ge),
    "!!": Operation(2, lambda a, b: bool(a) != bool(b)),
    "||": Operation(3, lambda a, b: bool(a or b)),
    "&&": Operation(4, lambda a, b: bool(a and b)),
    "+": Operation(5, operator.add),
    "-": Operation(5, operator.sub),
    "*": Operation(6, operator.mul),
    "/": Operation(6, _divide),
    "#": Operation(6, lambda a, b: a - b * _divide(a, b)),
    "^": Operation(7, lambda a, b: a ** within(b, 0, BITS, "an exponent")),
    "!": Operation(8, operator.xor),
    "|": Operation(9, operator.or_),
    "&": Operation(10, operator.and_),
    "><": Operation(11, _mirror),
    "<<": Operation(12, lambda a, b: a << _shift(b)),
    ">>": Operation(12, lambda a, b: a >> _shift(b)),
}

# A sign ranks with subtraction, so -1&15 is -(1&15).
UNARY: Final = {
    "+": Operation(5, operator.pos),
    "-": Operation(5, operator.neg),
    "~~": Operation(13, operator.not_),
    "~": Operation(13, operator.invert),
}


def equal(left: Value, right: Value) -> bool:
    """A string of one character equals its code, and a longer one equals no number."""
    if type(left) is type(right):
        return left == right
    if any(isinstance(value, bytes) and len(value) != 1 for value in (left, right)):
        return False
    return number(left) == number(right)


def combine(sign: str, left: Value, right: Value) -> Value:
    rank, work = BINARY[sign]
    if work in (operator.eq, operator.ne):
        return int(work(equal(left, right), True))
    if rank == COMPARISON and type(left) is type(right):
        return int(work(left, right))
    if sign == "+" and isinstance(left, bytes) and isinstance(right, bytes):
        if len(left + right) > ROM_SIZE:
            raise SourceError(f"a string is longer than the ROM's {ROM_SIZE:,} bytes")
        return left + right
    return bounded(work(number(left), number(right)))


def _count(bits: int) -> int:
    return within(bits, 0, BITS, "a number of bits")


def _ones(width: int, start: int = 0) -> int:
    return ((1 << _count(width)) - 1) << _count(start)


def _rotate_left(value: int, width: int, places: int) -> int:
    """Turns the low `width` bits, and keeps the rest of 32."""
    field = value & _ones(width)
    turned = field << _count(places) | field >> _count(width - places)
    return value & _ones(32) & ~_ones(width) | turned & _ones(width)


def _only_bit(value: int) -> int:
    if value <= 0 or value.bit_count() != 1:
        raise SourceError(f"bitpos needs a number with just one bit set, not {value}")
    return value.bit_length() - 1


def _character(test: Callable[[bytes], bool]) -> Function:
    return lambda code: 0 <= code < 128 and test(bytes([code]))


# AS's own, and then those of its include files. `call` counts each one's parameters.
_OF_NUMBERS: Final[dict[str, Function]] = {
    "ABS": lambda x: abs(x),
    "SGN": lambda x: (x > 0) - (x < 0),
    "BITCNT": lambda x: (x & _ones(BITS)).bit_count(),
    "FIRSTBIT": lambda x: (x & -x).bit_length() - 1,
    "LASTBIT": lambda x: (x & _ones(BITS)).bit_length() - 1,
    "BITPOS": _only_bit,
    "TOUPPER": lambda x: x - 32 if ord("a") <= x <= ord("z") else x,
    "TOLOWER": lambda x: x + 32 if ord("A") <= x <= ord("Z") else x,
    # bitfuncs.inc
    "LO": lambda x: x % 256,
    "HI": lambda x: x // 256 % 256,
    "LOWORD": lambda x: x % 65536,
    "HIWORD": lambda x: x // 65536 % 65536,
    "ODD": lambda x: x % 2,
    "EVEN": lambda x: 1 - x % 2,
    "GETBIT": lambda x, bit: bool(x & _ones(1, bit)),
    "MASK": lambda start, width: _ones(width, start),
    "INVMASK": lambda start, width: ~_ones(width, start),
    "CUTOUT": lambda x, start, width: x & _ones(width, start),
    "SHLN": lambda x, width, places: x << _count(places) & _ones(width),
    "SHRN": lambda x, width, places: (x & _ones(width)) >> _count(places),
    "ROTLN": _rotate_left,
    "ROTRN": lambda x, width, places: _rotate_left(x, width, width - places),
    # ctype.inc
    "ISALNUM": _character(bytes.isalnum),
    "ISALPHA": _character(bytes.isalpha),
    "ISASCII": _character(bytes.isascii),
    "ISCNTRL": _character(lambda c: not b" " <= c <= b"~"),
    "ISDIGIT": _character(bytes.isdigit),
    "ISGRAPH": _character(lambda c: b" " < c <= b"~"),
    "ISLOWER": _character(bytes.islower),
    "ISPRINT": _character(lambda c: b" " <= c <= b"~"),
    "ISPUNCT": _character(lambda c: b" " < c <= b"~" and not c.isalnum()),
    "ISSPACE": _character(bytes.isspace),
    "ISUPPER": _character(bytes.isupper),
    "ISXDIGIT": _character(lambda c: c in b"0123456789ABCDEFabcdef"),
}

# With each, how many of its arguments are strings. They come first.
_OF_STRINGS: Final[dict[str, tuple[int, Function]]] = {
    "STRLEN": (1, lambda s: len(s)),
    "UPSTRING": (1, lambda s: s.upper()),
    "LOWSTRING": (1, lambda s: s.lower()),
    "SUBSTR": (1, lambda s, start, length: s[max(start, 0) :][: max(length, 0) or None]),
    "CHARFROMSTR": (1, lambda s, index: s[index] if 0 <= index < len(s) else -1),
    "STRSTR": (2, lambda s, part: s.find(part)),
}

FUNCTIONS: Final = {name: (0, work) for name, work in _OF_NUMBERS.items()} | _OF_STRINGS


def check_count(name: str, wanted: int, arguments: list[Value]) -> None:
    if len(arguments) != wanted:
        plural = "" if wanted == 1 else "s"
        raise SourceError(f"{name} takes {wanted} argument{plural}, not {len(arguments)}")


def call(name: str, arguments: list[Value]) -> Value:
    strings, work = FUNCTIONS[name]
    check_count(name, work.__code__.co_argcount, arguments)
    if not all(isinstance(argument, bytes) for argument in arguments[:strings]):
        raise SourceError(f"{name.lower()} needs a string")
    result = work(*arguments[:strings], *map(number, arguments[strings:]))
    return result if isinstance(result, bytes) else bounded(result)


PREDEFINED: Final = frozenset({"DATE", "TIME", "MOMCPU", "MOMCPUNAME"})


class Predefined:
    """The symbols by which AS tells a program the date, the time and its CPU."""

    def __init__(self) -> None:
        self.used: set[str] = set()
        self._cpus = [(-1, "4004")]  # each with the order of the line that chose it
        self._texts = cache(_date_and_time)  # one moment serves the whole program

    def choose_cpu(self, order: int, cpu: str) -> None:
        self._cpus.append((order, cpu))

    def value(self, name: str, order: int) -> Value:
        self.used.add(name)
        if name in ("DATE", "TIME"):
            return self._texts()[name].encode()
        _, cpu = self._cpus[bisect_left(self._cpus, (order, "")) - 1]
        return int(cpu, 16) if name == "MOMCPU" else cpu.encode()


def _date_and_time() -> dict[str, str]:
    """AS follows the locale. These are its forms in the United States."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    if epoch and not (epoch.isascii() and epoch.isdigit() and len(epoch) <= 11):
        raise UsageError(
            f"SOURCE_DATE_EPOCH is {escaped(quoted(epoch))}; "
            "set it to whole seconds since 1970, or unset it"
        )
    now = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now()
    return {"DATE": f"{now.month}/{now.day}/{now.year}", "TIME": f"{now.hour}:{now:%M:%S}"}
