"""Running steps through a learner that takes one dict at a time."""

import inspect
import math
import warnings
from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from time import perf_counter_ns, process_time_ns
from types import EllipsisType
from typing import Any, Protocol, get_args, runtime_checkable

from rillet.budget import Budget, OnFull, ResourceUsage, parse_budget
from rillet.compat.sizes import OutsideSize, ReportedSize
from rillet.errors import BudgetError, OptionError, RilletWarning
from rillet.front_end import FrontEnd
from rillet.model.model import Model, runner_of
from rillet.rows.batch import Batch
from rillet.rows.cells import canonical
from rillet.rows.table import object_column
from rillet.running.runner import Outcome, Runner, Status, Step, Want
from rillet.tasks import Task
from rillet.tasks.anomaly import ANOMALY
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.registry import check_task, task_named

_MOST_CLOCK_NS = 5_000

_RawRow = tuple[Any, Hashable, float]
_Inputs = Callable[[Batch], Iterator[Any]]


@runtime_checkable
class Learner(Protocol):
    """Anything that predicts and learns one dict of raw values at a time."""

    def predict_one(self, x: Any, /) -> Any: ...

    def learn_one(self, x: Any, y: Any, /) -> Any: ...


@runtime_checkable
class BudgetedLearner(Learner, Protocol):
    """A learner that accepts, reports and enforces a budget."""

    def set_budget(self, budget: Budget, /) -> None: ...

    def enforce_budget(self) -> None: ...

    def resource_usage(self) -> ResourceUsage: ...


AnyLearner = Learner | Model


def as_runner(
    model: AnyLearner | Runner,
    task: Task,
    budget: Budget | EllipsisType = ...,
    on_full: OnFull | EllipsisType = ...,
    front_end: FrontEnd | None = None,
) -> Runner:
    """Apply the budget and the policy; ``...`` keeps the model's own.

    A learner from elsewhere is charged for the stream's ``front_end``, as rillet's own are.
    """
    if isinstance(model, Runner):
        return model
    if isinstance(model, type) or not isinstance(model, Learner | Model):
        raise OptionError(
            f"model={model!r} is not a learner. Pass an object with predict_one and learn_one "
            "methods, such as rillet.HoeffdingTree()."
        )
    own_policy: OnFull = getattr(model, "on_full", "adapt")
    policy = own_policy if on_full is ... else on_full
    if policy not in get_args(OnFull):
        raise OptionError(f"on_full={policy!r} is not a policy. Use 'adapt' or 'freeze'.")

    if isinstance(model, Model):
        if policy != own_policy:
            raise OptionError(
                f"on_full={policy!r} was asked of a model built with on_full={own_policy!r}. "
                f"Build it with {type(model).__name__}(on_full={policy!r})."
            )
        if budget is not ...:
            model.set_budget(budget)
        return runner_of(model)

    if budget is ...:
        budget = model.resource_usage().budget_bytes if isinstance(model, BudgetedLearner) else None
    return PythonRunner(
        model, task, parse_budget(budget), policy, front_end.nbytes if front_end else 0
    )


def task_of(model: object, given: str | None = None) -> Task:
    """Raises OptionError if one of rillet's models is given another."""
    task = None if given is None else task_named(given)
    if isinstance(model, Model):
        check_task(model.name, runner_of(model).task, task)
        return runner_of(model).task
    return task or (ANOMALY if hasattr(model, "score_one") else CLASSIFICATION)


def name_of(model: object) -> str:
    name = getattr(model, "name", None)
    return name if isinstance(name, str) else type(model).__name__


def seed_of(model: object) -> int | None:
    seed = getattr(model, "seed", None)
    return seed if isinstance(seed, int) else None


class PythonRunner(Runner):
    """Holds any `Learner` to a budget from outside.

    Each row is predicted. Then, if the model is within its budget, the row is
    learned. If not, the model is told to enforce the budget, or is frozen.
    """

    is_fully_timed = False

    def __init__(
        self,
        model: Learner,
        task: Task,
        budget_bytes: int | None,
        on_full: OnFull,
        front_end_bytes: int = 0,
    ) -> None:
        self._model, self._task, self._share = model, task, front_end_bytes
        if budget_bytes is not None and 0 < front_end_bytes >= budget_bytes:
            raise BudgetError(
                f"budget={budget_bytes} bytes leaves the learner nothing, since the front end "
                f"takes {front_end_bytes}. Raise it, or use a shorter --window or fewer channels."
            )
        own_budget = budget_bytes and budget_bytes - front_end_bytes
        self._gauge: ReportedSize | OutsideSize
        if isinstance(model, BudgetedLearner):
            # Told its budget, it would shed state, which no other frozen learner may.
            model.set_budget(own_budget if on_full == "adapt" else None)
            self._gauge = ReportedSize(model, lambda: model.resource_usage().used_bytes)
        else:
            self._gauge = OutsideSize(model, own_budget)
        # An adapter may turn rows into its library's own, so that this is not timed.
        self._inputs: _Inputs = getattr(model, "library_rows", Batch.dicts)
        self._budget_bytes = budget_bytes
        self._used_bytes = (self._gauge.now() or 0) + front_end_bytes
        self._initial_bytes = self._peak_bytes = self._used_bytes
        self._gives_probabilities = hasattr(model, "predict_proba_one")
        self._weight_keyword = _weight_keyword(model)
        self._warned_of_weights = self._frozen = False
        self._policy = on_full

    @property
    def _on_full(self) -> OnFull:
        return self._policy if self._gauge.method == "reported" else "freeze"

    def status(self) -> Status:
        self._record_size(size := self._gauge.now())
        if isinstance(self._model, BudgetedLearner):
            peak = self._model.resource_usage().peak_bytes + self._share
            self._peak_bytes = max(self._peak_bytes, peak)
        return Status(
            ResourceUsage(
                self._budget_bytes, self._used_bytes, self._initial_bytes, self._peak_bytes
            ),
            size_method=None if size is None else self._gauge.method,
            on_full=self._on_full,
            frozen=self._frozen,
            misreported=self._gauge.misreported,
        )

    def run(self, step: Step, want: Want = Want.NOTHING) -> Outcome:
        outcome, predictions = Outcome.empty(len(step), want), []
        tested, learned = self._raw_rows(step.tested), self._raw_rows(step.learned)
        outcome.cpu_ns = 0
        for row, (before, after) in enumerate(step.lessons()):
            for taught in islice(learned, before):
                self._learn_row(taught, outcome, row)
            if asked := next(tested, None):
                predictions.append(self._predict_row(asked, outcome, row))
            for taught in [asked] if asked and step.is_prompt else islice(learned, after):
                self._learn_row(taught, outcome, row)
            outcome.used_bytes[row] = self._used_bytes
        if predictions:
            outcome.predictions = self._task.encode(object_column(predictions))
        return outcome

    def _raw_rows(self, batch: Batch | None) -> Iterator[_RawRow]:
        """Each row's values, its target, and its weight, which is 0 without a target."""
        if batch is not None:
            weights = batch.teaching_weights().tolist()
            yield from zip(self._inputs(batch), batch.targets.tolist(), weights, strict=True)

    def _predict_row(self, asked: _RawRow, outcome: Outcome, row: int) -> Any:
        x, y, _ = asked
        prediction, taken = self._timed(outcome, row, self._model.predict_one, x)
        if outcome.predicting_ns is not None:
            outcome.predicting_ns[row] = taken
        if self._gives_probabilities and canonical(prediction) is not None:
            # Not timed: it repeats the prediction's work only for the sake of a score.
            outcome.truth_probability[row] = self._probability(x, y)
        return prediction

    def _learn_row(self, taught: _RawRow, outcome: Outcome, row: int) -> None:
        if self._frozen:
            return
        self._timed(outcome, row, self._learn_or_enforce, *taught)
        self._record_size(self._gauge.after_row())
        outcome.ran_full[row] |= self._is_over_budget()
        self._frozen = self._is_over_budget() and self._on_full == "freeze"

    def _timed(
        self, outcome: Outcome, row: int, work: Callable[..., Any], *arguments: Any
    ) -> tuple[Any, int]:
        """What the work gives, and its nanoseconds."""
        cpu_start, start = process_time_ns(), perf_counter_ns()
        answer = work(*arguments)
        end, cpu_end = perf_counter_ns(), process_time_ns()
        outcome.nanoseconds[row] += end - start
        # Asking for the CPU time can take as long as a quick learner's row.
        is_clock_cost = 0 < (cpu_end - cpu_start) - (end - start) < _MOST_CLOCK_NS
        spent = end - start if is_clock_cost else cpu_end - cpu_start
        outcome.cpu_ns = (outcome.cpu_ns or 0) + spent
        return answer, end - start

    def _probability(self, x: Any, y: Hashable) -> float:
        try:
            probabilities = self._model.predict_proba_one(x)  # type: ignore[attr-defined]
        except NotImplementedError:
            self._gives_probabilities = False
            return math.nan
        truth = canonical(y)
        return math.fsum(p for label, p in probabilities.items() if canonical(label) == truth)

    def _learn_or_enforce(self, x: Any, y: Hashable, weight: float) -> None:
        if self._is_over_budget():
            if self._on_full == "adapt" and isinstance(self._model, BudgetedLearner):
                self._model.enforce_budget()
        elif weight == 1:
            self._model.learn_one(x, y)
        elif weight > 0:
            self._model.learn_one(x, y, **self._weight_argument(weight))

    def _weight_argument(self, weight: float) -> dict[str, float]:
        if self._weight_keyword is not None:
            return {self._weight_keyword: weight}
        if not self._warned_of_weights:
            self._warned_of_weights = True
            warnings.warn(
                f"{type(self._model).__name__}.learn_one has no weight parameter, so every row "
                "of positive weight is learned once.",
                RilletWarning,
                stacklevel=2,
            )
        return {}

    def _record_size(self, size: int | None) -> None:
        self._used_bytes = (size or 0) + self._share
        self._peak_bytes = max(self._peak_bytes, self._used_bytes)

    def _is_over_budget(self) -> bool:
        return self._budget_bytes is not None and self._used_bytes > self._budget_bytes


def _weight_keyword(model: Learner) -> str | None:
    try:
        parameters = inspect.signature(model.learn_one).parameters
    except ValueError:  # A compiled method may have no signature.
        return None
    return next((name for name in ("weight", "w", "sample_weight") if name in parameters), None)
