"""The feature memory: what attention looks at, and the four ways to keep it to its window."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from rillet.neural import network
from rillet.neural.network import Weights
from rillet.neural.shape import SNAPSHOT, Shape

_GATE_STEP = 0.1


@dataclass
class Entry:
    """A snapshot or a prototype, and how many training rows it stands for."""

    tensors: Weights
    rows: int

    def features(self, x: Tensor) -> Tensor:
        """Of unit length or zero: for each row or, from a prototype, one for all."""
        prototype = self.tensors.get("prototype")
        found = network.features(self.tensors, x) if prototype is None else prototype[None]
        return normalize(found, dim=1)


@dataclass
class Offer:
    """The network as it ended its last training, compared with the entries on those rows.

    It joins them only when the next training starts, so that the network predicts with the
    memory that it trained with. Until then a snapshot is the network itself, and no copy.
    """

    rows: int
    nearest: int = 0
    similarity: float = 0.0
    prototype: Weights = field(default_factory=dict)


@dataclass
class Memory:
    """Entries, oldest first. ``gate`` is the threshold of the gated strategy."""

    entries: list[Entry] = field(default_factory=list)
    offer: Offer | None = None
    gate: float | None = None

    def features(self, x: Tensor) -> Tensor | None:
        """H, as `network.context` takes it."""
        if not self.entries:
            return None
        if "prototype" in (first := self.entries[0].tensors):
            return torch.stack([entry.features(x) for entry in self.entries], dim=1)
        found = x.new_empty((len(x), len(self.entries), len(first["feature"])))
        for part, (j, entry) in product(network.stretches(len(x)), enumerate(self.entries)):
            found[part, j] = entry.features(x[part])
        return found

    def make_offer(self, weights: Weights, shape: Shape, x: Tensor, known: Tensor | None) -> None:
        """``known`` is the `features` of the training rows ``x``."""

        def mean(of: Callable[[Tensor, Any], Tensor]) -> Tensor:
            return network.mean_by_stretches(
                len(x), lambda part: of(x[part], rows_of(known, part)).mean(dim=0)
            )

        offer = Offer(len(x))
        if shape.memory == "prototypes":
            pooled = mean(partial(network.features, weights))
            offer.prototype = {"prototype": normalize(pooled, dim=0)}
        if known is not None:
            own = Entry(offer.prototype or weights, len(x)).features
            cosines = mean(lambda x, known: known @ own(x).unsqueeze(2))[:, 0]
            offer.nearest, offer.similarity = int(cosines.argmax()), float(cosines.max())
        self.offer = offer

    def take_offer(self, weights: Weights, window: int, strategy: str) -> None:
        offer, self.offer = self.offer, None
        if offer is None:
            return
        candidate = offer.prototype or {name: weights[name] for name in SNAPSHOT}
        if len(self.entries) >= window:
            if strategy == "merge":
                _merge(self.entries[offer.nearest], candidate, offer.rows)
                return
            if strategy == "gated" and not self._admits(offer.similarity):
                return
            del self.entries[offer.nearest if strategy == "similarity" else 0]
        copies = {name: tensor.clone() for name, tensor in candidate.items()}
        self.entries.append(Entry(copies, offer.rows))

    def _admits(self, similarity: float) -> bool:
        gate = similarity if self.gate is None else self.gate
        self.gate = gate + _GATE_STEP * (similarity - gate)
        return similarity <= gate


def rows_of(known: Tensor | None, rows: Tensor | slice) -> Tensor | None:
    """These rows' part of `Memory.features`."""
    return known if known is None or len(known) == 1 else known[rows]


def _merge(entry: Entry, candidate: Weights, rows: int) -> None:
    """Federated averaging, by the rows that each stands for."""
    entry.rows += rows
    for name, tensor in entry.tensors.items():
        tensor.copy_(torch.lerp(tensor, candidate[name], rows / entry.rows))
        if name == "prototype":
            tensor.copy_(normalize(tensor, dim=0))
