"""Labels that are probably one class, typed in two ways."""

import unicodedata
import warnings
from collections.abc import Hashable, Iterable

from rillet.errors import RilletWarning
from rillet.limits import MAX_CLASSES
from rillet.rows.cells import canonical


class LookalikeCheck:
    """Warns once. They stay two classes, since ``a`` and ``A`` may well be."""

    def __init__(self, stream_name: str) -> None:
        self._stream_name = stream_name
        self._seen: dict[str, str] = {}
        self._is_done = False

    def add(self, classes: Iterable[Hashable]) -> None:
        for label in () if self._is_done else classes:
            if not isinstance(label, str) or len(text := str(canonical(label))) < 2:
                continue
            loose = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
            first = self._seen.setdefault(loose, text)
            if first != text:
                warnings.warn(
                    f"{self._stream_name}: the labels {first[:40]!r} and {text[:40]!r} count as "
                    "two classes. If they are one, spell them alike.",
                    RilletWarning,
                    stacklevel=2,
                )
            if first != text or len(self._seen) > MAX_CLASSES:
                self._is_done = True
                return
