import logging

from ttyhost.cli import logs


def test_a_flood_is_summed_up_and_hides_no_other_lines_messages(monkeypatch):
    summaries = []
    flood = logs.LogThrottle(summaries.append)

    def passes(line):
        record = logging.makeLogRecord({"msg": f"{line} (tcp 1): lost", "levelno": logging.WARNING})
        return flood.filter(record)

    assert [passes("noisy") for _ in range(100)].count(True) == logs.BURST
    assert passes("quiet")
    monkeypatch.setattr(logs, "MINUTE", -1)
    assert passes("noisy")
    flood.close()
    [summary] = summaries
    assert summary.getMessage() == "70 more like this, the last: noisy (tcp 1): lost"
    assert summary.levelno == logging.WARNING
