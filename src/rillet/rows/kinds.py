"""Settling, from a sample, which columns hold numbers and how they write them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np

from rillet.errors import StreamError
from rillet.rows.cells import BOOLEANS
from rillet.rows.columns import Column, Table, cast_numbers, factorize
from rillet.rows.notation import DECIMAL_COMMAS, NOTATIONS, PLAIN, THOUSANDS_COMMAS, Notation


@dataclass(frozen=True)
class _Fit:
    """How well a notation reads a column's distinct values."""

    notation: Notation
    numbers: list[float | None]
    rows_read: int
    rows_unread: int


def holds_numbers(column: Column, *, from_text: bool = False) -> bool:
    """Whether at least half of the values are numbers, so that any others are mistakes."""
    if cast_numbers(column) is not None:
        return True
    fit = _best_fits(column, NOTATIONS if from_text else (PLAIN,))[0]
    return fit.rows_read >= fit.rows_unread


def holds_dates(column: Column, notation: Notation | None = None) -> bool:
    """Whether a numeric column's numbers are dates."""
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        return True
    if notation and notation.reads_dates:
        return True
    return cast_numbers(column) is None and any(
        isinstance(value, date | np.datetime64)
        or (isinstance(value, str) and value.count("-") >= 2 and value.strip()[:4].isdigit())
        for value in factorize(column)[1]
    )


def settle_notations(
    sample: Table, positions: Iterable[int], *, semicolons: bool
) -> dict[int, Notation]:
    """The notation of each numeric column. Raises StreamError where it cannot be told.

    One column often fits several (1,234 or 01/02/2024), so the others have a say.
    """
    casts = {position: cast_numbers(sample.columns[position]) for position in positions}
    fits = {
        position: _best_fits(sample.columns[position], NOTATIONS)
        for position, numbers in casts.items()
        if numbers is None
    }
    proven = {best[0].notation for best in fits.values() if len(best) == 1}
    if DECIMAL_COMMAS in proven:
        fits |= {p: _best_fits(sample.columns[p], NOTATIONS) for p in casts if p not in fits}
        proven.discard(PLAIN)
    elif any(n is not None and (n != np.floor(n))[~np.isnan(n)].any() for n in casts.values()):
        proven.add(THOUSANDS_COMMAS)
    elif semicolons and THOUSANDS_COMMAS not in proven:
        proven.add(DECIMAL_COMMAS)

    notations = dict.fromkeys(casts, PLAIN)
    for position, best in fits.items():
        if not holds_dates(sample.columns[position]):
            best = [fit for fit in best if fit.notation in proven] or best
        notations[position] = _unambiguous(sample, position, best)
    return notations


def _unambiguous(sample: Table, position: int, fits: list[_Fit]) -> Notation:
    first, last = fits[0], fits[-1]
    if first.notation is PLAIN:
        return PLAIN
    codes, values = factorize(sample.columns[position])
    for code, (one, other) in enumerate(zip(first.numbers, last.numbers, strict=True)):
        if one is not None and one != other and not math.isnan(one):
            raise StreamError(
                f"{sample.place(int(np.argmax(codes == code)))}, column "
                f"{sample.names[position]!r}: {values[code]!r} could have "
                f"{first.notation.description} or {last.notation.description}. Write numbers as "
                "1234.5 and dates as 2024-01-31, or pass the column to --ignore or --nominal."
            )
    return first.notation


def _best_fits(column: Column, notations: Iterable[Notation]) -> list[_Fit]:
    codes, values = factorize(column)
    counts = np.bincount(codes, minlength=len(values)).tolist()
    fits = [_fit(notation, values, counts) for notation in notations]
    fewest = min(fit.rows_unread for fit in fits)
    return [fit for fit in fits if fit.rows_unread == fewest]


def _fit(notation: Notation, values: list[object], counts: list[int]) -> _Fit:
    numbers: list[float | None] = []
    read = unread = 0
    for value, count in zip(values, counts, strict=True):
        try:
            number = notation.read(value)
        except ValueError:
            numbers.append(None)
            unread += count
            continue
        numbers.append(number)
        # True and false prove nothing: beside "unknown" they are categories.
        if not math.isnan(number) and str(value).strip().lower() not in BOOLEANS:
            read += count
    return _Fit(notation, numbers, read, unread)
