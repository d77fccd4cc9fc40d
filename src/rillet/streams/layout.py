"""The role of each of a source's columns, by position."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from itertools import islice, takewhile

from rillet.errors import StreamError, WrongColumns
from rillet.formats import ReadOptions, Source
from rillet.front_end import FrontEnd
from rillet.limits import MAX_CHANNELS, SAMPLE_ROWS
from rillet.rows.columns import Columns, Finder
from rillet.rows.frames import check_names
from rillet.rows.hidden_numbers import check_values
from rillet.rows.kinds import (
    holds_dates,
    holds_text,
    inferred_feature,
    settle_notations,
    telling_values,
)
from rillet.rows.notation import PLAIN, YES_AND_NO, Notation
from rillet.rows.table import Table, object_column, to_codes, to_numbers
from rillet.schema import Feature, Kind, Schema, check_feature_limit
from rillet.streams.channels import (
    are_16_bit,
    has_time_word,
    is_named_as_time,
    is_time,
    is_time_in_words,
)
from rillet.text import some_of

# As pandas names an index that it has read from a file.
_UNNAMED = re.compile(r"Unnamed: \d+(?:\.\d+)?$")
_FEWEST_IDS = 8
_MOST_ROWS_OF_AN_ID = 4


class Layout:
    """What the user says outranks what a model has stored.

    Attributes
    ----------
    names : tuple of str
        Those of the sample's columns.
    target, weight, id : int or None
        The target is None only where a model is served, or the task needs no labels.
    features : dict
        In the order in which the learner gets them.
    kept : list of int
        The columns that pass through, the ID first.
    scheduling : dict
        By the option that names each.
    notations : dict
        How the numeric columns are written, by position.
    schema : Schema
        For a new model.
    columns : Columns
        All this by name, for the user and for a model file.
    unknown : list of str
        Columns that are left out because the model which they serve has no room for them.
    front_end : FrontEnd or None
        If the rows are samples. The features are then its channels.
    inferred : list of int
        The columns whose kind or notation was taken from the sample.
    unnamed_times : list of str
        Columns that are no channels, though only their values say that they are times.
    doubt_of_label : str or None
        A sentence, if a column that is only said to be kept was taken for the label.
    target_is_certain : bool
        Whether the user or the source vouches that the target is one for the task.
    """

    def __init__(self, source: Source, sample: Table, options: ReadOptions) -> None:
        """A column of the sample may have more values than the others."""
        given, stored = options.columns, options.stored
        self.options, self.names, self.semicolons = options, sample.names, source.semicolons
        self.inferred: list[int] = []
        self.unnamed_times: list[str] = []
        check_names(sample.names)
        self._finder = finder = Finder(sample.names)
        self.id = min(finder.present([stored.id]), default=None)
        if given.id is not None:
            self.id = finder.find(given.id, "--id")
        ids = [] if self.id is None else [self.id]
        self.kept = [*dict.fromkeys([*ids, *finder.find_all(given.keep, "--keep")])]
        self.scheduling = {flag: finder.find(n, flag) for flag, n in given.scheduling.items()}
        self.recording = min(finder.present([stored.recording]), default=None)
        if given.recording is not None:
            self.recording = finder.find(given.recording, "--recording")
        self._added = set(finder.present(sample.added))
        self._ignored = {*finder.find_all(given.ignore, "--ignore"), *self._added}
        self._nominal = set(finder.find_all(given.nominal, "--nominal"))
        self._text = set(finder.find_all(given.text, "--text"))
        if both := self._text & self._nominal:
            raise StreamError(
                f"--text and --nominal both name {sample.names[min(both)]!r}. Give one."
            )
        self.weight = None if given.weight is None else finder.find(given.weight, "--weight")
        self._listed = self._listed_features()
        by_name = {feature.name: feature for feature in stored.features or ()}
        self._known = {p: by_name[name] for p, name in finder.present(by_name).items()}
        self._row_numbers = self._index_columns(source)
        self._follow_stored(sample)

        free = [p for p in range(len(sample.names)) if p not in self._ignored and p != self.weight]
        self.target = self._target(free, source.label)
        free = [position for position in free if position != self.target]
        if self.target is not None and self.target in (*self._text, self.id):
            raise StreamError(
                f"{'--id' if self.target == self.id else '--text'} names "
                f"{sample.names[self.target]!r}, which is the label. Name the label with --target."
            )
        if self._row_numbers and not free and not given.spare_features:
            raise StreamError(
                "its first column has no name, so it is left out as an index, and that leaves no "
                "feature. Name it, or add one."
            )
        self.doubt_of_label = None
        if self.target in self.kept and given.target is None and stored.features is None:
            self.doubt_of_label = (
                f"The label is {sample.names[self.target]!r}, the last column, although --keep "
                "names it too. To confirm or change that, give --target."
            )
        groups = self.scheduling.get("--holdout-by", 0)
        if self.target is not None and given.target is None and groups > self.target:
            self.doubt_of_label = (
                f"The label is {sample.names[self.target]!r}, since --holdout-by takes "
                f"{sample.names[groups]!r}. To confirm or change that, give --target."
            )
        self.features = self._fixed_features(sample, free)
        self.front_end = self._find_channels(source, sample) if options.is_windowed else None
        self.schema = Schema(
            self.features.values() or stored.features or (),
            target=(stored.target or given.target)
            if self.target is None
            else sample.names[self.target],
            classes=given.classes or None,
            spare_features=given.spare_features,
            other_keys=source.has_other_keys,
        )

        others = [position for position in free if position not in self.features]
        room = (stored if options.serves_model else given).spare_features
        self.features |= (spares := {p: Feature(sample.names[p]) for p in others[:room]})
        self.unknown = [sample.names[p] for p in others[room:]] if options.serves_model else []
        if options.is_windowed:
            self.unknown = [name for name in self.unknown if not is_named_as_time(name)]
        self._ignored.update(() if options.serves_model else others[room:])

        stated = sample.declared.get(self.schema.target or "")
        self.classes = (*(stated.categories if stated else ()), *stored.classes, *given.classes)
        self.target_is_certain = not options.task.has_numeric_target and (
            self.schema.target in stored.nominal
            or self.target in self._nominal
            or bool(given.classes)
            or (stated is not None and not stated.holds_numbers)
        )
        numeric = [position for position, each in self.features.items() if each.holds_numbers]
        self.notations = self._settled_notations(source, sample, numeric + self._numeric_target())
        if self.target is not None and options.task.has_numeric_target and not options.serves_model:
            self._check_numeric_target(sample, self.target)
            self.inferred += self._numeric_target()
        # Apart from the features', since a row's hash must not depend on these options.
        times = [p for flag, p in self.scheduling.items() if flag != "--holdout-by"]
        found = self._settled_notations(source, sample, times) if times else {}
        self.time_notations = [(p, found.get(p, PLAIN)) for p in times]
        self.columns = self._by_name(sample, numeric).described(source.remarks, len(spares))
        if self.target is None and not options.task.needs_labels:  # Only a test may have it.
            unlabelled = replace(self.columns, target=None).described(source.remarks, len(spares))
            self.columns = replace(unlabelled, target=self.columns.target)

    @property
    def joins_labels(self) -> bool:
        """Whether it has IDs and labels, and so needs no features of its own."""
        return self.id is not None and self.target is not None and self.options.task.needs_labels

    @property
    def unsettled(self) -> set[str]:
        """The features that had no value to tell their kind when this was made."""
        return {each.name for each in self.schema.features if each.is_unsettled}

    @cached_property
    def hashed_others(self) -> set[int]:
        """Beside the features and the label, the columns that tell one row from another."""
        stored = self.options.stored
        others = self._finder.present(stored.ignore).keys() if stored.features else self._ignored
        weights = [] if self.weight is None else [self.weight]
        return {*others, *weights} - self._row_numbers - self._added

    def _numeric_target(self) -> list[int]:
        """Its position, if it is written as the features are. A file's name is not."""
        is_written = self.options.task.has_numeric_target and not self.options.label_from
        return [self.target] if is_written and self.target is not None else []

    def _check_numeric_target(self, sample: Table, position: int) -> None:
        name, notation = self.names[position], self.notations.get(position, PLAIN)
        if position in self._nominal or self.options.columns.classes:
            given = "--nominal" if position in self._nominal else "the schema"
            raise WrongColumns(
                f"{given} says that column {name!r} holds classes, but regression predicts a "
                "number. Leave that out, or give --task classification."
            )
        values = telling_values(sample.columns[position], SAMPLE_ROWS, from_text=sample.from_text)
        _, unread = to_numbers(object_column(values), PLAIN if notation is YES_AND_NO else notation)
        # One word may be a slip, and is refused with its row.
        if 1 < len(values) == sum(not each.ambiguity for each in unread.values()):
            raise WrongColumns(
                f"column {name!r} holds text ({some_of([*dict.fromkeys(map(str, values))])}), but "
                "regression predicts a number. If these are classes, give --task classification. "
                "Otherwise write bare numbers, or choose the label with --target."
            )

    def _find_channels(self, source: Source, sample: Table) -> FrontEnd | None:
        """Leave only those among the features. None if there is none yet."""
        given, stored = self.options.columns, self.options.stored
        if fixed := stored.front_end or given.front_end:
            if source.sample_rate and fixed.sample_rate not in (None, source.sample_rate):
                raise StreamError(
                    f"it has {source.sample_rate} samples a second, but the model is for "
                    f"{fixed.sample_rate}. Resample it."
                )
            return fixed
        numeric = [p for p, each in self.features.items() if each.holds_numbers]
        found = self._settled_notations(source, sample, numeric)
        cells = {p: (sample.columns[p], found.get(p, PLAIN)) for p in numeric}
        if given.features is None and not source.sample_rate:
            times = [
                p for p in numeric if is_time(self.names[p], *cells[p], is_first=p == numeric[0])
            ]
            # If there is nothing else, the last may be a channel that starts as a ramp, or at rest.
            last = [p for p in times[-1:] if not has_time_word(self.names[p])]
            numeric = [p for p in numeric if p not in times] or last
            self.unnamed_times = [
                self.names[p]
                for p in times
                if p not in numeric
                and not (is_named_as_time(self.names[p]) or holds_dates(*cells[p]))
                and self.options.header
            ]
        if not numeric:
            return None
        self.features = {p: Feature(self.features[p].name) for p in numeric}
        if len(numeric) > MAX_CHANNELS:
            raise StreamError(
                f"{len(numeric):,} numeric columns are over the limit of {MAX_CHANNELS} channels. "
                "Leave some out with --ignore or, if each row is a whole window, drop --window."
            )
        assert given.window is not None
        return FrontEnd(
            [each.name for each in self.features.values()],
            given.window,
            given.hop,
            compact=source.is_16_bit or are_16_bit([cells[p] for p in numeric]),
            sample_rate=source.sample_rate,
        )

    def _index_columns(self, source: Source) -> set[int]:
        """pandas and R write an index without a name, and row numbers can give the label away."""
        names = takewhile(lambda name: name in source.nameless or _UNNAMED.match(name), self.names)
        return set(range(len(list(names)))) - {*self._known, *self._listed}

    def _listed_features(self) -> dict[int, Feature]:
        listed: dict[int, Feature] = {}
        for feature in self.options.columns.features or ():
            other = listed.setdefault(self._finder.find(feature.name, "the schema"), feature)
            if other is not feature:
                raise StreamError(
                    f"the schema's {other.name!r} and {feature.name!r} match one column. Keep one."
                )
        return listed

    def _follow_stored(self, sample: Table) -> None:
        present, stored = self._finder.present, self.options.stored
        label = self.options.columns.target
        claimed = {self.weight, *self._listed, *self._nominal, *self._text}
        claimed |= present([label]).keys()
        self._ignored |= present(stored.ignore).keys() - claimed
        self._ignored |= (
            self._row_numbers - claimed - present([stored.target, stored.weight]).keys()
        )
        if self.weight is None:
            self.weight = min(
                present([stored.weight]).keys() - claimed - self._ignored, default=None
            )
        # The label may be passed through too.
        labels = set(present([label or stored.target]))
        if label is None and stored.features is None and self.options.task.needs_labels:
            taken = {*self._ignored, *self._listed, self.weight, self.id}
            free = (p for p in reversed(range(len(self.names))) if p not in taken)
            labels = set(islice((p for p in free if not self._is_kept_id(sample, p)), 1))
        self._ignored |= {*self.kept} - labels - {self.weight}

    def _is_kept_id(self, sample: Table, position: int) -> bool:
        column = sample.columns[position]
        least = max(_FEWEST_IDS, len(column) / _MOST_ROWS_OF_AN_ID)
        return position in self.kept and len(to_codes(column)[1]) >= least

    def _target(self, free: list[int], given_apart: str | None) -> int | None:
        name, usual = self.options.columns.target, self.options.stored.target
        if name is None and self._finder.present([usual]).keys() & {*free} - {*self._listed}:
            name = usual
        candidates = [p for p in free if p not in self._listed and p not in self._known]
        if name is None and not self.options.task.needs_labels:
            return min(self._finder.present([given_apart]).keys() & {*candidates}, default=None)
        if name is None:
            if self.options.serves_model and (usual is not None or not candidates):
                return None
            if not candidates:
                raise StreamError("no column is left for the label. Name one with --target.")
            stem, _, index = self.names[candidates[-1]].rpartition(".")
            if index.isdigit() and index != "0" and f"{stem}.0" in self.names:
                raise StreamError(
                    f"the last column, {stem!r}, is a list, so it cannot be the label. Name the "
                    "label with --target."
                )
            return candidates[-1]
        if self.id is not None and not (
            self._finder.present([name]) or get_close_matches(name, self.names, cutoff=0.8)
        ):
            return None  # The labels may come in another file.
        if (target := self._finder.find(name, "--target")) not in candidates:
            raise StreamError(
                f"column {name!r} is the label, so it cannot also be ignored, the weight or one "
                "of the schema's or the model's features. Give it one role."
            )
        return target

    def _fixed_features(self, sample: Table, free: list[int]) -> dict[int, Feature]:
        """The model's, or else the schema's, or else every free column."""
        known = self._known
        if self.options.serves_model:
            features = {p: known[p] for p in free if p in known}
            if not (features or self.joins_labels):
                raise no_feature_in_common(sample.names, self.options.stored.feature_names)
            return features
        if self.options.columns.features is not None:
            numbers = {p for p, each in self._listed.items() if each.holds_numbers}
            kinds: dict[int, Kind] = dict.fromkeys(self._nominal & numbers, "nominal")
            kinds, usable = kinds | dict.fromkeys(self._text, "text"), set(free)
            return {
                p: Feature(each.name, kinds[p]) if p in kinds else each
                for p, each in self._listed.items()
                if p in usable
            }
        check_feature_limit(len(free), "Leave some out, with --ignore or --schema.")
        text = self._text | {p for p, each in known.items() if each.kind == "text"}
        nominal = self._nominal | text | {p for p, each in known.items() if not each.holds_numbers}
        if self.options.is_windowed:  # However a time is spelled, it is no channel.
            nominal |= {p for p in free if is_time_in_words(sample.names[p], sample.columns[p])}
        self.inferred = [
            p for p in free if p not in nominal and sample.names[p] not in sample.declared
        ]
        inferred = {p: _inferred(sample, p, is_nominal=p in nominal) for p in free}
        inferred |= {p: Feature(sample.names[p], "text") for p in text if p in inferred}
        return {p: replace(each, name=known.get(p, each).name) for p, each in inferred.items()}

    def _settled_notations(
        self, source: Source, sample: Table, numeric: list[int]
    ) -> dict[int, Notation]:
        names = {p: self.names[p] for p in (*numeric, self.weight) if p is not None}
        stated = {
            p: source.notations[name] for p, name in names.items() if name in source.notations
        }
        if not sample.from_text:
            return stated
        stored = self.options.stored.notations
        usual = {position: stored[name] for position, name in self._finder.present(stored).items()}
        unstated = [position for position in names if position not in stated]
        return stated | settle_notations(sample, unstated, usual, source.semicolons)

    def _by_name(self, sample: Table, numeric: list[int]) -> Columns:
        names, notations, header = sample.names, self.notations, self.options.header
        usual_order = (*(each.name for each in self.features.values()), self.schema.target)
        scheduling = {flag: names[p] for flag, p in self.scheduling.items()}
        own = tuple(name for name in names if name not in sample.added)
        is_named = self.recording is not None and self.recording not in self._added
        return Columns(
            target=self.schema.target,
            header=header,
            ignore=tuple(names[p] for p in sorted(self._ignored - self._added)),
            weight=None if self.weight is None else names[self.weight],
            nominal=(str(self.schema.target),) if self.target_is_certain else (),
            keep=tuple(names[p] for p in self.kept),
            id=None if self.id is None else names[self.id],
            holdout_by=scheduling.get("--holdout-by"),
            time=scheduling.get("--time"),
            label_time=scheduling.get("--label-time"),
            recording=names[self.recording or 0] if is_named else None,
            label_from=self.options.label_from,
            front_end=self.front_end,
            features=tuple(self.features.values()),
            dates=tuple(
                names[p] for p in numeric if holds_dates(sample.columns[p], notations.get(p))
            ),
            notations={names[p]: n.description for p, n in notations.items() if n.description},
            order=own if header and own != usual_order else (),
        )


def no_feature_in_common(columns: Sequence[str], features: Sequence[str]) -> StreamError:
    return StreamError(
        f"none of its columns ({some_of(columns)}) is one of the model's features "
        f"({some_of(features)}). Rename them, or give --no-header if it has no names."
    )


def _inferred(sample: Table, position: int, *, is_nominal: bool) -> Feature:
    name = sample.names[position]
    if (stated := sample.declared.get(name)) and not (is_nominal and stated.holds_numbers):
        is_string = sample.from_text and stated == Feature(name, "nominal") and not is_nominal
        return (
            Feature(name, "text") if is_string and holds_text(sample.columns[position]) else stated
        )
    if is_nominal:
        return Feature(name, "nominal")
    feature = inferred_feature(name, sample.columns[position], from_text=sample.from_text)
    check_values(feature, sample.columns[position])
    return feature
