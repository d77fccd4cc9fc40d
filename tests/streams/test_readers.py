"""Every kind of reader gives the rows that a plain list of them would."""

import json
from dataclasses import replace

import pandas as pd
import pytest

import rillet
from rillet.errors import BadRow
from rillet.formats import Purpose, ReadOptions
from rillet.rows.columns import Columns
from rillet.streams.reader import Tally
from rillet.streams.stream import reader_of

ROWS = [
    {"a": n / 8, "site": f"s{n % 5}", "y": None if n % 7 == 3 else f"c{n % 3}"} for n in range(2500)
]
OPTIONS = ReadOptions(Columns(target="y"))


@pytest.fixture(params=["csv", "jsonl", "parquet", "frame", "dicts"])
def source(request, tmp_path):
    frame, path = pd.DataFrame(ROWS), tmp_path / "rows"
    if request.param in ("frame", "dicts"):
        return frame if request.param == "frame" else ROWS
    if request.param == "jsonl":
        path.write_text("\n".join(map(json.dumps, ROWS)))
    else:
        getattr(frame, f"to_{request.param}")(path, index=False)
    return path


def rows_of(pieces):
    """Each row's position, features and target."""
    return [
        row
        for batch in pieces
        for row in zip(
            map(int, batch.positions), batch.dicts(), batch.targets.tolist(), strict=True
        )
    ]


def listed(rows):
    return [(n, {"a": row["a"], "site": row["site"]}, row["y"]) for n, row in enumerate(rows)]


@pytest.mark.parametrize("max_rows", [1, 4, 1500, None])
def test_rows_to_score_are_the_first_labelled_ones(source, max_rows):
    reader = reader_of(source, replace(OPTIONS, max_rows=max_rows))
    expected = [row for row in listed(ROWS) if row[2]][:max_rows]
    assert rows_of(reader.read()) == expected
    assert reader.tally == Tally(expected[-1][0] + 1, expected[-1][0] + 1 - len(expected))


@pytest.mark.parametrize(("start", "max_rows"), [(0, None), (3, 4), (1100, 2200), (9, 9)])
def test_rows_to_answer_are_all_there_and_an_unlabelled_one_has_no_label(source, start, max_rows):
    reader = reader_of(source, replace(OPTIONS, purpose=Purpose.LEARN, max_rows=max_rows))
    assert rows_of(reader.read([range(start)])) == listed(ROWS)[start:max_rows]


@pytest.mark.parametrize(("start", "max_rows"), [(0, 1), (8191, 8193), (9000, 17_000)])
def test_a_generated_stream_can_be_entered_at_any_row(start, max_rows):
    whole = rows_of(reader_of("hyperplane").limited(max_rows).read())
    assert len(whole) == max_rows
    assert rows_of(reader_of("hyperplane").limited(max_rows).read([range(start)])) == whole[start:]


def test_bad_rows_keep_their_places_and_only_wanted_ones_count(tmp_path):
    (path := tmp_path / "d").write_text("a,y\n1,u\nwarm,\n2,v\n3\nhot,u\n4,v\n5,u\n6,u\n")
    options = replace(OPTIONS, purpose=Purpose.LEARN, skips_bad_rows=True)
    pieces = reader_of(path, options).read()
    places = ["bad" if isinstance(each, BadRow) else list(each.positions) for each in pieces]
    assert places == [[0], "bad", [2], "bad", "bad", [5, 6, 7]]
    assert [y for _, y in rillet.open_stream(path, max_rows=2)] == ["u", "v"]


def test_a_limit_on_an_open_stream_keeps_its_count_of_unlabelled_rows():
    stream = rillet.open_stream(ROWS, target="y")
    stream.name = "mine"
    found = rillet.evaluate(rillet.NaiveBayes(), stream, max_rows=60).stream
    assert (found.name, found.rows, found.unlabelled_rows, stream.unlabelled_rows) == (
        "mine",
        60,
        10,
        10,
    )


@pytest.mark.parametrize(("source", "options"), [("sea", {}), (ROWS, {"target": "y"})])
def test_passes_over_one_stream_keep_apart(source, options):
    stream = rillet.open_stream(source, max_rows=20_000 if source == "sea" else 2000, **options)
    alone = list(stream)
    assert list(zip(stream, stream, strict=True)) == list(zip(alone, alone, strict=True))
    whole = rillet.evaluate(rillet.NaiveBayes(), stream).stream
    amid = rillet.evaluate(rillet.NaiveBayes(), stream, on_progress=lambda _: next(iter(stream)))
    assert amid.stream == whole


def test_other_roles_on_a_generated_stream_give_its_own_values():
    plain = list(rillet.open_stream("agr-abrupt", max_rows=9000))
    recast = rillet.open_stream("agr-abrupt", target="car", ignore="age", max_rows=9000)
    assert list(recast) == [
        ({k: v for k, v in x.items() if k not in ("car", "age")} | {"class": y}, x["car"])
        for x, y in plain
    ]
    assert rillet.open_stream("sea", ignore="att1").drifts == rillet.open_stream("sea").drifts
