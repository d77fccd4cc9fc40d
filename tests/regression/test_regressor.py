"""BraidRegressor on made-up streams whose true function is known."""

import pickle

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

import rillet
from rillet.learners.device_images import model_from_image


def new(**settings):
    return rillet.BraidRegressor(**{"budget": "8KiB"} | settings)


def rmse(predicted, truth):
    return np.sqrt(np.mean(np.square(predicted - truth)))


def covered(intervals, y):
    return np.mean((intervals[:, 0] <= y) & (y <= intervals[:, 1]))


def widths(model, X):
    return np.ptp(model.predict_interval_many(X), axis=1)


def friedman(X):
    waves = 10 * np.sin(np.pi * X[:, 0] * X[:, 1])
    return waves + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]


def curved(rows, seed=0):
    """Friedman's first problem: its function has a standard deviation of 4.9, and the noise 1."""
    random = np.random.default_rng(seed)
    X = random.random((rows, 6))
    return X, friedman(X) + random.normal(size=rows)


def load(rows, seed=0):
    """A daily curve and the weather, with a drifting part that no feature shows."""
    random = np.random.default_rng(seed)
    weather, unseen = np.zeros((2, rows))
    for i in range(1, rows):
        weather[i] = 0.995 * weather[i - 1] + 0.1 * random.normal()
        unseen[i] = 0.97 * unseen[i - 1] + 0.25 * random.normal()
    hour = np.arange(rows) % 24
    X = np.column_stack([hour, np.arange(rows) // 24 % 7, weather])
    return X, 3 * np.sin(hour * np.pi / 12) + weather + unseen + random.normal(0, 0.1, rows)


def by_hand(model, X, y, delay=0, keeps_intervals=False):
    predicted, intervals = np.zeros(len(y)), np.zeros((len(y), 2))
    for i, x in enumerate(X):
        predicted[i], intervals[i] = model.predict_one(x), model.predict_interval_one(x)
        if (due := i - delay) >= 0:
            model.learn_one(X[due], y[due], interval=intervals[due] if keeps_intervals else None)
    return predicted, intervals


def taught(X, y, **settings):
    model = new(**settings)
    model.learn_many(X, y)
    return model


def test_it_matches_a_batch_forest_on_rows_that_it_never_learned():
    (X, y), (later, truth) = curved(3000), curved(1000, seed=1)
    forest = RandomForestRegressor(30, random_state=0).fit(X, y)
    small, large = (taught(X, y, budget=size) for size in ("8KiB", "128KiB"))
    errors = [rmse(forest.predict(later), truth)]
    errors += [rmse(each.predict_many(later), truth) for each in (small, large)]
    assert errors == sorted(errors, reverse=True)
    assert 0.85 < covered(large.predict_interval_many(later), truth) < 0.95


def test_a_precise_sensor_is_calibrated_as_well_as_by_least_squares():
    random = np.random.default_rng(0)
    X = random.uniform([0, 10], [5, 30], (1500, 2))
    y = X @ [40, -1.5] + 7 + random.normal(0, 0.01, len(X))
    ones = np.column_stack([X, np.ones(len(X))])
    fitted = ones[500:] @ np.linalg.lstsq(ones[:500], y[:500], rcond=None)[0]
    found = taught(X[:500], y[:500]).predict_many(X[500:])
    assert rmse(found, y[500:]) < 1.2 * rmse(fitted, y[500:])


def test_a_few_points_give_a_line():
    x = np.array([[1.0], [4], [2], [5], [3], [2.5]])
    assert taught(x, 3 * x[:, 0] + 1).predict_one([3.5]) == pytest.approx(11.5, abs=0.1)


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-30, 0), (1e30, 0), (-1, 0), (1, 1e9), (1e-3, 1.7e9)]
)
def test_any_scale_and_offset_is_learned_alike(scale, offset):
    X, y = curved(2500)
    plain = rmse(new().test_then_train(X, y)[1000:], y[1000:])
    found = (new().test_then_train(X, y * scale + offset) - offset) / scale
    assert rmse(found[1000:], y[1000:]) == pytest.approx(plain, rel=0.1)


@pytest.mark.parametrize("value", [0.0, -7.25, 1e9 + 0.25, 3e-20])
@pytest.mark.parametrize("absurd_row", [None, 0, 1, 2, 50])
def test_a_constant_is_given_back(value, absurd_row):
    X, y = curved(100)[0], np.full(100, value)
    if absurd_row is not None:
        y[absurd_row] = 1e25
    model = taught(X, y)
    found = model.predict_one(X[0]), *model.predict_interval_one(X[0])
    assert found == pytest.approx([value] * 3, rel=1e-13, abs=0)


def test_a_target_that_was_constant_is_learned():
    X, y = curved(4000)
    y[:1500] = 3
    assert rmse(new().test_then_train(X, y)[3000:], y[3000:]) < 1.8


def test_counts_and_heavy_tails_keep_their_mean_and_coverage():
    random = np.random.default_rng(0)
    X = random.random((6000, 3))
    mean = np.exp(4 * X[:, 0] - 3)
    for y in (random.poisson(mean), mean * random.lognormal(-0.5, 1, len(X))):
        predicted, intervals = by_hand(new(), X, y)
        assert rmse(predicted[2000:], mean[2000:]) < 0.6 * mean.std()
        assert predicted[2000:].mean() == pytest.approx(mean[2000:].mean(), rel=0.15)
        assert covered(intervals, y) == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("row", [0, 1, 2, 3, 4, 8, 20, 300, 1990])
@pytest.mark.parametrize("value", [1e300, -1e30, 1e9, 1e4, np.inf, np.nan])
def test_one_absurd_value_does_no_lasting_harm(row, value):
    X, y = curved(2500)
    for cells in (y, X[:, 3]):
        kept, cells[row] = cells[row], value
        model = taught(X[:2000], y[:2000])
        cells[row] = kept
        assert rmse(model.predict_many(X[2000:]), y[2000:]) < 1.65  # A linear fit gets 2.7.
        assert widths(model, X[2000:]).mean() < 6


@pytest.mark.parametrize("code", [-9999, 1e20])
@pytest.mark.parametrize("length", [2, 7, 40, 300])
def test_a_burst_of_error_codes_does_no_lasting_harm(code, length):
    X, y = curved(4000)
    for cells in (y, X[:, 3]):
        kept = cells.copy()
        cells[1000 : 1000 + length] = code
        predicted = new().test_then_train(X, y)
        cells[:] = kept
        assert rmse(predicted[3000:], y[3000:]) < 1.65


def test_a_far_target_that_a_feature_explains_is_data():
    X, y = curved(8000)
    X[:, 5] = X[:, 5] < 0.01
    y += 1000 * X[:, 5]
    errors = (new().test_then_train(X, y) - y)[5000:]
    assert np.median(np.abs(errors[X[5000:, 5] == 1])) < 50
    assert rmse(errors[X[5000:, 5] == 0], 0) < 2


def test_a_missing_target_leaves_the_row_unlabelled():
    X, y = curved(300)
    gaps = y.astype(object)
    gaps[::3] = np.resize(np.array([None, np.nan, "NA", np.inf, 1e200], object), 100)
    single = new()
    for x, target in zip(X, gaps, strict=True):
        single.learn_one(x, target)
    known = np.arange(300) % 3 > 0
    expected = taught(X[known], y[known])
    assert single.state_bytes() == taught(X, gaps).state_bytes() == expected.state_bytes()
    assert single.rows_learned == 200


def test_text_is_refused_with_its_row_and_nothing_is_learned():
    model = new()
    with pytest.raises(rillet.StreamError, match=r"(?i)row 2.*'high' is not a number"):
        model.learn_many([[1], [2], [3]], [1.5, "high", 2])
    with pytest.raises(rillet.StreamError, match="'high' is not a number"):
        model.learn_one([1], "high")
    with pytest.raises(rillet.StreamError, match="predict_interval_one"):
        model.learn_one([1], 2, interval=(3, 1))
    assert model.rows_learned == 0


def test_an_untrained_model_says_that_it_does_not_know():
    for model in (new(), new(schema=rillet.Schema(["x"]))):
        assert (model.predict_one({"x": 1}), model.predict_many([{"x": 1}]).tolist()) == (0, [0])
        assert model.predict_interval_one({"x": 1}) == (-np.inf, np.inf)
        assert model.predict_interval_many([{"x": 1}]).tolist() == [[-np.inf, np.inf]]


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.99])
def test_intervals_hold_their_coverage(coverage):
    X, y = load(5000)
    stream = rillet.open_stream((X, y), task="regression")
    assert rillet.evaluate(new(coverage=coverage), stream).coverage == pytest.approx(
        coverage, abs=0.008
    )


def test_intervals_widen_with_noise_distance_and_gaps():
    random = np.random.default_rng(0)
    X = random.random((5000, 2))
    model = taught(X, 5 * X[:, 1] + random.normal(0, 0.05 + X[:, 0] ** 2))
    quiet = X[:300] * [0.2, 1]
    usual = widths(model, quiet).mean()
    assert widths(model, quiet + np.array([0.8, 0])).mean() > 2 * usual
    assert widths(model, quiet + np.array([0, 5])).mean() > 3 * usual
    assert widths(model, quiet * [1, np.nan]).mean() > 3 * usual


@pytest.mark.parametrize("budget", ["8KiB", "128KiB"])
@pytest.mark.parametrize(
    "change", [lambda y: y + 30, lambda y: -y, lambda y: y * 1000, lambda y: y / 1000]
)
def test_a_drift_widens_the_intervals_and_is_followed(budget, change):
    X, y = curved(4500)
    y[2500:], unit = change(y[2500:]), abs(change(1) - change(0))
    model = taught(X[:2500], y[:2500], budget=budget)
    before = widths(model, X[:100]).mean()
    model.learn_many(X[2500:2530], y[2500:2530])
    assert widths(model, X[:100]).mean() > 1.5 * before
    assert rmse(model.test_then_train(X[2530:], y[2530:])[-500:], y[-500:]) < 1.7 * unit


def test_a_function_that_turns_over_is_learned_as_by_a_new_model():
    errors = []
    for seed in range(4):
        X, y = curved(4500, seed)
        models = taught(X[:2500], y[:2500]), new()
        errors.append(
            [rmse(m.test_then_train(X[2500:], -y[2500:])[-500:], -y[-500:]) for m in models]
        )
    turned, fresh = np.mean(errors, axis=0)
    assert turned < 1.1 * fresh


def test_it_does_not_wear_out_over_many_drifts():
    def errors(model, turn):
        random = np.random.default_rng(turn)
        causes = random.normal(size=(5000, 3))
        X = causes @ random.normal(size=(3, 6)) + 4 * np.sin(turn)
        y = 2 * np.sin(causes[:, 0]) + causes[:, 1] ** 2 + causes[:, 2]
        return rmse(model.test_then_train(X, y)[2500:], y[2500:])

    model = new()
    old = [errors(model, turn) for turn in range(50)][-8:]
    young = []
    for turn in range(42, 50):
        errors(model := new(), turn - 1)
        young.append(errors(model, turn))
    assert np.mean(old) < 1.17 * np.mean(young)


def test_a_drift_is_still_seen_after_its_count_of_rows_is_full():
    X, y = curved(6500)
    model = taught(X[:4999], y[:4999])
    words = np.frombuffer(model.state_bytes(), "<u4").copy()
    _, own_count, _ = np.flatnonzero(words == 4999)
    words[own_count] = 2**24
    model = model_from_image(words.tobytes(), model)
    model.learn_many(X[:100], y[:100])
    counted = np.frombuffer(model.state_bytes(), "<u4")[own_count]
    assert counted % 64 == 100 % 64
    assert rmse(model.test_then_train(X[5000:], -y[5000:])[-500:], -y[-500:]) < 1.7


def test_prompt_targets_are_used_and_late_ones_are_not_relied_on():
    """What the features do not show has a standard deviation of 1, and moves by 0.25 a row. So a
    model that knew all else, but took an old target for a new one, would be off by 1.41."""
    late, stopped = [], []
    for seed in range(4):
        X, y = load(4000, seed)
        assert rmse(new().test_then_train(X, y)[1000:], y[1000:]) < 0.45
        predicted, intervals = by_hand(new(), X, y, delay=100)
        late.append([rmse(predicted[1000:], y[1000:]), covered(intervals[1000:], y[1000:])])
        model, later, truth = taught(X[:3000], y[:3000]), X[3000:], y[3000:]
        intervals = model.predict_interval_many(later)
        stopped.append([rmse(model.predict_many(later), truth), covered(intervals, truth)])
    for error, coverage in (np.mean(late, axis=0), np.mean(stopped, axis=0)):
        assert error < 1.3
        assert coverage > 0.8


@pytest.mark.parametrize("delay", [1, 7, 100])
def test_late_intervals_hold_and_evaluate_keeps_them_as_a_user_would(delay):
    X, y = load(4000, seed=1)
    own = new()
    predicted, intervals = by_hand(own, X, y, delay, keeps_intervals=True)
    result = rillet.evaluate(new(), rillet.open_stream((X, y), task="regression"), delay=delay)
    known = np.isfinite(intervals[:, 0])
    assert result.coverage == pytest.approx(covered(intervals[known], y[known]))
    assert result.coverage == pytest.approx(0.9, abs=0.02)
    assert result.rmse == pytest.approx(rmse(predicted[delay + 1 :], y[delay + 1 :]))


def test_labels_at_their_own_time_keep_their_intervals_too():
    X, y = load(3000)
    rows = [
        {"hour": x[0], "day": x[1], "weather": x[2], "at": i, "known": i + 50.5, "y": target}
        for i, (x, target) in enumerate(zip(X.tolist(), y.tolist(), strict=True))
    ]
    options = {"task": "regression", "target": "y"}
    timed = rillet.open_stream(rows, time="at", label_time="known", **options)
    counted = rillet.open_stream(rows, ignore=["known"], **options)
    first, second = rillet.evaluate(new(), timed), rillet.evaluate(new(), counted, delay=50)
    assert (first.rmse, first.coverage) == pytest.approx((second.rmse, second.coverage))


@pytest.mark.parametrize("budget", ["8KiB", "128KiB"])
@pytest.mark.parametrize("noise", [1e-5, 1e-2])
@pytest.mark.parametrize("rows", [200, 1500])
def test_levels_that_are_taught_in_turn_are_all_kept(budget, noise, rows):
    random = np.random.default_rng(0)
    levels = np.append(np.repeat([3.0, 1, 5, 2, 4], rows), random.integers(1, 6, 500))
    X = np.column_stack([np.sqrt(levels), 0 * levels]) + random.normal(0, noise, (len(levels), 2))
    y = 10 * levels + random.normal(0, 10 * noise, len(levels))
    model = taught(X[:-500], y[:-500], budget=budget)
    assert rmse(model.predict_many(X[-500:]), y[-500:]) < 1.5


def test_a_slow_sweep_is_kept():
    random = np.random.default_rng(0)
    x, later = np.sort(random.random((6000, 1)), axis=0), random.random((500, 1))
    model = taught(x, 10 * np.sin(9 * x[:, 0]) + random.normal(0, 0.1, len(x)))
    assert rmse(model.predict_many(later), 10 * np.sin(9 * later[:, 0])) < 1


def test_categories_and_their_slopes_are_learned():
    random = np.random.default_rng(0)
    shop, kind, x = random.integers(0, 80, 6000), random.integers(0, 3, 6000), random.random(6000)
    y = random.normal(0, 3, 80)[shop] + 4 * (kind - 1) * (x - 0.5) + random.normal(0, 0.2, 6000)
    rows = [
        {"shop": f"s{a}", "kind": "abc"[b], "x": c} for a, b, c in zip(shop, kind, x, strict=True)
    ]
    assert rmse(new(budget="32KiB").test_then_train(rows, y)[4000:], y[4000:]) < 0.8


def test_weights_choose_among_rows_that_disagree():
    random = np.random.default_rng(0)
    X, is_trusted = random.random((4000, 2)), random.random(4000) < 0.3
    model = new()
    model.learn_many(X, X[:, 0] + 5 * ~is_trusted, np.where(is_trusted, 1000.0, 1))
    assert rmse(model.predict_many(X), X[:, 0]) < 0.3


def test_a_model_that_is_shrunk_still_answers_without_more_rows():
    (X, y), (later, truth) = curved(4000), curved(1000, seed=1)
    model = taught(X, y, budget="128KiB")
    model.set_budget("6KiB")
    assert rmse(model.predict_many(later), truth) < 1.9
    assert covered(model.predict_interval_many(later), truth) > 0.8


@pytest.mark.parametrize("seed", range(20))
def test_wild_streams_leave_a_sound_model(seed):
    """A model whose numbers had left their bounds would be refused when it is loaded."""
    random = np.random.default_rng(seed)
    model = new(budget=int(random.choice([1500, 3000, 8192, 20_000])))
    for _ in range(12):
        shape = int(random.choice([1, 3, 40, 400])), 3
        sizes = 10.0 ** random.integers(-36, 34, (2, 3)) * (random.random((2, 3)) < 0.7)
        values = sizes[0] + sizes[1] * random.standard_t(random.choice([1, 30]), shape)
        model.learn_many(values[:, :2], values[:, 2] + random.integers(2) * values[:, 0])
        model = pickle.loads(pickle.dumps(model))
        found, intervals = (
            model.predict_many(values[:, :2]),
            model.predict_interval_many(values[:, :2]),
        )
        assert np.isfinite(found).all()
        assert covered(intervals, found) == 1


@pytest.mark.parametrize("budget", ["8KiB", "128KiB"])
@pytest.mark.parametrize("rows", [200, 500, 3000])
@pytest.mark.parametrize(("slope", "offset", "noise"), [(1, -8, 1), (1, -20, 1), (0, 0, 0.01)])
def test_a_second_mode_does_not_erase_the_first(budget, rows, slope, offset, noise):
    random = np.random.default_rng(rows)
    X, y = curved(2500 + rows)
    second = slice(2000, 2000 + rows)
    X[:, 5] = random.normal(1500, 20, len(y))
    X[second, 5] -= 1500
    y[second] = slope * friedman(X[second]) + offset + random.normal(0, noise, rows)
    model = taught(X[:-500], y[:-500], budget=budget)
    assert rmse(model.predict_many(X[-500:]), y[-500:]) < 3.5  # Its mean would give 5.


def test_targets_that_are_all_but_zero_are_data():
    X = np.random.default_rng(0).uniform(-1, 1, (5000, 2))
    y = np.exp(-60 * X[:, 0] ** 2)
    predicted, intervals = by_hand(new(), X, y)
    assert rmse(predicted[2000:], y[2000:]) < 0.1 * y.std()
    assert np.isfinite(intervals[50:]).all()


@pytest.mark.parametrize("budget", ["8KiB", "128KiB"])
def test_a_far_region_is_learned(budget):
    X = np.random.default_rng(0).random((6000, 3))
    y = np.where(X[:, 0] < 0.1, 1000, X[:, 1])
    assert rmse(new(budget=budget).test_then_train(X, y)[3000:], y[3000:]) < 0.5 * y.std()


def test_rare_events_add_up_to_their_total():
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (12_000, 3))
    counts = random.poisson(0.03 * np.exp(X[:, 0]))
    for y in (counts, counts * random.lognormal(7, 0.5, len(X))):
        assert new().test_then_train(X, y)[3000:].sum() == pytest.approx(y[3000:].sum(), rel=0.2)


def test_a_target_that_sticks_for_good_is_followed():
    X, y = curved(3000)
    y[2000:] = -999
    assert taught(X, y).predict_one(X[0]) == -999


def test_a_new_category_widens_the_interval():
    random = np.random.default_rng(0)
    shop = random.integers(0, 30, 3000)
    y = random.normal(0, 10, 30)[shop] + random.normal(size=len(shop))
    model = taught([{"shop": f"s{each}"} for each in shop], y)
    known, unknown = widths(model, [{"shop": "s1"}, {"shop": "another"}])
    assert unknown > 4 * known
