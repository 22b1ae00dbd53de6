"""Equations 8–10 as the paper writes them, and the data that the core's tests share."""

from pathlib import Path

import numpy as np

REFERENCE = Path(__file__).parents[1] / "reference"


def descend_literally(x, y, hidden, output, eta, steps, biases=True):
    """The losses at steps 0 to `steps`, and the last W, B and output bias."""
    m, width = len(y), len(output)
    weights, bias, output_bias = hidden.copy(), np.zeros(width), 0.0
    losses = []
    for step in range(steps + 1):
        inner = [weights @ x[j] + bias for j in range(m)]
        error = [output @ np.maximum(inner[j], 0) + output_bias - y[j] for j in range(m)]
        losses.append(np.mean(np.square(error)))
        if step == steps:
            break
        terms = [error[j] * output * (inner[j] >= 0) for j in range(m)]
        weights = weights - 2 * eta / m * sum(np.outer(terms[j], x[j]) for j in range(m))  # (8)
        if biases:
            bias = bias - 2 * eta / m * sum(terms)  # (9)
            output_bias = output_bias - 2 * eta / m * sum(error)  # (10)
    return np.array(losses), weights, bias, output_bias


def reference_data():
    table = np.loadtxt(REFERENCE / "sphere-16x8.csv", delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1]


def sphere(samples, dim, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((samples, dim))
    return x / np.linalg.norm(x, axis=1, keepdims=True), rng.standard_normal(samples)
