"""What a regressor still knows of its rows, once its labels have stopped."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rillet.rows.batch import Batch, Targets, joined
from rillet.running.runner import Runner, Step
from rillet.tasks.drawn_rows import DrawnRetention
from rillet.tasks.regression.baselines import ValueBaselines
from rillet.tasks.regression.scores import ValueScorer
from rillet.tasks.regression.sums import Errors


class ValueRetention(DrawnRetention):
    """Keeps rows evenly, with the error of each one's answer."""

    _highest = 1.0

    def add(self, taught: Batch, predictions: Targets | None = None) -> None:
        draws = self._random.random(len(taught))
        if not len(rows := np.flatnonzero(taught.teaches & (draws < self._highest))):
            return
        answers = predictions or Targets.unknown(len(taught))
        errors = np.where(answers.known, answers.values - taught.targets.values, np.nan)
        self._hold(taught.take(rows), draws[rows], errors[rows])

    def scores(self, runner: Runner, learning: Mapping[str, Any] | None = None) -> dict[str, Any]:
        if not self._parts:
            return {}
        self._thin()
        (rows,), baselines = self._parts, ValueBaselines(learns=False)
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
        lowest = np.argsort(notes[:, 0])[: self._most_rows(rows)]
        if len(lowest) < len(rows):
            self._highest = float(notes[lowest[-1], 0])
        kept = np.sort(lowest)
        self._parts, self._notes, self._new_rows = [rows.take(kept)], [notes[kept]], 0
