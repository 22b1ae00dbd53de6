"""One Zarr array of the store: its metadata, and the keys and bytes of its chunks."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numcodecs import CRC32C, VLenUTF8, Zstd

from sweep.cube.variables import TEXT, Variable
from sweep.errors import SweepError

Chunk = tuple[int, ...]


class MismatchError(SweepError):
    """A chunk that passes its checksum, but was written for another layout."""


@dataclass(frozen=True)
class StoredArray:
    """A variable as it is laid out. Whenever its values move, `generation` goes up by one.

    A reader that still holds the old metadata must never decode a moved chunk. So successive
    generations alternate between Zarr's two spellings of a key, and each return to a spelling
    adds a checksum, which the old codecs reject.
    """

    variable: Variable
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    generation: int = 0

    @classmethod
    def from_metadata(cls, variable: Variable, metadata: dict[str, Any]) -> Self:
        """Raises ValueError, KeyError or TypeError for metadata that sweep would not write."""
        codecs, keys = [codec["name"] for codec in metadata["codecs"]], "chunk_key_encoding"
        generation = 2 * (codecs.count("crc32c") - 1) + (metadata[keys]["name"] == "v2")
        chunks = tuple(metadata["chunk_grid"]["configuration"]["chunk_shape"])
        array = cls(variable, tuple(metadata["shape"]), chunks, generation)
        if not (
            generation >= 0
            and metadata[keys] == array.metadata[keys]
            and codecs == [codec["name"] for codec in array.metadata["codecs"]]
            and len(chunks) == len(array.shape) == len(variable.dims)
            and all(isinstance(length, int) and length > 0 for length in chunks)
        ):
            raise ValueError(f"{variable.name} is not laid out as sweep does it.")
        return array

    def follows(self, earlier: "StoredArray") -> bool:
        """Whether this array is the earlier one, or what growth may have made of it."""
        if self.generation != earlier.generation:
            return self.generation > earlier.generation
        longer = all(now >= then for now, then in zip(self.shape, earlier.shape, strict=True))
        return longer and self.chunks == earlier.chunks

    @property
    def metadata(self) -> dict[str, Any]:
        text, fill = self.variable.dtype == TEXT, self.variable.fill
        plain = {"name": "bytes", "configuration": {"endian": "little"}}
        return {
            "zarr_format": 3,
            "node_type": "array",
            "shape": self.shape,
            "data_type": "string" if text else self.variable.dtype,
            "fill_value": "NaN" if isinstance(fill, float) else fill,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": self.chunks}},
            "chunk_key_encoding": {
                "name": "v2" if self.generation % 2 else "default",
                "configuration": {"separator": "."},
            },
            "codecs": [
                {"name": "vlen-utf8", "configuration": {}} if text else plain,
                {"name": "zstd", "configuration": {"level": 1, "checksum": False}},
                *[{"name": "crc32c"}] * self._checksums,
            ],
            "dimension_names": self.variable.dims,
            "attributes": self.variable.attrs,
        }

    @property
    def _checksums(self) -> int:
        return 1 + self.generation // 2

    @property
    def _dtype(self) -> np.dtype[Any]:
        return np.dtype(self.variable.dtype).newbyteorder("<")

    @property
    def grid(self) -> tuple[int, ...]:
        """The number of chunks along each axis."""
        return tuple(math.ceil(a / b) for a, b in zip(self.shape, self.chunks, strict=True))

    def all_chunks(self) -> Iterator[Chunk]:
        return itertools.product(*map(range, self.grid))

    def key(self, chunk: Chunk) -> str:
        """The key of a chunk. That of a curve needs no last index, as a curve is never split."""
        indices = ".".join(map(str, chunk + (0,) * (len(self.shape) - len(chunk))))
        return f"{self.variable.name}/{'' if self.generation % 2 else 'c.'}{indices}"

    def region(self, chunk: Chunk) -> tuple[slice, ...]:
        """The part of the array that the chunk covers."""
        return tuple(
            slice(index * length, min((index + 1) * length, size))
            for index, length, size in itertools.zip_longest(
                chunk, self.chunks, self.shape, fillvalue=0
            )
        )

    def trim(self, chunk: Chunk, values: np.ndarray) -> np.ndarray:
        """A view of a chunk's values without what juts out past the array's edge."""
        return values[tuple(slice(part.stop - part.start) for part in self.region(chunk))]

    def cut(self, values: np.ndarray, chunk: Chunk) -> np.ndarray:
        """One chunk of the whole array's values, with the fill beyond the array's edge."""
        padded = self.blank()
        self.trim(chunk, padded)[...] = values[self.region(chunk)]
        return padded

    def blank(self) -> np.ndarray:
        return np.full(self.chunks, self.variable.fill, self._dtype)

    def encode(self, values: np.ndarray) -> bytes:
        data = VLenUTF8().encode(values.ravel()) if self.variable.dtype == TEXT else values
        data = Zstd(level=1).encode(data)
        for _ in range(self._checksums):
            data = CRC32C().encode(data)
        return bytes(data)

    def decode(self, data: bytes | None) -> np.ndarray:
        """The values of an intact chunk, or the fill where there is none."""
        return self.blank() if data is None else self.view(data).copy()

    def view(self, data: bytes) -> np.ndarray:
        """The values of an intact chunk, not to be written to."""
        try:
            plain = Zstd().decode(memoryview(data)[: -4 * self._checksums])
            if self.variable.dtype == TEXT:
                return VLenUTF8().decode(plain).reshape(self.chunks)
            return np.frombuffer(plain, self._dtype).reshape(self.chunks)
        except (RuntimeError, ValueError):
            raise MismatchError(
                f"The chunks of `{self.variable.name}` do not match the store's metadata. Restore "
                "the whole store from one backup, or use another store."
            ) from None


def is_intact(data: bytes) -> bool:
    """Whether a chunk passes its checksum. An empty one, which is four zero bytes, does not."""
    try:
        return len(CRC32C().decode(data)) > 0
    except (RuntimeError, ValueError):
        return False


def count_nonzero(data: bytes) -> int:
    """The number of bytes other than zero in an intact chunk of any shape and generation."""
    while is_intact(data):
        data = data[:-4]
    try:
        return int(np.count_nonzero(np.frombuffer(Zstd().decode(data), np.uint8)))
    except RuntimeError:
        return len(data)  # Not a chunk of sweep's, so not to be taken for an empty one.
