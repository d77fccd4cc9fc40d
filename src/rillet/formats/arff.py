"""ARFF, dense or sparse: its header, and its rows rewritten as CSV."""

import re
from collections.abc import Hashable, Iterable, Iterator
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
from rillet.rows.cells import MISSING_NUMBER, canonical, kept_apart, to_number
from rillet.rows.notation import AmbiguousError, Notation
from rillet.rows.table import rows_per_table
from rillet.schema import Feature

ARFF_START = re.compile(r"(?>\s++|%.*+)*+@(?:relation|attribute)\b", re.IGNORECASE)
DATA_LINE = re.compile(r"^[ \t]*@data\b", re.IGNORECASE | re.MULTILINE)

_QUOTED = r"""'(?>[^'\\\n]++|\\.)*+'|"(?>[^"\\\n]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE_LIST = re.compile(r"\{(.*?)\}\s*(?:%.*)?")
_QUOTE_OR_COMMENT = re.compile(
    rf"""(?<![^,\n])[ \t]*+(?:({_QUOTED})[ \t]*+(?![^,\n%])|%.*|(['"]))|%.*"""
)
# Weka also parts values by blanks. Other programs leave quotes off a value that has them.
_VALUE = re.compile(rf"""(?:{_QUOTED})(?![^\s,%])|%.*|[^\s,%]++""")
_BARE_PERCENT = re.compile(
    rf"""({_QUOTED}|(?<![^\s,])%.*)|(?<![^\s,{{])[^\s,'"%{{}}]++%[^\s,'"{{}}]*+"""
)
_SPACE_BEFORE_A_COMMA = re.compile(rf"^ *+(?:{_QUOTED}|[^\s,{{]++) ++[^\s,]", re.MULTILINE)
_REST_OF_ROW = re.compile(r"[ \t]*+,[ \t]*+[^\s%]|\t++[^\s%]")
_WEIGHT = re.compile(r"[,}][ \t]*+\{[^{}\n]*+\}[ \t]*+$")
_PAIR = rf"""\s*+(\d{{1,9}})\s++({_QUOTED}|[^,{{}}'"\s][^,{{}}]*+)\s*+"""
_SPARSE_VALUE = re.compile(_PAIR)
_SPARSE_ROW = re.compile(rf"\s*+\{{((?:{_PAIR}(?:,|(?=\}})))*)\s*+\}}\s*+,?\s*+(?:%.*)?")
_FIRST_FIELD = re.compile(r'"(?>[^"]|"")*+"|[^,]+')
_ESCAPE = re.compile(r"""\\(['"\\%])""")
_JAVA_DATE = re.compile(r"'([^']*)'|([a-zA-Z])\2*")
_STRPTIME = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "y": "%Y", "M": "%m", "d": "%d"}
_STRPTIME |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"}
_STRPTIME |= {"Z": "%z", "X": "%z", "z": "%z", "E": "%a", "EEEE": "%A", "D": "%j"}
# The zones' short names as Java prints them, by hours ahead of UTC. IST and the like name several.
_ZONES = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2}
_ZONES |= {"EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE = re.compile(rf"\b(?:(?:GMT|UTC)(?=[-+])|({'|'.join(_ZONES)})\b)")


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
                try:
                    form = _JAVA_DATE.sub(_strptime_code, _unquoted(pattern[1]))
                except ValueError as error:
                    raise StreamError(
                        f"line {number}, attribute {name!r}: {error}. Write the dates as "
                        "yyyy-MM-dd HH:mm:ss, or declare the attribute a string."
                    ) from None
                notations[name] = Notation("", partial(_read_date, form), reads_dates=True)
        else:
            raise StreamError("the ARFF header has no @data line. Add it, followed by the rows.")
        if not features:
            raise StreamError(f"line {number}: no @attribute comes before @data. Add them.")
        header = Header(tuple(feature.name for feature in features), first_row=number + 1)
        self._parser = RowParser(header, declared={feature.name: feature for feature in features})
        self.notations = notations
        self._last_has_percents = any("%" in str(each) for each in features[-1].categories)
        super().__init__(reader, options, guessed_header=False)

    def _parse(self, reader: TextReader) -> Iterator[Piece]:
        for text, line in self._parser.blocks(reader):
            rows = _with_commas(text, len(self._omitted), self._last_has_percents)
            yield from self._parser.parse(_rows_to_csv(self._omitted, rows, line), self)


def _feature(name: str, declaration: str, line: int) -> Feature:
    if listed := _VALUE_LIST.fullmatch(declaration):
        declared: list[Hashable] = []
        try:
            row = _requoted(_listed_values(listed[1]))
        except BadRow as error:
            raise StreamError(f"line {line}, attribute {name!r}: {error}") from None
        for _, values in split_rows(row, line, ","):
            if isinstance(values, BadRow):
                raise values
            declared += map(str.strip, values)
        categories: dict[str, Hashable] = {}
        for value in kept_apart(declared):
            text = canonical(value)
            if text not in (None, "?") and len(text.encode()) <= MAX_NAME_BYTES:
                categories.setdefault(text, value)
        return Feature(name, "nominal", tuple(categories.values())[:NAMED_CATEGORIES])
    kind = re.split(r"[\s%\[]", declaration.lower())[0]
    if kind in ("numeric", "real", "integer", "date"):
        return Feature(name, "date" if kind == "date" else "numeric")
    if kind == "string":
        return Feature(name, "nominal")
    raise StreamError(
        f"line {line}, attribute {name!r}: cannot read the type {declaration[:40]!r}. "
        "Use numeric, string, date or a list of values in braces."
    )


def _listed_values(text: str) -> str:
    has_commas = "," in re.sub(_QUOTED, "", text)
    return _quoting_percents(text) if has_commas or "%" in text else ",".join(_VALUE.findall(text))


def _quoting_percents(text: str) -> str:
    """Weka would take the rest of the line for a comment, but other programs declare 50% bare."""
    return _BARE_PERCENT.sub(lambda found: found[1] or f"'{found[0]}'", text)


def _with_commas(block: str, width: int, last_has_percents: bool) -> str:
    """Rows whose values are parted by tabs or spaces, as rows with commas."""

    def percent(found: re.Match[str]) -> str:
        """A comment cannot start before a row's last value."""
        is_last = _REST_OF_ROW.match(block, found.end()) is None
        return found[0] if found[1] or (is_last and not last_has_percents) else f"'{found[0]}'"

    def line_with_commas(line: str) -> str:
        values = [value for value in _VALUE.findall(line) if value[0] != "%"]
        commas = re.sub(rf"{_QUOTED}|%.*", "", line).rstrip().removesuffix(",").count(",")
        is_spaced = (
            len(values) == width
            and commas < (width - 1 if "\t" in line else 1)
            and values[0][0] != "{"
        )
        return ",".join(values) if is_spaced else line

    text = _BARE_PERCENT.sub(percent, block) if "%" in block else block
    if "\t" not in text and (" " not in text or not _SPACE_BEFORE_A_COMMA.search(text)):
        return text
    return "\n".join(map(line_with_commas, text.split("\n")))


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
        raise ValueError("a sparse row must look like {0 1.5, 3 'two words'}. Correct it.")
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
        first = _FIRST_FIELD.match(_requoted(_listed_values(listed[1])))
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
    if code := _STRPTIME.get(match[0]) or _STRPTIME.get(match[2]):
        return code
    if match[2] in "GYwWFukKL":
        raise ValueError(f"the date pattern's {match[0]!r} cannot be read")
    return match[0]


def _read_date(form: str, text: str) -> float:
    if text.lower() in MISSING_NUMBER:
        return to_number(text)
    offsets = _ZONE.sub(lambda zone: f"{_ZONES[zone[1]]:+03}00" if zone[1] else "", text)
    try:
        return to_number(datetime.strptime(offsets if "%z" in form else text, form))
    except (ValueError, re.error):  # The second, if the pattern repeats a field.
        raise AmbiguousError(
            f"{text[:40]!r} does not fit the attribute's date pattern, or its zone is unknown. "
            "Correct it, and write a zone as +0530."
        ) from None
