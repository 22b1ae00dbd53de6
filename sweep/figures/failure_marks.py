"""Failure curves: counted where seeds fail, and continued by splitting where they no longer do."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.markers import CARETDOWN

from sweep.analysis import rare_failure
from sweep.analysis.rare import has_estimates
from sweep.figures.legends import plain
from sweep.figures.marks import dodged, inside, off_the_axis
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
    """What the axis must show of each row: its estimate, or its upper bound."""
    return curves.estimate.mask(curves.only_upper_bound, curves.upper)


def draw_curves(ax: Axes, curves: pd.DataFrame, linestyle: str = "-") -> None:
    """One curve for each dataset, which the legend names if there are several."""
    datasets = curves.groupby("dataset", sort=False)
    for place, (name, rows) in enumerate(datasets):
        colour, marker = COLOURS[place], MARKERS[place]
        is_log = ax.get_xscale() == "log"
        x = dodged(rows.width, place, len(datasets), ax) if is_log else rows.width.to_numpy()
        bound, split = rows.only_upper_bound.to_numpy(), (rows.method == "splitting").to_numpy()
        ax.vlines(x, inside(ax, rows.lower), inside(ax, rows.upper), colour, linewidth=0.7)
        for cut in x[_is_cut(ax, rows).to_numpy()]:
            ax.plot(cut, ax.get_ylim()[0], marker=CARETDOWN, color=colour, ms=3, clip_on=False)
        ax.plot(x, rows.estimate.mask(bound), color=colour, linestyle=linestyle)
        for chosen, face in (~bound & ~split, colour), (~bound & split, "white"):
            ax.plot(x[chosen], rows.estimate[chosen], marker, color=colour, mfc=face)
        # At the height of its upper bound, a width with no failure would look like a rise.
        off_the_axis(ax, x[bound], "below", colour)
        if len(datasets) > 1:
            ax.plot([], [], marker + linestyle, color=colour, label=plain(str(name)))


def _is_cut(ax: Axes, rows: pd.DataFrame) -> pd.Series:
    """Whether an estimate's interval goes on below the axis."""
    return (rows.lower < ax.get_ylim()[0]) & ~rows.only_upper_bound


def name_marks(ax: Axes, curves: pd.DataFrame) -> None:
    """Put the kinds of marker that `draw_curves` has used into the legend."""
    alone = curves.dataset.nunique() == 1
    methods, colour = set(curves.method[~curves.only_upper_bound]), BLUE if alone else GREY
    if alone and "seeds" in methods:
        ax.plot([], [], "o", color=colour, label="Share of runs")
    if "splitting" in methods:
        ax.plot([], [], "o", color=colour, mfc="white", label="By splitting")
    if len(bounds := curves[curves.only_upper_bound]):
        name = "None failed" if set(bounds.method) == {"seeds"} else "Only an upper bound"
        ax.plot([], [], "v", color=colour, mfc="white", label=name)


def about_curves(ax: Axes, curves: pd.DataFrame) -> str:
    """The caption's words for those marks."""
    methods = set(curves.method[~curves.only_upper_bound])
    sentences = {
        "Filled markers are shares of the runs.": len(methods) > 1,
        "Open markers are estimates by splitting.": "splitting" in methods,
        "Vertical bars are intervals, each for its own width.": True,
        "One that ends in an arrow goes on below the axis.": _is_cut(ax, curves).any(),
        "A bar over an open triangle is only an upper bound.": curves.only_upper_bound.any(),
        "Datasets are shifted sideways a little, to keep them apart.": (
            curves.dataset.nunique() > 1 and ax.get_xscale() == "log"
        ),
        NOT_CERTIFIED: (curves.method == "splitting").any(),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
