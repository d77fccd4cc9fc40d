import pytest

import rillet
from rillet import limits
from rillet._native.core import LIMITS
from rillet.budget import parse_budget


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("128KiB", 131_072),
        ("128kib", 131_072),
        ("128K", 131_072),
        (" 1.5 MiB ", 1_572_864),
        ("64kB", 64_000),
        ("64KB", 64_000),
        ("1GiB", 2**30),
        ("900 bytes", 900),
        (4096, 4096),
        ("None", None),
        (None, None),
    ],
)
def test_sizes(text, size):
    assert parse_budget(text) == size


@pytest.mark.parametrize("text", ["banana", "", "-1", -1, "12 parsecs", "1,5MiB", True, [8]])
def test_what_is_not_a_size_is_named(text):
    with pytest.raises(rillet.BudgetError, match="is not a size"):
        parse_budget(text)


def test_a_budget_past_the_limit_is_refused():
    with pytest.raises(rillet.BudgetError, match="limit of 2 GiB"):
        parse_budget(2**31 + 1)


def test_python_and_the_core_state_the_same_limits():
    assert {name: getattr(limits, name) for name in LIMITS} == LIMITS
