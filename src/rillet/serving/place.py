"""Where a model stands in a stream: the rows that it must not learn again, and its bookmark."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from rillet.errors import BadRow, RilletWarning, StreamError
from rillet.limits import MAX_BOOKMARKS
from rillet.model.model import Model, runner_of
from rillet.rows.batch import Batch
from rillet.rows.bookmarks import Bookmark, FileMark, History
from rillet.serving.overlap import Overlap, find_overlap
from rillet.serving.recordings import KnownFiles, find_files
from rillet.streams.reader import Reader, Tally
from rillet.text import counted


class Place:
    """For one pass of `learn`. ``from_row`` overrules what the model remembers. A file
    ``is_rotated`` if it was seen to take the place of the one before.

    Raises StreamError if it cannot be told which of a file's rows are new.
    """

    def __init__(
        self,
        model: Model,
        reader: Reader,
        from_row: int | None,
        tell: Callable[[str], None],
        *,
        is_rotated: bool,
    ) -> None:
        self._is_rotated, self._has_an_old_form = is_rotated, False
        self._model, self._reader, self.hop = model, reader, reader.hop
        self._earlier = dict(enumerate(runner_of(model).history.bookmarks))
        # By their index, the bookmarks that this pass's own replaces, and from which position on.
        self._replaced: dict[int, int] = {}
        self._known_files: list[tuple[FileMark, range]] = []
        self._passed = [range(from_row - 1)] if from_row else []
        self.rows_before, start = 0, reader.blank_bookmark()
        if reader.is_pipe:  # It is taken to go on from where the model stopped.
            self.rows_before = 0 if from_row else model.rows_read
            latest = len(self._earlier) - 1
            if not from_row and self._earlier and self._earlier[latest].is_pipe:
                start = self._earlier.pop(latest)
            reader.pending = None if from_row else runner_of(model).pending()
        elif self._earlier:
            self._recall(start.name, is_overruled=from_row is not None, tell=tell)
        self.tally = Tally(trail=reader.trail(start))

    def rows(self) -> Iterator[Batch | BadRow]:
        """Those that are new."""
        return self._reader.read(self._passed, self.tally)

    def reach(self, position: int) -> None:
        if self.tally.trail:
            self.tally.trail.reach(position)

    def is_news(self, position: int) -> bool:
        """Whether the model would store another place than it has, though no row was new."""
        is_level = all(span.stop <= position for span in self._passed)
        return is_level and (
            self._has_an_old_form or self.rows_before + position != self._model.rows_read
        )

    def note(self, position: int) -> None:
        """Have the model store that so many of the pass's rows are done with."""
        own = self._reader.bookmark(position, self.tally)
        position = position if own.is_pipe else own.rows
        others = [
            each
            for index, each in self._earlier.items()
            if position < self._replaced.get(index, position + 1)
        ]
        if own.files:
            done = {mark for mark, rows in self._known_files if rows.stop <= position}
            others = [left for each in others for left in _without_files(each, done)]
        self._model.rows_read = self.rows_before + position
        runner_of(self._model).set_pending(self._reader.pending_at(position))
        runner_of(self._model).history = History((*others, own)[-MAX_BOOKMARKS:], is_fed=True)

    def _recall(self, name: int, *, is_overruled: bool, tell: Callable[[str], None]) -> None:
        reader, earlier = self._reader, self._earlier
        overlap, files = self._overlap(name), _known_files(earlier.values(), reader)
        self._known_files = files.passed
        if is_overruled:
            self._known_files += [(mark, range(0)) for mark, _ in files.changed]
            self._replaced = dict.fromkeys([*overlap.passed, *overlap.doubted], 0)
            return
        if overlap.doubted:
            raise self._cannot_tell(overlap)
        if files.changed:
            raise StreamError(
                f"{files.changed[0][1]} has changed since the model read it, so it cannot tell "
                "which rows are new. Nothing was learned. If it is a new recording, rename it. If "
                "it was only mended, move it out of the folder. Or give --from-start to learn "
                "all again, or another --model to start afresh."
            )
        latest = len(earlier) - 1
        was_moved = self._model.rows_read != earlier[latest].rows  # By a program.
        if was_moved and latest in overlap.passed and not earlier[latest].is_pipe:
            overlap.passed[latest] = range(self._model.rows_read)
        self._replaced = {
            index: span.stop
            for index, span in overlap.passed.items()
            if earlier[index].name == name or earlier[index].is_pipe or earlier[index].opening
        }
        self._passed = _merged([*overlap.passed.values(), *(rows for _, rows in files.passed)])
        if overlap.grown_row:
            warnings.warn(
                f"{reader.name}: row {overlap.grown_row:,} was learned before its line had ended, "
                "and is not learned again. Give --follow for a file that is being written.",
                RilletWarning,
                stacklevel=2,
            )
        if not self._passed:
            tell(f"{reader.name} is new to the model, so all of it is read.")
        elif len(self._passed) == 1 and not self._passed[0].start:
            tell(f"Going on after {reader.unit} {self._passed[0].stop:,} of {reader.name}.")
        else:
            known = counted(sum(map(len, self._passed)), reader.unit)
            tell(f"Passing over {known} of {reader.name} that the model has read before.")

    def _overlap(self, name: int) -> Overlap:
        reader, bookmarks = self._reader, list(self._earlier.values())
        overlap = Overlap(0)
        if any(each.tail and not each.files for each in bookmarks):
            # Any run of bookmarks that reaches into the wanted rows ends within so many.
            most = reader.max_rows and reader.max_rows + 2 * sum(each.rows for each in bookmarks)
            overlap = find_overlap(
                bookmarks, reader.row_hashes(most), name, is_rotated=self._is_rotated
            )
        for index, each in enumerate(bookmarks):
            if each.opening and reader.opening and reader.opening.has(each.opening):
                overlap.passed[index] = range(each.rows - reader.headers_among(each.rows))
                self._has_an_old_form = not reader.opening.generator
        return overlap

    def _cannot_tell(self, overlap: Overlap) -> StreamError:
        ends = [end for end in overlap.doubted.values() if end and 0 < end <= overlap.rows]
        end = max(ends, default=0)
        guess = (
            f" The last that it read seems to be row {end:,}, so N would be {end + 1}."
            if end
            else ""
        )
        return StreamError(
            f"{self._reader.name} has rows that the model has read before, but some were edited, "
            "moved or removed, so it cannot tell which are new. Nothing was learned. Give "
            "--from-start to learn them all again, --from-row N to go on at row N, or another "
            f"--model to start afresh.{guess}"
        )


def note_place(model: Model, reader: Reader, tally: Tally, position: int) -> None:
    """Have a model that is to be saved store how the stream was read, and how far."""
    runner, bookmark = runner_of(model), reader.bookmark(position, tally)
    model.rows_read, runner.columns = position, reader.columns
    runner.history = History((*runner.history.bookmarks, bookmark)[-MAX_BOOKMARKS:])


def rows_read_before(model: Model, reader: Reader) -> int:
    """How many of a file's rows the model is sure to have passed. It may take a pass."""
    bookmarks = runner_of(model).history.bookmarks
    passed: list[range] = []
    if reader.can_repeat:
        passed += [rows for _, rows in _known_files(bookmarks, reader).passed]
    if reader.can_repeat and any(each.tail and not each.files for each in bookmarks):
        hashes, name = reader.row_hashes(reader.max_rows), reader.blank_bookmark().name
        passed += find_overlap(bookmarks, hashes, name).passed.values()
    for each in bookmarks:
        if each.opening and reader.opening and reader.opening.has(each.opening):
            passed.append(range(min(each.rows, reader.max_rows or each.rows)))
    return sum(map(len, _merged(passed)))


def _known_files(bookmarks: Iterable[Bookmark], reader: Reader) -> KnownFiles:
    marks = [mark for each in bookmarks for mark in each.files]
    return find_files(marks, reader.file_hashes(None)) if marks else KnownFiles()


def _without_files(bookmark: Bookmark, marks: set[FileMark]) -> list[Bookmark]:
    """Nothing if it stood for those files alone."""
    left = tuple(mark for mark in bookmark.files if mark not in marks)
    return [replace(bookmark, files=left)] if left or not bookmark.files else []


def _merged(spans: list[range]) -> list[range]:
    merged: list[range] = []
    for span in sorted(filter(None, spans), key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged
