"""All the choices for a data file, as the text of a spec and as a summary."""

import os
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomlkit

from sweep.core.limits import MAX_SAMPLES
from sweep.core.model.setting import PAPERS_SETTING
from sweep.datasets import TrainingData
from sweep.datasets.diagnosis import MOST_SAMPLES, diagnose
from sweep.datasets.distributions import Subsets
from sweep.drafting.choice import Choice
from sweep.drafting.dataset import choose_dataset
from sweep.drafting.sizing import SEARCH_SECONDS, STEP_SHARE, Sizing, size_study
from sweep.engine.pilot import SEEDS
from sweep.engine.staircase import EPSILON
from sweep.errors import InputError
from sweep.tables.answer import heading
from sweep.tables.cost import duration, span
from sweep.tables.formats import paragraph
from sweep.wording.causes import about_close_pairs
from sweep.wording.numbers import rounded
from sweep.wording.rows import RowNames

INTRODUCTION = (
    "A study for `sweep search`, written by `sweep init`. Check each choice, and edit it at will. "
    "After a change to the data other widths may be needed, and `sweep init --set KEY=VALUE` "
    "finds them."
)
ONE_LABEL = "Every row of this subset has the same label. Should it have another `seed`?"


@dataclass(frozen=True, eq=False)
class Draft:
    """A spec's choices, by the table that holds them."""

    name: str  #: of the dataset
    dataset: list[Choice]
    train: list[Choice]
    grid: list[Choice]
    sizing: Sizing

    def toml(self) -> str:
        """The spec, with each reason and question as a comment above its key."""
        tables = {f"datasets.{tomlkit.key(self.name).as_string()}": self.dataset}
        parts = [_comment(INTRODUCTION)]
        for title, choices in (tables | {"train": self.train, "grid": self.grid}).items():
            entries = (_comment(_explanation(each)) + _line(each) for each in choices)
            parts.append(f"[{title}]\n" + "\n".join(entries))
        return "\n".join(parts)

    def summary(self) -> str:
        """The choices and the expected cost, for a terminal."""
        data, cost = self.sizing.data, self.sizing.pilot.cost
        entries = (
            _line(each) + paragraph("    " * bool(each.line) + _explanation(each), indent="    ")
            for each in (*self.dataset, *self.train, *self.grid)
        )
        forecast = (
            f"The search should take about {duration(cost.likely)} of CPU time "
            f"({span(cost.low, cost.high)}), shared among the cores."
        )
        title = heading(self.name, data.samples, data.dim)
        return "\n".join([paragraph(title), "".join(entries), paragraph(forecast)])


def draft_for(data: Path, target: str | None, folder: Path, given: Mapping[str, Any]) -> Draft:
    """Choose every key of a spec that searches for the smallest width on a data file.

    Parameters
    ----------
    data
        The file.
    target
        The name or the number of the labels' column, as typed. None is refused with the choices.
    folder
        Where the spec will be, since its path to the data starts there.
    given
        Keys of the dataset's table that the user has set.
    """
    choices, source = choose_dataset(data, target, given)
    pool = source.pool()
    if pool.dim == 1:
        raise InputError(
            "The data have one feature, so all rows but two point the same way as another, and "
            "the theorem's rate is 0. They need a second feature."
        )
    sizing = size_study(pool, source.samples, source.seed)
    if "samples" not in choices:
        choices["samples"] = _samples(pool, sizing)
    if sizing.samples and sizing.data.y.min() == sizing.data.y.max():
        choices["samples"] = replace(choices["samples"], question=ONE_LABEL)
    path = Choice("path", _path_from(folder, data), "Relative to the spec's folder.")
    dataset = [path, *choices.values(), _duplicates(sizing.data)]
    return Draft(_dataset_name(data), dataset, [*_train(sizing)], [*_grid(sizing)], sizing)


def _dataset_name(data: Path) -> str:
    stem = Path(data.stem).stem if data.suffix in (".gz", ".bz2") else data.stem
    return "".join(letter if letter.isprintable() else " " for letter in stem).strip() or "data"


def _path_from(folder: Path, data: Path) -> str:
    """Relative, so that the two can move together, unless they share no folder but the root."""
    folder, data = folder.resolve(), data.parent.resolve() / data.name
    if folder.parts[:2] != data.parts[:2]:
        return data.as_posix()
    path = Path(os.path.relpath(data, folder)).as_posix()
    return data.as_posix() if path.startswith("~") else path  # which would mean a home folder


def _duplicates(data: TrainingData) -> Choice:
    dropped = [note for note in data.notes if note.startswith("dropped the rows that")]
    reason = "Rows that point the same way would make the theorem's rate 0."
    found = f"{'; '.join(dropped).capitalize()}." if dropped else "There are none here."
    return Choice("drop_duplicates", True, f"{reason} {found}")


def _samples(pool: TrainingData, sizing: Sizing) -> Choice:
    if sizing.samples is None:
        return Choice(
            "samples", None, f"`samples` is not set, so all {sizing.data.samples:,} rows are used."
        )
    reason = (
        f"A random subset, as a brief pilot could not show that a search on all {pool.samples:,} "
        f"rows takes under {duration(SEARCH_SECONDS)} of CPU time. To lift this, remove `samples` "
        f"and add wider widths, or give `sweep init` --set samples={pool.samples} for a longer "
        "pilot."
    )
    if pool.samples > MAX_SAMPLES:
        reason = (
            f"A random subset of the {pool.samples:,} rows, for a search of under "
            f"{duration(SEARCH_SECONDS)}. To lift this, up to the limit of {MAX_SAMPLES:,}, raise "
            "`samples` and add wider widths, or give `sweep init` --set samples=N."
        )
    elif pool.samples <= MOST_SAMPLES:
        try:
            everything = Subsets(pool=pool, samples=0, drop_duplicates=True).draw(0, PAPERS_SETTING)
            reason += _close_rows(everything, " What makes them hard: ")
        except InputError as error:
            reason = f"A random subset, as the whole cannot be trained on. {error}"
    return Choice("samples", sizing.samples, reason)


def _close_rows(data: TrainingData, opening: str) -> str:
    """The nearly parallel rows that make these data hard, and their remedy, if there are any."""
    if data.samples > MOST_SAMPLES or not (pairs := diagnose(data.problem()).close_pairs):
        return ""
    return opening + about_close_pairs(pairs, RowNames(data.rows.tolist()))


def _train(sizing: Sizing) -> Iterator[Choice]:
    reasons = {
        "exact": "Every step is taken, which is quick on these data.",
        "leap": 'Quicker than "exact" on such data. It is right in distribution, not run by run.',
    }
    yield Choice("method", sizing.method, reasons[sizing.method])
    limit = rounded(sizing.problem.stability_limit, 3)
    yield Choice("eta_unit", "stability", f"η is a share of the largest stable step size, {limit}.")


def _grid(sizing: Sizing) -> Iterator[Choice]:
    pilot = sizing.pilot
    found = f"put the smallest width near {rounded(pilot.smallest_width, 1)}."
    if not pilot.is_enclosed:
        found = "found no width that is sure to pass, so the bracket may stay open."
        found += _close_rows(sizing.data, " The likely cause: ")
    yield Choice("width", pilot.widths, f"The candidates. A pilot on other seeds {found}")
    yield Choice("eta", [STEP_SHARE], "A stable step size.")
    yield Choice("epsilon", [EPSILON], "The failure probability to allow.")
    yield Choice("seeds", SEEDS, "The most runs at one width. More can narrow the bracket.")


def _explanation(choice: Choice) -> str:
    return choice.reason + f" QUESTION: {choice.question}" * bool(choice.question)


def _line(choice: Choice) -> str:
    return f"{choice.line}\n" * bool(choice.line)


def _comment(text: str) -> str:
    """Names are quoted by `repr`, so the text holds no character that TOML forbids."""
    return textwrap.indent(paragraph(text), "# ")
