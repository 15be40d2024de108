"""Mistakes that a 4004 makes without complaint. The CPU notes them, and here they get words."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from ttyhost.events import Fault, Notice
from ttyhost.mcs4.disassembler import SourceMap
from ttyhost.mcs4.opcodes import PAGE_SIZE, decode


class DiagnosticKind(Enum):
    LOST_RETURN = auto()  # `other` is the return address that a fourth call overwrote
    NO_CALL = auto()
    OFF_IMAGE = auto()  # `other` is the empty address reached
    NEXT_PAGE = auto()  # `other` is the address jumped to, or read
    NO_SRC = auto()  # `other` is the bank
    BUS_FIGHT = auto()
    SEVERAL_BANKS = auto()  # are read, but no more than one has the chip
    ABSENT_CHIP = auto()  # is read; `other` is its number, counting on through the banks


# After one of these a ROM has gone astray, and its further mistakes would only mislead.
_ASTRAY = {DiagnosticKind.LOST_RETURN, DiagnosticKind.NO_CALL, DiagnosticKind.OFF_IMAGE}
_PROBES = {DiagnosticKind.SEVERAL_BANKS, DiagnosticKind.ABSENT_CHIP}  # how a ROM looks for memory
_MAY_BE_MEANT = {*_PROBES, DiagnosticKind.NEXT_PAGE}


class Diagnostic(NamedTuple):
    kind: DiagnosticKind
    address: int  # of the instruction
    other: int = 0
    fourth_call: int = 0  # the address of the JMS, for LOST_RETURN


class Stall(Notice):
    """The ROM will never print or take a key again, which may be how it ends."""


def warnings_of(
    diagnostics: Iterable[Diagnostic], told: set[DiagnosticKind], image: bytes, source: SourceMap
) -> Iterator[Fault | Notice]:
    """One for each kind that is not in `told`, which it adds to. Only a sure mistake is a fault."""
    for diagnostic in diagnostics:
        kind = diagnostic.kind
        if kind not in told and (text := _explain(diagnostic, image, source)):
            told.update(_PROBES if kind in _PROBES else {kind})
            if kind in _ASTRAY:
                told.update(DiagnosticKind)
            yield Notice(text) if kind in _MAY_BE_MEANT else Fault(text)


def _explain(diagnostic: Diagnostic, image: bytes, source: SourceMap) -> str | None:
    """None if the ROM's author seems to have meant it."""
    kind, address, other, fourth_call = diagnostic
    here, name = source.describe(address), decode(image, address).opcode.name
    match kind:
        case DiagnosticKind.LOST_RETURN:
            return (
                f"the BBL at {here} returns through an address that the stack has lost: it holds "
                f"three, and a fourth call, the JMS at {source.describe(fourth_call)}, overwrote "
                f"the way back from the JMS at {source.describe(other - 2)}"
            )
        case DiagnosticKind.NO_CALL:
            return f"the BBL at {here} returns with no call on the stack; reach it by JMS"
        case DiagnosticKind.OFF_IMAGE if other != address:
            return f"the {name} at {here} runs off the image, to {other:03X}, where nothing is"
        case DiagnosticKind.OFF_IMAGE:
            return f"the ROM runs off the end of its image, at {here}; end it with a jump"
        case DiagnosticKind.NEXT_PAGE if not _is_meant(name, address, other, source):
            return (
                f"the {name} at {here} ends its page, so it reaches across to the next: "
                f"{source.describe(other)}, not {source.describe(other - PAGE_SIZE & 0xFFF)}; "
                "move it away from the end of the page"
            )
        case DiagnosticKind.NO_SRC:
            where = "" if name in ("RDR", "WRR") else f" to bank {other}"
            return (
                f"the {name} at {here} comes before any SRC{where} since reset, so on a real "
                "board it may reach any chip, or none; send an address with SRC first"
            )
        case DiagnosticKind.BUS_FIGHT | DiagnosticKind.SEVERAL_BANKS:
            return (
                f"the {name} at {here} reads from several banks at once, whose chips would fight "
                "over the bus; DCL 0, 1, 2 and 4 each select one"
            )
        case DiagnosticKind.ABSENT_CHIP:
            return (
                f"the {name} at {here} reads RAM chip {other % 4} of bank {other // 4}, which the "
                "board lacks; that gives 0 here, but a real bus floats. Unless it only probes "
                f"for memory, write ram-chips = {other + 1} in a --board file. A 4265 or "
                "other such chip in its place is not emulated"
            )
    return None


def _is_meant(name: str, address: int, target: int, source: SourceMap) -> bool:
    """Only the source can show that a reach into the next page is not."""
    if not (origin := source.origins.get(address)):
        return True
    if name in ("JIN", "FIN"):
        return target in source.names and target - PAGE_SIZE not in source.names
    # The assembler has checked the whole address, unless the jump was written as data.
    return not re.search(r"(?i)\b(data|db)\b", origin.text.partition(";")[0])
