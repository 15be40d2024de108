"""A museum's line, with a welcome and a menu."""

from tests.support.records import ROOT
from tests.support.rig import Rig
from ttyhost.config.settings import Settings

NIGHT = 12 * 3600
GUESS = ROOT / "docs/examples/guess.bas"
ENTRIES = [
    {"title": "TIC-TAC-TOE ON AN INTEL 4004", "backend": "4004"},
    {"title": "A MACHINE THAT NEVER LOSES", "strategy": "perfect"},
    {"title": "GUESS MY NUMBER", "program": GUESS, "locked": True},
    {"title": "TINY BASIC", "backend": "basic"},
]


def exhibit(entries=ENTRIES, **options):
    return Rig(**Settings.from_mapping({"menu": entries, "welcome": "HELLO"}).defaults | options)
