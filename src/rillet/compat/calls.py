"""For each task, how another's learner is asked about a row, and what is made of its answers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from rillet.compat.raw_scores import RATE_OPTION, USUAL_RATE, QuantileAlarm, from_0_to_1
from rillet.compat.shapes import has_own_alarm, is_filter, last_step
from rillet.errors import OptionError
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical
from rillet.rows.table import object_column
from rillet.running.runner import Outcome, Step
from rillet.tasks import Task
from rillet.tasks.anomaly import ANOMALY
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.regression import REGRESSION


class RawRow(NamedTuple):
    """``target`` is what follows ``x`` in ``learn_one``. A row of no weight is not learned."""

    x: Any
    target: tuple[Hashable, ...]
    weight: float


class Calls(ABC):
    """``ask`` is the learner's method that is timed. ``options`` are those of the run."""

    ask: Callable[[Any], Any]

    def __init__(self, model: Any, task: Task, options: Mapping[str, Any]) -> None:
        self._model, self._task = model, task

    def tested(self, step: Step) -> Batch | None:
        return step.tested

    def rows(self, inputs: Iterable[Any], batch: Batch) -> Iterable[RawRow]:
        return map(RawRow, inputs, zip(batch.targets.tolist()), batch.teaching_weights().tolist())

    @abstractmethod
    def noted(self, answer: Any, row: RawRow, step: Step) -> Any:
        """All that is to be kept of an answer. It is called before the row is learned."""

    @abstractmethod
    def fill(self, outcome: Outcome, notes: list[Any]) -> None:
        """From what was noted on each row of a step."""

    def _number(self, answer: Any, method: str, wanted: str) -> float:
        """NaN if it has no answer yet."""
        try:
            return math.nan if answer is None else float(answer)
        except (TypeError, ValueError, OverflowError):
            raise self._refusal(answer, method, wanted) from None

    def _refusal(self, answer: Any, method: str, wanted: str) -> OptionError:
        name = type(self._model).__name__
        return OptionError(f"{name}.{method} gave {answer!r:.40}. It must give {wanted}.")


class ClassifierCalls(Calls):
    def __init__(self, model: Any, task: Task, options: Mapping[str, Any]) -> None:
        super().__init__(model, task, options)
        self.ask = model.predict_one
        self._gives_probabilities = hasattr(model, "predict_proba_one")

    def noted(self, answer: Any, row: RawRow, step: Step) -> tuple[Any, float]:
        if self._gives_probabilities and canonical(answer) is not None:
            # Not timed: it repeats the prediction's work only for the sake of a score.
            return answer, self._probability(row.x, row.target[0])
        return answer, math.nan

    def fill(self, outcome: Outcome, notes: list[Any]) -> None:
        outcome.predictions = self._task.encode(object_column([label for label, _ in notes]))
        outcome.truth_probability[:] = [probability for _, probability in notes]

    def _probability(self, x: Any, y: Hashable) -> float:
        try:
            probabilities = self._model.predict_proba_one(x)
        except NotImplementedError:
            self._gives_probabilities = False
            return math.nan
        truth = canonical(y)
        return math.fsum(p for label, p in probabilities.items() if canonical(label) == truth)


class RegressorCalls(Calls):
    def __init__(self, model: Any, task: Task, options: Mapping[str, Any]) -> None:
        super().__init__(model, task, options)
        self.ask = model.predict_one
        self._gives_intervals = hasattr(model, "predict_interval_one")

    def tested(self, step: Step) -> Batch | None:
        """Without the targets that are not yet due, since MOA's own rows would show them."""
        if step.tested is None or step.is_prompt:
            return step.tested
        return replace(step.tested, targets=Targets(np.full(len(step.tested), np.nan)))

    def noted(self, answer: Any, row: RawRow, step: Step) -> tuple[float, float, float]:
        value = self._number(answer, "predict_one", "a number, or None while it has no answer")
        # Not timed, as a classifier's probabilities are not.
        interval = self._model.predict_interval_one(row.x) if self._gives_intervals else None
        return value, *self._ends(interval)

    def fill(self, outcome: Outcome, notes: list[Any]) -> None:
        answers = np.array(notes, np.float64)
        outcome.predictions = Targets(answers[:, 0])
        outcome.intervals = answers[:, 1:] if self._gives_intervals else None

    def _ends(self, interval: Any) -> tuple[float, float]:
        if interval is None:
            return -math.inf, math.inf
        with suppress(TypeError, ValueError, OverflowError):
            low, high = map(float, interval)
            if low <= high:
                return low, high
        wanted = "(low, high), or None while it cannot say"
        raise self._refusal(interval, "predict_interval_one", wanted)


class DetectorCalls(Calls):
    """A detector without an alarm gets one from its earlier scores, neither timed nor charged."""

    def __init__(self, model: Any, task: Task, options: Mapping[str, Any]) -> None:
        super().__init__(model, task, options)
        self.ask = model.score_one
        self._filter = last_step(model) if is_filter(model) else None
        rate = options.get(RATE_OPTION, getattr(model, RATE_OPTION, USUAL_RATE))
        self._alarm = None if has_own_alarm(model) else QuantileAlarm(rate)
        self._has_lessons = False

    def rows(self, inputs: Iterable[Any], batch: Batch) -> Iterable[RawRow]:
        weights = repeat(1.0) if batch.weights is None else batch.weights.tolist()
        return map(RawRow, inputs, repeat(()), weights)

    def noted(self, answer: Any, row: RawRow, step: Step) -> tuple[float, bool]:
        score = self._number(answer, "score_one", "a number, which is higher for a stranger row")
        if math.isnan(score):
            return -math.inf, False
        if self._filter is not None:
            return score, bool(self._filter.classify(answer))
        if self._alarm is None:
            return score, bool(self._model.predict_one(row.x))
        sounds = self._alarm.sounds(score)
        self._has_lessons |= step.learned is not None
        # The threshold holds once learning ends. A model that came trained has none to hold.
        if not self._has_lessons or (step.learned is not None and row.weight > 0):
            self._alarm.add(score)
        return score, sounds

    def fill(self, outcome: Outcome, notes: list[Any]) -> None:
        scores, alarms = np.array(notes, np.float64).T
        outcome.scores = from_0_to_1(scores)
        outcome.predictions = Targets(alarms.astype(np.int32), (False, True))


_BY_TASK: dict[Task, type[Calls]] = {
    CLASSIFICATION: ClassifierCalls,
    REGRESSION: RegressorCalls,
    ANOMALY: DetectorCalls,
}


def calls_for(model: Any, task: Task, options: Mapping[str, Any]) -> Calls:
    return _BY_TASK[task](model, task, options)
