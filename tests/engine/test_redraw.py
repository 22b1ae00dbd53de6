"""Datasets that each seed draws anew, from the spec to the store and back."""

import numpy as np
import pytest
import xarray as xr

import sweep
from sweep import StopReason, Verdict
from sweep.cube.selection import at_epsilon
from sweep.tables.answer import answer
from sweep.tables.status import status
from tests.datasets.loading import load
from tests.engine.studies import assert_same_runs, study

BALL = {"kind": "sphere", "samples": 4, "dim": 3}
X = np.random.default_rng(0).standard_normal((7, 3))
#: A subset is degenerate if it has both of the last two rows.
SUBSETS = {"x": np.vstack([X, 2 * X[-1]]), "y": np.arange(8.0) / 8, "samples": 4}
TABLES = {"ball": BALL, "subsets": SUBSETS}


def redrawn(tables=TABLES, **grid):
    datasets = {name: table | {"redraw": True} for name, table in tables.items()}
    return study(**grid) | {
        "datasets": datasets,
        "train": {"max_steps": 3000, "eta_unit": "stability"},
    }


@pytest.fixture(scope="module")
def cube(client):
    return sweep.run(redrawn(), client=client, progress=False).load()


def is_degenerate(seed):
    rows = load(**SUBSETS | {"x": np.vstack([X, X.sum(axis=0)])}, seed=seed).rows
    return {7, 8} <= set(rows)


@pytest.mark.parametrize("name", TABLES)
def test_each_run_is_judged_on_its_own_data(cube, name):
    for seed in range(12):
        if name == "subsets" and is_degenerate(seed):
            continue
        problem = load(**TABLES[name], seed=seed).problem()
        stored, eta = (
            cube.sel(dataset=name, width=32, eta=0.5, seed=seed),
            problem.stability_limit / 2,
        )
        run = sweep.train(problem.x, problem.y, width=32, eta=eta, seed=seed, max_steps=3000)
        assert (run.verdict, run.steps, run.rate_high) == (
            stored.verdict,
            stored.steps,
            stored.rate_high,
        )
        assert stored.draw_eta_absolute == eta
        assert (cube.draw_decay.sel(dataset=name, seed=seed) == problem.decay).all()


def test_no_constant_of_one_draw_stands_for_the_dataset(cube):
    constants = [name for name in cube if not {"seed", "sample"} & set(cube[name].dims)]
    numbers = [name for name in constants if cube[name].dtype.kind == "f"]
    assert "lambda_min_g" in numbers
    assert [name for name in numbers if cube[name].notnull().any()] == []
    assert cube.redraw.all() and not cube.applies.any()
    assert cube.x.sel(dataset="ball").isnull().all()
    assert at_epsilon(cube, [0.3]).log10_width_min.isnull().all()
    assert sweep.loss_quantiles(cube).envelope.isnull().all()
    with pytest.raises(sweep.InputError, match="redrawn"):
        sweep.failure_probability(cube, "lambda")


def test_degenerate_draws_are_counted_and_reported(cube):
    seeds = [seed for seed in range(12) if is_degenerate(seed)]
    runs = cube.sel(dataset="subsets")
    assert seeds and (runs.seed.isin(seeds) == (runs.stop_reason == StopReason.DEGENERATE)).all()
    assert (runs.verdict.sel(seed=seeds) == Verdict.UNDECIDED).all()
    for rate in (0.01, 1, 100):
        counts = sweep.failure_probability(runs, rate)
        assert (counts.runs == 12).all() and (counts.undecided >= len(seeds)).all()
    assert (sweep.event_frequencies(runs).runs == 12 - len(seeds)).all()
    assert f"{4 * len(seeds)} drew degenerate data" in " ".join(answer(cube).split())
    report = f"undecided: {len(seeds)} of 12. At seed {seeds[0]}: Rows 7 and 8 are equal"
    assert report in " ".join(status(cube).split())
    with pytest.raises(sweep.InputError, match="Rows 7 and 8 are equal"):
        sweep.replay(runs, width=4, eta=0.2, seed=seeds[0])


def test_a_store_grows_merges_and_replays_from_itself_alone(cube, client, tmp_path):
    def run(store, spec):
        return sweep.run(spec, tmp_path / store, client, progress=False)

    run("a", redrawn({"subsets": SUBSETS}, seeds=5, eta=[0.5]))
    run("a", redrawn({"ball": BALL}))  # The store must restore the subsets, which this spec lacks.
    run("b", redrawn({"subsets": SUBSETS}))
    merged = sweep.merge([tmp_path / "a", tmp_path / "b"], tmp_path / "out")
    assert_same_runs(merged, cube)
    seed = next(seed for seed in range(1, 12) if not is_degenerate(seed))
    for name in TABLES:
        assert sweep.replay(tmp_path / "out", dataset=name, width=32, eta=0.2, seed=seed).identical
    assert sweep.plan(redrawn(), tmp_path / "out").missing == 0
    for other in (
        redrawn({"ball": BALL | {"labels": "teacher"}}),
        redrawn() | {"datasets": TABLES},
    ):
        with pytest.raises(sweep.InputError, match="dataset 'ball' = 4 × 3, redrawn"):
            run("out", other)


def test_a_search_asks_for_the_same_runs(client):
    spec = redrawn({"ball": BALL}, width=[2, 256], eta=[0.5], epsilon=[0.4], seeds=60)
    searched = sweep.search(spec, client=client, progress=False).load()
    whole = sweep.run(spec, client=client, progress=False).load()
    assert 0 < np.count_nonzero(searched.verdict) < 120
    done = searched.verdict != 0
    xr.testing.assert_equal(*(each.steps.where(done).variable for each in (searched, whole)))
    assert sweep.smallest_width(searched).upper == 256


def test_a_search_of_a_family_goes_on_until_its_quantiles_have_brackets(client):
    spec = study(width=[512], eta=[0.5], epsilon=[0.25], seeds=60)
    spec["datasets"] = {"a": BALL | {"samples": 2, "dim": 8, "seed": range(20)}}
    cube = sweep.search(spec, client=client, progress=False)
    assert (sweep.smallest_width_quantiles(cube, [0.1, 0.5]).upper == 512).all()
    assert "quantiles over the draws takes at least" in sweep.plan(spec).notes[-1]


def test_a_subset_whose_labels_are_all_zero_is_degenerate_for_a_fit(client):
    table = {"x": X, "y": np.eye(7)[0], "samples": 2}
    spec = redrawn({"a": table}, width=[8], eta=[0.5])
    spec |= {"train": {}, "success": {"kind": "fit", "tolerance": 0.01, "steps": 100}}
    reasons = sweep.run(spec, client=client, progress=False).stop_reason.values.ravel()
    zero = [not load(**table, seed=seed).y.any() for seed in range(12)]
    assert (reasons == StopReason.DEGENERATE).tolist() == zero != [True] * 12


def test_the_plan_times_draws_and_warns_by_them():
    spec = redrawn(eta=[1.5])
    forecast = sweep.plan(spec)
    assert forecast.missing == 48 and forecast.cpu_seconds > 0
    assert "'ball': every η is beyond the stability limit of 20 of 20 draws" in forecast.notes[0]
