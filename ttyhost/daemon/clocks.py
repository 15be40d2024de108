"""A visit's two clocks: for a visitor who has gone quiet, and for a backend that runs ahead."""

from math import inf

REST_SLACK = 0.25  # seconds of lost time that a backend which keeps real time may make up


class IdleClock:
    """The idle time counts from the end of an answer, or from when that should have come.

    A `limit` of 0 is never.
    """

    def __init__(self, limit: float, now: float) -> None:
        self.last_key_at = -inf
        self.heard_at = now  # the latest sign that someone is there
        self._limit = limit
        self._is_running = False
        self._asked_at = self._answered_at = inf

    def start(self, now: float) -> None:
        self._is_running = bool(self._limit)
        self.asked(now)

    def stop(self) -> None:
        self._is_running = False

    def key(self, now: float, *, is_fresh: bool) -> None:
        """One that is not fresh may have waited long to be read."""
        self.last_key_at, self._asked_at, self._answered_at = now, now, inf
        if is_fresh:
            self.heard_at = now

    def asked(self, now: float) -> None:
        self._asked_at, self._answered_at = now, inf

    def answered(self, now: float) -> None:
        if now < self._answered_at:
            self._answered_at = now
            if self.heard_at > now:
                self.heard_at = now

    def pause(self) -> None:
        self._asked_at = self._answered_at = self.heard_at = inf

    def resume(self, now: float) -> None:
        self._asked_at = min(self._asked_at, now)

    def deadline(self, longest_reply: float) -> float:
        if not self._is_running:
            return inf
        return min(self._answered_at, self._asked_at + longest_reply) + self._limit

    def seconds_overdue(self, now: float) -> float:
        """It counts from when a key last arrived, however many wait."""
        return max(0, now - self.heard_at - self._limit) if self._limit else 0


class RestClock:
    """Holds a backend back until the time that it has spent has really passed."""

    def __init__(self) -> None:
        self.until = -inf

    def owe(self, seconds: float, now: float) -> None:
        is_in_step = self.until > -inf
        self.until = (max(self.until, now - REST_SLACK) if is_in_step else now) + seconds

    def forgive(self) -> None:
        self.until = -inf
