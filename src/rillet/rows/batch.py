"""Rows in the one form that every learner and the evaluation read."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rillet.rows.cells import canonical
from rillet.rows.table import Column, joined_keys, object_column
from rillet.schema import Feature

Positions = range | NDArray[np.intp]

_FEW_NAMES = 64


@dataclass(frozen=True)
class Targets:
    """What some rows are to predict, or were predicted to be.

    Attributes
    ----------
    values
        Integers index ``classes``, and -1 marks a row that has no target. Floats are the targets
        themselves, and NaN marks it.
    classes
        Raw labels, distinct by canonical text, each spelled as it first came.
    """

    values: NDArray[Any]
    classes: Sequence[Hashable] = ()

    @classmethod
    def unknown(cls, rows: int, *, numeric: bool = False) -> Self:
        return cls(np.full(rows, np.nan) if numeric else np.full(rows, -1, np.int32))

    @property
    def are_classes(self) -> bool:
        return self.values.dtype.kind == "i"

    @property
    def known(self) -> NDArray[np.bool_]:
        return self.values >= 0 if self.are_classes else ~np.isnan(self.values)

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> "Targets":
        return Targets(self.values[rows], self.classes)

    def only(self, kept: NDArray[np.bool_]) -> "Targets":
        """With no target in the other rows."""
        return Targets(
            np.where(kept, self.values, -1 if self.are_classes else np.nan), self.classes
        )

    def present(self) -> list[Hashable]:
        """The classes that some row has."""
        counts = np.bincount(self.values + 1)[1:] if self.are_classes else ()
        return [self.classes[code] for code in np.flatnonzero(counts).tolist()]

    def tolist(self) -> list[Any]:
        """As the user has them, with None for a row that has none."""
        if not self.are_classes:
            return [None if math.isnan(value) else value for value in self.values.tolist()]
        labels: list[Any] = object_column([*self.classes, None])[self.values].tolist()
        return labels


@dataclass(frozen=True, kw_only=True)
class LateTargets(Targets):
    """With what each row was given when it was predicted, as `Outcome.given` has it.

    That is in row ``answered_at`` of the same step's outcome or, where this is -1, in ``given``.
    A row that has neither is not late.
    """

    given: NDArray[np.float64]
    answered_at: NDArray[np.int64]

    @classmethod
    def of(cls, targets: Targets) -> Self:
        rows = len(targets.values)
        blank, nowhere = np.full((rows, 2), np.nan), np.full(rows, -1, np.int64)
        return cls(targets.values, targets.classes, given=blank, answered_at=nowhere)


@dataclass(frozen=True)
class Terms:
    """Those of some rows, one row's after another's. ``starts`` also has where the last ends."""

    values: NDArray[np.float64]
    starts: NDArray[np.int64]
    most: int

    @classmethod
    def of(cls, rows: Sequence[Sequence[float]]) -> Self:
        counts = [0, *map(len, rows)]
        values = np.fromiter(chain.from_iterable(rows), np.float64)
        return cls(values, np.cumsum(counts, dtype=np.int64), max(counts))


@dataclass(frozen=True)
class Batch:
    """Consecutive rows. Codes index this batch's own lists, so batches share no state.

    Attributes
    ----------
    features
        The columns of ``values``.
    values
        C-contiguous, one row per row. NaN is missing. A column that is not of numbers
        holds indices into its list in ``categories``.
    categories
        For each of those columns, by position: raw values, distinct
        by canonical text, each spelled as it first came.
    weights
        Finite and not negative; None when all are 1.
    positions
        How many of the stream's rows come before each. Empty for rows that are in no stream.
    kept
        Raw columns that pass through to the answers.
    groups
        Each row's value in the column by which rows are held out.
    times
        For each row, when it is to be predicted and when its label arrives.
    recordings
        For samples: a new recording starts wherever any of these changes.
    other_keys
        As in `Table`.
    """

    features: tuple[Feature, ...]
    values: NDArray[np.float64]
    categories: Mapping[int, Sequence[Hashable]]
    targets: Targets
    weights: NDArray[np.float64] | None = None
    positions: Positions = range(0)
    kept: Sequence[Column] = ()
    groups: Targets | None = None
    times: NDArray[np.float64] | None = None
    recordings: Sequence[Targets] = ()
    other_keys: NDArray[np.object_] | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def teaches(self) -> NDArray[np.bool_]:
        """Which rows have a target and a weight above 0."""
        known = self.targets.known
        return known if self.weights is None else known & (self.weights > 0)

    def teaching_weights(self) -> NDArray[np.float64]:
        """With 0 for a row that has no target."""
        return np.where(self.targets.known, 1.0 if self.weights is None else self.weights, 0.0)

    def slice(self, start: int, stop: int) -> "Batch":
        """Some of the rows, without a copy. The lists may name values that they lack."""
        rows = slice(start, stop)
        return self._part(rows, self.positions[rows], [column[rows] for column in self.kept])

    def take(self, rows: NDArray[np.intp]) -> "Batch":
        """A copy of any of the rows, without what was to pass through."""
        positions = self.positions
        if len(positions):
            positions = rows + positions.start if isinstance(positions, range) else positions[rows]
        part = self._part(rows, positions, ())
        lists = *part.categories.values(), part.groups.classes if part.groups else ()
        # A few rows that are held for long must not keep all of a batch's IDs alive.
        return joined([part]) if max(map(len, lists)) > 2 * len(part) + _FEW_NAMES else part

    def _part(self, rows: Any, positions: Positions, kept: Sequence[Column]) -> "Batch":
        return Batch(
            self.features,
            self.values[rows],
            self.categories,
            self.targets[rows],
            None if self.weights is None else self.weights[rows],
            positions,
            kept,
            None if self.groups is None else self.groups[rows],
            None if self.times is None else self.times[rows],
            [each[rows] for each in self.recordings],
            None if self.other_keys is None else self.other_keys[rows],
        )

    def dicts(self) -> Iterator[dict[str, Any]]:
        """Each row's raw values by name, without the missing ones."""
        names = [feature.name for feature in self.features]
        categories = [self.categories.get(column) for column in range(len(names))]
        for at, row in enumerate(self.values):
            named = {
                name: value if raw is None else raw[int(value)]
                for name, raw, value in zip(names, categories, row.tolist(), strict=True)
                if not math.isnan(value)
            }
            yield named if self.other_keys is None else named | (self.other_keys[at] or {})


def joined(batches: Sequence[Batch]) -> Batch:
    """Batches of one stream as one, whose lists name only what its rows have."""
    last = batches[-1]
    batches = [each if each.features == last.features else _like(last, each) for each in batches]
    values = np.concatenate([batch.values for batch in batches])
    categories = {}
    for column in last.categories:
        parts = [(batch.values[:, column], batch.categories.get(column, ())) for batch in batches]
        values[:, column], categories[column] = _recoded(parts)
    weights = None
    if any(batch.weights is not None for batch in batches):
        weights = np.concatenate(
            [np.ones(len(batch)) if batch.weights is None else batch.weights for batch in batches]
        )
    groups = [batch.groups for batch in batches if batch.groups is not None]
    times = [batch.times for batch in batches if batch.times is not None]
    return Batch(
        last.features,
        values,
        categories,
        _joined_targets([batch.targets for batch in batches]),
        weights,
        np.concatenate([_array(batch.positions) for batch in batches]),
        groups=_joined_targets(groups) if groups else None,
        times=np.concatenate(times) if times else None,
        other_keys=joined_keys([(batch.other_keys, len(batch)) for batch in batches]),
    )


def _array(positions: Positions) -> NDArray[np.intp]:
    return np.arange(positions.start, positions.stop) if isinstance(positions, range) else positions


def _like(other: Batch, batch: Batch) -> Batch:
    """With the other's features. A column may come late, or take its kind from late values."""
    own = {feature.name: column for column, feature in enumerate(batch.features)}
    values, categories = np.full((len(batch), len(other.features)), np.nan), {}
    for column, feature in enumerate(other.features):
        found = own.get(feature.name)
        if found is not None and (found in batch.categories) == (column in other.categories):
            values[:, column] = batch.values[:, found]
            if found in batch.categories:
                categories[column] = batch.categories[found]
    return replace(batch, features=other.features, values=values, categories=categories)


def _joined_targets(parts: Sequence[Targets]) -> Targets:
    if not parts[-1].are_classes:
        return Targets(np.concatenate([each.values for each in parts]))
    codes, classes = _recoded([(each.values, each.classes) for each in parts])
    return Targets(np.nan_to_num(codes, nan=-1).astype(np.int32), classes)


def _recoded(
    parts: Sequence[tuple[Any, Sequence[Hashable]]],
) -> tuple[NDArray[np.float64], list[Hashable]]:
    known: dict[str | None, tuple[int, Hashable]] = {}
    recoded = []
    for indices, raw in parts:
        present = indices >= 0
        used, places = np.unique(indices[present].astype(np.intp), return_inverse=True)
        codes = [
            known.setdefault(canonical(raw[j]), (len(known), raw[j]))[0] for j in used.tolist()
        ]
        recoded.append(np.full(len(indices), np.nan))
        recoded[-1][present] = np.array(codes)[places]
    return np.concatenate(recoded), [value for _, value in known.values()]
