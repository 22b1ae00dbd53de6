import json
import pickle
import tomllib

import numpy as np
import pytest

from sweep.core.model.setting import Setting
from sweep.core.options import RunOptions
from sweep.errors import InputError
from sweep.spec import Spec, builtin_spec, load_spec, template

GRID = {"width": [16], "eta": [0.1], "epsilon": [0.1], "seeds": 4}
SPHERE = {"kind": "sphere", "samples": 4, "dim": 3}
JOB = {"kind": "slurm", "memory": "2GB", "walltime": "01:00:00"}


def spec(data=SPHERE, tables=None, **grid):
    return load_spec({"grid": GRID | grid, "datasets": {"a": data}} | (tables or {}))


def test_axes_are_sorted_and_floats_that_differ_by_rounding_are_one_label():
    grid = spec(width=[64, 16.0, 64], eta=[0.1 + 0.2, 2e-9, 0.3, 1e-9], seeds=[5, 2, 5]).grid
    assert (grid.width, grid.eta, grid.seeds) == ((16, 64), (1e-9, 2e-9, 0.3), (2, 5))


def test_ranges_are_log_spaced_with_labels_that_can_be_typed():
    grid = spec(
        width={"start": 16, "stop": 4096, "count": 9}, eta={"start": 0.03, "stop": 3, "count": 5}
    ).grid
    assert grid.width == tuple(2**power for power in range(4, 13))
    assert grid.eta == (0.03, 0.09487, 0.3, 0.9487, 3)
    assert len(spec(eta={"start": 1, "stop": 1.001, "count": 9}).grid.eta) == 9


def test_python_and_numpy_values_are_accepted():
    grid = spec(
        width=2 ** np.arange(3), eta=np.float64(0.5), epsilon=(0.1,), seeds=range(2, 9, 3)
    ).grid
    assert (grid.width, grid.eta, grid.seeds) == ((1, 2, 4), (0.5,), (2, 5, 8))


def test_numpys_rounding_stays_out_of_the_labels():
    grid = spec(
        width=np.geomspace(16, 4096, 9), eta=np.float32([0.1, 0.3]), epsilon=[np.float32(0.05)]
    ).grid
    assert grid.width == tuple(2**power for power in range(4, 13))
    assert (grid.eta, grid.epsilon) == ((0.1, 0.3), (0.05,))


@pytest.mark.parametrize(
    ("seeds", "expected"), [(3, [0, 1, 2]), ([3], [3]), ({"start": 5, "count": 2}, [5, 6])]
)
def test_seeds_survive_the_stores_copy_of_the_spec(seeds, expected):
    study = spec(SPHERE | {"dim": [3, 4]}, seeds=seeds)
    assert list(study.grid.seeds) == expected
    assert Spec.model_validate_json(study.model_dump_json()) == study
    assert pickle.loads(pickle.dumps(study)) == study


def test_tables_become_the_cores_plan_and_setting():
    assert (spec().options, spec().setting) == (RunOptions(), Setting())
    train = {"rates": [1, 0.5], "max_steps": 1e3, "stop_early": False, "probes_per_decade": 4}
    study = spec(tables={"train": train, "network": {"biases": False, "output_weights": "sign"}})
    assert study.options == RunOptions((0.5, 1.0), 1000, False, 4)
    assert study.setting == Setting(biases=False, output_weights="sign")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"widths": [8]}, "grid: unknown key 'widths'. Did you mean 'width'"),
        ({"lr": 1}, "Did you mean 'eta'"),
        ({"max_steps": 1}, "The keys are width, eta, epsilon, seeds"),
        ({"tables": {"Train": {}}}, "Did you mean 'train'"),
        ({"tables": {"network": {"bias": False}}}, "network: .*Did you mean 'biases'"),
        ({"data": {"knd": "sphere"}}, "datasets.a: .*Did you mean 'kind'"),
        ({"data": {"path": "a.csv", "traget": "y"}}, "Did you mean 'target'"),
        ({"width": [8, 0]}, "grid.width: should be greater than 0, not 0"),
        ({"width": [1.5]}, "grid.width: .*integer"),
        ({"width": True}, "grid.width: should be a number"),
        ({"width": []}, "grid.width: is empty"),
        ({"width": {"start": 1, "stop": 8}}, "grid.width.count: is missing"),
        ({"eta": [float("nan")]}, "grid.eta: should be a finite number"),
        ({"eta": "0,3"}, "grid.eta: .*'0,3'"),
        ({"epsilon": [1]}, "grid.epsilon: should be less than 1"),
        ({"epsilon": [1 - 1e-15]}, "grid.epsilon: should be less than 1"),
        ({"epsilon": [0]}, "grid.epsilon: should be greater than 0"),
        ({"seeds": 0}, "grid.seeds: should be greater than 0"),
        ({"seeds": [-1]}, "grid.seeds: should be greater than or equal to 0"),
        ({"tables": {"train": 3}}, "train: should be a table"),
        ({"tables": {"network": {"hidden_scale": 1e99}}}, "network: hidden_scale must lie"),
        ({"tables": {"datasets": {}}}, "1 to 1,000 datasets"),
        ({"tables": {"datasets": SPHERE}}, r"\[datasets.NAME\]"),
        ({"tables": {"datasets": {"a\n": SPHERE}}}, "control character"),
        ({"tables": {"datasets": {"a": SPHERE | {"dim": [3]}, "a-d3": SPHERE}}}, "two datasets"),
        ({"data": SPHERE | {"path": "a.csv"}}, "exactly one of"),
        ({"data": SPHERE | {"kind": "ball"}}, "datasets.a.kind: should be 'gaussian' or 'sphere'"),
        ({"data": SPHERE | {"eigenvector": 2}}, 'needs labels = "eigenvector"'),
        ({"data": SPHERE | {"labels": ["shuffled", "teacher"]}}, "`labels` takes one value"),
        ({"data": {"path": "a.csv", "classes": ["cat"]}}, "classes: should list the class"),
        ({"data": {"path": "a.csv", "encoding": "ansi?"}}, "encoding: .*cp1252"),
        ({"data": {"path": "a.csv", "sheet": np.int64(2)}}, "string, not 2[.]"),
        ({"width": [np.int64(0)]}, "not 0[.]"),
        ({"width": [32.001]}, "grid.width: .*integer"),
        ({"tables": {"cluster": JOB | {"memory": "16"}}}, 'memory: should be .* "16GB", not'),
        ({"tables": {"cluster": JOB | {"queue": "a b"}}}, "queue: should be one word"),
        ({"data": SPHERE | {"angle": 30}}, "radians"),
        ({"data": SPHERE | {"preprocess": "standardise"}}, "'standardize' or 'unit'"),
        # Each of these would take the machine down if it were tried.
        ({"width": 1e12}, "limit of 16 GiB"),
        ({"data": SPHERE | {"samples": 60_000}}, "limit of 5,000"),
        ({"data": SPHERE | {"samples": 5_000, "dim": 10**6}}, "limit of 100,000,000"),
        ({"data": SPHERE | {"samples": range(1, 99), "dim": range(1, 99)}}, "1,000 datasets"),
        ({"seeds": 10**12}, "limit of 10,000,000 seeds"),
        ({"seeds": 10**7, "width": range(1, 99)}, "runs, past the limit of 100,000,000"),
        ({"width": range(1, 10**12)}, "limit of 10,000"),
        ({"eta": {"start": 1, "stop": 2, "count": 10**12}}, "10000"),
    ],
)
def test_a_fault_gets_one_line(change, message):
    with pytest.raises(InputError, match=message) as refusal:
        spec(**change)
    assert "\n" not in str(refusal.value)


def test_a_width_is_checked_again_once_a_files_size_is_known():
    study = spec({"x": np.eye(300), "y": np.ones(300)}, width=10**7)
    with pytest.raises(InputError, match="on 300 × 300 data"):
        study.load_datasets()


def test_data_paths_are_relative_to_the_spec_and_stay_out_of_the_store(tmp_path):
    (tmp_path / "mine.csv").write_text("a,y\n2,3\n")
    text = '[grid]\nwidth = 4\neta = 1\nseeds = 1\n[datasets.mine]\npath = "mine.csv"\n'
    (tmp_path / "study.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    study = load_spec(tmp_path / "study.toml")
    assert study.load_datasets()[0].y.tolist() == [3]
    assert json.loads(study.model_dump_json())["datasets"]["mine"]["path"] == "mine.csv"


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "Cannot read"), (b"[grid]\neta = 0,3", "line 2"), (b"# \xe9", "UTF-8"), (b"", "grid")],
)
def test_an_unreadable_spec_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "study.toml").write_bytes(content)
    with pytest.raises(InputError, match=message) as refusal:
        load_spec(tmp_path / "study.toml")
    assert "study.toml" in str(refusal.value)


def test_the_templates_commented_keys_are_valid_and_show_the_defaults():
    study = load_spec(tomllib.loads(template()))
    before_example = template().split("# An example")[0].splitlines()
    uncommented = [
        line[2:] if line.split()[2:3] == ["="] and line[0] == "#" else line
        for line in before_example
    ]
    assert uncommented != before_example
    assert load_spec(tomllib.loads("\n".join(uncommented))).model_dump() == study.model_dump()
    assert study.load_datasets()[0].x.shape == (16, 8)


def test_the_builtin_study_has_the_seeds_to_certify_each_epsilon():
    grid = builtin_spec().grid
    assert len(grid.width) * len(grid.eta) * len(grid.seeds) >= 1_000
    assert (1 - min(grid.epsilon)) ** len(grid.seeds) < 0.025


def test_a_spec_path_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "study.toml").write_text(template(), encoding="utf-8")
    assert load_spec("~/study.toml") == load_spec(tmp_path / "study.toml")


@pytest.mark.parametrize(("path", "message"), [("a\0.toml", "NUL"), (".", "is a folder")])
def test_a_path_that_cannot_be_a_spec(path, message):
    with pytest.raises(InputError, match=message):
        load_spec(path)
