"""`ttyhost.Host`, as a Python program uses it."""

import asyncio
import gc
import os
import signal
import socket
import subprocess
import sys
import threading

import pytest

import ttyhost
from tests.support.command import Visitor, connect, wait_until
from tests.support.reference import OPENING
from ttyhost.lines.serial import line
from ttyhost.lines.serial.local import LocalPort

in_thread = asyncio.to_thread


def leftovers():
    gc.collect()
    return sorted(os.listdir("/proc/self/fd")), len(asyncio.all_tasks())


def test_a_host_serves_every_kind_of_line_and_leaves_nothing_behind(cable, tmp_path):
    path, terminal = cable()
    lines = [
        {"listen": 0},
        {"pty": tmp_path / "game", "backend": "4004"},
        {"port": path, "terminal": "glass"},
        {"port": tmp_path / "absent", "wait": True},
    ]

    async def scenario():
        before, handler = leftovers(), signal.getsignal(signal.SIGTERM)
        threads = set(threading.enumerate())
        async with ttyhost.Host({"cps": 0, "line": lines}) as host:
            assert host.addresses[1:3] == [os.readlink(tmp_path / "game"), path]
            assert signal.getsignal(signal.SIGTERM) == handler
            visitors = [*map(Visitor, host.addresses[:2])]
            for visitor in (*visitors, terminal):
                assert await in_thread(visitor.until) == OPENING
        for visitor in visitors:
            visitor.close()
        await asyncio.get_running_loop().shutdown_default_executor()
        assert (leftovers(), os.listdir(tmp_path), host.addresses) == (before, [], [])
        wait_until(lambda: set(threading.enumerate()) <= threads)

    asyncio.run(scenario())


def test_a_line_is_added_and_closed_while_another_plays_on():
    async def scenario():
        async with ttyhost.Host({"cps": 0, "line": [{"listen": 0}]}) as host:
            with Visitor(host.addresses[0]) as player:
                await in_thread(player.until)
                await in_thread(player.play, 1, 9)
                added = await host.add_line({"listen": 0, "backend": "basic"})
                assert host.addresses[1] == added
                with connect(added) as caller:
                    assert await in_thread(caller.recv, 1) == b":"
                    with pytest.raises(ttyhost.TtyhostError, match="in use"):
                        await host.add_line({"listen": added})
                    await host.close_line(added)
                    assert caller.recv(1) == b""
                with pytest.raises(ttyhost.TtyhostError, match="no line is at"):
                    await host.close_line(added)
                assert "YOU WIN." in await in_thread(player.play, 3, 2)

    asyncio.run(scenario())


def test_lines_that_are_added_at_once_get_a_name_each():
    async def scenario():
        async with ttyhost.Host({"line": [{"listen": 0}]}) as host:
            await asyncio.gather(host.add_line({"listen": 0}), host.add_line({"listen": 0}))
            await host.add_line({"listen": 0})
            return [line["name"] for line in host.status()["lines"]]

    assert asyncio.run(scenario()) == ["tcp1", "tcp2", "tcp3", "tcp4"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"bawd": 110}, "did you mean 'baud'"),
        ({"cps": None}, "wrong type"),
        ({3: 4}, "unknown key 3"),
        ({"line": {"listen": 0}}, "list of mappings"),
        ({"line": [{}]}, "exactly one of"),
        ({"line": [{"listen": 0, "program": "absent.bas"}]}, "cannot read absent.bas"),
        ("museum.toml", "must be a mapping"),
    ],
)
def test_a_mistake_is_named(settings, cause):
    with pytest.raises(ttyhost.TtyhostError, match=cause):
        ttyhost.Host(settings)


@pytest.mark.parametrize("passes", range(6))
def test_a_host_that_is_cancelled_as_it_stops_still_closes_everything(cable, tmp_path, passes):
    recorded = {"port": cable()[0], "backend": 4004, "vcd": tmp_path / "pins.vcd"}
    host = ttyhost.Host({"line": [{"listen": 0}, {"pty": tmp_path / "game"}, recorded]})

    async def scenario():
        before = leftovers()
        await host.__aenter__()
        while not (tmp_path / "pins.vcd").exists():
            await asyncio.sleep(0.01)
        stopping = asyncio.create_task(host.__aexit__())
        for _ in range(1 + passes):
            await asyncio.sleep(0)
        stopping.cancel()
        await asyncio.wait([stopping])
        assert (leftovers(), os.listdir(tmp_path)) == (before, ["pins.vcd"])

    asyncio.run(scenario())


def test_an_added_line_reads_its_files_afresh(tmp_path):
    async def scenario():
        async with ttyhost.Host({"cps": 0, "line": [{"listen": 0}]}) as host:
            for word in ("OLD", "NEW"):
                (tmp_path / "a.bas").write_text(f'1 PRINT "{word}"\n2 END')
                with Visitor(
                    await host.add_line({"listen": 0, "program": tmp_path / "a.bas"})
                ) as v:
                    assert await in_thread(v.until, ":") == f"{word}\n:"
            with pytest.raises(ttyhost.TtyhostError, match="must be a mapping"):
                await host.add_line("pty")

    asyncio.run(scenario())


def test_if_one_line_will_not_open_none_stays_open(tmp_path):
    async def scenario():
        before = leftovers()
        lines = [{"listen": 0}, {"pty": tmp_path / "game"}, {"port": "/dev/null"}, {"telnet": 0}]
        with pytest.raises(ttyhost.TtyhostError, match="not a serial port"):
            async with ttyhost.Host({"line": lines}):
                pass
        assert (leftovers(), os.listdir(tmp_path)) == (before, [])

    asyncio.run(scenario())


def test_silent_servers_that_are_waited_for_delay_no_other_line(monkeypatch):
    """They are never answered at all, so a host that waited for them would never start."""
    answered = threading.Event()

    def open_port(*_, **__):
        answered.wait()
        raise line.AbsentError

    monkeypatch.setattr(line, "open_port", open_port)
    lines = [{"port": f"rfc2217://127.0.0.1:{n}", "wait": True} for n in (1, 2, 3)]

    async def scenario():
        async with ttyhost.Host({"cps": 0, "line": [*lines, {"pty": True}]}) as host:
            with Visitor(host.addresses[3]) as visitor:
                assert await in_thread(visitor.until) == OPENING

    asyncio.run(asyncio.wait_for(scenario(), 20))
    answered.set()


def test_a_task_that_dies_is_logged_at_once(monkeypatch, cable, errors):
    monkeypatch.setattr(LocalPort, "link", lambda *_: 1 / 0)

    async def scenario():
        async with ttyhost.Host({"line": [{"port": cable()[0]}]}):
            await asyncio.sleep(0.01)
            [error] = errors.take()
            assert "ZeroDivisionError" in error

    asyncio.run(scenario())


def test_a_port_that_opens_after_the_host_has_stopped_is_closed(monkeypatch):
    stopped, open_port = threading.Event(), line.open_port
    monkeypatch.setattr(line, "GRACE", 0)
    monkeypatch.setattr(line, "open_port", lambda *a, **k: stopped.wait() and open_port(*a, **k))

    async def scenario(url):
        async with ttyhost.Host({"line": [{"port": url, "wait": True}]}):
            pass

    with socket.create_server(("127.0.0.1", 0)) as server:
        asyncio.run(scenario(f"socket://127.0.0.1:{server.getsockname()[1]}"))
        stopped.set()
        with server.accept()[0] as call:
            call.settimeout(20)
            assert call.recv(1) == b""


def test_importing_the_package_or_its_plugin_loads_no_daemon():
    code = (
        "import sys, ttyhost.testing.plugin\n"
        "print(*sorted(m for m in sys.modules if m.startswith(('ttyhost', 'pexpect', 'serial'))))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert loaded.split() == [
        "ttyhost",
        "ttyhost.errors",
        "ttyhost.testing",
        "ttyhost.testing.plugin",
    ]
