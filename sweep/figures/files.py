"""Put files into a folder of the user's, replacing only those that sweep wrote.

The folder keeps a record of each file that sweep has put there, as a line with its SHA-256 digest
and its name. A file that the user has edited since no longer matches, and is the user's own.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sweep.errors import InputError, SweepError

RECORD = ".sweep-files"


@contextmanager
def staging(folder: Path, force: bool) -> Iterator[Path]:
    """An empty folder to write in. At the end its files move into `folder`, if all of them may."""
    try:
        with TemporaryDirectory(prefix=".sweep-", dir=folder) as drafts:
            yield Path(drafts)
            _move_in(sorted(Path(drafts).iterdir()), folder, force)
    except OSError as error:
        raise SweepError(f"Cannot write in {folder}: {error.strerror}.") from None


def file_names(datasets: list[str]) -> list[str]:
    """Names that a shell, LaTeX and any file system take as they are, and keep apart.

    >>> file_names(["a/b $x$", "Rosé", "rosé", "..", "near-angle0.01"])
    ['a-b-x', 'Rosé', 'rosé-2', 'dataset', 'near-angle0_01']
    """
    names: dict[str, str] = {}
    for dataset in datasets:
        text = re.sub(r"(?<=\d)\.(?=\d)", "_", unicodedata.normalize("NFC", dataset))
        name = stem = re.sub(r"\W+", "-", text)[:50].strip("-") or "dataset"
        number = 1
        while name.casefold() in names:
            number += 1
            name = f"{stem}-{number}"
        names[name.casefold()] = name
    return list(names.values())


def _move_in(drafts: list[Path], folder: Path, force: bool) -> None:
    record = folder / RECORD
    recorded = set(record.read_bytes().splitlines()) if record.exists() else set()
    new = {_entry(draft) for draft in drafts} - recorded
    known = recorded | new
    targets = [folder / draft.name for draft in drafts]
    for target in filter(os.path.lexists, targets):
        if not target.is_file():
            raise InputError(f"{target} is in the way, and is not a file. Write somewhere else.")
    if not force and (foreign := [t for t in targets if t.exists() and _entry(t) not in known]):
        others = f" (and {len(foreign) - 1} more)" if len(foreign) > 1 else ""
        raise InputError(
            f"Nothing was written: it would replace {foreign[0]}{others}, which sweep did not "
            "write or which has been changed since. Write somewhere else, move the file, or "
            "replace it with --force (in Python, force=True)."
        )
    # The record only grows, and grows first. So after a kill, the old files and the new are known.
    with record.open("ab") as file:
        file.write(b"".join(entry + b"\n" for entry in sorted(new)))
    for draft, target in zip(drafts, targets, strict=True):
        draft.replace(target)


def _entry(path: Path) -> bytes:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return os.fsencode(f"{digest}  {path.name}")
