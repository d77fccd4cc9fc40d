"""``rillet learn`` and ``rillet predict``."""

import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from rillet.budget import DEFAULT_BUDGET, parse_budget
from rillet.catalogue import STREAM_LEARNERS, own_learner
from rillet.cli import flags, output
from rillet.cli.help import CHOOSING
from rillet.cli.learning import Learning
from rillet.cli.output_files import check_log, check_model_output
from rillet.cli.plans import options_by_learner, plan_runs
from rillet.cli.service import FeedFlags, Service
from rillet.errors import NoRows, OptionError
from rillet.files import expanded, sole_writer
from rillet.formats import Purpose
from rillet.formats.subscription import Subscription
from rillet.learners.detector_notes import clock_notes, warm_up_warnings
from rillet.learners.loading import load
from rillet.learners.registry import DEFAULT_LEARNERS
from rillet.limits import MAX_DELAY, USUAL_MOST_PENDING
from rillet.model.model import Model, runner_of
from rillet.report.health import status_line
from rillet.report.retention import of_saved_model
from rillet.report.summary import row_warnings
from rillet.running.joining import RowsWithoutLabels
from rillet.running.loop import Sink
from rillet.running.runner import Outcome, Step, vouching
from rillet.running.schedule import Schedule
from rillet.running.stopping import Stopped
from rillet.running.waiting import WaitingRows
from rillet.serving.checkpoints import Checkpoints
from rillet.serving.place import Place
from rillet.serving.reloading import Reloading
from rillet.serving.resuming import check_settings
from rillet.serving.rollback import MOST_KEPT
from rillet.tasks.anomaly import check_normal
from rillet.text import counted, some_of

ModelPath = Annotated[
    Path, typer.Option("--model", metavar="MODEL", readable=False, help="The model's file.")
]


@flags.with_flag_groups
def learn(
    source: flags.Source,
    path: ModelPath,
    learner: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"The learner of a new model: {', '.join(STREAM_LEARNERS)}.  "
            f"[default: {flags.DEFAULT_LEARNER_HELP}]",
            rich_help_panel=CHOOSING,
        ),
    ] = None,
    budget: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            help="The most memory that the model may use, such as 32KiB. It also resizes an "
            f"existing model.  [default: {DEFAULT_BUDGET}]",
            rich_help_panel=CHOOSING,
        ),
    ] = None,
    on_full: Annotated[
        flags.Policy | None,
        typer.Option(help=f"{flags.WHEN_FULL_HELP}  [default: adapt]", rich_help_panel=CHOOSING),
    ] = None,
    settings: flags.Settings = None,
    seed: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            help="The seed of the learner's random numbers.  [default: 1]",
            rich_help_panel=CHOOSING,
        ),
    ] = None,
    checkpoint_every: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=1,
            help="Save the model every N rows, or less often if over 200,000 wait.",
        ),
    ] = 100_000,
    checkpoint_seconds: Annotated[
        float, typer.Option(metavar="S", help="Also save it within S seconds of any new row.")
    ] = 10,
    keep_checkpoints: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=MOST_KEPT,
            help="Keep the N checkpoints before the latest, for rillet rollback. The model "
            "remembers this.  [default: 0]",
        ),
    ] = None,
    metrics: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Append a line of JSON on the model's health at each checkpoint."
        ),
    ] = None,
    max_pending: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_DELAY,
            help="With --id, the most rows that wait for their labels. The oldest go first. The "
            f"model remembers this.  [default: {USUAL_MOST_PENDING}]",
        ),
    ] = None,
    from_start: Annotated[
        bool,
        typer.Option(
            "--from-start",
            help="Learn the whole file, even rows that the model has read before. It keeps what "
            "it knows.",
        ),
    ] = False,
    from_row: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="Start at row N, whatever the model has read before."
        ),
    ] = None,
    normal: flags.Normal = False,
    *,
    feed: FeedFlags,
    stream: flags.StreamFlags,
) -> None:
    """Predict each row as it comes, and learn it if it has a label. An anomaly detector needs none.

    The model's file is created if it is missing, and saved as the rows come. Stop at any time,
    and run the same command to go on. From a file, only the rows that the model has not read
    before are taken.

    \b
    rillet learn monday.jsonl --model orders.rillet --target outcome --id id
    rillet learn mqtt://localhost/orders --model orders.rillet --publish answers
    rillet learn gas.csv --model gas.rillet --task regression
    rillet learn fan.csv --model fan.rillet --task anomaly
    """
    if not checkpoint_seconds > 0:
        raise OptionError(f"--checkpoint-seconds {checkpoint_seconds:g} must be above 0.")
    if from_start and from_row:
        raise OptionError("--from-start and --from-row both say where to begin. Give one.")
    service = Service(source, feed, stream, Purpose.LEARN)
    check_model_output("--model", path := expanded(path), [source, stream.schema])
    if metrics:
        check_log("--metrics", metrics := expanded(metrics), [source, stream.schema], path)
    with suppress(Stopped), service.stop.caught(), sole_writer(path):
        if path.exists():
            model: Model = load(path)
            stream.check_model(model, path)
            options = options_by_learner({model.name: own_learner(model.name)}, settings)
            check_settings(model, path, learner, on_full, options[model.name], seed)
        else:
            task = stream.task_for([learner] if learner else None)
            name = learner or DEFAULT_LEARNERS[task.name]
            model = _new_model(name, budget, on_full, settings, seed)
        runner = runner_of(model)
        check_normal(runner.task, normal)
        resized = budget is not None and parse_budget(budget) != runner_of(model).budget
        if resized:
            model.set_budget(budget)

        checkpoints = Checkpoints(
            model,
            path,
            checkpoint_every,
            checkpoint_seconds,
            most_kept=keep_checkpoints,
            interrupt=service.stop.interrupt,
        )
        before, first_row = (model.rows_learned, model.rows_refused), 1 if from_start else from_row
        known_classes = len(model.classes)
        waiting = _waiting_rows(model, feed, max_pending, reads_again=first_row is not None)
        learning = Learning(service, model, checkpoints, waiting, metrics)
        try:
            with suppress(Stopped), vouching([runner], normal):
                for passes, reader in enumerate(service.readers(model, path)):
                    if model.schema is None:
                        learning.adopt_columns(reader, feed)
                    answers = service.prepare(model, reader)
                    with service.stop.waiting():
                        place = Place(model, reader, first_row, output.tell, is_rotated=passes > 0)
                    if resized and path.exists():  # It holds even if no row follows.
                        checkpoints.write()
                    first_row, resized = None, False
                    learning.run(reader, answers, place)
        except NoRows as nothing:
            if service.stop.number is None:
                if not path.exists():
                    raise
                output.warn(str(nothing))
            if resized and path.exists():
                checkpoints.write()
        if model.rows_learned > before[0] and runner.task.needs_labels:
            for sentence in of_saved_model(learning.retaining.scores(model)):
                output.tell(sentence)
        elif service.rows.good and not model.rows_learned and (waiting or runner.task.missing_hint):
            target = model.schema and model.schema.target
            output.warn(f"No row had a label to learn in {target!r}.{runner.task.missing_hint}")
        _tell_of_named_classes(model, known_classes)
        if service.rows.bad and (feed.follow or not service.rows.is_live):
            output.tell(
                "To have a skipped row learned, append a corrected copy. Editing the rows that "
                "were read would stop the next run."
            )
        if service.rows.good and (model.rows_learned or waiting):
            output.tell(status_line(learning.health.status()))
        _tell_summary(service, model, path, *before)
    service.conclude()
    if service.stop.number == signal.SIGINT:
        raise typer.Exit(output.INTERRUPTED)


@flags.with_flag_groups
def predict(
    source: flags.Source,
    path: ModelPath,
    *,
    feed: FeedFlags,
    stream: flags.StreamFlags,
) -> None:
    """Predict each row as it comes, and leave the model unchanged.

    Columns are matched by name, and the label's column need not be there. Behind a pipe, a
    followed file or a broker, it takes up each new checkpoint of the model.

    \b
    rillet predict pump-later.csv --model pump.rillet --proba
    """
    service = Service(source, feed, stream, Purpose.PREDICT)
    with suppress(Stopped), service.stop.caught():
        model = (reloading := Reloading(path, service.warn)).model
        stream.check_model(model, path)
        for warning in warm_up_warnings(model, path):
            output.warn(warning)
        try:
            for reader in service.readers(model, path):
                answers = service.prepare(model, reader)
                reader.follow()
                rows = (
                    reloading.before_each(reader.read()) if service.rows.is_live else reader.read()
                )
                sinks = [_Acknowledging(service.subscription)] if service.subscription else []
                schedule = (
                    RowsWithoutLabels(rows, _stored_rows(model).events)
                    if reader.columns.id
                    else Schedule(rows, delay=None)
                )
                service.run(model, answers, schedule, *sinks)
        except NoRows as nothing:
            if service.stop.number is None:
                output.warn(str(nothing))
    if service.rows.bad:
        output.warn(f"Skipped {counted(service.rows.bad, 'malformed row')} in all.")
    service.conclude()
    if service.stop.number is not None:
        raise typer.Exit(output.INTERRUPTED)


class _Acknowledging(Sink):
    """Each message, once it has been answered."""

    def __init__(self, subscription: Subscription) -> None:
        self._subscription = subscription

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        if rows := step.source or step.tested:
            self._subscription.acknowledge(int(rows.positions[-1]) + 1)
        elif step.bad_row:
            self._subscription.acknowledge(step.bad_row.position + 1)


def _stored_rows(model: Model) -> WaitingRows:
    stored = runner_of(model).feed.get("waiting")
    return WaitingRows() if stored is None else WaitingRows.unpacked(stored)


def _waiting_rows(
    model: Model, feed: FeedFlags, most: int | None, *, reads_again: bool
) -> WaitingRows | None:
    """None unless labels are joined by ID."""
    runner = runner_of(model)
    if feed.id is None and runner.stored_columns().id is None:
        if most is not None:
            raise OptionError(
                "--max-pending is for rows that wait for their labels. Give --id too."
            )
        return None
    waiting = _stored_rows(model)
    waiting.most = most or waiting.most
    if reads_again:
        waiting.done.clear()
    return waiting


def _new_model(
    name: str,
    budget: str | None,
    on_full: flags.Policy | None,
    settings: list[str] | None,
    seed: int | None,
) -> Model:
    spec, budgets = own_learner(name), None if budget is None else [budget]
    policy = on_full or flags.Policy.ADAPT
    seed = 1 if seed is None else seed
    (plan,) = plan_runs([spec.name], budgets, policy, settings, seed, spec.task)
    return spec.model(plan, None)


def _tell_of_named_classes(model: Model, known: int) -> None:
    """A model remembers --label-from, so any file that it is given names a class."""
    source = runner_of(model).stored_columns().label_from
    if source and known and (new := [*map(str, model.classes[known:])]):
        output.tell(
            f"The model takes each label from the {source}'s name, and gained: {some_of(new)}."
        )


def _tell_summary(service: Service, model: Model, path: Path, learned: int, refused: int) -> None:
    """The counts are the model's from before."""
    if not service.is_output_open and not service.gave_up_waiting:
        output.tell("Nothing reads the answers any more, and the last ones were lost.")
    refusals = model.rows_refused - refused, runner_of(model).bytes_for_all_classes()
    for warning in row_warnings(0, {"The model": refusals}) + warm_up_warnings(model):
        output.warn(warning)
    for note in clock_notes(model):
        output.tell(note)
    skipped = f", skipped {service.rows.bad:,}" if service.rows.bad else ""
    saved = f"{path} has rows_read {model.rows_read}" if path.exists() else "Nothing was saved"
    unit = "window" if model.schema and model.schema.front_end else "row"
    output.tell(
        f"Answered {counted(service.rows.answered, unit)}, "
        f"learned {model.rows_learned - learned:,}{skipped}. {saved}."
    )
