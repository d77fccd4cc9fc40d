import bz2
import calendar
import csv
import gzip
import io
import lzma
import math
import os
import tracemalloc
import zipfile
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rillet.errors import StreamError
from rillet.limits import MAX_FEATURES
from rillet.schema import Feature, Schema
from rillet.streams import open_stream
from rillet.streams.stream import reader_of

CLEAN = "size,town,class\n1234.5,M\u00e1laga,up\n-2.25,,down\n,New York,up\n"
ROWS = [
    ({"size": 1234.5, "town": "M\u00e1laga"}, "up"),
    ({"size": -2.25, "town": None}, "down"),
    ({"size": None, "town": "New York"}, "up"),
]
LONG = "a,b,y\n" + "".join(f"{n},{n % 7}.5,{n % 2}\n" for n in range(1500))


def zipped(*contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return buffer.getvalue()


def with_labels(labels):
    return "a,y\n" + "".join(f"1,{label}\n" for label in labels)


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": zipped,
}
SPELLINGS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "padded": CLEAN.replace(",", ", ").replace("New York", '"New York"'),
    "title": "Export, March\n\n" + CLEAN,
    "padded title": "Export,,\n,,\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": CLEAN.replace("up\n", "up\n\n,,\n  \n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas in rows": CLEAN.replace("\n", ",\n").replace("class,", "class"),
    "missing words": CLEAN.replace(",,", ",N/A,").replace("\n,", "\nNULL,"),
} | {name: compress(CLEAN.encode()) for name, compress in COMPRESSORS.items()}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_one_file_read_alike(opened, spelling):
    stream = opened(SPELLINGS[spelling])
    assert list(stream) == ROWS
    assert list(stream) == ROWS
    assert (
        stream.unlabelled_rows,
        reader_of(stream).share_done(reader_of(stream).tally.rows_given),
    ) == (0, 1)


@pytest.mark.parametrize("delimiter", ";\t|")
def test_commas_in_titles_and_values_do_not_pass_for_the_delimiter(opened, delimiter):
    lists = "n;v;y\n" + "1;[1, 2, 3, 4];u\n" * 3
    assert list(opened(lists.replace(";", delimiter))) == [({"n": 1, "v": "[1, 2, 3, 4]"}, "u")] * 3
    titles = "Export, March\nOslo, Norway\nSmith, John\n\n"
    wide = titles + "".join(f"f{n};" for n in range(1000)) + "y\n" + ("1,25;" * 1000 + "u\n") * 9
    assert opened(wide.replace(";", delimiter)).describe().startswith("1,000 features: 1,000 num")


def test_zeros_from_a_serial_line_cost_only_their_row(opened):
    with pytest.raises(StreamError, match="line 3 has 1 field"):
        list(opened("a;y\n1,5;u\n\0\0\n2,5;v\n"))


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *product(["°C", "±½", "$", "µg/m³"], ["utf-8", "utf-8-sig", "utf-16"]),
        *product(["°C", "$", "µg/m³"], ["cp1252"]),
    ],
)
def test_text_that_is_unlike_prose_keeps_its_letters(opened, encoding, word):
    content = f"{word},y\n" + f"{word},{word}\n" * 3
    assert list(opened(content.encode(encoding))) == [({word: word}, word)] * 3


@pytest.mark.parametrize("name", ["electricity", "airlines_first5999", "gas_sensor_first5933"])
def test_public_files_read_as_in_pandas(data, name):
    expected = pd.read_csv(data(f"{name}.csv.gz"))
    rows, labels = zip(*open_stream(data(f"{name}.csv.gz")), strict=True)
    assert list(labels) == expected.pop(expected.columns[-1]).astype(str).tolist()
    pd.testing.assert_frame_equal(
        pd.DataFrame(rows), expected, check_dtype=False, rtol=1e-14, atol=0
    )


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.floats(allow_nan=False), st.text('ab,;" \n\u00e9')), min_size=1),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(opened, tiny_blocks, rows, quoting):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows([("n", "t", "y"), *((*row, "k") for row in rows)])
    expected = [({"n": number, "t": word.strip() or None}, "k") for number, word in rows]
    assert list(opened(text.getvalue())) == expected


def test_line_numbers_count_titles_blank_lines_and_line_breaks_in_quotes(opened, tiny_blocks):
    text = 'Title\n\na,b,y\n1,"two\nlines",u\n\n2,5" disk,v\n3,c,\noops,c,u\n'
    with pytest.raises(StreamError, match="line 9, column 'a': 'oops'"):
        list(opened(text))


def test_options_name_columns_in_any_case_and_spacing(opened):
    text = " Row ID ,Class,Zip,W,Size\n1,a,10,2,0.5\n2,b,10.0,0,1.5\n"
    stream = opened(text, target="class", ignore=["row_id"], nominal=["ZIP"], weight="w")
    assert list(stream) == [({"Zip": "10", "Size": 0.5}, "a"), ({"Zip": "10", "Size": 1.5}, "b")]
    assert next(reader_of(stream).batches()).weights.tolist() == [2, 0]
    assert stream.describe() == (
        "2 features: 1 numeric, 1 nominal (Zip); label: Class; weight: W; ignored: Row ID"
    )


def test_a_schema_chooses_orders_and_types_the_features(opened, tmp_path):
    schema = Schema({"c": "hashed", "a": ["NA", "EU"]}, target="y", spare_features=1)
    schema.save(tmp_path / "schema.json")
    stream = opened("A,y,b,c,d\nNA,u,1,2,3\n", schema=tmp_path / "schema.json")
    assert stream.schema == schema
    assert [list(x.items()) for x, _ in stream] == [[("c", "2"), ("a", "NA"), ("b", 1.0)]]
    assert "ignored: d" in stream.describe()


@pytest.mark.parametrize("text", ["1.5,2,a\n3.5,4,b\n", "1,5;2;a\n3,5;4;b\n"])
def test_a_file_without_a_header(opened, text):
    with pytest.raises(StreamError, match="--no-header"):
        opened(text)
    assert next(iter(opened(text, header=False))) == ({"x0": 1.5, "x1": 2}, "a")
    named = opened(text, header=False, schema=Schema(["p", "q"]))
    assert next(iter(named)) == ({"p": 1.5, "q": 2}, "a")


def test_a_schema_names_the_columns_around_the_label(opened):
    stream = opened("u,1,2\n", header=False, target="x0", schema=Schema(["p", "q"]))
    assert list(stream) == [({"p": 1, "q": 2}, "u")]


@pytest.mark.parametrize("names", ["0,1,2,3,4,5", "400,402,404,406,408,class", ",a,b,c,d,y"])
def test_numbers_and_blanks_can_be_names(opened, names):
    assert len(list(opened(names + "\n9,1,7,1,3,u\n9,2,7,1,3,v\n"))) == 2


@pytest.mark.parametrize(
    "date", ["2024-03-25 13:30", "25/03/2024 13:30", "3/25/2024 1:30 PM", "25 Mar 2024 13:30:00"]
)
def test_dates_are_numbers(opened, date):
    stream = opened(f"when,y\n{date},a\n")
    assert list(stream) == [({"when": calendar.timegm((2024, 3, 25, 13, 30, 0))}, "a")]
    assert "1 date (when)" in stream.describe()


@pytest.mark.parametrize("values", [["192.168.100.200"], ["true", "false", "true", "unknown"]])
def test_categories_that_resemble_numbers(opened, values):
    stream = opened("a,y\n" + "".join(f"{value},u\n" for value in values))
    assert [x["a"] for x, _ in stream] == values


def test_extreme_numbers_pass_through(opened):
    stream = opened("a,y\n1700000000.001,u\n1e300,u\n-inf,u\n1e999,u\ntrue,u\n")
    assert [x["a"] for x, _ in stream] == [1700000000.001, 1e300, -math.inf, math.inf, 1]


def test_the_sample_settles_kinds_but_not_categories(opened):
    text = "empty,word,y\n" + ",,u\n" * 900 + ",red,u\n" * 200 + "2.5,blue,v\n"
    for max_rows in (None, 3):
        schema = opened(text, max_rows=max_rows).schema
        assert schema == Schema([Feature("empty"), Feature("word", "nominal")], target="y")
    assert list(opened(text))[-1] == ({"empty": 2.5, "word": "blue"}, "v")
    assert next(reader_of(opened(text, max_rows=3)).batches()).targets.classes == ["u"]


def test_rows_without_a_label_are_counted_and_not_read(opened):
    stream = opened("a,y\n1,u\noops,\n3,?\n4,#N/A\n5,none\n6,\n7,u\n", max_rows=2)
    assert [y for _, y in stream] == ["u", "none"]
    assert stream.unlabelled_rows == 3


@pytest.mark.parametrize("bad", ["1,2\n", "1,2,3,4\n", "x,2,0\n", '"1,2,0\n', "1,2," + "y" * 2000])
@pytest.mark.parametrize("good_rows", [10, 1200])
def test_rows_past_max_rows_cause_no_error(opened, bad, good_rows):
    text = "".join(LONG.splitlines(keepends=True)[: good_rows + 1]) + bad
    assert len(list(opened(text, max_rows=good_rows))) == good_rows
    with pytest.raises(StreamError, match=f"data.csv: line {good_rows + 2}"):
        list(opened(text))


@pytest.mark.parametrize("kind", COMPRESSORS)
def test_an_archive_cut_short_is_refused(opened, kind):
    with pytest.raises(StreamError, match=r"data.csv: .*damaged or cut short"):
        list(opened(COMPRESSORS[kind](LONG.encode())[:-30]))


def test_rows_before_the_damage_can_be_read(opened):
    assert len(list(opened(gzip.compress(LONG.encode())[:-30], max_rows=100))) == 100


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("\n \n", {}, "empty"),
        ("a,b,y\n", {}, "header but no rows"),
        ("a\n1\n", {}, "only one column"),
        (bytes(range(256)) * 9, {}, "not text"),
        (CLEAN.encode("utf-16-le"), {}, "not text"),
        (with_labels(["Москва"] * 30).encode("cp1251"), {}, "not text"),
        (zipped("a", "b"), {}, "holds 2 files"),
        ("a,b,y\n1,2\n", {}, "line 2 has 2 fields, not 3. It ends before column 'y'"),
        ("a,b,y\n1,2,u,4\n1,2,u\n", {}, "line 2 has 4 fields, not 3"),
        ("a,y\n1,2,u\n1,2,u\n", {}, "line 2 has 3 fields, not 2"),
        ("a,y\n1,u\n2,u\nerr,v\n", {}, "line 4, column 'a': 'err' .*--nominal"),
        ("a,y\n" + "".join(f"{n}.5 kg,u\n" for n in range(30)), {}, "line 2, column 'a': '0.5 kg'"),
        ("a,y\n01/02/2024,u\n", {}, "line 2, column 'a': '01/02/2024' could have"),
        ("a,y\n" + "01/01/2024,u\n" * 1500 + "01/02/2024,u\n", {}, "line 1502.* could have"),
        ("a,y\n" + "2024/01/01,u\n" * 1500 + "01/02/2024,u\n", {}, "line 1502.* could have"),
        ("a,y\n" + "1 234,u\n" * 1500 + '"1,234",u\n', {}, "line 1502.* could have"),
        ('a,y\n"1,234",u\n', {}, "'1,234' could have thousands separators or decimal commas"),
        ("a,a,y\n1,2,u\n", {}, "columns 1 and 2 are both named 'a'"),
        ("a,y\n1,\n2,\n", {}, "'y' has no label in 2 rows"),
        (CLEAN, {"target": "clas"}, "no column 'clas', which --target names. Did you mean 'class'"),
        (CLEAN, {"ignore": ["zzz"]}, "--ignore names. Choose from size, town, class"),
        (CLEAN, {"ignore": ["size", "town"]}, "no features"),
        (CLEAN, {"target": "size", "weight": "size"}, "one role"),
        (CLEAN, {"schema": Schema(["sise"])}, "the schema names. Did you mean 'size'"),
        (CLEAN, {"weight": "size"}, "line 3, column 'size': the weight is -2.25"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_names_the_file_and_the_cause(opened, content, options, message):
    with pytest.raises(StreamError, match=rf"^[^:]*data\.csv: [^/]*{message}"):
        list(opened(content, **options))


def test_a_missing_file_and_an_empty_folder(tmp_path):
    with pytest.raises(StreamError, match=r"no such file\. Did you mean agr-abrupt"):
        open_stream("agr_abrupt")
    with pytest.raises(StreamError, match="has no recordings"):
        open_stream(tmp_path)


def test_an_endless_line_is_refused(opened):
    with pytest.raises(StreamError, match="line 3 is over the limit"):
        list(opened(gzip.compress(b"a,y\n1,u\n" + b"1" * 2**25, 1)))


@pytest.mark.parametrize(
    "labels",
    [
        np.random.default_rng(1).random(40),
        np.random.default_rng(1).normal(20, 3, 1000).round(1),
        np.random.default_rng(1).integers(10**6, size=1000),
        np.random.default_rng(1).normal(800, 200, 1000).round(),
    ],
)
def test_a_continuous_target_is_refused_unless_nominal(opened, labels):
    with pytest.raises(StreamError, match=r"'y' looks continuous.*--nominal"):
        opened(with_labels(labels))
    assert len(list(opened(with_labels(labels), nominal=["y"]))) == len(labels)


@pytest.mark.parametrize(
    "labels",
    [
        range(1000),
        [f"{n}.0" for n in range(1000)],
        [f"class {n}" for n in range(1000)],
        np.random.default_rng(1).integers(1000, size=1000) * 9973,
        [0.5, 1.5, 2.5] * 9,
    ],
)
@pytest.mark.filterwarnings("ignore:.*each is learned as a class")
def test_many_classes_are_accepted(opened, labels):
    assert [y for _, y in opened(with_labels(labels))] == list(map(str, labels))


def test_wide_files(opened):
    def wide(columns):
        return "".join(f"f{n}," for n in range(columns)) + "y\n" + ("2," * columns + "u\n") * 2

    stream = opened(wide(10_000))
    assert stream.describe() == "10,000 features: 10,000 numeric; label: y"
    assert next(reader_of(stream).batches()).values.sum() == 40_000
    with pytest.raises(StreamError, match="32,769 features are over the limit"):
        opened(wide(MAX_FEATURES + 1))


def test_unique_ids_do_not_grow_memory(opened, monkeypatch):
    monkeypatch.setattr("rillet.formats.text._MOST_BLOCKS_IN_ONE", 1)
    stream = opened("id,y\n" + "".join(f"u{n:0200},a\n" for n in range(50_000)))
    tracemalloc.start()
    try:
        held = [
            tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes()
            for _ in reader_of(stream).batches()
        ]
    finally:
        tracemalloc.stop()
    assert len(held) > 8
    assert max(held[4:]) < max(held[:4]) + 500_000


def test_a_pipe_gives_each_row_as_it_comes(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as feed:
        monkeypatch.setattr("sys.stdin", stdin)
        feed.write(b"a,b,y\n,red,u\n")
        stream = open_stream("-")
        rows = iter(stream)
        assert next(rows) == ({"a": None, "b": "red"}, "u")
        feed.write(b"2,3,v\n")
        assert next(rows) == ({"a": 2, "b": "3"}, "v")
        feed.write(b"late,3,v\n")
        with pytest.raises(StreamError, match="standard input: line 4, column 'a'"):
            next(rows)
        with pytest.raises(StreamError, match="only once"):
            list(stream)


def test_a_compressed_pipe_with_a_continuous_target(monkeypatch):
    content = gzip.compress(with_labels(np.arange(99) / 7).encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    with pytest.raises(StreamError, match="looks continuous"):
        list(open_stream("-"))
