"""From a source's tables to batches, by its layout."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rillet.rows.batch import Batch
from rillet.rows.columns import Table, to_codes
from rillet.rows.encoder import check_label_lengths, encode_features, encode_weights
from rillet.rows.notation import PLAIN
from rillet.schema import Feature
from rillet.streams.layout import Layout

Labels = tuple[NDArray[np.int32], list[Hashable]]


def labels_in(table: Table, layout: Layout) -> Labels:
    """Each row's index into the classes, or -1 if it has no label."""
    if layout.target is None:
        return no_labels(table)
    stated = table.declared.get(table.names[layout.target])
    return to_codes(
        table.columns[layout.target],
        from_text=table.from_text,
        declared=layout.classes or (stated.categories if stated else ()),
    )


def no_labels(table: Table) -> Labels:
    return np.full(table.rows, -1, np.int32), []


def encode(table: Table, layout: Layout, labels: Labels) -> Batch:
    """A row without a label needs no weight, and gets 0. Raises BadValues."""
    late_columns = range(len(layout.names), len(table.names))
    features = layout.features | {p: Feature(table.names[p]) for p in late_columns}
    batch = encode_features(table, features, layout.notations)
    codes, classes = labels
    if not (labelled := codes >= 0).any():
        return batch
    assert layout.target is not None
    check_label_lengths(table, codes, classes, table.names[layout.target])
    weights = None
    if (position := layout.weight) is not None:
        notation = layout.notations.get(position, PLAIN)
        column, name = table.columns[position], table.names[position]
        weights = encode_weights(table, column, name, notation, wanted=labelled)
    elif not labelled.all():
        weights = labelled.astype(np.float64)
    # A label that is there anyway stands in, so that the learner meets no other.
    codes = np.where(labelled, codes, codes[labelled.argmax()])
    return replace(batch, labels=codes, classes=classes, weights=weights)
