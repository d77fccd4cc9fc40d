"""Streams as the library gives them out."""

import os
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Self

from rillet.formats import Purpose, ReadOptions
from rillet.rows.columns import Columns
from rillet.schema import Schema
from rillet.streams.opening import open_reader, open_test
from rillet.streams.reader import Reader
from rillet.tasks.classification import CLASSIFICATION
from rillet.tasks.registry import task_named


class Stream:
    """Labelled rows in order.

    Iterating gives ``(x, y)`` pairs, where ``x`` is a dict that has None for a
    missing value. Each iteration starts again, unless the source is a pipe or
    an iterator.

    Attributes
    ----------
    name : str
        The file's, or the built-in stream's.
    schema : Schema
        The feature columns and how each is read.
    drifts : tuple of Drift
        The ``row`` and ``width`` of each known drift in a built-in stream.
    rows : int or None
        How many rows there will be, where that is known in advance.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.name, self.schema = reader.name, reader.schema
        self.drifts, self.rows = reader.drifts, reader.rows

    @property
    def unlabelled_rows(self) -> int:
        """Rows skipped so far because they have no label."""
        return self._reader.tally.unlabelled_rows

    def describe(self) -> str:
        """One line of plain text on how the columns are read."""
        return self._reader.columns.description

    def __iter__(self) -> Iterator[tuple[dict[str, Any], Hashable]]:
        for batch in self._reader.batches():
            missing = dict.fromkeys(feature.name for feature in batch.features)
            for x, y in zip(batch.dicts(), batch.targets.tolist(), strict=True):
                yield x if len(x) == len(missing) and batch.other_keys is None else missing | x, y

    def close(self) -> None:
        """Let go of an open pipe. A file is open only while it is being iterated."""
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Stream {self.name}: {self.describe()}>"


def open_stream(
    source: Any,
    *,
    task: str = "classification",
    target: str | None = None,
    header: bool = True,
    ignore: Iterable[str] = (),
    nominal: Iterable[str] = (),
    text: Iterable[str] = (),
    weight: str | None = None,
    schema: Schema | str | os.PathLike[str] | None = None,
    max_rows: int | None = None,
    seed: int = 1,
    holdout_by: str | None = None,
    time: str | None = None,
    label_time: str | None = None,
    window: int | None = None,
    hop: int | None = None,
    recording: str | None = None,
    label_from: str | None = None,
) -> Stream:
    """Open labelled rows, to be read in constant memory.

    Parameters
    ----------
    source
        The path of a CSV, JSON Lines, ARFF, Parquet, Excel or WAV file, or of a
        folder of them; ``"-"`` for standard input; ``"mqtt://HOST/TOPIC"``; a name
        from ``rillet streams list``; a data frame; an ``(X, y)`` pair; an iterable
        of ``(x, y)`` pairs or of dicts; or a `Stream`.
    task : {"classification", "regression", "anomaly"}
        For regression the labels are floats. For anomalies every row is given, with
        None for a label that it lacks, and an iterable may hold bare rows.
    target
        The label's column. The default is the last one, or for anomalies none.
    header
        Whether a CSV file names its columns. If not, they are x0, x1 and so on.
    ignore
        Columns to leave out.
    nominal
        Columns that hold categories, even if they look like numbers.
    text
        Columns to read as words, even if they do not look like free text.
    weight
        The column of row weights.
    schema
        A `Schema`, or its JSON file. It chooses the features and their kinds.
    max_rows
        Stop after this many labelled rows.
    seed
        Seeds a generated stream.
    holdout_by, time, label_time
        For `evaluate`, which describes them. Iterating gives every row in order.
    window, hop
        Read the source's rows as samples of a signal. The stream's rows are then the
        features of each window whose samples share a label, as `FrontEnd` gives them.
        For regression, a window has the latest target among its samples.
        Build a model with ``schema=stream.schema``, or train it with `evaluate`, so
        that the front end is part of it.
    recording
        A column of which no window spans two values. Nor does one span two files.
    label_from : {"file", "folder"}
        The label is each file's name up to its first dot, or its folder's name.

    Raises
    ------
    StreamError
        For input that cannot be read: here if the start shows it, or else on
        reaching the row.

    Examples
    --------
    >>> stream = open_stream([({"speed": 3, "road": "wet"}, "late")])
    >>> stream.describe()
    '2 features: 1 numeric, 1 nominal (road); label: label'
    >>> list(stream)
    [({'speed': 3.0, 'road': 'wet'}, 'late')]
    """
    columns = Columns.given(
        target=target,
        header=header,
        ignore=ignore,
        nominal=nominal,
        text=text,
        weight=weight,
        schema=schema,
        holdout_by=holdout_by,
        time=time,
        label_time=label_time,
        window=window,
        hop=hop,
        recording=recording,
        label_from=label_from,
    )
    reader = reader_of(source, ReadOptions(columns, max_rows=max_rows, task=task_named(task)), seed)
    return source if isinstance(source, Stream) and reader is reader_of(source) else Stream(reader)


def reader_of(source: Any, options: ReadOptions | None = None, seed: int = 1) -> Reader:
    """For anything that `open_stream` takes."""
    if isinstance(source, Stream):
        stream, source = source, source._reader  # noqa: SLF001
        source.name, source.drifts = stream.name, stream.drifts  # Its user may have set them.
    options = options or ReadOptions(
        task=source.task if isinstance(source, Reader) else CLASSIFICATION
    )
    return (open_test if options.purpose is Purpose.TEST else open_reader)(source, options, seed)
