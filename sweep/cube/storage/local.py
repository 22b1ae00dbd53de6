"""A store in a folder of the file system."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sweep.cube.storage.folder import (
    LOCK,
    ROOT,
    SPARE_ROOT,
    Folder,
    is_staging,
    staging_name,
)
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
            return (self.path / key).read_bytes()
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
        """The operating system holds the lock, and drops it when its process dies."""
        import filelock  # Readers do without it.

        with ExitStack() as held:
            with self.explaining("write to"):
                self.path.mkdir(parents=True, exist_ok=True)
                try:
                    held.enter_context(filelock.FileLock(self.path / LOCK, 0, thread_local=False))
                except filelock.Timeout:
                    raise self.busy() from None
                for abandoned in filter(is_staging, self.names()):
                    shutil.rmtree(self.path / abandoned)
                staging = self.path / staging_name()
                staging.mkdir()
            held.callback(shutil.rmtree, staging, ignore_errors=True)
            self._staging = staging
            try:
                yield
            finally:
                self._staging = None
