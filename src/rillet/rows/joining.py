"""Several batches of one stream as one."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.rows.batch import Batch
from rillet.rows.cells import canonical


def joined(batches: Sequence[Batch]) -> Batch:
    """Its lists name only the values that its rows have."""
    values = np.concatenate([batch.values for batch in batches])
    categories = {}
    for column in batches[0].categories:
        parts = [(batch.values[:, column], batch.categories[column]) for batch in batches]
        values[:, column], categories[column] = _recoded(parts)
    labels, classes = _recoded([(batch.labels, batch.classes) for batch in batches])
    weights = None
    if any(batch.weights is not None for batch in batches):
        weights = np.concatenate(
            [np.ones(len(batch)) if batch.weights is None else batch.weights for batch in batches]
        )
    return Batch(batches[0].features, values, categories, labels.astype(np.int32), classes, weights)


def _recoded(
    parts: Sequence[tuple[Any, Sequence[Hashable]]],
) -> tuple[NDArray[np.float64], list[Hashable]]:
    known: dict[str | None, tuple[int, Hashable]] = {}
    recoded = []
    for indices, raw in parts:
        present = ~np.isnan(indices)
        used, places = np.unique(indices[present].astype(np.intp), return_inverse=True)
        codes = [
            known.setdefault(canonical(raw[j]), (len(known), raw[j]))[0] for j in used.tolist()
        ]
        recoded.append(np.full(len(indices), np.nan))
        recoded[-1][present] = np.array(codes)[places]
    return np.concatenate(recoded), [value for _, value in known.values()]
