"""What `bench` measured, what it means, and whether it is slower than a stored run."""

import json
import os
import statistics
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil, hypot, log10, sqrt
from pathlib import Path

from ttyhost.errors import UsageError
from ttyhost.files import read_text
from ttyhost.hil.plot import TITLES, LogAxis, latency_plot
from ttyhost.hil.report import quantile, spread_in_words, spread_of
from ttyhost.keys import escaped
from ttyhost.lines.serial.adapters import adapter_at

VERSION = 1  # of the JSON
LARGEST_JSON = 8_000_000  # bytes
MOST_SAMPLES = 100_000  # of each kind
FEWEST_COMPARED = 10
SIGMAS = 3  # by which chance may move a percentile
LEAST_NOISE = 0.1  # ms; a change of core alone moves a whole run by so much
USB_SERIAL = Path("/sys/bus/usb-serial/devices")
_COMPARED = {
    "median": 0.5,
    "5th percentile": 0.05,
    "25th percentile": 0.25,
    "75th percentile": 0.75,
}
_ROWS, _BAR = 10, 50  # of the histogram


@dataclass
class Results:
    device: str
    mode: str  # "echo", "game" or "script"
    callers: int
    character_time: float = 0  # on the wire; 0 if there is none, or its speed is unknown
    script: str | None = None  # its name
    trips: dict[str, list[tuple[float, int]]] = field(init=False)  # seconds, and characters
    overslept: list[float] = field(default_factory=list)  # seconds, at each of our own pauses
    warm_ups: int = 0
    burst_cps: float | None = None
    lost: int = 0
    changed: int = 0
    failure: str = ""
    finished: bool = False
    notes: list[str] = field(default_factory=list)  # on the burst, and the comparison
    is_slower: bool = False

    def __post_init__(self) -> None:
        self.trips = {"echo": []} if self.mode == "echo" else {"echo": [], "reply": []}

    def add(self, kind: str, seconds: float, characters: int) -> None:
        if len(self.trips[kind]) < MOST_SAMPLES:
            self.trips[kind].append((seconds, characters))

    def seconds(self, kind: str) -> list[float]:
        return [seconds for seconds, _ in self.trips[kind]]

    def excess_ms(self, kind: str, share: float = 0.5) -> float:
        ms = [1e3 * (seconds - count * self.character_time) for seconds, count in self.trips[kind]]
        return quantile(sorted(ms), share)

    @property
    def round_trips(self) -> int:
        return len(self.trips.get("reply", self.trips["echo"]))

    @property
    def cps(self) -> float | None:
        """Of the burst, or else of the median reply, with any time that it took to think."""
        rates = [(count - 1) / seconds for seconds, count in self.trips.get("reply", ()) if seconds]
        return statistics.median(rates) if rates else self.burst_cps

    @property
    def result(self) -> str:
        if self.failure or self.is_slower:
            return "fail" if self.failure else "slower"
        return "pass" if self.finished else "interrupted"

    @property
    def verdict(self) -> str:
        return (
            f"{self.result.upper()}: {self.round_trips:,} round trips timed, "
            f"and {self.warm_ups:,} left out as warm-up: "
            f"{escaped(self.script or f'the {self.mode}')} on {escaped(self.device)}."
        )

    def text(self) -> str:
        lines = []
        for kind in filter(self.seconds, self.trips):
            lines.append(f"{kind.capitalize()}: {spread_in_words(self.seconds(kind))}")
            if self.character_time:
                lines.append(f"Excess over the wire's own time: {self.excess_ms(kind):,.2f} ms")
            lines += [*histogram([1e3 * each for each in self.seconds(kind)]), ""]
        if self.cps:
            lines.append(f"Speed: {self.cps:,.2f} characters a second")
        if self.mode == "echo":
            lines.append(f"Bytes lost: {self.lost:,}; changed: {self.changed:,}")
        lines += [*self._meanings(), *self.notes, *filter(None, [self.failure])]
        return "\n".join([*lines, self.verdict])

    def _meanings(self) -> Iterator[str]:
        if not self.trips["echo"]:
            return
        if not self.character_time:
            yield "No wire's time is taken off. If there is a wire beyond, give its --baud."
        elif self.excess_ms("echo") < -500 * self.character_time and not self.failure:
            yield "Echoes came too soon for a wire at that --baud, so the excess means little."
        # The timer is 16 ms. It may run freely, and then the trips are spread evenly up to that.
        is_like_timer = self.excess_ms("echo") < 20 and self.excess_ms("echo", 0.9) > 12
        if is_like_timer and adapter_at(self.device).chip == "FTDI":
            yield from _timer_advice(self.device)

    def json(self) -> str:
        document = {
            "version": VERSION,
            "device": self.device,
            "mode": self.mode,
            "callers": self.callers,
            "result": self.result,
            "failure": self.failure or None,
            "warm_ups": self.warm_ups,
            "character_time_ms": 1e3 * self.character_time,
            "characters_per_second": self.cps,
            "lost": self.lost,
            "changed": self.changed,
        }
        return json.dumps(document | {kind: self._figures(kind) for kind in TITLES}) + "\n"

    def _figures(self, kind: str) -> dict[str, object] | None:
        if kind not in self.trips or not (spread := spread_of(self.seconds(kind))):
            return None
        return {
            **{f"{name}_ms": round(ms, 4) for name, ms in spread.items()},
            "excess_ms": round(self.excess_ms(kind), 4),
            "samples_ms": [round(1e3 * each, 4) for each in self.seconds(kind)],
        }

    def plot(self) -> str:
        return latency_plot(self.device, self.verdict, {k: self.seconds(k) for k in self.trips})

    def compare(self, stored: dict[str, list[float]], tolerance: float) -> None:
        """A median can leap between two humps, so other percentiles are compared too.

        A busy machine is late to wake us, and as late to wake a device that runs on it. That only
        ever adds time, so the fastest trips show a change that it hides in the rest.
        """
        late = sorted(1e3 * each for each in self.overslept or [0])
        for kind, old in stored.items():
            new = sorted(1e3 * each for each in self.seconds(kind))
            if len(new) < FEWEST_COMPARED:
                self.failure = f"Too few {kind} times were measured to compare; raise --count."
                continue
            for name, share in _COMPARED.items():
                was, now = quantile(old, share), quantile(new, share)
                busy = LEAST_NOISE + 2 * quantile(late, sqrt(share))  # both must wake
                noise = busy + hypot(_chance(old, share, SIGMAS), _chance(new, share, -SIGMAS))
                is_slower = now - was > max(noise, was * tolerance / 100)
                self.is_slower |= is_slower
                if is_slower or name == "median":
                    self.notes.append(
                        f"{kind.capitalize()} {name}: was {was:,.2f} ms, now {now:,.2f} ms, "
                        f"noise {noise:,.2f} ms{': slower' * is_slower}"
                    )


def _timer_advice(device: str) -> Iterator[str]:
    timer = USB_SERIAL / os.path.basename(os.path.realpath(device)) / "latency_timer"
    with suppress(OSError, ValueError):
        if int(timer.read_bytes()) < 12:  # it has been lowered, so the delay is elsewhere
            return
    yield "Up to 16 ms of each trip is this FTDI adapter's latency timer. To lower it:"
    if os.name == "nt":
        yield "  in Device Manager, Port Settings, Advanced, set Latency Timer to 1"
    else:
        yield f"  echo 1 | sudo tee {timer}"


def _chance(ranked: list[float], share: float, sigmas: float) -> float:
    """How far off this quantile may be. Its rank is binomial, whatever the distribution."""
    reach = sigmas * sqrt(share * (1 - share) / len(ranked))
    return quantile(ranked, share + reach) - quantile(ranked, share)


def histogram(ms: list[float]) -> Iterator[str]:
    """Each row is wider than the last by one ratio, so a few slow trips do not squash the rest."""
    low = max(min(ms), 0.001)
    axis = LogAxis(low, max(*ms, 1.01 * low), 0, _ROWS)
    counts = Counter(min(_ROWS - 1, int(axis.place(each))) for each in ms)
    edges = [low * (axis.high / low) ** (row / _ROWS) for row in range(_ROWS + 1)]
    digits = max(0, ceil(-log10(edges[1] - low)))
    labels = [f"{edge:,.{digits}f}" for edge in edges]
    for row in range(max(counts) + 1):
        bar = "#" * ceil(_BAR * counts[row] / max(counts.values()))
        start, end = (label.rjust(len(labels[-1])) for label in labels[row : row + 2])
        yield f"  {start} to {end} ms |{bar} {counts[row] or ''}".rstrip()


def read_stored(path: Path, like: Results) -> dict[str, list[float]]:
    """The ranked samples, in ms, of an earlier run that can be compared with this one."""

    def require(condition: object, cause: str) -> None:
        if not condition:
            raise UsageError(f"cannot compare with {path}: {cause}")

    try:
        stored = json.loads(read_text(path, LARGEST_JSON))
        require(stored["version"] == VERSION, f"its version is not {VERSION}; upgrade ttyhost")
        require(stored["result"] != "fail", "that run failed; measure it again")
        for name in ("mode", "callers"):
            theirs, ours = stored[name], getattr(like, name)
            require(theirs == ours, f"it has {name} {theirs!r}, and this run {ours!r}")
        samples = {k: sorted(map(float, stored[k]["samples_ms"])) for k in like.trips if stored[k]}
    except (ValueError, KeyError, TypeError):
        require(False, "it was not written by `ttyhost bench --json`")
    fewest = min(map(len, samples.values()), default=0)
    require(fewest >= FEWEST_COMPARED, f"it has fewer than {FEWEST_COMPARED} samples")
    return samples
