"""Remembers a locked program's stop or a ROM's fault, for `status`."""

from ttyhost.backends.base import SharedResource


class Health(SharedResource):
    """It is broken from a fault until a whole run has gone as far with none, or a reload."""

    def __init__(self) -> None:
        self._troubles: list[str] = []
        self._entries = 0  # or keys, that the broken run had taken

    def troubles(self) -> list[str]:
        return self._troubles

    def stopped(self, message: str, entries: int) -> None:
        self._troubles, self._entries = [message], entries

    def ran_soundly(self, entries: float) -> None:
        if entries >= self._entries:
            self._troubles = []

    def reloaded(self) -> None:
        self._troubles = []
