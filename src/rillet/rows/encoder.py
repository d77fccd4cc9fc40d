"""The one encoder, from raw columns of any source to a learner's numbers."""

import reprlib
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from rillet.errors import StreamError
from rillet.limits import MAX_NAME_BYTES
from rillet.rows.batch import Batch
from rillet.rows.columns import Column, NotANumber, Table, to_codes, to_numbers
from rillet.rows.notation import PLAIN, Notation
from rillet.schema import Feature, is_too_long


class BadValues(StreamError):
    """The message is the first row's. A reader that goes on can ask for the others.

    Attributes
    ----------
    messages
        Gives the message for each of the table's rows that has such a value.
    """

    messages: Callable[[], dict[int, str]]

    @classmethod
    def of(
        cls, table: Table, rows: Collection[int], fault: Callable[[int], tuple[str, str]]
    ) -> "BadValues":
        """``fault`` gives a row's column and what is wrong there."""

        def message(row: int) -> str:
            name, cause = fault(row)
            return f"{table.place(row)}, column {name!r}: {cause}"

        error = cls(message(min(rows)))
        error.messages = lambda: {row: message(row) for row in rows}
        return error

    def __reduce__(self) -> tuple[type[StreamError], tuple[str]]:
        return StreamError, (str(self),)


def encode_features(
    table: Table, features: Mapping[int, Feature], notations: Mapping[int, Notation]
) -> Batch:
    """Unlabelled rows from the table's columns at the given positions."""
    by_feature = np.empty((len(features), table.rows))
    categories = {}
    mistakes: dict[int, tuple[str, NotANumber]] = {}
    for index, (position, feature) in enumerate(features.items()):
        column = table.columns[position]
        if feature.kind == "numeric":
            by_feature[index], unread = to_numbers(column, notations.get(position, PLAIN))
            for row, mistake in unread.items():
                mistakes.setdefault(row, (feature.name, mistake))
        else:
            codes, categories[index] = to_codes(
                column, from_text=table.from_text, declared=feature.categories
            )
            by_feature[index] = np.where(codes < 0, np.nan, codes)

    def fault(row: int) -> tuple[str, str]:
        name, mistake = mistakes[row]
        way_out = "pass the column to --nominal" if table.from_text else "declare it nominal"
        return name, mistake.ambiguity or (
            f"{reprlib.repr(mistake.value)} is text in a numeric column. Correct the value or, if "
            f"the column holds categories, {way_out}."
        )

    if mistakes:
        raise BadValues.of(table, mistakes, fault)
    return Batch(tuple(features.values()), np.ascontiguousarray(by_feature.T), categories)


def encode_weights(
    table: Table,
    column: Column,
    name: str,
    notation: Notation = PLAIN,
    wanted: NDArray[np.bool_] | bool = True,
) -> NDArray[np.float64]:
    """The weights of the table's rows, checked; 0 for those that are not wanted."""
    numbers, unread = to_numbers(column, notation)
    weights = np.where(wanted, numbers, 0).astype(np.float64, copy=False)

    def fault(row: int) -> tuple[str, str]:
        shown = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        if row in unread:
            if unread[row].ambiguity:
                return name, unread[row].ambiguity
            shown = reprlib.repr(unread[row].value)
        return name, f"the weight is {shown}. Give each row a finite weight of 0 or more."

    if invalid := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0))).tolist():
        raise BadValues.of(table, invalid, fault)
    return weights


def check_label_lengths(
    table: Table, labels: NDArray[np.int32], classes: Sequence[Hashable], name: str
) -> None:
    """Refuse a label that is too long to keep."""

    def fault(row: int) -> tuple[str, str]:
        shown = reprlib.repr(classes[labels[row]])
        return name, f"the label {shown} is over {MAX_NAME_BYTES:,} bytes. Use shorter labels."

    too_long = [
        code for code, label in enumerate(classes) if isinstance(label, str) and is_too_long(label)
    ]
    if too_long and (rows := np.flatnonzero(np.isin(labels, too_long)).tolist()):
        raise BadValues.of(table, rows, fault)
