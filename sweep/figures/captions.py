"""The sentences that captions share. Each is empty where a figure lacks what it explains."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sweep.cube import read_setting
from sweep.cube.draws import families_of, has_redrawn
from sweep.cube.selection import is_searched
from sweep.figures.view import View, table
from sweep.tables.results import percent, rate_in_words
from sweep.wording.numbers import label
from sweep.wording.success import fit_in_words, method_in_words

#: Of more datasets or families than this, a caption gives only the range of sizes.
MOST_NAMED = 3
KINDS_OF_INTERVAL = {
    "anytime": "Intervals are {} confidence sequences.",
    "fixed": "Intervals are at {} confidence, for a number of seeds chosen beforehand.",
}


def caption(view: View, *sentences: str, intervals: bool = True) -> str:
    """The sentences, then the data, the seeds, the network and, with `intervals`, their level."""
    runs, etas = view.failure.runs, view.labels("eta")
    runs = runs.where(runs > 0)
    unit = " times the stability limit" if view.relative_eta else ""
    searched = is_searched(view.cube)
    confidence, kind = view.intervals["confidence"], KINDS_OF_INTERVAL[view.intervals["interval"]]
    seeds = "1 seed" if runs.max() == 1 else f"{span([runs.min().item(), runs.max().item()])} seeds"
    facts = [
        f"Data: {_data(view)}; step size η = {span(etas)}{unit};",
        f"the study has {seeds} at each width{', chosen by a search' * searched}.",
        "Some runs are still pending." if view.is_unfinished else "",
        _network(view),
        method_in_words(view.options),
        kind.format(percent(confidence)) if intervals else "",
    ]
    return " ".join(filter(None, [*sentences, *facts]))


def what_fails(view: View) -> str:
    """The meaning of a failure, for a reader who has only this figure."""
    if view.options.is_fit:
        return f"A run fails if it does not {fit_in_words(view.options)}."
    return (
        "A run fails if its loss ever rises above the envelope, which decays geometrically at "
        f"{rate_in_words(view.rate)}."
    )


def about_undecided(cells: pd.DataFrame) -> str:
    """How the undecided runs of these rows of a `failure_probability` count."""
    if not (undecided := int(cells.undecided.sum())):
        return ""
    return (
        f"Undecided runs ({undecided:,} of {int(cells.runs.sum()):,}) count as failing, except in "
        "lower bounds."
    )


def about_brackets(rows: pd.DataFrame) -> str:
    """How to read the ends of the `width_brackets` of these rows."""
    is_open = (rows.above == 0) | np.isinf(rows.upper)
    ends = {
        "an open circle is a width shown to fail too often": (rows.above > 0).any(),
        "a stroke is the first width certified to suffice": np.isfinite(rows.upper).any(),
        "an arrowhead is an end that these runs leave open": is_open.any(),
    }
    return f"On a bracket, {joined([words for words, drawn in ends.items() if drawn])}."


def about_reach(cells: pd.DataFrame) -> str:
    """How far the intervals reach, where they are not drawn."""
    reach = np.fmax(cells.upper - cells.estimate, cells.estimate - cells.lower).max()
    return f"The confidence bounds lie within {100 * reach:.0f} percentage points of each value."


def joined(parts: Sequence[str]) -> str:
    """
    >>> joined(["a"]), joined(["a", "b"]), joined(["a", "b", "c"])
    ('a', 'a and b', 'a, b and c')
    """
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def span(values: Sequence[float]) -> str:
    """
    >>> span([4, 4]), span([0.3, 0.1, 0.6])
    ('4', '0.1 to 0.6')
    """
    return " to ".join(dict.fromkeys([label(min(values)), label(max(values))]))


def _data(view: View) -> str:
    rows = table(view.cube[["samples", "dim"]]).set_index("dataset")
    groups = {name: draws for name, draws in families_of(view.cube).items() if len(draws) > 1}
    drawn = {name for draws in groups.values() for name in draws}
    groups |= {name: [name] for name in rows.index if name not in drawn}

    def size(names: list[str]) -> str:
        samples, dims = (span(rows[column][names].tolist()) for column in ("samples", "dim"))
        return f"m = {samples} samples in {dims} dimensions"

    if len(groups) > MOST_NAMED:
        return f"{len(rows)} datasets ({size(list(rows.index))})"

    def about(name: str, names: list[str]) -> str:
        if len(names) > 1:
            return f"{name} ({len(names)} random draws of {size(names)})"
        part = view.keep(dataset=names).cube
        return f"{name} ({size(names)}{'; each seed draws its own data' * has_redrawn(part)})"

    return ", ".join(about(*group) for group in groups.items())


def _network(view: View) -> str:
    setting = read_setting(view.cube)
    changes = {
        "no biases": not setting.biases,
        "output weights of equal size and random sign": setting.output_weights == "sign",
        "output weights of equal size and balanced signs": setting.output_weights == "balanced",
        f"hidden weights scaled by {label(setting.hidden_scale)}": setting.hidden_scale != 1,
        f"output weights scaled by {label(setting.output_scale)}": setting.output_scale != 1,
    }
    made = [change for change, is_made in changes.items() if is_made]
    return f"Network: {', '.join(made)}; Theorem 4.3 does not cover it." if made else ""
