"""Follows each page as a reader would, with an installed wheel, and with ptys for equipment."""

import itertools
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pexpect
import pytest

from tests.support.boards import SerialServer, echoing
from tests.support.command import PATIENCE, Visitor, errors_in, program, wait_until
from tests.support.manual import PAGES, blocks, commands
from tests.support.records import ROOT

NOT_RUN = (
    r"(py -m )?pip install ",  # the `installed` fixture does it, without the network
    r"scripts/(test|bench|soak)",  # these are the tests and the benchmarks
    r"sudo (apt-get|systemctl|udevadm|ln|python3) ",  # need root; see tests/drivers
    r"sudo cp .* /etc/systemd|sudo ls /var/lib/|journalctl ",
    r"ttyhost completion ",  # tests/e2e/test_help.py, in each shell
    r"ttyd ",  # another project's web server, which the reader fetches
    r".* --device-reset( button|-command)",  # these need a finger or a relay
    r".*(I4004-projects|A0740.HEX)",  # Pittman's assembler, which the reader fetches
)
SERIAL_PORT = r"/dev/(tty(USB|S)\d|cu\.[\w-]+)|COM\d"
TRANSCRIPT = r"visits/\S+\.cast"
# The game's, perhaps among a terminal program's escapes; and those of the examples.
OPENINGS = [r"T(\x1b\[[\d;?]*[a-zA-Z])*I", "HEL", "I AM", "WELCOME", "LUNAR"]
CLIENTS = "screen", "picocom", "minicom", "telnet", "nc", "asciinema"


def test_most_commands_are_run():
    found = [command for page in PAGES for command, _ in commands(page)]
    assert len([command for command in found if is_run(command)]) > 80
    assert all(any(re.match(pattern, command) for command in found) for pattern in NOT_RUN)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name
)
@pytest.mark.slow
def test_a_pages_commands_work_in_order(page, installed, serve, cable):
    lay_out_files(page)
    with ExitStack() as stack:
        reader = Reader(stack, serve, cable)
        for command, shown in commands(page):
            if is_run(command):
                print("$", command)
                reader.type(command, shown)


def is_run(command):
    return not any(re.match(pattern, command) for pattern in NOT_RUN)


def lay_out_files(page):
    """The examples, and stand-ins for the files that a reader brings."""
    tests = shutil.ignore_patterns("test_*")
    shutil.copytree(ROOT / "docs/examples", "docs/examples", ignore=tests)
    is_nims = page.name in ("workbench.md", "debugging.md")  # elsewhere, pytest is for the game
    shutil.copytree(ROOT / "docs/examples" if is_nims else "docs/examples", ".", dirs_exist_ok=True)
    game = (ROOT / "firmware/tictactoe.bas").read_text()
    Path("squeezed.bas").write_text(game)
    Path("TicTac.htm").write_text(f"<html><pre>\n{game.replace('<', '&lt;')}</pre></html>")
    Path("blink.asm").write_text("".join(blocks(page, "asm")[:1]))
    if not is_nims:
        Path("test_game.py").write_text("".join(blocks(page, "python")[:1]))
    if page.name == "counting.md":
        Path("ttyhost").mkdir()  # for /var/lib/ttyhost, which the unit makes
    if "greet.bnpf" in page.read_text():
        subprocess.check_call(["ttyhost", "asm", "greet.asm", "-o", "greet.bnpf"])
    if "monitor.hex" in page.read_text():
        hello = Path("hello.asm").read_text().replace("0C0H", "0").partition("bit:    wmp")[0]
        Path("monitor.asm").write_text(hello + "bit: wmp\n" + " nop\n" * 4 + " bbl 0")  # 9600 baud
        subprocess.check_call(["ttyhost", "asm", "monitor.asm", "-o", "monitor.hex"])


class Reader:
    def __init__(self, stack, serve, cable):
        self._stack, self._serve, self._cable = stack, serve, cable
        self._daemon = stack.enter_context(ExitStack())
        self._boards = itertools.count()
        self._ports = {}
        self._addresses = []
        self._terminals = []

    def type(self, command, shown):
        command = self._localise(command.removeprefix("sudo "))
        name = command.split()[0]
        if " play --config" in command:  # which opens none of the file's lines
            self._terminals.clear()
        if re.match("ttyhost (status|reload|watch)", command) and not self._addresses:
            settings = "--config ttyhost.toml" if Path("ttyhost.toml").exists() else ""
            self._start_daemon(f"ttyhost serve {settings}")
        if re.search(r" serve\b(?! --(check|help))|/run$", command):
            self._start_daemon(command)
        elif name in ("socat", "mame"):
            program(name)
            self._start(self._stack, f"{command} -nothrottle" if name == "mame" else command)
            wait_until(Path("wire").exists)
        elif name in CLIENTS or re.fullmatch(r"[^|]* (play|watch|linetest)\b[^<]*", command):
            self._see_it_print(command)
        else:
            self._run(command, shown)

    def _localise(self, command):
        """Put stand-ins in place of the reader's equipment, and of places shared with others."""
        command = re.sub(r"(?<=[ =])/(tmp|etc|var/lib)/", f"{Path.cwd()}/", command)
        command = command.replace("py -m ", "python -m ").replace("scripts/", f"{ROOT}/scripts/")
        if "--config" in command:
            settings = Path(re.search(r"--config (\S+)", command)[1])
            settings.write_text(self._localise(settings.read_text()))
        command = re.sub(rf"(?<=device[ =])({SERIAL_PORT})", self._board, command)
        command = re.sub(rf"(?<=bench )({SERIAL_PORT})(?= --echo)", self._plug, command)
        command = re.sub(rf"((?<=verify )|(?<=bench ))({SERIAL_PORT})", self._board, command)
        command = re.sub(SERIAL_PORT, self._terminal, command)
        command = re.sub(r"(socket|rfc2217)://server:\d+", self._serial_server, command)
        command = re.sub(TRANSCRIPT, self._transcript, command)
        return re.sub(r"\b(2323|2300|(?<=:)4004)\b", self._free_port, command)

    def _board(self, _):
        """Another daemon, which runs the images that the page has made, if there are any."""
        options = ["--cps", 0, "--control", f"board{next(self._boards)}"]
        if proms := sorted(Path().glob("prom?.bin")):
            Path("burnt.bin").write_bytes(b"".join(prom.read_bytes() for prom in proms))
            options += "--rom", "burnt.bin", "--board", "my.toml", "--rom-baud", 300
        return self._serve(*options).addresses[0]

    def _plug(self, _):
        return self._stack.enter_context(echoing(character_time=11 / 9600))

    def _terminal(self, _):
        path, terminal = self._cable()
        self._terminals.append(terminal)
        return path

    def _serial_server(self, match):
        if match[1] == "socket":
            listener = self._stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            return f"socket://127.0.0.1:{listener.getsockname()[1]}"
        server = SerialServer(self._cable()[0])
        self._stack.callback(server.close)
        return server.url

    def _transcript(self, _):
        with Visitor(self._addresses[0]) as visitor:
            visitor.send("\x03")
            visitor.until("TIC-TAC")
        self._daemon.close()
        return str(next(Path("visits").glob("*.cast")))

    def _free_port(self, match):
        if match[0] not in self._ports:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self._ports[match[0]] = str(probe.getsockname()[1])
        return self._ports[match[0]]

    def _start(self, stack, command, ending=signal.SIGKILL, **streams):
        process = subprocess.Popen(f"exec {command}", shell=True, text=True, **streams)
        stack.enter_context(process)
        stack.callback(process.send_signal, ending)
        return process

    def _start_daemon(self, command):
        """It stays up for the commands that follow, until the page starts another."""
        self._daemon.close()
        self._daemon.callback(lambda: check_log(Path("log").read_text()))
        command += " 2>log"
        daemon = self._start(self._daemon, command, signal.SIGTERM, stdout=subprocess.PIPE)
        lines = len(re.findall(r"--(pty|port|listen|telnet)\b", command))
        lines = 2 if "--config" in command else lines or 1
        self._addresses = [daemon.stdout.readline().partition(" ")[2].strip() for _ in range(lines)]
        assert all(self._addresses), Path("log").read_text()
        self._await_terminals(is_silent="--modem" in command)

    def _await_terminals(self, is_silent=False):
        while self._terminals:
            terminal = self._terminals.pop()
            if is_silent:
                terminal.send("\r\nRING\r\n")
            terminal.expect(rb"(?s)...")

    def _see_it_print(self, command):
        """These go on until the reader stops them, so the start of their output must do."""
        name, *_ = words = command.split()
        if name in CLIENTS:
            program(name)
        environment = os.environ | {"TERM": "vt100", "SCREENDIR": f"{Path.cwd()}/screens"}
        child = pexpect.spawn("sh", ["-c", f"exec {command}"], env=environment, timeout=PATIENCE)
        with child:
            if "linetest" in words:
                self._await_terminals()
            elif ">" in words:
                wait_until(lambda: Path(words[-1]).exists() and Path(words[-1]).read_bytes())
            elif "--panel" in words:
                child.expect_exact("The wire")
            elif "watch" in words:
                child.expect_exact("ends it.")
                child.expect("[A-Z]{2}")
            elif re.search("--backend basic|--type ''", command):
                child.expect_exact("\n:")
            else:
                child.expect(OPENINGS)
            assert child.isalive() or not child.exitstatus, child.before
            if name == "screen":
                child.send("\x01ky")
                child.expect(pexpect.EOF)

    def _run(self, command, shown):
        if command.startswith(("sigrok-cli", "genhtml")):
            program(command.split()[0])
        done = subprocess.run(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="latin-1",
        )
        assert done.returncode == (1 if "\nFAIL: " in (shown or "") else 0), done.stdout
        check_log(done.stdout)
        if shown is not None and command == "ttyhost status":
            assert done.stdout.splitlines()[0].split() == shown.splitlines()[0].split()
        elif shown is not None and command != "ttyhost ports":  # which prints what this machine has
            parts = re.split(r"(?<!\S)\.\.\.(?!\S)", shown)  # these stand for anything
            pattern = ".*".join(re.escape(part.strip()) for part in parts)
            assert re.fullmatch(pattern, done.stdout.strip(), re.DOTALL), done.stdout


def check_log(log):
    assert not errors_in(log)
    assert "touches no line" not in log
