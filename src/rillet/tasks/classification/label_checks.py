"""Labels that are probably a measurement, or one class typed in two ways."""

import math
import unicodedata
import warnings
from collections.abc import Hashable, Iterable

import numpy as np

from rillet.errors import RilletWarning, StreamError
from rillet.limits import MAX_CLASSES, SAMPLE_ROWS
from rillet.rows.batch import Targets
from rillet.rows.cells import canonical
from rillet.rows.notation import NOTATIONS
from rillet.tasks import TargetChecks
from rillet.text import some_of

# In fewer rows, even a short list of classes may hardly repeat.
_FEWEST_TO_JUDGE = 100


class LabelChecks(TargetChecks):
    """A pipe's sample is one row, so the first labels are judged again as they come."""

    def __init__(self, stream_name: str, column: str, sample: Targets | None) -> None:
        self._stream_name, self._column = stream_name, column
        self._spellings: dict[str, str] | None = {}
        self._first: list[Hashable] | None = None if sample is None else []
        if sample is not None:
            self._refuse_continuous(_first_labels(sample, SAMPLE_ROWS), by_repeats=True)

    def add(self, targets: Targets) -> None:
        if (first := self._first) is not None and len(first) < SAMPLE_ROWS:
            first += _first_labels(targets, SAMPLE_ROWS - len(first))
            # Any classes hardly repeat at first, so that tells nothing until all labels are in.
            self._refuse_continuous(first, by_repeats=len(first) == SAMPLE_ROWS)
        self._warn_of_lookalikes(targets.classes)

    def finish(self, *, is_whole: bool) -> None:
        if first := self._first:
            self._refuse_continuous(first, by_repeats=is_whole or len(first) >= _FEWEST_TO_JUDGE)

    def _refuse_continuous(self, labels: list[Hashable], *, by_repeats: bool) -> None:
        distinct = list(dict.fromkeys(labels))
        if _is_continuous(distinct, len(labels) if by_repeats else math.inf):
            raise StreamError(
                f"column {self._column!r} looks continuous: it has {len(distinct):,} "
                f"different values in the first {len(labels):,} rows "
                f"({some_of(list(map(str, distinct)))}), and rillet predicts classes. Choose "
                "the label with --target or, if these are classes, pass the column to --nominal."
            )

    def _warn_of_lookalikes(self, classes: Iterable[Hashable]) -> None:
        """Only once. They stay two classes, since ``a`` and ``A`` may well be."""
        for label in classes:
            if self._spellings is None or len(self._spellings) > MAX_CLASSES:
                return
            if not isinstance(label, str) or len(text := str(canonical(label))) < 2:
                continue
            loose = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
            if (first := self._spellings.setdefault(loose, text)) != text:
                self._spellings = None
                warnings.warn(
                    f"{self._stream_name}: the labels {first[:40]!r} and {text[:40]!r} count as "
                    "two classes. If they are one, spell them alike.",
                    RilletWarning,
                    stacklevel=2,
                )


def _first_labels(targets: Targets, most: int) -> list[Hashable]:
    return targets[np.flatnonzero(targets.known)[:most]].tolist()


def _is_continuous(labels: list[Hashable], rows: float) -> bool:
    numbers = [number for label in labels if (number := _number(label)) is not None]
    distinct = len(numbers)
    if distinct < max(10, 0.9 * len(labels)):
        return False
    if not all(number.is_integer() for number in numbers):
        # A short scale in half steps, such as ratings, is a list of classes.
        return distinct > 30 or distinct > 0.8 * rows
    if distinct < 100:
        return False
    # Class numbers start near 0, and either repeat or lie close together.
    span = max(numbers) - min(numbers)
    lowest, gap = sorted(numbers)[:5], span / distinct
    starts_elsewhere = abs(lowest[0]) > 1 + 10 * gap or lowest[-1] > 1 + 25 * gap
    return starts_elsewhere or (distinct >= 0.9 * rows and span > MAX_CLASSES)


def _number(label: Hashable) -> float | None:
    for notation in NOTATIONS:
        try:
            number = notation.read(label)
        except ValueError:
            continue
        return number if math.isfinite(number) else None
    return None
