"""What a reload makes of each line: which of the new plans carries on which of the old."""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ttyhost.config.planning import LinePlan


class Diff(NamedTuple):
    """Each new name, with the old plan that it carries on. A line in neither is a new one."""

    kept: dict[str, LinePlan]  # its visitors get the same, and so play on
    changed: dict[str, LinePlan]  # it is opened again, with its counts and its watchers


def diff(old: Sequence[LinePlan], new: Sequence[LinePlan], failed: Collection[str] = ()) -> Diff:
    """`failed` names the old lines that did not open, and so must be tried again."""
    unpaired_old = {plan.name: plan for plan in old}
    unpaired_new = {plan.name: plan for plan in new}

    def pair_by(
        key: Callable[[LinePlan], object], but: Collection[str] = ()
    ) -> dict[str, LinePlan]:
        candidates: dict[object, deque[str]] = {}
        for name, plan in unpaired_old.items():
            if name not in but and (mark := key(plan)):
                candidates.setdefault(mark, deque()).append(name)
        pairs = {}
        for name, plan in list(unpaired_new.items()):
            if alike := candidates.get(key(plan)):
                pairs[name] = unpaired_old.pop(alike.popleft())
                del unpaired_new[name]
        return pairs

    # Of two lines that are alike, each keeps the visitors that it had under its own name.
    kept = pair_by(lambda plan: (plan.identity, plan.name), but=failed)
    kept |= pair_by(lambda plan: plan.identity, but=failed)
    changed = pair_by(lambda plan: plan.line.claim)
    changed |= pair_by(lambda plan: plan.name)
    return Diff(kept, changed)
