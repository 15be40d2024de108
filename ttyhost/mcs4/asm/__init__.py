"""A 4004 assembler for the syntaxes of AS (Alfred Arnold's macro assembler), Intel and e4004."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ttyhost.errors import UsageError
from ttyhost.mcs4.asm.expressions import NAME, STRING
from ttyhost.mcs4.asm.expressions import parse_byte as parse_byte
from ttyhost.mcs4.asm.expressions import parse_define as parse_define
from ttyhost.mcs4.asm.program import Program, Row
from ttyhost.mcs4.asm.reader import Reader
from ttyhost.mcs4.asm.sources import FollowOnError, SourceError, SourceLine, Sources, suggestion
from ttyhost.mcs4.asm.statements import OPERATIONS, code_of
from ttyhost.mcs4.asm.symbols import Symbols
from ttyhost.mcs4.asm.syntaxes import SYNTAXES as SYNTAXES
from ttyhost.mcs4.asm.syntaxes import choose
from ttyhost.mcs4.disassembler import Origin, SourceMap

log = logging.getLogger(__name__)

_BYTES_A_ROW = 4  # of a listing
_MARGIN = 24  # a whole number of tab stops, so that the source's tabs still line up


class Assembly(NamedTuple):
    image: bytes  # from address 0 to the last byte assembled
    rows: list[Row]
    symbols: dict[str, int]  # by upper-case name
    sources: tuple[Path, ...]  # every file that was read
    source_map: SourceMap

    @property
    def listing(self) -> str:
        """Address, bytes and source, and then the symbols."""
        listing = []
        path = None
        for row in self.rows:
            margin, *overflow = _margins(row)
            if row.line.expansion:
                margin = f"{margin:{_MARGIN - 2}}+"
            elif row.line.path != path:
                path = row.line.path
                listing.append(f"{'':{_MARGIN}}; ---- {path}")
            listing += [f"{margin:{_MARGIN}}{row.line.text}".rstrip(), *overflow]
        if self.symbols:
            width = max(map(len, self.symbols))
            listing += ["", "Symbols"]
            for name, value in sorted(self.symbols.items()):
                listing.append(f"{name:{width}}  {value:04X}H  {value}")
        return "\n".join(listing) + "\n"


def assemble(
    path: Path,
    defines: Mapping[str, int | bytes] | None = None,
    *,
    fill: int = 0,
    include_folders: Sequence[Path] = (),
    syntax: str | None = None,
) -> Assembly:
    """Assemble a file, with `defines` as symbols and `fill` in the gaps.

    Without a `syntax`, the source must show its own. Its warnings are logged, and its
    mistakes raise TtyhostError.
    """
    defines = defines or {}
    sources = Sources(include_folders)
    lines = sources.open(path)
    syntax = syntax or choose(lines, defines)
    program = Program(Symbols(defines))
    try:
        _read(lines, syntax, sources, program)
        return _finish(program, sources, defines, fill)
    except SourceError as error:
        raise program.failure(error) from None
    finally:
        for warning in dict.fromkeys(program.warnings):
            log.warning("%s", warning)


def _read(lines: list[SourceLine], syntax: str, sources: Sources, program: Program) -> None:
    if syntax == "as":
        reader = Reader(sources, program)
        program.take(reader.read(lines), reader.macros)
        return
    from ttyhost.mcs4.asm import e4004, intel

    if syntax == "e4004":
        program.encoder, statements = e4004.encode, intel.read(e4004.as_intel(lines), program)
    else:
        program.encoder, statements = intel.encode, intel.read(lines, program)
    program.take(zip(lines, statements, strict=False))  # the statements stop at an END


def _finish(
    program: Program, sources: Sources, defines: Mapping[str, int | bytes], fill: int
) -> Assembly:
    rows = program.layout.rows
    if defines and not program.errors:
        _check_defines(defines, rows, sources.paths[0])
    symbols = program.symbols.numbers(program.report)
    program.encode()
    if "MOMPASS" not in symbols and any("MOMPASS" in row.line.text.upper() for row in rows):
        _check_passes(rows)
    if program.errors:
        raise FollowOnError
    image = program.layout.image(fill)
    if not image:
        raise SourceError("the program has no instructions or data", rows[-1].line)
    origins = {row.site.address: _origin(row) for row in rows if row.code}
    source_map = SourceMap(program.labels, origins, symbols)
    return Assembly(image, rows, symbols, tuple(sources.paths), source_map)


def _origin(row: Row) -> Origin:
    """Code from a macro has the place of the call, and its own text with the arguments put in."""
    outermost, line = row.line.outermost, row.line
    place = f"{outermost.path.name}:{outermost.number}"
    if not row.is_instruction:
        return Origin(place, line.text)
    calls = [expansion.call for expansion in line.expansions() if expansion.is_macro]
    return Origin(place, line.text, tuple([(each.path, each.number) for each in (line, *calls)]))


def _check_passes(rows: list[Row]) -> None:
    """What AS does in a later pass cannot be matched, but a title for the first does no harm."""
    code = "\n".join(re.sub(STRING, "''", code_of(row.line.text)).strip() for row in rows).upper()
    title = r"(?m)^IF[ \t(]+MOMPASS[ \t]*==?[ \t]*1[ \t)]*\n"
    title += r"(?:(?:MESSAGE|WARNING)\b.*\n|\n)*ENDIF$"
    code = re.sub(title, lambda match: "\n" * match[0].count("\n"), code)
    if use := re.search(r"\bMOMPASS\b", code):
        raise SourceError(
            "MOMPASS counts AS's passes, and there are none here; take the test out",
            rows[code.count("\n", 0, use.start())].line,
        )


def _check_defines(defines: Mapping[str, object], rows: list[Row], path: Path) -> None:
    """A line that an `if` skips counts as a mention, and a comment does not."""
    code = " ".join(map(code_of, {row.line.text for row in rows}))
    mentioned = set(re.findall(NAME, code.upper()))
    for name in defines:
        if name.upper() not in mentioned:
            remedy = suggestion(name, mentioned - OPERATIONS, "check the spelling")
            raise UsageError(f"-D {name}: {path} never mentions that symbol; {remedy}")


def _margins(row: Row) -> list[str]:
    """A row's address and bytes, on as many rows of the listing as they need."""
    if row.address is None:
        return [""]
    return [
        f"{row.address + start:03X}  {row.code[start : start + _BYTES_A_ROW].hex(' ').upper()}"
        for start in range(0, len(row.code) or 1, _BYTES_A_ROW)
    ]
