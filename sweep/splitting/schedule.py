"""Which repeats are due. That depends only on whole rounds, never on the order of arrival.

Round 0 of a cell is its pilot, and each later round takes its repeats up to the next look.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sweep.splitting.chains import PILOT
from sweep.splitting.estimate import LOOKS, Estimate, Precision, assess
from sweep.splitting.pilot import PilotResult, most_pilot_runs
from sweep.splitting.record import Record
from sweep.splitting.repeats import Repeat
from sweep.splitting.status import Status
from sweep.splitting.target import Target

#: The numbers of the repeats in each round.
ROUNDS = (
    range(PILOT, PILOT + 1),
    *(range(done + 1, look + 1) for done, look in itertools.pairwise((0, *LOOKS))),
)


@dataclass(eq=False)
class Splitting:
    """The work on one cell."""

    target: Target
    record: Record
    precision: Precision
    _estimates: dict[int, Estimate] = field(default_factory=dict)

    def add(self, number: int, result: PilotResult | Repeat) -> None:
        if isinstance(result, PilotResult):
            self.record.plan = result
        else:
            self.record.repeats[number] = result

    def missing(self, round_: int) -> list[int]:
        if round_ == 0:
            return [] if self.record.plan else [PILOT]
        return [number for number in ROUNDS[round_] if number not in self.record.repeats]

    @property
    def whole_rounds(self) -> int:
        return next((each for each in range(len(ROUNDS)) if self.missing(each)), len(ROUNDS))

    @property
    def estimate(self) -> Estimate:
        """That of the last whole round."""
        rounds, plan = self.whole_rounds, self.record.plan
        if rounds not in self._estimates:
            repeats = self._repeats(rounds)
            self._estimates[rounds] = (
                assess(plan.ladders, repeats, self.precision)
                if plan and repeats
                else Estimate(Status.OPEN)
            )
        found = self._estimates[rounds]
        return replace(found, status=Status.ERROR) if self.record.error else found

    @property
    def runs(self) -> int:
        """The runs of the whole rounds."""
        pilot = self.record.plan.pilot_runs if self.record.plan else 0
        repeats = self._repeats(self.whole_rounds)
        return pilot + sum(counts.runs for repeat in repeats for counts in repeat)

    @property
    def due(self) -> list[int]:
        """The repeats that its next round lacks, if it needs another."""
        goes_on = self.whole_rounds < len(ROUNDS) and self.estimate.status == Status.OPEN
        return self.missing(self.whole_rounds) if goes_on else []

    def most_runs(self, round_: int) -> int:
        """A bound on a round's runs that is known before it begins."""
        if round_ == 0 or self.record.plan is None:
            return most_pilot_runs(self.target, self.precision.epsilon)
        return len(ROUNDS[round_]) * self.record.plan.runs

    def _repeats(self, rounds: int) -> list[Repeat]:
        return [self.record.repeats[number] for each in ROUNDS[1:rounds] for number in each]


def within_budget(cells: Sequence[Splitting], budget: int) -> list[Splitting]:
    """The cells that may do their next round now, if all rounds together may take `budget` runs.

    The cells go through the rounds side by side, and one whose next round does not fit drops out.
    Finished rounds are gone through again, so an interruption changes nothing.
    """
    going = list(cells)
    for round_ in range(len(ROUNDS)):
        granted = []
        for cell in going:
            needed = cell.whole_rounds > round_ or cell.due
            if needed and cell.most_runs(round_) <= budget:
                budget -= cell.most_runs(round_)
                granted.append(cell)
        if waiting := [cell for cell in granted if cell.whole_rounds == round_]:
            return waiting
        if round_ == 0:  # What the pilots did not use is free again.
            plans = [(cell.most_runs(0), cell.record.plan) for cell in granted]
            budget += sum(most - plan.pilot_runs for most, plan in plans if plan)
        going = granted
    return []


def resumed(
    stored: Record | None, fresh: Record, target: Target, precision: Precision
) -> Splitting:
    """The stored work, unless it cannot answer what is asked now and a fresh start might."""
    if stored is None or stored.plan is None:
        return Splitting(target, fresh, precision)
    cell = Splitting(target, replace(stored, error=""), precision)
    too_shallow = precision.epsilon < stored.plan.epsilon and any(
        ladder.end == "negligible" for ladder in stored.plan.ladders
    )
    cut_short = stored.max_steps < fresh.max_steps and any(
        counts.undecided for repeat in stored.repeats.values() for counts in repeat
    )
    answered = cell.estimate.status in (Status.SETTLED, Status.BELOW)
    if (too_shallow or cut_short) and not answered:
        return Splitting(target, fresh, precision)
    return cell
