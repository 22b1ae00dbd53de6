"""Each benchmark runs once, tiny, so that none rots. Nothing here judges a time."""

import math
from importlib import import_module

import numpy as np
import pytest

import sweep
from tests.benchmarks import peer, topics
from tests.core.paper import sphere


@pytest.mark.parametrize("topic", topics())
def test_it_gives_figures(topic, monkeypatch):
    module = import_module(f"tests.benchmarks.{topic}")
    if hasattr(module, "jax_step_seconds"):  # JAX is a dependency of the full benchmarks alone
        monkeypatch.setattr(module, "jax_step_seconds", lambda *shape: 1.0)
    rows = module.measure(tiny=True)
    assert rows
    assert all(row.name and not math.isnan(row.value) for row in rows)


def test_the_numpy_peer_solves_the_same_problem():
    x, y = sphere(7, 3)
    ours = sweep.train(x, y, width=20, eta=0.3, seed=1, steps=49).loss
    np.testing.assert_allclose(peer.numpy_losses(x, y, 20, 0.3, 1, 50), ours, rtol=1e-9)
