"""Which lines an option applies to."""

import cProfile
from dataclasses import replace

import pytest

from ttyhost.config.planning import Planner
from ttyhost.config.settings import LineRequest, Settings
from ttyhost.errors import UsageError
from ttyhost.options import flag

PTY, PORT, TELNET = {"pty": True}, {"port": "/dev/ttyS9"}, {"telnet": 0}


def plan(*lines, overrides=(), **defaults):
    read = Settings.from_mapping({**defaults, "line": lines})
    settings = Settings(read.lines, read.defaults, dict(overrides))
    return [plan.values for plan in Planner(settings).plan_all()]


@pytest.mark.parametrize(
    ("shared", "able", "unable"),
    [
        ({"think": 1}, PTY, PTY | {"backend": 4004}),
        ({"real_time": True}, PTY | {"backend": 4004}, PTY),
        ({"dialogue": "hp41"}, PTY, PTY | {"backend": 4004}),
        ({"strategy": "rath"}, PTY, PTY | {"backend": "basic"}),
        ({"home": True}, PTY | {"terminal": "vt100"}, PORT),
        ({"flow": "rtscts"}, PORT, PTY),
        ({"terminal": "ustty"}, PORT, TELNET),
        ({"wait": True}, PORT, TELNET),
    ],
    ids=str,
)
@pytest.mark.parametrize("where", ["the file's top", "the command line"])
def test_a_shared_option_applies_to_the_lines_that_can_use_it(caplog, shared, able, unable, where):
    settings = shared if where == "the file's top" else {"overrides": shared}
    first, second = plan(able, unable, **settings)
    assert shared.items() <= first.items()
    assert not shared.keys() & second.keys()
    assert not caplog.messages


@pytest.mark.parametrize(
    ("shared", "line"),
    [
        ({"backend": "4004", "strategy": "perfect"}, {}),
        ({"dialogue": "squeezed"}, {"backend": "basic"}),
        ({"locked": True}, {"backend": "native"}),
    ],
    ids=str,
)
def test_an_option_of_the_game_that_no_line_can_obey_is_refused(shared, line):
    with pytest.raises(UsageError, match="cannot do --"):
        plan(PTY | line, TELNET | line, **shared)


def test_it_is_refused_too_if_the_only_line_that_could_obey_has_its_own():
    with pytest.raises(UsageError, match="cannot do --strategy perfect"):
        plan(PTY | {"backend": 4004}, PTY | {"strategy": "rath"}, strategy="perfect")


@pytest.mark.parametrize(
    "shared",
    [
        {"home": True},
        {"rom_baud": 300},
        {"turn": 5},
        {"real_time": True},
        {"board": "sbc"},
        {"device_baud": 300},
    ],
    ids=str,
)
def test_any_other_key_that_no_line_can_use_is_logged(caplog, shared):
    [values] = plan(PTY | {"backend": "native"}, **shared)
    assert not shared.keys() & values.keys()
    [warning] = caplog.messages
    assert warning.startswith(f"{flag(*shared)} touches no line")


def test_locked_at_the_top_leaves_no_basic_open_unless_its_line_says_so():
    game, bare = PTY | {"program": "tictactoe"}, PTY | {"backend": "basic"}
    for line in bare, PTY | {"menu": [{"title": "A", "backend": "basic"}]}:
        with pytest.raises(UsageError, match="locked = false"):
            plan(game, line, locked=True)
    assert [each["locked"] for each in plan(game, bare | {"locked": False}, locked=True)] == [1, 0]


def names_of(*lines):
    return [plan.name for plan in Planner(Settings.from_mapping({"line": lines})).plan_all()]


def test_a_line_with_no_name_gets_its_kind_and_a_number_that_is_free():
    lines = PTY, PTY | {"name": "pty3"}, PTY, PTY, {"listen": 0}
    assert names_of(*lines) == ["pty1", "pty3", "pty4", "pty5", "tcp1"]


@pytest.mark.parametrize(("typed", "name"), [("Muse\u0301e", "Mus\xe9e"), ("दीर्घा", "दीर्घा")])
def test_a_name_may_have_accents_in_either_form(typed, name):
    assert names_of(PTY | {"name": typed}) == [name]


def test_the_work_of_planning_is_in_step_with_the_lines():
    def calls(count):
        settings = Settings.from_mapping({"real-time": False, "type": "RUN", "line": [PTY] * count})
        with cProfile.Profile() as profile:
            Planner(settings).plan_all()
        return sum(entry.callcount for entry in profile.getstats())

    calls(1)
    assert calls(400) < 4.1 * calls(100)


@pytest.mark.parametrize("own", [True, False])
def test_what_was_asked_of_one_line_or_on_the_command_line_is_refused(own):
    line, overrides = ({"think": 1}, {}) if own else ({}, {"think": 1})
    with pytest.raises(UsageError, match=r"\[\[line\]\] 1: --backend 4004 cannot do --think"):
        plan(PTY | {"backend": 4004} | line, overrides=overrides)


def test_a_lines_own_value_stands_where_the_commands_cannot():
    _, telnet = plan(PORT, TELNET | {"terminal": "vt52"}, overrides={"terminal": "ita2"})
    assert telnet["terminal"] == "vt52"


def test_a_line_that_names_its_backend_keeps_it():
    native, other = plan(PTY | {"backend": "native"}, PTY, overrides={"board": "sbc"})
    assert ("board" in native, "board" in other) == (False, True)


def test_an_option_is_not_lost_over_a_terminal_that_the_line_does_not_get():
    assert plan(TELNET, terminal="ita2", flow="xonxoff")[0]["flow"] == "xonxoff"


def test_an_option_of_another_kind_of_line_is_a_warning(caplog):
    plan(TELNET | {"wait": True}, overrides={"pty_mode": 0o666})
    plan(PTY, max_sessions=3)
    assert [message.rpartition(": ")[2] for message in caplog.messages] == [
        "--wait does nothing on this kind of line",
        "--pty-mode touches no line",
        "--max-sessions touches no line",
    ]


def test_an_option_that_is_off_asks_for_nothing(caplog):
    assert plan(TELNET | {"backend": 4004, "think": 0, "cold-start": False, "wait": False})
    assert not caplog.messages


@pytest.mark.parametrize(
    ("values", "name"),
    [({"board": "sbc"}, "4004"), ({"board": "sbc", "backend": "basic"}, "basic")],
)
def test_an_option_of_one_backend_chooses_it_unless_another_is_named(values, name):
    request = LineRequest("console", values | {"think": 1})
    with pytest.raises(UsageError, match=f"--backend {name} cannot do --think"):
        Planner(Settings((request,))).plan_all()


def backends_of(*lines, overrides=None, **defaults):
    settings = Settings.from_mapping({**defaults, "line": lines})
    plans = Planner(replace(settings, overrides=overrides or {})).plan_all()
    return [plan.config.backend_name for plan in plans]


@pytest.mark.parametrize(
    ("option", "name"),
    [({"real_time": True}, "4004"), ({"rom_baud": 300}, "4004"), ({"type": ("RUN",)}, "basic")],
)
def test_a_lesser_option_chooses_its_backend_unless_it_is_meant_for_another_line(option, name):
    assert backends_of(PTY | option, PTY) == [name, "native"]
    assert backends_of(PTY, **option) == backends_of(PTY, overrides=option) == [name]
    assert backends_of(PTY | {"backend": name}, PTY, **option) == [name, "native"]
    assert backends_of(PTY | {"real_time": False}) == ["native"]


def test_trusting_an_adapter_reaches_a_board_and_chooses_no_backend():
    assert backends_of(PORT, **{"trust-adapter": True}) == ["native"]
    settings = Settings.from_mapping({"line": [PTY | {"device": "/dev/x", "trust-adapter": True}]})
    assert Planner(settings).plan_all()[0].backend.options[0].trust_adapter
