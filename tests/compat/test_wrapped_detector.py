"""rillet's anomaly detector in River and scikit-learn."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest

from rillet import AnomalyDetector, Braid, OptionError, RilletWarning, evaluate
from rillet.compat import as_capymoa, as_river, as_sklearn

pytest.importorskip("river")
pytest.importorskip("sklearn")

from river import anomaly, base, checks, datasets, preprocessing
from sklearn.base import clone, is_outlier_detector
from sklearn.utils import estimator_checks

X = np.random.default_rng(1).normal(size=(3000, 3))
IS_SPIKE = np.arange(3000) % 100 == 99
SPIKED = X + 12 * IS_SPIKE[:, None] * np.sign(X)
ROWS = [dict(zip("abc", row, strict=True)) for row in SPIKED.tolist()]


def test_rivers_checks_pass(monkeypatch):
    class Spikes:
        """In place of a data set that River would download."""

        def take(self, count):
            return list(zip(ROWS, IS_SPIKE, strict=True))[: count // 4]

    monkeypatch.setattr(datasets, "CreditCard", Spikes)
    detector = as_river(AnomalyDetector())
    assert isinstance(detector, base.AnomalyDetector)
    assert not detector._unit_test_skips()
    random.seed(1)
    checks.check_estimator(detector)


def test_in_river_it_scores_as_the_bare_model():
    detector, bare = as_river(AnomalyDetector(), spare_features=0), AnomalyDetector()
    for number, x in enumerate(ROWS[:400]):
        backwards = dict(reversed(x.items()))
        assert detector.score_one(backwards) == bare.score_one(x)
        assert detector.predict_one(backwards) == bare.predict_one(x)
        detector.learn_one(backwards, w=number % 3)
        bare.learn_one(x, weight=number % 3)
    assert pickle.loads(pickle.dumps(detector)).model.state_bytes() == bare.state_bytes()
    assert detector.clone({"false_alarm_rate": 0.25}).model.threshold == 0.75


def test_a_filter_in_a_pipeline_keeps_the_spikes_from_it():
    model = AnomalyDetector()
    guard = anomaly.ThresholdFilter(as_river(model), model.threshold)
    result = evaluate(
        preprocessing.StandardScaler() | guard, list(zip(ROWS, IS_SPIKE, strict=True))[:1000]
    )
    assert result.recall >= 0.8
    assert 900 < model.rows_learned <= 992


@pytest.mark.filterwarnings("ignore")  # Some checks provoke warnings.
def test_scikit_learns_checks_all_pass():
    detector = as_sklearn(AnomalyDetector())
    assert is_outlier_detector(detector)
    names = {each["check_name"] for each in estimator_checks.check_estimator(detector)}
    assert {"check_outliers_train", "check_outliers_fit_predict"} <= names


def test_partial_fit_gives_the_bare_model():
    model = AnomalyDetector(false_alarm_rate=0.05)
    whole, parts = as_sklearn(model).partial_fit(SPIKED), as_sklearn(model)
    for part in np.split(SPIKED, [2, 100]):
        parts.partial_fit(part)
    model.learn_many(SPIKED)
    for fitted in (whole, parts, as_sklearn(model), clone(whole).partial_fit(SPIKED)):
        assert fitted.model_.state_bytes() == model.state_bytes()
        assert (fitted.score_samples(SPIKED) == -model.score_many(SPIKED)).all()
        assert (fitted.predict(SPIKED) == np.where(model.predict_many(SPIKED), -1, 1)).all()


@pytest.mark.parametrize("rows", [30, 60, 120, 300])
def test_a_short_table_finds_outliers_without_taking_every_new_row_for_one(rows):
    fitted = as_sklearn(AnomalyDetector()).fit(X[:rows])
    assert (fitted.predict(SPIKED[IS_SPIKE]) == -1).mean() > 0.9
    assert (fitted.predict(X[rows:]) == -1).mean() < 0.1


@pytest.mark.parametrize("rows", [30, 45])
def test_a_short_wide_table_does_not_know_its_own_rows_alone(rows):
    tables = np.random.default_rng(2).normal(size=(10, 300, 10))
    answers = [as_sklearn(AnomalyDetector()).fit(e[:rows]).predict(e[rows:]) for e in tables]
    assert (np.array(answers) == -1).mean() < 0.1


@pytest.mark.parametrize("rows", [80, 3000])
@pytest.mark.parametrize("is_frame", [False, True])
def test_fit_does_not_depend_on_the_order(rows, is_frame):
    is_second = np.arange(rows) >= rows // 2
    blobs = X[:rows] + 10 * is_second[:, None]
    if is_frame:
        blobs = pd.DataFrame(blobs, columns=list("abc")).assign(mode=np.where(is_second, "x", "y"))
    forwards, backwards = (as_sklearn(AnomalyDetector()).fit(e) for e in (blobs, blobs[::-1]))
    assert forwards.model_.state_bytes() == backwards.model_.state_bytes()
    assert (forwards.predict(blobs)[is_second] == -1).mean() < 0.06


@pytest.mark.parametrize(("rows", "strays"), [(30, 1), (50, 1), (50, 3), (150, 3)])
def test_fit_predict_finds_the_outliers_of_a_short_table(rows, strays):
    table = np.vstack([X[:rows], 30 + X[-strays:]])
    found = as_sklearn(AnomalyDetector()).fit_predict(table) == -1
    assert found[rows:].all()
    assert found[:rows].sum() <= 2


def test_a_tiny_table_is_warned_of():
    with pytest.warns(RilletWarning, match="10 rows cannot show what is normal"):
        fitted = as_sklearn(AnomalyDetector()).fit(X[:10])
    assert (fitted.predict(SPIKED) == 1).all()


def test_an_adapter_for_another_task_refuses():
    with pytest.raises(OptionError, match="only classifiers, and AnomalyDetector is made to find"):
        as_capymoa(AnomalyDetector(), None)
    with pytest.raises(OptionError, match=r"such as rillet\.Braid"):
        as_sklearn(Braid()).set_params(learner=AnomalyDetector).fit(X, IS_SPIKE)
    with pytest.raises(OptionError, match=r"such as rillet\.AnomalyDetector"):
        as_river(AnomalyDetector()).clone({"learner": Braid})
