"""A rillet model as a scikit-learn estimator."""

import warnings
from contextlib import suppress
from copy import deepcopy
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from rillet.budget import DEFAULT_BUDGET, Budget, OnFull
from rillet.compat.settings import (
    LearnerClass,
    build_like,
    check_options,
    feature_names,
    is_learner,
    settings_of,
)
from rillet.errors import RilletWarning, StreamError, require
from rillet.learners.anomaly import AnomalyDetector
from rillet.learners.braid import Braid
from rillet.learners.regressor import BraidRegressor
from rillet.limits import WARM_UP_ROWS
from rillet.model.arguments import to_batch
from rillet.model.classifier import Classifier
from rillet.model.model import Model, option_defaults
from rillet.rows.cells import canonical
from rillet.rows.frames import is_frame
from rillet.schema import Schema, positional_names
from rillet.text import counted

_base: Any = require("sklearn.base", "sklearn", "as_sklearn")
_utils = require("sklearn.utils", "sklearn", "as_sklearn")
_multiclass = require("sklearn.utils.multiclass", "sklearn", "as_sklearn")
_validation = require("sklearn.utils.validation", "sklearn", "as_sklearn")

# A detector that meets the same rows again and again takes any other for an anomaly. So a table is
# repeated only until the warm-up is over, and not at all if it has fewer rows than this.
_LEAST_ROWS = 30
# In fewer, the detector's own threshold misses many outliers that its scores rank well.
_CAUTIOUS_ROWS = 500
# In so few rows, an outlier that is learned hides itself. So one row in so many, the strangest,
# is scored by a model that learned only the others, and is left out if it scores above this.
_ROWS_PER_SUSPECT, _STRAY_SCORE = 10, 0.9995


class RilletEstimator(_base.BaseEstimator):  # type: ignore[misc]
    """What `rillet.compat.as_sklearn` returns. Its parameters are those of the learner.

    Attributes
    ----------
    model_
        The fitted rillet model, to save, export or measure.
    """

    _usual_learner: ClassVar[LearnerClass]
    model_: Model

    def __init__(
        self,
        learner: LearnerClass | None = None,
        *,
        budget: Budget = DEFAULT_BUDGET,
        on_full: OnFull = "adapt",
        seed: int = 1,
        schema: Schema | None = None,
        **options: Any,
    ) -> None:
        self.learner = learner
        self.budget = budget
        self.on_full = on_full
        self.seed = seed
        self.schema = schema
        self._options = options

    @classmethod
    def _around(cls, model: Model) -> Self:
        estimator = cls(type(model), **settings_of(model))
        if model.rows_learned:
            estimator._start_from(model)
        return estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings. Only ``deep`` lists the learner's options that were never set."""
        learner = self.learner or self._usual_learner
        unset = option_defaults(learner) if deep and is_learner(learner) else {}
        return {**super().get_params(deep=False), **unset, **self._options}

    def set_params(self, **params: Any) -> Self:
        """Change settings, the learner's own options among them, for the next `fit`."""
        common = super().get_params(deep=False)
        options = {name: value for name, value in params.items() if name not in common}
        if new := [name for name in options if name not in self._options]:
            check_options(params.get("learner", self.learner) or self._usual_learner, new)
        for name in common.keys() & params.keys():
            setattr(self, name, params[name])
        self._options = self._options | options
        return self

    def _start_from(self, model: Model) -> None:
        names = feature_names(model)
        self.n_features_in_ = len(names)
        if names != positional_names(len(names)):
            self.feature_names_in_ = np.array(names, object)
        self.model_ = deepcopy(model)

    def _forget(self) -> None:
        if self.__sklearn_is_fitted__():
            del self.model_

    def _fresh_model(self) -> Any:
        settings, usual = self.get_params(deep=False), self._usual_learner
        return build_like(usual, settings.pop("learner") or usual, settings)

    def _rows(self, X: Any, model: Model, *, reset: bool, **y: Any) -> Any:
        """A frame with names stays one, so that its text and categories are read as nominal."""
        if is_frame(X):
            _validation.validate_data(self, X, reset=reset, skip_check_array=True, **y)
            if hasattr(self, "feature_names_in_") and _has_names(X):
                return X
        has_text = model.schema and any(not each.holds_numbers for each in model.schema.features)
        rows = _validation.check_array(
            X, dtype=None if has_text else "numeric", ensure_all_finite=False, estimator=self
        )
        if not is_frame(X):
            _validation.validate_data(self, rows, reset=reset, skip_check_array=True, **y)
        return rows


class RilletClassifier(_base.ClassifierMixin, RilletEstimator):  # type: ignore[misc]
    """A rillet classifier in scikit-learn.

    Attributes
    ----------
    classes_
        The labels, sorted. They order the columns of `predict_proba`.
    """

    _usual_learner = Braid
    model_: Classifier
    classes_: NDArray[Any]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Start afresh, and learn the rows once, in order."""
        self._forget()
        self.partial_fit(X, y, sample_weight=sample_weight)
        if flush := getattr(self.model_, "flush", None):
            flush()  # No more rows will come to fill AttenMLP's last segment.
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Go on learning. ``classes`` is optional: a new label adds to `classes_` at any time."""
        is_first = not self.__sklearn_is_fitted__()
        model = self._fresh_model() if is_first else self.model_
        rows = self._rows(X, model, reset=is_first, y=y)
        y = _validation.column_or_1d(y, warn=True)
        _validation.assert_all_finite(y, input_name="y")
        _multiclass.check_classification_targets(y)
        labels = _distinct_labels(y, classes)
        refused = model.rows_refused
        model.learn_many(rows, y, sample_weight)
        if not model.rows_learned:
            raise StreamError(
                "Nothing was learned. Give at least one row whose weight is above zero, and "
                "whose class the schema allows."
            )
        self.classes_ = labels if is_first else _extended(self.classes_, labels)
        if listed := model.schema and model.schema.classes:
            self.classes_ = _extended(self.classes_, np.array(listed))
        self.model_ = model
        if listed and model.rows_refused > refused:  # The model tells of those that do not fit.
            warnings.warn(
                f"{model.rows_refused - refused:,} rows were not learned, as their class is "
                "outside the schema. List the class.",
                RilletWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The label for each row."""
        _validation.check_is_fitted(self)
        labels = self.model_.predict_many(self._rows(X, self.model_, reset=False)).tolist()
        columns = dict(zip(self.model_.classes, self._columns(), strict=True))
        return self.classes_[[columns[label] for label in labels]]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A row of probabilities for each row, with a column for each of `classes_`."""
        _validation.check_is_fitted(self)
        learned = self.model_.predict_proba_many(self._rows(X, self.model_, reset=False))
        shares = np.zeros((len(learned), len(self.classes_)))
        shares[:, self._columns()] = learned
        return shares

    def _start_from(self, model: Model) -> None:
        super()._start_from(model)
        self.classes_ = np.unique(np.array(model.classes))

    def _columns(self) -> list[int]:
        """Where each of the model's classes is in `classes_`."""
        columns = {canonical(label): column for column, label in enumerate(self.classes_)}
        return [columns[canonical(label)] for label in self.model_.classes]


class RilletRegressor(_base.RegressorMixin, RilletEstimator):  # type: ignore[misc]
    """A rillet regressor in scikit-learn."""

    _usual_learner = BraidRegressor
    model_: BraidRegressor

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Start afresh, and learn the rows once in a mixed order, whichever they come in.

        For a time series, use `partial_fit`, which keeps the order.
        """
        self._forget()
        return self._learn(X, y, sample_weight, mixes=True)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Go on learning, each row once, in order."""
        return self._learn(X, y, sample_weight, mixes=False)

    def predict(self, X: Any, return_interval: bool = False) -> Any:
        """The value for each row.

        With ``return_interval``, which a pipeline passes on, it is a pair: the values, and a row
        of low and high for each.
        """
        _validation.check_is_fitted(self)
        values = self.model_.predict_many(rows := self._rows(X, self.model_, reset=False))
        return (values, self.model_.predict_interval_many(rows)) if return_interval else values

    def _learn(self, X: Any, y: Any, weights: Any, *, mixes: bool) -> Self:
        is_first = not self.__sklearn_is_fitted__()
        model = self._fresh_model() if is_first else self.model_
        rows = self._rows(X, model, reset=is_first, y=y)
        y = _validation.column_or_1d(y, dtype=np.float64, warn=True)
        _validation.assert_all_finite(y, input_name="y")
        weights = np.ones(len(y)) if weights is None else _validation.column_or_1d(weights)
        _validation.check_consistent_length(rows, y, weights)
        if mixes:
            order = _mixed_order(rows, model, y, weights)
            rows, y, weights = _take(rows, order), y[order], weights[order]
        model.learn_many(rows, y, weights)
        if not model.rows_learned:
            raise StreamError("Nothing was learned. Give a row whose weight is above zero.")
        self.model_ = model
        return self


class RilletOutlierDetector(_base.OutlierMixin, RilletEstimator):  # type: ignore[misc]
    """A rillet anomaly detector in scikit-learn.

    Attributes
    ----------
    offset_
        A row whose `score_samples` is below this is an outlier.
    """

    _usual_learner = AnomalyDetector
    model_: AnomalyDetector
    offset_: float

    def fit(self, X: Any, y: Any = None) -> Self:
        """Start afresh, and learn the rows in a mixed order, whichever they come in.

        ``y`` is ignored. For a time series, use `partial_fit`, which keeps the order.

        Of a table of under 500 rows, the plain outliers are not learned, and ``offset_`` is raised
        until ``false_alarm_rate`` of its rows, rounded down, are outliers. One of under 64 is
        repeated, to warm the detector up.
        """
        self._forget()
        model = self._fresh_model()
        rows = self._rows(X, model, reset=True)
        order = _mixed_order(rows, model)
        is_short = _LEAST_ROWS <= len(order) < _CAUTIOUS_ROWS
        if is_short:
            model = self._without_strays(rows, order)
        else:
            model.learn_many(_take(rows, order))
        self._adopt(model)
        if len(order) < _LEAST_ROWS:
            warnings.warn(
                f"{counted(len(order), 'row')} cannot show what is normal, so no outlier will be "
                f"found. Give at least {_LEAST_ROWS}.",
                RilletWarning,
                stacklevel=2,
            )
        outliers = int(round(len(order) * model.options["false_alarm_rate"], 4))
        if is_short and outliers:
            self.offset_ = max(float(np.sort(-model.score_many(rows))[outliers]), self.offset_)
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Go on learning, each row once, with the model's own threshold. ``y`` is ignored."""
        is_first = not self.__sklearn_is_fitted__()
        model = self._fresh_model() if is_first else self.model_
        model.learn_many(self._rows(X, model, reset=is_first))
        self._adopt(model)
        return self

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """The model's scores with their sign turned: from -1, for the strangest, to 0."""
        _validation.check_is_fitted(self)
        return -self.model_.score_many(self._rows(X, self.model_, reset=False))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> NDArray[np.int_]:
        """-1 for a row that raises an alarm, and 1 for any other."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _start_from(self, model: Model) -> None:
        super()._start_from(model)
        self.offset_ = -self.model_.threshold

    def _adopt(self, model: AnomalyDetector) -> None:
        if not model.rows_learned:
            raise StreamError("Nothing was learned. Give at least one row.")
        self.model_, self.offset_ = model, -model.threshold

    def _without_strays(self, rows: Any, order: NDArray[np.intp]) -> AnomalyDetector:
        def taught(places: NDArray[np.intp]) -> AnomalyDetector:
            model: AnomalyDetector = self._fresh_model()
            model.learn_many(_take(rows, np.resize(places, max(len(places), WARM_UP_ROWS))))
            return model

        ranks = np.argsort(-taught(order).score_many(rows)[order], kind="stable")
        suspects = ranks[: len(order) // _ROWS_PER_SUSPECT]
        scores = taught(np.delete(order, suspects)).score_many(rows)[order[suspects]]
        return taught(np.delete(order, suspects[scores > _STRAY_SCORE]))


BY_TASK: dict[str, type[RilletEstimator]] = {
    "classification": RilletClassifier,
    "regression": RilletRegressor,
    "anomaly": RilletOutlierDetector,
}


def _mixed_order(rows: Any, model: Model, *more_columns: NDArray[Any]) -> NDArray[np.intp]:
    """They are sorted first, so that the order depends only on their values and the seed."""
    batch = to_batch(rows, features=model.schema.features if model.schema else None)
    keys = batch.values.T.copy()
    for column, categories in batch.categories.items():  # Codes go by first appearance.
        ranks = np.argsort(np.argsort([canonical(each) or "" for each in categories]))
        known = ~np.isnan(keys[column])
        keys[column, known] = ranks[keys[column, known].astype(np.intp)]
    return np.random.default_rng(model.seed).permutation(np.lexsort([*more_columns, *keys]))


def _take(rows: Any, places: NDArray[np.intp]) -> Any:
    return _utils._safe_indexing(rows, places)  # Public, despite its name.


def _has_names(frame: Any) -> bool:
    names = frame.column_names if hasattr(frame, "column_names") else frame.columns
    return all(isinstance(name, str) for name in names)


def _distinct_labels(y: NDArray[Any], classes: Any) -> NDArray[Any]:
    labels = np.unique(y if classes is None else classes)
    seen: dict[str | None, Any] = {}
    for label in labels.tolist():
        if (first := seen.setdefault(canonical(label), label)) is not label:
            raise StreamError(f"The labels {first!r} and {label!r} would be one class. Rename one.")
    for label in [] if classes is None else np.unique(y).tolist():
        if canonical(label) not in seen:
            raise StreamError(f"y has the label {label!r}, which is not in classes. Add it.")
    return labels


def _extended(known: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    texts = set(map(canonical, known))
    new = labels[[canonical(label) not in texts for label in labels]]
    return np.union1d(known, _spelled_like(known, new)) if len(new) else known


def _spelled_like(known: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
    """A schema lists the class 2 as "2", and that must not turn every label into text."""
    if known.dtype.kind in "biuf" and new.dtype.kind in "UO":
        texts = list(map(canonical, new))
        with suppress(ValueError, OverflowError):
            numbers = np.array(texts).astype(float if known.dtype.kind == "f" else int)
            for each in (numbers.astype(known.dtype), numbers):
                if list(map(canonical, each)) == texts:
                    return each
    return new
