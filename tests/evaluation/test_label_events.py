"""Scoring does not join by ID, so it refuses a feed whose labels are events of their own."""

import json
from pathlib import Path

import pytest


@pytest.fixture
def feed(rillet):
    rows = [{"id": f"o{n}", "a": n % 7 + 0.5, "b": n % 3 + 0.5} for n in range(60)]
    labels = [{"id": f"o{n}", "y": int(n % 7 > 3)} for n in range(60)]
    events = [each for pair in zip(rows, labels, strict=True) for each in pair]
    Path("feed.jsonl").write_text("".join(json.dumps(each) + "\n" for each in events))
    return "feed.jsonl"


@pytest.mark.parametrize(
    "command",
    [["evaluate"], ["evaluate", "--task", "regression"], ["recommend", "--budget", "8KiB"]],
)
def test_no_learner_is_scored_on_labels_alone(rillet, feed, command):
    done = rillet(*command, feed, "--target", "y")
    assert (done.status, done.out, "rillet learn with --id" in done.err) == (2, "", True)


def test_nor_is_a_model_that_joined_them(rillet, feed):
    assert rillet("learn", feed, "--target", "y", "--id", "id", "--model", "m").status == 0
    done = rillet("evaluate", feed, "--model", "m")
    assert (done.status, done.out, "rillet learn with --id" in done.err) == (2, "", True)


@pytest.mark.parametrize("unlabelled", [[5], [5, 8]])
def test_a_category_in_sparse_rows_is_no_id(rillet, unlabelled):
    lines = ["site,a,b,y"]
    for n in range(300):
        optional = ",," if n % 5 else f",{n + 0.5},{n % 7 + 0.5}"
        lines.append(f"{'NS'[n % 2]}{optional},{'' if n in unlabelled else 'ab'[n % 2]}")
    Path("sparse.csv").write_text("\n".join(lines) + "\n")
    assert rillet("evaluate", "sparse.csv", "--json").json["runs"][0]["accuracy"] > 0.95
    assert f"learned {300 - len(unlabelled)}." in rillet("learn", "sparse.csv", "--model", "m").err


def test_nor_is_one_scored_where_rows_have_only_a_date(rillet):
    rows = [{"id": n, "at": f"2026-03-01T10:00:{n:02}Z"} for n in range(60)]
    labels = [{"id": n, "y": n % 2} for n in range(60)]
    Path("dates.jsonl").write_text("".join(json.dumps(each) + "\n" for each in rows + labels))
    done = rillet("evaluate", "dates.jsonl", "--target", "y")
    assert (done.status, "rillet learn with --id" in done.err) == (2, True)
