"""The ``rillet`` program: its commands, and how errors become exit statuses."""

import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from rillet.cli import output, streams, study
from rillet.cli.devices import emulate, export, import_dump
from rillet.cli.evaluate import evaluate
from rillet.cli.feeds import learn, predict
from rillet.cli.help import Command
from rillet.cli.models import extend, inspect, rollback
from rillet.cli.recommend import recommend
from rillet.cli.segments import segments
from rillet.errors import RilletError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (evaluate, recommend, learn, predict, inspect, rollback, extend, export):
    app.command(cls=Command)(_command)
app.command("import", cls=Command)(import_dump)
for _command in (emulate, segments):
    app.command(cls=Command)(_command)
app.add_typer(study.app, name="study")
app.add_typer(streams.app, name="streams")


def _print_version(wanted: bool) -> None:
    if wanted:
        import rillet

        print(f"rillet {rillet.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Stream learning in a fixed number of bytes.

    To see it at work, run `rillet evaluate`. Each command has its own --help.
    """


def run(arguments: Sequence[str] | None) -> None:
    output.prepare_streams()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: output.warn(str(message))
            try:
                app(arguments, prog_name="rillet")
            finally:
                output.flush_results()
    except RilletError as error:
        output.tell(f"Error: {error}")
        sys.exit(output.BAD_INPUT)
    except OSError as error:  # Such as a full disk under standard output.
        if not output.is_closed_pipe(error):
            output.tell(f"Error: {error}")
        sys.exit(output.FAILED)
