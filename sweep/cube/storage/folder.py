"""Where a store's files live. A write replaces a whole file or does nothing."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext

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
    is_remote = False  #: whether each read waits for a request over the network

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
    def all_keys(self) -> list[str]:
        """The keys of all files."""

    @abstractmethod
    def lock(self) -> AbstractContextManager[object]:
        """Be the only writer, or raise if another one is alive."""

    def busy(self, lock: str = LOCK) -> InputError:
        return InputError(
            f"Another sweep is writing to {self}, and holds {lock} there. "
            "Let it finish, or use another store."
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
            raise SweepError(
                f"Cannot {action} {self}: {self.cause_of(error)}. "
                "What it holds is safe; fix that and try again."
            ) from error

    def cause_of(self, error: Exception) -> str:
        return str(getattr(error, "strerror", None) or error).rstrip(".")


def staging_name(*labels: object) -> str:
    return ".".join(["sweep", *map(str, labels), uuid.uuid4().hex]) + PARTIAL


def is_staging(name: str) -> bool:
    return name.startswith("sweep.") and name.endswith(PARTIAL)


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

    def all_keys(self) -> list[str]:
        return list(self.files)

    def lock(self) -> AbstractContextManager[object]:
        return nullcontext()
