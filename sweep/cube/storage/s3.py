"""A store under `s3://`."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from http import HTTPStatus
from typing import Any

from botocore.exceptions import BotoCoreError
from s3fs import S3FileSystem

from sweep.cube.storage.folder import Folder, is_staging, staging_name
from sweep.cube.storage.lease import renewing
from sweep.cube.storage.s3_lease import S3Lease
from sweep.errors import InputError

PARALLEL_REQUESTS = 16
#: S3 deletes at most this many objects in one request.
DELETIONS_AT_ONCE = 1000
#: The seconds to pause before each new attempt at a request that clashed with another.
CONFLICT_PAUSES = (0.05, 0.2, 1.0, 4.0)
PERMISSIONS = (
    "Reading needs s3:ListBucket and s3:GetObject, and writing also s3:PutObject and "
    "s3:DeleteObject"
)


class S3Folder(Folder):
    """The endpoint and the credentials come from the usual AWS and fsspec settings."""

    faults = (OSError, BotoCoreError)
    is_remote = True

    def __init__(self, url: str) -> None:
        self.path = url.removeprefix("s3://").strip("/")
        if not self.path:
            raise InputError(f"{url} names no bucket. Write s3://bucket/study.zarr.")
        self.location = f"s3://{self.path}"
        self.files = _client(*(item for item in os.environ.items() if item[0].startswith("AWS_")))
        self._lease: S3Lease | None = None

    def __str__(self) -> str:
        return self.location

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return S3Folder, (str(self),)

    def cause_of(self, error: Exception) -> str:
        cause = super().cause_of(error)
        return f"{cause}. {PERMISSIONS}" if isinstance(error, PermissionError) else cause

    def read(self, keys: Iterable[str]) -> list[bytes | None]:
        paths = [f"{self.path}/{key}" for key in keys]
        with self.explaining("read"):
            found = self.files.cat_ranges(paths, None, None, on_error="return")
            for data in found:
                if isinstance(data, Exception) and not isinstance(data, FileNotFoundError):
                    raise data
        return [data if isinstance(data, bytes) else None for data in found]

    def write(self, files: Mapping[str, bytes]) -> None:
        """The lease is confirmed after staging, so a successor finds all that could still move."""
        if not files:
            return
        lease = self._held_lease()
        staging = staging_name()
        staged = {key: f"{staging}/{number}" for number, key in enumerate(files)}

        def move(key: str) -> None:
            self.call("copy_object", key, CopySource=self._address(staged[key]))

        with self.explaining("write to"):
            self.files.pipe({f"{self.path}/{staged[key]}": data for key, data in files.items()})
            try:
                lease.confirm()
                _in_parallel(move, files)
            except FileNotFoundError:
                raise self.lost() from None
            finally:
                self._discard(list(staged.values()))

    def delete(self, keys: Iterable[str]) -> None:
        """Each request names the bytes that it deletes, so a late one spares newer bytes."""
        if not (keys := list(keys)):
            return
        with self.explaining("write to"):
            heads = dict(zip(keys, _in_parallel(self.head, keys), strict=True))
            self._held_lease().confirm()
            tags = {key: head["ETag"] for key, head in heads.items() if head}
            _in_parallel(lambda key: self.call_if("delete_object", key, tags[key]), tags)

    def _held_lease(self) -> S3Lease:
        assert self._lease, "Only the holder of the lock may write."
        return self._lease

    def _discard(self, keys: list[str]) -> None:
        for first in range(0, len(keys), DELETIONS_AT_ONCE):
            addresses = [self._address(key) for key in keys[first : first + DELETIONS_AT_ONCE]]
            objects = {"Objects": [{"Key": address["Key"]} for address in addresses]}
            bucket = addresses[0]["Bucket"]
            reply = self.files.call_s3("delete_objects", Bucket=bucket, Delete=objects)
            if errors := reply.get("Errors"):
                kind = PermissionError if errors[0].get("Code") == "AccessDenied" else OSError
                raise kind(errors[0]["Message"])

    def _address(self, key: str) -> dict[str, str]:
        bucket, _, full_key = f"{self.path}/{key}".partition("/")
        return {"Bucket": bucket, "Key": full_key}

    def call(self, method: str, key: str, **options: object) -> Any:
        """One request of the S3 API, about one of the store's objects."""
        request = partial(self.files.call_s3, method, **self._address(key), **options)
        for pause in CONFLICT_PAUSES:
            try:
                return request()
            except OSError as error:
                if _status(error) != HTTPStatus.CONFLICT:
                    raise
            time.sleep(pause)
        return request()

    def call_if(self, method: str, key: str, etag: str | None, **options: object) -> None:
        """A request that does nothing unless the object has this ETag or, for None, is absent."""
        # ETags come in quotes, but some servers match them only without.
        conditions = (
            [{"IfMatch": etag}, {"IfMatch": etag.strip('"')}] if etag else [{"IfNoneMatch": "*"}]
        )
        for condition in conditions:
            try:
                self.call(method, key, **condition, **options)
            except OSError as error:
                is_gone = etag and isinstance(error, FileNotFoundError)
                if not (is_gone or _status(error) == HTTPStatus.PRECONDITION_FAILED):
                    raise
            else:
                return

    def head(self, key: str) -> Any:
        """An object's headers, or None if there is no such object."""
        with suppress(FileNotFoundError):
            return self.call("head_object", key)
        return None

    def names(self) -> list[str]:
        with self.explaining("read"), suppress(FileNotFoundError):
            found = self.files.ls(self.path)
            # Consoles mark an empty folder with an object whose name ends in a slash.
            return [path.rpartition("/")[2] for path in found if path != f"{self.path}/"]
        return []

    def all_keys(self) -> list[str]:
        with self.explaining("read"):
            return [path.removeprefix(f"{self.path}/") for path in self.files.find(self.path)]

    @contextmanager
    def lock(self) -> Iterator[None]:
        lease = S3Lease(self)
        with ExitStack() as held:
            with self.explaining("write to"):
                lease.take()
                held.callback(lease.release)
                self._lease = lease
                held.enter_context(renewing(lease.renew))
                self._discard([key for key in self.all_keys() if is_staging(key.split("/")[0])])
            yield


def _status(error: OSError) -> int | None:
    """The HTTP status of the reply that s3fs turned into this error."""
    reply = getattr(error.__cause__, "response", None) or {}
    return reply.get("ResponseMetadata", {}).get("HTTPStatusCode")


def _in_parallel(request: Callable[[str], Any], keys: Iterable[str]) -> list[Any]:
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        return list(pool.map(request, keys))


@cache
def _client(*settings: tuple[str, str]) -> S3FileSystem:
    """One client for as long as the settings last: it is slow to make, and to dispose of."""
    return S3FileSystem(use_listings_cache=False, skip_instance_cache=True)
