"""The file of raw runs: one line for each dataset, so that a refit repeats no descent."""

import csv
import sys
from collections.abc import Mapping
from pathlib import Path

from pipelines.predictor.cases import Group
from pipelines.predictor.staircase import Trial, climb
from sweep.core.threads import one_blas_thread

RUNS_FILE = Path(__file__).with_name("runs.csv")
RUNS_EACH = 80
#: `widths` lists the runs by seed, and `failed` has a 0 or a 1 for each.
COLUMNS = ("group", "seed", "widths", "failed")

Measured = dict[tuple[str, int], list[Trial]]


def read_runs(path: Path) -> Measured:
    """The runs of each dataset, by its group and seed."""
    with path.open(newline="", encoding="utf-8") as file:
        return {
            (row["group"], int(row["seed"])): [
                Trial(int(width), failed == "1")
                for width, failed in zip(row["widths"].split(), row["failed"], strict=True)
            ]
            for row in csv.DictReader(file)
        }


def complete(path: Path, groups: Mapping[str, Group], runs: int = RUNS_EACH) -> Measured:
    """Measure the datasets that the file lacks, and add each to it at once."""
    if not path.exists():
        path.write_text(",".join(COLUMNS) + "\n", encoding="utf-8")
    known = read_runs(path)
    for name, group in groups.items():
        for seed in (seed for seed in group.seeds if (name, seed) not in known):
            print(f"Measuring {name} {seed}", file=sys.stderr)
            with one_blas_thread():
                trials = climb(group.make(seed), runs)
            widths = " ".join(str(trial.width) for trial in trials)
            failed = "".join(str(int(trial.failed)) for trial in trials)
            with path.open("a", newline="", encoding="utf-8") as file:
                csv.writer(file, lineterminator="\n").writerow([name, seed, widths, failed])
    return read_runs(path)
