"""What users' type checkers and `help` see of the package."""

import subprocess
import sys
from pathlib import Path

import pytest

import sweep

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
def test_mypy_sees_real_signatures_and_no_other_names(tmp_path):
    reveal = "".join(f"reveal_type(sweep.{name})\n" for name in sweep.__all__)
    program = f"import sweep\nsweep.no_such_name\nsweep.run('study.toml', workers='2')\n{reveal}"
    (script := tmp_path / "script.py").write_text(program)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", script]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    errors = [line for line in said.splitlines() if ": error: " in line]
    assert len(errors) == 2, said
    assert 'has no attribute "no_such_name"' in errors[0]
    assert 'Argument "workers" to "run" has incompatible type "str"' in errors[1]
    assert said.count('Revealed type is "def (') == len(sweep.__all__)


def test_only_the_listed_names_exist():
    assert {"run", "Spec", "smallest_width"} <= set(dir(sweep))
    assert not hasattr(sweep, "no_such_name")
