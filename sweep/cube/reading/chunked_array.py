"""Lazy variables that read their chunks without Zarr, whose event loop costs more than a file."""

from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from sweep.cube.format.chunks import assemble
from sweep.cube.format.stored_array import StoredArray
from sweep.cube.format.zarr_view import Read
from sweep.cube.variables import TEXT


def read_directly(variable: xr.Variable, array: StoredArray, read: Read) -> xr.Variable:
    """The variable that Zarr has opened, with its values taken straight from the files."""
    # With these two wrappers it behaves as any variable that xarray opens: it can be assigned to,
    # and keeps its values once they are loaded.
    lazy: Any = indexing.LazilyIndexedArray(_ChunkedArray(array, read))
    cached = indexing.MemoryCachedArray(indexing.CopyOnWriteArray(lazy))
    return xr.Variable(variable.dims, cached, variable.attrs, variable.encoding)


class _ChunkedArray(BackendArray):
    """A lazy array, as xarray's guide to writing a backend describes it."""

    def __init__(self, array: StoredArray, read: Read) -> None:
        self.array, self.read, self.shape = array, read, array.shape
        self.dtype = np.dtype(object if array.variable.dtype == TEXT else array.variable.dtype)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._values)

    def _values(self, key: tuple[Any, ...]) -> np.ndarray:
        positions = [np.arange(size)[index] for size, index in zip(self.shape, key, strict=True)]
        axes = [np.atleast_1d(along) for along in positions]
        values = assemble(self.array, axes, lambda chunk: self.read(self.array.key(chunk)))
        # An axis that is indexed by one number is dropped.
        return values.reshape([len(along) for along in positions if along.ndim])
