import json
import tracemalloc

import numpy as np
import pytest
from evaluation.toys import Frequencies, Hoarder, Numbered, Scripted
from sklearn import metrics

from rillet import evaluate
from rillet.errors import StreamError
from rillet.limits import MAX_CLASSES
from rillet.streams import open_stream


def noisy_run(rows, classes):
    random = np.random.default_rng(classes)
    truth = (random.random(rows) ** 2 * classes).astype(int)
    predictions = np.where(random.random(rows) < 0.6, truth, random.integers(-1, classes + 2, rows))
    return truth, predictions, random.random(rows)


@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
@pytest.mark.parametrize("classes", [2, 7, 1000])
def test_scores_agree_with_scikit_learn(classes):
    truth, predictions, _ = noisy_run(20_000, classes)
    result = evaluate(Scripted(predictions), Numbered(truth, batch_rows=777))

    assert result.accuracy == pytest.approx(metrics.accuracy_score(truth, predictions))
    assert result.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(truth, predictions)
    )
    assert result.kappa == pytest.approx(metrics.cohen_kappa_score(truth, predictions))
    no_change = np.mean(truth[1:] == truth[:-1])
    assert result.stream.no_change_accuracy == pytest.approx(no_change)
    assert result.stream.majority_accuracy == np.bincount(truth).max() / len(truth)
    assert result.stream.classes == len(set(truth))
    assert result.kappa_temporal == pytest.approx((result.accuracy - no_change) / (1 - no_change))


def test_log_loss_agrees_with_scikit_learn():
    random = np.random.default_rng(1)
    truth = random.integers(0, 3, 5000)
    table = random.dirichlet([1, 1, 1], len(truth))
    model = Scripted(table.argmax(axis=1), probability=table[np.arange(len(truth)), truth])

    assert evaluate(model, Numbered(truth)).log_loss == pytest.approx(
        metrics.log_loss(truth, table)
    )


def test_no_prediction_is_wrong_and_has_no_log_loss():
    result = evaluate(Scripted([-1, 1, 0, 0], probability=[1, 0, 1, 1]), Numbered([0, 0, 0, 0]))

    assert result.accuracy == 0.5
    assert result.log_loss == pytest.approx(-np.log(1e-15) / 3)
    assert result.unanswered_rows == 1


def test_scores_are_the_same_to_the_last_digit_for_any_batch_size():
    truth, predictions, probability = noisy_run(3000, 40)

    def scores(batch_rows):
        model = Scripted(predictions, probability=probability)
        return evaluate(model, Numbered(truth, batch_rows)).to_dict() | {"energy": None}

    assert scores(7) == scores(100) == scores(3000)


@pytest.mark.parametrize("labels", [["a"], ["a", "a", "a"]])
def test_undefined_scores_are_null(labels):
    model = Frequencies()
    model.learn_one({}, "a")
    report = json.loads(json.dumps(evaluate(model, Numbered(labels)).to_dict(), allow_nan=False))

    assert report["accuracy"] == 1
    assert report["kappa"] is None
    assert report["kappa_temporal"] is None


def test_predictions_match_labels_by_canonical_text():
    model = Scripted([0, 1, 1])
    model.classes = [1.0, " 2"]

    assert evaluate(model, Numbered(["1", "2.0", "2"])).accuracy == 1


def test_latency_quantiles_are_close_and_the_rest_is_exact():
    nanoseconds = np.random.default_rng(1).lognormal(7, 1.5, 50_000).round()
    zeros = np.zeros(len(nanoseconds), int)
    result = evaluate(Scripted(zeros, nanoseconds=nanoseconds), Numbered(zeros))

    assert result.latency_ns == {
        "p50": pytest.approx(np.quantile(nanoseconds, 0.5), rel=0.017),
        "p99": pytest.approx(np.quantile(nanoseconds, 0.99), rel=0.017),
        "max": nanoseconds.max(),
    }
    assert result.seconds == pytest.approx(nanoseconds.sum() / 1e9)
    assert result.rows_per_second == pytest.approx(len(zeros) / result.seconds)


def test_the_most_classes_are_scored_and_one_more_is_a_continuous_target():
    labels = np.arange(MAX_CLASSES + 1)

    assert evaluate(Scripted(labels), Numbered(labels[:-1])).balanced_accuracy == 1
    with pytest.raises(StreamError, match=r"numbered.*4,096.*continuous.*--target"):
        evaluate(Scripted(labels), Numbered(labels))


def test_endless_stray_predictions_are_wrong_and_take_no_more_memory():
    class Regressor(Scripted):
        def run(self, step, want=None):
            batch = step.tested
            self.classes = (batch.values[:, 0] + 0.5).tolist()
            self.predictions[batch.values[:, 0].astype(int)] = np.arange(len(batch))
            return super().run(step)

    def peak_memory(rows):
        model, stream = Regressor(np.zeros(rows, int)), Numbered(np.arange(rows) % 2, 500)
        tracemalloc.start()
        assert evaluate(model, stream).accuracy == 0
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    assert peak_memory(40_000) < 1.2 * peak_memory(10_000)


def test_baselines_on_electricity(data):
    class LastLabel(Hoarder):
        def learn_one(self, x, y):
            self.rows = [(None, y)]

    result = evaluate(LastLabel(), open_stream(data("electricity.csv.gz")))

    assert (result.stream.rows, result.stream.features, result.stream.classes) == (45_312, 8, 2)
    assert round(result.stream.majority_accuracy, 4) == 0.5755
    assert round(result.stream.no_change_accuracy, 4) == 0.8533
    assert result.kappa_temporal == pytest.approx(0, abs=1e-3)
