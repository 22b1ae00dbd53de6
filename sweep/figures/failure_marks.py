"""Failure curves: counted where seeds fail, and continued by splitting where they no longer do."""

import pandas as pd
from matplotlib.axes import Axes

from sweep.analysis import rare_failure
from sweep.analysis.rare import has_estimates
from sweep.figures.legends import plain
from sweep.figures.marks import dodged, inside
from sweep.figures.style import BLUE, COLOURS, GREY, MARKERS
from sweep.figures.view import View, table
from sweep.wording.estimates import NOT_CERTIFIED


def curve_rows(view: View) -> pd.DataFrame:
    """Each cell that has runs, by the `method` that says more. Some give only an upper bound."""
    keys = ["dataset", "width", "eta"]
    counted = table(view.failure.drop_vars("uncounted")).query("runs > 0").assign(method="seeds")
    rows = counted
    if has_estimates(view.cube, view.rate):
        split = table(rare_failure(view.cube, view.rate)).query("method == 'splitting'")
        rows = pd.concat([counted, split.drop(columns="status")]).drop_duplicates(keys, keep="last")
        rows = table(view.failure)[keys].merge(rows)
    is_bound = (rows.estimate == 0) | ((rows.method == "splitting") & (rows.lower == 0))
    return rows.assign(only_upper_bound=is_bound)


def heights_of(curves: pd.DataFrame) -> pd.Series:
    """Where the markers lie."""
    return curves.estimate.mask(curves.only_upper_bound, curves.upper)


def draw_curves(ax: Axes, curves: pd.DataFrame, linestyle: str = "-") -> None:
    """One curve for each dataset, which the legend names if there are several."""
    datasets = curves.groupby("dataset", sort=False)
    for place, (name, rows) in enumerate(datasets):
        colour, marker = COLOURS[place], MARKERS[place]
        is_log = ax.get_xscale() == "log"
        x = dodged(rows.width, place, len(datasets), ax) if is_log else rows.width.to_numpy()
        bound, split = rows.only_upper_bound.to_numpy(), (rows.method == "splitting").to_numpy()
        bars = ax.vlines(x, inside(ax, rows.lower), inside(ax, rows.upper), colour, linewidth=0.7)
        bars.set_alpha(1 - 0.65 * bound)
        ax.plot(x, rows.estimate.mask(bound), color=colour, linestyle=linestyle)
        for chosen, face in (~bound & ~split, colour), (~bound & split, "white"):
            ax.plot(x[chosen], rows.estimate[chosen], marker, color=colour, mfc=face)
        ax.plot(x[bound], rows.upper[bound], "v", color=colour, mfc="white")
        if len(datasets) > 1:
            ax.plot([], [], marker + linestyle, color=colour, label=plain(str(name)))


def name_marks(ax: Axes, curves: pd.DataFrame) -> None:
    """Put the kinds of marker that `draw_curves` has used into the legend."""
    alone = curves.dataset.nunique() == 1
    methods, colour = set(curves.method[~curves.only_upper_bound]), BLUE if alone else GREY
    if alone and "seeds" in methods:
        ax.plot([], [], "o", color=colour, label="Share of runs")
    if "splitting" in methods:
        ax.plot([], [], "o", color=colour, mfc="white", label="By splitting")
    if len(bounds := curves[curves.only_upper_bound]):
        name = "None failed: upper bound" if set(bounds.method) == {"seeds"} else "Upper bound"
        ax.plot([], [], "v", color=colour, mfc="white", label=name)


def about_curves(curves: pd.DataFrame) -> str:
    """The caption's words for those marks."""
    methods = set(curves.method[~curves.only_upper_bound])
    sentences = {
        "Filled markers are shares of the runs.": len(methods) > 1,
        "Open markers are estimates by splitting.": "splitting" in methods,
        "A triangle is an upper bound, where no failure was seen.": curves.only_upper_bound.any(),
        "Vertical bars are intervals.": True,
        NOT_CERTIFIED: (curves.method == "splitting").any(),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
