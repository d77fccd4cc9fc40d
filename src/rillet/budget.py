"""Sizes in bytes, and the reports that a budgeted learner gives."""

import re
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral
from typing import Literal, get_args

from rillet.errors import BudgetError
from rillet.limits import MAX_BUDGET

Budget = int | str | None
OnFull = Literal["adapt", "freeze"]
# In the order of the core's numbers for them.
EventKind = Literal["shed", "denied", "freeze", "shrink", "class_refused"]
EVENT_KINDS = get_args(EventKind)

DEFAULT_BUDGET = "128KiB"

_SIZE = re.compile(r"([0-9]{1,20}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})\s*([a-z]*)")
_UNITS = {"": 1, "b": 1, "byte": 1, "bytes": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", start=1)
    for suffix, base in (("", 1024), ("i", 1024), ("ib", 1024), ("b", 1000))
}


@dataclass(frozen=True)
class ResourceUsage:
    """What a model occupies, in bytes.

    Attributes
    ----------
    budget_bytes : int or None
        The hard limit; None when unbounded.
    used_bytes : int
        The length of the model's image now.
    initial_bytes : int
        Its length before the first row.
    peak_bytes : int
        The greatest length it has had, even within a row. Lowering the budget
        below the peak starts a new one.
    metadata_bytes : int
        Names of columns, classes and categories, kept on the host outside the budget.
    """

    budget_bytes: int | None
    used_bytes: int
    initial_bytes: int = 0
    peak_bytes: int = 0
    metadata_bytes: int = 0


@dataclass(frozen=True)
class BudgetEvent:
    """One occasion on which a model met its budget.

    Attributes
    ----------
    row : int
        The learned row, counted from 1, during or after which it happened.
    kind : str
        ``"shed"``: state was given up to make room. ``"denied"``: the model
        went on without the growth it wanted. ``"freeze"``: learning stopped.
        ``"shrink"``: ``set_budget`` gave up state. ``"class_refused"``: the
        row's class did not fit.
    bytes_wanted, bytes_freed : int
        What the model asked for, and what it gave up.
    """

    row: int
    kind: EventKind
    bytes_wanted: int
    bytes_freed: int


def parse_budget(budget: Budget) -> int | None:
    """Turn a size into bytes; None and ``"none"`` mean unbounded.

    >>> [parse_budget(size) for size in (4096, "128K", "1.5 MiB", "64kB", "none")]
    [4096, 131072, 1572864, 64000, None]
    """
    if str(budget).strip().lower() == "none":
        return None
    if (size := parse_size(budget)) is None:
        raise BudgetError(
            f"budget={budget!r} is not a size. Give bytes (32768), a size with a unit "
            "(32KiB, 1.5MiB, 64kB) or none."
        )
    if size > MAX_BUDGET:
        raise BudgetError(
            f"budget={budget!r} is over the limit of {format_size(MAX_BUDGET)}. Lower it."
        )
    return size


def parse_size(given: object) -> int | None:
    """The bytes in any size, or None if it is not one."""
    text = str(given).strip().lower() if isinstance(given, str | Integral | float) else ""
    match = _SIZE.fullmatch(text)
    return int(Decimal(match[1]) * _UNITS[match[2]]) if match and match[2] in _UNITS else None


def format_size(size: int | None) -> str:
    """Write bytes for people.

    >>> [format_size(size) for size in (900, 32768, 2**20 - 8, 1_500_000, None)]
    ['900 B', '32 KiB', '1 MiB', '1.43 MiB', 'unbounded']
    """
    if size is None:
        return "unbounded"
    for unit, scale in (("GiB", 1024**3), ("MiB", 1024**2), ("KiB", 1024)):
        if size >= scale or round(size * 1024 / scale, 1) >= 1024:
            digits = 2 if size < 10 * scale else 1
            return f"{round(size / scale, digits):g} {unit}"
    return f"{size} B"
