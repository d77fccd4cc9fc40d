"""What can be scored on a stream without looking at its features."""

import math
from typing import Any

import numpy as np

from rillet.rows.cells import canonical
from rillet.running.runner import Step
from rillet.tasks import Baselines, BaselineScores, count_into
from rillet.tasks.classification.labels import LABEL_IDS, NO_LABEL, Ids, LabelIndex, ranks_in_class


class ClassBaselines(Baselines):
    """Always the commonest class, and always the latest label.

    Of two classes the rarer is positive, unless ``positive`` is the canonical text of the other.
    """

    def __init__(self, stream_name: str, late: bool, positive: str | None) -> None:
        self.labels = LabelIndex(stream_name)
        self._positive = positive
        self._previous = self._previous_truth = NO_LABEL
        self._vote = _RunningVote() if late else None
        self.rows = self._repeats = self._runs = self._majority_hits = 0
        self.support = np.zeros(LABEL_IDS, np.int64)

    def update(self, step: Step) -> Ids:
        assert step.tested is not None
        ids = known = self.labels.truths(step.tested.targets)
        self.rows += len(ids)
        count_into(self.support, ids)
        self._runs += int(np.count_nonzero(ids[1:] != ids[:-1]) + (ids[0] != self._previous_truth))
        self._previous_truth = int(ids[-1])
        # How many labels have arrived before each row.
        arrivals: slice | Ids = slice(len(ids)) if step.arrivals is None else step.arrivals
        if step.learned is None:
            known, arrivals = ids[:0], slice(1)
        elif not step.is_prompt:
            known = self.labels.truths(step.learned.targets)
        latest = np.append(self._previous, known)
        self._repeats += int(np.count_nonzero(ids == latest[arrivals]))
        self._previous = int(latest[-1])
        if self._vote:
            self._majority_hits += int(np.count_nonzero(ids == self._vote.leaders(known)[arrivals]))
        return ids

    def summary(self) -> dict[str, Any]:
        return {
            "classes": int(np.count_nonzero(self.support)),
            "majority_accuracy": self.majority_accuracy,
            "no_change_accuracy": self.no_change_accuracy,
            "labels_in_runs": self._has_long_runs(),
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

    def scores_without_labels(self) -> BaselineScores:
        return {"majority": self.scores()["majority"]}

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
        return self._repeats / (self.rows - 1) if self.rows > 1 else None

    def _has_long_runs(self) -> bool:
        """Whether the label changes under half as often as it would in shuffled rows."""
        by_chance = self.rows - float(np.square(self.support, dtype=float).sum()) / (self.rows or 1)
        return bool(self._runs < by_chance / 2)


def gain_over(baseline: float | None, accuracy: float) -> float | None:
    """A kappa: the share of the baseline's errors that are avoided."""
    return None if baseline is None or baseline == 1 else (accuracy - baseline) / (1 - baseline)


class _RunningVote:
    """Predicts the commonest label so far. Of equals, the first to reach that count."""

    def __init__(self) -> None:
        self._votes = np.zeros(LABEL_IDS, np.int64)
        self._leader = NO_LABEL

    def leaders(self, arrived: Ids) -> Ids:
        """Count the votes. Gives the leader before them, and after each."""
        places = np.arange(1, len(arrived) + 1)
        votes = self._votes[arrived] + ranks_in_class(arrived) + 1

        # A label takes the lead where its count sets a record.
        records = np.maximum.accumulate(np.append(self._votes[self._leader], votes))
        latest_record = np.maximum.accumulate(np.where(votes > records[:-1], places, 0))
        leaders: Ids = np.append(self._leader, arrived)[np.append(0, latest_record)]
        self._leader = int(leaders[-1])
        count_into(self._votes, arrived)
        return leaders
