"""Running a batch through the core, giving names their codes as their rows are learned."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rillet._native.core import Core, Job
from rillet.errors import StreamError
from rillet.learners.coding import Coding, NewNames, number
from rillet.learners.protocol import Outcome
from rillet.rows.batch import Batch
from rillet.schema import positional_names

_NO_CODE = -1


def empty_outcome(rows: int) -> Outcome:
    return Outcome(
        classes=(),
        predictions=np.full(rows, -1, np.int32),
        truth_probability=np.full(rows, np.nan, np.float32),
        nanoseconds=np.zeros(rows, np.float32),
        used_bytes=np.zeros(rows, np.int64),
        ran_full=np.zeros(rows, np.bool_),
    )


def run_batch(
    core: Core,
    coding: Coding,
    batch: Batch,
    probabilities: NDArray[np.float32] | None = None,
    given: NDArray[np.float64] | None = None,
    *,
    precision: DTypeLike = np.float64,
    tested: Batch | None = None,
) -> Outcome:
    """Predict each row and then, if the batch has labels, learn it.

    ``given`` receives what the core is asked to learn: each row's values, label and weight.
    The values are first rounded to ``precision``.
    With ``tested``, its rows are predicted instead, each before one row of ``batch`` is learned.
    """
    weighty = batch.weights is None or bool(batch.weights.any())
    learns = batch.labels is not None and weighty and not core.usage()["frozen"]
    outcome = empty_outcome(len(batch))

    def job_of(tables: _Tables, tested: Job | None) -> Job:
        with np.errstate(over="ignore"):
            rounded = tables.batch.values.astype(precision, copy=False)
        return Job(
            values=np.require(rounded, np.float64, ["C", "ALIGNED"]),
            columns=tables.columns,
            code_starts=tables.code_starts,
            codes=tables.codes,
            unplaced=tables.unplaced,
            labels=tables.batch.labels,
            label_codes=tables.label_codes,
            weights=tables.batch.weights,
            outcome=outcome,
            probabilities=probabilities,
            given=given,
            tested=tested,
        )

    tables = _Tables(coding, batch, learns)
    ahead = _Tables(coding, tested, learns) if tested else None
    job = job_of(tables, job_of(ahead, None) if ahead else None)
    row = 0
    while row < len(batch):
        reached = core.run(job, row, len(batch))
        if reached == row:
            offered: NewNames = []
            tables.fill_row(row, offered, provisional=True)
            if ahead:
                ahead.fill_row(row, [], provisional=True)
            reached = core.run(job, row, row + 1, offered)
            tables.fill_row(row, [], provisional=False)
            if ahead:
                ahead.fill_row(row, [], provisional=False)
        row = reached
    return replace(outcome, classes=tuple(coding.labels.values()))


class _Tables:
    """From a batch's columns and codes to a model's.

    A name that the model has yet to learn has no entry, which stops the core's
    loop at its row. That row is then run alone, with provisional entries.
    """

    def __init__(self, coding: Coding, batch: Batch, learns: bool) -> None:
        self._coding = coding
        self._names = _column_names(coding, batch)
        self.batch = _with_model_kinds(coding, batch, self._names)
        self.columns = np.full(coding.width, -1, np.int32)
        self._unplaced = []
        for column, name in enumerate(self._names):
            if name in coding.positions:
                self.columns[coding.positions[name]] = column
            elif not coding.has_spare_slot():
                coding.warn_ignored([name])
            elif learns:
                self._unplaced.append(column)
        self.unplaced = np.array(self._unplaced, np.int32)

        self._nominal = [
            (j, int(self.columns[j])) for j in coding.categories if self.columns[j] >= 0
        ]
        self.code_starts = np.full(coding.width, -1, np.int64)
        total = 0
        for position, column in self._nominal:
            self.code_starts[position] = total
            total += len(self.batch.categories[column])
        self.codes = np.full(total, _NO_CODE, np.int32)
        for position, column in self._nominal:
            for index in _used(self.batch.values[:, column], self.batch.categories[column]):
                self._fill_category(position, column, index, [], provisional=not learns)
        self.label_codes = np.full(len(batch.classes), _NO_CODE, np.int32)
        if batch.labels is not None:
            for index in _used(batch.labels, batch.classes):
                self._fill_label(index, [], provisional=not learns)

    def fill_row(self, row: int, new_names: NewNames, *, provisional: bool) -> None:
        """Set the entries that this row uses, from what the model knows now."""
        values = self.batch.values[row]
        for position, column in self._nominal:
            if not np.isnan(values[column]):
                self._fill_category(position, column, int(values[column]), new_names, provisional)
        if self.batch.labels is not None:
            self._fill_label(int(self.batch.labels[row]), new_names, provisional)
        if self._unplaced:
            self._fill_spare_slots(values, new_names, provisional)

    def _fill_category(
        self, position: int, column: int, index: int, new_names: NewNames, provisional: bool
    ) -> None:
        before = len(new_names)
        value = self.batch.categories[column][index]
        code = self._coding.categories[position].encode(value, new_names)
        settled = provisional or len(new_names) == before
        self.codes[self.code_starts[position] + index] = code if settled else _NO_CODE

    def _fill_label(self, index: int, new_names: NewNames, provisional: bool) -> None:
        before = len(new_names)
        code = self._coding.encode_label(self.batch.classes[index], new_names)
        self.label_codes[index] = code if provisional or len(new_names) == before else _NO_CODE

    def _fill_spare_slots(
        self, values: NDArray[np.float64], new_names: NewNames, provisional: bool
    ) -> None:
        coding = self._coding
        columns = {self._names[column]: column for column in self._unplaced}
        positions = {name: coding.positions[name] for name in columns if name in coding.positions}
        waiting = {name: values[columns[name]] for name in columns if name not in positions}
        self.columns[len(coding.positions) :] = -1
        if provisional:
            positions |= coding.place(waiting, new_names)
        elif not coding.has_spare_slot():
            coding.warn_ignored(list(waiting))
            waiting = {}
        for name, position in positions.items():
            self.columns[position] = columns[name]
        self.unplaced[:] = [column if name in waiting else -1 for name, column in columns.items()]


def _used(
    indices: NDArray[np.float64] | NDArray[np.int32], values: Sequence[Hashable]
) -> list[int]:
    """The indices worth translating: a slice of a batch may use few of its list."""
    if len(values) <= len(indices):
        return list(range(len(values)))
    return [int(index) for index in np.unique(indices[~np.isnan(indices)])]


def _column_names(coding: Coding, batch: Batch) -> tuple[str, ...]:
    names = tuple(feature.name for feature in batch.features)
    if any(name in coding.positions for name in names) or coding.has_spare_slot():
        return names
    if names == positional_names(len(coding.positions)):
        return tuple(coding.positions)
    raise StreamError(
        f"None of the columns, such as {names[0]!r}, is one of the model's features, such as "
        f"{next(iter(coding.positions))!r}. Rename them, or give an array."
    )


def _with_model_kinds(coding: Coding, batch: Batch, names: tuple[str, ...]) -> Batch:
    """Read again any column that the stream and the model take for different kinds."""
    differing = [
        column
        for column, name in enumerate(names)
        if (name in coding.positions or coding.has_spare_slot())
        and (column in batch.categories) != (coding.positions.get(name) in coding.categories)
    ]
    if not differing:
        return batch
    values, categories = batch.values.copy(), dict(batch.categories)
    for column in differing:
        present = ~np.isnan(values[:, column])
        distinct, indices = np.unique(values[present, column], return_inverse=True)
        if column in categories:
            raw = categories.pop(column)
            numbers = np.array([number(names[column], raw[int(index)]) for index in distinct])
            values[present, column] = numbers[indices]
        else:
            categories[column] = distinct.tolist()
            values[present, column] = indices
    return replace(batch, values=values, categories=categories)
