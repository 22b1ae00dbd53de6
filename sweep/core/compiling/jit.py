"""The two decorators that compile a function with Numba. Both take the same options:

- `allocates`: whether it makes or returns an array. If not, Numba counts no references to arrays,
  which can cost more than a short loop does.
- `long_loops`: whether LLVM should unroll and vectorise its loops. That takes longer to
  compile, and slows short loops and those that are written in `lanes`.

No sum is reordered, so a function rounds alike wherever its arrays lie.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba

# Compiled products call SciPy's BLAS. Loading it now lets a thread limit reach it.
import scipy.linalg.cython_blas  # noqa: F401
from numba.extending import register_jitable

from sweep.core.compiling.code_cache import CodeCache
from sweep.core.compiling.short_loops import ShortLoopCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_CORE = Path(__file__).parent.parent
_SOURCES = b"".join(path.read_bytes() for path in sorted(_CORE.rglob("*.py")))
_EDITION = hashlib.sha256(_SOURCES).hexdigest()[:8]


def compiled(
    *, allocates: bool = False, long_loops: bool = False
) -> Callable[[Function], Function]:
    """For a function that Python calls. It is compiled on first use, and kept on disk."""

    def decorate(function: Function) -> Any:
        # Numba misses edits to a callee in another file, so the cache entry names all of the core.
        function.__qualname__ += f"_{_EDITION}"
        dispatcher = numba.njit(nogil=True, **_options(allocates, long_loops))(function)
        # There is no cache where not even the home folder is writable.
        with suppress(RuntimeError):
            dispatcher._cache = CodeCache(function)
        return dispatcher

    return decorate


def inner(*, allocates: bool = False, long_loops: bool = False) -> Callable[[Function], Function]:
    """For a function that only compiled code calls. Python would run it uncompiled.

    It becomes part of its callers, which takes less time to compile than an entry for Python does.
    """

    def decorate(function: Function) -> Function:
        # A call copies every field of every array, so the functions of hot loops are inlined.
        register_jitable(forceinline=not allocates, **_options(allocates, long_loops))(function)
        return function

    return decorate


def cache_folder(function: Callable[..., Any]) -> Path | None:
    """Where a `compiled` function is kept, if anywhere."""
    cache = getattr(function, "_cache", None)
    return Path(cache.cache_path) if isinstance(cache, CodeCache) else None


def _options(allocates: bool, long_loops: bool) -> dict[str, Any]:
    return {
        "error_model": "numpy",
        "fastmath": {"nsz"},
        "no_cfunc_wrapper": True,
        "_nrt": allocates,
        "pipeline_class": None if long_loops else ShortLoopCompiler,
    }
