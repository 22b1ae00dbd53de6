"""The one table of the cube's variables. Those of a run come from `core.measuring`."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from sweep.core.deciding.verdict import Verdict
from sweep.core.measuring.outcome import REPORTED
from sweep.datasets.redrawn import DRAW_CONSTANTS
from sweep.splitting.status import Status
from sweep.theory.long_names import LONG_NAMES

CELL_DIMS = ("dataset", "width", "eta")
RUN_DIMS = ("dataset", "width", "eta", "seed")
START_DIMS = ("dataset", "width", "seed", "epsilon")
DATASET = ("dataset",)
BOUND = ("dataset", "epsilon", "result")

TEXT = "object"
FILLS: dict[str, float | str] = {TEXT: "", "bool": False, "int8": 0, "int64": -1}
RESULTS = ("theorem_4_3", "corollary_4_4", "corollary_4_6", "corollary_4_8")


@dataclass(frozen=True)
class Variable:
    """One array of the cube. It holds `fill` wherever nothing has been computed."""

    name: str
    dims: tuple[str, ...]
    long_name: str
    dtype: str = "float64"
    flags: type[IntEnum] | None = None

    @property
    def fill(self) -> float | str:
        return FILLS.get(self.dtype, math.nan)

    @property
    def attrs(self) -> dict[str, Any]:
        if self.flags is None:
            return {"long_name": self.long_name}
        return {
            "long_name": self.long_name,
            "flag_values": [flag.value for flag in self.flags],
            "flag_meanings": " ".join(flag.name.lower() for flag in self.flags),
        }


COORDINATES = (
    Variable("dataset", ("dataset",), "name of the dataset", TEXT),
    Variable("width", ("width",), "number of hidden neurons", "int64"),
    Variable("eta", ("eta",), "step size η, in the spec's eta_unit"),
    Variable("seed", ("seed",), "seed of the random start", "int64"),
    Variable("epsilon", ("epsilon",), "tolerated failure probability ε"),
    Variable("step", ("step",), "step at which the loss is kept", "int64"),
    Variable("probe", ("probe",), "step at which the network is measured", "int64"),
    Variable("result", ("result",), "result of the paper", TEXT),
)

ADAPTIVE = Variable("adaptive", (), "whether seeds were added in reaction to results", "bool")

VERDICT = Variable("verdict", RUN_DIMS, "verdict at rate 1", "int8", Verdict)
RERUN = Variable(
    "rerun", RUN_DIMS, "undecided at a rate that the store gained after the run", "bool"
)

#: What a run reports, its verdict aside.
MEASURED = tuple(
    Variable(
        name, (*RUN_DIMS, along) if along else RUN_DIMS, text, "int8" if codes else "float64", codes
    )
    for name, text, along, codes in REPORTED
    if name != VERDICT.name
)

#: Where each seed draws its own data, these stand in for the dataset's variables of the same names.
#: A store without such a dataset does not have them.
OF_DRAW = tuple(
    Variable(f"draw_{name}", RUN_DIMS, f"{name} of the run's own data, where they are redrawn")
    for name in (*DRAW_CONSTANTS, "eta_absolute")
)
ERROR = Variable("error", RUN_DIMS, "message of a run in error, or on a degenerate draw", TEXT)

#: A group's last variable is its seal: written last, it says where the others hold results.
RUNS = (*MEASURED, *OF_DRAW, ERROR, RERUN, VERDICT)
EVENTS = (
    *(
        Variable(
            f"event_a{number}", START_DIMS, f"event A{number} of Theorem 4.3's proof", "float32"
        )
        for number in range(1, 7)
    ),
    Variable("events_known", START_DIMS, "whether the events have been computed", "bool"),
)

#: These follow the numbering of a dataset's source, which can change while its data stay the same.
ROW_NUMBERS = (
    Variable("source_row", ("dataset", "sample"), "row number in the dataset's source"),
    Variable("closest_first_row", DATASET, "earlier row of the two inputs with the least angle"),
    Variable("closest_second_row", DATASET, "later row of the two inputs with the least angle"),
)
#: What `sweep rare` has found. The record alone suffices to continue.
ESTIMATES = (
    Variable("rare_estimate", CELL_DIMS, "estimated failure probability"),
    Variable("rare_lower", CELL_DIMS, "approximate lower bound on it, at 95%"),
    Variable("rare_upper", CELL_DIMS, "approximate upper bound on it, at 95%"),
    Variable("rare_runs", CELL_DIMS, "runs made for the estimate"),
    Variable("rare_rate", CELL_DIMS, "rate at which the estimate was made"),
    Variable("rare_starts", CELL_DIMS, "failing starts that can be replayed"),
    Variable("rare_record", CELL_DIMS, "JSON: the levels, and each repeat's counts", TEXT),
    Variable("rare_status", CELL_DIMS, "how far the estimate has come", "int8", Status),
)
SEALED = (EVENTS, RUNS, ESTIMATES)

#: What follows from a dataset without any run.
TABLES = (
    Variable("x", ("dataset", "sample", "feature"), "training inputs, padded with NaN"),
    Variable("y", ("dataset", "sample"), "training labels, padded with NaN"),
    Variable("content_hash", DATASET, "hash of the training data", TEXT),
    Variable("preprocessing", DATASET, "what was done to the data as given", TEXT),
    Variable("family", DATASET, "name that the draws of one distribution share", TEXT),
    Variable("redraw", DATASET, "whether each seed draws its own data", "bool"),
    Variable("samples", DATASET, "number of samples m", "int64"),
    Variable("dim", DATASET, "dimension of the inputs", "int64"),
    Variable("lambda_min_g", DATASET, LONG_NAMES["lambda_min_g"]),
    Variable("lambda_min_h", DATASET, LONG_NAMES["lambda_min_h"]),
    Variable("norm_min", DATASET, "c, least norm of an input"),
    Variable("norm_max", DATASET, "C, largest norm of an input"),
    Variable("input_norm", DATASET, "Frobenius norm of the inputs"),
    Variable("label_norm", DATASET, "Euclidean norm of the labels"),
    Variable("decay", DATASET, "the envelope shrinks by 1 − η·decay a step"),
    Variable("stability_limit", DATASET, "η beyond which an infinitely wide network diverges"),
    *ROW_NUMBERS,
    Variable("closest_cosine", DATASET, "cosine of the least angle between two inputs"),
    Variable("closest_label_gap", DATASET, "distance between the labels of those two inputs"),
    Variable("label_complexity", DATASET, "yᵀΘ⁻¹y, for the infinite-width kernel Θ"),
    Variable("travel", DATASET, "squared distance to a fit from an unlucky start, over m"),
    Variable("sliding_pressure", DATASET, "√width times the kernel's margin that sliding takes"),
    Variable("pairwise_independent", DATASET, LONG_NAMES["pairwise_independent"], "bool"),
    Variable("capital_lambda", DATASET, LONG_NAMES["capital_lambda"]),
    Variable("log10_capital_lambda", DATASET, LONG_NAMES["log10_capital_lambda"]),
    Variable("capital_lambda_rate", DATASET, LONG_NAMES["capital_lambda_rate"]),
    Variable("eta_absolute", ("dataset", "eta"), "step size η"),
    Variable("rate_infinite_width", ("dataset", "eta"), "rate of an infinitely wide network"),
    Variable("eta_max", BOUND, LONG_NAMES["eta_max"]),
    Variable("log10_eta_max", BOUND, LONG_NAMES["log10_eta_max"]),
    Variable("log10_width_min", BOUND, LONG_NAMES["log10_width_min"]),
    Variable("binding", BOUND, LONG_NAMES["binding"], TEXT),
    Variable("applies", BOUND, LONG_NAMES["applies"], "bool"),
)

VARIABLES = {
    variable.name: variable for variable in (*COORDINATES, *RUNS, *EVENTS, *ESTIMATES, *TABLES)
}
#: A cube with results always has values in these. Any other variable may be blank throughout.
ESSENTIAL = frozenset(
    {"verdict", "stop_reason", "steps", "rate_low", "rate_high", "loss_initial", "loss", "x", "y"}
)
#: Format 1 lacks these, and their fill is true of all that it holds.
SINCE_FORMAT_2 = frozenset({"family", "redraw", "rare_record", "rare_status"})
GROUPS = {variable: group for group in SEALED for variable in group}
