"""Drives a session on a virtual clock, so that a wait takes no real time."""

from math import inf

from ttyhost.daemon.session import Session

STEP_TIME = 0.001  # seconds that each step of a backend is given


class VirtualClock:
    """Call `take` and `advance` by turns."""

    def __init__(self, session: Session) -> None:
        self.now = 0.0
        self._session = session

    def take(self) -> bytes:
        """The codes that are due."""
        self._session.expire(self.now)
        return self._session.output.take(self.now)

    def advance(self, limit: float) -> None:
        """Let the backend take a step, or else skip to what is next due, or to `limit`."""
        session, output = self._session, self._session.output
        if session.try_step(self.now):
            self.now += STEP_TIME
        else:
            due = min(limit, session.deadline, output.due if output.is_busy else inf)
            self.now = max(self.now, due)
