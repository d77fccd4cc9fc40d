"""``rillet streams``."""

import gzip
import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import typer

from rillet.cli import flags, output
from rillet.cli.flags import AsJson
from rillet.cli.help import Command
from rillet.cli.output import print_json
from rillet.cli.output_files import write_data
from rillet.errors import OptionError
from rillet.streams import published
from rillet.streams.named import CATALOGUE, GENERATED, GeneratedReader, as_catalogued
from rillet.streams.published import PUBLISHED, data_folder, find_copy, require_copies
from rillet.streams.reader import Reader

app = typer.Typer(no_args_is_help=True, help="List, download and write the built-in streams.")


@app.command("list", cls=Command)
def list_streams(data: flags.DataFolder = None, as_json: AsJson = False) -> None:
    """List the built-in streams, and which are on this machine."""
    entries = [_entry(name, data) for name in CATALOGUE]
    if as_json:
        print_json({"folder": str(data_folder(data)), "streams": entries})
        return
    from rillet.report.terminal import print_catalogue

    print_catalogue(entries, data_folder(data))


@app.command(cls=Command)
def fetch(
    names: Annotated[
        list[str], typer.Argument(metavar="NAME...", help="A name from `rillet streams list`.")
    ],
    data: flags.DataFolder = None,
    url: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Download from this mirror of the published file."),
    ] = None,
) -> None:
    """Download public streams, check them, and print their paths."""
    if url and len(names) > 1:
        raise OptionError("--url is the address of one stream. Fetch them one at a time.")
    for name in [_known(name) for name in names]:
        if name in GENERATED:
            output.tell(f"{name} is generated, so there is nothing to fetch.")
        elif (copy := find_copy(name, data)) and not copy.first:
            print(copy.path)
        else:
            stream = PUBLISHED[name]
            output.tell(f"Fetching {name}, by {stream.credit}, from {url or stream.url}")
            print(published.fetch(stream, data_folder(data), url))


@app.command(cls=Command)
def write(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A name from `rillet streams list`.")],
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A .csv or .arff file, which may end in .gz, or - to print CSV."
        ),
    ],
    max_rows: flags.MaxRows = None,
    stream_seed: flags.StreamSeed = 1,
    data: flags.DataFolder = None,
    force: flags.Force = False,
) -> None:
    """Write a built-in stream to a file."""
    from rillet.streams.writing import arff_pieces, csv_pieces

    stream: Reader
    if (name := _known(name)) in GENERATED:
        stream, inputs = GeneratedReader(name, stream_seed).limited(max_rows), []
    else:
        copy = require_copies([name], data)[name]
        stream, inputs = copy.open().limited(max_rows), [copy.path]
    if stream.name != name:
        output.warn(f"the copy is partial: {stream.name}.")
    if str(file) == "-":
        sys.stdout.buffer.writelines(csv_pieces(stream))
        return
    plain_name = file.name.lower().removesuffix(".gz")
    if not plain_name.endswith((".csv", ".arff")):
        raise OptionError(
            f"{file} has no ending that tells the format. End it in .csv, .arff, .csv.gz or "
            ".arff.gz."
        )
    pieces = csv_pieces(stream) if plain_name.endswith(".csv") else arff_pieces(stream)
    if plain_name != file.name.lower():
        pieces = (gzip.compress(piece, compresslevel=3, mtime=0) for piece in pieces)
    write_data(file, pieces, inputs, force=force)


def _known(given: str) -> str:
    if (name := as_catalogued(given)) in CATALOGUE:
        return name
    close = get_close_matches(name, CATALOGUE, n=1)
    hint = f"Did you mean {close[0]}? " if close else ""
    raise OptionError(f"There is no stream {given!r}. {hint}Use {', '.join(CATALOGUE)}.")


def _entry(name: str, data: Path | None) -> dict[str, Any]:
    if name in GENERATED:
        made = GeneratedReader(name, 1)
        sizes = made.rows, len(made.schema.features), len(made.schema.classes or ())
        copy, state, source = None, "generated", dict.fromkeys(("url", "sha256", "credit"))
    else:
        stream, copy = PUBLISHED[name], find_copy(name, data)
        sizes = stream.rows, stream.features, stream.classes
        state = "not fetched" if copy is None else "partial" if copy.first else "ready"
        source = {"url": stream.url, "sha256": stream.sha256, "credit": stream.credit}
    shape = dict(zip(("rows", "features", "classes"), sizes, strict=True))
    return {"name": name, **shape, "state": state, "path": copy and str(copy.path), **source}
