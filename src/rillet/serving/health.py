"""How a model has done of late, in a record of fixed size that its file keeps."""

import base64
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.errors import DamagedModel
from rillet.model.model import Model, runner_of
from rillet.rows.batch import Targets
from rillet.rows.cells import canonical
from rillet.running.joining import JoinedSchedule, Mishap, as_answers
from rillet.running.loop import Sink
from rillet.running.runner import Outcome, Step
from rillet.running.waiting import WaitingRows, stored_bytes

PERIOD_ROWS = 1_000
MOST_PERIODS = 48

COUNTS = (
    *("rows", "answered", "scored", "skipped_rows", "rows_with_missing_values", "drift_alarms"),
    *(each.name.lower() for each in Mishap),
)
# A loss is 1 for a wrong class or an alarm, or else a squared error. The baseline's is that of the
# best constant answer for its period.
_PERIOD = np.dtype([(name, "<f8") for name in (*COUNTS, "loss", "baseline_loss", "waiting_rows")])
_LEAST_RECENT = 500

_BLOCK = 50
_FIRST_BLOCKS, _USUAL_BLOCKS = 4, 40
# In standard deviations: what a block may exceed for free, and the sum of the rest that alarms.
_SLACK, _ALARMING = 0.75, 6.0
# The most that one block counts for in the scatter, and in that sum. It may hold an outlier.
_WIDEST_STEP, _HIGHEST_STEP = 2.5, 3.5

Series = tuple[NDArray[np.intp], Any]


@dataclass
class _RiseWatch:
    """A CUSUM test on the mean loss of blocks of rows, against their own mean and scatter."""

    rows: float = 0
    total: float = 0
    blocks: float = 0
    mean: float = 0
    variance: float = 0
    excess: float = 0

    def alarms(self, losses: NDArray[np.float64], *, are_shares: bool) -> list[int]:
        """The places of those that raise one."""
        found, start = [], 0
        while start < len(losses):
            part = losses[start : start + _BLOCK - int(self.rows) % _BLOCK]
            self.rows, self.total = self.rows + len(part), self.total + float(part.sum())
            start += len(part)
            if self.rows >= _BLOCK and self._rises(self.total / self.rows, are_shares):
                found.append(start - 1)
        return found

    def _rises(self, mean: float, is_share: bool) -> bool:
        # On these scales, chance alone gives about the same scatter at any level.
        level = 2 * math.asin(math.sqrt(min(mean, 1))) if is_share else math.log(mean + 1e-300)
        step, self.rows, self.total = level - self.mean, 0, 0
        if self.blocks >= _FIRST_BLOCKS:
            deviation = math.sqrt(max(self.variance, 1 / _BLOCK))
            self.excess = max(self.excess + min(step / deviation, _HIGHEST_STEP) - _SLACK, 0)
        if self.excess > _ALARMING:
            self.blocks = self.excess = 0
            return True
        self.blocks = min(self.blocks + 1, _USUAL_BLOCKS)
        self.mean += step / self.blocks
        if self.blocks > 1:  # A rise must not widen its own yardstick.
            most = _WIDEST_STEP**2 * max(self.variance, 1 / _BLOCK)
            self.variance += (min(step * step, most) - self.variance) / (self.blocks - 1)
        return False


class Health(Sink):
    """Counts by periods of rows. As they grow many, the older ones are joined.

    Raises DamagedModel if the model's file has a record that is not valid.

    Attributes
    ----------
    schedule
        If labels are joined by ID. This then takes each step after its `KeptAnswers`.
    """

    schedule: JoinedSchedule | None = None

    def __init__(self, model: Model) -> None:
        self._model, self._task = model, runner_of(model).task
        self._periods, self._watch = np.zeros(1, _PERIOD), _RiseWatch()
        # Of the open period's targets.
        self._classes, self._mean = Counter[str](), 0.0
        if (stored := runner_of(model).feed.get("health")) is not None:
            self._unpack(stored)

    @property
    def rows(self) -> int:
        return int(self._periods["rows"].sum())

    def take(self, step: Step, outcomes: Sequence[Outcome]) -> None:
        if step.bad_row:
            self._add(1, {"skipped_rows": np.zeros(1, np.intp)})
            return
        found = self.schedule and self.schedule.latest
        answered = found.answered if found else np.arange(len(step))
        counted = {"answered": answered}
        if step.tested:
            counted["rows_with_missing_values"] = answered[np.isnan(step.tested.values).any(axis=1)]
        for mishap in Mishap if found else ():
            assert found
            counted[mishap.name.lower()] = np.array(found.mishaps[mishap], np.intp)
        if not step.learned:
            self._add(step.rows_read, counted)
            return
        places = found.labels if found else answered
        losses = self._losses(step, outcomes[0])
        scored = np.flatnonzero(~np.isnan(losses))
        places, losses, is_numeric = places[scored], losses[scored], self._task.has_numeric_target
        alarms = self._watch.alarms(
            np.sqrt(losses) if is_numeric else losses, are_shares=not is_numeric
        )
        counted |= {"scored": places, "drift_alarms": places[alarms]}
        self._add(step.rows_read, counted, losses, step.learned.targets[scored])

    def status(self) -> dict[str, Any]:
        """The totals, and the scores of the latest periods."""
        periods = self._periods
        enough = np.cumsum(periods["scored"][::-1]) >= _LEAST_RECENT
        recent = periods[-1 - int(enough.argmax()) :] if enough.any() else periods
        scored = recent["scored"].sum()
        return {
            "metric": self._metric,
            **self._scores(scored, recent["loss"].sum(), recent["baseline_loss"].sum()),
            "recent_rows": int(scored),
            **{name: int(periods[name].sum()) for name in COUNTS},
            "waiting_rows": int(periods["waiting_rows"][-1]),
        }

    def history(self) -> list[dict[str, Any]]:
        """For each period, the oldest first. ``end`` counts the rows up to it."""
        periods = self._periods[self._periods["rows"] > 0]
        return [
            {
                "end": int(end),
                **self._scores(each["scored"], each["loss"], each["baseline_loss"]),
                **{name: int(each[name]) for name in (*COUNTS, "waiting_rows")},
            }
            for end, each in zip(periods["rows"].cumsum(), periods, strict=True)
        ]

    def packed(self) -> dict[str, Any]:
        """Filled up with zeros, so that the file keeps its size."""
        periods = np.zeros(MOST_PERIODS, _PERIOD)
        periods[: len(self._periods)] = self._periods
        state = np.array([self._mean, *astuple(self._watch)], "<f8")
        return {
            "periods": base64.b64encode(periods.tobytes()).decode(),
            "state": base64.b64encode(state.tobytes()).decode(),
            "classes": dict(sorted(self._classes.items())),
        }

    def _unpack(self, stored: Mapping[str, Any]) -> None:
        try:
            periods = np.frombuffer(base64.b64decode(stored["periods"]), _PERIOD)
            state = np.frombuffer(base64.b64decode(stored["state"]), "<f8")
            self._mean, *watch = state.tolist()
            self._watch, self._classes = _RiseWatch(*watch), Counter(stored["classes"])
            values = np.array([*periods.view("<f8"), *self._classes.values(), *watch[:3]], float)
            is_valid = np.isfinite(state).all() and ((values >= 0) & (values < 1e300)).all()
        except (TypeError, ValueError, LookupError, OverflowError):
            is_valid = False
        if not is_valid or len(periods) != MOST_PERIODS:
            raise DamagedModel("its record of health is not valid")
        self._periods = periods[: max(np.count_nonzero(periods["rows"]), 1)].copy()

    @property
    def _metric(self) -> str:
        if not self._task.needs_labels:
            return "alarm_rate"
        return "rmse" if self._task.has_numeric_target else "accuracy"

    def _scores(self, rows: float, loss: float, baseline_loss: float) -> dict[str, float | None]:
        if not rows:
            return {"score": None, "baseline": None}
        score, baseline = float(loss / rows), float(baseline_loss / rows)
        if not self._task.needs_labels:
            return {"score": score, "baseline": self._model.options["false_alarm_rate"]}
        if self._task.has_numeric_target:
            return {"score": math.sqrt(score), "baseline": math.sqrt(baseline)}
        return {"score": 1 - score, "baseline": 1 - baseline}

    def _losses(self, step: Step, outcome: Outcome) -> NDArray[np.float64]:
        """Of the answer that each lesson's row was given; NaN if it is not scored."""
        assert step.learned is not None
        truths, given = step.learned.targets, outcome.predictions
        if not self._task.needs_labels:
            return (given.values > 0).astype(np.float64)
        joined = self.schedule
        kept = joined.waiting.answers[joined.latest.lessons] if joined else None
        if not truths.are_classes:
            errors = truths.values - (given.values if kept is None else kept.astype(np.float64))
            return np.where(step.learned.teaches, np.square(errors.clip(-1e100, 1e100)), np.nan)
        if kept is None:
            codes = {canonical(label): code for code, label in enumerate(truths.classes)}
            own = np.array([*(codes.get(canonical(each), -2) for each in given.classes), -2])
            is_wrong, has_answer = own[given.values] != truths.values, given.known
        else:
            is_wrong, has_answer = kept != as_answers(truths), kept != np.full(len(kept), None)
        return np.where(step.learned.teaches & has_answer, is_wrong, np.nan)

    def _add(
        self,
        rows: int,
        counted: Mapping[str, NDArray[np.intp]],
        losses: NDArray[np.float64] | None = None,
        truths: Targets | None = None,
    ) -> None:
        """``counted`` has rising places among the rows. The others go with its ``scored``."""
        first = PERIOD_ROWS - int(self._periods["rows"][-1]) % PERIOD_ROWS
        edges = [0, *range(first, rows, PERIOD_ROWS), rows]
        cuts = {name: np.searchsorted(each, edges).tolist() for name, each in counted.items()}
        for at, (start, stop) in enumerate(pairwise(edges)):
            if self._periods["rows"][-1] >= PERIOD_ROWS:
                self._open_period()
            period = self._periods[-1]
            if losses is not None and truths is not None:
                part = slice(*cuts["scored"][at : at + 2])
                period["loss"] += losses[part].sum()
                if self._task.needs_labels and part.stop > part.start:
                    self._follow_baseline(period, truths[part])
            period["rows"] += stop - start
            for name, cut in cuts.items():
                period[name] += cut[at + 1] - cut[at]
            period["waiting_rows"] = self.schedule.waiting_before(stop) if self.schedule else 0

    def _follow_baseline(self, period: Any, truths: Targets) -> None:
        before, count = period["scored"], len(truths.values)
        if truths.are_classes:
            for code, rows in enumerate(np.bincount(truths.values).tolist()):
                if rows:
                    self._classes[str(canonical(truths.classes[code]))] += rows
            period["baseline_loss"] = max(before + count - max(self._classes.values()), 0)
            return
        shift, share = truths.values.mean() - self._mean, count / (before + count)
        period["baseline_loss"] += truths.values.var() * count + shift * shift * before * share
        self._mean += float(shift * share)

    def _open_period(self) -> None:
        periods = self._periods
        if len(periods) == MOST_PERIODS:
            # The two that are shortest for their age.
            ages = periods["rows"][::-1].cumsum()[::-1]
            at = int(((periods["rows"][:-1] + periods["rows"][1:]) / ages[:-1]).argmin())
            for name in (*COUNTS, "loss", "baseline_loss"):
                periods[name][at + 1] += periods[name][at]
            periods = np.delete(periods, at)
        self._periods = np.append(periods, np.zeros(1, _PERIOD))
        self._classes, self._mean = Counter(), 0.0


def health_facts(model: Model) -> dict[str, Any] | None:
    """For ``inspect``. None unless ``learn`` has read rows for the model."""
    if not (health := Health(model)).rows:
        return None
    facts = health.status() | {"waiting_bytes": 0, "max_pending": None}
    if (packed := runner_of(model).feed.get("waiting")) is not None:
        facts |= {
            "waiting_bytes": stored_bytes(packed),
            "max_pending": WaitingRows.unpacked(packed).most,
        }
    return facts | {"history": health.history()}
