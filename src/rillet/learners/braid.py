"""The default learner."""

from rillet import checks
from rillet.budget import DEFAULT_BUDGET, Budget, OnFull, parse_budget
from rillet.learners.migrations.braid import migrated
from rillet.learners.native import NativeLearner
from rillet.limits import UNBOUNDED_BRAID
from rillet.schema import Schema


class Braid(NativeLearner):
    """A few small experts over recent and stored rows, mixed by how well they have done of late.

    Give it a budget and nothing else. It divides the bytes among a window of
    recent rows, a store of each class's rows, nearest neighbours in both, an
    additive model and trees, and leaves out what does not fit. So it never runs
    full. It follows drift, and still knows a class that has stopped coming, so
    classes may be taught one at a time. Its probabilities are calibrated.

    Parameters
    ----------
    budget : int, str or None
        The most bytes that the model may own. None is taken as 8 MiB.
    on_full : {"adapt", "freeze"}
        Matters only if a new class does not fit even the smallest model.
    seed : int
        Seeds the sampling of rows and the trees.
    schema : Schema, optional
        By default the first learned row fixes the features.
    max_work : int, optional
        For a device with a deadline: the most stored values that the experts
        may visit for one row. They are sized to fit, as for the budget. A row
        that brings a new class or many new categories divides the budget
        again, which this does not cap: list them in the schema.

    Examples
    --------
    >>> import rillet
    >>> result = rillet.evaluate(Braid(budget="8KiB"), "rbf-moderate", max_rows=20_000)
    >>> result.accuracy > 0.8, result.peak_bytes <= 8192, result.exhausted_at_row
    (True, True, None)
    """

    name = "braid"
    _migrated = staticmethod(migrated)

    def __init__(
        self,
        *,
        budget: Budget = DEFAULT_BUDGET,
        on_full: OnFull = "adapt",
        seed: int = 1,
        schema: Schema | None = None,
        max_work: int | None = None,
    ) -> None:
        work = None if max_work is None else checks.whole("max_work", max_work, 1, 2**32 - 1)
        super().__init__(_bounded(budget), on_full, seed, schema, {"max_work": work})

    def set_budget(self, budget: Budget) -> None:
        """Change the budget, keeping what fits. More bytes are put to use at the next row.

        Raises BudgetError, and changes nothing, if the model cannot be that small.
        """
        super().set_budget(_bounded(budget))


def _bounded(budget: Budget) -> Budget:
    return UNBOUNDED_BRAID if parse_budget(budget) is None else budget
