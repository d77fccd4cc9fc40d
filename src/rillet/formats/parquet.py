"""Parquet files."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rillet.errors import StreamError
from rillet.formats import ReadOptions
from rillet.formats.compression import DAMAGE, damaged
from rillet.formats.file_source import FileSource, Pieces
from rillet.formats.header import check_width
from rillet.limits import MAX_ROW_CHARACTERS
from rillet.rows.frames import to_table
from rillet.rows.nested import Lengths, has_lists, measure_lists, spread, spread_width
from rillet.rows.table import Table, count_from, rows_per_table
from rillet.schema import Feature

_BUFFER_BYTES = 1 << 20
_BYTES_PER_TABLE = 1 << 25


class ParquetSource(FileSource):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path = path
        with self._opened() as file:
            metadata, schema = file.metadata, file.schema_arrow
            check_width(metadata.num_columns, "the file")
            self._rows_per_table = _rows_per_table(file)
            self._columns = _data_columns(schema)
            self._lengths = _list_lengths(file, self._rows_per_table)
            width = sum(spread_width(f.type, (f.name,), self._lengths) for f in schema)
            check_width(width, "the file")
            self._rows_per_table = min(self._rows_per_table, rows_per_table(width))
        self._categorical = {name: Feature(name, "nominal") for name in _categorical(schema)}
        self._texts = self._readable_as_codes([f.name for f in schema if _is_text(f.type)])
        self._start(self._read(), options, guessed_header=False)

    def _read(self) -> Pieces:
        # Text is unpacked a little at a time, since one long value may stand in every row.
        with self._opened(read_dictionary=self._texts) as file:
            passed, total = 0, file.metadata.num_rows
            for whole in file.iter_batches(self._rows_per_table, use_threads=False):
                whole.validate(full=True)  # The reader checks neither text nor codes.
                for batch in _parts(whole.select(self._columns)):
                    table = self._table(batch, passed + 1)
                    passed += batch.num_rows
                    self._share_read = passed / max(total, passed, 1)
                    if table.rows:
                        yield table

    def _table(self, batch: Any, first_row: int) -> Table:
        columns = [each.dictionary_decode() if _has_coded_text(each) else each for each in batch]
        plain = spread(pa.table(columns, batch.schema.names), self._lengths)
        table = to_table(plain.rename_columns([name.strip() for name in plain.column_names]))
        table = replace(
            table, place=count_from(first_row), declared=self._categorical, from_text=True
        )
        if not all(column.null_count for column in columns):
            return table
        filled = reduce(pc.or_, (column.is_valid() for column in columns))
        return table.take(pc.indices_nonzero(filled).to_numpy().astype(np.intp))

    def _readable_as_codes(self, names: list[str]) -> list[str]:
        """PyArrow can do that with every encoding of text but the two delta ones."""
        with suppress(StreamError), self._opened(read_dictionary=names) as file:
            next(file.iter_batches(1, columns=names, use_threads=False), None)
            return names
        if not (half := len(names) // 2):
            return []
        return self._readable_as_codes(names[:half]) + self._readable_as_codes(names[half:])

    @contextmanager
    def _opened(self, **options: Any) -> Iterator[Any]:
        try:
            file = pq.ParquetFile(
                self._path, buffer_size=_BUFFER_BYTES, pre_buffer=False, **options
            )
            with closing(file):
                yield file
        except DAMAGE as error:
            raise StreamError(damaged(error)) from None


def _rows_per_table(file: Any) -> int:
    metadata, widest = file.metadata, 1
    lists = {at: each.path for at, each in enumerate(file.schema) if each.max_repetition_level}
    if lists:
        # PyArrow aborts the process when asked about a damaged column, but raises on reading it.
        file.scan_contents(list(lists.values()))
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        values = group.num_rows * (metadata.num_columns - len(lists))
        values += sum(group.column(at).num_values for at in lists)
        widest = max(widest, max(group.total_byte_size, 8 * values) // max(group.num_rows, 1))
    if widest > MAX_ROW_CHARACTERS:
        raise StreamError(
            f"its rows unpack to {widest:,} bytes each, over the limit of {MAX_ROW_CHARACTERS:,}. "
            "Save it without its largest columns."
        )
    return min(rows_per_table(metadata.num_columns), _BYTES_PER_TABLE // widest)


def _list_lengths(file: Any, rows_at_once: int) -> Lengths:
    lengths: Lengths = {}
    if names := [field.name for field in file.schema_arrow if has_lists(field.type)]:
        for batch in file.iter_batches(rows_at_once, columns=names, use_threads=False):
            batch.validate(full=True)
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                measure_lists(column, (name,), lengths)
    return lengths


def _data_columns(schema: Any) -> list[int]:
    """pandas writes its index last, where the label is looked for. A nameless one is no data."""
    index = _pandas_notes(schema, "index_columns", str)
    named = [at for at, name in enumerate(schema.names) if not name.startswith("__index_level_")]
    if not named:
        raise StreamError("there are no columns. Give a feature and a label.")
    return sorted(named, key=lambda at: schema.names[at] not in index)


def _categorical(schema: Any) -> list[str]:
    """Only pandas' own notes say so of a column of numbers."""
    noted = _pandas_notes(schema, "columns", dict)
    in_pandas = {
        str(each.get("field_name")) for each in noted if each.get("pandas_type") == "categorical"
    }
    return [f.name.strip() for f in schema if pa.types.is_dictionary(f.type) or f.name in in_pandas]


def _pandas_notes(schema: Any, key: str, kind: type) -> list[Any]:
    """They are only hints, so any that pandas would not have written are passed over."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return [each for each in schema.pandas_metadata[key] if isinstance(each, kind)]
    return []


def _parts(batch: Any) -> Iterator[Any]:
    lengths = (pc.binary_length(each.dictionary) for each in batch if _has_coded_text(each))
    longest_row = sum(pc.max(each).as_py() or 0 for each in lengths)
    step = max(1, _BYTES_PER_TABLE // max(longest_row, 1))
    return (batch.slice(start, step) for start in range(0, batch.num_rows, step))


def _is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _has_coded_text(column: Any) -> bool:
    return pa.types.is_dictionary(column.type) and _is_text(column.type.value_type)
