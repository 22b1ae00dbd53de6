"""Work on a cube that may not fit in memory: a part at a time, on a few threads."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import xarray as xr
from dask.system import CPU_COUNT

Result = TypeVar("Result")

#: Each thread holds a part in memory, and more would mostly wait for Python's lock.
THREADS = min(CPU_COUNT, 4)


def by_halves(
    cube: xr.Dataset,
    dims: Sequence[str],
    is_small: Callable[[xr.Dataset], bool],
    apply: Callable[[xr.Dataset], Result],
    join: Callable[[list[Result], str], Result],
) -> Result:
    """Halve the cube until its parts are small, `apply` a function to each, and join the results.

    The first of `dims` is halved down to single labels before the next one is. `join` gets the
    results of two halves, and the dimension along which they were split.
    """
    dim = next((dim for dim in dims if cube.sizes.get(dim, 1) > 1), None)
    if dim is None or is_small(cube):
        return apply(cube)
    middle = cube.sizes[dim] // 2
    halves = [cube.isel({dim: half}) for half in (slice(middle), slice(middle, None))]
    return join([by_halves(half, dims, is_small, apply, join) for half in halves], dim)


def parts_of(
    cube: xr.Dataset, dims: Sequence[str], is_small: Callable[[xr.Dataset], bool]
) -> list[xr.Dataset]:
    """The lazy parts that `by_halves` visits, in its order."""
    return by_halves(cube, dims, is_small, lambda part: [part], lambda two, _: two[0] + two[1])


def in_threads(apply: Callable[[xr.Dataset], Result], parts: list[xr.Dataset]) -> Iterator[Result]:
    """Like `map`, with the next few results being computed while the caller uses one."""
    if len(parts) < 2:
        yield from map(apply, parts)
        return
    waiting: deque[Future[Result]] = deque()
    # xarray changes the filters of warnings for a moment, and threads could leave them changed.
    with warnings.catch_warnings(), ThreadPoolExecutor(THREADS) as pool:
        for part in parts:
            waiting.append(pool.submit(copy_context().run, apply, part))
            if len(waiting) > THREADS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
