"""The tests that need no pty, run by Windows Python. It is long, so its name puts it first."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.records import ROOT
from tests.windows import wine

HALVES = [
    "dialogue engine backends terminals tinybasic hil farend",
    "mcs4 daemon test_frames.py test_floods.py lines/test_telnet.py windows/inside.py",
]
NEED_POSIX = (
    "daemon/test_host daemon/test_settings daemon/test_stats daemon/test_transcripts "
    "hil/test_bench hil/test_home hil/test_verdicts hil/test_one_verdict hil/test_bit_flips"
)


def test_they_pass(tmp_path):
    def run_half(count, names):
        return wine.python(
            *("-m", "pytest", "-q", "-p", "ttyhost.testing", "-p", "no:cacheprovider"),
            *("-m", "not slow", "--basetemp", tmp_path / str(count)),
            *(f"--ignore=tests/{name}.py" for name in NEED_POSIX.split()),
            *(f"tests/{name}" for name in names.split()),
            cwd=ROOT,
        )

    with ThreadPoolExecutor() as pool:
        for done in pool.map(run_half, range(len(HALVES)), HALVES):
            print(summary := done.stdout.decode().splitlines()[-1])
            assert "passed" in summary
