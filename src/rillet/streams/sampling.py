"""The values from which columns take their kinds: each one's first, whenever they come."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rillet.limits import SAMPLE_ROWS
from rillet.rows.cells import canonical, is_number
from rillet.rows.kinds import telling_values
from rillet.rows.table import Column, Table, cast_numbers, joined_tables, object_column

# A column with fewer values in the first rows waits for more, wherever they are.
_FEWEST_VALUES = 8
_MORE_VALUES = 100
# One word alone may be an error code, but is more often a constant, so that is not followed far.
_ROWS_OF_ONE_WORD = 50_000


@dataclass
class _Later:
    """A column's further values. ``word`` is the only one that it has had, and is left out."""

    word: str | None
    values: list[Any] = field(default_factory=list)


class Sample:
    """The first rows, and the later values of the columns that those say too little of."""

    def __init__(self, first: Table) -> None:
        self._parts, self.rows = [first], first.rows
        self._later: dict[int, _Later] = {}

    @property
    def is_full(self) -> bool:
        return self.rows >= SAMPLE_ROWS

    @property
    def size(self) -> tuple[int, ...]:
        """The number of first rows, and of each column's further values."""
        return min(self.rows, SAMPLE_ROWS), *(len(each.values) for each in self._later.values())

    def wants_more(self) -> bool:
        return not self.is_full or any(map(self._is_waiting, self._later.values()))

    def add_first(self, table: Table) -> Table:
        """Take as many as make it full. Gives the others."""
        rows = max(0, min(SAMPLE_ROWS - self.rows, table.rows))
        if rows:
            self._parts.append(table.slice(0, rows))
            self.rows += rows
        return table.slice(rows, table.rows)

    def wait_for(self, positions: list[int]) -> None:
        """Of these columns, those in doubt. The sample is full."""
        table = self.table()
        for position in positions:
            column = table.columns[position]
            numbers = cast_numbers(column[:_FEWEST_VALUES])
            if numbers is not None and not np.isnan(numbers).any():
                continue
            values = telling_values(column, SAMPLE_ROWS, from_text=table.from_text)
            if len(values) < _FEWEST_VALUES:
                self._later[position] = _Later(None)
            elif (
                table.from_text
                and values.count(values[0]) == len(values)
                and not is_number(values[0])
            ):
                self._later[position] = _Later(canonical(values[0]))

    def add_later(self, table: Table) -> None:
        for position, later in self._later.items():
            if self._is_waiting(later):
                rows = _ROWS_OF_ONE_WORD - self.rows if later.word else table.rows
                column, most = table.columns[position][:rows], _MORE_VALUES - len(later.values)
                later.values += telling_values(
                    column, most, from_text=table.from_text, but=later.word
                )
        self.rows += table.rows

    def table(self) -> Table:
        self._parts = [table := joined_tables(self._parts)]
        if not any(each.values for each in self._later.values()):
            return table
        columns: list[Column] = list(table.columns)
        for position, later in self._later.items():
            first = telling_values(columns[position], SAMPLE_ROWS, from_text=table.from_text)
            columns[position] = object_column(first + later.values)
        return replace(table, columns=columns)

    def _is_waiting(self, later: _Later) -> bool:
        return len(later.values) < _MORE_VALUES and not (
            later.word and self.rows >= _ROWS_OF_ONE_WORD
        )
