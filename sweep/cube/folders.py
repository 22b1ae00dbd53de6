"""Where a store's files live. A write replaces a whole file or does nothing."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

from sweep.errors import InputError, SweepError

ROOT = "zarr.json"
#: A copy of the root, which nothing could compute again. Zarr ignores a file inside an array.
SPARE_ROOT = "verdict/root.json"
LOCK = "sweep.lock"
PARTIAL = ".partial"


class Folder(ABC):
    """Files by key, such as `loss/c.0.0.0.0.0`. Its `str` is what messages call it."""

    faults: tuple[type[Exception], ...] = (OSError,)

    @abstractmethod
    def read(self, keys: Iterable[str]) -> list[bytes | None]:
        """Each file's bytes, or None where there is no file."""

    @abstractmethod
    def write(self, files: Mapping[str, bytes]) -> None:
        """Write the files in any order, and return when all are written."""

    @abstractmethod
    def delete(self, keys: Iterable[str]) -> None:
        """Delete those of the files that exist."""

    @abstractmethod
    def names(self) -> list[str]:
        """What lies at the top level."""

    @abstractmethod
    def array_files(self) -> list[str]:
        """The keys of all arrays' chunks and metadata."""

    @abstractmethod
    def lock(self) -> AbstractContextManager[object]:
        """Be the only writer, or raise at once."""

    def busy(self, advice: str = "") -> InputError:
        return InputError(
            f"Another sweep is writing to {self}. Let it finish, or use another store.{advice}"
        )

    @contextmanager
    def explaining(self, action: str) -> Iterator[None]:
        """Turn the storage's failures into one line."""
        try:
            yield
        except self.faults as error:
            cause = str(getattr(error, "strerror", None) or error).rstrip(".")
            raise SweepError(
                f"Cannot {action} {self}: {cause}. What it holds is safe; fix that and try again."
            ) from error


class MemoryFolder(Folder):
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def __str__(self) -> str:
        return "the store in memory"

    def read(self, keys: Iterable[str]) -> list[bytes | None]:
        return [self.files.get(key) for key in keys]

    def write(self, files: Mapping[str, bytes]) -> None:
        self.files.update(files)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.files.pop(key, None)

    def names(self) -> list[str]:
        return [key.partition("/")[0] for key in self.files]

    def array_files(self) -> list[str]:
        return list(self.files)

    def lock(self) -> AbstractContextManager[object]:
        return nullcontext()


class LocalFolder(Folder):
    def __init__(self, name: str) -> None:
        self.name = name
        self.path = Path(os.path.expanduser(name)).absolute()
        with self.explaining("read"):
            for place in (self.path, *self.path.parents):
                if place.exists() and not place.is_dir():
                    raise InputError(f"{place} is a file, and a store is a folder. Name another.")

    def __str__(self) -> str:
        return self.name

    def read(self, keys: Iterable[str]) -> list[bytes | None]:
        with self.explaining("read"):
            return [self._read(key) for key in keys]

    def _read(self, key: str) -> bytes | None:
        try:
            return (self.path / key).read_bytes()
        except FileNotFoundError:
            return None

    def write(self, files: Mapping[str, bytes]) -> None:
        with self.explaining("write to"):
            for key, data in files.items():
                self._write(key, data)

    def _write(self, key: str, data: bytes) -> None:
        partial = self.path / (key + PARTIAL)
        partial.parent.mkdir(exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(data)
                if key == ROOT:  # The commit point must outlast a power cut.
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(self.path / key)
        except OSError:
            partial.unlink(missing_ok=True)
            raise

    def delete(self, keys: Iterable[str]) -> None:
        with self.explaining("write to"):
            for key in keys:
                (self.path / key).unlink(missing_ok=True)

    def names(self) -> list[str]:
        with self.explaining("read"):
            return [entry.name for entry in self.path.iterdir()] if self.path.exists() else []

    def array_files(self) -> list[str]:
        with self.explaining("read"):
            return [f"{file.parent.name}/{file.name}" for file in self.path.glob("*/*")]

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
            yield
