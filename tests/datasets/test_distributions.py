"""Families over `seed`, and datasets that each seed of the grid draws anew."""

import logging
import pickle

import numpy as np
import pytest

from sweep.datasets import DegenerateDraw, Redrawn
from sweep.errors import InputError
from sweep.spec import load_spec
from tests.datasets.loading import GRID, load, load_all

SPHERE = {"kind": "sphere", "samples": 5, "dim": 3}
ROWS = {"x": np.random.default_rng(0).standard_normal((12, 3)), "y": np.arange(12.0)}
TABLES = [
    SPHERE,
    SPHERE | {"angle": 0.1, "labels": ["teacher", "shuffled"], "teacher_width": 3},
    SPHERE | {"kind": "gaussian", "preprocess": "unit", "labels": "eigenvector", "eigenvector": -1},
    ROWS | {"samples": 4, "preprocess": "standardize", "standardize_labels": True},
    ROWS | {"labels": "shuffled", "drop_duplicates": True},
]


@pytest.mark.parametrize(
    "seed", [[4, 3], (3, 4, 4), {"start": 3, "count": 2}, range(3, 5), np.arange(3, 5)]
)
def test_a_list_or_a_range_of_seeds_is_a_family(seed):
    family = load_all(**SPHERE, seed=seed)
    assert [data.name for data in family] == ["data-seed3", "data-seed4"]
    assert [data.family.name for data in family] == ["data", "data"]
    assert family[1].content_hash == load(**SPHERE, seed=4).content_hash


def test_each_size_is_a_family_of_its_own():
    datasets = load_all(**SPHERE | {"samples": [4, 8], "angle": [0.5]}, seed=[0, 1])
    assert datasets[-1].name == "data-m8-angle0.5-seed1"
    families = dict(data.family for data in datasets)
    assert list(families) == ["data-m4-angle0.5", "data-m8-angle0.5"]
    assert len(set(families.values())) == 2
    assert load(**SPHERE, seed=7).family is None


def test_a_family_is_logged_once(caplog):
    with caplog.at_level(logging.INFO, "sweep"):
        load_all(**ROWS, samples=4, seed={"start": 0, "count": 50})
    assert len(caplog.records) == 1


@pytest.mark.parametrize("table", TABLES)
def test_a_seed_of_the_grid_draws_the_data_of_a_table_with_that_seed(table):
    redrawn = load(**table, redraw=True)
    again = Redrawn.from_recipe("data", redrawn.recipe, redrawn.setting, redrawn.pool)
    for each in (redrawn, again, pickle.loads(pickle.dumps(redrawn))):
        assert each.content_hash == redrawn.content_hash
        assert each.draw(7)[0].content_hash == load(**table, seed=7).content_hash


def test_the_tables_own_seed_chooses_another_series_of_draws():
    series = [load(**SPHERE, redraw=True, seed=seed) for seed in range(3)]
    drawn = {each.draw(seed)[0].content_hash for each in series for seed in (0, 1, 2, 2**32)}
    assert len(drawn) == 12


def test_whatever_changes_the_draws_changes_the_hash():
    others = [SPHERE | {"seed": 1}, SPHERE | {"dim": 4}, TABLES[3] | {"y": -ROWS["y"]}]
    hashes = [load(**table, redraw=True).content_hash for table in TABLES + others]
    assert len(set(hashes)) == len(hashes)


def test_a_degenerate_draw_names_the_rows_of_the_source():
    x = ROWS["x"].copy()
    x[9] = 2 * x[2]
    redrawn, messages = load(x=x, y=ROWS["y"], samples=8, redraw=True), []
    for seed in range(10):
        try:
            assert not {3, 10} <= set(redrawn.draw(seed)[0].rows)
        except DegenerateDraw as fault:
            messages.append(str(fault))
    assert messages and all(message.startswith("Rows 3 and 10 are equal") for message in messages)
    with pytest.raises(InputError, match=r"At seed \d: Rows 3 and 10"):
        load_all(x=x, y=ROWS["y"], samples=8, seed=range(10))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (SPHERE | {"seed": []}, "is empty"),
        (SPHERE | {"seed": [-1]}, "greater than or equal to 0"),
        (SPHERE | {"seed": True}, "should be a number"),
        (SPHERE | {"seed": {"start": 0, "stop": 9}}, "unknown key 'stop'"),
        (SPHERE | {"seed": {"start": 0, "count": 1001}}, "1,000 datasets"),
        (SPHERE | {"seed": {"start": 0, "count": 10**7}}, "redraw = true"),
        (SPHERE | {"seed": range(500), "samples": 1000}, "past the limit of 4 GiB"),
        (SPHERE | {"seed": [0, 1], "redraw": True}, "Remove one"),
        (SPHERE | {"dim": 1, "redraw": True}, "None of the first 20 draws"),
        (ROWS | {"redraw": True}, "needs `samples`"),
        (ROWS | {"seed": [0, 1]}, "needs `samples`"),
        (ROWS | {"samples": 13, "redraw": True}, "only 12 rows"),
    ],
)
def test_refusals(table, message):
    with pytest.raises(InputError, match=message):
        load_all(**table)


def test_a_family_cannot_share_its_name_with_a_dataset():
    tables = {"a": SPHERE | {"samples": [4], "seed": [0]}, "a-m4": SPHERE}
    with pytest.raises(InputError, match="a dataset and a family are called 'a-m4'"):
        load_spec({"grid": GRID, "datasets": tables})
