"""The one encoder, from raw columns of any source to a learner's numbers."""

import re
import reprlib
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import islice
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from rillet.errors import StreamError
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical
from rillet.rows.notation import PLAIN, Notation
from rillet.rows.spellings import Spellings
from rillet.rows.table import Column, NotANumber, Table, to_codes, to_numbers
from rillet.schema import Feature
from rillet.text import some_of


class BadValues(StreamError):
    """Some of a table's ``rows`` cannot be read. ``fault`` gives one's column, and the cause."""

    def __init__(
        self, table: Table, rows: Collection[int], fault: Callable[[int], tuple[str, str]]
    ) -> None:
        self.rows, self._place, self._fault = sorted(rows), table.place, fault
        super().__init__(self.message(self.rows[0]))

    def message(self, row: int) -> str:
        name, cause = self._fault(row)
        return f"{self._place(row)}, column {name!r}: {cause}"

    def __reduce__(self) -> tuple[type[StreamError], tuple[str]]:
        return StreamError, (str(self),)


def encode_features(
    table: Table,
    features: Mapping[int, Feature],
    notations: Mapping[int, Notation],
    learned: Mapping[str, Sequence[str]] = MappingProxyType({}),
    spellings: Mapping[int, Spellings] = MappingProxyType({}),
) -> Batch:
    """Unlabelled rows from the table's columns at the given positions.

    ``learned`` has the categories that a model has met, by the feature's name.
    """
    by_feature = np.empty((len(features), table.rows))
    categories = {}
    mistakes: dict[int, tuple[str, NotANumber]] = {}
    for index, (position, feature) in enumerate(features.items()):
        column = table.columns[position]
        if feature.holds_numbers:
            by_feature[index], unread = to_numbers(column, notations.get(position, PLAIN))
            for row, mistake in () if feature.is_unsettled else unread.items():
                mistakes.setdefault(row, (feature.name, mistake))
        else:
            codes, categories[index] = to_codes(
                column,
                from_text=table.from_text,
                declared=(*learned.get(feature.name, ()), *feature.categories),
                spellings=spellings.get(position),
            )
            by_feature[index] = np.where(codes < 0, np.nan, codes)

    def fault(row: int) -> tuple[str, str]:
        name, mistake = mistakes[row]
        if table.from_text and (words := _words_in_place_of_numbers(table, features, row)):
            return name, (
                f"{reprlib.repr(mistake.value)} is text in a numeric column, and the row has no "
                f"number ({some_of(words)}). If it is a further header line, such as units, "
                "remove it."
            )
        way_out = "pass the column to --nominal" if table.from_text else "declare it nominal"
        return name, mistake.ambiguity or (
            f"{reprlib.repr(mistake.value)} is text in a numeric column. Correct the value or, if "
            f"the column holds categories, {way_out}."
        )

    if mistakes:
        raise BadValues(table, mistakes, fault)
    values = np.ascontiguousarray(by_feature.T)
    targets = Targets.unknown(table.rows)
    return Batch(tuple(features.values()), values, categories, targets, other_keys=table.other_keys)


def _words_in_place_of_numbers(
    table: Table, features: Mapping[int, Feature], row: int
) -> list[str]:
    """The row's text in the first numeric columns, if they have nothing else."""
    numeric = islice((p for p, each in features.items() if each.holds_numbers), 8)
    cells = [table.columns[position][row : row + 1].tolist()[0] for position in numeric]
    words = [str(cell) for cell in cells if canonical(cell) is not None]
    return words if len(words) > 1 and not re.search(r"(?m)^\W*\d", "\n".join(words)) else []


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
        raise BadValues(table, invalid, fault)
    return weights


def encode_times(
    table: Table, notations: Sequence[tuple[int, Notation]], wanted: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """A column of times for each of these positions, checked in the wanted rows."""
    times = np.empty((table.rows, len(notations)))
    faults: dict[int, tuple[str, str]] = {}
    for index, (position, notation) in enumerate(notations):
        times[:, index], unread = to_numbers(table.columns[position], notation)
        for row in np.flatnonzero(wanted & ~np.isfinite(times[:, index])).tolist():
            found = unread.get(row)
            what = f"{reprlib.repr(found.value)} is no time" if found else "the time is missing"
            cause = f"{what}. Give each labelled row a number or a date here, or remove its label."
            faults.setdefault(row, (table.names[position], (found and found.ambiguity) or cause))
    if faults:
        raise BadValues(table, faults, faults.__getitem__)
    return times
