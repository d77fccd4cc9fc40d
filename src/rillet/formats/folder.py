"""A folder, whose files are recordings with the same columns."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from rillet.errors import BadRow, NoHeader, NoRows, RilletWarning, StreamError
from rillet.formats import Piece, ReadOptions, Source
from rillet.formats.repeated_headers import rows_but_headers, without_headers
from rillet.limits import MAX_RECORDINGS, SAMPLE_ROWS
from rillet.rows.columns import Finder
from rillet.rows.kinds import holds_numbers, settle_notations
from rillet.rows.notation import PLAIN, Notation
from rillet.rows.table import Table, cast_numbers, joined_tables, object_column, to_numbers
from rillet.text import counted, some_of

_PACKED = (".gz", ".bz2", ".xz", ".zst")
_DATA = {".csv", ".tsv", ".jsonl", ".ndjson", ".arff", ".parquet", ".xlsx", ".xls", ".ods"}
_DATA |= {".wav", ".wave", ".flac"}
# These are as often notes, so beside other files they count only if their columns say so.
_PERHAPS_DATA = {".txt", ".dat", ".data", ".log", ".json", ""}
_NOTES = ("readme", "license", "licence", "notes")
# What systems and editors leave behind.
_HIDDEN = (".", "~$", "__MACOSX")


class FolderSource(Source):
    """The files below it, in the order of their paths. Each is read as it would be alone.

    All are opened once at the start, so that one which does not belong is refused before any work.
    """

    can_read_ahead = can_repeat = True

    def __init__(
        self, folder: Path, options: ReadOptions, open_file: Callable[[Path, ReadOptions], Source]
    ) -> None:
        self.folder = self._folder = folder
        self._open_file, self._options, self._share_read = open_file, options, 0.0
        self._first: tuple[Path, Source] | None = None
        self._parts: dict[Path, Table] = {}
        listed = files_in(folder)
        sure = [path for path in listed if _ending(path) in _DATA]
        named = (path for path in listed if not path.name.casefold().startswith(_NOTES))
        unsure = [path for path in named if _ending(path) in _PERHAPS_DATA]
        if _bytes_in(unsure) > _bytes_in(sure):  # Then these are the recordings.
            sure, unsure = [*unsure, *sure], []
        files = [path for path in sure if self._admits(path)]
        files += [path for path in unsure if self._admits(path, if_alike=bool(files))]
        if not self._first:
            raise NoRows("the folder has no recordings. Put CSV or WAV files in it.")
        self.files, first = sorted(files, key=lambda path: path.parts), self._first[1]
        self.sample = joined_tables([*self._parts.values()]).slice(0, SAMPLE_ROWS)
        self.notations, self.nameless = first.notations, first.nameless
        self.has_keys, self.needs_target = first.has_keys, first.needs_target
        self.sample_rate, self.is_16_bit = first.sample_rate, first.is_16_bit
        self.unseen_keys, self._parts = first.unseen_keys, {}
        self.remarks = (counted(len(files), "file"), *first.remarks)
        if left_out := sorted(map(self._name, set(listed).difference(files))):
            self.remarks = (f"{self.remarks[0]} but not {some_of(left_out)}", *first.remarks)

    def pieces(self) -> Iterator[Piece]:
        for index, path in enumerate(self.files):
            with self._naming(path), closing(self._open_file(path, self._options)) as source:
                aligned = self._aligning(path, source)
                for piece in source.pieces():
                    self._share_read = (index + (source.progress() or 0)) / len(self.files)
                    if isinstance(piece, BadRow):
                        yield type(piece)(f"{self._name(path)}, {piece}")
                    else:
                        yield from map(aligned, rows_but_headers(source, piece))

    def progress(self) -> float | None:
        return self._share_read

    def _admits(self, path: Path, *, if_alike: bool = False) -> bool:
        """Raises StreamError for a recording that cannot be read, or is unlike the first."""
        try:
            with self._naming(path):
                source = self._open_file(path, self._options)
        except StreamError as error:
            if isinstance(error, NoRows) and not if_alike:
                warnings.warn(f"Left out {self._folder.name}/{error}", RilletWarning, stacklevel=2)
            elif not if_alike or isinstance(error, NoHeader):
                raise type(error)(f"{error} If it is no recording, move it out.") from None
            return False
        with closing(source), self._naming(path):
            first = self._first or (path, source)
            if if_alike and not Finder(source.sample.names).present(first[1].sample.names):
                return False
            self._first = first
            aligned = self._aligning(path, source)
            if sum(each.rows for each in self._parts.values()) < SAMPLE_ROWS:
                self._parts[path] = aligned(without_headers(source, source.sample))
        return True

    def _aligning(self, path: Path, source: Source) -> Callable[[Table], Table]:
        """What gives its tables the first file's columns, and numbers that are spelled alike."""
        assert self._first is not None
        (first_path, first), own = self._first, source.sample.names
        names, other = first.sample.names, self._name(first_path)
        found = {name: at for at, name in Finder(own).present(names).items()}
        order = range(len(own)) if own == names else [found.get(name, -1) for name in names]
        if -1 in order or len(own) != len(names):
            lacking = [name for name in names if name not in found]
            extra = [name for at, name in enumerate(own) if at not in order]
            faults = [f"lacks {some_of(lacking)}"] * bool(lacking)
            faults += [f"also has {some_of(extra)}"] * bool(extra)
            raise StreamError(
                f"its columns differ from those of {other}: it {' and '.join(faults)}. Give all "
                "the files the same columns, or move the odd one out of the folder."
            )
        if source.sample_rate and first.sample_rate not in (None, source.sample_rate):
            raise StreamError(
                f"it has {source.sample_rate} samples a second, but {other} has "
                f"{first.sample_rate}. Resample one, or move it out of the folder."
            )
        notations, name = _own_notations(source), self._name(path)

        def aligned(table: Table) -> Table:
            columns = [*table.widened(own).columns]
            for at, notation in notations.items():
                numbers, unread = to_numbers(columns[at], notation)
                columns[at] = object_column(numbers.tolist()) if unread else numbers
                for row, mistake in unread.items():
                    columns[at][row] = mistake.value
            return replace(
                table,
                names=names,
                columns=[columns[at] for at in order],
                place=lambda row: f"{name}, {table.place(row)}",
                file=path,
            )

        return aligned

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    @contextmanager
    def _naming(self, path: Path) -> Iterator[None]:
        try:
            yield
        except StreamError as error:
            raise type(error)(f"{self._name(path)}: {error}") from None


def files_in(folder: Path) -> list[Path]:
    """All but the hidden ones, at any depth, in the order of their paths."""

    def refuse(error: OSError) -> None:
        raise StreamError(f"{error.filename} cannot be listed ({error.strerror}). Allow that.")

    files, visited = list[Path](), set[str]()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        # A link may lead to a folder that has been listed, or to one above it.
        is_new = (real := os.path.realpath(parent)) not in visited
        visited.add(real)
        folders[:] = sorted(name for name in folders if is_new and not name.startswith(_HIDDEN))
        files += [Path(parent, name) for name in names if is_new and not name.startswith(_HIDDEN)]
        if len(files) > MAX_RECORDINGS:
            raise StreamError(
                f"the folder has more files than the limit of {MAX_RECORDINGS:,}. Name a smaller."
            )
    # Opening a pipe could wait for ever. A broken link is left for its reader to refuse.
    kept = (path for path in files if path.is_file() or not path.exists())
    return sorted(kept, key=lambda path: path.parts)


def _bytes_in(files: list[Path]) -> int:
    return sum(path.stat().st_size for path in files if path.exists())


def _ending(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _PACKED else path).suffix.lower()


def _own_notations(source: Source) -> dict[int, Notation]:
    """One file may have decimal commas, and the next decimal points."""
    sample = without_headers(source, source.sample)
    if not sample.from_text:
        return {}
    texts = [at for at, column in enumerate(sample.columns) if cast_numbers(column) is None]
    odd = [at for at in texts if holds_numbers(sample.columns[at], from_text=True)]
    if not odd:
        return {}
    numeric = [at for at in range(len(sample.names)) if at in odd or at not in texts]
    found = settle_notations(sample, numeric, {}, source.semicolons)
    return {at: each for at, each in found.items() if each is not PLAIN and not each.reads_dates}
