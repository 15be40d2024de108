"""Reads and writes ROM images, as raw binary, Intel HEX or BNPF. It also reads hex pairs."""

import io
import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Final

from ttyhost.errors import TtyhostError, UsageError, quoted
from ttyhost.files import decode_text, read_bytes
from ttyhost.mcs4.opcodes import OPCODES, ROM_SIZE
from ttyhost.outputs import write_whole

MAX_FILE_BYTES: Final = 1 << 20
CHIP_SIZES: Final = (256, 512, 1024, 2048, 4096)
SHORTEST_TEXT: Final = 8  # characters; a few instructions can all be printable by chance

_HEX_SUFFIXES = (".hex", ".ihx", ".ihex")
_BINARY_SUFFIXES = (".bin", ".rom")
_BNPF_SUFFIX = ".bnpf"
_SOURCE_SUFFIXES = (".asm", ".inc")

_TAPE_PADDING = b"\0\x7f\x11\x12\x13\x14"  # blank, rubout, and the reader's and punch's controls

_RECORD = r"(?m)^[ \t]*:[0-9A-Fa-f]{10,}[ \t]*$"
_TWO_RECORDS = r"(?i):[0-9A-F]{10,}[\0-\x20\x7f]++:[0-9A-F]{8}"  # more than a ROM's strings hold
# Holes that are read by eye, then leader. Digits or a line of text may be a damaged first record.
_TITLE = r"(?is)(?:(?![0-9A-F]{6}|\r\n).)*(?<![\0\x7f])[\0\x7f][\0\x7f\r\n]*+"
_END_RECORD = r":00[0-9A-Fa-f]{4}01"
_PLAIN_END = ":00000001FF"
_STATEMENT = rf"(?im)^(?:\w+:?)?[ \t]+(?:{'|'.join(OPCODES)}|cpu|org|equ|data|include)\b"
_BNPF_WORD = r"B[NP]{8}F"
_TO_BITS, _TO_LETTERS = str.maketrans("NP", "10"), str.maketrans("10", "NP")
_HEX_PAIR = r"(?i)(?:0x|\$)?([0-9A-F]{2})"
_HEX_RUN = r"(?i)(?=.*[A-F])(?:[0-9A-F]{2})+"  # without a letter, it may be binary digits
_HEX_FAULTS = {
    "RecordChecksumError": "the record's checksum is wrong",
    "RecordLengthError": "the record is not as long as it says",
    "RecordTypeError": "the record's type is unknown",
    "HexRecordError": "this is not a whole Intel HEX record",
    "AddressOverlapError": "the record overlaps an earlier one",
}
_AFRESH = "copy or build the file again"


def load_image(*paths: Path) -> bytes:
    """An image of 1 to 4,096 bytes, from one file or from one for each chip. Gaps are 0."""
    if not paths:
        raise UsageError("the list of ROM files is empty; name an image")
    path, *more = paths
    image = _read_set(_in_order(paths)) if more else _decode(path, read_bytes(path, MAX_FILE_BYTES))
    if len(image) > ROM_SIZE:
        raise TtyhostError(
            f"{' + '.join(map(str, paths))} has {len(image):,} bytes, and a 4004 can address "
            f"{ROM_SIZE:,}; check that it is a 4004 ROM"
        )
    return image


def _in_order(paths: Sequence[Path]) -> Sequence[Path]:
    """Chips go in the order given, but a shell's `*` puts chip 10 before chip 2."""
    names = [re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", path.stem) for path in paths]
    numbered = [name for name in names if name]
    if len(numbered) < len(paths) or len({name.group(1, 3) for name in numbered}) > 1:
        return paths
    if all(len(first[2]) <= len(second[2]) for first, second in pairwise(numbered)):
        return paths
    chips = {int(name[2]): path for name, path in zip(numbered, paths, strict=True)}
    if set(chips) != set(range(len(paths))):  # they may be sockets' numbers, in any order
        raise TtyhostError(
            f"cannot tell the order of the chips {', '.join(path.name for path in paths)}; "
            "give them in the order of their numbers, or number them from 0"
        )
    return [chips[number] for number in sorted(chips)]


def _read_set(paths: Sequence[Path]) -> bytes:
    chips = []
    for path in paths:
        data = read_bytes(path, MAX_FILE_BYTES)
        is_dump = path.suffix.lower() in _BINARY_SUFFIXES and len(data) in CHIP_SIZES
        chips.append(data if is_dump else _decode(path, data))  # one chip may be all text
    # A short file does not tell how large its chip is, and so where the next one starts.
    sizes = [len(chip) for chip in chips]
    if max(sizes) not in CHIP_SIZES or min(sizes[:-1]) < max(sizes):
        found = ", ".join(f"{path} has {size:,}" for path, size in zip(paths, sizes, strict=True))
        raise TtyhostError(
            f"cannot tell where each chip starts: {found} bytes; give whole chips of one size "
            "(256, 512, 1,024 or 2,048), each from address 0; only the last may be short"
        )
    return b"".join(chips)


def _decode(path: Path, data: bytes) -> bytes:
    if not data:
        raise TtyhostError(f"{path} is empty; {_AFRESH}")
    suffix, text = path.suffix.lower(), _tape_text(data) or decode_text(data)
    if len(body := text.strip("\0\x7f")) >= SHORTEST_TEXT:
        text = body
    # A tape's parity may be mixed, or spoilt in places.
    holes = bytes(code & 0x7F for code in data)
    records = re.search(_TWO_RECORDS, holes.decode())
    if records and re.fullmatch(_TITLE, records.string[: records.start()]):
        return _from_hex(path, decode_text(holes[records.start() :].translate(None, _TAPE_PADDING)))
    for reading in (text, holes.decode().partition("\x1a")[0]):
        tape = re.sub(r"[\0\x7f]", "", reading).upper()
        if suffix not in _SOURCE_SUFFIXES and re.search(_BNPF_WORD, tape):
            return _from_bnpf(path, tape)
    # Ctrl-Z is also a JCN, and a few printable instructions may come before the first.
    is_cut_code = not text.endswith("\n") and not data.partition(b"\x1a")[2].isascii()
    is_text = _is_text(text) and not is_cut_code
    if is_text and (suffix in _SOURCE_SUFFIXES or len(re.findall(_STATEMENT, text)) > 1):
        raise TtyhostError(
            f"{path} is assembly source or a listing, not a ROM image; build one with `ttyhost asm`"
        )
    if suffix == _BNPF_SUFFIX:
        raise TtyhostError(f"{path} has no BNPF word, such as BNNPNPPPNF; {_AFRESH}")
    if is_text and (pairs := _from_hex_pairs(path, text)):
        return pairs
    if suffix in _HEX_SUFFIXES or re.match(_RECORD, text.lstrip("\0\n")):
        return _from_hex(path, text)
    if is_text and re.search(_RECORD, text):  # damaged at its very start
        return _from_hex(path, text)
    has_lines = "\n" in text and suffix not in _BINARY_SUFFIXES
    if is_text and (has_lines or len(text) >= SHORTEST_TEXT):
        raise TtyhostError(
            f"{path} is text, and not a ROM image that can be read; give raw binary, Intel HEX, "
            "BNPF, or hex pairs with no addresses or remarks"
        )
    if records:
        raise TtyhostError(
            f"{path} is Intel HEX with a punched title or damage in it; its first whole record "
            f"comes after {records.start():,} bytes; remove the title, or {_AFRESH}"
        )
    return data


def _tape_text(data: bytes) -> str:
    """The ASCII on a paper tape, less its leader, padding and parity, or else nothing."""
    codes = bytes(code for code in data if code & 0x7F not in _TAPE_PADDING)
    punched = set(codes) - {0x1A}  # Ctrl-Z may be the disk's, and not the tape's
    if len({c.bit_count() % 2 for c in punched}) == 1 or all(c & 0x80 for c in punched):
        codes = bytes(code & 0x7F for code in codes)
    text = decode_text(codes)
    is_enough = len(text) >= SHORTEST_TEXT or text.endswith("\n")
    return text if is_enough and text.isascii() and _is_text(text) else ""


def _is_text(text: str) -> bool:
    """Working code never passes: much of it, and all of its I/O, lies above 7FH."""
    if re.search(r"[\x00-\x06\x08\x0e-\x1f]", text):
        return False
    return len(text.encode("ascii", "ignore")) > 0.9 * len(text)


def _from_hex_pairs(path: Path, text: str) -> bytes:
    """Nothing, if the text holds anything else."""
    if re.fullmatch(_HEX_RUN, text.strip()):
        return bytes.fromhex(text.strip())
    rows = [words for line in text.split("\n") if (words := line.replace(",", " ").split())]
    if not all(re.fullmatch(_HEX_PAIR, word) for row in rows for word in row):
        return b""
    data = [bytes.fromhex("".join(word[-2:] for word in row)) for row in rows]
    addresses = accumulate((len(row) - 1 for row in data), initial=0)
    is_numbered = all(row[0] == at % 256 for row, at in zip(data, addresses, strict=False))
    if is_numbered and len(data) > 1 and len(data[0]) > 1:
        raise TtyhostError(
            f"{path} is text whose rows may start with addresses; "
            "remove those, or put all the bytes on one row"
        )
    return b"".join(data)


def _from_bnpf(path: Path, text: str) -> bytes:
    """A word is B, eight bits from the highest, and F. The MCS-4's logic is negative: N is 1.

    Pittman's assembler lists the source as far as its `$`. Then it punches each line's decimal
    address and words, so that an origin shows as two addresses together. A lone F ends its tape,
    and it prompts with `0:` again.
    """
    if "\a" in text:
        number = text.count("\n", 0, text.index("\a")) + 1
        raise TtyhostError(
            f"{path}:{number}: the assembler rang its bell at a mistake here; "
            "mend the source, and punch the tape again"
        )
    listing = re.match(rf"(?:(?!{_BNPF_WORD})[^/]|/.*+)*?(?m:^)[ 0-9:]*+\$", text)
    start = listing.end() if listing else 0
    end = re.search(r"(?<!\S)F\s*+(?:0:\s*+)?\Z", text)
    if listing and not end:
        raise TtyhostError(f"{path} does not end with the tape's lone F; {_AFRESH}")
    image: dict[int, int] = {}
    address, may_move = 0, False
    tokens = re.compile(r"B([NP]{8})F|([0-9]{1,4}):|\S+")
    for token in tokens.finditer(text, start, end.start() if end else len(text)):
        if token[1] and address not in image and address < ROM_SIZE:
            image[address] = int(token[1].translate(_TO_BITS), 2)
            address, may_move = address + 1, False
        elif token[2] and (may_move or int(token[2]) == address):
            address, may_move = int(token[2]), True
        else:
            number = text.count("\n", 0, token.start()) + 1
            fault = f"{quoted(token[0])} is neither a word nor the next address, {address}"
            if token[1]:
                fault = f"address {address} is {'used twice' if address in image else 'too high'}"
            raise TtyhostError(f"{path}:{number}: in this BNPF text, {fault}; mend or remove it")
    if not image:
        raise TtyhostError(f"{path} is a listing with no tape after it; {_AFRESH}")
    return bytes(image.get(address, 0) for address in range(max(image) + 1))


def _from_hex(path: Path, text: str) -> bytes:
    from intelhex import HexReaderError, IntelHex

    lines = [line.strip(" \t\f\0") for line in text.split("\n")]  # NULs are a paper tape's leader
    used = [number for number, line in enumerate(lines, 1) if line]
    if not used:
        raise TtyhostError(f"{path} is empty; {_AFRESH}")
    if not any(line.startswith(":") for line in lines):
        raise TtyhostError(
            f"{path}:{used[0]}: there is no Intel HEX record here; name it .bin if it is binary"
        )
    # AS's `p2hex -i 1` leaves the checksum off the end record, and `-i 2` ends with a data record
    # that has no data.
    lines = [_PLAIN_END if line == _PLAIN_END[:-2] else line for line in lines]
    last = max(n for n, line in enumerate(lines) if line.startswith(":"))
    if lines[last] == ":0000000000":
        lines[last] = _PLAIN_END
    try:
        records = IntelHex(io.StringIO("\n".join(lines)))
    except HexReaderError as error:
        fault = _HEX_FAULTS.get(type(error).__name__, "the record is malformed")
        raise TtyhostError(f"{path}:{error.line}: {fault}; {_AFRESH}") from error
    # The library neither misses an end record nor looks beyond one.
    end = next((n for n in used if re.match(_END_RECORD, lines[n - 1])), None)
    if end is None:
        raise TtyhostError(f"{path}:{used[-1]}: cut short, with no end record; {_AFRESH}")
    if stray := [n for n in used if n > end and lines[n - 1].startswith(":")]:
        raise TtyhostError(
            f"{path}:{stray[0]}: a record follows the end record; keep only the last end record"
        )
    if not len(records):
        raise TtyhostError(f"{path} is empty: it has no data records; {_AFRESH}")
    if records.maxaddr() >= ROM_SIZE:
        raise TtyhostError(
            f"{path} has data at {records.maxaddr():04X}H, past the {ROM_SIZE:,} bytes that a "
            "4004 can address; check that it is a 4004 ROM, built for address 0"
        )
    records.padding = 0
    return bytes(records.tobinarray(start=0))


def check_image_name(path: Path) -> None:
    if path.suffix.lower() not in (*_BINARY_SUFFIXES, *_HEX_SUFFIXES, _BNPF_SUFFIX):
        raise UsageError(
            f"cannot tell which format {path} should have; end it in .bin, .hex or .bnpf"
        )


def save_image(path: Path, image: bytes) -> None:
    """Write binary, Intel HEX or BNPF, as the suffix says."""
    check_image_name(path)
    if (suffix := path.suffix.lower()) not in _BINARY_SUFFIXES:
        image = _to_hex(image) if suffix in _HEX_SUFFIXES else _to_bnpf(image)
    write_whole(path, image)


def _to_bnpf(image: bytes) -> bytes:
    """Four words to a row, after their address, which a teletype has room to print."""
    words = [f"B{byte:08b}F".translate(_TO_LETTERS) for byte in image]
    rows = (f"{at:4}:{' '.join(words[at : at + 4])}\r\n" for at in range(0, len(words), 4))
    return "".join(rows).encode()


def _to_hex(image: bytes) -> bytes:
    from intelhex import IntelHex  # most runs meet no HEX file

    records, text = IntelHex(), io.StringIO()
    records.frombytes(image)
    records.write_hex_file(text)
    return text.getvalue().encode()
