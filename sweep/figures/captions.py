"""The sentences that captions share. Each is empty where a figure lacks what it explains."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sweep.analysis.failure import inferred_failures
from sweep.cube.selection import is_searched
from sweep.figures.setup_words import data_words, network_words, span
from sweep.figures.view import View, table
from sweep.tables.results import percent, rate_in_words
from sweep.wording.numbers import power_of_ten
from sweep.wording.success import fit_in_words, method_in_words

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
        f"Data: {data_words(view)}; step size η = {span(etas)}{unit};",
        f"the study has {seeds} at each width{', chosen by a search' * searched}.",
        "Some runs are still pending." if view.is_unfinished else "",
        network_words(view),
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


def about_verdicts(view: View, smallest: pd.DataFrame) -> str:
    """How "for all steps" is decided, and how many of the failures are only inferred.

    They are also counted at the widths that `smallest`, a table of `smallest_width`, estimates.
    """
    cells = table(view.failure)
    if view.options.is_fit:
        return about_undecided(cells)
    sentences = ["It holds for all steps by a certificate or, as an estimate, by its final rate."]
    if {"stop_reason", "first_violation"} <= set(view.cube.variables):
        cells = table(view.failure.assign(inferred=inferred_failures(view.cube, view.rate)))
        estimated = smallest[["dataset", "eta", "estimate"]].rename(columns={"estimate": "width"})
        there = cells.astype({"width": float}).merge(estimated.drop_duplicates())
        if inferred := int(cells.inferred.sum()):
            part = f"{there.inferred.sum():,} of {there.failures.sum():,}"
            sentences.append(
                f"Of {cells.failures.sum():,} failures, {'up to ' * (view.rate != 1)}{inferred:,} "
                f"{'is' if inferred == 1 else 'are'} inferred from that rate, with no crossing seen"
                + (f" ({part} at the smallest widths)." if there.inferred.any() else ".")
            )
    return " ".join(filter(None, [*sentences, about_undecided(cells)]))


def theorem_step(view: View) -> float:
    """The log10 of the largest η that Theorem 4.3 allows for any dataset and ε of the view."""
    return float(table(view.cube[["log10_eta_max"]].sel(result="theorem_4_3")).log10_eta_max.max())


def about_theorem_step(view: View) -> str:
    """The theorem's own step size, and whether the runs keep to it."""
    if not np.isfinite(largest := theorem_step(view)):
        return ""
    steps = view.cube[["log10_eta_max", "eta_absolute"]].sel(result="theorem_4_3")
    rows = table(steps).dropna(subset=["log10_eta_max", "eta_absolute"])
    beyond = np.log10(rows.eta_absolute) > rows.log10_eta_max + 1e-9
    which = "these runs" if beyond.all() else "all of these runs"
    ending = f", so it does not cover {which}." if beyond.any() else ", and these runs keep to it."
    return f"Theorem 4.3 allows a step size of at most {power_of_ten(largest)}{ending}"


def about_undecided(cells: pd.DataFrame) -> str:
    """How the undecided runs of these rows of a `failure_probability` count."""
    if not (undecided := int(cells.undecided.sum())):
        return ""
    return (
        f"Undecided runs ({undecided:,} of {int(cells.runs.sum()):,}), shown neither to hold nor "
        "to fail, count as failing, except in lower bounds."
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


def about_chosen_widths(shown: View, whole: View) -> str:
    """How `View.some_widths` chose, if it left any out."""
    count = len(whole.measured("width"))
    is_all = len(shown.labels("width")) == count
    return "" if is_all else f"The widths are spread evenly over the {count} that were run."


def about_reach(cells: pd.DataFrame) -> str:
    """How far the intervals reach, where they are not drawn."""
    reach = np.fmax(cells.upper - cells.estimate, cells.estimate - cells.lower).max()
    return f"Each value’s own interval reaches up to {100 * reach:.0f} percentage points from it."


def joined(parts: Sequence[str]) -> str:
    """
    >>> joined(["a"]), joined(["a", "b"]), joined(["a", "b", "c"])
    ('a', 'a and b', 'a, b and c')
    """
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
