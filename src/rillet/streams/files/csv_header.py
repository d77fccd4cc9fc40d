"""The top of a CSV file: its delimiter, title rows and column names."""

import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import duckdb

from rillet.errors import StreamError
from rillet.rows.cells import canonical, is_number
from rillet.rows.columns import Table, factorize, object_column
from rillet.rows.kinds import holds_numbers
from rillet.streams.description import counted, some_of
from rillet.streams.files.delimited import Format, split_rows
from rillet.streams.source import ReadOptions

_ROWS_EXAMINED = 100
_DELIMITER_NAMES = {";": "semicolons", "\t": "tabs", "|": "pipes"}


def read_csv_header(head: str, options: ReadOptions) -> Format:
    """The format of a file that starts with these lines."""
    delimiter = _sniff_delimiter(head)
    rows: list[tuple[int, list[str]]] = []
    try:
        rows.extend(islice(split_rows(head, 1, delimiter), _ROWS_EXAMINED))
    except StreamError:
        if not rows:  # Otherwise it is raised if that row is reached.
            raise
    if not rows:
        raise StreamError("every field is empty. Give a header and at least one row.")
    fields_per_row = Counter(len(fields) for _, fields in rows if len(fields) > 1).most_common(1)
    if not fields_per_row:
        raise StreamError(
            f"line {rows[0][0]} has only one column, and a feature and a label are needed. "
            "Separate columns with commas, semicolons, tabs or pipes."
        )
    usual = fields_per_row[0][0]
    titles = _count_titles(rows, usual, options.header)
    line, first = rows[titles]
    remarks = [_DELIMITER_NAMES[delimiter]] if delimiter in _DELIMITER_NAMES else []
    if titles:
        remarks.append(f"{counted(titles, 'title row')} skipped")

    # A last column with neither a name nor values is only a trailing delimiter.
    width = max(_filled(fields) for _, fields in rows[titles:] if len(fields) == len(first))
    if options.header:
        names = tuple(name.strip() or f"x{index}" for index, name in enumerate(first[:width]))
        line += 1 + "".join(first).count("\n")
    else:
        names = options.column_names(width)
    return Format(names, line, delimiter, max(0, usual - width), remarks=tuple(remarks))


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
        raise StreamError(
            f"the first row ({some_of(names)}) looks like data, not column names. "
            "Pass --no-header, or add a row of names."
        )


def _sniff_delimiter(head: str) -> str:
    lines = [line for line in head.split("\n", _ROWS_EXAMINED)[:-1] if line.strip()]
    if all(";" in line for line in lines) or all("\t" in line for line in lines):
        # With no header to go by, decimal commas would pass for delimiters.
        lines = [re.sub(r"(?<=\d),(?=\d+(?:[;\t]|$))", ".", line) for line in lines]
    # The sample may end inside quotes, and what they hold is no evidence.
    text = re.sub(r'"[^"]*"?', "x", "\n".join(lines)) + "\n"
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={**offline}) as database:
        sample = Path(folder, "sample.csv")
        sample.write_text(text, encoding="utf-8")
        quoted = str(sample).replace("'", "''")  # A bound parameter would import pandas.
        with suppress(duckdb.Error):
            query = (
                f"SELECT Delimiter FROM sniff_csv('{quoted}', all_varchar=true, quote='', "
                "comment='', null_padding=true, strict_mode=false, hive_partitioning=false)"
            )
            return str(database.execute(query).fetchall()[0][0])
    return ","


def _filled(fields: Sequence[str]) -> int:
    """The number of fields, without the empty ones at the end."""
    return next((n for n in range(len(fields), 0, -1) if fields[n - 1].strip()), 0)


def _count_titles(rows: list[tuple[int, list[str]]], usual: int, has_header: bool) -> int:
    """Not left to the sniffer, which takes a padded title for the header."""
    width = max(_filled(fields) for _, fields in rows if len(fields) == usual)
    for index, (line, fields) in enumerate(rows[:-1]):
        filled = _filled(fields)
        # Just above the data, a short row of several fields is a ragged header or a ragged row.
        names_follow = has_header and not _starts_with_number(rows[index + 1][1])
        is_short = filled < width and filled <= (max(2, width // 2) if names_follow else 1)
        stands_apart = rows[index + 1][0] > line + 1 or fields[0].startswith("#")
        is_title = is_short or (stands_apart and filled != width and len(fields) != usual)
        if not is_title or _starts_with_number(fields):
            return index
    return len(rows) - 1


def _starts_with_number(fields: Sequence[str]) -> bool:
    return bool(fields[0].strip()) and is_number(fields[0])


def _is_numbering(names: Sequence[str]) -> bool:
    """Whether these are the names 0, 1, 2 and so on that pandas gives."""
    return len(names) > 2 and list(names) == [str(index) for index in range(len(names))]


def _is_rising(names: Sequence[str]) -> bool:
    numbers = [float(name) for name in names if name.replace(".", "", 1).isdecimal()]
    return len(numbers) == len(names) > 4 and numbers == sorted(set(numbers))
