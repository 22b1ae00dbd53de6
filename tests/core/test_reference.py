"""The values in tests/reference, which were computed without sweep."""

import csv
import json

import numpy as np
import pytest

import sweep
from sweep.core.deciding.verdict import Verdict
from sweep.core.descend import descend
from sweep.core.model.gram import least_eigenvalue, limiting_grams
from sweep.core.model.problem import make_problem
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from tests.core.paper import REFERENCE, reference_data

VALUES = json.loads((REFERENCE / "values.json").read_text())


@pytest.mark.parametrize("case", VALUES["gram"], ids=lambda case: case["note"])
def test_least_eigenvalues(case):
    found = [least_eigenvalue(gram) for gram in limiting_grams(np.array(case["x"], float))]
    tolerance = 1e-5 if case["note"] == "angle 1e-9" else 1e-9
    assert found == pytest.approx([case["lambda_min_g"], case["lambda_min_h"]], tolerance, abs=0)


@pytest.mark.parametrize("case", VALUES["losses"], ids=lambda case: str(case["width"]))
def test_losses_match_autograd(case):
    cell = {key: case[key] for key in ("width", "eta", "seed")}
    run = sweep.train(*reference_data(), **cell, steps=case["step"][-1])
    np.testing.assert_allclose(run.loss[case["step"]], case["loss"], rtol=1e-6)


def test_verdicts_for_all_n():
    problem, options = make_problem(*reference_data()), RunOptions()
    rows = list(csv.DictReader((REFERENCE / "verdicts.csv").read_text().splitlines()))
    clear = [row for row in rows if row["verdict"] != "close"]
    undecided = 0
    for row in clear:
        start = draw_start(problem, int(row["width"]), int(row["seed"]))
        outcome = descend(problem, start, float(row["eta"]), options)
        undecided += outcome.verdict == Verdict.UNDECIDED
        assert outcome.verdict.name.lower() in (row["verdict"], "undecided"), row
        expected = float(row["first_violation"] or "nan")
        assert outcome.first_violation == pytest.approx(expected, rel=0.01, nan_ok=True), row
    assert len(rows) == 400
    assert undecided <= len(clear) / 100
