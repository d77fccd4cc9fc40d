"""Columns that are parted by spaces, or lined up with them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rillet.rows.cells import is_number

# Any blanks; those that are not between a date and its time; and runs, as between aligned columns.
_GAPS = (r"[ \t]++", r"(?<!\d{4}[-/]\d\d[-/]\d\d)[ \t]++|[ \t]++(?!\d\d?:\d\d)", r"[ \t]{2,}+|\t")
_RULE = re.compile(r"[-=_+ \t]*[-=_]{3}[-=_+ \t]*")
_OTHER_MARK = re.compile(r"[;|]|(?<!\d),|,(?!\d++(?:\s|$|[eE]))|,\d++,")
_THOUSANDS = re.compile(r"-?\d{1,3}(?: \d{3})++(?:[.,]\d++)?")


@dataclass(frozen=True)
class Spacing:
    """``header`` is a comment that holds the names, as NumPy and gnuplot write them."""

    gap: str
    header: str | None = None

    def fields(self, line: str) -> list[str]:
        """None for a comment or a rule."""
        line = line.strip()
        if line == self.header:
            line = line.lstrip("# \t")
        if not line or line[0] == "#" or (line[-1] in "-=_+" and _RULE.fullmatch(line)):
            return []
        if '"' not in line:
            return line.split() if self.gap == _GAPS[0] else re.split(self.gap, line)
        return re.sub(rf'("[^"]*")|{self.gap}', lambda found: found[1] or "\n", line).split("\n")

    def with_tabs(self, text: str) -> str:
        return "\n".join("\t".join(self.fields(line)) for line in text.split("\n"))


def find_spacing(lines: Sequence[str], *, has_header: bool, needs_numbers: bool) -> Spacing | None:
    """From a file's first lines; None if another delimiter parts them, or nothing does."""
    rows = [line.strip() for line in lines if Spacing(_GAPS[0]).fields(line)]
    bare = [re.sub(r'"[^"]*"', "x", row) for row in rows]
    if not rows or 2 * sum(bool(_OTHER_MARK.search(row)) for row in bare) >= len(rows):
        return None
    if _OTHER_MARK.search(bare[0]) and 2 * sum("," in row for row in bare) > len(rows):
        return None  # The names show that the commas between digits part columns.
    agreeing, width, spacing = max(
        (_usual_width(rows, Spacing(gap)) for gap in _GAPS), key=lambda found: found[0]
    )
    last = next((each for each in map(spacing.fields, reversed(rows)) if len(each) == width), [])
    has_numbers = any(is_number(field.replace(",", ".")) for field in last)
    if 2 * agreeing <= len(rows) or (not has_numbers and (needs_numbers or agreeing < len(rows))):
        return None
    if _tabs_suffice(rows, is_regular=agreeing == len(rows)):
        return None
    comments = [line.strip() for line in lines[: [*map(str.strip, lines)].index(rows[0])]]
    header = next(filter(None, reversed(comments)), None)
    named = Spacing(spacing.gap, header)
    is_data = any(map(is_number, spacing.fields(rows[0])))
    return named if has_header and is_data and len(named.fields(header or "")) == width else spacing


def shows_spacing(lines: Sequence[str], wanted: int) -> bool:
    """Whether a pipe's lines so far end with so many of one table, the last a row of numbers."""
    spacing = find_spacing(lines, has_header=wanted > 1, needs_numbers=True)
    rows = [fields for fields in map(spacing.fields, lines) if fields] if spacing else []
    if len(rows) < wanted or len({*map(len, rows[-wanted:])}) != 1:
        return False
    return 2 * sum(is_number(field.replace(",", ".")) for field in rows[-1]) >= len(rows[-1])


def _usual_width(rows: Sequence[str], spacing: Spacing) -> tuple[int, int, Spacing]:
    """How many rows have it, the width itself, and the spacing."""
    widths = Counter(width for row in rows if (width := len(spacing.fields(row))) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    return count, width, spacing


def _tabs_suffice(rows: Sequence[str], *, is_regular: bool) -> bool:
    """They do not where a cell has several numbers, or where several tabs line the columns up."""
    tabbed = [row.split("\t") for row in rows if "\t" in row]
    if 2 * len(tabbed) <= len(rows):
        return False
    packed = sum(any(map(_has_several_numbers, cells)) for cells in tabbed)
    is_lined_up = len({*map(len, tabbed)}) > 1 and any("" in cells for cells in tabbed)
    return not (is_regular and (2 * packed >= len(tabbed) or is_lined_up))


def _has_several_numbers(cell: str) -> bool:
    parts = cell.split()
    are_numbers = all(re.match(r"[-+]?\.?\d[\d.e+-]*$", part, re.I) for part in parts)
    return len(parts) > 1 and are_numbers and not _THOUSANDS.fullmatch(cell.strip())
