"""A store under `s3://`, and the lease that keeps its writer the only one."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from botocore.exceptions import BotoCoreError
from s3fs import S3FileSystem

from sweep.cube.folders import LOCK, PARTIAL, Folder, staging_name
from sweep.errors import InputError, SweepError

#: A writer renews its lease this often, and loses it after LEASE_SECONDS of silence.
BEAT_SECONDS = 3.0
LEASE_SECONDS = 30.0
PARALLEL_REQUESTS = 16


class S3Folder(Folder):
    """The endpoint and the credentials come from the usual AWS and fsspec settings."""

    faults = (OSError, BotoCoreError)

    def __init__(self, url: str) -> None:
        self.path = url.removeprefix("s3://").strip("/")
        if not self.path:
            raise InputError(f"{url} names no bucket. Write s3://bucket/study.zarr.")
        self.location = f"s3://{self.path}"
        self.files = _client(*(item for item in os.environ.items() if item[0].startswith("AWS_")))
        self._lease: Lease | None = None

    def __str__(self) -> str:
        return self.location

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return S3Folder, (str(self),)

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
        staging = f"{self.path}/{staging_name()}"
        staged = {key: f"{staging}/{number}" for number, key in enumerate(files)}

        def move(key: str) -> None:
            self.call("copy_object", key, CopySource=staged[key])

        with self.explaining("write to"):
            self.files.pipe({staged[key]: data for key, data in files.items()})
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
            _in_parallel(lambda key: self.call_if("delete_object", key, IfMatch=tags[key]), tags)

    def _held_lease(self) -> "Lease":
        assert self._lease, "Only the holder of the lock may write."
        return self._lease

    def _discard(self, paths: list[str]) -> None:
        if paths:
            self.files.rm(paths)

    def call(self, method: str, key: str, **options: object) -> Any:
        """One request of the S3 API, about one of the store's objects."""
        bucket, _, full_key = f"{self.path}/{key}".partition("/")
        return self.files.call_s3(method, Bucket=bucket, Key=full_key, **options)

    def call_if(self, method: str, key: str, **options: object) -> Any:
        """A conditional request. The reply is None if its condition did not hold."""
        try:
            return self.call(method, key, **options)
        except OSError as error:
            code = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code")
            if code in ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"):
                return None
            raise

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

    def array_files(self) -> list[str]:
        with self.explaining("read"):
            return [path.removeprefix(f"{self.path}/") for path in self.files.find(self.path)]

    @contextmanager
    def lock(self) -> Iterator[None]:
        lease = Lease(self)
        with self.explaining("write to"):
            lease.take()
        self._lease = lease
        finished = threading.Event()
        beat = threading.Thread(target=lease.keep, args=[finished], daemon=True)
        beat.start()
        try:
            with self.explaining("write to"):
                for name in self.names():
                    if name.startswith("sweep.") and name.endswith(PARTIAL):
                        self._discard(self.files.find(f"{self.path}/{name}"))
            yield
        finally:
            finished.set()
            beat.join()
            with suppress(*self.faults):  # A lease that is left behind runs out.
                lease.release()


class Lease:
    """An object that conditional writes hand to one writer, who must keep renewing it."""

    def __init__(self, folder: S3Folder) -> None:
        self._folder = folder
        self._holder = {"machine": _machine(), "pid": str(os.getpid()), "writer": uuid.uuid4().hex}

    def take(self) -> None:
        while not self._put(IfNoneMatch="*"):
            if (held := self._folder.head(LOCK)) is None:
                continue
            if self._is_ours(held):  # The reply was lost, and the request was sent again.
                return
            # Both times are the server's, so the writers' clocks need not agree.
            now = parsedate_to_datetime(held["ResponseMetadata"]["HTTPHeaders"]["date"])
            silence = (now - held["LastModified"]).total_seconds()
            if silence > LEASE_SECONDS or _died_here(held["Metadata"]):
                if self._put(IfMatch=held["ETag"]):
                    return
            elif silence <= 3 * BEAT_SECONDS:
                raise self._folder.busy(f" If it has died, retry in {4 * BEAT_SECONDS:.0f} s.")
            else:
                time.sleep(BEAT_SECONDS)

    def confirm(self) -> str:
        """Ask the server whether the lease is still ours, and return its ETag."""
        if not self._is_ours(held := self._folder.head(LOCK)):
            raise self._folder.lost()
        return held["ETag"]

    def keep(self, finished: threading.Event) -> None:
        """Renew the lease until `finished` is set. The next write reports a failure that lasts."""
        while not finished.wait(BEAT_SECONDS):
            with suppress(SweepError, *self._folder.faults):
                self._put(IfMatch=self.confirm())

    def release(self) -> None:
        if self._is_ours(held := self._folder.head(LOCK)):
            self._folder.call_if("delete_object", LOCK, IfMatch=held["ETag"])

    def _is_ours(self, held: Any) -> bool:
        return held is not None and held["Metadata"].get("writer") == self._holder["writer"]

    def _put(self, **condition: str) -> bool:
        body = uuid.uuid4().hex  # A new body gives a new ETag.
        options = {"Body": body, "Metadata": self._holder, **condition}
        return self._folder.call_if("put_object", LOCK, **options) is not None


def _in_parallel(request: Callable[[str], Any], keys: Iterable[str]) -> list[Any]:
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        return list(pool.map(request, keys))


@cache
def _client(*settings: tuple[str, str]) -> S3FileSystem:
    """One client for as long as the settings last: it is slow to make, and to dispose of."""
    return S3FileSystem(use_listings_cache=False, skip_instance_cache=True)


def _machine() -> str:
    """Names the place within which a process id means one process."""
    namespace = Path("/proc/self/ns/pid").resolve().name  # Containers may share a host name.
    return uuid.uuid5(uuid.NAMESPACE_DNS, f"{socket.gethostname()} {namespace}").hex


def _died_here(holder: Mapping[str, str]) -> bool:
    if holder.get("machine") != _machine():
        return False
    try:
        return psutil.Process(int(holder["pid"])).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
