"""A recommendation for anomalies, for which there may be no label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rillet.errors import OptionError, StreamError
from rillet.evaluation.result import Comparison, Result, Scores
from rillet.learners.spec import Plan
from rillet.limits import WARM_UP_ROWS
from rillet.recommendation.agreement import Agreement
from rillet.recommendation.ordered_sample import OrderedSample
from rillet.recommendation.result import Curve, Point, RankBy, Ranking, Recommendation
from rillet.recommendation.sample import Sample
from rillet.recommendation.single import SingleRecommender
from rillet.streams.reader import Reader
from rillet.tasks.anomaly import ANOMALY

# A budget behaves like the largest if it has both of these.
SAME_ALARMS, SAME_SCORES = 0.8, 0.95
# A detector with less is hardly better than chance.
LEAST_ROC_AUC = 0.55

_FEWEST_ROWS = 2 * WARM_UP_ROWS


@dataclass(frozen=True)
class DetectorPoint(Point):
    """The last two are the budget's `Agreement` with the largest."""

    used_bytes: int | None
    alarm_rate: float | None
    test_alarm_rate: float | None
    alarm_agreement: float
    score_agreement: float


@dataclass(frozen=True)
class DetectorCurve(Curve):
    points: tuple[DetectorPoint, ...]

    @property
    def is_scored(self) -> bool:
        """Whether labels say which budget is better. Fewer alarms do not."""
        return self.metric is not ANOMALY.traced_metric

    @property
    def smallest(self) -> Point:
        """Without labels, the first from which on all behave like the largest."""
        if self.is_scored:
            return super().smallest
        unlike = (
            place
            for place, each in enumerate(self.points)
            if each.alarm_agreement < SAME_ALARMS or each.score_agreement < SAME_SCORES
        )
        return self.points[max(unlike, default=-1) + 1]

    @property
    def marks(self) -> dict[str, Point]:
        return super().marks if self.is_scored else {"enough": self.smallest}


class Detection(Recommendation):
    @property
    def works_without_labels(self) -> bool | None:
        """Whether it beats chance on the held-out rows, if their labels can show that."""
        roc_auc = self.leaders[0].test.roc_auc
        return None if roc_auc is None else roc_auc >= LEAST_ROC_AUC


class DetectorRecommender(SingleRecommender):
    _found_class = Detection
    _has_scored_a_window = False

    def _compare(self, plans: Sequence[Plan]) -> None:
        final = self._trial(plans, agreement := Agreement())
        self.found.curve = _curve_of(final, self.found.ranking, agreement)

    def _window_score(self, result: Result) -> float | None:
        """All windows are ranked by the rule that suits the shortest."""
        if result.test is None:
            return None
        if not self._has_scored_a_window:
            self.found.ranking = self._ranking_for(result)
        if self.found.metric is ANOMALY.traced_metric:
            raise OptionError(
                "--window auto chooses the window that finds the anomalies best, so it needs a "
                "--target that marks some. Without one, give a power of two that spans a few of "
                "the signal's cycles."
            )
        self._has_scored_a_window = True
        return self.found.ranking.of(result)

    def _ranking_for(self, result: Result) -> Ranking:
        """What the user left open yields to what the labels allow."""
        asked = self._ranking
        assert result.test is not None
        metrics = [asked.metric, *[ANOMALY.traced_metric] * asked.is_default]
        rules = list(RankBy) if asked.by is RankBy.BOTH else [asked.by]
        for ranking in (replace(asked, metric=e, by=by) for e in metrics for by in rules):
            if ranking.of(result) is not None:
                return ranking
        lacking: Scores = result.test if asked.by is RankBy.HELD_OUT else result
        raise OptionError(
            f"--metric {asked.metric.name} needs {asked.metric.needs}, among the "
            f"{'learned' if lacking is result else 'held-out'} rows of {lacking.stream.name}. "
            "Check --target, or leave --metric out."
        )

    def _sample(self, reader: Reader, *, is_learned: bool = True) -> Sample:
        rows = self._sample_rows(reader)
        return OrderedSample(reader, rows, self._progress, is_learned=is_learned)

    def _check(self, sample: Sample) -> None:
        if sample.stream_rows < _FEWEST_ROWS:
            rows = "windows" if sample.reader.window else "rows"
            raise StreamError(
                f"{sample.reader.name}: a detector warms up on {WARM_UP_ROWS} {rows}, so comparing "
                f"budgets needs at least {_FEWEST_ROWS}, but there are only {sample.stream_rows}. "
                "Give a longer stream."
            )


def _curve_of(final: Comparison, ranking: Ranking, agreement: Agreement) -> DetectorCurve:
    alike = zip(final.runs, agreement.of_alarms(), agreement.of_scores(), strict=True)
    points = (
        DetectorPoint(
            **vars(ranking.standing(run)),
            budget_bytes=run.budget_bytes or 0,
            used_bytes=run.peak_bytes,
            alarm_rate=run.alarm_rate,
            test_alarm_rate=run.test.alarm_rate if run.test else None,
            alarm_agreement=alarms,
            score_agreement=scores,
        )
        for run, alarms, scores in alike
    )
    return DetectorCurve(final.stream.rows, tuple(points), ranking.metric, final.task)
