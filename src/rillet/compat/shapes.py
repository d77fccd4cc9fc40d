"""What another's learner must have, and which task its methods are made for."""

import inspect
from contextlib import suppress
from typing import Any, Protocol, runtime_checkable

from rillet.budget import Budget, ResourceUsage
from rillet.model.model import Model, task_of_class
from rillet.tasks import Task
from rillet.tasks.anomaly import ANOMALY
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.regression import REGRESSION

METHODS = "predict_one(x) and learn_one(x, y), or for anomalies score_one(x) and learn_one(x)"
_WEIGHT_KEYWORDS = ("weight", "w", "sample_weight")


@runtime_checkable
class Learner(Protocol):
    """Anything that predicts and learns one dict of raw values at a time."""

    def predict_one(self, x: Any, /) -> Any: ...

    def learn_one(self, x: Any, y: Any, /) -> Any: ...


@runtime_checkable
class Detector(Protocol):
    """Anything that scores and learns one dict at a time. A higher score is stranger."""

    def score_one(self, x: Any, /) -> Any: ...

    def learn_one(self, x: Any, /) -> Any: ...


@runtime_checkable
class Budgeted(Protocol):
    """A learner that accepts, reports and enforces a budget."""

    def set_budget(self, budget: Budget, /) -> None: ...

    def enforce_budget(self) -> None: ...

    def resource_usage(self) -> ResourceUsage: ...


def tasks_of(learner: Any) -> list[Task]:
    """Those that an object or a class has the methods for, the likeliest first."""
    if issubclass(kind := learner if isinstance(learner, type) else type(learner), Model):
        return [task_of_class(kind)]
    learner = last_step(learner)
    if not hasattr(learner, "learn_one"):
        return []
    takes_target, needs_target = _use_of_target(learner)
    detects = hasattr(learner, "score_one") and not needs_target
    predicts = hasattr(learner, "predict_one") and (takes_target or not detects)
    return [ANOMALY] * detects + _predicted_tasks(learner) * predicts


def last_step(learner: Any) -> Any:
    """A River pipeline has the methods of every task, and only its last step tells which work."""
    while _is_rivers(learner, "Pipeline") and getattr(learner, "steps", None):
        learner = list(learner.steps.values())[-1]
    return learner


def is_filter(learner: Any) -> bool:
    """Whether it ends in one of River's anomaly filters, which tell an alarm from a score."""
    return _is_rivers(last_step(learner), "AnomalyFilter")


def has_own_alarm(detector: Any) -> bool:
    return is_filter(detector) or hasattr(last_step(detector), "predict_one")


def weight_keyword(learner: Any) -> str | None:
    with suppress(ValueError):  # A compiled method may have no signature.
        parameters = inspect.signature(learner.learn_one).parameters
        return next((name for name in _WEIGHT_KEYWORDS if name in parameters), None)
    return None


def _predicted_tasks(learner: Any) -> list[Task]:
    """A classifier and a regressor have the same methods, so few can be told apart."""
    if hasattr(learner, "predict_interval_one") or _is_rivers(learner, "Regressor"):
        return [REGRESSION]
    return [CLASSIFICATION] if _is_rivers(learner, "Classifier") else [CLASSIFICATION, REGRESSION]


def _is_rivers(learner: object, name: str) -> bool:
    """Of an object or a class, without importing River."""
    bases = (learner if isinstance(learner, type) else type(learner)).__mro__
    return any(each.__name__ == name and each.__module__.startswith("river.") for each in bases)


def _use_of_target(learner: Any) -> tuple[bool, bool]:
    """Whether ``learn_one`` takes one, and whether it must have one."""
    if is_filter(learner) and not isinstance(learner, type):
        return (learner._supervised,) * 2
    try:
        parameters = list(inspect.signature(learner.learn_one).parameters.values())
    except (TypeError, ValueError):
        return True, False
    if any(each.kind is each.VAR_POSITIONAL for each in parameters):
        return True, False
    positional = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    after_row = positional[2 if isinstance(learner, type) else 1 :]
    if not after_row or after_row[0].name in _WEIGHT_KEYWORDS:
        return False, False
    return True, after_row[0].default is inspect.Parameter.empty
