"""A stream in segments, each with its training rows and its test rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from rillet.rows.batch import Batch, joined
from rillet.rows.windows import apart_from
from rillet.tasks.classification.labels import stratified

TEST_SHARE = 0.15


@dataclass(frozen=True)
class Segment:
    """``number`` counts from 1. Both parts keep the order of the stream."""

    number: int
    whole: Batch
    train: Batch
    test: Batch

    @classmethod
    def of(cls, number: int, whole: Batch, seed: int, window: int | None = None) -> "Segment":
        """Of a signal, each class's test rows come together, and share no sample with training."""
        random, count = np.random.default_rng([seed, number]), round(len(whole) * TEST_SHARE)
        tested = stratified(whole.targets.values, count, random)
        for label in np.unique(whole.targets.values) if window else ():
            own = whole.targets.values == label
            tested[own] = np.roll(np.sort(tested[own]), random.integers(own.sum()))
        train, test = np.flatnonzero(~tested), np.flatnonzero(tested)
        train = apart_from(test, train, whole, window) if window else train
        return cls(number, whole, whole.take(train), whole.take(test))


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
