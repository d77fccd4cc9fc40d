"""Settling, from a sample, which columns hold numbers and how they write them."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import islice

import numpy as np

from rillet.limits import SAMPLE_ROWS
from rillet.rows.cells import BOOLEANS, MISSING_TEXT, canonical, is_number, tells_kind
from rillet.rows.notation import (
    DAY_FIRST,
    DECIMAL_COMMAS,
    EITHER_MARK,
    NOTATIONS,
    PLAIN,
    THOUSANDS_COMMAS,
    YES_AND_NO,
    Notation,
    either,
    is_written_date,
)
from rillet.rows.table import Column, Table, cast_numbers, factorize, to_codes
from rillet.schema import Feature

_QUANTITY = re.compile(r"-?[$€£] ?[-\d.,]+|-?\d[\d.,]*(?: ?[%$€£°]| \D{1,8})|-?\d+[.,]\d+\D{1,8}")
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?[1-9]?\d|10\d)"
_IP_ADDRESS = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}")
# Fewer different quantities than this, such as "8 GB" and "16 GB", are categories.
_FEWEST_QUANTITIES = 20
# What stands between blanks and has a letter, or two characters of a script without blanks.
_WORD = re.compile(
    r"[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]{2}|(?<!\S)(?=\S*[^\W\d_])[^\s\u3040-\u9fff\u0e00-\u109f]+"
)
_WORDS_OF_A_PHRASE, _WORDS_OF_A_SENTENCE = 2, 4
_FEWEST_PHRASES = 50
# Different values among the rows.
_VARIED_SHARE = 0.4
_DATES_TO_JUDGE = 16
_PAIRS_OF_ANSWERS = ({"yes", "no"}, {"y", "n"}, {"t", "f"})


@dataclass(frozen=True)
class _Fit:
    """How well a notation reads a column's distinct values."""

    notation: Notation
    rows_read: int
    rows_unread: int
    values_read: int
    values_unread: int


def inferred_feature(name: str, column: Column, *, from_text: bool = False) -> Feature:
    """A column is numeric until it has values that tell."""
    if _tells_nothing(column, from_text=from_text):
        return Feature(name, is_unsettled=True)
    if holds_numbers(column, from_text=from_text):
        return Feature(name, "date" if _holds_only_dates(column, from_text) else "numeric")
    return Feature(name, "text" if holds_text(column) else "nominal")


def feature_of_value(name: str, value: object) -> Feature:
    """For a stream of which only this one is known."""
    if not tells_kind(value):
        return Feature(name, is_unsettled=True)
    if is_number(value):
        return Feature(name, "date" if _is_date(value) else "numeric")
    return Feature(name, "text" if _count_words(value) >= _WORDS_OF_A_SENTENCE else "nominal")


def holds_text(column: Column) -> bool:
    """Whether the values are phrases, and too varied to be learned as categories."""
    codes, values = factorize(column[:SAMPLE_ROWS])
    counts = np.bincount(codes, minlength=len(values)).tolist()
    found = [(v, n) for v, n in zip(values, counts, strict=True) if n and tells_kind(v)]
    if len(found) < _VARIED_SHARE * sum(n for _, n in found):
        return False
    least = _WORDS_OF_A_PHRASE if len(found) >= _FEWEST_PHRASES else _WORDS_OF_A_SENTENCE
    return 2 * sum(_count_words(value) >= least for value, _ in found) > len(found)


def _count_words(value: object) -> int:
    """Up to a sentence's."""
    words = _WORD.finditer(value if isinstance(value, str) else str(value))
    return len(list(islice(words, _WORDS_OF_A_SENTENCE)))


def _is_date(value: object) -> bool:
    if isinstance(value, str):
        return value.count("-") >= 2 and value.strip()[:4].isdigit()
    return isinstance(value, date | np.datetime64)


def _holds_only_dates(column: Column, from_text: bool) -> bool:
    """By most of the first values, however they are written."""
    if isinstance(column, np.ndarray) and column.dtype.kind != "O":
        return bool(column.dtype.kind == "M")
    if cast_numbers(column) is not None:
        return False
    values = telling_values(column[:SAMPLE_ROWS], _DATES_TO_JUDGE, from_text=from_text)
    dates = sum(_is_date(each) or (from_text and is_written_date(str(each))) for each in values)
    return 2 * dates > len(values)


def holds_numbers(column: Column, *, from_text: bool = False) -> bool:
    """Whether at least half of the values are numbers, so that any others are mistakes."""
    if cast_numbers(column) is not None:
        return True
    fit = _best_fits(column, NOTATIONS if from_text else (PLAIN,))[0]
    if fit.rows_read >= fit.rows_unread:
        return True
    # A sensor may write one error code for as long as it warms up.
    if from_text and fit.values_read >= _FEWEST_QUANTITIES and fit.values_unread == 1:
        return True
    return from_text and (_holds_answers(column) or _holds_quantities(column))


def telling_values(
    column: Column, most: int, *, from_text: bool = False, but: str | None = None
) -> list[Hashable]:
    """The first values that tell a kind."""
    codes, values = to_codes(column, from_text=from_text)
    tells = [canonical(each) != but and tells_kind(each) for each in values]
    return [values[code] for code in codes[np.array([*tells, False])[codes]][:most].tolist()]


def _tells_nothing(column: Column, *, from_text: bool) -> bool:
    for part in (column[:1], column):  # The first row spares most columns the rest.
        if (numbers := cast_numbers(part)) is None:
            if telling_values(part, 1, from_text=from_text):
                return False
        elif not np.isnan(numbers).all():
            return False
    return True


def holds_dates(column: Column, notation: Notation | None = None) -> bool:
    """Whether a numeric column's numbers are dates."""
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        return True
    if notation and notation.reads_dates:
        return True
    return cast_numbers(column) is None and any(map(_is_date, factorize(column)[1]))


def settle_notations(
    sample: Table, positions: Iterable[int], usual: Mapping[int, str], semicolons: bool
) -> dict[int, Notation]:
    """The notation of each numeric column.

    One column often fits several (1,234 or 01/02/2024), so the others have a say,
    and so does the description of the notation that a column has had until now.
    """
    notations = dict.fromkeys(positions, PLAIN)
    fits = {}
    has_decimal_points = False
    for position in notations:
        numbers = cast_numbers(sample.columns[position])
        if numbers is None:
            fits[position] = _best_fits(sample.columns[position], NOTATIONS)
        elif not has_decimal_points:
            has_decimal_points = bool((numbers > np.floor(numbers)).any())
    proven = {best[0].notation for best in fits.values() if len(best) == 1}
    if DECIMAL_COMMAS in proven:
        fits |= {p: _best_fits(sample.columns[p], NOTATIONS) for p in notations if p not in fits}
        proven.discard(PLAIN)
    elif has_decimal_points:
        proven.add(THOUSANDS_COMMAS)
    elif semicolons and THOUSANDS_COMMAS not in proven:
        proven.add(DECIMAL_COMMAS)

    for position, best in fits.items():
        has_only_slips = best[0].notation is PLAIN and DECIMAL_COMMAS not in proven
        if not has_only_slips and not holds_dates(sample.columns[position]):
            best = [fit for fit in best if fit.notation in proven] or best
        notations[position] = _notation_for(best)
    for position, found in notations.items():
        column = sample.columns[position]
        if position in usual and (kept := _notation_if_it_fits(column, usual[position])):
            notations[position] = kept
        elif position in fits and _holds_answers(column, both=False):
            notations[position] = YES_AND_NO
        elif found is PLAIN and position not in fits and DECIMAL_COMMAS in proven:
            notations[position] = EITHER_MARK
    return notations


def _notation_if_it_fits(column: Column, description: str) -> Notation | None:
    for notation in (*NOTATIONS, YES_AND_NO):
        if notation.description == description:
            return None if _best_fits(column, [notation])[0].rows_unread else notation
    return None


def _holds_answers(column: Column, *, both: bool = True) -> bool:
    """Whether the values are a pair such as yes and no. One alone may be any category."""
    words = {(canonical(value) or "").lower() for value in factorize(column)[1]} - MISSING_TEXT
    return any(words == pair or (words and words < pair and not both) for pair in _PAIRS_OF_ANSWERS)


def _holds_quantities(column: Column) -> bool:
    """Numbers with a unit are better refused than learned as so many categories."""
    values = factorize(column)[1]
    quantities = sum(bool(_QUANTITY.fullmatch(str(value).strip())) for value in values)
    return quantities >= max(_FEWEST_QUANTITIES, 0.9 * len(values))


def _notation_for(fits: list[_Fit]) -> Notation:
    first, last = fits[0].notation, fits[-1].notation
    if first is last or first is PLAIN:
        return first
    return either(DAY_FIRST if last.reads_dates else first, last)


def _best_fits(column: Column, notations: Iterable[Notation]) -> list[_Fit]:
    codes, values = factorize(column)
    counts = np.bincount(codes, minlength=len(values)).tolist()
    fits = [_fit(notation, values, counts) for notation in notations]
    fewest = min(fit.rows_unread for fit in fits)
    return [fit for fit in fits if fit.rows_unread == fewest]


def _fit(notation: Notation, values: list[object], counts: list[int]) -> _Fit:
    read, unread = [], []
    for value, count in zip(values, counts, strict=True):
        try:
            number = notation.read(value)
        except ValueError:
            unread.append(count)
            continue
        text = str(value).strip().lower()
        if _IP_ADDRESS.fullmatch(text):  # 192.168.100.200 is not a number with thousands points.
            unread.append(count)
        # True and false prove nothing: beside "unknown" they are categories.
        elif not math.isnan(number) and text not in BOOLEANS:
            read.append(count)
    return _Fit(notation, sum(read), sum(unread), len(read), len(unread))
