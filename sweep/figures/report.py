"""One HTML page that needs nothing beside it: the answer, figures, tables and provenance."""

import base64
import json
import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr
from jinja2 import StrictUndefined, Template
from PIL import Image

from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.analysis.rare import has_estimates
from sweep.cube.draws import families_of, shown_singly
from sweep.cube.selection import options_of, with_axes
from sweep.figures.headline import headline, typeset
from sweep.figures.style import COLUMN, STYLE
from sweep.figures.view import view_of
from sweep.tables import readable
from sweep.tables.answer import answer_parts
from sweep.tables.draws import quantile_table
from sweep.tables.estimates import estimate_table
from sweep.tables.formats import GREEK
from sweep.tables.results import failure_table, for_readers, threshold_table
from sweep.tables.status import status_parts
from sweep.wording.numbers import label

#: The columns that hold users' text, which is never taken for a number.
NAMES = ("dataset", "family")
#: The commands and keys that the notes quote. Any other backtick is part of a user's text.
CODE = re.compile(r"`(sweep [a-z -]+|max_steps|rates|seed|steps|tolerance)`")


@dataclass(frozen=True)
class Exhibit:
    """A figure that has been written."""

    section: str
    image: Path
    caption: str

    @property
    def base64(self) -> str:
        return base64.b64encode(self.image.read_bytes()).decode()

    @property
    def is_wide(self) -> bool:
        with Image.open(self.image) as image:
            return image.width > 1.5 * COLUMN * STYLE["savefig.dpi"]


def render_report(
    cube: xr.Dataset,
    exhibits: list[Exhibit],
    skipped: dict[str, str],
    rate: Rate,
    confidence: float,
    interval: Interval,
) -> str:
    sections: dict[str, list[Exhibit]] = {}
    for exhibit in exhibits:
        sections.setdefault(exhibit.section, []).append(exhibit)
    source = files(__package__).joinpath("report.html.jinja").read_text("utf-8")
    return Template(source, autoescape=True, undefined=StrictUndefined, trim_blocks=True).render(
        headline=headline(view_of(cube, rate, confidence, interval, unmeasured=True)),
        answer=answer_parts(cube, rate, confidence, interval),
        is_fit=options_of(cube).is_fit,
        sections=sections,
        skipped=skipped,
        tables=_tables(cube, rate, confidence, interval),
        in_words=_in_words,
        names=NAMES,
        split_at_code=CODE.split,
        status=status_parts(cube),
        spec=_spec_tables(cube.attrs["spec"]),
    )


def _tables(
    cube: xr.Dataset, rate: Rate, confidence: float, interval: Interval
) -> dict[str, pd.DataFrame]:
    tables = {}
    if families_of(cube):
        quantiles = quantile_table(cube, rate=rate, confidence=confidence, interval=interval)
        tables["Smallest width over the draws"] = for_readers(quantiles)
    if names := shown_singly(cube):
        singles = with_axes(cube, ["dataset"]).sel(dataset=names)
        tables["Smallest width"] = for_readers(threshold_table(singles, rate, confidence, interval))
        tables["Failure probability"] = failure_table(singles, rate, confidence, interval)
    if has_estimates(cube, rate):
        tables["Estimated failure probability"] = estimate_table(cube, rate)
    # The answer's notes have the advice.
    return {title: table.drop(columns="advice", errors="ignore") for title, table in tables.items()}


def _in_words(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with its entries and its headings as they are printed in a paper."""
    words = readable(frame)
    for name in words.columns.difference(NAMES):
        words[name] = words[name].map(typeset)
    return words.rename(columns=lambda name: " ".join(GREEK.get(x, x) for x in name.split("_")))


def _spec_tables(spec: str) -> dict[str, dict[str, str]]:
    """The keys that are set in each table of the spec, by the table's name in TOML."""
    tables = json.loads(spec)
    tables |= {f"datasets.{name}": keys for name, keys in tables.pop("datasets", {}).items()}
    return {
        name: {key: _spec_value(value) for key, value in keys.items() if value not in (None, [])}
        for name, keys in tables.items()
    }


def _spec_value(value: Any) -> str:
    """
    >>> [_spec_value(value) for value in (["unit"], [3, 4, 5, 6], [1e-7, 1.0], True, [[1, 2], 3])]
    ['unit', '3 to 6', '1e-7, 1', 'true', '[1, 2], 3']
    """
    if not isinstance(value, list):
        if isinstance(value, float):
            return label(value)
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    first, count = value[0] if value else None, len(value)
    if count > 3 and isinstance(first, int) and value == list(range(first, first + count)):
        return f"{first} to {value[-1]}"
    return ", ".join(
        f"[{_spec_value(x)}]" if isinstance(x, list) else _spec_value(x) for x in value
    )
