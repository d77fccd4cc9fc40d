"""Columns that are parted by spaces, or lined up with them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rillet.rows.cells import is_number

# Any blanks; those that are not between a date and its time; and runs, as between aligned columns.
_GAPS = (r"[ \t]++", r"(?<!\d{4}[-/]\d\d[-/]\d\d)[ \t]++|[ \t]++(?!\d\d?:\d\d)", r"[ \t]{2,}+|\t")
_RULE = re.compile(r"[-=_+ \t]*[-=_]{3}[-=_+ \t]*")
_COMMENT = re.compile(r"[#%]++(?:\s|$)")
_DECIMAL_COMMA = re.compile(r"(?<!\S)[-+]?\d++,\d++(?:[eE][-+]?\d++)?(?!\S)")
_READING = re.compile(r"[-+]?(?:0|[1-9]\d*+|\d*+\.\d++)(?:[eE][-+]?\d++)?")
_THOUSANDS = re.compile(r"-?\d{1,3}(?> \d{3})++(?:[.,]\d++)?")


@dataclass(frozen=True)
class Spacing:
    """``header`` is a comment that holds the names, as NumPy and gnuplot write them."""

    gap: str
    width: int = 0
    header: str | None = None

    def fields(self, line: str) -> list[str]:
        """None for a comment or a rule."""
        line = line.strip()
        if line == self.header:
            line = line.lstrip("#% \t").replace(", ", " ")
        if not line or (line[0] in "#%" and _COMMENT.match(line)):
            return []
        if line[-1] in "-=_+" and _RULE.fullmatch(line):
            return []
        fields = _split(line, self.gap)
        if 0 < self.width < len(fields) and len(aligned := _split(line, _GAPS[-1])) == self.width:
            return aligned  # The first value with a space in it may come late.
        return fields

    def with_tabs(self, text: str) -> str:
        return "\n".join("\t".join(self.fields(line)) for line in text.split("\n"))


def find_spacing(lines: Sequence[str], *, has_header: bool) -> Spacing | None:
    """From a file's first lines; None if another delimiter parts them, or nothing does."""
    rows = [line.strip() for line in lines if Spacing(_GAPS[0]).fields(line)]
    if not rows or _has_another_delimiter([re.sub(r'"[^"]*"', "x", row) for row in rows]):
        return None
    agreeing, spacing = max((_usual_width(rows, gap) for gap in _GAPS), key=lambda found: found[0])
    last = next((f for f in map(spacing.fields, reversed(rows)) if len(f) == spacing.width), [])
    has_numbers, is_regular = any(map(_is_number, last)), agreeing == len(rows)
    if 2 * agreeing <= len(rows) or not (has_numbers or is_regular):
        return None
    tabbed = [row.split("\t") for row in rows if "\t" in row]
    if 2 * len(tabbed) > len(rows) and not (
        is_regular and all(map(_packs_numbers, tabbed[1:] or tabbed))
    ):
        return None
    comments = [line.strip() for line in lines[: [*map(str.strip, lines)].index(rows[0])]]
    named = replace(spacing, header=next(filter(None, reversed(comments)), None))
    is_data = any(map(_is_number, spacing.fields(rows[0])))
    has_names = len(named.fields(named.header or "")) == spacing.width
    return named if has_header and is_data and has_names else spacing


def shows_spacing(lines: Sequence[str], *, has_header: bool) -> bool:
    """Whether a pipe's lines so far end with a table's names, and a row that is mostly numbers."""
    spacing = find_spacing(lines, has_header=has_header)
    rows = [fields for fields in map(spacing.fields, lines) if fields] if spacing else []
    if len(rows) <= has_header or 2 * sum(map(_is_number, rows[-1])) < len(rows[-1]):
        return False
    return not has_header or any(
        len(names) == len(rows[-1]) and not any(map(_is_number, names)) for names in rows[:-1]
    )


def _split(line: str, gap: str) -> list[str]:
    if '"' not in line:
        return line.split() if gap == _GAPS[0] else re.split(gap, line)
    return re.sub(rf'("[^"]*")|{gap}', lambda found: found[1] or "\n", line).split("\n")


def _is_number(field: str) -> bool:
    return is_number(field.replace(",", "."))


def _has_another_delimiter(rows: Sequence[str]) -> bool:
    """A comma is decimal only if the row has several such, or the names have none."""
    least = 2 if "," in rows[0] else 1

    def is_delimited(row: str) -> bool:
        rest, decimals = _DECIMAL_COMMA.subn("", row)
        return re.search("[,;|]", rest) is not None or 0 < decimals < least

    return 2 * sum(map(is_delimited, rows)) >= len(rows)


def _usual_width(rows: Sequence[str], gap: str) -> tuple[int, Spacing]:
    """With the number of rows that have it."""
    widths = Counter(width for row in rows if (width := len(_split(row, gap))) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    return count, Spacing(gap, width)


def _packs_numbers(cells: Sequence[str]) -> bool:
    """Whether some of a row's cells between tabs have spaces, and only between numbers."""
    spaced = [cell.strip() for cell in cells if len(cell.split()) > 1]
    return bool(spaced) and all(
        all(map(_READING.fullmatch, cell.split())) and not _THOUSANDS.fullmatch(cell)
        for cell in spaced
    )
