"""Small learners and streams whose results are known in advance."""

from collections import Counter
from dataclasses import replace

import numpy as np

from rillet.budget import ResourceUsage
from rillet.rows.batch import Batch, Targets
from rillet.running.runner import Outcome, Runner, Status
from rillet.schema import Schema
from rillet.streams.reader import BatchReader


class Numbered(BatchReader):
    """Rows whose one feature is their number, from 0, in batches of a chosen size."""

    def __init__(self, labels, batch_rows=4096, name="numbered", drifts=()):
        super().__init__(name, Schema(["row"]))
        self.columns = replace(self.columns, description=f"The rows of {name}, numbered.")
        self.drifts = tuple(drifts)
        self.labels = np.asarray(labels)
        self.batch_rows = batch_rows
        self.can_read_ahead = False

    def _batches(self):
        for start in range(0, len(self.labels), self.batch_rows):
            part = self.labels[start : start + self.batch_rows]
            classes, codes = np.unique(part, return_inverse=True)
            numbers = np.arange(start, start + len(part), dtype=np.float64)[:, None]
            targets = Targets(codes.astype(np.int32), classes.tolist())
            yield Batch(self.schema.features, numbers, {}, targets)


class Scripted(Runner):
    """A runner that replays given outcomes on a `Numbered` stream."""

    def __init__(self, predictions, *, budget=None, name="scripted", **columns):
        rows = len(predictions)
        self.name = name
        self.budget = budget
        self.predictions = np.asarray(predictions, np.int32)
        self.classes = list(range(self.predictions.max() + 1))
        probability = columns.get("probability", np.full(rows, 0.5))
        self.probability = np.where(self.predictions < 0, np.nan, probability).astype(np.float32)
        self.nanoseconds = np.asarray(columns.get("nanoseconds", np.full(rows, 100)), np.float32)
        self.used_bytes = np.asarray(columns.get("used_bytes", np.full(rows, 64)), np.int64)
        self.ran_full = np.asarray(columns.get("ran_full", np.zeros(rows)), np.bool_)

    def run(self, step, want=None):
        rows = step.tested.values[:, 0].astype(int)
        columns = self.probability, self.nanoseconds, self.used_bytes, self.ran_full
        return Outcome(Targets(self.predictions[rows], self.classes), *(c[rows] for c in columns))

    def status(self):
        sizes = self.used_bytes
        return Status(ResourceUsage(self.budget, int(sizes[-1]), int(sizes[0]), int(sizes.max())))


class Frequencies:
    """Predicts the commonest label so far."""

    def __init__(self):
        self.counts = Counter()

    def predict_proba_one(self, x):
        return {label: count / self.counts.total() for label, count in self.counts.items()}

    def predict_one(self, x):
        return max(self.counts, key=self.counts.get, default=None)

    def learn_one(self, x, y, weight=1.0):
        self.counts[y] += weight


class Hoarder:
    """Keeps every row, and predicts the last label."""

    def __init__(self):
        self.rows = []

    def predict_one(self, x):
        return self.rows[-1][1] if self.rows else None

    def learn_one(self, x, y):
        self.rows.append((x, y))


class BudgetedHoarder(Hoarder):
    """Counts 10 bytes a row, and drops the older half when told to."""

    budget = None

    def set_budget(self, budget):
        self.budget = budget

    def enforce_budget(self):
        del self.rows[: len(self.rows) // 2]

    def resource_usage(self):
        return ResourceUsage(self.budget, 10 * len(self.rows))
