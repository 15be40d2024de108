"""The symbol table, and the evaluation of expressions against it.

A definition that refers forward is kept as an expression, and evaluated when it is first needed.
A label or `reg` that is local to an expansion is kept as NAME@SCOPE.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Final, NamedTuple

from ttyhost.mcs4.asm.expressions import Expression, Kind
from ttyhost.mcs4.asm.sources import (
    FatalError,
    FollowOnError,
    SourceError,
    SourceLine,
    quoted,
    suggestion,
)
from ttyhost.mcs4.asm.values import (
    FUNCTIONS,
    PREDEFINED,
    REGISTERS,
    UNARY,
    Predefined,
    Register,
    Value,
    bounded,
    call,
    check_count,
    combine,
    number,
)

MAX_DEPTH: Final = 100  # of forward references and function calls, one inside another
MAX_STEPS: Final = 2_000_000  # functions that call each other twice could otherwise run for years
MAX_STRING_BYTES: Final = 16 << 20  # in all that expressions make, since each `set` is kept

# AS's own include files test MOMPASS to print their titles once.
_BUILT_IN: Final[dict[str, Value]] = {**REGISTERS, "TRUE": 1, "FALSE": 0, "MOMPASS": 1}


class Site(NamedTuple):
    """Where an expression stands, which decides what `$` and each variable mean in it."""

    line: SourceLine | None  # None on the command line
    address: int
    order: int  # of its line, among all that were read
    is_adrift: bool = False  # the address is unknown, after a mistake


class UndefinedError(SourceError):
    """A name has no definition, or none so far."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(cause)
        self.name = name


class _Definition:
    is_variable = in_progress = False

    def __init__(self, site: Site, expression: Expression, value: Value | None = None) -> None:
        self.site = site
        self.expression = expression
        self.value = value


class _Function(NamedTuple):
    parameters: list[str]
    body: Expression


class Symbols:
    def __init__(self, defines: Mapping[str, Value]) -> None:
        self.predefined = Predefined()
        self._steps = self._string_bytes = 0
        outside = Site(None, 0, -1)
        self._table = {name.upper(): [_Definition(outside, [], v)] for name, v in defines.items()}
        self._functions: dict[str, _Function] = {}
        self._has_locals = False
        self.spoilt: set[str] = set()  # the names that a mistake has left without a sure value

    def is_defined(self, name: str, site: Site) -> bool:
        if name in self.spoilt:
            raise FollowOnError
        return self._key(name, site) in self._table

    def label(self, name: str, site: Site) -> None:
        if site.is_adrift:
            self.spoilt.add(name)
        self._add(self._local(name, site), _Definition(site, [], site.address))

    def define(self, name: str, expression: Expression, site: Site, operation: str) -> None:
        definition = _Definition(site, expression)
        definition.is_variable = operation in ("SET", ":=")
        with suppress(UndefinedError):
            definition.value = self.evaluate(expression, site)
        # Sources written for AS name the registers that are built in here.
        if name not in REGISTERS or definition.value != REGISTERS[name]:
            self._add(self._local(name, site) if operation == "REG" else name, definition)

    def define_function(self, name: str, parameters: list[str], body: Expression) -> None:
        if name in self._functions:
            raise SourceError(f"the function {name} is already defined; rename one of them")
        self._functions[name] = _Function(parameters, body)

    def evaluate(self, expression: Expression, site: Site) -> Value:
        return self._run(expression, site, {}, 0)

    def numbers(self, report: Callable[[SourceError], None]) -> dict[str, int]:
        """The last value of each symbol that is a number. Every definition is checked."""
        named = [(key, d) for key, ds in self._table.items() for d in ds if d.expression]
        if self._has_locals:
            for _, definition in named:
                definition.value = None  # a local label further down may hide one that it took
        for key, definition in sorted(named, key=lambda pair: pair[1].site.order):
            name = key.partition("@")[0]
            try:
                value = self._settle(name, definition, 0)
                if isinstance(value, Register) and REGISTERS.get(name, value) != value:
                    cause = f"{name} is a register's own name; choose another for the alias"
                    raise SourceError(cause, definition.site.line)
            except SourceError as error:
                report(error)
                self.spoilt.add(name)
        last = {key: ds[-1].value for key, ds in self._table.items() if "@" not in key}
        return {
            name: number(value)
            for name, value in last.items()
            if isinstance(value, int) or (isinstance(value, bytes) and len(value) == 1)
        }

    def explain(self, error: UndefinedError) -> SourceError:
        """The error with a remedy, which is slow to find and wasted on a forward reference."""
        if error.name in self._table:
            remedy = "move the `set` above this line"
        elif re.fullmatch(r"[A-F][0-9A-F]*H", error.name):
            remedy = f"a number starts with a digit, as in 0{error.name}"
        elif re.fullmatch(r"[RP][0-9]+", error.name):
            remedy = "the registers are R0 to R15, and the pairs P0 to P7"
        elif any(key.startswith(f"{error.name}@") for key in self._table):
            remedy = "a label in a macro is local to it, as is a `reg`; use `label $` or `equ`"
        else:
            scopes = ("", *map(str, error.line.scopes if error.line else ()))
            keys = [key.partition("@") for key in self._table]
            seen = [name for name, _, scope in keys if scope in scopes]
            remedy = suggestion(error.name, seen, "define it with a label or `equ`")
        return SourceError(f"{error.cause}; {remedy}", error.line)

    def _local(self, name: str, site: Site) -> str:
        if not (site.line and site.line.scopes):
            return name
        self._has_locals = True
        return f"{name}@{site.line.scopes[0]}"

    def _key(self, name: str, site: Site) -> str:
        if not (self._has_locals and site.line and (scopes := site.line.scopes)):
            return name
        self._steps += len(scopes)
        keys = [key for scope in scopes if (key := f"{name}@{scope}") in self._table] + [name]
        sites = [self._table[key][0].site for key in keys if key in self._table]
        # AS takes the outer one, unless something else in the source gives it a second pass.
        if sites and sites[0].order > site.order >= min(each.order for each in sites):
            raise SourceError(
                f"{name} may be the local one at {sites[0].line}, or one defined above; "
                "rename one of them"
            )
        return keys[0]

    def _add(self, name: str, definition: _Definition) -> None:
        earlier = self._table.setdefault(name, [])
        if earlier and not (earlier[0].is_variable and definition.is_variable):
            name = name.partition("@")[0]
            if line := earlier[0].site.line:
                again = line.expansion and definition.expression
                remedy = "in a macro, use `set`" if again else "rename one of them"
                raise SourceError(f"{name} is already defined at {line}; {remedy}")
            raise SourceError(f"{name} is already defined by -D; put this inside `ifndef {name}`")
        earlier.append(definition)

    def _run(self, steps: Expression, site: Site, bound: dict[str, Value], depth: int) -> Value:
        self._steps += len(steps)
        if self._steps > MAX_STEPS:
            raise FatalError(f"the expressions take more than {MAX_STEPS:,} steps; simplify them")
        if depth > MAX_DEPTH:
            raise SourceError(
                f"forward references or function calls nest more than {MAX_DEPTH} deep; "
                "define symbols before their use, and let no function call itself"
            )
        stack: list[Value] = []
        for kind, name, value, count in steps:
            if kind is Kind.SYMBOL:
                value = bound[name] if name in bound else self._look_up(name, site, depth)
            elif kind is Kind.PREFIX:
                value = bounded(UNARY[name].work(number(stack.pop())))
            elif kind is Kind.INFIX:
                value = combine(name, stack.pop(-2), stack.pop())
            elif kind is Kind.CALL:
                value = self._call(name, stack[-count:], site, depth)
                del stack[-count:]
            if isinstance(value, bytes) and kind in (Kind.INFIX, Kind.CALL):
                self._count_string(value)
            stack.append(value)
        return stack.pop()

    def _count_string(self, string: bytes) -> None:
        self._string_bytes += len(string)
        if self._string_bytes > MAX_STRING_BYTES:
            raise FatalError(
                f"the expressions make over {MAX_STRING_BYTES:,} bytes of strings; simplify them"
            )

    def _look_up(self, name: str, site: Site, depth: int) -> Value:
        if name in self.spoilt or (name == "$" and site.is_adrift):
            raise FollowOnError
        if name == "$":
            return site.address
        definitions = self._table.get(self._key(name, site))
        if not definitions:
            if name in _BUILT_IN:
                return _BUILT_IN[name]
            if name in PREDEFINED:
                return self.predefined.value(name, site.order)
            raise UndefinedError(name, f"unknown symbol {quoted(name)}")
        if not definitions[0].is_variable:
            return self._settle(name, definitions[0], depth)
        above = bisect_left(definitions, site.order, key=lambda d: d.site.order)
        if not above:
            raise UndefinedError(name, f"{name} is used before it is set")
        return self._settle(name, definitions[above - 1], depth)

    def _settle(self, name: str, definition: _Definition, depth: int) -> Value:
        if definition.value is None:
            if definition.in_progress:
                raise SourceError(f"{name} is defined in terms of itself; break the circle")
            definition.in_progress = True
            try:
                definition.value = self._run(definition.expression, definition.site, {}, depth + 1)
            except SourceError as error:
                error.locate(definition.site.line)
                raise
            finally:
                definition.in_progress = False
        return definition.value

    def _call(self, name: str, arguments: list[Value], site: Site, depth: int) -> Value:
        function = self._functions.get(name)
        if not function:
            if name in FUNCTIONS:
                return call(name, arguments)
            if name in self.spoilt:
                raise FollowOnError
            self.spoilt.add(name)
            known = [*FUNCTIONS, *self._functions]
            remedy = suggestion(name, known, "define it with `function`")
            raise SourceError(f"unknown function {quoted(name)}; {remedy}")
        check_count(name, len(function.parameters), arguments)
        bound = dict(zip(function.parameters, arguments, strict=True))
        return self._run(function.body, site, bound, depth + 1)
