"""The picture of a device's latencies."""

import re
from xml.etree import ElementTree

import pytest

from ttyhost.hil.plot import COLOURS, latency_plot


def drawn(seconds=(), device="device"):
    """How far across each piece of text is, and each bar, with its height."""
    root = ElementTree.fromstring(latency_plot(device, "PASS", {"echo": list(seconds)}).encode())
    texts = {text.text: int(text.get("x")) for text in root.findall(".//{*}text")}
    shapes = [path.get("d") for path in root.findall(f".//{{*}}path[@fill='{COLOURS[0]}']")]
    return texts, [tuple(map(int, re.match(r"M(\d+) \d+v-(\d+)", d).groups())) for d in shapes]


def test_each_bar_stands_at_its_label_and_is_as_high_as_its_count():
    texts, bars = drawn([0.1, 0.02, 0.1, 0.2])
    assert [x for x, _ in bars] == pytest.approx([texts["20"], texts["100"], texts["200"]], abs=5)
    assert [height for _, height in bars] == [85, 170, 85]
    assert texts["median"] == texts["100"]
    assert "median 100.00 ms, 99th percentile 150.00 ms, worst 200.00 ms" in texts


def test_no_samples():
    texts, bars = drawn()
    assert ("none was measured" in texts, bars) == (True, [])


@pytest.mark.parametrize("seconds", [[0], [0.1], [0.1, 0.1], [0, 3600], [1e-9, 1e-8]], ids=str)
def test_any_samples_stay_on_the_page(seconds):
    _, bars = drawn(seconds)
    assert bars
    assert all(0 < x < 760 and 0 < height < 200 for x, height in bars)


def test_the_name_is_escaped_and_kept_short():
    assert r"Latency of <a>&\x1b\udcff" in drawn(device="<a>&\x1b\udcff")[0]
    title = next(iter(drawn(device="/dev/" + "x" * 500 + "-port0")[0]))
    assert (title[-6:], len(title)) == ("-port0", 81)
