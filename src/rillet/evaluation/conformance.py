"""`rillet.check_learner`: the promises, checked from outside on any learner."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from rillet import checks
from rillet.budget import Budget, parse_budget
from rillet.compat.python_runner import AnyLearner
from rillet.compat.shapes import METHODS, Budgeted, tasks_of
from rillet.errors import BudgetError, OptionError, PromiseError, require
from rillet.evaluation.one_learner import evaluate
from rillet.model.model import Model
from rillet.tasks import Task
from rillet.tasks.anomaly import ANOMALY
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.registry import check_task, task_named
from rillet.tasks.regression import REGRESSION

Row = tuple[dict[str, Any], float]

_FEATURES = ("a", "b", "c", "d")
# A learner for two classes may take no others.
_LABELS = (False, True)
# Wrong labels keep a learner growing.
_NOISE = 0.1
_PROBES = 300
_ROUNDS_TO_ADAPT = 10
_LEAST_ACCURACY = 0.75
_MOST_HARM = 0.05
_BAD_VALUES = (math.nan, math.inf, -math.inf, 1e30)


class _Broken(Exception):
    """Its one argument says what was seen."""


def check_learner(
    learner: AnyLearner | Callable[[], AnyLearner],
    *,
    budget: Budget = "32KiB",
    promises: Iterable[int] = range(1, 8),
    rows: int = 2000,
    seed: int = 1,
    task: str | None = None,
) -> None:
    """Hold a learner of any task to the promises, on generated rows.

    The rows have four numbers and two classes, of which a detector learns one and must find the
    other. A regressor learns a curve of the first number. Passing shows no fault on those rows, and
    proves no more.

    Parameters
    ----------
    learner
        A class or function that makes a new learner, or an untrained learner, which is copied.
    budget : int or str
        One that the learner can work in, but would outgrow on so many rows if it kept them.
    promises : iterable of int
        Their numbers. 8, that what was taught is kept, is not for detectors, and is checked only if
        it is listed.
    rows : int
        The length of each stream. The learner has ten times as many to adapt in.
    seed : int
        Draws the rows.
    task : str, optional
        Needed only for a regressor that has the same methods as a classifier.

    Raises
    ------
    PromiseError
        After all the checks, if any failed. Its ``broken`` says what was seen, by promise.

    Examples
    --------
    >>> import rillet
    >>> check_learner(rillet.Braid)
    """
    if (size := parse_budget(budget)) is None:
        raise OptionError("budget=None leaves nothing to check. Give a size, such as '32KiB'.")
    if not isinstance(promises, Iterable):
        raise checks.refusal("promises", promises, "a list of numbers")
    numbers = sorted({checks.whole("promises", each, 1, len(_PROMISES)) for each in promises})
    make = partial(_copy_of, learner) if _is_learner(learner) else learner
    if not callable(make) or not _is_learner(sample := make()):
        raise OptionError(
            f"{learner!r:.60} is not a learner. Give an object with {METHODS}, or something that "
            "makes one."
        )
    kind = tasks_of(sample)[0] if task is None else task_named(task)
    if kind not in tasks_of(sample):
        check_task(type(sample).__name__, tasks_of(sample)[0], kind)
    if not kind.needs_labels and len(_PROMISES) in numbers:
        raise OptionError(
            f"Promise {len(_PROMISES)} is about labels, and this learner is made to {kind.goal}. "
            "Leave it out of promises."
        )
    rows, seed = checks.whole("rows", rows, 100, 10**7), checks.whole("seed", seed, 0, 2**32 - 1)
    broken = {}
    for number in numbers:
        try:
            _PROMISES[number - 1][1](_TRIALS[kind](make, size, rows, seed))
        except _Broken as seen:
            broken[number] = str(seen)
        except Exception as error:  # The learner's own, as a rule.
            broken[number] = f"{type(error).__name__}: {error}"
    if broken:
        lines = (f"\n  {n}. {_PROMISES[n - 1][0]}: {seen}" for n, seen in broken.items())
        raise PromiseError(f"The learner breaks these promises:{''.join(lines)}", broken)


class _Trial:
    """One check's rows and models, for a classifier."""

    task: Task = CLASSIFICATION
    measure, change = "accuracy", "the classes changed places"
    in_turn = "one class at a time"

    def __init__(self, make: Callable[[], Any], budget: int, rows: int, seed: int) -> None:
        self.make, self.budget = make, budget
        self._random = np.random.default_rng(seed)
        self.rows, self.probes = self.lessons(rows), self.draw(_PROBES, noise=0)

    def draw(self, count: int, noise: float = _NOISE, *, flipped: bool = False) -> list[Row]:
        high = self._random.random(count) < 0.5
        values = self._random.normal(size=(count, len(_FEATURES)))
        values[:, 0] += np.where(high, 2, -2)
        labels = (high ^ flipped ^ (self._random.random(count) < noise)).tolist()
        dicts = (dict(zip(_FEATURES, each, strict=True)) for each in values.tolist())
        return list(zip(dicts, labels, strict=True))

    def lessons(self, count: int, *, flipped: bool = False) -> list[Row]:
        return self.draw(count, flipped=flipped)

    def taught(self, rows: Sequence[Row]) -> Any:
        if isinstance(model := self.make(), Budgeted):
            model.set_budget(self.budget)
        return self.teach(model, rows)

    def teach(self, model: Any, rows: Iterable[Row]) -> Any:
        for x, y in rows:
            model.learn_one(*self.arguments(dict(x), y))
        return model

    def arguments(self, x: Any, y: Any) -> tuple[Any, ...]:
        """Those of ``learn_one`` and ``learn_many``."""
        return x, y

    def spoilt(self) -> dict[str, Row]:
        """Rows with one bad value, by its name."""
        x, y = self.rows[0]
        rows = {repr(value): (x | {_FEATURES[0]: value}, y) for value in _BAD_VALUES}
        return rows | {"a missing value": ({name: x[name] for name in _FEATURES[1:]}, y)}

    def ask(self, model: Any, x: dict[str, Any]) -> Any:
        return model.predict_one(dict(x))

    def answers(self, model: Any) -> list[Any]:
        """With the probabilities, if it gives any."""
        labels = [self.ask(model, x) for x, _ in self.probes]
        try:
            shares = [model.predict_proba_one(dict(x)) for x, _ in self.probes]
        except (AttributeError, NotImplementedError):
            return labels
        return labels + [repr(float(each.get(y, 0))) for each in shares for y in _LABELS]

    def agree(self, one: Any, other: Any) -> bool:
        """But for rounding."""
        return all(self.ask(one, x) == self.ask(other, x) for x, _ in self.probes)

    def merit(self, model: Any, rows: Sequence[Row]) -> float:
        return sum(bool(self.ask(model, x) == y) for x, y in rows) / len(rows)


class _NumberTrial(_Trial):
    """For a learner that answers with numbers."""

    def answers(self, model: Any) -> list[Any]:
        return [self.ask(model, x) for x, _ in self.probes]

    def agree(self, one: Any, other: Any) -> bool:
        return np.allclose(self.answers(one), self.answers(other), rtol=1e-6, atol=0)


class _DetectorTrial(_NumberTrial):
    """It learns rows of one class, and those of the other are the anomalies."""

    task = ANOMALY
    measure, change = "ROC AUC", "the normal rows and the anomalies changed places"

    def lessons(self, count: int, *, flipped: bool = False) -> list[Row]:
        rows: list[Row] = []
        while len(rows) < count:
            rows += [(x, y) for x, y in self.draw(count, noise=0, flipped=flipped) if not y]
        return rows[:count]

    def arguments(self, x: Any, y: Any) -> tuple[Any, ...]:
        return (x,)

    def ask(self, model: Any, x: dict[str, Any]) -> float:
        """No score ranks below any other."""
        score = model.score_one(dict(x))
        return -math.inf if score is None or math.isnan(score) else float(score)

    def merit(self, model: Any, rows: Sequence[Row]) -> float:
        normal, strange = (
            np.array([self.ask(model, x) for x, y in rows if y == label]) for label in _LABELS
        )
        return float((strange[:, None] > normal).mean() + (strange[:, None] >= normal).mean()) / 2


class _RegressorTrial(_NumberTrial):
    """Its target has a level for each class, and a slope."""

    task = REGRESSION
    measure, change, in_turn = "R²", "the target changed its sign", "in the order of the targets"

    def draw(self, count: int, noise: float = _NOISE, *, flipped: bool = False) -> list[Row]:
        rows, errors = super().draw(count, 0), self._random.normal(0, noise, count).tolist()
        curve = ((x, math.tanh(x["a"]) + 0.3 * x["b"]) for x, _ in rows)
        return [(x, (-y if flipped else y) + e) for (x, y), e in zip(curve, errors, strict=True)]

    def spoilt(self) -> dict[str, Row]:
        return super().spoilt() | {"a target of 1e+30": (self.rows[0][0], 1e30)}

    def ask(self, model: Any, x: dict[str, Any]) -> float:
        return float(model.predict_one(dict(x)) or 0)

    def merit(self, model: Any, rows: Sequence[Row]) -> float:
        """No lower than 0, so that one that has diverged has a figure too."""
        errors, truths = [self.ask(model, x) - y for x, y in rows], [y for _, y in rows]
        share = math.hypot(*errors) / math.sqrt(len(rows) * np.var(truths))
        return 1 - share**2 if share < 1 else 0.0


_TRIALS = {trial.task: trial for trial in (_Trial, _DetectorTrial, _RegressorTrial)}


def _copy_of(learner: Any) -> Any:
    """It is made as a pickle is, but the class need not be one that can be imported."""
    try:
        return deepcopy(learner)
    except TypeError as error:
        raise OptionError(
            f"{type(learner).__name__} cannot be copied ({error}), so it cannot be saved. "
            "Leave that part out in __getstate__, or give its class and leave out promise 5."
        ) from error


def _is_learner(given: object) -> bool:
    return not isinstance(given, type) and bool(tasks_of(given))


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise _Broken(otherwise)


def _hard_budget(trial: _Trial) -> None:
    result = evaluate(model := trial.make(), trial.rows, task=trial.task.name, budget=trial.budget)
    _require(result.compliant, f"in {trial.budget:,} bytes, {(result.reason or '').lower()}")
    if isinstance(model, Budgeted):
        lower = model.resource_usage().used_bytes * 3 // 4
        try:
            model.set_budget(lower)
        except ValueError:  # It may be below the minimum.
            return
        model.enforce_budget()
        used = model.resource_usage().used_bytes
        _require(
            used <= lower, f"it keeps {used:,} bytes after the budget is lowered to {lower:,}."
        )


def _true_size(trial: _Trial) -> None:
    result = evaluate(model := trial.make(), trial.rows, task=trial.task.name, budget=trial.budget)
    if isinstance(model, Budgeted):
        _require(result.size_method == "reported", (result.reason or "").lower())
        used = model.resource_usage().used_bytes
        model.set_budget(used)
        model.enforce_budget()
        _require(
            model.resource_usage().used_bytes == used,
            f"its own size, {used:,} bytes, is not a budget that it fits in as it is.",
        )


def _adapting_when_full(trial: _Trial) -> None:
    if isinstance(model := trial.taught(trial.rows), Budgeted):
        model.set_budget(min(model.resource_usage().used_bytes, trial.budget))
    probes = trial.draw(_PROBES, noise=0, flipped=True)
    for _ in range(_ROUNDS_TO_ADAPT):
        trial.teach(model, trial.lessons(len(trial.rows), flipped=True))
        if (accuracy := trial.merit(model, probes)) >= _LEAST_ACCURACY:
            return
    raise _Broken(
        f"{_ROUNDS_TO_ADAPT * len(trial.rows):,} rows after {trial.change}, "
        f"its {trial.measure} is {accuracy:.0%}."
    )


def _visible_failure(trial: _Trial) -> None:
    if isinstance(model := trial.make(), Budgeted):
        try:
            model.set_budget(1)
            trial.teach(model, trial.rows[:10])
        except BudgetError as refusal:
            _require(bool(refusal.required_bytes), "its BudgetError has no required_bytes.")
        else:
            raise _Broken("it takes a budget of 1 byte. Raise rillet.BudgetError with the minimum.")


def _repeatable(trial: _Trial) -> None:
    expected, half = trial.answers(trial.taught(trial.rows)), len(trial.rows) // 2
    again = trial.answers(trial.taught(trial.rows))
    _require(again == expected, "two new learners differ after the same rows. Seed it.")
    asked = trial.taught([])
    for x, y in trial.rows:
        trial.ask(asked, {name: 1000 * value for name, value in x.items()})
        trial.teach(asked, [(x, y)])
    _require(trial.answers(asked) == expected, "predicting changes it.")
    loaded = _copy_of(trial.taught(trial.rows[:half]))
    resumed = trial.answers(trial.teach(loaded, trial.rows[half:]))
    _require(resumed == expected, "it goes on differently once its state is copied.")


def _no_row_seen_early(trial: _Trial) -> None:
    """Only a batch can show a learner later rows. These are far larger, as a scale would notice."""
    if not hasattr(batched := trial.taught([]), "learn_many"):
        return
    late = len(trial.rows) * 9 // 10
    far = [({name: 50 * value for name, value in x.items()}, y) for x, y in trial.rows[late:]]
    rows = trial.rows[:late] + far
    dicts, labels = [dict(x) for x, _ in rows], [y for _, y in rows]
    batch = (dicts, labels) if isinstance(batched, Model) else _frames(dicts, labels)
    try:
        batched.learn_many(*trial.arguments(*batch))
    except (AttributeError, NotImplementedError):  # Such as a pipeline whose last step has none.
        return
    agreeing = trial.agree(batched, trial.taught(rows))
    _require(agreeing, "learn_many gives other predictions than its rows one by one.")


def _frames(dicts: list[dict[str, Any]], labels: list[float]) -> tuple[Any, Any]:
    """As River's and scikit-learn's batches are."""
    pandas = require("pandas", "baselines", "Checking learn_many")
    return pandas.DataFrame(dicts), pandas.Series(labels)


def _no_lasting_harm(trial: _Trial) -> None:
    clean = trial.merit(trial.taught(trial.rows), trial.probes)
    early = len(trial.rows) // 10
    for name, (bad, y) in trial.spoilt().items():
        model = trial.taught(trial.rows[:early])
        try:
            trial.ask(model, bad)
            accuracy = trial.merit(
                trial.teach(model, [(bad, y), *trial.rows[early:]]), trial.probes
            )
        except Exception as error:
            raise _Broken(f"{name} leads to {type(error).__name__}: {error}") from error
        fall = f"{name} in one row takes its {trial.measure} from {clean:.0%} to {accuracy:.0%}."
        _require(accuracy >= clean - _MOST_HARM, fall)


def _keeping_what_was_taught(trial: _Trial) -> None:
    rows = trial.draw(len(trial.rows), noise=0)
    mixed = trial.merit(trial.taught(rows), trial.probes)
    in_turn = trial.merit(trial.taught(sorted(rows, key=lambda row: row[1])), trial.probes)
    fall = f"taught {trial.in_turn} it scores {in_turn:.0%}, and {mixed:.0%} if they are mixed."
    _require(in_turn >= mixed - _MOST_HARM, fall)


_PROMISES = (
    ("The budget is hard", _hard_budget),
    ("The size is true", _true_size),
    ("A full model goes on adapting", _adapting_when_full),
    ("Failure is visible", _visible_failure),
    ("A run can be repeated", _repeatable),
    ("No row is seen early", _no_row_seen_early),
    ("One bad value does no lasting harm", _no_lasting_harm),
    ("What was taught is kept", _keeping_what_was_taught),
)
