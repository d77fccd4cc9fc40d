"""The rows that wait for their labels, and the IDs of those that no longer do."""

import base64
import json
from collections import OrderedDict
from collections.abc import Mapping
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rillet.errors import DamagedModel
from rillet.limits import MAX_DELAY, REMEMBERED_IDS, USUAL_MOST_PENDING
from rillet.rows.batch import Batch, Targets
from rillet.rows.cells import canonical, is_plain
from rillet.rows.label_events import LabelEvents
from rillet.rows.table import factorize, object_column
from rillet.schema import Feature

Slots = NDArray[np.intp]

_FIRST_SLOTS = 64
_FORGETTINGS_PER_ROUND = 1_000


class WaitingRows:
    """Each row has a slot in every column, and keeps its raw values, so its kinds may yet change.

    Attributes
    ----------
    slots
        By ID, the oldest first.
    done
        By ID, the hashes of the latest rows that were learned or gave up waiting. Each
        lies 32 bits above that of its label's event, which is 0 if none came.
    hashes, weights, answers, given
        By slot. The last two are what the row was given.
    """

    def __init__(self, most: int = USUAL_MOST_PENDING) -> None:
        self.most = most
        self.clear()

    def __len__(self) -> int:
        return len(self.slots)

    def clear(self) -> None:
        self.slots, self.done = OrderedDict[str, int](), dict[str, int]()
        self.events = LabelEvents()
        self.hashes = np.empty(0, np.uint32)
        self.weights, self.given = np.empty(0), np.empty((0, 2))
        self.answers, self._other_keys = np.empty(0, object), np.empty(0, object)
        self._features: dict[str, NDArray[Any]] = {}
        self._free: list[int] = []

    def free_slots(self, count: int) -> list[int]:
        """At least so many. The caller pops those that it uses."""
        if (lacking := count - len(self._free)) > 0:
            size = len(self.hashes)
            more = max(lacking, min(max(size, _FIRST_SLOTS), self.most - size))
            self._free[:0] = reversed(range(size, size + more))
            self.hashes = np.pad(self.hashes, (0, more))
            self.weights, self.given = (
                _longer(self.weights, more),
                _longer(self.given, more),
            )
            self.answers, self._other_keys = (
                _longer(each, more) for each in (self.answers, self._other_keys)
            )
            self._features = {name: _longer(each, more) for name, each in self._features.items()}
        return self._free

    def release(self, slots: list[int]) -> None:
        self._free += slots
        most = max(self.most, REMEMBERED_IDS)
        # Many at once, since a dict finds its oldest by passing all that were deleted before.
        if (excess := len(self.done) - most) > most // _FORGETTINGS_PER_ROUND:
            for key in list(islice(self.done, excess)):
                del self.done[key]

    def put(self, slots: Slots, rows: Batch) -> None:
        for name in self._features.keys() - {each.name for each in rows.features}:
            self._features[name][slots] = None
        for j, feature in enumerate(rows.features):
            values = rows.values[:, j]
            if (raw := rows.categories.get(j)) is not None:
                values = object_column([*raw, None])[np.nan_to_num(values, nan=-1).astype(np.intp)]
            self._column(feature)[slots] = values
        self.weights[slots] = np.nan if rows.weights is None else rows.weights
        self._other_keys[slots] = rows.other_keys

    def get(self, slots: Slots, features: tuple[Feature, ...], targets: Targets) -> Batch:
        """With these features first, and then any others that were kept."""
        names = {each.name for each in features}
        features += tuple(
            Feature(name, "nominal" if column.dtype == object else "numeric")
            for name, column in self._features.items()
            if name not in names
        )
        values, categories = np.empty((len(slots), len(features))), {}
        for j, feature in enumerate(features):
            column = self._column(feature)[slots]
            if not feature.holds_numbers:
                codes, distinct = factorize(column)
                present = np.array([each is not None for each in distinct])
                categories[j] = [each for each in distinct if each is not None]
                column = np.where(present, present.cumsum() - 1, np.nan)[codes]
            values[:, j] = column
        keys = self._other_keys[slots]
        return Batch(features, values, categories, targets, other_keys=keys if keys.any() else None)

    def packed(self) -> dict[str, Any]:
        """As JSON holds it."""
        slots = np.fromiter(self.slots.values(), np.intp, len(self))
        return {
            "most": self.most,
            "ids": list(self.slots),
            "hashes": _packed(self.hashes[slots]),
            "weights": _packed(self.weights[slots]),
            "given": _packed(self.given[slots]),
            "answers": _packed(self.answers[slots]),
            "other_keys": _packed(self._other_keys[slots]),
            "features": {name: _packed(each[slots]) for name, each in self._features.items()},
            "done": list(self.done),
            "done_hashes": _packed(np.fromiter(self.done.values(), "<u8", len(self.done))),
            "events": self.events.packed(),
        }

    @classmethod
    def unpacked(cls, fields: Mapping[str, Any]) -> Self:
        """Raises DamagedModel."""
        try:
            rows, count = cls(int(fields["most"])), len(fields["ids"])
            rows.slots.update(zip(map(str, fields["ids"]), range(count), strict=True))
            rows.hashes = _numbers(fields["hashes"], "<u4").reshape(count)
            rows.weights = _numbers(fields["weights"]).reshape(count)
            rows.given = _numbers(fields["given"]).reshape(count, 2)
            rows.answers = _objects(fields["answers"], count, str, float)
            rows._other_keys = _objects(fields["other_keys"], count, dict)
            rows._features = {
                name: _numbers(each).reshape(count)
                if isinstance(each, str)
                else _objects(each, count, str, float, int, bool)
                for name, each in fields["features"].items()
            }
            hashes = _numbers(fields["done_hashes"], "<u8").tolist()
            rows.done.update(zip(map(str, fields["done"]), hashes, strict=True))
            rows.events = LabelEvents.unpacked(fields["events"])
            if len(rows) == count and 0 < rows.most <= MAX_DELAY and not (rows.weights < 0).any():
                return rows
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
            pass
        raise DamagedModel("its waiting rows are not valid")

    def _column(self, feature: Feature) -> NDArray[Any]:
        """A feature changes its kind only while it has had no value."""
        kind = np.float64 if feature.holds_numbers else object
        if (column := self._features.get(feature.name)) is None or column.dtype != kind:
            column = self._features[feature.name] = _longer(np.empty(0, kind), len(self.hashes))
        return column


def stored_bytes(packed: Mapping[str, Any]) -> int:
    """What they take of a model's file."""
    return len(json.dumps(packed, separators=(",", ":")))


def _longer(column: NDArray[Any], more: int) -> NDArray[Any]:
    return np.concatenate([column, np.full((more, *column.shape[1:]), None, column.dtype)])


def _packed(column: NDArray[Any]) -> str | list[Any]:
    if column.dtype != object:
        return base64.b64encode(column.astype(column.dtype.newbyteorder("<")).tobytes()).decode()
    return [each if each is None or type(each) is str else _plain(each) for each in column.tolist()]


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return value if is_plain(value) else canonical(value)


def _numbers(text: str, kind: str = "<f8") -> NDArray[Any]:
    return np.frombuffer(base64.b64decode(text), kind).astype(np.dtype(kind).newbyteorder("="))


def _objects(values: list[Any], count: int, *types: type) -> NDArray[np.object_]:
    if not set(map(type, values)) <= {type(None), *types}:
        raise ValueError
    column: NDArray[np.object_] = object_column(values).reshape(count)
    return column
