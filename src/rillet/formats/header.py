"""The top of a table that people made: its title rows and column names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rillet.errors import NoHeader, StreamError
from rillet.formats import Purpose, ReadOptions
from rillet.limits import MAX_COLUMNS
from rillet.rows.cells import canonical, is_number
from rillet.rows.kinds import holds_numbers
from rillet.rows.table import Table, factorize, object_column
from rillet.text import counted, some_of

ROWS_EXAMINED = 100

_Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Header:
    """Where the table lies.

    Attributes
    ----------
    first_row
        The number of the line or row at which the data starts.
    margin, padding
        How many empty fields a typical row has before the table, and after it.
    nameless
        The first columns, if they have no name.
    """

    names: tuple[str, ...]
    first_row: int
    margin: int = 0
    padding: int = 0
    remarks: tuple[str, ...] = ()
    nameless: tuple[str, ...] = ()

    @property
    def end(self) -> int:
        """The number of fields that a row must have."""
        return self.margin + len(self.names)


def find_header(rows: _Rows, options: ReadOptions, unit: str, *, is_pipe: bool = False) -> Header:
    """From the number and the fields of the first rows that are not blank."""
    if options.serves_model and not options.header:
        return _models_columns(rows, options, is_pipe)
    if rows[0][1][0] == "TOA5" and len(rows) > 1:
        # Campbell's loggers write a title, the names, their units, and how each was sampled.
        number, fields = rows[1]
        return Header(tuple(map(str.strip, fields)), number + 3, remarks=("a TOA5 header",))
    fields_per_row = Counter(len(fields) for _, fields in rows if len(fields) > 1).most_common(1)
    needs_label = options.task.needs_labels and not options.label_from
    if not fields_per_row and len(options.stored.feature_names) != 1 and needs_label:
        raise StreamError(
            f"{unit} {rows[0][0]} has only one column, and a feature and a label are needed. "
            "Separate columns with commas, semicolons, tabs, pipes or spaces."
        )
    usual = fields_per_row[0][0] if fields_per_row else 1
    # Without names, an empty first column may only be one whose values come later.
    margin = min(_leading_blanks(fields) for _, fields in rows) if options.header else 0
    rows, usual = [(number, fields[margin:]) for number, fields in rows], usual - margin
    if options.header and (start := _start_of_row_numbers(rows, usual)):
        rows[start - 1] = rows[start - 1][0], ["", *rows[start - 1][1]]
    titles = _count_titles(rows, usual, options.header)
    number, first = rows[titles]
    if options.header:
        margin += (inner := min(_leading_blanks(fields) for _, fields in rows[titles:]))
        rows = [(each, fields[inner:]) for each, fields in rows]
        first, usual = first[inner:], usual - inner

    # A last column with neither a name nor values is only a trailing delimiter.
    width = max(_filled(fields) for _, fields in rows[titles:] if len(fields) == len(first))
    if options.header:
        names = tuple(name.strip() or f"x{index}" for index, name in enumerate(first[:width]))
        number += 1 + ("".join(first).count("\n") if unit == "line" else 0)
    else:
        # A pipe's first row may only lack its label.
        names = options.column_names(len(first) if is_pipe else width)
    remarks = (f"{counted(titles, 'title row')} skipped",) if titles else ()
    nameless = names[: _leading_blanks(first)] if options.header else ()
    return Header(names, number, margin, max(0, usual - len(names)), remarks, nameless)


def _models_columns(rows: _Rows, options: ReadOptions, is_pipe: bool) -> Header:
    """The model knows the width, so a first line of another is a bad row and not a title."""
    stored = options.stored
    widths = [stored.width, len(stored.feature_names) + 1]
    # A feed that is joined in mid-line would otherwise seem to have no labels.
    if not (is_pipe and options.purpose is Purpose.LEARN):
        widths += [stored.width - 1, len(stored.feature_names)]
    elif stored.order:
        widths = [stored.width]
    width = max(widths, key=Counter(len(fields) for _, fields in rows).__getitem__)
    return Header(options.column_names(width), first_row=1)


def check_width(columns: int, place: str) -> None:
    if columns > MAX_COLUMNS:
        raise StreamError(
            f"{place} has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Save the data with fewer."
        )


def check_header_is_not_data(sample: Table) -> None:
    """Refuse a first row that looks just like those below it."""
    names = sample.names
    if _is_numbering(names) or _is_numbering(names[:-1]):
        return
    has_numbers = False
    repeats = []
    for position, (name, column) in enumerate(zip(names, sample.columns, strict=True)):
        if name == f"x{position}":  # The field was empty.
            continue
        if holds_numbers(column, from_text=True) and any(map(canonical, factorize(column)[1])):
            if not holds_numbers(object_column([name]), from_text=True):
                return
            has_numbers = True
        else:
            repeats.append(canonical(name) in map(canonical, factorize(column)[1]))
    # Names such as years or wavelengths may be numbers, but they rise and never recur below.
    if has_numbers and not any(repeats) and _is_rising([n for n in names if is_number(n)]):
        return
    if has_numbers or (repeats and all(repeats)):
        raise NoHeader(
            f"the first row ({some_of(names)}) looks like data, not column names. "
            "Pass --no-header, or add a row of names."
        )


def _leading_blanks(fields: Sequence[str]) -> int:
    return next(index for index, field in enumerate(fields) if field.strip())


def _filled(fields: Sequence[str]) -> int:
    """The number of fields, without the empty ones at the end."""
    return next((n for n in range(len(fields), 0, -1) if fields[n - 1].strip()), 0)


def _count_titles(rows: _Rows, usual: int, has_header: bool) -> int:
    """Not left to the sniffer, which takes a padded title for the header."""
    width = max(_filled(fields) for _, fields in rows if len(fields) == usual)
    for index, (line, fields) in enumerate(rows[:-1]):
        filled = _filled(fields)
        # Just above the data, a short row of several fields is a ragged header or a ragged row.
        names_follow = has_header and not _starts_with_number(rows[index + 1][1])
        is_short = filled < width and filled <= (max(2, width // 2) if names_follow else 1)
        stands_apart = rows[index + 1][0] > line + 1 or fields[0].startswith("#")
        is_title = is_short or (stands_apart and filled != width and len(fields) != usual)
        is_comment = has_header and _is_comment(fields) and _names_come_next(rows[index + 1 :])
        if not (is_title or is_comment) or _starts_with_number(fields):
            return index
    return len(rows) - 1


def _start_of_row_numbers(rows: _Rows, usual: int) -> int | None:
    """R and pandas may write row numbers below a header that has no field for them."""
    start = next((index for index, (_, fields) in enumerate(rows) if len(fields) == usual), 0)
    numbers = [fields[0].strip() for _, fields in rows[start:]]
    is_short = start and len(rows[start - 1][1]) == usual - 1 > 1 and rows[start][1][-1].strip()
    counts = ([str(first + n) for n in range(len(numbers))] for first in (0, 1))
    return start if is_short and len(numbers) > 2 and numbers in counts else None


def _is_comment(fields: Sequence[str]) -> bool:
    return fields[0].startswith(("#", "%"))


def _names_come_next(rows: _Rows) -> bool:
    """Whether the first of these rows that is no comment has no number, though a later one has."""
    others = (fields for _, fields in rows if not _is_comment(fields))
    numbers = (any(field.strip() and is_number(field) for field in fields) for fields in others)
    return not next(numbers, True) and any(numbers)


def _starts_with_number(fields: Sequence[str]) -> bool:
    return bool(fields[0].strip()) and is_number(fields[0])


def _is_numbering(names: Sequence[str]) -> bool:
    """Whether these are the names 0, 1, 2 and so on that pandas gives."""
    return len(names) > 2 and list(names) == [str(index) for index in range(len(names))]


def _is_rising(names: Sequence[str]) -> bool:
    numbers = [float(name) for name in names if name.replace(".", "", 1).isdecimal()]
    return len(numbers) == len(names) > 4 and numbers == sorted(set(numbers))
