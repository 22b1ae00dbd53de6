"""Where a store's files live. A write replaces a whole file or does nothing."""

import os
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from sweep.errors import InputError, SweepError

ROOT = "zarr.json"
#: The copy of the root that only sweep writes. Zarr ignores a file inside an array.
SPARE_ROOT = "verdict/root.json"
LOCK = "sweep.lock"
#: The ending of a writer's staging folder.
PARTIAL = ".partial"


class Folder(ABC):
    """Files by key, such as `loss/c.0.0.0.0.0`. Its `str` is what messages call it.

    A writer puts each file in a staging folder of its own, and moves it into place from there.
    The next writer begins by deleting all staging folders. So a writer whose store was taken
    over, moved or deleted has nothing left to move, however long it was suspended or cut off.
    """

    location: str  #: the absolute path or the address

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
        """The keys of all files."""

    @abstractmethod
    def lock(self) -> AbstractContextManager[object]:
        """Be the only writer, or raise at once."""

    def busy(self, advice: str = "") -> InputError:
        return InputError(
            f"Another sweep is writing to {self}. Let it finish, or use another store.{advice}"
        )

    def lost(self) -> SweepError:
        return SweepError(
            f"{self} was moved or deleted, or another sweep took over while this one was silent. "
            "Nothing more was written. Check the store, and run again."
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


def staging_name() -> str:
    return f"sweep.{uuid.uuid4().hex}{PARTIAL}"


class MemoryFolder(Folder):
    location = "memory"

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

    def array_files(self) -> list[str]:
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
                for abandoned in self.path.glob(f"sweep.*{PARTIAL}"):
                    shutil.rmtree(abandoned)
                staging = self.path / staging_name()
                staging.mkdir()
            held.callback(shutil.rmtree, staging, ignore_errors=True)
            self._staging = staging
            try:
                yield
            finally:
                self._staging = None
