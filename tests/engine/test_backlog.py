import heapq

import numpy as np
import pytest

from sweep.engine.backlog import MOST_RUNS, Backlog, batch_seconds


def simulate(seconds, workers):
    """Workers on a virtual clock: the batches that they get, and the time of the last result."""
    backlog, cost = Backlog(seconds.shape), seconds.ravel()
    backlog.add(np.arange(cost.size))
    clock, busy, batches = 0.0, [], []
    while len(backlog) or busy:
        while len(backlog) and len(busy) < workers:
            runs = backlog.take(workers)
            begun = 1 + np.count_nonzero(cost[runs].cumsum()[:-1] <= 2 * batch_seconds(workers))
            batches.append(runs[:begun])
            heapq.heappush(busy, (clock + cost[runs[:begun]].sum(), len(batches), runs[begun:]))
        clock, number, rest = heapq.heappop(busy)
        backlog.learn(batches[number - 1], cost[batches[number - 1]])
        backlog.add(np.sort(rest))
    return batches, clock


@pytest.mark.parametrize(("workers", "seeds"), [(2, 40), (16, 200), (200, 2000)])
def test_workers_finish_together_though_costs_differ_a_thousandfold(workers, seeds):
    rng = np.random.default_rng(0)
    cells = rng.permutation(np.geomspace(1e-3, 1, 24)).reshape(2, 4, 3, 1)
    seconds = cells * rng.exponential(size=(2, 4, 3, seeds))
    batches, clock = simulate(seconds, workers)
    np.testing.assert_array_equal(np.sort(np.concatenate(batches)), np.arange(seconds.size))
    assert all(np.ptp(runs // (4 * 3 * seeds)) == 0 for runs in batches)
    assert clock < 1.1 * seconds.sum() / workers


def test_a_few_long_runs_go_side_by_side():
    seconds = np.full((1, 20, 1, 8), 0.001)
    seconds[0, 13] = 100
    assert simulate(seconds, workers=8)[1] < 101


@pytest.mark.parametrize("shape", [(1, 2, 5, 10_000), (1, 200, 50, 10)])
def test_quick_runs_travel_in_bulk(shape):
    batches, _ = simulate(np.full(shape, 1e-4), workers=2)
    assert len(batches) < 200
    assert max(map(len, batches)) <= MOST_RUNS


def test_many_small_datasets_go_in_the_stores_order_and_whole():
    seconds = np.random.default_rng(0).exponential(0.003, (100, 6, 1, 40))
    batches, _ = simulate(seconds, workers=2)
    datasets = np.array([runs[0] // 240 for runs in batches if len(runs) > 6])
    assert len(batches) < 300
    assert (np.maximum.accumulate(datasets) - datasets).max() <= 2


def test_time_left_is_unknown_until_runs_are_timed():
    backlog = Backlog((1, 1, 1, 100))
    backlog.add(np.arange(100))
    first = backlog.take(1)
    assert backlog.seconds() is None
    backlog.learn(first, np.array([2.0]))
    assert backlog.seconds() == pytest.approx(2 * 99)
