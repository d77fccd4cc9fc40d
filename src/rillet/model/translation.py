"""From a batch's columns and codes to a model's, giving names codes as their rows are learned."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet._native.core import parts_of_dates
from rillet.errors import StreamError
from rillet.model.terms import terms_of_keys
from rillet.model.vocabulary import REFUSED_CLASS, CoreLabel, NewNames, Vocabulary
from rillet.rows.batch import Batch, Targets, Terms
from rillet.running.runner import Step
from rillet.schema import positional_names

NO_CODE = -1

# Runs rows from a start towards a stop, and says how far it got. With names, it runs one row
# that needs them, and makes them if it learns the row.
_Rows = Callable[[int, int, NewNames | None], int]


def translations(
    vocabulary: Vocabulary, step: Step, *, frozen: bool
) -> tuple["Translation", "Translation | None"]:
    """Of the rows to learn, or else those to predict; and of those to predict, if they differ."""
    batch = step.tested if step.learned is None else step.learned
    assert batch is not None
    learns = step.learned is not None and bool(batch.teaches.any()) and not frozen
    ahead = step.tested if step.tested is not batch else None
    return Translation(vocabulary, batch, learns), Translation(
        vocabulary, ahead, learns
    ) if ahead else None


def run_translated(loop: _Rows, learned: "Translation", tested: "Translation | None") -> None:
    """Run every row, stepping in wherever the loop meets a new name."""
    row = 0
    while row < len(learned.batch):
        reached = loop(row, len(learned.batch), None)
        if reached == row:
            offered: NewNames = []
            learned.fill_row(row, offered, provisional=True)
            if tested:
                tested.fill_row(row, [], provisional=True)
            reached = loop(row, row + 1, offered)
            learned.fill_row(row, [], provisional=False)
            if tested:
                tested.fill_row(row, [], provisional=False)
        row = reached


class Translation:
    """Tables for one batch and one model.

    A name that the model has yet to learn has no entry, which stops an engine's
    loop at its row. That row is then run alone, with provisional entries.

    Numeric targets are kept as ``numbers``, and the batch then only tells which rows have one.
    Its values gain the parts of dates. ``terms`` is None if no row has any.
    """

    def __init__(self, vocabulary: Vocabulary, batch: Batch, learns: bool) -> None:
        self._vocabulary, self.learns = vocabulary, learns
        self._names = _column_names(vocabulary, batch)
        self.numbers = None
        if not batch.targets.are_classes:
            self.numbers, has_one = batch.targets, batch.targets.known.astype(np.int32)
            batch = replace(batch, targets=Targets(has_one - 1, [CoreLabel.UNKNOWN]))
        self.batch = _with_model_kinds(vocabulary, batch, self._names)
        self.columns = np.full(vocabulary.width, -1, np.int32)
        self._unplaced = []
        for column, name in enumerate(self._names):
            if name in vocabulary.positions:
                self.columns[vocabulary.positions[name]] = column
            elif not vocabulary.has_spare_slot():
                vocabulary.warn_ignored([name])
            elif learns and column not in self.batch.categories:
                self._unplaced.append(column)
        self.unplaced = np.array(self._unplaced, np.int32)
        if batch.other_keys is not None:
            vocabulary.warn_ignored(sorted(next(filter(None, batch.other_keys), ())))
        self.terms = self._find_terms()
        self._add_date_parts()

        self._nominal = [
            (j, int(self.columns[j])) for j in vocabulary.categories if self.columns[j] >= 0
        ]
        self.code_starts = np.full(vocabulary.width, -1, np.int64)
        total = 0
        for position, column in self._nominal:
            self.code_starts[position] = total
            total += len(self.batch.categories[column])
        self.codes = np.full(total, NO_CODE, np.float64)
        for position, column in self._nominal:
            for index in _used(self.batch.values[:, column], self.batch.categories[column]):
                self._fill_category(position, column, index, [], provisional=not learns)
        # A row without a label has the index -1, and so finds the last entry.
        classes = batch.targets.classes
        self.label_codes = np.full(len(classes) + 1, NO_CODE, np.int32)
        self.label_codes[-1] = REFUSED_CLASS
        for index in _used(batch.targets.values, classes):
            self._fill_label(index, [], provisional=not learns)

    def rows(self, start: int, stop: int) -> NDArray[np.float64]:
        """Rows as the model takes them. A category that has no entry is NO_CODE."""
        values = self.batch.values[start:stop, self.columns]
        values[:, self.columns < 0] = np.nan
        for position, _ in self._nominal:
            present = ~np.isnan(values[:, position])
            entries = self.code_starts[position] + values[present, position].astype(np.int64)
            values[present, position] = self.codes[entries]
        return values

    def labels(self, start: int, stop: int) -> NDArray[np.int64]:
        return self.label_codes.take(self.batch.targets.values[start:stop]).astype(np.int64)

    def most_classes(self) -> int:
        """No fewer than the model will have once it has learned the batch."""
        new = (self.labels(0, len(self.batch)) == NO_CODE) & self.batch.teaches
        return len(self._vocabulary.labels) + min(int(new.sum()), len(self.batch.targets.classes))

    def settled(self, start: int, stop: int) -> int:
        """Where the rows from ``start`` on first need a name that has no entry."""
        waiting = self.labels(start, stop) == NO_CODE
        nominal = [position for position, _ in self._nominal]
        waiting |= (self.rows(start, stop)[:, nominal] == NO_CODE).any(axis=1)
        unplaced = self.batch.values[start:stop, self.unplaced[self.unplaced >= 0]]
        waiting |= ~np.isnan(unplaced).all(axis=1)
        return start + (int(waiting.argmax()) if waiting.any() else len(waiting))

    def fill_row(self, row: int, new_names: NewNames, *, provisional: bool) -> None:
        """Set the entries that this row uses, from what the model knows now."""
        values = self.batch.values[row]
        for position, column in self._nominal:
            if not np.isnan(values[column]):
                self._fill_category(position, column, int(values[column]), new_names, provisional)
        if (label := int(self.batch.targets.values[row])) >= 0:
            self._fill_label(label, new_names, provisional)
        if self._unplaced:
            self._fill_spare_slots(values, new_names, provisional)

    def _find_terms(self) -> Terms | None:
        """A text's value becomes its number of terms."""
        vocabulary, batch = self._vocabulary, self.batch
        values, parts = batch.values, list[Sequence[list[float]]]()
        for position in vocabulary.worded():
            if (column := int(self.columns[position])) < 0:
                continue
            raw = batch.categories[column]
            words = {
                i: vocabulary.words_at(position, raw[i]) for i in _used(values[:, column], raw)
            }
            if position in vocabulary.categories and not any(words.values()):
                continue
            parts.append([words.get(index, []) for index in values[:, column].tolist()])
            if position not in vocabulary.categories:
                values = values.copy() if values is batch.values else values
                values[:, column] = [len(each) or np.nan for each in parts[-1]]
        if vocabulary.takes_other_keys and (keys := self._other_keys()):
            parts.append(list(map(terms_of_keys, keys)))
            self._warn_mistyped(keys)
        self.batch = batch if values is batch.values else replace(batch, values=values)
        rows = [list(chain(*each)) for each in zip(*parts, strict=True)]
        return Terms.of(rows) if any(rows) else None

    def _warn_mistyped(self, keys: list[dict[str, Any]]) -> None:
        """A batch is judged by its first row that has any."""
        if (row := next((row for row, each in enumerate(keys) if each), None)) is not None:
            values = np.append(self.batch.values[row], np.nan)[self.columns]
            names = compress(self._vocabulary.positions, np.isnan(values))
            self._vocabulary.warn_mistyped(keys[row], list(names))

    def _other_keys(self) -> list[dict[str, Any]]:
        """For each row, with the columns that are no features. Empty if there are none."""
        batch, known = self.batch, self._vocabulary.positions
        unknown = [column for column, name in enumerate(self._names) if name not in known]
        if batch.other_keys is None and not unknown:
            return []
        given = [None] * len(batch) if batch.other_keys is None else batch.other_keys
        rows = [dict(each or {}) for each in given]
        placed, first_row = self._spare_slots_to_come()
        for column in (each for each in unknown if each not in placed):
            values, raw = batch.values[:, column], batch.categories.get(column)
            having = np.flatnonzero(np.abs(values) > 0 if raw is None else values >= 0)
            for row in having[having >= first_row * (raw is None)].tolist():
                rows[row][self._names[column]] = (
                    values[row] if raw is None else raw[int(values[row])]
                )
        return rows

    def _spare_slots_to_come(self) -> tuple[set[int], int]:
        """The columns that will take one, and the first row for which none will be left."""
        free = self._vocabulary.inputs - len(self._vocabulary.positions)
        taught = ~np.isnan(self.batch.values[:, self._unplaced]) & self.batch.teaches[:, None]
        turns = sorted(
            (int(each.argmax()), self._names[column], column)
            for column, each in zip(self._unplaced, taught.T, strict=True)
            if each.any()
        )[:free]
        last = len(self.batch) if len(turns) < free else turns[-1][0] if turns else -1
        return {column for *_, column in turns}, last + 1

    def _add_date_parts(self) -> None:
        vocabulary, values = self._vocabulary, self.batch.values
        if not vocabulary.dates:
            return
        missing = np.full(len(values), np.nan)
        seconds = [values[:, c] if c >= 0 else missing for c in self.columns[vocabulary.dates]]
        wider = np.hstack([values, *map(parts_of_dates, seconds)])
        self.columns[vocabulary.inputs :] = range(values.shape[1], wider.shape[1])
        self.batch = replace(self.batch, values=wider)

    def _fill_category(
        self, position: int, column: int, index: int, new_names: NewNames, provisional: bool
    ) -> None:
        before = len(new_names)
        value = self.batch.categories[column][index]
        code = self._vocabulary.categories[position].encode(value, new_names)
        settled = provisional or len(new_names) == before
        self.codes[self.code_starts[position] + index] = code if settled else NO_CODE

    def _fill_label(self, index: int, new_names: NewNames, provisional: bool) -> None:
        before = len(new_names)
        code = self._vocabulary.encode_label(self.batch.targets.classes[index], new_names)
        self.label_codes[index] = code if provisional or len(new_names) == before else NO_CODE

    def _fill_spare_slots(
        self, values: NDArray[np.float64], new_names: NewNames, provisional: bool
    ) -> None:
        vocabulary = self._vocabulary
        columns = {self._names[column]: column for column in self._unplaced}
        positions = {
            name: vocabulary.positions[name] for name in columns if name in vocabulary.positions
        }
        waiting = {name: values[columns[name]] for name in columns if name not in positions}
        self.columns[len(vocabulary.positions) : vocabulary.inputs] = -1
        if provisional:
            positions |= vocabulary.place(waiting, new_names)
        elif not vocabulary.has_spare_slot():
            vocabulary.warn_ignored(list(waiting))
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
    return sorted(set(indices[indices >= 0].astype(np.intp).tolist()))


def _column_names(vocabulary: Vocabulary, batch: Batch) -> tuple[str, ...]:
    names = tuple(feature.name for feature in batch.features)
    if any(name in vocabulary.positions for name in names) or vocabulary.has_spare_slot():
        return names
    if names == positional_names(len(vocabulary.positions)):
        return tuple(vocabulary.positions)
    raise StreamError(
        f"None of the columns, such as {names[0]!r}, is one of the model's features, such as "
        f"{next(iter(vocabulary.positions))!r}. Rename them, or give an array."
    )


def _with_model_kinds(vocabulary: Vocabulary, batch: Batch, names: tuple[str, ...]) -> Batch:
    """Read again any column that the stream and the model take for different kinds."""
    coded = {*vocabulary.categories, *vocabulary.texts}
    takes_any = vocabulary.has_spare_slot() and not vocabulary.takes_other_keys
    differing = [
        column
        for column, name in enumerate(names)
        if (name in vocabulary.positions or takes_any)
        and (column in batch.categories) != (vocabulary.positions.get(name) in coded)
    ]
    if not differing:
        return batch
    values, categories = batch.values.copy(), dict(batch.categories)
    for column in differing:
        present = ~np.isnan(values[:, column])
        distinct, indices = np.unique(values[present, column], return_inverse=True)
        if column in categories:
            raw = categories.pop(column)
            numbers = np.array(
                [vocabulary.number(names[column], raw[int(index)]) for index in distinct]
            )
            values[present, column] = numbers[indices]
        else:
            categories[column] = distinct.tolist()
            values[present, column] = indices
    return replace(batch, values=values, categories=categories)
