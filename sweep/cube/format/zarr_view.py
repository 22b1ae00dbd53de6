"""Handing files to Zarr and xarray, which decode and index them lazily."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing
from zarr.abc.buffer import Buffer, BufferPrototype
from zarr.abc.store import ByteRequest, OffsetByteRequest, RangeByteRequest, Store

Read = Callable[[str], bytes | None]


def open_view(read: Read) -> xr.Dataset:
    """The Zarr group whose files `read` gives by their keys. Its root must be consolidated."""
    return xr.open_zarr(_View(read), chunks=None, consolidated=True, zarr_format=3)


def with_object_text(cube: xr.Dataset) -> xr.Dataset:
    """The cube with its text in object arrays, which stay lazy.

    Zarr gives text NumPy's `StringDType`. That cannot hold NaN, so `where` and `reindex` fail.
    """
    text = {}
    for name, variable in cube.variables.items():
        # With older NumPy, a variable that is said to hold objects also loads as `StringDType`.
        if variable.dtype.kind in "TU" or (variable.dtype == object and name not in cube.indexes):
            lazy = indexing.LazilyIndexedArray(_ObjectText(variable))
            chunks = {key: value for key, value in variable.encoding.items() if "chunks" in key}
            text[name] = xr.Variable(variable.dims, lazy, variable.attrs, chunks)
    coordinates = {name: text.pop(name) for name in cube.coords if name in text}
    return cube.assign_coords(coordinates).assign(text)


class _ObjectText(BackendArray):
    """A lazy array, as xarray's guide to writing a backend describes it."""

    def __init__(self, variable: xr.Variable) -> None:
        self.variable, self.shape, self.dtype = variable, variable.shape, np.dtype(object)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> np.ndarray:
        return np.asarray(self.variable[key].values, object)


class _View(Store):
    """Zarr's interface for stores, read-only and with no listing."""

    supports_writes = supports_deletes = supports_listing = False

    def __init__(self, read: Read) -> None:
        super().__init__(read_only=True)
        self._read = read

    def __eq__(self, other: object) -> bool:
        return self is other

    async def get(
        self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        data = await asyncio.to_thread(self._read, key)
        return None if data is None else prototype.buffer.from_bytes(data[_span(byte_range)])

    async def get_partial_values(
        self, prototype: BufferPrototype, key_ranges: Iterable[tuple[str, ByteRequest | None]]
    ) -> list[Buffer | None]:
        return [await self.get(key, prototype, byte_range) for key, byte_range in key_ranges]

    async def exists(self, key: str) -> bool:
        return await asyncio.to_thread(self._read, key) is not None

    async def set(self, key: str, value: Buffer) -> None:
        raise NotImplementedError

    async def delete(self, key: str) -> None:
        raise NotImplementedError

    def list(self) -> AsyncIterator[str]:
        raise NotImplementedError

    def list_prefix(self, prefix: str) -> AsyncIterator[str]:
        raise NotImplementedError

    def list_dir(self, prefix: str) -> AsyncIterator[str]:
        raise NotImplementedError


def _span(request: ByteRequest | None) -> slice:
    if request is None:
        return slice(None)
    if isinstance(request, RangeByteRequest):
        return slice(request.start, request.end)
    return slice(
        request.offset if isinstance(request, OffsetByteRequest) else -request.suffix, None
    )
