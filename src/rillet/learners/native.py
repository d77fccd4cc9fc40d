"""What all the learners of the C core have in common."""

import inspect
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray

from rillet._native.core import Config, Core
from rillet.budget import Budget, BudgetEvent, OnFull, ResourceUsage, format_size, parse_budget
from rillet.errors import BudgetError, OptionError, StreamError
from rillet.learners import options as checks
from rillet.learners.batches import empty_outcome, run_batch
from rillet.learners.coding import Coding, NewNames, as_row
from rillet.learners.protocol import Outcome
from rillet.limits import MAX_BUDGET
from rillet.rows.batch import Batch
from rillet.rows.cells import flatten, infer_features
from rillet.rows.tables import to_batch
from rillet.schema import Schema, positional_names

_COMMON_ARGUMENTS = ("budget", "on_full", "seed", "schema")
_EVENT_KINDS = get_args(get_type_hints(BudgetEvent)["kind"])


class NativeLearner:
    """A classifier whose whole state is one buffer, never larger than its budget."""

    name: ClassVar[str]

    def __init__(
        self,
        budget: Budget,
        on_full: OnFull,
        seed: int,
        schema: Schema | None,
        options: dict[str, Any],
    ) -> None:
        self._budget = parse_budget(budget)
        self._on_full = checks.choice("on_full", on_full, get_args(OnFull))
        self._seed = checks.whole("seed", seed, 0, 2**32 - 1)
        self._options = options
        self._state: tuple[Core, Coding] | None = None
        if schema is not None:
            if not isinstance(schema, Schema):
                raise OptionError(f"schema must be a rillet.Schema, not {type(schema).__name__}.")
            self._state = self._start(schema)

    def __repr__(self) -> str:
        settings = {"budget": self._budget, "on_full": self._on_full, "seed": self._seed}
        listed = ", ".join(f"{key}={value!r}" for key, value in (settings | self.options).items())
        return f"{type(self).__name__}({listed})"

    @classmethod
    def option_names(cls) -> tuple[str, ...]:
        """The learner's own options, beside budget, on_full, seed and schema."""
        names = inspect.signature(cls).parameters
        return tuple(name for name in names if name not in _COMMON_ARGUMENTS)

    @property
    def options(self) -> dict[str, Any]:
        """The options in force, including those chosen from the budget."""
        if not self._state:
            return dict(self._options)
        usage = self._state[0].usage()
        chosen = {"n_trees": usage["trees"], "window": usage["window"]}
        return {
            name: chosen.get(name) if value is None else value
            for name, value in self._options.items()
        }

    @property
    def on_full(self) -> str:
        """``"adapt"`` or ``"freeze"``."""
        return self._on_full

    @property
    def seed(self) -> int:
        """The seed of the model's random numbers."""
        return self._seed

    @property
    def schema(self) -> Schema | None:
        """As given, or as fixed by the first learned row; None until then."""
        return self._state[1].schema if self._state else None

    @property
    def classes(self) -> list[Hashable]:
        """The labels so far, in the order of the probability columns."""
        return list(self._state[1].labels.values()) if self._state else []

    @property
    def rows_learned(self) -> int:
        """How many rows have been learned."""
        return self._state[0].usage()["rows_learned"] if self._state else 0

    @property
    def rows_refused(self) -> int:
        """Rows not learned because their class did not fit or is outside the schema."""
        return self._state[0].rows_refused if self._state else 0

    @property
    def exhausted_at_row(self) -> int | None:
        """The learned row, counted from 1, at which the model first ran full."""
        return (self._state[0].usage()["exhausted_at_row"] or None) if self._state else None

    @property
    def frozen(self) -> bool:
        """Whether the model has run full under ``on_full="freeze"``, and stopped learning."""
        return self._state is not None and bool(self._state[0].usage()["frozen"])

    @property
    def budget_events(self) -> list[BudgetEvent]:
        """The latest four occasions on which the model met its budget, oldest first."""
        return [
            BudgetEvent(
                each["row"], _EVENT_KINDS[each["kind"]], each["bytes_wanted"], each["bytes_freed"]
            )
            for each in (self._state[0].events() if self._state else ())
        ]

    def predict_one(self, x: Any) -> Any:
        """The label for a dict or 1-D array; None if nothing has been learned."""
        if not self._state:
            return None
        core, coding = self._state
        return coding.labels.get(core.predict(coding.encode_row(x, [])))

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        """Each class's probability; empty if nothing has been learned."""
        if not self._state:
            return {}
        core, coding = self._state
        shares = core.predict_proba(coding.encode_row(x, []))
        total = sum(shares)
        return {coding.labels[code]: share / total for code, share in enumerate(shares)}

    def learn_one(self, x: Any, y: Any, weight: float = 1.0) -> None:
        """Learn one row. A weight of 0 changes nothing."""
        if type(weight) is not float or not 0 <= weight < math.inf:
            weight = _checked_weight(weight)
        core, coding = self._state or self._start(_schema_of_row(x))
        new_names: NewNames = []
        row = coding.encode_row(x, new_names)
        label = coding.encode_label(y, new_names)
        if weight > 0:
            self._state = core, coding
            core.learn(row, label, weight, new_names)

    def predict_many(self, X: Any) -> NDArray[Any]:
        """The label for each row of a 2-D array, a data frame or a list of dicts."""
        return _labels_of(self._run_batch(self._read(X)))

    def predict_proba_many(self, X: Any) -> NDArray[np.float64]:
        """A row of probabilities for each row, with a column for each of `classes`."""
        batch = self._read(X)
        shares = np.zeros((len(batch), len(self.classes)), np.float32)
        if self._state and self.rows_learned:
            run_batch(*self._state, batch, shares)
        totals = shares.sum(axis=1, keepdims=True, dtype=np.float64)
        return shares / np.where(totals > 0, totals, 1)

    def learn_many(self, X: Any, y: Any, weights: Any = None) -> None:
        """Learn rows in order, exactly as `learn_one` would. All are checked first."""
        self._learn_rows(X, y, weights)

    def test_then_train(self, X: Any, y: Any, weights: Any = None) -> NDArray[Any]:
        """Learn rows in order, and return the prediction made just before each."""
        return _labels_of(self._learn_rows(X, y, weights))

    def set_budget(self, budget: Budget) -> None:
        """Change the budget, shedding state until the model fits.

        Raises BudgetError, and changes nothing, if the model cannot be that small.
        """
        size = parse_budget(budget)
        if self._state:
            core, coding = self._state
            if size is not None and size < core.least_budget():
                raise self._too_small(size, core.least_budget(), coding)
            core.set_budget(size)
        self._budget = size

    def enforce_budget(self) -> None:
        """Shed until the model fits. A native learner always fits, so nothing is lost."""
        self.set_budget(self._budget)

    def resource_usage(self) -> ResourceUsage:
        """The model's sizes. All are 0 until it has a schema or a first row."""
        if not self._state:
            return ResourceUsage(self._budget, 0)
        core, coding = self._state
        usage = core.usage()
        return ResourceUsage(
            budget_bytes=self._budget,
            used_bytes=usage["used_bytes"],
            initial_bytes=usage["initial_bytes"],
            peak_bytes=usage["peak_bytes"],
            metadata_bytes=coding.metadata_bytes(),
        )

    def state_bytes(self) -> bytes:
        """The image that a device runs. Its length is ``used_bytes``."""
        return self._state[0].image() if self._state else b""

    def _run_batch(self, batch: Batch, /, schema: Schema | None = None) -> Outcome:
        if self._state:
            return run_batch(*self._state, batch)
        weighty = len(batch) > 0 and (batch.weights is None or batch.weights.any())
        if batch.labels is None or not weighty:
            return empty_outcome(len(batch))
        self._state = self._start(schema or Schema(batch.features))
        try:
            return run_batch(*self._state, batch)
        finally:
            if not self.rows_learned:
                self._state = None

    def _read(self, X: Any, y: Any = None, weights: Any = None) -> Batch:
        return to_batch(X, y, weights, features=self._state[1].features() if self._state else None)

    def _learn_rows(self, X: Any, y: Any, weights: Any) -> Outcome:
        if y is None:
            raise StreamError("y is None. Give a label for each row.")
        rows = list(X) if isinstance(X, Iterator) else X
        batch = self._read(rows, y, weights)
        return self._run_batch(batch, None if self._state else _schema_of_dicts(rows, batch))

    def _start(self, schema: Schema) -> tuple[Core, Coding]:
        coding = Coding(schema)
        config = Config(
            self.name,
            self._budget,
            self._on_full == "freeze",
            self._seed,
            coding.known_categories(),
            len(coding.labels),
            checks.for_core(self._options, coding.width),
        )
        required = config.minimum_bytes()
        if required > (MAX_BUDGET if self._budget is None else self._budget):
            raise self._too_small(self._budget, required, coding)
        return Core(config), coding

    def _too_small(self, budget: int | None, required: int, coding: Coding) -> BudgetError:
        trees = self._options.get("n_trees") or 1
        given = (
            f"The limit of {format_size(MAX_BUDGET)}"
            if budget is None
            else f"budget={budget} bytes"
        )
        what = f"{self.name} with {trees} trees," if trees > 1 else f"{self.name} with"
        ways = [f"raise budget to {required}"] if required <= MAX_BUDGET else []
        given_sizes = [name for name in ("n_trees", "window") if (self._options.get(name) or 1) > 1]
        ways += [f"lower {name}" for name in given_sizes] or ["leave out some features"]
        return BudgetError(
            f"{given} is too small for {what} {coding.width} features and "
            f"{max(len(coding.labels), 2)} classes, which needs a minimum of {required} bytes. "
            f"{' or '.join(ways).capitalize()}.",
            required,
        )


def _checked_weight(weight: Any) -> float:
    try:
        return checks.real("weight", weight, 0, np.finfo(float).max.item())
    except OptionError:
        raise StreamError(
            f"weight={weight!r} is not allowed. Give a finite number that is not negative."
        ) from None


def _schema_of_row(x: Any) -> Schema:
    row = as_row(x)
    if not isinstance(row, Mapping):
        row = dict(zip(positional_names(len(row)), row, strict=True))
    return Schema(infer_features(row))


def _schema_of_dicts(rows: Any, batch: Batch) -> Schema | None:
    """The first learned dict fixes the names, as it does when rows come one by one."""
    if not (isinstance(rows, Sequence) and rows and isinstance(rows[0], Mapping)):
        return None
    first = 0 if batch.weights is None else int(np.argmax(batch.weights > 0))
    features = {feature.name: feature for feature in batch.features}
    return Schema(features[name] for name in flatten(rows[first]))


def _labels_of(outcome: Outcome) -> NDArray[Any]:
    """Predictions as labels: in their own dtype if they share one, else as objects."""
    kinds = set(map(type, outcome.classes))
    plain = len(kinds) == 1 and kinds <= {bool, int, float, str}
    if plain and (outcome.predictions >= 0).all():
        return np.array(outcome.classes)[outcome.predictions]
    return np.fromiter([*outcome.classes, None], object)[outcome.predictions]
