"""Advance a network by the cheaper means: dense steps, or screened epochs.

The choice follows a cost model, in processor cycles, and never the clock. So every bit of a
run depends on its inputs alone. The numbers here are tuning: they change a run's time and its
rounding, never its recursion, as every epoch is verified.
"""

import math
from typing import Any

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.jit import compiled, dot
from sweep.core.model.network import Network
from sweep.core.stepping.costs import Costs
from sweep.core.stepping.dense import dense_step, refresh_gram
from sweep.core.stepping.screening.epoch import Epoch, close_epoch, open_epoch, propose_path
from sweep.core.stepping.screening.verification import add_missed
from sweep.core.stepping.screening.walk import walk
from sweep.core.stepping.screening.watching import (
    Trend,
    guess_watched,
    jumps,
    note_dense_step,
    note_epoch,
)
from sweep.core.stepping.stepper import Pause

#: An epoch's matrix and its history each have at most twice the entries of Z, and this many more.
SPARE_ENTRIES = 2**19

#: How long the next epoch or run of dense steps should be. `OPENING_PACE` names the fields.
#: It is a NumPy record, so that compiled code can update it.
Pace = Any


def _record(**fields: float) -> Pace:
    layout = np.dtype((np.record, [(name, type(value)) for name, value in fields.items()]))
    return np.array([tuple(fields.values())], layout)[0]


OPENING_PACE = _record(
    dense_steps=1,  # to take before the next try at an epoch
    patience=1,  # dense steps to take if that try is not worth it
    length=4.0,  # of the next epoch, in steps at the present speed
    last_arc=0.0,  # of the last epoch or dense step
    caution=1.0,  # the margin of the guess, which grows with each miss
    step_cost=math.inf,  # of the last steps
)


@compiled
def take_steps(
    network: Network, trend: Trend, pace: Pace, costs: Costs, pause: Pause, losses: Floats
) -> int:
    """Step until `losses` is full or `pause` says to stop, and count the steps taken."""
    done = 0
    while done < len(losses):
        if pace.dense_steps:
            steps = take_dense_steps(network, trend, pace, pause, losses[done:])
            pace.step_cost = costs.dense_step
        else:
            steps = take_epoch(network, trend, pace, costs, pause, losses[done:])
        done += steps
        floor, ceiling, factor, is_target = pause
        pause = Pause(floor, ceiling * factor**steps, factor, is_target)
        if steps and not floor < losses[done - 1] <= pause.ceiling:
            break
    return done


@compiled
def take_dense_steps(
    network: Network, trend: Trend, pace: Pace, pause: Pause, losses: Floats
) -> int:
    steps, ceiling = 0, pause.ceiling
    while pace.dense_steps and steps < len(losses):
        pace.last_arc = note_dense_step(network, trend, dense_step(network, trend.move))
        losses[steps] = loss = dot(network.residual, network.residual) / len(network.residual)
        steps, ceiling = steps + 1, ceiling * pause.factor
        pace.dense_steps -= 1
        if not pause.floor < loss <= ceiling:
            break
    refresh_gram(network)
    trend.sliding.fill(False)
    return steps


@compiled
def take_epoch(
    network: Network, trend: Trend, pace: Pace, costs: Costs, pause: Pause, losses: Floats
) -> int:
    """Take one verified epoch; or, if it is not worth it, change the pace and take no step."""
    width, samples = network.preactivations.shape
    shortest = 3 * costs.epoch / costs.dense_step
    length = max(pace.length, shortest)
    speed = network.time_step * math.sqrt(dot(network.residual, network.residual))
    capacity = min(width * samples, 2 * width + SPARE_ENTRIES // samples) + 2 * samples
    watched, revised = np.empty(capacity, np.int64), np.empty(capacity, np.int64)

    count = guess_watched(network, trend, length * speed, pace.last_arc, pace.caution, watched)
    while count < capacity:
        # A short epoch is judged by the longer ones that it leads to.
        once = costs.epoch + count * costs.opening_pair
        step_cost = once / max(length, 4 * shortest) + (count + samples / 2) * costs.stepping_pair
        if step_cost > costs.dense_step:
            break
        if step_cost > 1.25 * pace.step_cost and length > shortest:
            pace.step_cost *= 1.25  # the last length was better, so go back toward it
            break
        epoch = open_epoch(network, watched[:count])
        most = int(min(2 * length, capacity * samples / (count + samples)))
        path = walk(network, epoch, (length - 0.5) * speed, pause, losses[:most])
        propose_path(network, epoch, path, trend.move)
        trend.sliding.fill(False)
        needed = add_missed(network, watched[:count], path, trend.move.shift, revised)
        if needed == count:
            pace.length = next_length(network, costs, epoch, length)
            pace.last_arc, pace.step_cost, pace.patience = path.arc, step_cost, 1
            pace.caution = max(0.97 * pace.caution, 0.4)
            close_epoch(network, epoch, path, trend.move)
            note_epoch(network, trend, epoch, path)
            return len(path.speeds)
        watched, revised, count = revised, watched, needed
        pace.last_arc = path.arc  # the proposal has overwritten the last movement
        pace.caution = min(1.25 * pace.caution, 4.0)

    pace.length = length / 2
    if length == shortest or not pace.last_arc < math.inf:
        pace.dense_steps, pace.patience = pace.patience, min(2 * pace.patience, 256)
    return 0


@compiled
def next_length(network: Network, costs: Costs, epoch: Epoch, length: float) -> float:
    """The length at which stepping the pairs that it adds costs as much as the epoch's passes."""
    pairs, samples = len(epoch.neuron), len(network.residual)
    # Pairs within a jump of zero are watched however short the epoch.
    avoidable, jump = 1, jumps(network)
    for pair in range(pairs):
        avoidable += abs(epoch.opening[pair]) > abs(epoch.weight[pair]) * jump[epoch.sample[pair]]
    balanced = math.sqrt(costs.epoch * length / (costs.stepping_pair * avoidable))
    # Past this length the passes are negligible, and a miss would only waste more.
    ample = 50 * costs.epoch / (costs.stepping_pair * (pairs + samples))
    return min(balanced, ample, 2 * length)
