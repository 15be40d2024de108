"""The serial routines, cycle by cycle on the plain stepper."""

from itertools import pairwise

import pytest

from tests.support.firmware import Wire, listening, received

BOTH_BOARDS = pytest.mark.parametrize("sbc", [0, 1], ids=["intellec4", "sbc"])
RATES = pytest.mark.parametrize("baud", [110, 134, 300, 600, 1050, 1187, 1200])
CTRL_C = 3


@BOTH_BOARDS
@RATES
def test_a_frame_is_8n2_with_even_bits(sbc, baud):
    wire = Wire(SBC=sbc, BAUD=baud)
    for _ in range(3):
        wire.run_to("transmit")
    raised, first, second = (wire.writes[at : at + 11] for at in (0, 11, 22))

    assert {level for _, level in raised} == {1}
    assert first[0][0] - raised[0][0] >= 11 * wire.bit_time
    assert [level for _, level in first] == [0, *(ord("T") >> n & 1 for n in range(8)), 1, 1]
    [bit_time] = {later - earlier for (earlier, _), (later, _) in pairwise(first)}
    assert abs(bit_time - wire.bit_time) <= 0.5
    assert second[0][0] - first[0][0] >= 11 * wire.bit_time


@BOTH_BOARDS
@RATES
@pytest.mark.parametrize("after", [20, 22.9])
def test_bits_are_sampled_in_the_middle_and_echoed_afterwards(sbc, baud, after):
    wire = listening(SBC=sbc, BAUD=baud)
    start = wire.send(b"5", after=after)
    wire.run_to("receive_bit")
    wire.reads.clear()
    wire.run_to("await_stop")
    times = [(cycle - start) / wire.bit_time for cycle in wire.reads]
    assert times == pytest.approx([n + 1.5 for n in range(8)], abs=0.1)
    wire.run_to("send_bit")
    assert (wire.cpu.cycles - start) / wire.bit_time >= 9


@BOTH_BOARDS
@pytest.mark.parametrize("baud", [110, 1200])
@pytest.mark.parametrize("speed", [0.96, 1.04])
@pytest.mark.parametrize("code", [0x00, 0x55, 0xAA, 0xFF])
def test_a_sender_may_be_4_percent_off(sbc, baud, speed, code):
    wire = listening(SBC=sbc, BAUD=baud)
    wire.send([code], speed=speed)
    assert received(wire) == code & 0x7F


@BOTH_BOARDS
@pytest.mark.parametrize("baud", [110, 600, 1200])
def test_without_echo_keys_may_come_back_to_back(sbc, baud):
    wire, keys = listening(SBC=sbc, BAUD=baud, NO_ECHO=1), b"0" * 18 + b" 5x\x7f\0_"
    wire.send(keys)
    assert bytes(received(wire) for _ in keys) == keys


@BOTH_BOARDS
def test_the_line_feed_after_a_return_is_over_before_the_shortest_reply(sbc):
    wire = listening(SBC=sbc, BAUD=1200)
    wire.send(b"\r\n")
    assert received(wire) == ord("\r")
    wire.run_to("await_start")
    assert wire.cpu.cycles > wire.spaces[-1][1]


@BOTH_BOARDS
def test_a_spike_is_not_a_start_bit(sbc):
    wire = listening(SBC=sbc)
    wire.spaces = [(wire.cpu.cycles, wire.cpu.cycles + wire.bit_time / 3)]
    wire.run_to("wait_half")
    assert wire.run_to("await_start", "receive_bit") == "await_start"


@BOTH_BOARDS
@pytest.mark.parametrize("baud", [110, 1200])
def test_a_break_is_ctrl_c_once_it_ends(sbc, baud):
    wire = listening(SBC=sbc, BAUD=baud)
    end = wire.cpu.cycles + wire.board.cycle_rate / 4
    wire.spaces = [(wire.cpu.cycles, end)]
    assert received(wire) == CTRL_C
    assert wire.cpu.cycles > end


@BOTH_BOARDS
def test_waiting_for_a_key_changes_nothing(sbc):
    wire = listening(SBC=sbc)
    states = [(wire.run_to("await_start"), wire.cpu.state()) for _ in range(3)]
    assert states[1] == states[2]


@pytest.mark.parametrize("tx", [{}, {"TX_BIT": 1}, {"TX_BIT": 3, "TX_MARK": 0}], ids=str)
@pytest.mark.parametrize(
    "rx", [{"SBC": 1, "RX_MARK": 1}, {"RX_BIT": 1}, {"RX_BIT": 2}, {"RX_BIT": 3, "RX_MARK": 1}]
)
def test_other_pins_keep_the_same_time(tx, rx):
    wire = listening(BAUD=1200, **tx, **rx)
    start = wire.send(b"5")
    wire.run_to("receive_bit")
    wire.reads.clear()
    wire.run_to("await_stop")
    times = [(cycle - start) / wire.bit_time for cycle in wire.reads]
    assert times == pytest.approx([n + 1.5 for n in range(8)], abs=0.1)
    wire.run_to("await_start")
    bit_times = {later - earlier for (earlier, _), (later, _) in pairwise(wire.writes)}
    assert bit_times == {round(wire.bit_time)}
