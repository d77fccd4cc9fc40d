"""One numbering of labels for a whole stream, since each batch and learner has its own."""

from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from rillet.errors import StreamError
from rillet.limits import MAX_CLASSES
from rillet.rows.batch import Targets
from rillet.rows.cells import canonical

# The id of a missing prediction. No label has it.
NO_LABEL = 0

# Besides the stream's classes there is room for as many labels that are only ever predicted.
LABEL_IDS = 1 + 2 * MAX_CLASSES

Ids = NDArray[np.intp]


class LabelIndex:
    """Numbers labels by their canonical text, in bounded memory."""

    def __init__(self, stream_name: str) -> None:
        self._stream_name = stream_name
        self._ids: dict[str | None, int] = {None: NO_LABEL}
        self._true_ids: set[int] = set()
        self._spellings: dict[int, Hashable] = {}

    def truths(self, targets: Targets) -> Ids:
        """The ids of a batch's labels."""
        return _translate(targets.values, targets.classes, self._true_id)

    def predictions(self, predicted: Targets) -> Ids:
        """The ids of a learner's predictions."""
        return _translate(predicted.values + 1, [None, *predicted.classes], self._predicted_id)

    def spelling(self, label_id: int) -> Hashable:
        """The label as the stream first had it, or else as it was first predicted."""
        return self._spellings[label_id]

    def commonest_first(self, ids: Iterable[int], support: NDArray[np.int64]) -> list[int]:
        """Equals go by their text, because ids depend on where batches end."""
        texts = list(self._ids)
        return sorted(ids, key=lambda label_id: (-support[label_id], texts[label_id]))

    def _true_id(self, label: Hashable) -> int:
        label_id = self._ids.setdefault(canonical(label), len(self._ids))
        if label_id not in self._true_ids:
            self._true_ids.add(label_id)
            self._spellings[label_id] = label
        if len(self._true_ids) > MAX_CLASSES:
            raise StreamError(
                f"{self._stream_name}: the target has more than {MAX_CLASSES:,} distinct labels, "
                f"such as {label!r}, so it looks continuous. To predict it as a number, give "
                "--task regression. Otherwise name the column that holds the classes with --target."
            )
        return label_id

    def _predicted_id(self, label: Hashable) -> int:
        text = canonical(label)
        if len(self._ids) - len(self._true_ids) > MAX_CLASSES:
            return self._ids.get(text, NO_LABEL)
        label_id = self._ids.setdefault(text, len(self._ids))
        self._spellings.setdefault(label_id, label)
        return label_id


def ranks_in_class(ids: NDArray[np.integer]) -> Ids:
    """For each row, how many earlier ones have its label.

    >>> ranks_in_class(np.array([7, 2, 7, 7, 2])).tolist()
    [0, 0, 1, 2, 1]
    """
    order = np.argsort(ids.astype(np.uint16), kind="stable")
    grouped, ranks = ids[order], np.empty(len(ids), np.intp)
    ranks[order] = np.arange(len(ids)) - np.searchsorted(grouped, grouped)
    return ranks


def _translate(
    codes: NDArray[np.int32], classes: Sequence[Hashable], id_of: Callable[[Hashable], int]
) -> Ids:
    positions = codes.astype(np.intp)
    ids = np.zeros(len(classes), np.intp)
    # A list may name labels that no row has, and those must not count as classes.
    for position in np.flatnonzero(np.bincount(positions)).tolist():
        ids[position] = id_of(classes[position])
    return ids.take(positions)


def stratified(
    labels: NDArray[np.integer], count: int, random: np.random.Generator
) -> NDArray[np.bool_]:
    """About so many rows to hold out. Each class gives its share, but never its last training row.

    The choice depends on which rows have equal labels, and not on the labels' codes.
    """
    order = random.permutation(len(labels))
    _, first, classes, sizes = np.unique(
        labels[order], return_index=True, return_inverse=True, return_counts=True
    )
    grouped = np.argsort(classes, kind="stable")
    rank = np.empty(len(labels))
    rank[grouped] = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    # Taking rows by how far through their class they are rounds every share to the nearest.
    urgency = np.where(rank + 1 < sizes[classes], (rank + 0.5) / sizes[classes], np.inf)
    wanted = max(min(count, len(labels) - len(first)), 1)
    tested = np.zeros(len(labels), np.bool_)
    tested[order[np.argsort(urgency, kind="stable")[:wanted]]] = True
    return tested
