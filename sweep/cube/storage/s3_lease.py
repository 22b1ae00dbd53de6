"""The lease of a store on S3: an object that conditional writes hand to one writer."""

import errno
import time
import uuid
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from sweep.cube.storage import lease
from sweep.cube.storage.folder import LOCK
from sweep.cube.storage.lease import Holder, Sighting, wait_out
from sweep.errors import InputError, SweepError

if TYPE_CHECKING:
    from sweep.cube.storage.s3 import S3Folder

#: A server that refuses a free lease this often does not understand the conditions.
ATTEMPTS = 4
#: No object has this ETag.
WRONG_ETAG = f'"{"0" * 32}"'


class S3Lease:
    """Only the object says who holds it.

    The reply to a write does not: if it is lost, the client sends the request again, and the server
    refuses that because it has obeyed the first.
    """

    def __init__(self, folder: "S3Folder") -> None:
        self._folder = folder
        machine, pid = Holder.this_process()
        self._metadata = {"machine": machine, "pid": str(pid), "writer": uuid.uuid4().hex}

    def take(self) -> None:
        for _ in range(ATTEMPTS):
            expired = wait_out(self._folder, LOCK, self._look)
            self._put(replacing=expired.renewal if expired else None)
            if self._is_ours(held := self._folder.head(LOCK)):
                if self._conditions_work(held["ETag"]):
                    return
                self._folder.call("delete_object", LOCK)
                break
            time.sleep(lease.BEAT_SECONDS / 3)
        raise InputError(
            f"The server of {self._folder} does not honour conditional writes (If-Match and "
            "If-None-Match), so it cannot keep a second writer out. Use a local store, and copy it "
            "there afterwards."
        )

    def confirm(self) -> str:
        """Ask the server whether the lease is still ours, and return its ETag."""
        if not self._is_ours(held := self._folder.head(LOCK)):
            raise self._folder.lost()
        return held["ETag"]

    def renew(self) -> None:
        with suppress(SweepError, *self._folder.faults):  # The next write reports one that lasts.
            self._put(replacing=self.confirm())

    def release(self) -> None:
        with suppress(SweepError, *self._folder.faults):  # A lease that is left behind runs out.
            self._folder.call_if("delete_object", LOCK, self.confirm())

    def _conditions_work(self, etag: str) -> bool:
        """Whether two writes that must be refused leave the lease alone, and a renewal does not."""
        self._put(replacing=None)
        self._put(replacing=WRONG_ETAG)
        if self.confirm() != etag:
            return False
        self._put(replacing=etag)
        return self.confirm() != etag

    def _look(self) -> Sighting | None:
        if (held := self._folder.head(LOCK)) is None:
            return None
        holder = Holder(held["Metadata"].get("machine", ""), int(held["Metadata"].get("pid", 0)))
        # Both times are the server's, so the writers' clocks need not agree.
        now = parsedate_to_datetime(held["ResponseMetadata"]["HTTPHeaders"]["date"])
        return Sighting(holder, held["ETag"], (now - held["LastModified"]).total_seconds())

    def _is_ours(self, held: Any) -> bool:
        return held is not None and held["Metadata"].get("writer") == self._metadata["writer"]

    def _put(self, replacing: str | None) -> None:
        """Write the lease if the present one has that ETag or, for None, if there is none."""
        body = uuid.uuid4().hex  # A new body gives a new ETag.
        try:
            self._folder.call_if("put_object", LOCK, replacing, Body=body, Metadata=self._metadata)
        except OSError as error:
            # If the server does not implement the condition, `take` finds that nothing was written.
            if error.errno != errno.ENOSYS:
                raise
