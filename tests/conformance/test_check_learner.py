"""`check_learner` passes rillet's learners, and names the one promise that each toy breaks."""

import math
import random
import threading

import numpy as np
import pytest

import rillet


class Sound:
    """The nearest of two fading class means."""

    fading = 0.02

    def __init__(self):
        self.means, self.budget = {}, None

    def point(self, x):
        return np.nan_to_num([x.get(name, 0) for name in "abcd"]).clip(-9, 9)

    def predict_one(self, x):
        gaps = {y: np.square(mean - self.point(x)).sum() for y, mean in self.means.items()}
        return min(gaps, key=gaps.get, default=None)

    def learn_one(self, x, y):
        mean = self.means.setdefault(y, np.zeros(4))
        mean += self.fading * (self.point(x) - mean)

    def set_budget(self, budget):
        if budget is not None and budget < 64:
            raise rillet.BudgetError("It needs 64 bytes.", 64)
        self.budget = budget

    def enforce_budget(self):
        pass

    def resource_usage(self):
        return rillet.ResourceUsage(self.budget, 64)


class Overflowing(Sound):
    def resource_usage(self):
        return rillet.ResourceUsage(self.budget, 50_000)


class Lying(Sound):
    def __init__(self):
        super().__init__()
        self.hidden = bytes(20_000)


class Stuck(Sound):
    rows = 0

    def learn_one(self, x, y):
        self.rows += 1
        if self.rows < 200:
            super().learn_one(x, y)


class Silent(Sound):
    def set_budget(self, budget):
        self.budget = budget if budget is None else max(budget, 64)

    def resource_usage(self):
        return rillet.ResourceUsage(self.budget, 0)


class Unseeded(Sound):
    def predict_proba_one(self, x):
        return {True: random.random()}


class LearningWhenAsked(Sound):
    asked = 0

    def predict_one(self, x):
        self.asked += 1
        return super().predict_one(x)

    def predict_proba_one(self, x):
        return {True: 1 / self.asked}


class Peeking(Sound):
    def learn_many(self, X, y):
        for x, label in zip((X / X.std()).to_dict("records"), y, strict=True):
            self.learn_one(x, label)


class Fragile(Sound):
    def point(self, x):
        return np.array([x.get(name, math.nan) for name in "abcd"])


class Forgetful(Sound):
    """Keeps only the classes of its latest rows."""

    latest = ()

    def learn_one(self, x, y):
        super().learn_one(x, y)
        self.latest = (*self.latest[-50:], y)
        self.means = {label: mean for label, mean in self.means.items() if label in self.latest}


@pytest.mark.parametrize(
    ("toy", "promise", "words"),
    [
        (Overflowing, 1, "passed its budget"),
        (Lying, 2, "reported 64 bytes"),
        (Stuck, 3, "changed places"),
        (Silent, 4, "1 byte"),
        (Unseeded, 5, "Seed it"),
        (LearningWhenAsked, 5, "predicting changes it"),
        (Peeking, 6, "learn_many"),
        (Fragile, 7, "nan in one row"),
        (Forgetful, 8, "one class at a time"),
    ],
)
def test_a_broken_promise_is_named_with_what_was_seen(toy, promise, words):
    with pytest.raises(rillet.PromiseError, match=words) as caught:
        rillet.check_learner(toy, promises=range(1, max(promise, 7) + 1), rows=400)

    # An untrue size also fails the budget.
    assert set(caught.value.broken) == ({1, 2} if toy is Lying else {promise})


def test_a_sound_learner_passes_as_a_class_or_an_object_which_stays_untrained():
    assert rillet.check_learner(Sound, rows=400) is None
    assert rillet.check_learner(model := Sound(), rows=400) is None
    assert model.means == {}


def test_rivers_pipelines_and_learners_for_two_classes_raise_no_false_alarm():
    pytest.importorskip("river")
    from river import linear_model, preprocessing, tree

    rillet.check_learner(linear_model.LogisticRegression, promises=range(1, 6), rows=400)
    pipeline = preprocessing.StandardScaler() | tree.HoeffdingTreeClassifier()
    assert rillet.check_learner(pipeline, promises=[6], rows=400) is None


def test_a_learner_that_cannot_be_copied_is_told_so():
    def locked():
        model = Sound()
        model.lock = threading.Lock()
        return model

    with pytest.raises(rillet.OptionError, match="cannot be copied"):
        rillet.check_learner(locked())
    with pytest.raises(rillet.PromiseError, match="cannot be copied") as caught:
        rillet.check_learner(locked, rows=400)
    assert set(caught.value.broken) == {5}


def test_every_native_learner_passes(learner):
    promises = range(1, 9 if learner in (rillet.Braid, rillet.BraidRegressor) else 8)
    assert rillet.check_learner(learner, promises=promises) is None


class Distance:
    """From a fading mean."""

    def __init__(self):
        self.mean, self.rows = np.zeros(4), 0

    point = Sound.point

    def score_one(self, x):
        return np.square(self.point(x) - self.mean).sum()

    def learn_one(self, x):
        self.rows += 1
        self.mean += 0.05 * (self.point(x) - self.mean)


class StuckDistance(Distance):
    def learn_one(self, x):
        if self.rows < 100:
            super().learn_one(x)


class RestlessDistance(Distance):
    def score_one(self, x):
        self.learn_one(x)
        return super().score_one(x)


class PeekingDistance(Distance):
    def learn_many(self, X):
        for x in (X / X.std()).to_dict("records"):
            self.learn_one(x)


class FragileDistance(Distance):
    point = Fragile.point


def test_sound_detectors_pass():
    assert rillet.check_learner(Distance, rows=100) is None
    assert rillet.check_learner(rillet.AnomalyDetector(), budget="8KiB") is None


@pytest.mark.parametrize(
    ("toy", "promise", "words"),
    [
        (StuckDistance, 3, "anomalies changed places, its ROC AUC"),
        (RestlessDistance, 5, "predicting changes it"),
        (PeekingDistance, 6, "learn_many"),
        (FragileDistance, 7, "nan in one row takes its ROC AUC"),
    ],
)
def test_a_detectors_broken_promise_is_named(toy, promise, words):
    with pytest.raises(rillet.PromiseError, match=words):
        rillet.check_learner(toy, promises=[promise], rows=100)


class Line:
    """It has a classifier's methods."""

    def __init__(self):
        self.weights, self.rows = np.zeros(4), 0

    point = Sound.point

    def predict_one(self, x):
        return self.point(x) @ self.weights

    def step(self, error):
        return np.clip(error, -1, 1)

    def learn_one(self, x, y):
        self.rows += 1
        self.weights += 0.002 * self.step(y - self.predict_one(x)) * self.point(x)


class TrustingLine(Line):
    def step(self, error):
        return error


class StuckLine(Line):
    def step(self, error):
        return super().step(error) * (self.rows < 300)


def test_a_sound_regressor_passes():
    assert rillet.check_learner(Line, task="regression", rows=1000) is None


@pytest.mark.parametrize(
    ("toy", "promise", "words"),
    [
        (StuckLine, 3, "changed its sign, its R²"),
        (TrustingLine, 7, "a target of 1e.30 in one row takes its R²"),
    ],
)
def test_a_regressors_broken_promise_is_named(toy, promise, words):
    with pytest.raises(rillet.PromiseError, match=words):
        rillet.check_learner(toy, task="regression", promises=[promise], rows=300)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"learner": "ht"}, "not a learner"),
        ({"learner": dict}, "not a learner"),
        ({"budget": None}, "Give a size"),
        ({"promises": [9]}, "from 1 to 8"),
        ({"promises": 3}, "a list"),
        ({"learner": Distance, "promises": [8]}, "about labels"),
        ({"learner": Distance, "task": "regression"}, "cannot predict numbers"),
    ],
)
def test_a_bad_argument_is_named(arguments, words):
    with pytest.raises(rillet.OptionError, match=words):
        rillet.check_learner(**{"learner": Sound} | arguments)
