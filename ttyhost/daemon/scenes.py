"""Looks at a session on a panel's behalf. Nothing is kept for a panel between its looks."""

from functools import lru_cache

from ttyhost.daemon.observers import CLEAR, recent_text
from ttyhost.daemon.session import Session
from ttyhost.keys import BELL, ESCAPE, NUL, RUBOUT, XON, escaped
from ttyhost.panel import Scene
from ttyhost.terminals.codecs import FIGS, LTRS
from ttyhost.terminals.wiring import Wiring

_NAMES = {" ": "SPACE", "\r": "CR", "\n": "LF", "\b": "BS", "\f": "FF", NUL: "NUL", BELL: "BELL"}
_NAMES |= {XON: "XON", ESCAPE: "ESC", RUBOUT: "RUBOUT"}


def scene_of(session: Session) -> Scene:
    wiring, codes = session.config.wiring, session.output.latest
    paper, character = _printed(codes, wiring)
    code, frame = codes[-1] if codes else None, str(wiring.frame)
    view = session.backend.inspect()
    return Scene(view, paper, session.input.last_keys, code, character, wiring.baud, frame)


@lru_cache(maxsize=16)
def _printed(codes: bytes, wiring: Wiring) -> tuple[str, str]:
    """The paper, and the name of its last code."""
    rows = []
    for row in recent_text(codes, wiring).replace(CLEAR, "\n\f\n").split("\n"):
        rows.append(_overprinted(row) if "\b" in row or "\r" in row else row)
    decoder = wiring.decoder()
    decoder.decode(codes[:-1])  # which finds a five-level machine's shift
    name = _NAMES.get(last := decoder.decode(codes[-1:]), escaped(last))
    if wiring.profile.figures and codes:
        name = {FIGS: "FIGS", LTRS: "LTRS"}.get(codes[-1], name)
    return "\n".join(rows).replace("\f\n", "\f"), name


def _overprinted(row: str) -> str:
    text, column = "", 0
    for character in row:
        if character in "\r\b":
            column = max(0, column - 1) if character == "\b" else 0
        else:
            text, column = text[:column] + character + text[column + 1 :], column + 1
    return text[:column] + text[column:].rstrip()
