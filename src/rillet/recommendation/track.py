"""A stream that is run in stages, and whose first rows can be run again."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from rillet.evaluation.delay import Step
from rillet.evaluation.driver import Driver
from rillet.evaluation.result import Comparison
from rillet.evaluation.run import Run
from rillet.learners.native import NativeLearner
from rillet.rows.batch import Batch
from rillet.rows.cells import canonical
from rillet.rows.reading import ColumnReading
from rillet.streams.stream import Stream

# Feeds a step to a driver. A command does so with Ctrl-C held back, and shows progress.
Feed = Callable[[Driver, Step], None]


class Head:
    """At least the first ``rows`` rows of a stream, held in memory, since a pipe is read once.

    Attributes
    ----------
    rows
        As asked, or all that the stream has. How its batches fall makes no difference.
    rest
        The batches after ``batches``.
    positions
        For each row held, how many rows come before it, the unlabelled ones included.
    labels
        Those of the first ``rows`` rows.
    rarest
        The rarest of them in the first half, which is the positive class in every stage.
    """

    def __init__(self, stream: Stream, rows: int, show_rows: Callable[[int], None]) -> None:
        self.stream = stream
        self.batches: list[Batch] = []
        self.rest = stream._batches()
        positions: list[int] = []
        while len(positions) < rows and (batch := next(self.rest, None)):
            self.batches.append(batch)
            positions += map(stream._position, range(len(positions), len(positions) + len(batch)))
            show_rows(len(positions))
        self.positions = np.array(positions, np.int64)
        self.rows = min(rows, len(positions))
        self.labels = set(self._count_labels(self.rows))
        early = self._count_labels(self.rows // 2)
        self.rarest = max(self.labels, key=lambda text: (-early[text], text), default=None)

    def _count_labels(self, rows: int) -> Counter[str | None]:
        counts = Counter[str | None]()
        for batch in self.batches:
            counts.update(_labels_of(batch, max(rows, 0)))
            rows -= len(batch)
        return counts


class Track(Stream):
    """One pass from the first row, on which the models can be changed between stages."""

    def __init__(self, head: Head, models: Sequence[NativeLearner], delay: int, feed: Feed) -> None:
        self.name, self.schema = head.stream.name, head.stream.schema
        self.labels = set(head.labels)
        self._head = head
        self._feed = feed
        self._coming = chain(head.batches, head.rest)
        self._unused: Batch | None = None
        self._stop = 0
        self._driver = Driver(self, [Run(model) for model in models], delay)
        self._steps = self._driver.steps()

    @property
    def rows_done(self) -> int:
        return self._driver.rows

    @property
    def at_end(self) -> bool:
        """Whether the stream has no row left. This may wait for input."""
        self._unused = self._unused or next(self._coming, None)
        return self._unused is None

    def run(self, models: Sequence[NativeLearner], stop: int) -> Comparison:
        """Take these models on to row ``stop``, and score them on this stage alone."""
        self.start_stage(models)
        return self.run_on(stop)

    def start_stage(self, models: Sequence[NativeLearner]) -> None:
        self._driver.restart([Run(model, positive=self._head.rarest) for model in models])

    def run_on(self, stop: int) -> Comparison:
        """Take the latest stage on to row ``stop``."""
        self._stop = stop
        while self.rows_done < stop and not self.at_end:
            self._run_batch()
        return self.comparison()

    def comparison(self) -> Comparison:
        """The scores on the latest stage, as far as it has got."""
        return self._driver.comparison()

    def finish(self) -> None:
        """End the stream here: the latest stage's models learn the rows that wait for a label."""
        self._stop = self.rows_done
        for step in self._steps:
            self._feed(self._driver, step)

    def describe(self) -> str:
        return self._head.stream.describe()

    def _run_batch(self) -> None:
        assert self._unused is not None
        stop = min(self._stop, self.rows_done + len(self._unused))
        while self.rows_done < stop:
            self._feed(self._driver, next(self._steps))

    def _batches(self) -> Iterator[Batch]:
        # The driver asks for a batch only when it has fed the whole of the one before.
        while batch := self._unused:
            count = min(len(batch), self._stop - self.rows_done)
            if not count:
                return
            self._unused = batch.slice(count, len(batch)) or None
            self.labels.update(_labels_of(batch, count))
            yield batch.slice(0, count)

    def _progress(self) -> float | None:
        return None

    def _reading(self) -> ColumnReading:
        return self._head.stream._reading()

    def _bookmark(self, rows_passed: int) -> str | None:
        return self._head.stream._bookmark(rows_passed)

    def _position(self, rows_used: int) -> int:
        if rows_used < len(self._head.positions):
            return int(self._head.positions[rows_used])
        return self._head.stream._position(rows_used)


def _labels_of(batch: Batch, rows: int) -> dict[str | None, int]:
    """How often each label occurs in the first rows."""
    assert batch.labels is not None
    counts = np.bincount(batch.labels[:rows]).tolist()
    return {canonical(batch.classes[code]): count for code, count in enumerate(counts) if count}
