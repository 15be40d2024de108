"""Imports point one way, as docs/architecture.md lays them out."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from tests.support.records import ROOT

LEAVES = {
    "disk", "errors", "events", "files", "frames", "keys", "options", "outputs", "stats", "tables",
    "tasks",
}  # fmt: skip
LIBRARIES = {"engine", "mcs4", "terminals", "tinybasic"}
LAYERS = [
    "__main__", "testing", "cli", "hil", "__init__", "daemon", "config", "backends", "farend",
    "lines", "system", "dialogue", "panel",
]  # fmt: skip
WITH_IO = (
    "testing/", "cli/", "daemon/", "config/", "backends/device/", "hil/", "farend/", "lines/",
    "system/", "backends/commands.py", "disk.py", "tasks.py",
)  # fmt: skip
SANS_IO = [
    f"daemon/{name}.py" for name in ("session", "phases", "input", "clocks", "printout", "output")
]
EDGES = ("ttyhost.hil", "ttyhost.lines", "ttyhost.system", "ttyhost.farend.wire")
IO = {"asyncio", "select", "serial", "socket", "time"}
PLATFORM = {"fcntl", "grp", "msvcrt", "resource", "termios", "tty", "winreg"}
TWINS = ("ttyhost.system.posix", "ttyhost.system.windows")


def imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = "ttyhost.relative" if node.level else node.module
            yield from (f"{start}.{alias.name}" for alias in node.names)


def misplaced(path, source):
    part = path.split("/")[0].removesuffix(".py")
    below = {*LAYERS[LAYERS.index(part) :], *LIBRARIES} if part in LAYERS else {part}
    for name in imports(source):
        top, inner, *_ = *name.split("."), "__init__"
        if (
            (top == "ttyhost" and inner not in below | LEAVES)
            or ((top in IO or name.startswith(EDGES)) and not path.startswith(WITH_IO))
            or (top in IO and path in SANS_IO)
            or (top in PLATFORM and not path.startswith(("system/", "lines/pty/")))
            or (name.startswith(TWINS) and not path.startswith("system/"))
        ):
            yield name


def test_imports_point_down_and_only_the_edges_do_io():
    paths = sorted((ROOT / "ttyhost").rglob("*.py"))
    assert len(paths) > 50
    for path in paths:
        name = path.relative_to(ROOT / "ttyhost").as_posix()
        assert not list(misplaced(name, path.read_text(encoding="utf-8"))), name


def test_no_modules_import_each_other_in_a_circle():
    """An import inside a function puts off a cost. It must not hide a circle."""
    sources = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "ttyhost").rglob("*.py")
    }
    graph = {
        module: {
            name if name in sources else name.rpartition(".")[0]
            for name in imports(path.read_text(encoding="utf-8"))
        }
        for module, path in sources.items()
    }
    assert "ttyhost.daemon.session" in TopologicalSorter(graph).static_order()


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("engine/board.py", "import ttyhost.daemon.host"),
        ("engine/board.py", "import ttyhost"),
        ("lines/tcp.py", "from ttyhost import daemon"),
        ("lines/tcp.py", "from ..daemon import host"),
        ("backends/native.py", "def late():\n    import os, time"),
        ("daemon/session.py", "import asyncio"),
        ("daemon/host.py", "from termios import error"),
        ("daemon/host.py", "from ttyhost.system.windows import process"),
    ],
)
def test_each_form_of_import_is_seen(path, source):
    assert list(misplaced(path, source))


def test_linux_imports_nothing_that_is_for_another_system():
    script = """if True:
        import asyncio, sys, ttyhost.cli
        list(ttyhost.cli.ttyhost.commands.values())
        async def serve():
            async with ttyhost.Host({"line": [{"pty": True}, {"port": "loop://"}]}):
                print(*sys.modules)
        asyncio.run(serve())"""
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"ttyhost.system.posix.ttys", "ttyhost.lines.pty.watchers"} <= set(modules)
    assert not [name for name in modules if re.match(r"ttyhost.*windows", name)]


def test_a_daemon_on_a_pty_loads_no_more_than_it_needs(tmp_path):
    script = """if True:
        import os, sys, ttyhost.cli
        def report(event, arguments):
            if event == "os.symlink":
                print(*sys.modules, flush=True)
                os._exit(0)
        sys.addaudithook(report)
        ttyhost.cli.main()"""
    options = "--pty", tmp_path / "pty", "--control", tmp_path / "control"
    command = sys.executable, "-c", script, "serve", *options
    modules = subprocess.check_output(command, text=True).split()
    assert "ttyhost.daemon.session" in modules
    ours = r"hil|tinybasic|mcs4\.(asm|cpu)|lines\.(serial\.l|console)"
    unused = rf"serial|sqlite3|tomllib|ttyhost\.({ours})"
    assert not [name for name in modules if re.match(unused, name)]
