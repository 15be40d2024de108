"""Nim with one bit of its ROM flipped: its script must fail exactly when the paper would be wrong.

The paper comes from the transmit pin, by a UART and a carriage that share nothing with the package.
"""

import random
import re
from bisect import bisect_right
from collections import Counter
from functools import cache
from typing import NamedTuple

import pytest

from tests.support.records import ROOT
from ttyhost.frames import Frame
from ttyhost.hil.script import read_script
from ttyhost.hil.sitting import run_script
from ttyhost.mcs4.asm import assemble
from ttyhost.mcs4.boards import load_board
from ttyhost.mcs4.machine import Machine
from ttyhost.mcs4.translator import Rom

EXAMPLES = ROOT / "docs" / "examples"
SCRIPT = EXAMPLES / "test_nim.tty"
BOARD = load_board("intellec4")
BIT = BOARD.cycle_rate / 110  # cycles
CHARACTER = int(11 * BIT)
LONGEST_REPLY = 150  # character times; Nim's own longest is under 60
TIMEOUT = 10  # seconds on the script's virtual clock

UNPRINTED = re.compile(r"[\0\x11\x13\x7f]")
ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|[ -/]*[0-Z\\-~])")


class Reading(NamedTuple):
    papers: list  # as it stands after the opening, and after each entry
    keeps_parity: bool
    is_framed: bool
    cpu_complains: bool

    @property
    def printed(self):
        return self.papers, self.keeps_parity


def entries():
    """The keys of each `>` line of the script."""
    lines = re.findall(r"^> (.*)", SCRIPT.read_text(), re.MULTILINE)
    keys = [line.removesuffix("\\") if line.endswith("\\") else line + "\r" for line in lines]
    return [entry.encode().decode("unicode_escape") for entry in keys]


def sample(edges, until):
    """Each character on a pin that starts at space: when it began, its code, and its stop bit."""
    times, levels = [0, *(at for at, _ in edges)], [0, *(level for _, level in edges)]
    free_at = 0
    for start, level in edges:
        if level == 0 and start >= free_at and start + 9.5 * BIT <= until:
            bits = [levels[bisect_right(times, start + (n + 0.5) * BIT) - 1] for n in range(10)]
            if bits[0] == 0:
                free_at = start + 9.5 * BIT
                yield start, sum(bit << n for n, bit in enumerate(bits[1:9])), bits[9]


def paper(codes):
    """The rows, each a list of what was struck in each column; and where the carriage stands.

    A control code that a teletype would act on, or that no ROM means to send, leaves a mark.
    """
    text = ESCAPE_SEQUENCE.sub("", UNPRINTED.sub("", "".join(chr(code & 0x7F) for code in codes)))
    rows, column = [[]], 0
    for character in text:
        if character == "\r":
            column = 0
        elif character == "\n":
            rows.append([])
        else:
            if character != " ":
                rows[-1] += [""] * (column + 1 - len(rows[-1]))
                rows[-1][column] += character
            column += 1
    while rows and not rows[0]:
        del rows[0]
    return rows, column


def keeps_one_parity(codes):
    """Whether bit 7 is always 0, always 1, even or odd."""
    return len({c >> 7 for c in codes}) < 2 or len({c.bit_count() % 2 for c in codes}) < 2


def read_pin(image):
    """Type each key of the script when the ROM listens, and read what it prints."""
    machine = Machine(Rom(image), BOARD, 110, Frame.parse("8N2"))
    machine.edges = []
    typed, ends = [], []

    def await_rest():
        lull = 0
        for _ in range(LONGEST_REPLY):
            machine.run(CHARACTER // 8 if machine.listening else CHARACTER)
            lull = lull + 1 if machine.listening else 0
            if machine.repeating or lull > 24:
                break
        return machine.listening

    is_listening = await_rest()
    ends.append(machine.cpu.cycles)
    for entry in entries():
        for key in entry:
            if is_listening:
                typed.append((machine.cpu.cycles, ord(key)))
                machine.send(ord(key))
                is_listening = await_rest()
        ends.append(machine.cpu.cycles)

    edges = [(at, level) for at, pin, level in machine.edges if pin == "tx"]
    characters = list(sample(edges, machine.cpu.cycles))
    echoes = set()
    for when, key in typed:
        answers = [(at, code & 0x7F) for at, code, _ in characters if at > when]
        echoes |= {at for at, code in answers[:1] if code == key}
    own = [code for at, code, _ in characters if at not in echoes and 32 <= code & 0x7F < 127]
    return Reading(
        papers=[paper(code for at, code, _ in characters if at < end) for end in ends],
        keeps_parity=keeps_one_parity(own),
        is_framed=all(stop for _, _, stop in characters),
        cpu_complains=bool(machine.cpu.diagnostics),
    )


@cache
def nim():
    return bytes(assemble(EXAMPLES / "nim.asm", {}).image)


@cache
def sound():
    return read_pin(nim())


def flipped(address, bit):
    image = bytearray(nim())
    image[address] ^= 1 << bit
    return bytes(image)


def flips(count):
    """Each is an address and a bit. A shorter list is the start of a longer."""
    every = [(address, bit) for address in range(len(nim())) for bit in range(8)]
    random.Random(4004).shuffle(every)
    return every[:count]


def verdict(image, folder):
    (path := folder / "nim.bin").write_bytes(image)
    return run_script(read_script(SCRIPT), {"rom": (path,)}, TIMEOUT).result


def outcome(image, folder):
    """What the paper and the script say of it. Those in capitals are the script's errors."""
    reading, result = read_pin(image), verdict(image, folder)
    if result in ("interrupted", "unchecked", "lost"):
        return "NO VERDICT"
    if reading.printed != sound().printed:
        return "WRONG PAPER PASSED" if result == "match" else "wrong paper failed"
    if result == "match":
        return "right paper passed"
    if result == "fault" and (reading.cpu_complains or not reading.is_framed):
        return "right paper, but a fault"
    return "RIGHT PAPER FAILED"


def test_the_sound_rom_prints_nim_and_passes(tmp_path):
    (rows, column), *_, (last_rows, _) = sound().papers
    assert ["".join(cell or " " for cell in row) for row in rows] == ["NIM", "O" * 13, "HOW MANY?"]
    assert column == len("HOW MANY? ")
    assert {"IWIN", "YOUWIN"} < {"".join(row) for row in last_rows}
    assert sound()[1:] == (True, True, False)
    assert verdict(nim(), tmp_path) == "match"


@pytest.mark.parametrize(
    "spoilt", [b"A\nB? ", b"A\rB? ", b"A\x02\r\nB? ", b"A\r\nB?", b"A\r\nB? \r"]
)
def test_the_carriage_shows_a_blemish(spoilt):
    assert paper(spoilt) != paper(b"A\r\nB? ") == paper(b"\r\n\x1b[HA \n\r\r\0\x7fB? \x11")


@pytest.mark.parametrize("count", [40, pytest.param(500, marks=pytest.mark.slow)])
def test_the_script_fails_exactly_when_the_paper_is_wrong(count, tmp_path):
    outcomes = {
        f"bit {bit} at {address:03X}": outcome(flipped(address, bit), tmp_path)
        for address, bit in flips(count)
    }
    counts = Counter(outcomes.values())
    print(dict(counts))
    assert {flip: said for flip, said in outcomes.items() if said.isupper()} == {}
    assert counts["right paper passed"]
    assert counts["wrong paper failed"]
