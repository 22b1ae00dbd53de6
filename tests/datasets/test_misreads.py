"""No row or column is dropped, taken for a header or trained on as an ID without a word."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from sweep.errors import InputError
from tests.datasets.loading import load

VALUES = np.random.default_rng(0).normal(5, 2, (8, 5)).round(2)
FRAME = pd.DataFrame(VALUES, columns=[*"abcd", "y"])
BARE = FRAME.to_csv(header=False, index=False)
CODES = [842302, 84300903, 843786, 8510426, 8511133, 851509, 852552, 8670]
WITH_GAPS = [3, 6, 7, 10, 12, 16, 18, 21]
AGES = [34, 61, 27, 45, 52, 19, 70, 38]
PRICES = [221_900, 538_000, 180_000, 604_000, 510_000, 1_225_000, 257_500, 291_850]


def with_first(name, values):
    return pd.concat([pd.Series(values, name=name), FRAME], axis=1)


@pytest.mark.parametrize("name", ["patient_id", "PassengerId", "ID no.", "Subject", "Sample no"])
def test_a_named_id_is_refused(load_saved, name):
    with pytest.raises(InputError, match=f"Column '{name}' numbers the rows"):
        load_saved(with_first(name, WITH_GAPS))


def test_an_id_may_repeat_or_stand_last_and_is_kept_on_request(load_saved):
    frame = FRAME.assign(site_id=[4, 4, 9, 9, 9, 11, 11, 4])
    with pytest.raises(InputError, match="'site_id' numbers the rows"):
        load_saved(frame)
    assert load_saved(frame, features=["a", "site_id"]).x[0, 1] == 4
    assert load_saved(frame, categorical="site_id").x.shape == (8, 7)


def test_dropping_rows_does_not_hide_a_counter():
    frame = with_first("t", range(8)).assign(a=[1, 2, None, 4, 5.5, 6, 7, 8])
    with pytest.raises(InputError, match="'t' numbers the rows"):
        load(frame=frame, missing="drop")


def test_an_unnamed_id_is_refused(read):
    frame = with_first("code", CODES).set_axis(range(6), axis=1)
    with pytest.raises(InputError, match="Column 1 numbers the rows"):
        read(frame.to_csv(header=False, index=False), target=-1, header=False)
    with pytest.raises(InputError, match="Column '0' numbers the rows"):
        load(frame=frame, target=-1)


@pytest.mark.parametrize(
    ("name", "values"), [("age", AGES), ("age", sorted(AGES)), ("paid", PRICES), ("NO2", AGES)]
)
def test_a_first_feature_of_distinct_whole_numbers_is_read_and_mentioned(
    read, caplog, name, values
):
    frame = with_first(name, values)
    assert load(frame=frame).x[:, 0].tolist() == values
    assert f"Column '{name}' is trained on" in caplog.text
    assert read(frame.to_csv(header=False, index=False), target=-1).x[:, 0].tolist() == values


@pytest.mark.parametrize("header", [True, False, None])
@pytest.mark.parametrize("counts", ["8,4", "8,4,ill,well", "8,4,a,b,c", "8,4,a,b,c,d,e"])
def test_a_count_line_costs_no_row(read, counts, header):
    data = read(f"{counts}\n{BARE}", target=-1, header=header)
    assert np.array_equal(data.x, VALUES[:, :-1])
    assert data.preprocessing == "skipped the rows above the table: 1"


@pytest.mark.parametrize("above", ["569,30", "My data", "# saved on Monday"])
def test_data_below_a_short_line_are_not_taken_for_the_header(read, above):
    with pytest.raises(InputError, match="row 2 looks like data"):
        read(f"{above}\n{BARE}", target=-1, header=True)


def test_each_row_that_is_not_data_is_noted(read):
    data = read(f"My data\n\na,b,c,d,y\nm,m,kg,s,V\n{BARE}", target=-1)
    assert data.notes == ("skipped the rows above the table: 1, 3", "took row 4 as the header")
    assert read(f"My data\n{BARE}", target=-1).rows.tolist() == list(range(2, 10))


def test_a_table_without_numbers_loses_no_row_to_a_header(read):
    votes = "y,n,left\nn,y,right\ny,y,left\n"
    for target, message in ((-1, "may be a header or data"), ("y", "No header names")):
        with pytest.raises(InputError, match=message):
            read(votes, target=target, categorical=[1, 2])
    assert read(votes, target=-1, categorical=[1, 2], header=False).y.tolist() == [-1, 1, -1]
    assert len(read("p,q,side\n" + votes, target="side", categorical=["p", "q"]).y) == 3


@pytest.mark.parametrize(
    "keys", [{"target": 3}, {"features": [1, 2]}, {"ignore": 1}, {"categorical": 2}, {"ignore": 0}]
)
def test_a_number_that_is_another_columns_name_is_refused(load_saved, keys):
    with pytest.raises(InputError, match="name or its place"):
        load_saved(pd.DataFrame(VALUES), **{"target": -1} | keys)


def test_a_number_that_is_its_own_columns_name_is_read(load_saved):
    data = load_saved(pd.DataFrame(VALUES, columns=range(1, 6)), target=3, ignore=1)
    assert np.array_equal(data.y, VALUES[:, 2])


@pytest.mark.parametrize("decimal", [",", None])
def test_a_typed_number_never_passes_through_text(tmp_path, decimal):
    frame = pd.DataFrame({"a": [1.234, "2,5", 3.0], "b": [4, 5.678, "-0,75"], "y": [1.125, 0, "2"]})
    frame.to_excel(tmp_path / "a.xlsx")
    exact = frame.assign(a=[Decimal("1.234"), "2,5", 3])
    for source in ({"path": tmp_path / "a.xlsx"}, {"frame": frame}, {"frame": exact}):
        data = load(**source, decimal=decimal)
        assert data.x.tolist() == [[1.234, 4], [2.5, 5.678], [3, -0.75]]
        assert data.y.tolist() == [1.125, 0, 2]
