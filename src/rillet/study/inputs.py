"""A study's streams: finding them, hashing them, and getting them ready for the runs."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

import rillet
from rillet.errors import OptionError
from rillet.files import expanded
from rillet.formats import ReadOptions
from rillet.rows.columns import Columns
from rillet.schema import Schema
from rillet.streams.named import CATALOGUE, GENERATED, as_catalogued
from rillet.streams.opening import open_reader
from rillet.streams.published import PUBLISHED, find_copy, require_copies
from rillet.streams.reader import Drift, Reader
from rillet.streams.table_reader import TableReader
from rillet.study.definition import Definition, StreamChoice, blaming, refuse_repeats
from rillet.study.jobs import Generated, Parsed, generator_hash, write_parsed
from rillet.study.plan import PlannedStream
from rillet.tasks import Task

_COLUMN_KEYS = {"target", "header", "ignore", "nominal", "text", "weight"}
_COLUMN_KEYS |= {"window", "hop", "recording", "label_from"}


@dataclass(frozen=True)
class _Found:
    """``open`` takes the most rows to read."""

    name: str
    data_hash: str
    max_rows: int | None
    open: Callable[[int | None], Reader]
    published_rows: int | None = None
    generated: Generated | None = None


class StudyInputs:
    """Files are parsed into ``folder`` when first needed. Without one, nothing is written."""

    def __init__(
        self, definition: Definition, file: Path, data: Path | None, folder: Path | None, task: Task
    ):
        self._file, self._data, self._folder, self._task = file, data, folder, task
        self._choices = [
            each.model_copy(update={"max_rows": each.max_rows or definition.max_rows})
            for each in definition.streams
        ]
        self._found: dict[str, _Found] = {}
        refuse_repeats(file, "streams", [*map(_name, self._choices)], "Give each its own name.")

    def planned(self, earlier: Sequence[PlannedStream] = ()) -> list[PlannedStream]:
        """Longest first, so that no long run is left to go on alone at the end."""
        sources = [_catalogued(choice) for choice in self._choices]
        if self._task.has_numeric_target and (named := next(filter(None, sources), None)):
            raise OptionError(
                f"{self._file}: streams has {named}, whose target is a class. To "
                f"{self._task.goal}, name files."
            )
        if self._folder:
            require_copies([name for name in sources if name in PUBLISHED], self._data)
        # Every stream is opened before any is read through, so that a mistake shows at once.
        for index, choice in enumerate(self._choices):
            with blaming(self._file, f"streams[{index}]: "):
                if found := self._find(choice):
                    self._found[found.name] = found
        known = {(each.data_hash, each.max_rows): each for each in earlier}
        streams = []
        for index, choice in enumerate(self._choices):
            if (found := self._found.get(_name(choice))) is None:
                stream = _as_published(choice)
            else:
                stream = known.get((found.data_hash, found.max_rows)) or self._counted(found)
                stream = replace(stream, name=found.name, drifts=[*found.open(None).drifts])
            with blaming(self._file, f"streams[{index}].drifts: "):
                streams.append(_with_drifts(stream, choice, found))
        names: dict[tuple[str, int], str] = {}
        for each in streams:
            if (first := names.setdefault((each.data_hash, each.rows), each.name)) != each.name:
                raise OptionError(
                    f"{self._file}: streams has the same rows as {first} and as {each.name}, "
                    "which the statistics would count twice. Leave one out."
                )
        return sorted(streams, key=lambda stream: -stream.rows)

    def source(self, stream: PlannedStream) -> Generated | Parsed:
        found = self._found[stream.name]
        if found.generated:
            return found.generated
        if not (path := self._parsed_path(found)).exists():
            write_parsed(found.open(found.max_rows), path)
        return Parsed(path)

    def _parsed_path(self, found: _Found) -> Path:
        assert self._folder is not None
        return self._folder.absolute() / f"{found.data_hash}-{found.max_rows or 'all'}"

    def _counted(self, found: _Found) -> PlannedStream:
        # One more row shows whether the stream goes on.
        stream = found.open(found.max_rows and found.max_rows + 1)
        if stream.rows is not None:
            rows = stream.rows
        elif self._folder:
            rows = write_parsed(stream, self._parsed_path(found))
        else:
            rows = sum(map(len, stream.batches()))
        whole, rows = found.published_rows or rows, min(rows, found.max_rows or rows)
        features = len(stream.schema.features)
        return PlannedStream(
            found.name, found.data_hash, found.max_rows, rows, features, rows < whole, []
        )

    def _find(self, choice: StreamChoice) -> _Found | None:
        """None for a published stream that is not here."""
        named, source = partial(_Found, _name(choice)), _catalogued(choice)
        columns = choice.model_dump(include=_COLUMN_KEYS, exclude_defaults=True)
        if choice.schema_file:
            columns["schema"] = Schema.load(self._beside_file(choice.schema_file))
        if source and columns:
            raise OptionError(
                f"{min(columns)} is for files, and {source} is a name. "
                f"Make a file of it with rillet streams write {source}."
            )
        if source in GENERATED:
            made = Generated(source, choice.seed)
            whole = made.open(None).rows
            return named(generator_hash(made), choice.max_rows, made.open, whole, made)
        if source:
            if (copy := find_copy(source, self._data)) is None:
                return None
            copy.open()
            data_hash = _file_hash(copy.path, source)
            return named(
                data_hash, choice.max_rows, lambda rows: copy.open().limited(rows), copy.stream.rows
            )
        path = self._beside_file(choice.source)
        if not path.exists() and self._data and (self._data / choice.source).exists():
            path = self._data / choice.source
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise OptionError(f"{path} is not a file. Name a file of rows, or a folder of them.")
        if not (self._task.needs_labels or choice.target or choice.label_from):
            raise OptionError(
                "a study ranks its learners by the true anomalies. Name the column that marks "
                f'them, as in {{ source = "{Path(choice.source).name}", target = "anomaly" }}.'
            )
        options = ReadOptions(Columns.given(**columns), task=self._task)
        files = cast(TableReader, open_reader(path, options).samples).source.files
        reading = {k: v.to_dict() if k == "schema" else v for k, v in sorted(columns.items())}
        # Another release may find other rows in the same bytes.
        data_hash = f"{rillet.__version__} {reading}"

        for file in files:
            name = f"{file.parent.name}/{file.name}" if choice.label_from else ""
            data_hash = _file_hash(file, data_hash + name)
        return named(
            data_hash,
            choice.max_rows,
            lambda rows: open_reader(path, options).limited(rows),
        )

    def _beside_file(self, given: str) -> Path:
        return self._file.parent / expanded(given)


def _catalogued(choice: StreamChoice) -> str:
    """The catalogue's name for the stream, or "" for a file."""
    name = as_catalogued(choice.source)
    return name if name in CATALOGUE else ""


def _name(choice: StreamChoice) -> str:
    return choice.name or _catalogued(choice) or Path(choice.source).name


def _as_published(choice: StreamChoice) -> PlannedStream:
    stream = PUBLISHED[_catalogued(choice)]
    rows = min(stream.rows, choice.max_rows or stream.rows)
    cut = rows < stream.rows
    return PlannedStream(
        _name(choice), stream.name, choice.max_rows, rows, stream.features, cut, []
    )


def _with_drifts(
    stream: PlannedStream, choice: StreamChoice, found: _Found | None
) -> PlannedStream:
    """Those of the study file replace the stream's own."""
    given = sorted({Drift(each.row, each.width) for each in choice.drifts}, key=astuple)
    drifts = (
        _among_labelled_rows(given, found) if given and found and not found.generated else given
    )
    if drifts and drifts[-1].row >= stream.rows and not stream.partial:
        raise OptionError(
            f"row {given[-1].row:,} is past the last labelled row of {stream.name}. "
            "Give the number of rows before each drift."
        )
    return replace(stream, drifts=[e for e in drifts or stream.drifts if e.row < stream.rows])


def _among_labelled_rows(drifts: list[Drift], found: _Found) -> list[Drift]:
    """A user counts all of a file's rows, and results count those that have a label."""
    marks = np.array([(e.row, e.row - e.width // 2, e.row + (e.width + 1) // 2) for e in drifts])
    counts = np.zeros_like(marks)
    for batch in found.open(found.max_rows).batches():
        counts += np.searchsorted(np.asarray(batch.positions), marks)
    return [Drift(row, max(end - start, 1)) for row, start, end in counts.tolist()]


def _file_hash(path: Path, reading: str) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(reading.encode())
    return digest.hexdigest()[:16]
