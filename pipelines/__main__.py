"""Run the studies, and write docs/results.md and its images from their stores.

Running again continues where the last run stopped.
"""

import argparse
import sys
from pathlib import Path

import sweep
from pipelines.gallery import write_gallery
from pipelines.page import render
from pipelines.studies import SPECS, open_study, run_study

DOCS = Path(__file__).parents[1] / "docs"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m pipelines", description=__doc__)
    parser.add_argument(
        "study", nargs="*", help=f"run only these, and write no page: {', '.join(SPECS)}"
    )
    parser.add_argument("--out", type=Path, default=Path("results"), help="the stores' folder")
    parser.add_argument("--docs", type=Path, default=DOCS, help="for results.md and figures/")
    parser.add_argument("--no-run", action="store_true", help="only read the stores")
    parser.add_argument("--workers", type=int, help="by default one for each core")
    parser.add_argument(
        "--interval",
        choices=["fixed", "anytime"],
        default="fixed",
        help="give anytime if you have added seeds or draws after a look at the results",
    )
    options = parser.parse_args(arguments)
    if unknown := set(options.study) - set(SPECS):
        parser.error(f"No study is named {min(unknown)!r}. Choose from {', '.join(SPECS)}.")

    studies = {}
    for name in options.study or SPECS:
        if not options.no_run:
            print(f"Study {name}", file=sys.stderr)
            run_study(name, options.out, options.workers)
        studies[name] = open_study(name, options.out, options.interval)
    if options.study:
        return

    page = render(studies)
    if page.unsupported:
        raise sweep.SweepError(
            "The stores do not bear out these sentences, so nothing was written. Reword them in "
            "pipelines/results.md.jinja.\n" + "\n".join(f"- {each}" for each in page.unsupported)
        )
    write_gallery(studies, options.docs / "figures")
    (options.docs / "results.md").write_text(page.text, "utf-8")
    print(options.docs / "results.md")


if __name__ == "__main__":
    try:
        main()
    except sweep.SweepError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, sweep.InputError) else 1)
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command to continue.")
