import pickle

import numpy as np
import pytest

from rillet import (
    AdaptiveRandomForest,
    Braid,
    HoeffdingTree,
    NaiveBayes,
    OptionError,
    RilletWarning,
    Schema,
    StreamError,
)
from rillet.compat import as_sklearn
from rillet.learners.registry import LEARNERS

pytest.importorskip("sklearn")

from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

# It wants a weight to equal repeated rows in another order, and order matters to a stream learner.
ORDER_BLIND = "check_sample_weight_equivalence_on_dense_data"

X = np.random.default_rng(1).random((600, 3))
Y = np.array(["west", "east", "north"])[(X[:, 0] * 3).astype(int)]


@pytest.mark.filterwarnings("ignore")  # Some checks provoke warnings.
@pytest.mark.parametrize("learner", LEARNERS.values())
def test_scikit_learns_checks_pass(learner):
    results = estimator_checks.check_estimator(as_sklearn(learner()), on_fail=None)
    failed = {each["check_name"] for each in results if each["status"] == "failed"}
    assert failed <= {ORDER_BLIND}
    assert sum(each["status"] == "passed" for each in results) > 50


@pytest.mark.parametrize("learner", LEARNERS.values())
def test_fit_and_partial_fit_give_the_bare_model(learner):
    weights, bare = np.arange(600) % 3, learner()
    bare.learn_many(X, Y, weights)
    whole, parts = as_sklearn(learner()).fit(X, Y, weights), as_sklearn(learner())
    for part in np.split(np.arange(600), [2, 100]):
        parts.partial_fit(X[part], Y[part], sample_weight=weights[part])
    for fitted in (whole, parts, pickle.loads(pickle.dumps(whole))):
        assert fitted.model_.state_bytes() == bare.state_bytes()
        assert fitted.classes_.tolist() == ["east", "north", "west"] != bare.classes
        assert (fitted.predict(X) == bare.predict_many(X)).all()
        in_order = bare.predict_proba_many(X)[:, np.argsort(bare.classes)]
        assert (fitted.predict_proba(X) == in_order).all()


def test_grid_search_reaches_the_budget_the_options_and_the_learner():
    pipeline = make_pipeline(StandardScaler(), as_sklearn(AdaptiveRandomForest(seed=3)))
    assert "rilletclassifier__grace_period" in pipeline.get_params()
    grid = [
        {"rilletclassifier__budget": ["16KiB", "32KiB"], "rilletclassifier__n_trees": [2]},
        {"rilletclassifier__learner": [Braid]},
    ]
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, Y)
    assert search.cv_results_["mean_test_score"].min() > 0.7
    first, _, last = (
        clone(pipeline).set_params(**params).fit(X, Y)[-1].model_
        for params in search.cv_results_["params"]
    )
    assert (first.resource_usage().budget_bytes, first.options["n_trees"]) == (16384, 2)
    assert (type(last), last.seed) == (Braid, 3)


def test_a_wrong_option_is_explained():
    with pytest.raises(OptionError, match=r"no option 'depth'\. Use budget"):
        as_sklearn(HoeffdingTree()).set_params(depth=3)
    with pytest.raises(OptionError, match="grace_period=0"):
        as_sklearn(HoeffdingTree()).set_params(grace_period=0).fit(X, Y)


def test_a_trained_model_is_fitted_goes_on_and_is_left_alone():
    model, whole = HoeffdingTree(), HoeffdingTree()
    model.learn_many(X[:400], Y[:400])
    whole.learn_many(X, Y)
    classifier = as_sklearn(model)
    assert (classifier.predict(X) == model.predict_many(X)).all()
    assert classifier.partial_fit(X[400:], Y[400:]).model_.state_bytes() == whole.state_bytes()
    with pytest.raises(NotFittedError):
        clone(classifier).predict(X)
    assert classifier.fit(X[:50], Y[:50]).model_.rows_learned == 50
    assert model.rows_learned == 400


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_keeps_its_names_and_its_text(library):
    frame = pytest.importorskip(library).DataFrame({"noise": X[:, 1], "side": Y.tolist()})
    classifier = as_sklearn(NaiveBayes()).fit(frame, Y == "east")
    assert classifier.score(frame, Y == "east") == 1
    assert classifier.model_.predict_one({"side": "east"}) is True
    assert as_sklearn(classifier.model_).score(frame, Y == "east") == 1


def test_column_names_are_checked_as_scikit_learn_does():
    pandas = pytest.importorskip("pandas")
    estimator_checks.check_dataframe_column_names_consistency("rillet", as_sklearn(NaiveBayes()))
    classifier = as_sklearn(NaiveBayes()).fit(X, Y)
    with pytest.warns(UserWarning, match="fitted without feature names"):
        named = classifier.predict(pandas.DataFrame(X, columns=list("abc")))
    assert (named == classifier.predict(X)).all()


def test_classes_that_are_listed_but_unseen_have_a_column():
    classifier = as_sklearn(NaiveBayes()).partial_fit(X, Y, classes=["down", *set(Y)])
    shares = classifier.predict_proba(X)
    assert shares.shape == (600, 4)
    assert not shares[:, 0].any()
    with pytest.raises(StreamError, match="'north', which is not in classes"):
        classifier.partial_fit(X, Y, classes=["east", "west"])
    assert classifier.model_.rows_learned == 600


def test_rows_that_are_not_learned_are_reported():
    classifier = as_sklearn(NaiveBayes(schema=Schema(3, classes=["east", "west", "up"])))
    with pytest.warns(RilletWarning, match=f"{sum(Y == 'north')} rows were not learned"):
        classifier.fit(X, Y)
    assert classifier.predict_proba(X).sum(axis=1) == pytest.approx(1)
    with pytest.raises(StreamError, match="Nothing was learned"):
        classifier.fit(X, Y, np.zeros(600))
    with pytest.raises(NotFittedError):
        classifier.predict(X)


def test_labels_that_rillet_would_merge_are_refused():
    with pytest.raises(StreamError, match="'01' and '1' would be one class"):
        as_sklearn(NaiveBayes()).fit(X[:2], ["1", "01"])


@pytest.mark.parametrize(
    ("listed", "kind"),
    [(["0", "1", "2"], int), (["0", "1", "2"], float), (["false", "true"], bool)],
)
def test_a_schemas_unseen_class_does_not_turn_the_labels_into_text(listed, kind):
    y = (X[:, 0] > 0.5).astype(kind)
    classifier = as_sklearn(NaiveBayes(schema=Schema(3, classes=listed)))
    classifier.partial_fit(X[:1], y[:1]).partial_fit(X[1:], y[1:])
    assert classifier.classes_.dtype == y.dtype
    assert classifier.classes_.tolist() == list(range(len(listed)))
    assert classifier.score(X, y) > 0.9
