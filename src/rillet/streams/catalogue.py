"""The streams that have a name."""

from collections.abc import Callable, Iterator

import numpy as np

from rillet.rows.batch import Batch
from rillet.streams.description import describe_columns
from rillet.streams.generators import Agrawal, Generator, Hyperplane, Led, RandomRbf, Schedule, Sea
from rillet.streams.published import PUBLISHED
from rillet.streams.stream import Stream

_ROWS = 10_000_000
# Each batch has its own seed, so changing this changes every stream.
_BATCH_ROWS = 8_192

_ABRUPT = Schedule(count=39, spacing=250_000, width=50)
_GRADUAL = Schedule(count=39, spacing=250_000, width=50_000)
_GENERATORS: dict[str, Callable[[int], Generator]] = {
    "agr-abrupt": lambda seed: Agrawal(_ABRUPT),
    "agr-gradual": lambda seed: Agrawal(_GRADUAL),
    "led-abrupt": lambda seed: Led(_ABRUPT),
    "led-gradual": lambda seed: Led(_GRADUAL),
    "rbf-fast": lambda seed: RandomRbf(0.001, seed),
    "rbf-moderate": lambda seed: RandomRbf(0.0001, seed),
    "sea": lambda seed: Sea(_ABRUPT),
    "hyperplane": lambda seed: Hyperplane(0.001, seed),
}

GENERATED = tuple(_GENERATORS)
CATALOGUE = (*GENERATED, *PUBLISHED)


def as_catalogued(given: str) -> str:
    """A name spelled as the catalogue spells its own."""
    return given.strip().lower().replace("_", "-")


class GeneratedStream(Stream):
    """One of the catalogue's generators. A shorter one is a prefix of a longer one."""

    rows: int
    _can_read_ahead = True

    def __init__(self, name: str, seed: int, max_rows: int | None) -> None:
        self._generator = _GENERATORS[name](seed)
        self._seed = seed
        self._rows_read = 0
        self.name = name
        self.schema = self._generator.schema
        self.rows = min(_ROWS, max_rows or _ROWS)
        self.drifts = tuple(drift for drift in self._generator.drifts if drift.row < self.rows)

    def describe(self) -> str:
        return describe_columns(self.schema.features, label=str(self.schema.target))

    def _bookmark(self, rows_passed: int) -> str:
        return f"0:{self.name}, seed {self._seed}"

    def _progress(self) -> float:
        return self._rows_read / self.rows

    def _batches(self) -> Iterator[Batch]:
        features, classes = self.schema.features, self.schema.classes or ()
        categories = {p: each.categories for p, each in enumerate(features) if each.categories}
        for start in range(0, self.rows, _BATCH_ROWS):
            random = np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=(start,)))
            values, labels = self._generator.draw(np.arange(_BATCH_ROWS) + start + 1, random)
            self._rows_read = min(self.rows, start + _BATCH_ROWS)
            batch = Batch(features, values, categories, labels, classes)
            yield batch.slice(0, self._rows_read - start)
