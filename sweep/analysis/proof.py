"""The steps of Theorem 4.3's proof, each beside what the runs did."""

from dataclasses import fields
from functools import partial

import xarray as xr
from numpy.typing import ArrayLike

from sweep.analysis.arguments import inference_for
from sweep.analysis.counting import counted_runs, proportion
from sweep.analysis.inference import Inference, Interval
from sweep.analysis.inputs import in_blocks, loaded, mark_absent, select
from sweep.analysis.labelling import BOUNDS, described, stacked
from sweep.analysis.quantiles import MEANINGS, QUANTILES, diagnostic_quantiles
from sweep.theory.constants import Constants
from sweep.theory.start_events import EVENTS, guaranteed_probability
from sweep.theory.trajectory import gram_limits, movement_limits, radius_limits

EVENT_VARIABLES = {event.name: f"event_{event.name.lower()}" for event in EVENTS}


def event_frequencies(
    cube: xr.Dataset, confidence: float = 0.95, *, interval: Interval = "anytime"
) -> xr.Dataset:
    """How often a start meets each of the events A1–A6, over (dataset, width, epsilon, event).

    Where the paper does not apply there are no runs, and nothing is guaranteed.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    xarray.Dataset
        `estimate`, `lower`, `upper` and `runs`, and from the paper `guaranteed`, `applies` and
        `concentration_width`.
    """
    inference = inference_for(cube, confidence, interval)
    starts = select(cube, [*EVENT_VARIABLES.values(), "events_known"])
    result = in_blocks(partial(_frequencies, inference=inference), starts)
    data, width, epsilon = _constants(cube)
    guaranteed = stacked(
        {name: guaranteed_probability(name, data, width, epsilon) for name in EVENT_VARIABLES},
        "event",
    ).where(data.samples.notnull())
    result = result.assign(
        guaranteed=guaranteed,
        applies=guaranteed > 0,
        concentration_width=data.concentration_width(epsilon),
    ).assign_coords(lemma=("event", [event.lemma for event in EVENTS]))
    meanings = {
        "runs": "starts counted",
        "estimate": "share of the starts that meet the event",
        **BOUNDS,
        "guaranteed": "least probability by the event's lemma",
        "applies": "whether the lemma's hypotheses hold",
        "concentration_width": "width from which Lemma 3.15 applies; the others need none",
    }
    return described(result, meanings, **inference.attrs).transpose(..., "event")


def _frequencies(cube: xr.Dataset, inference: Inference) -> xr.Dataset:
    events = stacked({event: cube[name] for event, name in EVENT_VARIABLES.items()}, "event")
    computed = (events.notnull() & (cube.events_known == 1)).astype(float)
    # The proof has no events on some draws of redrawn data. The later seeds still count.
    in_sample = cube.events_known.notnull() & ((cube.events_known != 1) | events.notnull())
    prefix = counted_runs(mark_absent(computed.where(in_sample), cube))
    met = (prefix & (events == 1)).sum("seed")
    return proportion(met, met, prefix.sum("seed"), inference)


def proof_trajectory(
    cube: xr.Dataset,
    quantiles: ArrayLike = QUANTILES,
    confidence: float = 0.95,
    *,
    interval: Interval = "anytime",
) -> xr.Dataset:
    """Movement and the Gram matrices at each probe step, beside the limits that the proof sets.

    The quantiles are over (dataset, width, eta, quantity, probe, quantile), and a run that has
    stopped keeps the value that it ended with. The limits add `epsilon`, and have no `probe`.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    quantiles
        One or more levels, each between 0 and 1.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    xarray.Dataset
        The variables of `diagnostic_quantiles`, and the proof's limits `bound` and `radius`.
    """
    typical = diagnostic_quantiles(
        cube, "loss_initial", 0.5, confidence, interval=interval
    ).estimate
    typical = typical.isel(quantity=0, quantile=0, drop=True)
    data, width, epsilon = _constants(cube)
    limits = [*movement_limits(data, width, epsilon, typical), *gram_limits(data)]
    quantities = [limit.quantity for limit in limits]
    # Lemma 3.16 bounds the distance from the limiting matrices, which it takes at step 0 alone.
    names = [name + ("_initial" if "distance" in name else "_probe") for name in quantities]
    measured = diagnostic_quantiles(cube, names, quantiles, confidence, interval=interval)
    at_start = xr.DataArray([name.endswith("_initial") for name in names], dims="quantity")
    result = measured.drop_vars("runs").where(~at_start | (measured.probe == 0))

    radii = {limit.quantity: limit.value for limit in radius_limits(data, epsilon)}
    result = result.assign_coords(
        quantity=quantities,
        lemma=("quantity", [limit.result for limit in limits]),
        is_upper=("quantity", [limit.is_upper for limit in limits]),
    ).assign(
        runs=measured.runs,
        bound=stacked({limit.quantity: limit.value for limit in limits}, "quantity"),
        radius=stacked(radii, "quantity"),
    )
    meanings = MEANINGS | {
        "bound": "the lemma's limit; Lemma 3.6 at the median initial loss",
        "radius": "Proposition 4.2's limit on the movement",
    }
    return described(result, meanings, **measured.attrs)


def _constants(cube: xr.Dataset) -> tuple[Constants, xr.DataArray, xr.DataArray]:
    """The data's constants, NaN where the paper does not apply, and the widths and the ε."""
    names = [field.name for field in fields(Constants)]
    table = loaded(select(cube, [*names, "applies", "width", "epsilon"], along=[]))
    applies = (table.applies == 1).any([dim for dim in table.applies.dims if dim != "dataset"])
    return Constants.of_cube(table[names].where(applies)), table.width, table.epsilon
