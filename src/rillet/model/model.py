"""The face that all of rillet's learners show their users."""

import inspect
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from copy import copy, deepcopy
from dataclasses import InitVar, replace
from typing import Any, ClassVar, get_args

from numpy.typing import NDArray

from rillet.budget import (
    DEFAULT_BUDGET,
    EVENT_KINDS,
    Budget,
    BudgetEvent,
    OnFull,
    ResourceUsage,
    parse_budget,
)
from rillet.checks import Declaring, one_of, option, whole_from
from rillet.errors import ModelFileError
from rillet.files import FilePath
from rillet.model.arguments import (
    as_array,
    checked_schema,
    sample_values,
)
from rillet.model.container import Signature, write_model
from rillet.model.runner import ModelRunner
from rillet.model.snapshot import Snapshot
from rillet.rows.windows import Window
from rillet.schema import Schema
from rillet.tasks import Task

_SETTINGS = ("budget", "on_full", "seed", "schema")


class Model(Declaring):
    """What every learner can do. Build one of the learners, such as `Braid`.

    Parameters
    ----------
    budget : int, str or None
        The most bytes that the model may use, such as 8192 or "8KiB". None sets no limit.
    on_full : {"adapt", "freeze"}
        Whether a full model gives up its least useful state and goes on learning, or stops.
    seed : int
        Fixes the model's random numbers. From 0 to 2**32 - 1.
    schema : Schema, optional
        The features, and perhaps the classes. By default the first learned row fixes the features.

    Attributes
    ----------
    name : str
        The learner's name on the command line.
    rows_read : int
        How far a stream has been read, for resuming it. The commands set it; in Python, you do.
    user_data : dict
        Anything of your own to be saved with the model: up to 64 KiB of JSON, 32 levels deep.

    Notes
    -----
    Threads may share a model: their calls take turns, and a batch is one turn. A signal handler
    may predict, copy or save at any moment, but gets a `RilletError` if it learns or sets the
    budget during another call. Do not fork while another thread is using the model.

    A copy or a pickle goes on bit for bit. It keeps labels of any type, and a subclass's own
    attributes.
    """

    name: ClassVar[str]
    _runner_class: ClassVar[type[ModelRunner[Any]]]

    budget: InitVar[Budget] = option(default=DEFAULT_BUDGET, check=lambda _, b: parse_budget(b))
    _on_full: InitVar[OnFull] = option(
        alias="on_full", default="adapt", check=one_of(get_args(OnFull))
    )
    _seed: InitVar[int] = option(alias="seed", default=1, check=whole_from(0, 2**32 - 1))
    _schema: InitVar[Schema | None] = option(alias="schema", default=None, check=checked_schema)

    def _configure(self, options: dict[str, Any]) -> None:
        budget, on_full, seed, schema = map(options.pop, _SETTINGS)
        self._runner: ModelRunner[Any] = self._runner_class(
            Snapshot(self.name, budget, on_full, seed, options)
        )
        self.rows_read = 0
        self.user_data: dict[str, Any] = {}
        if schema is not None:
            self._runner.adopt(schema)

    def __repr__(self) -> str:
        settings = {"budget": self._runner.budget, "on_full": self.on_full, "seed": self.seed}
        listed = ", ".join(f"{key}={value!r}" for key, value in (settings | self.options).items())
        return f"{type(self).__name__}({listed})"

    def __getstate__(self) -> dict[str, Any]:
        with self._runner.lock:
            state = vars(self) | {
                "_runner": self._runner.snapshot(),
                "user_data": copy(self.user_data),
            }
        return state | {"user_data": deepcopy(state["user_data"])}

    def __setstate__(self, state: dict[str, Any]) -> None:
        try:
            vars(self).update(state, _runner=self._runner_class(state["_runner"]))
        except ModelFileError as error:
            raise ModelFileError(f"The pickle cannot be used: {error}") from None

    @property
    def task(self) -> str:
        """``"classification"``, ``"regression"`` or ``"anomaly"``."""
        return self._runner.task.name

    @property
    def options(self) -> dict[str, Any]:
        """The options in force, including those chosen from the budget."""
        return self._runner.options

    @property
    def on_full(self) -> OnFull:
        """``"adapt"`` or ``"freeze"``."""
        return self._runner.on_full

    @property
    def seed(self) -> int:
        """The seed of the model's random numbers."""
        return self._runner.seed

    @property
    def schema(self) -> Schema | None:
        """As given, or as fixed by the first learned row; None until then."""
        return state.vocabulary.current_schema() if (state := self._runner.state) else None

    @property
    def classes(self) -> list[Hashable]:
        """The labels so far, in the order of the probability columns."""
        with self._runner.lock:
            return list(state.vocabulary.labels.values()) if (state := self._runner.state) else []

    @property
    def rows_learned(self) -> int:
        """How many rows have been learned."""
        return usage["rows_learned"] if (usage := self._runner.usage()) else 0

    @property
    def rows_refused(self) -> int:
        """Rows not learned because their class did not fit or is outside the schema."""
        with self._runner.lock:
            return state.engine.rows_refused if (state := self._runner.state) else 0

    @property
    def exhausted_at_row(self) -> int | None:
        """The learned row, counted from 1, at which the model first ran full."""
        return (usage["exhausted_at_row"] or None) if (usage := self._runner.usage()) else None

    @property
    def frozen(self) -> bool:
        """Whether the model has run full under ``on_full="freeze"``, and stopped learning."""
        return bool(usage["frozen"]) if (usage := self._runner.usage()) else False

    @property
    def budget_events(self) -> list[BudgetEvent]:
        """The latest four occasions on which the model met its budget, oldest first."""
        with self._runner.lock:
            events = state.engine.events() if (state := self._runner.state) else []
        return [
            BudgetEvent(
                each["row"], EVENT_KINDS[each["kind"]], each["bytes_wanted"], each["bytes_freed"]
            )
            for each in events
        ]

    @abstractmethod
    def predict_one(self, x: Any) -> Any:
        """The answer for a dict or 1-D array. It changes nothing."""

    def push(self, sample: Any, label: Any = None) -> Window | None:
        """Give a raw sample to the model's `FrontEnd`: a dict, or a value for each channel.

        If that completes a window, it returns the pair ``(x, y)``. Pass ``x`` to `predict_one` or
        `learn_one`. ``y`` is the label if all the window's samples had it, and otherwise None.
        For a regressor it is the latest target among them. Nothing is learned here. Saving keeps
        the samples that wait for their window.

        >>> import rillet
        >>> model = rillet.Braid(schema=rillet.Schema(rillet.FrontEnd(["ax"], window=16)))
        >>> for n in range(32):
        ...     if (window := model.push([n % 4], "shaking")) and window.y is not None:
        ...         model.learn_one(window.x, window.y)
        >>> model.rows_learned
        3
        """
        with self._runner.lock.to_change():
            windows = self._runner.windows()
            return windows.push(sample_values(sample, windows.front_end), label)

    def new_recording(self) -> None:
        """Drop the samples that were pushed, so that no window spans a pause in them."""
        with self._runner.lock.to_change():
            self._runner.set_pending(None)

    def predict_many(self, X: Any) -> NDArray[Any]:
        """The answer for each row of a 2-D array, a data frame or a list of dicts."""
        return as_array(self._runner.predict_rows(X).predictions)

    def extend(
        self,
        classes: Iterable[Hashable] = (),
        categories: Mapping[str, Iterable[Hashable]] | None = None,
    ) -> None:
        """Append classes, even to a closed list, and categories by the name of their feature.

        What was learned stays, and every old name keeps its code. Raises BudgetError, and
        changes nothing, if the classes do not fit.
        """
        self._runner.extend(classes, {} if categories is None else categories)

    def set_budget(self, budget: Budget) -> None:
        """Change the budget, shedding state until the model fits.

        Raises BudgetError, and changes nothing, if the model cannot be that small.
        """
        self._runner.set_budget(parse_budget(budget))

    def enforce_budget(self) -> None:
        """Do nothing, since a rillet model always fits. Learners of your own need this method."""

    def resource_usage(self) -> ResourceUsage:
        """The model's sizes. All are 0 until it has a schema or a first row."""
        return self._runner.resource_usage()

    def state_bytes(self) -> bytes:
        """All that was learned. A native learner's is the image that a device runs.

        A front end's bytes follow it, blank, as they are when a device starts.
        """
        return self._runner.image()

    def save(self, path: FilePath) -> None:
        """Write the file that `rillet.load` reads, replacing any earlier one in a single step.

        A link is followed, and an earlier file's mode and owner are kept where the system allows.
        A kill can leave a ``.rillet-*.tmp`` file, which is safe to delete.

        Labels and categories keep their type if it is str, bool, int, float, bytes, date, datetime,
        Decimal or a tuple of these. Any other is saved, with a warning, as text or an int that
        matches the same rows. A tuple is matched by the ``repr`` of its items, so from NumPy 2 on,
        ``(np.int64(1),)`` is another label than ``(1,)``.

        Raises
        ------
        ModelFileError
            If the file cannot be written, or ``rillet learn`` is at work on it. The earlier file
            is then left whole.
        """
        save_model(self, path)


def save_model(model: Model, path: FilePath, **how: Any) -> Signature:
    """The keywords are those of `replace_file`."""
    with (runner := runner_of(model)).lock:
        snapshot = runner.portable_snapshot()
        snapshot = replace(snapshot, rows_read=model.rows_read, user_data=copy(model.user_data))
    return write_model(path, snapshot, **how)


def runner_of(model: Model) -> ModelRunner[Any]:
    """The model's inside, for rillet's other packages."""
    return model._runner  # noqa: SLF001


def task_of_class(learner: type[Model]) -> Task:
    return learner._runner_class.task  # noqa: SLF001


def option_defaults(learner: type[Model]) -> dict[str, Any]:
    """The learner's own options, beside budget, on_full, seed and schema."""
    parameters = inspect.signature(learner).parameters
    return {name: each.default for name, each in parameters.items() if name not in _SETTINGS}
