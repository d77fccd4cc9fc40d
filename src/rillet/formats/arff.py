"""ARFF, dense or sparse: its header, and its rows rewritten as CSV."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import starmap

from rillet.errors import BadRow, StreamError
from rillet.formats import Piece, ReadOptions
from rillet.formats.csv import Lines, RowParser, split_rows
from rillet.formats.file_source import TextSource, gather_rows
from rillet.formats.header import Header, check_width
from rillet.formats.text import TextReader
from rillet.limits import MAX_NAME_BYTES, NAMED_CATEGORIES
from rillet.rows.cells import MISSING_NUMBER, canonical, to_number
from rillet.rows.notation import Notation
from rillet.rows.table import rows_per_table
from rillet.schema import Feature

ARFF_START = re.compile(r"(?:\s++|%.*+)*+@(?:relation|attribute)\b", re.IGNORECASE)
DATA_LINE = re.compile(r"^[ \t]*@data\b", re.IGNORECASE | re.MULTILINE)

_QUOTED = r"""'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE_LIST = re.compile(r"\{(.*?)\}\s*(?:%.*)?")
_QUOTE_OR_COMMENT = re.compile(
    rf"""(?<![^,\n])[ \t]*+(?:({_QUOTED})[ \t]*+(?![^,\n%])|%.*|(['"]))|(?<=[ \t])%.*"""
)
_WEIGHT = re.compile(r"[,}][ \t]*+\{[^{}\n]*+\}[ \t]*+$")
_PAIR = rf"""\s*+(\d{{1,9}})\s++({_QUOTED}|[^,{{}}'"\s][^,{{}}]*+)\s*+"""
_SPARSE_VALUE = re.compile(_PAIR)
_SPARSE_ROW = re.compile(rf"\s*+\{{((?:{_PAIR}(?:,|(?=\}})))*)\s*+\}}\s*+,?\s*+(?:%.*)?")
_FIRST_FIELD = re.compile(r'"(?:[^"]|"")*+"|[^,]+')
_ESCAPE = re.compile(r"""\\(['"\\%])""")
_JAVA_DATE = re.compile(r"'([^']*)'|([a-zA-Z])\2*")
_STRPTIME = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "y": "%Y", "M": "%m", "d": "%d"}
_STRPTIME |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"}
_STRPTIME |= {"Z": "%z", "X": "%z"}


class ArffSource(TextSource):
    """A file or a pipe whose header is among the lines ``head``."""

    def __init__(self, reader: TextReader, head: str, options: ReadOptions) -> None:
        features: list[Feature] = []
        notations: dict[str, Notation] = {}
        self._omitted: list[str] = []
        for number, line in enumerate(map(str.strip, head.split("\n")), 1):
            if not line or line.lower().startswith(("%", "@relation")):
                continue
            if DATA_LINE.match(line):
                break
            if (attribute := _ATTRIBUTE.fullmatch(line)) is None:
                raise StreamError(
                    f"line {number}: expected @attribute or @data, not {line[:40]!r}."
                )
            name, declaration = _unquoted(attribute[1]).strip(), attribute[2]
            features.append(_feature(name, declaration, number))
            self._omitted.append(_omitted_value(declaration))
            check_width(len(features), f"up to line {number}, the header")
            if pattern := re.match(rf"date\s+({_QUOTED}|[^\s%]+)", declaration, re.IGNORECASE):
                form = _JAVA_DATE.sub(_strptime_code, _unquoted(pattern[1]))
                notations[name] = Notation("", partial(_read_date, form), reads_dates=True)
        else:
            raise StreamError("the ARFF header has no @data line. Add it, followed by the rows.")
        if not features:
            raise StreamError(f"line {number}: no @attribute comes before @data. Add them.")
        header = Header(tuple(feature.name for feature in features), first_row=number + 1)
        self._parser = RowParser(header, declared={feature.name: feature for feature in features})
        self.notations = notations
        super().__init__(reader, options, guessed_header=False)

    def _parse(self, reader: TextReader) -> Iterator[Piece]:
        for block in self._parser.blocks(reader):
            yield from self._parser.parse(_rows_to_csv(self._omitted, *block))


def _feature(name: str, declaration: str, line: int) -> Feature:
    if listed := _VALUE_LIST.fullmatch(declaration):
        categories: dict[str, str] = {}
        try:
            row = _requoted(listed[1])
        except BadRow as error:
            raise StreamError(f"line {line}, attribute {name!r}: {error}") from None
        for _, values in split_rows(row, line, ","):
            if isinstance(values, BadRow):
                raise values
            for value in map(str.strip, values):
                text = canonical(value)
                if text not in (None, "?") and len(text.encode()) <= MAX_NAME_BYTES:
                    categories.setdefault(text, value)
        return Feature(name, "nominal", tuple(categories.values())[:NAMED_CATEGORIES])
    kind = re.split(r"[\s%\[]", declaration.lower())[0]
    if kind in ("numeric", "real", "integer", "date"):
        return Feature(name)
    if kind == "string":
        return Feature(name, "nominal")
    raise StreamError(
        f"line {line}, attribute {name!r}: cannot read the type {declaration[:40]!r}. "
        "Use numeric, string, date or a list of values in braces."
    )


def _rows_to_csv(omitted: list[str], block: str, line: int) -> Iterable[Lines | BadRow]:
    if "{" not in block:
        with suppress(BadRow):  # Its line is found below.
            return [Lines(_dense_to_csv(block), line)]

    def rewritten(number: int, text: str) -> tuple[int, str | BadRow]:
        try:
            return number, _row_to_csv(omitted, text)
        except ValueError as error:
            return number, BadRow(f"line {number}: {error}")

    return gather_rows(
        starmap(rewritten, enumerate(block.split("\n")[:-1], line)),
        lambda numbers, rows: Lines("".join(rows), numbers[0]),
        rows_per_table(len(omitted)),
    )


def _dense_to_csv(block: str) -> str:
    if any(mark in block for mark in "'\"%"):
        block = _requoted(block)
    return block.replace(",\n", "\n")  # MOA ends each row with a comma.


def _row_to_csv(omitted: list[str], text: str) -> str:
    is_sparse = text.lstrip().startswith("{")
    row = text if is_sparse else _dense_to_csv(text + "\n")
    if _WEIGHT.search(row):
        raise ValueError(
            "a weight in braces cannot be read. Give weights their own attribute, for --weight."
        )
    if not is_sparse:
        return row
    if (braced := _SPARSE_ROW.fullmatch(text)) is None:
        raise ValueError("a sparse row must look like {0 1.5, 3 'two words'}. Mend it.")
    fields = list(omitted)
    for index, value in _SPARSE_VALUE.findall(braced[1]):
        if int(index) >= len(fields):
            raise ValueError(
                f"there is no attribute {index}. They are numbered 0 to {len(fields) - 1}."
            )
        fields[int(index)] = _requoted(value) if value[0] in "'\"" else value
    return ",".join(fields) + "\n"


def _omitted_value(declaration: str) -> str:
    """What a sparse row means by leaving a value out: 0, or the first category."""
    if listed := _VALUE_LIST.fullmatch(declaration):
        first = _FIRST_FIELD.match(_requoted(listed[1]))
        return first[0].strip() if first else ""
    return "" if declaration.lower().startswith(("string", "date")) else "0"


def _requoted(text: str) -> str:
    """The text without comments, and with CSV's quoting."""

    def replacement(match: re.Match[str]) -> str:
        if match[2]:  # In CSV it would swallow the following lines.
            raise BadRow(
                "a quote opens and is not closed at the end of its value. Close it, and write a "
                f"quote inside quotes as \\{match[2]}."
            )
        return '"' + _unquoted(match[1]).replace('"', '""') + '"' if match[1] else ""

    return _QUOTE_OR_COMMENT.sub(replacement, text)


def _unquoted(text: str) -> str:
    return _ESCAPE.sub(r"\1", text[1:-1]) if text[0] in "'\"" else text


def _strptime_code(match: re.Match[str]) -> str:
    if match[1] is not None:
        return match[1]
    return _STRPTIME.get(match[0]) or _STRPTIME.get(match[2], match[0])


def _read_date(form: str, text: str) -> float:
    if text.lower() in MISSING_NUMBER:
        return to_number(text)
    try:
        return to_number(datetime.strptime(text, form))
    except re.error as error:  # The format repeats a field.
        raise ValueError(error) from None
