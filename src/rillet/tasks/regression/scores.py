"""How near a regressor came, and whether its intervals held. Every row counts once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.limits import MAX_VALUE
from rillet.running.runner import Outcome
from rillet.tasks.regression.baselines import Truths, ValueBaselines
from rillet.tasks.regression.sums import Errors, Floats, running_sum
from rillet.tasks.spans import Spans

_SAMPLED = "truth", "prediction", "low", "high"
_LATEST_ROWS = 200


@dataclass(frozen=True, eq=False)
class SampledRows:
    """Evenly spaced rows of a regressor's run, as arrays of at most 1,024 entries.

    Attributes
    ----------
    rows
        Each one's number, counted from 1.
    truth, prediction, low, high
        Its target, the answer and the interval's ends. What it lacks is NaN.
    bounded, covered
        How many rows since the previous one had a finite interval, and how many of those held.
    latest
        The run's last 200 rows, with a column each for the truth, prediction, low and high.
    """

    rows: NDArray[np.int64]
    truth: Floats
    prediction: Floats
    low: Floats
    high: Floats
    bounded: Floats
    covered: Floats
    latest: Floats


def predicted(outcome: Outcome) -> Floats:
    """NaN where there is no answer, or none that a target could be."""
    found = outcome.predictions
    return np.where(found.known & (np.abs(found.values) <= MAX_VALUE), found.values, np.nan)


class ValueScorer:
    """Running sums for one learner, on the rows that the baselines score.

    Until its first answer, a learner is given the mean's. If it then fails to give a number it has
    diverged, and is as wrong as can be: to leave those rows out would flatter it.
    """

    def __init__(self, stream: ValueBaselines) -> None:
        self._stream, self._errors, self._spans = stream, Errors(), Spans()
        self._has_answered = False
        self._unanswered = self._diverged = 0
        self._total_width = self._worst_error = 0.0
        self._worst_row: int | None = None
        self._latest = np.empty((0, len(_SAMPLED)))

    def update(self, truths: Truths, outcome: Outcome) -> Floats:
        answers, values = predicted(outcome), truths.values
        is_scored, is_blank = ~np.isnan(values), np.isnan(answers)
        has_begun = np.logical_or.accumulate(~is_blank) | self._has_answered
        self._has_answered = bool(has_begun[-1])
        errors = np.where(has_begun, answers, truths.means) - values
        is_lost = is_scored & np.isnan(errors)
        errors[is_lost] = 2 * MAX_VALUE
        self._errors.add(errors[is_scored])
        sizes = np.where(is_scored, np.abs(errors), 0)
        if sizes[worst := int(sizes.argmax())] > self._worst_error and len(truths.positions):
            self._worst_error, self._worst_row = (
                float(sizes[worst]),
                int(truths.positions[worst]) + 1,
            )
        self._unanswered += int(np.count_nonzero(is_scored & is_blank))
        self._diverged += int(np.count_nonzero(is_lost))

        ends = np.full((len(values), 2), np.nan) if outcome.intervals is None else outcome.intervals
        is_bounded = is_scored & ~is_blank & np.isfinite(ends).all(axis=1)
        low, high = np.where(is_bounded, ends.T, np.nan)
        self._total_width = float(running_sum(self._total_width, (high - low)[is_bounded])[-1])
        self._spans.advance(len(values))
        shown = np.array([values, answers, low, high])
        self._latest = np.vstack([self._latest, shown.T[-_LATEST_ROWS:]])[-_LATEST_ROWS:]
        for name, series in zip(_SAMPLED, shown, strict=True):
            self._spans.add(name, series, None)
        self._spans.add("bounded", is_bounded)
        self._spans.add("covered", (low <= values) & (values <= high))
        return np.abs(errors)

    def scores(self) -> dict[str, Any]:
        series = {name: self._spans[name] for name in (*_SAMPLED, "bounded", "covered")}
        sample = SampledRows(self._spans.ends(), **series, latest=self._latest)
        bounded, has_answers = int(sample.bounded.sum()), self._errors.rows > self._unanswered
        is_dominated = not self._diverged and self._errors.is_dominated_by(self._worst_error)
        return {
            **(self._errors.scores(self._stream.scored.variance) if has_answers else {}),
            "coverage": int(sample.covered.sum()) / bounded if bounded else None,
            "interval_width": self._total_width / bounded if bounded else None,
            "unanswered_rows": self._unanswered,
            "diverged_rows": self._diverged,
            "dominant_row": self._worst_row if is_dominated else None,
            "sampled_rows": sample,
        }
