"""Whatever PyArrow splits and converts must be read as the csv and json modules would have it."""

import json
import random
import warnings

import numpy as np
import pytest

from rillet import open_stream
from rillet.errors import BadRow, StreamError
from rillet.formats import Purpose, ReadOptions, csv, jsonl, text
from rillet.rows import hashing
from rillet.rows.cells import canonical
from rillet.rows.columns import Columns
from rillet.rows.notation import NOTATIONS, PLAIN
from rillet.rows.table import object_column
from rillet.streams.opening import open_reader

ODD_NUMBERS = [
    *("nan", "NaN", "-nan", "nan(1)", "-nan(ind)", "inf", "-Infinity", "+INF", "1e999", "1e-999"),
    *("", "?", " ", " ?", "NA", "n/a", "null", "None", "-", ".", '""', '"?"', "#DIV/0!", "ERR"),
    *('"1,234"', '"1,5"', "1.234.567", "1 234", "1'234", "1_000", "0x1F", "1d3", "1e", "5%", "1f"),
    *("9007199254740993", "1" + "0" * 400, "-0", "007", "+1", "+-1", ".5", "5.", "1E+5", '"2.5"'),
    *(" 3", "3 ", "\t3", '" 3"', ' "3"', '"3\n"', "\N{MINUS SIGN}3", "\N{FULLWIDTH DIGIT ONE}"),
    *("true", "FALSE", "yes", "2024-01-31", "12:30", "red", "3\0", "2.2250738585072011e-308"),
    "0." + "1" * 140_000,
]
ODD_JSON = [
    *("null", "NaN", "Infinity", "-Infinity", "Inf", "1e999", "-0", "-0.0", "1E+5", "01", "1."),
    *("9007199254740993", "-9007199254740993", "1" + "0" * 30, "true", '""', '"?"', '"1.5"'),
    *('"1,234"', '"red"', "[1]", '{"in":1}', '"{"', '"}"', "1}{", '1,"a":2', '1,"new":2'),
]


def messy_csv(draw):
    mark = draw.choice(",,;\t")
    names = draw.choice([["a", "b", "c", "y"], ["a", "b", "c", "y"], ["1", "2", "3", "y"]])
    turns_at, lines = draw.choice([10, 1050, 9999, 9999]), [mark.join(names)]
    for row in range(1100):
        cells = [repr(draw.gauss(0, 1)), str(draw.randrange(99)), f"{draw.random():.2f}"]
        cells.append(draw.choice("12"))
        if row >= turns_at:
            cells[2] = draw.choice(["low", "high", '"0,5"'])
        if draw.random() < 0.03:
            cells[draw.randrange(3)] = draw.choice(ODD_NUMBERS)
        if draw.random() < 0.005:
            cells = draw.choice([names, [""] * 4, [" "] * 4, cells[1:], ["", "", "", "1"]])
        lines.append(mark.join(cells))
    return "\n".join(lines) + "\n"


def messy_json(draw):
    lines = []
    for _ in range(2000):
        cells = [repr(draw.gauss(0, 1)), str(draw.randrange(99)), draw.choice("12")]
        if draw.random() < 0.004:
            cells[draw.randrange(3)] = draw.choice(ODD_JSON)
        lines.append('{{"a":{},"b":{},"y":{}}}\n'.format(*cells))
    return "".join(lines)


def all_that_is_read(path, **roles):
    options = ReadOptions(
        Columns.given(target="y", **roles), purpose=Purpose.LEARN, skips_bad_rows=True
    )
    found = []
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        try:
            reader = open_reader(path, options)
            for piece in reader.read():
                if isinstance(piece, BadRow):
                    found.append(str(piece))
                else:
                    rows = zip(piece.positions, piece.dicts(), piece.targets.tolist(), strict=True)
                    found += [(int(position), x, canonical(y)) for position, x, y in rows]
            found += np.concatenate([*reader.row_hashes(None)]).tolist()
        except StreamError as error:
            found.append(str(error))
    return found, [str(each.message) for each in told]


@pytest.fixture
def short_blocks(monkeypatch):
    monkeypatch.setattr(text, "_READ_BYTES", 512)
    monkeypatch.setattr(csv, "BLOCK_CHARACTERS", 1)
    monkeypatch.setattr(csv, "_CHARACTERS_PER_COLUMN", 128)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 256)
    monkeypatch.setattr(csv, "_BLOCKS_AFTER_A_MESS", 0)


def counting(monkeypatch, owner, name):
    """Gives a list of whether each call took the quick way."""
    original, taken = getattr(owner, name), []

    def call(*arguments):
        found = original(*arguments)
        taken.append(found is not None)
        return found

    monkeypatch.setattr(owner, name, call)
    return taken


@pytest.mark.usefixtures("short_blocks")
def test_messy_csv_is_read_alike_on_both_paths(tmp_path, monkeypatch):
    path, converted = tmp_path / "rows.csv", counting(monkeypatch, csv.RowParser, "_with_numbers")
    for seed in range(6):
        path.write_text(messy_csv(random.Random(seed)), "utf-8")
        quick = all_that_is_read(path)
        with monkeypatch.context() as careful:
            careful.setattr(csv.RowParser, "_regular_columns", lambda *_: None)
            assert quick == all_that_is_read(path), seed
    assert set(converted) == {True, False}


def test_each_odd_number_is_converted_as_its_text_is_read(tmp_path, monkeypatch):
    path = tmp_path / "rows.csv"
    for odd in ODD_NUMBERS:
        path.write_text("a,b,y\n" + "1.5,2,u\n2.5,3,v\n" * 8 + f"{odd},4,u\n", "utf-8")
        quick = all_that_is_read(path)
        with monkeypatch.context() as careful:
            careful.setattr(csv.RowParser, "_with_numbers", lambda *_: None)
            assert quick == all_that_is_read(path), odd[:40]


def test_numbers_that_are_kept_or_are_categories_stay_as_written(rillet, tmp_path):
    (tmp_path / "rows.csv").write_text("id,code,x,y\n" + "007,9007199254740993,1.50,a\n" * 3)
    done = rillet("learn", "rows.csv", "--model", "m", "--keep", "id", "--nominal", "code")
    assert done.out.splitlines()[-1] == "007,a"
    found, _ = all_that_is_read(tmp_path / "rows.csv", nominal=["code"])
    assert found[0][1] == {"id": 7, "code": "9007199254740993", "x": 1.5}


def test_a_kept_json_number_is_spelled_alike_in_every_block(rillet, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_READ_BYTES", 8192)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 4096)
    written = ["7", "7.5", "8.0"] * 1000
    rows = (f'{{"who":{cell},"x":{n % 7},"y":{n % 2}}}\n' for n, cell in enumerate(written))
    (tmp_path / "a.jsonl").write_text("".join(rows))
    rillet("learn", "a.jsonl", "--model", "m", "--ignore", "who", "--target", "y")
    done = rillet("predict", "a.jsonl", "--model", "m", "--keep", "who", "--output", "jsonl")
    assert [repr(json.loads(line)["who"]) for line in done.out.splitlines()] == written


@pytest.mark.parametrize("slow_row", ["", ' "x",1,a\n'])
def test_a_kept_cell_has_no_padding_whichever_way_it_was_split(rillet, tmp_path, slow_row):
    cells = {" bob": "bob", '" ann"': "ann", "eve ": "eve ", "": None, "?": None, " ?": None}
    rows = "".join(f"{cell},{n},{'ab'[n % 2]}\n" for n, cell in enumerate(cells))
    (tmp_path / "a.csv").write_text(f"who,x,y\n{rows}{slow_row}")
    done = rillet("learn", "a.csv", "--model", "m", "--keep", "who", "--output", "jsonl")
    assert [json.loads(line)["who"] for line in done.out.splitlines()[:6]] == [*cells.values()]


@pytest.mark.parametrize("target", ["y", None])
def test_a_whole_json_label_stays_whole_beside_fractions(tmp_path, monkeypatch, target):
    monkeypatch.setattr(text, "_READ_BYTES", 4096)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 1024)
    monkeypatch.setattr(text.TextReader.take, "__defaults__", (4096,))
    written, path = ["1.5", "2"] * 1500, tmp_path / "a.jsonl"
    path.write_text("".join(f'{{"x":{n},"y":{y}}}\n' for n, y in enumerate(written)))
    assert [repr(y) for _, y in open_stream(path, target=target)] == written


def test_messy_json_is_read_alike_on_both_paths(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_READ_BYTES", 4096)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 1024)
    monkeypatch.setattr(text.TextReader.take, "__defaults__", (4096,))
    monkeypatch.setattr(jsonl, "_BYTES_AT_ONCE", 1024)
    path, converted = tmp_path / "rows.jsonl", counting(monkeypatch, jsonl, "_read_quickly")
    for seed in range(6):
        path.write_text(messy_json(random.Random(seed)))
        quick = all_that_is_read(path)
        with monkeypatch.context() as careful:
            careful.setattr(jsonl, "_read_quickly", lambda *_: None)
            assert quick == all_that_is_read(path), seed
    assert set(converted) == {True, False}


@pytest.mark.parametrize(
    ("notation", "is_feature"), [(PLAIN, False), *((n, True) for n in NOTATIONS)]
)
def test_ids_are_hashed_as_any_text_is(notation, is_feature):
    draw = random.Random(1)
    values = ["".join(draw.choices("012eE-+.:, aTé", k=draw.randrange(1, 7))) for _ in range(3000)]
    values += [*ODD_NUMBERS, "2024-01-31T10:00", "3-Jan-2024", "Jan 3, 2024", None]
    read = notation.read_text if is_feature else hashing._plain_number
    expected = [hashing._number(each, read, notation.reads_dates) for each in values]
    found = hashing._numbers(object_column(values), notation, is_feature)
    np.testing.assert_array_equal(found, expected)
