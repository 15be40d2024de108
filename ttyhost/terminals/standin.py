"""Stands in for a terminal: reads what it is sent as plain text, and types its codes."""

from ttyhost.keys import BACKSPACE, BELL, CTRL_C, ENTER, LITERAL, NUL, RUBOUT, XOFF, XON
from ttyhost.terminals.wiring import Wiring

_UNSEEN = NUL + RUBOUT + XON + XOFF + LITERAL
_CONTROLS = dict.fromkeys(map(chr, range(32)), "")
_FIVE_LEVEL_KEYS = _CONTROLS | {ENTER: ENTER, BACKSPACE: NUL, RUBOUT: NUL, CTRL_C: BELL}


class TextReader:
    """What a terminal prints, however its codes are split into reads.

    A new line is "\\n", whatever the terminal is sent for one. Shifts, parity, padding and XON
    are gone. Other control characters are left in, such as the bell, backspaces, escape
    sequences, a form feed for ATASCII's clear, and a return that is printed over.
    """

    def __init__(self, wiring: Wiring) -> None:
        profile = wiring.profile
        self._decoder = wiring.decoder()
        self._feed = "\n" if "\n" in profile.newline else "\r"
        self._feeds_in_a_new_line = profile.newline.count(self._feed)
        self._backspace = "\b \b" if profile.atascii else BACKSPACE
        self._feeds = 0  # since the last character printed
        self._has_returned = False

    def read(self, codes: bytes) -> str:
        text = ""
        for character in self._decoder.decode(codes):
            if " " <= character < RUBOUT and not self._has_returned:
                text += character
                self._feeds = 0
            elif character == self._feed:
                text += "" if self._feeds % self._feeds_in_a_new_line else "\n"
                self._feeds, self._has_returned = self._feeds + 1, False
            elif character == "\r":
                self._has_returned = not self._feeds
            elif character not in _UNSEEN:
                if self._has_returned:
                    text += "\r"
                text += character.replace(BACKSPACE, self._backspace)
                self._feeds, self._has_returned = 0, False
        return text


class Keys:
    """What a terminal sends when the nearest of its keys to an ASCII key is pressed."""

    def __init__(self, wiring: Wiring) -> None:
        profile = wiring.profile
        self._encoder = wiring.encoder()
        self._is_five_level = bool(profile.figures)
        self._after_enter = False
        nearest: dict[str, str] = {}
        if profile.figures:
            nearest = {**profile.substitutes, **_FIVE_LEVEL_KEYS}
        elif profile.atascii:
            nearest = {**profile.substitutes, ENTER: ENTER, RUBOUT: BACKSPACE}
        self._nearest = str.maketrans(nearest)

    def press(self, keys: str) -> bytes:
        text = ""
        for key in keys.translate(self._nearest):
            if key == ENTER and self._after_enter and self._is_five_level:
                text += "\n"  # or the two returns would look like the start of CR CR LF
            text += key
            self._after_enter = key == ENTER
        return self._encoder.encode(text.encode("ascii", "replace"))
