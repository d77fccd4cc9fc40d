"""Numeric targets, which are read as numeric features are."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rillet.limits import MAX_VALUE
from rillet.rows.batch import Targets
from rillet.rows.encoder import BadValues
from rillet.rows.notation import Notation
from rillet.rows.table import Column, NotANumber, Table, to_numbers


@dataclass(frozen=True)
class ReadTargets(Targets):
    """With what the numbers do not show, until they are checked.

    The ``unread`` rows are infinite, so that they are not skipped as unlabelled before that.
    """

    unread: Mapping[int, NotANumber] = field(default_factory=dict)


def read_targets(column: Column, notation: Notation) -> ReadTargets:
    numbers, unread = to_numbers(column, notation)
    values = numbers.astype(np.float64)
    values[np.abs(values) > MAX_VALUE] = np.nan
    values[list(unread)] = np.inf
    return ReadTargets(values, unread=unread)


def refuse_text(table: Table, targets: Targets, name: str) -> None:
    unread = targets.unread if isinstance(targets, ReadTargets) else {}

    def fault(row: int) -> tuple[str, str]:
        return name, unread[row].ambiguity or (
            f"the target {reprlib.repr(unread[row].value)} is not a number. Correct it, or leave "
            "it blank if it is unknown."
        )

    if unread:
        raise BadValues(table, unread, fault)
