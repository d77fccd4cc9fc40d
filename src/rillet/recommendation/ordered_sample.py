"""As much of a stream as a detector's trials can hold. It would take a gap for a sudden change."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from rillet.recommendation.sample import MOST_PARTS, Sample
from rillet.rows.batch import Batch, joined
from rillet.rows.cells import canonical
from rillet.running.runner import Step
from rillet.streams.reader import Reader
from rillet.tasks.anomaly.scores import TrueAnomalies


class OrderedSample(Sample):
    """The first ``most_rows`` or, of rows that will not be learned, evenly spaced ones.

    Rows need no label, and those without one have the empty text in ``support``.
    """

    def __init__(
        self, reader: Reader, most_rows: int, show_rows: Callable[[int], None], *, is_learned: bool
    ) -> None:
        self.reader, self.stream_rows = reader, 0
        truths, support = TrueAnomalies(reader.name, None), Counter[str]()
        parts, stride = list[Batch](), 1
        for batch in reader.batches():
            truths.update(Step(batch, batch))
            texts = ["", *(str(canonical(each)) for each in batch.targets.classes)]
            counts = np.bincount(batch.targets.values + 1)
            support.update({texts[at]: int(counts[at]) for at in np.flatnonzero(counts).tolist()})
            end = min(len(batch), most_rows - self.stream_rows) if is_learned else len(batch)
            if len(kept := np.arange(-self.stream_rows % stride, end, stride)):
                parts.append(batch.take(kept))
            while (held := sum(map(len, parts))) > most_rows:
                parts, stride = [joined(parts).take(np.arange(0, held, 2))], 2 * stride
            if len(parts) > MOST_PARTS:
                parts = [joined(parts)]
            self.stream_rows += len(batch)
            show_rows(self.stream_rows)
        self.rows, self.tally, self.support = joined(parts), reader.tally, dict(support)
        self._normal: str | None = truths.normal_text()
        self._is_learned = is_learned

    @property
    def positive(self) -> str | None:
        """The stream's normal label."""
        return self._normal

    def about(self, rows: int) -> Batch:
        """Rows that are only scored are all given, since their anomalies may be few."""
        is_cut = self._is_learned and rows < len(self.rows)
        return self.rows.slice(0, rows) if is_cut else self.rows
