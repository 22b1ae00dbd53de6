import numpy as np
import pandas as pd
import pytest

from sweep.errors import InputError
from tests.datasets.loading import load

BIRDS = pd.DataFrame(
    {
        "island": ["South", "north", "West", "North", "South", "north"],
        "mass": [3.5, 4.25, None, None, 5.5, 3.75],
        "ringed": [True, False, True, True, False, True],
        "y": ["gull", "tern", "skua", "gull", "auk", "tern"],
    }
)
KEYS = {"categorical": "island", "missing": "drop", "classes": ["tern", ["Gull", "auk"]]}


def test_gaps_categories_booleans_and_classes_in_every_format(load_saved):
    data = load_saved(BIRDS, **KEYS)
    assert data.x.tolist() == [[0, 1, 3.5, 1], [1, 0, 4.25, 0], [0, 1, 5.5, 0], [1, 0, 3.75, 1]]
    assert data.y.tolist() == [1, -1, 1, -1]
    first = data.rows[0]
    assert data.notes == (
        "read True as 1 and False as 0 in the columns 'ringed'",
        "mapped the labels 'tern' to -1 and 'gull', 'auk' to +1",
        f"dropped the rows of other classes: {first + 2}",
        f"dropped the rows with a gap: {first + 3}",
        "encoded column 'island' one-hot: 'north', 'South'",
    )


def test_a_gap_matters_only_in_a_row_and_a_column_that_are_used():
    assert len(load(frame=BIRDS, categorical="island", classes=["tern", "auk"]).y) == 3
    frame = BIRDS.assign(y=[1, 2, 4, 8, 16, 32], ringed=[1, 2, 3, 4, 5, 9.5])
    assert len(load(frame=frame, categorical="island", ignore="mass").y) == 6


def test_a_gap_in_a_label_a_category_or_a_boolean_drops_its_row(read):
    text = "c,b,y\np,true,+\n?,true,-\nq,NA,+\nq,FALSE,\nq,false,-\n"
    data = read(text, categorical="c", missing="drop")
    assert (data.rows.tolist(), data.y.tolist()) == ([2, 6], [1, -1])


def test_numbers_as_classes_and_categories_go_by_their_value(read):
    text = "c,a,y\n10,0.5,3\n2,1.5,8.0\n2.0,2.5,5\n2,4,8\n"
    data = read(text, categorical="c", classes=[8, 3])
    assert (data.x[:, :2].tolist(), data.y.tolist()) == ([[0, 1], [1, 0], [1, 0]], [1, -1, -1])


def test_spellings_that_look_alike_are_one_category(read):
    data = read("c,a,y\nred,1.5,>50K\nｒｅｄ,2,low.\nRed.,4,>50K.\n", categorical="c")
    assert (data.x.shape, data.y.tolist()) == ((3, 2), [-1, 1, -1])


def test_arrays_take_the_same_keys():
    x = np.array([[1, 0.5], [2, np.nan], [1, 3], [2, 7]])
    data = load(x=x, y=[0, 1, 2, 1], classes=np.array([0, 1]), missing="drop", categorical=1)
    assert (data.x.tolist(), data.y.tolist()) == ([[1, 0, 0.5], [0, 1, 7]], [-1, 1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"missing": "refuse", "classes": None}, 'Row 3.* 2 rows .*: 3, 4.*missing = "drop"'),
        ({"missing": "refuse"}, "Row 4, column 'mass' is empty"),
        ({"categorical": []}, "'South', which is not a number.* 6 rows.*`categorical`"),
        ({"classes": None}, "has 4: 'gull' in row 1, 'tern' in row 2.*`classes`"),
        ({"classes": ["tern", "gul"]}, "'gul', which column 'y' does not hold. Choose from 'auk'"),
        ({"classes": ["tern", ["TERN", "auk"]]}, "'tern' on both sides"),
        ({"categorical": ["island", "y"]}, "'y' is not a feature"),
        ({"frame": BIRDS.assign(mass=np.nan)}, "'mass' is empty or NaN in every row.*`ignore`"),
        (
            {"frame": BIRDS.assign(mass=[None, None, 3, None, None, None])},
            "No row is left.*`ignore`",
        ),
        ({"frame": BIRDS.assign(mass=[1, 2, 3, 4, 5, True])}, "'True', which is not a number"),
        ({"frame": BIRDS.assign(mass=[1, None, 3, 4, 5, None])}, "No row of the class -1 is left"),
    ],
)
def test_a_refusal_counts_the_rows_and_names_the_key(change, message):
    with pytest.raises(InputError, match=message):
        load(**{"frame": BIRDS} | KEYS | change)


def test_too_many_categories_are_refused_before_they_are_encoded():
    frame = pd.DataFrame({"name": np.arange(20_000), "y": 1.5})
    with pytest.raises(InputError, match="20,000 categories"):
        load(frame=frame, categorical="name", samples=4)
