"""The flags, settings keys, pytest options and Python names of 683f171."""

import asyncio
import inspect
import re
import tomllib

import click
import pytest

import ttyhost
from tests.released.promises import DATA, commands_in
from ttyhost import cli, mcs4


def offered_by(name):
    """Each flag, and what its entry in the help shows for a value, in whatever section."""
    command = cli.ttyhost
    context = click.Context(command, **command.context_settings)
    if name != "ttyhost":
        command = command.get_command(context, name)
        context = click.Context(command, context)
    return {
        flag: re.sub(r"^-[\w-]+(, -[\w-]+)*", "", entry[0])
        for parameter in command.get_params(context)
        if (entry := parameter.get_help_record(context))
        for flag in parameter.opts
    }


@pytest.mark.parametrize(("name", "count"), [("commands.txt", 8), ("commands-683f171.txt", 17)])
def test_the_flags_and_their_choices(name, count):
    commands = commands_in(name)
    assert len(commands) == count
    for command, options in commands.items():
        values = offered_by(command)
        for option in options:
            flag, takes_value, choices = option.partition("=")
            assert flag in values, (command, option)
            assert bool(values[flag]) == bool(takes_value), (command, option)
            released, now = (set(re.findall(r"[\w-]+", text)) for text in (choices, values[flag]))
            assert released <= now, (command, option)


def test_the_stored_settings_have_a_key_for_every_option():
    keys = set()
    for name in ("settings-1.toml", "settings-683f171.toml"):
        document = tomllib.loads((DATA / name).read_text())
        tables = [*document["line"], document]
        tables += [choice for table in tables for choice in table.get("menu", [])]
        keys |= {"--" + key.lower().replace("_", "-") for table in tables for key in table}
    flags = {option.partition("=")[0] for option in commands_in("commands-683f171.txt")["serve"]}
    assert flags - keys == {"-h", "--help", "--config", "--check", "-v", "-q"}


@pytest.mark.slow
def test_the_pytest_options_the_fixture_and_collected_scripts(pytester, serve):
    pytester.makepyfile(
        """
        def test_a_corner(teletype):
            tty = teletype("--backend", "4004")
            tty.expect_exact("YOUR PLAY? ")
            tty.sendline("1")
            tty.expect_exact("I PLAY 5")
        """
    )
    script = pytester.makefile(".tty", test_game=(DATA / "script-1.tty").read_text())
    pytester.runpytest_subprocess("--teletype-coverage", "rom.lcov").assert_outcomes(passed=2)
    assert "end_of_record" in (pytester.path / "rom.lcov").read_text()

    script.unlink()
    board = serve("--pty", "--cps", 0, "--verbose")
    options = [f"--teletype-device={board.addresses[0]}", "--teletype-options=--device-baud 9600"]
    pytester.runpytest_subprocess(*options).assert_outcomes(passed=1)
    board.await_log("'1")


def test_host():
    async def use():
        async with ttyhost.Host({"cps": 0, "line": [{"listen": 0}]}) as host:
            [first] = host.addresses
            added = await host.add_line({"listen": 0, "backend": "basic"})
            reader, writer = await asyncio.open_connection(*added.split(":"))
            writer.write(b"PRINT 6*7\r")
            await reader.readuntil(b"42")
            writer.close()
            assert [line["address"] for line in host.status()["lines"]] == [first, added]
            await host.close_line(added)
            assert host.addresses == [first]

    assert {"Host", "new_event_loop"} <= set(ttyhost.__all__)
    with asyncio.Runner(loop_factory=ttyhost.new_event_loop) as runner:
        runner.run(use())


def test_emulator(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/give.inc").write_text("give: ld r9\n xch r2\n bbl ANSWER\n")
    (tmp_path / "rom.asm").write_text(' nop\nstuck: jun stuck\n include "give.inc"\n')
    cpu = mcs4.Emulator(
        tmp_path / "rom.asm",
        board="sbc",
        defines={"ANSWER": 7},
        include=[tmp_path / "parts"],
        baud=300,
        frame="8N1",
    )
    assert "Emulator" in mcs4.__all__
    assert cpu.symbols["give"] == cpu.symbols["GIVE"] == 3
    assert (cpu.step(), cpu.pc, cpu.cycles) == (1, 1, 1)

    cpu.registers[9], cpu.ram[0], cpu.status[0] = 5, 6, 7
    cpu.acc, cpu.carry, cpu.pc, cpu.src = 2, 1, 0, 0x10
    assert (cpu.acc, cpu.carry, cpu.pc, cpu.src) == (2, 1, 0, 0x10)
    assert cpu.call("give") == cpu.call(place=3, limit=10) == 3
    assert (cpu.registers[2], cpu.acc, cpu.ram[0], cpu.status[0]) == (5, 7, 6, 7)

    assert inspect.signature(cpu.call).parameters["limit"].default == 1_000_000
    with pytest.raises(ttyhost.TtyhostError):
        cpu.call("stuck", limit=100)
    cpu.reset()
    assert cpu.pc == 0


def test_emulator_takes_the_game_by_name_and_an_image():
    cpu = mcs4.Emulator("tictactoe")
    cpu.registers[9] = 5
    assert (cpu.call("find_win_lines"), cpu.registers[2:4]) == (9, [0b1101, 0b0010])
    assert mcs4.Emulator(DATA / "board-1.bin", board=DATA / "board-1.toml").step() in (1, 2)
