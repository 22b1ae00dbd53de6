"""Measure the width from which gradient descent on a ReLU network converges linearly.

Each public name is imported on first use, so the command line and Dask's workers load only
what they need.
"""

from importlib import import_module
from typing import Any

from sweep import _accessor_hook

_accessor_hook.install()

_HOMES = {
    "InputError": "sweep.errors",
    "SweepError": "sweep.errors",
    "Setting": "sweep.core.setting",
    "StopReason": "sweep.core.verdict",
    "Verdict": "sweep.core.verdict",
    "train": "sweep.core.train",
    "theorem_bounds": "sweep.theory.bounds",
    "Spec": "sweep.spec",
    "load_spec": "sweep.spec",
    "merge": "sweep.cube",
    "open_cube": "sweep.cube",
    "failure_probability": "sweep.analysis",
    "smallest_width": "sweep.analysis",
    "largest_eta": "sweep.analysis",
    "smoothed_failure": "sweep.analysis",
    "failure_by_step": "sweep.analysis",
    "failed_seeds": "sweep.analysis",
    "rate_quantiles": "sweep.analysis",
    "violation_quantiles": "sweep.analysis",
    "loss_quantiles": "sweep.analysis",
    "diagnostic_quantiles": "sweep.analysis",
    "scaling_exponents": "sweep.analysis",
    "width_slopes": "sweep.analysis",
    "event_frequencies": "sweep.analysis",
    "proof_trajectory": "sweep.analysis",
    "plan": "sweep.engine.forecast",
    "replay": "sweep.engine.replaying",
    "run": "sweep.engine.running",
    "search": "sweep.engine.searching",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sweep' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
