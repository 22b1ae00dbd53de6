"""The lease that keeps the writer of a store on S3 the only one."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from sweep.cube.storage.folder import LOCK
from sweep.errors import SweepError

if TYPE_CHECKING:
    from sweep.cube.storage.s3 import S3Folder

#: A writer renews its lease this often, and loses it after LEASE_SECONDS of silence.
BEAT_SECONDS = 3.0
LEASE_SECONDS = 30.0


class Lease:
    """An object that conditional writes hand to one writer, who must keep renewing it."""

    def __init__(self, folder: "S3Folder") -> None:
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
