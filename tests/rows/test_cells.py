import calendar
import math
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rillet.model.arguments import schema_of_row
from rillet.rows.cells import canonical, flatten, to_number
from rillet.rows.notation import DECIMAL_COMMAS, PLAIN
from rillet.rows.table import to_numbers
from rillet.schema import Feature

MISSING = [None, math.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s"), "", " "]


@pytest.mark.parametrize("value", [*MISSING, Decimal("NaN")])
def test_missing_values(value):
    assert canonical(value) is None
    assert math.isnan(to_number(value))


@pytest.mark.parametrize(
    ("text", "spellings"),
    [
        ("1", [1, 1.0, " 1 ", "1.0", "+01", "1e0", np.int64(1), np.float32(1), Decimal("1.00")]),
        ("1", [True, np.True_, "TRUE", b"1"]),
        ("0", [0, -0.0, "-0", "0.", False, "false"]),
        ("-2.5", [-2.5, "-2.50", np.float64(-2.5), "-25e-1"]),
        ("9007199254740993", [2**53 + 1, "9007199254740993.0", np.uint64(2**53 + 1)]),
        (
            "86400",
            [date(1970, 1, 2), np.datetime64("1970-01-02", "ns"), pd.Timestamp("1970-01-02")],
        ),
        ("caf\u00e9", ["caf\u00e9", "cafe\u0301 ", np.str_("caf\u00e9")]),
        ("1e999", ["1e999"]),
        ("1_0", ["1_0"]),
    ],
)
def test_spellings_of_one_value_match(text, spellings):
    assert [canonical(value) for value in spellings] == [text] * len(spellings)


def test_a_huge_integer_keeps_its_digits_and_is_an_infinite_number():
    assert canonical(10**5000) == "1" + "0" * 5000
    assert (to_number(10**5000), to_number(-(10**400))) == (math.inf, -math.inf)


@given(st.one_of(st.floats(allow_nan=False), st.integers(), st.text()))
def test_a_value_matches_its_text_and_its_canonical_text(value):
    assert canonical(value) == canonical(canonical(value))
    if not isinstance(value, float) or abs(value) < 2**53:
        assert canonical(value) == canonical(str(value))


def test_dates_are_seconds_since_1970_in_utc():
    expected = calendar.timegm((2024, 3, 1, 12, 0, 0))
    spellings = [
        "2024-03-01T12:00:00Z",
        "2024-03-01 12:00",
        "2024-03-01 12:00:00 UTC",
        "2024-03-01T17:30:00+0530",
        datetime(2024, 3, 1, 12),
        datetime(2024, 3, 1, 13, tzinfo=timezone(timedelta(hours=1))),
        np.datetime64("2024-03-01T12", "ns"),
        pd.Timestamp("2024-03-01 12:00"),
    ]
    assert {to_number(value) for value in spellings} == {expected}


@pytest.mark.parametrize("value", ["abc", "1_000", "1,5", "2024-13-01", "yes", [1], object(), 1j])
def test_other_values_are_not_numbers(value):
    with pytest.raises(ValueError, match=r"number|month"):
        to_number(value)


@pytest.mark.parametrize("notation", [PLAIN, DECIMAL_COMMAS])
@given(
    st.lists(
        st.one_of(
            st.floats().map(repr),
            st.from_regex(r" ?[-+]?[0-9]{1,4}([.,][0-9]{1,3})?(e[0-9]{1,3})? ?", fullmatch=True),
            st.sampled_from(["", "NA", "null", "-", "true", "x", "Infinity"]),
        ),
        min_size=1,
        max_size=4,
    )
)
def test_the_fast_path_agrees_with_reading_each_cell(notation, texts):
    try:
        expected = [notation.read(text) for text in texts]
    except ValueError:
        assert to_numbers(pa.array(texts), notation)[1]
    else:
        np.testing.assert_array_equal(to_numbers(pa.array(texts), notation)[0], expected)


def test_a_first_row_gives_names_and_kinds_in_order():
    row = {"z": "red", "a": {"b": "2.5", "c": {"d": None}}, 3: True}
    assert flatten(row) == {"z": "red", "a.b": "2.5", "a.c.d": None, "3": True}
    assert schema_of_row(row).features == (
        Feature("z", "nominal"),
        *map(Feature, ["a.b", "a.c.d", "3"]),
    )
