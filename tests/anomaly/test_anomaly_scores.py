"""A detector's run, scored against labels that it never sees."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import rillet
from rillet import AnomalyDetector


def table(rows=3000, share=0.04, seed=0):
    random = np.random.default_rng(seed)
    is_fault = random.random(rows) < share
    X = random.normal(size=(rows, 3)) * np.where(is_fault, 3, 1)[:, None]
    return pd.DataFrame(X, columns=[*"abc"]), is_fault


def assert_scored_as_by_scikit_learn(found, is_fault, scores):
    alarms = scores > AnomalyDetector().threshold
    assert found.roc_auc == pytest.approx(roc_auc_score(is_fault, scores), abs=1e-3)
    assert found.pr_auc == pytest.approx(average_precision_score(is_fault, scores), abs=2e-3)
    assert found.recall == alarms[is_fault].mean()
    assert found.false_alarm_rate == alarms[~is_fault].mean()


@pytest.mark.parametrize("labels", [(0, 1), (1, 0), ("ok", "Fault"), (True, False), (None, "bad")])
def test_the_rarer_label_is_the_anomaly(labels):
    X, is_fault = table()
    y = [labels[each] for each in is_fault.tolist()]
    result = rillet.evaluate(AnomalyDetector(), (X, y))
    assert_scored_as_by_scikit_learn(result, is_fault, AnomalyDetector().score_then_train(X))
    assert (result.stream.anomalies, result.stream.normal_label) == (is_fault.sum(), labels[0])
    assert result.timeline.anomalies.sum() == is_fault.sum()
    assert result.timeline.alarms.sum() == result.alarms
    assert "accuracy" not in result.to_dict()


def test_every_label_but_the_commonest_is_an_anomaly():
    X, is_fault = table()
    y = np.where(is_fault, np.where(X.a > 0, "hot", "cold"), "fine")
    result = rillet.evaluate(AnomalyDetector(), (X, y))
    assert_scored_as_by_scikit_learn(result, is_fault, AnomalyDetector().score_then_train(X))


def test_rows_without_a_label_are_learned_and_not_scored():
    X, is_fault = table()
    kept = np.arange(len(X)) % 3 > 0
    model = AnomalyDetector()
    result = rillet.evaluate(model, (X, np.where(kept, is_fault, np.nan)))
    scores = AnomalyDetector().score_then_train(X)
    assert_scored_as_by_scikit_learn(result, is_fault[kept], scores[kept])
    assert (model.rows_learned, result.stream.unscored_rows) == (3000, 1000)


def test_with_no_target_every_column_of_any_source_is_a_feature(tmp_path):
    X, _ = table(500)
    X.to_csv(tmp_path / "a.csv", index=False)
    X.to_json(tmp_path / "a.jsonl", orient="records", lines=True, double_precision=15)
    X.to_parquet(tmp_path / "a.parquet")
    opened = rillet.open_stream(tmp_path / "a.csv", task="anomaly")
    files = [tmp_path / f"a.{ending}" for ending in ("csv", "jsonl", "parquet")]
    records, rows = X.to_dict("records"), X.to_numpy()
    expected = AnomalyDetector().test_then_train(X).sum()
    for source in (*files, opened, X, rows, rows.tolist(), records, iter(records), list(opened)):
        result = rillet.evaluate(AnomalyDetector(), source)
        assert (result.stream.features, result.rows, result.alarms) == (3, 500, expected)
        assert result.roc_auc is result.false_alarm_rate is result.recall is None


@pytest.mark.parametrize("width", [1, 2])
def test_rows_of_one_or_two_numbers_are_no_pairs(width):
    rows = table(200)[0].to_numpy()[:, :width]
    assert rillet.evaluate(AnomalyDetector(), rows.tolist()).stream.features == width


def test_a_stream_that_was_opened_with_labels_keeps_them(tmp_path):
    X, is_fault = table()
    X.assign(state=np.where(is_fault, "bad", "")).to_csv(path := tmp_path / "a.csv", index=False)
    for task in ("classification", "anomaly"):
        stream = rillet.open_stream(path, target="state", task=task)
        result = rillet.evaluate(AnomalyDetector(), stream)
        assert_scored_as_by_scikit_learn(result, is_fault, AnomalyDetector().score_then_train(X))


def test_a_test_that_is_mostly_faults_follows_the_rows_that_were_learned():
    (X, _), (later, is_fault) = table(share=0), table(1000, share=0.7, seed=1)
    model = AnomalyDetector()
    result = rillet.evaluate(
        model, (X, ["ok"] * len(X)), test=(later, np.where(is_fault, "", "ok"))
    )
    assert result.test.false_alarm_rate == model.predict_many(later[~is_fault]).mean()
    result = rillet.evaluate(
        model, (X, ["ok"] * len(X)), test=(later, np.where(is_fault, "bad", "ok"))
    )
    assert_scored_as_by_scikit_learn(result.test, is_fault, model.score_many(later))


def test_what_cannot_apply_is_refused():
    X, is_fault = table(400)
    with pytest.raises(rillet.OptionError, match="none can be late"):
        rillet.evaluate(AnomalyDetector(), X, delay=5)
    with pytest.raises(rillet.OptionError, match="cannot find anomalies"):
        rillet.evaluate(rillet.Braid(), (X, is_fault), task="anomaly")
    with pytest.raises(rillet.OptionError, match="has no labels"):
        rillet.evaluate(rillet.Braid(), rillet.open_stream(X, task="anomaly"))
    with pytest.raises(rillet.StreamError, match="more than 256 values"):
        rillet.evaluate(AnomalyDetector(), (X, X.a))
    with pytest.raises(rillet.StreamError, match="no classes"):
        AnomalyDetector(schema=rillet.Schema(2)).extend(["a"])
