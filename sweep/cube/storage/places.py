"""From the name of a store to its folder."""

import os
from pathlib import Path

from sweep.cube.storage.folder import Folder, MemoryFolder
from sweep.cube.storage.local import LocalFolder
from sweep.errors import InputError

Store = str | os.PathLike[str]


def folder_at(store: Store | None) -> Folder:
    if store is None:
        return MemoryFolder()
    if not isinstance(store, str | os.PathLike):
        raise InputError(f"A store is a path or an s3:// address, not {type(store).__name__}.")
    name = os.fspath(store).removeprefix("file://")
    if name.startswith("s3://"):
        try:
            from sweep.cube.storage.s3 import S3Folder
        except ImportError:
            raise InputError('An s3:// store needs s3fs: pip install "gd-sweep[s3]".') from None
        return S3Folder(name)
    if not name or "://" in name or "\0" in name:
        raise InputError(f"A store is a local path or an s3:// address, not {name!r}.")
    return LocalFolder(name)


def local_file(store: Store) -> Path | None:
    """The path, if it names a file. Stores are folders, but a copy of a cube may be a file."""
    if not isinstance(store, str | os.PathLike):
        return None
    name = os.path.expanduser(os.fspath(store).removeprefix("file://"))
    return Path(name) if os.path.isfile(name) else None  # noqa: PTH113 (it never raises)


def is_same_place(store: Store, folder: Folder) -> bool:
    return not local_file(store) and folder_at(store).location == folder.location
