"""The sizes of an AttenMLP, what they cost, and which a budget buys."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from rillet.neural.inputs import Inputs

# Each tensor's axes. The paper's FC1 is [input, context], its FC2 is feature.
AXES = {
    "input": ("width", "inputs"),
    "input_bias": ("width",),
    "feature": ("hidden", "width"),
    "feature_bias": ("hidden",),
    "classifier": ("classes", "hidden"),
    "classifier_bias": ("classes",),
    "query": ("hidden", "inputs"),
    "query_bias": ("hidden",),
    "key": ("hidden", "hidden"),
    "key_bias": ("hidden",),
    "context": ("width", "hidden"),
    "prototype": ("hidden",),
}
SNAPSHOT = ("input", "input_bias", "feature", "feature_bias")
_PLAIN = (*SNAPSHOT, "classifier", "classifier_bias")
_ATTENTION = ("query", "query_bias", "key", "key_bias", "context")

SIZES = ("hidden", "width", "window", "segment_rows")
# A step saves about a third. The first has the paper's first layer, and more has gained nothing.
_LADDER = (
    (64, 512, 5, 1000),
    (64, 256, 5, 1000),
    (48, 192, 4, 1000),
    (32, 128, 3, 1000),
    (32, 96, 2, 700),
    (24, 64, 2, 500),
    (16, 64, 2, 300),
    (16, 48, 1, 200),
    (16, 32, 1, 128),
    (12, 24, 1, 96),
    (8, 16, 1, 64),
    (8, 12, 1, 32),
    (4, 8, 1, 32),
)
LARGEST_SIZES = dict(zip(SIZES, _LADDER[0], strict=True))

_FLOAT = 4
# While it trains, a weight has a gradient, AdamW's two moments and its best value so far.
_OPTIMISER_COPIES = 4
_COUNTERS_BYTES = 256


@dataclass(frozen=True)
class Shape:
    """``memory`` is None without attention. A row's ``columns`` become its ``inputs``."""

    hidden: int
    width: int
    window: int
    segment_rows: int
    memory: str | None
    columns: int
    inputs: int
    classes: int

    @property
    def weight_names(self) -> tuple[str, ...]:
        return _PLAIN + _ATTENTION if self.memory else _PLAIN

    @property
    def entry_names(self) -> tuple[str, ...]:
        """The tensors of one entry of the memory."""
        return {"snapshots": SNAPSHOT, "prototypes": ("prototype",), None: ()}[self.memory]

    def with_classes(self, classes: int) -> "Shape":
        """There is always room for two."""
        return replace(self, classes=max(classes, 2))

    def of(self, name: str) -> tuple[int, ...]:
        return tuple(getattr(self, axis) for axis in AXES[name])

    def parts(self) -> dict[str, int]:
        """The most bytes that each part takes, which is during a training."""
        weights = self._bytes(self.weight_names)
        entries = self.window * (self._bytes(self.entry_names) + 8)
        # Snapshots give each row its own features. A prototype waits a segment for its place.
        features = (
            self.window * self.segment_rows if self.memory == "snapshots" else self.window + 1
        )
        # A row waits as doubles with a label and a weight, and is trained on as floats, by index.
        row = 8 * (self.columns + 3) + _FLOAT * (self.inputs + 1)
        return {
            "weights": weights,
            "optimiser": weights * _OPTIMISER_COPIES,
            "memory": entries + _FLOAT * features * self.hidden if self.memory else 0,
            "rows": self.segment_rows * row,
            "statistics": 3 * 8 * self.columns + _COUNTERS_BYTES,
        }

    @property
    def total_bytes(self) -> int:
        return sum(self.parts().values())

    def _bytes(self, names: Iterable[str]) -> int:
        return _FLOAT * sum(math.prod(self.of(name)) for name in names)


def shapes(options: Mapping[str, Any], inputs: Inputs, classes: int) -> list[Shape]:
    """Those that the options allow, largest first."""
    memory = options["memory"] if options["attention"] else None
    return [
        Shape(
            **{name: options[name] or size for name, size in zip(SIZES, step, strict=True)},
            memory=memory,
            columns=inputs.columns,
            inputs=inputs.count,
            classes=0,
        ).with_classes(classes)
        for step in _LADDER
    ]
