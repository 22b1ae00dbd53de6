"""A cube with made-up estimates by splitting."""

import numpy as np

from sweep.splitting.status import Status
from tests.analysis.cubes import cube_of, failing, fill

WIDTHS = np.array([20, 40, 80, 140, 200, 280, 400])


def logarithmic(width):
    """The failure probability if the width is 18·ln(1/ε)."""
    return np.exp(-width / 18)


def estimated_cube(curve=logarithmic, epsilon=(1e-9, 1e-5, 0.2)):
    """400 seeds of each width, and splitting wherever the curve is below 1%."""
    truth = curve(WIDTHS)
    cube = cube_of(failing(np.round(400 * truth), 400), width=WIDTHS, epsilon=epsilon)
    split = np.where(truth < 0.01, truth, np.nan)[:, None]
    return fill(
        cube,
        rare_estimate=split,
        rare_lower=split / 1.7,
        rare_upper=split * 2,
        rare_runs=np.where(split > 0, 20_000, 400),
        rare_rate=1.0,
        rare_status=np.where(split > 0, Status.SETTLED, Status.PLAIN),
        samples=4,
        dim=4,
        eta_absolute=0.1,
        stability_limit=1.0,
        log10_width_min=20 - 3 * np.log10(cube.epsilon.values)[:, None],
    )
