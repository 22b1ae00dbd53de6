"""A replayed run beside its stored results, and why it ended as it did."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.cube.variables import RUN_DIMS
from sweep.tables.formats import paragraph, to_text
from sweep.wording.estimates import probability
from sweep.wording.numbers import number, rounded
from sweep.wording.rows import MOST_NAMED, RowNames

if TYPE_CHECKING:
    from sweep.engine.replaying import Replay

CODES = {"verdict": Verdict, "stop_reason": StopReason}
OF_ENVELOPE = ("first_violation", "rate_low", "rate_high")
COMPARED = (*CODES, "steps", *OF_ENVELOPE, "loss_initial", "loss_final")
METHODS = {"exact": "exact descent", "leap": "leaping"}
#: In the order of `ByKernel`.
KERNELS = (
    "infinitely wide",
    "at the start",
    "at the end, sliding pairs free",
    "at the end, sliding pairs pinned",
)
#: The table lists at most this many neurons for each row.
MOST_NEURONS = 4


def replay_in_words(replay: "Replay") -> str:
    """The comparison with the store, then the explanation."""
    stored = replay.stored
    labels = ", ".join(f"{axis} {stored[axis].item()}" for axis in RUN_DIMS if axis in stored)
    if "rare" in stored:
        labels += (
            f", failing start {stored.rare.item()}, found by splitting at rate "
            f"{number(stored.rare_rate.item())}. The cell's failure probability is estimated at "
            f"{probability(stored.rare_estimate.item())}."
        )
    names = RowNames(None if replay.rows is None else replay.rows.tolist())
    parts = [
        paragraph(f"Replay of {labels}") + _comparison(replay),
        paragraph(" ".join(_agreement(replay))),
        paragraph(_about_mode(replay, names)) + _carriers(replay, names),
        _kernels(replay),
        paragraph(_reading(replay)),
    ]
    return "\n".join(part for part in parts if part.strip())


def _comparison(replay: "Replay") -> str:
    def entry(name: str, value: float) -> str:
        if name in CODES and not math.isnan(value):
            return CODES[name](int(value)).name.lower()
        return number(value)

    stored, outcome = replay.stored, replay.run.outcome
    rows = [
        (name, *(entry(name, float(v)) for v in (stored.get(name, np.nan), getattr(outcome, name))))
        for name in COMPARED
        if not (replay.stored_options.is_fit and name in OF_ENVELOPE)
    ]
    heads = ["stored", "replayed"]
    if not replay.same_method:
        heads = [f"stored ({replay.stored_options.method})", f"replayed ({replay.run.method})"]
    return to_text(pd.DataFrame(rows, columns=["", *heads]), right=heads)


def _agreement(replay: "Replay") -> Iterator[str]:
    run = replay.run
    if not replay.same_method:
        method = METHODS[run.method].capitalize()
        if replay.confirmed:
            yield f"{method} reaches the stored verdict too."
        elif int(replay.stored.verdict) == Verdict.ERROR:
            yield "The stored run ended in an error, so there is no verdict to compare."
        else:
            yield (
                f"{method} reaches another verdict. That is sensitivity, and no fault of the "
                "store: leaps agree with exact descent in distribution, not run by run, and near "
                "the smallest width another η also changes some verdicts."
            )
    elif replay.confirmed and not replay.same_verdict:
        yield "The replay decides a run that the store left undecided, as a later version can."
    elif replay.confirmed:
        bits = ", and the final loss agrees bit for bit" * replay.identical
        yield f"The stored verdict is confirmed{bits}."
        if run.method == "leap":
            yield "This repeats the leaps; `--method exact` checks them by exact descent."
    if StopReason.EXTRAPOLATED in (run.stop_reason, replay.stored.get("stop_reason")):
        yield (
            "`extrapolated` is an estimate and no proof: the certificate held for a state that "
            "leaps had reached, which exact descent need not pass through."
        )


def _about_mode(replay: "Replay", names: RowNames) -> str:
    why, run = replay.explanation, replay.run
    when = "At the start" if why.at_start else f"At step {run.steps:,}"
    mode = "the mode that η overshoots most" if why.overshoots else "the slowest mode"
    pairs = "" if why.at_start else f" {_sliding(len(why.sliding_pairs))} along the kink of a ReLU."
    return (
        f"{when}, {mode} lies mostly on {names.of(why.carriers)}, and holds "
        f"{why.loss_share:.0%} of the loss.{pairs} {names.caveat}"
    ).strip()


def _sliding(count: int) -> str:
    if count > 1:
        return f"In all, {count:,} (neuron, sample) pairs slide"
    return f"{'One' if count else 'No'} (neuron, sample) pair slides"


def _carriers(replay: "Replay", names: RowNames) -> str:
    why = replay.explanation
    rows = [
        {
            names.noun: names.number(sample),
            "share of mode": f"{why.mode[sample] ** 2:.0%}",
            "label": replay.problem.y[sample],
            "final residual": replay.run.residual[sample],
            "neurons sliding on it": _neurons(why.neurons_sliding_on(sample).tolist()),
        }
        for sample in why.carriers[:MOST_NAMED].tolist()
    ]
    return to_text(pd.DataFrame(rows), right=["share of mode"])


def _neurons(neurons: list[int]) -> str:
    shown = ", ".join(map(str, neurons[:MOST_NEURONS])) or "none"
    return shown + f", … ({len(neurons):,} in all)" * (len(neurons) > MOST_NEURONS)


def _kernels(replay: "Replay") -> str:
    """The speed of each kernel's slowest mode. A fit has no rate, so it is told in steps."""
    why = replay.explanation
    if replay.stored_options.is_fit:
        head, speeds = "steps to a tenth of its loss", [*map(_steps_to_a_tenth, why.shrinks)]
    else:
        head, speeds = "rate of its slowest mode", [rounded(rate, 3) for rate in why.rates]
    table = pd.DataFrame({"kernel": KERNELS, head: speeds})
    return to_text(table[: 2 if why.at_start else None], right=[head])


def _steps_to_a_tenth(shrink: float) -> str:
    if shrink <= 0:
        return "never"
    return rounded(max(math.log(0.1) / math.log1p(-min(shrink, 0.9)), 1), 2)


def _reading(replay: "Replay") -> str:
    """What the table of kernels says about this run's verdict."""
    why, run = replay.explanation, replay.run
    if run.verdict == Verdict.HOLDS:
        return ""
    if why.overshoots:
        if why.shrinks.infinite_width <= 0:
            return "η is too large even for an infinitely wide network. Lower it."
        return "η is too large for this network. Lower it, or widen the network."
    if run.stop_reason == StopReason.DIVERGED:
        return (
            "The start was stable, and the kernel grew until η was too large for it. Lower η, "
            "widen the network, or scale the labels down."
        )
    if run.verdict == Verdict.UNDECIDED:
        return ""
    return _reading_of_fit(replay) if replay.stored_options.is_fit else _reading_of_rates(replay)


def _reading_of_rates(replay: "Replay") -> str:
    rates = replay.explanation.rates
    if rates.pinned >= 1:
        return (
            "The kernel at the last step is fast enough for the envelope, which needs a rate of 1. "
            "So the run fails by another stretch of steps, or by pairs that only slide at times."
        )
    if rates.free >= 1:
        cause = "Sliding makes this run fail: a pair that is held at zero drops out of the kernel"
    elif rates.start >= 1:
        cause = "The kernel was fast enough at the start, and lost that as activations flipped"
    else:
        cause = "The kernel was too slow from the start"
    return f"{cause}. The envelope needs a rate of 1, and a wider network stays nearer its limit."


def _reading_of_fit(replay: "Replay") -> str:
    why, options = replay.explanation, replay.stored_options
    target = (options.fit_tolerance or 0) * np.mean(replay.problem.y**2)
    if not 0 < why.shrinks.pinned < 1:
        return "That mode does not decay, so more steps are unlikely to help. Widen the network."
    more = max(math.log(target / replay.run.loss[-1]) / math.log1p(-why.shrinks.pinned), 1)
    return (
        f"At the pace of that mode, a fit takes about {rounded(more, 2)} more steps, and longer if "
        "more pairs come to slide."
    )
