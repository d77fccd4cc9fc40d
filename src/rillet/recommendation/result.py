"""What a recommendation found."""

from dataclasses import asdict, dataclass, field
from typing import Any

from rillet.errors import BudgetError
from rillet.evaluation.result import Result, StreamSummary
from rillet.learners.spec import Plan
from rillet.tasks import BaselineScores, Metric

CLOSE_ENOUGH = 0.01
_CLOSE_BALANCE = 0.05
_ROUNDING = 1e-12

_LEADER_KEYS = (
    *("options", "seed", "accuracy", "balanced_accuracy", "kappa", "kappa_temporal", "log_loss"),
    *("macro_f1", "roc_auc", "pr_auc", "positive_class", "auc_error", "per_class", "confusion"),
    *("peak_bytes", "final_bytes", "rows_refused", "rows_per_second"),
)


@dataclass(frozen=True)
class Placing:
    """The row at which an entry left the race, and its scores in its last round."""

    plan: Plan
    last_row: int
    score: float | None
    accuracy: float

    def to_dict(self) -> dict[str, Any]:
        scores = {"score": self.score, "accuracy": self.accuracy}
        return _names(self.plan) | {"last_row": self.last_row} | scores


@dataclass(frozen=True)
class Leader:
    """An entry's result on the rows after the race."""

    plan: Plan
    result: Result

    def to_dict(self, metric: Metric) -> dict[str, Any]:
        found = self.result.to_dict() | {"score": metric.of(self.result)}
        return _names(self.plan) | {key: found[key] for key in ("score", *_LEADER_KEYS)}


@dataclass(frozen=True)
class Point:
    budget_bytes: int
    score: float
    accuracy: float
    balanced_accuracy: float
    rows_refused: int
    holds_all_classes: bool


@dataclass(frozen=True)
class Curve:
    """The winner's scores over the same rows at each budget that it fits, from the smallest."""

    first_row: int
    last_row: int
    points: tuple[Point, ...]
    metric: Metric

    @property
    def best(self) -> Point:
        return max(self._whole_points(), key=lambda point: self.metric.merit(point.score))

    @property
    def smallest(self) -> Point:
        """The first within a point of the best."""
        best, most = self.best.score, CLOSE_ENOUGH + _ROUNDING  # Exactly a point is within it.
        return next(e for e in self._whole_points() if self.metric.lead(best, e.score) <= most)

    @property
    def smallest_for_rare_classes(self) -> Point:
        """The first from `smallest` on whose balanced accuracy is near that of the best."""
        least = self.best.balanced_accuracy - _CLOSE_BALANCE
        larger = self.points[self.points.index(self.smallest) :]
        return next(point for point in larger if point.balanced_accuracy >= least)

    def to_dict(self) -> dict[str, Any]:
        points = list(map(asdict, self.points))
        return {"first_row": self.first_row, "last_row": self.last_row, "points": points}

    def _whole_points(self) -> list[Point]:
        return [point for point in self.points if point.holds_all_classes]


@dataclass(kw_only=True)
class Recommendation:
    """It is filled in stage by stage, so an interrupted one has what was found by then.

    Attributes
    ----------
    stream
        Its scores and rows are those after the race, on which the leaders are compared.
    metric
        What every ``score`` is, and what every comparison goes by.
    whole_stream
        Whether those rows reach the stream's end.
    unfit
        Why each learner that took no part does not fit.
    leaders
        The winner comes first.
    within_noise
        An entry that led the race, but by too little to beat the default learner.
    outgrown
        Why the winner cannot hold the classes that came after the race. There is then no curve.
    """

    stream: StreamSummary
    budget_bytes: int
    metric: Metric
    complete: bool = False
    race_rows: int = 0
    whole_stream: bool = False
    unfit: dict[str, BudgetError] = field(default_factory=dict)
    placings: list[Placing] = field(default_factory=list)
    within_noise: Placing | None = None
    leaders: list[Leader] = field(default_factory=list)
    baseline_scores: BaselineScores = field(default_factory=dict)
    outgrown: str | None = None
    curve: Curve | None = None

    @property
    def score(self) -> float | None:
        """The winner's."""
        return self.metric.of(self.leaders[0].result) if self.leaders else None

    @property
    def baselines(self) -> dict[str, float | None]:
        """In the metric. There is none where the winner has none."""
        return {
            name: None if self.score is None else scores.get(self.metric.name)
            for name, scores in self.baseline_scores.items()
        }

    @property
    def beaten_by(self) -> list[str]:
        """The baselines that score better than the winner."""
        return [
            name
            for name, score in self.baselines.items()
            if self.metric.lead(score, self.score) > _ROUNDING
        ]

    @property
    def overtaken_by(self) -> Leader | None:
        """The best leader, if it beats the winner by over a point."""

        def lead(leader: Leader) -> float:
            return self.metric.lead(self.metric.of(leader.result), self.score)

        return max((e for e in self.leaders if lead(e) > CLOSE_ENOUGH), key=lead, default=None)

    def to_dict(self) -> dict[str, Any]:
        stream = self.stream.to_dict() | {"first_row": self.race_rows + 1}
        del stream["drifts"]
        return {
            "complete": self.complete,
            "budget_bytes": self.budget_bytes,
            "metric": self.metric.name,
            "winner": self.leaders[0].to_dict(self.metric) if self.leaders else None,
            "baselines": self.baselines,
            "beaten_by": self.beaten_by,
            "overtaken_by": self.overtaken_by and self.overtaken_by.to_dict(self.metric),
            "outgrown": self.outgrown,
            "smallest_budget_bytes": self.curve and self.curve.smallest.budget_bytes,
            "stream": stream | {"to_the_end": self.whole_stream},
            "leaders": [leader.to_dict(self.metric) for leader in self.leaders],
            "curve": self.curve and self.curve.to_dict(),
            "race": {
                "rows": self.race_rows,
                "within_noise": self.within_noise and self.within_noise.to_dict(),
                "placings": [placing.to_dict() for placing in self.placings],
                "unfit": [{"learner": name, "error": str(why)} for name, why in self.unfit.items()],
            },
        }


def _names(plan: Plan) -> dict[str, Any]:
    return {"learner": plan.learner, "settings": dict(plan.options)}
