"""Where the proof of Theorem 4.3 loses its orders of magnitude."""

import pandas as pd
import xarray as xr

from sweep.analysis import proof_trajectory
from sweep.analysis.inference import Interval
from sweep.figures.captions import caption
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading
from sweep.figures.marks import band, level, on_scale, side_note
from sweep.figures.power_laws import LEAST_FOR_BAND
from sweep.figures.replays import Training, last_step_words, most_seeds
from sweep.figures.scales import drawable, grid_x, log_y
from sweep.figures.style import BLUE, GREEN, INK, MARKERS, ORANGE, PALE, PURPLE, RED, styled
from sweep.figures.view import table
from sweep.wording.numbers import label

#: The steps of the proof that limit a quantity from above: (quantity, limit) and the name.
STEPS = {
    ("weight_movement", "radius"): "Movement / radius of Proposition 4.2",
    ("weight_movement", "bound"): "Movement / bound of Lemma 3.6",
    ("distance_g", "bound"): r"Initial error of $\mathcal{G}$ / bound of Lemma 3.16",
    ("drift_g", "bound"): r"Drift of $\mathcal{G}$ / bound of Lemma 3.19",
    ("drift_h", "bound"): r"Drift of $\mathcal{H}$ / bound of Lemma 3.19",
}

LEVELS = {"quantile_10": 0.1, "median": 0.5, "quantile_90": 0.9}


@styled
def plot_proof(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    replays: int | None = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """Measured movement and drift as multiples of what the proof allows, against the width.

    Parameters
    ----------
    cube
        A cube, or a selection of one, with one dataset.
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    replays
        As for `write_figures`.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    training = Training.of(cube, confidence, interval, replays)
    view = training.view.one_epsilon()
    view.needs_theorem()
    view.needs("width", "widths")
    (runs, which), [epsilon] = training.stable_runs(), view.labels("epsilon")
    measured = proof_trajectory(
        runs.cube.sel(epsilon=[epsilon]), [*LEVELS.values()], **view.intervals
    )
    peaks = measured.estimate.max("probe")
    largest = measured[["bound", "radius"]].assign(
        {name: peaks.sel(quantile=share, drop=True) for name, share in LEVELS.items()}
    )
    has_bands = most_seeds(runs.cube) >= LEAST_FOR_BAND
    parts = {}
    for (quantity, limit), name in STEPS.items():
        rows = table(largest.sel(quantity=[quantity]))
        lemma = largest.lemma.sel(quantity=quantity).item()
        rows["result"] = "Proposition 4.2" if limit == "radius" else lemma
        rows["limit"], rows["ratio"] = rows[limit], rows["median"] / rows[limit]
        if drawable(rows.ratio).size:
            parts[name] = rows
    if not parts:
        raise Unsupported("Too many runs ended in an error.")
    numbers = pd.concat(parts.values()).drop(columns=["bound", "radius"])

    [ax] = panels(ax, taller=0.45)
    grid_x(ax, numbers.width)
    log_y(ax, [0.1, *numbers.ratio], "Measured / allowed by the proof")
    looks = zip(parts.items(), (RED, ORANGE, BLUE, GREEN, PURPLE), MARKERS, strict=False)
    for (name, rows), colour, marker in looks:
        ax.plot(rows.width, on_scale(ax, rows.ratio), color=colour, marker=marker, label=name)
        if has_bands:
            band(
                ax, rows.width, rows.quantile_10 / rows.limit, rows.quantile_90 / rows.limit, colour
            )
    level(ax, 1, color=INK)
    ax.axhspan(ax.get_ylim()[0], 1, color=PALE, linewidth=0, zorder=0)
    side_note(ax, ax.get_ylim()[0] ** 0.5, "Within\nthe limit")
    heading(ax, f"{view.title}, ε = {label(epsilon)}", columns=1)
    text = caption(
        view,
        "Each quantity that the proof of Theorem 4.3 limits, as a multiple of the limit that the",
        "named result sets: the largest movement of a neuron’s weights, the distance of the Gram",
        "matrix G from its infinite-width limit at the start, and the drift of the Gram matrices.",
        f"A marker is the largest median over training, up to {last_step_words(runs)}.",
        "Bands run from the 10% to the 90% quantile." if has_bands else "",
        which,
        "A limit is promised only under its result’s hypotheses, so a value above 1 contradicts",
        "nothing: it shows a demand of the proof that these runs do not meet.",
        intervals=False,
    )
    return Drawing([ax], numbers, text)
