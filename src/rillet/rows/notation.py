"""The ways in which a column of text may write its numbers and dates."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache, partial

from rillet.rows.cells import to_number


@dataclass(frozen=True)
class Notation:
    """A rule that reads one value, or raises ValueError. The usual one has no description."""

    description: str
    read_text: Callable[[str], float]
    reads_dates: bool = False

    def read(self, value: object) -> float:
        return self.read_text(value.strip()) if isinstance(value, str) else to_number(value)


class AmbiguousError(ValueError):
    """A value whose meaning is in doubt. The message says why, and what to do."""


def either(first: Notation, second: Notation) -> Notation:
    """For a column that has not shown which it uses: reads only what both agree on."""

    def read(text: str) -> float:
        readings = set()
        for notation in (first, second):
            with suppress(ValueError):
                readings.add(notation.read_text(text))
        if len(readings) > 1 and not any(map(math.isnan, readings)):
            raise AmbiguousError(
                f"{text!r} could have {first.description} or {second.description}. Write numbers "
                "as 1234.5 and dates as 2024-01-31, or pass the column to --ignore or --nominal."
            )
        return readings.pop() if readings else to_number(text)

    return Notation("", read, reads_dates=first.reads_dates)


def _number_reader(decimal_mark: str, grouping: str) -> Callable[[str], float]:
    grouping += " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+|\d*)"
    pattern = re.compile(rf"[-+\N{{MINUS SIGN}}]?{whole}(?:[{decimal_mark}]\d+)?(?:[eE][-+]?\d+)?")
    to_plain = str.maketrans(decimal_mark, ".", grouping)

    def read(text: str) -> float:
        if pattern.fullmatch(text):
            return to_number(text.translate(to_plain))
        if grouping[0] in text[1:]:
            raise ValueError(f"{text!r} has another decimal mark")
        return to_number(text)

    return read


_DATE_AND_TIME = re.compile(
    r"\[?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? +)?(?P<day>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
    r"|\d\d?[-/ ][a-z]{3,9}[-/ ]\d{2,4}|[a-z]{3,9} \d\d?, \d{4})"
    r"(?:,?[ T:](?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)?"
    # Without seconds, 10:00-11:00 is a range.
    r" ?(?:GMT|UTC?|Z)?(?(second)(?:(?P<sign>[-+])(?P<zone>[01]\d:?[0-5]\d))?)"
    r"(?: \([a-z]+\))?)?\]?",
    re.IGNORECASE,
)
_CLEAR_DAYS = (
    *("%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d.%m.%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d/%b/%Y", "%b %d, %Y", "%B %d, %Y"),
)


@lru_cache(maxsize=4096)
def _midnight(day: str, formats: tuple[str, ...]) -> float:
    for form in formats + _CLEAR_DAYS:
        with suppress(ValueError):
            return datetime.strptime(day, form).replace(tzinfo=UTC).timestamp()
    raise ValueError(f"{day!r} is not a date")


def is_written_date(text: str) -> bool:
    return _DATE_AND_TIME.fullmatch(text.strip()) is not None


def _read_date(formats: tuple[str, ...], text: str) -> float:
    parts = _DATE_AND_TIME.fullmatch(text)
    if parts is None:
        return to_number(text)
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    seconds = 3600 * hour + 60 * int(parts["minute"] or 0) + float(parts["second"] or 0)
    if zone := parts["zone"]:
        seconds -= int(f"{parts['sign']}1") * (3600 * int(zone[:2]) + 60 * int(zone[-2:]))
    return _midnight(parts["day"], formats) + seconds


def _read_either_mark(text: str) -> float:
    return DECIMAL_COMMAS.read_text(text) if "," in text else to_number(text)


def _read_answer(text: str) -> float:
    answer = ANSWERS.get(text.lower())
    return to_number(text) if answer is None else answer


ANSWERS = {"yes": 1.0, "no": 0.0, "y": 1.0, "n": 0.0, "t": 1.0, "f": 0.0}

PLAIN = Notation("", to_number)
# For a column that has shown only whole numbers, in a file where commas may be decimal.
EITHER_MARK = Notation("", _read_either_mark)
YES_AND_NO = Notation("yes and no as 1 and 0", _read_answer)
THOUSANDS_COMMAS = Notation("thousands separators", _number_reader(".", ","))
DECIMAL_COMMAS = Notation("decimal commas", _number_reader(",", "."))
CLEAR_DATES = Notation("", partial(_read_date, ()), reads_dates=True)
DAY_FIRST = Notation(
    "day-first dates", partial(_read_date, ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y")), reads_dates=True
)
MONTH_FIRST = Notation(
    "month-first dates", partial(_read_date, ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")), reads_dates=True
)

# Where several read a column alike, the first is chosen.
NOTATIONS = (PLAIN, THOUSANDS_COMMAS, DECIMAL_COMMAS, CLEAR_DATES, DAY_FIRST, MONTH_FIRST)
