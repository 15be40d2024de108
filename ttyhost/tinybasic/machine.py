"""One visitor's Tiny BASIC: a program, 64 KB of simulated memory, and the steps still to take."""

from collections.abc import Callable, Iterable
from enum import Enum, auto

from ttyhost.keys import XON
from ttyhost.tinybasic.parser import (
    DEEPEST_GOSUB,
    PEEK,
    POKE,
    PRINT_KEY,
    READ_KEY,
    Op,
    Step,
    parse_direct_input,
    parse_line,
    parse_statement,
    parse_value,
    parsed_already,
    split_number,
)
from ttyhost.tinybasic.program import LAST_LINE, RANDOM, Memory, Program, Stop, StopError, word
from ttyhost.tinybasic.translator import HotLines

MOST_OUTPUT = 256  # characters, after which `run` returns
SPEED_UP = 8  # translated steps that take about as long as one plain step
CALL = 30  # and as long as a call to a translated function

_TRANSLATED = ((Op.RUN_TRANSLATED, None),)


class Needs(Enum):
    TIME = auto()
    ENTRY = auto()
    KEY = auto()
    NOTHING = auto()  # it is locked, and has ended


def stop_text(stop: Stop, line_number: int) -> str:
    return f"!{stop:d} AT {line_number}" if line_number else f"!{stop:d}"


class TinyBasic:
    """Call `run` while it needs time, and then `enter` or `press`. Echo is the caller's job.

    The lines of `script` are taken in place of the first entries, with no prompt. With `hot`,
    lines that run often are translated; without, this is the plain interpreter. `program`
    is copied before it is edited, so that visitors can share it. If `locked`, it gives neither
    the `:` prompt nor an error stop, and ends instead.
    """

    def __init__(
        self,
        program: Program,
        script: Iterable[str] = (),
        hot: HotLines | None = None,
        *,
        locked: bool = False,
    ) -> None:
        self._is_locked = locked
        self.most_output = MOST_OUTPUT
        self.listed: Callable[[str], str] = str  # a line, as LIST is to show it
        self.needs = Needs.TIME
        self.memory = Memory()
        self.last_stop: tuple[Stop, int] | None = None  # with its line; the caller may clear it
        self._program = self._shared_program = program
        self._hot = hot
        self._words = self.memory.words
        self._script = list(script)[::-1]  # the next is last
        self._steps: list[Step] = [(Op.PROMPT, None)]  # the next is last
        self._values: list[int] = []
        self._returns: list[int] = []
        self._line_number = 0  # 0 in a direct command
        self._entry = ""  # what is left of the last one
        self._output = ""
        self._column = 0
        self._is_budget_spent = False
        self._fuel = 0  # translated steps left in this slice

    @property
    def line(self) -> tuple[int, str]:
        """The number and the text of the one being run. A direct command has 0 and none."""
        return self._line_number, self._program.lines.get(self._line_number, "")

    @property
    def is_at_prompt(self) -> bool:
        """Whether it is the `:` that asks for an entry, and not an INPUT."""
        return self.needs is Needs.ENTRY and self._steps[-1][0] is Op.COMMAND

    @property
    def program(self) -> Program:
        return self._program

    def load(self, program: Program) -> None:
        self._program = program
        self._returns.clear()
        self._forget_translations()

    def run(self, budget: int) -> str:
        """Take at most `budget` steps, and return what they print.

        Parsing a line or translating some can cost as much as the whole budget, and so ends it.
        """
        steps, self._is_budget_spent, self._fuel = self._steps, False, budget * SPEED_UP
        time = Needs.TIME  # an Enum's member is slow to look up
        try:
            for _ in range(budget):
                if self.needs is not time or len(self._output) >= self.most_output:
                    break
                op, argument = steps.pop()
                _METHODS[op](self, argument)
                if self._is_budget_spent:
                    break
        except StopError as error:
            self._report(error.stop)
        output, self._output = self._output, ""
        return output

    def enter(self, entry: str) -> None:
        self._entry, self._column, self.needs = entry, 0, Needs.TIME

    def press(self, key: str) -> None:
        self._values.append(ord(key))
        if key == "\r":
            self._column = 0
        elif key >= " ":
            self._column += 1
        self.needs = Needs.TIME

    def interrupt(self) -> None:
        """The break key. The caller has begun a new row."""
        self._script.clear()
        self._output, self._column, self.needs = "", 0, Needs.TIME
        if self._line_number:
            self._report(Stop.BREAK)
        else:
            self._to_prompt()

    def _report(self, stop: Stop) -> None:
        self.last_stop = stop, self._line_number
        if self._is_locked:
            self._script.clear()
        else:
            new_row = "\n" if self._column else ""
            self._print_text(f"{new_row}{stop_text(stop, self._line_number)}\n")
        self._line_number = 0
        self._to_prompt()

    def _to_prompt(self) -> None:
        self._steps[:] = [(Op.PROMPT, None)]

    def _ask(self, prompt: str, then: Step) -> None:
        self._steps.append(then)
        if self._script:
            self._entry = self._script.pop()
        elif self._is_locked and then[0] is Op.COMMAND:
            self.needs = Needs.NOTHING
        else:
            self._print_text(prompt + XON)
            self.needs = Needs.ENTRY

    def _go(self, number: int, otherwise: Stop) -> None:
        if number not in self._program.lines:
            raise StopError(otherwise)
        self._line_number = number
        if self._hot and number in self._hot.functions:
            self._steps[:] = _TRANSLATED
        else:
            self._load_line()
            if self._hot and self._hot.note_run(number, self._program):
                self._is_budget_spent = True

    def _load_line(self) -> None:
        text = self._program.lines[self._line_number]
        if (code := parsed_already(text)) is None:
            code, self._is_budget_spent = parse_line(text), True
        self._steps[:] = code

    def _forget_translations(self) -> None:
        self._hot = self._hot and HotLines()

    # The steps, in the order of `Op`.

    def _push(self, value: int) -> None:
        self._values.append(value)

    def _fetch(self, variable: int) -> None:
        self._values.append(self._words[variable])

    def _store(self, variable: int) -> None:
        self._words[variable] = self._values.pop()

    def _copy(self, _: None) -> None:
        self._values.append(self._values[-1])

    def _negate(self, _: None) -> None:
        self._values[-1] = word(-self._values[-1])

    def _apply(self, operation: Callable[[int, int], int]) -> None:
        right = self._values.pop()
        self._values[-1] = word(operation(self._values[-1], right))

    def _stir(self, _: None) -> None:
        self._words[RANDOM] = word(self._words[RANDOM] * 2345 + 6789)
        self._fetch(RANDOM)

    def _rnd(self, _: None) -> None:
        if not (limit := self._values.pop()):
            raise StopError(Stop.RND_OF_ZERO)
        self._values[-1] = abs(self._values[-1]) % abs(limit)

    def _usr(self, _: None) -> None:
        values = self._values
        byte, address, routine = values.pop(), values.pop(), values.pop() & 255
        if routine == PEEK:
            if address in self.memory.unknown:
                raise StopError(Stop.PEEK_AT_POINTER)
            values.append(self.memory.peek(address))
        elif routine == POKE:
            values.append(self.memory.poke(address, byte))
        elif routine == PRINT_KEY:
            # As in Pittman's C version, a return brings its own line feed.
            self._print_text(chr(byte & 127).replace("\n", "").replace("\r", "\n"))
            values.append(0)
        elif routine == READ_KEY:
            self.needs = Needs.KEY
        else:
            raise StopError(Stop.NO_SUCH_ROUTINE)

    def _test(self, relation: Callable[[int, int], bool]) -> None:
        right = self._values.pop()
        if not relation(self._values.pop(), right):
            self._next(Stop.NO_END_AFTER_IF)

    def _next(self, if_none: Stop) -> None:
        if self._line_number:
            self._go(self._program.after(self._line_number), if_none)
        else:
            self._to_prompt()

    def _goto(self, _: None) -> None:
        self._go(self._values.pop(), Stop.NO_LINE_FOR_GOTO)

    def _gosub(self, _: None) -> None:
        if len(self._returns) == DEEPEST_GOSUB:
            raise StopError(Stop.TOO_MANY_GOSUBS)
        caller = self._line_number
        self._go(self._values.pop(), Stop.NO_LINE_FOR_GOSUB)
        self._returns.append(caller)

    def _return(self, _: None) -> None:
        if not self._returns:
            raise StopError(Stop.RETURN_WITHOUT_GOSUB)
        self._line_number = self._returns.pop()
        self._next(Stop.NO_END_AFTER_GOSUB)

    def _print_text(self, text: str) -> None:
        self._output += text
        _, new_row, last_row = text.rpartition("\n")
        width = len(last_row) if last_row.isprintable() else sum(map(str.isprintable, last_row))
        self._column = width if new_row else self._column + width

    def _print_number(self, _: None) -> None:
        self._print_text(str(self._values.pop()))

    def _tab(self, _: None) -> None:
        self._print_text(" " * (8 - self._column % 8))

    def _input(self, variable: int) -> None:
        """Values left over from the last entry come first."""
        if self._entry.strip(" "):
            code, self._entry = parse_value(self._entry)
            self._steps += [(Op.STORE, variable), *code]
        else:
            self._ask("? ", then=(Op.INPUT, variable))

    def _direct_input(self, text: str | None) -> None:
        code, self._entry = parse_direct_input(self._entry if text is None else text)
        self._steps += code

    def _list(self, count: int) -> None:
        bounds = [self._values.pop() for _ in range(count)][::-1][:2] or [1, LAST_LINE]
        if min(bounds) <= 0:
            raise StopError(Stop.BAD_LIST_NUMBER)
        self._steps.append((Op.LIST_FROM, (bounds[0], bounds[-1])))

    def _list_from(self, bounds: tuple[int, int]) -> None:
        if 0 < (number := self._program.after(bounds[0] - 1)) <= bounds[1]:
            self._print_text(self.listed(f"{number} {self._program.lines[number]}") + "\n")
            self._steps.append((Op.LIST_FROM, (number + 1, bounds[1])))

    def _run(self, values: str | None) -> None:
        """What follows a direct RUN is kept for the first INPUT."""
        self._entry = self._entry if values is None else values
        self._returns.clear()
        self._go(self._program.after(0), Stop.NO_PROGRAM)

    def _end(self, _: None) -> None:
        self._returns.clear()
        self._to_prompt()

    def _clear(self, _: None) -> None:
        self.load(Program())
        self._to_prompt()

    def _stop(self, stop: Stop) -> None:
        raise StopError(stop)

    def _prompt(self, _: None) -> None:
        self._line_number = 0
        self._values.clear()
        self._ask(":", then=(Op.COMMAND, None))

    def _command(self, _: None) -> None:
        # A punched LIST ends with the next prompt, which the reader types back.
        (number, text), self._entry = split_number(self._entry.lstrip(":")), ""
        self._to_prompt()
        if number is not None:
            if self._program is self._shared_program:
                self._program = self._program.copy()
            self._program.edit(word(number), text)
            self._forget_translations()
        elif text.strip(" "):
            self._steps[:] = parse_statement(text, direct=True)

    def _run_translated(self, _: None) -> None:
        assert self._hot
        line, fuel, functions = self._line_number, self._fuel, self._hot.functions
        paper: list[str] = []
        while fuel > 0 and (function := functions.get(line)):
            line, fuel = function(line, fuel - CALL, self.memory, self._returns, paper)
        if paper:
            self._print_text("".join(paper))
        self._fuel, self._is_budget_spent = fuel, fuel <= 0
        if line > 0:
            self._go(line, Stop.NO_LINE_FOR_GOTO)
        else:
            self._line_number = -line
            self._load_line()


_METHODS = [getattr(TinyBasic, f"_{op.name.lower()}") for op in Op]
