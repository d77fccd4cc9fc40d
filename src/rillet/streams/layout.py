"""The role of each of a source's columns, by position, and the batches that this gives."""

from collections.abc import Sequence
from dataclasses import replace

from rillet.errors import StreamError
from rillet.formats import Purpose, ReadOptions, Source
from rillet.rows.batch import Batch, Positions, Targets
from rillet.rows.columns import Columns, Finder
from rillet.rows.encoder import encode_features, encode_weights
from rillet.rows.frames import check_names
from rillet.rows.kinds import holds_dates, holds_numbers, settle_notations
from rillet.rows.notation import PLAIN, Notation
from rillet.rows.table import Table
from rillet.schema import Feature, Schema, check_feature_limit
from rillet.text import some_of


class Layout:
    """What the user says outranks what a model has stored.

    Attributes
    ----------
    target, weight : int or None
        The target is None only where a model is served.
    features : dict
        In the order in which the learner gets them.
    schema : Schema
        For a new model.
    columns : Columns
        All this by name, for the user and for a model file.
    unknown : list of str
        Columns that are left out because the model which they serve has no room for them.
    target_is_certain : bool
        Whether the user, the source or a model vouches that the target is one for the task.
    """

    def __init__(self, source: Source, options: ReadOptions) -> None:
        sample, given, stored = source.sample, options.columns, options.stored
        self._options, self._names = options, sample.names
        check_names(sample.names)
        self._finder = finder = Finder(sample.names)
        self._kept = list(dict.fromkeys(finder.find(name, "--keep") for name in given.keep))
        self._ignored = {finder.find(name, "--ignore") for name in given.ignore}
        self._nominal = {finder.find(name, "--nominal") for name in given.nominal}
        self.weight = None if given.weight is None else finder.find(given.weight, "--weight")
        self._listed = self._listed_features()
        by_name = {feature.name: feature for feature in stored.features or ()}
        self._known = {p: by_name[name] for p, name in finder.present(by_name).items()}
        self._follow_stored()

        free = [p for p in range(len(sample.names)) if p not in self._ignored and p != self.weight]
        self.target = self._target(free)
        free = [position for position in free if position != self.target]
        self.features = self._fixed_features(sample, free)
        self.schema = Schema(
            self.features.values(),
            target=stored.target if self.target is None else sample.names[self.target],
            classes=given.classes or None,
            spare_features=given.spare_features,
        )

        others = [position for position in free if position not in self.features]
        room = (stored if options.serves_model else given).spare_features
        self.features |= {position: Feature(sample.names[position]) for position in others[:room]}
        self.unknown = [sample.names[p] for p in others[room:]] if options.serves_model else []
        self._ignored.update(() if options.serves_model else others[room:])

        stated = sample.declared.get(self.schema.target or "")
        self._classes = given.classes or stored.classes or (stated.categories if stated else ())
        self.target_is_certain = (
            options.serves_model
            or self.target in self._nominal
            or bool(given.classes)
            or (stated is not None and stated.kind != "numeric")
        )
        numeric = [position for position, each in self.features.items() if each.kind == "numeric"]
        self._notations = self._settled_notations(source, numeric)
        self.columns = self._by_name(sample, numeric).described(source.remarks)

    def targets(self, table: Table) -> Targets:
        if self.target is None or self._options.purpose is Purpose.PREDICT:
            return Targets.unknown(table.rows)
        column, task = table.columns[self.target], self._options.task
        return task.encode(column, from_text=table.from_text, classes=self._classes)

    def encode(self, table: Table, targets: Targets, positions: Positions) -> Batch:
        """Raises BadValues. A row without a target needs no weight."""
        late_columns = range(len(self._names), len(table.names))
        features = self.features | {p: Feature(table.names[p]) for p in late_columns}
        batch, weights = encode_features(table, features, self._notations), None
        if self.target is not None and (known := targets.known).any():
            self._options.task.check(table, targets, table.names[self.target])
            if (p := self.weight) is not None:
                notation = self._notations.get(p, PLAIN)
                weights = encode_weights(table, table.columns[p], table.names[p], notation, known)
        kept = [table.columns[position] for position in self._kept]
        return Batch(
            batch.features, batch.values, batch.categories, targets, weights, positions, kept
        )

    def _listed_features(self) -> dict[int, Feature]:
        listed: dict[int, Feature] = {}
        for feature in self._options.columns.features or ():
            other = listed.setdefault(self._finder.find(feature.name, "the schema"), feature)
            if other is not feature:
                raise StreamError(
                    f"the schema's {other.name!r} and {feature.name!r} match one column. Keep one."
                )
        return listed

    def _follow_stored(self) -> None:
        present, stored = self._finder.present, self._options.stored
        label = self._options.columns.target
        claimed = {self.weight, *self._listed, *self._nominal}
        claimed |= {self._finder.find(label, "--target")} if label else set()
        self._ignored |= present(stored.ignore).keys() - claimed
        if self.weight is None:
            self.weight = min(
                present([stored.weight]).keys() - claimed - self._ignored, default=None
            )
        # The label may be passed through too.
        self._ignored |= {*self._kept} - present([label or stored.target]).keys() - {self.weight}

    def _target(self, free: list[int]) -> int | None:
        name, usual = self._options.columns.target, self._options.stored.target
        if name is None and self._finder.present([usual]).keys() & {*free} - {*self._listed}:
            name = usual
        candidates = [p for p in free if p not in self._listed and p not in self._known]
        if name is None:
            if self._options.serves_model and (usual is not None or not candidates):
                return None
            if not candidates:
                raise StreamError("no column is left for the label. Name one with --target.")
            return candidates[-1]
        if (target := self._finder.find(name, "--target")) not in candidates:
            raise StreamError(
                f"column {name!r} is the label, so it cannot also be ignored, the weight or one "
                "of the schema's or the model's features. Give it one role."
            )
        return target

    def _fixed_features(self, sample: Table, free: list[int]) -> dict[int, Feature]:
        """The model's, or else the schema's, or else every free column."""
        known = self._known
        if self._options.serves_model:
            if not (features := {p: known[p] for p in free if p in known}):
                raise no_feature_in_common(sample.names, self._options.stored.feature_names)
            return features
        if self._options.columns.features is not None:
            numbers = {p for p, each in self._listed.items() if each.kind == "numeric"}
            nominal, usable = self._nominal & numbers, set(free)
            return {
                p: Feature(each.name, "nominal") if p in nominal else each
                for p, each in self._listed.items()
                if p in usable
            }
        check_feature_limit(len(free), "Leave some out, with --ignore or --schema.")
        nominal = self._nominal | {p for p, each in known.items() if each.kind != "numeric"}
        inferred = {p: _inferred(sample, p, is_nominal=p in nominal) for p in free}
        return {p: replace(each, name=known.get(p, each).name) for p, each in inferred.items()}

    def _settled_notations(self, source: Source, numeric: list[int]) -> dict[int, Notation]:
        names = {p: self._names[p] for p in (*numeric, self.weight) if p is not None}
        stated = {
            p: source.notations[name] for p, name in names.items() if name in source.notations
        }
        if not source.sample.from_text:
            return stated
        stored = self._options.stored.notations
        usual = {position: stored[name] for position, name in self._finder.present(stored).items()}
        unstated = [position for position in names if position not in stated]
        return stated | settle_notations(source.sample, unstated, usual, source.semicolons)

    def _by_name(self, sample: Table, numeric: list[int]) -> Columns:
        names, notations, header = sample.names, self._notations, self._options.header
        usual_order = (*(each.name for each in self.features.values()), self.schema.target)
        return Columns(
            target=self.schema.target,
            header=header,
            ignore=tuple(names[p] for p in sorted(self._ignored)),
            weight=None if self.weight is None else names[self.weight],
            keep=tuple(names[p] for p in self._kept),
            features=tuple(self.features.values()),
            dates=tuple(
                names[p] for p in numeric if holds_dates(sample.columns[p], notations.get(p))
            ),
            notations={names[p]: n.description for p, n in notations.items() if n.description},
            order=tuple(names) if header and tuple(names) != usual_order else (),
        )


def no_feature_in_common(columns: Sequence[str], features: Sequence[str]) -> StreamError:
    return StreamError(
        f"none of its columns ({some_of(columns)}) is one of the model's features "
        f"({some_of(features)}). Rename them, or give --no-header if it has no names."
    )


def _inferred(sample: Table, position: int, *, is_nominal: bool) -> Feature:
    name = sample.names[position]
    if (stated := sample.declared.get(name)) and not (is_nominal and stated.kind == "numeric"):
        return stated
    if is_nominal or not holds_numbers(sample.columns[position], from_text=sample.from_text):
        return Feature(name, "nominal")
    return Feature(name)
