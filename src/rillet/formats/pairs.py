"""Lines such as ``x:0.5,y:2`` or ``x=0.5 y=2``, as for Arduino's plotter and in many logs."""

import re
from collections import Counter

from rillet.errors import BadRow
from rillet.formats import ReadOptions
from rillet.formats.jsonl import JsonLinesSource
from rillet.formats.text import TextReader
from rillet.limits import SAMPLE_ROWS
from rillet.rows.frames import Row
from rillet.text import counted

_NAME = r"[^\W\d][\w.()\[\]/%°-]*+"
# A value may have decimal commas, and several words up to the next name.
_WORDS = rf'(?>[^\s,;"]|,(?=\d))*+(?> ++(?!{_NAME} ?[:=])[^\s,;"]++)*+'
_PAIR = re.compile(rf'({_NAME}) ?[:=] ?(?:"([^"]*+)"|({_WORDS}))(?:[\s,;]++|$)')
_STARTS_WITH_NUMBER = re.compile(r"[-+]?\.?\d")
_LINES_EXAMINED = 20


class PairsSource(JsonLinesSource):
    """A sketch prints its values in one order, so the usual line's last is the label, as in CSV."""

    has_keys = False

    def __init__(self, reader: TextReader, head: str, options: ReadOptions) -> None:
        rows = [_pairs(line.strip()) for line in head.split("\n", SAMPLE_ROWS)[:-1]]
        self._usual, count = Counter(tuple(row) for row in rows if len(row) > 1).most_common(1)[0]
        self._titles = next(at for at, row in enumerate(rows) if row.keys() & {*self._usual})
        # A board's first lines may be its boot loader's.
        self.needs_target = (reader.is_pipe or options.follows) and count < _LINES_EXAMINED
        self.remarks = ("name:value pairs",)
        self.remarks += (f"{counted(self._titles, 'title row')} skipped",) if self._titles else ()
        super().__init__(reader, head, options)

    def _in_order(self, names: list[str]) -> list[str]:
        return sorted(names, key=lambda name: name == self._usual[-1])

    def _row(self, text: str, line: int) -> Row | BadRow:
        if line <= self._titles:
            return {}
        return _pairs(text) or BadRow(
            f"line {line} is not a list of name:value pairs, with each name once. Correct it."
        )


def has_pairs(head: str) -> bool:
    """Whether most of the first lines do, or the latest after a few that a board prints at boot."""
    lines = [line.strip() for line in head.split("\n", _LINES_EXAMINED)[:-1] if line.strip()]
    found = [
        len(row) > 1 and any(map(_STARTS_WITH_NUMBER.match, row.values()))
        for row in map(_pairs, lines)
    ]
    return bool(found) and (found[-1] or 2 * sum(found) > len(found))


def _pairs(text: str) -> dict[str, str]:
    """None unless the whole line is pairs, of different names."""
    row, end = {}, 0
    while pair := _PAIR.match(text, end):
        if pair[1] in row:
            return {}
        row[pair[1]], end = pair[3] if pair[2] is None else pair[2], pair.end()
    return row if end == len(text) else {}
