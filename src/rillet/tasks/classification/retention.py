"""What a model still knows of each class, once its labels have stopped."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rillet.limits import MAX_CLASSES
from rillet.rows.batch import Batch, Targets, joined
from rillet.rows.cells import canonical
from rillet.running.runner import Runner, Step
from rillet.tasks.classification.baselines import ClassBaselines
from rillet.tasks.classification.confusion import ClassScores
from rillet.tasks.classification.labels import ranks_in_class
from rillet.tasks.classification.scores import ClassScorer
from rillet.tasks.drawn_rows import DrawnRetention

# The classes share the sample evenly, and each has at least a row.
_MOST_OF_A_CLASS = 500
_FEWEST_TO_JUDGE = 5
# In balanced accuracy. A smaller fall after the last label is not worth a sentence.
_LARGE_LOSS = 0.1
# A model that forgets so much is said not to work.
_RUINOUS_SHARE_OF_ROWS, _RUINOUS_SHARE_OF_CLASSES = 1 / 5, 1 / 3

# By the class's canonical text.
Recalls = dict[str | None, float]


class ClassRetention(DrawnRetention):
    """Each class keeps its own rows, and whether each was answered rightly."""

    def __init__(self) -> None:
        super().__init__()
        self._highest: dict[str | None, float] = {}

    def add(self, taught: Batch, predictions: Targets | None = None) -> None:
        labels, classes = taught.targets.values, taught.targets.classes
        draws, unseen = self._random.random(len(taught)), len(self._highest) < MAX_CLASSES
        # A row without a label finds the last entry.
        highest = np.zeros(len(classes) + 1)
        for code in range(len(classes)) if len(classes) < len(labels) else set(labels) - {-1}:
            highest[code] = self._highest.get(canonical(classes[code]), unseen)
        rows = np.flatnonzero(draws < highest.max())
        rows = rows[draws[rows] < highest[labels[rows]]]
        if not len(rows := rows if taught.weights is None else rows[taught.weights[rows] > 0]):
            return
        was_right = _are_same(taught.targets[rows], predictions[rows]) if predictions else 0 * rows
        self._hold(taught.take(rows), draws[rows], was_right)

    def scores(self, runner: Runner, learning: Mapping[str, Any] | None = None) -> dict[str, Any]:
        if not self._parts:
            return {}
        self._thin()
        (rows,), baselines = self._parts, ClassBaselines("the sample", False, None)
        scorer = ClassScorer(baselines)
        scorer.update(baselines.update(Step(rows, rows)), runner.run(Step(rows, None)))
        now = scorer.scores()
        before = self._recalls() if learning is None else recalls(learning.get("per_class", ()))
        in_runs = bool(learning and learning["labels_in_runs"])
        found = {
            "retained_accuracy": now["balanced_accuracy"],
            "forgotten_classes": forgotten_classes(before, now["per_class"], in_runs=in_runs),
        }
        if learning is None:
            found["balanced_accuracy"] = sum(before.values()) / len(before)
            found["per_class"] = now["per_class"]
        return found

    def _recalls(self) -> Recalls:
        """While learning, on the sample."""
        labels = self._parts[0].targets
        rows, hits = np.bincount(labels.values), np.bincount(labels.values, self._notes[0][:, 1])
        codes = np.flatnonzero(rows).tolist()
        return {canonical(labels.classes[code]): hits[code] / rows[code] for code in codes}

    def _thin(self) -> None:
        if not self._new_rows:
            return
        rows, notes = joined(self._parts), np.concatenate(self._notes)
        labels, classes = rows.targets.values, rows.targets.classes[:MAX_CLASSES]
        most = min(max(self._most_rows(rows) // len(classes), 1), _MOST_OF_A_CLASS)
        by_draw = np.argsort(notes[:, 0])
        by_draw = by_draw[labels[by_draw] < MAX_CLASSES]
        ranks = ranks_in_class(labels[by_draw])
        self._highest = dict.fromkeys(map(canonical, classes), 1.0)
        for row in by_draw[ranks == most - 1].tolist():
            self._highest[canonical(classes[labels[row]])] = notes[row, 0]
        kept = np.sort(by_draw[ranks < most])
        self._parts, self._notes, self._new_rows = [rows.take(kept)], [notes[kept]], 0


@dataclass(frozen=True)
class Loss:
    """A model's balanced accuracy while it learned, and once its labels had stopped.

    Attributes
    ----------
    is_ruinous
        Whether the ``forgotten`` classes are a good part of the rows, or of the classes.
    """

    before: float
    after: float
    forgotten: Sequence[Hashable]
    is_ruinous: bool

    @classmethod
    def of(
        cls,
        before: float | None,
        after: float | None,
        forgotten: Sequence[Hashable],
        classes: Sequence[ClassScores],
    ) -> Self:
        texts = set(map(canonical, forgotten))
        lost = [each.rows for each in classes if canonical(each.label) in texts]
        rows = sum(each.rows for each in classes)
        is_ruinous = bool(lost) and (
            sum(lost) >= _RUINOUS_SHARE_OF_ROWS * rows
            or len(lost) / len(classes) >= _RUINOUS_SHARE_OF_CLASSES
        )
        return cls(before or 0, after or 0, forgotten, is_ruinous)

    @property
    def is_large(self) -> bool:
        return self.before - self.after > _LARGE_LOSS


def recalls(classes: Sequence[ClassScores]) -> Recalls:
    return {canonical(each.label): each.recall for each in classes}


def forgotten_classes(
    before: Recalls, now: Sequence[ClassScores], *, in_runs: bool
) -> list[Hashable]:
    """Those that a model mostly found while learning, and now seldom finds or even predicts.

    After a drift it errs on old rows too, but goes on predicting every class.
    """
    # If labels come in runs and late, a class may be learned and lost before it is ever found.
    known = {text: max(each, 0.5) for text, each in before.items() if in_runs or each >= 0.5}
    return [
        each.label
        for each in now
        if each.rows >= _FEWEST_TO_JUDGE
        and each.recall < known.get(canonical(each.label), 0) / 2
        # Recall over precision is how often it is predicted, over how often it occurs.
        and (not each.precision or each.recall < each.precision / 2)
    ]


def _are_same(truths: Targets, predictions: Targets) -> NDArray[np.bool_]:
    codes = {canonical(label): code for code, label in enumerate(truths.classes)}
    as_truths = np.array([*(codes.get(canonical(each), -1) for each in predictions.classes), -1])
    return np.asarray(truths.values == as_truths[predictions.values])
