"""Late labels, against a plain loop with a queue."""

import math
import weakref
from collections import Counter, deque

import numpy as np
import pytest
from evaluation.toys import Frequencies, Hoarder, Numbered

import rillet
from rillet.errors import OptionError
from rillet.evaluation.prequential import Evaluation
from rillet.evaluation.run import Run
from rillet.learners.registry import LEARNERS
from rillet.running.loop import RowCount
from rillet.running.stopping import Stopped, StopSignals
from rillet.streams.stream import reader_of

ROWS = 700


def awkward_rows():
    """Classes and categories keep appearing, and some rows lack a value, a label or weight."""
    random = np.random.default_rng(5)
    rows = []
    for i in range(ROWS):
        site = int(random.integers(0, 2 + i // 60))
        heat = float(random.normal(site))
        label = f"c{(site + (heat > site)) % (2 + i // 200)}"
        rows.append(
            {
                "heat": None if i % 17 == 5 else heat,
                "site": f"s{site}",
                "w": float(random.choice([0, 0.5, 1, 1, 1, 3])),
                "y": None if i % 29 == 7 else label,
            }
        )
    return rows


def rebatched(stream, batch_rows):
    reader = reader_of(stream)
    whole = reader.batches
    reader.batches = lambda tally=None: (
        batch.slice(start, start + batch_rows)
        for batch in whole(tally)
        for start in range(0, len(batch), batch_rows)
    )
    return stream


def awkward_stream(batch_rows=ROWS):
    return rebatched(rillet.open_stream(awkward_rows(), target="y", weight="w"), batch_rows)


def plain_loop(model, rows, delay, finish=True):
    """Whether each prediction was right, and the mean log loss of those that were made."""
    queue, right, losses = deque(), [], []
    for row in rows:
        if row["y"] is None:
            continue
        x = {name: value for name, value in row.items() if name not in ("w", "y")}
        right.append(model.predict_one(x) == row["y"])
        if shares := model.predict_proba_one(x):
            losses.append(-math.log(max(shares.get(row["y"], 0), 1e-15)))
        queue.append((x, row["y"], row.get("w", 1.0), {"proba": shares} if delay else {}))
        if len(queue) > delay:
            *lesson, given = queue.popleft()
            model.learn_one(*lesson, **given)
    for *lesson, given in queue if finish else ():
        model.learn_one(*lesson, **given)
    return right, np.mean(losses) if losses else None


def check_against_plain_loop(model, twin, stream, rows, delay):
    result = rillet.evaluate(model, stream, delay=delay)
    right, loss = plain_loop(twin, rows, delay)

    assert result.trace.accuracy.tolist() == (np.cumsum(right) / result.trace.rows).tolist()
    assert result.log_loss == (loss and pytest.approx(loss, rel=1e-5))
    assert model.state_bytes() == twin.state_bytes()
    assert model.classes == twin.classes


# The schedule is the same for every learner, so one is taken through all its cases.
@pytest.mark.parametrize(
    ("name", "delay", "batch_rows"),
    [(name, 30, 97) for name in LEARNERS]
    + [("braid", *each) for each in [(0, 50), (1, ROWS), (7, 1), (30, 11), (30, 30), (5000, 64)]],
)
def test_a_native_learner_does_as_in_a_plain_loop(name, delay, batch_rows):
    stream = awkward_stream(batch_rows)
    model, twin = (LEARNERS[name](budget="16KiB", schema=stream.schema) for _ in range(2))
    check_against_plain_loop(model, twin, stream, awkward_rows(), delay)


def test_a_model_without_a_schema_starts_at_its_first_label():
    check_against_plain_loop(
        rillet.NaiveBayes(), rillet.NaiveBayes(), awkward_stream(), awkward_rows(), 40
    )


def test_a_trained_model_is_scored_before_the_first_label():
    model, twin = rillet.NaiveBayes(), rillet.NaiveBayes()
    for each in (model, twin):
        plain_loop(each, awkward_rows()[:150], 0)
    check_against_plain_loop(model, twin, awkward_stream(), awkward_rows(), 400)


def test_a_late_feature_takes_its_slot_when_it_is_learned():
    rows = [
        {"a": i % 7} | ({"z": i % 2} if i > 40 else {}) | ({"b": i % 3} if i > 45 else {})
        for i in range(200)
    ]
    pairs = [(x, i % 2) for i, x in enumerate(rows)]
    schema = rillet.Schema(["a"], spare_features=2)
    model, twin = rillet.NaiveBayes(schema=schema), rillet.NaiveBayes(schema=schema)
    stream = rillet.open_stream(pairs, schema=schema)
    check_against_plain_loop(model, twin, stream, [x | {"y": y} for x, y in pairs], 20)


@pytest.mark.parametrize(("delay", "batch_rows"), [(1, 8), (9, 4), (9, 64), (500, 16)])
def test_a_python_learner_gets_exactly_the_calls_of_a_plain_loop(delay, batch_rows):
    calls = []

    class Spy:
        def predict_one(self, x):
            calls.append(("predict", x["row"]))

        def learn_one(self, x, y):
            calls.append(("learn", x["row"], y))

    rillet.evaluate(Spy(), Numbered(np.arange(100) % 3, batch_rows), delay=delay)

    expected = []
    for i in range(100 + delay):
        expected += [("predict", i)] * (i < 100)
        expected += [("learn", i - delay, (i - delay) % 3)] * (i >= delay)
    assert calls[: len(expected)] == expected
    # Then it is asked what it has retained.
    assert sorted(calls[len(expected) :]) == [("predict", i) for i in range(100)]


def test_a_python_learner_gets_the_weights_of_the_late_rows():
    model, twin = Frequencies(), Frequencies()
    rillet.evaluate(model, awkward_stream(50), delay=13)
    plain_loop(twin, [row for row in awkward_rows() if row["w"]], 0)

    assert model.counts == twin.counts


@pytest.mark.parametrize(("delay", "batch_rows"), [(1, 64), (10, 3), (10, 900), (900, 64)])
def test_the_baselines_know_only_the_labels_that_have_arrived(delay, batch_rows):
    labels = np.random.default_rng(2).integers(0, 4, 200).repeat(3).tolist()
    votes, leader, majority, repeats = Counter(), None, 0, 0
    for i, label in enumerate(labels):
        majority += label == leader
        repeats += i > delay and label == labels[i - delay - 1]
        if i >= delay:
            votes[labels[i - delay]] += 1
            leader = max(leader, labels[i - delay], key=votes.__getitem__)

    result = rillet.evaluate(Hoarder(), Numbered(labels, batch_rows), delay=delay)

    no_change = repeats / 599
    assert (result.stream.delay, result.accuracy) == (delay, repeats / 600)
    assert result.stream.majority_accuracy == majority / 600
    assert result.stream.no_change_accuracy == no_change
    assert result.kappa_temporal == pytest.approx((repeats / 600 - no_change) / (1 - no_change))


def test_an_interrupted_run_has_not_learned_the_waiting_rows():
    stream = awkward_stream(50)
    model, twin = (rillet.HoeffdingTree(schema=stream.schema) for _ in range(2))
    stop = StopSignals()
    evaluation = Evaluation(reader_of(stream), [Run(model)], delay=25, stop=stop)
    with pytest.raises(Stopped):
        evaluation.run(RowCount(lambda rows: rows > 300 and stop.request()))
    labelled = [row for row in awkward_rows() if row["y"]]
    right, _ = plain_loop(twin, labelled[: evaluation.rows], 25, finish=False)

    assert not evaluation.comparison().complete
    assert evaluation.comparison().runs[0].accuracy == np.mean(right)
    assert model.state_bytes() == twin.state_bytes()


def test_running_full_after_the_end_is_recorded_at_the_last_row():
    failures = []
    result = rillet.evaluate(
        Hoarder(), Numbered([0] * 200), delay=200, budget=1000, on_failure=failures.append
    )

    assert (result.compliant, result.exhausted_at_row, result.budget_events) == (False, 200, 1)
    assert [failure.row for failure in failures] == [200]


def test_only_the_waiting_rows_are_held():
    stream, alive, most = Numbered([0] * 2000, batch_rows=10), [], []
    batches = stream._batches

    def watched():
        for batch in batches():
            alive.append(weakref.ref(batch.values.base))
            most.append(sum(each() is not None for each in alive))
            yield batch

    stream._batches = watched
    rillet.evaluate(rillet.NaiveBayes(), stream, delay=50)

    assert 5 <= max(most) <= 8


@pytest.mark.parametrize("delay", [-1, 1.5, "3", True, None, 10**12])
def test_a_delay_that_is_no_count_of_rows_is_refused(delay):
    with pytest.raises(OptionError, match=r"delay=.* from 0 to 10,000,000"):
        rillet.evaluate(Hoarder(), Numbered([0]), delay=delay)
