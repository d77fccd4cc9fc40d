"""Where, and on how many threads, PyTorch works."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from rillet.errors import OptionError


def checked_device(device: Any) -> str:
    try:
        found = torch.device(device)
        torch.zeros(1, device=found).item()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")[:120]
        raise OptionError(
            f"device={device!r} cannot be used ({cause}). Give 'cpu', or a device such as "
            "'cuda' that this build of PyTorch can reach."
        ) from None
    return str(found)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """The setting belongs to the whole program, so it is put back afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
