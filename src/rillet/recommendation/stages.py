"""The stages of a recommendation: the race, the unseen rest, training on, and the curve."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from rillet.errors import BudgetError, OptionError, StreamError
from rillet.evaluation.result import StreamSummary
from rillet.learners.spec import Plan
from rillet.model.model import Model, runner_of
from rillet.recommendation.candidates import (
    SECOND,
    Entry,
    affordable_rows,
    enter,
    lack_of_room,
    model_of,
)
from rillet.recommendation.race import run_race
from rillet.recommendation.replay import Head, Replay
from rillet.recommendation.result import Curve, Leader, Point, Recommendation
from rillet.running.loop import RowCount
from rillet.running.stopping import StopSignals
from rillet.streams.reader import Reader
from rillet.tasks import Metric

# No stage goes further unasked, so that an endless stream gets an answer too.
MOST_ROWS = 1_000_000

# The race takes at most half of the rows that are held, so as many again stay unseen.
_MOST_HEAD_ROWS = 200_000
_LEAST_HEAD_ROWS = 1_000
_HEAD_VALUES = 8 * 2**20

_REST_WORK = 18 * SECOND
_TRAINING_WORK = 10 * SECOND
_CURVE_WORK = 8 * SECOND
# Doubling up to 128 KiB, where a device counts each one, and then in fours.
_CURVE_SIZES = tuple(2**power for power in (*range(8, 18), *range(19, 32, 2)))


class Recommender:
    """Call `run`, then perhaps `train_winner`, then `measure_budgets`.

    ``found`` is good whenever ``stop`` is heard. ``progress`` is given the rows of each pass.
    """

    def __init__(
        self,
        plans: Sequence[Plan],
        name: str,
        delay: int,
        metric: Metric,
        stop: StopSignals,
        progress: Callable[[int], None],
    ) -> None:
        assert plans[0].budget_bytes is not None
        self.found = Recommendation(
            stream=StreamSummary(name=name, delay=delay),
            budget_bytes=plans[0].budget_bytes,
            metric=metric,
        )
        self.winner: Model | None = None
        self._plans = plans
        self._delay = delay
        self._stop, self._progress = stop, progress

    def run(self, reader: Reader) -> None:
        """Race on the first part of the stream, and score the leaders on what follows."""
        self.found.stream = replace(self.found.stream, name=reader.name)
        held = min(_HEAD_VALUES // len(reader.schema.features), _MOST_HEAD_ROWS)
        with self._stop.waiting():
            self._head = Head(reader, max(held, _LEAST_HEAD_ROWS) + 2 * self._delay, self._progress)
        leaders = self._race()
        models = [entry.model for entry in leaders]
        rows = max(min(affordable_rows(models, _REST_WORK), MOST_ROWS), _LEAST_HEAD_ROWS)
        try:
            self.replay.run(models, min(self.found.race_rows + rows, MOST_ROWS + self._delay))
            self._check_classes(self.replay.labels)
            self.found.whole_stream = self.replay.evaluation.is_at_end
        finally:
            if self.replay.rows_done > self.found.race_rows:
                self._note_leaders(leaders)

    def train_winner(self, rows: int | None) -> bool:
        """Take the winner on to row ``rows``, or as far as is quick. True at the stream's end."""
        assert self.winner is not None
        quick = self.replay.rows_done + affordable_rows([self.winner], _TRAINING_WORK)
        self.replay.run([self.winner], rows or min(quick, MOST_ROWS))
        return self.replay.evaluation.is_at_end

    def measure_budgets(self) -> None:
        plan, classes = self.found.leaders[0].plan, len(self.replay.labels)
        if error := lack_of_room(plan, self._head.reader.schema, classes):
            self.found.outgrown = str(error)
        else:
            self.found.curve = self._curve(plan, classes)
        self.found.complete = True

    def _race(self) -> list[Entry]:
        entries, unfit = enter(self._plans, self._head.reader.schema, len(self._head.labels))
        if not entries:
            nearest = min(unfit.values(), key=lambda error: error.required_bytes or 0)
            raise BudgetError(f"No learner fits. The smallest: {nearest}", nearest.required_bytes)
        self.found.unfit = unfit

        self._check_length()
        self._check_classes(self._head.labels)
        self.replay = self._replay([entries[0].model])
        race = run_race(self.replay, entries, self._head.rows // 2, self._delay, self.found.metric)
        self.found.race_rows = self.replay.rows_done
        self.found.placings, self.found.within_noise = race.placings, race.within_noise
        return race.leaders

    def _replay(self, models: Sequence[Model]) -> Replay:
        return Replay(self._head, models, self._delay, self._stop, RowCount(self._progress))

    def _curve(self, plan: Plan, classes: int) -> Curve | None:
        """Train a new model at each budget. The first half of the rows only lets them fill up.

        None if the metric is undefined on the second half.
        """
        schema, metric, most = self._head.reader.schema, self.found.metric, self.found.budget_bytes
        models = {}
        for size in (*(size for size in _CURVE_SIZES if size < most), most):
            with suppress(BudgetError):
                models[size] = model_of(replace(plan, budget_bytes=size), schema)
        sized = list(models.values())
        affordable = max(affordable_rows(sized, _CURVE_WORK), _LEAST_HEAD_ROWS)
        rows, replay = min(self._head.rows, 2 * self._delay + affordable), self._replay(sized)
        replay.run(sized, rows // 2)
        points = []
        for (size, model), result in zip(models.items(), replay.run(sized, rows).runs, strict=True):
            if (score := metric.of(result)) is None:
                return None
            accuracies = result.accuracy or 0.0, result.balanced_accuracy or 0.0
            holds_all = not lack_of_room(replace(plan, budget_bytes=size), schema, classes)
            points.append(Point(size, score, *accuracies, model.rows_refused, holds_all))
        return Curve(rows // 2 + 1, rows, tuple(points), metric)

    def _check_classes(self, labels: Collection[object]) -> None:
        if self.found.metric.is_for_two_classes and len(labels) != 2:
            raise OptionError(
                f"--metric {self.found.metric.name} needs exactly two classes, but the rows read "
                f"from {self._head.reader.name} have {len(labels):,}. Check --target, or use "
                "--metric macro_f1 or balanced_accuracy, which take any number."
            )

    def _check_length(self) -> None:
        """The race needs one row that is predicted after a label has come."""
        name, rows = self._head.reader.name, self._head.rows
        most_delay = rows // 2 - 2
        if most_delay < 0:
            raise StreamError(
                f"{name}: a race needs at least 4 labelled rows, but there are only {rows}. "
                "Give a longer stream: a few thousand rows tell learners apart."
            )
        if self._delay > most_delay:
            raise OptionError(
                f"With --delay {self._delay}, no label arrives during the race, which has half of "
                f"the {rows:,} rows. Lower it to {most_delay} or less, or give a longer stream."
            )

    def _note_leaders(self, leaders: Sequence[Entry]) -> None:
        rest = self.replay.evaluation.comparison()
        self.found.stream = rest.stream
        self.found.baseline_scores = rest.baselines
        self.found.leaders = [
            Leader(
                entry.plan,
                replace(
                    result,
                    rows_refused=entry.model.rows_refused,
                    bytes_for_all_classes=runner_of(entry.model).bytes_for_all_classes(),
                ),
            )
            for entry, result in zip(leaders, rest.runs, strict=True)
        ]
        self.winner = leaders[0].model
