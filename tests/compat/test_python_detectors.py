"""Other people's anomaly detectors under rillet's protocol."""

import math

import numpy as np
import pytest

from rillet import AnomalyDetector, OptionError, evaluate, evaluate_segments, open_stream
from rillet.compat.python_runner import task_of

pytest.importorskip("river")
pytest.importorskip("sklearn")

from river import anomaly, linear_model, preprocessing
from sklearn.metrics import average_precision_score, roc_auc_score

LABELS = np.random.default_rng(1).random(2000) < 0.1
VALUES = np.random.default_rng(2).normal(size=2000) + 1.5 * LABELS


class Echo:
    """Its score is the row's value."""

    def __init__(self):
        self.seen = []

    def score_one(self, x):
        return x.get("v")

    def learn_one(self, x, weight=1.0):
        self.seen.append(weight)


class Alarming(Echo):
    def predict_one(self, x):
        return x["v"] > 1


def pairs(values, labels=LABELS):
    return [({"v": v}, y) for v, y in zip(values.tolist(), labels.tolist(), strict=False)]


def alarms_of(values, rate):
    return np.array([((values[:n] >= v).sum() + 1) / (n + 1) <= rate for n, v in enumerate(values)])


@pytest.fixture
def readings(tmp_path):
    lines = [f"{v!r},{50 + n % 7},{int(LABELS[n])}" for n, v in enumerate(VALUES[:400].tolist())]
    (path := tmp_path / "readings.csv").write_text("\n".join(["v,u,fault", *lines]))
    return path


@pytest.mark.parametrize(
    "scores",
    [
        VALUES,
        VALUES / 1000,
        VALUES * 1e6,
        VALUES - 20,
        1 + VALUES / 100,
        np.exp(VALUES) / 1e6,
        1 - np.exp(-VALUES) / 1e5,
        np.where(VALUES > 3, math.inf, VALUES),
    ],
)
def test_scores_on_any_scale_keep_their_ranking(scores):
    class Listed(Echo):
        def score_one(self, x):
            return scores[len(self.seen)]

    result, finite = evaluate(Listed(), pairs(VALUES)), np.nan_to_num(scores / 9)
    assert result.roc_auc == pytest.approx(roc_auc_score(LABELS, finite.clip(max=1e9)), abs=0.001)
    expected = average_precision_score(LABELS, finite.clip(max=1e9))
    assert result.pr_auc == pytest.approx(expected, abs=0.02)


def test_the_alarm_is_a_quantile_of_the_earlier_scores_and_holds_for_the_test():
    model = Echo()
    model.false_alarm_rate = 0.05
    result, alarms = evaluate(model, pairs(VALUES), test=pairs(VALUES + 1)), alarms_of(VALUES, 0.05)
    assert result.recall == alarms[LABELS].mean()
    assert result.false_alarm_rate == alarms[~LABELS].mean()
    assert result.test.alarms == (np.sort(VALUES)[-100] < VALUES + 1).sum()
    assert len(model.seen) == 2000


def test_the_alarm_follows_the_latest_scores_and_ignores_ties_and_gaps():
    falling = np.concatenate([np.full(100, 9.0), np.zeros(4096), [1.0, math.nan]])
    assert evaluate(Echo(), [{"v": v} for v in falling.tolist()]).alarms == 1


def test_a_detector_that_only_scores_still_has_alarms():
    result = evaluate(model := Echo(), pairs(VALUES), learn=False)
    assert (result.alarms, model.seen) == (alarms_of(VALUES, 0.01).sum(), [])


def test_its_own_alarm_is_used():
    assert evaluate(Alarming(), pairs(VALUES)).alarms == (VALUES > 1).sum()
    guard = anomaly.ThresholdFilter(anomaly.OneClassSVM(), -math.inf)
    assert evaluate(preprocessing.StandardScaler() | guard, pairs(VALUES[:50])).alarms == 50


def test_every_row_is_learned_with_its_weight_whatever_its_label(tmp_path):
    (path := tmp_path / "weighted.csv").write_text("v,w,y\n1,1,ok\n2,0,ok\n3,2.5,\n4,1,bad\n")
    evaluate(model := Echo(), open_stream(path, weight="w", target="y", task="anomaly"))
    assert model.seen == [1, 2.5, 1]


def test_a_score_that_is_no_number_is_explained():
    with pytest.raises(OptionError, match=r"Echo\.score_one gave 'high'"):
        evaluate(Echo(), [{"v": "high"}])


def test_each_is_taken_for_what_it_is():
    class Scoring(Alarming):
        def learn_one(self, x, y=None):
            pass

    scaler, trees = preprocessing.MinMaxScaler(), anomaly.HalfSpaceTrees()
    guard, logistic = anomaly.QuantileFilter(trees, 0.9), linear_model.LogisticRegression()
    for detector in (Echo(), Alarming(), trees, scaler | trees, guard, scaler | guard):
        assert task_of(detector).name == "anomaly"
        with pytest.raises(OptionError, match="is made to find anomalies"):
            task_of(detector, "classification")
    for classifier in (logistic, scaler | logistic, guard | logistic):
        assert task_of(classifier).name == "classification"
    assert task_of(Scoring()).name == task_of(Scoring(), "anomaly").name == "anomaly"
    assert task_of(Scoring(), "classification").name == "classification"
    with pytest.raises(OptionError, match="cannot find anomalies"):
        task_of(scaler | logistic, "anomaly")
    for supervised in (gaussian := anomaly.GaussianScorer(), anomaly.ThresholdFilter(gaussian, 1)):
        with pytest.raises(OptionError, match=r"score_one\(x\) and learn_one\(x\)"):
            task_of(supervised)


def test_a_named_class_brings_its_task_takes_a_rate_and_is_frozen_at_its_budget(rillet, readings):
    name = f"python:{__name__}:Echo"
    options = "--target", "fault", "--set", "false_alarm_rate=0.1", "--budget", "1KiB", "--json"
    (run,) = rillet("evaluate", readings, "--learner", name, *options).json["runs"]
    assert run["alarms"] == alarms_of(VALUES[:400], 0.1).sum()
    assert not run["compliant"]
    assert run["exhausted_at_row"] == pytest.approx(1024 / 9, rel=0.1)


@pytest.mark.parametrize(
    ("name", "option", "model"),
    [
        ("hst", "window_size=50", anomaly.HalfSpaceTrees(window_size=50, seed=1)),
        ("LODA", "n_random_cuts=5", anomaly.LODA(n_random_cuts=5, seed=1)),
        ("oneclasssvm", "nu=0.2", anomaly.OneClassSVM(nu=0.2)),
        ("anomaly.LocalOutlierFactor", "n_neighbors=2", anomaly.LocalOutlierFactor(2)),
    ],
)
def test_rivers_detectors_score_as_in_their_own_loop(rillet, readings, name, option, model):
    if name != "LODA":
        model = (
            preprocessing.MinMaxScaler if name == "hst" else preprocessing.StandardScaler
        )() | model
    scores = []
    for x, _ in open_stream(readings, target="fault"):
        scores.append(model.score_one(x))
        model.learn_one(x)
    options = "--set", option, "--set", "false_alarm_rate=0.05", "--json"
    done = rillet("evaluate", readings, "--target", "fault", "--learner", f"river:{name}", *options)
    (run,) = done.json["runs"]
    assert run["roc_auc"] == pytest.approx(roc_auc_score(LABELS[:400], scores), abs=0.003)
    assert run["alarms"] == alarms_of(np.array(scores), 0.05).sum()


@pytest.mark.parametrize("name", ["hst", "loda"])
def test_river_sees_categories_and_a_column_that_the_first_row_lacks(rillet, tmp_path, name):
    lines = [
        f"{v + 6 * y:.3f},{'ab'[n % 2]},{int(y)}"
        for n, (v, y) in enumerate(zip(VALUES[:300], LABELS, strict=False))
    ]
    (path := tmp_path / "gaps.csv").write_text("\n".join(["v,site,fault", ",,0", *lines]))
    option = "window_size=30" if name == "hst" else "n_random_cuts=10"
    options = "--target", "fault", "--set", option, "--budget", "none", "--json"
    (run,) = rillet("evaluate", path, "--learner", f"river:{name}", *options).json["runs"]
    assert run["roc_auc"] > 0.7


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("evaluate --task anomaly --learner hst", "Use anomaly-detector. Other"),
        ("evaluate --task anomaly --learner river:GaussianScorer", "one of: anomaly.HalfSpace"),
        ("evaluate --task anomaly --learner river:ht", "cannot find anomalies"),
        ("evaluate --task anomaly --learner capymoa:ht", "only CapyMOA's classifiers"),
        ("evaluate --task classification --learner river:hst", "is made to find anomalies"),
        ("evaluate --learner river:hst --set false_alarm_rate=2", "false_alarm_rate=2"),
        ("segments --learner river:hst", "Use rillet evaluate --task anomaly"),
        ("segments --learner anomaly-detector", "Use rillet evaluate --task anomaly"),
        ("segments --task anomaly", "Use rillet evaluate --task anomaly"),
    ],
)
def test_a_learner_that_does_not_suit_is_explained(rillet, readings, arguments, words):
    done = rillet(*arguments.split(), readings)
    assert done.status == 2
    assert words in " ".join(done.err.split())


@pytest.mark.parametrize("detector", ["anomaly-detector", AnomalyDetector(), Echo()])
def test_evaluate_segments_refuses_a_detector(detector):
    with pytest.raises(OptionError, match="which is made to find anomalies"):
        evaluate_segments(detector, pairs(VALUES))
