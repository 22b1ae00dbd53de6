"""How the innermost loops are compiled, and the few that all the others use."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np

# Compiled products call SciPy's BLAS. Loading it now lets a thread limit reach it.
import scipy.linalg.cython_blas  # noqa: F401

from sweep.core.arrays import Floats
from sweep.core.code_cache import CodeCache

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_EDITION = hashlib.sha256(_SOURCES).hexdigest()[:8]


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile `function` on first use, and keep the machine code on disk."""
    return _compile(function, liberties=set())


def compiled_sums(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Like `compiled`, but sums may be reordered so that they vectorise.

    A loop that stores falls back to a scalar copy when its arrays lie close together, and the
    copy would round differently. So such a loop may store only in an array from `set_apart`.
    """
    return _compile(function, liberties={"reassoc", "contract"})


def compiled_without_allocation(
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Like `compiled`, for a function that neither makes nor returns an array.

    Numba then counts no references to its arguments, which can cost more than a short loop does.
    """
    return _compile(function, liberties=set(), counts_references=False)


def _compile(
    function: Callable[..., Any], liberties: set[str], counts_references: bool = True
) -> Any:
    # Numba misses edits to a callee in another file, so the cache entry names all of the core.
    function.__qualname__ += f"_{_EDITION}"
    options: dict[str, Any] = {"fastmath": liberties | {"nsz"}, "_nrt": counts_references}
    decorate = numba.njit(nogil=True, error_model="numpy", **options)
    dispatcher: Any = decorate(function)
    with suppress(RuntimeError):  # There is no cache where not even the home folder is writable.
        dispatcher._cache = CodeCache(function)
    return dispatcher


@compiled
def set_apart(size: int) -> Floats:
    """Zeros that lie farther from any other array than the widest unrolled vector loop reaches."""
    return np.zeros(size + 128)[64:-64]


@compiled_sums
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@compiled
def accumulate(total: Floats, change: Floats) -> None:
    for index in range(len(total)):
        total[index] += change[index]
