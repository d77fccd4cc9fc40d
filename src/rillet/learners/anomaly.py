"""The default learner for anomalies."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import InitVar, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rillet.checks import flag, option, real_from
from rillet.learners.migrations.braid_layouts import FRAME_2, HEADER, SCREEN_BYTES
from rillet.learners.native import ClasslessRunner, NativeLearner
from rillet.limits import LEAST_FALSE_ALARM_RATE, MOST_FALSE_ALARM_RATE
from rillet.model.arguments import checked_weight, schema_of_row, schema_of_rows, to_batch
from rillet.model.vocabulary import CoreLabel, NewNames, Reads
from rillet.rows.batch import Batch, Targets
from rillet.running.runner import Outcome, Step, Want
from rillet.schema import Schema
from rillet.tasks.anomaly import ANOMALY

_UNKNOWN, _NORMAL = CoreLabel.UNKNOWN.value, CoreLabel.NORMAL.value

# As `rl_is_clock` reads a frame's history, in core/src/braid/frame.h.
_RISES, _CLOCK_RISES = 0x0F, 6


class DetectorRunner(ClasslessRunner):
    """It learns every row of a step, whatever its target."""

    task = ANOMALY
    # Until a week had passed, each new hour and weekday would be an alarm.
    reads = Reads.NOTHING
    noun = "An anomaly detector"

    def run(self, step: Step, want: Want = Want.NOTHING) -> Outcome:
        assert step.arrivals is None
        lessons = step.learned and _as_lessons(step.learned, self.rows_are_normal)
        tested = step.tested and replace(step.tested, targets=Targets.unknown(len(step.tested)))
        return self._answered(
            super().run(Step(lessons if step.is_prompt else tested, lessons), want)
        )

    def learn_unlabelled(self, X: Any, weights: Any, *, is_normal: bool) -> Outcome:
        rows = list(X) if isinstance(X, Iterator) else X
        with self.lock.to_change():
            batch = _as_lessons(to_batch(rows, None, weights, features=self._features()), is_normal)
            schema = None if self.state else schema_of_rows(rows, batch)
            return self._answered(self._run_or_start(Step(batch, batch), Want.NOTHING, schema))

    def start_again(self, schema: Schema, batches: Iterable[Batch]) -> None:
        super().start_again(schema, (_as_lessons(each, self.rows_are_normal) for each in batches))

    def _blank_outcome(self, rows: int, want: Want, features: int) -> Outcome:
        outcome = replace(Outcome.empty(rows, want), scores=np.zeros(rows, np.float32))
        if Want.FEATURE_SHARES in want:
            outcome.feature_shares = np.zeros((rows, features), np.float32)
        return outcome

    @staticmethod
    def _answered(outcome: Outcome) -> Outcome:
        """A model that has no features yet raises no alarm either."""
        outcome.predictions = Targets(outcome.predictions.values.clip(0), (False, True))
        return outcome


def _as_lessons(batch: Batch, is_normal: bool) -> Batch:
    label = CoreLabel.NORMAL if is_normal else CoreLabel.UNKNOWN
    return replace(batch, targets=Targets(np.zeros(len(batch), np.int32), [label]))


class AnomalyDetector(NativeLearner):
    """Scores how strange each row is, with no label, and raises an alarm for the strangest.

    It finds spikes, broken correlations, rows between the usual clusters, new categories and
    lasting shifts. It sizes itself from its budget, and so never runs full. The first 64 rows get
    a score of 0. A lasting shift stays alarmed for up to 2,048 rows, and is then the new normal.

    To commission a machine, teach it normal running and from then on only score. Scoring changes
    nothing, so the threshold then holds for good.

    Parameters
    ----------
    budget : int, str or None
        The most bytes that the model may own. A few features use only a few KiB of it.
    false_alarm_rate : float
        The share of normal rows that may raise an alarm, from 0.00001 to 0.25. It is met on a
        steady stream. One that drifts may have more or fewer.

    Examples
    --------
    >>> import numpy as np
    >>> load = np.random.default_rng(1).normal(size=(2000, 1))
    >>> readings = load * [3, 2] + [50, 20] + np.random.default_rng(2).normal(0, 0.2, (2000, 2))
    >>> model = AnomalyDetector(budget="4KiB")
    >>> model.learn_many(readings)
    >>> model.predict_one([53, 22]), model.predict_one([53, 18])
    (False, True)
    """

    name = "anomaly-detector"
    _runner_class = DetectorRunner

    false_alarm_rate: InitVar[float] = option(
        default=0.01, check=real_from(LEAST_FALSE_ALARM_RATE, MOST_FALSE_ALARM_RATE)
    )

    @property
    def threshold(self) -> float:
        """A score above this is an alarm. It is 1 less the false-alarm rate."""
        return float(np.float32(1) - np.float32(self._runner.given_options["false_alarm_rate"]))

    @property
    def ignored_features(self) -> list[str]:
        """Those that it now takes for clocks: they only rise, only fall, or hold dates."""
        with self._runner.lock:
            if not (state := self._runner.state):
                return []
            image, names = state.engine.image(), list(state.vocabulary.positions)
        start = int(np.frombuffer(image, HEADER, 1)["screen"][0]) + SCREEN_BYTES
        rises = np.frombuffer(image, FRAME_2, len(names), start)["history"] & _RISES
        return [names[j] for j in np.flatnonzero(rises >= _CLOCK_RISES)]

    def score_one(self, x: Any) -> float:
        """How strange a dict or 1-D array is, from 0 to 1. It changes nothing."""
        runner = cast(DetectorRunner, self._runner)
        if state := runner.state:
            score = state.vocabulary.plain_rows.score(runner.lock, state.engine, x)
            if score is not None:
                return score
        with runner.lock:
            state = runner.state
            return state.engine.score(state.vocabulary.encode_row(x, [])) if state else 0.0

    def predict_one(self, x: Any) -> bool:
        """Whether a row raises an alarm. It changes nothing."""
        return self.score_one(x) > self.threshold

    def explain_one(self, x: Any) -> dict[str, float]:
        """Each feature's share of a row's score. They add up to 1, once there are features."""
        with self._runner.lock:
            if not (state := self._runner.state):
                return {}
            shares = np.zeros(state.vocabulary.width, np.float32)
            state.engine.score(state.vocabulary.encode_row(x, []), shares)
            names = list(state.vocabulary.positions)
        return dict(zip(names, _whole(shares[None, : len(names)])[0].tolist(), strict=True))

    def learn_one(self, x: Any, *, weight: float = 1.0, normal: bool = False) -> None:
        """Learn a dict or 1-D array. A strange row teaches little, and one in a shift nothing.

        Give ``normal=True`` for a row that you know to be normal, as when you teach a machine's
        modes one after another. A ``weight`` below the usual one makes a row count for less.
        """
        if type(weight) is not float or not 0.0 <= weight < math.inf:
            weight = checked_weight(weight)
        runner, label = self._runner, _NORMAL if normal else _UNKNOWN
        state = runner.state
        if (
            state
            and weight
            and state.vocabulary.plain_rows.learn_code(runner.lock, state.engine, x, label, weight)
        ):
            return
        with runner.lock.to_change():
            state = runner.state or runner.start(schema_of_row(x))
            new_names: NewNames = []
            row = state.vocabulary.encode_row(x, new_names)
            if weight > 0:
                if state.vocabulary.settle_by_row(x):
                    row = state.vocabulary.encode_row(x, new_names := [])
                runner.state = state
                state.engine.learn(row, label, weight, new_names, (math.nan, math.nan))

    def score_many(self, X: Any) -> NDArray[np.float64]:
        """The score of each row of a 2-D array, a data frame or a list of dicts."""
        return np.asarray(self._runner.predict_rows(X).scores, np.float64)

    def explain_many(self, X: Any) -> NDArray[np.float64]:
        """A row of shares for each row, with a column for each feature."""
        with self._runner.lock:
            outcome, state = self._runner.predict_rows(X, Want.FEATURE_SHARES), self._runner.state
            if state is None or outcome.feature_shares is None:
                return np.zeros((len(outcome.ran_full), 0))
            return _whole(outcome.feature_shares[:, : len(state.vocabulary.positions)])

    def learn_many(self, X: Any, *, weights: Any = None, normal: bool = False) -> None:
        """Learn rows in order, exactly as `learn_one` would, but without the GIL.

        All are checked before any is learned. After Ctrl-C, `rows_learned` says where it stopped.
        """
        runner = cast(DetectorRunner, self._runner)
        runner.learn_unlabelled(X, weights, is_normal=flag("normal", normal))

    def test_then_train(self, X: Any, *, weights: Any = None) -> NDArray[np.bool_]:
        """Learn rows in order, and return whether each raised an alarm just before."""
        return self.score_then_train(X, weights=weights) > self.threshold

    def score_then_train(self, X: Any, *, weights: Any = None) -> NDArray[np.float64]:
        """The same, but return each row's score."""
        runner = cast(DetectorRunner, self._runner)
        return np.asarray(runner.learn_unlabelled(X, weights, is_normal=False).scores, np.float64)


def _whole(shares: NDArray[np.float32]) -> NDArray[np.float64]:
    totals = shares.sum(axis=1, keepdims=True, dtype=np.float64)
    return shares / np.where(totals > 0, totals, 1)
