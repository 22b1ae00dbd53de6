import logging

import numpy as np
import pytest

from sweep.errors import InputError
from tests.datasets.loading import load, load_all

X = np.random.default_rng(0).normal(3, 5, (20, 3))
Y = np.arange(20)


def test_nothing_is_done_by_default():
    data = load(x=X, y=Y)
    assert np.array_equal(data.x, X)
    assert data.preprocessing == load(x=X, y=Y, preprocess="none").preprocessing == "none"


def test_standardizing_survives_a_constant_column_and_says_so(caplog):
    caplog.set_level(logging.INFO, "sweep")
    data = load(x=np.column_stack([X, np.full(20, 0.1)]), y=Y, preprocess="standardize")
    assert data.x.mean(axis=0) == pytest.approx(0, abs=1e-15)
    assert data.x.std(axis=0) == pytest.approx([1, 1, 1, 0])
    assert "1 constant" in data.preprocessing
    assert data.preprocessing in caplog.text


def test_steps_run_in_order_and_leave_the_labels():
    data = load(x=X, y=Y, preprocess=["standardize", "unit"])
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    assert data.x == pytest.approx(scaled / np.linalg.norm(scaled, axis=1, keepdims=True))
    assert np.array_equal(data.y, Y)


def test_subsets_are_seeded_nested_and_keep_rows_with_their_labels():
    small, large = load_all(x=X, y=Y, samples=[4, 9])
    assert (small.name, len(small.x), large.name, len(large.x)) == ("data-m4", 4, "data-m9", 9)
    assert set(small.rows) < set(large.rows)
    assert np.array_equal(large.x, X[large.y.astype(int)])
    assert np.array_equal(large.rows, large.y + 1)
    assert load(x=X, y=Y, samples=9).content_hash == large.content_hash
    assert load(x=X, y=Y, samples=9, seed=1).content_hash != large.content_hash
    with pytest.raises(InputError, match="only 20 rows"):
        load(x=X, y=Y, samples=21)


def test_labels_are_standardized_over_all_rows_before_a_subset():
    data = load(x=X, y=Y, standardize_labels=True, samples=5)
    assert data.y == pytest.approx(((Y - Y.mean()) / Y.std())[data.rows - 1])
    assert "standardized the labels from mean 9.5" in data.preprocessing
    y = load(kind="sphere", samples=9, dim=3, labels="teacher", standardize_labels=True).y
    assert (y.mean(), y.std()) == pytest.approx((0, 1))
    with pytest.raises(InputError, match="Every label is 2"):
        load(x=X, y=np.full(20, 2), standardize_labels=True)


@pytest.mark.parametrize(
    ("table", "labels"),
    [
        ({"x": X, "y": Y}, "shuffled"),
        ({"x": X, "y": Y, "samples": 9}, "shuffled"),
        ({"kind": "sphere", "samples": 9, "dim": 3}, "shuffled"),
        ({"kind": "sphere", "samples": 9, "dim": 3, "labels": "teacher"}, ["teacher", "shuffled"]),
    ],
)
def test_shuffling_keeps_the_inputs_and_permutes_the_same_labels(table, labels):
    given, shuffled = load(**table), load(**table | {"labels": labels})
    assert np.array_equal(shuffled.x, given.x)
    assert sorted(shuffled.y) == sorted(given.y)
    assert shuffled.y.tolist() != given.y.tolist()
    assert shuffled.notes[-1] == "shuffled the labels (seed 0)"
    assert shuffled.content_hash == load(**table | {"labels": labels}).content_hash


def test_rows_of_one_direction_are_refused_or_dropped_on_request():
    table = {"x": [[1, 2], [0, 1], [1, 2], [0, 3]], "y": [1, 2, 3, 4]}
    with pytest.raises(InputError, match=r"Rows 1 and 3, 2 and 4 .*drop_duplicates"):
        load(**table)
    data = load(**table, drop_duplicates=True)
    assert data.y.tolist() == [1, 2]
    assert [note[-3:] for note in data.notes] == [": 3", ": 4"]


@pytest.mark.parametrize("preprocess", ["none", "unit"])
def test_zero_rows_are_refused(preprocess):
    with pytest.raises(InputError, match=r"zero.*: 2\."):
        load(x=[[1, 2], [0, 0]], y=[1, 2], preprocess=preprocess, drop_duplicates=True)


def test_a_row_that_preprocessing_makes_zero_is_blamed_on_it():
    with pytest.raises(InputError, match=r"zero \(after: standardized"):
        load(x=[[1, 2], [2, 4], [3, 6]], y=[1, 2, 3], preprocess="standardize")


def test_antipodal_rows_run_and_the_lost_results_are_named(caplog):
    data = load(x=[[1, 0], [0, 1], [-2, 0]], y=[1, 2, 3])
    assert data.problem().antipodal == [(0, 2)]
    assert "rows 1 and 3 point in opposite directions. Corollaries 4.7, 4.8" in caplog.text


def test_rows_that_differ_by_rounding_and_masses_of_copies_are_both_found():
    with pytest.raises(InputError, match="Rows 1 and 3 are equal"):
        load(x=[[1, 1], [0, 1], [1, 1 + 2e-15]], y=[1, 2, 3])
    with pytest.raises(InputError, match="and 4,990 more"):
        load(kind="gaussian", samples=5_000, dim=1)
