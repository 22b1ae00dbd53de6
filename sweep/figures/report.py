"""One HTML page that needs nothing beside it: the answer, figures, tables and provenance."""

import base64
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import xarray as xr
from jinja2 import StrictUndefined, Template
from PIL import Image

from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.analysis.rare import has_estimates
from sweep.cube.draws import families_of, shown_singly
from sweep.cube.selection import options_of, with_axes
from sweep.figures.style import COLUMN, STYLE
from sweep.tables import readable
from sweep.tables.answer import answer
from sweep.tables.draws import quantile_table
from sweep.tables.estimates import estimate_table
from sweep.tables.results import failure_table, for_readers, threshold_table
from sweep.tables.status import status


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
    source = files(__package__).joinpath("report.html.jinja").read_text("utf-8")
    return Template(source, autoescape=True, undefined=StrictUndefined, trim_blocks=True).render(
        answer=answer(cube, rate, confidence, interval),
        is_fit=options_of(cube).is_fit,
        sections=sections,
        skipped=skipped,
        tables=tables,
        readable=readable,
        status=status(cube),
        spec=cube.attrs["spec"],
    )
