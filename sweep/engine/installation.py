"""Whether a worker would compute the same runs as the driver."""

from dataclasses import dataclass
from functools import cache

from sweep.core.fingerprints import code_version, stream_digest
from sweep.errors import SweepError


@dataclass(frozen=True)
class Installation:
    """What must be equal in all the processes that contribute to one study."""

    code: str  #: sweep's release, with a digest of its numerical code
    stream: str  #: a digest of the random numbers that starts are drawn from


@cache
def this_installation() -> Installation:
    return Installation(code_version(), stream_digest())


def check_installation(drivers: Installation, found: Installation | None, who: str) -> None:
    """Refuse the process `who` if it lacks sweep, has other code, or would draw other starts."""
    if found is None or found.code != drivers.code:
        has = f"sweep {found.code}" if found else "no sweep, or another version"
        raise SweepError(
            f"{who} has {has}, and the driver has {drivers.code}. "
            "Install the same version on both, and restart the cluster."
        )
    if found.stream != drivers.stream:
        raise SweepError(
            f"{who} would draw other starts than the driver from the same seeds, because its NumPy "
            "gives other random numbers. Install the same NumPy on both, and restart the cluster."
        )
