"""The recordings of the original, which are kept beside the checkout and may be absent."""

import json
from pathlib import Path

from tests.support.needs import lacking

ROOT = Path(__file__).resolve().parents[2]


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        lacking("shared", f"the recordings are not beside the checkout (no shared/{name})")
    return path


def json_lines(name):
    return [json.loads(line) for line in shared(name).read_text().splitlines()]
