"""A batch learner on a stream: it starts afresh on every segment."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rillet.budget import ResourceUsage
from rillet.model.translation import Translation
from rillet.model.vocabulary import NewNames, Vocabulary
from rillet.neural.inputs import Inputs
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical
from rillet.running.runner import Outcome, Runner, Status, Step, Want
from rillet.schema import Schema

Rows = NDArray[np.float64]
Predict = Callable[[Rows], NDArray[Any]]

# Libraries that hold rows back, or look for neighbours, fail on fewer.
_LEAST_ROWS = 8


class Fit(Protocol):
    def __call__(
        self, inputs: Inputs, rows: Rows, labels: NDArray[np.int64], weights: Rows | None, /
    ) -> Predict:
        """Train on coded rows that differ, with labels from 0 without gaps and at least two."""


class Retrained(Runner):
    """Where there is nothing to tell apart, it predicts the shares of the classes."""

    def __init__(self, fit: Fit, options: dict[str, Any]) -> None:
        self._fit, self._options = fit, options
        self._classes: list[Hashable] = []

    def status(self) -> Status:
        return Status(ResourceUsage(None, 0), size_method=None, options=self._options)

    def train(self, batch: Batch) -> None:
        if batch.weights is not None:
            batch = batch.take(np.flatnonzero(batch.weights))
        present, labels = np.unique(batch.targets.values, return_inverse=True)
        self._classes = [batch.targets.classes[code] for code in present]
        if not self._classes:
            return
        self._vocabulary = _vocabulary_of(batch)
        rows, inputs = self._rows(batch), Inputs(self._vocabulary.schema)
        weights = None if batch.weights is None else batch.weights / batch.weights.max()
        if len(present) > 1 and len(rows) >= _LEAST_ROWS and varying_columns(rows).size:
            relative = None if weights is None else weights / weights.mean()
            self._predict = self._fit(inputs, rows, labels.astype(np.int64), relative)
        else:
            totals = np.bincount(labels, weights)
            self._predict = lambda rows: np.tile(totals / totals.sum(), (len(rows), 1))

    def run(self, step: Step, want: Want = Want.NOTHING) -> Outcome:
        """It only predicts."""
        assert step.tested is not None
        assert step.learned is None
        batch, outcome = step.tested, Outcome.empty(len(step))
        if not self._classes:
            return outcome
        shares = np.asarray(self._predict(self._rows(batch)))
        if shares.shape != (len(batch), len(self._classes)) or not np.isfinite(shares).all():
            raise ArithmeticError("it gave no finite probability for some class")
        columns = {canonical(label): j for j, label in enumerate(self._classes)}
        known = np.array([columns.get(canonical(each), -1) for each in batch.targets.classes])
        truths = known[batch.targets.values]
        outcome.truth_probability[:] = np.where(
            truths < 0, 0, shares[np.arange(len(batch)), truths]
        )
        return replace(outcome, predictions=Targets(shares.argmax(axis=1), self._classes))

    def _rows(self, batch: Batch) -> Rows:
        rows = Translation(self._vocabulary, batch, learns=False).rows(0, len(batch))
        return np.where(np.abs(rows) <= np.finfo(np.float32).max, rows, np.nan)


def varying_columns(rows: Rows) -> NDArray[np.intp]:
    return np.flatnonzero(np.fmin.reduce(rows) < np.fmax.reduce(rows))


def _vocabulary_of(batch: Batch) -> Vocabulary:
    vocabulary = Vocabulary(Schema(batch.features))
    for column, categories in vocabulary.categories.items():
        used = batch.values[:, column]
        for index in dict.fromkeys(used[~np.isnan(used)].astype(int).tolist()):
            names: NewNames = []
            categories.encode(batch.categories[column][index], names)
            categories.codes.update((text, code) for _, text, code in names)
    return vocabulary
