"""A rillet model as a River estimator."""

import warnings
from collections.abc import Callable, Hashable, Mapping
from itertools import starmap
from typing import Any, ClassVar, Self, TypeVar

from rillet import checks
from rillet.budget import DEFAULT_BUDGET, Budget, OnFull
from rillet.compat import _SPARE_FEATURES
from rillet.compat.settings import LearnerClass, build_like, settings_of
from rillet.errors import BudgetError, RilletWarning, StreamError, require
from rillet.learners.anomaly import AnomalyDetector
from rillet.learners.braid import Braid
from rillet.learners.regressor import BraidRegressor
from rillet.limits import MAX_FEATURES
from rillet.model.arguments import checked_weight
from rillet.model.classifier import Classifier
from rillet.model.model import Model, runner_of
from rillet.rows.cells import flatten, is_number
from rillet.rows.kinds import feature_of_value
from rillet.schema import Schema

_base: Any = require("river.base", "river", "as_river")

Row = Mapping[Any, Any]
T = TypeVar("T")


class RilletEstimator(_base.Estimator):  # type: ignore[misc]
    """What `rillet.compat.as_river` returns. Its parameters are those of the learner.

    Attributes
    ----------
    model
        The rillet model, to save, export or measure.
    """

    _usual_learner: ClassVar[LearnerClass]

    def __init__(
        self,
        learner: LearnerClass | None = None,
        *,
        budget: Budget = DEFAULT_BUDGET,
        on_full: OnFull = "adapt",
        seed: int = 1,
        schema: Schema | None = None,
        spare_features: int = _SPARE_FEATURES,
        **options: Any,
    ) -> None:
        self.learner = self._usual_learner if learner is None else learner
        self.on_full = on_full
        self.seed = seed
        self.schema = schema
        self.spare_features = checks.whole("spare_features", spare_features, 0, MAX_FEATURES)
        self.options = options
        common = {"budget": budget, "on_full": on_full, "seed": seed, "schema": schema}
        self.model = build_like(self._usual_learner, self.learner, common | options)
        self._has_warned = False

    @classmethod
    def _around(cls, model: Model, spare_features: int) -> Self:
        estimator = cls(type(model), spare_features=spare_features, **settings_of(model))
        estimator.model = model
        return estimator

    def __sizeof__(self) -> int:
        # River measures memory by walking Python objects, which would miss the C buffer.
        return object.__sizeof__(self) + self.model.resource_usage().used_bytes

    @property
    def budget(self) -> Budget:
        """The model's, in bytes. Setting it calls ``set_budget``."""
        return runner_of(self.model).budget

    @budget.setter
    def budget(self, budget: Budget) -> None:
        self.model.set_budget(budget)

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"budget"}

    def _learn(self, method: Callable[..., None], x: Row, *y: Hashable, weight: float) -> None:
        if self.model.schema is None:
            if checked_weight(weight) == 0:
                return
            self._fix_features(x)
        self._call(method, x, *y, stacklevel=4, weight=weight)

    def _fix_features(self, x: Row) -> None:
        if not isinstance(x, Mapping):
            raise StreamError(f"A River row must be a dict, not {type(x).__name__}.")
        # Sorted, so that the order of the keys makes no difference.
        features = sorted(starmap(feature_of_value, flatten(x).items()), key=lambda each: each.name)
        schema = Schema(features, spare_features=self.spare_features, other_keys=True)
        try:
            runner_of(self.model).adopt(schema)
        except BudgetError as error:
            if not self.spare_features:
                raise
            hint = (
                f"{self.spare_features} of the features are room for later keys. A lower "
                "spare_features needs fewer bytes."
            )
            raise BudgetError(f"{error} {hint}", error.required_bytes) from None

    def _call(
        self, method: Callable[..., T], x: Row, *rest: Any, stacklevel: int = 3, **named: Any
    ) -> T:
        """Spare slots take only numbers, and a new key with text must not stop the stream."""
        try:
            return method(x, *rest, **named)
        except StreamError:
            if not (late := self._late_text(x)):
                raise
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"{late[0][:80]!r} came after the first row and is not a number, so it and any "
                "other such values are ignored. List it as nominal in the model's schema.",
                RilletWarning,
                stacklevel=stacklevel,
            )
        kept = {name: each for name, each in flatten(x).items() if name not in late}
        return method(kept, *rest, **named)

    def _late_text(self, x: Row) -> list[str]:
        if self.model.schema is None or not isinstance(x, Mapping):
            return []
        fixed = {feature.name for feature in self.model.schema.features}
        return [key for key, each in flatten(x).items() if key not in fixed and not is_number(each)]


class RilletClassifier(RilletEstimator, _base.Classifier):  # type: ignore[misc]
    """A rillet classifier in River."""

    _usual_learner = Braid
    model: Classifier

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: Row, y: Hashable, w: float = 1.0) -> None:
        """Learn one row, with the weight ``w``."""
        self._learn(self.model.learn_one, x, y, weight=w)

    def predict_one(self, x: Row, **_: Any) -> Any:
        """The label; None if nothing has been learned."""
        return self._call(self.model.predict_one, x)

    def predict_proba_one(self, x: Row, **_: Any) -> dict[Any, float]:
        """Each class's probability; empty if nothing has been learned."""
        return self._call(self.model.predict_proba_one, x)


class RilletRegressor(RilletEstimator, _base.Regressor):  # type: ignore[misc]
    """A rillet regressor in River."""

    _usual_learner = BraidRegressor
    model: BraidRegressor

    def learn_one(self, x: Row, y: float, w: float = 1.0) -> None:
        """Learn one row, with the weight ``w``."""
        self._learn(self.model.learn_one, x, y, weight=w)

    def predict_one(self, x: Row, with_interval: bool = False, **_: Any) -> Any:
        """The value; 0.0 if nothing has been learned.

        ``with_interval`` gives a `river.conf.Interval` in its place, as River's own conformal
        regressor does. A pipeline passes that argument on.
        """
        if with_interval:
            return require("river.conf", "river", "as_river").Interval(
                *self.predict_interval_one(x)
            )
        return self._call(self.model.predict_one, x)

    def predict_interval_one(self, x: Row) -> tuple[float, float]:
        """The interval around the value, as (low, high)."""
        return self._call(self.model.predict_interval_one, x)


class RilletAnomalyDetector(RilletEstimator, _base.AnomalyDetector):  # type: ignore[misc]
    """A rillet anomaly detector in River."""

    _usual_learner = AnomalyDetector
    model: AnomalyDetector

    def learn_one(self, x: Row, *, w: float = 1.0) -> None:
        """Learn one row, with the weight ``w``."""
        self._learn(self.model.learn_one, x, weight=w)

    def score_one(self, x: Row) -> float:
        """How strange a row is, from 0 to 1."""
        return self._call(self.model.score_one, x)

    def predict_one(self, x: Row) -> bool:
        """Whether a row raises the model's own alarm."""
        return self._call(self.model.predict_one, x)


BY_TASK: dict[str, type[RilletEstimator]] = {
    "classification": RilletClassifier,
    "regression": RilletRegressor,
    "anomaly": RilletAnomalyDetector,
}
