"""The roles of a stream's columns, by name."""

import os
import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Self

from rillet import checks
from rillet.errors import OptionError, StreamError
from rillet.front_end import FrontEnd, checked_window
from rillet.schema import Feature, Schema, positional_names
from rillet.text import counted, some_of

LABEL_SOURCES = ("file", "folder")


@dataclass(frozen=True, kw_only=True)
class Columns:
    """What a user asks for, what a reader then finds, and what a model stores of that.

    Attributes
    ----------
    header
        False if the first row is data.
    keep
        Columns to pass through, which are then no features.
    id
        The column by which a later label finds its row. It passes through, before ``keep``.
    holdout_by, time, label_time
        Columns that say which rows are learned, and when. The first and last are among ``ignore``.
    recording
        The column within whose values each window lies. It is among ``ignore``.
    label_from
        "file" or "folder", if the label is that one's name.
    window, hop
        As asked for.
    front_end
        That of a schema or a model, or the one that was made for the window.
    features
        Those of a schema or a model; None where any free column is one. With a window, they are
        its channels.
    classes
        A schema's closed list, or those that a model has met.
    categories
        Those that a model has met beyond its schema's, by the feature's name.
    spare_features
        How many new names may still become features.
    other_keys
        As in `Schema`.
    dates, notations, order, remarks, description
        As found by reading. ``notations`` describes each unusual way of writing numbers or dates.
        ``order`` has the header's names, unless they are just the features and then the label.
    """

    target: str | None = None
    header: bool = True
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    weight: str | None = None
    keep: tuple[str, ...] = ()
    id: str | None = None
    holdout_by: str | None = None
    time: str | None = None
    label_time: str | None = None
    recording: str | None = None
    label_from: str | None = None
    window: int | None = None
    hop: int | None = None
    front_end: FrontEnd | None = None
    features: tuple[Feature, ...] | None = None
    classes: tuple[Hashable, ...] = ()
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)
    spare_features: int = 0
    other_keys: bool = False
    dates: tuple[str, ...] = ()
    notations: Mapping[str, str] = field(default_factory=dict)
    order: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    description: str = ""

    @classmethod
    def given(
        cls,
        *,
        target: object = None,
        header: bool = True,
        ignore: Iterable[str] | None = (),
        nominal: Iterable[str] | None = (),
        text: Iterable[str] | None = (),
        weight: object = None,
        keep: Iterable[str] | None = (),
        id: object = None,
        schema: object = None,
        holdout_by: object = None,
        time: object = None,
        label_time: object = None,
        recording: object = None,
        label_from: object = None,
        window: int | None = None,
        hop: int | None = None,
    ) -> Self:
        """From the options of `open_stream`, a command or a study file."""
        if isinstance(schema, str | os.PathLike):
            schema = Schema.load(schema)
        if not isinstance(schema, Schema | None):
            raise OptionError(f"schema={schema!r} must be a Schema or the path of a JSON file.")
        if (time is None) != (label_time is None):
            raise OptionError(
                "--time and --label-time go together. The first names the column that says when a "
                "row comes, and the second the one that says when its label does."
            )
        if label_from is not None:
            label_from = checks.choice("label_from", str(label_from).lower(), LABEL_SOURCES)
            if target is not None:
                raise OptionError("--target and --label-from both say what the label is. Give one.")
        elif target is None and schema:
            target = schema.target
        front_end = schema.front_end if schema else None
        _check_window(window, hop, front_end)
        no_features = [
            str(name) for name in (holdout_by, label_time, recording) if name is not None
        ]
        return cls(
            target=_name(target),
            header=header,
            ignore=(*_names(ignore), *no_features),
            nominal=_names(nominal),
            text=_names(text),
            weight=_name(weight),
            id=_name(id),
            keep=_names(keep),
            holdout_by=_name(holdout_by),
            time=_name(time),
            label_time=_name(label_time),
            recording=_name(recording),
            label_from=_name(label_from),
            window=front_end.window if front_end else window,
            hop=front_end.hop if front_end else hop,
            front_end=front_end,
            features=inputs_of(schema) if schema else None,
            classes=schema.classes or () if schema else (),
            spare_features=schema.spare_features if schema else 0,
            other_keys=bool(schema and schema.other_keys),
        )

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features or ())

    @property
    def scheduling(self) -> dict[str, str]:
        """The columns that say which rows are learned and when, by the option that names each."""
        named = {
            "--holdout-by": self.holdout_by,
            "--time": self.time,
            "--label-time": self.label_time,
        }
        return {flag: name for flag, name in named.items() if name is not None}

    @property
    def named(self) -> list[str]:
        """All the columns that have a role."""
        roles = self.target, self.weight, self.id, self.time
        lists = *self.feature_names, *self.ignore, *self.keep, *self.nominal, *self.text
        return [name for name in (*lists, *roles) if name is not None]

    @property
    def width(self) -> int:
        """How many columns the stream had."""
        others = len(self.ignore) + (self.weight is not None) + 1
        return len(self.order) or len(self.feature_names) + others

    def label_name(self, features: Sequence[str], own_name: object = None) -> str:
        """A column name for labels that come apart from their features."""
        wanted = own_name if isinstance(own_name, str) else "label"
        return unused_name(wanted, features) if self.target is None else self.target

    def names_for_features(self, count: int) -> tuple[str, ...]:
        """For features that come by position."""
        if self.features is None:
            return positional_names(count)
        if count != len(self.features):
            raise StreamError(
                f"the rows have {count} features, but the schema has {len(self.features)}. "
                "Columns without names are matched by position, so list each one."
            )
        return self.feature_names

    def names_for_columns(self, count: int) -> tuple[str, ...]:
        """For columns that come by position, with the label among them."""
        names, numbered = self.feature_names, positional_names(count)
        if len(names) != count - 1 or set(names) <= set(numbered):
            return numbered
        label = self.label_name(names)
        position = numbered.index(label) if label in numbered else count - 1
        return (*names[:position], label, *names[position:])

    def names_as_before(self, count: int) -> tuple[str, ...] | None:
        """For the columns that were read, now without a header, and perhaps without the label."""
        features, whole = self.feature_names, set(self.order)
        needed = whole.difference(self.ignore, [self.weight])
        for chosen in (whole, whole - {self.target}, needed, needed - {self.target}):
            if len(chosen) == count:
                return tuple(name for name in self.order if name in chosen)
        numbered = positional_names(self.width)
        if not {*features, *self.ignore} <= set(numbered):
            names = (*features, self.label_name(features))
            return names[:count] if count - len(features) in (0, 1) else None
        if count == self.width - 1 and self.target in numbered:
            return tuple(name for name in numbered if name != self.target)
        is_foreign = count == len(features) + 1 and self.target not in (None, *numbered)
        return (*features, str(self.target)) if is_foreign else None

    def described(self, remarks: Sequence[str] = (), spares: int = 0) -> Self:
        """With the line for the user, which stays short however many columns there are.

        The last so many features are ``spares``, which the schema does not count.
        """
        own, kinds = len(self.feature_names) - spares, []
        features, extra = (self.features or ())[:own], self.feature_names[own:]
        dates = [name for name in self.dates if name not in extra]
        if numbers := sum(each.holds_numbers for each in features) - len(dates):
            kinds.append(f"{numbers:,} numeric")
        if dates:
            kinds.append(f"{counted(len(dates), 'date')} ({some_of(dates)})")
        for kind in ("nominal", "hashed", "text"):
            if names := [each.name for each in features if each.kind == kind]:
                kinds.append(f"{len(names):,} {kind} ({some_of(names)})")

        parts = [f"{counted(len(features), 'feature')}: {', '.join(kinds)}"]
        if extra:
            parts.append(f"{counted(spares, 'spare feature')} in use ({some_of(extra)})")
        if front_end := self.front_end:
            parts = [
                f"{counted(len(front_end.feature_names), 'feature')} of "
                f"{counted(len(front_end.channels), 'channel')} ({some_of(front_end.channels, 6)})"
                f", in windows of {front_end.window} samples with a hop of {front_end.hop}"
            ]
        label = f"the {self.label_from}'s name" if self.label_from else self.target
        parts.append(f"label: {some_of([label or 'none'])}")
        if self.recording is not None:
            parts.append(f"recording: {some_of([self.recording])}")
        if self.weight is not None:
            parts.append(f"weight: {some_of([self.weight])}")
        if self.id is not None:
            parts.append(f"ID: {some_of([self.id])}")
        if ignored := [name for name in self.ignore if name not in (self.recording, self.id)]:
            parts.append(f"ignored: {some_of(ignored)}")
        if oddities := [*remarks, *sorted(set(self.notations.values()))]:
            parts.append(f"read with {', '.join(oddities)}")
        return replace(self, remarks=tuple(remarks), description="; ".join(parts))


class Finder:
    """Finds a column by its name, or else by the name in another case or spacing."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names: list[str] = []
        self._exact: dict[str, int] = {}
        self._loose: dict[str, list[int]] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        self._exact[name] = len(self.names)
        self._loose.setdefault(_loosely(name), []).append(len(self.names))
        self.names.append(name)

    def present(self, names: Iterable[str | None]) -> dict[int, str]:
        """Those that name a column, by its position. An exact name outranks a loose one."""
        found: dict[int, str] = {}
        for name in names:
            if name in self._exact:
                found[self._exact[name]] = name
            elif name is not None and len(matches := self._loose.get(_loosely(name), [])) == 1:
                found.setdefault(matches[0], name)
        return found

    def find_all(self, names: Iterable[str], named_by: str) -> list[int]:
        """The name of a list or an object stands for all the columns that it has become."""
        found: list[int] = []
        for name in names:
            inner = [] if self.present([name]) else self.inside(name)
            found += inner or [self.find(name, named_by)]
        return list(dict.fromkeys(found))

    def inside(self, name: str) -> list[int]:
        start = f"{_loosely(name)}."
        return sorted(p for key, each in self._loose.items() if key.startswith(start) for p in each)

    def find(self, name: str, named_by: str) -> int:
        if found := self.present([name]):
            return min(found)
        close = [
            repr(self.names[position])
            for key in get_close_matches(_loosely(name), self._loose)
            for position in self._loose[key]
        ]
        hint = (
            f"Did you mean {' or '.join(close)}?"
            if close
            else f"Choose from {some_of(self.names, 12)}."
        )
        raise StreamError(f"there is no column {name!r}, which {named_by} names. {hint}")


def inputs_of(schema: Schema) -> tuple[Feature, ...]:
    """The columns that a stream must supply: the features, or else the front end's channels."""
    return tuple(map(Feature, schema.front_end.channels)) if schema.front_end else schema.features


def _check_window(window: int | None, hop: int | None, own: FrontEnd | None) -> None:
    if own and (window not in (None, own.window) or hop not in (None, own.hop)):
        raise OptionError(
            f"The schema has a window of {own.window} and a hop of {own.hop}. Leave out --window "
            "and --hop."
        )
    if window is not None:
        checked_window(window, hop)


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def _name(given: object) -> str | None:
    return None if given is None else str(given)


def _names(given: Iterable[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, () if given is None else given))
