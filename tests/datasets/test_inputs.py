"""The sample files in inputs/, each in a form that users bring."""

import tomllib
from pathlib import Path

import pytest

from sweep.errors import InputError
from tests.datasets.loading import load

FOLDER = Path(__file__).parent / "inputs"
TABLES = tomllib.loads((FOLDER / "datasets.toml").read_text("utf-8"))["datasets"]


def load_sample(name, **keys):
    return load(**TABLES[name] | {"path": FOLDER / TABLES[name]["path"]} | keys)


@pytest.mark.parametrize(
    ("name", "keys", "shape", "first_row", "note"),
    [
        ("ids", {"ignore": 1}, (12, 4), [5.22, 4.83, 1], "'B' to -1"),
        ("patients", {"ignore": "patient_id"}, (12, 3), [3.61, 3.33, 0], "none"),
        ("counts", {}, (12, 9), [5.71, 3.02, 0], "above the table: 1"),
        ("counts", {"header": False}, (12, 9), [5.71, 3.02, 0], "above the table: 1"),
        ("counts", {"header": None}, (12, 9), [5.71, 3.02, 0], "above the table: 1"),
        ("numbered", {"target": "3"}, (10, 3), [6.2, 4.08, 6.6], "none"),
        ("mixed", {}, (3, 2), [1.234, 2.5, 1], "none"),
        ("trees", {}, (8, 6), [1, 0, -1], "rows with a gap: 5, 9"),
        ("cars", {}, (10, 3), [7.46, 3.16, 4.14], "none"),
        ("r-table", {}, (10, 3), [5.59, 4.4, 5.7], "index column 1"),
        ("windows", {}, (10, 2), [2.06, 6.84, 6.27], "none"),
        ("accents", {}, (4, 2), [6.44, 5.71, 1], "'café' to -1"),
        ("packed", {}, (10, 3), [6.84, 1.42, 2.15], "none"),
    ],
)
def test_a_sample_is_read(name, keys, shape, first_row, note):
    data = load_sample(name, **keys)
    assert data.x.shape == shape
    assert [*data.x[0, :2], data.y[0]] == first_row
    assert note in data.preprocessing


def test_images_are_flattened():
    data = load_sample("images")
    assert data.x.shape == (8, 36)
    assert data.preprocessing == "flattened each 6 × 6 input to 36 features"


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("ids", {}, r"Column 1 numbers the rows.*ignore = \[1\]"),
        ("patients", {}, "Column 'patient_id' numbers the rows"),
        ("numbered", {}, "name or its place"),
        ("windows", {"encoding": "utf-8"}, "`encoding`"),
        ("sparse", {}, "LIBSVM.*load_svmlight_file"),
    ],
)
def test_a_sample_is_refused_with_its_cause(name, keys, message):
    with pytest.raises(InputError, match=message):
        load_sample(name, **keys)
