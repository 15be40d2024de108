import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.command import PATIENCE, TTYHOST, refusal, run
from ttyhost.errors import TtyhostError
from ttyhost.files import read_bytes, read_text
from ttyhost.outputs import Recording, write_whole


def test_a_file_past_its_limit_is_refused_without_reading_it_all():
    with pytest.raises(TtyhostError, match="larger than 100 bytes"):
        read_bytes(Path("/dev/zero"), 100)


TEXTS = [
    "", "1END\n", '1PR"£"\n\n', '10 PRINT "CAFÉ"\n', '10 PRINT "A “B” C"\n', 'name = "é"\n',
    "; 11 µs\n        endif\n", "; coding: latin-1 ±2°\n ldm 5\n", "1 REM\n" * 900 + "2 REM Ü\n",
]  # fmt: skip


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "cp1252"])
def test_small_files_read_rightly_in_each_encoding(tmp_path, encoding):
    for text in TEXTS:
        for bom in {"utf-8": ["", "\ufeff"], "cp1252": [""]}.get(encoding, ["\ufeff"]):
            for end in ("\n", "\r\n"):
                (tmp_path / "a").write_bytes((bom + text.replace("\n", end)).encode(encoding))
                assert read_text(tmp_path / "a", 100_000) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["", "\n"])
def test_text_ends_at_its_first_ctrl_z(tmp_path, encoding, end):
    (tmp_path / "a").write_bytes(f"20 REM é{end}\x1a\r\n10 PRINT 0\r\n\x1a".encode(encoding))
    assert read_text(tmp_path / "a", 100) == f"20 REM é{end}"


@pytest.mark.parametrize(
    "data",
    [
        "10 END\n".encode("utf-16-le"),
        "10 END\n".encode("utf-16-be"),
        b"\xef\xbb\xbf10 REM \xe9\n",
        "10 END\n".encode("utf-16")[:-1],
        "10 END\n".encode("utf-32"),
    ],
)
def test_a_file_in_no_known_encoding_is_refused_by_name(tmp_path, data):
    (tmp_path / "a.bas").write_bytes(data)
    with pytest.raises(TtyhostError, match=r"a\.bas is not text in UTF-8"):
        read_text(tmp_path / "a.bas", 100)


def test_writing_keeps_a_files_mode_and_its_symlink(tmp_path):
    (tmp_path / "rom").touch(0o600)
    (tmp_path / "link").symlink_to("rom")
    write_whole(tmp_path / "link", b"new")
    assert ((tmp_path / "rom").read_bytes(), (tmp_path / "rom").stat().st_mode & 0o777) == (
        b"new",
        0o600,
    )


def test_a_recording_keeps_the_old_file_until_it_begins_and_stops_at_its_limit(
    tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr("ttyhost.outputs.RECORDING_LIMIT", 5)
    path = tmp_path / "trace"
    path.write_text("an old recording")
    recording = Recording(path)
    assert path.read_text() == "an old recording"
    for text in ("abc", "def", "g"):
        recording.write(text)
    assert (path.read_text(), len(caplog.messages)) == ("abc", 1)


@pytest.fixture
def start(tmp_path):
    """Starts the command in a folder that holds a source, its image, and a FIFO named pipe.bin."""
    os.mkfifo(tmp_path / "pipe.bin")
    (tmp_path / "a.asm").write_text(" ldm 5\n")
    (tmp_path / "a.bin").write_bytes(b"\xd5")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ExitStack() as stack:

        def start(arguments, **settings):
            command = [TTYHOST, *arguments.split()]
            process = subprocess.Popen(command, cwd=tmp_path, **streams, **settings)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def test_a_late_writer_is_waited_for(start, tmp_path):
    process = start("asm pipe.bin -o b.bin")
    (tmp_path / "pipe.bin").write_text(" ldm 7\n")
    assert (process.wait(PATIENCE), (tmp_path / "b.bin").read_bytes()) == (0, b"\xd7")


def test_a_late_reader_is_waited_for(start, tmp_path):
    process = start("asm a.asm -o pipe.bin")
    assert ((tmp_path / "pipe.bin").read_bytes(), process.wait(PATIENCE)) == (b"\xd5", 0)


def test_stdin_and_stdout_work_without_a_word():
    done = run("disasm", "/dev/stdin", "-o", "/dev/stdout", keys=b"\xd5")
    assert (done.returncode, done.stderr, b"ldm" in done.stdout.lower()) == (0, b"", True)


def test_a_fifo_is_refused_as_an_include(tmp_path):
    os.mkfifo(tmp_path / "pipe.inc")
    (tmp_path / "a.asm").write_text(' include "pipe.inc"\n')
    line = refusal("asm", tmp_path / "a.asm", "-o", tmp_path / "a.bin", status=1)
    assert "not an ordinary file" in line


def test_a_recording_does_not_wait_for_a_reader(tmp_path, caplog):
    os.mkfifo(tmp_path / "pipe")
    Recording(tmp_path / "pipe").write("abc")
    assert "nothing is reading that pipe" in caplog.text
