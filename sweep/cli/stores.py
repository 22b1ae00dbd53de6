"""The commands that make files from a store."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import sweep
from sweep.cli import parameters
from sweep.cli.output import new_file, say, show
from sweep.cli.reporting import read_cube
from sweep.errors import InputError, SweepError

LABEL = "Not needed if the store has only one."


def figures(
    store: parameters.Store,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path("figures"),
    dataset: parameters.Datasets = None,
    width: parameters.Widths = None,
    eta: parameters.Etas = None,
    epsilon: parameters.Epsilons = None,
    rate: parameters.Rate = "1",
    confidence: parameters.Confidence = 0.95,
    interval: parameters.Interval = "anytime",
    replays: Annotated[
        int | None,
        Option(
            metavar="N",
            min=0,
            help="Seeds of each width to train to the end. By default, what the study affords.",
        ),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Also replace files that sweep did not write.")
    ] = False,
) -> None:
    """Draw the paper figures and an HTML report."""
    from sweep.figures import write_figures

    cube = read_cube(store, dataset=dataset, width=width, eta=eta, epsilon=epsilon)
    written = write_figures(
        cube, out, rate=rate, confidence=confidence, interval=interval, replays=replays, force=force
    )
    show("".join(f"{path}\n" for path in (*written.figures, written.report)))


def export(
    store: parameters.Store,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .csv or .parquet file. By default, CSV is printed."),
    ] = None,
    dataset: parameters.Datasets = None,
    width: parameters.Widths = None,
    eta: parameters.Etas = None,
    rate: parameters.Rate = "1",
    force: parameters.Force = False,
) -> None:
    """Write one row for each run, as CSV or Parquet."""
    from sweep.tables.export import export_runs
    from sweep.wording.numbers import counted

    cube = read_cube(store, dataset=dataset, width=width, eta=eta)
    if out is None:
        export_runs(cube, sys.stdout.buffer, parquet=False, rate=rate)
        return
    parquet = _ending(out, ".csv", ".parquet") == ".parquet"
    with new_file(out, force) as file:
        count = export_runs(cube, file, parquet=parquet, rate=rate)
    say(f"Wrote {counted(count, 'run')} to {out}.")


def replay(
    store: parameters.Store,
    dataset: Annotated[str | None, Option(metavar="NAME", help=LABEL)] = None,
    width: Annotated[int | None, Option(metavar="N", help=LABEL)] = None,
    eta: Annotated[float | None, Option(metavar="X", help=LABEL)] = None,
    seed: Annotated[int | None, Option(metavar="N", help=LABEL)] = None,
    rare: Annotated[
        int | None,
        Option(metavar="N", help="In place of --seed, a failing start of `sweep rare`, from 0."),
    ] = None,
    method: Annotated[
        Literal["exact", "leap"] | None,
        Option(help="By default the store's. exact checks a leap run by taking every step."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="An .npz file for the losses, weights and sliding pairs."),
    ] = None,
    force: parameters.Force = False,
) -> None:
    """Repeat one run, confirm its stored verdict, and explain it."""
    import numpy as np

    from sweep.tables.replays import replay_in_words

    if out:
        _ending(out, ".npz")
    # A name that cannot be written is refused before the run, which may be long.
    with new_file(out, force) if out else nullcontext() as file:
        again = sweep.replay(
            store, dataset=dataset, width=width, eta=eta, seed=seed, rare=rare, method=method
        )
        if file:
            np.savez(file, **again.arrays())
    if out:
        say(f"Wrote the losses, weights, residual and sliding pairs to {out}.")
    show(replay_in_words(again))
    if again.same_method and not again.confirmed:
        raise SweepError("The replay does not confirm the store; `sweep status` shows its origin.")


def merge(
    stores: Annotated[list[str], Argument(metavar="STORE...", help="Stores of one study.")],
    out: Annotated[str, Option(metavar="STORE", help="The joint store; it keeps what it has.")],
) -> None:
    """Join stores of one study."""
    from sweep.tables.status import status

    cube = sweep.merge(stores, out)
    say(f"The runs are in {out}.")
    show(status(cube))


def _ending(path: Path, *endings: str) -> str:
    if (ending := path.suffix.lower()) not in endings:
        raise InputError(f"The name {str(path)!r} must end in {' or '.join(endings)}.")
    return ending
