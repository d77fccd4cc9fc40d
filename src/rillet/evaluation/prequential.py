"""The library's entry to test-then-train evaluation."""

from contextlib import closing
from types import EllipsisType
from typing import Any

from rillet.budget import Budget, OnFull
from rillet.energy.meter import DEFAULT_WATTS, checked_watts
from rillet.evaluation.cores import usable_cores
from rillet.evaluation.delay import checked_delay
from rillet.evaluation.driver import Driver
from rillet.evaluation.result import Result
from rillet.evaluation.run import Callback, Run
from rillet.learners.protocol import Learner
from rillet.streams import open_stream


def evaluate(
    model: Learner,
    stream: Any,
    *,
    max_rows: int | None = None,
    delay: int = 0,
    budget: Budget | EllipsisType = ...,
    on_full: OnFull | EllipsisType = ...,
    watts: float = DEFAULT_WATTS,
    on_progress: Callback | None = None,
    on_failure: Callback | None = None,
) -> Result:
    """Predict each row, score the prediction, then learn the row, under a budget.

    The model is trained in place. The evaluation's own memory does not grow
    with the stream.

    Parameters
    ----------
    model
        A rillet learner, or any object with ``predict_one(x)`` and
        ``learn_one(x, y)``. If that also has ``set_budget``, ``enforce_budget``
        and ``resource_usage``, it may use either policy. Otherwise its pickled
        size is measured, and it is frozen once that passes the budget.
    stream
        A stream, or anything that `open_stream` takes.
    max_rows : int, optional
        Stop after this many labelled rows.
    delay : int, optional
        Labels come this many rows late: row i is predicted, then row i - delay is
        learned. The rows still waiting when the stream ends are learned then.
    budget : int, str or None, optional
        Replaces the model's own budget. A model that has none runs unbounded.
    on_full : "adapt" or "freeze", optional
        For a learner written in Python. rillet's own take it when they are built.
    watts : float, optional
        The power of one busy core, where energy has to be estimated.
    on_progress : callable, optional
        Given a `Progress` after each batch of rows, the last included. A slow
        learner's batches are cut to about a tenth of a second.
    on_failure : callable, optional
        Given a `Progress` for each row on which the model ran full, at the end
        of that row's batch.

    Raises
    ------
    BudgetError
        If the model cannot fit.
    StreamError
        If the stream cannot be read, or its target is continuous.

    Examples
    --------
    >>> class LastLabel:
    ...     label = None
    ...     def predict_one(self, x):
    ...         return self.label
    ...     def learn_one(self, x, y):
    ...         self.label = y
    >>> rows = [({"hour": hour}, "day" if 6 <= hour < 18 else "night") for hour in range(24)]
    >>> result = evaluate(LastLabel(), rows)
    >>> result.accuracy, result.stream.majority_accuracy
    (0.875, 0.5)
    """
    delay = checked_delay(delay)  # Before a pipe is read or the model's budget is changed.
    watts = checked_watts(watts)
    opened = open_stream(stream, max_rows=max_rows)
    run = Run(
        model,
        budget=budget,
        on_full=on_full,
        watts=watts,
        on_progress=on_progress,
        on_failure=on_failure,
    )
    driver = Driver(opened, [run], delay, usable_cores())
    with closing(driver.steps()) as steps:
        for step in steps:
            driver.feed(step)
    return driver.comparison().runs[0]
