"""``rillet evaluate``."""

import sys
from contextlib import redirect_stdout, suppress
from functools import partial
from typing import Annotated, cast

import typer

from rillet.catalogue import own_learner
from rillet.cli import flags, output
from rillet.cli.output_files import OutputFiles
from rillet.cli.progress import progress_bar
from rillet.energy import DEFAULT_WATTS, checked_watts
from rillet.errors import OptionError
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.result import Comparison, StreamSummary
from rillet.evaluation.run import Run, start_run
from rillet.model.model import Model
from rillet.report.summary import input_warnings
from rillet.running.loop import RowCount, usable_cores
from rillet.running.stopping import Stopped, StopSignals
from rillet.serving.place import note_place
from rillet.streams.reader import Reader

DEMO_STREAM = "agr-abrupt"
DEMO_ROWS = 1_000_000


@flags.with_flag_groups
def evaluate(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="STREAM",
            help=f"{flags.SOURCE_HELP}  [default: {DEMO_ROWS:,} rows of {DEMO_STREAM}]",
        ),
    ] = None,
    learners: flags.Learners = None,
    budgets: flags.Budgets = None,
    on_full: flags.WhenFull = flags.Policy.ADAPT,
    settings: flags.Settings = None,
    seed: flags.Seed = 1,
    watts: flags.Watts = DEFAULT_WATTS,
    *,
    stream: flags.StreamFlags,
    max_rows: flags.MaxRows = None,
    delay: flags.Delay = 0,
    jobs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Runs that work at once. 1 keeps all to one core.  [default: the cores]",
        ),
    ] = None,
    save: flags.Save = None,
    report: flags.Report = None,
    force: flags.Force = False,
    as_json: flags.AsJson = False,
) -> None:
    """Score learners on a stream, each under a hard budget.

    Every row is predicted, then learned, by every learner at every budget, in one pass.
    Ctrl-C gives the results so far. --save needs exactly one run.
    """
    # What a user's learner prints must not get among the results.
    aside = redirect_stdout(sys.stderr)
    with aside:
        plans = flags.plan_runs(learners, budgets, on_full, settings, seed)
    checked_watts(watts)
    if save is not None:
        if len(plans) > 1:
            raise OptionError(
                f"--save writes one model, but there are {len(plans)} runs. "
                "Give one --learner and one --budget."
            )
        own_learner(plans[0].learner)
    files = OutputFiles([source, stream.schema], report=report, save=save, force=force)
    if source is None:
        source, max_rows = DEMO_STREAM, max_rows or DEMO_ROWS

    evaluation = None
    with aside, suppress(Stopped), StopSignals().caught() as stop:
        with stop.waiting():  # Opening a pipe waits for its first row.
            reader = stream.open(source, max_rows, to_resume=save is not None)
            runs = [start_run(plan, reader, watts) for plan in plans]
        evaluation = Evaluation(reader, runs, delay=delay, jobs=jobs or usable_cores(), stop=stop)
        with progress_bar(reader) as show_rows:
            evaluation.run(RowCount(show_rows))
    with aside:
        nothing = Comparison(complete=False, stream=StreamSummary(name=source, delay=delay))
        found = evaluation.comparison() if evaluation else nothing
    if evaluation and not found.complete:
        output.tell(f"Interrupted after {evaluation.rows:,} rows.")

    def save_model() -> None:
        if save is not None and evaluation and evaluation.rows:
            # The only run did fit, or there would be no results.
            model = cast(Model, cast(Run, runs[0]).model)
            files.write_model(model, partial(_finish, model, reader, evaluation))
        elif save is not None:
            output.tell(f"No row was read, so {save} is not written.")

    output.conclude(found, input_warnings(found), as_json=as_json, files=files, save=save_model)


def _finish(model: Model, reader: Reader, evaluation: Evaluation) -> None:
    evaluation.learn_waiting_rows()
    note_place(model, reader, evaluation.position)
