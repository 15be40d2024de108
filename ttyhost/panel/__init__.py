"""The panel: a view of one visit, drawn from scenes. It changes nothing in the visit."""

from collections.abc import Sequence
from typing import NamedTuple

FRAMES_A_SECOND = 12  # just over a teletype's characters, so that each is seen


class MachineView(NamedTuple):
    """What a backend shows of itself."""

    title: str = ""
    rows: Sequence[tuple[str, str]] = ()  # each has a label and a value
    remark: str = ""  # in place of rows
    strategy: str = "pittman"  # that O is meant to follow, if this is the game; "" if it is not
    opens_by_chance: bool = False


class Scene(NamedTuple):
    """One moment of a visit. JSON carries it from a daemon to a watcher."""

    view: MachineView = MachineView()
    paper: str = ""  # the last screenful or so, as safe text
    keys: str = ""  # the last that the backend took, which a line with no echo does not print
    code: int | None = None  # the last to go out
    character: str = ""  # what that means
    baud: float = 0
    frame: str = ""
