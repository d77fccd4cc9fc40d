"""What an AttenMLP holds beside its network, and all of it as an image."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import DTypeLike, NDArray

from rillet.budget import EVENT_KINDS, EventKind
from rillet.errors import DamagedModel, ModelFileError
from rillet.neural.classifier import Classifier
from rillet.neural.inputs import CODES
from rillet.neural.memory import Entry, Memory, Offer
from rillet.neural.network import Weights
from rillet.neural.shape import SIZES, Shape

Rows = tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.float64]]

if TYPE_CHECKING:
    from rillet._native.core import Event

KEPT_EVENTS = 4

LAYOUT_VERSION = 1

_COUNTERS = 6
_EVENT_FIELDS = 4
# Far above any trained weight, and low enough that no product of layers overflows.
_LARGEST_WEIGHT = 1e5


class Waiting:
    def __init__(self, shape: Shape) -> None:
        self.count = 0
        self._values = np.empty((shape.segment_rows, shape.columns))
        self._labels = np.empty(shape.segment_rows, np.int64)
        self._weights = np.empty(shape.segment_rows)

    def rows(self) -> Rows:
        """Their values, labels and weights."""
        return self._values[: self.count], self._labels[: self.count], self._weights[: self.count]

    def add(self, rows: Rows) -> None:
        place = slice(self.count, self.count + len(rows[0]))
        self._values[place], self._labels[place], self._weights[place] = rows
        self.count = place.stop


@dataclass
class History:
    initial_bytes: int
    peak_bytes: int
    rows_learned: int = 0
    exhausted_at_row: int = 0
    frozen: int = 0
    event_count: int = 0
    events: "list[Event]" = field(default_factory=list)

    def record(self, row: int, kind: EventKind, wanted: int, freed: int) -> None:
        number = EVENT_KINDS.index(kind)
        self.events.append(
            {"row": row, "kind": number, "bytes_wanted": wanted, "bytes_freed": freed}
        )
        del self.events[:-KEPT_EVENTS]
        self.event_count += 1
        if kind != "shrink":
            self.exhausted_at_row = self.exhausted_at_row or row


def dump(classifier: Classifier, waiting: Waiting, history: History) -> bytes:
    memory, (values, labels, weights) = classifier.memory, waiting.rows()
    offer = memory.offer
    whole = {
        "version": [LAYOUT_VERSION],
        "sizes": [getattr(classifier.shape, name) for name in SIZES],
        "trainings": [classifier.trainings],
        "counters": astuple(history)[:_COUNTERS],
        "events": [number for event in history.events for number in event.values()],
        "entry_rows": [entry.rows for entry in memory.entries],
        "offer": [offer.rows, offer.nearest] if offer else [],
        "labels": labels,
    }
    real = {
        "moments": classifier.inputs.moments,
        "values": values,
        "row_weights": weights,
        "similarity": [offer.similarity] if offer else [],
        "gate": [] if memory.gate is None else [memory.gate],
    }
    groups = {"network": classifier.weights, "offer": offer.prototype if offer else {}}
    groups |= {f"entry{j}": entry.tensors for j, entry in enumerate(memory.entries)}
    return safetensors.numpy.save(
        {name: np.ascontiguousarray(each, np.int64) for name, each in whole.items()}
        | {name: np.ascontiguousarray(each, np.float64) for name, each in real.items()}
        | {
            f"{group}.{name}": tensor.detach().cpu().numpy()
            for group, tensors in groups.items()
            for name, tensor in tensors.items()
        }
    )


class Stored:
    """An image whose arrays are given out only if they are as they should be."""

    def __init__(self, image: bytes, options: Mapping[str, Any], room: int, classes: int) -> None:
        try:
            self._arrays = safetensors.numpy.load(image)
        except (safetensors.SafetensorError, KeyError, ValueError):
            raise DamagedModel("its image cannot be read") from None
        self._options, self._room, self._classes = options, room, classes
        if (version := self._counts("version", 1)[0]) != LAYOUT_VERSION:
            raise ModelFileError(
                f"its network has layout {version}, and this release reads {LAYOUT_VERSION}. "
                "Upgrade rillet."
            )

    def restore(self, classifier: Classifier) -> tuple[Waiting, History]:
        """Put the image's network into an untrained classifier."""
        shape = classifier.shape = self._shape(classifier.shape)
        moments = self._array("moments", np.float64, *classifier.inputs.moments.shape)
        _expect("moments", (np.abs(moments) < 1e100).all() and (moments[::2] >= 0).all())
        classifier.inputs.moments = moments
        classifier.trainings = self._counts("trainings", 1)[0]
        if "network.input" in self._arrays:
            _expect("network", self._classes > 0)
            classifier.weights = self._tensors("network", shape.weight_names, classifier)
            classifier.memory = self._memory(classifier)
        waiting = self._waiting(shape, list(classifier.inputs.slots))
        history = self._history()
        _expect("counters", waiting.count <= history.rows_learned)
        _expect("counters", shape.total_bytes <= history.peak_bytes <= self._room)
        return waiting, history

    def _shape(self, planned: Shape) -> Shape:
        sizes: dict[str, Any] = dict(zip(SIZES, self._counts("sizes", len(SIZES)), strict=True))
        shape = replace(planned, **sizes).with_classes(self._classes)
        _expect(
            "sizes", all(size == (self._options[name] or size) > 0 for name, size in sizes.items())
        )
        _expect("sizes", shape.total_bytes <= self._room)
        return shape

    def _memory(self, classifier: Classifier) -> Memory:
        shape, rows = classifier.shape, self._counts("entry_rows", None)
        _expect("entry_rows", len(rows) <= (shape.window if shape.memory else 0))
        memory = Memory(
            [
                Entry(self._tensors(f"entry{j}", shape.entry_names, classifier), count)
                for j, count in enumerate(rows)
            ]
        )
        gate = self._array("gate", np.float64, None).tolist()
        memory.gate = gate[0] if gate else None
        if self._counts("offer", None):
            count, nearest = self._counts("offer", 2)
            _expect("offer", bool(shape.memory) and count > 0 and nearest < max(len(rows), 1))
            names = shape.entry_names if shape.memory == "prototypes" else ()
            similarity = self._array("similarity", np.float64, 1).item()
            memory.offer = Offer(
                count, nearest, similarity, self._tensors("offer", names, classifier)
            )
        return memory

    def _waiting(self, shape: Shape, nominal: list[int]) -> Waiting:
        labels = np.array(self._counts("labels", None), np.int64)
        _expect("labels", len(labels) <= shape.segment_rows and (labels < self._classes).all())
        values = self._array("values", np.float64, len(labels), shape.columns)
        _expect("values", not ((values[:, nominal] < 0) | (values[:, nominal] >= CODES)).any())
        weights = self._array("row_weights", np.float64, len(labels))
        _expect("row_weights", (np.isfinite(weights) & (weights > 0)).all())
        waiting = Waiting(shape)
        waiting.add((values, labels, weights))
        return waiting

    def _history(self) -> History:
        counters: list[Any] = self._counts("counters", _COUNTERS)
        history, numbers = History(*counters), self._counts("events", None)
        _expect("events", len(numbers) == _EVENT_FIELDS * min(history.event_count, KEPT_EVENTS))
        for start in range(0, len(numbers), _EVENT_FIELDS):
            row, kind, wanted, freed = numbers[start : start + _EVENT_FIELDS]
            _expect("events", kind < len(EVENT_KINDS))
            history.events.append(
                {"row": row, "kind": kind, "bytes_wanted": wanted, "bytes_freed": freed}
            )
        return history

    def _tensors(self, group: str, names: tuple[str, ...], classifier: Classifier) -> Weights:
        tensors = {}
        for name in names:
            array = self._array(f"{group}.{name}", np.float32, *classifier.shape.of(name))
            _expect(f"{group}.{name}", (np.abs(array) < _LARGEST_WEIGHT).all())
            tensors[name] = torch.tensor(array, device=classifier.device)
        return tensors

    def _counts(self, name: str, length: int | None) -> list[int]:
        counts = self._array(name, np.int64, length)
        _expect(name, ((counts >= 0) & (counts < 2**62)).all())
        return list(counts.tolist())

    def _array(self, name: str, dtype: DTypeLike, *sizes: int | None) -> NDArray[Any]:
        array = self._arrays.get(name, np.array(None))
        _expect(name, array.dtype == dtype and array.ndim == len(sizes))
        _expect(
            name, all(size in (None, found) for size, found in zip(sizes, array.shape, strict=True))
        )
        return array


def _expect(name: str, holds: object) -> None:
    if not holds:
        raise DamagedModel(f"{name!r} in its image is missing or not valid")
