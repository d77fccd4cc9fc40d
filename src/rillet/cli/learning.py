"""The passes of ``rillet learn`` over its rows."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from rillet.cli import output
from rillet.cli.service import FeedFlags, Service
from rillet.errors import BadRow, MostlyBadRows, OptionError, WrongColumns
from rillet.limits import SAMPLE_ROWS
from rillet.model.model import Model, runner_of
from rillet.report.health import status_line
from rillet.rows.batch import Batch
from rillet.running.joining import JoinedSchedule, KeptAnswers, lessons_among
from rillet.running.loop import Sink
from rillet.running.runner import Step
from rillet.running.schedule import Schedule
from rillet.running.waiting import WaitingRows
from rillet.serving.answers import Answers, Format
from rillet.serving.checkpoints import Checkpoints, Companion
from rillet.serving.companions import BrokerCompanion, HealthCompanion, WaitingCompanion
from rillet.serving.health import Health
from rillet.serving.place import Place
from rillet.serving.retaining import Retaining
from rillet.streams.reader import Reader
from rillet.streams.table_reader import TableReader

# A live feed cannot be read again, so what it has taught beyond these is kept whatever follows.
_FEW_ROWS = 2 * SAMPLE_ROWS


class Learning:
    """There are ``waiting`` rows if labels are joined by ID."""

    def __init__(
        self,
        service: Service,
        model: Model,
        checkpoints: Checkpoints,
        waiting: WaitingRows | None,
        metrics: Path | None,
    ) -> None:
        self._service, self._model, self._runner = service, model, runner_of(model)
        self._checkpoints, self._waiting = checkpoints, waiting
        self.health, self.retaining = Health(model), Retaining(self._runner.task)
        self._companions: list[Companion] = (
            [] if waiting is None else [WaitingCompanion(model, waiting)]
        )
        self._companions.append(
            HealthCompanion(model, self.health, metrics, lambda now: output.tell(status_line(now)))
        )

    def adopt_columns(self, reader: Reader, feed: FeedFlags) -> None:
        """For a new model."""
        model, runner = self._model, self._runner

        def learn_again(batches: list[Batch], coming: Batch | None) -> None:
            is_news = runner.columns and runner.columns.description != reader.columns.description
            with self._checkpoints.changing():
                joined = self._joined(iter(()))
                runner.start_again(
                    reader.schema, lessons_among(batches, coming, joined) if joined else batches
                )
                runner.columns = reader.columns
            if is_news:
                output.tell(
                    "A column's kind became clear, so the model learned its first rows again. "
                    f"{reader.columns.description}"
                )

        runner.adopt(reader.schema)
        runner.columns = reader.columns
        output.tell(f"New {model.name} model. {reader.columns.description}")
        if isinstance(reader, TableReader):
            reader.on_new_layout = learn_again
            if doubt := reader.layout.doubt_of_label:
                output.warn(doubt)
            lacks_label = runner.task.needs_labels and not reader.first_targets.known.any()
            if reader.is_pipe and lacks_label and self._waiting is None:
                output.warn(
                    f"The first row has no {reader.schema.target!r}. Only rows that have it are "
                    "learned."
                )
        if (
            feed.proba
            and runner.task.needs_labels
            and feed.format is Format.CSV
            and not model.classes
        ):
            output.warn(
                "No class is known yet, so all share one probability column. List them in a "
                "--schema, or use --output jsonl."
            )

    def run(self, reader: Reader, answers: Answers, place: Place) -> None:
        """A failure leaves nothing in the way of the corrected command, unless that is a loss."""
        service, model, checkpoints = self._service, self._model, self._checkpoints
        self._note_id(reader)
        reader.follow()
        is_live, rows, subscription = service.rows.is_live, service.rows, service.subscription
        broker = [BrokerCompanion(model, subscription)] if subscription else []
        checkpoints.companions = [*broker, *self._companions]
        joined = self.health.schedule = self._joined(pieces := place.rows())
        sinks = [
            _Refusals(model, service) if is_live else Sink(),
            checkpoints,
            KeptAnswers(joined) if joined else Sink(),
            self.health,
            self.retaining,
        ]
        with checkpoints.watching(place):
            try:
                service.run(model, answers, joined or Schedule(pieces), *sinks)
                checkpoints.note_end()
            except (WrongColumns, MostlyBadRows) as error:
                if isinstance(error, MostlyBadRows):
                    is_worthless = rows.bad > rows.good * rows.hop
                else:
                    is_worthless = not is_live or model.rows_learned <= _FEW_ROWS
                # A broker no longer has what was acknowledged.
                if is_worthless and not subscription and (checkpoints.is_new or not reader.is_pipe):
                    checkpoints.give_up()
                elif not reader.is_pipe:
                    checkpoints.leave_out_last_bad_rows()
                raise

    def _note_id(self, reader: Reader) -> None:
        """A model may be given --id later than its other options."""
        if self._waiting is None:
            return
        if reader.window:
            raise OptionError(
                "--id joins labels to rows, and a window has many. Leave one option out."
            )
        if (name := reader.columns.id) is None:
            raise WrongColumns(
                f"{reader.name} has no column {self._runner.stored_columns().id!r}, by which the "
                "model joins labels to rows. Add it, even if it is empty."
            )
        columns = self._runner.columns or reader.columns
        self._runner.columns = replace(
            columns, id=name, ignore=(*dict.fromkeys([*columns.ignore, name]),)
        )

    def _joined(self, pieces: Iterator[Batch | BadRow]) -> JoinedSchedule | None:
        if self._waiting is None:
            return None
        needs_labels, pause = self._runner.task.needs_labels, self._checkpoints.pause
        return JoinedSchedule(pieces, self._waiting, needs_labels=needs_labels, pause=pause)


class _Refusals(Sink):
    """Tells of classes that do not fit as they come, since a feed may never end."""

    def __init__(self, model: Model, service: Service) -> None:
        self._runner, self._service, self._told = runner_of(model), service, 0

    def around(self, step: Step) -> AbstractContextManager[object]:
        if len(self._runner.unfit_classes) > 2 * self._told:
            self._told = len(self._runner.unfit_classes)
            self._service.warn(self._runner.unfit_warning())
        return nullcontext()
