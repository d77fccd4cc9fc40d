"""Which column is the label, which are features, and how each is read."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches

from rillet.errors import StreamError
from rillet.limits import MAX_FEATURES
from rillet.rows.columns import Table
from rillet.rows.kinds import holds_dates, holds_numbers, settle_notations
from rillet.rows.reading import ColumnReading
from rillet.rows.tables import check_names
from rillet.schema import Feature, Schema
from rillet.streams.description import describe_columns, some_of
from rillet.streams.source import ReadOptions, Source


class Layout:
    """The role of each of a source's columns, by position.

    Attributes
    ----------
    target, weight : int
        The weight is None if there is none.
    features : dict
        In the order in which the learner gets them.
    notations : dict
        How each numeric column writes its numbers.
    classes_are_certain : bool
        Whether the user or the source says that the target holds classes.
    reading : ColumnReading
        The same by name, for the user and for a model file.
    """

    def __init__(self, source: Source, options: ReadOptions) -> None:
        sample = source.sample
        names, given = sample.names, options.schema
        check_names(names)
        self._finder = finder = _Finder(names)

        ignored = {finder.find(name, "--ignore") for name in options.ignore}
        nominal = {finder.find(name, "--nominal") for name in options.nominal}
        self.weight = None if options.weight is None else finder.find(options.weight, "--weight")
        listed = self._listed_features(given)
        habits = options.habits
        by_name = {feature.name: feature for feature in habits.features}
        known = {p: by_name[name] for p, name in finder.present(by_name).items()}
        label = options.label_column
        claimed = {self.weight, *listed, *nominal, label and finder.find(label, "--target")}
        ignored |= finder.present(habits.ignore).keys() - claimed
        if self.weight is None:
            weights = finder.present([habits.weight]).keys() - claimed - ignored
            self.weight = min(weights, default=None)
        unused = [p for p in range(len(names)) if p not in ignored and p != self.weight]
        if label is None and finder.present([habits.target]).keys() & set(unused) - listed.keys():
            label = habits.target
        self.target = self._target(label, unused, listed | known)
        unused.remove(self.target)

        if given is None:
            nominal |= {position for position, each in known.items() if each.kind != "numeric"}
            self.features = {
                position: replace(each, name=known.get(position, each).name)
                for position, each in _inferred_features(sample, unused, nominal).items()
            }
            spare = []
        else:
            available = set(unused)
            self.features = {
                position: Feature(each.name, "nominal")
                if position in nominal and each.kind == "numeric"
                else each
                for position, each in listed.items()
                if position in available
            }
            spare = [position for position in unused if position not in listed]
            ignored.update(spare[given.spare_features :])
            del spare[given.spare_features :]
        self.schema = Schema(
            self.features.values(),
            target=names[self.target],
            classes=given.classes if given else None,
            spare_features=given.spare_features if given else 0,
        )
        self.features |= {position: Feature(names[position]) for position in spare}

        stated = sample.declared.get(names[self.target])
        self.classes_are_certain = (
            self.target in nominal
            or self.schema.classes is not None
            or (stated is not None and stated.kind != "numeric")
        )
        self._settle_numbers(source, sorted(ignored), options.header)

    def _listed_features(self, schema: Schema | None) -> dict[int, Feature]:
        listed: dict[int, Feature] = {}
        for feature in schema.features if schema else ():
            other = listed.setdefault(self._finder.find(feature.name, "the schema"), feature)
            if other is not feature:
                raise StreamError(
                    f"the schema's {other.name!r} and {feature.name!r} match one column. Keep one."
                )
        return listed

    def _target(self, name: str | None, unused: list[int], listed: dict[int, Feature]) -> int:
        if name is None:
            candidates = [position for position in unused if position not in listed]
            if not candidates:
                raise StreamError("no column is left for the label. Name one with --target.")
            return candidates[-1]
        target = self._finder.find(name, "--target")
        if target not in unused or target in listed:
            raise StreamError(
                f"column {name!r} is the label, so it cannot also be ignored, the weight or one "
                "of the schema's or the model's features. Give it one role."
            )
        return target

    def _settle_numbers(self, source: Source, ignored: list[int], header: bool) -> None:
        sample, names = source.sample, source.sample.names
        numeric = [position for position, each in self.features.items() if each.kind == "numeric"]
        unstated = [p for p in (*numeric, self.weight) if p is not None]
        self.notations = {
            p: source.notations[names[p]] for p in unstated if names[p] in source.notations
        }
        if sample.from_text:
            unstated = [position for position in unstated if position not in self.notations]
            self.notations |= settle_notations(sample, unstated, semicolons=source.semicolons)
        dates = [names[p] for p in numeric if holds_dates(sample.columns[p], self.notations.get(p))]
        spellings = {names[p]: n.description for p, n in self.notations.items() if n.description}
        weight = None if self.weight is None else names[self.weight]
        left_out = [names[position] for position in ignored]
        description = describe_columns(
            list(self.features.values()),
            label=names[self.target],
            dates=dates,
            weight=weight,
            ignored=left_out,
            remarks=[*source.remarks, *sorted(set(spellings.values()))],
        )
        self.reading = ColumnReading(description, header, weight, left_out, dates, spellings)


class _Finder:
    """Finds a column by its name, or else by the name in another case or spacing."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._exact = {name: position for position, name in enumerate(names)}
        self._loose: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self._loose.setdefault(_loosely(name), []).append(position)

    def present(self, names: Iterable[str | None]) -> dict[int, str]:
        """Those that name a column, by its position. An exact name outranks a loose one."""
        found: dict[int, str] = {}
        for name in names:
            if name in self._exact:
                found[self._exact[name]] = name
            elif name is not None and len(matches := self._loose.get(_loosely(name), [])) == 1:
                found.setdefault(matches[0], name)
        return found

    def find(self, name: str, named_by: str) -> int:
        if found := self.present([name]):
            return min(found)
        close = [
            repr(self._names[position])
            for key in get_close_matches(_loosely(name), self._loose)
            for position in self._loose[key]
        ]
        hint = (
            f"Did you mean {' or '.join(close)}?"
            if close
            else f"Choose from {some_of(self._names, 12)}."
        )
        raise StreamError(f"there is no column {name!r}, which {named_by} names. {hint}")


def _inferred_features(
    sample: Table, positions: list[int], nominal: set[int]
) -> dict[int, Feature]:
    if len(positions) > MAX_FEATURES:
        raise StreamError(
            f"{len(positions):,} features are over the limit of {MAX_FEATURES:,}. "
            "Leave some out, with --ignore or --schema."
        )
    features = {}
    for position in positions:
        name = sample.names[position]
        stated = sample.declared.get(name)
        if stated and (stated.kind != "numeric" or position not in nominal):
            features[position] = stated
        elif position not in nominal and holds_numbers(
            sample.columns[position], from_text=sample.from_text
        ):
            features[position] = Feature(name)
        else:
            features[position] = Feature(name, "nominal")
    return features


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()
