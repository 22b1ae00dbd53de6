import json
from pathlib import Path

import numpy as np
import pytest

from sweep.core.model.problem import make_problem
from sweep.core.model.setting import Setting
from sweep.errors import InputError
from sweep.theory.calculator import bounds_of, theorem_bounds

REFERENCE = Path(__file__).parents[1] / "reference"
VALUES = json.loads((REFERENCE / "values.json").read_text())


def close(expected, rel=1e-9):
    return pytest.approx(expected, rel=rel, abs=0)


@pytest.mark.parametrize("case", VALUES["bounds"])
def test_bounds_match_the_reference(case):
    if "data" in case:
        table = np.loadtxt(REFERENCE / case["data"], delimiter=",", skiprows=1)
        case = case | {"x": table[:, :-1], "y": table[:, -1]}
    bounds = theorem_bounds(case["x"], case["y"], [case["epsilon"]])
    assert bounds.applies.all()
    for name in ("lambda_min_g", "lambda_min_h", "capital_lambda"):
        assert bounds[name].item() == close(case[name])
    for result, values in case["results"].items():
        for name, value in values.items():
            assert bounds[name].sel(result=result).item() == close(value)
    decay = (case["lambda_min_g"] + case["lambda_min_h"]) / len(case["y"])
    assert bounds.capital_lambda_rate.item() == close(case["capital_lambda"] / decay)


@pytest.mark.parametrize("case", VALUES["gram"], ids=lambda case: case["note"])
def test_eigenvalues_match_the_reference(case):
    if case["lambda_min_g"] + case["lambda_min_h"] == 0:
        with pytest.raises(InputError, match="Rows 1 and 2"):
            theorem_bounds(case["x"], np.ones(len(case["x"])))
        return
    bounds = theorem_bounds(case["x"], np.ones(len(case["x"])))
    for name in ("lambda_min_g", "lambda_min_h"):
        assert bounds[name].item() == close(case[name], 1e-5 if "1e-9" in case["note"] else 1e-9)


@pytest.mark.parametrize("scale", [1e-25, 1e-3, 1, 1e3, 1e25])
def test_each_corollary_demands_more_and_nothing_overflows(scale):
    rng = np.random.default_rng(0)
    bounds = theorem_bounds(scale * rng.random((6, 3)), scale * rng.random(6), [1e-200, 0.01, 0.9])
    assert np.isfinite(bounds.log10_width_min + bounds.log10_eta_max).all()
    assert (bounds.log10_width_min.diff("result") > -1e-9).all()
    assert (bounds.log10_eta_max.diff("result") < 1e-9).all()
    assert (bounds.log10_width_min.diff("epsilon") < 0).all()


def test_the_binding_term_is_named():
    bounds = theorem_bounds([[1, 0], [0, 1]], [1, -1]).binding.squeeze()
    assert bounds.sel(result="theorem_4_3").item().endswith("(λ+μ)/((1+C²)(√m+m))")
    assert bounds.sel(result="corollary_4_6").item().endswith("‖y‖/λ")
    uneven = theorem_bounds([[0.01, 0], [0, 1]], [1, -1]).binding.squeeze()
    assert uneven.sel(result="theorem_4_3").item() == "equation 129, through μ/(mC²)"


@pytest.mark.parametrize(
    ("x", "setting", "applies", "reason"),
    [
        ([[1, 0], [-1, 0]], Setting(), [True, True, True, False], "antipodal"),
        ([[1, 0], [-1, 0], [0, 1], [0, -1]], Setting(), [False] * 4, "not both positive"),
        ([[1, 0], [0, 1]], Setting(biases=False), [False] * 4, "Setting 2.7"),
        ([[1, 0], [0, 1]], Setting(hidden_scale=2), [False] * 4, "Setting 2.7"),
    ],
)
def test_nothing_is_reported_where_a_hypothesis_fails(x, setting, applies, reason):
    bounds = bounds_of(make_problem(x, np.ones(len(x)), setting), 0.1).squeeze()
    assert bounds.applies.values.tolist() == bounds.eta_max.notnull().values.tolist() == applies
    assert reason in bounds.binding.sel(result="corollary_4_8").item()
    assert np.isnan(bounds.capital_lambda)


@pytest.mark.parametrize("epsilon", [0, 1, [0.1, np.nan], [], "small"])
def test_epsilon_is_a_probability(epsilon):
    with pytest.raises(InputError, match="between 0 and 1"):
        theorem_bounds([[1.0]], [1.0], epsilon)
