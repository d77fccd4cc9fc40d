"""What a recommendation found."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.errors import BudgetError
from rillet.evaluation.result import Comparison, Result, Scores, StreamSummary, loss_of
from rillet.front_end import FrontEnd, front_end_facts
from rillet.learners.spec import Plan
from rillet.recommendation.chain import Chain
from rillet.recommendation.margins import CLOSE_ENOUGH, ROUNDING, is_close
from rillet.recommendation.windows import WindowChoice
from rillet.tasks import Metric, Task
from rillet.tasks.classification import ACCURACY, CLASSIFICATION, METRICS
from rillet.tasks.classification.retention import Loss, forgotten_classes, recalls
from rillet.tasks.registry import of_task

# A smaller budget that trails by more than this in balanced accuracy neglects a class.
_CLOSE_BALANCE = 0.05
# Of the score while learning, where labels come in long runs.
_LEAST_WEIGHT = 0.01
_SLIGHT_KAPPA, _CLEAR_RECOVERY = 0.1, 0.2

_LEADER_KEYS = (
    *("options", "seed", "accuracy", "balanced_accuracy", "kappa", "kappa_temporal", "log_loss"),
    *("macro_f1", "roc_auc", "pr_auc", "positive_class", "auc_error", "per_class", "confusion"),
    *("recall", "false_alarm_rate", "alarm_rate", "alarms"),
    *("rmse", "mae", "r2", "coverage", "interval_width", "diverged_rows"),
    *("retained_rmse", "retained_r2", "retained_coverage"),
    *("unanswered_rows", "test", "retained_accuracy", "forgotten_classes"),
    *("peak_bytes", "final_bytes", "rows_refused", "rows_per_second"),
)


class RankBy(StrEnum):
    BOTH = "both"
    LEARNING = "learning"
    HELD_OUT = "held-out"


@dataclass(frozen=True)
class Standing:
    """The first three follow the ranking's rule. The others are the metric's two scores."""

    score: float
    accuracy: float
    balanced_accuracy: float
    learning_score: float | None
    test_score: float | None


@dataclass(frozen=True)
class Ranking:
    """By a metric while learning, on the held-out rows, or as a weighted mean of both.

    The metric ``is_default`` if the user named none.
    """

    metric: Metric
    by: RankBy = RankBy.BOTH
    is_default: bool = False

    def learning_weight(self, stream: StreamSummary) -> float:
        """A half, but less as far as repeating the last label explains a score while learning.

        On rows that are sorted by class, a model that knows nothing else would win by it.
        """
        if self.by is not RankBy.BOTH:
            return float(self.by is RankBy.LEARNING)
        errors = 1 - (stream.majority_accuracy or 0)
        left = (1 - (stream.no_change_accuracy or 0)) / errors if errors else 1
        return max(round(min(left, 1) / 2, 2), _LEAST_WEIGHT)

    def combined(
        self, stream: StreamSummary, learning: float | None, held_out: float | None
    ) -> float | None:
        if (weight := self.learning_weight(stream)) in (0, 1):
            return learning if weight else held_out
        if learning is None or held_out is None:
            return None
        return weight * learning + (1 - weight) * held_out

    def of(self, result: Result, metric: Metric | None = None) -> float | None:
        metric = metric or self.metric
        held_out = metric.of(result.test) if result.test else None
        return self.combined(result.stream, metric.of(result), held_out)

    def standing(self, result: Result) -> Standing:
        """For a result that has a score."""
        score, metric = self.of(result), self.metric
        assert score is not None
        return Standing(
            score,
            self.of(result, ACCURACY) or 0.0,
            self.of(result, METRICS["balanced_accuracy"]) or 0.0,
            metric.of(result),
            metric.of(result.test) if result.test else None,
        )


@dataclass(frozen=True)
class Placing:
    """An entry's last round, how many rows it learned there, and how it stood."""

    plan: Plan
    round: int
    last_row: int
    standing: Standing

    def to_dict(self) -> dict[str, Any]:
        place = {"round": self.round, "last_row": self.last_row}
        return _names(self.plan) | place | asdict(self.standing)


@dataclass(frozen=True)
class Leader:
    """An entry in the last round, with its accuracy on each stretch that was held out in turn."""

    plan: Plan
    result: Result
    stretches: list[float]

    @property
    def test(self) -> Scores:
        assert self.result.test is not None
        return self.result.test

    def to_dict(self, ranking: Ranking) -> dict[str, Any]:
        found = self.result.to_dict()
        scores = {"score": ranking.metric.of(self.result), "ranked_score": ranking.of(self.result)}
        found["test"] = {"score": ranking.metric.of(self.test)} | found["test"]
        kept = {key: found[key] for key in _LEADER_KEYS if key in found}
        kept |= {"stretch_accuracies": self.stretches} if ACCURACY.name in found else {}
        return _names(self.plan) | scores | kept


@dataclass(frozen=True)
class Point(Standing):
    budget_bytes: int
    rows_refused: int = field(default=0, kw_only=True)
    holds_all_classes: bool = field(default=True, kw_only=True)


@dataclass(frozen=True)
class Curve:
    """The winner's scores over the same rows at each budget that it fits, from the smallest."""

    rows: int
    points: tuple[Point, ...]
    metric: Metric
    task: Task = CLASSIFICATION

    @property
    def marks(self) -> dict[str, Point]:
        return {"enough": self.smallest, "best": self.best}

    @property
    def best(self) -> Point:
        return max(self._whole_points(), key=lambda point: self.metric.merit(point.score))

    @property
    def smallest(self) -> Point:
        """The first that is close to the best."""
        best = self.best.score
        return next(e for e in self._whole_points() if is_close(self.metric, best, e.score))

    @property
    def smallest_for_rare_classes(self) -> Point:
        """The first from `smallest` on whose balanced accuracy is near that of the best."""
        least = self.best.balanced_accuracy - _CLOSE_BALANCE
        larger = self.points[self.points.index(self.smallest) :]
        return next(point for point in larger if point.balanced_accuracy >= least)

    def to_dict(self) -> dict[str, Any]:
        points = [of_task(self.task, asdict(each)) for each in self.points]
        for point in points if self.task is not CLASSIFICATION else ():
            del point["rows_refused"], point["holds_all_classes"]
        return {"first_row": 1, "last_row": self.rows, "points": points}

    def _whole_points(self) -> list[Point]:
        return [point for point in self.points if point.holds_all_classes]


@dataclass(kw_only=True)
class Recommendation:
    """It is filled in stage by stage, so an interrupted one has what was found by then.

    Attributes
    ----------
    final
        The last round, whose rows come from the ``stream_rows`` that could be learned.
    whole_stream, is_cut
        Whether the stream was read as far as was asked, and whether a limit ended it.
    drifts
        Whether its latest stretches were held out, because later rows contradict earlier ones.
    has_test, test_stream_rows
        Whether the user chose the held-out rows and, if there was no race, how many there are.
    unfit
        Why each learner that took no part does not fit.
    leaders
        The winner comes first.
    within_noise
        An entry that led the race, but by too little to beat the default learner.
    grouping_feature
        One that looks as if rows should be held out by it.
    outgrown
        Why the winner cannot hold the classes of the held-out rows too. There is then no curve.
    saved
        The winner's result on the rows of the model that is saved.
    front_end, windows, chain, examples
        For a signal: its front end, any choice of window, the cost on a board, and a window of
        each class's samples.
    """

    final: Comparison
    budget_bytes: int
    ranking: Ranking
    complete: bool = False
    stream_rows: int = 0
    whole_stream: bool = False
    is_cut: bool = False
    drifts: bool = False
    has_test: bool = False
    test_stream_rows: int = 0
    unfit: dict[str, BudgetError] = field(default_factory=dict)
    placings: list[Placing] = field(default_factory=list)
    within_noise: Placing | None = None
    leaders: list[Leader] = field(default_factory=list)
    grouping_feature: str | None = None
    outgrown: str | None = None
    curve: Curve | None = None
    saved: Comparison | None = None
    front_end: FrontEnd | None = None
    windows: WindowChoice | None = None
    chain: Chain | None = None
    examples: dict[Hashable, NDArray[np.float64]] = field(default_factory=dict)

    @property
    def stream(self) -> StreamSummary:
        return self.final.stream

    @property
    def metric(self) -> Metric:
        return self.ranking.metric

    @property
    def score(self) -> float | None:
        """The winner's, while learning."""
        return self.metric.of(self.leaders[0].result) if self.leaders else None

    @property
    def baselines(self) -> dict[str, float | None]:
        """In the metric, while learning. There is none where the winner has none."""
        return {
            name: None if self.score is None else scores.get(self.metric.name)
            for name, scores in self.final.baselines.items()
        }

    @property
    def beaten_by(self) -> list[str]:
        """The baselines that score better than the winner while it learns."""
        return [
            name
            for name, score in self.baselines.items()
            if self.metric.lead(score, self.score) > ROUNDING * (not self.metric.has_unit)
        ]

    @property
    def overtaken_by(self) -> Leader | None:
        """The best leader, if it beats the winner by over a point, though within noise."""

        def lead(leader: Leader) -> float:
            return self.metric.lead(*(self.ranking.of(e.result) for e in (leader, self.leaders[0])))

        return max((e for e in self.leaders if lead(e) > CLOSE_ENOUGH), key=lead, default=None)

    @property
    def loss(self) -> Loss:
        """What the winner loses when its labels stop, on the held-out rows."""
        result, test = self.leaders[0].result, self.leaders[0].test
        before, in_runs = recalls(result.per_class), self.stream.labels_in_runs
        forgotten = forgotten_classes(before, test.per_class, in_runs=in_runs)
        return Loss.of(result.balanced_accuracy, test.balanced_accuracy, forgotten, test.per_class)

    @property
    def final_loss(self) -> Loss:
        """What the model that learned the most rows has lost of them."""
        return loss_of(self.saved.runs[0] if self.saved else self.leaders[0].result)

    @property
    def is_blind(self) -> bool:
        """Whether the winner does no better on the held-out rows than the commonest class."""
        test, majority = self.leaders[0].test, self.final.test_baselines["majority"]
        lead = self.metric.lead(self.metric.of(test), majority.get(self.metric.name))
        # A drift among the held-out rows costs it those that come before it has adapted.
        last = self.leaders[0].stretches[-1] if self.drifts else 0
        has_recovered = last - (test.stream.majority_accuracy or 0) > _CLEAR_RECOVERY
        return lead <= CLOSE_ENOUGH and (test.kappa or 0) < _SLIGHT_KAPPA and not has_recovered

    @property
    def has_forgotten(self) -> bool:
        """What it has lost of the stream may be outdated, if other rows say what matters now."""
        return self.final_loss.is_ruinous and not (self.has_test or self.drifts)

    @property
    def works_without_labels(self) -> bool | None:
        return not (self.loss.is_ruinous or self.is_blind or self.has_forgotten)

    def to_dict(self) -> dict[str, Any]:
        stream = self.stream.to_dict() | {"first_row": 1, "drawn_from_rows": self.stream_rows}
        del stream["drifts"]
        test_stream, ranking, task = self.final.test_stream, self.ranking, self.final.task
        return {
            "complete": self.complete,
            "budget_bytes": self.budget_bytes,
            "metric": self.metric.name,
            "rank_by": ranking.by.value,
            "learning_weight": ranking.learning_weight(self.stream) if self.leaders else None,
            "winner": self.leaders[0].to_dict(ranking) if self.leaders else None,
            "works_without_labels": self.works_without_labels if self.leaders else None,
            "drifts": self.drifts,
            "baselines": self.baselines,
            "beaten_by": self.beaten_by,
            "overtaken_by": self.overtaken_by and self.overtaken_by.to_dict(ranking),
            "outgrown": self.outgrown,
            "smallest_budget_bytes": self.curve and self.curve.smallest.budget_bytes,
            "stream": stream | {"to_the_end": self.whole_stream},
            "test_stream": test_stream and test_stream.to_dict(),
            "leaders": [leader.to_dict(ranking) for leader in self.leaders],
            "curve": self.curve and self.curve.to_dict(),
            "front_end": self.front_end and front_end_facts(self.front_end),
            "windows": self.windows and [each.to_dict() for each in self.windows.scores],
            "chain": self.chain and asdict(self.chain),
            "race": {
                "rows": self.stream.rows,
                "within_noise": self.within_noise and self.within_noise.to_dict(),
                "placings": [of_task(task, each.to_dict()) for each in self.placings],
                "unfit": [{"learner": name, "error": str(why)} for name, why in self.unfit.items()],
            },
        }


def _names(plan: Plan) -> dict[str, Any]:
    return {"learner": plan.learner, "settings": dict(plan.options)}
