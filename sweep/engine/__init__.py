"""Missing cells → batches → Dask → cube.

Workers import this package too, so each name is loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sweep.engine.forecast import Forecast, plan
    from sweep.engine.replaying import Replay, replay
    from sweep.engine.running import run
    from sweep.engine.searching import search

__all__ = ["Forecast", "Replay", "plan", "replay", "run", "search"]

_HOMES = {
    "Forecast": "forecast",
    "plan": "forecast",
    "Replay": "replaying",
    "replay": "replaying",
    "run": "running",
    "search": "searching",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
