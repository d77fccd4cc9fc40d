"""The network, and carrying what it has learned into another shape."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from rillet.neural.shape import AXES, Shape

Weights = dict[str, Tensor]

# Activations are outside the budget, so they must not grow with the segment.
_ROWS_AT_ONCE = 1024

# For each axis, the old positions that stay. They become its first.
Kept = dict[str, Tensor]


def stretches(rows: int) -> list[slice]:
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, rows, _ROWS_AT_ONCE)]


def mean_by_stretches(rows: int, mean_of: Callable[[slice], Tensor]) -> Tensor:
    parts = [mean_of(part) * (len(range(rows)[part]) / rows) for part in stretches(rows)]
    return torch.stack(parts).sum(dim=0)


def uniform(size: tuple[int, ...], fan_in: int, random: np.random.Generator) -> Tensor:
    """PyTorch's usual start for a linear layer, without its global generator."""
    bound = 1 / math.sqrt(fan_in)
    return torch.tensor(random.uniform(-bound, bound, size), dtype=torch.float32)


def initial_weights(shape: Shape, random: np.random.Generator, device: str) -> Weights:
    def fan_in(name: str) -> int:
        return shape.of(name.removesuffix("_bias"))[1]

    return {
        name: uniform(shape.of(name), fan_in(name), random).to(device)
        for name in shape.weight_names
    }


def context(weights: Weights, x: Tensor, memory: Tensor) -> Tensor:
    """Equations 2 to 7. ``memory`` is H for each row, or for all if its first axis is 1.

    The keys K = H Wk' + bk would cost W d_h^2 a row. But K q = H (Wk' q) + bk.q, whose second
    term the softmax ignores, and a'K = Wk (a'H) + bk because the attention a sums to 1.
    """
    key, key_bias = weights["key"], weights["key_bias"]
    if memory.shape[1] == 1:  # The only entry gets all the attention.
        return linear(memory[:, 0], key, key_bias)
    query = linear(x, weights["query"], weights["query_bias"]) / math.sqrt(len(key))
    if len(memory) == 1 and len(x) > memory.shape[1]:  # Shared keys are cheaper still.
        keys = linear(memory[0], key, key_bias)
        return torch.softmax(query @ keys.T, dim=1) @ keys
    attention = torch.softmax((query @ key).unsqueeze(1) @ memory.mT, dim=2)
    return linear((attention @ memory)[:, 0], key, key_bias)


def features(weights: Weights, x: Tensor, memory: Tensor | None = None) -> Tensor:
    """The output of the second layer. Without a memory the context is zero."""
    first = linear(x, weights["input"], weights["input_bias"])
    if memory is not None:
        first = first + linear(context(weights, x, memory), weights["context"])
    return linear(first.relu(), weights["feature"], weights["feature_bias"]).relu()


def logits(weights: Weights, x: Tensor, memory: Tensor | None) -> Tensor:
    return linear(features(weights, x, memory), weights["classifier"], weights["classifier_bias"])


def strongest_units(weights: Weights, shape: Shape) -> Kept:
    """A unit is worth the size of its incoming weights times that of its outgoing ones."""
    kept = {}
    for axis, into, out in (("width", "input", "feature"), ("hidden", "feature", "classifier")):
        worth = weights[into].norm(dim=1) * weights[out].norm(dim=0)
        kept[axis] = worth.argsort(descending=True, stable=True)[: getattr(shape, axis)].sort()[0]
    return kept


def carried(old: Weights, fresh: Weights, kept: Kept) -> Weights:
    """The kept weights, among fresh ones. New units start unheard, and new classes at 0."""
    for name, tensor in old.items():
        is_query = name.startswith("query")
        if is_query:  # Attention divides by the root of its length.
            tensor = tensor * math.sqrt(len(fresh[name]) / len(tensor))
        for dimension, axis in enumerate(AXES[name]):
            if axis in kept:
                tensor = tensor.index_select(dimension, kept[axis])
        rows = None if is_query or AXES[name][0] == "classes" else len(tensor)
        fresh[name][:rows] = 0
        fresh[name][tuple(map(slice, tensor.shape))] = tensor
    return fresh


def carried_entry(old: Weights, shape: Shape, kept: Kept) -> Weights:
    """An entry of the memory never trains again, so it has no use for new units."""
    blank = {name: torch.zeros(shape.of(name), device=each.device) for name, each in old.items()}
    return carried(old, blank, kept)
