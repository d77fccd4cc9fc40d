"""What a learner makes of its callers' rows and weights, and what it gives back."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet import checks
from rillet.errors import OptionError, StreamError
from rillet.front_end import FrontEnd
from rillet.limits import SAMPLE_ROWS
from rillet.model.vocabulary import as_row
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import flatten, to_number
from rillet.rows.encoder import encode_weights
from rillet.rows.frames import encode_table, is_frame, to_column, to_table
from rillet.rows.hidden_numbers import check_values
from rillet.rows.kinds import feature_of_value
from rillet.rows.spellings import Spellings
from rillet.schema import Feature, Schema, positional_names
from rillet.tasks import Task
from rillet.tasks.classification import CLASSIFICATION
from rillet.text import counted, some_of


def checked_weight(weight: Any) -> float:
    try:
        return checks.real("weight", weight, 0, np.finfo(float).max.item())
    except OptionError:
        raise StreamError(
            f"weight={weight!r} is not allowed. Give a finite number that is not negative."
        ) from None


def checked_schema(name: str, schema: object) -> Schema | None:
    if schema is not None and not isinstance(schema, Schema):
        raise OptionError(f"{name} must be a rillet.Schema, not {type(schema).__name__}.")
    return schema


def to_batch(
    X: Any,
    y: Any = None,
    weights: Any = None,
    *,
    features: tuple[Feature, ...] | None = None,
    classes: Collection[Hashable] = (),
    spellings: Spellings | None = None,
    task: Task = CLASSIFICATION,
    other_keys: bool = False,
) -> Batch:
    """Check and encode rows that are in memory.

    An array or a list of lists is matched to ``features`` by position. A data
    frame or a list of dicts keeps its own columns, and those that ``features``
    names are read as that kind. Other kinds are inferred. ``classes`` and
    ``spellings`` are as for `Task.encode`. With ``other_keys``, a dict's keys that are no features
    are no columns either. The first dict's stand in for ``features``.

    >>> batch = to_batch([{"size": 2, "tint": "red"}, {"tint": "blue"}], ["a", "b"])
    >>> batch.values.tolist(), batch.categories
    ([[2.0, 0.0], [nan, 1.0]], {1: ['red', 'blue']})
    """
    names = None if features is None else [each.name for each in features]
    # A first row that weighs nothing does not fix the features.
    table = to_table(X, names, other_keys=other_keys and (names is not None or weights is None))
    batch = encode_table(table, features)
    if y is not None:
        labels = to_column(y, "y", table.rows)
        batch = replace(batch, targets=task.encode(labels, classes=classes, spellings=spellings))
        if batch.targets.are_classes and not (known := batch.targets.known).all():
            raise StreamError(
                f"{table.place(int(known.argmin()))} has no label in y. "
                "Give it one, or leave the row out."
            )
        task.check(table, batch.targets, "y")
        for position in batch.categories if features is None else ():
            if table.names[position] not in table.declared:
                check_values(batch.features[position], table.columns[position][:SAMPLE_ROWS])
    if weights is not None:
        column = to_column(weights, "weights", table.rows)
        batch = replace(batch, weights=encode_weights(table, column, "weights"))
    return batch


def sample_values(sample: Any, front_end: FrontEnd) -> list[float]:
    """A dict may lack some channels, and may have other keys, such as a time."""
    channels = front_end.channels
    values = [sample] if sample is None or isinstance(sample, Real) else as_row(sample)
    if isinstance(values, Mapping):
        if values and values.keys().isdisjoint(channels):
            raise StreamError(
                f"The sample has none of the channels ({some_of(channels)}). Use those names, with "
                "None where a value is missing."
            )
        values = [values.get(name) for name in channels]
    if len(values) != len(channels):
        raise StreamError(
            f"The sample has {counted(len(values), 'value')}, but the model has "
            f"{counted(len(channels), 'channel')}. Give one for each, with NaN where it is missing."
        )
    try:
        return list(map(to_number, values))
    except ValueError as error:
        raise StreamError(f"A sample's value {error}. Give NaN where it is missing.") from None


def schema_of_row(x: Any) -> Schema:
    """A feature that the row lacks is numeric for now."""
    row = as_row(x)
    is_named = isinstance(row, Mapping)
    items = (
        row.items()
        if isinstance(row, Mapping)
        else zip(positional_names(len(row)), row, strict=True)
    )
    return Schema(starmap(feature_of_value, items), other_keys=is_named)


def schema_of_rows(rows: Any, batch: Batch) -> Schema | None:
    """The first learned dict fixes the names, as it does when rows come one by one."""
    if not (isinstance(rows, Sequence) and rows and isinstance(rows[0], Mapping)):
        return Schema(batch.features, other_keys=True) if is_frame(rows) else None
    first = int(batch.teaches.argmax())
    features = {feature.name: feature for feature in batch.features}
    return Schema((features[name] for name in flatten(rows[first])), other_keys=True)


def as_array(predictions: Targets) -> NDArray[Any]:
    """In their own dtype if they share one, else as objects."""
    kinds = set(map(type, predictions.classes))
    if len(kinds) == 1 and kinds <= {bool, int, float, str} and predictions.known.all():
        return np.array(predictions.classes).take(predictions.values)
    return np.fromiter(predictions.tolist(), object, len(predictions.values))
