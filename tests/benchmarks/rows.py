from typing import NamedTuple


class Row(NamedTuple):
    """One measured figure, beside its target in words."""

    name: str
    value: float
    unit: str
    target: str = ""
