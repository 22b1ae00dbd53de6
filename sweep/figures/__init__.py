"""Cube in, figure out. The statistics are those of `sweep.analysis`: figures only draw them.

Each function takes a cube or a selection of one, and `ax=`, and returns a `Drawing`. A figure of
one η or one ε takes the middle one, so select to choose another.
"""

from sweep.figures.anatomy import plot_anatomy
from sweep.figures.drawing import Drawing, Unsupported
from sweep.figures.draws import plot_draws
from sweep.figures.estimates import plot_laws
from sweep.figures.events import plot_events
from sweep.figures.failure_curves import plot_failure
from sweep.figures.fitting import plot_fitting
from sweep.figures.gram import plot_gram
from sweep.figures.horizon import plot_horizon
from sweep.figures.loss import plot_loss
from sweep.figures.movement import plot_movement, plot_training
from sweep.figures.phase import plot_phase
from sweep.figures.predictor import plot_predictor
from sweep.figures.proof import plot_proof
from sweep.figures.rare import plot_rare
from sweep.figures.rate import plot_rate
from sweep.figures.scaling import plot_scaling
from sweep.figures.style import STYLE
from sweep.figures.threshold import plot_threshold
from sweep.figures.writing import Written, write_figures

__all__ = [
    "STYLE",
    "Drawing",
    "Unsupported",
    "Written",
    "plot_anatomy",
    "plot_draws",
    "plot_events",
    "plot_failure",
    "plot_fitting",
    "plot_gram",
    "plot_horizon",
    "plot_laws",
    "plot_loss",
    "plot_movement",
    "plot_phase",
    "plot_predictor",
    "plot_proof",
    "plot_rare",
    "plot_rate",
    "plot_scaling",
    "plot_threshold",
    "plot_training",
    "write_figures",
]
