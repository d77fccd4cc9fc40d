"""Numbers and users' text, written for people."""

import math
import re
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from rillet.budget import format_size

UNDEFINED = "-"
_LONGEST_LISTED = 32
_FORMULA = re.compile(
    r"(?!\s*+[-+](?:[.,]?\d[\d.,]*+(?:e[-+]?\d++)?|inf|infinity|nan|-*+) *+\Z)\s*+[-+=@]", re.I
)


def printable(text: str) -> str:
    r"""Spell out the characters that would steer a terminal, reorder text or fail to encode.

    >>> print(printable("d\xe9bit\x1b[2J\n"))
    débit\x1b[2J\n
    """
    return "".join(
        each if each.isprintable() or unicodedata.category(each) == "Zs" else ascii(each)[1:-1]
        for each in text
    )


def inert(cell: Any) -> Any:
    """A cell for CSV. A spreadsheet would run text that starts like a formula, unless quoted.

    >>> [inert(cell) for cell in ("=1+1", "-1", "+2,5e3", "-a", -1)]
    ["'=1+1", '-1', '+2,5e3', "'-a", -1]
    """
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def name(value: object, longest: int = 60) -> str:
    """A user's name or label, made printable and cut to fit in a line.

    >>> name("temperature", longest=4)
    'temp...'
    """
    whole_text = str(value)
    return printable(whole_text[:longest]) + ("..." if len(whole_text) > longest else "")


def some_of(names: Sequence[str], most: int = 3) -> str:
    """The first few names, on one line that stays short."""
    return ", ".join(map(_listed, names[:most])) + (", ..." if len(names) > most else "")


def _listed(name: str) -> str:
    shown = "".join(each if each.isprintable() else " " for each in name[:_LONGEST_LISTED])
    return shown + ("..." if len(name) > _LONGEST_LISTED else "")


def percent(share: float | None) -> str:
    return UNDEFINED if share is None else f"{share:.2%}"


def decimal(value: float | None) -> str:
    """
    >>> decimal(-0.0004), decimal(-0.004), decimal(-2e30)
    ('0.000', '-0.004', '-2e+30')
    """
    if value is None:
        return UNDEFINED
    return f"{value:z.3f}" if abs(value) < 1e6 else f"{value:.3g}"


def quantity(value: float | None) -> str:
    """A number of any size, to at least three digits.

    >>> [quantity(each) for each in (0.002741, 2.5, 99.99, 52195.2, 0, 1.5e-7, 3e12)]
    ['0.00274', '2.50', '100', '52,195', '0', '1.50e-07', '3.00e+12']
    """
    if value is None:
        return UNDEFINED
    if not value or 99.95 <= abs(value) < 1e9:
        return f"{value:z,.0f}"
    return f"{value:#.3g}"


def mean_and_spread(mean: float, sd: float) -> str:
    """A mean that is far from 0 has as many places as its deviation.

    >>> [mean_and_spread(*each) for each in ((101.27, 25.3), (1e9 + 0.5171, 0.205), (1013.25, 0))]
    ['101 ± 25.3', '1,000,000,000.517 ± 0.205', '1,013.25 ± 0']
    """
    if abs(mean) <= 100 * sd:
        return f"{quantity(mean)} ± {quantity(sd)}"
    size = math.floor(math.log10(abs(mean)))
    places = max(2 - math.floor(math.log10(sd)), 0) if sd else math.inf
    return f"{mean:,.{min(size + 1 + places, sys.float_info.dig)}g} ± {quantity(sd)}"


def whole(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:,.0f}"


def size(size_bytes: float | None) -> str:
    return UNDEFINED if size_bytes is None else format_size(round(size_bytes))


def energy(reading: Mapping[str, Any] | None) -> str:
    """Joules never stand without their kind.

    >>> [energy({"joules": each, "kind": "measured"}) for each in (0.01234, 999.9)]
    ['12.3 mJ measured', '1 kJ measured']
    """
    if reading is None:
        return UNDEFINED
    return f"{joules(reading['joules'])} {reading['kind']}"


def joules(value: float) -> str:
    """For a figure whose kind is given beside it."""
    return _in_units(value, {"MJ": 1e6, "kJ": 1e3, "J": 1, "mJ": 1e-3, "µJ": 1e-6})


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "row"), counted(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(nanoseconds: float | None) -> str:
    """
    >>> [duration(each) for each in (87, 999.7, 12_345, 4e12)]
    ['87 ns', '1 µs', '12.3 µs', '4000 s']
    """
    if nanoseconds is None:
        return UNDEFINED
    return _in_units(nanoseconds, {"s": 1e9, "ms": 1e6, "µs": 1e3, "ns": 1})


def _in_units(value: float, units: Mapping[str, float]) -> str:
    """To three digits, in the first unit that the value reaches, or else the last."""
    rounded = float(f"{value:.3g}")
    unit = next((unit for unit, scale in units.items() if rounded >= scale), list(units)[-1])
    return f"{rounded / units[unit]:g} {unit}"
