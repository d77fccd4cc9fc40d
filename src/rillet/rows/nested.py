"""Arrow's structs and lists of numbers as plain columns, named as `flatten` names a dict's."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rillet.errors import StreamError
from rillet.limits import MAX_COLUMNS

# The longest list at each path of names, in which None stands for the items of a list.
Lengths = dict[tuple[str | None, ...], int]


def has_lists(kind: Any) -> bool:
    return _is_spread(kind) or (pa.types.is_struct(kind) and any(has_lists(f.type) for f in kind))


def measure_lists(column: Any, path: tuple[str | None, ...], lengths: Lengths) -> None:
    if pa.types.is_struct(column.type):
        for field, inner in zip(column.type, column.flatten(), strict=True):
            measure_lists(inner, (*path, field.name), lengths)
    elif _is_spread(column.type):
        longest = pc.max(pc.list_value_length(column)).as_py() or 1
        lengths[path] = max(lengths.get(path, 1), longest)
        measure_lists(pc.list_flatten(column), (*path, None), lengths)


def spread_width(kind: Any, path: tuple[str | None, ...], lengths: Lengths) -> int:
    """How many plain columns one of this type becomes."""
    if pa.types.is_struct(kind):
        return sum(spread_width(field.type, (*path, field.name), lengths) for field in kind)
    if not _is_spread(kind):
        return 1
    width = lengths.get(path, 1) * spread_width(kind.value_type, (*path, None), lengths)
    if width > MAX_COLUMNS:
        raise StreamError(
            f"the lists in {path[0]!r} make {width:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Leave that column out of the data."
        )
    return width


def spread(table: Any, lengths: Lengths | None = None) -> Any:
    """``lengths`` are those of all the tables that must have the same columns."""
    if not any(pa.types.is_struct(f.type) or _is_spread(f.type) for f in table.schema):
        return table
    lengths, leaves = dict(lengths or {}), list[tuple[str, Any]]()
    for name, column in zip(table.column_names, table.columns, strict=True):
        measure_lists(column, (name,), lengths)
        spread_width(column.type, (name,), lengths)
        leaves += _leaves(name, column.combine_chunks(), (name,), lengths)
    return pa.table([column for _, column in leaves], [name for name, _ in leaves])


def _leaves(
    name: str, column: Any, path: tuple[str | None, ...], lengths: Lengths
) -> Iterator[tuple[str, Any]]:
    if pa.types.is_struct(column.type):
        for field, inner in zip(column.type, column.flatten(), strict=True):
            yield from _leaves(f"{name}.{field.name}", inner, (*path, field.name), lengths)
    elif _is_spread(column.type):
        counts = np.from_dlpack(pc.list_value_length(column).fill_null(0))
        starts, items = counts.cumsum() - counts, pc.list_flatten(column)
        for index in range(lengths[path]):
            inner = items.take(pa.array(starts + index, mask=counts <= index))
            yield from _leaves(f"{name}.{index}", inner, (*path, None), lengths)
    else:
        yield name, column


def _is_spread(kind: Any) -> bool:
    """A list of words is one category."""
    types = pa.types
    if not (types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)):
        return False
    item = kind.value_type
    return (
        types.is_primitive(item)
        or types.is_decimal(item)
        or types.is_struct(item)
        or _is_spread(item)
    )
