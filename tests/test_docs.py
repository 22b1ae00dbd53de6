"""The examples of the README and the tutorial, run in order as a reader would."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from sweep.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
#: This search takes half a minute in full, and the benchmark `two_commands` makes it.
CUT_SHORT = {"sweep search study.toml": "sweep search study.toml --budget 7 --workers 1"}


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def shell(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Warning" not in result.stderr
    return result.stdout


def assert_shows(shown, printed):
    """A line of three dots stands for any lines."""
    expected = shown.replace("...\n", "...")
    assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed


def follow(page, folder):
    printed = ""
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", read(page), re.M | re.S):
        match language:
            case "toml" | "latex":  # The first line names the file.
                (folder / text.split()[1]).write_text(text, encoding="utf-8")
            case "python":
                (folder / "example.py").write_text(text, encoding="utf-8")
                shell("python example.py", folder)
            case "console":
                for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                    if command in CUT_SHORT:
                        assert "95% bracket" in shell(CUT_SHORT[command], folder)
                    elif shutil.which("pdflatex") or not command.startswith("pdflatex"):
                        assert_shows(shown or "...", shell(command, folder))
            case "sh":  # .ci/run does the installations and the test command.
                if command := re.search(r"\.venv/bin/(sweep .*)", text):
                    printed = shell(command[1], folder)
            case "text":
                assert_shows(text, printed)
            case _:
                pytest.fail(f"{page} has a {language} block that no test runs.")


def test_the_readme(tmp_path):
    follow("README.md", tmp_path)
    assert r"\begin{tabular}" in (tmp_path / "failures.tex").read_text(encoding="utf-8")
    assert "smallest width" in shell("sweep run study.toml", tmp_path)


def test_the_tutorial(tmp_path):
    shutil.copy(ROOT / "data/wine.csv", tmp_path)
    follow("docs/tutorial.md", tmp_path)
    assert (tmp_path / "figures/failure.tex").is_file()
    if shutil.which("pdflatex"):
        assert b"Overfull" not in (tmp_path / "paper.log").read_bytes()


def test_the_readme_lists_every_page():
    readme = read("README.md")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]+)?\)", read(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_and_option_is_documented():
    page = read("docs/cli.md")
    for name, command in typer.main.get_command(app).commands.items():
        options = [flag for option in command.params for flag in option.opts if "--" in flag]
        assert [word for word in (f"sweep {name}", *options) if word not in page] == []
