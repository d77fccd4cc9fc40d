"""The names that a model knows, and the numbers that stand for them in the core."""

import json
import math
import warnings
import zlib
from collections.abc import Hashable, Mapping
from dataclasses import replace
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rillet._native.core import PlainRows, category_bucket, known_code
from rillet.errors import RilletWarning, StreamError
from rillet.limits import CATEGORY_BUCKETS, MAX_CLASSES, MAX_NAME_BYTES, NAMED_CATEGORIES
from rillet.rows.batch import Batch
from rillet.rows.cells import canonical, flatten, is_number, tells_kind, to_number
from rillet.rows.spellings import Spellings
from rillet.schema import Feature, Schema, as_label, is_too_long

# Dictionary entries that the core makes if, and only if, it learns the row.
NewNames = list[tuple[dict[Any, Any], Any, Any]]

# The code of a class that the model cannot take.
REFUSED_CLASS = MAX_CLASSES

_NAMES_TO_JUDGE = 64


class CoreLabel(Enum):
    """The label of a row that has no class. It is given to the core as it is, and has no name."""

    UNKNOWN = 0xFFFF
    NORMAL = 0


def keep_names(names: NewNames) -> None:
    for table, key, value in names:
        table[key] = value


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


class Categories:
    """The codes of one nominal feature: names in the order learned, then buckets."""

    def __init__(self, feature: Feature) -> None:
        self.codes = {str(canonical(value)): code for code, value in enumerate(feature.categories)}
        self._name = feature.name
        self.named = 0 if feature.kind == "hashed" else NAMED_CATEGORIES

    def known(self) -> int:
        """How many codes the core should expect from the start."""
        return max(len(self.codes), 1) if self.named else CATEGORY_BUCKETS

    def encode(self, value: object, new_names: NewNames) -> float:
        # A declared spelling need not be canonical.
        if isinstance(value, str) and (spelled := self.codes.get(value.strip())) is not None:
            return spelled
        text = canonical(value)
        if text is None:
            return math.nan
        code = self.codes.get(text)
        if code is not None:
            return code
        utf8 = _utf8(text)
        if len(self.codes) >= self.named or len(utf8) > MAX_NAME_BYTES:
            return self.named + category_bucket(utf8)
        if len(self.codes) == _NAMES_TO_JUDGE:
            self._warn_of_numbers()
        new_names.append((self.codes, text, len(self.codes)))
        return len(self.codes)

    def _warn_of_numbers(self) -> None:
        first, *later = self.codes
        if not is_number(first) and all(map(is_number, later[len(later) // 8 :])):
            warnings.warn(
                f"Feature {self._name[:80]!r} began with {first[:40]!r}, so its numbers are "
                "learned as categories. If they are measurements, say so in a schema.",
                RilletWarning,
                stacklevel=2,
            )


class Vocabulary:
    """Turns raw rows and labels into numbers. Encoding never adds a name by itself.

    Attributes
    ----------
    schema
        The one that the engine was made for.
    unsettled
        The positions of features whose kind may still change. An engine's kinds are fixed, so one
        that turns out nominal gives the engine its codes as numbers.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.width = len(schema.features) + schema.spare_features
        self.front_end_bytes = schema.front_end.nbytes if schema.front_end else 0
        self.positions = {feature.name: j for j, feature in enumerate(schema.features)}
        self.categories = {
            j: Categories(feature)
            for j, feature in enumerate(schema.features)
            if feature.kind != "numeric"
        }
        self.labels: dict[int, Hashable] = dict(enumerate(schema.classes or ()))
        self.label_codes = {str(canonical(label)): code for code, label in self.labels.items()}
        self.unsettled = {j for j, feature in enumerate(schema.features) if feature.is_unsettled}
        self.schema_fingerprint = self.fingerprint()
        self.label_spellings = Spellings(schema.target or "y")
        self._has_warned = False
        self.settle({})

    def settle(self, kinds: Mapping[int, Feature]) -> None:
        """Read these features, which are numeric to the engine, as of these kinds."""
        for j, feature in kinds.items():
            if feature.kind == "numeric":
                self.categories.pop(j, None)
            else:
                self.categories.setdefault(j, Categories(Feature(feature.name, "nominal")))
            self.unsettled = self.unsettled | {j} if feature.is_unsettled else self.unsettled - {j}
        self.categories = dict(sorted(self.categories.items()))
        self._features = tuple(map(self._as_it_is_read, range(len(self.schema.features))))
        # An empty table sends any value of an unsettled feature the long way.
        codes = {j: dict[str, int]() for j in self.unsettled}
        codes |= {j: each.codes for j, each in self.categories.items()}
        self.plain_rows = PlainRows(
            self.width, self.positions, codes, self.labels, self.label_codes
        )

    def settle_by_row(self, x: Any) -> bool:
        """True if the row has the first value of a feature."""
        empty = self.unsettled - self.categories.keys()
        row = self._named(x) if empty else {}
        values = {j: row.get(self._features[j].name) for j in empty}
        kinds = {
            j: Feature(self._features[j].name, "numeric" if is_number(value) else "nominal")
            for j, value in values.items()
            if tells_kind(value)
        }
        if kinds:
            self.settle(kinds)
        return bool(kinds)

    def settle_by_batch(self, batch: Batch) -> None:
        kinds = {
            j: feature
            for column, feature in enumerate(batch.features)
            if (j := self.positions.get(feature.name, -1)) in self.unsettled
            and not np.isnan(batch.values[batch.teaches, column]).all()
        }
        if kinds:
            self.settle(kinds)

    def is_recoded(self, position: int) -> bool:
        return position in self.categories and self.schema.features[position].kind == "numeric"

    def current_schema(self) -> Schema:
        if not any(map(self.is_recoded, self.categories)):
            return self.schema
        return replace(self.schema, features=self._features)

    def fingerprint(self) -> int:
        """A checksum of what each position and code stands for by now."""
        categories = [[j, each.named, list(each.codes)] for j, each in self.categories.items()]
        meanings = [self.width, list(self.positions), categories, list(self.label_codes)]
        if front_end := self.schema.front_end:
            meanings.append([front_end.window, front_end.hop, front_end.compact])
        return zlib.crc32(json.dumps(meanings).encode())

    def known_categories(self) -> NDArray[np.uint16]:
        known = np.zeros(self.width, np.uint16)
        for position, categories in self.categories.items():
            known[position] = 0 if self.is_recoded(position) else categories.known()
        return known

    def features(self) -> tuple[Feature, ...]:
        """The schema's features, then those that have taken a spare slot."""
        late = list(self.positions)[len(self.schema.features) :]
        return self._features + tuple(map(Feature, late))

    def metadata_bytes(self) -> int:
        tables = [self.positions, self.label_codes, *(c.codes for c in self.categories.values())]
        return sum(len(_utf8(name)) for table in tables for name in table)

    def encode_label(self, label: Any, new_names: NewNames) -> int:
        if (
            code := known_code(self.label_codes, label.strip() if isinstance(label, str) else label)
        ) is not None:
            return code
        if isinstance(label, CoreLabel):
            return label.value
        text = canonical(label)
        if text is None:
            raise StreamError(f"The label {label!r} is missing. Skip rows that have none.")
        code = self.label_codes.get(text)
        if code is not None:
            for spelling in (self.labels[code], label):
                if isinstance(spelling, str):
                    self.label_spellings.note(spelling.strip(), text)
            return code
        if not isinstance(label, Hashable) or is_too_long(text):
            raise StreamError(
                f"{text[:40]!r} cannot be a label. Give one number, or text of at most "
                f"{MAX_NAME_BYTES:,} bytes."
            )
        if self.schema.classes is not None or len(self.labels) == MAX_CLASSES:
            return REFUSED_CLASS
        code = len(self.labels)
        new_names += [(self.label_codes, text, code), (self.labels, code, as_label(label))]
        return code

    def encode_row(self, x: Any, new_names: NewNames) -> list[float]:
        if (row := self.plain_rows.read(x)) is not None:
            return row
        row = [math.nan] * self.width
        unplaced = {}
        for name, value in self._named(x).items():
            position = self.positions.get(name)
            if position is None:
                unplaced[name] = value
            elif position in self.categories:
                row[position] = self.categories[position].encode(value, new_names)
            else:
                row[position] = value if type(value) is float else self.number(name, value)
        if unplaced:
            for name, position in self.place(unplaced, new_names).items():
                row[position] = _number(name, unplaced[name])
        return row

    def number(self, name: str, value: object) -> float:
        """Text in a feature that has had no value is its first category."""
        if self.positions.get(name) in self.unsettled and not is_number(value):
            return 0.0 if tells_kind(value) else math.nan
        return _number(name, value)

    def has_spare_slot(self) -> bool:
        return len(self.positions) < self.width

    def place(self, unplaced: Mapping[str, Any], new_names: NewNames) -> dict[str, int]:
        """Give spare slots to the new features that have a value, in the order of their names."""
        present = sorted(name for name, value in unplaced.items() if canonical(value) is not None)
        short = (name for name in present if not is_too_long(name))
        placed = dict(zip(short, range(len(self.positions), self.width), strict=False))
        new_names += [(self.positions, name, position) for name, position in placed.items()]
        self.warn_ignored([name for name in present if name not in placed])
        return placed

    def warn_ignored(self, names: list[str]) -> None:
        if names and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"The model has no feature {names[0][:80]!r}, so it and any other new names are "
                "ignored. List it in the schema, or give the schema spare_features.",
                RilletWarning,
                stacklevel=6,
            )

    def _as_it_is_read(self, position: int) -> Feature:
        feature, is_unsettled = self.schema.features[position], position in self.unsettled
        if self.is_recoded(position):
            return Feature(feature.name, "nominal", is_unsettled=is_unsettled)
        return (
            Feature(feature.name, is_unsettled=is_unsettled)
            if is_unsettled or feature.is_unsettled
            else feature
        )

    def _named(self, x: Any) -> Mapping[str, Any]:
        row = as_row(x)
        if isinstance(row, Mapping):
            return row
        if len(row) != len(self.positions):
            raise StreamError(
                f"The row has {len(row)} values, but the model has {len(self.positions)} "
                "features. Give one value for each, with NaN where it is missing, or a dict."
            )
        return dict(zip(self.positions, row, strict=True))


def as_row(x: Any) -> Mapping[str, Any] | list[Any]:
    """One row as flat named values, or as values by position."""
    if type(x) is dict or isinstance(x, Mapping):
        return flatten(x)
    if isinstance(x, np.ndarray) and x.ndim == 1:
        return list(x) if x.dtype.kind in "mM" else x.tolist()
    if isinstance(x, list | tuple):
        return list(x)
    if hasattr(x, "to_dict") and getattr(x, "ndim", None) == 1:
        named = x.to_dict()
        return flatten(named) if any(isinstance(key, str) for key in named) else list(x)
    shape = f" of shape {x.shape}" if hasattr(x, "shape") else ""
    raise StreamError(
        f"A row must be a dict or a 1-D array, not {type(x).__name__}{shape}. "
        "For several rows, use the methods that end in _many."
    )


def _number(name: str, value: object) -> float:
    try:
        return to_number(value)
    except ValueError:
        raise StreamError(
            f"Feature {name!r} is numeric, but got {str(value)[:40]!r}. "
            "Give a number, or list the feature as nominal in a schema."
        ) from None
