"""The seat at a board: how it is spoken to, how fast keys come, and how it is started over."""

import asyncio
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Self

from ttyhost.errors import UsageError
from ttyhost.farend.paper import Paper
from ttyhost.farend.relay import run_reset_command
from ttyhost.farend.typist import MOST_MISSES, Timings, Typist
from ttyhost.farend.wire import AnyWire, Wire
from ttyhost.keys import CTRL_C, ENTER
from ttyhost.options import Kind, Option, Values, build
from ttyhost.terminals.wiring import TerminalOptions, Wiring

# These are in seconds.
PULSE = 0.25  # of DTR or BREAK, and at least three characters long
LULL = 1.0  # within BASIC's answer to a break
ECHO_WAIT = 0.1  # beyond the usual quiet, for an echo that may never come
BUTTON_WAIT = 60.0  # for a person to reach the board

WIRE_RESETS = {"ctrl-c": "Ctrl-C", "break": "a BREAK", "dtr": "a drop of DTR", "none": ""}
RESETS = WIRE_RESETS | {"button": "the RESET button", "command": "the reset command"}

# It is in no backend's options, since those can come from a file, and a file must run nothing.
RESET_COMMAND = Option(Kind("CMD", str), "Start it over with this shell command, as for a relay.")

# Ctrl-C does not start a BASIC program over. It stops it, with `!0 AT 3220` and a `:` prompt.
BASIC_STOP_SO_FAR = re.compile(r"(\^C?|\x03)?\s*+(![0-9 AT]*+\s*+)?(:R?U?N?)?")


class MustReopenError(Exception):
    """The port lacks the wire for this reset, so close it and open it again."""


def _ask_on_stderr(request: str) -> None:
    print(request, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Seating:
    wiring: Wiring
    timeout: float  # seconds of silence
    reset: str = "none"
    key_gap: float = 0  # the least quiet before a key
    echoes: bool = True
    most_misses: int = MOST_MISSES  # 0 if no key may be typed again
    is_noisy: bool = True  # as any wire may be, and the emulator is not
    reset_command: str = ""
    ask: Callable[[str], None] = _ask_on_stderr  # shows a request to whoever is at the board

    @classmethod
    def at(cls, device: str, values: Values, timeout: float, usual_reset: str = "none") -> Self:
        """A board speaks at its ROM's speed, unless the options give another."""
        line = {
            name: values[key]
            for name in ("baud", "frame")
            for key in (f"rom_{name}", name, f"device_{name}")
            if key in values
        }
        options = build(TerminalOptions, {"terminal": "glass", **values, **line})
        command = values.get("device_reset_command", "")
        if command and "device_reset" in values:
            raise UsageError("leave out either --device-reset or --device-reset-command")
        reset = "command" if command else values.get("device_reset", usual_reset)
        if reset == "break" and device.lower().startswith("socket://"):
            raise UsageError(
                "socket:// cannot carry a BREAK; use rfc2217://, or another --device-reset"
            )
        key_gap = 1 / (values.get("cps") or inf)
        wiring = options.wiring(on_port=True)
        return cls(wiring, timeout, reset, key_gap, not options.no_echo, reset_command=command)


class Seat:
    """`on_codes` gets all that the board sends."""

    def __init__(
        self,
        wire: AnyWire,
        seating: Seating,
        on_codes: Callable[[bytes], None] = lambda _: None,
        timings: Timings | None = None,
    ) -> None:
        self.seating = seating
        self.typist = Typist(
            wire,
            seating.wiring,
            Paper(seating.wiring, echoes=seating.echoes),
            timeout=seating.timeout,
            key_gap=seating.key_gap,
            most_misses=seating.most_misses,
            on_codes=on_codes,
            timings=timings,
        )

    @property
    def may_hear_noise(self) -> bool:
        """Whether a wire has opened, or a board has been reset, since the paper was torn off."""
        return self.seating.is_noisy and not self.typist.paper.keys

    @property
    def is_at_basics_stop(self) -> bool:
        text = self.typist.paper.text
        return text.endswith(":") and bool(BASIC_STOP_SO_FAR.fullmatch(text))

    async def reset(self, *, once: bool = False) -> bool:
        """Say whether it answers: only then has it started over. With no reset, press Enter."""
        typist, how = self.typist, self.seating.reset
        typist.tear_off()
        if how in ("ctrl-c", "none"):
            key = CTRL_C if how == "ctrl-c" else ENTER
            is_heard = await typist.press_until_heard(key, once=once)
        elif how == "button":
            self.seating.ask("Press RESET on the board.")
            is_heard = await typist.await_print(max(BUTTON_WAIT, typist.timeout))
        elif how == "command":  # the banner may begin before it ends, and waits on the wire
            await run_reset_command(self.seating.reset_command)
            is_heard = await typist.await_print(typist.timeout)
        else:
            await self._pulse(how)
            is_heard = await typist.await_print(typist.timeout)
        while is_heard and BASIC_STOP_SO_FAR.fullmatch(typist.paper.text):
            is_prompt = self.is_at_basics_stop
            if not await typist.await_print(typist.quiet + ECHO_WAIT if is_prompt else LULL):
                break
        return is_heard

    async def run_basic(self, before_enter: Callable[[], object] = lambda: None) -> bool:
        """At BASIC's prompt, start its program. Say whether that brings an answer."""
        typist = self.typist
        for key in "RUN":
            await typist.press(key, carefully=True)
            await typist.await_print(typist.quiet + ECHO_WAIT)
        await typist.await_quiet(carefully=True)
        typist.tear_off()
        before_enter()
        return await typist.press_until_heard(ENTER, once=True)

    async def _pulse(self, how: str) -> None:
        """Drop DTR, or hold the line at space."""
        wire, resting = self.typist.wire, how == "dtr"
        if not isinstance(wire, Wire) or not wire.port.set_output(how, not resting):
            raise MustReopenError
        try:
            await asyncio.sleep(max(PULSE, 3 * self.seating.wiring.character_time))
            await wire.read(0)  # what it has said meanwhile is old, or noise
        finally:
            wire.port.set_output(how, resting)
