"""Measurements inside text, which would be useless as so many categories."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence

from rillet.errors import RilletWarning, WrongColumns
from rillet.rows.table import Column, cast_numbers, factorize
from rillet.schema import Feature

# Fewer different values than this are learned well enough as categories.
_FEWEST_VALUES = 20
_FEWEST_UNREPEATED = 5
_LONGEST_EXAMINED = 200

_NUMBER = re.compile(r"0x[0-9a-f]{1,8}\b|[-+]?\d++(?:\.\d++)?(?:e[-+]?\d++)?", re.I)
# These two are matched against a value's shape, in which # stands for each number.
_MEASUREMENT = re.compile(
    r"""[\[({ ]*+['"]?#['"]?(?>[\[\]\s,;|]++(?:['"]?#['"]?|nan)?)++[\])} ]*+"""  # A list.
    r"|#(?:[°%µ]\w?|[a-z/]{1,4})"  # A unit.
    r"""|b'#(?:\\[rn])*'|<#>|[\w.#]*\([\[\]#, ]+\)|\{.*: ?#.*\}""",  # As programs print them.
    re.IGNORECASE,
)
_NAME_OR_MEASUREMENT = re.compile(r"[ :=>]#|#[/:]#")
_INTERVAL = re.compile(r"\(#, #\]|\[#, #\)")
_FRACTION = re.compile(r"(?<![\d.v])\d++\.\d++(?!\.)|^0x", re.IGNORECASE)
_GROUPS = re.compile(r"\d++(?> \d++)++")
# A tenth of a long number's groups start with a zero, and no reading does.
_GROUPS_TO_MISS_A_ZERO = 60


def check_values(feature: Feature, column: Column) -> None:
    """For a column whose kind was taken from these."""
    if feature.holds_numbers:
        _check_numbers(feature.name, column)
    else:
        _check_categories(feature.name, column, is_text=feature.kind == "text")


def _check_categories(name: str, column: Column, *, is_text: bool) -> None:
    """Refuse a column that plainly holds measurements, and warn of one that may."""
    codes, values = factorize(column)
    texts = [each.strip()[:_LONGEST_EXAMINED] for each in values if isinstance(each, str)]
    if len(texts) < (_FEWEST_VALUES if len(texts) < 0.9 * len(codes) else _FEWEST_UNREPEATED):
        return
    if all(map(_GROUPS.fullmatch, texts)) and _has_a_leading_zero(texts):
        return  # Phone numbers, or postal codes.
    shapes = [_NUMBER.sub("#", text.replace("#", "_")) for text in texts]
    usual, count = Counter(shapes).most_common(1)[0]
    example, most = texts[shapes.index(usual)], 0.8 * len(texts)
    lists = sum(shape.count("#") > 1 and bool(_MEASUREMENT.fullmatch(shape)) for shape in shapes)
    if max(count, lists) < most or _INTERVAL.fullmatch(usual):
        return
    has_fractions = sum(map(bool, map(_FRACTION.search, texts))) >= most
    is_terse = len(re.findall(r"[^\W\d]{2,}", usual)) < 3
    if _MEASUREMENT.fullmatch(usual) or (
        has_fractions and is_terse and len(texts) > len(codes) / 2
    ):
        raise _refusal(name, example, "each value would be a category of its own")
    if len(texts) >= _FEWEST_VALUES and (has_fractions or _NAME_OR_MEASUREMENT.search(usual)):
        warnings.warn(
            f"Column {name[:80]!r} is read as {'words' if is_text else 'categories'}, though it "
            f"has numbers inside text, such as {example[:60]!r}. If they are measurements, give "
            "each a column without other text. If not, pass the column to "
            f"{'--text' if is_text else '--nominal'} or --ignore.",
            RilletWarning,
            stacklevel=2,
        )


def _check_numbers(name: str, column: Column) -> None:
    """Refuse readings of three digits that pass for one number with spaces in it."""
    if cast_numbers(column[:1]) is not None:
        return
    texts = [each.strip() for each in factorize(column)[1] if isinstance(each, str)]
    groups = sum(text.count(" ") for text in texts)
    is_grouped = sum(map(bool, map(_GROUPS.fullmatch, texts))) == len(texts)
    if is_grouped and groups >= _GROUPS_TO_MISS_A_ZERO and not _has_a_leading_zero(texts):
        raise _refusal(name, texts[0], "they would be taken for one")


def _has_a_leading_zero(texts: Sequence[str]) -> bool:
    return re.search(r"\b0\d", " ".join(texts)) is not None


def _refusal(name: str, example: str, harm: str) -> WrongColumns:
    return WrongColumns(
        f"column {name!r} has numbers inside text, such as {example[:60]!r}, and {harm}. Give each "
        "number a column without other text, or pass the column to --ignore or --nominal."
    )
