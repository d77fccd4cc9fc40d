"""The top of a CSV file: its delimiter and its header."""

import re
from collections import Counter
from itertools import islice

from rillet.errors import StreamError
from rillet.limits import MAX_COLUMNS
from rillet.streams.files.delimited import Format, split_rows
from rillet.streams.files.header import ROWS_EXAMINED, check_width, find_header
from rillet.streams.options import ReadOptions
from rillet.streams.source import BadRow

_DELIMITERS = ",;\t|"
_DELIMITER_NAMES = {";": "semicolons", "\t": "tabs", "|": "pipes"}
_MOST_TITLES = 10
# The sniffer's time grows with the square of a field's length, and a line's start shows enough.
_SNIFFED_PER_LINE = 2_048
_SNIFFED_IN_ALL = 32_768


def read_csv_header(head: str, options: ReadOptions, *, is_pipe: bool) -> Format:
    """The format of a file that starts with these lines."""
    lines = head.split("\n", ROWS_EXAMINED)[:-1]
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_COLUMNS:
            check_width(1 + max(map(line.count, _DELIMITERS)), f"line {number}")
    delimiter = _sniff_delimiter(lines)
    top = list(islice(split_rows(head, 1, delimiter), ROWS_EXAMINED))
    if not top:
        raise StreamError("every field is empty. Give a header and at least one row.")
    if isinstance(top[0][1], BadRow):  # Any other is raised if that row is reached.
        raise top[0][1]
    rows = [(number, fields) for number, fields in top if not isinstance(fields, BadRow)]
    header = find_header(rows, options, unit="line", is_pipe=is_pipe)
    named = (_DELIMITER_NAMES[delimiter],) if delimiter in _DELIMITER_NAMES else ()
    return Format(
        header.names,
        header.first_row,
        delimiter,
        header.margin,
        header.padding,
        remarks=named + header.remarks,
    )


def shows_header(head: str, options: ReadOptions) -> bool:
    """Whether these lines reach the first row, so that no title can pass for the header."""
    wanted = 1 + options.header
    enough = wanted if len(options.habits.features) == 1 else _MOST_TITLES
    if len(list(islice(re.finditer(r"\S.*", head), enough))) == enough:
        return True
    # The text may end inside quotes, and what they hold is no evidence.
    lines = re.findall(r"[^\n]+", re.sub(r'"[^"]*"?', "x", head))
    for mark in _DELIMITERS:
        # Either may end with empty fields that the other lacks.
        shapes = ({line.count(mark), line.rstrip(f"{mark} ").count(mark)} for line in lines)
        counts = Counter(count for shape in shapes for count in shape if count)
        if max(counts.values(), default=0) >= wanted:
            return True
    return False


def _sniff_delimiter(lines: list[str]) -> str:
    """CleverCSV's own `sniff` also guesses at quotes and escapes, and gives up on a tie."""
    from clevercsv.consistency import ConsistencyDetector  # It takes 0.1 s to import.
    from clevercsv.dialect import SimpleDialect

    sample = "\n".join(line[:_SNIFFED_PER_LINE] for line in lines if line.strip())
    sample = sample[:_SNIFFED_IN_ALL].replace("\0", "")  # Its parser refuses zeros.
    dialects = {mark: SimpleDialect(mark, '"', "") for mark in _DELIMITERS}
    scores = ConsistencyDetector().compute_consistency_scores(sample, list(dialects.values()))
    return max(dialects, key=lambda mark: scores[dialects[mark]].Q or 0)
