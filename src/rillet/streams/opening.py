"""Choosing the reader for a source."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any

from rillet.errors import OptionError, RilletWarning, StreamError, WrongColumns
from rillet.files import expanded
from rillet.formats import Purpose, ReadOptions, Source, naming
from rillet.formats.broker import Address, is_broker
from rillet.formats.memory import IterableSource, TableSource, is_table_and_labels
from rillet.formats.subscription import Subscription
from rillet.limits import SAMPLE_ROWS
from rillet.rows.batch import Batch
from rillet.rows.columns import Columns, Finder, unused_name
from rillet.rows.frames import is_frame
from rillet.rows.table import CodedColumn, Column, Table, count_from
from rillet.schema import Feature, Schema
from rillet.streams.matching import column_warnings, refuse, window_conflicts
from rillet.streams.named import CATALOGUE, GENERATED, GeneratedReader
from rillet.streams.published import require_copies
from rillet.streams.reader import Reader
from rillet.streams.table_reader import TableReader
from rillet.streams.window_reader import WindowReader
from rillet.tasks import Task
from rillet.text import some_of


def open_reader(source: Any, options: ReadOptions, seed: int = 1) -> Reader:
    """``seed`` is for a generated stream."""
    if options.max_rows is not None:
        options = replace(options, max_rows=_count("max_rows", options.max_rows, least=1))
    if options.columns.hop is not None and not options.is_windowed:
        raise OptionError("--hop is the step from one window to the next. Give --window too.")
    if isinstance(source, str) and source in CATALOGUE and not Path(source).is_file():
        if options.task.has_numeric_target:
            raise OptionError(
                f"{source} has classes, as all the built-in streams do, so it is not for "
                "regression. Name a file with a numeric target, or give --task classification."
            )
        if source in GENERATED:
            source = GeneratedReader(source, _count("seed", seed, least=0))
        else:
            source = require_copies([source])[source].open()
    if isinstance(source, Reader):
        return _with_options(_for_task(source, options.task), options).limited(options.max_rows)
    with naming(name := _name_of(source)):
        opened = _source(source, _for_samples(options))
        has_target = options.columns.target or options.stored.target or options.label_from
        needs_target = opened.needs_target and options.task.needs_labels
        if options.purpose is Purpose.LEARN and needs_target and not has_target:
            opened.close()
            raise OptionError(
                f"{name} has keys in no fixed order, so there is no last column to take as the "
                "label. Name the label with --target."
            )
        reader = _reader_of(name, opened, options)
    reader.origin = reader.samples.origin = source, options
    return reader.limited(options.max_rows)


def open_test(source: Any, options: ReadOptions, seed: int = 1) -> Reader:
    """Rows on which to score a model, whose columns ``options`` has stored."""
    reader = open_reader(source, options, seed)
    try:
        if lacks_target(reader) and options.task.needs_labels:
            label = repr(options.stored.target) if options.stored.target else "the label"
            raise StreamError(
                f"{reader.name} has no column for {label}, so there is nothing to score against. "
                "Add or rename that column. To answer rows without labels, use rillet predict."
            )
        for warning in column_warnings(reader, options):
            warnings.warn(warning, RilletWarning, stacklevel=2)
    except StreamError:
        reader.close()
        raise
    return reader


def lacks_target(reader: Reader) -> bool:
    return isinstance(samples := reader.samples, TableReader) and samples.layout.target is None


def _for_samples(options: ReadOptions) -> ReadOptions:
    """A limit counts windows."""
    return replace(options, max_rows=None) if options.is_windowed else options


def _reader_of(name: str, source: Source, options: ReadOptions) -> Reader:
    try:
        reader = TableReader(name, source, _for_samples(options))
    except StreamError as error:
        is_about_label = isinstance(error, WrongColumns) or "no features" in str(error)
        if (
            source.folder
            and is_about_label
            and not options.label_from
            and options.task.needs_labels
        ):
            each = "has one target" if options.task.has_numeric_target else "is of one class"
            error.args = (f"{error} If each file {each}, give --label-from.",)
        raise
    if not options.is_windowed:
        return reader
    if (front_end := reader.layout.front_end) is None:
        reader.close()
        raise StreamError(
            f"--window needs a numeric column beside the label and the time, but there are only "
            f"{some_of(reader.layout.names, 12)}. Check --target and --ignore."
        )
    if ramps := reader.layout.unnamed_times:
        warnings.warn(
            f"{name}: {some_of(ramps)} rises steadily, so it is left out as a time. If it is a "
            "channel, list the channels in a --schema. Otherwise, give it to --ignore.",
            RilletWarning,
            stacklevel=2,
        )
    is_new = not (options.serves_model or options.columns.features)
    return WindowReader(reader, front_end, is_scored=options.purpose.is_scored, is_new=is_new)


def _reopened(reader: Reader, options: ReadOptions) -> Reader:
    """Its batches lack the unlabelled samples and the files' names, so its source is read anew."""
    if (own := reader.columns.front_end) and options.stored.front_end:
        refuse(
            window_conflicts(Columns(window=own.window, hop=own.hop), options.stored), "the model"
        )
    if not (reader.origin and reader.can_repeat):
        front_end = options.stored.front_end
        if options.columns == Columns() and front_end and isinstance(reader, WindowReader):
            return reader.over(reader.samples, front_end).limited(options.max_rows)
        raise OptionError(f"{reader.name} is open already. Give these options to open_stream.")
    source, before = reader.origin
    given = {
        name: value for name, value in vars(options.columns).items() if value and name != "header"
    }
    given["ignore"] = before.columns.ignore + options.columns.ignore
    again = open_reader(source, replace(options, columns=replace(before.columns, **given)))
    again.name = reader.name
    return again.limited(reader.max_rows)


def _for_task(reader: Reader, task: Task) -> Reader:
    """A stream's labels stay its target, even for a task that would not have looked for one."""
    if reader.task is task:
        return reader
    if reader.schema.target is None and not reader.task.needs_labels:
        raise OptionError(
            f"{reader.name} was opened to {reader.task.goal}, and has no labels with which to "
            f"{task.goal}. Open it again with task={task.name!r}."
        )
    if reader.origin and reader.can_repeat:  # Its batches may lack the rows that have no label.
        source, before = reader.origin
        target = None if before.label_from else reader.schema.target
        columns = replace(before.columns, target=target)
        again = open_reader(source, replace(before, columns=columns, task=task))
        again.name, again.drifts = reader.name, reader.drifts
        return again.limited(reader.max_rows)
    if reader.task.has_numeric_target != task.has_numeric_target:
        raise OptionError(
            f"{reader.name} was opened to {reader.task.goal}, so its labels cannot be used to "
            f"{task.goal}. Open it with task={task.name!r}."
        )
    reader = copy(reader)
    reader.task = task
    return reader


def _with_options(reader: Reader, options: ReadOptions) -> Reader:
    """The reader itself, unless its columns are to have other roles."""
    own, stored = reader.columns, options.stored
    suits_model = (own.features, own.target, own.weight) == (
        stored.features,
        stored.target,
        stored.weight,
    )
    suits_model = suits_model or bool(own.scheduling) or not options.serves_model
    if options.columns == Columns() and suits_model and stored.front_end in (None, own.front_end):
        return reader
    is_of_samples = own.front_end and (stored.front_end or stored.features is None)
    is_of_files = (
        isinstance(reader, TableReader) and reader.source.folder and options.columns.holdout_by
    )
    can_reopen = reader.origin and reader.can_repeat
    if is_of_samples or (can_reopen and (options.is_windowed or is_of_files)):
        return _reopened(reader, options)
    if (wanted := options.columns.scheduling) and (
        own.scheduling or Finder(own.ignore).present(wanted.values())
    ):
        raise OptionError(
            f"{reader.name} was opened without a column that is needed here. Give holdout_by, time "
            "and label_time to open_stream, and not to evaluate."
        )
    with naming(reader.name):
        source, given = (
            _ReaderSource(reader.limited(_for_samples(options).max_rows)),
            options.columns,
        )
        given = replace(
            given, target=given.target or source.label, weight=given.weight or source.weight
        )
        recast = _reader_of(reader.name, source, replace(options, columns=given))
    recast.drifts = () if options.is_windowed else reader.drifts
    # A new model of a built-in stream whose features stand as they are knows its classes.
    if options.purpose is Purpose.LEARN and recast.schema == Schema(
        reader.schema.features, target=reader.schema.target
    ):
        recast.schema = reader.schema
    return recast


class _ReaderSource(Source):
    """Another reader's batches as columns, which keep their codes."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self.opening = reader, reader.opening
        self.can_read_ahead, self.can_repeat = reader.can_read_ahead, reader.can_repeat
        self.has_other_keys = reader.schema.other_keys
        batches = reader.batches()
        if (first := next(batches, None)) is None:
            raise StreamError("there are no rows. Give at least one.")
        # The first pass goes on from here, because the reader may not be able to start again.
        self._started: Iterator[Batch] | None = chain([first], batches)
        names = [feature.name for feature in first.features]
        label = reader.schema.target or unused_name("label", names)
        self.label = label if reader.task.needs_labels or first.targets.classes else None
        self.weight = None if first.weights is None else unused_name("weight", [*names, label])
        self.sample = self._table(first, 1).slice(0, SAMPLE_ROWS)

    def pieces(self) -> Iterator[Table]:
        batches, self._started = self._started or self._reader.batches(), None
        first_row = 1
        for batch in batches:
            yield self._table(batch, first_row)
            first_row += len(batch)

    def labelled_rows(self, target: int) -> int | None:
        return self._reader.rows

    def progress(self) -> float | None:
        return self._reader.share_done(self._reader.tally.rows_given)

    def close(self) -> None:
        self._reader.close()

    def _table(self, batch: Batch, first_row: int) -> Table:
        columns: list[Column] = list(batch.values.T)
        for position, categories in batch.categories.items():
            columns[position] = CodedColumn.of(columns[position], categories)
        values, classes = batch.targets.values, batch.targets.classes
        extra: dict[str, Column] = {}
        if self.label is not None:
            extra[self.label] = CodedColumn.of(values, classes) if classes else values
        if self.weight is not None:
            extra[self.weight] = batch.weights
        # Spare features come last, as they may join later.
        names = [feature.name for feature in batch.features]
        fixed = len(self._reader.schema.features)
        names[fixed:fixed], columns[fixed:fixed] = extra.keys(), extra.values()
        labels = [] if self.label is None else [Feature(self.label, "nominal")]
        declared = {each.name: each for each in (*batch.features, *labels)}
        return Table(
            tuple(names),
            columns,
            len(batch),
            count_from(first_row),
            declared,
            other_keys=batch.other_keys,
        )


def _source(source: Any, options: ReadOptions) -> Source:
    if is_broker(source) or isinstance(source, Subscription):
        from rillet.formats.mqtt import MqttSource  # It loads PyArrow.

        own = source if isinstance(source, Subscription) else Subscription(Address.of(source))
        return MqttSource(own, options)
    if isinstance(source, str | os.PathLike):
        from rillet.formats.detect import open_file  # It loads PyArrow.

        if source == "-":
            return open_file(None, options)
        if not os.path.lexists(path := expanded(source)):
            close = get_close_matches(str(source), CATALOGUE, n=1)
            hint = f"Did you mean {close[0]}?" if close else "Check the path."
            raise StreamError(
                f"there is no such file. {hint} The built-in streams are {', '.join(CATALOGUE)}."
            )
        return open_file(path, options)
    if is_table_and_labels(source):
        return TableSource(source[0], source[1], options)
    if is_frame(source) or getattr(source, "ndim", None) == 2:
        return TableSource(source, None, options)
    if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        return IterableSource(source, options)
    raise StreamError(
        "this is not a stream. Give a path, a data frame, an (X, y) pair or an iterable of rows."
    )


def _name_of(source: Any) -> str:
    if is_broker(source) or isinstance(source, Subscription):
        return str(Address.of(source) if isinstance(source, str) else source.address)
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return "(X, y)" if is_table_and_labels(source) else type(source).__name__


def _count(name: str, value: object, *, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{name}={value!r} must be a whole number, {least} or more.")
    return int(value)
