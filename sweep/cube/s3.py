"""A store under `s3://`, and the lease that keeps its writer the only one."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from botocore.exceptions import BotoCoreError
from s3fs import S3FileSystem

from sweep.cube.folders import LOCK, Folder
from sweep.errors import InputError, SweepError

#: A writer renews its lease this often, and loses it after LEASE_SECONDS of silence.
BEAT_SECONDS = 3.0
LEASE_SECONDS = 30.0


class S3Folder(Folder):
    """The endpoint and the credentials come from the usual AWS and fsspec settings."""

    faults = (OSError, BotoCoreError)

    def __init__(self, url: str) -> None:
        self.path = url.removeprefix("s3://").strip("/")
        if not self.path:
            raise InputError(f"{url} names no bucket. Write s3://bucket/study.zarr.")
        self.files = _client(*(item for item in os.environ.items() if item[0].startswith("AWS_")))
        self._lease: Lease | None = None

    def __str__(self) -> str:
        return f"s3://{self.path}"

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
        with self._writing():
            self.files.pipe({f"{self.path}/{key}": data for key, data in files.items()})

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            with self._writing():
                self.files.rm_file(f"{self.path}/{key}")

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
    def _writing(self) -> Iterator[None]:
        with self.explaining("write to"):
            if self._lease:
                self._lease.confirm()
            yield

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
            yield
        finally:
            finished.set()
            beat.join()
            with suppress(SweepError):  # A lease that is left behind runs out.
                self.delete([LOCK])


class Lease:
    """An object that conditional writes hand to one writer, who must keep renewing it."""

    def __init__(self, folder: S3Folder) -> None:
        self._folder = folder
        self._tag = ""
        self._renewed = 0.0
        self._renewing = threading.Lock()

    def take(self) -> None:
        while not self._put(IfNoneMatch="*"):
            try:
                held = self._call("head_object")
            except FileNotFoundError:
                continue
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

    def keep(self, finished: threading.Event) -> None:
        while not finished.wait(BEAT_SECONDS):
            with suppress(SweepError), self._folder.explaining("write to"):
                self.confirm(0)  # The next write reports a failure that lasts.

    def confirm(self, beats: int = 3) -> None:
        """Renew a lease older than `beats`, so a writer that slept cannot harm its successor."""
        with self._renewing:
            stale = time.time() - self._renewed > beats * BEAT_SECONDS
            if stale and not self._put(IfMatch=self._tag):
                self._renewed = 0.0
                raise SweepError(
                    f"Another sweep took over {self._folder} while this one was silent. "
                    "Run again when it has finished."
                )

    def _put(self, **condition: str) -> bool:
        sent = time.time()
        holder = {"machine": _machine(), "pid": str(os.getpid())}
        try:
            reply = self._call("put_object", Body=uuid.uuid4().hex, Metadata=holder, **condition)
        except OSError as error:
            code = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code")
            if code in ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"):
                return False
            raise
        self._tag, self._renewed = reply["ETag"], sent
        return True

    def _call(self, method: str, **options: object) -> Any:
        bucket, _, key = f"{self._folder.path}/{LOCK}".partition("/")
        return self._folder.files.call_s3(method, Bucket=bucket, Key=key, **options)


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
