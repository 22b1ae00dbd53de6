"""Which network is trained: the paper's Setting 2.7, or a neighbour of it."""

from dataclasses import dataclass
from typing import Literal

from sweep.errors import InputError


@dataclass(frozen=True)
class Setting:
    """The network and its random start. The defaults are the paper's.

    Du et al. (arXiv:1810.02054) train `Setting(biases=False, output_weights="sign")`.
    The scales multiply the initial hidden weights and the fixed output weights.
    """

    biases: bool = True
    output_weights: Literal["normal", "sign"] = "normal"
    hidden_scale: float = 1.0
    output_scale: float = 1.0

    def __post_init__(self) -> None:
        if self.output_weights not in ("normal", "sign"):
            raise InputError(f'output_weights is "normal" or "sign", not {self.output_weights!r}.')
        for name in ("hidden_scale", "output_scale"):
            if not 1e-12 <= (scale := getattr(self, name)) <= 1e12:
                raise InputError(f"{name} must lie between 1e-12 and 1e12, not {scale}.")

    @property
    def is_papers(self) -> bool:
        """Whether the paper's results speak of this network."""
        return self == PAPERS_SETTING


PAPERS_SETTING = Setting()
