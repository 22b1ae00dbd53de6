"""Cube in, figure out. The statistics are those of `sweep.analysis`: figures only draw them.

Each function takes a cube or a selection of one, and `ax=`, and returns a `Drawing`. A figure of
one η or one ε takes the middle one, so select to choose another.
"""

from sweep.figures.drawing import Drawing, Unsupported
from sweep.figures.draws import plot_draws
from sweep.figures.estimates import plot_laws
from sweep.figures.failure_curves import plot_failure, plot_horizon
from sweep.figures.lazy_training import plot_gram, plot_movement, plot_training
from sweep.figures.loss import plot_loss
from sweep.figures.phase import plot_phase
from sweep.figures.proof_slack import plot_events, plot_proof
from sweep.figures.rate import plot_rate
from sweep.figures.smallest_widths import plot_scaling, plot_threshold
from sweep.figures.style import STYLE
from sweep.figures.writing import Written, write_figures

__all__ = [
    "STYLE",
    "Drawing",
    "Unsupported",
    "Written",
    "plot_draws",
    "plot_events",
    "plot_failure",
    "plot_gram",
    "plot_horizon",
    "plot_laws",
    "plot_loss",
    "plot_movement",
    "plot_phase",
    "plot_proof",
    "plot_rate",
    "plot_scaling",
    "plot_threshold",
    "plot_training",
    "write_figures",
]
