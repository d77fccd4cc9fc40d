"""The one encoder, from raw columns of any source to a learner's numbers."""

import reprlib
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from rillet.errors import StreamError
from rillet.limits import MAX_NAME_BYTES
from rillet.rows.batch import Batch
from rillet.rows.columns import Column, NotANumberError, Table, to_codes, to_numbers
from rillet.rows.notation import PLAIN, Notation
from rillet.schema import Feature


def encode_features(
    table: Table, features: Mapping[int, Feature], notations: Mapping[int, Notation]
) -> Batch:
    """Unlabelled rows from the table's columns at the given positions."""
    by_feature = np.empty((len(features), table.rows))
    categories = {}
    mistakes = []
    for index, (position, feature) in enumerate(features.items()):
        column = table.columns[position]
        if feature.kind == "numeric":
            try:
                by_feature[index] = to_numbers(column, notations.get(position, PLAIN))
            except NotANumberError as error:
                mistakes.append((error.row, index, feature.name, error))
        else:
            codes, categories[index] = to_codes(
                column, from_text=table.from_text, declared=feature.categories
            )
            by_feature[index] = np.where(codes < 0, np.nan, codes)
    if mistakes:
        row, _, name, first = min(mistakes)
        way_out = "pass the column to --nominal" if table.from_text else "declare it nominal"
        cause = first.ambiguity or (
            f"{reprlib.repr(first.value)} is text in a numeric column. Correct the value or, if "
            f"the column holds categories, {way_out}."
        )
        raise StreamError(f"{table.place(row)}, column {name!r}: {cause}")
    return Batch(tuple(features.values()), np.ascontiguousarray(by_feature.T), categories)


def encode_weights(
    table: Table, column: Column, name: str, notation: Notation = PLAIN
) -> NDArray[np.float64]:
    """The weights of the table's rows, checked."""
    try:
        weights = np.ascontiguousarray(to_numbers(column, notation), dtype=np.float64)
    except NotANumberError as error:
        if error.ambiguity:
            place = table.place(error.row)
            raise StreamError(f"{place}, column {name!r}: {error.ambiguity}") from None
        row, shown = error.row, reprlib.repr(error.value)
    else:
        valid = np.isfinite(weights) & (weights >= 0)
        if valid.all():
            return weights
        row = int(np.argmin(valid))
        shown = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
    raise StreamError(
        f"{table.place(row)}, column {name!r}: the weight is {shown}. "
        "Give each row a finite weight of 0 or more."
    )


def check_label_lengths(
    table: Table, labels: NDArray[np.int32], classes: Sequence[Hashable], name: str
) -> None:
    """Refuse a label that is too long to keep."""
    for code, label in enumerate(classes):
        if isinstance(label, str) and len(label.encode(errors="surrogatepass")) > MAX_NAME_BYTES:
            raise StreamError(
                f"{table.place(int(np.argmax(labels == code)))}, column {name!r}: the label "
                f"{reprlib.repr(label)} is over {MAX_NAME_BYTES:,} bytes. Use shorter labels."
            )
