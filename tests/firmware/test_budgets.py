"""Thinking time, stack and RAM, on the plain stepper."""

import pytest

from benchmarks.thinking import thinking_times
from tests.support.firmware import Wire
from tests.support.reference import EMPTY, games, move, put
from ttyhost.mcs4.cpu import UNSENT

THINKING_TIME = 2315  # machine cycles: 25 ms on the Intellec 4


def moves_of(game):
    board = put(EMPTY, move(EMPTY), "O") if game["first"] == "O" else EMPTY
    replies = iter(game["o"][game["first"] == "O" :])
    for square in game["x"]:
        yield board, game["first"], square
        board = put(board, square, "X")
        if reply := next(replies, None):
            board = put(board, reply, "O")


def test_no_move_of_any_game_takes_25_ms():
    times = {(*position, square): cycles for position, square, cycles in thinking_times()}
    assert set(times) == {step for game in games() for step in moves_of(game)}
    assert max(times.values()) <= THINKING_TIME


@pytest.mark.slow
@pytest.mark.parametrize("model33", [0, 1])
def test_three_levels_of_stack_and_two_ram_chips_are_enough(model33):
    wire = Wire(BAUD=1200, MODEL33=model33)
    cpu, spin, await_start = wire.cpu, wire.address("spin"), wire.address("await_start")
    keys = list(b"x" * 73 + b"\x15\r\n0\r1\r1\r9\r3\r2\r\x03")
    depth = deepest = highest_address = 0
    while keys or cpu.pc != await_start or cpu.cycles < wire.spaces[-1][1]:
        if cpu.pc == await_start and cpu.cycles > max((end for _, end in wire.spaces), default=0):
            wire.send([keys.pop(0)])
        if cpu.pc == spin and cpu.cycles > max((end for _, end in wire.spaces), default=0):
            cpu.registers[4:6] = 15, 15  # nobody is timing the output
        depth += {"JMS": 1, "BBL": -1}.get(cpu.step().opcode.name, 0)
        assert depth >= 0
        deepest = max(deepest, depth)
        highest_address = max(highest_address, cpu.addresses[cpu.bank] % UNSENT)
    assert (depth, deepest) == (1, 3)
    assert highest_address < 128
