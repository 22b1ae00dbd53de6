"""Advance a network by the cheaper means: dense steps, or screened epochs.

The choice follows a cost model, in processor cycles, and never the clock. So every bit of a
run depends on its inputs alone. The numbers here are tuning: they change a run's time and its
rounding, never its recursion, as every epoch is verified.
"""

import math
from typing import Any

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.compiling.jit import compiled, inner
from sweep.core.compiling.lanes import LANES
from sweep.core.compiling.vectors import dot
from sweep.core.model.network import Network
from sweep.core.stepping.costs import Costs
from sweep.core.stepping.dense import dense_step, plain_push
from sweep.core.stepping.movement import Push, work_out
from sweep.core.stepping.screening.epoch import Epoch, close_epoch, open_epoch
from sweep.core.stepping.screening.verification import mark_missed
from sweep.core.stepping.screening.walk import walk
from sweep.core.stepping.screening.watching import (
    Trend,
    find_jumps,
    guess_watched,
    note_dense_step,
    note_epoch,
)
from sweep.core.stepping.stepper import Pause

#: An epoch's matrix and its history each have at most twice the entries of Z, and this many more.
SPARE_ENTRIES = 2**19
#: The cycles of a change from dense steps to epochs and back, which goes through Python.
CHANGE_OVER = 50_000
#: How long the next epoch or run of dense steps should be. `OPENING_PACE` names the fields.
#: It is a NumPy record, so that compiled code can update it.
Pace = Any


def _record(**fields: float) -> Pace:
    layout = np.dtype((np.record, [(name, type(value)) for name, value in fields.items()]))
    return np.array([tuple(fields.values())], layout)[0]


OPENING_PACE = _record(
    dense_steps=1,  # to take before the next try at an epoch
    patience=1,  # if that try is not worth it, take this many times `fewest_dense_steps`
    length=4.0,  # of the next epoch, in steps at the present speed
    last_arc=0.0,  # of the last epoch or dense step
    caution=1.0,  # the margin of the guess, which grows with each miss
    step_cost=math.inf,  # of the last steps
)


#: How many losses are filled in, whether the pause has come, whether dense steps are due, and
#: what a step costs.
Progress = tuple[int, bool, bool, float]


@compiled(allocates=True)
def take_dense_steps(
    network: Network,
    trend: Trend,
    pace: Pace,
    costs: Costs,
    pause: Pause,
    losses: Floats,
    done: int,
) -> Progress:
    """Fill in `losses` from `done` on, until `pause` says to stop or epochs are due.

    It leaves 𝒢 out of date.
    """
    push, room = plain_push(len(network.residual)), losses[done : done + pace.dense_steps]
    steps, has_paused = keep_stepping_densely(network, trend, push, pause_after(pause, done), room)
    pace.last_arc, pace.step_cost = note_dense_step(network, trend, push.total), costs.dense_step
    pace.dense_steps -= steps
    return done + steps, has_paused, pace.dense_steps > 0, pace.step_cost


@inner()
def keep_stepping_densely(
    network: Network, trend: Trend, push: Push, pause: Pause, losses: Floats
) -> tuple[int, bool]:
    """The steps of `take_dense_steps`. It returns their number, and whether the pause has come."""
    ceiling = pause.ceiling
    for step in range(len(losses)):
        dense_step(network, trend.move, push, trend.scratch.first)
        losses[step] = loss = dot(network.residual, network.residual) / len(network.residual)
        ceiling *= pause.factor
        if not pause.floor < loss <= ceiling:
            return step + 1, True
    return len(losses), False


@compiled(allocates=True)
def take_epochs(
    network: Network,
    trend: Trend,
    pace: Pace,
    costs: Costs,
    pause: Pause,
    losses: Floats,
    done: int,
) -> Progress:
    """Like `take_dense_steps`, but by verified epochs, and until dense steps are due."""
    width, samples = network.preactivations.shape
    shortest = 3 * costs.epoch / costs.dense_step
    entries = 2 * width * samples + SPARE_ENTRIES
    capacity = min(width * samples, entries // samples) + 2 * samples
    count, has_paused = 0, False  # `count` is of the watched pairs, and 0 until they are guessed
    while done < len(losses) and not pace.dense_steps and not has_paused:
        length = max(pace.length, shortest)
        speed = network.time_step * math.sqrt(dot(network.residual, network.residual))
        count = count or guess_watched(network, trend, length * speed, pace.last_arc, pace.caution)
        # A short epoch is judged by the longer ones that it leads to.
        once = costs.epoch + count * costs.opening_pair
        walking = costs.walking + count * costs.stepping_pair
        step_cost = once / max(length, 4 * shortest) + walking
        got_dearer = step_cost > 1.25 * pace.step_cost and length > shortest
        if count >= capacity or step_cost > costs.dense_step or got_dearer:
            if got_dearer:  # the last length was better, so go back toward it
                pace.step_cost *= 1.25
            pace.length, count = length / 2, 0
            if length == shortest or not pace.last_arc < math.inf:
                pace.dense_steps = pace.patience * fewest_dense_steps(costs)
                pace.patience = min(2 * pace.patience, 1024)
            continue

        epoch = open_epoch(network, trend.watched, count)
        most = int(min(2 * length, (entries + 2 * samples**2) / (count + samples)))
        budget, room = (length - 0.5) * speed, losses[done : done + most]
        path = walk(network, epoch, budget, pause_after(pause, done), room)
        work_out(network, path.push, trend.move)
        pace.last_arc = path.arc  # the proposal has overwritten the last movement
        count = mark_missed(
            network, epoch, path, trend.move.shift, trend.watched, capacity, trend.scratch
        )
        if count > epoch.watched:
            pace.caution = min(1.25 * pace.caution, 4.0)
            continue

        pace.length = next_length(network, costs, epoch, length, trend.scratch.first)
        pace.step_cost, pace.patience, pace.caution = step_cost, 1, max(0.97 * pace.caution, 0.4)
        close_epoch(network, epoch, path, trend.move, trend.scratch)
        note_epoch(network, trend, epoch, path)
        done, count = done + len(path.speeds), 0
        has_paused = not pause.floor < losses[done - 1] <= pause_after(pause, done).ceiling
    return done, has_paused, pace.dense_steps > 0, pace.step_cost


@inner()
def fewest_dense_steps(costs: Costs) -> int:
    """As many as could waste the time of one more try at epochs."""
    most_wasted = max(costs.dense_step - costs.walking - LANES * costs.stepping_pair, 5.0)
    return 1 + int(CHANGE_OVER / most_wasted)


@inner()
def pause_after(pause: Pause, steps: int) -> Pause:
    """The same pause, counted from so many steps later."""
    floor, ceiling, factor, is_target = pause
    return Pause(floor, ceiling * math.pow(factor, float(steps)), factor, is_target)


@inner()
def next_length(
    network: Network, costs: Costs, epoch: Epoch, length: float, jumps: Floats
) -> float:
    """The length at which stepping the pairs that it adds costs as much as the epoch's passes.

    `jumps` is room for a vector.
    """
    pairs = epoch.watched
    # Pairs within a jump of zero are watched however short the epoch.
    find_jumps(network, jumps)
    avoidable = 1
    for pair in range(pairs):
        avoidable += abs(epoch.opening[pair]) > abs(epoch.weight[pair]) * jumps[epoch.sample[pair]]
    balanced = math.sqrt(costs.epoch * length / (costs.stepping_pair * avoidable))
    # Past this length the passes are negligible, and the history would only outgrow the cache.
    once = costs.epoch + pairs * costs.opening_pair
    ample = 8 * once / (costs.walking + pairs * costs.stepping_pair)
    return min(balanced, ample, 1.6 * length)
