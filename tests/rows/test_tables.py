import subprocess
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rillet.errors import StreamError
from rillet.model.arguments import to_batch
from rillet.schema import Feature

COLUMNS = {
    "size": [1.5, None, 3.0],
    "tint": ["red", None, "blue"],
    "count": [1, None, 2**40],
    "flag": [True, False, True],
    "when": [datetime(1970, 1, 2), None, datetime(1970, 1, 1, 0, 0, 1)],
}
DICTS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]


@pytest.mark.parametrize(
    "X",
    [
        DICTS,
        [list(row.values()) for row in DICTS],
        np.array([list(row.values()) for row in DICTS]),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
    ],
)
def test_every_kind_of_table_encodes_alike(X):
    batch = to_batch(X, ["b", "a", "b"], [1, 0, 2.5])
    nan = np.nan
    expected = [[1.5, 0, 1, 1, 86400], [nan, nan, nan, 0, nan], [3, 1, 2**40, 1, 1]]
    np.testing.assert_array_equal(batch.values, expected)
    assert batch.values.flags.c_contiguous
    assert batch.categories == {1: ["red", "blue"]}
    assert (batch.targets.values.tolist(), batch.targets.classes) == ([0, 1, 0], ["b", "a"])
    assert batch.weights.tolist() == [1, 0, 2.5]


@pytest.mark.parametrize(
    "y",
    [
        [7, 2, "7.0"],
        np.array([7, 2, 7]),
        np.array([[7], [2], [7]]),
        [np.int8(7), np.int8(2), 7.0],
        pd.Series([7, 2, 7], dtype="category"),
        pd.DataFrame({"y": [7, 2, 7]}),
        pa.array([7, 2, 7]),
    ],
)
def test_classes_are_plain_values_as_first_seen(y):
    batch = to_batch(np.zeros((3, 1)), y)
    assert batch.targets.values.tolist() == [0, 1, 0]
    assert [(type(label), label) for label in batch.targets.classes] == [(int, 7), (int, 2)]


def test_given_features_decide_the_kind_and_a_frame_keeps_its_order():
    frame = pd.DataFrame({"b": [5, 3], "a": ["1", "2"], "c": pd.Categorical([1, 2])})
    batch = to_batch(frame, features=(Feature("a"), Feature("b", "hashed"), Feature("absent")))
    assert batch.features == (Feature("b", "hashed"), Feature("a"), Feature("c", "nominal"))
    assert batch.values.tolist() == [[0, 1, 0], [1, 2, 1]]
    assert batch.categories == {0: [5, 3], 2: [1, 2]}


def test_masked_cells_are_missing_and_lists_of_words_are_categories():
    masked = np.ma.masked_array([[1.0, 2.0]], mask=[[False, True]])
    np.testing.assert_array_equal(to_batch(masked).values, [[1, np.nan]])
    assert to_batch([{"tags": ["a"]}, {"tags": ["b"]}]).categories == {0: ["['a']", "['b']"]}


def test_no_rows_give_an_empty_batch():
    assert to_batch([], [], [], features=(Feature("a", "nominal"),)).values.shape == (0, 1)


def test_a_float_array_is_not_copied():
    X = np.ones((4, 3))
    assert np.shares_memory(to_batch(X).values, X)


def test_arrays_load_nothing_heavy():
    script = (
        "import sys, numpy, rillet\n"
        "X, y = numpy.eye(2), numpy.array(['a', 'b'])\n"
        "rillet.NaiveBayes().learn_many(X, y), list(rillet.open_stream((X, y)))\n"
        "print([name for name in ('pyarrow', 'clevercsv', 'pandas') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        ([[1], [2]], [0], None, "X has 2 rows, but y has 1"),
        ([[1], [2]], [0, None], None, "row 2 has no label"),
        ([[1], [2]], np.array([np.nan, 1]), None, "row 1 has no label"),
        ([[1], [2]], np.eye(2), None, r"y has the shape \(2, 2\)"),
        ([[1], [2]], [0, "y" * 2000], None, "row 2.*over 1,024 bytes"),
        ([[1], [2]], [0, 1], [1, -1], "row 2, column 'weights': the weight is -1"),
        ([[1], [2]], [0, 1], [np.inf, 1], "row 1.*inf"),
        ([[1], [2]], [0, 1], [1, "heavy"], "row 2.*'heavy'"),
        ([[1], ["oops"]], [0, 1], None, "row 2, column 'a': 'oops'"),
        ([[1], [2, 3]], [0, 1], None, "row 2 has 2 values"),
        (np.eye(2), [0, 1], None, "2 columns, but there are 1"),
        (np.ones(2), [0, 1], None, r"shape \(2,\)"),
        ({"a": 1}, [0], None, "X is a dict"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], None, "both named 'a'"),
    ],
)
def test_bad_rows_are_refused(X, y, weights, message):
    with pytest.raises(StreamError, match=message):
        to_batch(X, y, weights, features=(Feature("a"),))
