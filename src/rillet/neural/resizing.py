"""Carrying what a network has learned into another shape."""

import math

import torch
from torch import Tensor

from rillet.neural.network import Weights
from rillet.neural.shape import AXES, Shape

# For each axis, the old positions that stay. They become its first.
Kept = dict[str, Tensor]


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
