"""The commands that print a table."""

import shlex
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import sweep
from sweep.cli import parameters
from sweep.cli.computing import read_spec
from sweep.cli.output import exit_on_errors, say, show, show_table
from sweep.cli.parameters import Format

if TYPE_CHECKING:
    import xarray as xr


def status(store: parameters.Store, style: parameters.Style = Format.table) -> None:
    """Show progress, verdict counts, errors and provenance."""
    from sweep.tables.status import status, verdict_table

    cube = sweep.open_cube(store)
    if style is Format.table:
        show(status(cube))
    else:
        show_table(verdict_table(cube), style)
    exit_on_errors(cube)


def threshold(
    store: parameters.Store,
    dataset: parameters.Datasets = None,
    width: parameters.Widths = None,
    eta: parameters.Etas = None,
    epsilon: parameters.Epsilons = None,
    quantile: Annotated[
        list[float] | None,
        Option(metavar="X", help="Only a table of this quantile over the draws; repeatable."),
    ] = None,
    rate: parameters.Rate = "1",
    confidence: parameters.Confidence = 0.95,
    interval: parameters.Interval = "anytime",
    style: parameters.Style = Format.table,
) -> None:
    """Show the smallest width, beside the theorem's."""
    from sweep.cube.selection import at_epsilon
    from sweep.tables.answer import answer
    from sweep.tables.draws import quantile_table
    from sweep.tables.results import for_readers, threshold_table

    cube = at_epsilon(read_cube(store, dataset=dataset, width=width, eta=eta), epsilon)
    if quantile:
        table = quantile_table(cube, quantile, rate, confidence, interval)
    elif style is Format.table:
        show(answer(cube, rate, confidence, interval))
        return
    else:
        table = threshold_table(cube, rate, confidence, interval)
    if style in (Format.latex, Format.table):
        table = for_readers(table).drop(columns="advice")
    show_table(table, style)


def failures(
    store: parameters.Store,
    dataset: parameters.Datasets = None,
    width: parameters.Widths = None,
    eta: parameters.Etas = None,
    rate: parameters.Rate = "1",
    confidence: parameters.Confidence = 0.95,
    interval: parameters.Interval = "anytime",
    style: parameters.Style = Format.table,
) -> None:
    """Show the failure probability at each width and η."""
    from sweep.tables.results import failure_table

    cube = read_cube(store, dataset=dataset, width=width, eta=eta)
    show_table(failure_table(cube, rate, confidence, interval), style)


def failed_seeds(
    store: parameters.Store,
    dataset: parameters.Datasets = None,
    width: parameters.Widths = None,
    eta: parameters.Etas = None,
    rate: parameters.Rate = "1",
    style: parameters.Style = Format.table,
    commands: Annotated[
        bool, Option("--commands", help="Print each run's `sweep replay` command instead.")
    ] = False,
) -> None:
    """List the runs that fail, ready for `sweep replay`."""
    from sweep.cube.variables import RUN_DIMS

    runs = sweep.failed_seeds(read_cube(store, dataset=dataset, width=width, eta=eta), rate)
    if runs.empty:
        say("No run is known to fail. `sweep failures` counts the finished and undecided ones.")
    if commands:
        for run in runs[list(RUN_DIMS)].to_dict("records"):
            labels = [f"--{axis}={label}" for axis, label in run.items()]
            print(shlex.join(["sweep", "replay", store, *labels]))
    else:
        show_table(runs, style)


def bounds(
    spec: parameters.SpecOrBuiltin = None,
    epsilon: parameters.Epsilons = None,
    style: parameters.Style = Format.table,
) -> None:
    """Show what the paper demands of η and the width."""
    from sweep.tables.bounds import bounds_in_words, bounds_table, for_paper

    table = bounds_table(read_spec(spec), epsilon)
    if style is Format.table:
        show(bounds_in_words(table))
    else:
        show_table(for_paper(table) if style is Format.latex else table, style)


def read_cube(store: str, **labels: list[Any] | None) -> "xr.Dataset":
    from sweep.cube.selection import narrow

    return narrow(sweep.open_cube(store), **labels)
