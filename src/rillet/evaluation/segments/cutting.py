"""A stream in segments, each with its training rows and its test rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rillet.rows.batch import Batch, joined

TEST_SHARE = 0.15


@dataclass(frozen=True)
class Segment:
    """``number`` counts from 1. Both parts keep the order of the stream."""

    number: int
    whole: Batch
    train: Batch
    test: Batch

    @classmethod
    def of(cls, number: int, whole: Batch, seed: int) -> "Segment":
        tested = stratified(whole.targets.values, np.random.default_rng([seed, number]))
        parts = np.flatnonzero(~tested), np.flatnonzero(tested)
        return cls(number, whole, *map(whole.take, parts))


def pieces(batches: Iterable[Batch], rows: int) -> Iterator[Batch]:
    """Of this many rows each, but for the last."""
    held: list[Batch] = []
    lacking = rows
    for batch in batches:
        while len(batch):
            held.append(batch.slice(0, lacking))
            batch = batch.slice(lacking, len(batch))
            lacking -= len(held[-1])
            if not lacking:
                yield joined(held)
                held, lacking = [], rows
    if held:
        yield joined(held)


def stratified(labels: NDArray[np.int32], random: np.random.Generator) -> NDArray[np.bool_]:
    """Which rows to test on. Each class gives its share, but never its last training row.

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
    wanted = max(min(round(len(labels) * TEST_SHARE), len(labels) - len(first)), 1)
    tested = np.zeros(len(labels), np.bool_)
    tested[order[np.argsort(urgency, kind="stable")[:wanted]]] = True
    return tested
