"""Fit the smallest width to measures of the data, and test the fit on other datasets."""

import argparse
import math
from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.predictor.cases import GROUPS
from pipelines.predictor.fitting import PREDICTORS, Sample, fit
from pipelines.predictor.measurements import RUNS_FILE, Measured, complete
from pipelines.predictor.staircase import WIDEST, estimate
from sweep.datasets.difficulty import WidthLaw
from sweep.tables import to_text

HARD = 128


def sample_of(group: str, measured: Measured) -> Sample:
    """The group's datasets and their smallest widths."""
    make, seeds = GROUPS[group]
    log_widths = [estimate(measured[group, seed]).log_width for seed in seeds]
    return Sample([make(seed) for seed in seeds], np.array(log_widths))


def report(measured: Measured) -> str:
    """Each predictor's score on each group, and the coefficients that sweep uses."""
    samples = {group: sample_of(group, measured) for group in GROUPS}
    # Easy data all need about the same width, which flatters any predictor.
    tests = [samples[group] for group in ("unseen", "sphere-16x8", "real")]
    hard = [pair for each in tests for pair in zip(*each, strict=True) if pair[1] > math.log(HARD)]
    problems, log_widths = zip(*hard, strict=True)
    samples[f"above {HARD}, of unseen to real"] = Sample(problems, np.array(log_widths))
    fits = {name: fit(measures, samples["fitted"]) for name, measures in PREDICTORS.items()}
    *_, chosen = fits.values()
    rows = []
    for group, sample in samples.items():
        errors = chosen.errors(sample)[sample.reached]
        rows.append(
            {"group": group, "datasets": len(sample.problems)}
            | {f"above {WIDEST}": int(np.sum(~sample.reached))}
            | {name: f"{each.share_within(2, sample):.0%}" for name, each in fits.items()}
            | {"within 3": f"{chosen.share_within(3, sample):.0%}"}
            | {"median ratio": round(math.exp(np.median(errors)), 2)}
        )
    law = [*np.exp(chosen.coefficients[:2]), *chosen.coefficients[2:]]
    error = np.median([estimate(trials).error for trials in measured.values()])
    return (
        "The share of datasets whose smallest width is predicted within a factor of 2. For the "
        "last predictor, also\nwithin a factor of 3, and the predicted over the measured width.\n\n"
        f"{to_text(pd.DataFrame(rows), right=[*fits, 'within 3'])}\n"
        f"{WidthLaw(*(float(f'{value:.4g}') for value in law))}\n"
        f"{sum(map(len, measured.values())):,} runs. A measured width has a median standard "
        f"error of {error:.0%}.\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m pipelines.predictor", description=__doc__)
    parser.add_argument(
        "--runs", type=Path, default=RUNS_FILE, help="the raw runs; what it lacks is measured"
    )
    print(report(complete(parser.parse_args().runs, GROUPS)), end="")
