"""From a source's tables to batches, by the roles of their columns."""

from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

import numpy as np

from rillet.formats import Purpose
from rillet.rows.batch import Batch, Positions, Targets
from rillet.rows.encoder import BadValues, encode_features, encode_times, encode_weights
from rillet.rows.hashing import Hashes, row_hashes
from rillet.rows.kinds import holds_numbers, holds_text, settle_notations, telling_values
from rillet.rows.notation import PLAIN
from rillet.rows.spellings import Spellings
from rillet.rows.table import Column, Table, object_column, to_codes
from rillet.schema import Feature, Kind
from rillet.streams.layout import Layout

_VALUES_TO_SETTLE = 16


class Encoding:
    """A column that was empty in the layout's sample takes its kind there once it has values."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self._options, stored = layout, layout.options, layout.options.stored
        self._late = {p: list[object]() for p, each in layout.features.items() if each.is_unsettled}
        self._label_spellings = Spellings(str(layout.schema.target), stored.classes, is_label=True)
        self._spellings = {
            p: Spellings(each.name)
            for p, each in layout.features.items()
            if each.kind in ("nominal", "hashed")
        }
        self._withheld = self._withheld_objects()

    @cached_property
    def plain_numbers(self) -> frozenset[str]:
        """The columns of which only the numbers count, and not how they are spelled."""
        layout = self.layout
        in_other_roles = {*layout.kept, *layout.scheduling.values(), layout.recording, *self._late}
        return frozenset(
            layout.names[p]
            for p, each in layout.features.items()
            if each.kind == "numeric"
            and layout.notations.get(p, PLAIN) is PLAIN
            and p not in in_other_roles
        )

    def targets(self, table: Table) -> Targets:
        layout, task, purpose = self.layout, self._options.task, self._options.purpose
        if layout.target is None or (purpose is Purpose.PREDICT and layout.id is None):
            return Targets.unknown(table.rows, numeric=task.has_numeric_target)
        return task.encode(
            table.columns[layout.target],
            from_text=table.from_text,
            classes=layout.classes,
            spellings=self._label_spellings,
            notation=layout.notations.get(layout.target, PLAIN),
        )

    def hashes(self, table: Table) -> Hashes:
        """Of the columns that the model was made with, so that a new one changes nothing."""
        layout = self.layout
        table = table.widened(layout.names)
        features = {p: each.name for p, each in self._features_of(table).items()}
        return row_hashes(
            table,
            self.targets(table),
            features,
            {p: layout.names[p].casefold() for p in layout.hashed_others},
            layout.notations,
        )

    def settle(self, table: Table) -> None:
        """Let the columns that were empty take their kinds from the values of these rows."""
        layout = self.layout
        for position, values in list(self._late.items()):
            most, feature = _VALUES_TO_SETTLE - len(values), layout.features[position]
            if not (
                more := telling_values(table.columns[position], most, from_text=table.from_text)
            ):
                continue
            values += more
            column = object_column(values)
            # One number does not outweigh the text of earlier runs.
            is_numeric = holds_numbers(column, from_text=table.from_text) and (
                feature.kind == "numeric" or len(values) > 2
            )
            kind: Kind = "numeric" if is_numeric else "text" if holds_text(column) else "nominal"
            is_open = kind == "nominal" and len(values) < _VALUES_TO_SETTLE
            layout.features[position] = Feature(feature.name, kind, is_unsettled=is_open)
            if is_numeric and table.from_text:
                alone = Table((feature.name,), [column], len(values))
                if (found := settle_notations(alone, [0], {}, layout.semicolons)[0]) is not PLAIN:
                    layout.notations[position] = found
            if not is_open:
                del self._late[position]

    def encode(self, table: Table, targets: Targets, positions: Positions) -> Batch:
        """Raises BadValues. A row that is not learned needs no weight."""
        layout = self.layout
        features, learned = self._features_of(table), self._options.stored.categories
        batch = encode_features(table, features, layout.notations, learned, self._spellings)
        weights, known, task = None, targets.known, self._options.task
        if layout.target is not None and known.any():
            task.check(table, targets, table.names[layout.target])
        taught = known | (not task.needs_labels)
        learns = self._options.purpose in (Purpose.SCORE, Purpose.LEARN)
        if (p := layout.weight) is not None and learns and (taught.any() or layout.id is not None):
            column, notation = table.columns[p], layout.notations.get(p, PLAIN)
            if layout.id is not None:  # Either a row or its label may have the weight.
                taught = to_codes(column, from_text=table.from_text)[0] >= 0
            weights = encode_weights(table, column, table.names[p], notation, taught)
            weights[~taught] = 0 if layout.id is None else np.nan
        kept = [table.kept(position) for position in layout.kept]
        groups = None
        if (p := layout.scheduling.get("--holdout-by")) is not None:
            groups = Targets(*to_codes(table.columns[p], from_text=table.from_text))
        times = encode_times(table, layout.time_notations, known) if layout.time_notations else None
        recordings = self._recordings(table, groups) if self._options.is_windowed else ()
        parts = batch.features, batch.values, batch.categories, targets, weights
        return Batch(*parts, positions, kept, groups, times, recordings, self._other_keys(table))

    def fault_of(self, table: Table) -> str | None:
        """Why the first of these rows that cannot be encoded cannot, if there is one."""
        try:
            self.encode(table, self.targets(table), range(table.rows))
        except BadValues as error:
            return str(error)
        return None

    def _withheld_objects(self) -> tuple[str, ...]:
        """How the keys begin that lie inside a column or an object that is no feature."""
        layout = self.layout
        others = (name for p, name in enumerate(layout.names) if p not in layout.features)
        return tuple(_starts(others) - _starts(each.name for each in layout.features.values()))

    def _other_keys(self, table: Table) -> Column | None:
        if table.other_keys is None or not self._withheld:
            return table.other_keys
        return object_column(
            [
                keys and {key: keys[key] for key in keys if not key.startswith(self._withheld)}
                for keys in table.other_keys
            ]
        )

    def _features_of(self, table: Table) -> dict[int, Feature]:
        late_columns = range(len(self.layout.names), len(table.names))
        return self.layout.features | {p: Feature(table.names[p]) for p in late_columns}

    def _recordings(self, table: Table, groups: Targets | None) -> list[Targets]:
        """A window that spanned two groups would give away some of the held-out one."""
        found = [] if groups is None else [groups]
        if self.layout.recording is not None:
            column = table.columns[self.layout.recording]
            found.append(Targets(*to_codes(column, from_text=table.from_text)))
        if table.file:
            found.append(Targets(np.zeros(table.rows, np.int32), [str(table.file)]))
        return found


def _starts(names: Iterable[str]) -> set[str]:
    """
    >>> sorted(_starts(["a.b"]))
    ['a.', 'a.b.']
    """
    return {start for name in names for start in accumulate(f"{part}." for part in name.split("."))}
