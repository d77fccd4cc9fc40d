"""Scoring some learners both ways: while they learn, and on held-out rows after the last label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from rillet.evaluation.held_out import HeldOutTest, Split
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.result import Comparison, Scores
from rillet.evaluation.run import Run
from rillet.learners.spec import Plan
from rillet.limits import WARM_UP_ROWS
from rillet.recommendation.candidates import model_of, work_per_row
from rillet.recommendation.sample import Sample
from rillet.recommendation.stretches import turns_in_order, turns_of
from rillet.rows.batch import Batch
from rillet.running.cores import usable_cores
from rillet.running.loop import RowCount, Sink
from rillet.running.runner import Outcome, Step
from rillet.running.stopping import StopSignals
from rillet.streams.holdout import ONE_IN
from rillet.streams.reader import MemoryReader
from rillet.tasks import Metric
from rillet.tasks.classification import CLASSIFICATION

# Errors come in runs, so the noise in a lead is told from blocks of rows and not from single ones.
BLOCKS = 20
_FEWEST_ROWS = 1_000


@dataclass(frozen=True)
class Form:
    """One learner's score so far after each block, while learning and on the held-out rows.

    ``stretches`` has its accuracy on each stretch, if those were held out in turn.
    """

    learning: list[float | None]
    held_out: list[float | None]
    stretches: list[float]


@dataclass(frozen=True)
class Trial:
    """Only a thorough one has ``forms``."""

    comparison: Comparison
    forms: list[Form] = field(default_factory=list)


@dataclass(frozen=True)
class Trials:
    """On the rows of ``sample``. Stretches of them are held out, unless there is a ``test``."""

    split: Split
    sample: Sample
    test: Sample | None
    drifts: bool
    delay: int
    metric: Metric
    stop: StopSignals
    show_rows: Callable[[int], None]
    normal: bool

    def rows_for(self, plans: Sequence[Plan], work: int, *, thorough: bool) -> int:
        """How many rows a trial can afford to learn, and to hold out."""
        schema, classes = self.sample.reader.schema, len(self.sample.support)
        passes = 2 if self.test else 1 + ONE_IN if thorough else 1
        per_row = passes * sum(work_per_row(model_of(plan, schema), classes) for plan in plans)
        return max(int(work / per_row), _FEWEST_ROWS) + 2 * self.delay

    def run(
        self, plans: Sequence[Plan], rows: int, *, thorough: bool, watcher: Sink | None = None
    ) -> Trial:
        """A quick trial has one pass. A thorough one learns all the rows, and then takes turns.

        The ``watcher`` sees every row that is scored.
        """
        learned = batch = self.sample.about(rows)
        turns, first, window = [], None, self.sample.reader.window
        watchers, positive = [watcher] if watcher else [], self.sample.positive
        task = self.sample.reader.task
        if not self.test and task is CLASSIFICATION:
            turns = turns_of(batch, thorough=thorough, drifts=self.drifts, window=window)
        elif not self.test:
            turns = turns_in_order(batch, 1 if task.needs_labels else WARM_UP_ROWS, window)
        if self.test:
            first = self.test.about(rows)
        elif turns and not thorough:
            learned, first = map(batch.take, turns.pop())
        held_rows = len(first or ()) + sum(len(held) for _, held in turns)
        runs, evaluation = self._evaluation(plans, learned, self.delay, retained=thorough)
        name = self.metric.name
        learning = _Blocks(len(learned), lambda: [run.scorer.scores().get(name) for run in runs])
        evaluation.run(RowCount(self.show_rows), *[learning] * thorough, *watchers)
        found, test = evaluation.comparison(), HeldOutTest(self.split, len(plans), positive)
        held_out = _Blocks(held_rows, lambda: list(map(self.metric.of, test.scores())))

        def score(runs: Sequence[Run], taught: Evaluation, held: Batch) -> list[Scores]:
            runners, reader = [run.runner for run in runs], MemoryReader(self.sample.reader, held)
            sinks = [*[held_out] * thorough, *watchers]
            test.run(runners, taught.baselines, reader, *sinks, stop=self.stop, jobs=usable_cores())
            return test.scores()

        totals = [score(runs, evaluation, first)] if first else []
        for taught, held in (map(batch.take, turn) for turn in turns):
            others, evaluation = self._evaluation(plans, taught, 0, retained=False)
            evaluation.run(RowCount(self.show_rows))
            totals.append(score(others, evaluation, held))
        if not totals:
            return Trial(found)
        found = replace(
            found,
            runs=tuple(replace(r, test=t) for r, t in zip(found.runs, totals[-1], strict=True)),
            test_stream=test.summary(),
            test_baselines=test.baselines(),
        )
        forms = [
            Form(
                learning.of(index),
                held_out.of(index),
                [] if self.test else _by_turn([each[index] for each in totals]),
            )
            for index in range(len(plans) if thorough else 0)
        ]
        return Trial(found, forms)

    def _evaluation(
        self, plans: Sequence[Plan], rows: Batch, delay: int, *, retained: bool
    ) -> tuple[list[Run], Evaluation]:
        reader = MemoryReader(self.sample.reader, rows)
        runs = [Run(model_of(plan, reader.schema), reader.task) for plan in plans]
        return runs, Evaluation(
            reader,
            runs,
            delay=delay,
            jobs=usable_cores(),
            stop=self.stop,
            positive=self.sample.positive,
            retained=retained,
            normal=self.normal,
        )


class _Blocks(Sink):
    """Notes the scores so far at the end of each block of so many rows in all."""

    def __init__(self, rows: int, scores: Callable[[], list[float | None]]) -> None:
        self._ends = [rows * block // BLOCKS for block in range(BLOCKS, 0, -1)]
        self._rows, self._scores = 0, scores
        self._noted: list[list[float | None]] = []

    def most_rows(self, coming: Batch) -> int:
        return max(self._ends[-1] - self._rows, 1)

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        self._rows += len(step.tested or ())
        while self._ends and self._ends[-1] <= self._rows:
            self._ends.pop()
            self._noted.append(self._scores())

    def of(self, index: int) -> list[float | None]:
        return [each[index] for each in self._noted]


def _by_turn(totals: Sequence[Scores]) -> list[float]:
    """Each turn's accuracy, from the scores so far after each."""
    counts = [(0, 0), *((round((each.accuracy or 0) * each.rows), each.rows) for each in totals)]
    return [(hits - h) / (rows - r) for (h, r), (hits, rows) in pairwise(counts)]
