"""The inside of a model: names on the host, over an engine of numbers."""

import warnings
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from rillet._native.core import ModelLock
from rillet.budget import ResourceUsage, format_size
from rillet.errors import BudgetError, DamagedModel, RilletWarning, StreamError
from rillet.limits import MAX_BUDGET, MAX_CLASSES
from rillet.model.arguments import schema_of_rows, to_batch
from rillet.model.extending import extended
from rillet.model.snapshot import LearnedNames, Snapshot
from rillet.model.vocabulary import NOTHING, NewNames, Reads, Vocabulary
from rillet.rows.batch import Batch
from rillet.rows.cells import canonical
from rillet.rows.columns import Columns, inputs_of
from rillet.rows.spellings import Spellings
from rillet.rows.windows import Pending, Windows
from rillet.running.cores import predicting_cores
from rillet.running.runner import Outcome, Runner, Status, Step, Want
from rillet.schema import Feature, Schema
from rillet.tasks import Task
from rillet.tasks.classification import CLASSIFICATION
from rillet.text import counted, some_of

if TYPE_CHECKING:
    from rillet._native.core import Event, Usage


class Engine(Protocol):
    """The part of a model that knows only numbers: the C core, or AttenMLP's."""

    rows_refused: int

    def predict(self, values: list[float]) -> int: ...

    def predict_proba(self, values: list[float]) -> list[float]: ...

    def learn(
        self,
        values: list[float],
        label: int,
        weight: float,
        names: NewNames,
        given: tuple[float, float],
    ) -> None: ...

    def budget(self) -> int | None: ...

    def least_budget(self) -> int: ...

    def set_budget(self, budget: int | None) -> None: ...

    def usage(self) -> "Usage": ...

    def events(self) -> "list[Event]": ...

    def parts(self) -> dict[str, int]: ...

    def image(self) -> bytes: ...


E = TypeVar("E", bound=Engine)


@dataclass(frozen=True, slots=True)
class State(Generic[E]):
    engine: E
    vocabulary: Vocabulary


class ModelRunner(Runner, Generic[E]):
    """A subclass supplies the engine.

    Attributes
    ----------
    state
        None until there is a schema. It is replaced whole, so it can be read without the lock.
    given_options
        None where the budget chooses.
    columns, history, feed
        How a command read a stream for the model, the streams that it has passed, and what
        ``learn`` keeps beside it.
    lineage
        What the model's file said of its export.
    unfit_classes
        The canonical texts of those that were refused for lack of room, since it was loaded.
    sizes
        The options that the budget may choose, and that a user can lower to make the model fit.
    """

    task: ClassVar[Task] = CLASSIFICATION
    reads: ClassVar[Reads] = Reads.NOTHING
    sizes: ClassVar[tuple[str, ...]]

    def __init__(self, snapshot: Snapshot) -> None:
        """Raises ModelFileError unless the snapshot's parts go together."""
        self.name, self.on_full, self.seed = snapshot.learner, snapshot.on_full, snapshot.seed
        self.given_options = snapshot.options
        self.lock = ModelLock()
        self.state: State[E] | None = None
        self._windows: Windows | None = None
        self.resume(snapshot)

    @property
    def budget(self) -> int | None:
        """For the engine and any front end together."""
        with self.lock:
            if not self.state:
                return self._starting_budget
            size = self.state.engine.budget()
            return size and size + self.state.vocabulary.front_end_bytes

    def engine_budget(self, vocabulary: Vocabulary) -> int | None:
        return _less_front_end(self.budget, vocabulary)

    @property
    def options(self) -> dict[str, Any]:
        with self.lock:
            chosen = self._chosen(self.state.engine) if self.state else {}
        return {
            name: chosen.get(name) if value is None else value
            for name, value in self.given_options.items()
        }

    def usage(self) -> "Usage | None":
        with self.lock:
            return self.state.engine.usage() if self.state else None

    def resource_usage(self) -> ResourceUsage:
        with self.lock:
            if not self.state:
                return ResourceUsage(self.budget, 0)
            usage, metadata = self.state.engine.usage(), self.state.vocabulary.metadata_bytes()
            sizes = usage["used_bytes"], usage["initial_bytes"], usage["peak_bytes"]
            share = self.state.vocabulary.front_end_bytes
            used, initial, peak = (size + share for size in sizes)
            return ResourceUsage(self.budget, used, initial, peak, metadata)

    def image(self) -> bytes:
        """The engine's, and then the front end's as it is before a recording."""
        with self.lock:
            state = self.state
            return state.engine.image() + bytes(state.vocabulary.front_end_bytes) if state else b""

    def windows(self) -> Windows:
        """The model's own front end. The caller holds the lock."""
        front_end = self.state and self.state.vocabulary.schema.front_end
        if not front_end:
            raise StreamError(
                "The model has no front end, so it takes rows and not samples. Build it with "
                "schema=rillet.Schema(rillet.FrontEnd(channels, window))."
            )
        self._windows = self._windows or Windows(front_end, numeric=self.task.has_numeric_target)
        return self._windows

    def pending(self) -> Pending | None:
        with self.lock:
            return self._windows.pending() if self._windows else None

    def set_pending(self, pending: Pending | None) -> None:
        """None starts a new recording."""
        front_end = self.state and self.state.vocabulary.schema.front_end
        numeric = self.task.has_numeric_target
        self._windows = (
            Windows(front_end, pending, numeric=numeric) if front_end and pending else None
        )

    def status(self) -> Status:
        with self.lock:
            return Status(
                self.resource_usage(),
                options=self.options,
                on_full=self.on_full,
                frozen=bool(self.state and self.state.engine.usage()["frozen"]),
                rows_refused=self.state.engine.rows_refused if self.state else 0,
                bytes_for_all_classes=self.bytes_for_all_classes(),
            )

    def note_refusals(self, labels: Iterable[Hashable]) -> None:
        """The rows of some of these labels were refused."""
        assert self.state is not None
        vocabulary = self.state.vocabulary
        if vocabulary.schema.classes is None:
            unfit = (text for text in map(canonical, labels) if text not in vocabulary.label_codes)
            self.unfit_classes |= {*islice(unfit, MAX_CLASSES + 1 - len(self.unfit_classes))}

    def bytes_for_all_classes(self) -> int | None:
        """The least budget for the unfit classes too, if there are any and it is more."""
        with self.lock:
            if not (self.state and self.unfit_classes):
                return None
            vocabulary = self.state.vocabulary
            classes = min(len(self.unfit_classes | vocabulary.label_codes.keys()), MAX_CLASSES)
            listed = Vocabulary(
                replace(vocabulary.schema, classes=tuple(range(classes))), self.reads
            )
            required = self._minimum_bytes(listed) + listed.front_end_bytes
            return required if required > (self.budget or MAX_BUDGET) else None

    def unfit_warning(self) -> str:
        unfit = counted(len(self.unfit_classes), "class", "classes")
        required = self.bytes_for_all_classes()
        way_out = (
            f"A budget of {required} bytes would hold all the classes so far."
            if required
            else f"A model holds at most {MAX_CLASSES:,}."
        )
        return f"The model has no room for {unfit}, whose rows are not learned. {way_out}"

    @contextmanager
    def warning_of_unfit_classes(self) -> Iterator[None]:
        """For the calls that users make."""
        before = len(self.unfit_classes)
        yield
        if len(self.unfit_classes) > before:
            warnings.warn(self.unfit_warning(), RilletWarning, stacklevel=4)

    def stored_columns(self) -> Columns:
        """The roles that a later stream's columns are to have."""
        if not self.state:
            return Columns()
        vocabulary = self.state.vocabulary
        schema = vocabulary.schema
        return replace(
            self.columns or Columns(),
            target=schema.target,
            front_end=schema.front_end,
            features=inputs_of(schema) if schema.front_end else vocabulary.features(),
            classes=tuple(vocabulary.labels.values()),
            categories=LearnedNames.of(vocabulary).categories,
            spare_features=vocabulary.inputs - len(vocabulary.positions),
            other_keys=schema.other_keys,
        )

    def run(self, step: Step, want: Want = Want.NOTHING) -> Outcome:
        if step.arrivals is not None:
            whole, tested = step.in_one_batch()
            return self.run(whole, want).at(tested)
        with self.lock if step.learned is None else self.lock.to_change():
            return self._run_or_start(step, want, None)

    def predict_rows(self, X: Any, want: Want = Want.NOTHING) -> Outcome:
        """For rows in memory, as `to_batch` takes them."""
        with self.lock:
            batch = to_batch(X, features=self._features(), other_keys=self._takes_other_keys())
            return self.run(Step(batch, None, cores=predicting_cores), want)

    def learn_rows(self, X: Any, y: Any, weights: Any) -> Outcome:
        if y is None:
            raise StreamError("y is None. Give a label for each row.")
        rows = list(X) if isinstance(X, Iterator) else X
        with self.lock.to_change(), self.warning_of_unfit_classes():
            known = self.state.vocabulary if self.state else None
            batch = to_batch(
                rows,
                y,
                weights,
                features=self._features(),
                classes=known.labels.values() if known else (),
                spellings=known.label_spellings if known else Spellings("y"),
                task=self.task,
                other_keys=self._takes_other_keys(),
            )
            schema = None if self.state else schema_of_rows(rows, batch)
            return self._run_or_start(Step(batch, batch), Want.NOTHING, schema)

    def start(self, schema: Schema) -> State[E]:
        """An untrained state, which is not yet the model's."""
        vocabulary = Vocabulary(schema, self.reads)
        self._check_fits(vocabulary)
        texts = [each.name for each in schema.features if each.kind == "text"]
        if texts and not vocabulary.texts:
            warnings.warn(
                f"Only braid reads words. To {self.name}, each whole value is a category in the "
                f"text {'column' + 's' * (len(texts) > 1)} {some_of(texts)}.",
                RilletWarning,
                stacklevel=2,
            )
        return State(self._new_engine(vocabulary), vocabulary)

    def adopt(self, schema: Schema) -> State[E]:
        """Leave a model that has no schema as if it had been built with this one."""
        with self.lock.to_change():
            self.state = self.state or self.start(schema)
            return self.state

    def start_again(self, schema: Schema, batches: Iterable[Batch]) -> None:
        """Become the model that has learned just these rows. A failure changes nothing."""
        with self.lock.to_change():
            state = self.start(schema)
            for batch in batches:
                state.vocabulary.settle_by_batch(batch)
                self._run(state, Step(None, batch), Want.NOTHING)
            self.state = state

    def set_budget(self, size: int | None) -> None:
        with self.lock.to_change():
            if not self.state:
                self._starting_budget = size
                return
            engine, vocabulary = self.state.engine, self.state.vocabulary
            least = engine.least_budget() + vocabulary.front_end_bytes
            if size is not None and size < least:
                raise self._too_small(size, least, vocabulary)
            engine.set_budget(_less_front_end(size, vocabulary))

    def extend(
        self, classes: Iterable[Hashable], categories: Mapping[str, Iterable[Hashable]]
    ) -> None:
        with self.lock.to_change():
            if not self.state:
                raise StreamError(
                    "The model has no features yet. List the classes and categories in its schema."
                )
            vocabulary = extended(self.state.vocabulary, classes, categories)
            self._check_fits(vocabulary)
            engine = self._extended_engine(self.state.engine, vocabulary)
            engine.rows_refused = self.state.engine.rows_refused
            self.state = State(engine, vocabulary)
            self.unfit_classes -= {*vocabulary.label_codes}

    def snapshot(self) -> Snapshot:
        with self.lock:
            settings = self.name, self.budget, self.on_full, self.seed, dict(self.given_options)
            snapshot = Snapshot(
                *settings, columns=self.columns, history=self.history, feed=self.feed
            )
            if not self.state:
                return snapshot
            engine, vocabulary = self.state.engine, self.state.vocabulary
            return replace(
                snapshot,
                schema=vocabulary.schema,
                names=LearnedNames.of(vocabulary),
                image=self.image(),
                pending=self.pending(),
                rows_refused=engine.rows_refused,
                lineage=self.lineage,
            )

    def portable_snapshot(self) -> Snapshot:
        """For a file, which any machine must be able to open."""
        return self.snapshot()

    def resume(self, snapshot: Snapshot) -> None:
        """Take over what was learned. The model has the snapshot's options."""
        self.state, self._starting_budget = None, snapshot.budget_bytes
        self.columns, self.history, self.lineage = (
            snapshot.columns,
            snapshot.history,
            snapshot.lineage,
        )
        self.feed: Mapping[str, Any] = snapshot.feed
        self.unfit_classes: frozenset[str | None] = NOTHING
        if snapshot.schema is not None:
            vocabulary = snapshot.names.added_to(snapshot.schema, self.reads)
            image = snapshot.image[: max(len(snapshot.image) - vocabulary.front_end_bytes, 0)]
            own = replace(snapshot, image=image, budget_bytes=self.engine_budget(vocabulary))
            engine = self._engine_from(own, vocabulary)
            engine.rows_refused = snapshot.rows_refused
            self.state = State(engine, vocabulary)
        elif snapshot.image or snapshot.names != LearnedNames():
            raise DamagedModel("it has no schema")
        self.set_pending(snapshot.pending)

    def note_feed(self, part: str, value: object) -> None:
        self.feed = {**self.feed, part: value}

    def take_over(self, other: "ModelRunner[E]") -> None:
        """Become another model of this learner, which is not used again."""
        with self.lock.to_change():
            vars(self).update(vars(other), lock=self.lock)

    def _features(self) -> tuple[Feature, ...] | None:
        return self.state.vocabulary.features() if self.state else None

    def _takes_other_keys(self) -> bool:
        """Spare slots take columns."""
        if not self.state:
            return Reads.TERMS in self.reads
        return self.state.vocabulary.takes_other_keys and not self.state.vocabulary.has_spare_slot()

    def _run_or_start(self, step: Step, want: Want, schema: Schema | None) -> Outcome:
        """A model without a schema takes this one, or the rows' features, if it learns a row."""
        if self.state:
            return self._run_and_note(self.state, step, want)
        if step.learned is None or not step.learned.teaches.any():
            return self._blank_outcome(len(step), want, 0)
        self.state = state = self.start(schema or Schema(step.learned.features))
        try:
            return self._run_and_note(state, step, want)
        finally:
            if not state.engine.usage()["rows_learned"]:
                self.state = None

    def _blank_outcome(self, rows: int, want: Want, features: int) -> Outcome:
        """With the arrays that the engine is to fill."""
        return Outcome.empty(rows, want)

    def _run_and_note(self, state: State[E], step: Step, want: Want) -> Outcome:
        if step.learned is not None and state.vocabulary.unsettled:
            state.vocabulary.settle_by_batch(step.learned)
        refused, outcome = state.engine.rows_refused, self._run(state, step, want)
        if share := state.vocabulary.front_end_bytes:
            outcome.used_bytes += share
        if step.learned is not None and state.engine.rows_refused > refused:
            targets = step.learned.targets
            taught = np.unique(targets.values[step.learned.teaches]).tolist()
            self.note_refusals(targets.classes[code] for code in taught)
        return outcome

    def _check_fits(self, vocabulary: Vocabulary) -> None:
        required = self._minimum_bytes(vocabulary) + vocabulary.front_end_bytes
        budget = self.budget
        if required > (MAX_BUDGET if budget is None else budget):
            raise self._too_small(budget, required, vocabulary)

    def _too_small(self, budget: int | None, required: int, vocabulary: Vocabulary) -> BudgetError:
        trees = self.given_options.get("n_trees") or 1
        given = (
            f"The limit of {format_size(MAX_BUDGET)}"
            if budget is None
            else f"budget={budget} bytes"
        )
        what = f"{self.name} with {trees} trees," if trees > 1 else f"{self.name} with"
        ways = [f"raise budget to {required}"] if required <= MAX_BUDGET else []
        given_sizes = [
            name for name in self._costly_options() if (self.given_options.get(name) or 1) > 1
        ]
        shares, fewer = "", "leave out some features"
        if front_end := vocabulary.schema.front_end:
            fewer = "train with a shorter window or fewer channels"
            shares = (
                f": {front_end.nbytes} for the front end, with a window of {front_end.window} and "
                f"{counted(len(front_end.channels), 'channel')}, and "
                f"{required - front_end.nbytes} for the learner"
            )
        classes = f" and {max(len(vocabulary.labels), 2)} classes" * (self.task is CLASSIFICATION)
        ways += [f"lower {name}" for name in given_sizes] or [fewer]
        return BudgetError(
            f"{given} is too small for {what} {vocabulary.width} features{classes}, which needs a "
            f"minimum of {required} bytes"
            f"{shares}. {' or '.join(ways).capitalize()}.",
            required,
        )

    def _costly_options(self) -> tuple[str, ...]:
        return self.sizes

    @abstractmethod
    def _minimum_bytes(self, vocabulary: Vocabulary) -> int: ...

    @abstractmethod
    def _new_engine(self, vocabulary: Vocabulary) -> E: ...

    @abstractmethod
    def _engine_from(self, snapshot: Snapshot, vocabulary: Vocabulary) -> E:
        """Raises ModelFileError unless the image is whole and goes with the names."""

    @abstractmethod
    def _extended_engine(self, engine: E, vocabulary: Vocabulary) -> E:
        """With room for the vocabulary's further names, which fit the budget."""

    @abstractmethod
    def _chosen(self, engine: E) -> dict[str, Any]:
        """The values of the options that the budget may choose."""

    @abstractmethod
    def _run(self, state: State[E], step: Step, want: Want) -> Outcome: ...


def _less_front_end(budget: int | None, vocabulary: Vocabulary) -> int | None:
    return budget and max(budget - vocabulary.front_end_bytes, 0)
