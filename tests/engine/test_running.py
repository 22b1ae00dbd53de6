import json
import logging

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import sweep
from sweep.core.deciding.verdict import Verdict
from sweep.core.model.problem import make_problem
from sweep.core.model.start import draw_start
from sweep.core.threads import one_blas_thread
from sweep.engine.clusters import ClusterChoice
from sweep.theory.start_events import start_events
from tests.engine.studies import assert_same_runs, count, python, study


def test_each_run_is_stored_under_its_labels(undisturbed):
    assert count(undisturbed) == count(undisturbed, Verdict.ERROR) == 0
    data = undisturbed.sel(dataset="ball")
    problem = make_problem(data.x.values, data.y.values, sweep.Setting())
    for width, eta, seed in [(4, 0.2, 0), (4, 0.5, 11), (32, 0.2, 7), (32, 0.5, 3)]:
        stored = data.sel(width=width, eta=eta, seed=seed)
        run = sweep.train(problem.x, problem.y, width=width, eta=eta, seed=seed, max_steps=6000)
        assert (stored.verdict, stored.steps) == (run.verdict, run.steps)
        np.testing.assert_array_equal(stored.loss, run.outcome.loss)
        events = start_events(problem, draw_start(problem, width, seed), [0.1])
        np.testing.assert_array_equal([stored[f"event_a{n}"] for n in range(1, 7)], events.T)


@pytest.mark.parametrize("workers", [1, 4])
def test_runs_do_not_depend_on_the_workers_or_the_order(workers, undisturbed):
    shuffled = study(width=[32, 4], eta=[0.5, 0.2], seeds=list(range(12))[::-1])
    assert_same_runs(sweep.run(shuffled, workers=workers, progress=False), undisturbed)


def test_runs_do_not_depend_on_anyones_blas_threads(client):
    """These products are large enough for BLAS to split them between threads."""
    spec = study(width=[1500], eta=[0.5], seeds=2) | {
        "train": {"max_steps": 3},
        "datasets": {"big": {"kind": "gaussian", "samples": 301, "dim": 203}},
    }
    with threadpool_limits(1):
        expected = sweep.run(spec, client=client, progress=False)
    client.run(lambda: threadpool_limits(2) and None)
    try:
        with threadpool_limits(2):
            assert_same_runs(sweep.run(spec, client=client, progress=False), expected)
    finally:
        client.run(lambda: threadpool_limits(1) and None)


def test_the_thread_limit_lasts_until_its_last_holder_leaves():
    def threads():
        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_a_grown_grid_computes_only_its_new_runs(client, undisturbed, tmp_path):
    sweep.run(study(width=[32], eta=[0.5], seeds=5), tmp_path / "s", client, progress=False)
    events = []
    grown = sweep.run(study(), tmp_path / "s", client, progress=events.append)
    assert events[-1].done == events[-1].total == 2 * 2 * 12 - 5
    assert_same_runs(grown, undisturbed)


def test_a_finished_study_starts_no_cluster(client, undisturbed, tmp_path, monkeypatch):
    sweep.run(study(), tmp_path / "s", client, progress=False)
    monkeypatch.delattr(ClusterChoice, "connect")
    assert_same_runs(sweep.run(study(), tmp_path / "s"), undisturbed)


def test_a_new_epsilon_trains_nothing(client, tmp_path):
    def swap_descent(function=None):
        from sweep.core import descend as descent

        descent.descend, descent.kept = function or descent.kept, descent.descend

    both = study(epsilon=[0.1, 0.9])
    expected = sweep.run(both, client=client, progress=False)
    sweep.run(study(), tmp_path / "s", client, progress=False)
    client.run(swap_descent, lambda *args, **options: 1 / 0)
    try:
        assert_same_runs(sweep.run(both, tmp_path / "s", client, progress=False), expected)
    finally:
        client.run(swap_descent)


def test_several_datasets_in_units_of_their_stability_limits(client):
    spec = study(eta=[0.5], seeds=3) | {
        "train": {"eta_unit": "stability"},
        "datasets": {
            "z": {"kind": "gaussian", "samples": 3, "dim": 5},
            "a": {"kind": "sphere", "samples": 2, "dim": 2},
        },
    }
    cube = sweep.run(spec, client=client, progress=False)
    assert count(cube) == 0
    for name in "az":
        assert sweep.replay(cube, dataset=name, width=32, seed=2).identical


def test_hopeless_step_sizes_are_announced_before_any_work(caplog, monkeypatch):
    monkeypatch.delattr(ClusterChoice, "connect")
    with caplog.at_level(logging.WARNING, "sweep"), pytest.raises(AttributeError):
        sweep.run(study(eta=[50, 100]))
    assert all(word in caplog.text for word in ["stability limit", "preprocess", "eta_unit"])


@pytest.mark.parametrize(
    "options",
    [
        {"workers": 0},
        {"workers": 1.5},
        {"workers": 10**6},
        {"workers": 1, "scheduler": "tcp://127.0.0.1:1"},
        {"scheduler": "no-such-file.json"},
        {"client": "tcp://127.0.0.1:1"},
    ],
)
def test_a_bad_choice_of_cluster_writes_nothing(options, tmp_path):
    with pytest.raises(sweep.InputError):
        sweep.run(study(), tmp_path / "s", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("eta", [1e-200, 1e200])
def test_a_step_size_that_no_run_accepts_is_bad_input(eta):
    with pytest.raises(sweep.InputError, match=r"grid\.eta"):
        sweep.run(study(eta=[0.1, eta]))


def test_a_script_needs_no_main_guard_and_a_notebook_has_its_own_loop(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import asyncio, sys, sweep\n"
        "async def cell():\n"
        f"    return sweep.run({json.dumps(study(seeds=1))}, workers=1, progress=False)\n"
        "print(int((asyncio.run(cell()).verdict > 0).sum()), 'numba' in sys.modules)\n"
    )
    assert python("-W", "error", script).communicate(timeout=120) == ("4 False\n", "")


def test_workers_import_nothing_of_the_drivers():
    code = (
        "import sys, sweep.engine.worker, sweep.engine.batch, sweep.engine.grid_batch\n"
        "import sweep.core.descend\n"
        "print({'pandas', 'xarray', 'zarr', 'pydantic'} & set(sys.modules))"
    )
    assert python("-c", code).communicate(timeout=120) == ("set()\n", "")
