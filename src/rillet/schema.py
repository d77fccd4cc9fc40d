"""What the columns of a stream are."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

Kind = Literal["numeric", "nominal", "hashed"]


@dataclass(frozen=True)
class Feature:
    """One input column."""

    name: str
    kind: Kind = "numeric"
    categories: tuple[Hashable, ...] = ()


@dataclass(frozen=True, init=False)
class Schema:
    """The features of a stream and, optionally, its closed list of classes."""

    features: tuple[Feature, ...]
    target: str | None
    classes: tuple[Hashable, ...] | None
    spare_features: int

    def __init__(
        self,
        features: Iterable[str | Feature] | Mapping[str, Kind | Iterable[Hashable]],
        *,
        target: str | None = None,
        classes: Iterable[Hashable] | None = None,
        spare_features: int = 0,
    ) -> None:
        raise NotImplementedError
