"""Why a run ended as it did: the mode that holds its loss back, and what slows that mode."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.deciding.history import LossHistory
from sweep.core.deciding.pinning import pin
from sweep.core.model.carriers import carriers
from sweep.core.model.gram import kernel
from sweep.core.model.network import Network
from sweep.core.model.pairs import sliding_pairs
from sweep.core.model.problem import Problem
from sweep.core.model.start import Start

#: An eigenvalue below this share of the largest is zero, up to rounding.
NULL_EIGENVALUE = 1e-13


class ByKernel(NamedTuple):
    """One number for each kernel, from the ideal one to the one that moves the final residual."""

    infinite_width: float
    start: float
    free: float  #: at the end, as if each sliding pair were free, and active half the time
    pinned: float  #: at the end, with the sliding pairs pinned at zero


@dataclass(frozen=True, eq=False)
class Explanation:
    """A run at its last step. Neurons and samples are positions in the arrays, counted from 0.

    A run that diverged has no last state worth reading. It is explained at its start, so it has
    no sliding pairs, and its `free` and `pinned` kernels are the start's.
    """

    at_start: bool  #: whether the run diverged, and is explained at its start
    #: (m,), of norm 1: the pinned kernel's eigenvector along which the loss falls slowest.
    mode: Floats = field(repr=False)
    carriers: Integers  #: the fewest samples that carry most of the mode, the largest part first
    loss_share: float  #: of the loss, along the mode
    overshoots: bool  #: whether the mode is slow because η is too large for it
    sliding_pairs: Integers = field(repr=False)  #: (n, 2): each one's neuron and sample
    shrinks: ByKernel  #: the share of the loss along each kernel's slowest mode that a step removes
    rates: ByKernel  #: the same, as multiples of the rate of Theorem 4.3

    def neurons_sliding_on(self, sample: int) -> Integers:
        """The neurons whose preactivation at this sample is held at zero."""
        return self.sliding_pairs[self.sliding_pairs[:, 1] == sample, 0]


def explain(problem: Problem, start: Start, network: Network, history: LossHistory) -> Explanation:
    """Explain the run that led from this start to this network."""
    first = kernel(problem.products, start.gram_g, network.bias_term)
    if history.diverged:
        residual, sliding = start.residual, np.zeros(start.preactivations.shape, bool)
        free = pinned = first
    else:
        residual, sliding = network.residual, sliding_pairs(network)
        free, pinned = _final_kernels(network, sliding)

    eigenvalues, modes = np.linalg.eigh(pinned)
    spectra = [np.array(problem.kernel_range), *map(np.linalg.eigvalsh, (first, free)), eigenvalues]
    by_kernel = [_shrinks(spectrum, network.time_step) for spectrum in spectra]
    least = np.array([shrinks.min() for shrinks in by_kernel])
    slowest = by_kernel[-1] == least[-1]
    mode, loss_share = _direction_within(modes[:, slowest], residual)
    return Explanation(
        at_start=history.diverged,
        mode=mode,
        carriers=carriers(mode),
        loss_share=loss_share,
        overshoots=bool(network.time_step * eigenvalues[slowest][0] > 1),
        sliding_pairs=np.argwhere(sliding),
        shrinks=ByKernel(*least.tolist()),
        rates=ByKernel(*(least / history.rho).tolist()),
    )


def _final_kernels(network: Network, sliding: Booleans) -> tuple[Floats, Floats]:
    """The kernel with the sliding pairs free, and with them pinned.

    Which side of zero such a pair is on at one step is chance, so the first is the mean over both.
    """
    split = pin(network, sliding)
    variance = network.output**2 @ sliding * network.products.diagonal() / 4
    return split.low + split.lost + np.diag(variance), split.low


def _shrinks(eigenvalues: Floats, time_step: float) -> Floats:
    """A step multiplies the residual along a mode by 1 − gain, and so its loss by 1 − shrink."""
    gains = time_step * np.where(eigenvalues > NULL_EIGENVALUE * eigenvalues[-1], eigenvalues, 0)
    return gains * (2 - gains)


def _direction_within(modes: Floats, residual: Floats) -> tuple[Floats, float]:
    """The residual's direction in the span of these columns, and the share of its square there.

    A narrow network can have many modes that do not decay at all, and none of them is special.
    """
    if not residual.any():
        return modes[:, 0], 0.0
    parts = (residual / math.hypot(*residual)) @ modes
    size = math.hypot(*parts)
    return (modes @ (parts / size) if size else modes[:, 0]), size**2
