"""What makes a dataset hard, and what to do about it. `sweep.datasets.diagnosis` finds it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sweep.wording.numbers import rounded
from sweep.wording.rows import RowNames

#: The prediction was fitted to smallest widths up to this.
WIDEST_PREDICTED = 16_384
LARGE_LABELS = (
    "the labels are large, with a root mean square of {size}. Set standardize_labels = true."
)


class Pair(NamedTuple):
    """Two samples, by their positions."""

    first: int
    second: int
    cosine: float  #: of the angle between their inputs
    label_gap: float


class RawInputs(NamedTuple):
    """Inputs that all point alike, or whose norms are far from 1."""

    mean_cosine: float
    norm_min: float
    norm_max: float


@dataclass(frozen=True)
class Diagnosis:
    """The causes whose remedies lower the predicted width, in the order of their trial."""

    predicted: float  #: the smallest width of the data as they are
    remedied: float  #: and after all the remedies
    raw_inputs: RawInputs | None
    label_size: float | None  #: their root mean square, if standardizing them helps
    close_pairs: tuple[Pair, ...]  #: the remedy drops the `second` of each

    @property
    def saving(self) -> float:
        return self.predicted / self.remedied


def causes_in_words(found: Diagnosis, names: RowNames) -> Iterator[str]:
    """A note for each cause, then one on what the remedies should gain."""
    causes = []
    if inputs := found.raw_inputs:
        causes.append(
            f"the inputs have a mean cosine of {inputs.mean_cosine:.2f} to each other, and norms "
            f"from {rounded(inputs.norm_min, 2)} to {rounded(inputs.norm_max, 2)}. Set "
            'preprocess = ["standardize", "unit"].'
        )
    if found.label_size:
        causes.append(LARGE_LABELS.format(size=rounded(found.label_size, 3)))
    if found.close_pairs:
        causes.append(about_close_pairs(found.close_pairs, names))
    for place, cause in enumerate(causes):
        yield f"{'Further' if place else 'Likely'} cause: {cause}"
    before, after = about_prediction(found.predicted), width_in_words(found.remedied)
    changes = "these changes" if len(causes) > 1 else "that change"
    yield f"The data predict {before}, and {after} after {changes}."


def about_close_pairs(pairs: tuple[Pair, ...], names: RowNames) -> str:
    """The pairs and their remedy, starting in lower case."""
    facts = "; ".join(about_pair(pair, names) for pair in pairs)
    remedy = f"Remove {names.of(pair.second for pair in pairs)}"
    return f"{facts}. {remedy}, if your question allows it. {names.caveat}".strip()


def about_pair(pair: Pair, names: RowNames) -> str:
    """
    >>> about_pair(Pair(0, 1, 0.99962, 2.4214), RowNames([9, 15]))
    'rows 9 and 15 are close (cosine 0.9996), with labels 2.42 apart'
    """
    digits = max(math.ceil(-math.log10(max(1 - pair.cosine, 1e-15))), 2)
    gap = f"labels {rounded(pair.label_gap, 3)} apart" if pair.label_gap else "equal labels"
    return f"{names.of(pair[:2])} are close (cosine {pair.cosine:.{digits}f}), with {gap}"


def about_prediction(width: float) -> str:
    return f"a smallest width of {width_in_words(width)} at ε = 0.1 and rate 1"


def width_in_words(predicted: float) -> str:
    """
    >>> width_in_words(1234.5), width_in_words(1e9)
    ('about 1200', 'over 16000')
    """
    if predicted > WIDEST_PREDICTED:
        return f"over {rounded(WIDEST_PREDICTED, 2)}"
    return f"about {rounded(predicted, 2)}"
