"""The default learner."""

from dataclasses import InitVar

from rillet.checks import option, whole_from
from rillet.learners.migrations.braid import migrated
from rillet.learners.native import NativeLearner, NativeRunner
from rillet.limits import UNBOUNDED_BRAID
from rillet.model.snapshot import Snapshot


class _BraidRunner(NativeRunner):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        if self.budget is None:
            self.set_budget(None)

    def set_budget(self, size: int | None) -> None:
        super().set_budget(UNBOUNDED_BRAID if size is None else size)

    def migrated(self, image: bytes) -> bytes:
        return migrated(image)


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
        The most bytes that the model may own. None is taken as 8 MiB. More bytes from
        `set_budget` are put to use at the next row.
    on_full : {"adapt", "freeze"}
        Matters only if a new class does not fit even the smallest model.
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
    _runner_class = _BraidRunner

    max_work: InitVar[int | None] = option(default=None, check=whole_from(1, 2**32 - 1))
