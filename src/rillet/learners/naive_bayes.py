"""Naive Bayes."""

from rillet.budget import DEFAULT_BUDGET, Budget, OnFull
from rillet.learners.native import NativeLearner
from rillet.schema import Schema


class NaiveBayes(NativeLearner):
    """Naive Bayes, with Gaussians for numeric features and counts for nominal ones.

    It grows only with classes and categories. When full, it stops counting new
    categories and goes on learning the rest.

    Parameters
    ----------
    budget : int, str or None
        The most bytes that the model may own; None for no limit.
    on_full : {"adapt", "freeze"}
        Whether a full model goes on learning, or stops for good.
    seed : int
        Accepted like every learner's; this one draws no random numbers.
    schema : Schema, optional
        By default the first learned row fixes the features.

    Examples
    --------
    >>> model = NaiveBayes(budget="1KiB")
    >>> for heat, state in [(20, "idle"), (71, "busy"), (22, "idle"), (68, "busy")]:
    ...     model.learn_one({"heat": heat}, state)
    >>> model.predict_one({"heat": 65})
    'busy'
    """

    name = "naive-bayes"

    def __init__(
        self,
        *,
        budget: Budget = DEFAULT_BUDGET,
        on_full: OnFull = "adapt",
        seed: int = 1,
        schema: Schema | None = None,
    ) -> None:
        super().__init__(budget, on_full, seed, schema, {})
