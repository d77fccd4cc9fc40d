"""A stream that is run in stages, and whose first rows can be run again."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.result import Comparison
from rillet.evaluation.run import Run
from rillet.model.model import Model
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical
from rillet.running.loop import Sink
from rillet.running.runner import Outcome, Step
from rillet.running.stopping import StopSignals
from rillet.streams.reader import Reader, Tally


class Head:
    """At least the first ``rows`` rows of a stream, held in memory, since a pipe is read once.

    Attributes
    ----------
    rows
        As asked, or all that the stream has. How its batches fall makes no difference.
    rest
        The batches after ``batches``.
    labels
        Those of the first ``rows`` rows.
    rarest
        The rarest of them in the first half, which is the positive class in every stage.
    """

    def __init__(self, reader: Reader, rows: int, show_rows: Callable[[int], None]) -> None:
        self.reader = reader
        self.batches: list[Batch] = []
        self.tally = Tally()
        self.rest, held = reader.batches(self.tally), 0
        while held < rows and (batch := next(self.rest, None)):
            self.batches.append(batch)
            show_rows(held := held + len(batch))
        self.rows = min(rows, held)
        self.labels = set(self._count_labels(self.rows))
        early = self._count_labels(self.rows // 2)
        self.rarest = max(self.labels, key=lambda text: (-early[text], text), default=None)

    def _count_labels(self, rows: int) -> Counter[str | None]:
        counts = Counter[str | None]()
        for batch in self.batches:
            counts.update(_labels_of(batch.targets[: max(rows, 0)]))
            rows -= len(batch)
        return counts


class Replay(Sink):
    """One pass from the first row, on which the models can be changed between stages.

    Attributes
    ----------
    labels
        Those of the head, and of all the rows so far.
    """

    def __init__(
        self, head: Head, models: Sequence[Model], delay: int, stop: StopSignals, progress: Sink
    ) -> None:
        self.name, self.labels, self._progress = head.reader.name, set(head.labels), progress
        self.evaluation = Evaluation(
            head.reader,
            list(map(Run, models)),
            delay=delay,
            stop=stop,
            begun=(chain(head.batches, head.rest), head.tally),
            positive=head.rarest,
        )

    @property
    def rows_done(self) -> int:
        return self.evaluation.rows

    def run(self, models: Sequence[Model], row: int) -> Comparison:
        """Take these models on to this row, and score them on this stage alone."""
        self.start_stage(models)
        return self.run_on(row)

    def start_stage(self, models: Sequence[Model]) -> None:
        self.evaluation.restart(list(map(Run, models)))

    def run_on(self, row: int) -> Comparison:
        """Take the latest stage on to this row."""
        self.evaluation.run_until(row, self, self._progress)
        return self.evaluation.comparison()

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        self.labels.update(_labels_of(step.tested.targets) if step.tested else ())


def _labels_of(targets: Targets) -> dict[str | None, int]:
    """How often each label occurs."""
    counts = np.bincount(targets.values).tolist()
    return {canonical(targets.classes[code]): count for code, count in enumerate(counts) if count}
