"""Lines such as ``x:0.5,y:2`` or ``x=0.5 y=2``, as for Arduino's plotter and in many logs."""

import re

from rillet.errors import BadRow
from rillet.formats import ReadOptions
from rillet.formats.jsonl import JsonLinesSource
from rillet.formats.text import TextReader
from rillet.rows.cells import is_number
from rillet.rows.frames import Row
from rillet.text import counted

_PAIR = re.compile(r'([^\W\d][\w.()\[\]/%°-]*+) ?[:=] ?(?:"([^"]*+)"|([^\s,;"]*+))(?:[\s,;]++|$)')
_LINES_EXAMINED = 20


class PairsSource(JsonLinesSource):
    """A sketch prints its values in one order, so the last is the label, as in CSV."""

    has_keys = False

    def __init__(self, reader: TextReader, head: str, options: ReadOptions) -> None:
        lines = head.split("\n", _LINES_EXAMINED)
        self._titles = next(at for at, line in enumerate(lines) if len(_pairs(line.strip())) > 1)
        self.remarks = ("name:value pairs",)
        self.remarks += (f"{counted(self._titles, 'title row')} skipped",) if self._titles else ()
        super().__init__(reader, head, options)

    def _row(self, text: str, line: int) -> Row | BadRow:
        if line <= self._titles:
            return {}
        return _pairs(text) or BadRow(f"line {line} is not a list of name:value pairs. Mend it.")


def has_pairs(head: str) -> bool:
    """Whether most of the first lines do, or the latest after a few that a board prints at boot."""
    lines = [line.strip() for line in head.split("\n", _LINES_EXAMINED)[:-1] if line.strip()]
    found = [
        len(row) > 1 and any(value and is_number(value) for value in row.values())
        for row in map(_pairs, lines)
    ]
    return bool(found) and (found[-1] or 2 * sum(found) > len(found))


def _pairs(text: str) -> dict[str, str]:
    """None unless the whole line is pairs."""
    row, end = {}, 0
    while pair := _PAIR.match(text, end):
        row[pair[1]], end = pair[3] if pair[2] is None else pair[2], pair.end()
    return row if end == len(text) else {}
