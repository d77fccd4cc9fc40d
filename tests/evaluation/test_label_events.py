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
