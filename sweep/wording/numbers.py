"""Numbers, counts and lists of labels as people read them."""

import math
import re
from collections.abc import Sequence
from typing import Any


def number(value: float) -> str:
    """A number for people: counts in full, all else to four digits, and "-" for none.

    >>> [number(value) for value in (16384.0, 0.123456, 1.5e23, 1e-9, math.inf, math.nan)]
    ['16384', '0.1235', '1.5e23', '1e-9', 'inf', '-']
    """
    if math.isnan(value):
        return "-"
    if abs(value) < 1e15 and value == int(value):
        return str(int(value))
    # Rates and probabilities are read against 1, so a near miss gets more digits.
    return _short_exponent(f"{value:.{9 if abs(value - 1) < 5e-4 else 4}g}")


def rounded(value: float, digits: int) -> str:
    """An estimate, with no more digits than it deserves.

    >>> rounded(1234.5, 2), rounded(0.04567, 3)
    ('1200', '0.0457')
    """
    return number(float(f"{value:.{digits}g}"))


def label(value: float) -> str:
    """A point of the grid with all its digits, so that typing it selects that point.

    >>> [label(value) for value in (0.123456789, 1.0, 2e-9)]
    ['0.123456789', '1', '2e-9']
    """
    return _short_exponent(f"{value:.15g}")


def power_of_ten(log10: float) -> str:
    """A number given by its logarithm, which may lie beyond float64.

    >>> [power_of_ten(log10) for log10 in (23.3, 400.9999, -5.0, math.nan)]
    ['2.0e23', '1.0e401', '1.0e-5', '-']
    """
    if not math.isfinite(log10):
        return number(10**log10)
    mantissa, carry = f"{10 ** (log10 % 1):.1e}".split("e")
    return f"{mantissa}e{math.floor(log10) + int(carry)}"


def listing(labels: Sequence[Any]) -> str:
    """An axis in a few words.

    >>> listing([0.1, 0.3]), listing(range(200))
    ('0.1, 0.3', '0, 1, 2, …, 199 (200 in all)')
    """
    words = [label(value) if isinstance(value, float) else str(value) for value in labels]
    if len(words) <= 12:
        return ", ".join(words)
    return f"{', '.join(words[:3])}, …, {words[-1]} ({len(words):,} in all)"


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "run"), counted(2000, "run")
    ('1 run', '2,000 runs')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _short_exponent(text: str) -> str:
    return re.sub(r"e\+?(-?)0*", r"e\1", text)
