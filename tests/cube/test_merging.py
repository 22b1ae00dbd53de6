import numpy as np
import pytest

from sweep.cube import merge, read_options
from sweep.errors import InputError
from tests.cube.checks import assert_right_or_pending, assert_same, files_of
from tests.cube.studies import SPHERE, complete, fill, made_up_runs, opened, study

pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.fixture
def stores(tmp_path):
    def make(*specs):
        paths = [tmp_path / f"part{number}" for number in range(len(specs))]
        for path, spec in zip(paths, specs, strict=True):
            complete(path, spec)
        return paths

    return make


def test_overlapping_parts_make_the_whole(stores, store):
    parts = stores(study(seeds=[2, 3, 4]), study(seeds=3, width=[32]), study(seeds=2, width=[8]))
    assert_same(merge(parts, store), fill(None, study())[0])
    assert fill(store, study())[1:] == (0, 0)


def test_runs_that_no_store_has_stay_pending(stores, store):
    other = {"other": SPHERE | {"samples": 6}}
    cube = merge(stores(study(), study(datasets=other, width=[16], epsilon=[0.02])), store)
    assert (assert_right_or_pending(cube), cube.verdict.size) == (30, 60)
    assert cube.events_known.sum() == 15
    assert cube.samples.values.tolist() == [6, 4]


def test_a_store_can_be_merged_into_and_stays_adaptive(stores):
    first, second = stores(study(), study(width=[16]))
    complete(second, study(width=[16]), adaptive=True)
    cube = merge(second, first)
    assert assert_right_or_pending(cube) == 30
    assert cube.adaptive


@pytest.mark.parametrize("order", [1, -1])
def test_the_longer_run_wins_and_the_rest_are_due_for_a_rerun(stores, store, order):
    longer = {"max_steps": 1000}
    cube = merge(stores(study(), study(longer, width=[8]))[::order], store)
    assert read_options(cube).max_steps == 1000
    assert cube.verdict.sel(eta=0.1, seed=2).values.tolist() == [[1, 3]]
    cube, runs, _ = fill(store, study(longer))
    assert runs == 2
    assert_same(cube, fill(None, study(longer))[0])


def test_a_decided_run_beats_a_longer_one_that_is_not(stores, store):
    spec, seeds = study({"max_steps": 1000}), np.array([0])
    parts = stores(study(), spec)
    with opened(parts[1], spec) as writer:
        run = made_up_runs("sphere", 8, 0.1, seeds, writer.options)
        undecided = {"verdict": [3], "steps": [1000], "rate_low": [-np.inf]}
        writer.write_runs("sphere", 8, 0.1, seeds, run | undecided)
    assert merge(parts, store).verdict.sel(width=8, eta=0.1, seed=0) == 1


@pytest.mark.parametrize(
    "key", ["loss/c.0.0.0.0.0", "verdict/c.0.1.0.0", "steps/c.0.0.0.0", "y/c.0.0", "seed/c.0"]
)
def test_the_sources_replace_what_is_damaged_in_out(stores, key):
    source, out = stores(study(), study())
    (out / key).write_bytes((out / key).read_bytes()[:-9])
    assert_same(merge([out, source], out), fill(None, study())[0])


def test_a_result_beats_an_error_which_beats_nothing(stores, store, tmp_path):
    with opened(tmp_path / "errors", study()) as writer:
        writer.write_errors("sphere", [8, 32], 0.1, [0, 0], "out of memory")
    cube = merge([tmp_path / "errors", *stores(study(width=[8]))], store).sel(eta=0.1, seed=0)
    assert cube.verdict.values.tolist() == [[1, 4]]
    assert cube.error.values.tolist() == [["", "out of memory"]]


@pytest.mark.parametrize(
    ("max_steps", "change"),
    [
        (100, {"steps": 7}),
        (100, {"verdict": 3}),
        (1000, {"verdict": 2}),
        (1000, {"loss_initial": 1.0}),
        (1000, {"loss_final": 1.0}),
        (1000, {"rate_low": 3.0, "rate_high": 4.0}),
    ],
    ids=str,
)
def test_conflicting_runs_are_refused_with_nothing_written(stores, store, max_steps, change):
    spec, seeds = study({"max_steps": max_steps}, width=[32]), np.array([3])
    parts = stores(study(), spec)
    with opened(parts[1], spec) as writer:
        run = made_up_runs("sphere", 32, 0.3, seeds, writer.options)
        changed = {name: [value] for name, value in change.items()}
        writer.write_runs("sphere", 32, 0.3, seeds, run | changed)
    cause = "part0 and .*part1 conflict in 1 .* dataset sphere, width 32, eta 0.3, seed 3"
    with pytest.raises(InputError, match=cause):
        merge(parts, store)
    assert not store.exists()


def test_stores_of_two_studies_are_refused(stores):
    first, second = stores(study(), study(datasets={"sphere": SPHERE | {"dim": 4}}))
    before = files_of(first)
    with pytest.raises(InputError, match=r"not of one study.* 4 × 3 .* not 4 × 4"):
        merge([second], first)
    with pytest.raises(InputError, match="one or more"):
        merge([], first)
    assert files_of(first) == before
