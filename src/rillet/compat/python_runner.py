"""Running steps through a learner that takes one dict at a time."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from time import perf_counter_ns, process_time_ns
from types import EllipsisType
from typing import Any, get_args

from rillet.budget import Budget, OnFull, ResourceUsage, parse_budget
from rillet.compat.calls import RawRow, calls_for
from rillet.compat.shapes import METHODS, Budgeted, Detector, Learner, tasks_of, weight_keyword
from rillet.compat.sizes import OutsideSize, ReportedSize
from rillet.errors import BudgetError, OptionError, RilletWarning
from rillet.front_end import FrontEnd
from rillet.model.model import Model, runner_of
from rillet.rows.batch import Batch
from rillet.running.runner import Outcome, Runner, Status, Step, Want
from rillet.tasks import Task
from rillet.tasks.registry import TASKS, check_task, task_named

_MOST_CLOCK_NS = 5_000

_Inputs = Callable[[Batch], Iterator[Any]]

AnyLearner = Learner | Detector | Model


def as_runner(
    model: AnyLearner | Runner,
    task: Task,
    budget: Budget | EllipsisType = ...,
    on_full: OnFull | EllipsisType = ...,
    front_end: FrontEnd | None = None,
    options: Mapping[str, Any] | None = None,
) -> Runner:
    """Apply the budget and the policy; ``...`` keeps the model's own.

    A learner from elsewhere is charged for the stream's ``front_end``, as rillet's own are.
    It was built with the ``options``, of which some may be for its runner.
    """
    if isinstance(model, Runner):
        return model
    _own_tasks(model)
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
        budget = model.resource_usage().budget_bytes if isinstance(model, Budgeted) else None
    share = front_end.nbytes if front_end else 0
    return PythonRunner(model, task, parse_budget(budget), policy, share, options)


def task_of(model: object, given: str | None = None) -> Task:
    """Raises OptionError if it is no learner, or cannot do the task that is given."""
    task = None if given is None else task_named(given)
    own = list(TASKS.values()) if isinstance(model, Runner) else _own_tasks(model)
    if task not in own:
        check_task(name_of(model), own[0], task)
    return task or own[0]


def _own_tasks(model: object) -> list[Task]:
    if isinstance(model, type) or not (own := tasks_of(model)):
        raise OptionError(
            f"model={model!r:.60} is not a learner. Pass one of rillet's, such as "
            f"rillet.HoeffdingTree(), or an object with {METHODS}."
        )
    return own


def name_of(model: object) -> str:
    name = getattr(model, "name", None)
    return name if isinstance(name, str) else type(model).__name__


def seed_of(model: object) -> int | None:
    seed = getattr(model, "seed", None)
    return seed if isinstance(seed, int) else None


class PythonRunner(Runner):
    """Holds any `Learner` or `Detector` to a budget from outside.

    Each row is predicted. Then, if the model is within its budget, the row is
    learned. If not, the model is told to enforce the budget, or is frozen.
    """

    is_fully_timed = False

    def __init__(
        self,
        model: Learner | Detector,
        task: Task,
        budget_bytes: int | None,
        on_full: OnFull,
        front_end_bytes: int = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._model, self._share = model, front_end_bytes
        self._calls = calls_for(model, task, options or {})
        if budget_bytes is not None and 0 < front_end_bytes >= budget_bytes:
            raise BudgetError(
                f"budget={budget_bytes} bytes leaves the learner nothing, since the front end "
                f"takes {front_end_bytes}. Raise it, or use a shorter --window or fewer channels."
            )
        own_budget = budget_bytes and budget_bytes - front_end_bytes
        self._gauge: ReportedSize | OutsideSize
        if isinstance(model, Budgeted):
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
        self._weight_keyword = weight_keyword(model)
        self._warned_of_weights = self._frozen = False
        self._policy = on_full

    @property
    def _on_full(self) -> OnFull:
        return self._policy if self._gauge.method == "reported" else "freeze"

    def status(self) -> Status:
        self._record_size(size := self._gauge.now())
        if isinstance(self._model, Budgeted):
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
        outcome, notes = Outcome.empty(len(step), want), []
        tested, learned = self._raw_rows(self._calls.tested(step)), self._raw_rows(step.learned)
        outcome.cpu_ns = 0
        for row, (before, after) in enumerate(step.lessons()):
            for taught in islice(learned, before):
                self._learn_row(taught, outcome, row)
            if asked := next(tested, None):
                notes.append(self._calls.noted(self._answer(asked, outcome, row), asked, step))
            for taught in [asked] if asked and step.is_prompt else islice(learned, after):
                self._learn_row(taught, outcome, row)
            outcome.used_bytes[row] = self._used_bytes
        if notes:
            self._calls.fill(outcome, notes)
        return outcome

    def _raw_rows(self, batch: Batch | None) -> Iterator[RawRow]:
        if batch is not None:
            yield from self._calls.rows(self._inputs(batch), batch)

    def _answer(self, asked: RawRow, outcome: Outcome, row: int) -> Any:
        answer, taken = self._timed(outcome, row, self._calls.ask, asked.x)
        if outcome.predicting_ns is not None:
            outcome.predicting_ns[row] = taken
        return answer

    def _learn_row(self, taught: RawRow, outcome: Outcome, row: int) -> None:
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

    def _learn_or_enforce(self, x: Any, target: tuple[Any, ...], weight: float) -> None:
        if self._is_over_budget():
            if self._on_full == "adapt" and isinstance(self._model, Budgeted):
                self._model.enforce_budget()
        elif weight == 1:
            self._model.learn_one(x, *target)
        elif weight > 0:
            self._model.learn_one(x, *target, **self._weight_argument(weight))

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
