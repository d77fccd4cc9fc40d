"""rillet's regressor in River and scikit-learn."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest

from rillet import BraidRegressor, OptionError
from rillet.compat import as_capymoa, as_river, as_sklearn

pytest.importorskip("river")
pytest.importorskip("sklearn")

from river import checks, evaluate, metrics, preprocessing
from sklearn.base import clone, is_regressor
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

DRAW = np.random.default_rng(1)
X = DRAW.random((800, 3))
Y = 100 + X @ [3, -2, 0] + DRAW.normal(0, 0.1, 800)
ROWS = [dict(zip("abc", row, strict=True)) for row in X.tolist()]


def test_rivers_checks_pass():
    regressor = as_river(BraidRegressor(budget="8KiB"))
    assert not regressor._unit_test_skips()
    random.seed(1)
    checks.check_estimator(regressor)  # Its data set comes with River.


def test_in_river_it_predicts_as_the_bare_model():
    regressor, bare = as_river(BraidRegressor(), spare_features=0), BraidRegressor()
    for number, (x, y) in enumerate(zip(ROWS[:200], Y, strict=False)):
        backwards = dict(reversed(x.items()))
        assert regressor.predict_one(backwards) == bare.predict_one(x)
        assert regressor.predict_interval_one(backwards) == bare.predict_interval_one(x)
        regressor.learn_one(backwards, y, w=number % 3)
        bare.learn_one(x, y, number % 3)
    assert pickle.loads(pickle.dumps(regressor)).model.state_bytes() == bare.state_bytes()
    assert regressor.clone({"coverage": 0.5}).model.options["coverage"] == 0.5


def test_a_river_pipeline_is_scored_and_gives_intervals():
    pipeline = preprocessing.StandardScaler() | as_river(BraidRegressor())
    error = evaluate.progressive_val_score(
        zip(ROWS[:600], Y, strict=False), pipeline, metrics.MAE()
    )
    found = [pipeline.predict_one(x, with_interval=True) for x in ROWS[600:]]
    held = [each.lower <= y <= each.upper for each, y in zip(found, Y[600:], strict=True)]
    assert error.get() < 0.5
    assert 0.8 < np.mean(held) < 0.99


@pytest.mark.filterwarnings("ignore")  # Some checks provoke warnings.
def test_scikit_learns_checks_pass():
    regressor = as_sklearn(BraidRegressor())
    results = estimator_checks.check_estimator(regressor, on_fail=None)
    failed = {each["check_name"] for each in results if each["status"] == "failed"}
    assert is_regressor(regressor)
    # A weight is not the same as rows that come again later.
    assert failed <= {"check_sample_weight_equivalence_on_dense_data"}


def test_partial_fit_gives_the_bare_model():
    model, weights = BraidRegressor(coverage=0.8), np.arange(800) % 3
    whole, parts = clone(as_sklearn(model)).partial_fit(X, Y, weights), as_sklearn(model)
    for part in np.split(np.arange(800), [2, 100]):
        parts.partial_fit(X[part], Y[part], weights[part])
    model.learn_many(X, Y, weights)
    for fitted in (whole, parts, as_sklearn(model), pickle.loads(pickle.dumps(whole))):
        values, intervals = fitted.predict(X, return_interval=True)
        assert (values == model.predict_many(X)).all()
        assert (intervals == model.predict_interval_many(X)).all()


def test_fit_does_not_depend_on_the_order():
    frame = pd.DataFrame({"a": X[:, 0].round(1), "site": np.where(X[:, 1] < 0.5, "x", "y")})
    order = np.argsort(Y)
    given, by_target = (
        as_sklearn(BraidRegressor()).fit(frame.iloc[rows], Y[rows]) for rows in (slice(None), order)
    )
    assert (given.predict(frame) == by_target.predict(frame)).all()


def test_a_scikit_learn_pipeline_is_scored_and_gives_intervals():
    pipeline = make_pipeline(StandardScaler(), as_sklearn(BraidRegressor()))
    assert cross_val_score(pipeline, X, Y, cv=3).min() > 0.95
    low, high = pipeline.fit(X[:600], Y[:600]).predict(X[600:], return_interval=True)[1].T
    assert 0.8 < np.mean((low <= Y[600:]) & (Y[600:] <= high)) < 0.99


def test_capymoas_wrapper_refuses_it():
    with pytest.raises(OptionError, match=r"predict numbers\. Use as_river or as_sklearn"):
        as_capymoa(BraidRegressor(), None)
