"""Labels that are probably a measurement, or one class typed in two ways."""

import math
import unicodedata
import warnings
from collections.abc import Collection, Hashable, Iterable

import numpy as np

from rillet.errors import RilletWarning, WrongColumns
from rillet.limits import MAX_CLASSES, SAMPLE_ROWS
from rillet.rows.batch import Targets
from rillet.rows.cells import canonical
from rillet.rows.notation import NOTATIONS
from rillet.tasks import TargetChecks
from rillet.text import some_of

# In fewer rows, even a short list of classes may hardly repeat.
_FEWEST_TO_JUDGE = 100
# More whole numbers than this may be a count as well as the numbers of classes.
_MOST_UNDOUBTED = 100


class LabelChecks(TargetChecks):
    """A column is judged on its sample, and again as its labels come."""

    def __init__(
        self, stream_name: str, column: str, sample: Targets | None, known: Collection[Hashable]
    ) -> None:
        self._stream_name, self._column = stream_name, column
        self._spellings: dict[str, str] | None = {}
        self._labels: dict[str | None, Hashable] = {}
        self._numbers: list[float] = []
        self._note(known)
        self._is_judged = sample is not None and not self._is_continuous(math.inf)
        self._may_be_a_count = self._is_judged and len(self._numbers) <= _MOST_UNDOUBTED
        # How often labels repeat tells something only at the start of a model's life.
        self._first: list[Hashable] | None = [] if self._is_judged and not known else None
        if sample is not None and self._first is not None:
            self._judge_first(_first_labels(sample, SAMPLE_ROWS))

    def add(self, targets: Targets) -> None:
        if (first := self._first) is not None and len(first) < SAMPLE_ROWS:
            first += _first_labels(targets, SAMPLE_ROWS - len(first))
            # Any classes hardly repeat at first, so that tells nothing until all labels are in.
            if len(first) == SAMPLE_ROWS:
                self._judge_first(first)
        if self._note(targets.classes) and self._is_judged:
            if self._is_continuous(math.inf):
                raise self._refusal(list(self._labels.values()), "so far")
            self._warn_of_a_count()
        self._warn_of_lookalikes(targets.classes)

    def finish(self, *, is_whole: bool) -> None:
        if self._first and (is_whole or len(self._first) >= _FEWEST_TO_JUDGE):
            self._judge_first(self._first)

    def whole_of(self, targets: Targets) -> Hashable:
        if (start := canonical(targets.tolist()[-1])) is None or start in self._labels:
            return None
        return next(
            (each for text, each in self._labels.items() if str(text).startswith(start)), None
        )

    def _note(self, labels: Iterable[Hashable]) -> bool:
        """True if any is new."""
        before = len(self._labels)
        for label in labels:
            if len(self._labels) <= MAX_CLASSES and (text := canonical(label)) not in self._labels:
                self._labels[text] = label
                self._numbers += _numbers([label])
        return len(self._labels) > before

    def _is_continuous(self, rows: float) -> bool:
        return _are_continuous(self._numbers, len(self._labels), rows)

    def _judge_first(self, labels: list[Hashable]) -> None:
        distinct = list(dict.fromkeys(labels))
        if _are_continuous(_numbers(distinct), len(distinct), len(labels)):
            raise self._refusal(distinct, f"in the first {len(labels):,} rows")

    def _refusal(self, distinct: list[Hashable], where: str) -> WrongColumns:
        return WrongColumns(
            f"column {self._column!r} looks continuous: it has {len(distinct):,} different values "
            f"{where} ({some_of(list(map(str, distinct)))}). To predict it as a number, give "
            "--task regression. Otherwise choose the label with --target or, if these are classes, "
            "pass the column to --nominal. If there is no label, give --task anomaly."
        )

    def _warn_of_a_count(self) -> None:
        if self._may_be_a_count and len(self._numbers) > _MOST_UNDOUBTED:
            self._may_be_a_count = False
            warnings.warn(
                f"{self._stream_name}: column {self._column!r} has {len(self._numbers):,} "
                "different numbers so far, and each is learned as a class. If it is a count or a "
                "continuous value, give --task regression, or choose the label with --target. If "
                "these are classes, pass the column to --nominal.",
                RilletWarning,
                stacklevel=2,
            )

    def _warn_of_lookalikes(self, classes: Iterable[Hashable]) -> None:
        """Only once. They stay two classes, since ``a`` and ``A`` may well be."""
        for label in classes:
            if self._spellings is None or len(self._spellings) > MAX_CLASSES:
                return
            if not isinstance(label, str):
                continue
            text = str(canonical(label))
            if (first := self._spellings.setdefault(loosely(text), text)) != text:
                self._spellings = None
                warnings.warn(
                    f"{self._stream_name}: the labels {first[:40]!r} and {text[:40]!r} count as "
                    "two classes. If they are one, spell them alike.",
                    RilletWarning,
                    stacklevel=2,
                )


def loosely(text: str) -> str:
    """The same for names that are probably one, typed in two ways.

    >>> loosely("Dry  run.") == loosely("dry run"), loosely("b.") == loosely("b")
    (True, True)
    >>> loosely("A") == loosely("a")
    False
    """
    if len(letter := text.rstrip(".")) < 2:
        return letter or text
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def _first_labels(targets: Targets, most: int) -> list[Hashable]:
    return targets[np.flatnonzero(targets.known)[:most]].tolist()


def _numbers(labels: list[Hashable]) -> list[float]:
    return [number for label in labels if (number := _number(label)) is not None]


def _are_continuous(numbers: list[float], labels: int, rows: float) -> bool:
    """For the distinct labels that are numbers, among so many distinct ones in so many rows."""
    distinct = len(numbers)
    if distinct < max(10, 0.9 * labels):
        return False
    if not all(map(float.is_integer, numbers)):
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
