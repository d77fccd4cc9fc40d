"""``rillet emulate``."""

import json
from pathlib import Path
from typing import Annotated

import typer

from rillet.cli import messages, stream_options
from rillet.cli.outputs import check_model_output
from rillet.cli.progress import progress_bar
from rillet.deploy.boards import BOARDS, board_named
from rillet.deploy.emulation import emulation_on
from rillet.learners.files.loading import load
from rillet.report.emulation import emulation_lines
from rillet.streams import open_stream


def emulate(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="MODEL", readable=False, help="A file that --save or model.save wrote."
        ),
    ],
    source: Annotated[
        str,
        typer.Argument(
            metavar="STREAM",
            help="A CSV or ARFF file, - for standard input, or a built-in stream.",
        ),
    ],
    board_name: Annotated[
        str, typer.Option("--board", metavar="NAME", help=f"One of {', '.join(BOARDS)}.")
    ],
    budget: Annotated[
        str | None, typer.Option(metavar="SIZE", help="The board's arena.  [default: the model's]")
    ] = None,
    doubles: Annotated[
        bool, typer.Option("--doubles", help="Give both sides doubles, not rows rounded to floats.")
    ] = False,
    target: stream_options.Target = None,
    no_header: stream_options.NoHeader = False,
    ignore: stream_options.Ignore = None,
    nominal: stream_options.Nominal = None,
    weight: stream_options.Weight = None,
    schema: stream_options.SchemaFile = None,
    max_rows: stream_options.MaxRows = None,
    stream_seed: stream_options.StreamSeed = 1,
    save: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Write the model that the board ends with.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Let a model go on learning on an emulated board, and compare it with the host.

    It reports flash, RAM, stack and instructions per row. These are QEMU's instructions, not
    cycles on silicon. Ctrl-C gives the results so far.
    """
    board = board_named(board_name)
    model = load(path)
    if save is not None:
        check_model_output("--save", save, inputs=[source, schema], report=None)
    stream = open_stream(
        source,
        target=target,
        header=not no_header,
        ignore=ignore or (),
        nominal=nominal or (),
        weight=weight,
        schema=schema,
        max_rows=max_rows,
        seed=stream_seed,
    )
    complete = True
    with stream, emulation_on(board, model, stream, budget=budget, doubles=doubles) as emulation:
        try:
            with progress_bar() as show_progress:
                for step in emulation.steps(stream):
                    emulation.feed(step)
                    show_progress(emulation.rows, emulation.share_done(stream))
        except KeyboardInterrupt:
            messages.tell(f"Interrupted after {emulation.rows:,} rows.")
            complete = False
        report = {"complete": complete} | emulation.report()
    if as_json:
        print(json.dumps(report, indent=2), flush=True)
    else:
        print(*emulation_lines(report), sep="\n", flush=True)
    if save is not None:
        emulation.board_model().save(save)
        messages.tell(f"Model written to {save}")
    if not complete:
        raise typer.Exit(messages.INTERRUPTED)
    if not report["identical"]:
        raise typer.Exit(messages.FAILED)
