"""--trace, --vcd and coverage show a run, and change nothing in it."""

from contextlib import nullcontext

import pytest

from tests.support import roms
from tests.support.rig import Rig
from ttyhost.mcs4.coverage import Coverage

# It counts while it waits for a key, and prints the count. So its paper shows when each key came.
DICE = """
again:  inc r4
        jcn t,again
        jms got
        ld r4
        xch r3
        ldm 4
        xch r2
        jms put
        jun again
"""
BLINK = " fim p2,10H\n src p2\n ldm 4\n wrr\n ldm 0\n wrr\n jun $\n"


def source(folder, program):
    (path := folder / "a.asm").write_text(roms.RAISE + program + roms.SERIAL)
    return path


@pytest.mark.parametrize("watch", ["trace", "vcd", "coverage"])
def test_the_paper_and_the_cycles_are_the_same(tmp_path, watch):
    def play(**files):
        rig = Rig(rom=source(tmp_path, DICE), **roms.WIRE, **files)
        return rig.type("ABCDEFGH"), rig.service.sessions[0].backend.machine.cpu.cycles

    plain = play()
    assert len(set(plain[0])) > 1
    with Coverage() if watch == "coverage" else nullcontext():
        assert play(**{} if watch == "coverage" else {watch: tmp_path / "out"}) == plain


def test_a_vcd_has_each_port_bit_that_changes_and_no_other(tmp_path):
    Rig(rom=source(tmp_path, BLINK), vcd=tmp_path / "a.vcd", **roms.WIRE).read()
    header, _, changes = (tmp_path / "a.vcd").read_text().partition("$enddefinitions $end")
    pins = {row.split()[4]: row.split()[3] for row in header.splitlines() if row[:4] == "$var"}
    assert list(pins) == ["tx", "rx", "rom1_2"]
    assert [word[0] for word in changes.split() if word[1:] == pins["rom1_2"]] == ["0", "1", "0"]
