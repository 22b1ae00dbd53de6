"""Made-up runs whose values follow from their labels, so a misplaced value shows."""

import numpy as np

from sweep.core.deciding.verdict import StopReason, classify
from sweep.cube import open_writer
from sweep.cube.variables import MEASURED
from sweep.spec import load_spec

SPHERE = {"kind": "sphere", "samples": 4, "dim": 3}


def study(train=None, network=None, datasets=None, **grid):
    return load_spec(
        {
            "grid": {"width": [8, 32], "eta": [0.1, 0.3], "epsilon": [0.1], "seeds": 5} | grid,
            "train": {"max_steps": 100} | (train or {}),
            "network": network or {},
            "datasets": datasets or {"sphere": SPHERE},
        }
    )


def opened(store, spec, **options):
    datasets = spec.load_datasets()
    problems = {data.name: data.problem(spec.setting) for data in datasets}
    return open_writer(store, spec, datasets, problems, **options)


def stamp(dataset, width, eta, seed):
    return sum(map(ord, dataset)) * 1e7 + width * 1e3 + seed + eta


def made_up_runs(dataset, width, eta, seeds, plan):
    """Seeds 0, 3, … hold up to rate 2; seeds 1, 4, … fail; seeds 2, 5, … need 1,000 steps."""
    stamps, kinds = stamp(dataset, width, eta, seeds), seeds % 3
    values = {}
    for number, variable in enumerate(MEASURED):
        steps = {"step": plan.loss_steps, "probe": plan.probe_steps}.get(variable.dims[-1])
        column = stamps + number / 64
        if steps is not None:
            column = np.where(steps <= 100, np.add.outer(column, steps), np.nan)
        values[variable.name] = column
    settled = plan.max_steps >= 1000
    low = np.choose(kinds, [2.0, -np.inf, 1.2 if settled else 0.1])
    high = np.choose(kinds, [2.5, 0.5, 1.3 if settled else 9.0])
    return values | {
        "verdict": classify(low, high, 1.0),
        "stop_reason": np.where((kinds == 2) & (not settled), StopReason.STEP_LIMIT, 2),
        "steps": np.where((kinds == 2) & settled, 1000, 100),
        "rate_low": low,
        "rate_high": high,
    }


def made_up_events(width, seeds, epsilon):
    numbers = np.add.outer(np.add.outer(seeds + width // 8, np.round(100 * epsilon)), np.arange(6))
    return numbers % 3 == 0


def fill(store, spec, **options):
    """Returns the cube, and the numbers of runs and of starts that were computed."""
    writer = complete(store, spec, **options)
    return writer.cube(), writer.missing.runs.sum(), writer.missing.events.sum()


def complete(store, spec, **options):
    """Do what the engine does."""
    names = [data.name for data in spec.load_datasets()]
    width, eta, seed = map(np.array, (spec.grid.width, spec.grid.eta, spec.grid.seeds))
    with opened(store, spec, **options) as writer:
        for place, name in enumerate(names):
            w, e, s = np.nonzero(writer.missing.runs[place])
            runs = made_up_runs(name, width[w], eta[e], seed[s], writer.options)
            writer.write_runs(name, width[w], eta[e], seed[s], runs)
            w, s = np.nonzero(writer.missing.events[place])
            events = made_up_events(width[w], seed[s], writer.epsilon)
            writer.write_events(name, width[w], seed[s], events)
    return writer
