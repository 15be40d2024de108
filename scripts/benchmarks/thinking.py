"""The firmware's thinking time: its cycles from Enter to the next prompt, printing aside.

The routines that print return at once, and keys are handed straight to the one that receives.
"""

from collections.abc import Iterator

from ttyhost.mcs4 import Emulator
from ttyhost.mcs4.cpu import Cpu

_CELLS = {0: ".", 1: "X", 4: "O"}

Position = tuple[str, str]  # the board, and the side that started


def thinking_times() -> Iterator[tuple[Position, int, int]]:
    """Each position of any game, each square that X can play there, and the cycles it costs."""
    program = Emulator("tictactoe")
    receive = program.symbols["RECEIVE"]
    printers = {program.symbols[name] for name in ("PRINT", "PRINT_BANNER", "TRANSMIT")}

    def think(cpu: Cpu) -> None:
        while cpu.pc != receive:
            if cpu.pc in printers:
                _leave_routine(cpu)
            else:
                cpu.step()

    def press(cpu: Cpu, key: str) -> None:
        cpu.registers[2:4] = divmod(ord(key), 16)
        _leave_routine(cpu)
        think(cpu)

    think(first := program.machine.cpu)
    seen, todo = {_position(first)}, [first]
    while todo:
        position = _position(before := todo.pop())
        for square in (at + 1 for at, cell in enumerate(position[0]) if cell == "."):
            press(cpu := before.twin(lambda _: 0), str(square))
            entered = cpu.cycles
            press(cpu, "\r")
            yield position, square, cpu.cycles - entered
            if _position(cpu) not in seen:
                seen.add(_position(cpu))
                todo.append(cpu)


def _leave_routine(cpu: Cpu) -> None:
    cpu.level -= 1
    cpu.pc, cpu.acc, cpu.src = cpu.stack[cpu.level], 0, 0
    cpu.addresses[0] = 0


def _position(cpu: Cpu) -> Position:
    return "".join(_CELLS[mark] for mark in cpu.ram[1:10]), "O" if cpu.status[0] else "X"
