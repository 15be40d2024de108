"""The manual says what the product does."""

import re
import subprocess
from pathlib import Path

import pytest

import option_tables
from tests.support.manual import PAGES, blocks, spans
from tests.support.records import ROOT
from tests.support.rig import Rig
from ttyhost.cli import ttyhost

README, DOCS = ROOT / "README.md", ROOT / "docs"
LIBRARY = DOCS / "library.md"


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def test_the_game_is_shown_on_real_paper():
    assert blocks(DOCS / "playing.md", "text") == [Rig().type("1\r") + "\n"]


def test_the_example_files_are_shown_as_they_are():
    for name in "test_think.py", "my.toml":
        assert (DOCS / "examples" / name).read_text() in (DOCS / "workbench.md").read_text()


def test_the_board_file_runs_the_game(installed):
    Path("board.toml").write_text(blocks(DOCS / "emulator.md", "toml")[0])
    assert output("ttyhost", "rom", "-o", "a.bin", "--board", "board.toml")


def test_the_engine_example_runs(installed):
    assert re.search(r"\n[1-9]\d* passed", output("python", "-m", "doctest", "-v", LIBRARY))


@pytest.mark.slow
@pytest.mark.parametrize(("page", "count"), [(README, 1), (LIBRARY, 2)])
def test_the_fixture_examples_pass(page, count, installed):
    Path("test_game.py").write_text(blocks(page, "python")[0])
    assert f" {count} passed" in output("pytest", "-W", "error")


def test_the_host_example_runs(installed):
    printed = output("python", "-c", blocks(LIBRARY, "python")[1])
    assert re.fullmatch(r"\['127.0.0.1:\d+', '/dev/pts/\d+'\]\n", printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_options_named_exist(page):
    commands = ttyhost.commands.values()
    ours = {flag for command in commands for each in command.params for flag in each.opts}
    others = {"--help", "--pace", "--with-peers", "--without-shared"}
    others |= {"--teletype-coverage", "--teletype-device", "--teletype-options"}
    named = [span for span in spans(page) if span.startswith(("--", "ttyhost "))]
    assert set(re.findall(r"--[a-z][a-z-]*", " ".join(named))) <= ours | others


def test_the_readme_lists_every_page():
    assert {page.name for page in PAGES[1:]} == set(
        re.findall(r"docs/([\w-]+\.md)", README.read_text().partition("## Manual")[2])
    )


def test_the_option_tables_are_up_to_date():
    assert option_tables.REFERENCE.read_text(encoding="utf-8") == option_tables.reference()
    assert option_tables.PAGE.read_text() == option_tables.page(), "run scripts/option_tables.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
