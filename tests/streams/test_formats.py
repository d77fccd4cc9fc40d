"""Every format gives the rows that a plain CSV file gives."""

import gzip
import io
import json
import resource
import subprocess
import sys
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rillet import RilletWarning, StreamError, open_stream
from rillet.formats import text

NAMES = ["size", "town", "day", "lit", "class"]
ROWS = [
    [1.5, "Zürich", datetime(2024, 3, 25, 6), True, "a"],
    [None, "Oslo", datetime(2024, 3, 26), False, "b"],
    [-2.0, None, None, None, "a"],
    [4.0, "Oslo", datetime(2024, 3, 27), True, None],
]
EXPECTED = [
    ({"size": 1.5, "town": "Zürich", "day": 1711346400.0, "lit": 1.0}, "a"),
    ({"size": None, "town": "Oslo", "day": 1711411200.0, "lit": 0.0}, "b"),
    ({"size": -2.0, "town": None, "day": None, "lit": None}, "a"),
]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]


def json_lines(records):
    return "".join(json.dumps(record, default=str) + "\n" for record in records)


def parquet(table, **options):
    pq.write_table(table, content := io.BytesIO(), **options)
    return content.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def filled(record):
    return {key: value for key, value in record.items() if value is not None}


FRAME = pd.DataFrame(RECORDS)
CONTENTS = {
    "jsonl": json_lines(RECORDS),
    "jsonl, keys omitted": json_lines(map(filled, RECORDS)),
    "jsonl, keys reversed": json_lines(
        [RECORDS[0], *(dict(reversed(r.items())) for r in RECORDS[1:])]
    ),
    "jsonl, keys recased": json_lines(
        [RECORDS[0], *({k.upper(): r[k] for k in r} for r in RECORDS[1:])]
    ),
    "jsonl, blanks": json_lines(RECORDS).replace("\n", '\r\n\r\n{}\n{"size": null}\n'),
    "jsonl, UTF-16": json_lines(RECORDS).encode("utf-16"),
    "jsonl, gzip": gzip.compress(json_lines(RECORDS).encode()),
    "parquet": parquet(pa.Table.from_pylist(RECORDS)),
    "parquet, small groups": parquet(
        pa.Table.from_pylist([dict.fromkeys(NAMES), *RECORDS]), row_group_size=1
    ),
    "parquet, pandas index": FRAME.set_axis([7, 3, 9, 1]).to_parquet(),
    "parquet, named index": FRAME.set_index("size").to_parquet(),
    "parquet, categories": FRAME.astype({"town": "category"}).to_parquet(),
    "xlsx": workbook([NAMES, *ROWS]),
    "xlsx, titles": workbook([["Report"], [], ["March"], NAMES, ROWS[0], [], [" "], *ROWS[1:]]),
    "xlsx, margin": workbook([["Report"], *([None, None, *row] for row in [NAMES, *ROWS])]),
    "xlsx, cover sheet": workbook([["Notes"], ["See the next sheet"]], [NAMES, *ROWS]),
    "xlsx, text cells": workbook([NAMES, *([c if c is None else str(c) for c in r] for r in ROWS)]),
    "csv, margin": "".join(f",{line}\n" for line in FRAME.to_csv(index=False).splitlines()),
    "csv, yes and no": FRAME.to_csv(index=False).replace("True", "Yes").replace("False", "no"),
}


@pytest.mark.parametrize("name", CONTENTS)
def test_a_file_gives_the_same_rows_in_any_format(opened, name):
    stream = opened(CONTENTS[name])
    assert list(stream) == list(stream) == EXPECTED
    assert stream.unlabelled_rows == 1
    assert stream.describe().startswith("4 features: 2 numeric, 1 date (day), 1 nominal (town)")


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_tables_in_memory_give_them_too(table):
    assert list(open_stream(table(RECORDS))) == EXPECTED


ODD_LINES = [
    *('{"a": "3.5", "y": 1}', '{"a": NaN, "y": 1}', '{"a": 1e999, "y": 2.5}', '{"A": 2, "y": "x"}'),
    *("{}", '{"t": ""}', "", '{"t": "\\ud800", "y": 1}', '{"t": "2024-01-01", "y": true}'),
    *('{"a": 1, "a": 2, "y": 1}', f'{{"a": {10**30}, "y": {2**64}}}', '{"t": [1], "y": 0}'),
]


@pytest.mark.parametrize("odd", ODD_LINES)
def test_an_odd_json_line_is_read_alike_in_a_later_block(opened, monkeypatch, odd):
    plain = json_lines({"a": n / 4, "t": f"k{n % 3}", "y": n % 2} for n in range(700))
    content = f"{plain}{odd}\n{plain}"
    in_one_block = list(opened(content))
    monkeypatch.setattr(text, "_READ_BYTES", 4096)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 4096)
    monkeypatch.setattr(text.TextReader.take, "__defaults__", (4096,))
    assert list(opened(content)) == in_one_block


def test_nested_values_get_dotted_names(opened):
    records = [{"wind": {"speed": 3, "from": "N"}, "y": "u"}]
    for content in (json_lines(records), parquet(pa.Table.from_pylist(records))):
        assert list(opened(content)) == [({"wind.speed": 3, "wind.from": "N"}, "u")]


def test_categories_of_numbers_stay_categories_in_parquet(opened):
    frame = pd.DataFrame({"a": pd.Categorical([1, 2]), "y": [0, 1]})
    assert opened(frame.to_parquet()).schema.features[0].kind == "nominal"


def test_a_workbook_without_names_or_with_several_tables(opened):
    assert next(iter(opened(workbook([[1, "u"], [2, "v"]]), header=False))) == ({"x0": 1}, "u")
    with pytest.warns(RilletWarning, match="only the sheet 'Sheet1' is read, not Sheet2"):
        assert list(opened(workbook([NAMES, *ROWS], [["p", "q"], [1, 2]]))) == EXPECTED


def test_whole_numbers_among_semicolons_may_be_followed_by_decimal_commas(opened):
    assert list(opened("a;y\n" + "1;u\n" * 1500 + "2,5;v\n"))[-1] == ({"a": 2.5}, "v")


def test_labels_that_look_alike_are_pointed_out(opened):
    with pytest.warns(RilletWarning, match="'Fault' and 'fault' count as two classes"):
        assert len(list(opened("a,y\n1,Fault\n2,ok\n3,fault\n"))) == 3


def test_a_last_column_of_notes_does_not_pass_for_the_label(rillet, rain):
    rain.write_text(rain.read_text().replace("\n", ",none\n").replace("sky,none", "sky,notes"))
    assert "Every label is the same" in rillet("evaluate", rain).err


@pytest.mark.parametrize(
    "command", [["evaluate"], ["recommend", "--budget", "32K"], ["segments", "--segment-rows", 50]]
)
@pytest.mark.parametrize(("classes", "warned"), [(200, True), (50, False)])
def test_a_last_column_of_ids_does_not_pass_for_the_label(rillet, command, classes, warned):
    Path("ids.csv").write_text("a,id\n" + "".join(f"{n % 7},r{n % classes}\n" for n in range(200)))
    done = rillet(*command, "ids.csv", "--learner", "naive-bayes")
    assert (done.status, "The labels hardly repeat" in done.err) == (0, warned)


ARFF = "@relation r\n@attribute a real\n@attribute b {'p, q',r}\n@attribute y {u,v}\n@data\n"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    st.lists(
        st.tuples(*map(st.sampled_from, (["0", "2.5", "?"], ["'p, q'", "r", "?"], "uv"))),
        min_size=1,
    )
)
def test_sparse_arff_equals_dense(opened, rows):
    def sparse(row):
        pairs = (f"{at} {cell}" for at, cell in enumerate(row) if cell not in ("0", "'p, q'", "u"))
        return "{" + ", ".join(pairs) + "} % a note\n"

    dense = list(opened(ARFF + "".join(",".join(row) + "\n" for row in rows)))
    assert list(opened(ARFF + "".join(map(sparse, rows)))) == dense


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1, "y": 2}\n\n{"a": \n', "line 3 is not a JSON object"),
        ('{"a": 1, "y": 2}\n{"a": 2, "y": 2}\n{"a": "x", "y": 2}\n', "line 3, column 'a'"),
        ('[{"a": 1, "y": 2}]', "JSON array"),
        (json.dumps(RECORDS[0], indent=2, default=str), "indented JSON"),
        (FRAME.to_json(date_format="iso"), "JSON by columns"),
        (ARFF + "{0 1}\n{3 1}\n", "line 7: there is no attribute 3"),
        (ARFF + "{0 1\n", "line 6: a sparse row"),
        (ARFF + "{0 1}, {2}\n", "line 6: a weight in braces"),
        (CONTENTS["parquet"][:-9], "damaged or cut short"),
        (parquet(pa.Table.from_pylist(RECORDS)[:0]), "no rows"),
        (gzip.compress(CONTENTS["parquet"]), "unpacked file"),
        (CONTENTS["xlsx"][:-40], "damaged or cut short"),
        (zipped("xl/workbook.xml", "<a"), "damaged or cut short"),
        (workbook([]), "every sheet is empty"),
        (workbook([["a", "y"], [1, "u"], [2, "u"], ["#DIV/0!", "v"]]), "row 4, column 'a'"),
        (workbook([["a", "y"], *[[1, "u"]] * 150, [1, "u", 3]]), "row 152 has a value beside"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), r"\.xls workbook"),
        (zipped("content.xml", "<a/>"), r"\.ods"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_bad_input_names_the_cause(opened, content, message):
    with pytest.raises(StreamError, match=rf"data\.csv: .*{message}"):
        list(opened(content))


def endless(start, unit):
    """Gigabytes, as many copies of one small gzip member."""
    return gzip.compress(start) + gzip.compress(unit * (2**22 // len(unit))) * 2000


def huge_workbook():
    with zipfile.ZipFile(file := io.BytesIO(CONTENTS["xlsx"]), "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings2.xml", bytes(40 * 2**20))
    return file.getvalue()


PAST_A_LIMIT = {
    "line": lambda: endless(b"a,y\n1,u\n", b"7"),
    "json line": lambda: endless(b'{"a": 1, "y": 2}\n{"a": "', b"7"),
    "blank start": lambda: endless(b"", b"\n"),
    "blank lines": lambda: endless(b"a,y\n1,u\n", b"\n"),
    "empty rows": lambda: endless(b"a,y\n1,u\n", b",\n"),
    "comments": lambda: endless(ARFF.encode(), b"% " + b"x" * 60 + b"\n"),
    "field": lambda: b"a,b,y\n1,x,u\n1," + b"x" * 200_000 + b",u\n",
    "columns": lambda: b"a," * 4_000_000 + b"y\n" + b"1," * 4_000_000 + b"u\n",
    "keys": lambda: json.dumps(dict.fromkeys(range(70_000), 1)).encode(),
    "ever new keys": lambda: json_lines(
        {f"{n}.{k}": 1 for k in range(99)} for n in range(999)
    ).encode(),
    "parquet row": lambda: parquet(pa.table({"a": ["x" * 2**25], "y": [1]}), compression="zstd"),
    "workbook": huge_workbook,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, name):
    (tmp_path / "data").write_bytes(PAST_A_LIMIT[name]())
    done = subprocess.run(
        [sys.executable, "-m", "rillet", "evaluate", tmp_path / "data", "--learner", "ht"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31)),
    )
    assert (done.returncode, "limit" in done.stderr) == (2, True), done.stderr[-500:]
