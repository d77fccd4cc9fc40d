"""The Hoeffding tree."""

from rillet.budget import DEFAULT_BUDGET, Budget, OnFull
from rillet.learners.native import NativeLearner
from rillet.learners.options import tree_options
from rillet.schema import Schema


class HoeffdingTree(NativeLearner):
    """A decision tree that splits a leaf once the best test is statistically clear.

    When full, it drops the statistics of leaves that are seldom wrong and
    removes leaves that are seldom reached, so it goes on growing where that
    helps. After Domingos and Hulten (2000).

    Parameters
    ----------
    budget : int, str or None
        The most bytes that the model may own; None for no limit.
    on_full : {"adapt", "freeze"}
        Whether a full model sheds state and goes on learning, or stops for good.
    seed : int
        Accepted like every learner's; this one draws no random numbers.
    schema : Schema, optional
        By default the first learned row fixes the features.
    grace_period : int
        The weight that a leaf learns between tries at a split.
    confidence : float
        The accepted chance of choosing the wrong feature. Higher grows faster.
    tie_threshold : float
        A leaf splits regardless once the Hoeffding bound is below this.
    leaf_prediction : {"adaptive", "majority", "naive-bayes"}
        "adaptive" uses whichever of the others has done better in each leaf.

    Examples
    --------
    >>> import rillet
    >>> model = HoeffdingTree(budget="8KiB")
    >>> result = rillet.evaluate(model, "agr-abrupt", max_rows=50_000)
    >>> result.accuracy > 0.9, result.peak_bytes <= 8192
    (True, True)
    """

    name = "ht"

    def __init__(
        self,
        *,
        budget: Budget = DEFAULT_BUDGET,
        on_full: OnFull = "adapt",
        seed: int = 1,
        schema: Schema | None = None,
        grace_period: int = 200,
        confidence: float = 1e-3,
        tie_threshold: float = 0.05,
        leaf_prediction: str = "adaptive",
    ) -> None:
        options = tree_options(grace_period, confidence, tie_threshold, leaf_prediction)
        super().__init__(budget, on_full, seed, schema, options)
