"""The largest run and grid that sweep takes on."""

from sweep.errors import InputError

MAX_SAMPLES = 5_000
MAX_RUN_BYTES = 16 * 2**30
MAX_RUNS = 10**8
MIN_ETA, MAX_ETA = 1e-100, 1e100
ETA_RANGE = "between 1e-100 and 1e100"


def run_bytes(samples: int, dim: int, width: int) -> int:
    """An upper estimate of one run's memory, whatever the number of its steps."""
    return 8 * (width * (6 * samples + 4 * dim + 16) + 24 * samples**2) + 2**24


def check_size(samples: int, dim: int, width: int = 1) -> None:
    """Refuse a run that is past the limits, before anything is allocated."""
    if samples > MAX_SAMPLES:
        raise InputError(
            f"{samples:,} samples are past the limit of {MAX_SAMPLES:,}, as every run factors "
            "m × m matrices. Take a subset with `samples`."
        )
    if (needed := run_bytes(samples, dim, width)) > MAX_RUN_BYTES:
        raise InputError(
            f"Width {width:,} on {samples:,} × {dim:,} data needs {needed / 2**30:,.0f} GiB a run, "
            f"past the limit of {MAX_RUN_BYTES // 2**30} GiB. Use a smaller width or less data."
        )
