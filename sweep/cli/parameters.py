"""The arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    latex = "latex"


SPEC_HELP = "The study's TOML file."
Spec = Annotated[Path, Argument(metavar="SPEC", help=SPEC_HELP)]
SpecOrBuiltin = Annotated[
    Path | None, Argument(metavar="SPEC", help=f"{SPEC_HELP} By default, the built-in study.")
]
# A store is text, as a Path would drop a slash of s3://.
Store = Annotated[str, Argument(metavar="STORE", help="A store's path or s3:// address.")]
StoreOfSpec = Annotated[
    str | None,
    Option(metavar="PATH", help="A path or an s3:// address. By default, NAME.zarr for NAME.toml."),
]

Workers = Annotated[
    int | None, Option(metavar="N", help="Local worker processes. By default, one for each core.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A running Dask scheduler's address or file.")
]
Budget = Annotated[int | None, Option(metavar="N", help="Stop after this many runs.")]
RateOfSpec = Annotated[
    float | None, Option(metavar="X", help="One of the spec's rates. By default, 1 or the first.")
]

Datasets = Annotated[list[str] | None, Option(metavar="NAME", help="Only this one; repeatable.")]
Widths = Annotated[list[int] | None, Option(metavar="N", help="Only this one; repeatable.")]
Etas = Annotated[list[float] | None, Option(metavar="X", help="Only this one; repeatable.")]
Epsilons = Annotated[
    list[float] | None, Option(metavar="X", help="The failure probability to allow; repeatable.")
]
Rate = Annotated[
    str,
    Option(metavar="X", help="A multiple of Theorem 4.3's rate, or `lambda` for Corollary 4.8's."),
]
Confidence = Annotated[float, Option(metavar="X", help="The level of the intervals.")]
Interval = Annotated[
    Literal["anytime", "fixed"],
    Option(help="anytime lets you add seeds after a look; fixed is for seeds chosen beforehand."),
]
Style = Annotated[Format, Option("--format", case_sensitive=False, help="How to write the table.")]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]
