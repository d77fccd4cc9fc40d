"""The options that ``learn`` and ``predict`` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


Model = Annotated[
    Path, typer.Option("--model", metavar="MODEL", readable=False, help="The model's file.")
]
Keep = Annotated[
    list[str] | None,
    typer.Option(
        "--keep",
        metavar="COLUMN",
        help="Copy a column, such as an ID, to the output. It is no feature. Repeatable.",
    ),
]
Proba = Annotated[bool, typer.Option("--proba", help="Add each class's probability.")]
Output = Annotated[
    Format, typer.Option("--output", case_sensitive=False, help="The format of the answers.")
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Stop at a malformed row, in place of skipping it.")
]
MaxRows = Annotated[
    int | None,
    typer.Option("--max-rows", metavar="N", min=1, help="Stop after the stream's first N rows."),
]
