"""The options of every command that reads a stream."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rillet.limits import MAX_DELAY
from rillet.schema import Schema
from rillet.streams.source import ReadOptions

SOURCE_HELP = (
    "A CSV, JSON Lines, ARFF, Parquet or xlsx file, - for standard input, or a name from "
    "`rillet streams list`."
)

Target = Annotated[
    str | None,
    typer.Option("--target", metavar="COLUMN", help="The label.  [default: the last column]"),
]
NoHeader = Annotated[bool, typer.Option("--no-header", help="The first row is data, not names.")]
Ignore = Annotated[
    list[str] | None,
    typer.Option("--ignore", metavar="COLUMN", help="Leave a column out. Repeatable."),
]
Nominal = Annotated[
    list[str] | None,
    typer.Option("--nominal", metavar="COLUMN", help="Read a column as categories. Repeatable."),
]
Weight = Annotated[
    str | None, typer.Option("--weight", metavar="COLUMN", help="The column of row weights.")
]
SchemaFile = Annotated[
    Path | None,
    typer.Option("--schema", metavar="FILE.json", help="Declare the columns and classes."),
]
MaxRows = Annotated[
    int | None, typer.Option("--max-rows", metavar="N", min=1, help="Stop after N labelled rows.")
]
Delay = Annotated[
    int,
    typer.Option(
        "--delay",
        metavar="N",
        min=0,
        max=MAX_DELAY,
        help="Each label arrives N rows after its row is predicted.",
    ),
]
StreamSeed = Annotated[
    int, typer.Option("--stream-seed", metavar="N", min=0, help="Seed of a generated stream.")
]
DataFolder = Annotated[
    Path | None,
    typer.Option(
        "--data",
        metavar="FOLDER",
        file_okay=False,
        help="Where the public streams are kept.  [default: $RILLET_DATA, or the user's cache]",
    ),
]


def columns(
    target: Target,
    no_header: NoHeader,
    ignore: Ignore,
    nominal: Nominal,
    weight: Weight,
    schema: SchemaFile,
) -> dict[str, Any]:
    """The options on columns, as `open_stream` takes them."""
    return {
        "target": target,
        "header": not no_header,
        "ignore": ignore or (),
        "nominal": nominal or (),
        "weight": weight,
        "schema": schema,
    }


def read_options(
    target: Target,
    no_header: NoHeader,
    ignore: Ignore,
    nominal: Nominal,
    weight: Weight,
    schema: SchemaFile,
    *,
    keep: list[str] | None = None,
    strict: bool = True,
) -> ReadOptions:
    """The same, for a command that adds what a model knows of the columns."""
    return ReadOptions(
        target=target,
        header=not no_header,
        ignore=tuple(ignore or ()),
        nominal=tuple(nominal or ()),
        weight=weight,
        schema=None if schema is None else Schema.load(schema),
        keep=tuple(keep or ()),
        skips_bad_rows=not strict,
    )
