import itertools
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rillet.errors import OptionError, RilletWarning, StreamError
from rillet.schema import Schema
from rillet.streams import open_stream
from rillet.streams.stream import reader_of

X = [[1.5, "red"], [2.5, "blue"], [None, "red"], [4.0, None]]
Y = [1, None, 2, 1]
DICTS = [{"x0": a, "x1": b} for a, b in X]
FRAME = pd.DataFrame(DICTS)
ROWS = [(x, y) for x, y in zip(DICTS, Y, strict=True) if y]


@pytest.mark.parametrize(
    "source",
    [
        (X, Y),
        (DICTS, Y),
        (np.array(X), np.array(Y)),
        (FRAME, pd.Series(Y)),
        FRAME.assign(y=Y),
        pa.table(FRAME.assign(y=Y)),
        list(zip(X, Y, strict=True)),
        list(zip(DICTS, Y, strict=True)),
        [{"y": y, **x} for x, y in zip(DICTS, Y, strict=True)],
    ],
)
def test_sources_read_alike_and_again(source):
    stream = open_stream(source, target="y")
    assert list(stream) == ROWS
    assert list(stream) == ROWS
    assert stream.unlabelled_rows == 1
    assert stream.rows in (None, 3)
    assert list(open_stream(source, target="y", max_rows=2)) == ROWS[:2]


def test_two_pairs_are_not_a_table_and_its_labels():
    assert [y for _, y in open_stream((([1, 2], "a"), ([3, 4], "b")))] == ["a", "b"]
    assert [y for _, y in open_stream(([[1, 2], [3, 4]], ["a", "b"]))] == ["a", "b"]


def test_a_long_array_comes_in_bounded_batches():
    values = np.arange(1_200_000.0).reshape(-1, 4)
    stream = open_stream((values, np.arange(len(values)) % 3))
    batches = list(reader_of(stream).batches())
    assert len(batches) > 1
    np.testing.assert_array_equal(np.concatenate([batch.values for batch in batches]), values)
    assert (stream.rows, reader_of(stream).share_done(reader_of(stream).tally.rows_given)) == (
        300_000,
        1,
    )


def test_an_endless_generator_loses_no_rows_past_max_rows():
    def endless():
        row = {}
        for number in itertools.count():
            row["n"] = number
            yield row, number % 2

    source = endless()
    stream = open_stream(source, max_rows=2500)
    assert [x["n"] for x, _ in stream] == list(range(2500))
    assert next(source)[0] == {"n": 2500}
    with pytest.raises(StreamError, match="only once"):
        list(stream)


def test_new_names_take_spare_features_and_then_warn_once():
    rows = [({"a": 1}, 0), ({"b": {"c": 2}}, 0), ({"d": 3}, 0), ({"e": 4, "a": 5}, 0)]
    with pytest.warns(RilletWarning, match="'d' on row 3 is ignored") as caught:
        read = [x for x, _ in open_stream(rows, schema=Schema(["a"], spare_features=1))]
    assert len(caught) == 1
    assert read[1] == {"a": None, "b.c": 2}
    assert read[3] == {"a": 5, "b.c": None}


@pytest.mark.parametrize("as_json", [False, True])
def test_a_new_name_needs_a_value_to_take_a_spare_feature(opened, as_json):
    rows = [{"a": 1, "y": 0}] * 1000 + [{"b": None, "c": "", "y": 0}, {"d": 2, "y": 0}]
    options = {"target": "y", "schema": Schema(["a"], spare_features=1)}
    text = "\n".join(map(json.dumps, rows))
    stream = opened(text, **options) if as_json else open_stream(rows, **options)
    assert list(stream)[-1] == ({"a": None, "d": 2}, 0)


def test_a_stream_can_be_opened_again_with_other_options():
    frame = pd.DataFrame({"y": list("uvu"), "a": [1, 2, 3], "b": list("pqr"), "w": [1, 2, 3]})
    stream = open_stream(frame, target="y", weight="w")
    assert open_stream(stream) is stream
    narrower = open_stream(stream, ignore=["a"], max_rows=2)
    assert list(narrower) == [({"b": "p"}, "u"), ({"b": "q"}, "v")]
    assert next(reader_of(narrower).batches()).weights.tolist() == [1, 2]


def test_a_schema_names_the_columns_of_an_array():
    stream = open_stream((np.array([[1, 2]]), [0]), schema=Schema(["a", "b"], nominal=["b"]))
    assert next(reader_of(stream).batches()).categories == {1: [2]}
    assert list(stream) == [({"a": 1, "b": 2}, 0)]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([], {}, "no rows"),
        (FRAME[:0], {}, "no rows"),
        (7, {}, "not a stream"),
        (DICTS, {}, "target="),
        (DICTS, {"target": "x"}, "no column 'x'"),
        ((X, [1]), {}, "4 rows, but y has 1"),
        ([([1], 0), ([1, 2], 0)], {}, "row 2 has 2 features"),
        (iter([({"a": 1}, 0), ({"a": "red"}, 0)]), {}, "row 2, column 'a': 'red'"),
        ((np.eye(50), np.linspace(0, 1, 50)), {}, "looks continuous"),
    ],
)
def test_bad_sources_are_refused(source, options, message):
    with pytest.raises(StreamError, match=message):
        list(open_stream(source, **options))


@pytest.mark.parametrize(
    "options", [{"max_rows": 0}, {"max_rows": 1.5}, {"seed": -1}, {"schema": 3}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        open_stream("rbf-fast", **options)
