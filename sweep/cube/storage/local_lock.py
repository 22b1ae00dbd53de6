"""One writer for a folder of the file system: by `flock`, or by a lease where that is missing."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import filelock

from sweep.cube.storage.folder import LOCK, Folder, is_staging, staging_name
from sweep.cube.storage.lease import Holder, Sighting, renewing, wait_out

#: What Lustre without its `flock` option, NFS without a lock manager and others answer.
NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
#: Without `flock`, the staging folder is the lease. It is named for its holder, who touches it.
LEASE_NAME = re.compile(r"sweep\.(?P<machine>\w+)\.(?P<pid>\d+)\.\w+\.partial")


@contextmanager
def sole_staging(folder: Folder, path: Path) -> Iterator[Path]:
    """Become the only writer of the folder at `path`, and give that writer's staging folder.

    A writer makes its own before it looks for others. So of two that start together, at least one
    sees the other.
    """
    with ExitStack() as held:
        path.mkdir(parents=True, exist_ok=True)
        has_flock = _try_flock(folder, path / LOCK, held)
        staging = path / (staging_name() if has_flock else staging_name(*Holder.this_process()))
        staging.mkdir()
        held.callback(shutil.rmtree, staging, ignore_errors=True)
        if not has_flock:
            held.enter_context(renewing(partial(_renew, staging)))
        others = [name for name in folder.names() if is_staging(name) and name != staging.name]
        for name in others:
            wait_out(folder, name, partial(_look, path / name, staging))
        for name in others:
            with suppress(FileNotFoundError):
                shutil.rmtree(path / name)
        yield staging


def _try_flock(folder: Folder, file: Path, held: ExitStack) -> bool:
    """Take the lock that the operating system drops when its process dies, if there is one."""
    try:
        held.enter_context(filelock.FileLock(file, 0, thread_local=False, fallback_to_soft=False))
    except filelock.Timeout:
        raise folder.busy(LOCK) from None
    except OSError as error:
        if error.errno not in NO_FLOCK:
            raise
        return False
    return True


def _renew(staging: Path) -> None:
    with suppress(OSError):  # The next write reports a failure that lasts.
        os.utime(staging)


def _look(other: Path, own: Path) -> Sighting | None:
    """Another staging folder, if it is a lease. Touching our own reads the file system's clock."""
    if not (name := LEASE_NAME.fullmatch(other.name)):
        return None
    os.utime(own)
    try:
        renewed = other.stat().st_mtime
    except FileNotFoundError:
        return None
    holder = Holder(name["machine"], int(name["pid"]))
    return Sighting(holder, str(renewed), own.stat().st_mtime - renewed)
