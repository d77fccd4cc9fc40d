"""``rillet inspect``."""

from pathlib import Path
from typing import Annotated

import typer

from rillet.cli.outputs import print_json
from rillet.learners.anatomy import describe_model
from rillet.learners.files.container import FORMAT_VERSION
from rillet.learners.files.loading import load, read_model
from rillet.report.inspection import inspection_lines


def inspect(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="MODEL",
            readable=False,
            help="A saved model or, with --like, a dump from a device.",
        ),
    ],
    like: Annotated[
        Path | None,
        typer.Option(
            metavar="MODEL",
            readable=False,
            help="Read a dump from a device, with the names of the model that was exported.",
        ),
    ] = None,
    max_leaves: Annotated[
        int,
        typer.Option(metavar="N", min=1, help="Fold a tree's lightest branches to show this many."),
    ] = 40,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object, with nothing left out.")
    ] = False,
) -> None:
    """Show what a model file holds.

    That is its options, rows, budget events, features and classes, where its bytes go, and a
    single tree's rules.
    """
    model, release = read_model(like or path)
    if like:
        model = load(path, like=model)
    facts = {"format_version": FORMAT_VERSION, "release": release} | describe_model(model)
    if as_json:
        print_json(facts)
    else:
        print(*inspection_lines(facts, max_leaves), sep="\n", flush=True)
