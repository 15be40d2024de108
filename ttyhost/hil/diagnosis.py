"""What can be told of a line from the bytes that come over it."""

import re
from collections import Counter

from ttyhost.farend.judge import Step, echo_of, rows_of
from ttyhost.farend.paper import Paper
from ttyhost.frames import Frame
from ttyhost.terminals.wiring import Wiring

_CONTROLS = (
    "NUL", "SOH", "STX", "ETX", "EOT", "ENQ", "ACK", "BEL", "BS", "HT", "LF", "VT", "FF", "CR",
    "SO", "SI", "DLE", "XON", "DC2", "XOFF", "DC4", "NAK", "SYN", "ETB", "CAN", "EM", "SUB", "ESC",
    "FS", "GS", "RS", "US", "SPACE",
)  # fmt: skip
_PARITIES = {"E": "even", "O": "odd", "M": "mark", "S": "space (or none)"}
_ENOUGH = 4  # different keys
_MOST_CODES = 16  # that a hint shows


def key_name(key: str) -> str:
    return _CONTROLS[ord(key)] if key <= " " else "RUBOUT" if key == "\x7f" else f"'{key}'"


def is_loopback(sent: bytes, heard: bytes, frame: Frame) -> bool:
    """Whether most of what was sent came back."""
    mask = frame.text_mask
    common = Counter(code & mask for code in sent) & Counter(code & mask for code in heard)
    return common.total() > 0.8 * len(sent)


def is_garbage(paper: str, codes: bytes, *, any_sign: bool = False, known: str = "") -> bool:
    """Whether these bytes, which printed this paper, are something other than words.

    The game has few signs, but a script may hold `any_sign`. Those `known` are expected.
    """
    if len(codes) <= 8 or re.search(r"PLAY|GAME|YOU|---|\b[A-Z]?[a-z]{3,} [a-z]{2,}\b", paper):
        return False
    if len(codes) > 8 * (len(paper) + 2):  # a slow sender's bits read as NULs
        return True
    odd = re.findall(r"[^ -~\n]" if any_sign else r"[^A-Z0-9 \n.,:?!|+'-]", paper)
    return sum(sign not in known for sign in odd) > max(2, 0.15 * len(paper))


def garbled_echo(step: Step, paper: Paper, codes: bytes) -> str:
    """The codes that went each way, if the keys came back as others. Some print nothing."""
    echo, row = echo_of(step.entry, paper), rows_of(step, paper)[0]
    is_cut_short = echo.startswith(row) and len(codes) <= len(row)
    if step.echo is not None or echo.strip(" ") in row or is_cut_short:
        return ""
    sent, received = (
        each[:_MOST_CODES].hex(" ").upper() + " ..." * (len(each) > _MOST_CODES)
        for each in (paper.keys.encode(), codes)
    )
    return f"the echo is wrong: {sent} was sent and {received} received, in hex"


def wrong_speed(data: bytes, wiring: Wiring) -> str | None:
    """Why these bytes look like text at another speed, if they do.

    Each bit of a slower sender spans several of ours, which gives long runs and many spaces. A
    faster sender's character is over within a few of our bits, and the rest reads as mark.
    """
    width = 8 if wiring.frame.soft_parity else wiring.frame.data_bits
    ones = (1 << width) - 1
    if len(data) < _ENOUGH:
        return None
    # Real keys can be smooth too, such as RUBOUT and Ctrl-C, so each code counts only once.
    runs = [((code ^ code >> 1) & ones >> 1).bit_count() + 1 for code in set(data)]
    smooth = sum(count <= 2 for count in runs) / len(runs)
    if width == 5:
        odd = 0.0
    else:
        odd = sum(not _is_usual(code & 0x7F) for code in data) / len(data)
        odd += 0.3 * (len(set(data)) > _ENOUGH and not _parities_of(data))
    if smooth < (0.9 if width == 5 else 0.6) and odd < 0.45:
        return None
    if sum(code & 1 for code in data) < 0.2 * len(data):  # the start bit spills into the first
        way = "slower"
    else:
        way = "faster" if all(code >> width - 1 for code in data) else "faster or slower"
    return f"the far end seems to run {way} than {wiring.baud:g} baud; try another --baud"


def keys_are_sound(keys: bytes, wiring: Wiring) -> bool:
    """Whether some came, and nothing in them points to a wrong speed or to noise."""
    is_noisy = _shows_parity(wiring) and not _parities_of(keys)
    return bool(keys) and not wrong_speed(keys, wiring) and not is_noisy


def conclusions(keys: bytes, wiring: Wiring, *, loopback: bool) -> list[str]:
    found = []
    if loopback:
        found.append("Loopback: the line hears its own output; give --loopback --no-echo.")
    if not keys:
        found.append(
            "No key was received: check the keyboard's wiring, or try a much higher --baud."
        )
    elif reason := wrong_speed(keys, wiring):
        found.append(f"Likely wrong speed: {reason}.")
    elif _shows_parity(wiring):
        found.append(_parity_verdict(keys, wiring))
    else:
        found.append("The keys look sound. Check their names above against what was typed.")
    return found


def _shows_parity(wiring: Wiring) -> bool:
    return wiring.profile.speaks_ascii and (wiring.frame.data_bits == 8 or wiring.frame.soft_parity)


def _parity_verdict(keys: bytes, wiring: Wiring) -> str:
    fits = _parities_of(keys)
    if not fits:
        return "Parity: bit 7 follows no rule; suspect noise, or a speed that is a little off."
    if len(fits) > 1 or len(set(keys)) < _ENOUGH:
        return "Parity: not certain yet; type more keys that differ, such as 1234567890."
    stop_bits = wiring.frame.stop_bits
    frame = Frame(8, "N", stop_bits) if fits == "S" else Frame(7, fits, stop_bits)
    verdict = f"Parity: {_PARITIES[fits]}; give --frame {frame}."
    if min(keys) >= 0xC0:
        verdict += " But if the names above are not what was typed, try a higher --baud."
    return verdict


def _parities_of(data: bytes) -> str:
    return "".join(p for p in _PARITIES if all(Frame(7, p, 1).word(c) == c for c in set(data)))


def _is_usual(code: int) -> bool:
    return code >= 32 or code in b"\r\n\b\t\x1b\x03"
