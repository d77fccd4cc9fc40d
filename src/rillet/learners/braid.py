"""The default learner."""

from dataclasses import InitVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet.checks import option, whole_from
from rillet.learners.migrations.braid import migrated
from rillet.learners.native import NativeClassifier, NativeRunner
from rillet.limits import UNBOUNDED_BRAID
from rillet.model.snapshot import Snapshot
from rillet.model.vocabulary import Reads
from rillet.running.runner import Want


class _BraidRunner(NativeRunner):
    reads = Reads.CALENDAR | Reads.TERMS
    learns_from_given = True

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        if self.budget is None:
            self.set_budget(None)

    def set_budget(self, size: int | None) -> None:
        super().set_budget(UNBOUNDED_BRAID if size is None else size)

    def migrated(self, image: bytes) -> bytes:
        return migrated(image)


class Braid(NativeClassifier):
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

    def novelty_one(self, x: Any) -> float:
        """How unlike all that the model was taught a row is, from 0 to 1. It changes nothing.

        Above 0.5, the row is beyond the edge of every class, and its probabilities mean little.
        A model that has learned nothing gives 1.

        >>> model = Braid()
        >>> model.learn_many([[n % 7, n % 5] for n in range(200)], [n % 7 > 3 for n in range(200)])
        >>> model.novelty_one([3, 2]) < 0.5 < model.novelty_one([3, 90])
        True
        """
        with self._runner.lock:
            if not (state := self._runner.state):
                return 1.0
            novelty: float = state.engine.novelty(state.vocabulary.encode_row(x, []))
        return novelty

    def novelty_many(self, X: Any) -> NDArray[np.float64]:
        """The novelty of each row of a 2-D array, a data frame or a list of dicts."""
        return np.asarray(self._runner.predict_rows(X, Want.NOVELTY).novelty, np.float64)
