"""Each kind of study and what is asked of its store, small and large, by command and in Python.

A command starts a fresh interpreter. The Python calls share this one, which has imported sweep.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

import sweep
from sweep.figures import write_figures
from tests.benchmarks.rows import Row
from tests.benchmarks.two_commands import timed


def study(table, width, seeds, epsilon=0.2, **tables):
    grid = {"width": width, "eta": [0.4], "epsilon": [epsilon], "seeds": seeds}
    train = {"eta_unit": "stability"} | tables.pop("train", {})
    return {"grid": grid, "train": train, "datasets": {"d": table}} | tables


def sphere(samples, dim, **keys):
    return {"kind": "sphere", "samples": samples, "dim": dim, "seed": 23} | keys


def from_file(rows):
    """Text with an encoding, gaps, a category and three classes."""
    keys = {"encoding": "cp1252", "missing": "drop", "categorical": ["place"], "samples": 20}
    table = {"path": f"{rows}.csv", "target": "kind", "classes": ["a", ["b", "c"]]} | keys
    return study(table | {"preprocess": ["standardize", "unit"]}, [64, 512], 20)


def write_file(path, rows):
    rng = np.random.default_rng(rows)
    frame = pd.DataFrame(rng.standard_normal((rows, 15)).round(4)).add_prefix("x")
    frame.loc[rng.random(rows) < 0.02, "x3"] = np.nan
    frame["place"] = rng.choice(["Zürich", "Genève", "Bern"], rows)
    frame["kind"] = rng.choice([*"abc"], rows)
    frame.to_csv(path, index=False, encoding="cp1252")


LEAP = {"train": {"method": "leap"}}
FIT = {"success": {"kind": "fit", "tolerance": 1e-4, "steps": 5000}}
ROWS = (200, 300_000)
#: A small and a large study of each kind.
STUDIES = {
    "leaps": [
        study(sphere(24, 9), [32, 512], 20, **LEAP),
        study(sphere(400, 40), [300, 3000], 8, **LEAP),
    ],
    "a fit": [
        study(sphere(20, 6), [8, 64], 20, **FIT),
        study(sphere(300, 30), [16, 64, 512], 8, **FIT),
    ],
    "a family": [
        study(sphere(6, 7, seed={"start": 40, "count": count}), [16, 128], 5)
        for count in (10, 1000)
    ],
    "redrawn data": [study(sphere(9, 7, redraw=True), [16, 128], seeds) for seeds in (20, 4000)],
    "a file": [from_file(rows) for rows in ROWS],
    "splitting": [
        study(sphere(3, 6), [48], 100, epsilon=1e-3),
        study(sphere(5, 9), [160], 100, epsilon=1e-6),
    ],
}


def calls(kind, spec, store):
    """Each command's arguments, with the Python call that does the same."""
    command = "rare" if kind == "splitting" else "run"
    yield ["plan", spec], lambda: sweep.plan(spec, store)
    yield [command, spec], lambda: getattr(sweep, command)(spec, store)
    cube, written = sweep.open_cube(store), spec.with_suffix(".zarr")
    yield ["threshold", written], lambda: sweep.smallest_width(cube).load()
    if kind == "a family":
        quantiles = ["threshold", written, "--quantile", "0.5"]
        yield quantiles, lambda: sweep.smallest_width_quantiles(cube, [0.5]).load()
    if kind != "splitting":
        run = {"dataset": cube.dataset[0].item(), "width": cube.width[0].item(), "seed": 0}
        options = [f"--{key}={value}" for key, value in run.items()]
        yield ["replay", written, *options], lambda: sweep.replay(cube, **run).explanation
    figures = ["figures", written, "--out", spec.with_suffix(".figures")]
    yield figures, lambda: write_figures(cube, store.with_suffix(".figures"))


def measure_study(folder, kind, size, tables, most_calls=None):
    spec = folder / f"{kind} {size}.toml"
    spec.write_text(tomlkit.dumps(tables))
    for number, (arguments, call) in enumerate(calls(kind, spec, folder / f"{spec.stem} 2.zarr")):
        name = " ".join(each for each in arguments if isinstance(each, str) and "=" not in each)
        yield Row(f"{kind}, {size}: `sweep {name}`", timed(folder, *arguments)[1], "s")
        began = time.perf_counter()
        call()
        yield Row("  in Python", time.perf_counter() - began, "s")
        if number + 1 == most_calls:
            break


def measure(tiny=False):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for rows in ROWS[: 1 if tiny else None]:
            write_file(folder / f"{rows}.csv", rows)
        if tiny:
            return [*measure_study(folder, "a file", "small", STUDIES["a file"][0], most_calls=1)]
        sweep.plan(STUDIES["leaps"][0])  # This may have to compile.
        return [
            row
            for kind, studies in STUDIES.items()
            for size, tables in zip(("small", "large"), studies, strict=True)
            for row in measure_study(folder, kind, size, tables)
        ]
