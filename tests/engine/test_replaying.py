import numpy as np
import pytest

import sweep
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
