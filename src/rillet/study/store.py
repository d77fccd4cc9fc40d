"""A study's folder: its plan, and a Parquet file for each result."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import filelock
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

from rillet.errors import OptionError
from rillet.files import replace_file
from rillet.study.plan import StudyPlan, Summary
from rillet.study.records import BASELINES, COLUMNS, SCORES, Record, columns_of
from rillet.tasks.classification import CLASSIFICATION

# The third adds the task. A study of classes is still written in the second.
FORMAT_VERSION, _VERSION_WITHOUT_TASK = 3, 2

# What planning and ranking need of every result. An index keeps it, to spare opening each file.
SUMMARY = (
    *("key", "status", "reason", "answered_by", "compliant", "exhausted_at_row", *SCORES),
    *(*BASELINES, "joules", "energy_kind", "size_method"),
    *("settings", "processor", "software"),
    *("wall_seconds", "time_limit_seconds", "memory_limit_bytes"),
)
_INDEX = pa.schema([*map(COLUMNS.field, SUMMARY), ("modified", pa.int64())])
# After a kill, only the results since the index was last written have to be opened.
_LEAST_UNINDEXED = 1_000
_INDEXINGS = 20
_CHECKED_PARQUET = pyarrow.dataset.ParquetFileFormat(page_checksum_verification=True)


def _write(path: Path, table: pa.Table) -> None:
    buffer = pa.BufferOutputStream()
    lean = {"use_dictionary": False, "write_statistics": False, "store_schema": False}
    pq.write_table(table, buffer, compression="zstd", write_page_checksum=True, **lean)
    replace_file(path, [buffer.getvalue()])


def _read(path: Path) -> pa.Table:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        return file.read(use_threads=False)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.parsed = folder / ".parsed"
        self._results = folder / "results"
        self._plan = folder / "study.json"
        self._index = folder / ".index"
        self._known: dict[str, Summary] = {}
        self._unindexed = 0
        self._columns = columns_of(CLASSIFICATION)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make the folder, and keep other drivers out of it."""
        lock = filelock.FileLock(self.folder / ".lock")
        try:
            self._results.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise OptionError(
                f"--out {self.folder} is in use by another study. Wait for it, or name another."
            ) from None
        except OSError as error:
            raise OptionError(
                f"--out {self.folder} cannot be written ({error.strerror}). Name another folder."
            ) from error
        try:
            for leftover in (*self._results.glob(".rillet-*"), *self.parsed.glob(".rillet-*")):
                leftover.unlink()
            yield
        finally:
            self._write_index()
            lock.release()

    def plan(self) -> StudyPlan | None:
        if not self._plan.is_file():
            return None
        try:
            stored = json.loads(self._plan.read_bytes())
            if (version := stored["format_version"]) <= FORMAT_VERSION:
                return replace(StudyPlan.from_dict(stored["plan"]), follow_ups=version > 1)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise OptionError(
                f"{self._plan} is not a study's plan ({str(error)[:100]!r}). Move it away and run "
                "the study again, which keeps its results."
            ) from error
        raise OptionError(f"{self._plan} has the later format {version}. Upgrade rillet.")

    def save_plan(self, plan: StudyPlan) -> None:
        """Before any of its results."""
        self._columns = columns_of(plan.task)
        version = _VERSION_WITHOUT_TASK if plan.task is CLASSIFICATION else FORMAT_VERSION
        if not (earlier := self.plan()) or not earlier.follow_ups:
            self._add_new_columns()
        text = json.dumps({"format_version": version, "plan": plan.to_dict()}, indent=1)
        replace_file(self._plan, [text.encode()])

    def save(self, record: Record) -> None:
        _write(file := self._file(record["key"]), pa.Table.from_pylist([record], self._columns))
        summary = {name: record.get(name) for name in SUMMARY}
        self._known[record["key"]] = summary | {"modified": file.stat().st_mtime_ns}
        self._unindexed += 1
        if self._unindexed >= max(_LEAST_UNINDEXED, len(self._known) // _INDEXINGS):
            self._write_index()

    def read(self, key: str) -> Record:
        with self._reading(self._file(key)):
            record: Record = dict.fromkeys(COLUMNS.names) | _read(self._file(key)).to_pylist()[0]
        return record

    def summaries(self) -> dict[str, Summary]:
        """Of every result in the folder, by key."""
        modified = {}
        with suppress(FileNotFoundError), os.scandir(self._results) as entries:
            modified = {
                entry.name.removesuffix(".parquet"): entry.stat().st_mtime_ns
                for entry in entries
                if entry.name.endswith(".parquet") and not entry.name.startswith(".")
            }
        found = {e["key"]: e for e in self._indexed() if modified.get(e["key"]) == e["modified"]}
        if new := [str(self._file(key)) for key in modified if key not in found]:
            with self._reading(self._results):
                files = pyarrow.dataset.dataset(new, COLUMNS, _CHECKED_PARQUET)
                rows = files.to_table(columns=list(SUMMARY)).to_pylist()
            # A stray copy under another name is not a result.
            rows = [row for row in rows if row["key"] in modified]
            found |= {row["key"]: row | {"modified": modified[row["key"]]} for row in rows}
        self._known, self._unindexed = dict(found), len(new)
        self._write_index()
        return found

    def drop_parsed(self) -> None:
        shutil.rmtree(self.parsed, ignore_errors=True)

    def _add_new_columns(self) -> None:
        """To results of format 1, empty, so that they can be stacked with the ones to come."""
        for key in self.summaries():
            with self._reading(self._file(key)):
                stored = _read(self._file(key))
            if "label" not in stored.column_names:
                rows = [row | {"label": row["learner"]} for row in stored.to_pylist()]
                _write(self._file(key), pa.Table.from_pylist(rows, self._columns))

    def _write_index(self) -> None:
        if not self._unindexed:
            return
        self._unindexed = 0
        with suppress(OSError):  # A folder that can only be read is just slower.
            _write(self._index, pa.Table.from_pylist(list(self._known.values()), _INDEX))

    def _indexed(self) -> list[Summary]:
        with suppress(OSError, ValueError, pa.ArrowException):
            table = _read(self._index)
            return list(table.to_pylist()) if table.schema == _INDEX else []
        return []

    def _file(self, key: str) -> Path:
        return self._results / f"{key}.parquet"

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, LookupError, pa.ArrowException) as error:
            raise OptionError(
                f"{path}: a result cannot be read: {error} Delete that file to run it again."
            ) from error
