"""The rate at which a converged run decays for ever: measured, and predicted as a check."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from sweep.core.deciding.descent import UNDERFLOW, Descent
from sweep.core.deciding.history import LossHistory
from sweep.core.deciding.modes import Modes, find_modes, remove_rounding
from sweep.core.deciding.reach import rough_reach
from sweep.core.model.pairs import within_reach

#: Past the floor, descent goes on in stages, to these multiples of the initial loss.
DEPTHS = tuple(10.0**-decades for decades in range(30, 281, 10))
#: The relative allowance on either side of the tail rate: this much at the floor, and in inverse
#: proportion to the decades followed, down to the least.
ALLOWANCE_AT_FLOOR, LEAST_ALLOWANCE = 0.01, 0.002
#: A tail that is not steady can be chaotic, so rounding moves its losses. The least rate seen
#: past the floor is trusted only to this share.
CHAOS = 0.01
#: An interval wider than this ratio is followed on, whichever rates were asked for.
WIDEST = 1.15
#: And one wider than this is, if it holds a rate that was asked for.
WIDEST_UNDECIDED = 1.01
#: A tail is steady if the fastest mode must die out at least this many times as fast as the loss.
STEADY_RATIO = 4.0


@dataclass(frozen=True)
class Tail:
    """The measured tail rate, and the interval that it leaves for the run's largest rate."""

    rate: float
    low: float
    high: float
    #: Whether the slope can be trusted to last. Near the stability limit the fastest mode can
    #: shake pairs loose long after the floor, and so change the slope in either direction.
    steady: bool = True
    #: The rates between these would still be inside the interval at the last depth.
    too_close: tuple[float, float] = (0.0, 0.0)

    def settles(self, rates: tuple[float, ...]) -> bool:
        """Whether the interval can be trusted, is narrow, and decides those rates that it can."""
        least, most = self.too_close if self.high < WIDEST_UNDECIDED * self.low else (0.0, 0.0)
        inside = [rate for rate in rates if self.low < rate <= self.high]
        is_wide = 0 < WIDEST * self.low < self.high
        return self.steady and not is_wide and all(least < rate <= most for rate in inside)


def settle(descent: Descent, rates: tuple[float, ...], stop_below: float = -math.inf) -> Tail:
    """The tail of a descent that has reached the floor. The descent itself is left as it is.

    It is followed until it settles `rates`, or is known to fail at the rate `stop_below`.
    """
    tail = _estimate(descent, partial(_modes, descent))
    if tail.settles(rates):
        return tail
    seen, descent = descent.history.rate_high, descent.copy()
    for modes in stages(descent):
        if descent.history.diverged:
            return Tail(math.nan, -math.inf, descent.history.rate_high)
        tail = _estimate(descent, modes)
        if tail.settles(rates) or tail.high < stop_below:
            break
    return replace(tail, high=min(tail.high, seen))


def early_tail(descent: Descent, rates: list[float]) -> Tail | None:
    """The tail of a descent that is short of the floor, if it is clearly faster than the rates.

    Pairs that are pinned now may yet come loose, so only the lower end is taken from it.
    """
    history, fastest = descent.history, max(rates)
    if history.recent_rates()[-1] < fastest:
        return None
    tail = _estimate(descent, partial(_modes, descent))
    return replace(tail, high=history.rate_high) if tail.steady and tail.low >= fastest else None


def stages(descent: Descent, last_step: float = math.inf) -> Iterator[Callable[[], Modes]]:
    """Take a descent on from the floor, and pause at each of the depths.

    There it gives a function that finds the modes, once for the caller and the next stage.
    """
    history, modes = descent.history, cache(partial(_modes, descent))
    for depth in DEPTHS:
        floor = max(depth * history.initial, UNDERFLOW)
        if history.loss <= floor or history.steps >= last_step:
            continue
        remove_rounding(descent.network, modes(), descent.problem.y)
        # A stage adds at most half as many decades, so only a stall uses up these steps.
        until = min(4 * history.steps + 100, last_step)
        descent.fall(floor, until=int(until))
        yield (modes := cache(partial(_modes, descent)))
        if history.loss > floor:
            return


def _modes(descent: Descent) -> Modes:
    """The modes that are left if the loss goes on at its present rate."""
    network, history = descent.network, descent.history
    shrink = min(max(history.recent_rates()[-1] * history.rho, 1e-300), 1.0)
    return find_modes(network, within_reach(network, rough_reach(network, shrink)))


def _estimate(descent: Descent, find: Callable[[], Modes]) -> Tail:
    history = descent.history
    if history.loss == 0:  # an exact fit stays exact
        return Tail(1 / history.rho, history.rate_kept, history.rate_high)
    *earlier, measured = history.recent_rates()
    decades = -math.log10(history.loss / history.initial)
    allowance = max(ALLOWANCE_AT_FLOOR * 20 / decades, LEAST_ALLOWANCE)
    doubt = allowance * abs(measured) + sum(abs(rate - measured) for rate in earlier)
    unsteady_high = history.rate_high + CHAOS * abs(history.rate_high)
    if measured <= 0:
        return Tail(measured, -math.inf, unsteady_high, steady=False)

    # The prediction sees what measuring cannot: a slower mode, or a slide, that is yet to come.
    modes = find()
    predicted = modes.least_shrink / history.rho
    low = min(measured - doubt, predicted * (1 - allowance), history.rate_kept)
    steady = not modes.any_undamped and (
        not modes.uncertain.any() or modes.fastest_shrink > STEADY_RATIO * measured * history.rho
    )
    fastest = max(measured + doubt, predicted * (1 + allowance))
    high = min(fastest, history.rate_high) if steady else unsteady_high
    return Tail(measured, low, high, steady, _too_close(history, [*earlier, measured], predicted))


def _too_close(history: LossHistory, slopes: list[float], predicted: float) -> tuple[float, float]:
    """The rates that stay inside the interval to the last depth, whichever recent slope lasts."""
    estimates, measured = [*slopes, predicted], slopes[-1]
    if max(estimates) - min(estimates) > LEAST_ALLOWANCE * measured or history.rate_high <= 0:
        return 0.0, 0.0
    least = min(max(slopes), predicted) * (1 - LEAST_ALLOWANCE)
    most = max(min(slopes), predicted) * (1 + LEAST_ALLOWANCE)
    # A faster rate will be seen to fail by then, as the loss uses up its lead on the envelope.
    share_done = math.log(history.loss / history.initial) / math.log(DEPTHS[-1])
    kept = 1 / (share_done / history.rate_high + (1 - share_done) / measured)
    return least, min(most, kept)
