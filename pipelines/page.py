"""docs/results.md from its template, with each conclusion checked against the stores."""

import itertools
import math
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import jinja2

from pipelines import findings
from pipelines.studies import Study
from sweep.cube.selection import options_of
from sweep.wording.numbers import label, power_of_ten, rounded

TEMPLATE = Path(__file__).with_name("results.md.jinja")
LINE_LENGTH = 130
UNBROKEN = re.compile(r"\[[^]]*\]\(|`[^`]*`|\S+\s=\s\S+")


class Page(NamedTuple):
    text: str
    unsupported: list[str]  #: the sentences that the stores do not bear out


def render(studies: Mapping[str, Study]) -> Page:
    """Fill the template, in which `{% call claim(condition) %}` encloses each conclusion."""
    unsupported = []

    def claim(holds: bool, caller: Callable[[], str]) -> str:
        if not holds:
            unsupported.append(" ".join(caller().split()))
        return caller()

    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    environment.filters |= FILTERS
    template = environment.from_string(TEMPLATE.read_text("utf-8"))
    designs = {name: findings.design(study) for name, study in studies.items()}
    text = template.render(
        FILTERS | {"find": findings, "claim": claim, "options_of": options_of, "inf": math.inf},
        studies=studies,
        designs=designs,
    )
    return Page("\n\n".join(map(_refilled, _blocks(text))) + "\n", unsupported)


def _blocks(text: str) -> list[str]:
    """The paragraphs, lists and tables, without the blank lines that the template's tags leave."""
    lines = [line.rstrip() for line in text.splitlines()]
    return ["\n".join(block) for filled, block in itertools.groupby(lines, bool) if filled]


def _refilled(block: str) -> str:
    """A paragraph or a list in lines of even length. Headings, tables and code stay as they are."""
    if block.startswith(("#", "|", "```", "![", "<!--")):
        return block
    # A link, a piece of code or an equation stays on one line: textwrap keeps a no-break space.
    block = UNBROKEN.sub(lambda found: "\xa0".join(found[0].split()), block)
    is_list = block.startswith("- ")
    paragraphs = re.split(r"\n(?=- )", block) if is_list else [block]
    wrapper = textwrap.TextWrapper(
        LINE_LENGTH,
        subsequent_indent="  " * is_list,
        break_long_words=False,
        break_on_hyphens=False,
    )
    filled = (wrapper.fill(re.sub(r"[ \n]+", " ", each).strip()) for each in paragraphs)
    return "\n".join(filled).replace("\xa0", " ")


def whole(value: float) -> str:
    """A width or a count."""
    if math.isnan(value):
        return "unknown"
    return "beyond the grid" if math.isinf(value) else f"{value:,.0f}"


def bracket(width: findings.Width) -> str:
    ends = [f"above {whole(width.above)}"] * (width.above > 0)
    ends += [f"at most {whole(width.upper)}"] * (width.upper < math.inf)
    return ", ".join(ends) or "unknown"


def decimals(value: float, places: int = 2) -> str:
    return f"{value:.{places}f}".replace("-", "−")


def with_interval(slope: findings.Slope, places: int = 2) -> str:
    estimate, lower, upper = (decimals(value, places) for value in slope[:3])
    return f"{estimate} ({lower} to {upper})"


def span(values: Iterable[float], words: Callable[[float], str] = whole) -> str:
    """The least and the greatest of the values."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(words, ordered[:1] + ordered[-1:])))


def falls(values: Iterable[float]) -> bool:
    return all(later < earlier for earlier, later in itertools.pairwise(values))


def never_falls(values: Iterable[float]) -> bool:
    return all(later >= earlier for earlier, later in itertools.pairwise(values))


FILTERS: dict[str, Callable[..., object]] = {
    "whole": whole,
    "bracket": bracket,
    "with_interval": with_interval,
    "span": span,
    "falls": falls,
    "never_falls": never_falls,
    "label": label,
    "rounded": rounded,
    "power_of_ten": power_of_ten,
    "decimals": decimals,
    "scientific": lambda value: power_of_ten(math.log10(value)),
    "order_of_magnitude": lambda log10: f"1e{log10:.0f}",
    "percent": lambda share, places=0: f"{share:.{places}%}",
    "by_name": lambda widths: {width.name: width for width in widths},
}
