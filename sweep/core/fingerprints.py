"""Digests that tell whether two installations would compute the same runs."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np


@cache
def code_version() -> str:
    """The release, with a digest of the numerical code, since checkouts share a release."""
    package = Path(__file__).parent.parent
    folders = ("core", "splitting", "theory")
    sources = sorted(path for folder in folders for path in package.glob(f"{folder}/**/*.py"))
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    return f"{version('gd-sweep')}+{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def stream_digest() -> str:
    """A digest of the random numbers that starts are drawn from.

    NumPy does not promise that `default_rng` keeps its stream. The sample is long enough to take
    the rare branches of the normal sampler. Single precision hides the last bit of the system's
    logarithm, which changes no start beyond rounding.
    """
    sample = np.random.default_rng([0, 1]).standard_normal(2**15)
    return hashlib.sha256(sample.astype("<f4").tobytes()).hexdigest()[:16]
