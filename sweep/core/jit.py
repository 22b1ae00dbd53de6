"""The one way in which the innermost loops are compiled."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numba

# Compiled products call SciPy's BLAS. Loading it now lets a thread limit reach it.
import scipy.linalg.cython_blas  # noqa: F401

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_EDITION = hashlib.sha256(_SOURCES).hexdigest()[:8]


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile `function` on first use, and keep the machine code on disk."""
    # Numba misses edits to a callee in another file, so the cache entry names all of the core.
    function.__qualname__ += f"_{_EDITION}"
    # Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    dispatcher: Any = numba.njit(
        nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"}
    )(function)
    # There is no cache with the JIT off, or where not even the home folder is writable.
    with suppress(AttributeError, RuntimeError):
        dispatcher.enable_caching()
    return dispatcher
