"""Files as loggers and other programs write them give the clean rows, or the true cause."""

import io
import zipfile
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from feeds import text, write

from rillet import HoeffdingTree, RilletWarning, StreamError, load, open_stream
from rillet.streams.stream import reader_of

VALUES = np.random.default_rng(1).normal(size=(60, 3)).round(3).tolist()
ROWS = [(*row, "up" if row[0] > 0 else "down") for row in VALUES]
FRAME = pd.DataFrame(ROWS, columns=["ax", "ay", "az", "label"])


def rows_of(stream):
    return [(*x.values(), y) for x, y in stream]


def lines(form):
    return [form.format(*row) for row in ROWS]


LAYOUTS = {
    "spaces": ["ax ay az label", *lines("{} {} {} {}")],
    "aligned": FRAME.to_string(index=False).splitlines(),
    "ruled": ["ax  ay  az  label", "--  --  --  -----", *lines("{:7}  {:7}  {:7}  {}")],
    "commented": ["# Logged at 100 Hz, hall B", "# ax ay az label", *lines("{} {} {} {} ")],
    "titled": ["Pump 7", "", "ax ay az label", *lines("{} {} {} {}")],
    "spaces and a tab": ["ax ay az\tlabel", *lines("{} {} {}\t{}")],
    "decimal commas": [
        "ax ay az label",
        *(each.replace(".", ",") for each in lines("{} {} {} {}")),
    ],
    "names with spaces": ["acc x   acc y   acc z   label", *lines("{:<7} {:<7} {:<7} {}")],
    "quotes": ['"acc x" ay az label', *lines('{} {} {} "{}"')],
    "numpy": ["# ax, ay, az, label", *lines("{} {} {} {}")],
    "comments": [
        "# logger v2, serial 44, site A, rack 2",
        "% a, b",
        "ax,ay,az,label",
        *lines("{},{},{},{}"),
    ],
    "banner": ["Firmware 1.2", "Baud 9600", "ax,ay,az,label", *lines("{},{},{},{}")],
    "plotter": lines("ax:{},ay:{},az:{},label:{}"),
    "plotter with a banner": ["Booting...", *lines("ax: {}\tay: {}\taz: {}\tlabel: {}")],
    "pairs with commas": [line.replace(".", ",") for line in lines("ax={};ay={};az={};label={}")],
    "equals": lines("ax={} ay={} az={} label={}"),
    "list": lines('{{"acc": [{}, {}, {}], "label": "{}"}}'),
    "nested lists": lines('{{"imu": {{"acc": [[{}, {}], [{}]]}}, "label": "{}"}}'),
    "toa5": [
        '"TOA5","Site","CR1000","1","OS","CPU:p.CR1","2","Hourly"',
        '"ax","ay","az","label"',
        '"g","g","g",""',
        '"Avg","Avg","Avg","Smp"',
        *lines('{},{},{},"{}"'),
    ],
}
ARFF = [
    "@relation r",
    *(f"@attribute {n} real" for n in ("ax", "ay", "az")),
    "@attribute label {up down}",
    "@data",
]
LAYOUTS |= {
    "arff with tabs": ARFF + lines("{}\t{}\t{}\t{}"),
    "arff with spaces": ARFF + lines("{} {} {} '{}' % a, b"),
    "arff with comments": ARFF + lines("{},{},{},{}%checked"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_file_or_a_pipe_gives_the_clean_rows(rillet, piped, name):
    rows = LAYOUTS[name]
    assert rows_of(open_stream(write("d", *rows))) == ROWS
    done, printed = piped(map(text, rows), "--model", "m", "--target", "label", "--learner", "ht")
    clean = HoeffdingTree()
    clean.learn_many(VALUES, FRAME["label"])
    assert (done.status, load("m").rows_learned, printed[-1]) == (0, 60, 61)
    assert load("m").predict_many(VALUES).tolist() == clean.predict_many(VALUES).tolist()


@pytest.mark.parametrize("form", ["{} {} {} {}", "{} {} {}\t{}", "  {:8} {:8} {:8}  {}"])
def test_spaced_files_need_no_names(opened, form):
    assert rows_of(opened(text(*lines(form)), header=False)) == ROWS


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ("a\tsite\ty\n1\tpump house\tu\n2\tpump yard\tv\n", (1, "pump house", "u")),
        ("a\ty\n1 234\tu\n2 345\tv\n", (1234, "u")),
        ("a,y\n1,pump on\n2,pump off\n", (1, "pump on")),
        ("a,y\n0,12 kg\n1,15 kg\n", (0, "12 kg")),
        ("at a y\n1970-01-01 00:01:00 2 u\n1970-01-01 00:02:00 3 v\n", (60, 2, "u")),
        ("at,y\n00:01:00.5,u\n13:00:01,v\n", (60.5, "u")),
        ("site,y\npump\N{NO-BREAK SPACE}house,u\npump house,v\n", ("pump house", "u")),
    ],
)
def test_spaces_inside_a_value_part_nothing(opened, content, row):
    assert rows_of(opened(content))[0] == row


@pytest.mark.parametrize(
    "cell",
    [
        "[{}, {}, {}]",
        "({}, {})",
        "{};{};{}",
        "{} {} {}",
        "T{}",
        "T={}",
        "12:30:01.5 -> {}",
        "{{'x': {}}}",
    ],
)
def test_numbers_inside_a_cell_never_become_categories(opened, cell):
    content = text("reading,b,y", *(f'"{cell.format(*row)}",1,{row[-1]}' for row in ROWS))
    with pytest.raises(StreamError, match="column 'reading' has numbers inside text"):
        opened(content)
    assert len(rows_of(opened(content, nominal=["reading"]))) == 60


@pytest.mark.parametrize(
    "cell", ["id{}", "A-{}-3", "10.0.0.{}", "v1.2.{}", "555 010 {:04}", "({0}, {0}]", "v1.{}"]
)
def test_names_with_digits_are_categories(opened, cell):
    stream = opened(text("name,y", *(f'"{cell.format(n)}",u' for n in range(60))))
    assert stream.schema.features[0].kind == "nominal"


WHOLE = np.random.default_rng(1).integers(100, 1000, (60, 3)).tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "{} {} {}",
        "{} {} 1{}",
        "b'{}'",
        "{}ppm",
        "-{}dBm",
        "tensor([{}, {}])",
        "np.int64({})",
        "<{}>",
    ],
)
def test_whole_readings_inside_a_cell_are_refused_too(opened, cell):
    with pytest.raises(StreamError, match="numbers inside text"):
        opened(text("reading,y", *(f'"{cell.format(*row)}",u' for row in WHOLE)))


@pytest.mark.parametrize(
    "cell", ["Temp {}", "user:{}", "{}/{}", "Firefox {}.0", "paid 0.{} for lunch"]
)
def test_what_may_be_a_name_or_a_reading_is_named(opened, cell):
    with pytest.warns(RilletWarning, match="'c' is read as categories"):
        opened(text("c,y", *(f"{cell.format(*row)},u" for row in WHOLE * 3)))


@pytest.mark.parametrize("cell", ["2024-03-25 10:00:{:02}", "Room {}"])
def test_a_space_in_a_file_with_commas_parts_nothing(opened, cell):
    stream = opened(text(*(f"{cell.format(n % 9)},{n % 2}" for n in range(60))), header=False)
    assert [y for _, y in stream] == ["0", "1"] * 30


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_row_numbers_may_have_no_field_in_the_header(opened, separator):
    numbered = (f'"{n}" {line}' for n, line in enumerate(lines("{} {} {} {}"), 1))
    assert rows_of(opened(text("ax ay az label", *numbered).replace(" ", separator))) == ROWS
    assert rows_of(opened(FRAME.to_string())) == ROWS


def test_a_spaced_value_may_start_with_a_hash_or_have_a_space_later(opened):
    rows = [f"#{n:02x}ff00  {n}  on" for n in range(200)]
    found = rows_of(opened(text("tint  a  y", *rows, "red  1  shut down"), nominal=["tint"]))
    assert (len(found), found[-1]) == (201, ("red", 1, "shut down"))


def test_the_label_of_pairs_is_the_usual_line_s_last(opened):
    banner = ["rst:0x1 (POWERON_RESET),boot:0x13", "mode:DIO, clock div:1", "load:0x3fff0018,len:4"]
    rows = [line + " retry=1" * (n == 9) for n, line in enumerate(LAYOUTS["equals"])]
    assert [y for _, y in opened(text(*banner, *rows))] == FRAME["label"].tolist()


def test_one_column_to_predict_may_have_spaces(rillet):
    rillet("learn", write("d", *["Route 66,hi", "Area 51,lo"] * 9), "--model", "m", "--no-header")
    done = rillet("predict", write("e", "Route 66", "Area 51"), "--model", "m")
    assert done.out.split() == ["prediction", "hi", "lo"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1 1:0.1 3:2\n-1 2:0.5\n", "LIBSVM"),
        ("t,speed,y\ns,m/s,-\n" + "1,2,u\n" * 9, "line 2.*header line, such as units"),
        ("a b y\n" + "1 2 u\n" * 9 + "1 2 pump on\n", "line 11 has 4 fields.*contains spaces"),
        ('{"a": 1, "y": [0, 1]}\n' * 2, "'y', is a list"),
        ('@relation r\n@attribute a date "YYYY-ww"\n@attribute y {u}\n@data\n', "pattern's 'YYYY'"),
        (
            '@relation r\n@attribute a date "HH:mm z"\n@attribute y {u}\n@data\n"10:00 IST",u',
            "zone is unknown",
        ),
    ],
)
def test_a_refusal_names_the_true_cause(opened, content, cause):
    with pytest.raises(StreamError, match=cause):
        list(opened(content))


@pytest.mark.parametrize(("zone", "hour"), [("UTC", 12), ("CEST", 10), ("GMT-03:00", 15)])
def test_an_arff_date_may_be_as_java_prints_it(opened, zone, hour):
    header = '@relation r\n@attribute a date "EEE MMM dd HH:mm:ss zzz yyyy"\n@attribute y {5%,u}\n'
    stream = opened(f'{header}@data\n"Mon Jul 01 12:00:00 {zone} 2024",5%\n')
    assert rows_of(stream) == [(datetime(2024, 7, 1, hour, tzinfo=UTC).timestamp(), "5%")]


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float64()), pa.large_list(pa.float64()), pa.list_(pa.float64(), 3)]
)
def test_lists_of_numbers_are_columns_in_every_source(tmp_path, kind):
    table = pa.table({"acc": pa.array(VALUES, kind), "label": FRAME["label"]})
    pq.write_table(table, path := tmp_path / "d", row_group_size=7)
    for source in (path, table, table.to_pandas(), table.to_pylist()):
        stream = open_stream(source, target="label")
        assert [each.name for each in stream.schema.features] == ["acc.0", "acc.1", "acc.2"]
        assert rows_of(stream) == ROWS


def test_a_list_may_be_absent_or_longer_further_on(tmp_path):
    lists = [[1]] * 300_000 + [None, [2, 3]]
    pq.write_table(
        pa.table({"v": lists, "id": lists, "y": [0] * len(lists)}), path := tmp_path / "d"
    )
    stream = open_stream(path, ignore=["id"])
    batch = list(reader_of(stream).batches())[-1]
    np.testing.assert_array_equal(batch.values[-3:], [[1, np.nan], [np.nan, np.nan], [2, 3]])


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_text_may_have_a_delta_encoding(tmp_path, encoding):
    table = pa.Table.from_pandas(FRAME.assign(site="north"), preserve_index=False)
    pq.write_table(
        table, path := tmp_path / "d", use_dictionary=["site"], column_encoding={"label": encoding}
    )
    assert rows_of(open_stream(path, ignore=["site"])) == ROWS


def test_a_workbook_may_be_strict_open_xml(tmp_path):
    FRAME.to_excel(usual := io.BytesIO(), index=False)
    with zipfile.ZipFile(usual) as source, zipfile.ZipFile(path := tmp_path / "d", "w") as strict:
        for name in source.namelist():
            content = source.read(name).decode()
            for part in ("spreadsheetml", "officeDocument"):
                content = content.replace(
                    f"schemas.openxmlformats.org/{part}/2006", f"purl.oclc.org/ooxml/{part}"
                )
            strict.writestr(name, content)
    assert rows_of(open_stream(path)) == ROWS


def test_a_model_keeps_a_no_break_space_that_it_has_learned(rillet):
    sites = ["pump\N{NO-BREAK SPACE}house", "yard"]
    model = HoeffdingTree(leaf_prediction="naive-bayes")
    model.learn_many([{"site": site} for site in sites * 9 + ["yard"]], [*sites * 9, "yard"])
    model.save("m")
    done = rillet("predict", write("d", "site,b", *(f"{site},1" for site in sites)), "--model", "m")
    assert done.out.splitlines()[1:] == sites


def test_an_empty_list_is_no_column_of_its_own(opened):
    rows = [f'{{"v": {values}, "y": "u"}}' for values in ("[]", "null", "[1, 2]", "[3]")]
    assert [x for x, _ in opened(text(*rows * 300))][1:4] == [
        {"v.0": first, "v.1": second} for first, second in ((None, None), (1, 2), (3, None))
    ]


def test_learn_many_refuses_numbers_inside_text_unless_they_are_declared_categories():
    frame, labels = pd.DataFrame({"heat": [f"{n}C" for n in range(60)]}), [0, 1] * 30
    with pytest.raises(StreamError, match="numbers inside text"):
        HoeffdingTree().learn_many(frame, labels)
    (model := HoeffdingTree()).learn_many(frame.astype("category"), labels)
    assert (model.rows_learned, model.schema.features[0].kind) == (60, "nominal")


def test_a_spaced_file_of_one_category_resumes_in_any_encoding(rillet, tmp_path):
    for rows in (10, 20):
        (tmp_path / "d").write_text(text("site y", *["north 1", "yard 0"] * rows), "utf-16")
        assert rillet("learn", "d", "--model", "m").status == 0
    assert load("m").rows_learned == 40


@pytest.mark.parametrize(
    "form",
    [
        "Mon, 25 Mar 2024 11:00:{:02} +0100",
        "Mon, 25 Mar 2024 10:00:{:02} GMT",
        "25 Mar 2024 06:30:{:02} -0330 (NST)",
        "25/Mar/2024:11:00:{:02} +0100",
        "[25/Mar/2024:10:00:{:02} +0000]",
        "2024/03/25 12:00:{:02}+02:00",
    ],
)
def test_dates_of_mail_and_web_logs_are_read_in_their_zones(tmp_path, form):
    path = tmp_path / "log.csv"
    path.write_text("at,y\n" + "".join(f'"{form.format(n)}",{"ab"[n % 2]}\n' for n in range(30)))
    stream = open_stream(path)
    assert stream.schema.features[0].kind == "date"
    assert [x["at"] for x, _ in stream] == [1_711_360_800 + n for n in range(30)]


@pytest.mark.filterwarnings("ignore::rillet.RilletWarning")
def test_a_range_of_times_is_no_date_in_another_zone(tmp_path):
    path = tmp_path / "shifts.csv"
    path.write_text(text("at,y", *(f"0{1 + n % 3}.03.2024 10:00-11:00,{n % 2}" for n in range(30))))
    assert next(iter(open_stream(path)))[0] == {"at": "01.03.2024 10:00-11:00"}
