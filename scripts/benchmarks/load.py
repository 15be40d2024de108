"""Many visitors playing at 110 baud, each on a socket: lateness, pace, CPU and memory."""

import os
import random
import resource
import select
import socket
import statistics
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TypeAlias

from benchmarks.player import BEAT, BIT_TIME, Player
from benchmarks.processes import PROMPT, Server, one_core, open_line, read_until, serve, server
from benchmarks.rows import Figure, Row

WRITER = "bare writer"
COUNTS = {10: 1, 100: 1, 500: 1, 1000: 3, 2000: 1, 4000: 3}  # callers, and the runs for each
MOST_EMULATED = 1000  # callers
ARRIVAL = 3.0  # seconds over which the visitors come
WINDOW = 12.0  # the end of a run, over which CPU is counted

_SQUEEZED, _TRANSCRIPTS = 'dialogue = "squeezed"\n', 'transcripts = "."\n'

# Settings; seconds enough for an opening, a move and its reply; and whether it is emulated. BASIC
# has the full wording.
SERVERS = {
    WRITER: ("", 15.0, False),
    "native": (_SQUEEZED, 15.0, False),
    "native with transcripts": (_SQUEEZED + _TRANSCRIPTS, 15.0, False),
    "4004 with transcripts": (_SQUEEZED + _TRANSCRIPTS + 'backend = "4004"', 15.0, True),
    "basic with transcripts": (_TRANSCRIPTS + 'program = "tictactoe"', 32.0, True),
}
CPU_TARGETS = {  # in times the writer's
    ("native", 4000): 1.5,
    ("native with transcripts", 4000): 2.0,
    ("4004 with transcripts", 1000): 2.5,
}

Run: TypeAlias = dict[str, float]  # each key ends with its unit

_SO_TIMESTAMPNS = 35
_LINES = """
max-sessions = 5000
[[line]]
listen = 0
[[line]]
listen = 0
cps = 0
"""
_LATE, _COST, _MEMORY = "99% within ms", "CPU for a character µs", "memory MB"


class Visitor(Player):
    """Times each character by the kernel's stamp, so that our own delays do not count."""

    def __init__(self, address: str, chance: random.Random) -> None:
        self.socket = socket.socket(fileno=open_line(address))
        self.socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        super().__init__(self.socket.fileno(), chance)

    def read(self) -> None:
        data, stamps, _, _ = self.socket.recvmsg(256, 64)
        if not data:
            raise EOFError("the daemon dropped a visitor")
        when = None
        if stamps:  # one stamp, the last character's, if several have come together
            seconds, nanoseconds = struct.unpack("ll", stamps[0][2])
            when = seconds + nanoseconds / 1e9
        self.hear(data, when)


def measure() -> Iterator[Row]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    costs = {}
    for count, repeats in COUNTS.items():
        # They take turns, so that a busy spell on the machine falls on all alike.
        names = [name for name in SERVERS if count <= MOST_EMULATED or not SERVERS[name][2]]
        rounds = [{name: run(name, count) for name in names} for _ in range(repeats)]
        for name in names:
            runs = [each[name] for each in rounds]
            title = f"{name}, {count:,} callers"
            yield _lateness(title, runs, has_target=count >= 1000 and name != WRITER)
            costs[name, count] = cost = _figure(runs, _COST)
            if name == WRITER or count < 1000:
                continue
            target = ("<=", most) if (most := CPU_TARGETS.get((name, count))) else None
            yield Row(f"CPU for a character, {title}", cost, target, WRITER, costs[WRITER, count])
            limit = 100 if count == 1000 else 200
            yield Row(f"Memory, {title}", _figure(runs, _MEMORY), ("<", limit))
    for name in ("native", "4004 with transcripts"):
        yield _lateness(f"{name}, 1,000 callers and a flood", [run(name, 1000, flood=True)])


def run(name: str, count: int, *, flood: bool = False) -> Run:
    settings, duration, _ = SERVERS[name]
    with ExitStack() as stack:
        with one_core(max):
            program = serve(settings + _LINES) if settings else server("-m", "benchmarks.writer")
            daemon = stack.enter_context(program)
        stack.enter_context(one_core(min))
        if settings:
            _warm_up(daemon.addresses[1])
        if flood:
            stack.enter_context(server("-m", "benchmarks.flood", daemon.addresses[1]))
        empty = daemon.megabytes()
        visitors, cpu, characters = _crowd(daemon, count, duration, stack)
        silence = max(visitor.longest_silence() for visitor in visitors)
        memory = daemon.megabytes()
    lateness = sorted(late for visitor in visitors for late in visitor.lateness())
    return {
        _LATE: 1e3 * lateness[int(0.99 * len(lateness))],
        "median ms": 1e3 * statistics.median(lateness),
        "worst ms": 1e3 * lateness[-1],
        "longest silence ms": 1e3 * silence,
        "share of a core %": 100 * cpu / WINDOW,
        _COST: 1e6 * cpu / characters,
        _MEMORY: memory,
        "a caller's memory kB": 1e3 * (memory - empty) / count,
        "characters a second": characters / WINDOW / count,
        "moves": sum(visitor.moves for visitor in visitors),
        "callers": count,
    }


def _lateness(title: str, runs: Sequence[Run], *, has_target: bool = True) -> Row:
    """Its details are the worst of the runs, and it is met only if every run met it."""
    worst = {key: max(run[key] for run in runs) for key in runs[0]}
    target = ("<", round(BIT_TIME, 1)) if has_target else None
    row = Row(f"Lateness, 99th percentile, {title}", _figure(runs, _LATE), target, details=worst)
    # A caller who is starved outright has no late characters.
    if row.met and (worst[_LATE] >= BIT_TIME or worst["longest silence ms"] > 3e3 * BEAT):
        row.met = False
    return row


def _figure(runs: Sequence[Run], key: str) -> Figure:
    return Figure.of([run[key] for run in runs], key.split()[-1])


def _warm_up(address: str) -> None:
    line = open_line(address)
    for move in b"1932":
        read_until(line, PROMPT)
        os.write(line, bytes([move, 13]))
    read_until(line, PROMPT)
    os.close(line)


def _crowd(
    daemon: Server, count: int, duration: float, stack: ExitStack
) -> tuple[list[Visitor], float, int]:
    """The visitors, and the seconds of CPU and the characters of the last `WINDOW`."""
    chance, visitors = random.Random(count), dict[int, Visitor]()
    poller = stack.enter_context(select.epoll())
    start, before = time.monotonic(), None
    arrivals = sorted((chance.uniform(0, ARRIVAL) for _ in range(count)), reverse=True)

    def totals() -> tuple[float, int]:
        return daemon.cpu_seconds(), sum(visitor.characters for visitor in visitors.values())

    while (now := time.monotonic() - start) < duration:
        while arrivals and arrivals[-1] <= now:
            arrivals.pop()
            visitor = Visitor(daemon.addresses[0], chance)
            visitors[stack.enter_context(visitor.socket).fileno()] = visitor
            poller.register(visitor.socket, select.EPOLLIN)
        if not before and now >= duration - WINDOW:
            before = totals()
        for descriptor, _ in poller.poll(0):
            visitors[descriptor].read()
        # Waiting on the sockets instead would bill the daemon for waking us.
        time.sleep(0.0005)
    assert before
    cpu, characters = totals()
    return list(visitors.values()), cpu - before[0], characters - before[1]
