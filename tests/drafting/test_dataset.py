"""The guesses about a file. Each set of choices is loaded, as a search would load it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sweep.drafting.dataset import choose_dataset
from sweep.errors import InputError

INPUTS = Path(__file__).parents[1] / "datasets" / "inputs"
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(5, 2, (24, 3)).round(2), columns=[*"aby"])
BIRDS = FRAME.assign(y=np.resize(["gull", "tern", "auk", "auk"], 24))


@pytest.fixture
def choose(tmp_path):
    """The values chosen for a frame or a text, all that is said of them, and the rows they give."""

    def choose(content, target="y", **given):
        path = content if isinstance(content, Path) else tmp_path / "data.csv"
        if path is not content:
            text = content if isinstance(content, str) else content.to_csv(index=False)
            path.write_text(text, encoding="utf-8")
        choices, source = choose_dataset(path, target, given)
        said = " ".join(f"{each.reason} {each.question}" for each in choices.values())
        return {key: each.value for key, each in choices.items()}, said, source.pool()

    return choose


def test_each_kind_of_column_gets_its_role(choose):
    frame = BIRDS.assign(
        island=np.resize(["North", "south", "north", "?", "South", "West"], 24),
        doors=np.resize(["2", "4", "more"], 24),
        ringed=np.resize([True, False], 24),
        name=[f"Bird no. {row}" for row in range(24)],
        ring_id=RNG.permutation(99)[:24],
        blank="",
        weight=np.resize(["NA", "", "1.5"], 24),
    )
    keys, said, pool = choose(frame.to_csv())
    assert keys["ignore"] == [1, "name", "ring_id", "blank", "weight"]
    assert (keys["categorical"], keys["missing"]) == (["island", "doors"], "drop")
    assert keys["classes"] == ["auk", ["gull", "tern"]]
    assert "4 rows with a gap: 5, 11, 17, 23" in said
    assert pool.x.shape == (20, 9)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (range(10), [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]),
        ([1.0, 2.0, 2.0, 10.0], [1, [2, 10]]),
        ([0, 1], [0, 1]),
    ],
)
def test_a_few_whole_numbers_get_a_question(choose, labels, classes):
    frame = pd.concat([FRAME[:10] * 1.5, FRAME[:20] + 0.5, FRAME[:10] * 2.5]).assign(
        y=np.resize(labels, 40)
    )
    keys, said, pool = choose(frame)
    assert (keys["classes"], keys["standardize_labels"], {*pool.y}) == (classes, False, {-1, 1})
    assert "Are they classes?" in said
    assert choose(frame, standardize_labels=True)[0]["classes"] is None


@pytest.mark.parametrize("labels", [FRAME.y, range(30, 78, 2), np.resize([0.5, 1], 24)])
def test_other_numbers_are_amounts(choose, labels):
    keys, said, pool = choose(FRAME.assign(y=labels))
    assert (keys["classes"], "?" in said) == (None, False)
    assert (pool.y.mean(), pool.y.std()) == pytest.approx((0, 1))


def test_columns_that_may_be_ids_or_amounts_get_a_question(choose):
    frame = FRAME.assign(code=range(10**6, 10**6 + 72, 3), price=FRAME.a.map("${}".format))
    keys, said, _ = choose(frame)
    assert keys["ignore"] == ["price"]
    assert "in 'code'. Is that an ID? Are there amounts in 'price'?" in said


def test_signs_keep_their_meaning(choose):
    assert choose(FRAME.assign(y=np.resize([*"+-"], 24)))[2].y[:2].tolist() == [1, -1]


@pytest.mark.parametrize(
    ("name", "target", "given", "expected", "shape"),
    [
        ("ids.data", "2", {}, {"header": False, "ignore": [1]}, (12, 4)),
        ("patients.csv", "Y", {}, {"target": "y", "ignore": ["patient_id"]}, (12, 3)),
        ("counts.csv", "-1", {}, {"header": False, "target": 10}, (12, 9)),
        ("numbered.csv", "3", {}, {"header": True, "target": "3"}, (10, 3)),
        ("trees.csv", "species", {}, {"categorical": ["site"], "missing": "drop"}, None),
        ("cars.data", "1", {}, {"ignore": [5]}, (10, 3)),
        ("r-table.txt", "y", {}, {"ignore": [1]}, (10, 3)),
        ("windows.csv", "y", {"encoding": "cp1252"}, {"encoding": "cp1252"}, (10, 2)),
        ("images.npz", "y_train", {}, {"features": ["x_train"]}, (8, 36)),
        ("packed.csv.gz", "y", {}, {"header": True}, (10, 3)),
    ],
)
def test_the_sample_files_need_no_editing(choose, name, target, given, expected, shape):
    keys, _, pool = choose(INPUTS / name, target, **given)
    assert {key: keys[key] for key in expected} == expected
    assert shape in (None, pool.x.shape)


def test_an_unclear_first_row_is_guessed_and_asked_about(choose):
    votes = "y,n,left\nn,y,right\ny,y,left\nn,n,right\n"
    years = FRAME.set_axis([2019, 2020, 2021], axis=1)
    for content, target, header, rows in ((votes, "3", False, 4), (years, "2021", True, 24)):
        keys, said, pool = choose(content, target)
        assert (keys["header"], pool.samples) == (header, rows)
        assert "names or data" in said


def test_a_numbered_target_is_not_looked_for_among_the_values(choose):
    keys, _, pool = choose("2,?,0.5\n" + FRAME.to_csv(header=False, index=False), "2")
    assert (keys["header"], keys["target"], pool.samples) == (False, 2, 24)


def test_the_users_keys_stand(choose):
    frame = BIRDS.assign(id=range(24), c=np.resize([1, 2, 5], 24), d=1.5)
    keys, _, pool = choose(frame, ignore="D", categorical="c", classes=["tern", "gull"])
    assert (keys["ignore"], keys["categorical"], pool.x.shape) == (["id", "d"], ["c"], (12, 5))
    assert choose(frame, features=["id", "a"])[2].dim == 2


@pytest.mark.parametrize(
    ("content", "target", "message"),
    [
        (FRAME, None, r"--target\. The columns are 'a', 'b', 'y'"),
        (BIRDS.rename(columns={"y": "species"}), "specis", r"mean 'species'\? The columns are 'a'"),
        (FRAME, "7", "no column 7.* The columns are"),
        (BIRDS.to_csv(header=False, index=False), "y", r"no names.* 3 \('gull'\)"),
        (FRAME.assign(y=7), "y", "Every label in 'y' is '7'"),
        (FRAME.assign(y=[f"${row}" for row in range(24)]), "y", "neither numbers nor classes"),
        (FRAME.to_csv(index=False) + "1,2,lots\n", "y", "Row 26, column 'y' holds 'lots'"),
        (2 * BIRDS.to_csv(index=False), "y", "Row 26, column 'a' holds 'a'"),
    ],
)
def test_what_cannot_be_guessed_is_refused_with_its_cause(choose, content, target, message):
    with pytest.raises(InputError, match=message):
        choose(content, target)
