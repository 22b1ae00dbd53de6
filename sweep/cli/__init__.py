"""The `sweep` command: arguments in, tables out.

Commands import what they need when they are called, so that `--help` loads no numerical library.
"""

import io
import logging
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from sweep.cli import computing, reporting, starting, stores
from sweep.cli.output import StderrHandler, say
from sweep.core.garbage import collect_seldom
from sweep.errors import InputError, SweepError

COMMANDS = (
    starting.init,
    computing.plan,
    computing.run,
    computing.search,
    computing.rare,
    reporting.status,
    reporting.threshold,
    reporting.failures,
    reporting.failed_seeds,
    reporting.bounds,
    stores.figures,
    stores.export,
    stores.replay,
    stores.merge,
)


class CommandGroup(TyperGroup):
    """Shows the library's notes, and turns its failures into one line and an exit status."""

    def invoke(self, ctx: Any) -> Any:
        logger, notes = logging.getLogger("sweep"), StderrHandler()
        level = logger.level
        logger.addHandler(notes)
        logger.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as interrupt:
            say(str(interrupt) or "Interrupted.")
            raise typer.Exit(128 + getattr(interrupt, "signal", 2)) from None
        except BrokenPipeError:
            raise  # The reader has seen enough, and Typer ends quietly.
        except (SweepError, OSError, MemoryError) as error:
            say(f"Error: {' '.join(str(error).splitlines()) or 'Out of memory.'}")
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
        finally:
            logger.removeHandler(notes)
            logger.setLevel(level)


# Rich's help pages take longer to load than all the rest of `--help`.
app = typer.Typer(
    cls=CommandGroup,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    add_completion=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"sweep {version('gd-sweep')}")
        raise typer.Exit


@app.callback()
def _sweep(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Measure the width from which gradient descent on a ReLU network converges linearly.

    Try `sweep run` for a built-in study, then `sweep init` for your own.
    """


def main() -> None:
    collect_seldom()
    # Redirected output would get the locale's encoding, which may lack η and ε.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    app(prog_name="sweep")
