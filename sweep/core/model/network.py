"""The state of a network in training.

With s = 1[Z ≥ 0] and the push u = −(2η/m)·r, a step of equations 8–10 is Z[k] += aₖ·K(sₖ ∘ u).
The residual r and Z advance by increments and are never recomputed from the weights. So rounding
sets no floor under the loss, which would fake a violation when the envelope came down to it.
"""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats, aligned_like
from sweep.core.model.gram import kernel
from sweep.core.model.problem import Problem
from sweep.core.model.start import Start

#: Up to this width neurons move by plain products, as too few would share a table of sums.
NARROW = 16


class Network(NamedTuple):
    """The state of one descent. Steppers update its arrays in place.

    Where dim is large, a neuron's movement is cheaper to keep as a combination of the m
    inputs than as a vector. `moved` then has m columns, and `by_sample` is set.
    """

    time_step: float  #: h = 2η/m, the time that one step of size η stands for
    bias_term: float  #: 1 where the biases train, else 0
    by_sample: bool
    inputs: Floats  #: X̃, (m, dim + 1)
    readout: Floats  #: takes `moved` to Z's movement: X̃ᵀ, or K if `by_sample`
    products: Floats  #: K, (m, m)
    output: Floats  #: a, (width,)
    preactivations: Floats  #: Z, (width, m)
    residual: Floats  #: r, (m,)
    gram: Floats  #: 𝒢, (m, m)
    moved: Floats  #: the hidden weights and biases less their start
    pushed: Floats  #: Σu over all steps, (m,); its sum is the output bias


def moves_by_sample(samples: int, columns: int) -> bool:
    """Whether `Network.by_sample` is set, for inputs X̃ of this shape."""
    return 2 * columns >= samples


def build_network(problem: Problem, start: Start, eta: float) -> Network:
    samples, columns = problem.inputs.shape
    by_sample = moves_by_sample(samples, columns)
    readout = problem.products if by_sample else np.ascontiguousarray(problem.inputs.T)
    preactivations = aligned_like(start.preactivations)
    preactivations[:] = start.preactivations
    return Network(
        time_step=2 * eta / samples,
        bias_term=float(problem.setting.biases),
        by_sample=by_sample,
        inputs=problem.inputs,
        readout=readout,
        products=problem.products,
        output=start.output,
        preactivations=preactivations,
        residual=start.residual.copy(),
        gram=start.gram_g.copy(),
        moved=np.zeros((len(start.output), len(readout))),
        pushed=np.zeros(samples),
    )


def present_kernel(network: Network) -> Floats:
    """Θ at the present activations."""
    return kernel(network.products, network.gram, network.bias_term)


def weight_movement(network: Network) -> Floats:
    """Each neuron's weights, then its bias if it has one, less their start."""
    return network.moved @ network.inputs if network.by_sample else network.moved
