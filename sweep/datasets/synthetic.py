"""Generated inputs and labels.

A store knows its data by their hash, so the last bit must not depend on the machine. Nothing
here goes through BLAS or the maths library without being rounded afterwards.
"""

import math
from collections.abc import Callable

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.model.gram import kernel
from sweep.core.model.problem import make_problem
from sweep.core.model.setting import Setting
from sweep.errors import InputError

TRIES_PER_ROW = 1_000
#: Rounding errors turn an eigenvector by about 1e-16 over its relative gap to the next one.
LEAST_GAP = 1e-9

#: From a random stream, the number of samples and the dimension to inputs (samples, dim).
InputGenerator = Callable[[np.random.Generator, int, int], Floats]
#: The values that a spec's `kind` may take.
KINDS: dict[str, InputGenerator] = {}


def kind(generator: InputGenerator) -> InputGenerator:
    """Offer a generator to specs, as the `kind` that has the function's name."""
    KINDS[generator.__name__] = generator
    return generator


@kind
def gaussian(rng: np.random.Generator, samples: int, dim: int) -> Floats:
    """Standard normal rows. More samples extend the same rows."""
    return rng.standard_normal((samples, dim))


@kind
def sphere(rng: np.random.Generator, samples: int, dim: int) -> Floats:
    """Rows uniform on the unit sphere."""
    x = gaussian(rng, samples, dim)
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def sphere_with_angle(rng: np.random.Generator, samples: int, dim: int, angle: float) -> Floats:
    """Unit rows of which the first two are `angle` radians apart, and no two are closer."""
    x = np.empty((samples, dim))
    first, other = sphere(rng, 2, dim)
    across = other - np.sum(other * first) * first
    across /= np.sqrt(np.sum(across**2))
    # cos and sin as rational functions of tan(angle/2), which keeps the norm at 1 once rounded.
    half = float(f"{math.tan(angle / 2):.12g}")
    x[:2] = first, ((1 - half * half) * first + 2 * half * across) / (1 + half * half)

    for row in range(2, samples):
        for _ in range(TRIES_PER_ROW):
            x[row] = sphere(rng, 1, dim)[0]
            if np.max(x[:row] @ x[row]) < math.cos(angle):
                break
        else:
            raise InputError(
                f"Only {row} of {samples} rows could be placed {angle:g} radians apart in {dim} "
                "dimensions. Lower `angle` or `samples`, or raise `dim`."
            )
    return x


def teacher_labels(rng: np.random.Generator, x: Floats, width: int) -> Floats:
    """The outputs of a ReLU network of this width, drawn like the start of Setting 2.7."""
    y = np.zeros(len(x))
    for _ in range(width):
        hidden, output = rng.standard_normal(x.shape[1]), rng.standard_normal()
        y += output * np.maximum(np.sum(x * hidden, axis=1), 0)
    return y / math.sqrt(width)


def eigenvector_labels(rng: np.random.Generator, x: Floats, rank: int, setting: Setting) -> Floats:
    """An eigenvector of the infinite-width kernel, scaled to a mean square of 1.

    Rank 1 has the largest eigenvalue and is learnt fastest; rank −1 has the least.
    """
    samples = len(x)
    if not 1 <= abs(rank) <= samples:
        raise InputError(
            f"`eigenvector` counts from 1 (the largest eigenvalue) to {samples}, or back from -1 "
            f"(the least), and cannot be {rank}."
        )
    problem = make_problem(x, np.zeros(samples), setting)
    values, vectors = np.linalg.eigh(
        kernel(problem.products, problem.limit_g, float(setting.biases))
    )
    index = -rank if rank > 0 else -rank - 1
    if np.sum(np.abs(values - values[index]) < LEAST_GAP * values[-1]) > 1:
        raise InputError(
            f"Eigenvalue {rank} is repeated, so its eigenvector is not determined. "
            "Choose another `eigenvector` or `seed`."
        )
    # LAPACK may return either sign. Unlike "first entry positive", a random side has no ties.
    side = np.sign(vectors[:, index] @ rng.standard_normal(samples))
    return np.round(side * math.sqrt(samples) * vectors[:, index], 7)
