"""``rillet learn`` and ``rillet predict``."""

import signal
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from rillet.budget import DEFAULT_BUDGET, parse_budget
from rillet.catalogue import STREAM_LEARNERS, own_learner
from rillet.cli import flags, output
from rillet.errors import ModelFileError, NoRows, OptionError
from rillet.files import expanded, sole_writer
from rillet.formats import Purpose, ReadOptions
from rillet.learners.loading import load
from rillet.learners.registry import DEFAULT_LEARNER
from rillet.model.model import Model, runner_of
from rillet.report.summary import row_warnings
from rillet.running.loop import Loop, Sink
from rillet.running.schedule import Schedule
from rillet.running.stopping import Abandoned, Stopped, StopSignals
from rillet.serving.answers import Answers, Format
from rillet.serving.checkpoints import Checkpoints
from rillet.serving.resuming import check_settings, move_to_start, options_for
from rillet.streams.matching import column_warnings
from rillet.streams.opening import open_reader
from rillet.streams.reader import Reader, TableReader
from rillet.text import counted, printable

ModelPath = Annotated[
    Path, typer.Option("--model", metavar="MODEL", readable=False, help="The model's file.")
]


@dataclass(frozen=True, kw_only=True)
class FeedFlags:
    keep: Annotated[
        list[str] | None,
        typer.Option(
            "--keep",
            metavar="COLUMN",
            help="Copy a column, such as an ID, to the output. It is no feature. Repeatable.",
        ),
    ] = None
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False
    form: Annotated[
        Format, typer.Option("--output", case_sensitive=False, help="The format of the answers.")
    ] = Format.CSV
    strict: Annotated[
        bool, typer.Option("--strict", help="Stop at a malformed row, in place of skipping it.")
    ] = False
    max_rows: Annotated[
        int | None,
        typer.Option(
            "--max-rows", metavar="N", min=1, help="Stop after the stream's first N rows."
        ),
    ] = None


class _Service:
    """A stream whose rows a model answers on standard output, until it ends or is stopped."""

    def __init__(
        self, source: str, feed: FeedFlags, stream: flags.StreamFlags, purpose: Purpose
    ) -> None:
        self.stop = StopSignals(service=True)
        self.is_output_open = True
        self._source, self._flags, self._seed = source, feed, stream.stream_seed
        self._options = ReadOptions(
            stream.columns(feed.keep),
            max_rows=feed.max_rows,
            purpose=purpose,
            skips_bad_rows=not feed.strict,
        )

    def open(self, model: Model, path: Path) -> Reader:
        """The columns have the roles that they had for the model, if it has a schema."""
        options = options_for(model, path, self._options)
        with self.stop.waiting():
            reader = open_reader(self._source, options, self._seed)
        for warning in column_warnings(reader, options):
            output.warn(warning)
        return reader

    def answers(self, model: Model, reader: Reader) -> Answers:
        kept, form, proba = reader.columns.keep, self._flags.form, self._flags.proba
        return Answers(model, kept, form, proba, self._print, self._warn)

    def run(self, model: Model, schedule: Schedule, answers: Answers, *sinks: Sink) -> None:
        self._print(answers.header)
        with suppress(Stopped):
            Loop(schedule, self.stop).run([runner_of(model)], [answers, *sinks])

    def _warn(self, text: str) -> None:
        try:
            with self.stop.writing():
                output.warn(text)
        except Abandoned:
            output.abandon(sys.stderr)

    def _print(self, text: str) -> None:
        if sys.stdout.isatty():
            text = "\n".join(map(printable, text.split("\n")))
        try:
            with self.stop.writing():
                print(text, end="", flush=True)
        except (OSError, Abandoned) as error:
            if isinstance(error, OSError) and not output.is_closed_pipe(error):
                raise
            self.is_output_open = False
            output.abandon(sys.stdout)
            self.stop.request()


@flags.with_flag_groups
def learn(
    source: flags.Source,
    path: ModelPath,
    learner: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"One of {', '.join(STREAM_LEARNERS)}.  [default: {DEFAULT_LEARNER}]",
        ),
    ] = None,
    budget: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            help=f"Such as 32KiB. It changes that of a resumed model.  [default: {DEFAULT_BUDGET}]",
        ),
    ] = None,
    on_full: Annotated[
        flags.Policy | None,
        typer.Option(help="Whether a full model sheds state or stops learning.  [default: adapt]"),
    ] = None,
    settings: flags.Settings = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Seed of the learner.  [default: 1]")
    ] = None,
    checkpoint_every: Annotated[
        int, typer.Option(metavar="N", min=1, help="Save the model every N rows.")
    ] = 100_000,
    checkpoint_seconds: Annotated[
        float, typer.Option(metavar="S", help="Save each row within S seconds.")
    ] = 10,
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Read a file again from its first row.")
    ] = False,
    *,
    feed: FeedFlags,
    stream: flags.StreamFlags,
) -> None:
    """Answer each row as it comes, and learn those that have a label.

    The model is created or resumed, and saved as it goes. SIGTERM, Ctrl-C and a closed pipe save
    every answered row. On the same file it goes on from the last checkpoint.
    """
    if not checkpoint_seconds > 0:
        raise OptionError(f"--checkpoint-seconds {checkpoint_seconds:g} must be above 0.")
    service = _Service(source, feed, stream, Purpose.LEARN)
    output.check_model_output("--model", path, inputs=[source, stream.schema])
    path = expanded(path)
    with suppress(Stopped), service.stop.caught(), sole_writer(path), ExitStack() as opened:
        if path.exists():
            model = load(path)
            options = flags.options_by_learner({model.name: own_learner(model.name)}, settings)
            check_settings(model, path, learner, on_full, options[model.name], seed)
        else:
            model = _new_model(learner or DEFAULT_LEARNER, budget, on_full, settings, seed)
        resized = budget is not None and parse_budget(budget) != runner_of(model).budget
        if resized:
            model.set_budget(budget)

        try:
            reader = opened.enter_context(closing(service.open(model, path)))
        except NoRows as nothing:
            if not path.exists():
                raise
            output.warn(str(nothing))
            model.save(path)
            return
        if model.schema is None:
            _adopt_columns(model, reader, lists_classes=feed.proba and feed.form is Format.CSV)
        answers = service.answers(model, reader)
        if resized:  # It holds even if no row follows.
            model.save(path)
        model.rows_read = 0 if from_start else model.rows_read
        schedule = Schedule(reader.read(move_to_start(model, reader, output.tell)))
        checkpoints = Checkpoints(
            model, path, reader.bookmark, checkpoint_every, checkpoint_seconds
        )
        before = model.rows_learned, model.rows_refused
        with checkpoints.watching():
            service.run(model, schedule, answers, checkpoints)
        if not service.is_output_open:
            output.tell("Nothing reads the answers any more, and the last ones were lost.")
        _tell_summary(answers, model, path, *before)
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
    """Answer each row as it comes, and leave the model as it is.

    Columns are matched by name. The label's column may be there or not.
    """
    service = _Service(source, feed, stream, Purpose.PREDICT)
    with suppress(Stopped), service.stop.caught():
        model = load(path)
        if model.schema is None:
            raise ModelFileError(f"{path} has no features yet. Train it with rillet learn.")
        try:
            reader = service.open(model, path)
        except NoRows as nothing:
            output.warn(str(nothing))
            return
        with closing(reader):
            answers = service.answers(model, reader)
            service.run(model, Schedule(reader.read(), delay=None), answers)
        if answers.skipped:
            output.warn(f"Skipped {counted(answers.skipped, 'malformed row')} in all.")
    if service.stop.number is not None:
        raise typer.Exit(output.INTERRUPTED)


def _new_model(
    name: str,
    budget: str | None,
    on_full: flags.Policy | None,
    settings: list[str] | None,
    seed: int | None,
) -> Model:
    spec, budgets = own_learner(name), None if budget is None else [budget]
    policy = on_full or flags.Policy.ADAPT
    (plan,) = flags.plan_runs([spec.name], budgets, policy, settings, 1 if seed is None else seed)
    return spec.model(plan, None)


def _adopt_columns(model: Model, reader: Reader, *, lists_classes: bool) -> None:
    runner_of(model).adopt(reader.schema)
    runner_of(model).columns = reader.columns
    output.tell(f"New {model.name} model. {reader.columns.description}")
    if isinstance(reader, TableReader) and reader.is_pipe and not reader.first_targets.known[0]:
        output.warn(f"The first row has no {reader.schema.target!r}. Rows that do are learned.")
    if lists_classes and not model.classes:
        output.warn(
            "No class is known yet, so all share one probability column. List them in a --schema, "
            "or use --output jsonl."
        )


def _tell_summary(answers: Answers, model: Model, path: Path, learned: int, refused: int) -> None:
    """The counts are the model's from before."""
    for warning in row_warnings(0, {"The model": model.rows_refused - refused}):
        output.warn(warning)
    skipped = f", skipped {answers.skipped:,}" if answers.skipped else ""
    saved = f"{path} has rows_read {model.rows_read}" if path.exists() else "Nothing was saved"
    output.tell(
        f"Answered {counted(answers.answered, 'row')}, "
        f"learned {model.rows_learned - learned:,}{skipped}. {saved}."
    )
