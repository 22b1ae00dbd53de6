"""Run every study and draw everything. Running again continues where the last run stopped."""

import argparse
import sys
from functools import partial
from pathlib import Path

import sweep
from pipelines.gallery import write_gallery
from sweep.figures import write_figures

STUDIES = {spec.stem: spec for spec in sorted(Path(__file__).parent.glob("*.toml"))}
#: The studies that need another command than `sweep.run`.
COMMANDS = {"rare": sweep.rare, "cancer-all": partial(sweep.search, factor=2)}


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m pipelines", description=__doc__)
    parser.add_argument("study", nargs="*", help=f"of {', '.join(STUDIES)}; by default all")
    parser.add_argument("--out", type=Path, default=Path("results"), help="for stores and figures")
    parser.add_argument("--gallery", type=Path, help="for the manual's images; default OUT/gallery")
    parser.add_argument("--workers", type=int, help="by default one for each core")
    parser.add_argument(
        "--interval",
        choices=["anytime", "fixed"],
        default="anytime",
        help="fixed is valid only for the seeds that the specs list, before you add any",
    )
    options = parser.parse_args(arguments)
    if unknown := set(options.study) - set(STUDIES):
        parser.error(f"No study is named {min(unknown)!r}. Choose from {', '.join(STUDIES)}.")

    cubes = {}
    for name in options.study or STUDIES:
        print(f"Study {name}", file=sys.stderr)
        store = options.out / f"{name}.zarr"
        COMMANDS.get(name, sweep.run)(STUDIES[name], store, workers=options.workers)
        cube = sweep.open_cube(store)
        interval = "anytime" if cube.adaptive else options.interval
        written = write_figures(cube, options.out / name, interval=interval)
        print(written.report, flush=True)
        cubes[name] = cube
    write_gallery(cubes, options.gallery or options.out / "gallery", options.interval)
    return int(any((cube.verdict == sweep.Verdict.ERROR).any() for cube in cubes.values()))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except sweep.SweepError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, sweep.InputError) else 1)
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command to continue.")
