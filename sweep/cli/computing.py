"""The commands that take a study from a spec to its answer."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

import sweep
from sweep.cli import parameters
from sweep.cli.output import exit_on_errors, say, show, show_table
from sweep.cli.parameters import Format
from sweep.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

    from sweep.spec import Spec


def plan(spec: parameters.SpecOrBuiltin = None, store: parameters.StoreOfSpec = None) -> None:
    """Show what a run would compute and cost."""
    from rich.console import Console

    from sweep.tables.cost import forecast_in_words

    study, store = read_spec(spec), _store_of(spec, store)
    with Console(stderr=True).status("Timing a sample of the runs (the first use also compiles)"):
        forecast = sweep.plan(study, store)
    show(forecast_in_words(forecast, store))


def run(
    spec: parameters.SpecOrBuiltin = None,
    store: parameters.StoreOfSpec = None,
    workers: parameters.Workers = None,
    scheduler: parameters.Scheduler = None,
) -> None:
    """Compute what the store lacks, then print the answer.

    Ctrl-C saves the finished runs, and the same command continues.
    """
    study, store = read_spec(spec), _store_of(spec, store)
    cube = sweep.run(study, store, workers=workers, scheduler=scheduler)
    _conclude(cube, study, store, study.options.rates)


def search(
    spec: parameters.Spec,
    store: parameters.StoreOfSpec = None,
    workers: parameters.Workers = None,
    scheduler: parameters.Scheduler = None,
    factor: Annotated[
        float, Option(metavar="X", help="Stop when each bracket's ends are within this factor.")
    ] = 1.5,
    budget: parameters.Budget = None,
    rate: parameters.RateOfSpec = None,
    confidence: parameters.Confidence = 0.95,
    interval: parameters.Interval = "anytime",
) -> None:
    """Find the smallest width with as few runs as it takes.

    The spec's widths are the candidates, and its seeds the cap for each cell.
    """
    from sweep.engine.searching import search_rate

    if interval == "fixed":
        raise InputError(
            "A search chooses its seeds in the light of their results, so a fixed interval would "
            "be too narrow. Leave out --interval."
        )
    study, store = read_spec(spec), _store_of(spec, store)
    cube = sweep.search(
        study,
        store,
        workers=workers,
        scheduler=scheduler,
        factor=factor,
        budget=budget,
        rate=rate,
        confidence=confidence,
    )
    _conclude(cube, study, store, [search_rate(study, rate)], confidence)


def rare(
    spec: parameters.Spec,
    store: parameters.StoreOfSpec = None,
    workers: parameters.Workers = None,
    scheduler: parameters.Scheduler = None,
    factor: Annotated[
        float, Option(metavar="X", help="Stop when each interval's ends are within this factor.")
    ] = 4.0,
    budget: parameters.Budget = None,
    rate: parameters.RateOfSpec = None,
    style: parameters.Style = Format.table,
) -> None:
    """Estimate failure probabilities too small for seeds to count.

    It goes down to the spec's least ε. Ctrl-C saves the finished repeats, and the same command
    continues.
    """
    from sweep.cube.selection import asked_by
    from sweep.tables.estimates import estimate_table, for_terminal

    study, store = read_spec(spec), _store_of(spec, store)
    found = sweep.rare(
        study, store, workers=workers, scheduler=scheduler, factor=factor, budget=budget, rate=rate
    )
    cube = asked_by(study, sweep.open_cube(store))
    table = estimate_table(cube, found.attrs["rate"])
    if style is Format.table:
        show(for_terminal(table))
    else:
        show_table(table, style)
    say(
        f"The estimates are in {store}. `sweep threshold` shows the smallest widths, and "
        "`sweep replay --rare 0` a start that fails."
    )
    if (found.status == "error").any():
        raise Exit(1)
    exit_on_errors(cube)


def read_spec(path: Path | None) -> "Spec":
    from sweep.spec import builtin_spec, load_spec

    return builtin_spec() if path is None else load_spec(path)


def _store_of(spec: Path | None, store: str | None) -> str:
    return str((spec or Path("builtin")).with_suffix(".zarr")) if store is None else store


def _conclude(
    cube: "xr.Dataset", spec: "Spec", store: str, rates: Sequence[float], confidence: float = 0.95
) -> None:
    from sweep.cube.selection import asked_by
    from sweep.tables.answer import answer

    asked = asked_by(spec, cube)
    say(f"The runs are in {store}.")
    if asked.sizes != cube.sizes:
        say("It holds more than this spec asks for; `sweep threshold` answers for all of it.")
    show("\n".join(answer(asked, rate, confidence) for rate in rates))
    exit_on_errors(asked)
