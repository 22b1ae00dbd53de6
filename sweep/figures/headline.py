"""A study's answer in one sentence, at the η and the ε that its figures show."""

import math
import re
from typing import Any

import pandas as pd

from sweep.cube.draws import families_of, shown_singly
from sweep.figures.captions import joined
from sweep.figures.view import View
from sweep.tables.draws import quantile_table
from sweep.tables.results import (
    bracket_in_words,
    percent,
    result_for,
    success_in_words,
    threshold_table,
)
from sweep.wording.numbers import label, power_of_ten

#: Of more datasets or families than this, the sentence has the easiest and the hardest.
MOST_NAMED = 4
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def headline(view: View) -> str:
    view = view.one_eta().one_epsilon()
    rows, [eta], [epsilon] = _rows(view), view.labels("eta"), view.labels("epsilon")
    rows = rows.sort_values("estimate", kind="stable")
    rows["is_narrowest"] = rows.estimate == min(view.labels("width"))
    known = rows.dropna(subset="estimate")
    if len(rows) <= MOST_NAMED:
        needs = joined([*map(_need, rows.itertuples())])
    elif known.empty:
        needs = f"widths that the seeds are too few to tell, on {len(rows)} datasets"
    else:
        easiest, hardest = map(_need, known.iloc[[0, -1]].itertuples())
        needs = f"between {easiest} and {hardest}, of the {len(known)} datasets with an answer"
    if len(rows) == 1:
        bracket = bracket_in_words(rows.above.item(), rows.upper.item())
        level = percent(view.intervals["confidence"])
        needs += (
            f" (no {level} bound yet)" if bracket == "unknown" else f" ({level} bracket: {bracket})"
        )
    unit = " times the stability limit" if view.relative_eta else ""
    return (
        f"To {success_in_words(view.cube, view.rate)}, except with probability at most "
        f"{label(epsilon)}, gradient descent at η = {label(eta)}{unit} needs {needs}"
        f"{_demand(view, rows.log10_theorem_width.dropna())}."
        + " Some runs are still pending."
        * view.is_unfinished
    )


def _rows(view: View) -> pd.DataFrame:
    """The smallest width of each lone dataset, and the median of each family's."""
    families = {name: draws for name, draws in families_of(view.cube).items() if len(draws) > 1}
    drawn = [name for draws in families.values() for name in draws]
    parts = []
    if families:
        cube = view.keep(dataset=drawn).cube
        medians = quantile_table(cube, 0.5, view.rate, **view.intervals)
        parts.append(medians.assign(subject="half of the draws of " + medians.family.astype(str)))
    if alone := [name for name in shown_singly(view.cube) if name not in drawn]:
        cube = view.keep(dataset=alone).cube
        parts.append(threshold_table(cube, view.rate, **view.intervals).assign(subject=alone))
    return pd.concat(parts)


def _need(row: Any) -> str:
    if math.isnan(row.estimate):
        return f"a width that the seeds are too few to tell on {row.subject}"
    if math.isinf(row.estimate):
        return f"more than the widths tried on {row.subject}"
    return f"a width of {row.estimate:.0f}{' or less' * row.is_narrowest} on {row.subject}"


def _demand(view: View, log10_widths: pd.Series) -> str:
    if log10_widths.empty:
        return ""
    least, most = (typeset(power_of_ten(end)) for end in (log10_widths.min(), log10_widths.max()))
    widths = least if least == most else f"{least} to {most}"
    return f", where the {result_for(view.rate).split('_')[0]} asks for {widths}"


def typeset(words: str) -> str:
    r"""A number in exponent notation as it is printed, or other words as they are.

    >>> [typeset(words).replace("\xa0", " ") for words in ("8.4e22", "1e-5", "-", "inf", "above 4")]
    ['8.4 × 10²²', '10⁻⁵', '–', '∞', 'above 4']
    """
    if not (match := re.fullmatch(r"([\d.]+)e(-?\d+)", words)):
        return {"-": "–", "inf": "∞"}.get(words, words)
    digits, exponent = match.groups()
    return f"{digits}\xa0×\xa0" * (digits != "1") + "10" + exponent.translate(SUPERSCRIPTS)
