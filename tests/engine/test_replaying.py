import numpy as np
import pytest

import sweep
from sweep.core.deciding.descent import Descent
from sweep.tables.replays import replay_in_words
from tests.engine.studies import study


def test_a_replay_needs_only_the_store_and_matches_it(client, tmp_path):
    sweep.run(study(), tmp_path / "s", client, progress=False)
    replay = sweep.replay(tmp_path / "s", width=32, eta=0.3 - 0.1, seed=4)
    assert replay.confirmed
    assert replay.identical
    assert len(replay.run.loss) == replay.stored.steps + 1
    kept = replay.stored.loss.dropna("step")
    np.testing.assert_array_equal(replay.run.loss[kept.step], kept)
    assert replay.run.weights.hidden.shape == (32, 3)


def test_a_wrong_verdict_is_not_confirmed(undisturbed):
    altered = undisturbed.assign(verdict=undisturbed.verdict % 3 + 1)
    assert not sweep.replay(altered, width=4, eta=0.5, seed=0).confirmed


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"width": 5, "eta": 0.2, "seed": 0}, "no width 5. It holds 4, 32"),
        ({"width": 4, "seed": 0}, "Say which eta"),
        ({"width": [4, 32], "eta": 0.2, "seed": 0}, "Say which width"),
        ({"width": 4, "eta": "0.2", "seed": 0}, "no eta '0.2'"),
        ({"dataset": "cube", "width": 4, "eta": 0.2, "seed": 0}, "no dataset 'cube'"),
    ],
)
def test_a_run_that_is_not_there(labels, message, undisturbed):
    with pytest.raises(sweep.InputError, match=message):
        sweep.replay(undisturbed, **labels)


def test_a_pending_run(undisturbed):
    with pytest.raises(sweep.InputError, match="pending"):
        sweep.replay(undisturbed.assign(verdict=0 * undisturbed.verdict), width=4, eta=0.2, seed=0)


@pytest.mark.parametrize("chosen", [["width"], ["dataset", "width", "eta", "seed"]])
def test_a_selection_is_replayed_too(chosen, undisturbed):
    labels = {"dataset": undisturbed.dataset.item(), "width": 32, "eta": 0.2, "seed": 3}
    selection = undisturbed.sel({axis: labels[axis] for axis in chosen})
    replay = sweep.replay(selection.assign(mine=selection.steps + 1), eta=0.2, seed=3)
    assert replay.identical
    assert {axis: replay.stored[axis].item() for axis in labels} == labels


RUN = {"width": 32, "eta": 0.2, "seed": 3}


def words(replay):
    return " ".join(replay_in_words(replay).split())


@pytest.mark.parametrize("kept", [[], ["steps"], ["steps", "loss_final"], ["stop_reason"]])
def test_a_cube_with_variables_dropped(kept, undisturbed):
    replay = sweep.replay(undisturbed[["verdict", "x", "y", *kept]], **RUN)
    assert replay.identical == ("loss_final" in kept)
    assert "verdict is confirmed" in words(replay)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda cube: cube.drop_vars(["x", "verdict"]), "needs `verdict`, `x`, which"),
        (lambda cube: cube.sel(width=32, drop=True), "needs `width`"),
        (lambda cube: cube.drop_attrs(), "attribute `study`"),
        (lambda cube: cube.isel(sample=[0, 1]), "all of `x`"),
        (lambda cube: cube.where(cube.seed != 3), "masked"),
    ],
)
def test_a_cube_that_lacks_what_is_needed(spoil, message, undisturbed):
    with pytest.raises(sweep.InputError, match=message):
        sweep.replay(spoil(undisturbed), **RUN)


def test_a_run_that_a_mask_has_kept(undisturbed):
    replay = sweep.replay(undisturbed.where(undisturbed.seed == 3), **RUN)
    assert "bit for bit" in words(replay)


def test_a_replay_descends_once(undisturbed, monkeypatch):
    begun, begin = [], Descent.__init__
    monkeypatch.setattr(Descent, "__init__", lambda *given: begun.append(begin(*given)))
    replay = sweep.replay(undisturbed, **RUN)
    assert "bit for bit" in words(replay)
    np.testing.assert_array_equal(replay.run.outcome.drift_g_probe, replay.stored.drift_g_probe)
    assert len(begun) == 1


def with_close_rows(**tables):
    """Rows 3 and 5 are close, with opposite labels. The first row is dropped."""
    x = [[np.nan, 0, 0], [0, 0, 1], [1, 0, 0], [0, -1, 0], [0.96, 0.28, 0]]
    data = {"x": x, "y": [0, 0, 1, 0, -1], "missing": "drop"}
    grid = {"width": [2, 64, 8192], "eta": [1e-9, 0.01], "seeds": 1}
    return {"grid": grid, "datasets": {"mine": data}} | tables


@pytest.fixture(scope="module")
def leapt(client):
    return sweep.run(with_close_rows(train={"method": "leap"}), client=client, progress=False)


def test_a_failure_is_explained_by_the_rows_of_the_source(leapt):
    replay = sweep.replay(leapt, width=64, eta=1e-9)
    assert replay.identical
    assert sorted(replay.rows[replay.explanation.carriers]) == [3, 5]
    assert "mostly on rows 3 and 5" in words(replay)
    assert "Sliding makes this run fail" in words(replay)
    saved = replay.arrays()
    assert len(saved["loss"]) == len(saved["loss_steps"]) < 1000
    assert saved["loss_steps"][-1] == replay.stored.steps


def test_a_store_without_row_numbers_counts_its_samples(leapt):
    older = leapt.assign_attrs(study=leapt.study.replace("[[2, 5]]", "null"))
    replay = sweep.replay(older, width=64, eta=0.01)
    assert "mostly on samples 2 and 4" in words(replay)
    assert "rows" not in replay.arrays()


def test_exact_descent_checks_a_leap_run(leapt):
    replay = sweep.replay(leapt, width=64, eta=0.01, method="exact")
    assert (replay.run.method, replay.same_method, replay.confirmed) == ("exact", False, True)
    plain = sweep.train(replay.problem.x, replay.problem.y, width=64, eta=0.01)
    np.testing.assert_array_equal(replay.run.loss, plain.loss)
    assert "Exact descent reaches the stored verdict too" in words(replay)


def test_exact_descent_is_refused_where_it_cannot_finish(leapt, monkeypatch):
    with pytest.raises(sweep.InputError, match=r"not feasible.*covered [\d,]+ steps"):
        sweep.replay(leapt, width=64, eta=1e-9, method="exact")
    with pytest.raises(sweep.InputError, match="'exact' or 'leap'"):
        sweep.replay(leapt, width=64, eta=0.01, method="Exact")
    monkeypatch.setattr("sweep.engine.replaying.MOST_EXACT_STEPS", 5)
    with pytest.raises(sweep.InputError, match="did not decide this run in 10 steps"):
        sweep.replay(leapt.assign(steps=0 * leapt.steps), width=64, eta=0.01, method="exact")


def test_a_certificate_after_leaps_is_no_proof(client):
    spec = study(width=[2048], eta=[1e-6], seeds=1) | {"train": {"method": "leap"}}
    replay = sweep.replay(sweep.run(spec, client=client, progress=False))
    assert replay.run.stop_reason == sweep.StopReason.EXTRAPOLATED
    assert "an estimate and no proof" in words(replay)
    assert "proved" not in words(replay)


def test_a_fit_is_explained_in_steps_and_without_rates(client):
    spec = with_close_rows(success={"kind": "fit", "tolerance": 1e-4, "steps": 5000})
    cube = sweep.run(spec, client=client, progress=False)
    replay = sweep.replay(cube, width=8192, eta=0.01)
    assert replay.identical
    assert not {"rate", "rate_low", "envelope"} & set(words(replay).split())
    promised = float(words(replay).split("a fit takes about ")[1].split()[0])
    x, y = replay.problem.x, replay.problem.y
    longer = sweep.train(x, y, width=8192, eta=0.01, steps=5000 + 2 * promised).loss
    assert np.argmax(longer <= 1e-4 * np.mean(y**2)) - 5000 == pytest.approx(promised, rel=0.5)
