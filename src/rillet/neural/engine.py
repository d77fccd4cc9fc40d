"""Rows into segments, within a budget."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rillet.limits import MAX_BUDGET
from rillet.model.vocabulary import REFUSED_CLASS, NewNames, Vocabulary, keep_names
from rillet.neural import storage
from rillet.neural.classifier import Classifier
from rillet.neural.inputs import Inputs
from rillet.neural.shape import Shape, shapes
from rillet.neural.storage import History, Rows, Waiting

if TYPE_CHECKING:
    from rillet._native.core import Event, Usage

# Segments double from this length, so that a short stream gets a network too.
_FIRST_SEGMENT_ROWS = 32


class SegmentEngine:
    """AttenMLP's `Engine`. Its size is that of its shape, which only classes and budgets change."""

    def __init__(
        self,
        options: Mapping[str, Any],
        budget: int | None,
        freezes: bool,
        seed: int,
        vocabulary: Vocabulary,
    ) -> None:
        self.rows_refused = 0
        self.classes = len(vocabulary.labels)
        self._options = options
        self._budget = budget
        self._freezes = freezes
        self._inputs = Inputs(vocabulary.schema)
        shape = self._largest_shape(self.classes)
        assert shape is not None
        self.history = History(initial_bytes=shape.total_bytes, peak_bytes=shape.total_bytes)
        self._classifier = Classifier(options, seed, self._inputs, shape)
        self._waiting = Waiting(shape)

    @property
    def shape(self) -> Shape:
        return self._classifier.shape

    def probabilities(self, rows: NDArray[np.float64]) -> NDArray[np.float32] | None:
        """Before the first training, the shares of the classes among the waiting rows."""
        if self._classifier.weights:
            return self._classifier.probabilities(rows, self.classes)
        if not self._waiting.count:
            return None
        _, labels, weights = self._waiting.rows()
        totals = np.bincount(labels, weights / weights.max(), self.classes)
        return np.tile(totals / totals.sum(), (len(rows), 1)).astype(np.float32)

    def predict_proba(self, values: list[float]) -> list[float]:
        found = self.probabilities(np.array([values], np.float64))
        return [] if found is None else list(found[0].tolist())

    def predict(self, values: list[float]) -> int:
        shares = self.predict_proba(values)
        return int(np.argmax(shares)) if shares else -1

    def steady_rows(self) -> int:
        """How many rows of known classes get their predictions from the model as it stands."""
        return max(self._due() - self._waiting.count, 1) if self._classifier.weights else 1

    def free_rows(self) -> int:
        return max(self.shape.segment_rows - self._waiting.count, 1)

    def learn(
        self,
        values: list[float],
        label: int,
        weight: float,
        names: NewNames,
        given: tuple[float, float],
    ) -> None:
        self.take((np.array([values], np.float64), np.array([label]), np.array([weight])), names)

    def take(self, rows: Rows, names: NewNames, *, early: bool = True) -> None:
        """Learn up to `steady_rows` or, with no ``early`` training, `free_rows`.

        A row with a new class or ``names`` must come alone.
        """
        values, labels, weights = rows
        if self.history.frozen or not weights.any():
            return
        self._train_if_due(early)  # If the last training was interrupted.
        if labels[0] == self.classes != REFUSED_CLASS:
            self._add_class()
            self._train_if_due(early)
            if self.history.frozen:
                return
        taken = (weights > 0) & (labels < self.classes)
        self.rows_refused += int(np.count_nonzero((weights > 0) & ~taken))
        if taken.any():
            keep_names(names)
            self._waiting.add((values[taken], labels[taken], weights[taken]))
            self.history.rows_learned += int(np.count_nonzero(taken))
            self._train_if_due(early)

    def train(self) -> None:
        if self._waiting.count and not self.history.frozen:
            self._classifier.train(*self._waiting.rows())
            self._waiting.count = 0

    def budget(self) -> int | None:
        return self._budget

    def least_budget(self) -> int:
        return shapes(self._options, self._inputs, self.classes)[-1].total_bytes

    def set_budget(self, budget: int | None) -> None:
        before, self._budget = self.shape.total_bytes, budget
        shape = self._largest_shape(self.classes)
        assert shape is not None
        self._resize(shape)
        history, used = self.history, shape.total_bytes
        if budget is not None and budget < history.peak_bytes:
            history.peak_bytes = used
        if budget is not None and used < before:
            history.record(history.rows_learned, "shrink", before - budget, before - used)

    def extend(self, classes: int) -> None:
        wanted = self.shape.with_classes(classes)
        shape = wanted if wanted.total_bytes <= self._room() else self._largest_shape(classes)
        assert shape is not None
        self._resize(shape)
        self.classes = classes

    def usage(self) -> "Usage":
        return {
            "budget_bytes": self._budget or 0,
            "used_bytes": self.shape.total_bytes,
            "initial_bytes": self.history.initial_bytes,
            "peak_bytes": self.history.peak_bytes,
            "rows_learned": self.history.rows_learned,
            "exhausted_at_row": self.history.exhausted_at_row,
            "classes": self.classes,
            "trees": 0,
            "window": self.shape.window,
            "frozen": bool(self.history.frozen),
        }

    def events(self) -> "list[Event]":
        return list(self.history.events)

    def parts(self) -> dict[str, int]:
        return self.shape.parts()

    def image(self) -> bytes:
        return storage.dump(self._classifier, self._waiting, self.history)

    def restore(self, image: bytes, classes: int) -> None:
        """Take over an image. Raises ModelFileError."""
        self.classes = classes
        stored = storage.Stored(image, self._options, self._room(), classes)
        self._waiting, self.history = stored.restore(self._classifier)

    def _due(self) -> int:
        trained = self.history.rows_learned - self._waiting.count
        return min(self.shape.segment_rows, max(trained, _FIRST_SEGMENT_ROWS))

    def _train_if_due(self, early: bool) -> None:
        if self._waiting.count >= (self._due() if early else self.shape.segment_rows):
            self.train()

    def _room(self) -> int:
        return MAX_BUDGET if self._budget is None else self._budget

    def _largest_shape(self, classes: int) -> Shape | None:
        ladder = shapes(self._options, self._inputs, classes)
        return next((shape for shape in ladder if shape.total_bytes <= self._room()), None)

    def _add_class(self) -> None:
        history, row = self.history, self.history.rows_learned + 1
        wanted = self.shape.with_classes(self.classes + 1)
        shape: Shape | None = wanted
        if wanted.total_bytes > self._room():
            lacking = wanted.total_bytes - self.shape.total_bytes
            shape = None if self._freezes else self._largest_shape(self.classes + 1)
            if shape is None:
                history.frozen = self._freezes
                history.record(row, "freeze" if self._freezes else "class_refused", lacking, 0)
                return
            history.record(row, "shed", lacking, wanted.total_bytes - shape.total_bytes)
        assert shape is not None
        self._resize(shape)
        self.classes += 1

    def _resize(self, shape: Shape) -> None:
        if shape == self.shape:
            return
        if self._waiting.count >= shape.segment_rows:
            self.train()
        if shape.segment_rows != self.shape.segment_rows:
            values, labels, weights = self._waiting.rows()
            newest = slice(-shape.segment_rows, None)  # A frozen model has not trained on them.
            self._waiting = Waiting(shape)
            self._waiting.add((values[newest], labels[newest], weights[newest]))
        self._classifier.resize(shape)
        self.history.peak_bytes = max(self.history.peak_bytes, shape.total_bytes)
