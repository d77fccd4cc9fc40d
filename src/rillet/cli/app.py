"""The ``rillet`` program: its commands, and how errors become exit statuses."""

import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from rillet.cli import output
from rillet.cli.help import Command
from rillet.errors import RilletError

# Each command's module, and its function or group of commands there.
_COMMANDS = {
    "evaluate": ("evaluate", "evaluate"),
    "recommend": ("recommend", "recommend"),
    "learn": ("feeds", "learn"),
    "predict": ("feeds", "predict"),
    "inspect": ("models", "inspect"),
    "rollback": ("models", "rollback"),
    "extend": ("models", "extend"),
    "export": ("devices", "export"),
    "import": ("devices", "import_dump"),
    "emulate": ("devices", "emulate"),
    "segments": ("segments", "segments"),
    "study": ("study", "app"),
    "streams": ("streams", "app"),
}


def program(first_word: str = "") -> Any:
    """With just the command of that name if there is one, since loading all of them is slow."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_program)
    for word in [first_word] if first_word in _COMMANDS else _COMMANDS:
        module, name = _COMMANDS[word]
        found = getattr(import_module(f"rillet.cli.{module}"), name)
        if isinstance(found, typer.Typer):
            app.add_typer(found, name=word)
        else:
            app.command(word, cls=Command)(found)
    return typer.main.get_command(app)


def _print_version(wanted: bool) -> None:
    if wanted:
        import rillet

        print(f"rillet {rillet.__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Stream learning in a fixed number of bytes.

    To see it at work, run `rillet evaluate`. Each command has its own --help.
    """


def run(command: Any, arguments: Sequence[str] | None) -> None:
    """``command`` is from `program`."""
    output.prepare_streams()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: output.warn(str(message))
            try:
                command(arguments, prog_name="rillet")
            finally:
                output.flush_results()
    except RilletError as error:
        output.tell(f"Error: {error}")
        sys.exit(output.BAD_INPUT)
    except OSError as error:  # Such as a full disk under standard output.
        if not output.is_closed_pipe(error):
            output.tell(f"Error: {error}")
        sys.exit(output.FAILED)
