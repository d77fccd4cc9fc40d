"""The names that a model knows, and the numbers that stand for them in the core."""

import json
import math
import warnings
import zlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from enum import Enum, Flag, auto
from functools import lru_cache
from itertools import chain, product
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rillet._native.core import PlainRows, category_bucket, date_parts, known_code
from rillet.errors import RilletWarning, StreamError
from rillet.limits import CATEGORY_BUCKETS, MAX_CLASSES, MAX_NAME_BYTES, NAMED_CATEGORIES
from rillet.model.terms import terms_of_keys, utf8, words_of
from rillet.rows.batch import Batch
from rillet.rows.cells import canonical, flatten, is_number, tells_kind, to_number
from rillet.rows.kinds import feature_of_value
from rillet.rows.spellings import Spellings
from rillet.schema import Feature, Kind, Schema, as_label, check_feature_limit, is_too_long

# Dictionary entries that the core makes if, and only if, it learns the row.
NewNames = list[tuple[dict[Any, Any], Any, Any]]

# The code of a class that the model cannot take.
REFUSED_CLASS = MAX_CLASSES

DATE_PARTS: tuple[Literal["hour", "weekday"], ...] = ("hour", "weekday")

# Shared, since an empty set takes a fifth of the smallest model's image.
NOTHING: frozenset[Any] = frozenset()

_NAMES_TO_JUDGE = 64
# A row that differs from the features in more names is a sparse one.
_MOST_MISTYPED = 3


class CoreLabel(Enum):
    """The label of a row that has no class. It is given to the core as it is, and has no name."""

    UNKNOWN = 0xFFFF
    NORMAL = 0


class Reads(Flag):
    """What a learner takes beside numbers and whole codes."""

    NOTHING = 0
    TERMS = auto()
    CALENDAR = auto()


def keep_names(names: NewNames) -> None:
    for table, key, value in names:
        table[key] = value


class Categories:
    """The codes of one nominal feature: names in the order learned, then buckets."""

    def __init__(self, feature: Feature, reads: Reads) -> None:
        self.is_fine = Reads.TERMS in reads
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
        if len(spelling := utf8(text)) > MAX_NAME_BYTES or len(self.codes) >= self.named:
            return self.named + category_bucket(spelling, self.is_fine)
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
    inputs, width
        The positions that names may take, and all of the engine's. An hour and a weekday follow
        the former for each of ``dates``.
    texts, dates
        The positions of the features that are read as words, and of those that give an hour.
    takes_other_keys
        Whether keys that are no features give terms. A long category then does too, and a number
        only once no slot is spare.
    unsettled
        The positions of features whose kind may still change. An engine's kinds are fixed, so one
        that turns out nominal gives the engine its codes as numbers.
    """

    def __init__(self, schema: Schema, reads: Reads = Reads.NOTHING) -> None:
        self.schema, self.reads = schema, reads
        kinds = [feature.kind for feature in schema.features]
        self.texts = [j for j, kind in enumerate(kinds) if kind == "text" and Reads.TERMS in reads]
        self.dates = [
            j for j, kind in enumerate(kinds) if kind == "date" and Reads.CALENDAR in reads
        ]
        self.takes_other_keys = schema.other_keys and Reads.TERMS in reads
        self.inputs = len(schema.features) + schema.spare_features
        self.width = self.inputs + len(DATE_PARTS) * len(self.dates)
        check_feature_limit(self.width, "A date counts as three. Leave some out.")
        self.front_end_bytes = schema.front_end.nbytes if schema.front_end else 0
        self.positions = {feature.name: j for j, feature in enumerate(schema.features)}
        self.categories = {
            j: Categories(feature, reads)
            for j, feature in enumerate(schema.features)
            if not feature.holds_numbers and j not in self.texts
        }
        self.labels: dict[int, Hashable] = dict(enumerate(schema.classes or ()))
        self.label_codes = {str(canonical(label)): code for code, label in self.labels.items()}
        unsettled = frozenset(j for j, each in enumerate(schema.features) if each.is_unsettled)
        self.unsettled = unsettled or NOTHING
        self.schema_fingerprint = self.fingerprint()
        self.label_spellings = Spellings(schema.target or "y")
        self._has_warned = False
        self.settle({})

    def settle(self, kinds: Mapping[int, Feature]) -> None:
        """Read these features, which are numeric to the engine, as of these kinds."""
        for j, feature in kinds.items():
            if feature.holds_numbers:
                self.categories.pop(j, None)
            elif feature.kind == "text" and Reads.TERMS in self.reads:
                self.categories.pop(j, None)
                self.texts = sorted({*self.texts, j})
            else:
                self.categories.setdefault(
                    j, Categories(Feature(feature.name, "nominal"), self.reads)
                )
            self.unsettled = self.unsettled | {j} if feature.is_unsettled else self.unsettled - {j}
        self.categories = dict(sorted(self.categories.items()))
        self._features = tuple(map(self._as_it_is_read, range(len(self.schema.features))))
        # An empty table sends any value of such a feature the long way.
        codes = {j: dict[str, int]() for j in (*self.unsettled, *self.texts, *self.dates)}
        codes |= {j: each.codes for j, each in self.categories.items()}
        self.plain_rows = PlainRows(
            self.width, self.positions, codes, self.labels, self.label_codes, self.takes_other_keys
        )

    def settle_by_row(self, x: Any) -> bool:
        """True if the row has the first value of a feature."""
        empty = self.unsettled - self.categories.keys()
        row = self._named(x) if empty else {}
        values = {j: row.get(self._features[j].name) for j in empty}
        kinds = {
            j: feature_of_value(self._features[j].name, value)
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
        is_text = position in self.categories or position in self.texts
        return is_text and self.schema.features[position].kind == "numeric"

    def current_schema(self) -> Schema:
        if not any(map(self.is_recoded, (*self.categories, *self.texts))):
            return self.schema
        return replace(self.schema, features=self._features)

    def fingerprint(self) -> int:
        """A checksum of what each position and code stands for by now."""
        categories = [[j, each.named, list(each.codes)] for j, each in self.categories.items()]
        meanings = [self.width, list(self.positions), categories, list(self.label_codes)]
        if front_end := self.schema.front_end:
            meanings.append([front_end.window, front_end.hop, front_end.compact])
        if self.texts or self.dates:
            meanings += [self.texts, self.dates]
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

    def position_names(self) -> list[str]:
        """For each of the engine's. That of a spare slot is empty."""
        names = [*self.positions, *[""] * (self.inputs - len(self.positions))]
        return names + [f"{names[j]}.{part}" for j in self.dates for part in DATE_PARTS]

    def may_have_terms(self) -> bool:
        may_be_text = self.unsettled and Reads.TERMS in self.reads
        return bool(self.texts or self.takes_other_keys or may_be_text)

    def worded(self) -> list[int]:
        """The positions of the features that may give terms, in order."""
        return sorted({*self.texts, *(self.categories if self.takes_other_keys else ())})

    def words_at(self, position: int, value: object) -> list[float]:
        name = self.schema.features[position].name
        return words_of(name, value, is_category=position in self.categories)

    def metadata_bytes(self) -> int:
        tables = [self.positions, self.label_codes, *(c.codes for c in self.categories.values())]
        return sum(len(utf8(name)) for table in tables for name in table)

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
        unplaced, named = {}, self._named(x)
        for name, value in named.items():
            position = self.positions.get(name)
            if position is None:
                unplaced[name] = value
            elif position in self.categories:
                row[position] = self.categories[position].encode(value, new_names)
            elif position not in self.texts:
                row[position] = value if type(value) is float else self.number(name, value)
        if unplaced and self.has_spare_slot():
            texts = {
                k: v for k, v in unplaced.items() if self.takes_other_keys and not is_number(v)
            }
            numbers = {name: each for name, each in unplaced.items() if name not in texts}
            for name, position in self.place(numbers, new_names).items():
                row[position] = _number(name, numbers[name])
            unplaced = texts
        row[self.inputs :] = [part for j in self.dates for part in date_parts(row[j])]
        for j in self.worded():
            row += (words := self.words_at(j, named.get(self.schema.features[j].name)))
            if j not in self.categories:
                row[j] = len(words) or math.nan
        if self.takes_other_keys:
            if unplaced and len(self.positions) - len(named) + len(unplaced) <= _MOST_MISTYPED:
                self.warn_mistyped(unplaced, [name for name in self.positions if name not in named])
            return row + terms_of_keys(unplaced)
        self.warn_ignored([name for name in sorted(unplaced) if canonical(unplaced[name])])
        return row

    def number(self, name: str, value: object) -> float:
        """Text in a feature that has had no value is its first category."""
        if self.positions.get(name) in self.unsettled and not is_number(value):
            return 0.0 if tells_kind(value) else math.nan
        return _number(name, value)

    def has_spare_slot(self) -> bool:
        return len(self.positions) < self.inputs

    def place(self, unplaced: Mapping[str, Any], new_names: NewNames) -> dict[str, int]:
        """Give spare slots to the new features that have a value, in the order of their names."""
        present = sorted(name for name, value in unplaced.items() if canonical(value) is not None)
        short = (name for name in present if not is_too_long(name))
        placed = dict(zip(short, range(len(self.positions), self.inputs), strict=False))
        new_names += [(self.positions, name, position) for name, position in placed.items()]
        self.warn_ignored([name for name in present if name not in placed])
        return placed

    def warn_ignored(self, names: list[str]) -> None:
        if names and not (self._has_warned or self.takes_other_keys):
            self._has_warned = True
            warnings.warn(
                f"The model has no feature {names[0][:80]!r}, so it and any other new names are "
                "ignored. List it in the schema, or give the schema spare_features.",
                RilletWarning,
                stacklevel=6,
            )

    def warn_mistyped(self, keys: Mapping[str, Any], lacking: Sequence[str]) -> None:
        """For a row's keys that are no features, and the features that it is lacking."""
        if self._has_warned or max(len(keys), len(lacking)) > _MOST_MISTYPED:
            return
        for key, feature in product(keys, lacking):
            # Words and one-hot flags come and go under names that are much alike.
            if canonical(keys[key]) not in (None, "0", "1") and _is_typo(key, feature):
                self._has_warned = True
                warnings.warn(
                    f"The model has no feature {key[:80]!r}, and the row lacks {feature[:80]!r}. "
                    "If they are one, spell it as the model does.",
                    RilletWarning,
                    stacklevel=4,
                )
                return

    def _as_it_is_read(self, position: int) -> Feature:
        feature, is_unsettled = self.schema.features[position], position in self.unsettled
        if self.is_recoded(position):
            kind: Kind = "text" if position in self.texts else "nominal"
            return Feature(feature.name, kind, is_unsettled=is_unsettled)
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


@lru_cache(maxsize=256)
def _is_typo(key: str, feature: str) -> bool:
    """In another case or spacing, with two letters swapped, or with one more or fewer.

    >>> [_is_typo(key, "accel_x1") for key in ("Accel X1", "acecl_x1", "acel_x1", "accel_y1")]
    [True, True, True, False]
    """
    names = ("".join(filter(str.isalnum, each[:80].casefold())) for each in (key, feature))
    short, long = sorted(names, key=len)
    letters = [at for at in range(len(long)) if long[at : at + 2].isalpha()]
    swapped = (long[:at] + long[at : at + 2][::-1] + long[at + 2 :] for at in letters[1:])
    shortened = (long[:at] + long[at + 1 :] for at in letters)
    return short == long or (len(short) > 2 and short in chain(swapped, shortened))
