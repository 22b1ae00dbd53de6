import numpy as np
import pandas as pd
import pytest

from sweep.errors import InputError
from tests.datasets.loading import load

X = np.array([[0.1, 2], [3, -1], [-2, 0.7]])
Y = np.array([1.0, 0, 2])
FRAME = pd.DataFrame(X, columns=["a", "b"], index=[7, 2, 5]).assign(y=Y)


@pytest.mark.parametrize(
    "table",
    [
        {"x": X.tolist(), "y": Y.tolist()},
        {"x": np.asfortranarray(X), "y": Y[:, None]},
        {"x": X.astype(object), "y": Y.astype(int)},
        {"x": FRAME[["a", "b"]], "y": FRAME.y},
        {"x": FRAME[["a", "b"]].reset_index(), "y": Y},
        {"frame": FRAME},
        {"frame": FRAME.convert_dtypes()},
        {"frame": FRAME.astype({"y": "category"})},
        {"frame": FRAME.set_axis([0, 1, 2], axis=1), "target": "2"},
    ],
)
def test_each_form_gives_the_same_data(table):
    data = load(**table)
    assert data.content_hash == load(x=X, y=Y).content_hash
    assert data.x.flags.c_contiguous


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
def test_narrow_types_are_promoted_before_any_arithmetic(dtype):
    narrow, steps = (X * 40).astype(dtype), ["standardize", "unit"]
    promoted = load(x=narrow.astype(float), y=Y, preprocess=steps)
    assert load(x=narrow, y=Y, preprocess=steps).content_hash == promoted.content_hash


def test_the_callers_arrays_are_copied():
    x = X.copy()
    data = load(x=x, y=Y)
    x[0] = 9
    assert np.array_equal(data.x, X)


@pytest.mark.parametrize("labels", [[True, False, True], ["up", "down", "up"]])
def test_two_classes_become_signs(labels):
    assert load(x=X, y=labels).y.tolist() == [1, -1, 1]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": np.where(X == 3, np.nan, X), "y": Y}, "Row 2, column 1 is empty or NaN"),
        ({"x": np.ma.masked_equal(X, 3), "y": Y}, "Row 2, column 1 is empty or NaN"),
        ({"x": X, "y": [1, None, 2]}, "Row 2, column 'y' is empty"),
        ({"x": X * 1j, "y": Y}, "not a number"),
        ({"x": X, "y": Y[:2]}, r"not \(3, 2\) and \(2,\)"),
        ({"x": Y, "y": Y}, "shape"),
        ({"x": [[1, 2], [3]], "y": [1, 2]}, "one length"),
        ({"x": FRAME[["a", "b"]], "y": FRAME.y.sort_index()}, "different indexes"),
        ({"frame": FRAME.assign(b=pd.Timestamp("2020-01-02"))}, "Row 1, column 'b' holds '2020"),
        ({"frame": FRAME.set_axis([0, 1, 2], axis=1), "target": 2}, "name or its place"),
        ({"frame": X}, "must be a pandas DataFrame"),
        ({"x": np.ones((60_000, 2)), "y": np.ones(60_000)}, "limit of 5,000"),
    ],
)
def test_bad_data_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        load(**table)


LATIN_1 = np.array([b"\xe9", b"a", b"a"])


@pytest.mark.parametrize(
    "table",
    [
        {"x": X, "y": LATIN_1},
        {"x": X, "y": ["\udce9", "a", "a"]},
        {"x": LATIN_1[:, None], "y": Y},
        {"frame": FRAME.assign(y=LATIN_1.astype(object))},
        {"frame": FRAME.rename(columns={"a": b"\xe9"})},
    ],
)
def test_bytes_that_are_not_text_are_refused(table):
    with pytest.raises(InputError, match="not UTF-8"):
        load(**table)


def test_records_are_refused():
    with pytest.raises(InputError, match="records"):
        load(x=np.zeros((3, 2), "f8,f8"), y=Y)
