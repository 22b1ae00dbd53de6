"""Measure the width from which gradient descent on a ReLU network converges linearly.

The public names are listed in `__init__.pyi`. Each is imported on first use, so the command line
and Dask's workers load only what they need.
"""

import lazy_loader
import wrapt

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _accessor(cube):
    """The analyses of sweep, as methods of this cube."""
    from sweep.analysis.accessor import Accessor

    return Accessor(cube)


# Importing xarray here would add half to the memory of every worker, and workers never use it.
@wrapt.when_imported("xarray")
def _register_accessor(xarray):
    if not hasattr(xarray.Dataset, "sweep"):
        xarray.register_dataset_accessor("sweep")(_accessor)
