"""The smallest widths that a study's data predict, for its plan."""

from collections.abc import Iterator

import numpy as np

from sweep.datasets import TrainingData
from sweep.datasets.diagnosis import MOST_SAMPLES, diagnose
from sweep.datasets.difficulty import difficulty_of
from sweep.engine.loading import LoadedSpec
from sweep.wording.causes import causes_in_words, width_in_words
from sweep.wording.numbers import counted, listing
from sweep.wording.rows import RowNames

#: The prediction was fitted to, and is accurate for, data of up to this many samples.
MOST_FITTED_SAMPLES = 48
#: The notes speak of this many datasets or families, those with the largest predictions.
MOST_NOTED = 6

Predictions = dict[str, tuple[float, ...]]


def predicted_widths(study: LoadedSpec) -> Predictions:
    """The smallest width for ε = 0.1 of each dataset, or of the draws of each family.

    A study of fits gets none, and nor do data too large for the prediction to mean anything.
    """
    if study.spec.options.is_fit:
        return {}
    return {
        name: tuple(difficulty_of(problem).predicted_width for problem in problems)
        for name, problems in study.examples.items()
        if problems and problems[0].samples <= MOST_SAMPLES
    }


def about_predictions(study: LoadedSpec, predicted: Predictions) -> Iterator[str]:
    """The predictions, and the likely cause of any that lies beyond the grid."""
    if not predicted:
        return
    hardest = sorted(predicted, key=lambda name: -np.median(predicted[name]))[:MOST_NOTED]
    noted = [name for name in predicted if name in hardest]
    entries = [f"{_summary(predicted[name])} for {name!r}" for name in noted]
    if others := len(predicted) - len(noted):
        entries.append(f"no more for {counted(others, 'other dataset')}")
    yield (
        f"Predicted smallest width at ε = 0.1, rate 1 and a stable η: {'; '.join(entries)}. "
        + _accuracy(study, noted)
    )

    widest = study.spec.grid.width[-1]
    if not (beyond := [name for name in noted if np.median(predicted[name]) > widest]):
        return
    yield f"The widest width, {widest}, may be too narrow for {listing([*map(repr, beyond)])}."
    for data in study.datasets:
        if data.name in beyond and isinstance(data, TrainingData):
            found = diagnose(study.examples[data.name][0])
            if found.remedied < found.predicted:
                causes = causes_in_words(found, RowNames(data.rows.tolist()))
                yield f"Dataset {data.name!r}: {' '.join(causes)}"


def _summary(widths: tuple[float, ...]) -> str:
    if len(widths) == 1:
        return width_in_words(widths[0])
    median, high = map(width_in_words, np.quantile(widths, [0.5, 0.9]))
    return f"{median} for half the draws and {high} for 90%,"


def _accuracy(study: LoadedSpec, names: list[str]) -> str:
    if not study.spec.setting.is_papers:
        return "For a network other than the paper's, that is only a rough guide."
    if any(study.examples[name][0].samples > MOST_FITTED_SAMPLES for name in names):
        return f"Above {MOST_FITTED_SAMPLES} samples it is only a rough guide, often too high."
    return "About nine predictions in ten are within a factor of 2."
