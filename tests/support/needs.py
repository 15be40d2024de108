"""What a test needs and may not find. CI names in $TTYHOST_TESTS_NEED what must be there."""

import os

import pytest


def lacking(kind, reason):
    """`kind` is "programs" or "shared"."""
    if kind in os.environ.get("TTYHOST_TESTS_NEED", "").split(","):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
