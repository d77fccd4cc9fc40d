"""What can be scored on a stream without looking at its features."""

import math
from typing import Any

import numpy as np

from rillet.rows.batch import Targets
from rillet.rows.cells import canonical
from rillet.tasks import BaselineScores, count_into
from rillet.tasks.classification.labels import LABEL_IDS, NO_LABEL, Ids, LabelIndex


class ClassBaselines:
    """Always the commonest class, and always the latest label.

    Of two classes the rarer is positive, unless ``positive`` is the canonical text of the other.
    """

    def __init__(self, stream_name: str, late: bool, positive: str | None) -> None:
        self.labels = LabelIndex(stream_name)
        self._positive = positive
        self._previous = NO_LABEL
        self._vote = _RunningVote() if late else None
        self._starts_stream = True
        self.rows = 0
        self.restart()

    def restart(self) -> None:
        self._starts_stream &= not self.rows
        self.rows = self._repeats = self._majority_hits = 0
        self.support = np.zeros(LABEL_IDS, np.int64)

    def update(self, truths: Targets, arrived: Targets | None) -> Ids:
        ids = self.labels.truths(truths)
        self.rows += len(ids)
        count_into(self.support, ids)
        if arrived is not None:
            known = ids if arrived is truths else self.labels.truths(arrived)
            self._repeats += int(ids[0] == self._previous)
            self._repeats += int(np.count_nonzero(ids[1:] == known[:-1]))
            self._previous = int(known[-1])
            if self._vote:
                self._majority_hits += self._vote.update(ids, known)
        return ids

    def summary(self) -> dict[str, Any]:
        return {
            "classes": int(np.count_nonzero(self.support)),
            "majority_accuracy": self.majority_accuracy,
            "no_change_accuracy": self.no_change_accuracy,
        }

    def scores(self) -> BaselineScores:
        """The majority's probabilities are the classes' shares. No-change has none."""
        if (accuracy := self.majority_accuracy) is None:
            return {"majority": {}, "no-change": {}}
        shares = (self.support[self.classes()] / self.rows).tolist()
        positive = self.positive_class()
        majority = {
            "accuracy": accuracy,
            "balanced_accuracy": 1 / len(shares),
            "kappa": 0.0,
            "kappa_temporal": gain_over(self.no_change_accuracy or 0, accuracy),
            "log_loss": sum(share * math.log(1 / share) for share in shares),
            "macro_f1": 2 * shares[0] / (1 + shares[0]) / len(shares),
            "roc_auc": 0.5,
            "pr_auc": None if positive is None else int(self.support[positive]) / self.rows,
        }
        no_change = {"accuracy": self.no_change_accuracy, "kappa_temporal": 0.0}
        return {"majority": majority, "no-change": no_change}

    def classes(self) -> list[int]:
        """The ids of those that occurred, the commonest first."""
        return self.labels.commonest_first(np.flatnonzero(self.support).tolist(), self.support)

    def positive_class(self) -> int | None:
        if len(ids := self.classes()) != 2:
            return None
        return ids[0] if canonical(self.labels.spelling(ids[0])) == self._positive else ids[1]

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


def gain_over(baseline: float | None, accuracy: float) -> float | None:
    """A kappa: the share of the baseline's errors that are avoided."""
    return None if baseline is None or baseline == 1 else (accuracy - baseline) / (1 - baseline)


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
