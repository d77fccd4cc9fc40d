"""The reader for a format's raw columns."""

import sys
import warnings
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from rillet.errors import BadRow, CutRow, NoRows, RilletWarning, StreamError, WrongColumns
from rillet.formats import Piece, Purpose, ReadOptions, Source, naming
from rillet.formats.repeated_headers import rows_but_headers, without_headers
from rillet.limits import SAMPLE_ROWS
from rillet.rows.batch import Batch, Positions, Targets
from rillet.rows.bookmarks import Bookmark, Trail
from rillet.rows.encoder import BadValues
from rillet.rows.hashing import Hashes, bad_row_hashes
from rillet.rows.table import Table
from rillet.streams.bare_labels import BareLabels
from rillet.streams.layout import Layout
from rillet.streams.name_columns import NameColumns
from rillet.streams.reader import Reader, Tally, outside
from rillet.streams.settling import Settling
from rillet.tasks import TargetChecks
from rillet.text import counted, some_of


class TableReader(Reader):
    """It encodes the columns by the roles in their `Layout`.

    Attributes
    ----------
    on_new_layout
        If set, the layout of a pipe or a followed file goes on changing as its first values come.
        This is then given all the rows so far, read anew, and any that are about to follow.
    """

    on_new_layout: Callable[[list[Batch], Batch | None], None] | None = None

    def __init__(self, name: str, source: Source, options: ReadOptions) -> None:
        self.source, self._options, self.task, self.name = source, options, options.task, name
        self._ahead: Iterator[Piece] | None = None
        self._bare_labels = BareLabels(name, options)
        try:
            self._named = named = NameColumns(source, options)
            source.label = named.label or source.label
            if options.label_from and not named.label:  # A column has the label.
                stored = replace(options.stored, label_from=None)
                self._options = options = replace(options, stored=stored)
            first = named.added_to(without_headers(source, source.sample))
            sample = first if first.rows else named.added_to(source.sample)
            settling = Settling(source, sample, options)
            # Channels are chosen once, and no answer is due before a window is full.
            wanted = 0 if options.serves_model else min(options.columns.window or 0, SAMPLE_ROWS)
            if source.can_repeat and not options.follows:
                settling.look_through(self._pieces())
            elif source.can_repeat and first.rows < wanted:
                raise NoRows(f"it has no window of {wanted} samples yet. Add rows.")
            elif not source.can_repeat and (
                wanted or (source.is_pipe and options.purpose is Purpose.SCORE)
            ):
                self._ahead = settling.look_ahead(self._pieces(), wanted)
            self._encoding, layout = settling.encoding, settling.layout
            self.first_targets = self._encoding.targets(first)
            self._check_targets(self.first_targets)
        except StreamError:
            source.close()
            raise
        is_live = options.purpose is Purpose.LEARN and (source.is_pipe or options.follows)
        self._settling = settling if is_live and not options.is_windowed else None
        if not self._settling:
            source.plain_numbers = self._encoding.plain_numbers
        source.sample = Table(source.sample.names, (), 0)  # A wide sample is large.
        super().__init__(name, layout.schema, layout.columns)
        self.can_read_ahead, self.is_pipe = source.can_read_ahead, source.is_pipe
        if layout.doubt_of_label and options.purpose is Purpose.SCORE:
            warnings.warn(f"{name}: {layout.doubt_of_label}", RilletWarning, stacklevel=2)
        self.opening, self.can_repeat = source.opening, source.can_repeat
        if layout.target is not None and not options.is_windowed and self.task.needs_labels:
            self.rows = source.labelled_rows(layout.target)

    @property
    def layout(self) -> Layout:
        return self._encoding.layout

    def share_done(self, rows_used: int) -> float | None:
        shares = super().share_done(rows_used), None if self.rows else self.source.progress()
        return max((share for share in shares if share is not None), default=None)

    def follow(self) -> None:
        if self._options.follows and not self.is_pipe and not self.blank_bookmark().opening:
            with naming(self.name):
                self.source.follow()
            self.is_followed = True

    def trail(self, start: Bookmark) -> Trail | None:
        return None if start.opening else Trail(lambda table: self._encoding.hashes(table), start)

    def file_hashes(self, most_rows: int | None) -> Iterator[tuple[str, Hashes]]:
        left = 0 if self.blank_bookmark().opening else most_rows or sys.maxsize
        file = str(self.source.files[0]) if self.source.files else self.name
        with suppress(StreamError):  # It is raised if that row is reached.
            for piece in self._pieces() if left else ():
                hashes = (
                    self._encoding.hashes(piece) if isinstance(piece, Table) else bad_row_hashes()
                )
                file = str(piece.file) if isinstance(piece, Table) and piece.file else file
                yield file, hashes
                if (left := left - len(hashes)) <= 0:
                    return

    def headers_among(self, rows: int) -> int:
        headers = 0
        with suppress(StreamError):
            for piece in self.source.pieces() if self.source.has_header_row else ():
                table = piece.slice(0, rows) if isinstance(piece, Table) else None
                headers += table.rows - without_headers(self.source, table).rows if table else 0
                if (rows := rows - (table.rows if table else 1)) <= 0:
                    break
        return headers

    def close(self) -> None:
        self.source.close()

    def _pieces(self) -> Iterator[Piece]:
        for piece in self.source.pieces():
            if isinstance(piece, BadRow):
                yield piece
            else:
                yield from map(self._named.added_to, rows_but_headers(self.source, piece))

    def _check_targets(self, sample: Targets) -> TargetChecks:
        layout, known = self.layout, self._options.stored.classes
        judged = None if layout.target_is_certain else sample
        return self.task.checks(self.name, str(layout.schema.target), judged, known)

    def _read(self, passed: Sequence[range], tally: Tally) -> Iterator[Batch | BadRow]:
        checks = self._check_targets(Targets.unknown(0))
        settling, self._settling = self._settling if self.on_new_layout else None, None
        pieces, self._ahead = self._ahead or self._pieces(), None
        for piece in pieces:
            first = tally.rows_passed
            if isinstance(piece, Table):
                if settling:
                    settling.review(piece)
                    checks = self._follow_layout(settling, piece) or checks
                    settling = settling if settling.wants_more() else None
                if not settling:
                    self.source.plain_numbers = self._encoding.plain_numbers
                piece = piece.widened(self.layout.names)
                self._encoding.settle(piece)
                if piece.is_cut and piece.rows == 1:
                    piece = self._unless_cut_short(piece, checks)
            stop = first + (piece.rows if isinstance(piece, Table) else 1)
            if tally.trail:
                tally.trail.add(piece)
            for span in outside(passed, range(first, stop)):
                if span.start >= (self.max_rows or sys.maxsize) + tally.unlabelled_rows:
                    break
                tally.rows_passed = span.stop
                if isinstance(piece, BadRow):
                    yield self._bad_row(str(piece), first)
                    continue
                wanted = self._wanted(piece.slice(span.start - first, span.stop - first), tally)
                if settling:
                    settling.hold(wanted[0])
                yield from self._encoded(*wanted, checks)
            # The piece may end with rows that were passed before.
            tally.rows_passed = min(stop, tally.rows_passed + self._rows_left(tally.rows_given))
            if tally.trail and not any(outside(passed, range(first, first + 1))):
                tally.trail.reach(tally.rows_passed)
            if first < SAMPLE_ROWS <= stop:
                self._check_keys(is_end=False, is_first=True)
            if not self._rows_left(tally.rows_given):
                break
        if settling:
            settling.lay_out()
            checks = self._follow_layout(settling) or checks
        self._finish(tally, checks)

    def _finish(self, tally: Tally, checks: TargetChecks) -> None:
        is_end = self._rows_left(tally.rows_given) > 0
        is_scored = self._options.skips_unlabelled
        self._check_keys(is_end=is_end, is_first=tally.rows_passed < SAMPLE_ROWS, is_last=True)
        self._bare_labels.finish()
        checks.finish(is_whole=is_scored and is_end)
        if is_scored and not tally.rows_given and not self._options.is_windowed:
            way_out = "nothing to learn. Choose the label's column with --target"
            if self._options.purpose is Purpose.TEST:
                way_out = "nothing to score against. Fill it in, or use rillet predict"
            raise StreamError(
                f"column {self.schema.target!r} has no label in {counted(tally.rows_passed, 'row')}"
                f", so there is {way_out}.{self.task.missing_hint}"
            )

    def _follow_layout(
        self, settling: Settling, coming: Table | None = None
    ) -> TargetChecks | None:
        """If the rows so far would now be read otherwise, they are, and the checks are new."""
        before, self._encoding = self.layout, settling.encoding
        self.schema, self.columns = self.layout.schema, self.layout.columns
        if before is self.layout:
            return None
        is_changed = before.columns != self.columns or before.unsettled != self.layout.unsettled
        if not (is_changed or settling.has_faults):
            return None
        assert self.on_new_layout is not None
        checks, pieces = self._check_targets(Targets.unknown(0)), list[Batch | BadRow]()
        for table in settling.held():
            pieces += self._encoded(table, self._encoding.targets(table), range(table.rows), checks)
        batches = [piece for piece in pieces if isinstance(piece, Batch)]
        if is_changed:
            for fault in (piece for piece in pieces if isinstance(piece, BadRow)):
                warnings.warn(f"Left out {fault}", RilletWarning, stacklevel=2)
        ahead = None
        with suppress(StreamError):  # It is told of in its turn.
            if coming := coming and coming.widened(self.layout.names):
                ahead = self._encoding.encode(
                    coming, self._encoding.targets(coming), range(coming.rows)
                )
        self.on_new_layout(batches, ahead)
        return checks

    def _unless_cut_short(self, row: Table, checks: TargetChecks) -> Piece:
        """For a last line without an end. If it looks whole, it is taken to be."""
        layout, targets = self.layout, self._encoding.targets(row)
        ends_in_label = layout.target == len(row.names) - 1 and not self.source.has_keys
        if ends_in_label and (whole := checks.whole_of(targets)) is not None:
            label = str(targets.tolist()[0])
            return CutRow(
                f"{row.place(0)} seems cut short: it has no line end, and its label {label[:40]!r} "
                f"is the start of {str(whole)[:40]!r}. Finish the line."
            )
        if self._options.skips_bad_rows and (fault := self._encoding.fault_of(row)):
            return CutRow(fault)
        return row

    def _check_keys(self, *, is_end: bool, is_first: bool, is_last: bool = False) -> None:
        """A pipe's first rows may lack a key that an option names, but not all of them.

        ``is_first`` is for the one check that is made after the sample's rows, and ``is_last`` for
        that after the pass. A file may give a detector's target on its few anomalies alone.
        """
        given = self._options.columns
        if not (unseen := [key for key in self.source.unseen_keys if key not in self._named]):
            return
        waits = self.can_repeat and not (self.task.needs_labels or self._options.follows)
        seen = [each.name for each in self.layout.features.values() if each.name not in unseen]
        named = {"--target": [given.target], "--weight": [given.weight], "--keep": given.keep}
        named |= {"--id": [given.id], "--text": given.text}
        named |= {flag: [name] for flag, name in given.scheduling.items()}
        for flag, names in (named | {"--ignore": given.ignore, "--nominal": given.nominal}).items():
            for name in (name for name in names if name and name in unseen):
                close = get_close_matches(name, seen, 1, cutoff=0.8) if is_first else []
                hint = (
                    f"Did you mean {close[0]!r}?" if close else f"Its keys are {some_of(seen, 12)}."
                )
                doubt = f"no row has had the key {name!r}, which {flag} names. {hint}"
                if flag == "--target" and self.layout.id is not None and not close:
                    continue  # Its labels may all be still to come.
                if not self._options.serves_model and (
                    close or (is_end and flag in ("--target", "--id"))
                ):
                    raise WrongColumns(doubt)
                if is_last if waits and flag == "--target" else is_first:
                    warnings.warn(f"{self.name}: {doubt}", RilletWarning, stacklevel=2)

    def _wanted(self, table: Table, tally: Tally) -> tuple[Table, Targets, Positions]:
        """The rows that the purpose wants, up to the limit. No others are judged."""
        first, targets = tally.rows_passed - table.rows, self._encoding.targets(table)
        is_scored = self._options.skips_unlabelled and not self._options.is_windowed
        rows = np.flatnonzero(targets.known) if is_scored else np.arange(table.rows)
        if len(rows) >= (left := self._rows_left(first - tally.unlabelled_rows)):
            rows = rows[:left]
            tally.rows_passed = first + int(rows[-1]) + 1
        tally.unlabelled_rows += tally.rows_passed - first - len(rows)
        if len(rows) == table.rows:
            return table, targets, range(first, tally.rows_passed)
        if is_scored and table.from_text and self._bare_labels.wants_rows:
            self._note_skipped(table.take(np.flatnonzero(~targets.known)))
        table = table.take(rows)
        return table, self._encoding.targets(table), first + rows

    def _note_skipped(self, table: Table) -> None:
        if table.rows:
            with suppress(StreamError):  # Their values are not judged.
                targets = self._encoding.targets(table)
                batch = self._encoding.encode(table, targets, range(table.rows))
                self._bare_labels.note_skipped(batch)

    def _encoded(
        self, table: Table, targets: Targets, positions: Positions, checks: TargetChecks
    ) -> Iterator[Batch | BadRow]:
        batch, faults = None, dict[int, str]()
        while table.rows and not batch:  # Features, targets and weights each have their turn.
            try:
                batch = self._bare_labels.unlearned(
                    self._encoding.encode(table, targets, positions), table
                )
                checks.add(targets)
            except BadValues as error:
                bad = error.rows if self._options.skips_bad_rows else error.rows[:1]
                faults |= {int(positions[row]): error.message(row) for row in bad}
                reach = table.rows if self._options.skips_bad_rows else bad[0] + 1
                good = np.delete(np.arange(reach), bad)
                table, positions = table.take(good), np.asarray(positions)[good]
                targets = self._encoding.targets(table)
        start = 0
        for position in (*sorted(faults), sys.maxsize):
            stop = bisect_left(positions, position)
            if batch and stop > start:
                yield batch.slice(start, stop) if faults else batch
            if position in faults:
                yield self._bad_row(faults[position], position)
            start = stop

    def _bad_row(self, fault: str, position: int) -> BadRow:
        if not self._options.skips_bad_rows:
            raise StreamError(fault)
        row = BadRow(f"{self.name}: {fault}")
        row.position = position
        return row
