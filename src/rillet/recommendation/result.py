"""What a recommendation found."""

from dataclasses import asdict, dataclass, field
from typing import Any

from rillet.errors import BudgetError
from rillet.evaluation.plan import Plan
from rillet.evaluation.result import Result, StreamSummary

CLOSE_ENOUGH = 0.01
_CLOSE_BALANCE = 0.05

_LEADER_KEYS = (
    *("options", "seed", "accuracy", "balanced_accuracy", "kappa", "kappa_temporal", "log_loss"),
    *("peak_bytes", "final_bytes", "rows_refused", "rows_per_second"),
)


@dataclass(frozen=True)
class Placing:
    """The row at which an entry left the race, and its accuracy in its last round."""

    plan: Plan
    last_row: int
    accuracy: float

    def to_dict(self) -> dict[str, Any]:
        return _names(self.plan) | {"last_row": self.last_row, "accuracy": self.accuracy}


@dataclass(frozen=True)
class Leader:
    """An entry's result on the rows after the race."""

    plan: Plan
    result: Result

    def to_dict(self) -> dict[str, Any]:
        return _names(self.plan) | {key: getattr(self.result, key) for key in _LEADER_KEYS}


@dataclass(frozen=True)
class Point:
    budget_bytes: int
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

    @property
    def best(self) -> Point:
        return max(self._whole_points(), key=lambda point: point.accuracy)

    @property
    def smallest(self) -> Point:
        """The first within a point of the best."""
        least = self.best.accuracy - CLOSE_ENOUGH - 1e-12  # Exactly a point is within it.
        return next(point for point in self._whole_points() if point.accuracy >= least)

    @property
    def smallest_for_rare_classes(self) -> Point:
        """The first from `smallest` on whose balanced accuracy is near that of the best."""
        least = self.best.balanced_accuracy - _CLOSE_BALANCE
        larger = self.points[self.points.index(self.smallest) :]
        return next(point for point in larger if point.balanced_accuracy >= least)

    def _whole_points(self) -> list[Point]:
        return [point for point in self.points if point.holds_all_classes]


@dataclass(kw_only=True)
class Recommendation:
    """It is filled in stage by stage, so an interrupted one has what was found by then.

    Attributes
    ----------
    stream
        Its scores and rows are those after the race, on which the leaders are compared.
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
    complete: bool = False
    race_rows: int = 0
    whole_stream: bool = False
    unfit: dict[str, BudgetError] = field(default_factory=dict)
    placings: list[Placing] = field(default_factory=list)
    within_noise: Placing | None = None
    leaders: list[Leader] = field(default_factory=list)
    outgrown: str | None = None
    curve: Curve | None = None

    @property
    def beaten_by(self) -> list[str]:
        """The baselines that score more than the winner."""
        if not self.leaders:
            return []
        stream, accuracy = self.stream, self.leaders[0].result.accuracy or 0
        baselines = {"majority": stream.majority_accuracy, "no-change": stream.no_change_accuracy}
        return [name for name, score in baselines.items() if (score or 0) > accuracy]

    @property
    def overtaken_by(self) -> Leader | None:
        """The best leader, if it beats the winner by over a point."""
        best = max(self.leaders, key=lambda leader: leader.result.accuracy or 0, default=None)
        if best is None:
            return None
        lead = (best.result.accuracy or 0) - (self.leaders[0].result.accuracy or 0)
        return best if lead > CLOSE_ENOUGH else None

    def to_dict(self) -> dict[str, Any]:
        stream = self.stream.to_dict() | {"first_row": self.race_rows + 1}
        del stream["drifts"]
        return {
            "complete": self.complete,
            "budget_bytes": self.budget_bytes,
            "winner": self.leaders[0].to_dict() if self.leaders else None,
            "beaten_by": self.beaten_by,
            "overtaken_by": self.overtaken_by and self.overtaken_by.to_dict(),
            "outgrown": self.outgrown,
            "smallest_budget_bytes": self.curve and self.curve.smallest.budget_bytes,
            "stream": stream | {"to_the_end": self.whole_stream},
            "leaders": [leader.to_dict() for leader in self.leaders],
            "curve": self.curve and asdict(self.curve),
            "race": {
                "rows": self.race_rows,
                "within_noise": self.within_noise and self.within_noise.to_dict(),
                "placings": [placing.to_dict() for placing in self.placings],
                "unfit": [{"learner": name, "error": str(why)} for name, why in self.unfit.items()],
            },
        }


def _names(plan: Plan) -> dict[str, Any]:
    return {"learner": plan.learner, "settings": dict(plan.options)}
