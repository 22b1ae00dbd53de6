"""Every loss of one run, for `train` and `replay`."""

import numpy as np

from sweep.core.arrays import Floats, Integers
from sweep.core.stepping.stepper import Stretch
from sweep.errors import InputError

#: Each loss takes 8 bytes.
MOST_RECORDED_STEPS = 10**9
#: A leaping run lists every step only if it has at most this many.
MOST_FILLED_STEPS = 10**7


class LossCurve:
    """Collects the stretches of a run."""

    def __init__(self, initial: float) -> None:
        self._steps: list[range] = [range(1)]
        self._losses = [np.array([initial])]
        self._count = 1

    def add(self, stretch: Stretch) -> None:
        new = slice(int(stretch.steps[0] == self._steps[-1][-1]), None)
        steps = stretch.steps[new]
        self._count += len(steps)
        if self._count > MOST_RECORDED_STEPS + 1:
            raise InputError(
                f"The run is past the limit of {MOST_RECORDED_STEPS:,} recorded losses. "
                "Lower max_steps."
            )
        self._steps.append(range(steps[0], steps[-1] + 1))
        self._losses.append(stretch.losses[new])

    def up_to(self, last_step: int, beyond: float, dense: bool) -> tuple[Integers | range, Floats]:
        """The steps and their losses. After the last step that was taken, the loss is `beyond`.

        With `dense` every step is listed, and otherwise only those with a known loss.
        """
        losses, reached = np.concatenate(self._losses), self._steps[-1][-1]
        if not dense:
            steps = self._known_steps()
            ends_later = last_step > reached
            return (
                (np.append(steps, last_step), np.append(losses, beyond))
                if ends_later
                else (steps, losses)
            )
        if len(losses) <= reached:
            losses = Stretch(self._known_steps(), losses).losses_at(np.arange(reached + 1))
        if last_step > reached:
            losses = np.append(losses, np.full(last_step - reached, beyond))
        return range(last_step + 1), losses

    def _known_steps(self) -> Integers:
        return np.concatenate([np.arange(each.start, each.stop) for each in self._steps])
