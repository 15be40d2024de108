"""Gives a program's lines in the order of assembly, following includes, conditions and macros."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise, repeat, takewhile
from typing import Final, NamedTuple

from ttyhost.mcs4.asm.expressions import ESCAPES, STRING
from ttyhost.mcs4.asm.program import Program
from ttyhost.mcs4.asm.sources import Expansion, SourceError, SourceLine, Sources, quoted
from ttyhost.mcs4.asm.statements import (
    BLANK,
    BLOCKS,
    CONDITIONALS,
    IFS,
    STEERING,
    SWITCHING,
    Statement,
    code_of,
    joined,
    split,
    split_arguments,
)
from ttyhost.mcs4.asm.values import Value, equal, number

MAX_EXPANSION_DEPTH: Final = 256

_ELSE = {"if": "else", "switch": "elsecase"}
_END = {"if": "endif", "switch": "endcase"}

# These only shape AS's listing, or concern sections.
_IDLE_OPTION = r"(NO)?(EXPAND|EXPIF|EXPMACRO|EXPREST|EXPORT)|PUBLIC|GLOBAL"
_OPTION = r"(NO)?(GLOBALSYMBOLS|INTLABEL)"
# `_` and `.` end a parameter's name, and backslashes set one off from letters.
_PARAMETER = r"\\([A-Za-z0-9]+)\\|(?i:__LABEL__)|[A-Za-z0-9]+"


class _Conditional:
    taking = had_else = False
    selector: Value = 0

    def __init__(self, line: SourceLine, kind: str, *, decided: bool) -> None:
        self.line = line
        self.kind = kind  # "if" or "switch"
        self.decided = decided  # no later branch may be taken


class Conditionals:
    """Follows `if` and `switch` through one file or one expansion."""

    def __init__(self) -> None:
        self._open: list[_Conditional] = []
        self.active = True
        self.in_switch = False

    def follow(self, statement: Statement, line: SourceLine, program: Program) -> None:
        """An operand is evaluated only for a branch that could be taken."""
        kind = "switch" if statement.operation in SWITCHING else "if"
        if kind == "switch" and not self.active and not self.in_switch:
            return  # an `if` skips it
        if statement.operation in IFS or statement.operation == "SWITCH":
            self._open.append(_Conditional(line, kind, decided=not self.active))
        self._branch(self._innermost(kind, statement), statement, program)
        self.active = not self._open or self._open[-1].taking
        self.in_switch = bool(self._open) and self._open[-1].kind == "switch"

    def close(self) -> None:
        if self._open:
            block = self._open[-1]
            cause = f"this `{block.kind}` is never closed; add an `{_END[block.kind]}`"
            raise SourceError(cause, block.line)

    def _innermost(self, kind: str, statement: Statement) -> _Conditional:
        if not any(block.kind == kind for block in reversed(self._open)):
            word = statement.operation.lower()
            raise SourceError(f"`{word}` has no `{kind}` in this file or macro; add or remove one")
        if self._open[-1].kind != kind:
            self.close()
        return self._open[-1]

    def _branch(self, block: _Conditional, statement: Statement, program: Program) -> None:
        word, operands = statement.operation.lower(), statement.operands
        if word in (_ELSE[block.kind], _END[block.kind]) and operands:
            remedy = "write `elseif`" if word == "else" else "a comment starts with `;`"
            raise SourceError(f"`{word}` takes no operand; {remedy}")
        if word == _END[block.kind]:
            self._open.pop()
        elif block.had_else:
            raise SourceError(
                f"the `{block.kind}` at {block.line} already has its `{_ELSE[block.kind]}`; "
                f"add an `{_END[block.kind]}`"
            )
        elif word == "switch":
            block.taking = not block.decided  # AS assembles what comes before the first case
            if block.taking:
                block.selector = program.value(statement)
        else:
            block.had_else = word in ("else", "elsecase", "elseif") and not operands
            if block.decided:
                block.taking = False
            else:
                block.taking = block.decided = block.had_else or _holds(block, statement, program)


def _holds(block: _Conditional, statement: Statement, program: Program) -> bool:
    _, operation, operands = statement
    if operation == "CASE":
        cases = [statement._replace(operands=case) for case in split_arguments(operands) or [""]]
        return any(equal(block.selector, program.value(case)) for case in cases)
    if operation in ("IFDEF", "IFNDEF"):
        return program.is_defined(statement) == (operation == "IFDEF")
    if operation in ("IFB", "IFNB"):
        arguments = split_arguments(operands)
        if any(arguments) != any(arguments[::2]):
            raise SourceError("AS overlooks every second argument here; test each by itself")
        return any(arguments) == (operation == "IFNB")
    return bool(number(program.value(statement)))


class Block(NamedTuple):
    """The lines up to an `endm`, and what the line that opens them says."""

    name: str  # of a macro, or the directive
    line: SourceLine
    arguments: list[str]
    options: frozenset[str]
    body: list[SourceLine]


def _make_block(statement: Statement, line: SourceLine, body: list[SourceLine]) -> Block:
    arguments, options = [], set()
    for argument in split_arguments(statement.operands):
        if not argument.startswith("{"):
            arguments.append(argument)
        elif re.fullmatch(_OPTION, option := argument.strip("{} \t").upper()):
            options.add(option)
        elif not re.fullmatch(_IDLE_OPTION, option):
            raise SourceError(f"unknown option {quoted(argument)}; did you mean {{GLOBALSYMBOLS}}?")
    name = statement.label if statement.operation == "MACRO" else statement.operation
    return Block(name.lower(), line, arguments, frozenset(options), body)


class Macro:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.defaults: dict[str, str] = {}  # by parameter, in order
        for argument in block.arguments:
            name, _, default = argument.partition("=")
            if (name := _parameter(name.strip())) in self.defaults:
                raise SourceError(f"two parameters are named {name}; rename one of them")
            self.defaults[name] = default.strip()


class Call:
    """What each of a macro's parameters stands for in one call."""

    def __init__(self, macro: Macro, statement: Statement) -> None:
        self._names = list(macro.defaults)
        self._arguments = list(macro.defaults.values())
        given = split_arguments(_folded(statement.operands))
        by_name = False
        for index, argument in enumerate(given):
            name, equals, value = (part.strip() for part in argument.partition("="))
            if equals and name in macro.defaults and not value.startswith("="):
                self._arguments[self._names.index(name)] = value
                by_name = True
            elif by_name:
                raise SourceError(f"{quoted(argument)} follows a named argument; name it too")
            elif index >= len(self._names):
                self._arguments.append(argument)
            elif argument:
                self._arguments[index] = argument
        self.values = {"__LABEL__": statement.label} if "INTLABEL" in macro.block.options else {}
        self._bind(given)
        self._has_exact_count = len(given) == len(self._names)

    @property
    def size(self) -> int:
        return len(self._names) + len(self._arguments)

    def shift(self) -> None:
        del self._arguments[:1]
        self._bind(self._arguments)
        if not self._has_exact_count:
            self.values["ARGCOUNT"] = ""

    def _bind(self, given: list[str]) -> None:
        self.values.update(ALLARGS=",".join(given), ARGCOUNT=str(len(given)))
        self.values.update(dict.fromkeys(self._names, ""))
        self.values.update(zip(self._names, self._arguments, strict=False))


def _parameter(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*", name):
        raise SourceError(f"{quoted(name)} cannot name a parameter; use only letters and digits")
    return name.upper()


def _folded(text: str) -> str:
    """Arguments as AS passes them on: in upper case, except inside strings."""
    pieces = enumerate(re.split(f"({STRING})", text))
    return "".join(piece if index % 2 else piece.upper() for index, piece in pieces)


def _substitute(text: str, values: Mapping[str, str]) -> str:
    """As in AS, a parameter is replaced inside a string too."""

    def value(match: re.Match[str]) -> str:
        name = (match[1] or match[0]).upper()
        if name == "ARGCOUNT" and values.get(name) == "":
            raise SourceError("after `shift`, AS's ARGCOUNT counts parameters; test with `ifb`")
        return values.get(name, match[0])

    if not values:
        return text
    code = code_of(text)
    for string in re.finditer(STRING, code):
        for escape in re.findall(r"\\([A-Za-z0-9]+|.)", string[0]):
            if escape.lower() in ESCAPES and escape.upper() in values:
                raise SourceError(
                    f"AS would put the parameter {escape} into the escape `\\{escape}`; "
                    "rename the parameter"
                )
    return re.sub(_PARAMETER, value, code) + text[len(code) :]


class _Frame(NamedTuple):
    """A file that is being read, or a block that is being expanded."""

    lines: Iterator[SourceLine]
    conditionals: Conditionals
    is_file: bool = False
    call: Call | None = None


class Reader:
    def __init__(self, sources: Sources, program: Program) -> None:
        self._sources = sources
        self._program = program
        self._frames: list[_Frame] = []
        self.macros: dict[str, Macro] = {}

    def read(self, lines: list[SourceLine]) -> Iterator[tuple[SourceLine, Statement]]:
        """Each line, and what is left of it to assemble, which must be done before the next."""
        self._enter_file(lines)
        while self._frames:
            frame = self._frames[-1]
            if not (line := next(frame.lines, None)):
                frame.conditionals.close()
                self._leave()
                continue
            statement = split(line.text, self.macros, frame.conditionals.in_switch)
            label, operation, _ = statement
            try:
                if statement is BLANK or not frame.conditionals.active:
                    yield line, BLANK
                    if operation in CONDITIONALS:
                        frame.conditionals.follow(statement, line, self._program)
                elif macro := self.macros.get(operation):
                    takes_label = "INTLABEL" in macro.block.options
                    yield line, BLANK if takes_label else Statement(label, "", "")
                    statement.check()
                    call = Call(macro, statement)
                    self._sources.count_work(call.size)
                    self._enter(macro.block, line, [call.values], call)
                else:
                    statement = statement.unmarked()
                    if statement.operation not in STEERING:
                        yield line, statement
                        continue
                    statement.check()
                    yield line, BLANK if operation == "MACRO" else Statement(label, "", "")
                    yield from ((skipped, BLANK) for skipped in self._steer(statement, line))
            except SourceError as error:
                error.locate(line)
                raise

    def _enter_file(self, lines: list[SourceLine]) -> None:
        lines = list(joined(lines))
        for line, following in pairwise(lines):
            # After a letter beyond ASCII, a backslash is the second byte of one in Shift-JIS.
            is_continued = line.text.endswith("\\") and line.text[-2:].isascii()
            is_open = is_continued and code_of(line.text) != line.text
            if is_open and code_of(following.text).strip():
                raise SourceError("AS would add the next line to this comment; drop the `\\`", line)
        self._frames.append(_Frame(iter(lines), Conditionals(), is_file=True))

    def _steer(self, statement: Statement, line: SourceLine) -> list[SourceLine]:
        """Obey a directive that decides which lines come next. Gives any lines that it takes."""
        frame = self._frames[-1]
        match statement.operation:
            case "INCLUDE":
                if path := self._sources.find(statement.operands, line.path):
                    self._enter_file(self._sources.open(path, line.expansion))
            case "END":
                for unfinished in reversed(self._frames):
                    if unfinished.is_file:
                        unfinished.conditionals.close()
                self._frames.clear()
            case "EXITM":
                if frame.is_file:
                    raise SourceError("`exitm` is outside any macro; remove it")
                self._leave()
            case "SHIFT":
                if not (calls := [f.call for f in self._frames if f.call]):
                    raise SourceError("`shift` is outside any macro; a label needs a colon")
                calls[-1].shift()
                self._sources.count_work(calls[-1].size)
            case "ENDM":
                raise SourceError("`endm` has no `macro`, `rept` or `irp`; add or remove one")
            case operation if operation in BLOCKS:
                lines = self._take_body(operation)
                block = _make_block(statement, line, lines[:-1])
                if operation == "MACRO":
                    self._define(block)
                else:
                    self._enter(block, line, self._passes(block))
                return lines
            case _:
                frame.conditionals.follow(statement, line, self._program)
        return []

    def _take_body(self, opening: str) -> list[SourceLine]:
        """The lines up to the matching `endm`, and that line."""
        lines, depth = [], 1
        for line in self._frames[-1].lines:
            lines.append(line)
            operation = split(line.text, self.macros, in_block=True).operation
            depth += (operation in BLOCKS) - (operation == "ENDM")
            if not depth:
                return lines
        raise SourceError(f"this `{opening.lower()}` is never closed; add an `endm`")

    def _define(self, block: Block) -> None:
        name = block.name.upper()
        if earlier := self.macros.get(name):
            place = earlier.block.line
            raise SourceError(f"the macro {name} is already defined at {place}; rename one of them")
        self.macros[name] = Macro(block)

    def _passes(self, block: Block) -> Iterable[Mapping[str, str]]:
        """What the parameter, if there is one, stands for in each pass over a loop's body."""
        operands = ",".join(block.arguments)
        if block.name in ("rept", "while"):
            statement = Statement("", block.name.upper(), operands)
            if block.name == "rept":
                return ({} for _ in range(number(self._program.value(statement))))
            return takewhile(lambda _: number(self._program.value(statement)), repeat({}))
        if len(block.arguments) < 2:
            raise SourceError(f"`{block.name}` takes a parameter's name, then its values")
        name, items = _parameter(block.arguments[0]), block.arguments[1:]
        if block.name == "irp":
            return [{name: _folded(item)} for item in items]
        text = self._program.value(Statement("", "IRPC", ",".join(items)))
        if not isinstance(text, bytes):
            raise SourceError('`irpc` takes a name and a string, as in: irpc C,"text"')
        return ({name: chr(c) if chr(c).isalnum() and c < 128 else f"\\x{c:02x}"} for c in text)

    def _enter(
        self,
        block: Block,
        line: SourceLine,
        passes: Iterable[Mapping[str, str]],
        call: Call | None = None,
    ) -> None:
        if sum(not frame.is_file for frame in self._frames) >= MAX_EXPANSION_DEPTH:
            raise SourceError(
                f"macros nest more than {MAX_EXPANSION_DEPTH} deep; "
                "one that calls itself needs an `if` to stop it"
            )
        self._frames.append(_Frame(self._expand(block, line, passes), Conditionals(), call=call))

    def _expand(
        self, block: Block, call: SourceLine, passes: Iterable[Mapping[str, str]]
    ) -> Iterator[SourceLine]:
        is_macro = call is not block.line
        has_own_labels = "GLOBALSYMBOLS" not in block.options
        try:
            for values in passes:
                self._sources.count_expanded(call)  # an empty body must reach the limit too
                expansion = Expansion(block.name, call, is_macro, has_own_labels)
                for path, line_number, written, _ in block.body:
                    # Line by line, since `shift` changes the values.
                    line = SourceLine(path, line_number, _substitute(written, values), expansion)
                    self._sources.count_expanded(line)
                    self._sources.count_work(max(len(written) - len(line.text), 0))
                    yield line
        except SourceError as error:
            error.locate(call)
            raise

    def _leave(self) -> None:
        if self._frames.pop().is_file:
            self._sources.close()
