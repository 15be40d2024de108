"""What pytest loads wherever ttyhost is installed, so it must be harmless beside any version."""

import pytest

pytest_plugins = ["ttyhost.testing.plugin"] if int(pytest.__version__.split(".")[0]) >= 8 else []
