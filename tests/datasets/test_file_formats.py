import bz2
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sweep.datasets.columns import kind_of
from sweep.datasets.file_formats import read_table
from sweep.datasets.raw_table import ReadOptions
from sweep.errors import InputError
from tests.datasets.loading import load

CLEAN = "a,b,y\n0.5,-1.25,1\n2,1065,-0.5\n-3.5,0.125,2\n7,4,0\n"
X = [[0.5, -1.25], [2, 1065], [-3.5, 0.125], [7, 4]]
Y = [1, -0.5, 2, 0]
FRAME = pd.DataFrame(X, columns=["a", "b"]).assign(y=Y)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
BODY = CLEAN.split("\n", 1)[1]
REPOSITORY = Path(__file__).parents[2]


def assert_clean(data):
    assert (data.x.tolist(), data.y.tolist()) == (X, Y)
    assert data.content_hash == load(x=X, y=Y).content_hash


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "semicolons and decimal points": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "padded with tabs": CLEAN.replace(",", ",\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "padding": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n  \n"),
    "empty columns": "," + CLEAN.replace("\n", ",\n,"),
    "title": "Run 3; y, by day\ny\nExported,2024\n\n" + CLEAN,
    "long title": 9 * "A line of prose\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "letter case": CLEAN.upper(),
    "quotes": FRAME.to_csv(index=False, quoting=1),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "index": FRAME.to_csv(),
    "shuffled index": FRAME.set_axis([9, 3, 40, 7]).to_csv(),
    "text index": FRAME.set_axis(list("pqrs")).to_csv(),
    "index saved twice": FRAME.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "named index": FRAME.set_axis([9, 3, 40, 7]).to_csv(index_label="ID"),
    "R's write.table": '"a" "b" "y"\n'
    + FRAME.set_axis(list("7395")).to_csv(sep=" ", header=False, quoting=2),
    "R's write.table without quotes": "a,b,y\n" + FRAME.set_axis([1, 2, 3, 4]).to_csv(header=False),
    "savetxt header": "# " + CLEAN,
    "savetxt header with spaces": "# " + CLEAN.replace(",", " "),
    "index called #": FRAME.to_csv(index_label="#"),
    "minus signs": CLEAN.replace("-", "−"),
    "bare points and signs": CLEAN.replace("0.5", ".5").replace("7,", "+7.,"),
    "exponents": CLEAN.replace("1065", "1.065E+03"),
    "thousands by space": SEMICOLONS.replace("1065", "1\u202f065"),
    "thousands by point": SEMICOLONS.replace("1065", "1.065,0"),
}


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_file_as_people_save_it_equals_the_clean_one(read, text):
    assert_clean(read(text))


REFUSED = {
    CLEAN.replace("1065", ""): "Row 3, column 'b' is empty",
    CLEAN.replace("1065", "NaN"): "Row 3, column 'b' is empty or NaN",
    "title\n\n" + CLEAN.replace("1065", "lots"): "Row 5, column 'b' holds 'lots'",
    CLEAN.replace("1065", "inf"): "Row 3, column 'b' holds 'inf'",
    CLEAN.replace("1065", "1e999"): "Row 3, column 'b' holds '1e999', past the limit",
    CLEAN.replace("1065", '"1,065"'): "Row 3, column 'b' holds '1,065', where the mark",
    SEMICOLONS.replace("1065", "1.065"): "Row 3, column 'b' holds '1.065', where the mark",
    "a;y\n1.234;1\n-2.500;2\n": "Row 2, column 'a' holds '1.234', where the mark",
    SEMICOLONS.replace("1065", "10.5"): "Row 3, column 'b' holds '10.5', but",
    CLEAN.replace("1065", "10,65"): "Row 3 has a value in column 4, which has no name",
    "a,b,y\nr1,1,2,3\nr2,5,1,2\n": "Row 2 has a value in column 4",
    CLEAN.replace("7,4,0", "7,4"): "Row 5, column 'y' is empty",
    CLEAN + CLEAN: "Row 6, column 'a' holds 'a'",
    "9,8,7\n" + CLEAN: "Row 1 holds data, above the header in row 2",
    FRAME.to_csv() + "Total,6,1067.875,2.5\n": "Row 6 is the total",
    FRAME.to_csv(index_label="sample"): r"Column 'sample' numbers the rows.*ignore",
    CLEAN.replace("y", "label"): "no column 'y'. Choose from 'a', 'b', 'label'",
    CLEAN.replace("a,", "y,"): "2 columns are called 'y'",
    BODY: "No header names the column 'y'",
    "3,5,y\n1,2,n\n4,1,y\n": "No header names the column 'y'",
    "a,b,y\n": "no rows",
    "y\n1\n2\n": "No column is left",
    " \n": "empty",
    CLEAN.replace("7", '"7'): "cannot be read",
    "é,y\n1,2\n".encode("cp1252"): "not UTF-8",
    CLEAN.encode("utf-16"): "not UTF-8",
}


@pytest.mark.parametrize(("text", "message"), REFUSED.items(), ids=range(len(REFUSED)))
def test_a_doubtful_file_is_refused_in_one_line(read, text, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(text)
    assert str(refusal.value).startswith("Dataset 'data': ")
    assert "\n" not in str(refusal.value)


def test_a_time_of_day_is_not_taken_for_libsvm(read):
    stamps = [f"2024-01-0{day} 12:30" for day in range(1, 5)]
    assert_clean(read(FRAME.set_axis(stamps).to_csv(index_label="time"), ignore="time"))


def test_a_declared_header_is_the_row_that_names_the_target(read):
    assert_clean(read("Exported,2024\n" + CLEAN, header=True))
    with pytest.raises(InputError, match="no column 'z'"):
        read(CLEAN, header=True, target="z")


def test_naming_the_decimal_mark_settles_an_ambiguous_number(read):
    assert read("a;y\n1.234;1\n", decimal=",").x.item() == 1234
    assert read("a;y\n1.234;1\n", decimal=".").x.item() == 1.234


@pytest.mark.parametrize("text", [BODY, CLEAN, "Title\n" + CLEAN, FRAME.to_csv()])
def test_a_numbered_target_loses_no_row(read, text):
    assert_clean(read(text, target=-1))


def test_a_header_of_numbers_is_not_taken_for_data_nor_data_for_a_header(read):
    assert_clean(read("0,1,2\n" + BODY, target="2"))
    with pytest.raises(InputError, match="Row 1 may be a header or data"):
        read("0,1,2\n" + BODY, target=-1)
    with pytest.raises(InputError, match="No header names"):
        read(BODY, target="1")


@pytest.mark.parametrize("names", ["2019,2020,2021", "1,2,3", "1,5,10", "450.5,9e4,720.5"])
def test_a_header_of_numbers_is_asked_about(read, names):
    with pytest.raises(InputError, match=r"Row 1 may be a header or data\. Set header"):
        read(f"{names}\n{BODY}", target=-1)
    for target in (-1, names.split(",")[-1]):
        assert_clean(read(f"Title\n{names}\n{BODY}", target=target, header=True))
    assert len(read(f"{names}\n{BODY}", target=-1, header=False).x) == 5


def test_ordinary_numbers_without_a_header_are_data(read):
    rng = np.random.default_rng(0)
    for draw in (rng.standard_normal, rng.random, lambda size: rng.integers(1, 99, size)):
        for _ in range(5):
            text = pd.DataFrame(draw((12, 4))).to_csv(header=False, index=False)
            assert len(read(text, target=-1).x) == 12


def test_a_first_row_of_missing_values_is_no_header(read):
    with pytest.raises(InputError, match="Row 1"):
        read("NA,NA,NA\n" + BODY, target=-1)


def test_columns_are_chosen_by_name_in_any_case(read):
    text = FRAME.assign(remark="fine").to_csv(index=False)
    assert_clean(read(text, ignore="REMARK"))
    assert read(text, features=["B", "y"], target="A").x[1].tolist() == [1065, -0.5]
    with pytest.raises(InputError, match="Did you mean 'remark'"):
        read(text, ignore="remarks")
    with pytest.raises(InputError, match="is the target"):
        read(text, features=["a", "y"])


def test_a_measurement_called_index_is_a_feature_and_a_dropped_index_is_noted(read):
    assert_clean(read(CLEAN.replace("a,", "index,")))
    assert read(FRAME.to_csv()).preprocessing == "left out the index column 1"


def test_two_text_classes_become_signs_and_say_how(read):
    data = read("a,b,y\n1,2,Yes\n3,1,no\n-1,5,yes \n")
    assert data.y.tolist() == [1, -1, 1]
    assert data.preprocessing == "mapped the labels 'no' to -1 and 'Yes' to +1"
    assert read("a,b,y\n1,2,+\n3,1,-\n").y.tolist() == [1, -1]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["cat", "dog", "dgo"], "has 3.*'dgo' in row 4"),
        (["cat", "NA", "cat"], "Row 3, column 'y' is empty"),
        (["1", "one", "1"], "Row 3, column 'y' holds 'one'"),
    ],
)
def test_other_text_labels_are_refused(read, labels, message):
    with pytest.raises(InputError, match=message):
        read(FRAME.head(3).assign(y=labels).to_csv(index=False))


def test_every_format_keeps_every_bit(tmp_path):
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((30, 3)) * 1e3, rng.standard_normal(30) * 1e-7
    frame = pd.DataFrame(x, index=rng.permutation(30)).add_prefix("x").assign(Y=y)
    frame.to_csv(tmp_path / "a.CSV")
    frame.to_csv(tmp_path / "a.tsv", sep="\t", decimal=",")
    frame.to_parquet(tmp_path / "a.parquet")
    np.savez(tmp_path / "a.npz", X=x, y=y, unused=x)
    hashes = [load(path=path).content_hash for path in tmp_path.iterdir()]
    assert hashes == 4 * [load(x=x, y=y).content_hash]


def test_a_workbook_is_searched_for_its_table(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"notes": ["see the next sheet"]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="Data", startrow=3, startcol=2)
    assert_clean(load(path=path))
    assert load(path=path).rows.tolist() == [5, 6, 7, 8]

    with pd.ExcelWriter(path, mode="a") as book:
        FRAME.assign(b=[1, None, 2, 3]).to_excel(book, sheet_name="Old")
    assert_clean(load(path=path, sheet="data"))
    with pytest.raises(InputError, match="Choose one with `sheet`"):
        load(path=path)
    with pytest.raises(InputError, match="Row 3, column 'b' is empty"):
        load(path=path, sheet="Old")


def test_an_archive_is_never_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.array(X, dtype=object), y=Y)
    with pytest.raises(InputError, match="Python objects"):
        load(path=tmp_path / "a.npz")


def test_an_archives_arrays_are_chosen_by_name(tmp_path):
    np.savez(tmp_path / "a.npz", first=FRAME.a, second=FRAME[["b"]], labels=Y)
    assert_clean(load(path=tmp_path / "a.npz", features=["first", "second"], target="labels"))
    with pytest.raises(InputError, match="no array 'y'"):
        load(path=tmp_path / "a.npz", features="first")
    with pytest.raises(InputError, match=r"`features`, from .*'first'"):
        load(path=tmp_path / "a.npz", target="labels")


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.npz", "a.xls", "a.train", "a"])
def test_a_text_table_is_read_whatever_its_suffix(read, name):
    assert_clean(read(CLEAN, name))


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.npz", "a.npy", "a.zip", "a.csv.gz"])
def test_a_damaged_or_foreign_file_is_refused(read, name):
    with pytest.raises(InputError, match=name):
        read(b"PK\x03\x04\0\0", name)


@pytest.mark.parametrize(("name", "module"), [("a.csv.gz", gzip), ("a.bz2", bz2)])
def test_compressed_text_is_read(read, name, module):
    assert_clean(read(module.compress(CLEAN.replace("\n", "\r\n").encode()), name))


def test_the_limit_on_size_holds_after_decompression(read, monkeypatch):
    monkeypatch.setattr("sweep.datasets.delimited.MAX_FILE_BYTES", 1_000)
    with pytest.raises(InputError, match="past the limit"):
        read(gzip.compress(100 * CLEAN.encode()), "a.csv.gz")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_read_once_named(read, encoding):
    content = SEMICOLONS.replace("y", "Höhe").encode(encoding)
    assert_clean(read(content, target="Höhe", encoding=encoding))
    with pytest.raises(InputError, match="set `encoding`"):
        read(content, target="Höhe")


def test_an_npy_file_is_a_table(tmp_path):
    np.save(tmp_path / "plain.npy", FRAME.to_numpy())
    np.save(tmp_path / "records.npy", FRAME.to_records(index=False))
    np.save(tmp_path / "objects.npy", FRAME.to_numpy(object))
    assert_clean(load(path=tmp_path / "plain.npy", target=-1))
    assert_clean(load(path=tmp_path / "records.npy"))
    with pytest.raises(InputError, match=r"shape \(4, 3\).*-1 for the last"):
        load(path=tmp_path / "plain.npy")
    with pytest.raises(InputError, match="Python objects"):
        load(path=tmp_path / "objects.npy", target=-1)


def test_the_raw_table_keeps_every_column_and_shows_its_kind(tmp_path):
    (tmp_path / "a.csv").write_text("Title\nsite,a,old,b,c\nn,1.5,True,2,?\ns,NA,false,x,\n")
    table = read_table(tmp_path / "a.csv", ReadOptions(target=-1))
    assert table.frame.index.tolist() == [3, 4]
    kinds = {name: kind_of(column) for name, column in table.frame.items()}
    assert kinds == {"site": "text", "a": "number", "old": "boolean", "b": "mixed", "c": "empty"}


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no file .*gone\.csv"):
        load(path=tmp_path / "gone.csv")


def test_a_long_file_is_refused_unless_a_subset_is_taken(read):
    text = "a,b,y\n" + "".join(f"{2 * row},1,0\n" for row in range(6_000))
    with pytest.raises(InputError, match="6,000 samples are past the limit of 5,000"):
        read(text)
    assert read(text, samples=5).x.shape == (5, 2)


def test_the_shipped_data_load():
    wine = load(path=REPOSITORY / "data/wine.csv", target="cultivar")
    assert wine.x.shape == (178, 13)
    assert np.bincount(wine.y.astype(int)).tolist() == [0, 59, 71, 48]
    cancer = load(path=REPOSITORY / "data/breast_cancer.csv", target="diagnosis")
    assert (cancer.x.shape, np.sum(cancer.y == 1)) == ((569, 30), 212)
