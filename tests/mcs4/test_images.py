"""ROM images as people save them, and as they get damaged."""

import random

import pytest

from ttyhost.errors import TtyhostError
from ttyhost.mcs4.images import load_image, save_image

FIRST, SECOND, END = ":02000000D1E14C\n", ":020004004000BA\n", ":00000001FF\n"
HEX = FIRST + SECOND + END
IMAGE = bytes.fromhex("d1e1 0000 4000")
TAPE = "   0:BNNPNPPPNF\r\n   1: BNNNPPPPNF\r\n"
LISTING = (
    "/ $ BNNNNNNNNF\r\r\n   0:GO, LDM 1\r\r\n   1: WMP\r\r\n   2: =4\r\r\n   4: JUN GO\r\r\n"
    "   6:$\r\n\r\n"
)
PUNCHED = (
    "   0:   0:BNNPNPPPNF    1:BNNNPPPPNF    2:   4:BPNPPPPPPF BPPPPPPPPF \r\n"
    "   6:\r\nF\r\n\r\r\n   0:"
)
SOURCE = "        cpu 4004\nloop:   jun loop\n"


@pytest.fixture
def load(tmp_path):
    def load(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_image(tmp_path / name)

    return load


@pytest.mark.parametrize("name", ["a.hex", "A.HEX", "a.txt", "a.bin"])
@pytest.mark.parametrize(
    "content",
    [
        HEX,
        HEX.lower().rstrip(),
        "\ufeff" + HEX.replace("\n", "\r\n") + "\x1a\x1a",
        "\n " + HEX.replace("\n", " \n\n"),
        HEX.encode("utf-16"),
        "\0" * 20 + HEX + "\0" * 20,
        ":020000040000FA\n" + SECOND + FIRST + END,
    ],
    ids=["clean", "lower", "dos", "spaced", "utf-16", "tape", "unordered"],
)
def test_hex_reads_however_it_was_saved(load, name, content):
    assert load(name, content) == IMAGE


@pytest.mark.parametrize("name", ["a.hex", "a.bin"])
@pytest.mark.parametrize(
    "end", [":00000001", ":0000000000", ":00010001FE", ":0400000300100000E9\n:00000001"]
)
def test_hex_may_end_in_any_way_that_p2hex_ends_it(load, name, end):
    assert load(name, f"{FIRST}{SECOND}{end}\r\n") == IMAGE


@pytest.mark.parametrize("name", ["a.bin", "a.hex", "a.txt"])
@pytest.mark.parametrize(
    "content",
    [
        "D1 E1",
        "\ufeffd1\r\n\r\ne1\r\n",
        "D1 E1\n".encode("utf-16"),
        "0xD1, 0xE1,\n",
        "d1e1\n",
        TAPE,
        "bnnpnpppnf bnnnppppnf",
        bytes(9) + bytes(code | 0x80 for code in TAPE.encode()) + b"\xff\0\n",
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_hex_pairs_and_bnpf_are_decoded(load, name, content):
    assert load(name, content) == IMAGE[:2]


@pytest.mark.parametrize("listing", ["", LISTING])
def test_a_tape_from_pittmans_assembler_loads_as_it_is(load, listing):
    assert load("a.bnpf", listing + PUNCHED) == IMAGE


def chips(folder, *sizes):
    paths = [folder / f"{n}{('.hex', '.bnpf', '.bin')[n % 3]}" for n in range(len(sizes))]
    for number, (path, size) in enumerate(zip(paths, sizes, strict=True)):
        save_image(path, bytes([0xD0 + number]) * size)
    return paths


def test_chips_are_joined_in_order_and_the_last_may_be_short(tmp_path):
    assert load_image(*chips(tmp_path, 512, 512, 1)) == b"\xd0" * 512 + b"\xd1" * 512 + b"\xd2"


def test_one_chip_of_a_set_may_hold_only_text(tmp_path):
    paths, table = chips(tmp_path, 256, 256, 256), b"0123456789ABCDEF".ljust(256, b"\0")
    paths[2].write_bytes(table)
    assert load_image(*paths)[512:] == table


@pytest.mark.parametrize("sizes", [(200, 256), (200, 200), (256, 512), (512, 256, 256)])
def test_a_chips_size_is_not_guessed(tmp_path, sizes):
    with pytest.raises(TtyhostError, match="cannot tell where each chip starts"):
        load_image(*chips(tmp_path, *sizes))


@pytest.mark.parametrize(("sizes", "reason"), [((), "is empty"), ((2048, 2048, 1), "4,097 bytes")])
def test_a_set_has_limits(tmp_path, sizes, reason):
    with pytest.raises(TtyhostError, match=reason):
        load_image(*chips(tmp_path, *sizes))


def test_an_empty_data_record_ends_hex_only_when_last(load):
    assert load("a.hex", f"{FIRST}:0000000000\n{SECOND}{END}") == IMAGE


@pytest.mark.parametrize("image", [b":", b"\0", b"\xff\xfeA\0", b"HELLO\r\n", b"\xd1\r\n\x1a"])
def test_binary_that_resembles_text_is_left_alone(load, image):
    assert load("a.bin", image) == image


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.bin", "", "a.bin is empty"),
        ("a.hex", "\n\n", "a.hex is empty"),
        ("a.hex", END, "no data records"),
        ("a.bin", bytes(4097), "4,097 bytes"),
        ("a.hex", ":0110000000EF\n" + END, "data at 1000H"),
        ("a.hex", ":02000004FFFFFC\n" + HEX, "past the 4,096 bytes"),
        ("a.hex", HEX.replace("BA", "BB"), "a.hex:2: the record's checksum is wrong"),
        ("a.bin", HEX.replace("4C", "4D"), "a.bin:1: the record's checksum is wrong"),
        ("a.bin", HEX[1:], "a.bin:1: this is not a whole Intel HEX record"),
        ("a.hex", HEX.replace("D1", "D€"), "a.hex:1: this is not a whole Intel HEX record"),
        ("a.hex", FIRST + SECOND, "a.hex:2: cut short, with no end record"),
        ("a.hex", FIRST + SECOND[:-3], "a.hex:2: the record is not as long as it says"),
        ("a.hex", FIRST + "\n" + HEX, "a.hex:3: the record overlaps"),
        ("a.hex", FIRST + END + SECOND + END, "a.hex:3: a record follows the end record"),
        ("a.hex", FIRST + ":00000001\n" + SECOND, "a.hex:3: a record follows the end record"),
        ("a.hex", IMAGE, "name it .bin"),
        ("a.asm", " nop\n", "ttyhost asm"),
        ("a.bin", SOURCE, "ttyhost asm"),
        ("a.txt", "HELLO\n", "is text"),
        ("a.bin", "11010001\n11100001\n", "is text"),
        ("a.bin", "1101000111100001", "is text"),
        ("a.bin", "209 225 64 0", "is text"),
        ("a.bin", "000: D1 E1 40 00\n", "is text"),
        ("a.bin", "00 D1 E1\n02 40 00\n", "may start with addresses"),
        ("a.bin", "00 " * 4097, "4,097 bytes"),
        ("a.bin", f"P=1\n{TAPE}", "'P=1' is neither"),
        ("a.bin", f"{TAPE}BNNPF", "a.bin:3: in this BNPF text, 'BNNPF' is neither"),
        ("a.bin", f"{TAPE}9: BNNPNPPPNF", "the next address, 2"),
        ("a.bin", f"{TAPE}2: 1:BNNPNPPPNF", "address 1 is used twice"),
        ("a.bin", f"{TAPE}2: 4096:BNNPNPPPNF", "address 4096 is too high"),
        ("a.bin", LISTING + PUNCHED[:53], "does not end with the tape's lone F"),
        ("a.bin", LISTING + PUNCHED.replace("4:B", "4:?\aB"), "rang its bell"),
        ("a.bin", (LISTING + PUNCHED) * 2, "'F' is neither"),
        ("a.bin", TAPE + LISTING + PUNCHED, "'/' is neither"),
        ("a.bin", LISTING + "F", "no tape after it"),
        ("a.bin", '   0:GO, NOP\n   1:GO,"\a NOP\n', "is text"),
        ("a.bnpf", "D1 E1", "no BNPF word"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_image_is_refused_with_the_reason(load, name, content, reason):
    with pytest.raises(TtyhostError) as caught:
        load(name, content)
    assert reason in str(caught.value)


@pytest.mark.parametrize("name", ["a.bin", "a.hex", "a.bnpf"])
def test_what_is_saved_loads_again(tmp_path, name):
    image = random.Random(1).randbytes(4000) + bytes(96)
    save_image(tmp_path / name, image)
    assert load_image(tmp_path / name) == image


def test_the_suffix_chooses_the_format(tmp_path):
    save_image(tmp_path / "a.hex", IMAGE[:2])
    save_image(tmp_path / "a.bin", IMAGE)
    assert (tmp_path / "a.hex").read_text() == FIRST + END
    assert (tmp_path / "a.bin").read_bytes() == IMAGE
    save_image(tmp_path / "a.bnpf", IMAGE[:2])
    assert (tmp_path / "a.bnpf").read_bytes() == b"   0:BNNPNPPPNF BNNNPPPPNF\r\n"


def punched(text, parity):
    codes = text.replace("\n", "\r\n\0\0").encode()
    return bytes(20) + bytes(c | parity(c) << 7 if c else 0 for c in codes) + bytes(20)


@pytest.mark.parametrize(
    "parity",
    [lambda c: 0, lambda c: 1, lambda c: c.bit_count() % 2, lambda c: 1 - c.bit_count() % 2],
    ids=["space", "mark", "even", "odd"],
)
def test_text_from_a_paper_tape_is_never_taken_for_code(load, parity):
    assert load("a.bin", punched(HEX, parity)) == IMAGE
    assert load("a.bin", punched("D1 E1 00\n00 40 00\n", parity)) == IMAGE
    assert load("a.bin", punched("D1 E1\n", parity)) == IMAGE[:2]
    for text, reason in [
        ("1101000111100001", "is text"),
        ("D1 E1 ; GO\n40 00\n", "is text"),
        (f"MY ROM\n{HEX}", "a.bin:1: this is not a whole Intel HEX record"),
        (SOURCE, "ttyhost asm"),
    ]:
        with pytest.raises(TtyhostError, match=reason):
            load("a.bin", punched(text, parity))


def test_code_that_is_mostly_printable_and_has_gaps_is_left_alone(load):
    image = b" HP@" * 12 + bytes(16) + b"\xe1\xc0"
    assert load("a.bin", image) == image


def test_code_does_not_end_at_a_jcn_that_is_ctrl_z(load):
    for image in (b' A"B$C&D\x1a\x00\xe1', b"01\x1a\x00\xe1"):
        assert load("a.bin", image) == image


TITLE = bytes.fromhex("00 00 7F 08 08 08 7F 00 41 7F 41 00 00")


@pytest.mark.parametrize("name", ["a.bin", "a.hex", "a.tap"])
@pytest.mark.parametrize("title", [TITLE, b"\x1a\x0a\xbe:" + TITLE])
@pytest.mark.parametrize("parity", [lambda c: 0, lambda c: c.bit_count() % 2])
def test_a_title_punched_before_hex_is_passed_over(load, name, title, parity):
    assert load(name, title + punched(HEX, parity)) == IMAGE


@pytest.mark.parametrize("tape", [TITLE[:5] + HEX[1:].encode(), TITLE + punched(HEX[1:], bool)])
def test_a_damaged_record_is_not_taken_for_part_of_a_title(load, tape):
    with pytest.raises(TtyhostError, match="punched title or damage"):
        load("a.bin", tape)


def numbered(folder, numbers):
    for number in numbers:
        (folder / f"prom{number}.bin").write_bytes(bytes([0xD0 + number]) * 256)
    return [folder / f"prom{number}.bin" for number in numbers]


@pytest.mark.parametrize(
    "numbers", [[0, 1, 10, 11, *range(2, 10)], [0, 10, 11, *range(1, 10)]], ids=["C", "en_US"]
)
def test_chips_that_a_shell_sorted_load_by_their_numbers(tmp_path, numbers):
    assert load_image(*numbered(tmp_path, numbers))[::256] == bytes(range(0xD0, 0xDC))


def test_the_order_of_other_numbered_chips_is_not_guessed(tmp_path):
    assert load_image(*numbered(tmp_path, [2, 1]))[::256] == b"\xd2\xd1"
    with pytest.raises(TtyhostError, match="cannot tell the order"):
        load_image(*numbered(tmp_path, [10, 8, 9]))
