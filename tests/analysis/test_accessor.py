import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import sweep
from sweep.analysis.accessor import ANALYSES
from tests.analysis.cubes import cube_of, fill, full_cube

ROOT = Path(__file__).parents[2]


def test_each_analysis_is_a_method():
    cube = full_cube()
    xr.testing.assert_identical(cube.sweep.smallest_width(1.05), sweep.smallest_width(cube, 1.05))
    assert cube.sweep.failed_seeds.__doc__ == sweep.failed_seeds.__doc__
    assert {name for name in dir(cube.sweep) if not name.startswith("_")} == {
        *ANALYSES,
        "stop_reasons",
        "verdicts",
    }
    assert "cube" not in inspect.signature(cube.sweep.smallest_width).parameters


@pytest.mark.slow
def test_mypy_checks_the_methods(tmp_path):
    program = """
import sweep
from sweep.analysis.accessor import Accessor
methods = Accessor(sweep.open_cube("study.zarr"))
reveal_type(methods.smallest_width(1.5, interval="fixed"))
methods.smallest_width(interval="exact")
methods.least_width()
"""
    (script := tmp_path / "script.py").write_text(program)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", script]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert 'Revealed type is "xarray.core.dataset.Dataset"' in said
    assert 'Argument "interval"' in said and 'no attribute "least_width"' in said
    assert said.count(": error: ") == 2


def test_codes_read_as_words():
    cube = cube_of([[0, 1, 2, 3, 4]]).squeeze()
    fill(cube, stop_reason=[1, 1, 3, 5, 6], rate_low=[1, 1, 0.6, 0.1, 1], rate_high=np.inf)
    assert " ".join(cube.sweep.verdicts().values) == "pending holds fails undecided error"
    assert " ".join(cube.sweep.verdicts(0.5).values) == "pending holds holds undecided error"
    assert " ".join(cube.sweep.stop_reasons().values) == "pending proved violated step_limit error"
    assert cube.sel(seed=1).sweep.verdicts().item() == "holds"


@pytest.mark.parametrize(
    "imports",
    [
        "import sys, sweep; assert 'numpy' not in sys.modules; import xarray",
        "import xarray, sweep",
    ],
)
def test_the_accessor_is_there_in_either_order_of_import(imports):
    program = f"{imports}; print(hasattr(xarray.Dataset, 'sweep'))"
    output = subprocess.check_output([sys.executable, "-W", "error", "-c", program], text=True)
    assert output == "True\n"
