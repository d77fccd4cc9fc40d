"""How good a learner's predictions were. Every row counts once, whatever its weight."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.running.runner import Outcome
from rillet.tasks import count_into
from rillet.tasks.areas import Histograms, areas
from rillet.tasks.classification.baselines import ClassBaselines, gain_over
from rillet.tasks.classification.confusion import ClassScores, ConfusionCounter
from rillet.tasks.classification.labels import LABEL_IDS, NO_LABEL, Ids

SMALLEST_PROBABILITY = 1e-15

# Losses add up as integers, so that the total does not depend on where batches end.
_TICKS_PER_NAT = 2**30


def losses(truth_probability: NDArray[np.float32]) -> NDArray[np.float32]:
    """For rows that were answered."""
    found: NDArray[np.float32] = np.log(np.fmax(truth_probability, SMALLEST_PROBABILITY))
    return np.maximum(-found, 0)


def mean_recall(hits: NDArray[Any], support: NDArray[Any]) -> float:
    """Balanced accuracy, from counts by label. Labels that did not occur are left out."""
    seen = np.flatnonzero(support)
    # Sorted, because ids depend on where batches end and the order of a sum shows.
    return float(np.sort(hits[seen] / support[seen]).mean())


class ClassScorer:
    """Running counts for one learner, on the rows that the baselines have counted."""

    def __init__(self, stream: ClassBaselines) -> None:
        self._stream = stream
        # By label, and by whether it was right.
        self._predicted = np.zeros((LABEL_IDS, 2), np.int64)
        self._loss_ticks = 0
        self._has_probabilities = True
        self._confusion = ConfusionCounter()
        self._histograms = Histograms()  # Of the probability that each row gave its own class.

    def update(self, truths: Ids, outcome: Outcome) -> NDArray[np.bool_]:
        predictions = self._stream.labels.predictions(outcome.predictions)
        correct: NDArray[np.bool_] = predictions == truths
        count_into(self._predicted.reshape(-1), 2 * predictions + correct)

        is_predicted, probability = predictions != NO_LABEL, outcome.truth_probability
        answered = truths
        if not is_predicted.all():
            answered, probability = truths[is_predicted], probability[is_predicted]
        if np.isnan(probability).any():
            self._has_probabilities = False
        self._loss_ticks += int((losses(probability) * _TICKS_PER_NAT).astype(np.int64).sum())

        self._confusion.update(truths, predictions)
        if len(self._confusion.ids) <= 2:
            self._histograms.update(answered != self._confusion.ids[0], probability)
        return correct

    def scores(self) -> dict[str, Any]:
        stream, ids = self._stream, self._stream.classes()
        counts = stream.support[ids], self._predicted[ids].sum(axis=1), self._predicted[ids, 1]
        classes, chance = [], 0
        for label, rows, predicted, hits in zip(ids, *(c.tolist() for c in counts), strict=True):
            precision, f1 = hits / predicted if predicted else None, 2 * hits / (rows + predicted)
            spelling = stream.labels.spelling(label)
            classes.append(ClassScores(spelling, rows, precision, hits / rows, f1))
            chance += rows * predicted
        accuracy = int(counts[2].sum()) / stream.rows
        unanswered = int(self._predicted[NO_LABEL].sum())
        answered = stream.rows - unanswered if self._has_probabilities else 0
        return {
            "accuracy": accuracy,
            "balanced_accuracy": mean_recall(self._predicted[:, 1], stream.support),
            "kappa": gain_over(chance / stream.rows**2, accuracy),
            "kappa_temporal": gain_over(stream.no_change_accuracy, accuracy),
            "log_loss": self._loss_ticks / _TICKS_PER_NAT / answered if answered else None,
            "unanswered_rows": unanswered,
            "macro_f1": sum(each.f1 for each in classes) / len(classes),
            "per_class": classes,
            "confusion": self._confusion.confusion(stream.support, stream.labels),
            **self._areas(),
        }

    def _areas(self) -> dict[str, Any]:
        positive = self._stream.positive_class()
        # A learner that predicts a third label does not share its probability between the two.
        if positive is None or not self._has_probabilities or len(self._confusion.ids) > 2:
            return {}
        first, second = self._histograms.rising()
        positives, negatives = (
            (first, second) if positive == self._confusion.ids[0] else (second, first)
        )
        found = areas(positives[::-1], negatives)
        return found and found | {"positive_class": self._stream.labels.spelling(positive)}
