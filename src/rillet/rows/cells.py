"""What one raw value means. Every reader defers to these rules, so all formats agree."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

# How text files spell a missing value, in lower case.
MISSING_TEXT = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"})
# These are missing only among numbers: "none" and "-" are common categories.
MISSING_NUMBER = MISSING_TEXT | {"none", "nat", "-", "--", ".", "\N{EN DASH}", "\N{EM DASH}"}
BOOLEANS = {"true": 1, "false": 0}

_INTEGER = re.compile(r"([+-]?)([0-9]+)(?:\.0*)?")
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
# As C libraries print it, such as -nan(ind).
_NAN_WITH_PAYLOAD = re.compile(r"[+-]?nan\([a-z0-9_]*\)")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
# What sensors and spreadsheets write for a number that they lack, or one with a stray byte.
_ERROR = re.compile(
    r"err(?:or)?\W{0,2}\d*|fail(?:ed|ure)?|invalid|timeout|ovf|overflow|no ?data|#\w[\w/]*[!?]"
    r"|(?=.*(?:[\0-\x1f\x7f\ufffdÿþ]|\\x\w\w)).{0,12}\d.{0,12}",
    re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?")


class Verbatim(str):
    """A spelling such as 1.10 that is its own canonical text, since 1.1 was declared beside it."""

    __slots__ = ()


def canonical(value: object) -> str | None:
    """The text by which a label or category matches; None for a missing value.

    Booleans are 1 and 0, as in Python.

    >>> [canonical(value) for value in (1, 1.0, " 1.0 ", True, "TRUE", "a ", "", float("nan"))]
    ['1', '1', '1', '1', '1', 'a', None, None]
    """
    if isinstance(value, str):
        return str(value) if type(value) is Verbatim else _canonical_text(value.strip())
    if type(value) is int and value.bit_length() < 64:
        return str(value)
    if isinstance(value, float):
        return _canonical_float(float(value))
    if _is_null(value):
        return None
    if isinstance(value, np.datetime64 | np.timedelta64 | date | timedelta):
        return _canonical_float(to_number(value))
    if isinstance(value, Integral | np.bool_):
        return f"{Decimal(int(value)):f}"  # str() refuses very long integers.
    if isinstance(value, Real):
        return _canonical_float(float(value))
    if isinstance(value, bytes):
        return canonical(value.decode(errors="backslashreplace"))
    return canonical(str(value))


def to_number(value: object) -> float:
    """The value as a float: NaN if it is missing, and seconds since 1970 for a date.

    A time without a zone is UTC, and one without a date is seconds since midnight. Raises
    ValueError for anything that is not a number.

    >>> [to_number(value) for value in (" 2.5", True, "1970-01-02", "N/A", 10**400)]
    [2.5, 1.0, 86400.0, nan, inf]
    """
    if type(value) is float:
        return value
    if isinstance(value, str):
        return _text_to_number(value)
    if isinstance(value, np.timedelta64):  # NumPy counts it among the integers.
        return float(value / np.timedelta64(1, "s"))
    if isinstance(value, int | Real | np.bool_ | Decimal):
        try:
            return float(value)
        except OverflowError:
            return -math.inf if value < 0 else math.inf
    if _is_null(value):
        return math.nan
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    if isinstance(value, date):
        return datetime.combine(value, time(), UTC).timestamp()
    if isinstance(value, time):
        return 3600.0 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6
    if isinstance(value, np.datetime64):
        return float((value - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, bytes):
        return _text_to_number(value.decode(errors="backslashreplace"))
    raise ValueError(f"{value!r} is not a number")


def kept_apart(declared: Iterable[Hashable]) -> list[Hashable]:
    """A list of classes or categories, in which two spellings of one number stay two.

    >>> [canonical(each) for each in kept_apart(["1.1", "1.10", "02"])]
    ['1.1', '1.10', '2']
    """
    values = list(declared)
    spelled = {each.strip() for each in values if isinstance(each, str) and each.isascii()}
    spellings = Counter(map(canonical, spelled))

    def is_apart(text: str) -> bool:
        return text in spelled and text != canonical(text) and spellings[canonical(text)] > 1

    return [
        Verbatim(v.strip()) if isinstance(v, str) and is_apart(v.strip()) else v for v in values
    ]


def flatten(row: Mapping[Any, Any]) -> Mapping[str, Any]:
    """The row with text keys and dotted names for nested values; itself if it is flat.

    >>> flatten({"wind": {"speed": 3}, 7: "a", "at": [1, 2], "tags": ["u"]})
    {'wind.speed': 3, '7': 'a', 'at.0': 1, 'at.1': 2, 'tags': ['u']}
    """
    for key, value in row.items():
        if type(key) is not str or (type(value) not in _SCALARS and is_nested(value)):
            break
    else:
        return row
    flat = {}
    for key, value in row.items():
        if type(value) not in _SCALARS and is_nested(value):
            inner = value if isinstance(value, Mapping) else dict(enumerate(value))
            flat.update({f"{key}.{name}": each for name, each in flatten(inner).items()})
        else:
            flat[str(key)] = value
    return flat


def is_nested(value: object) -> bool:
    """Whether it is several columns. A list of words is one category, and so is any tuple."""
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim):
        return not all(isinstance(each, str) for each in value)
    return isinstance(value, Mapping)


def is_number(value: object) -> bool:
    """Whether a numeric column can hold the value."""
    try:
        to_number(value)
    except ValueError:
        return False
    return True


def tells_kind(value: object) -> bool:
    """False for what a column of numbers and one of categories may both have: a gap or an error.

    >>> [tells_kind(value) for value in (2, "red", None, "none", "ERR", "#DIV/0!", "\\a1.5")]
    [True, True, False, False, False, False, False]
    """
    if is_number(value):
        return not math.isnan(to_number(value))
    return not (isinstance(value, str) and _ERROR.fullmatch(value.strip()))


def is_plain(value: object) -> bool:
    """Whether JSON holds the value as it is."""
    if type(value) is float:
        return math.isfinite(value)
    return value is None or type(value) in (str, bool, int)


def json_label(label: Hashable) -> Hashable:
    """The label itself if JSON can hold it, and otherwise its text."""
    value = label.item() if isinstance(label, np.number | np.bool_) else label
    return value if is_plain(value) else str(label)


# Testing for these is several times faster than asking whether a value is a Mapping.
_SCALARS = frozenset({float, int, str, bool, type(None), np.float64})


def _is_null(value: object) -> bool:
    if isinstance(value, Decimal):
        return value.is_nan()
    # By name, so that pandas need not be imported.
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _canonical_float(value: float) -> str | None:
    if math.isnan(value):
        return None
    return str(int(value)) if value.is_integer() else repr(value)


def _canonical_text(text: str) -> str | None:
    if not text:
        return None
    if text[0] in "0123456789+-.":
        if whole := _INTEGER.fullmatch(text):
            digits = whole[2].lstrip("0")
            return (whole[1].strip("+") + digits) if digits else "0"
        if _DECIMAL.fullmatch(text) and math.isfinite(number := float(text)):
            return _canonical_float(number)
    elif text.lower() in BOOLEANS:
        return str(BOOLEANS[text.lower()])
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _text_to_number(text: str) -> float:
    if "_" not in text:  # float() would read the code 1_2 as twelve.
        try:
            return float(text.replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            pass
    word = text.strip().lower()
    if word in MISSING_NUMBER or _NAN_WITH_PAYLOAD.fullmatch(word):
        return math.nan
    if word in BOOLEANS:
        return float(BOOLEANS[word])
    if _ISO_DATE.match(word):
        return to_number(datetime.fromisoformat(word.upper().replace(" UTC", "Z")))
    if clock := _TIME_OF_DAY.fullmatch(word):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3] or 0)
    raise ValueError(f"{text!r} is not a number")
