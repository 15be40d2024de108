import random

import pytest

from ttyhost.frames import Frame
from ttyhost.mcs4.uart import Decoder, Encoder, bit_time_of


def carry(codes, frame, sent_bit_time, bit_time, jitter=lambda: 0):
    encoder, decoder = Encoder(frame, sent_bit_time), Decoder(frame, bit_time)
    decoder.edge(0)
    encoder.free_at = 20 * bit_time
    for code in codes:
        encoder.begin(code, int(encoder.free_at) + 1)
        for cycle, _ in encoder.edges():
            decoder.edge(round(cycle + jitter()))
    decoder.advance(10**9)
    return decoder


def test_the_bits_of_one_character():
    encoder = Encoder(Frame(7, "E", 2), 10)
    encoder.begin(ord("C"), 100)
    assert [encoder.level(t) for t in range(105, 210, 10)] == [0, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize("frame", ["8N1", "8N2", "7E1", "7N1", "8O1"])
def test_edges_a_fifth_of_a_bit_off_are_read_right(frame):
    chance, codes = random.Random(frame), bytes(range(128))
    decoder = carry(codes, Frame.parse(frame), 9.43, 9.43, lambda: chance.uniform(-1.4, 1.4))
    sent = bytes(Frame.parse(frame).word(code) & 0xFF for code in codes)  # with a 7-bit parity
    assert (decoder.codes, decoder.framing_errors) == (sent, 0)


def test_a_slow_sender_gets_framing_errors_and_is_measured():
    decoder = carry(b"HELLO, WORLD", Frame(8, "N", 2), 925, 841.7)
    assert decoder.framing_errors
    assert bit_time_of(decoder.edges) == pytest.approx(925, abs=1)


def test_a_short_pulse_is_not_a_start_bit():
    decoder = Decoder(Frame(8, "N", 2), 100)
    for cycle in (0, 1000, 1030):
        decoder.edge(cycle)
    decoder.advance(9000)
    assert not decoder.codes
