import numpy as np
import pytest

from sweep import StopReason
from sweep.tables.answer import answer
from sweep.tables.results import failure_table, for_readers, threshold_table
from sweep.tables.status import status
from tests.analysis.cubes import ERROR, UNDECIDED, cube_of, failing, fill, full_cube


def study(failures, seeds=100, **options):
    """One dataset at widths 16, 32, …, with these numbers of failures."""
    cube = cube_of(failing(failures, seeds), **options)
    return fill(cube, samples=16, dim=8, log10_width_min=23.3, log10_eta_max=-7)


def prose(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("failures", "seeds", "row", "note"),
    [
        ([90, 40, 0, 0], 100, "64 above 32, at most 64", "a step size of 1.0e-7 or less"),
        (
            [90, 8, 0, 0],
            100,
            "32 above 16, at most 64",
            "Widths tried: 16, 32, 64, 128; 100 seeds each.",
        ),
        ([0, 0], 100, "16 at most 16", "16 is the narrowest width tried"),
        ([100, 90], 100, "not found above 32", "needs networks wider than 32"),
        ([10, 0], 10, "too few seeds above 16", "needs about 41 seeds at width 32"),
    ],
)
def test_the_answer_gives_the_width_its_bracket_and_what_limits_it(failures, seeds, row, note):
    text = prose(answer(study(failures, seeds)))
    assert f"0.1 0.1 {row} 2.0e23" in text
    assert note in text


def test_runs_without_a_verdict_are_never_hidden():
    cube = study([90, 0])
    cube.verdict.values[0, 1, 0, -6:] = [UNDECIDED, ERROR, ERROR, 0, 0, 0]
    text = prose(answer(cube))
    for remark in ("Undecided: 1 of 200", "In error: 2 of 200", "Not yet computed: 3 of 200"):
        assert remark in text


def test_the_notes_give_each_cause_of_undecided_runs():
    cube = fill(study([90, 0]), stop_reason=StopReason.CONVERGED)
    cube.verdict.values[0, 1, 0, -5:] = UNDECIDED
    assert "5 converged with a tail" in prose(answer(cube))
    assert "max_steps" not in answer(cube)
    cube.stop_reason.values[0, 1, 0, -2:] = StopReason.STEP_LIMIT
    assert "2 reached the step limit (raise `max_steps`); 3 converged" in prose(answer(cube))


def test_a_table_for_readers_has_no_bracket_that_looks_exact():
    table = for_readers(threshold_table(study([90, 40, 0, 0])))
    assert table.iloc[0, 3:6].to_dict() == {"estimate": 64, "above": 32, "at_most": 64}


def test_a_searched_cube_says_so():
    cube = study([90, 0], adaptive=True)
    assert "A search chose" in prose(answer(cube))
    for table in (failure_table, threshold_table):
        assert "confidence sequence" in table(cube).attrs["caption"]


def test_a_theorem_that_does_not_apply_gives_no_number():
    text = answer(fill(study([90, 0]), log10_width_min=np.nan, log10_eta_max=np.nan))
    assert "does not apply" in text
    assert "step size" not in text


def test_advice_names_only_the_rows_that_it_is_for():
    verdict = failing([[[10, 100], [5, 20]]], 100)
    cube = cube_of(verdict, epsilon=(0.01, 0.19))
    assert "At (η, ε) = (0.1, 0.01), (0.2, 0.01), (0.2, 0.19) the" in prose(answer(cube))


def test_the_answer_fits_80_columns_with_long_labels():
    widths = [10**9 + step for step in range(12)]
    cube = study([9] * 6 + [0] * 6, 40, width=widths, eta=[1.23456e-20], epsilon=(0.00125, 0.1))
    cube = cube.assign_coords(dataset=["a long name " * 9])
    assert max(map(len, answer(cube, confidence=0.9).splitlines())) <= 80


def test_each_dataset_is_set_beside_its_own_bound():
    cube = full_cube()
    table = threshold_table(cube, rate="lambda").set_index(["dataset", "eta", "epsilon"])
    expected = cube.log10_width_min.sel(dataset="data1", epsilon=0.25, result="corollary_4_8")
    assert table.log10_theorem_width["data1", 0.2, 0.25] == expected


@pytest.mark.parametrize("words", [answer, status])
def test_a_scalar_selection_reads_as_a_list_of_one(words):
    cube = full_cube()
    one = {"dataset": "data1", "eta": 0.2, "epsilon": 0.1}
    assert words(cube.sel(one)) == words(cube.sel({axis: [one[axis]] for axis in one}))


def test_status_lists_errors_with_their_labels():
    cube = study([0, 0])
    cube.verdict.values[0, 1, 0, 3:15] = ERROR
    cube.error.values[0, 1, 0, 3:15] = "[b]boom"
    text = status(cube)
    assert "12 runs ended in an error" in text
    assert "* dataset data0, width 32, eta 0.1, seed 3: [b]boom" in text
    assert text.count("boom") == 10


def test_the_theorems_step_size_names_its_epsilon():
    assert "1.0e-7 or less at ε = 0.2." in prose(answer(study([90, 0], epsilon=(0.1, 0.2))))


def test_a_rate_to_add_is_a_number_and_only_asked_for_while_runs_are_undecided():
    cube = fill(study([0, 0]), capital_lambda_rate=2e-9, rate_low=-np.inf, rate_high=2)
    fill(cube, stop_reason=StopReason.PROVED)
    assert "add 2e-9 to the spec's `rates`" in prose(answer(cube, "lambda"))
    assert "`rates`" not in answer(fill(cube, rate_low=1.5), "lambda")
