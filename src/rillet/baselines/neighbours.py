"""TabR's exact search on a GPU, where the CPU build of faiss cannot go."""

from typing import Any

import torch
from torch import Tensor
from torch.utils.hooks import RemovableHandle


class ExactIndex:
    """The three methods of faiss's flat L2 index that TabR calls."""

    def reset(self) -> None:
        self._keys: list[Tensor] = []

    def add(self, keys: Tensor) -> None:
        self._keys.append(keys.detach())

    def search(self, queries: Tensor, count: int) -> tuple[Tensor, Tensor]:
        distances = torch.cdist(queries, torch.cat(self._keys)).square()
        nearest = distances.topk(count, largest=False)
        return nearest.values, nearest.indices


def searching_in_torch() -> RemovableHandle:
    """A context in which TabR gets that index, just before it would make its own."""

    def give_index(module: Any, _arguments: Any) -> None:
        if getattr(module, "search_index", ...) is None:
            module.search_index = ExactIndex()

    return torch.nn.modules.module.register_module_forward_pre_hook(give_index)
