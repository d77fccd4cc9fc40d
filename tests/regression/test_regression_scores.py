import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import rillet
from rillet.rows.batch import Batch, Targets
from rillet.running.runner import Outcome, Step
from rillet.tasks.regression import REGRESSION

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(600, 1))
Y = X[:, 0] + 0.3 * RANDOM.normal(size=600)


class Echo:
    """Predicts its one feature."""

    def predict_one(self, x):
        return x.get("x0")

    def learn_one(self, x, y):
        pass


def scored(stream, **options):
    return rillet.evaluate(Echo(), stream, task="regression", **options)


def rmse(truth, answers):
    return np.sqrt(np.mean(np.square(truth - answers)))


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-30, 0), (1e30, 0), (0.01, 1e9)])
def test_scores_are_scikit_learns_at_any_scale(scale, offset):
    x, y = X * scale + offset, Y * scale + offset
    found = scored((x, y))
    pair = y[1:], x[1:, 0]
    assert found.mae == pytest.approx(metrics.mean_absolute_error(*pair), rel=1e-12, abs=0)
    assert found.rmse == pytest.approx(metrics.root_mean_squared_error(*pair), rel=1e-12, abs=0)
    assert found.r2 == pytest.approx(metrics.r2_score(*pair), rel=1e-7)
    assert found.coverage is found.interval_width is None


def test_a_constant_target_has_no_r2():
    found = scored((X, np.full(600, 1e9 + 0.1)))
    assert (found.r2, found.stream.target_sd, found.stream.mean_rmse) == (None, 0, 0)


@pytest.mark.parametrize("delay", [0, 1, 100])
def test_nothing_is_scored_or_known_before_its_label_arrives(delay):
    found, truth = scored((X, Y), delay=delay), Y[delay + 1 :]
    arrived = Y[: len(truth)]
    means = arrived.cumsum() / np.arange(1, len(truth) + 1)
    assert (found.rows, found.stream.unscored_rows) == (600, delay + 1)
    assert found.rmse == pytest.approx(rmse(truth, X[delay + 1 :, 0]))
    assert found.trace.accuracy[-1] == pytest.approx(found.mae)
    assert found.stream.mean_rmse == pytest.approx(rmse(truth, means))
    assert found.stream.last_value_rmse == pytest.approx(rmse(truth, arrived))


def test_the_baselines_take_labels_in_the_order_of_their_times():
    known = np.arange(600) + np.random.default_rng(1).uniform(2, 30, 600)
    rows = pd.DataFrame({"x0": X[:, 0], "at": np.arange(600), "known": known, "y": Y})
    by_arrival = np.argsort(known)
    arrived = [Y[by_arrival[known[by_arrival] <= row]] for row in range(600)]
    first = next(row for row, labels in enumerate(arrived) if len(labels))
    means, lasts = np.transpose([(labels.mean(), labels[-1]) for labels in arrived[first:]])
    found = scored(rows, time="at", label_time="known").stream
    assert found.unscored_rows == first
    assert found.mean_rmse == pytest.approx(rmse(Y[first:], means))
    assert found.last_value_rmse == pytest.approx(rmse(Y[first:], lasts))


def test_in_a_test_every_row_is_scored_and_the_baselines_stand_still():
    found = scored((X[:400], Y[:400]), test=(X[400:], Y[400:] + 5), delay=7).test
    assert found.rmse == pytest.approx(rmse(Y[400:] + 5, X[400:, 0]))
    assert found.stream.mean_rmse == pytest.approx(rmse(Y[400:] + 5, Y[:400].mean()))
    assert found.stream.last_value_rmse == pytest.approx(rmse(Y[400:] + 5, Y[399]))


def test_rows_that_are_only_predicted_are_set_against_their_own_mean():
    found = scored((X, Y), learn=False)
    assert found.rmse == pytest.approx(rmse(Y, X[:, 0]))
    assert found.stream.mean_rmse == pytest.approx(Y.std())
    assert found.stream.last_value_rmse is None


@pytest.mark.parametrize("failure", [np.nan, np.inf, -1e300])
def test_a_learner_that_diverges_is_worse_than_any_other(failure):
    class Diverging(Echo):
        def predict_one(self, x):
            return failure if x["x0"] in X[-3:] else x["x0"]

    found = rillet.evaluate(Diverging(), (X, Y), task="regression")
    assert found.diverged_rows == 3
    assert found.rmse > 1e30
    json.dumps(found.to_dict(), allow_nan=False)


def test_a_late_starter_is_given_the_mean_and_a_silent_one_no_score():
    late = np.where(np.arange(600)[:, None] < 50, np.nan, X)
    answers = np.append(Y[:49].cumsum() / np.arange(1, 50), X[50:, 0])
    found = scored((late, Y))
    assert (found.unanswered_rows, found.diverged_rows) == (49, 0)
    assert found.rmse == pytest.approx(rmse(Y[1:], answers))
    assert scored((late[:50], Y[:50])).rmse is None


def scores_in_steps(truth, answers, intervals, cuts):
    baselines = REGRESSION.baselines("rows", late=False)
    scorer = REGRESSION.scorer(baselines)
    for rows in np.split(np.arange(len(truth)), cuts):
        batch = Batch((), np.empty((len(rows), 0)), {}, Targets(truth[rows]))
        outcome = replace(
            Outcome.empty(len(rows)), predictions=Targets(answers[rows]), intervals=intervals[rows]
        )
        scorer.update(baselines.update(Step(batch, batch)), outcome)
    return scorer.scores() | baselines.scores()


def test_intervals_count_where_they_are_finite_wherever_batches_end():
    random = np.random.default_rng(2)
    truth, answers = random.normal(size=(2, 5000))
    intervals = answers[:, None] + random.uniform(0, 3, (5000, 1)) * [-1, 1]
    intervals[:10] = -np.inf, np.inf
    whole, cut = (scores_in_steps(truth, answers, intervals, at) for at in ([], [1, 2, 77, 3001]))
    low, high = intervals[10:].T
    assert whole["coverage"] == np.mean((low <= truth[10:]) & (truth[10:] <= high))
    assert whole["interval_width"] == pytest.approx(np.mean(high - low))
    for sample in (whole.pop("sampled_rows"), cut.pop("sampled_rows")):
        assert len(sample.rows) <= 1024
        assert sample.truth.tolist() == truth[sample.rows - 1].tolist()
        assert sample.latest[:, 1].tolist() == answers[-200:].tolist()
    assert whole == cut


def test_an_absurd_target_leaves_the_recent_error_of_later_rows_alone():
    y = np.ones(3000)
    y[5] = 1e30
    with pytest.warns(rillet.RilletWarning, match="Row 6 of"):
        assert scored((np.zeros((3000, 1)), y)).trace.window_accuracy[-1] == 1


def test_what_is_retained_is_the_final_models_error_on_a_sample_of_the_whole_stream():
    class Last(Echo):
        last = 0.0

        def predict_one(self, x):
            return self.last

        def learn_one(self, x, y):
            self.last = y

    ramp = np.arange(12_000.0)
    found = rillet.evaluate(Last(), (ramp[:, None], ramp), task="regression")
    assert found.rmse == 1
    assert found.retained_rmse == pytest.approx(rmse(ramp, ramp[-1]), rel=0.02)
