import signal

import numpy as np
import pytest
from awkward import accuracy, cases, hasty, slacks, two_blobs
from hypothesis import given, settings

import rillet


@settings(max_examples=25)
@given(case=cases, slack=slacks)
def test_probabilities_stay_probabilities(classifier, case, slack):
    rows, labels, _ = case.generate()
    model = hasty(classifier, case, slack)
    model.learn_many(rows, labels)
    shares = model.predict_proba_many(rows)
    assert (shares > 0).all()
    assert shares.sum(axis=1) == pytest.approx(1)
    chosen = [model.classes.index(label) for label in model.predict_many(rows)]
    assert np.array_equal(shares[range(len(rows)), chosen], shares.max(axis=1))
    assert list(model.predict_proba_one(rows[-1]).values()) == pytest.approx(shares[-1])


@settings(max_examples=25)
@given(case=cases, slack=slacks)
def test_scores_and_shares_stay_fractions(case, slack):
    rows, _, weights = case.generate()
    model = hasty(rillet.AnomalyDetector, case, slack)
    scores = np.append(model.score_then_train(rows, weights=weights), model.score_many(rows))
    assert ((scores >= 0) & (scores <= 1)).all()
    assert np.array_equal(model.predict_many(rows), scores[len(rows) :] > model.threshold)
    shares = model.explain_many(rows)
    assert (shares >= 0).all()
    assert shares.sum(axis=1) == pytest.approx(1)
    assert list(model.explain_one(rows[-1]).values()) == shares[-1].tolist()


@pytest.mark.parametrize("row", [0, 1, 2, 3, 20, 300])
@pytest.mark.parametrize("value", [1e300, -1e30, 1e9, 1e4, np.inf, np.nan])
def test_one_bad_value_does_not_blind_a_detector(row, value):
    X = np.random.default_rng(0).normal(size=(4000, 3))
    X[row, 0] = value
    model = rillet.AnomalyDetector()
    assert model.test_then_train(X).mean() < 0.02
    assert model.predict_one([6, 0, 0])
    assert model.predict_many(X[2000:]).mean() < 0.02


@pytest.fixture(scope="session")
def clean(classifier):
    return accuracy(classifier(), *two_blobs(3000))


@pytest.mark.parametrize("row", [0, 1, 20, 300])
@pytest.mark.parametrize("value", [1e300, -1e30, 1e9, 1e4, np.inf, np.nan])
def test_one_bad_value_costs_under_a_point(classifier, clean, row, value):
    X, y = two_blobs(3000)
    X[row, 0] = value
    assert accuracy(classifier(), X, y) > clean - 0.01 > 0.95


@pytest.mark.parametrize("unit", [1e-25, 1e30])
def test_any_unit_is_learned(classifier, unit):
    X, y = two_blobs(3000)
    assert accuracy(classifier(), X * unit, y) > 0.96


@pytest.mark.parametrize(("epoch", "tick"), [(1.7e9, 1), (1.7e9, 0.01), (1.7e18, 1e9)])
def test_timestamps_keep_their_resolution(classifier, epoch, tick):
    ticks = np.random.default_rng(4).integers(0, 100, 10_000)
    assert accuracy(classifier(), (epoch + tick * ticks)[:, None], ticks >= 50, last=2000) > 0.97


@pytest.mark.slow
@pytest.mark.parametrize("start", [np.nan, 0.0, 5.3])
def test_a_column_that_was_empty_or_constant_is_learned(classifier, start):
    X, y = two_blobs(27_000)
    X[:17_000, 0] = start
    assert accuracy(classifier(), X, y, last=3000) > 0.95


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_a_new_unit_is_followed(classifier, factor):
    X, y = two_blobs(27_000)
    X[17_000:, 0] *= factor
    assert accuracy(classifier(), X, y, last=3000) > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("factor", [1e-9, 1e-3, 1, 1e3])
def test_a_new_unit_of_a_skewed_column_is_followed(classifier, factor):
    X = np.random.default_rng(0).lognormal(sigma=1.5, size=(30_000, 2))
    y = X[:, 0] > 1
    X[17_000:, 0] *= factor
    assert accuracy(classifier(), X, y, last=3000) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("code", [-9999, 1e20])
@pytest.mark.parametrize("start", [3, 2000])
def test_a_burst_of_error_codes_does_no_lasting_harm(classifier, code, start):
    for length in (7, 8, 9, 12, 13, 16, 24, 40, 136, 300):
        X, y = two_blobs(8000)
        X[start : start + length, 0] = code
        assert accuracy(classifier(), X, y, last=2000) > 0.95, length


@pytest.mark.parametrize(("empty_rows", "distance"), [(17_000, 10), (0, 1000)])
def test_a_rare_class_is_learned_from_a_late_column(classifier, empty_rows, distance):
    random = np.random.default_rng(1)
    X, y = random.normal(size=(60_000, 4)), random.random(60_000) < 0.02
    X[:, 0] += distance * y
    X[:empty_rows, 0] = np.nan
    found = classifier().test_then_train(X, y)[40_000:][y[40_000:]]
    assert found.astype(bool).mean() > 0.8


def test_a_late_class_and_category_are_learned(classifier):
    model = classifier()
    pairs = [("red", "stop"), ("green", "go")] * 500
    pairs += [("red", "stop"), ("green", "go"), ("amber", "wait")] * 500
    model.learn_many([{"light": light} for light, _ in pairs], [label for _, label in pairs])
    assert model.classes == ["stop", "go", "wait"]
    assert [model.predict_one({"light": light}) for light, _ in pairs[-3:]] == model.classes


@pytest.mark.parametrize(
    ("x", "y", "weight"),
    [("text", "a", 1), (1, None, 1), (1, "a", -1), (1, "a", np.nan), (1, "a", np.inf)],
)
def test_a_batch_is_checked_before_any_of_it_is_learned(classifier, x, y, weight):
    model = classifier(schema=rillet.Schema(["x"]))
    image = model.state_bytes()
    with pytest.raises(rillet.StreamError, match="row 3"):
        model.learn_many([{"x": 1}, {"x": 2}, {"x": x}], ["a", "b", y], [1, 1, weight])
    with pytest.raises(rillet.StreamError):
        model.learn_one({"x": x}, y, weight)
    assert (model.state_bytes(), model.classes) == (image, [])


@pytest.fixture(scope="session")
def long_blobs():
    return two_blobs(2_000_000)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_an_interrupted_batch_stops_between_rows(classifier, long_blobs):
    X, y = long_blobs
    interrupted, whole = classifier(), classifier()

    def interrupt_once_begun(*_):
        if interrupted.rows_learned:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, interrupt_once_begun)
    signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
    try:
        with pytest.raises(KeyboardInterrupt):
            interrupted.learn_many(X, y)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)

    done = interrupted.rows_learned
    assert 0 < done < len(y)
    whole.learn_many(X[:done], y[:done])
    assert (interrupted.state_bytes(), interrupted.classes) == (whole.state_bytes(), whole.classes)
