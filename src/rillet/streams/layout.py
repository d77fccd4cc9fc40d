"""Which column is the label, which are features, and how each is read."""

from collections.abc import Sequence
from dataclasses import replace

from rillet.errors import StreamError
from rillet.limits import MAX_FEATURES
from rillet.rows.columns import Table
from rillet.rows.kinds import holds_dates, holds_numbers, settle_notations
from rillet.rows.reading import ColumnReading
from rillet.rows.tables import check_names
from rillet.schema import Feature, Schema
from rillet.streams.description import describe_columns, some_of
from rillet.streams.finding import Finder
from rillet.streams.source import ReadOptions, Source


class Layout:
    """The role of each of a source's columns, by position.

    Attributes
    ----------
    names : tuple of str
        Of all columns.
    target, weight : int or None
        The target is None only where the options let it be absent.
    kept : list of int
        The columns to pass through.
    features : dict
        In the order in which the learner gets them.
    notations : dict
        How each numeric column writes its numbers.
    classes : tuple
        Labels that are known to be classes, even if they look like a missing value.
    classes_are_certain : bool
        Whether the user or the source says that the target holds classes.
    unknown : list of str
        Columns that are left out because the model which they serve has no room for them.
    reading : ColumnReading
        The same by name, for the user and for a model file.
    """

    def __init__(self, source: Source, options: ReadOptions) -> None:
        sample = source.sample
        names, given = sample.names, options.schema
        check_names(names)
        self.names = names
        self.unknown: list[str] = []
        self._finder = finder = Finder(names)

        self.kept = list(dict.fromkeys(finder.find(name, "--keep") for name in options.keep))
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
        # The label may be passed through too.
        ignored |= {*self.kept} - finder.present([label or habits.target]).keys() - {self.weight}
        unused = [p for p in range(len(names)) if p not in ignored and p != self.weight]
        if label is None and finder.present([habits.target]).keys() & set(unused) - listed.keys():
            label = habits.target
        taken = listed | known
        has_no_label = label is None and (habits.target is not None or taken.keys() >= {*unused})
        self.target = None
        if not (options.serves_model and has_no_label):
            self.target = self._target(label, unused, taken)
            unused.remove(self.target)
        target = habits.target if self.target is None else names[self.target]

        if options.serves_model:
            self.features = {position: known[position] for position in unused if position in known}
            if not self.features:
                raise no_feature_in_common(names, list(by_name))
            spare = [position for position in unused if position not in known]
            self.unknown = [names[position] for position in spare[habits.spare_features :]]
            del spare[habits.spare_features :]
        elif given is None:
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
            target=target,
            classes=given.classes if given else None,
            spare_features=given.spare_features if given else 0,
        )
        self.features |= {position: Feature(names[position]) for position in spare}

        stated = sample.declared.get(target or "")
        self.classes = self.schema.classes or habits.classes
        self.classes_are_certain = (
            self.target in nominal
            or self.schema.classes is not None
            or (stated is not None and stated.kind != "numeric")
        )
        self._settle_numbers(source, sorted(ignored), options)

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

    def _settle_numbers(self, source: Source, ignored: list[int], options: ReadOptions) -> None:
        sample, names = source.sample, source.sample.names
        numeric = [position for position, each in self.features.items() if each.kind == "numeric"]
        unstated = [p for p in (*numeric, self.weight) if p is not None]
        self.notations = {
            p: source.notations[names[p]] for p in unstated if names[p] in source.notations
        }
        if sample.from_text:
            unstated = [position for position in unstated if position not in self.notations]
            habits = options.habits.notations
            usual = {p: habits[name] for p, name in self._finder.present(habits).items()}
            self.notations |= settle_notations(sample, unstated, usual, source.semicolons)
        dates = [names[p] for p in numeric if holds_dates(sample.columns[p], self.notations.get(p))]
        spellings = {names[p]: n.description for p, n in self.notations.items() if n.description}
        weight = None if self.weight is None else names[self.weight]
        left_out = [names[position] for position in ignored]
        description = describe_columns(
            list(self.features.values()),
            label=self.schema.target or "none",
            dates=dates,
            weight=weight,
            ignored=left_out,
            remarks=[*source.remarks, *sorted(set(spellings.values()))],
        )
        self.reading = ColumnReading(
            description, options.header, weight, left_out, dates, spellings
        )


def no_feature_in_common(columns: Sequence[str], features: Sequence[str]) -> StreamError:
    return StreamError(
        f"none of its columns ({some_of(columns)}) is one of the model's features "
        f"({some_of(features)}). Rename them, or give --no-header if it has no names."
    )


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
