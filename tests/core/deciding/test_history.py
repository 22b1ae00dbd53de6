import numpy as np
import pytest

from sweep.core.deciding.history import ROUNDING, slowest_decay


@pytest.mark.parametrize("seed", range(30))
def test_passing_over_batches_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    steps = rng.integers(1, 500) + np.cumsum(rng.integers(1, 2 + seed % 3, rng.integers(1, 900)))
    trend = rng.choice([-0.002, 0.01, 0.02]) * steps + rng.uniform(0, 5)
    losses = 3 * np.exp(rng.choice([1e-3, 0.3, 2]) * rng.standard_normal(len(steps)) - trend)
    decays, doubts = -np.log(losses / 3) / steps, ROUNDING * (1 + 5 / steps)
    for demanded in (-np.inf, np.quantile(decays, 0.3), np.inf):
        first = [*steps[decays + doubts < demanded], np.nan][0]
        expected = [(decays - doubts).min(), (decays + doubts).min(), first]
        np.testing.assert_allclose(slowest_decay(steps, losses, 3.0, 5, demanded), expected, 1e-14)
