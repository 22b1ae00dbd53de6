"""What splitting's estimates are, and what to do where it could not give one."""

import math

from sweep.wording.numbers import number

NOT_CERTIFIED = (
    "Estimates by splitting have approximate 95% intervals, and can miss a way of failing that "
    "their score does not lead to. They certify nothing."
)
#: For each status that leaves an interval wider than was asked, a sentence after "In 3 cells, ".
WARNINGS = {
    "open": "the interval is wider than was asked. Raise the budget, or else the factor.",
    "undecided": (
        "undecided runs keep the interval wide. If they reach the step limit, raise `max_steps`."
    ),
    "stalled": "the chains stalled, so there is only an upper bound. More repeats would not help.",
    "disagree": "the repeats disagree, so there is only an upper bound.",
    "error": "a repeat ended in an error. Running again retries it.",
}


def probability(value: float) -> str:
    """Two digits, which is more than an estimate has.

    >>> [probability(value) for value in (0.0312, 1.26e-9, 0.0, 1.0)]
    ['0.031', '1.3e-9', '0', '1']
    """
    if math.isnan(value):
        return "-"
    return f"{value:.2g}" if value == 0 or value >= 0.01 else f"{value:.1e}".replace("e-0", "e-")


def law_in_words(law: str, offset: float, slope: float) -> str:
    """A law of `width_laws` as a formula for the width.

    >>> law_in_words("power", 3.0, 0.125), law_in_words("logarithm", -4.2, 18.0)
    ('20.1·(1/ε)^0.125', '18·ln(1/ε) − 4.2')
    """
    if law == "power":
        return f"{_rounded(math.exp(min(offset, 700)))}·(1/ε)^{_rounded(slope)}"
    return f"{_rounded(slope)}·ln(1/ε) {'−' if offset < 0 else '+'} {_rounded(abs(offset))}"


def _rounded(value: float) -> str:
    return number(float(f"{value:.3g}"))
