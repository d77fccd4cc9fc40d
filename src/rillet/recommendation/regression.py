"""A recommendation for a numeric target."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rillet.errors import OptionError
from rillet.evaluation.held_out import Split
from rillet.evaluation.result import Result
from rillet.learners.spec import Plan
from rillet.model.model import runner_of
from rillet.recommendation.candidates import model_of
from rillet.recommendation.margins import is_close
from rillet.recommendation.result import Curve, Point, Ranking, Recommendation
from rillet.recommendation.sample import Sample
from rillet.recommendation.single import SingleRecommender
from rillet.recommendation.stages import curve_plans
from rillet.running.runner import Runner, Step
from rillet.tasks import BaselineScores
from rillet.tasks.regression import RMSE
from rillet.tasks.regression.scores import predicted
from rillet.tasks.regression.sums import FEWEST_TO_DOMINATE, Floats, dominates

# More are a part of the stream, and no mishap.
_MOST_LEFT_OUT = 10
# Any model is far off on its first rows.
_FIRST_ROWS = 20
# Enough to tell which rows are far off, and quick.
_SCREENING_BYTES = 8 * 1024


class LeftOut(NamedTuple):
    """A row that would have decided the ranking. It counts from 1."""

    stream: str
    row: int
    target: float


@dataclass(frozen=True)
class RegressorPoint(Point):
    used_bytes: int | None
    coverage: float | None
    test_coverage: float | None


@dataclass(kw_only=True)
class RegressorRecommendation(Recommendation):
    left_out: list[LeftOut] = field(default_factory=list)

    @property
    def works_without_labels(self) -> bool:
        return self._beats_the_mean(self.leaders[0].test.rmse, self.final.test_baselines)

    @property
    def works_with_labels(self) -> bool:
        return self._beats_the_mean(self.leaders[0].result.rmse, self.final.baselines)

    @staticmethod
    def _beats_the_mean(rmse: float | None, baselines: BaselineScores) -> bool:
        return not is_close(RMSE, rmse, baselines["mean"].get(RMSE.name))


class RegressorRecommender(SingleRecommender):
    _found_class = RegressorRecommendation
    found: RegressorRecommendation

    def _samples(self, split: Split) -> tuple[Sample, Sample | None]:
        """Without the rows beside whose errors those of all others would not count."""
        sample, test = super()._samples(split)
        schema, self.found.left_out = sample.reader.schema, []
        if plans := curve_plans(self._plans[0], schema):
            small = [each for each in plans if (each.budget_bytes or 0) <= _SCREENING_BYTES]
            runner = runner_of(model_of(small[-1] if small else plans[0], schema))
            self._screen(sample, runner, learns=True)
            if test:
                self._screen(test, runner, learns=False)
        return sample, test

    def _screen(self, sample: Sample, runner: Runner, *, learns: bool) -> None:
        # The targets by themselves come first, since one that is learned early misleads a model.
        self._leave_out(sample, sample.rows.targets.values - np.median(sample.rows.targets.values))
        rows = sample.rows
        errors = predicted(runner.run(Step(rows, rows if learns else None))) - rows.targets.values
        errors[: _FIRST_ROWS * learns] = 0
        self._leave_out(sample, np.nan_to_num(errors))

    def _leave_out(self, sample: Sample, errors: Floats) -> None:
        name, rows, found = sample.reader.name, sample.rows, _dominant(errors)
        self.found.left_out += [
            LeftOut(name, int(rows.positions[at]) + 1, float(rows.targets.values[at]))
            for at in found
        ]
        if len(found):
            sample.leave_out(found)

    def _compare(self, plans: Sequence[Plan]) -> None:
        final, found = self._trial(plans), self.found
        points = (
            RegressorPoint(
                **vars(found.ranking.standing(run)),
                budget_bytes=run.budget_bytes or 0,
                used_bytes=run.peak_bytes,
                coverage=run.coverage,
                test_coverage=run.test.coverage if run.test else None,
            )
            for run in final.runs
        )
        found.curve = Curve(final.stream.rows, tuple(points), found.metric, final.task)
        stream = replace(final.stream, unlabelled_rows=self._trials.sample.tally.unlabelled_rows)
        found.final = replace(final, stream=stream)

    def _ranking_for(self, result: Result) -> Ranking:
        metric = self._ranking.metric
        if self._ranking.of(result) is None:
            raise OptionError(
                f"--metric {metric.name} needs {metric.needs}, among both the learned and the "
                f"held-out rows of {result.stream.name}. Check --target, or leave --metric out."
            )
        return self._ranking


def _dominant(errors: Floats) -> NDArray[np.intp]:
    """The few rows, if any, of which each dominates all the rest."""
    order = np.argsort(np.abs(errors))
    squares = np.square(errors[order])
    first = len(errors) - min(_MOST_LEFT_OUT, len(errors) // FEWEST_TO_DOMINATE)
    gaps = np.flatnonzero(dominates(squares[first:], squares.cumsum()[first - 1 : -1]))
    return np.sort(order[first + gaps[0] :]) if len(gaps) else gaps
