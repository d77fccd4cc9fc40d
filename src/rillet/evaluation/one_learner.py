"""`rillet.evaluate`."""

import warnings
from contextlib import ExitStack
from dataclasses import replace
from types import EllipsisType
from typing import Any

from rillet import checks
from rillet.budget import Budget, OnFull
from rillet.compat.python_runner import AnyLearner, task_of
from rillet.energy import DEFAULT_WATTS, checked_watts
from rillet.errors import OptionError, RilletWarning
from rillet.evaluation.held_out import split_of
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.result import Result, dominant_rows, refused_rows
from rillet.evaluation.run import Callback, Run
from rillet.formats import Purpose, ReadOptions
from rillet.model.model import Model, runner_of
from rillet.rows.cells import canonical
from rillet.rows.columns import Columns
from rillet.running.cores import usable_cores
from rillet.running.schedule import checked_delay
from rillet.streams.matching import with_stored
from rillet.streams.reader import Reader
from rillet.streams.stream import reader_of
from rillet.tasks.anomaly import check_normal
from rillet.tasks.classification import CLASSIFICATION
from rillet.text import some_of


def evaluate(
    model: AnyLearner,
    stream: Any,
    *,
    task: str | None = None,
    max_rows: int | None = None,
    delay: int = 0,
    time: str | None = None,
    label_time: str | None = None,
    test: Any = None,
    holdout_by: str | None = None,
    seed: int = 1,
    learn: bool = True,
    normal: bool = False,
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
    task : {"classification", "regression", "anomaly"}, optional
        By default the model's. One of your own is an anomaly detector if it has
        ``score_one(x)`` and ``learn_one(x)``, and a regressor if this says so. For
        a detector, only a stream from `open_stream` or labels that come apart from the
        rows give a target.
    max_rows : int, optional
        Stop after this many labelled rows.
    delay : int, optional
        Labels come this many rows late: row i is predicted, then row i - delay is
        learned. The rows still waiting when the stream ends are learned then.
    time, label_time : str, optional
        The columns that say when each row is predicted, and when its label arrives.
        The second is no feature.
    test : optional
        Another stream, which is only predicted, after the last label. Its columns
        are read as the first's were, and its scores are the result's ``test``.
    holdout_by : str, optional
        A column, which is no feature. A fifth of its values are the test.
    seed : int, optional
        Chooses those values.
    learn : bool, optional
        If false, every row is only predicted, and the model stays as it is.
    normal : bool, optional
        Tells an anomaly detector that the stream is all normal running, so that it
        learns even a new mode at once.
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
        If the stream cannot be read, or its target does not suit the task.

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
    seed = checks.whole("seed", seed, 0, 2**32 - 1)
    columns = Columns.given(holdout_by=holdout_by, time=time, label_time=label_time)
    options = ReadOptions(columns, max_rows=max_rows, task=task_of(model, task))
    check_normal(options.task, checks.flag("normal", normal), "normal=True")
    if normal and not learn:
        raise OptionError("normal=True is for learning, so it cannot go with learn=False.")
    if not learn and (delay or time is not None or budget is not ...):
        raise OptionError(
            "learn=False scores the model as it is. Leave out delay, time, label_time and budget."
        )
    if isinstance(model, Model) and model.schema and (model.schema.front_end or not learn):
        options = replace(options, purpose=Purpose.SCORE if learn else Purpose.TEST)
        options = with_stored(options, runner_of(model).stored_columns(), model.schema, "the model")
    with ExitStack() as to_close:
        split = split_of(reader_of(stream, options), test, seed, to_close)
        if isinstance(model, Model) and learn and split.whole.schema.front_end:
            _adopt_front_end(model, split.whole, budget)
        run = Run(
            model,
            split.whole.task,
            budget=budget,
            on_full=on_full,
            watts=watts,
            on_progress=on_progress,
            on_failure=on_failure,
            front_end=split.whole.schema.front_end,
        )
        evaluation = Evaluation(
            split,
            [run],
            delay=delay if learn else None,
            jobs=usable_cores(),
            retained=True,
            normal=normal,
        )
        evaluation.run()
    result = evaluation.comparison().runs[0]
    if result.bytes_for_all_classes:
        refusal = refused_rows("The model", result.rows_refused, result.bytes_for_all_classes)
        warnings.warn(refusal, RilletWarning, stacklevel=2)
    for sentence in dominant_rows([result]):
        warnings.warn(sentence, RilletWarning, stacklevel=2)
    if options.task is CLASSIFICATION:
        _warn_of_foreign_labels(model, result)
    return result


def _adopt_front_end(model: Model, reader: Reader, budget: Budget | EllipsisType) -> None:
    """A window's row alone would give the model the features, but not how they were made."""
    runner = runner_of(model)
    if model.schema is None and budget is not ...:
        model.set_budget(budget)
    if runner.adopt(reader.schema).vocabulary.schema.front_end:
        runner.columns = runner.columns or reader.columns


def _warn_of_foreign_labels(model: AnyLearner, result: Result) -> None:
    taught = [each.label for each in result.per_class]
    if not result.stream.is_learned:
        taught = list(model.classes) if isinstance(model, Model) else taught
    scored = result.test or result
    met = [each.label for each in scored.per_class]
    if set(map(canonical, taught)).isdisjoint(map(canonical, met)):
        warnings.warn(
            f"The model was taught none of the classes of {scored.stream.name} "
            f"({some_of(list(map(str, met)))}). Check that labels are spelled alike.",
            RilletWarning,
            stacklevel=3,
        )
