"""The network of equations 2 to 8, as functions of its weights."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from rillet.neural.shape import Shape

Weights = dict[str, Tensor]

# Activations are outside the budget, so they must not grow with the segment.
_ROWS_AT_ONCE = 1024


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
