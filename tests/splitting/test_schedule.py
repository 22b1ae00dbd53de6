"""The repeats that are made depend on nothing but the cells, the precision and the budget."""

import random
from dataclasses import replace

import pytest

from sweep.splitting.estimate import Precision
from sweep.splitting.pilot import run_pilot
from sweep.splitting.record import Record
from sweep.splitting.repeats import run_repeat
from sweep.splitting.schedule import Splitting, resumed, within_budget
from sweep.splitting.status import Status
from tests.splitting import known

PRECISION = Precision(1.5, 1e-6)


def fresh():
    return Record(rate=1.0, max_steps=100, seed=0)


def work(cells, budget=None, shuffle=0):
    """Do one due repeat at a time, chosen at random, and restart from the records now and then."""
    rng = random.Random(shuffle)
    while due := [
        (cell, number)
        for cell in (cells if budget is None else within_budget(cells, budget))
        for number in cell.due
    ]:
        cell, number = rng.choice(due)
        if cell.record.plan is None:
            cell.add(number, run_pilot(cell.target, 0, cell.precision.epsilon))
        else:
            cell.add(number, run_repeat(cell.target, cell.record.plan.ladders, 0, number))
        if rng.random() < 0.1:
            cells = [
                resumed(
                    Record.from_json(each.record.to_json()), fresh(), each.target, each.precision
                )
                for each in cells
            ]
    return cells


def three_cells():
    return [Splitting(known.sum_over_neurons(p), fresh(), PRECISION) for p in (1e-2, 1e-3, 1e-4)]


@pytest.mark.parametrize("budget", [None, 100, 9000, 30_000, 60_000])
def test_the_order_of_arrival_and_restarts_change_nothing(budget):
    first, second = (work(three_cells(), budget, shuffle) for shuffle in (1, 2))
    assert [cell.record for cell in first] == [cell.record for cell in second]
    settled = all(cell.estimate.status == Status.SETTLED for cell in first)
    assert settled == (budget is None)
    assert budget is None or sum(cell.runs for cell in first) <= budget


def test_a_raised_budget_continues_to_the_same_end():
    continued = work(work(three_cells(), 30_000), 10**7)
    assert [cell.record for cell in continued] == [cell.record for cell in work(three_cells())]


def test_a_smaller_epsilon_starts_again_only_where_the_ladder_ended_too_soon():
    precision, lower = Precision(4.0, 1e-2), Precision(4.0, 1e-12)
    cells = [Splitting(known.sum_over_neurons(p), fresh(), precision) for p in (0.05, 1e-10)]
    again = [resumed(cell.record, fresh(), cell.target, lower) for cell in work(cells)]
    assert [cell.due for cell in again] == [[], [0]]


def test_a_higher_step_limit_starts_again_where_undecided_runs_were_in_the_way():
    (cell,) = work([Splitting(known.sum_over_neurons(0.05), fresh(), Precision(4.0, 1e-6))])
    for number, (counts,) in cell.record.repeats.items():
        cell.record.repeats[number] = (replace(counts, undecided=counts.kept[-1]),)
    for max_steps, due in (100, []), (1000, [0]):
        asked = replace(fresh(), max_steps=max_steps)
        assert resumed(cell.record, asked, cell.target, cell.precision).due == due
