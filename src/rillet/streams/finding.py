"""Finding a column by name."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from rillet.errors import StreamError
from rillet.streams.description import some_of


class Finder:
    """Finds a column by its name, or else by the name in another case or spacing."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names: list[str] = []
        self._exact: dict[str, int] = {}
        self._loose: dict[str, list[int]] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        self._exact[name] = len(self.names)
        self._loose.setdefault(_loosely(name), []).append(len(self.names))
        self.names.append(name)

    def present(self, names: Iterable[str | None]) -> dict[int, str]:
        """Those that name a column, by its position. An exact name outranks a loose one."""
        found: dict[int, str] = {}
        for name in names:
            if name in self._exact:
                found[self._exact[name]] = name
            elif name is not None and len(matches := self._loose.get(_loosely(name), [])) == 1:
                found.setdefault(matches[0], name)
        return found

    def find(self, name: str, named_by: str) -> int:
        if found := self.present([name]):
            return min(found)
        close = [
            repr(self.names[position])
            for key in get_close_matches(_loosely(name), self._loose)
            for position in self._loose[key]
        ]
        hint = (
            f"Did you mean {' or '.join(close)}?"
            if close
            else f"Choose from {some_of(self.names, 12)}."
        )
        raise StreamError(f"there is no column {name!r}, which {named_by} names. {hint}")


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()
