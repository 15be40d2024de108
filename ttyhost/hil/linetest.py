"""Prints test patterns on a terminal, names each key that comes back, and draws conclusions."""

from collections import deque
from collections.abc import Callable

from ttyhost.farend.wire import Wire
from ttyhost.hil.diagnosis import conclusions, is_loopback, key_name, keys_are_sound
from ttyhost.terminals.codecs import FIGS, LTRS
from ttyhost.terminals.printer import Printer
from ttyhost.terminals.wiring import Wiring

KEYS_KEPT = 4096
SETTLE = 0.3  # seconds for the last of a loop's echo to come back
LULL = 1.0  # after this long with no key, it says what it has concluded so far


def pattern(wiring: Wiring) -> str:
    """Alternate bits, which try a selector hardest; then a full row, which tries the carriage."""
    profile = wiring.profile
    width = profile.row_length
    alternate = ("RY" if profile.figures else "U*") * 15
    digits = "1234567890" * width
    return f"\n{alternate[:width]}\n{digits[:width]}\nTYPE SOME LETTER AND DIGIT KEYS.\n"


class LineTest:
    def __init__(self, wire: Wire, wiring: Wiring, say: Callable[[str], None]) -> None:
        self._wire = wire
        self._wiring = wiring
        self._say = say
        self._decoder = wiring.decoder()
        self._keys: deque[int] = deque(maxlen=KEYS_KEPT)
        self._loopback = False
        self._concluded: list[str] = []

    @property
    def is_sound(self) -> bool:
        return keys_are_sound(bytes(self._keys), self._wiring)

    async def print_pattern(self) -> None:
        wire, wiring = self._wire, self._wiring
        text = pattern(wiring)
        self._say(f"Printing at {wiring.baud:g} baud, {wiring.frame}. It should read:{text}")
        codes, heard = Printer(wiring).text(text), bytearray()
        start, period = wire.now(), 1 / wiring.cps if wiring.cps else 0
        for count, code in enumerate(codes, 1):
            wire.write(bytes([code]))
            until = start + count * period + (SETTLE if count == len(codes) else 0)
            while (left := until - wire.now()) > 0:
                heard += (await wire.read(left))[: KEYS_KEPT - len(heard)]
        # Unpaced, a loop's echo is still on its way.
        while heard and len(heard) < len(codes) and (more := await wire.read(SETTLE)):
            heard += more
        self._loopback = is_loopback(codes, bytes(heard), wiring.frame)
        if self._loopback:
            self._say("The pattern came back.")
        else:
            self._name_keys(bytes(heard))

    async def listen(self, timeout: float) -> None:
        """Name keys until none has come for `timeout` seconds."""
        last = self._wire.now()
        while (left := last + timeout - self._wire.now()) > 0:
            if data := await self._wire.read(min(left, LULL)):
                self._name_keys(data)
                last = self._wire.now()
            elif self._keys:
                self.conclude()

    def conclude(self) -> None:
        found = conclusions(bytes(self._keys), self._wiring, loopback=self._loopback)
        if found != self._concluded:
            self._say("\n".join(found))
        self._concluded = found

    def _name_keys(self, data: bytes) -> None:
        self._keys.extend(data)
        for code in data:
            key = self._decoder.decode(bytes([code]))
            if self._wiring.profile.figures:
                shift = {FIGS: "FIGS", LTRS: "LTRS"}.get(code & 0x1F)
                self._say(f"{code & 0x1F:05b}  0x{code:02X}  {shift or key_name(key)}")
            else:
                self._say(f"{code:08b}  0x{code:02X}  {key_name(key) if key else 'not ASCII'}")
            self._concluded = []
