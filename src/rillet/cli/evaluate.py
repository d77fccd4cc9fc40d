"""``rillet evaluate``."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, cast

import typer

from rillet.catalogue import own_learner
from rillet.cli import flags, output
from rillet.cli.foreign import foreign_learners
from rillet.cli.help import CHOOSING, COST
from rillet.cli.output_files import OutputFiles
from rillet.cli.plans import plan_runs
from rillet.cli.progress import progress_bar
from rillet.energy import DEFAULT_WATTS, checked_watts
from rillet.errors import OptionError
from rillet.evaluation.held_out import Split, split_of
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.result import Comparison, StreamSummary
from rillet.evaluation.run import Run, start_run
from rillet.formats import Purpose, ReadOptions
from rillet.learners.detector_notes import clock_notes, warm_up_warnings
from rillet.model.model import Model, runner_of
from rillet.report.retention import untaught_warnings
from rillet.report.summary import input_warnings, retention_notes
from rillet.running.cores import usable_cores
from rillet.running.loop import RowCount
from rillet.running.stopping import Stopped, StopSignals
from rillet.serving.place import note_place, rows_read_before
from rillet.serving.resuming import load_trained, options_for
from rillet.streams.opening import lacks_target, open_test
from rillet.streams.reader import Reader
from rillet.tasks.anomaly import check_normal
from rillet.tasks.classification import CLASSIFICATION
from rillet.text import counted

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
    given_seeds: flags.Seeds = flags.ONE_SEED,
    watts: flags.Watts = DEFAULT_WATTS,
    normal: flags.Normal = False,
    *,
    stream: flags.StreamFlags,
    max_rows: flags.MaxRows = None,
    protocol: flags.ProtocolFlags,
    model_path: Annotated[
        Path | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            readable=False,
            help="Score this saved model in place of training new ones. It learns nothing.",
            rich_help_panel=CHOOSING,
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="How many cores the models may use. Give 1 to compare their speeds.  [default: "
            "all]",
            rich_help_panel=COST,
        ),
    ] = None,
    save: flags.Save = None,
    report: flags.Report = None,
    export: flags.Export = None,
    force: flags.Force = False,
    as_json: flags.AsJson = False,
) -> None:
    """Score learners on a stream, each within a memory budget.

    Each row is first predicted and then learned. Every learner runs at every budget and seed, in
    one pass over the rows. A learner that does not fit is listed with the reason, and it is an
    error only if none fits. Ctrl-C gives the results so far. --save needs exactly one run.

    \b
    rillet evaluate pump.csv --budget 8KiB --test pump-later.csv
    rillet evaluate gas.csv --task regression --delay 24
    rillet evaluate pump.csv --task anomaly --target state
    rillet evaluate sea --max-rows 50000 --learner braid --learner ht
    """
    model, seeds = None, list(dict.fromkeys(given_seeds))
    if model_path is not None:
        of_learning: dict[str, object] = {
            "--learner": learners,
            "--budget": budgets,
            "--set": settings,
            "A second --seed": seeds[1:],
            "--normal": normal,
        }
        of_labels = {"--delay": protocol.delay, "--time": protocol.time, "--save": save}
        freezes = {"--on-full": on_full is not flags.Policy.ADAPT}
        model = _saved_model(model_path, source, of_learning | of_labels | freezes)
        stream.check_model(model, model_path)
    with foreign_learners():
        task = runner_of(model).task if model else stream.task_for(learners)
        plans = [] if model else plan_runs(learners, budgets, on_full, settings, seeds[0], task)
    plans = [replace(plan, seed=seed) for plan in plans for seed in seeds]
    checked_watts(watts)
    check_normal(task, normal)
    if save is not None:
        if len(plans) > 1:
            raise OptionError(
                f"--save writes one model, but there are {len(plans)} runs. "
                "Give one --learner, one --budget and one --seed."
            )
        own_learner(plans[0].learner)
    inputs = [source, stream.schema, protocol.test, model_path]
    files = OutputFiles(
        inputs, command="evaluate", report=report, export=export, save=save, force=force
    )
    if source is None:
        source, max_rows = DEMO_STREAM, max_rows or DEMO_ROWS
    protocol.check(source)

    evaluation, delay = None, None if model else protocol.delay
    with (
        foreign_learners(),
        suppress(Stopped),
        StopSignals().caught() as stop,
        ExitStack() as to_close,
    ):
        with stop.waiting():  # Opening a pipe waits for its first row.
            if model and model_path:
                reader = _opened_for(model, model_path, source, stream, protocol, max_rows)
            else:
                reader = stream.open(
                    source,
                    max_rows,
                    task,
                    to_resume=save is not None,
                    has_test=protocol.test is not None,
                    **protocol.roles(),
                )
            split = split_of(reader, protocol.test, seeds[0], to_close, stream.stream_seed)
            check_target(stream.target, reader, split)
            if model and model_path:
                for each in filter(None, [reader, None if split.holdout else split.held_out]):
                    _warn_of_known_rows(model, model_path, each)
            runs = [start_run(plan, split.whole, watts) for plan in plans]
        runs += [Run(model, reader.task, watts=watts)] if model else []
        evaluation = Evaluation(
            split,
            runs,
            delay=delay,
            jobs=jobs or usable_cores(),
            stop=stop,
            retained=True,
            normal=normal,
        )
        with progress_bar(split.learned) as show_rows:
            evaluation.run(RowCount(show_rows))
    with foreign_learners():
        nothing = Comparison(
            False, StreamSummary(name=source, task=task.name, delay=protocol.delay), task=task
        )
        found = evaluation.comparison() if evaluation else nothing
    found = replace(found, is_saved=save is not None, seeds=len(seeds))
    if evaluation and not found.complete:
        output.tell(f"Interrupted after {evaluation.rows:,} rows.")

    def save_model() -> None:
        if save is not None and evaluation and evaluation.rows:
            # The only run did fit, or there would be no results.
            trained = cast(Model, cast(Run, runs[0]).model)
            files.write_model(trained, partial(finish_model, trained, split.whole, evaluation))
            if split.holdout:
                output.tell(
                    "The saved model has not learned the held-out rows. To include them, leave "
                    "out --holdout-by."
                )
        elif save is not None:
            output.tell(f"No row was read, so {save} is not written.")

    if evaluation:
        for note in clock_notes(*(run.model for run in runs if isinstance(run, Run))):
            output.tell(note)
    warnings = input_warnings(found) + warm_up_warnings(model, model_path)
    if model and found.runs and task is CLASSIFICATION:
        warnings += untaught_warnings(model.classes, found.runs[0])
    if as_json and save is not None:  # The table says so itself.
        warnings += retention_notes(found)
    output.conclude(found, warnings, as_json=as_json, files=files, save=save_model)


def check_target(target: str | None, opened: Reader, split: Split) -> None:
    """A detector's target may be in the test alone."""
    if target and all(map(lacks_target, [opened, split.held_out or opened])):
        raise OptionError(
            f"There is no column {target!r}, which --target names, in the rows to be scored. "
            "Correct the name, or leave the option out."
        )


def finish_model(model: Model, reader: Reader, evaluation: Evaluation) -> None:
    """For saving, with the rows that were predicted."""
    evaluation.learn_waiting_rows()
    note_place(model, reader, evaluation.tally, evaluation.position)


def _saved_model(path: Path, source: str | None, options: Mapping[str, object]) -> Model:
    for flag in (flag for flag, value in options.items() if value):
        raise OptionError(
            f"{flag} is for learning, and --model scores a saved model as it is. Leave one out."
        )
    if source is None:
        raise OptionError("--model needs rows to score. Name a stream.")
    return load_trained(path)


def _opened_for(
    model: Model,
    path: Path,
    source: str,
    stream: flags.StreamFlags,
    protocol: flags.ProtocolFlags,
    max_rows: int | None,
) -> Reader:
    """The columns have the roles that they had for the model."""
    columns = stream.columns(None, **protocol.roles())
    options = ReadOptions(columns, max_rows=max_rows, purpose=Purpose.TEST)
    return open_test(source, options_for(model, path, options), stream.stream_seed)


def _warn_of_known_rows(model: Model, path: Path, reader: Reader) -> None:
    if known := rows_read_before(model, reader):
        unless = "if it was trained without this --holdout-by and --seed"
        output.warn(
            f"{path} has read {counted(known, 'row')} of {reader.name} before, so its scores on "
            f"those rows are too high{f' {unless}' * bool(reader.columns.holdout_by)}."
        )
