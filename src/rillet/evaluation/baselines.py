"""What can be scored on a stream without looking at its features."""

import numpy as np

from rillet.evaluation.labels import LABEL_IDS, NO_LABEL, Ids, count_into


class Baselines:
    """Counts of a stream's labels, and the accuracies that they give."""

    def __init__(self, late: bool = False) -> None:
        self._previous = NO_LABEL
        self._vote = _RunningVote() if late else None
        self._starts_stream = True
        self.rows = 0
        self.restart()

    def restart(self) -> None:
        """Score from here on, knowing the labels that have come."""
        self._starts_stream &= not self.rows
        self.rows = self._repeats = self._majority_hits = 0
        self.support = np.zeros(LABEL_IDS, np.int64)

    def update(self, truths: Ids, arrived: Ids | None) -> None:
        """Score some rows. After each, the label at its place in ``arrived`` became known."""
        self.rows += len(truths)
        count_into(self.support, truths)
        if arrived is None:
            return
        self._repeats += int(truths[0] == self._previous)
        self._repeats += int(np.count_nonzero(truths[1:] == arrived[:-1]))
        self._previous = int(arrived[-1])
        if self._vote:
            self._majority_hits += self._vote.update(truths, arrived)

    @property
    def classes(self) -> int:
        return int(np.count_nonzero(self.support))

    @property
    def majority_accuracy(self) -> float | None:
        """The share of the commonest class. If labels are late, only those that arrived vote."""
        hits = self._majority_hits if self._vote else int(self.support.max())
        return hits / self.rows if self.rows else None

    @property
    def no_change_accuracy(self) -> float | None:
        """The accuracy of repeating the latest label to arrive, from the second row on."""
        rows = self.rows - self._starts_stream
        return self._repeats / rows if rows > 0 else None


class _RunningVote:
    """Predicts the commonest label so far. Of equals, the first to reach that count."""

    def __init__(self) -> None:
        self._votes = np.zeros(LABEL_IDS, np.int64)
        self._leader = NO_LABEL

    def update(self, truths: Ids, arrived: Ids) -> int:
        """Count the votes, and return how many rows were predicted rightly meanwhile."""
        places = np.arange(1, len(arrived) + 1)
        order = np.argsort(arrived.astype(np.uint16), kind="stable")
        grouped = arrived[order]
        votes = self._votes[arrived]
        votes[order] += places - np.searchsorted(grouped, grouped)

        # A label takes the lead where its count sets a record.
        records = np.maximum.accumulate(np.append(self._votes[self._leader], votes))
        latest_record = np.maximum.accumulate(np.where(votes > records[:-1], places, 0))
        leaders = np.append(self._leader, arrived)[np.append(0, latest_record)]
        self._leader = int(leaders[-1])
        count_into(self._votes, arrived)
        return int(np.count_nonzero(truths == leaders[:-1]))
