"""Labels and categories that may mean something else than they are taken for."""

import re
import warnings
from collections.abc import Hashable, Iterable

from rillet.errors import RilletWarning
from rillet.rows.cells import canonical

# North America, sodium and the null class of activity data are all spelled as a missing value is.
_MISSING_OR_A_CLASS = frozenset({"na", "n/a", "nan", "null"})
_NO_FRACTION = re.compile(r"\.0*$")
_MOST_KEPT = 1 << 14


class Spellings:
    """Watches one column's text, and names each kind of doubt once."""

    def __init__(self, column: str, known: Iterable[Hashable] = (), *, is_label: bool = False):
        self._column = column
        self._first: dict[str, str] | None = {
            str(canonical(each)): each for each in known if isinstance(each, str)
        }
        self._doubts_missing = is_label

    def note(self, spelling: str, text: str) -> None:
        """A value as it was written, and its canonical text."""
        if self._first is None or text[0] not in "-0123456789" or spelling.isalpha():
            return
        first = self._first.get(text, spelling)
        if first == spelling:
            if len(self._first) < _MOST_KEPT:
                self._first[text] = spelling
        elif _number(first) != _number(spelling) and not first.isalpha():
            self._first = None
            self._warn(
                f"has both {first[:40]!r} and {spelling[:40]!r}, which count as one. To keep them "
                "apart, list both in a schema."
            )

    def note_missing(self, spelling: str) -> None:
        if self._doubts_missing and spelling.lower() in _MISSING_OR_A_CLASS:
            self._doubts_missing = False
            self._warn(
                f"has {spelling!r}, which counts as no label. If it is a class, list the classes "
                "in a schema."
            )

    def _warn(self, doubt: str) -> None:
        warnings.warn(f"Column {self._column[:80]!r} {doubt}", RilletWarning, stacklevel=2)


def _number(spelling: str) -> str:
    """1 and 1.0 are one number as two programs write it."""
    return _NO_FRACTION.sub("", spelling)
