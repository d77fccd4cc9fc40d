"""Scoring models on rows that they never learn, after their last label."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from rillet.errors import OptionError
from rillet.evaluation.result import Scores, StreamSummary, summary_of
from rillet.formats import Purpose, ReadOptions
from rillet.running.loop import Loop, Sink
from rillet.running.runner import Outcome, Runner, Step
from rillet.running.schedule import Schedule
from rillet.running.stopping import StopSignals
from rillet.streams.holdout import Holdout
from rillet.streams.reader import Reader
from rillet.streams.spool import repeatable
from rillet.streams.stream import reader_of
from rillet.tasks import Baselines, BaselineScores


@dataclass(frozen=True)
class Split:
    """The rows to learn and any to hold out. ``whole`` is the stream that was given."""

    whole: Reader
    learned: Reader
    held_out: Reader | None = None
    holdout: Holdout | None = None


def split_of(
    reader: Reader, test: Any, seed: int, to_close: ExitStack, stream_seed: int = 1
) -> Split:
    """By the reader's ``holdout_by``, which takes a pass, or with another stream as the test."""
    if reader.columns.holdout_by is not None:
        if test is not None:
            raise OptionError("--test and --holdout-by both choose the held-out rows. Give one.")
        whole = repeatable(reader, to_close)
        holdout = Holdout(whole, seed)
        return Split(whole, holdout.learned, holdout.held_out, holdout)
    if test is None:
        return Split(reader, reader)
    schema = reader.schema
    stored = replace(
        reader.columns, classes=schema.classes or (), spare_features=schema.spare_features
    )
    options = ReadOptions(stored=stored, purpose=Purpose.TEST, task=reader.task)
    return Split(reader, reader, reader_of(test, options, stream_seed))


class HeldOutTest(Sink):
    """Keeps the scores of ``count`` learners. Each may bring another model to each `run`.

    ``positive`` is as for `Task.baselines`.
    """

    def __init__(self, split: Split, count: int, positive: str | None = None) -> None:
        self.rows = 0
        self._reader, self._holdout = split.held_out or split.whole, split.holdout
        task = self._reader.task
        self._baselines = task.baselines(
            self._reader.name, late=False, positive=positive, learns=False
        )
        self._scorers = [task.scorer(self._baselines) for _ in range(count)]

    def run(
        self,
        runners: Sequence[Runner],
        earlier: Baselines,
        rows: Reader,
        *sinks: Sink,
        stop: StopSignals | None = None,
        jobs: int = 1,
    ) -> None:
        """``earlier`` are the baselines of the rows that these models learned."""
        self._baselines.follow(earlier)
        Loop(Schedule(rows.batches(), None), stop, jobs=jobs).run(runners, [self, *sinks])

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        truths = self._baselines.update(Step(step.tested, step.tested))
        for scorer, outcome in zip(self._scorers, outcomes, strict=True):
            scorer.update(truths, outcome)
        self.rows += len(step)

    def summary(self) -> StreamSummary:
        summary = replace(summary_of(self._reader, self._baselines, self.rows), is_learned=False)
        if not self._holdout:
            return summary
        column, values = self._holdout.column, self._holdout.values
        return replace(summary, holdout_by=column, held_out_values=values, unlabelled_rows=0)

    def baselines(self) -> BaselineScores:
        return self._baselines.scores_without_labels()

    def scores(self) -> list[Scores]:
        """Once there is a row."""
        summary = self.summary()
        return [Scores(stream=summary, **scorer.scores()) for scorer in self._scorers]
