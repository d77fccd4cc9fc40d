"""A recommendation for a numeric target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rillet.errors import OptionError
from rillet.evaluation.result import Result
from rillet.learners.spec import Plan
from rillet.recommendation.margins import is_close
from rillet.recommendation.result import Curve, Point, Ranking, Recommendation
from rillet.recommendation.single import SingleRecommender
from rillet.tasks import BaselineScores
from rillet.tasks.regression import RMSE


@dataclass(frozen=True)
class RegressorPoint(Point):
    used_bytes: int | None
    coverage: float | None
    test_coverage: float | None


class RegressorRecommendation(Recommendation):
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
