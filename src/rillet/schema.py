"""What the columns of a stream are."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache
from numbers import Integral
from os import PathLike
from typing import Any, Literal, cast, get_args

import numpy as np

from rillet.errors import StreamError
from rillet.files import expanded, replace_file
from rillet.front_end import FrontEnd, front_end_dict, front_end_from
from rillet.limits import MAX_CLASSES, MAX_FEATURES, MAX_NAME_BYTES, NAMED_CATEGORIES
from rillet.rows.cells import canonical, kept_apart

Kind = Literal["numeric", "nominal", "hashed", "text", "date"]

_KINDS = get_args(Kind)
_KEYS = ("features", "target", "classes", "spare_features", "other_keys", "front_end")


@dataclass(frozen=True)
class Feature:
    """One input column.

    Attributes
    ----------
    name : str
    kind : {"numeric", "nominal", "hashed", "text", "date"}
        A hashed column is nominal, but keeps no names. Braid reads a text as words, and the other
        learners as one category. A date is seconds since 1970, and gives its hour and weekday too.
    categories : tuple
        The first categories of a nominal column. Others may follow.
    is_unsettled : bool
        Whether the kind is only a guess, for lack of values, and follows the first that come.
    """

    name: str
    kind: Kind = "numeric"
    categories: tuple[Hashable, ...] = ()
    is_unsettled: bool = field(default=False, compare=False, repr=False, kw_only=True)

    @property
    def holds_numbers(self) -> bool:
        """Whether it is numeric or a date."""
        return self.kind in ("numeric", "date")


@dataclass(frozen=True, init=False)
class Schema:
    """The features of a stream and, optionally, its closed list of classes.

    Parameters
    ----------
    features
        A list of names, a mapping from each name to its kind or its
        categories, or a count, which gives the names x0, x1 and so on.
        For raw samples, give a `FrontEnd`.
    nominal, hashed, text
        Names of features that have that kind.
    target
        The name of the label's column.
    classes
        If given, rows of any other class are counted and not learned.
    spare_features
        Room for this many numeric features whose names come later.
    other_keys
        Whether Braid learns a row's keys that are no features, as it does words. That is so if the
        features were taken from the first rows of dicts or JSON.
    front_end
        The `FrontEnd` whose features these are, if any.

    Examples
    --------
    >>> schema = Schema(["speed", "road"], nominal=["road"], classes=["ok", "late"])
    >>> schema.to_dict()["features"]
    {'speed': 'numeric', 'road': 'nominal'}
    """

    features: tuple[Feature, ...]
    target: str | None
    classes: tuple[Hashable, ...] | None
    spare_features: int
    other_keys: bool = field(repr=False, compare=False)
    front_end: FrontEnd | None = field(repr=False)

    def __init__(
        self,
        features: (
            int | Iterable[str | Feature] | Mapping[str, Kind | Iterable[Hashable]] | FrontEnd
        ),
        *,
        nominal: Iterable[str] = (),
        hashed: Iterable[str] = (),
        text: Iterable[str] = (),
        target: str | None = None,
        classes: Iterable[Hashable] | None = None,
        spare_features: int = 0,
        other_keys: bool = False,
        front_end: FrontEnd | None = None,
    ) -> None:
        if isinstance(features, FrontEnd):
            front_end = features
            features = front_end.feature_names
        columns = _with_kind(_with_kind(_features(features), nominal, "nominal"), hashed, "hashed")
        columns = _with_kind(columns, text, "text")
        if not isinstance(other_keys, bool):
            raise StreamError(f"other_keys={other_keys!r} must be true or false.")
        if not isinstance(spare_features, Integral | int) or spare_features < 0:
            raise StreamError(f"spare_features={spare_features!r} must be a count: 0 or more.")
        _check_count(len(columns) + spare_features)
        if front_end is not None and (spare_features or not _are_features_of(front_end, columns)):
            raise StreamError(
                "A front end fixes the features. Give it in their place, with no spare features."
            )
        names = Counter(feature.name for feature in columns)
        for name, count in names.items():
            if count > 1:
                raise StreamError(f"{count} features are named {name!r}. Rename all but one.")
        if target is not None and str(target) in names:
            raise StreamError(f"{target!r} is both the target and a feature. Leave it out of one.")
        if classes is not None:
            classes = _distinct(classes, "classes", MAX_CLASSES)
            if not classes:
                raise StreamError("classes is empty. List them, or leave it out to accept any.")
        object.__setattr__(self, "features", columns)
        object.__setattr__(self, "target", None if target is None else str(target))
        object.__setattr__(self, "classes", classes)
        object.__setattr__(self, "spare_features", int(spare_features))
        object.__setattr__(self, "other_keys", other_keys)
        object.__setattr__(self, "front_end", front_end)

    def to_dict(self) -> dict[str, Any]:
        """The schema as the plain values of its JSON file."""
        kinds = {each.name: list(each.categories) or each.kind for each in self.features}
        inputs = {"front_end": front_end_dict(self.front_end)} if self.front_end else {}
        return (inputs or {"features": kinds}) | {
            "target": self.target,
            "classes": None if self.classes is None else list(self.classes),
            "spare_features": self.spare_features,
            **({"other_keys": True} if self.other_keys else {}),
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Schema":
        """The inverse of `to_dict`. Only ``features``, or else ``front_end``, is required."""
        if not isinstance(fields, Mapping) or not {"features", "front_end"} & fields.keys():
            raise StreamError('A schema needs "features", such as {"features": {"a": "numeric"}}.')
        for key in fields:
            if key not in _KEYS:
                raise StreamError(f"A schema has no key {key!r}. Use {', '.join(_KEYS)}.")
        if "front_end" in fields:
            front_end = front_end_from(fields["front_end"])
            fields = {"features": front_end, **fields, "front_end": front_end}
        return cls(**fields)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Schema":
        """Read a schema from a JSON file."""
        try:
            return cls.from_dict(json.loads(expanded(path).read_bytes(), object_pairs_hook=_object))
        except OSError as error:
            raise StreamError(f"{path}: cannot read the schema: {error.strerror}.") from None
        except StreamError as error:
            raise StreamError(f"{path}: {error}") from None
        except (ValueError, RecursionError) as error:
            raise StreamError(f"{path}: the schema is not valid JSON: {error}.") from None

    def save(self, path: str | PathLike[str]) -> None:
        """Write the JSON file that `load` and ``--schema`` read."""
        text = json.dumps(self.to_dict(), indent=2, default=canonical)
        try:
            replace_file(expanded(path), [f"{text}\n".encode()])
        except OSError as error:
            raise StreamError(f"{path}: cannot write the schema: {error.strerror}.") from None


def positional_names(count: int) -> tuple[str, ...]:
    """The names of columns that have none."""
    return tuple(f"x{index}" for index in range(count))


def as_label(value: Hashable) -> Hashable:
    """The value as it is kept: NumPy's numbers and text become Python's."""
    # NumPy counts a duration among its numbers, and one in nanoseconds would lose its unit.
    if isinstance(value, np.number | np.str_ | np.bool_) and value.dtype.kind != "m":
        return value.item()
    return value


def is_too_long(text: str) -> bool:
    return len(text.encode(errors="surrogatepass")) > MAX_NAME_BYTES


def check_feature_limit(count: int, way_out: str = "Leave some out.") -> None:
    if count > MAX_FEATURES:
        raise StreamError(f"{count:,} features are over the limit of {MAX_FEATURES:,}. {way_out}")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise StreamError(f"{key!r} is given {count} times. Keep one.")
    return dict(pairs)


def _check_count(count: int) -> None:
    if count < 1:
        raise StreamError("There are no features. At least one is needed beside the label.")
    check_feature_limit(count)


def _features(given: Any) -> tuple[Feature, ...]:
    if isinstance(given, Integral):
        _check_count(int(given))
        given = positional_names(int(given))
    if isinstance(given, Mapping):
        given = [
            Feature(name, cast(Kind, kind)) if _is_scalar(kind) else Feature(name, "nominal", kind)
            for name, kind in given.items()
        ]
    if _is_scalar(given):
        raise StreamError(f"features={given!r} must be a list of names, a mapping or a count.")
    return tuple(_checked(each if isinstance(each, Feature) else Feature(each)) for each in given)


def _are_features_of(front_end: object, features: tuple[Feature, ...]) -> bool:
    names = front_end.feature_names if isinstance(front_end, FrontEnd) else ()
    return features == tuple(map(Feature, names))


def _checked(feature: Feature) -> Feature:
    if not isinstance(feature.name, str | Integral):
        raise StreamError(f"{feature.name!r} cannot name a feature. Give text.")
    name = str(feature.name)
    if is_too_long(name):
        raise StreamError(f"The name {name[:40]!r}... is over {MAX_NAME_BYTES} bytes. Shorten it.")
    if feature.kind not in _KINDS:
        raise StreamError(
            f"Feature {name!r} has the unknown kind {feature.kind!r}. "
            f"Use {', '.join(_KINDS)} or a list of categories."
        )
    categories = _distinct(feature.categories, f"categories of {name!r}", NAMED_CATEGORIES)
    if categories and feature.kind != "nominal":
        raise StreamError(f"Feature {name!r} is {feature.kind}, so it cannot list categories.")
    if categories:
        return Feature(name, feature.kind, categories, is_unsettled=feature.is_unsettled)
    return _shared(name, feature.kind, is_unsettled=feature.is_unsettled)


# Thousands of small models may have the same features.
_shared = lru_cache(maxsize=1024)(Feature)


def _with_kind(
    features: tuple[Feature, ...], names: Iterable[str], kind: Kind
) -> tuple[Feature, ...]:
    chosen = {names} if isinstance(names, str) else set(map(str, names))
    known = [feature.name for feature in features]
    if unknown := sorted(chosen.difference(known)):
        close = get_close_matches(unknown[0], known, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise StreamError(f"{kind} names {unknown[0]!r}, which is not a feature.{hint}")
    return tuple(
        _checked(replace(each, kind=kind, is_unsettled=False)) if each.name in chosen else each
        for each in features
    )


def listed(values: Iterable[Hashable], what: str) -> list[Hashable]:
    """Classes or categories, in an order that is the same in every run."""
    if _is_scalar(values):
        raise StreamError(f"The {what} must be a list, not {values!r}.")
    return sorted(values, key=str) if isinstance(values, set | frozenset) else list(values)


def _distinct(values: Iterable[Hashable], what: str, limit: int) -> tuple[Hashable, ...]:
    seen: dict[str, Hashable] = {}
    for value in kept_apart(listed(values, what)):
        text = canonical(value)
        if text is None or not isinstance(value, Hashable):
            raise StreamError(f"The {what} cannot include {value!r}. Remove it.")
        if text in seen:
            raise StreamError(f"The {what} repeat {seen[text]!r} as {value!r}. Keep one.")
        if is_too_long(text):
            raise StreamError(f"One of the {what} is over {MAX_NAME_BYTES} bytes. Shorten it.")
        if len(seen) == limit:
            raise StreamError(f"The {what} are over the limit of {limit:,}. List fewer.")
        seen[text] = as_label(value)
    return tuple(seen.values())


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)
