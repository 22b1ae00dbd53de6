"""A store's files as they were laid out when it was opened, whatever growth has done since."""

from dataclasses import replace

from sweep.cube.format.chunks import DamageError, read_chunks, translate
from sweep.cube.format.layout import Layout, lay_out
from sweep.cube.format.roots import read_layout
from sweep.cube.format.stored_array import Chunk, MismatchError
from sweep.cube.storage.folder import ROOT, SPARE_ROOT, Folder
from sweep.errors import SweepError


class CheckedFiles:
    """Every chunk is checked as it is read. The keys in `without` read as not yet written."""

    def __init__(self, folder: Folder, layout: Layout, without: frozenset[str]) -> None:
        self._folder, self._opened, self._without = folder, layout, without
        #: The latest layout that was seen, and the spare root that was there just before.
        self._current: tuple[Layout, bytes | None] = layout, layout.root
        # A variable that is newer than the store gets metadata but no chunks, so it reads as NaN.
        arrays = lay_out(layout.manifest, None) | layout.arrays
        self._root = replace(layout, arrays=arrays, added={}).root

    def read(self, key: str) -> bytes | None:
        if key == ROOT:
            return self._root
        name, _, indices = key.partition("/")
        if name not in self._opened.arrays or key in self._without:
            return None
        chunk = tuple(map(int, indices.removeprefix("c.").split(".")))
        if name in self._opened.manifest.axes:  # xarray may have overwritten the stored labels.
            array = self._opened.arrays[name]
            return array.encode(array.cut(self._opened.manifest.axes[name], chunk))
        return self._chunk(name, chunk)

    def _chunk(self, name: str, chunk: Chunk) -> bytes | None:
        """Read a chunk, and read it again if the store moved it meanwhile."""
        array, layout = self._opened.arrays[name], self._current[0]
        while True:
            try:
                if layout.arrays[name] == array:
                    (data,) = read_chunks(self._folder, layout, [array], chunk)
                else:
                    data = array.encode(translate(self._folder, layout, self._opened, name, chunk))
            except (DamageError, MismatchError):
                latest = self._read_again()
                if (latest.arrays, latest.edited) == (layout.arrays, layout.edited):
                    raise
            else:
                if (latest := self._latest()).arrays[name] == layout.arrays[name]:
                    return data
            layout = latest

    def _latest(self) -> Layout:
        layout, spare = self._current
        unchanged = spare is not None and self._folder.read([SPARE_ROOT]) == [spare]
        return layout if unchanged else self._read_again()

    def _read_again(self) -> Layout:
        (spare,) = self._folder.read([SPARE_ROOT])
        latest = read_layout(self._folder)
        if latest is None or not latest.manifest.covers(self._opened.manifest):
            raise SweepError(
                f"{self._folder} was deleted or replaced since it was opened. Open it again."
            )
        self._current = latest, spare
        return latest
