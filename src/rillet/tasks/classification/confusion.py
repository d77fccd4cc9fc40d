"""Which label was predicted for which, and how well each class was."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.rows.cells import json_label
from rillet.tasks.classification.labels import LABEL_IDS, NO_LABEL, Ids, LabelIndex

# A cell for each pair of 4,096 classes would take 128 MiB a run.
MOST_LABELS = 256

_NO_PREDICTION, _OTHERS, _FIRST_PLACE = range(3)


@dataclass(frozen=True)
class Confusion:
    """``counts[i][j]`` rows had ``labels[i]`` and were predicted as ``labels[j]``.

    Attributes
    ----------
    labels
        The commonest first. Past the first 256 to be seen or predicted, the rest
        share a last row and column, whose label is None.
    no_prediction
        For each label, its rows that had no prediction. They are not in ``counts``.
    """

    labels: list[Hashable]
    counts: list[list[int]]
    no_prediction: list[int]

    def to_dict(self) -> dict[str, Any]:
        return {
            "labels": list(map(json_label, self.labels)),
            "counts": list(map(list, self.counts)),
            "no_prediction": list(self.no_prediction),
        }


class ConfusionCounter:
    """A matrix that is only as large as the labels so far need."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self._places = np.full(LABEL_IDS, _OTHERS, np.intp)
        self._places[NO_LABEL] = _NO_PREDICTION
        self._counts = np.zeros((_FIRST_PLACE, _FIRST_PLACE), np.int64)

    def update(self, truths: Ids, predictions: Ids) -> None:
        counts = self._count(truths, predictions)
        if len(self.ids) < MOST_LABELS and (counts[_OTHERS].any() or counts[:, _OTHERS].any()):
            self._place_new_labels(truths, predictions)
            counts = self._count(truths, predictions)
        self._counts += counts

    def confusion(self, support: NDArray[np.int64], labels: LabelIndex) -> Confusion:
        ids = labels.commonest_first(self.ids, support)
        names, places = list(map(labels.spelling, ids)), self._places[ids].tolist()
        if self._counts[_OTHERS].any() or self._counts[:, _OTHERS].any():
            names, places = [*names, None], [*places, _OTHERS]
        rows = self._counts[places]
        return Confusion(names, rows[:, places].tolist(), rows[:, _NO_PREDICTION].tolist())

    def _count(self, truths: Ids, predictions: Ids) -> NDArray[np.int64]:
        size = len(self._counts)
        cells = (self._places * size).take(truths)
        cells += self._places.take(predictions)
        return np.bincount(cells, minlength=size * size).reshape(size, size)

    def _place_new_labels(self, truths: Ids, predictions: Ids) -> None:
        # In the order of the rows, because that of the ids depends on where batches end.
        in_turn = np.column_stack([truths, predictions]).ravel()
        new = dict.fromkeys(in_turn[self._places[in_turn] == _OTHERS].tolist())
        self.ids += list(new)[: MOST_LABELS - len(self.ids)]
        size = _FIRST_PLACE + len(self.ids)
        self._places[self.ids] = np.arange(_FIRST_PLACE, size)
        self._counts = np.pad(self._counts, (0, size - len(self._counts)))


@dataclass(frozen=True)
class ClassScores:
    """A class that occurred on ``rows`` rows. It has no precision if it was never predicted."""

    label: Hashable
    rows: int
    precision: float | None
    recall: float
    f1: float

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"label": json_label(self.label)}
