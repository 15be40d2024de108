"""`ttyhost asm`, `disasm` and `rom`: the commands that make and read images."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import click

from ttyhost.backends.options import SourceOptions
from ttyhost.cli.options import Parsed, flags, given, image_output, write_all
from ttyhost.errors import UsageError
from ttyhost.files import FIRMWARE_FOLDER
from ttyhost.keys import BACKSPACE, XON
from ttyhost.mcs4.asm import SYNTAXES, assemble, parse_byte
from ttyhost.mcs4.boards import USUAL_BOARD, BoardChoice, board_file, load_board
from ttyhost.mcs4.disassembler import disassemble
from ttyhost.mcs4.images import CHIP_SIZES, check_image_name, load_image, save_image
from ttyhost.mcs4.loading import build_firmware
from ttyhost.mcs4.opcodes import PAGE_SIZE, ROM_SIZE
from ttyhost.options import BAUD, FILE, Kind, NoEcho, Option, build, declared, one_of
from ttyhost.outputs import check_outputs, write_whole
from ttyhost.system import console
from ttyhost.terminals.profiles import PROFILES

_split_option = click.option(
    "--split",
    type=click.Choice([str(size) for size in CHIP_SIZES]),
    callback=lambda _context, _option, size: int(size or 0),
    help="Write a file for each chip of this many bytes.",
)


def _chips(output: Path, image: bytes, size: int, fill: int = 0) -> dict[Path, bytes]:
    """The files to write, each padded to `size`. They are numbered if there are several."""
    parts = [image[at : at + size].ljust(size, bytes([fill])) for at in range(0, len(image), size)]
    if len(parts) == 1:
        return {output: parts[0]}
    paths = [output.with_stem(f"{output.stem}{n}") for n in range(ROM_SIZE // PAGE_SIZE)]
    if stale := [str(path) for path in paths[len(parts) :] if os.path.exists(path)]:
        raise UsageError(
            f"{', '.join(stale)} would pass for part of this build, which ends at "
            f"{paths[len(parts) - 1]}; remove what is left of the other build, or choose "
            "another name"
        )
    return dict(zip(paths, parts, strict=False))


def _save(chips: dict[Path, bytes], *, is_quiet: bool = False) -> None:
    for number, (path, chip) in enumerate(chips.items()):
        save_image(path, chip)
        if not is_quiet:
            click.echo(f"{path}: {number * len(chip):03X} to {(number + 1) * len(chip) - 1:03X}")


@click.command(params=flags(declared(SourceOptions)))
@click.argument("source", type=Parsed(FILE))
@image_output
@click.option(
    "--fill",
    type=Parsed(Kind("BYTE", parse_byte)),
    metavar="BYTE",
    default="0",
    help="What the gaps hold. The default is 0; AS's p2bin uses 0xFF.",
)
@click.option(
    "--listing", type=Parsed(FILE), metavar="FILE", help="Write addresses, bytes and source."
)
@click.option(
    "--syntax",
    type=click.Choice(list(SYNTAXES), case_sensitive=False),
    help="The source's syntax, if it does not show that itself.",
)
@_split_option
def asm(
    source: Path,
    output: Path,
    fill: int,
    listing: Path | None,
    syntax: str | None,
    split: int,
    **values: Any,
) -> None:
    """Assemble 4004 source into a ROM image.

    The source may be in AS's syntax or Intel's.

    \b
      ttyhost asm hello.asm -o hello.bin
      ttyhost asm blink.asm -o blink.hex -D DELAY=200 --listing blink.lst
    """
    check_image_name(output)
    options = build(SourceOptions, given(values))
    defines, folders = dict(options.define), options.include
    assembly = assemble(source, defines, fill=fill, include_folders=folders, syntax=syntax)
    chips = _chips(output, assembly.image, split, fill) if split else {output: assembly.image}
    check_outputs([*chips, listing], assembly.sources)
    if listing:
        write_whole(listing, assembly.listing.encode(errors="replace"))
    _save(chips, is_quiet=not split)


@click.command()
@click.argument("image", type=Parsed(FILE), nargs=-1, required=True)
@click.option(
    "-o", "--output", type=Parsed(FILE), metavar="FILE", help="Write here, not to stdout."
)
@click.option("--force", is_flag=True, help="Let -o replace a file.")
def disasm(image: tuple[Path, ...], output: Path | None, force: bool) -> None:
    """Turn a ROM image into source that assembles to the same bytes.

    The image may be binary, Intel HEX, BNPF or hex pairs, or a set of chips' files in order.

    \b
      ttyhost disasm game.bin | less
    """
    check_outputs([output], image, are_edited=True, force=force)
    source = disassemble(load_image(*image))
    if output:
        write_whole(output, source.encode())
        return
    with suppress(BrokenPipeError):  # the reader has seen enough
        write_all(console.STDOUT, source.encode())


@dataclass(frozen=True, kw_only=True)
class _Options:
    board: BoardChoice = USUAL_BOARD
    baud: Annotated[float, Option(BAUD, "The speed of the board's serial pins.")] = 110
    terminal: Annotated[str, Option(one_of(PROFILES), "What will be wired to it.")] = "glass"
    dialogue: Annotated[str, Option(one_of(["full", "squeezed"]), "The wording.")] = "full"
    no_echo: NoEcho = False


@click.command(params=flags(declared(_Options)))
@image_output
@_split_option
def rom(output: Path, split: int, **values: Any) -> None:
    """Build the game's ROM for a board, ready to burn. Prints each file and its addresses.

    \b
      ttyhost rom -o game.bin --board my.toml --baud 1200
      ttyhost rom -o prom.bin --terminal asr33 --split 256
    """
    options = build(_Options, given(values))
    check_image_name(output)
    if not (profile := PROFILES[options.terminal]).speaks_ascii:
        raise UsageError(
            f"the 4004 firmware speaks ASCII, and {profile.name} does not; build for glass, and "
            f"join the two with `ttyhost serve --device DEVICE --terminal {profile.name}`"
        )
    image = build_firmware(
        load_board(options.board),
        options.baud,
        "baud",
        SQUEEZED=options.dialogue == "squeezed",
        NO_ECHO=options.no_echo,
        MODEL33=BACKSPACE not in profile.erase,
        XON=profile.after_prompt == XON,
        FORM_FEED=bool(profile.form_feed),
    ).image
    whole_pages = len(image) + -len(image) % PAGE_SIZE
    chips = _chips(output, image, split or whole_pages)
    check_outputs(chips, [board_file(options.board), *FIRMWARE_FOLDER.iterdir()])
    _save(chips)
