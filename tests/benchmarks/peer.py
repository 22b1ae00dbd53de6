"""The programs that sweep is timed beside: JAX at its best, and a plain NumPy loop."""

import os
import time
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

#: How long JAX runs for each timing, in pairs times steps.
EFFORT = 2 * 10**7


def cpu_seconds(work, repeats=1):
    """The least processor time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        before = time.process_time()
        work()
        times.append(time.process_time() - before)
    return min(times)


@contextmanager
def one_core():
    """Both sides get one core, where JAX wastes no time between threads."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.sched_setaffinity(0, cores)


def jax_descents(x, y, eta, steps):
    """Compiled functions from batches of (hidden, output) weights to losses, in three layouts."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    inputs, step_size = np.column_stack([x, np.ones(len(x))]), 2 * eta / len(x)
    products = inputs @ inputs.T

    def by_neuron(weights, output, bias):
        preactivations = weights @ inputs.T
        residual = output @ jnp.maximum(preactivations, 0) + bias - y
        gradient = jnp.where(preactivations >= 0, residual, 0) @ inputs
        return weights - step_size * output[:, None] * gradient, residual

    def by_sample(weights, output, bias):
        preactivations = inputs @ weights
        residual = jnp.maximum(preactivations, 0) @ output + bias - y
        gradient = (inputs.T * residual) @ (preactivations >= 0).astype(float)
        return weights - step_size * output * gradient, residual

    def on_preactivations(preactivations, output, bias):
        residual = output @ jnp.maximum(preactivations, 0) + bias - y
        gradient = jnp.where(preactivations >= 0, residual, 0) @ products
        return preactivations - step_size * output[:, None] * gradient, residual

    def descent(step, prepare):
        def run(hidden, output):
            def advance(state, _):
                moved, residual = step(state[0], output, state[1])
                return (moved, state[1] - step_size * residual.sum()), jnp.mean(residual**2)

            state = prepare(jnp.pad(hidden, ((0, 0), (0, 1)))), 0.0
            return jax.lax.scan(advance, state, length=steps)[1]

        return jax.jit(jax.vmap(run))

    return [
        descent(by_neuron, lambda weights: weights),
        descent(by_sample, lambda weights: weights.T),
        descent(on_preactivations, lambda weights: weights @ inputs.T),
    ]


def draw(width, dim, seed):
    rng = np.random.default_rng([seed, width])
    return rng.standard_normal((width, dim)), rng.standard_normal(width) / np.sqrt(width)


@cache
def jax_step_seconds(samples, dim, width):
    """JAX's time for one step of one run, in its best layout at its best batch size."""
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((samples, dim)) / np.sqrt(dim), rng.standard_normal(samples)
    pairs, best = width * samples, np.inf
    for batch in [size for size in (1, 8, 32, 128) if size == 1 or size * pairs <= 2**18]:
        steps = max(EFFORT // (batch * pairs), 10)
        starts = [np.array(part) for part in zip(*[draw(width, dim, 0)] * batch, strict=True)]
        expected = numpy_losses(x, y, width, 0.1, 0, 3)
        for descent in jax_descents(x, y, 0.1, steps):
            program = descent.lower(*starts).compile()
            np.testing.assert_allclose(program(*starts)[0, :3], expected, rtol=1e-9)
            seconds = cpu_seconds(lambda: program(*starts).block_until_ready(), 2)  # noqa: B023
            best = min(best, seconds / (batch * steps))
    return best


def numpy_losses(x, y, width, eta, seed, steps):
    """The loop that a researcher would write."""
    hidden, output = draw(width, x.shape[1], seed)
    hidden_bias, output_bias, losses = np.zeros(width), 0.0, []
    for _ in range(steps):
        preactivations = hidden @ x.T + hidden_bias[:, None]
        residual = output @ np.maximum(preactivations, 0) + output_bias - y
        losses.append(residual @ residual / len(y))
        push = 2 * eta / len(y) * residual
        shares = (preactivations >= 0) * push
        hidden -= output[:, None] * (shares @ x)
        hidden_bias -= output * shares.sum(axis=1)
        output_bias -= push.sum()
    return np.array(losses)


def numpy_step_seconds(x, y, width):
    steps = max(EFFORT // (width * len(x) + 20_000), 10)
    return cpu_seconds(lambda: numpy_losses(x, y, width, 1e-9, 0, steps)) / steps
