"""Where the parts of a Braid's image lie, in layouts 1 and 2. See `core/src/braid`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Extents = dict[str, tuple[int, int]]  # Rows, and bytes in a row.

BLOCK_BYTES = 8
STATE_AT = 244

# The kind and place of each field that a migration reads or changes.
HEADER_FIELDS = {
    "start": ("<u4", 0),
    "top": ("<u4", 4),
    "layout": ("u1", 53),
    "classes": ("<u2", 56),
    "nominal": ("<u2", 60),
    "screen": ("<u2", 64),
    "scratch": ("<u4", 72),
    "root": ("<u4", 76),
    "budget": ("<u4", 84),
    "minimum": ("<u4", 88),
    "peak": ("<u4", 96),
    "rows": ("<u8", 100),
    "last": ("u1", STATE_AT - 1),
}
HEADER = np.dtype(HEADER_FIELDS)  # type: ignore[call-overload]


def _fields(kind: str, names: str) -> list[Any]:
    return [(name, kind) for name in names.split()]


_GROVES = ("groves", _fields("<u2", "trees nodes rows work"), 2)
STATE_1 = np.dtype(
    _fields("<u4", "budget")
    + _fields("<u2", "classes categories window reach category_rows sample")
    + _fields("u1", "knots units linear metric")
    + [_GROVES, *_fields("<u2", "head held"), ("calm_rows", "<u4")]
    + _fields("<f4", "recent_errors usual_errors usual_weight weight_square age_penalty")
    + _fields("<f4", "age_square metric_square metric_scale linear_square")
    + [("voices", "<f4", (7, 2))]
)
STATE_2 = np.dtype(
    _fields("<u4", "budget")
    + _fields("<u2", "classes")
    + _fields("u1", "category_bits terms")
    + _fields("<u2", "window reach store category_rows sample")
    + _fields("u1", "knots quantiles linear metric")
    + [("turns", "<i2"), _GROVES, *_fields("<u2", "head held"), ("calm_rows", "<u4")]
    + _fields("<f4", "recent_errors usual_errors usual_weight age_penalty metric_scale")
    + _fields("<f4", "weight_square age_square metric_square linear_square")
    + [("voices", "<f4", (6, 2))]
)

FRAME_1 = np.dtype([("centre", "<f4"), ("word", "<u4")])
FRAME_2 = np.dtype([("origin", "<f4"), ("gain", "<u2"), ("anchors", "u1"), ("history", "u1")])
NODE = np.dtype([("kind", "u1"), ("code", "u1"), ("feature", "<u2"), ("rest", "<u4")])
_MEMORY_FLOATS = _fields(
    "<f4", "mass repeats usual_distance usual_close strangeness_square strangeness"
)
MEMORY = np.dtype([*_fields("<u2", "held softness"), *_MEMORY_FLOATS, ("bonuses", "<f4", 6)])
CLASS = np.dtype(
    _fields("<f4", "rows weight usual_gap doubt") + _fields("<u2", "gap taught stored misses")
)
SCREEN_BYTES, FITTING_BYTES = 8, 20


def rounded(count: int, unit: int) -> int:
    return -(-count // unit) * unit


@dataclass(frozen=True)
class Shape:
    features: int
    nominal: int
    classes: int

    @property
    def lanes(self) -> int:
        return rounded(self.features, 4)

    @property
    def row_bytes(self) -> int:
        return self.features + 1 + (self.classes > 256)

    @property
    def scratch_bytes(self) -> int:
        return BLOCK_BYTES + 8 * rounded(max(self.classes, 1), 4)

    def heap_at(self, state: np.dtype[Any]) -> int:
        return rounded(STATE_AT + state.itemsize + SCREEN_BYTES + 10 * self.lanes, 8)

    def extents(self, state: Any) -> Extents:
        """The tables of a state of either layout, in the order that they lie in."""
        plan = {
            name: int(state[name]) if name in state.dtype.names else 0
            for name in (
                "window",
                "store",
                "category_rows",
                "sample",
                "knots",
                "units",
                "quantiles",
            )
        }
        first, linear = state.dtype == STATE_1, int(state["linear"])
        features, classes, stores = self.features, max(self.classes, 2), plan["store"] > 0
        logits = classes if classes > 2 else 1
        groves = state["groves"].tolist()
        experts = 2 + first + stores + linear + (plan["units"] > 0)
        experts += sum(trees > 0 for trees, *_ in groves)
        tables = {
            "head": (1, self.scratch_bytes + BLOCK_BYTES),
            "scores": (stores, 4 * rounded(classes, 4)),
            "linear": (linear * (features + 1), 2 * logits),
            "knots": (plan["knots"] * (features - self.nominal), 2 * logits + 2),
            "categories": (plan["category_rows"], 2 * logits + 2),
            "opinions": (1, experts * classes),
            "prior": (1, 2 * classes),
            "memory": (stores, MEMORY.itemsize + classes * CLASS.itemsize),
            "quantiles": (features, 4 * plan["quantiles"]),
            "levels": (features, plan["quantiles"]),
            "metric": (int(state["metric"]), 3 * features),
            "lasting metric": (stores, 3 * features),
            "network": (features + 1 + logits, 4 * plan["units"]),
            "store": (self.row_bytes, plan["store"]),
            "counts": (1, plan["store"]),
            "window": (self.row_bytes, plan["window"]),
            "bench": (plan["sample"] > 0, 8 * plan["sample"] + 512 + 4 * classes),
        }
        for g, (trees, *_) in enumerate(groves):
            tables[f"grove {g}"] = (trees > 0, FITTING_BYTES + 4 + 8 * trees)
        for g, (trees, nodes, *_) in enumerate(groves):
            tables[f"nodes {g}"] = (trees, NODE.itemsize * nodes)
        return tables | {f"order {g}": (1, 2 * grove[2]) for g, grove in enumerate(groves)}

    def image_bytes(self, state: Any) -> int:
        heap = sum(rounded(rows * width, 4) for rows, width in self.extents(state).values())
        return self.heap_at(state.dtype) + rounded(heap, 8)

    def tables(self, image: Array, state: Any) -> dict[str, Array]:
        """Views of an image's bytes."""
        found, at = {}, self.heap_at(state.dtype)
        for name, (rows, width) in self.extents(state).items():
            found[name] = image[at : at + rows * width].reshape(int(rows), width)
            at += rounded(rows * width, 4)
        return found

    def frames(self, image: Array, state: np.dtype[Any]) -> tuple[Array, Array]:
        """Views of the frames, and of the rests of their centres."""
        at = STATE_AT + state.itemsize + SCREEN_BYTES
        frames = image[at : at + 8 * self.features].view(FRAME_1 if state == STATE_1 else FRAME_2)
        return frames, image[at + 8 * self.lanes :][: self.features].view(np.int8)
