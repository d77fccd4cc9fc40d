"""What can be predicted of a number without looking at the features."""

import math
from typing import Any, NamedTuple

import numpy as np

from rillet.rows.batch import Batch, Positions
from rillet.running.runner import Step
from rillet.tasks import Baselines, BaselineScores
from rillet.tasks.regression.sums import Errors, Floats, Moments


class Guesses(NamedTuple):
    """What the baselines answer once labels stop."""

    mean: float
    last: float


class Truths(NamedTuple):
    """A step's targets, NaN where the row is not scored, the mean's answers, and its positions."""

    values: Floats
    means: Floats
    positions: Positions


class ValueBaselines(Baselines):
    """The mean of the labels that have arrived, and the last of them.

    A row that comes before any label is not scored. If it ``learns`` nothing, every row is, and
    the baselines stay at the guesses that they `follow`. Without those, the mean is the rows' own.
    """

    def __init__(self, *, learns: bool) -> None:
        self._learns, self.guesses = learns, Guesses(math.nan, math.nan)
        self._arrived, self.scored = Moments(), Moments()
        self._errors = {"mean": Errors(), "last value": Errors()}
        self._rows = 0

    def update(self, step: Step) -> Truths:
        assert step.tested is not None
        values = step.tested.targets.values
        guesses = self._answer(step)
        if self._learns:
            values = np.where(np.isnan(guesses[0]), np.nan, values)
        self._rows += len(values)
        self.scored.add(values[~np.isnan(values)])
        for errors, found in zip(self._errors.values(), guesses - values, strict=True):
            errors.add(found[~np.isnan(found)])
        return Truths(values, guesses[0], step.tested.positions)

    def learn(self, batch: Batch) -> None:
        self._take(batch)

    def summary(self) -> dict[str, Any]:
        found, has_rows = self.scores(), self.scored.count > 0
        return {
            "unscored_rows": self._rows - self.scored.count,
            "target_mean": self.scored.mean if has_rows else None,
            "target_sd": math.sqrt(self.scored.variance) if has_rows else None,
            "mean_rmse": found["mean"].get("rmse"),
            "last_value_rmse": found.get("last value", {}).get("rmse"),
        }

    def scores(self) -> BaselineScores:
        variance = self.scored.variance
        if self.scored.count and not self._errors["mean"].rows:
            return {"mean": {"rmse": math.sqrt(variance), "r2": 0.0 if variance else None}}
        return {name: errors.scores(variance) for name, errors in self._errors.items()}

    scores_without_labels = scores

    def follow(self, earlier: "ValueBaselines") -> None:
        self.guesses = earlier.guesses

    def _answer(self, step: Step) -> Floats:
        """The mean's answers to the tested rows, above the last value's."""
        rows = len(step.tested or ())
        if step.learned is None or not self._learns:
            return np.repeat(np.array(self.guesses)[:, None], rows, axis=1)
        arrivals = np.arange(rows) if step.arrivals is None else step.arrivals
        return self._take(step.learned)[:, arrivals]

    def _take(self, batch: Batch) -> Floats:
        """Gives the guesses before these rows, and after each."""
        labels = batch.targets.values[batch.teaches]
        guesses = np.array([self._arrived.add(labels), np.append(self.guesses.last, labels)])
        self.guesses = Guesses(*guesses[:, -1].tolist())
        return guesses[:, np.append(0, batch.teaches.cumsum())]
