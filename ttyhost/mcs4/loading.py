"""Gets a ROM: an image, source to assemble, or the project's firmware built for a board."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from ttyhost.errors import UnsuitedError, UsageError
from ttyhost.files import FIRMWARE_FOLDER
from ttyhost.frames import Frame
from ttyhost.mcs4.asm import assemble
from ttyhost.mcs4.boards import Board
from ttyhost.mcs4.disassembler import SourceMap
from ttyhost.mcs4.images import load_image
from ttyhost.options import flag

SOURCE_SUFFIXES = (".asm", ".a04", ".s", ".src")

FIRMWARE: Final = FIRMWARE_FOLDER / "tictactoe.asm"
RAM_CHIPS: Final = 2
BAUDS: Final = range(110, 1201)
BIT_TIMES: Final = range(75, 1071)  # machine cycles; options.inc gives the reasons


class LoadedRom(NamedTuple):
    image: bytes
    source_map: SourceMap


def is_source(path: Path) -> bool:
    return path.suffix.lower() in SOURCE_SUFFIXES


def load_rom(
    *paths: Path, defines: Mapping[str, int | bytes] | None = None, folders: Sequence[Path] = ()
) -> LoadedRom:
    if len(paths) != 1 or not is_source(paths[0]):
        if defines or folders:
            raise UsageError(f"{paths[0]} is an image, and -D and -I are for source")
        return LoadedRom(load_image(*paths), SourceMap())
    assembly = assemble(paths[0], defines, include_folders=folders)
    return LoadedRom(assembly.image, assembly.source_map)


def check_wire(board: Board, baud: float, frame: Frame) -> None:
    if frame.data_bits < 7:
        raise UsageError(f"--rom-frame {frame} cannot carry ASCII; use 7 or 8 data bits")
    if not 0 < baud <= board.cycle_rate / 2:
        raise UsageError(f"no 4004 can reach --rom-baud {baud:g}; give the rate that the ROM uses")


def build_firmware(board: Board, baud: float, option: str, **flags: int | bytes) -> LoadedRom:
    """`flags` are those of options.inc. `option` is the one that gave the rate, for errors."""
    _check_fit(board, baud, option)
    wiring = _board_symbols(board) | {"BAUD": int(baud)}
    if fixed := [name for name in flags if name.upper() in {*wiring, "SBC"}]:
        raise UsageError(f"-D {fixed[0]}: the game takes that from --board and {flag(option)}")
    defines = {name: v if isinstance(v, bytes) else int(v) for name, v in flags.items()}
    assembly = assemble(FIRMWARE, defines | wiring)
    return LoadedRom(assembly.image, assembly.source_map)


def _board_symbols(board: Board) -> dict[str, int]:
    (out, out_mark), (back, back_mark) = board.transmit, board.receive
    return {
        "CRYSTAL": round(board.crystal),
        "TX_ROM": int(out.chip == "rom"),
        "TX_PORT": out.port,
        "TX_BIT": out.bit,
        "TX_MARK": out_mark,
        "RX_TEST": int(back.chip == "test"),
        "RX_PORT": back.port,
        "RX_BIT": back.bit,
        "RX_MARK": back_mark,
    }


def _check_fit(board: Board, baud: float, option: str) -> None:
    if board.ram_chips < RAM_CHIPS:
        raise UsageError(
            f"{board.name} has too little RAM for the game, which needs {RAM_CHIPS} 4002s; "
            f"it has ram-chips = {board.ram_chips}"
        )

    def bit_time(rate: int) -> int:
        return (round(board.crystal) + 28 * rate) // (56 * rate)

    if baud in BAUDS and bit_time(int(baud)) in BIT_TIMES:
        return
    limits = f"it needs a bit time of {BIT_TIMES[0]} to {BIT_TIMES[-1]:,} machine cycles"
    if not (rates := [rate for rate in BAUDS if bit_time(rate) in BIT_TIMES]):
        raise UsageError(
            f"the 4004 firmware cannot run on {board.name}: {limits}, which no rate from "
            f"{BAUDS[0]} to {BAUDS[-1]} baud gives there; check its crystal, which is in Hz"
        )
    reason = f" on {board.name}: {limits}, not {bit_time(int(baud)):,}" if baud in BAUDS else ""
    raise UnsuitedError(
        option,
        f"the 4004 firmware cannot do {flag(option)} {baud:g}{reason}; "
        f"use a whole number from {rates[0]} to {rates[-1]}",
    )
