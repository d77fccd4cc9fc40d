"""``rillet export``."""

from pathlib import Path
from typing import Annotated, cast, get_args

import typer

from rillet.cli import messages, model_options
from rillet.deploy import exporting
from rillet.deploy.contents import Layout
from rillet.schema import Schema


def export(
    path: model_options.ModelFile,
    out: Annotated[
        str, typer.Option("--out", metavar="FOLDER", help="Where to write. It is made if missing.")
    ],
    name: Annotated[
        str, typer.Option("--name", metavar="PREFIX", help="Starts the names of files and symbols.")
    ] = "model",
    layout: Annotated[
        str,
        typer.Option("--layout", metavar="|".join(get_args(Layout)), help="The build system."),
    ] = "cmake",
    budget: Annotated[
        str | None,
        typer.Option("--budget", metavar="SIZE", help="RAM on the device.  [default: the model's]"),
    ] = None,
    schema: Annotated[
        Path | None,
        typer.Option("--schema", metavar="FILE.json", help="Features for a model that has none."),
    ] = None,
) -> None:
    """Write a C library in which a model goes on learning.

    The folder builds without Python. Only the unedited files of an earlier export are replaced.
    """
    exporting.export(
        path,
        out,
        name=name,
        layout=cast(Layout, layout),
        budget=budget,
        schema=None if schema is None else Schema.load(schema),
    )
    messages.tell(f"Exported {path}. {Path(out, 'README.md')} says how to build it.")
