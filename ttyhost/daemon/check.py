"""What `serve --check` does once every line has been planned."""

from collections.abc import Sequence

from ttyhost.config.planning import LinePlan
from ttyhost.config.settings import Settings
from ttyhost.keys import escaped


def check(settings: Settings, plans: Sequence[LinePlan]) -> str:
    """Raise `TtyhostError` at a mistake, or say what has been covered and what has not."""
    if path := settings.options.stats:
        from ttyhost import stats  # SQLite is slow to import

        stats.check_contents(path)  # which would slow a start, and must not prevent one
    files = len({path for plan in plans for path in plan.backend.inputs})
    unchecked = dict.fromkeys(thing for plan in plans for thing in plan.unchecked())
    return "\n".join(
        [
            f"No mistake was found in the settings. Lines: {len(plans)}; files read: {files}.",
            *(f"Not checked: {escaped(thing)}." for thing in unchecked),
        ]
    )
