"""What users should hear before a study spends its time. It all follows from the data alone."""

from collections.abc import Iterator

import numpy as np

from sweep.core.options import DEFAULT_MAX_STEPS, MOST_STEPS
from sweep.core.stepping.costs import MOST_GAIN, saving_by_leaps, steps_to_converge
from sweep.engine.loading import LoadedSpec
from sweep.wording.numbers import label, listing, number

#: Leaping is advised where it should be at least this many times cheaper.
WORTHWHILE_SAVING = 10


def cautions(study: LoadedSpec) -> list[str]:
    """The warnings of `plan`, `run` and `search`."""
    return [*_all_unstable(study), *_too_few_steps(study), *_leaps_cheaper(study)]


def _all_unstable(study: LoadedSpec) -> Iterator[str]:
    for name, problems in study.examples.items():
        if unstable := [each for each in problems if study.etas(each)[0] > each.stability_limit]:
            limit = f"its stability limit of {unstable[0].stability_limit:.3g}"
            if len(problems) > 1:
                limit = f"the stability limit of {len(unstable):,} of {len(problems):,} draws"
            yield (
                f"Dataset {name!r}: every η is beyond {limit}, so expect runs to diverge. Set "
                'preprocess = ["standardize", "unit"] in its table, or eta_unit = "stability" '
                "in [train] with η below 1."
            )


def _too_few_steps(study: LoadedSpec) -> Iterator[str]:
    options = study.spec.options
    needed = {
        name: max(steps_to_converge(each, study.etas(each)[0]) for each in problems)
        for name, problems in study.examples.items()
    }
    short = [name for name, steps in needed.items() if steps > options.max_steps]
    if not short or options.is_fit:
        return
    most = max(needed.values())
    if most > MOST_STEPS:
        remedy = "Use a larger η"
    elif options.method == "exact" and most > DEFAULT_MAX_STEPS["exact"]:
        remedy = 'Set method = "leap" in [train], with no `max_steps`'
    else:
        remedy = "Remove `max_steps`"
    yield (
        f"η = {label(study.spec.grid.eta[0])} is too small for max_steps = {options.max_steps:,} "
        f"on {_datasets(short)}: a run near the smallest width takes up to about {most:.0e} steps, "
        f"and would end undecided. {remedy}."
    )


def _leaps_cheaper(study: LoadedSpec) -> Iterator[str]:
    """The study's dearest runs, those with the smallest η, decide whether leaping pays."""
    options, savings = study.spec.options, {}
    for name, problems in study.examples.items():
        problem = sorted(problems, key=lambda each: each.decay)[len(problems) // 2]
        eta = study.etas(problem)[0]
        if options.method == "exact" and eta < MOST_GAIN / 2 * problem.stability_limit:
            steps = min(steps_to_converge(problem, eta), options.max_steps)
            by_width = [saving_by_leaps(problem, width, steps) for width in study.spec.grid.width]
            if (saving := float(np.median(by_width))) >= WORTHWHILE_SAVING:
                savings[name] = saving
    if savings:
        yield (
            f"Leaping should be about {number(float(f'{min(savings.values()):.1g}'))} times "
            f"cheaper on {_datasets(list(savings))}, at η = {label(study.spec.grid.eta[0])}. Set "
            'method = "leap" in [train], for a store of its own. It is right in distribution, not '
            "run by run."
        )


def _datasets(names: list[str]) -> str:
    return f"dataset{'s' * (len(names) > 1)} {listing([repr(name) for name in names])}"
