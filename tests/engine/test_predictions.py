import pytest

import sweep
from sweep.engine.loading import load_with_data
from sweep.engine.predictions import about_predictions, predicted_widths
from tests.engine.studies import study

SPHERE = {"kind": "sphere", "samples": 16, "dim": 8}


def notes(datasets, widest=1024, **tables):
    loaded = load_with_data(study(width=[widest]) | {"datasets": datasets} | tables)
    return " ".join(about_predictions(loaded, predicted_widths(loaded)))


def test_a_plan_gives_the_prediction():
    forecast = sweep.plan(study(seeds=1) | {"datasets": {"built-in": SPHERE}})
    # With 1,500 seeds at each width, the smallest width of these data is 102.
    assert 51 < forecast.predicted_widths["built-in"][0] < 204
    assert any(note.startswith("Predicted smallest width at ε = 0.1") for note in forecast.notes)


def test_a_grid_that_is_too_narrow_gets_the_cause():
    text = notes({"easy": SPHERE, "hard": SPHERE | {"seed": 4}})
    assert "may be too narrow for 'hard'." in text
    assert "Dataset 'hard': Likely cause: rows 9 and 15 are close (cosine 0.92)" in text
    assert "cause" not in notes({"hard": SPHERE | {"seed": 4}}, widest=16_384)


@pytest.mark.parametrize("draws", [{"seed": {"start": 0, "count": 20}}, {"redraw": True}])
def test_draws_are_summed_up(draws):
    text = notes({"many": SPHERE | draws}, widest=8)
    assert text.count("for half the draws") == 1
    assert "cause" not in text


def test_of_many_datasets_the_hardest_are_named():
    text = notes({f"draw{seed}": SPHERE | {"seed": seed} for seed in range(12)}, widest=10**4)
    assert all(f"'draw{seed}'" in text for seed in (3, 4, 6, 9, 11))
    assert "no more for 6 other datasets" in text


def test_it_claims_no_accuracy_where_none_was_measured():
    assert "nine predictions in ten" in notes({"data": SPHERE})
    assert "rough guide" in notes({"data": SPHERE | {"samples": 49}})
    assert "rough guide" in notes({"data": SPHERE}, network={"biases": False})
    fit = {"kind": "fit", "tolerance": 1e-3, "steps": 100}
    assert notes({"data": SPHERE}, success=fit, train={}) == ""
