"""One learner's way through the segments."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from rillet.catalogue import OwnLearner, learner_spec
from rillet.compat.python_runner import as_runner, seed_of
from rillet.energy import Meter, Spent
from rillet.errors import OptionError, RilletError
from rillet.evaluation.segments.candidates import Candidate
from rillet.evaluation.segments.cutting import Segment
from rillet.evaluation.segments.result import SegmentRun, SegmentScore, summarised
from rillet.rows.batch import Batch
from rillet.running.runner import Outcome, Runner, Step
from rillet.streams.reader import Reader
from rillet.tasks.classification.labels import LabelIndex
from rillet.tasks.classification.scores import losses, mean_recall

_LONGEST_REASON = 300


class Score(NamedTuple):
    balanced_accuracy: float
    log_loss: float | None


@dataclass(frozen=True)
class Earlier:
    """The test rows of some earlier segments, end to end."""

    rows: Batch
    numbers: Sequence[int]
    lengths: Sequence[int]


class CandidateRun:
    """Whatever goes wrong in a learner ends its run alone, with an ``error``."""

    def __init__(
        self, candidate: Candidate, reader: Reader, segment_rows: int, watts: float
    ) -> None:
        self.error: str | None = None
        self.plan, self._model = candidate.plan, candidate.model
        self._reader, self._segment_rows = reader, segment_rows
        self._spec = (
            None if self._model is not None else learner_spec(self.plan.learner, by_segments=True)
        )
        self._scores: list[SegmentScore] = []
        self._spent: list[Spent] = []
        self._runner: Runner | None = None
        with self._failing_alone("", but=OptionError):
            self._runner = self._start()
        device = self.plan.options.get("device") or getattr(self._model, "device", "cpu")
        self._meter = Meter(watts, "cpu" if self.error else str(device))

    def feed(self, segment: Segment, earlier: Earlier | None, labels: LabelIndex) -> None:
        def scores(batch: Batch, lengths: Sequence[int] = ()) -> list[Score]:
            assert runner is not None
            return _scores(runner.run(Step(batch, None)), batch, labels, lengths)

        if self.error or (runner := self._runner) is None:
            return
        with self._failing_alone(f"segment {segment.number}: "):
            before = scores(segment.whole)[0] if self._scores else None
            self._meter.spent = Spent()
            with self._meter.running():
                if isinstance(self._spec, OwnLearner) and self._spec.is_retrained:
                    self._runner = runner = self._start()
                runner.train(segment.train)
                outcome = runner.run(Step(segment.test, None))
            status = runner.status()
            own = _scores(outcome, segment.test, labels, ())[0]
            score = SegmentScore(
                segment=segment.number,
                rows=len(segment.whole),
                **own._asdict(),
                seconds=self._meter.spent.seconds,
                before_balanced_accuracy=before and before.balanced_accuracy,
                before_log_loss=before and before.log_loss,
                risk=None if self._scores else own.log_loss,
                used_bytes=status.usage.used_bytes if status.size_method else None,
            )
            if earlier:
                score = self._looking_back(score, earlier, scores(earlier.rows, earlier.lengths))
            self._spent.append(self._meter.spent)
            self._scores.append(score)

    def doubt(self, segments: int) -> str | None:
        return self._meter.doubt(sum(self._spent[:segments], Spent()))

    def result(self, segments: int, doubt: str | None) -> SegmentRun:
        """Over the first ``segments``, which every live run has finished."""
        spent = self._spent[:segments]
        total = sum(spent, Spent())
        run = SegmentRun(
            learner=self.plan.learner,
            options=self._spec.settings(self.plan.options) if self._spec else {},
            seed=self.plan.seed if self._spec else seed_of(self._model),
            budget_bytes=self.plan.budget_bytes,
            error=self.error,
            seconds=total.seconds,
            energy=self._meter.energy(total, doubt) if spent else None,
            segments=tuple(
                replace(score, joules=self._meter.energy(cost, doubt)["joules"])
                for score, cost in zip(self._scores, spent, strict=False)
            ),
        )
        if self._runner:
            status = self._runner.status()
            usage, options = status.usage, status.options or run.options
            peak = usage.peak_bytes or None
            run = replace(run, options=options, budget_bytes=usage.budget_bytes, peak_bytes=peak)
        return summarised(run) if spent and not self.error else run

    def _start(self) -> Runner:
        plan, task, front_end = self.plan, self._reader.task, self._reader.schema.front_end
        if self._spec is None:
            assert self._model is not None
            return as_runner(self._model, task, front_end=front_end)
        if plan.budget_bytes is None and "segment_rows" in self._spec.option_names():
            plan = replace(plan, options={"segment_rows": self._segment_rows} | plan.options)
        model = self._spec.build(plan, self._reader)
        return as_runner(model, task, plan.budget_bytes, front_end=front_end)

    def _looking_back(
        self, score: SegmentScore, earlier: Earlier, now: list[Score]
    ) -> SegmentScore:
        then = fmean(self._scores[number - 1].balanced_accuracy for number in earlier.numbers)
        accuracy = fmean(each.balanced_accuracy for each in now)
        known = [each.log_loss for each in now if each.log_loss is not None]
        risk = None
        if known and score.log_loss is not None:
            risk = score.log_loss + fmean(known) * len(self._scores)
        return replace(
            score, earlier_balanced_accuracy=accuracy, forgetting=then - accuracy, risk=risk
        )

    @contextmanager
    def _failing_alone(self, place: str, but: type[Exception] | tuple[()] = ()) -> Iterator[None]:
        try:
            yield
        except but:
            raise
        except RilletError as error:
            self.error = f"{place}{error}"
        except Exception as error:
            reason = " ".join(str(error).split())[:_LONGEST_REASON]
            self.error = f"{place}{type(error).__name__}: {reason}"


def _scores(
    outcome: Outcome, batch: Batch, labels: LabelIndex, lengths: Sequence[int]
) -> list[Score]:
    """For each stretch of these lengths, or for the whole batch."""
    truths = labels.truths(batch.targets)
    correct = labels.predictions(outcome.predictions) == truths
    is_answered = outcome.predictions.known
    has_probabilities = not np.isnan(outcome.truth_probability[is_answered]).any()
    found = []
    for rows in np.split(np.arange(len(batch)), np.cumsum(lengths[:-1], dtype=np.intp)):
        balanced = mean_recall(np.bincount(truths[rows], correct[rows]), np.bincount(truths[rows]))
        answered = losses(outcome.truth_probability[rows[is_answered[rows]]]).tolist()
        found.append(Score(balanced, fmean(answered) if has_probabilities and answered else None))
    return found
