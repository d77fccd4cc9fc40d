"""rillet's models in River, scikit-learn and CapyMOA, and other people's learners in rillet."""

from typing import TYPE_CHECKING, Any

from rillet.compat.settings import checked_model
from rillet.errors import OptionError
from rillet.model.classifier import Classifier
from rillet.model.model import Model, runner_of

# Each library is imported only when its adapter is asked for.
if TYPE_CHECKING:
    from rillet.compat import to_capymoa, to_river, to_sklearn

__all__ = ["as_capymoa", "as_river", "as_sklearn"]


# Unused slots cost bytes, and dilute a forest's draws of features.
_SPARE_FEATURES = 16


def as_river(model: Model, *, spare_features: int = _SPARE_FEATURES) -> "to_river.RilletEstimator":
    """A River classifier, regressor or anomaly detector that trains this very model, as it stands.

    Parameters
    ----------
    model
        A rillet learner. It is the estimator's ``model``.
    spare_features : int
        Room for this many numeric keys that the first row lacks. A model that
        has a schema, or has learned, keeps its own features. Each takes budget, and counts among
        the features that a forest draws from, so give 0 if the keys never change. Braid learns
        any further keys as terms.

    Notes
    -----
    Without a schema, the first learned row fixes the features, and text under a numeric key is a
    `StreamError`. Other learners than Braid ignore a later key that has text, with a warning. List
    such keys as nominal in a schema.

    There are no mini-batch methods. ``clone`` takes the learner's own arguments, and starts
    afresh. ``mutate({"budget": "8KiB"})`` resizes the running model.

    A regressor's ``predict_one(x, with_interval=True)`` gives the interval, in a pipeline too.
    """
    from rillet.compat.to_river import BY_TASK

    return BY_TASK[checked_model(model).task]._around(model, spare_features)


def as_sklearn(model: Model) -> "to_sklearn.RilletEstimator":
    """A scikit-learn classifier, regressor or outlier detector with the model's settings.

    The model given is never changed: what is fitted is the estimator's ``model_``.
    If the model has learned, the estimator starts out fitted with a copy of it.
    ``partial_fit`` goes on from there, and ``fit`` starts afresh.

    The parameters are ``budget``, ``on_full``, ``seed``, ``schema``, the learner's options, and
    ``learner``, which is its class. ``set_params`` applies at the next ``fit``, so resize a fitted
    model with ``model_.set_budget``.

    ``X`` is a dense array or a data frame, with NaN for a missing value. Text and category columns
    are nominal. Two labels that rillet reads as one, such as "1" and "01", are refused.
    ``partial_fit`` needs no ``classes``, and gives the same model however the rows are split.

    A regressor's ``predict(X, return_interval=True)`` gives the values and their intervals. Its
    ``fit`` mixes the rows, as a detector's does.

    A detector predicts -1 for an alarm and 1 otherwise, and its ``score_samples`` are the model's
    scores with their sign turned. It takes no ``sample_weight``, since a detector's weights do not
    stand for repeated rows.
    """
    from rillet.compat.to_sklearn import BY_TASK

    return BY_TASK[checked_model(model).task]._around(model)


def as_capymoa(model: Model, schema: Any) -> "to_capymoa.RilletClassifier":
    """A CapyMOA classifier that trains this very model, going on from what it has learned.

    Parameters
    ----------
    model
        A rillet classifier. It is the adapter's ``model``.
    schema : capymoa.stream.Schema
        The stream's. A model without a schema takes its features and classes from it. One that
        has a schema is matched by name, or by position if it learned from arrays.
    """
    model = checked_model(model)
    if not isinstance(model, Classifier):  # Before Java is started.
        raise OptionError(
            f"as_capymoa takes only classifiers, and {type(model).__name__} is made to "
            f"{runner_of(model).task.goal}. Use as_river or as_sklearn."
        )
    from rillet.compat.to_capymoa import RilletClassifier

    return RilletClassifier._around(model, schema)
