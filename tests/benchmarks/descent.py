"""`sweep.train` beside JAX, per step over a whole descent, on one core."""

import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import sweep
from sweep.core.model.problem import make_problem
from tests.benchmarks.peer import cpu_seconds, jax_step_seconds, numpy_step_seconds, one_core
from tests.benchmarks.rows import Row
from tests.core.paper import sphere

#: m, dim, width and the ratio aimed at.
SHAPES = [
    (16, 8, 32, 4),
    (16, 8, 128, 6),
    (32, 16, 128, 10),
    (16, 8, 16384, 30),
    (32, 16, 4096, 50),
    (100, 20, 512, 6),
    (100, 20, 8192, 20),
    (1000, 1000, 2000, 2),
]


def whole_descent(x, y, width, eta, most, seeds):
    """Seconds a step in a loop of `train(steps=N)` over seeds; N reaches the floor or `most`."""
    train, lengths = partial(sweep.train, x, y, width=width, eta=eta), []
    for seed in range(seeds):
        loss = train(seed=seed, steps=most).loss
        lengths.append(int(np.argmax([*~((loss > 1e-20 * loss[0]) & (loss < np.inf))[:-1], True])))

    def loop():
        for seed, length in enumerate(lengths):
            train(seed=seed, steps=length)

    def on_new_data():
        sweep.train([[1.0]], [1.0], steps=0)  # so that the loop must compute its data's constants
        return cpu_seconds(loop)

    return min(on_new_data() for _ in range(3 if seeds > 1 else 1)) / sum(lengths)


def corners():
    """Inputs far from the tuned ones: name, data, width, η over its limit, and the most steps."""
    wine = np.loadtxt(Path(__file__).parents[2] / "data/wine.csv", delimiter=",", skiprows=1)[::4]
    features = (wine[:, :-1] - wine[:, :-1].mean(axis=0)) / wine[:, :-1].std(axis=0)
    return [
        ("m = 13, dim = 5", sphere(13, 5), 300, 0.4, 20_000),
        ("m = 51, dim = 27", sphere(51, 27), 700, 0.4, 20_000),
        ("45 wines, unequal norms", (features, wine[:, -1]), 1000, 0.4, 20_000),
        ("m = 20, dim = 2", sphere(20, 2), 100, 0.4, 20_000),
        ("m = 200, dim = 2", sphere(200, 2), 100, 0.4, 5000),
        ("m = 500, dim = 30", sphere(500, 30), 1000, 0.4, 1000),
        ("m = 8, dim = 4", sphere(8, 4), 1_000_000, 0.4, 2000),
        ("η at 0.97 of the limit", sphere(16, 8), 64, 0.97, 20_000),
        ("η at 0.97 of the limit", sphere(32, 16), 2048, 0.97, 20_000),
        ("η at 1.1 of the limit", sphere(16, 8), 64, 1.1, 20_000),
        ("η at 1.1 of the limit", sphere(32, 16), 2048, 1.1, 20_000),
        ("η at 1e-6 of the limit", sphere(16, 8), 64, 1e-6, 20_000),
        ("a run that stalls", sphere(32, 4), 4, 0.4, 20_000),
        ("a run that stalls", sphere(100, 5), 16, 0.4, 20_000),
    ]


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(tiny=False):
    rows = []
    with one_core():
        for samples, dim, width, target in [(4, 2, 8, 1)] if tiny else SHAPES:
            x, y = sphere(samples, dim)
            most, seeds = (100 if samples == 1000 else 40_000), (8 if samples < 100 else 1)
            ours = whole_descent(x, y, width, 0.3, most, seeds)
            shape = f"{samples}, {dim}, {width}"
            jax, plain = jax_step_seconds(samples, dim, width), numpy_step_seconds(x, y, width)
            rows += [
                Row(f"{shape}: a step", 1e6 * ours, "µs"),
                Row(f"{shape}: JAX ÷ sweep", jax / ours, "×", f"≥ {target}"),
                Row(f"{shape}: NumPy loop ÷ sweep", plain / ours, "×"),
            ]
        for name, (x, y), width, part, most in corners()[: 1 if tiny else None]:
            eta = part * make_problem(x, y).stability_limit
            ours = whole_descent(x, y, width, eta, most, 3 if width * len(x) < 10**4 else 1)
            ratio = jax_step_seconds(*x.shape, width) / ours
            rows.append(Row(f"{name}, width {width}: JAX ÷ sweep", ratio, "×", "≥ 1"))

    width = 100 if tiny else 100_000
    for steps in (10, 1000):
        run = partial(sweep.train, *sphere(32, 16), width=width, steps=steps)
        multiple = peak_bytes(run) / (8 * (width * (32 + 16) + 32**2))
        rows.append(
            Row(f"memory of {steps} steps ÷ (width·(m + dim) + m²)", multiple, "×", "small")
        )
    return rows
