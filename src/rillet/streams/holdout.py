"""Holding out a fifth of a column's values, each with all its rows."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from rillet.errors import OptionError, RilletWarning
from rillet.rows.batch import Batch
from rillet.rows.cells import canonical
from rillet.streams.reader import Reader
from rillet.text import counted

ONE_IN = 5
# Of more values than this, chance alone holds out a fifth of each class's.
_MOST_LISTED = 10_000


class Holdout:
    """It takes a pass over the reader to find the values. Their order makes no difference.

    Attributes
    ----------
    values
        Those that are held out, in the order in which they come. None if there are very many.
    learned, held_out
        Readers of the two parts.
    """

    def __init__(self, reader: Reader, seed: int) -> None:
        self.column, self._seed = str(reader.columns.holdout_by), seed
        self._chosen: dict[str, Hashable] | None = None
        if (found := self._survey(reader)) is not None:
            if len(found) < 2:
                raise OptionError(
                    f"--holdout-by needs a column with two values or more, but {self.column!r} of "
                    f"{reader.name} has {len(found)}. Name another, or give --test."
                )
            self._chosen = self._choose(found)
        self.values = None if self._chosen is None else tuple(self._chosen.values())
        self.learned = reader.only(lambda batch: ~self._holds(batch))
        self.held_out = reader.only(self._holds)

    def _survey(self, reader: Reader) -> dict[str, tuple[str, Hashable]] | None:
        """By each value's text: the first of its labels in the alphabet, and its spelling."""
        found, ungrouped = dict[str, tuple[str, Hashable]](), 0
        for batch in reader.batches():
            assert batch.groups is not None
            known, labels = batch.groups.known, batch.targets
            ungrouped += len(batch) - int(np.count_nonzero(known))
            texts = [str(canonical(each)) for each in labels.classes] or [""]
            pairs = batch.groups.values.astype(np.int64) * len(texts)
            pairs += labels.values.clip(0) if labels.are_classes else 0
            for pair in np.unique(pairs[known]).tolist():
                value, label = batch.groups.classes[pair // len(texts)], texts[pair % len(texts)]
                least, value = found.get(text := _text(value), (label, value))
                found[text] = min(least, label), value
            if len(found) > _MOST_LISTED:
                return None
        if ungrouped and found:
            warnings.warn(
                f"{reader.name}: {self.column!r} is empty in {counted(ungrouped, 'row')}, and such "
                "a row is never held out.",
                RilletWarning,
                stacklevel=2,
            )
        return found

    def _choose(self, found: dict[str, tuple[str, Hashable]]) -> dict[str, Hashable]:
        """Evenly spaced among the values by label, so that a class keeps some of its recordings."""
        ordered = sorted(found, key=lambda text: (found[text][0], self._draw(text)))
        count, start = max(round(len(ordered) / ONE_IN), 1), self._draw("")
        carriers = Counter(label for label, _ in found.values())
        ordered = [text for text in ordered if carriers[found[text][0]] > 1] or ordered
        count = min(count, max(len(ordered) // 2, 1))
        chosen = {ordered[int((start + n) * len(ordered) / count)] for n in range(count)}
        return {text: value for text, (_, value) in found.items() if text in chosen}

    def _holds(self, batch: Batch) -> NDArray[np.bool_]:
        assert batch.groups is not None
        is_held = [
            self._draw(text) < 1 / ONE_IN if self._chosen is None else text in self._chosen
            for text in map(_text, batch.groups.classes)
        ]
        held: NDArray[np.bool_] = np.array([*is_held, False])[batch.groups.values]
        return held

    def _draw(self, text: str) -> float:
        """From 0 to just under 1."""
        message = f"{self._seed}:{text}".encode(errors="backslashreplace")
        return int.from_bytes(hashlib.blake2b(message, digest_size=4).digest()) / 2**32


def _text(value: Hashable) -> str:
    """In one letter case, so that a name which is typed in two is still held out whole."""
    return str(canonical(value)).casefold()
