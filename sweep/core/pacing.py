"""Advance a network by the cheaper means: dense steps, or screened epochs.

The choice follows a cost model, in processor cycles, and never the clock. So a run's every
bit depends on its inputs alone.
"""

import math
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats, Integers
from sweep.core.epoch import Corridor, Epoch, close_epoch, open_epoch, propose_path, walk
from sweep.core.jit import compiled
from sweep.core.network import Network, dense_step, dot, refresh_gram
from sweep.core.verification import add_missed
from sweep.core.watching import guess_watched

#: An epoch keeps the push of each of its steps: about this many numbers at most.
HISTORY = 2**16


class Pace(NamedTuple):
    """What the last stretch of descent suggests for the next."""

    dense_steps: int = 1  #: to take before the next try at an epoch
    patience: int = 1  #: dense steps to take if that try is not worth it
    length: float = 4.0  #: of the next epoch, in steps at the present speed
    last_arc: float = 0.0
    caution: float = 1.0  #: the margin of the guess, which grows with each miss
    step_cost: float = math.inf


class Costs(NamedTuple):
    dense_step: float
    epoch: float  #: the passes over the whole network
    opening_pair: float
    stepping_pair: float


@compiled
def estimate_costs(network: Network) -> Costs:
    width, samples = network.preactivations.shape
    depth = samples if network.by_sample else 2 * len(network.readout)
    dense = width * (samples * (depth / 6 + 2) + 20) + 1500
    epoch = dense + width * (samples + 40) + 4 * samples**2 + 8000
    return Costs(dense, epoch, 4.0 * samples + 200, samples / 3 + 8)


@compiled
def advance(
    network: Network, pace: Pace, corridor: Corridor, losses: Floats, stats: Floats
) -> tuple[int, Pace]:
    """Step until `losses` is full or the loss leaves the corridor; count the steps taken."""
    dense_steps, patience, length, last_arc, caution, step_cost = pace
    floor, ceiling, shrink = corridor
    residual, samples = network.residual, len(network.residual)
    costs = estimate_costs(network)
    capacity = 2 * len(network.output) + 2**19 // samples + 2 * samples
    watched, revised = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    shortest = 3 * costs.epoch / costs.dense_step
    done, stale = 0, False

    while done < len(losses):
        speed = network.step_size * math.sqrt(dot(residual, residual))
        if dense_steps:
            dense_step(network)
            stats[0] += 1
            step_cost = costs.dense_step
            losses[done] = dot(residual, residual) / samples
            steps, last_arc, dense_steps, stale = 1, speed, dense_steps - 1, True
        else:
            length = max(length, shortest)
            count = guess_watched(network, length * speed, last_arc, caution, watched)
            stats[1] += 1
            steps = 0
            while steps == 0 and count < capacity and screened_cost(costs, samples, count, length) < costs.dense_step:
                if stale:
                    refresh_gram(network)
                    stale = False
                epoch = open_epoch(network, watched[:count])
                ahead = losses[done : done + int(2 * length)]
                path = walk(
                    network, epoch, (length - 0.5) * speed, Corridor(floor, ceiling, shrink), ahead
                )
                propose_path(network, epoch, path)
                needed = add_missed(network, watched[:count], path, revised)
                stats[2] += 1
                stats[3] += count
                stats[4] += count * len(path.speeds)
                stats[5] += len(epoch.sibling_product) * len(path.speeds)
                if needed == count:
                    stats[6] += 1
                    step_cost = screened_cost(costs, samples, count, length)
                    length = next_length(network, costs, epoch, length)
                    close_epoch(network, epoch, path)
                    steps, last_arc, patience = len(path.speeds), path.arc, 1
                    caution *= 0.97
                else:
                    watched, revised, count = revised, watched, needed
                    caution *= 1.2
            if steps == 0:
                if length > shortest:
                    length /= 2
                else:
                    dense_steps, patience = patience, min(2 * patience, 256)
                continue
        done += steps
        ceiling *= shrink**steps
        if not floor < losses[done - 1] <= ceiling:
            break
    if stale:
        refresh_gram(network)
    return done, Pace(dense_steps, patience, length, last_arc, caution, step_cost)


@compiled
def screened_cost(costs: Costs, samples: int, pairs: int, length: float) -> float:
    """The cost of one step in an epoch of this length on this many pairs."""
    once = costs.epoch + pairs * costs.opening_pair
    return once / length + (pairs + samples) * costs.stepping_pair


@compiled
def next_length(network: Network, costs: Costs, epoch: Epoch, length: float) -> float:
    """The length at which stepping the pairs that it adds costs as much as the epoch's passes."""
    pairs = len(epoch.weight)
    avoidable = 1
    for pair in range(pairs):
        push = network.step_size * network.residual[epoch.sample[pair]]
        jump = epoch.weight[pair] * epoch.own_product[pair] * push
        avoidable += abs(epoch.opening[pair]) > 2 * abs(jump)
    balanced = math.sqrt(costs.epoch * length / (costs.stepping_pair * avoidable))
    # Past this length the passes are negligible, and a miss would only waste more.
    ample = 30 * costs.epoch / (costs.stepping_pair * (pairs + len(network.residual)))
    return min(balanced, ample, 2 * length, HISTORY / len(network.residual))
