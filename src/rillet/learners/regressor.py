"""The default learner for numbers."""

import math
import reprlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import InitVar, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rillet.checks import option, real_from
from rillet.errors import StreamError
from rillet.learners.native import ClasslessRunner, NativeLearner
from rillet.limits import LEAST_COVERAGE, MAX_VALUE, MOST_COVERAGE
from rillet.model.arguments import checked_weight, schema_of_row
from rillet.model.vocabulary import NewNames
from rillet.rows.batch import Targets
from rillet.rows.cells import to_number
from rillet.running.runner import Outcome, Want
from rillet.tasks.regression import REGRESSION

_UNTRAINED = 0.0, -math.inf, math.inf
_ON_TIME = math.nan, math.nan


class RegressorRunner(ClasslessRunner):
    task = REGRESSION
    noun = "A regressor"
    learns_from_given = True

    def estimate(self, x: Any) -> tuple[float, float, float]:
        """A row's value, and the ends of its interval."""
        if state := self.state:
            found = state.vocabulary.plain_rows.estimate(self.lock, state.engine, x)
            if found is not None:
                return found
        with self.lock:
            state = self.state
            return (
                state.engine.estimate(state.vocabulary.encode_row(x, [])) if state else _UNTRAINED
            )

    def _blank_outcome(self, rows: int, want: Want, features: int) -> Outcome:
        ends = np.tile(_UNTRAINED[1:], (rows, 1))
        values = Targets(np.full(rows, np.nan))
        return replace(Outcome.empty(rows, want), predictions=values, intervals=ends, given=ends)


class BraidRegressor(NativeLearner):
    """Predicts a number, with an interval that widens where the model is unsure.

    It weighs a linear fit, a small network and the nearest rows, which it sizes from its budget,
    and so never runs full. It leans on the latest targets only for a row whose features show that
    it continues the last one, so labels may come late or stop.

    Parameters
    ----------
    budget : int, str or None
        The most bytes that the model may own. None is taken as 8 MiB.
    coverage : float
        The share of targets that the intervals are to hold, from 0.5 to 0.999.

    Examples
    --------
    >>> import numpy as np
    >>> random = np.random.default_rng(1)
    >>> readings = random.uniform([0, 10], [5, 30], size=(2000, 2))
    >>> reference = readings @ [40, -1.5] + random.normal(0, 0.2, 2000)
    >>> model = BraidRegressor(budget="8KiB")
    >>> model.learn_many(readings, reference)
    >>> round(model.predict_one([2.5, 20]))
    70
    >>> low, high = model.predict_interval_one([2.5, 20])
    >>> 69 < low < 70 < high < 71
    True
    """

    name = "braid-regressor"
    _runner_class = RegressorRunner

    coverage: InitVar[float] = option(default=0.9, check=real_from(LEAST_COVERAGE, MOST_COVERAGE))

    def predict_one(self, x: Any) -> float:
        """The value for a dict or 1-D array; 0.0 if nothing has been learned."""
        return cast(RegressorRunner, self._runner).estimate(x)[0]

    def predict_interval_one(self, x: Any) -> tuple[float, float]:
        """The interval around that, as (low, high). It is infinite until 4 rows are learned."""
        return cast(RegressorRunner, self._runner).estimate(x)[1:]

    def learn_one(
        self, x: Any, y: Any, weight: float = 1.0, *, interval: Iterable[float] | None = None
    ) -> None:
        """Learn a dict or 1-D array, with its target.

        A row is not learned if its target is missing, infinite or beyond 2**110, or its weight is
        0. Text is a `StreamError`.

        If later rows were predicted before the target came, pass the ``interval`` that this one
        was given. The model then learns how much wider its intervals must be.
        """
        if type(weight) is not float or not 0.0 <= weight < math.inf:
            weight = checked_weight(weight)
        target, runner = y if type(y) is float else _number(y), self._runner
        state = runner.state
        ends = _ON_TIME if interval is None else _ends(interval)
        if state and state.vocabulary.plain_rows.learn_value(
            runner.lock, state.engine, x, target, weight, *ends
        ):
            return
        with runner.lock.to_change():
            state = runner.state or runner.start(schema_of_row(x))
            new_names: NewNames = []
            row = state.vocabulary.encode_row(x, new_names)
            if weight > 0 and abs(target) <= MAX_VALUE:
                if state.vocabulary.settle_by_row(x):
                    row = state.vocabulary.encode_row(x, new_names := [])
                runner.state = state
                state.engine.learn_value(row, target, weight, *ends, new_names)

    def predict_many(self, X: Any) -> NDArray[np.float64]:
        """The value for each row of a 2-D array, a data frame or a list of dicts."""
        return _values(self._runner.predict_rows(X))

    def predict_interval_many(self, X: Any) -> NDArray[np.float64]:
        """A row of low and high for each row."""
        return np.asarray(self._runner.predict_rows(X).intervals)

    def learn_many(self, X: Any, y: Any, weights: Any = None) -> None:
        """Learn rows in order, exactly as `learn_one` would, but without the GIL.

        All are checked before any is learned. After Ctrl-C, `rows_learned` says where it stopped.
        """
        self._runner.learn_rows(X, y, weights)

    def test_then_train(self, X: Any, y: Any, weights: Any = None) -> NDArray[np.float64]:
        """Learn rows in order, and return the prediction made just before each."""
        return _values(self._runner.learn_rows(X, y, weights))


def _number(target: object) -> float:
    try:
        return to_number(target)
    except ValueError:
        raise StreamError(
            f"The target {reprlib.repr(target)} is not a number. Give None where it is unknown, "
            "or use rillet.Braid to predict classes."
        ) from None


def _ends(interval: Iterable[float]) -> tuple[float, float]:
    with suppress(TypeError, ValueError):
        low, high = map(float, interval)
        if low <= high:
            return low, high
    raise StreamError(
        f"interval={reprlib.repr(interval)} is not a low and a high end. Give what "
        "predict_interval_one gave for the row."
    )


def _values(outcome: Outcome) -> NDArray[np.float64]:
    return np.where(outcome.predictions.known, outcome.predictions.values, _UNTRAINED[0])
