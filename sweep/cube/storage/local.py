"""A store in a folder of the file system."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sweep.cube.storage.folder import ROOT, SPARE_ROOT, Folder
from sweep.errors import InputError


class LocalFolder(Folder):
    def __init__(self, name: str) -> None:
        self.name = name
        self.path = Path(os.path.expanduser(name)).absolute()
        self.location = os.path.realpath(self.path)
        self._staging: Path | None = None
        with self.explaining("read"):
            for place in (self.path, *self.path.parents):
                if place.exists() and not place.is_dir():
                    raise InputError(f"{place} is a file, and a store is a folder. Name another.")

    def __str__(self) -> str:
        return self.name

    def read(self, keys: Iterable[str]) -> list[bytes | None]:
        with self.explaining("read"):
            found = [self._read(key) for key in keys]
            self._require_staging()
        return found

    def _read(self, key: str) -> bytes | None:
        try:
            # Going through `Path` and a buffer would take longer than reading a small chunk.
            with open(os.path.join(self.path, key), "rb", buffering=0) as file:  # noqa: PTH118, PTH123
                return file.readall()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, files: Mapping[str, bytes]) -> None:
        with self._staged_file() as staged:
            for key, data in files.items():
                with staged.open("wb") as file:
                    file.write(data)
                    if key in (ROOT, SPARE_ROOT):  # A commit must outlast a power cut.
                        file.flush()
                        os.fsync(file.fileno())
                (self.path / key).parent.mkdir(exist_ok=True)
                staged.replace(self.path / key)

    def delete(self, keys: Iterable[str]) -> None:
        with self._staged_file() as staged:
            for key in keys:
                with suppress(FileNotFoundError):
                    (self.path / key).replace(staged)
            self._require_staging()

    @contextmanager
    def _staged_file(self) -> Iterator[Path]:
        assert self._staging, "Only the holder of the lock may write."
        staged = self._staging / "file"
        with self.explaining("write to"):
            try:
                yield staged
            except OSError:
                self._require_staging()
                raise
            finally:
                staged.unlink(missing_ok=True)

    def _require_staging(self) -> None:
        if (staging := self._staging) and not staging.exists():
            raise self.lost()

    def names(self) -> list[str]:
        with self.explaining("read"):
            return [entry.name for entry in self.path.iterdir()] if self.path.exists() else []

    def all_keys(self) -> list[str]:
        with self.explaining("read"):
            return [
                (Path(parent).relative_to(self.path) / name).as_posix()
                for parent, _, names in os.walk(self.path, followlinks=True)
                for name in names
            ]

    @contextmanager
    def lock(self) -> Iterator[None]:
        from sweep.cube.storage.local_lock import sole_staging  # Readers do without its imports.

        with ExitStack() as held:
            with self.explaining("write to"):
                self._staging = held.enter_context(sole_staging(self, self.path))
            try:
                yield
            finally:
                self._staging = None
