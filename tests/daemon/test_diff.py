"""Which old line each new one carries on, after a reload."""

import pytest

from ttyhost.config.planning import Planner
from ttyhost.config.settings import Settings
from ttyhost.daemon.diff import diff

ANY, OTHER = {"listen": 0}, {"listen": 0, "idle": 7}
A, B, PLACED = ANY | {"name": "a"}, ANY | {"name": "b"}, {"listen": 2300}


def paired(old, new, failed=()):
    plans = (Planner(Settings.from_mapping({"line": lines})).plan_all() for lines in (old, new))
    return [{name: plan.name for name, plan in part.items()} for part in diff(*plans, failed)]


@pytest.mark.parametrize(
    ("old", "new", "kept", "changed"),
    [
        ([ANY], [ANY, ANY], {"tcp1": "tcp1"}, {}),
        ([OTHER, ANY], [ANY], {"tcp1": "tcp2"}, {}),
        ([A, B], [ANY, A], {"a": "a", "tcp1": "b"}, {}),
        ([ANY], [OTHER], {}, {"tcp1": "tcp1"}),
        ([A], [OTHER], {}, {}),
        ([PLACED], [ANY, PLACED | {"idle": 7}], {}, {"tcp2": "tcp1"}),
        ([ANY], [], {}, {}),
    ],
    ids=["added", "renamed", "alike", "by name", "unrelated", "by place first", "closed"],
)
def test_lines_are_paired(old, new, kept, changed):
    assert paired(old, new) == [kept, changed]


def test_a_line_that_failed_is_opened_again():
    assert paired([A, B], [A, B], failed={"a"}) == [{"b": "b"}, {"a": "a"}]
