"""Rows in the one form that every learner and the evaluation read."""

import builtins
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rillet.schema import Feature


@dataclass(frozen=True)
class Batch:
    """Consecutive rows. Codes index this batch's own lists, so batches share no state.

    Attributes
    ----------
    features
        The columns of ``values``.
    values
        C-contiguous, one row per row. NaN is missing. A nominal or hashed
        column holds indices into its list in ``categories``.
    categories
        For each nominal or hashed column, by position: raw values, distinct
        by canonical text, each spelled as it first came.
    labels
        Indices into ``classes``; None for rows that are only predicted.
    classes
        Raw labels, distinct by canonical text, each spelled as it first came.
    weights
        Finite and not negative; None when all are 1.
    """

    features: tuple[Feature, ...]
    values: NDArray[np.float64]
    categories: Mapping[int, Sequence[Hashable]]
    labels: NDArray[np.int32] | None = None
    classes: Sequence[Hashable] = ()
    weights: NDArray[np.float64] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def slice(self, start: int, stop: int) -> "Batch":
        """Some of the rows, without a copy. The lists may name values that they lack."""
        return self.take(slice(start, stop))

    def weightless(self) -> "Batch":
        """The same rows, to be predicted and scored but not learned."""
        return replace(self, weights=np.zeros(len(self)))

    def take(self, rows: "builtins.slice | NDArray[np.intp]") -> "Batch":
        return Batch(
            self.features,
            self.values[rows],
            self.categories,
            None if self.labels is None else self.labels[rows],
            self.classes,
            None if self.weights is None else self.weights[rows],
        )
