"""The streams that have a name."""

from collections.abc import Callable, Iterator

import numpy as np

from rillet.formats import Opening
from rillet.rows.batch import Batch, Targets
from rillet.streams.generators import (
    Agrawal,
    DriftSchedule,
    Generator,
    Hyperplane,
    Led,
    RandomRbf,
    Sea,
)
from rillet.streams.published import PUBLISHED
from rillet.streams.reader import BatchReader

_ROWS = 10_000_000
# Each batch has its own seed, so changing this changes every stream.
_BATCH_ROWS = 8_192

_ABRUPT = DriftSchedule(count=39, spacing=250_000, width=50)
_GRADUAL = DriftSchedule(count=39, spacing=250_000, width=50_000)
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


class GeneratedReader(BatchReader):
    """One of the catalogue's generators. A shorter one is a prefix of a longer one."""

    rows: int = _ROWS

    def __init__(self, name: str, seed: int) -> None:
        self._generator, self._seed = _GENERATORS[name](seed), seed
        super().__init__(name, self._generator.schema)
        self.max_rows, self.drifts = _ROWS, self._generator.drifts
        self.opening = Opening(f"{name}, seed {seed}")

    def _batches(self) -> Iterator[Batch]:
        features, classes = self.schema.features, self.schema.classes or ()
        categories = {p: each.categories for p, each in enumerate(features) if each.categories}
        for start in range(0, _ROWS, _BATCH_ROWS):
            random = np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=(start,)))
            values, labels = self._generator.draw(np.arange(_BATCH_ROWS) + start + 1, random)
            yield Batch(features, values, categories, Targets(labels, classes))
