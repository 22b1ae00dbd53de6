"""Machine code on disk, in a form that the nodes of a cluster can share.

Numba's own cache numbers a function's files in an index. Processes that compile at the same time
pick the same number, and one then loads code for another's processor or argument types. It also
raises on a file that is cut short. Here a file's name says what it holds, and a checksum guards it.
"""

import hashlib
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

CHECKSUM_BYTES = hashlib.sha256().digest_size


class CodeCache(FunctionCache):
    """One function's cache. A file that cannot be read or written costs only a compilation."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file: Any = _Files(stem, self._impl.locator.get_source_stamp())

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _Files:
    """A file for each key. Numba's keys name the argument types, the processor and its features."""

    def __init__(self, stem: Path, source_stamp: object) -> None:
        self._stem, self._source_stamp = stem, source_stamp

    def load(self, key: object) -> Any:
        """What was saved under the key, or None."""
        with suppress(OSError):
            content = self._path(key).read_bytes()
            checksum, code = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
            if checksum == hashlib.sha256(code).digest():
                return pickle.loads(code)
        return None

    def save(self, key: object, data: object) -> None:
        code, path = dumps(data), self._path(key)
        partial = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            partial.write_bytes(hashlib.sha256(code).digest() + code)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def _path(self, key: object) -> Path:
        identity = repr((numba.__version__, self._source_stamp, key))
        return Path(f"{self._stem}.{hashlib.sha256(identity.encode()).hexdigest()[:16]}.nbc")
