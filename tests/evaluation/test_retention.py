"""What a model has kept, against its plain predictions on all the rows."""

import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from evaluation.toys import Hoarder, Numbered
from sklearn import metrics

import rillet as library
from rillet.rows.batch import Batch, Targets
from rillet.schema import Feature
from rillet.tasks.classification import CLASSIFICATION


def clouds(labels, seed=1):
    X = np.random.default_rng(seed).normal(size=(len(labels), 2)) + 4 * np.c_[labels, labels % 2]
    return pd.DataFrame(X.round(3), columns=["a", "b"]).assign(y=[f"c{n}" for n in labels])


SORTED = clouds(np.arange(4).repeat(400))


class Asked(Hoarder):
    def __init__(self):
        super().__init__()
        self.asked = []

    def predict_one(self, x):
        self.asked.append(x["row"])


def sample_of(labels, batch_rows=4096):
    model = Asked()
    library.evaluate(model, Numbered(labels, batch_rows))
    return np.array(model.asked[len(labels) :], int)


@pytest.mark.parametrize("kind", [library.Braid, library.AdaptiveRandomForest, library.NaiveBayes])
@pytest.mark.parametrize(("rows", "tolerance"), [(400, 1e-12), (5000, 0.03)])
def test_it_is_the_final_models_balanced_accuracy_on_the_stream(kind, rows, tolerance):
    table, model = clouds(np.repeat([0, 1, 2, 3], [rows, 30, rows, rows])), kind(budget="16KiB")
    result = library.evaluate(model, table)
    exact = metrics.balanced_accuracy_score(table.y, model.predict_many(table[["a", "b"]]))

    assert result.retained_accuracy == pytest.approx(exact, abs=tolerance)


def test_the_sample_spans_the_stream_and_is_the_same_for_any_batches():
    labels = (np.arange(20_000) % 1000 == 7).astype(int)
    sample = sample_of(labels)

    assert np.bincount(labels[sample]).tolist() == [500, 20]
    assert np.histogram(sample, 5, (0, 20_000))[0].min() > 75
    assert sample.tolist() == sample_of(labels, 13).tolist()


def test_many_classes_share_a_bounded_sample():
    labels = np.arange(20_000) // 20
    assert np.bincount(labels[sample_of(labels)]).tolist() == [5] * 1000


def test_a_pipe_has_it_too(rillet):
    SORTED.to_csv("s.csv", index=False)
    command = [sys.executable, "-m", "rillet", "evaluate", "-", "--learner", "arf", "--json"]
    text = SORTED.to_csv(index=False).encode()
    piped = json.loads(subprocess.run(command, input=text, capture_output=True, check=True).stdout)
    run = rillet("evaluate", "s.csv", "--learner", "arf", "--json").json["runs"][0]

    assert piped["runs"][0]["retained_accuracy"] == run["retained_accuracy"] < 0.8
    assert "c0" in run["forgotten_classes"]


@pytest.mark.parametrize(
    "command",
    [
        "evaluate s.csv",
        "evaluate s.csv --delay 300",
        "recommend s.csv --budget 32KiB --delay 300",
        "evaluate s.csv --json --save m",
        "learn s.csv --model m",
        "recommend s.csv --budget 32KiB",
        "recommend s.csv --budget 32KiB --json",
    ],
)
def test_a_model_that_forgets_is_said_not_to_work(rillet, command):
    SORTED.to_csv("s.csv", index=False)
    forgetful, keeping = (rillet(*command.split(), "--learner", name) for name in ("arf", "braid"))

    assert "does not work" in forgetful.out + forgetful.err
    assert "rillet export" not in forgetful.out
    assert "does not work" not in keeping.out + keeping.err


def test_it_is_shown_for_a_saved_model_or_long_runs(rillet, rain):
    SORTED.to_csv("s.csv", index=False)
    retained = rillet("evaluate", rain, "--json").json["runs"][0]["retained_accuracy"]

    assert "Retained" not in rillet("evaluate", rain).out
    assert "Retained" in rillet("evaluate", "s.csv").out
    assert f"{retained:.2%}" in rillet("evaluate", rain, "--save", "m").out
    assert f"retains {retained:.2%}" in rillet("learn", rain, "--model", "fed").err


def test_a_drift_is_not_taken_for_forgotten_classes(rillet):
    labels = np.random.default_rng(1).integers(0, 2, 6000)
    flipped = np.where(np.arange(6000) < 4500, labels, 1 - labels)
    clouds(labels).assign(y=flipped).to_csv("s.csv", index=False)
    shown = rillet("evaluate", "s.csv", "--learner", "arf", "--save", "m").out

    assert "fits only the latest rows" in shown
    assert "does not work" not in shown


def test_a_feed_whose_columns_come_late_is_sampled_too(piped):
    rows = [{"a": n % 2, "y": n % 2} | ({"site": f"s{n % 3}"} if n > 20 else {}) for n in range(99)]
    lines = [json.dumps(row) + "\n" for row in rows]
    finished, _ = piped(lines, "--model", "m", "--target", "y")

    assert "retains 100.00%" in finished.err


def test_a_score_on_a_handful_of_rows_is_said_to_mean_little(piped):
    lines = ["a,y\n", *(f"{n % 2},{n % 2}\n" for n in range(99))]
    assert "only 3 rows, that says little" in piped(lines[:4], "--model", "few")[0].err
    assert "says little" not in piped(lines, "--model", "many")[0].err


def test_the_sample_does_not_keep_the_ids_of_the_rows_that_it_leaves_out():
    features, retention = (Feature("id", "nominal"),), CLASSIFICATION.retention()
    codes = np.arange(5000)
    tracemalloc.start()
    for batch in range(100):
        ids = {0: [f"{batch}-{n}" for n in codes.tolist()]}
        retention.add(Batch(features, codes[:, None] * 1.0, ids, Targets(codes % 2, "ab")), None)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert held < 2_000_000  # All the IDs take 30 MB.


def test_rows_that_are_taken_keep_their_values_whatever_becomes_of_the_lists():
    random, names = np.random.default_rng(1), [f"n{n}" for n in range(900)]
    values = np.c_[random.integers(900, size=500), random.normal(size=500)]
    values[::7, 0] = np.nan
    groups = Targets(random.integers(-1, 900, size=500), names)
    features = Feature("id", "nominal"), Feature("x", "numeric")
    batch = Batch(features, values, {0: names}, Targets(np.zeros(500, int), "a"), groups=groups)
    before = list(zip(batch.dicts(), groups.tolist(), strict=True))

    for count in (0, 1, 40, 500):
        rows = random.permutation(500)[:count]
        taken = batch.take(rows)
        assert list(zip(taken.dicts(), taken.groups.tolist(), strict=True)) == [
            before[row] for row in rows
        ]
