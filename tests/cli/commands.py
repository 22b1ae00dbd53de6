"""A small study, and the command line in this process."""

from typer.testing import CliRunner

from sweep.cli import app

NAME = "=[b]é_$1%[/b]"
SPEC = f"""
[grid]
width = [2, 8, 256]
eta = [0.1, 0.3]
epsilon = [0.25]
seeds = 16

[datasets."{NAME}"]
kind = "sphere"
samples = 4
dim = 4
"""


def sweep(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def refusal(*arguments):
    """The one line with which a command turns down bad input."""
    result = sweep(*arguments, status=2)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line
