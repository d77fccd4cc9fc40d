"""The commands for devices: ``export``, ``import`` and ``emulate``."""

from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import typer

from rillet.cli import flags, output
from rillet.cli.output_files import OutputFiles
from rillet.cli.progress import progress_bar
from rillet.deploy import exporting
from rillet.deploy.boards import BOARDS, board_named
from rillet.deploy.contents import Layout
from rillet.deploy.device_model import native
from rillet.deploy.emulation import Emulation, emulation_on
from rillet.files import expanded
from rillet.formats import ReadOptions
from rillet.learners.loading import exported_file, load
from rillet.model.model import runner_of
from rillet.report.inspection import emulation_lines
from rillet.report.retention import of_saved_model
from rillet.report.summary import row_warnings
from rillet.running.loop import RowCount, Sink
from rillet.schema import Schema
from rillet.serving.place import note_place
from rillet.serving.retaining import Retaining
from rillet.streams.matching import column_warnings, refuse, window_conflicts
from rillet.streams.opening import open_reader
from rillet.streams.reader import Reader
from rillet.tasks.anomaly import check_normal
from rillet.text import counted


def export(
    path: flags.ModelFile,
    out: Annotated[
        str,
        typer.Option(
            "--out", metavar="FOLDER", help="The folder to write. It is created if it is missing."
        ),
    ],
    name: Annotated[
        str,
        typer.Option(
            "--name",
            metavar="PREFIX",
            help="The prefix of the files and C symbols: a letter, then letters, digits and "
            "single underscores, up to 32 in all.",
        ),
    ] = "model",
    layout: Annotated[
        str,
        typer.Option(
            "--layout",
            metavar="|".join(get_args(Layout)),
            help="The build system. The cmake layout also serves Zephyr and ESP-IDF.",
        ),
    ] = "cmake",
    budget: Annotated[
        str | None,
        typer.Option(
            "--budget",
            metavar="SIZE",
            help="The model's RAM on the device. A larger model is shrunk to fit.  [default: the "
            "model's budget]",
        ),
    ] = None,
    schema: Annotated[
        Path | None,
        typer.Option(
            "--schema",
            metavar="FILE.json",
            help="The features, for a model that has learned nothing yet.",
        ),
    ] = None,
    slot: Annotated[
        str | None,
        typer.Option(
            "--slot",
            metavar="SIZE",
            help="The size of each of the two areas of flash in which the device saves its "
            "model. Give whole erase sectors. The budget is lowered to fit.",
        ),
    ] = None,
    continues: Annotated[
        Path | None,
        typer.Option(
            "--continues",
            metavar="EXPORT",
            readable=False,
            help="The folder of the export that devices run now. After the update they keep what "
            "they have learned.",
        ),
    ] = None,
    force: flags.Force = False,
) -> None:
    """Write a model as a C library that goes on learning.

    The folder builds without Python, and its README says how. Exporting again replaces the
    earlier export, but no file that you have edited.

    \b
    rillet export pump.rillet --out firmware/pump --name pump --slot 8KiB
    """
    features = None if schema is None else Schema.load(schema)
    notes = exporting.write_export(
        path, out, name, cast(Layout, layout), budget, features, slot, continues, force=force
    )
    for note in notes:
        output.tell(note)
    output.tell(f"Exported {path}. {Path(out, 'README.md')} says how to build it.")


def import_dump(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="DUMP",
            readable=False,
            help="A binary copy of the flash in which the device saves its model, or a file that "
            "MicroPython saved.",
        ),
    ],
    like: Annotated[
        Path,
        typer.Option(
            metavar="EXPORT",
            readable=False,
            help="The exported folder, or its model. It has the names of the features and "
            "classes, which a device lacks.",
        ),
    ],
    save: Annotated[Path, typer.Option("--save", metavar="MODEL", help="The model file to write.")],
    force: flags.Force = False,
) -> None:
    """Turn what a device has learned into a model file.

    \b
    rillet import flash.bin --like firmware/pump --save field.rillet
    """
    files = OutputFiles([path, exported := Path(exported_file(like))], save=save, force=force)
    model = load(path, like=exported)
    output.tell(f"The device's model has learned {counted(model.rows_learned, 'row')}.")
    files.write_model(model, lambda: None, private_as=expanded(path))


@flags.with_flag_groups
def emulate(
    path: flags.ModelFile,
    source: flags.Source,
    board_name: Annotated[
        str, typer.Option("--board", metavar="NAME", help=f"The processor: {', '.join(BOARDS)}.")
    ],
    budget: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE", help="The model's RAM on the board.  [default: the model's budget]"
        ),
    ] = None,
    doubles: Annotated[
        bool,
        typer.Option(
            "--doubles",
            help="Pass the values as doubles, as Python does, and not as floats, as most "
            "firmware does.",
        ),
    ] = False,
    normal: flags.Normal = False,
    *,
    stream: flags.StreamFlags,
    max_rows: flags.MaxRows = None,
    save: flags.Save = None,
    force: flags.Force = False,
    as_json: flags.AsJson = False,
) -> None:
    """Measure a model's flash, stack and work on an emulated board.

    The model goes on learning the stream in QEMU, and the result is compared with this
    computer's, bit for bit. Work is counted in instructions, which are not cycles on silicon.
    Columns are read as they were in training. --save writes the model that the board ends with.

    \b
    rillet emulate pump.rillet pump-later.csv --board cortex-m4f
    """
    board = board_named(board_name)
    model = native(load(path))
    files = OutputFiles([source, stream.schema], save=save, force=force)
    stream.check_model(model, path)
    runner = runner_of(model)
    check_normal(runner.task, normal)
    options = ReadOptions(stream.columns(), runner.stored_columns(), max_rows, task=runner.task)
    if model.schema:
        refuse(window_conflicts(options.columns, options.stored), str(path))

    def save_learned(*, identical: bool) -> None:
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
        report = _run_until_interrupted(emulation, reader, retaining, normal=normal)
        if save is not None:  # Wanted even if nothing reads the output any more.
            running.callback(save_learned, identical=report["identical"])
        refused = {"The model": (report["rows_refused"], emulation.bytes_for_all_classes)}
        for warning in row_warnings(
            reader.tally.unlabelled_rows, refused, window=report["front_end"], task=reader.task
        ):
            output.warn(warning)
        if as_json:
            output.print_json(report)
        else:
            print(*emulation_lines(report), sep="\n", flush=True)
    if not report["complete"]:
        raise typer.Exit(output.INTERRUPTED)
    if not report["identical"]:
        raise typer.Exit(output.FAILED)


def _run_until_interrupted(
    emulation: Emulation, reader: Reader, sink: Sink, *, normal: bool
) -> dict[str, Any]:
    complete = True
    try:
        with progress_bar(reader) as show_rows:
            emulation.run(reader, RowCount(show_rows), sink, normal=normal)
    except KeyboardInterrupt:
        output.tell(f"Interrupted after {emulation.rows:,} rows.")
        complete = False
    return {"complete": complete} | emulation.report()
