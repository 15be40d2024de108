import asyncio
import os
import select
import termios
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import pytest

from ttyhost.lines.pty import line as pty_line
from ttyhost.lines.pty.device import Pty
from ttyhost.lines.pty.watchers import Change, running_watcher


def open_slave(line):
    return os.open(line.address, os.O_RDWR | os.O_NOCTTY)


@pytest.mark.parametrize("polling", ["", "1"], ids=["inotify", "polling"])
def test_a_visitor_who_flushes_is_greeted_without_the_long_wait(monkeypatch, polling):
    monkeypatch.setenv("TTYHOST_POLL_PTYS", polling)
    monkeypatch.setattr(pty_line, "GREET_AFTER_OPEN", 3600)

    async def scenario():
        line, links = pty_line.PtyLine("", None, None), asyncio.Queue()
        await line.open()
        line.serve(links.put_nowait, lambda: None)
        visitor = open_slave(line)
        await asyncio.sleep(0.1)
        assert links.empty()
        termios.tcflush(visitor, termios.TCIFLUSH)
        assert (await asyncio.wait_for(links.get(), 20)).is_open
        os.close(visitor)
        await line.close()

    asyncio.run(scenario())


@pytest.mark.parametrize("polling", ["", "1"], ids=["inotify", "polling"])
@pytest.mark.parametrize("leaving", ["keys", "settings"])
def test_the_briefest_visit_leaves_nothing_behind(monkeypatch, polling, leaving):
    monkeypatch.setenv("TTYHOST_POLL_PTYS", polling)

    async def scenario():
        line = pty_line.PtyLine("", None, None)
        await line.open()
        visitor = open_slave(line)
        raw, cooked = termios.tcgetattr(visitor), termios.tcgetattr(visitor)
        cooked[3] |= termios.ICANON
        if leaving == "keys":
            os.write(visitor, b"5\r")
        else:
            termios.tcsetattr(visitor, termios.TCSANOW, cooked)
        os.close(visitor)
        await asyncio.sleep(0.2)  # in the line's own loop, so it has looked by then
        visitor = open_slave(line)
        assert (line._pty.drain(), termios.tcgetattr(visitor)) == (b"", raw)
        os.close(visitor)
        await line.close()

    asyncio.run(scenario())


def test_a_polled_pty_is_made_raw_again_when_the_system_resets_it(monkeypatch):
    """BSD does so at each last close, and the game would then hear its own banner."""
    monkeypatch.setenv("TTYHOST_POLL_PTYS", "1")

    async def scenario():
        line, links = pty_line.PtyLine("", None, None), asyncio.Queue()
        await line.open()
        line.serve(links.put_nowait, lambda: None)
        visitor = open_slave(line)
        raw, cooked = termios.tcgetattr(visitor), termios.tcgetattr(visitor)
        cooked[3] |= termios.ECHO | termios.ICANON
        termios.tcsetattr(visitor, termios.TCSANOW, cooked)
        await asyncio.wait_for(links.get(), 20)
        assert termios.tcgetattr(visitor) == raw
        os.close(visitor)
        await line.close()

    asyncio.run(scenario())


async def until(is_so):
    async with asyncio.timeout(20):
        while not is_so():
            await asyncio.sleep(0.01)


def hear_everything():
    """Each report reads a few events, and other tests' ptys make them too."""
    for _ in range(200):
        running_watcher().report()


@asynccontextmanager
async def visit():
    """A line, the link to its visitor, and the visitor's descriptor."""
    line, links = pty_line.PtyLine("", None, None), asyncio.Queue()
    await line.open()
    line.serve(links.put_nowait, lambda: None)
    visitor = open_slave(line)
    yield line, await asyncio.wait_for(links.get(), 20), visitor
    await line.close()


def stop_typing(visitor):
    termios.tcflow(visitor, termios.TCOOFF)


def flood(visitor):
    os.set_blocking(visitor, False)
    while select.select([], [visitor], [], 0.1)[1]:
        with suppress(BlockingIOError):
            os.write(visitor, b"0" * 100)


@pytest.mark.parametrize("hold_up", [stop_typing, flood])
def test_an_echo_that_was_held_up_is_not_typed_for_the_next_visitor(hold_up):
    with closing(Pty()) as pty:
        visitor = os.open(pty.path, os.O_RDWR | os.O_NOCTTY)
        hold_up(visitor)
        echoing = termios.tcgetattr(visitor)
        echoing[3] |= termios.ECHO
        termios.tcsetattr(visitor, termios.TCSANOW, echoing)
        os.write(pty.master, b"YOUR PLAY? ")
        assert select.select([visitor], [], [], 20)[0]
        pty.reset()
        pty.drain()
        os.write(visitor, b"5\r")
        assert pty.drain() == b"5\r"
        os.close(visitor)


@pytest.mark.parametrize("before", [0, 1, 2], ids=["after", "across", "within"])
def test_a_second_opener_who_meets_the_lines_own_reopening_ends_nothing(before):
    """The line closes its own slave to see who is left. `before` steps fall in that instant."""

    async def scenario():
        async with visit() as (line, link, visitor):
            typist, reopen = [], line._pty._open_slave
            steps = [lambda: typist.append(open_slave(line)), lambda: os.close(typist[0])]

            def reopen_late():
                line._pty._open_slave = reopen
                for _ in range(before):
                    steps.pop(0)()
                return reopen()

            line._pty._open_slave = reopen_late
            os.close(open_slave(line))
            await until(lambda: line._pty._open_slave is reopen)
            for step in steps:
                step()
            hear_everything()
            assert link.is_open
            os.close(visitor)
            os.close(open_slave(line))  # a newcomer, however quick, does not get the same game
            hear_everything()
            assert not link.is_open

    asyncio.run(scenario())


def test_a_visit_ends_though_two_closes_were_told_as_one():
    async def scenario():
        async with visit() as (line, link, visitor):
            line._changed(Change.OPENED)  # whose close will never be heard of
            os.close(visitor)
            await until(lambda: not link.is_open)

    asyncio.run(scenario())


def test_a_recount_that_falls_due_does_not_hide_a_change_of_visitor():
    async def scenario():
        async with visit() as (line, link, visitor):
            os.close(open_slave(line))
            hear_everything()
            os.close(visitor)
            newcomer = open_slave(line)
            line._recount_after_pause()
            hear_everything()
            assert not link.is_open
            os.close(newcomer)

    asyncio.run(scenario())


@pytest.mark.parametrize("typist_comes", ["first", "last"])
def test_a_burst_of_opens_too_long_to_count_neither_ends_a_visit_nor_prolongs_it(typist_comes):
    async def scenario():
        async with visit() as (line, link, visitor):
            typist = typist_comes == "first" and open_slave(line)
            for _ in range(200):
                os.close(open_slave(line))
            typist = typist or open_slave(line)
            line._recount()
            os.close(typist)
            hear_everything()
            assert link.is_open
            os.close(visitor)
            hear_everything()
            assert not link.is_open

    asyncio.run(scenario())


@pytest.mark.parametrize("leaves", [False, True], ids=["stays", "leaves"])
def test_an_overflow_of_the_kernels_queue_changes_no_visit(tmp_path, leaves):
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())

    async def scenario():
        async with visit() as (line, link, visitor):
            running_watcher()._add(tmp_path)  # a flood in /dev/pts would reach other tests
            for _ in range(limit // 2 + 1):
                os.close(os.open(tmp_path, os.O_RDONLY))
            typist = open_slave(line)  # this is never heard of
            if leaves:
                os.close(visitor)
            hear_everything()
            os.close(typist)
            hear_everything()
            assert link.is_open != leaves
            if not leaves:
                os.close(visitor)

    asyncio.run(scenario())
