"""Labels that arrive at their own times, against River's simulation and a plain loop."""

import gc
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from evaluation.test_delay import awkward_rows, rebatched
from hypothesis import given, settings
from hypothesis import strategies as st

import rillet as library
from rillet.learners.registry import LEARNERS
from rillet.neural import AttenMLP

TIMES = {"time": "t", "label_time": "known"}


def events(rows):
    """Each ("predict" or "learn", row) in turn, by the plain rule."""
    waiting = []
    for number, row in enumerate(rows):
        for earlier in sorted(waiting, key=lambda n: max(rows[n]["known"], rows[n]["t"])):
            if rows[earlier]["known"] <= row["t"]:
                waiting.remove(earlier)
                yield "learn", earlier
        yield "predict", number
        waiting.append(number)
    waiting.sort(key=lambda n: max(rows[n]["known"], rows[n]["t"]))
    yield from (("learn", number) for number in waiting)


class Spy:
    def __init__(self):
        self.calls = []

    def predict_one(self, x):
        assert "known" not in x
        self.calls.append(("predict", x["n"]))

    def learn_one(self, x, y):
        self.calls.append(("learn", x["n"]))


def timed(gaps_and_delays):
    times = np.cumsum([gap for gap, _ in gaps_and_delays]).tolist()
    return [
        {"n": n, "t": t, "known": t + delay, "y": f"c{(n * n + delay) % 3}"}
        for n, (t, (_, delay)) in enumerate(zip(times, gaps_and_delays, strict=True))
    ]


@settings(max_examples=80)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 40)), min_size=2, max_size=90),
    st.integers(1, 40),
)
def test_the_calls_and_the_baselines_are_those_of_the_plain_rule(gaps_and_delays, batch_rows):
    rows, spy = timed(gaps_and_delays), Spy()
    stream = rebatched(library.open_stream(rows, target="y", **TIMES), batch_rows)
    found, expected = library.evaluate(spy, stream).stream, list(events(rows))
    votes, leader, latest, hits = Counter(), None, None, Counter()
    for call, n in expected:
        if call == "predict":
            hits.update(majority=rows[n]["y"] == leader, repeats=rows[n]["y"] == latest)
            hits["waiting"] += n - votes.total()
        else:
            votes[latest := rows[n]["y"]] += 1
            leader = max(leader, latest, key=votes.__getitem__)

    assert spy.calls[: len(expected)] == expected
    assert found.majority_accuracy == hits["majority"] / len(rows)
    assert found.no_change_accuracy == hits["repeats"] / (len(rows) - 1)
    assert found.mean_delay == hits["waiting"] / len(rows)


def test_the_calls_are_those_of_rivers_simulation():
    river_stream = pytest.importorskip("river.stream")
    random, spy = np.random.default_rng(1), Spy()
    times = random.random(500).cumsum()
    rows = [({"n": n, "t": t, "known": t + random.exponential(9)}, 0) for n, t in enumerate(times)]
    asked = river_stream.simulate_qa(rows, moment="t", delay=lambda x, _: x["known"] - x["t"])
    expected = [("predict" if y is None else "learn", n) for n, _, y, *_ in asked]
    library.evaluate(spy, rows, **TIMES)

    assert spy.calls[:1000] == expected


@pytest.mark.parametrize("name", [*LEARNERS, "attenmlp", "closed"])
def test_a_model_does_as_in_a_plain_loop(name):
    if name == "attenmlp":
        pytest.importorskip("torch", reason="the neural extra is missing")
    delays = np.random.default_rng(2).integers(0, 60, 700).tolist()
    rows = [
        row | {"t": n // 2, "known": n // 2 + delays[n]} for n, row in enumerate(awkward_rows())
    ]
    stream = library.open_stream(rows, target="y", weight="w", **TIMES)
    schema = library.Schema(stream.schema.features, classes=["c0", "c1"])
    model, twin = (
        AttenMLP(schema=stream.schema, hidden=8, segment_rows=200, epochs=2)
        if name == "attenmlp"
        else library.Braid(budget="8KiB", schema=schema)
        if name == "closed"
        else LEARNERS[name](budget="16KiB", schema=stream.schema)
        for _ in range(2)
    )
    result, right = library.evaluate(model, rebatched(stream, 97)), []
    labelled, given = [row for row in rows if row["y"]], {}
    for call, n in events(labelled):
        x = {key: labelled[n][key] for key in ("heat", "site", "t")}
        if call == "predict":
            right.append(twin.predict_one(x) == labelled[n]["y"])
            given[n] = twin.predict_proba_one(x)
        else:
            twin.learn_one(x, labelled[n]["y"], labelled[n]["w"], proba=given[n])

    assert result.trace.accuracy.tolist() == (np.cumsum(right) / result.trace.rows).tolist()
    assert (model.classes, model.rows_refused) == (twin.classes, twin.rows_refused)
    assert model.state_bytes() == twin.state_bytes()


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p"])
def test_dates_in_any_spelling_give_what_seconds_do(rillet, form):
    table = pd.DataFrame(timed([(1, n % 17) for n in range(600)]))
    table.to_csv("plain.csv", index=False)
    for column in ("t", "known"):
        table[column] = pd.to_datetime(table[column], unit="h", origin="2024-03-01").dt.strftime(
            form
        )
    table.to_csv("dated.csv", index=False)
    options = "--time", "T", "--label-time", "Known", "--ignore", "t", "--json"
    plain, dated = (rillet("evaluate", each, *options).json for each in ("plain.csv", "dated.csv"))

    assert dated["stream"]["features"] == 1
    assert dated["stream"]["mean_delay"] == plain["stream"]["mean_delay"] > 5
    assert dated["runs"][0]["confusion"] == plain["runs"][0]["confusion"]


def test_flights_are_learned_when_they_land(rillet, data):
    path = data("feeds/flights_late_labels.csv.gz")
    options = "--time", "ts", "--label-time", "label_ts", "--ignore", "id", "--ignore", "arr_delay"
    found = rillet("evaluate", path, *options, "--learner", "ht", "--save", "m", "--json").json
    flights = pd.read_csv(path).dropna(subset="late")
    landed = np.searchsorted(np.sort(flights.label_ts), flights.ts, "right")

    assert found["runs"][0]["unanswered_rows"] == np.count_nonzero(landed == 0)
    assert found["stream"]["mean_delay"] == pytest.approx(np.mean(np.arange(len(flights)) - landed))
    assert "label_ts" not in [each.name for each in library.load("m").schema.features]
    assert "learned 0" in rillet("learn", path, "--model", "m").err


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("1,2,a 2,,b", "", "line 3, column 'known': the time is missing"),
        ("1,2,a 2,soon,b", "", "line 3, column 'known': 'soon' is no time"),
        ("1,5,a 6,7,b 4,9,a", "", "row 3, column 't': the time goes back"),
        ("1,2,a", "--delay 3", "--delay and --label-time both"),
        ("1,2,a", "--label-time knwon", "which --label-time names. Did you mean 'known'?"),
    ],
)
def test_times_that_cannot_be_followed_get_one_message(rillet, tmp_path, lines, options, message):
    (tmp_path / "s.csv").write_text("\n".join(["t,known,y", *lines.split()]) + "\n")
    refused = rillet("evaluate", "s.csv", "--time", "t", "--label-time", "known", *options.split())

    assert (refused.status, refused.out, refused.err.count("\n")) == (2, "", 1)
    assert message in refused.err


@pytest.mark.parametrize("flag", ["--time", "--label-time"])
def test_one_of_the_two_columns_is_not_enough(rillet, rain, flag):
    assert "go together" in rillet("evaluate", rain, flag, "wind").err


def test_rows_out_of_order_are_taken_if_no_label_gives_them_away():
    rows = [{"n": n, "t": t, "known": 9, "y": "a"} for n, t in enumerate([2, 1, 3])]
    assert library.evaluate(Spy(), library.open_stream(rows, target="y"), **TIMES).rows == 3


def test_a_label_from_before_its_row_is_not_seen_early():
    rows, spy = timed([(1, -5)] * 20), Spy()
    with pytest.warns(library.RilletWarning, match="'known' is before 't' in 20 rows"):
        library.evaluate(spy, library.open_stream(rows, target="y", **TIMES))

    assert spy.calls[:40] == [(call, n) for n in range(20) for call in ("predict", "learn")]


def test_a_few_very_late_labels_do_not_hold_the_stream_in_memory():
    def peak_memory(count):
        times = np.arange(count, dtype=float)
        X = np.c_[times, times + np.where(times % 5000, 3, 1e9), np.zeros((count, 6))]
        stream = library.open_stream((X, np.arange(count) % 2), time="x0", label_time="x1")
        gc.collect()
        tracemalloc.start()
        try:
            library.evaluate(library.NaiveBayes(), stream)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_memory(900_000) < 1.3 * peak_memory(300_000)
