"""The command line: one thin module for each command."""

import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit."""
    from rillet.cli.app import program, run  # At the top, each of its modules would import Typer.

    run(program(*(sys.argv[1:] if arguments is None else arguments)[:1]), arguments)
