"""What a regressor still knows of its rows, once its labels have stopped."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rillet.rows.batch import Batch, Targets, joined
from rillet.running.runner import Runner, Step
from rillet.tasks import Retention
from rillet.tasks.regression.baselines import ValueBaselines
from rillet.tasks.regression.scores import ValueScorer
from rillet.tasks.regression.sums import Errors, Floats


class ValueRetention(Retention):
    """Each row draws a number, and the lowest stay, wherever batches end."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._parts: list[Batch] = []
        # For each row held: its draw, and the error of its answer while learning.
        self._notes: list[Floats] = []
        self._highest, self._new_rows = 1.0, 0

    def add(self, taught: Batch, predictions: Targets | None = None) -> None:
        draws = self._random.random(len(taught))
        if not len(rows := np.flatnonzero(taught.teaches & (draws < self._highest))):
            return
        answers = predictions or Targets.unknown(len(taught))
        errors = np.where(answers.known, answers.values - taught.targets.values, np.nan)
        self._parts.append(taught.take(rows))
        self._notes.append(np.column_stack([draws[rows], errors[rows]]))
        self._new_rows += len(rows)
        if self._new_rows > self.most_rows(taught) or len(self._parts) > self.most_parts:
            self._thin()

    def scores(self, runner: Runner, learning: Mapping[str, Any] | None = None) -> dict[str, Any]:
        if not self._parts:
            return {}
        self._thin()
        (rows,), baselines = self._parts, ValueBaselines(learns=False, earlier=None)
        scorer = ValueScorer(baselines)
        scorer.update(baselines.update(step := Step(rows, None)), runner.run(step))
        now = scorer.scores()
        found = {f"retained_{name}": now.get(name) for name in ("rmse", "r2", "coverage")}
        if learning is None:
            errors, before = self._notes[0][:, 1], Errors()
            before.add(errors[~np.isnan(errors)])
            found |= {"rmse": before.scores(0).get("rmse"), "rows": len(rows)}
        return found

    def _thin(self) -> None:
        rows, notes = joined(self._parts), np.concatenate(self._notes)
        lowest = np.argsort(notes[:, 0])[: self.most_rows(rows)]
        if len(lowest) < len(rows):
            self._highest = float(notes[lowest[-1], 0])
        kept = np.sort(lowest)
        self._parts, self._notes, self._new_rows = [rows.take(kept)], [notes[kept]], 0
