"""A rillet model as a scikit-learn classifier."""

import warnings
from contextlib import suppress
from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rillet.budget import DEFAULT_BUDGET, Budget, OnFull
from rillet.compat.settings import (
    LearnerClass,
    build,
    check_options,
    feature_names,
    is_learner,
    settings_of,
)
from rillet.errors import RilletWarning, StreamError, require
from rillet.learners.braid import Braid
from rillet.model.model import Model, option_defaults
from rillet.rows.cells import canonical
from rillet.rows.frames import is_frame
from rillet.schema import Schema, positional_names

_base: Any = require("sklearn.base", "sklearn", "as_sklearn")
_multiclass = require("sklearn.utils.multiclass", "sklearn", "as_sklearn")
_validation = require("sklearn.utils.validation", "sklearn", "as_sklearn")


class RilletClassifier(_base.ClassifierMixin, _base.BaseEstimator):  # type: ignore[misc]
    """What `rillet.compat.as_sklearn` returns. Its parameters are those of the learner.

    Attributes
    ----------
    model_
        The fitted rillet model, to save, export or measure.
    classes_
        The labels, sorted. They order the columns of `predict_proba`.
    """

    model_: Model
    classes_: NDArray[Any]

    def __init__(
        self,
        learner: LearnerClass = Braid,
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
        classifier = cls(type(model), **settings_of(model))
        if model.rows_learned:
            names = feature_names(model)
            classifier.n_features_in_ = len(names)
            if names != positional_names(len(names)):
                classifier.feature_names_in_ = np.array(names, object)
            classifier.classes_ = np.unique(np.array(model.classes))
            classifier.model_ = deepcopy(model)
        return classifier

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings. Only ``deep`` lists the learner's options that were never set."""
        unset = option_defaults(self.learner) if deep and is_learner(self.learner) else {}
        return {**super().get_params(deep=False), **unset, **self._options}

    def set_params(self, **params: Any) -> Self:
        """Change settings, the learner's own options among them, for the next `fit`."""
        common = super().get_params(deep=False)
        options = {name: value for name, value in params.items() if name not in common}
        if new := [name for name in options if name not in self._options]:
            check_options(params.get("learner", self.learner), new)
        for name in common.keys() & params.keys():
            setattr(self, name, params[name])
        self._options = self._options | options
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Start afresh, and learn the rows once, in order."""
        if self.__sklearn_is_fitted__():
            del self.model_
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

    def _fresh_model(self) -> Model:
        settings = self.get_params(deep=False)
        return build(settings.pop("learner"), settings)

    def _rows(self, X: Any, model: Model, *, reset: bool, **y: Any) -> Any:
        """A frame with names stays one, so that its text and categories are read as nominal."""
        if is_frame(X):
            _validation.validate_data(self, X, reset=reset, skip_check_array=True, **y)
            if hasattr(self, "feature_names_in_") and _has_names(X):
                return X
        has_text = model.schema and any(each.kind != "numeric" for each in model.schema.features)
        rows = _validation.check_array(
            X, dtype=None if has_text else "numeric", ensure_all_finite=False, estimator=self
        )
        if not is_frame(X):
            _validation.validate_data(self, rows, reset=reset, skip_check_array=True, **y)
        return rows

    def _columns(self) -> list[int]:
        """Where each of the model's classes is in `classes_`."""
        columns = {canonical(label): column for column, label in enumerate(self.classes_)}
        return [columns[canonical(label)] for label in self.model_.classes]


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
