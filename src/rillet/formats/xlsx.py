"""Excel workbooks."""

import re
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from rillet.errors import BadRow, NoRows, RilletError, RilletWarning, StreamError
from rillet.formats import ReadOptions
from rillet.formats.compression import WORKBOOK_PART, damaged
from rillet.formats.file_source import FileSource, Pieces, gather_rows
from rillet.formats.header import ROWS_EXAMINED, find_header
from rillet.limits import MAX_ROW_CHARACTERS, MAX_WORKBOOK_EXPANSION, MAX_WORKBOOK_TEXT_BYTES
from rillet.rows.table import Table, object_column, rows_per_table
from rillet.text import some_of

_LAST_ROW = 1_048_576
_STRICT = b"http://purl.oclc.org/ooxml/"
_STRICT_NAMESPACE = re.compile(re.escape(_STRICT) + rb"(spreadsheetml|officeDocument|drawingml)/")
_USUAL = rb"http://schemas.openxmlformats.org/\1/2006/"
_BYTES_TO_NAMESPACES = 1 << 20

_Row = tuple[int, Sequence[Any]]

# They are about styles and other parts that hold no data.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


class XlsxSource(FileSource):
    """The first visible sheet that holds a table."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path = path
        with _opened(path) as book:
            self._title, top = self._chosen_sheet(book)
            width = max(len(cells) for _, cells in top)
            texts = [(number, _as_texts(cells, width)) for number, cells in top]
            self._header = find_header(texts, options, unit="row")
            self.remarks, self.nameless = self._header.remarks, self._header.nameless
            self._start(self._pieces_of(book[self._title]), options, guessed_header=True)

    def _chosen_sheet(self, book: Any) -> tuple[str, list[_Row]]:
        """Its title and its first rows."""
        tops = {
            sheet.title: top
            for sheet in book.worksheets
            if sheet.sheet_state == "visible" and (top := list(islice(_rows(sheet), ROWS_EXAMINED)))
        }
        if not tops:
            raise NoRows("there is nothing to read: every sheet is empty. Give a header and rows.")
        tables = [title for title, top in tops.items() if _holds_a_table(top)]
        title = (tables or list(tops))[0]
        if tables[1:]:
            warnings.warn(
                f"{self._path.name}: only the sheet {title!r} is read, not {some_of(tables[1:])}. "
                "To read another, move it to the front.",
                RilletWarning,
                stacklevel=3,
            )
        return title, tops[title]

    def _read(self) -> Pieces:
        with _opened(self._path) as book:
            with _blaming_the_file():
                sheet = book[self._title]
            yield from self._pieces_of(sheet)

    def _pieces_of(self, sheet: Any) -> Pieces:
        stated_rows, first_row = sheet.max_row or _LAST_ROW, self._header.first_row
        rows = ((n, self._checked(n, cells)) for n, cells in _rows(sheet) if n >= first_row)
        most = rows_per_table(self._header.end) // 8  # Cells come slowly, and progress should show.
        yield from gather_rows(rows, partial(self._table, stated_rows), most)

    def _checked(self, number: int, cells: Sequence[Any]) -> Sequence[Any] | BadRow:
        if any(map(_is_filled, (*cells[: self._header.margin], *cells[self._header.end :]))):
            return BadRow(
                f"row {number} has a value beside the table, in a column without a name. "
                "Remove it, or name the column."
            )
        return cells

    def _table(self, stated_rows: int, numbers: list[int], rows: list[Sequence[Any]]) -> Table:
        self._share_read = min(1, numbers[-1] / stated_rows)
        names = self._header.names
        columns = [
            object_column([cells[at] if at < len(cells) else None for cells in rows])
            for at in range(self._header.margin, self._header.end)
        ]
        return Table(names, columns, len(rows), lambda row: f"row {numbers[row]}", from_text=True)


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    try:
        yield
    except RilletError:
        raise
    except Exception as error:  # openpyxl lets through whatever bad XML causes.
        raise StreamError(damaged(error)) from None


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with ExitStack() as held:
        with _blaming_the_file():
            file = held.enter_context(path.open("rb"))  # openpyxl would go by a path's ending.
            _check_expansion(file)
            file = _in_usual_namespaces(file, held)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        yield held.enter_context(closing(book))


def _check_expansion(file: Any) -> None:
    """A part never unpacks to more than its stated size, so nothing need be unpacked to tell."""
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
    unpacked, packed = sum(p.file_size for p in parts), sum(p.compress_size for p in parts)
    held = sum(part.file_size for part in parts if "sharedStrings" in part.filename)
    if unpacked > max(MAX_ROW_CHARACTERS, MAX_WORKBOOK_EXPANSION * packed):
        raise StreamError(
            f"the workbook unpacks to {unpacked // packed:,} times its size, over the limit of "
            f"{MAX_WORKBOOK_EXPANSION}. Save the sheet as CSV."
        )
    if held > MAX_WORKBOOK_TEXT_BYTES:
        raise StreamError(
            f"the workbook holds {held:,} bytes of text, over the limit of "
            f"{MAX_WORKBOOK_TEXT_BYTES:,}. Save the sheet as CSV."
        )


def _in_usual_namespaces(file: Any, held: ExitStack) -> Any:
    """openpyxl finds no sheet in Strict Open XML, though only the namespaces differ."""
    with zipfile.ZipFile(file) as archive:
        with archive.open(WORKBOOK_PART) as part:
            if _STRICT not in part.read(_BYTES_TO_NAMESPACES):
                return file
        usual = held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with zipfile.ZipFile(usual, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
            for name in archive.namelist():
                with archive.open(name) as part, copy.open(name, "w", force_zip64=True) as written:
                    written.write(_STRICT_NAMESPACE.sub(_USUAL, part.read(_BYTES_TO_NAMESPACES)))
                    shutil.copyfileobj(part, written)
    return usual


def _rows(sheet: Any) -> Iterator[_Row]:
    sheet.reset_dimensions()  # Many programs state them wrongly.
    with _blaming_the_file():
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            if number > _LAST_ROW:
                raise StreamError(f"the sheet goes on past row {_LAST_ROW:,}. Save it as CSV.")
            if any(map(_is_filled, cells)):
                yield number, cells


def _is_filled(cell: Any) -> bool:
    return cell is not None and not (isinstance(cell, str) and not cell.strip())


def _holds_a_table(top: list[_Row]) -> bool:
    return sum(sum(map(_is_filled, cells)) > 1 for _, cells in top) > 1


def _as_texts(cells: Sequence[Any], width: int) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells] + [""] * (width - len(cells))
