"""A dataset with the constants that all runs on it share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from sweep.core.arrays import Floats
from sweep.core.limits import check_size
from sweep.core.model.gram import RowPairs, least_eigenvalue, limiting_grams, parallel_rows
from sweep.core.model.setting import PAPERS_SETTING, Setting
from sweep.core.threads import one_blas_thread
from sweep.errors import InputError

#: Squares of squares of the data must stay within float64.
LARGEST_VALUE = 1e30
#: The last problem stays in memory if none of its seven matrices has more entries.
MOST_KEPT = 2**19


@dataclass(frozen=True, eq=False)
class Problem:
    """Training data x (m, dim) and y (m,), and what follows from them and the setting."""

    x: Floats
    y: Floats
    setting: Setting
    inputs: Floats  #: X̃: x with a column of ones where the network has biases
    inner_products: Floats  #: XXᵀ
    products: Floats  #: K = X̃X̃ᵀ
    limit_g: Floats
    limit_h: Floats
    lambda_min_g: float  #: λ
    lambda_min_h: float  #: μ
    norm_min: float  #: c
    norm_max: float  #: C
    decay: float  #: the envelope shrinks by 1 − η·decay a step: (λ + μ)/m, or μ/m without biases
    kernel_range: tuple[float, float]  #: the extreme eigenvalues of the infinite-width kernel
    antipodal: RowPairs

    @property
    def samples(self) -> int:
        return self.x.shape[0]

    @property
    def dim(self) -> int:
        return self.x.shape[1]

    @property
    def stability_limit(self) -> float:
        """The η beyond which an infinitely wide network diverges."""
        return self.samples / self.kernel_range[1]

    def infinite_width_rate(self, eta: float) -> float:
        """The rate that an infinitely wide network sustains, as a multiple of the theorem's."""
        steps = 2 * eta / self.samples * np.array(self.kernel_range)
        with np.errstate(over="ignore"):
            return float(np.min(steps * (2 - steps)) / (eta * self.decay))


@one_blas_thread()  # so that the constants have the same bits in every process
def make_problem(
    x: ArrayLike, y: ArrayLike, setting: Setting = PAPERS_SETTING, rows: Sequence[int] | None = None
) -> Problem:
    """Check the data and compute its constants. Messages call the rows `rows`, or 1, 2, …"""
    x, y = _as_numbers(x, y)
    check_size(*x.shape)
    numbers = np.arange(1, len(x) + 1) if rows is None else np.asarray(rows)
    check_values(x, y, numbers)

    limits = limiting_grams(x)
    same, antipodal = parallel_rows(limits[0])
    if same:
        pairs = listed(f"{numbers[i]} and {numbers[j]}" for i, j in same)
        raise InputError(
            f"Rows {pairs} point in the same direction, so λ + μ = 0 and the envelope is flat. "
            "Keep one row of each pair."
        )

    limit_g, limit_h = (setting.output_scale**2 * gram for gram in limits)
    lambda_min_g, lambda_min_h = least_eigenvalue(limit_g), least_eigenvalue(limit_h)
    decay = (setting.biases * lambda_min_g + lambda_min_h) / len(x)
    if decay == 0:
        null = np.abs(np.linalg.eigh(limit_h).eigenvectors[:, 0])
        raise InputError(
            f"Rows {listed(numbers[null > 0.1 * null.max()])} are so nearly dependent that the "
            "theorem's rate is zero to rounding and the envelope is flat. Remove one of them."
        )

    inputs = np.column_stack([x, np.ones(len(x))]) if setting.biases else x
    # The limit of Θ, summed in the order that gave stored results their step sizes.
    spectrum = np.linalg.eigvalsh(limit_h + setting.biases * (limit_g + 1))
    norms, inner_products = np.linalg.norm(x, axis=1), x @ x.T
    return Problem(
        x=x,
        y=y,
        setting=setting,
        inputs=inputs,
        inner_products=inner_products,
        products=inner_products + setting.biases,
        limit_g=limit_g,
        limit_h=limit_h,
        lambda_min_g=lambda_min_g,
        lambda_min_h=lambda_min_h,
        norm_min=float(norms.min()),
        norm_max=float(norms.max()),
        decay=decay,
        kernel_range=(float(spectrum[0]), float(spectrum[-1])),
        antipodal=antipodal,
    )


def recent_problem(x: ArrayLike, y: ArrayLike, setting: Setting) -> Problem:
    """Like `make_problem`, but a loop over seeds or widths computes the constants only once."""
    x, y = _as_numbers(x, y)
    if len(x) * max(x.shape) > MOST_KEPT:
        return make_problem(x, y, setting)
    return _problem_of_bytes(x.tobytes(), y.tobytes(), setting)


@lru_cache(maxsize=1)
def _problem_of_bytes(x: bytes, y: bytes, setting: Setting) -> Problem:
    labels = np.frombuffer(y)
    return make_problem(np.frombuffer(x).reshape(len(labels), -1), labels, setting)


def _as_numbers(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    try:
        if np.iscomplexobj(x) or np.iscomplexobj(y):
            raise TypeError("they are complex")
        inputs, labels = (np.array(values, dtype=float, order="C") for values in (x, y))
    except (TypeError, ValueError) as error:
        raise InputError(f"x and y must be arrays of real numbers: {error}") from None
    check_shapes(inputs, labels)
    return inputs, labels.ravel()


def check_shapes(x: np.ndarray, y: np.ndarray) -> None:
    """Refuse all but inputs (m, dim) with labels (m,) or (m, 1)."""
    if x.ndim != 2 or not x.size or y.shape not in ((len(x),), (len(x), 1)):
        raise InputError(
            f"x must have shape (m, dim) and y shape (m,), not {x.shape} and {y.shape}."
        )


def check_values(x: Floats, y: Floats, numbers: np.ndarray, remark: str = "") -> None:
    """Refuse rows that no network can be trained on. A message gives their `numbers`.

    It puts `remark`, such as what was done to the data, after the fault.
    """
    largest = np.abs(x).max(axis=1)
    either = np.maximum(largest, np.abs(y))
    smallest = 1 / LARGEST_VALUE
    faults = [
        (~np.isfinite(either), "hold a NaN or an infinite value", ". Fix or remove them"),
        (largest == 0, "are zero", ", which Setting 2.7 excludes. Remove them"),
        (either > LARGEST_VALUE, f"hold values beyond {LARGEST_VALUE:g}", ". Rescale the data"),
        (largest < smallest, f"hold only values below {smallest:g}", ". Rescale the data"),
    ]
    for found, fault, advice in faults:
        if found.any():
            raise InputError(f"These rows {fault}{remark}{advice}: {listed(numbers[found])}.")
    # A network that starts at zero would have a loss that underflows, and pass for an exact fit.
    if 0 < np.abs(y).max() < smallest:
        raise InputError(f"The labels are all below {smallest:g}. Rescale the data.")


def listed(items: Iterable[object], most: int = 8) -> str:
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest
