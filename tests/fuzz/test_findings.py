"""Input that once broke a reader, or that it read in two ways."""

import io
import json
import zipfile
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fuzz import oracle

from rillet import OptionError, StreamError, open_stream


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rows"


def parquet(columns, metadata=None):
    table, content = pa.table(columns, metadata=metadata), io.BytesIO()
    pq.write_table(
        table, content, compression="none", store_schema=bool(metadata), write_statistics=False
    )
    return content.getvalue()


def read_both_ways(path, text, **options):
    path.write_text(text, encoding="utf-8")
    stream = open_stream(path, **options)
    whole = oracle.read(stream)
    with oracle.small_blocks(1):
        assert oracle.read(stream) == whole
    assert whole.error is None
    return whole.rows


@pytest.mark.parametrize(
    ("line", "values"),
    [
        (' "u",w,p', {"a": "u", "b": "w"}),
        ('u,  "w",p', {"a": "u", "b": "w"}),
        ('  "u\nv",w,p', {"a": "u\nv", "b": "w"}),
        ("\ufeffu,w,p", {"a": "u", "b": "w"}),
    ],
)
def test_a_csv_row_is_read_alike_wherever_its_block_starts(path, line, values):
    assert read_both_ways(path, f"a,b,y\nk,l,q\n{line}\n,,\n")[1] == (values, "p")


def test_a_nan_as_c_prints_it_is_missing_whatever_its_neighbours(path):
    rows = read_both_ways(path, "a,y\n1,p\n-nan(ind),p\ntrue,p\n")
    assert [x for x, _ in rows] == [{"a": 1}, {}, {"a": 1}]


def test_a_long_json_label_keeps_its_digits_among_fractions(path):
    text = '{"a":1,"y":0.5}\n{"a":1,"y":9007199254740993}\n'
    assert read_both_ways(path, text)[1][1] == "9007199254740993"


RATINGS = "a,y\n" + "".join(f"1,{i % 12 / 2}\n" for i in range(36))


def test_ratings_are_classes_though_their_first_rows_do_not_repeat(path):
    assert len(read_both_ways(path, RATINGS)) == 36
    assert len(list(open_stream(path, max_rows=12))) == 12
    with oracle.piped(RATINGS.encode(), 0):
        assert len(list(open_stream("-"))) == 36
    with oracle.piped(RATINGS.encode(), 0):
        answers = oracle.command("learn", "-", "--model", path.with_name("model"))
    assert answers.count("\n") == 1 + 36


def test_a_short_pipe_of_measurements_is_refused_at_its_end():
    with oracle.piped(RATINGS[: RATINGS.index("1,0.0", 9)].encode(), 0):
        stream = open_stream("-")
        with pytest.raises(StreamError, match="12 different values in the first 12 rows"):
            list(stream)


@pytest.mark.parametrize("command", ["evaluate - --max-rows 500", "learn - --model model"])
@pytest.mark.filterwarnings("ignore:.*each is learned as a class")
def test_counts_are_refused_though_a_pipe_is_left_before_1000_rows(rillet, command):
    counts = "a,y\n" + "".join(f"1,{i * 97}\n" for i in range(600))
    with oracle.piped(counts.encode(), 0):
        done = rillet(*command.split())
    assert done.status == 2
    assert "looks continuous" in " ".join(done.err.split())


def test_a_date_beyond_python_s_is_missing_and_a_duration_is_seconds(path):
    days = pa.array([1, 2**31 - 1], pa.date32())
    columns = {
        "day": days,
        "days": pa.ListArray.from_arrays([0, 1, 2], days),
        "span": pa.array([1, 2**62], pa.duration("s")),
        "y": ["p", "q"],
    }
    pq.write_table(pa.table(columns), path)
    for source in (path, pa.table(columns)):
        assert [x for x, _ in open_stream(source)] == [
            {"day": 86400, "days.0": 86400, "span": 1},
            {"day": None, "days.0": None, "span": 2**62},
        ]


@pytest.mark.parametrize(
    "notes",
    [
        b"{",
        b"\xff",
        b"[1]",
        json.dumps({"columns": [None, "a"], "index_columns": 3}),
        json.dumps({"columns": [{"field_name": [], "pandas_type": "categorical"}]}),
    ],
)
def test_notes_that_pandas_did_not_write_are_passed_over(path, notes):
    path.write_bytes(parquet({"a": [1], "y": ["p"]}, {"pandas": notes}))
    assert list(open_stream(path)) == [({"a": 1}, "p")]


def test_parquet_text_that_is_not_utf8_is_damage(path):
    path.write_bytes(parquet({"a": pa.array([b"\x97"]).view(pa.string()), "y": ["p"]}))
    with pytest.raises(StreamError, match="damaged"):
        open_stream(path)


def each_byte_altered(content):
    for at, byte in enumerate(content):
        for other in {0, byte ^ 2, byte ^ 0x80} - {byte}:
            yield content[:at] + bytes([other]) + content[at + 1 :]


def count_refusals(path, content):
    refused = 0
    for altered in each_byte_altered(content):
        path.write_bytes(altered)
        refused += 1
        with suppress(StreamError):
            list(open_stream(path))
            refused -= 1
    return refused


def test_a_zip_with_any_byte_altered_is_read_or_refused(path):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("é"), '{"a":1,"y":2}')
    assert count_refusals(path, content.getvalue()) > 100


def test_parquet_with_any_byte_altered_is_read_or_refused(path):
    assert count_refusals(path, parquet({"a": [[1]], "y": [2]})) > 100


@pytest.fixture
def study(tmp_path):
    from fuzz.settings import make_study

    from rillet.study.store import Store

    make_study(store := Store(tmp_path))
    return store


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"rows": 20', '"rows": {}'),
        ('"freeze"', '"melt"'),
        ('"freeze"', ""),
        ("4096", str(10**400)),
    ],
    ids=["type", "policy", "empty list", "budget"],
)
def test_an_edited_plan_is_refused(study, old, new):
    plan = study.folder / "study.json"
    plan.write_text(plan.read_text().replace(old, new))
    with pytest.raises(OptionError, match="is not a study's plan"):
        study.plan()


def test_a_result_with_a_damaged_name_is_refused(study):
    result = next((study.folder / "results").iterdir())
    result.write_bytes(result.read_bytes().replace(b"kappa", b"k\x9fppa"))
    with pytest.raises(OptionError, match="a result cannot be read"):
        study.read(result.stem)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (f"{{ min = 1, max = {10**400} }}", "is not a range"),
        ("9" * 5000, "is not TOML"),
        ("[" * 2000, "is not TOML"),
    ],
    ids=["range", "digits", "depth"],
)
def test_an_outsized_value_in_a_study_file_is_refused(rillet, path, value, message):
    path.write_text(f'streams = "sea"\nlearners = "ht"\n[options]\ngrace_period = {value}\n')
    done = rillet("study", "run", path, "--dry-run")
    assert done.status == 2
    assert message in " ".join(done.err.split())


def test_an_index_with_a_damaged_name_is_rebuilt(study):
    whole, index = study.summaries(), study.folder / ".index"
    index.write_bytes(index.read_bytes().replace(b"answered_by", b"answered_\xf5y"))
    assert study.summaries() == whole


def test_a_number_too_long_to_print_is_refused(rillet, path):
    path.write_text(f'streams = "sea"\nlearners = "ht"\ndelay = 0x{"f" * 5000}\n')
    done = rillet("study", "run", path, "--dry-run")
    assert done.status == 2
    assert "delay" in done.err


def test_a_changed_value_in_a_result_or_the_index_is_noticed(study):
    def change_a_value(file, column):
        with pq.ParquetFile(file) as parquet:
            chunk = parquet.metadata.row_group(0).column(parquet.schema.names.index(column))
        content = bytearray(file.read_bytes())
        content[chunk.data_page_offset + chunk.total_compressed_size - 1] ^= 1
        file.write_bytes(content)

    whole = study.summaries()
    change_a_value(study.folder / ".index", "accuracy")
    assert study.summaries() == whole

    change_a_value(result := next((study.folder / "results").iterdir()), "accuracy")
    for read in (study.summaries, lambda: study.read(result.stem)):
        with pytest.raises(OptionError, match="a result cannot be read"):
            read()
