"""Which network is trained: the paper's Setting 2.7, or a neighbour of it."""

from dataclasses import dataclass
from typing import Literal, get_args

from sweep.errors import InputError

OutputWeights = Literal["normal", "sign", "balanced"]


@dataclass(frozen=True)
class Setting:
    """The network and its random start. The defaults are the paper's.

    Du et al. (arXiv:1810.02054) train `Setting(biases=False, output_weights="sign")`.

    Parameters
    ----------
    biases
        Whether the network has hidden biases and an output bias.
    output_weights
        `"normal"` is N(0, 1/width). `"sign"` is ±1/√width at random. `"balanced"` has exactly as
        many of each sign, and gives the last neuron of an odd width the weight 0.
    hidden_scale, output_scale
        They multiply the initial hidden weights and the fixed output weights.
    """

    biases: bool = True
    output_weights: OutputWeights = "normal"
    hidden_scale: float = 1.0
    output_scale: float = 1.0

    def __post_init__(self) -> None:
        if self.output_weights not in get_args(OutputWeights):
            raise InputError(
                f'output_weights is "normal", "sign" or "balanced", not {self.output_weights!r}.'
            )
        for name in ("hidden_scale", "output_scale"):
            if not 1e-12 <= (scale := getattr(self, name)) <= 1e12:
                raise InputError(f"{name} must lie between 1e-12 and 1e12, not {scale}.")

    @property
    def is_papers(self) -> bool:
        """Whether the paper's results speak of this network."""
        return self == PAPERS_SETTING


PAPERS_SETTING = Setting()
