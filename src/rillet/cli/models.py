"""The commands on a model file: ``inspect``, ``export`` and ``emulate``."""

from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import typer

from rillet.cli import flags, output
from rillet.cli.output import print_json
from rillet.cli.output_files import OutputFiles
from rillet.cli.progress import progress_bar
from rillet.deploy import exporting
from rillet.deploy.boards import BOARDS, board_named
from rillet.deploy.contents import Layout
from rillet.deploy.device_model import native
from rillet.deploy.emulation import Emulation, emulation_on
from rillet.files import expanded
from rillet.formats import ReadOptions
from rillet.learners.anatomy import describe_model
from rillet.learners.loading import load, read_model
from rillet.model.container import FORMAT_VERSION
from rillet.model.model import runner_of
from rillet.report.inspection import emulation_lines, inspection_lines
from rillet.report.retention import of_saved_model
from rillet.report.summary import row_warnings
from rillet.running.loop import RowCount, Sink
from rillet.schema import Schema
from rillet.serving.place import note_place
from rillet.serving.retaining import Retaining
from rillet.streams.matching import column_warnings
from rillet.streams.opening import open_reader
from rillet.streams.reader import Reader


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


def export(
    path: flags.ModelFile,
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
    force: flags.Force = False,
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
        force=force,
    )
    output.tell(f"Exported {path}. {Path(out, 'README.md')} says how to build it.")


@flags.with_flag_groups
def emulate(
    path: flags.ModelFile,
    source: flags.Source,
    board_name: Annotated[
        str, typer.Option("--board", metavar="NAME", help=f"One of {', '.join(BOARDS)}.")
    ],
    budget: Annotated[
        str | None, typer.Option(metavar="SIZE", help="The board's arena.  [default: the model's]")
    ] = None,
    doubles: Annotated[
        bool, typer.Option("--doubles", help="Give both sides doubles, not rows rounded to floats.")
    ] = False,
    *,
    stream: flags.StreamFlags,
    max_rows: flags.MaxRows = None,
    save: flags.Save = None,
    force: flags.Force = False,
    as_json: flags.AsJson = False,
) -> None:
    """Let a model go on learning on an emulated board, and compare it with the host.

    It reports flash, RAM, stack and instructions per row. These are QEMU's instructions, not
    cycles on silicon. Columns have the roles that they had when the model was trained, unless an
    option says otherwise. Ctrl-C gives the results so far. --save writes the board's model.
    """
    board = board_named(board_name)
    model = native(load(path))
    files = OutputFiles([source, stream.schema], save=save, force=force)
    options = ReadOptions(stream.columns(), runner_of(model).stored_columns(), max_rows)

    def save_model(*, identical: bool) -> None:
        if emulation.rows and identical:
            learned = emulation.board_model()
            finish = partial(note_place, learned, reader, reader.tally, emulation.position)
            files.write_model(learned, finish, private_as=expanded(path))
            for sentence in of_saved_model(retaining.scores(learned)):
                output.tell(sentence)
        else:
            cause = "The board differs from the host" if emulation.rows else "No row was learned"
            output.tell(f"{cause}, so {save} is not written.")

    with ExitStack() as running:
        try:
            reader = running.enter_context(
                closing(open_reader(source, options, stream.stream_seed))
            )
            reader.leaves_trail = save is not None
            for warning in column_warnings(reader, options):
                output.warn(warning)
            emulation = running.enter_context(
                emulation_on(board, model, reader, budget=budget, doubles=doubles)
            )
        except KeyboardInterrupt:  # While waiting for a pipe, or compiling.
            output.tell("Interrupted before the first row.")
            if as_json:
                output.print_json({"complete": False, "rows": 0})
            raise typer.Exit(output.INTERRUPTED) from None
        retaining = Retaining(reader.task)
        report = _run_until_interrupted(emulation, reader, retaining)
        if save is not None:  # Wanted even if nothing reads the output any more.
            running.callback(save_model, identical=report["identical"])
        refused = {"The model": (report["rows_refused"], emulation.bytes_for_all_classes)}
        for warning in row_warnings(reader.tally.unlabelled_rows, refused):
            output.warn(warning)
        if as_json:
            output.print_json(report)
        else:
            print(*emulation_lines(report), sep="\n", flush=True)
    if not report["complete"]:
        raise typer.Exit(output.INTERRUPTED)
    if not report["identical"]:
        raise typer.Exit(output.FAILED)


def _run_until_interrupted(emulation: Emulation, reader: Reader, sink: Sink) -> dict[str, Any]:
    complete = True
    try:
        with progress_bar(reader) as show_rows:
            emulation.run(reader, RowCount(show_rows), sink)
    except KeyboardInterrupt:
        output.tell(f"Interrupted after {emulation.rows:,} rows.")
        complete = False
    return {"complete": complete} | emulation.report()
