"""What one run reports. `REPORTED` lists it all, and the cube's variables follow that list."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import EnumType, IntEnum
from typing import Annotated, Any, Literal, NamedTuple, get_args

from sweep.core.arrays import Floats
from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.core.measuring.diagnostics import AT_MOMENT, Moment


class Reported(NamedTuple):
    """One quantity of an outcome: a number, or one for each label of the axis `along`."""

    name: str
    description: str
    along: Literal["step", "probe"] | None = None
    codes: type[IntEnum] | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Outcome:
    """One run's verdict and diagnostics, each under its name in the cube.

    NaN marks what was not seen or not measured. An array has one value for each loss step.
    """

    verdict: Annotated[Verdict, "verdict at rate 1"]
    stop_reason: Annotated[StopReason, "what ended the run"]
    steps: Annotated[int, "steps taken"]
    first_violation: Annotated[float, "first step seen above the envelope at rate 1"]
    rate_low: Annotated[float, "lower bound on the largest rate at which the run holds"]
    rate_high: Annotated[float, "upper bound on the largest rate at which the run holds"]
    rate_proved: Annotated[float, "best rate proved by the certificate"]
    tail_rate: Annotated[float, "rate of the loss's tail"]
    loss_initial: Annotated[float, "mean squared error at the start"]
    loss_final: Annotated[float, "mean squared error at the end"]
    loss: Annotated[Floats, "mean squared error"]
    loss_kernel: Annotated[Floats, "mean squared error predicted by the kernel at the start"]
    #: These can also be read as attributes, such as `outcome.drift_g_final`.
    diagnostics: Mapping[str, Any]

    def __getattr__(self, name: str) -> Any:
        if name != "diagnostics" and name in self.diagnostics:
            return self.diagnostics[name]
        raise AttributeError(f"An outcome has no {name!r}.")

    def values(self) -> list[Any]:
        """Each quantity, in the order of `REPORTED`."""
        fixed = [getattr(self, each.name) for each in _FIXED]
        return fixed + [self.diagnostics[each.name] for each in _MEASURED]


def _from_field(name: str, kind: Any, description: str) -> Reported:
    codes: Any = kind if isinstance(kind, EnumType) else None
    return Reported(name, description, "step" if kind == Floats else None, codes)


_WHEN = {Moment.START: ", at the start", Moment.END: ", at the end", Moment.PROBES: ""}
_FIXED = [_from_field(each.name, *get_args(each.type)) for each in fields(Outcome)[:-1]]
_MEASURED = [
    Reported(name, each.description + _WHEN[moment], "probe" if moment is Moment.PROBES else None)
    for moment, diagnostics in AT_MOMENT.items()
    for name, each in diagnostics.items()
]
REPORTED = (*_FIXED, *_MEASURED)
