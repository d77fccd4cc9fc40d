"""What the detector finds in streams whose faults are planted, and what it leaves alone."""

import numpy as np
import pytest

import rillet
from rillet import AnomalyDetector

ROWS = np.arange(12_000.0)


def noise(rows, features, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, features))


def sensors(rows, features=6, seed=0):
    """All follow one load, and have a standard deviation of 1."""
    return (noise(rows, 1, seed) + 0.3 * noise(rows, features, seed + 100)) / np.hypot(1, 0.3)


def wandering(rows, features, memory, seed=0):
    X = noise(rows, features, seed)
    for row in range(1, rows):
        X[row] = memory * X[row - 1] + np.sqrt(1 - memory**2) * X[row]
    return X


def clusters(rows, features, seed=0):
    return 3 * np.sign(noise(rows, 1, seed)) + 0.7 * noise(rows, features, seed + 100)


def alarms(X, **options):
    return AnomalyDetector(**{"budget": "8KiB"} | options).test_then_train(X)


def commissioned(X, **options):
    model = AnomalyDetector(**{"budget": "8KiB"} | options)
    model.learn_many(X)
    return model


PLANTED = np.arange(1000, 8000, 200)


@pytest.mark.parametrize("budget", ["3KiB", "8KiB", "128KiB"])
class TestFaults:
    def test_spikes(self, budget):
        X = sensors(8000)
        X[PLANTED, PLANTED // 200 % 6] += np.where(PLANTED % 400, 4, -4)
        assert alarms(X, budget=budget)[PLANTED].mean() > 0.9

    def test_a_broken_correlation_within_the_usual_range(self, budget):
        X = sensors(8000)
        X[PLANTED] = [1.2, 1.2, -1.2, 1.2, 1.2, 1.2]
        assert alarms(X, budget=budget)[PLANTED].mean() > 0.9

    @pytest.mark.parametrize("features", [2, 6])
    def test_points_between_clusters(self, budget, features):
        X = clusters(8000, features)
        X[PLANTED] = 0.5 * noise(len(PLANTED), features, 1)
        assert alarms(X, budget=budget)[PLANTED].mean() > 0.9


@pytest.mark.parametrize("X", [noise(12_000, 1), noise(12_000, 8), sensors(12_000)])
def test_a_lasting_shift_stays_alarmed_and_then_becomes_normal(X):
    X = X.copy()
    X[4000:, 0] += 5
    model = AnomalyDetector(budget="8KiB")
    found = model.test_then_train(X)
    assert found[4000:5500].mean() > 0.95
    assert found[7000:].mean() < 0.02
    assert model.predict_one(X[:4000].mean(axis=0))


def test_a_slow_ramp_is_not_learned_as_it_goes():
    X = noise(6500, 4)
    X[4000:, 1] += np.minimum(np.arange(2500) / 300, 5)
    assert alarms(X)[5500:].mean() > 0.9


def test_a_lasting_fault_that_moves_no_level_stays_alarmed():
    X = clusters(6000, 4)
    X[4000:] = 0.3 * noise(2000, 4, 1)
    assert alarms(X)[4000:5500].mean() > 0.95


def test_a_fault_that_has_passed_does_not_hide_the_next():
    X = noise(7000, 4)
    X[4000:4500, 1] += 6
    X[4700::250, 0] = 5.5
    found = alarms(X)
    assert found[4700::250].all()
    assert found[4600:].mean() < 0.02


@pytest.mark.parametrize("rate", [0.001, 0.01, 0.1])
@pytest.mark.parametrize("features", [1, 5, 40])
def test_steady_rows_alarm_at_the_rate_that_was_asked(rate, features):
    X = np.exp(noise(30_000, features))
    model = AnomalyDetector(budget="16KiB", false_alarm_rate=rate)
    assert 0.5 * rate < model.test_then_train(X[:20_000]).mean() < 1.3 * rate
    assert model.predict_many(X[20_000:]).mean() < 2 * rate


def test_there_is_no_alarm_while_it_warms_up():
    X = noise(100, 3) * 10.0 ** np.random.default_rng(1).integers(0, 9, (100, 1))
    model = AnomalyDetector()
    assert (model.predict_one(X[0]), model.score_one(X[0])) == (False, 0)
    assert (model.predict_many(X[:2]).tolist(), model.explain_one(X[0])) == ([False] * 2, {})
    assert not model.score_then_train(X[:64]).any()
    assert model.score_one(X[64]) > 0


QUIET = {
    "flat": np.full(len(ROWS), 3.3),
    "one step": 20.0 + (ROWS > 5000),
    "one step from 0": 1.0 * (ROWS > 5000),
    "a rare flicker": 20.0 + (noise(len(ROWS), 1)[:, 0] > 2.6),
    "a flicker": 0.1 * (noise(len(ROWS), 1)[:, 0] > 1.6),
    "coarse noise": np.round(0.3 * noise(len(ROWS), 1)[:, 0]),
    "a coarse wave": np.round(2 * np.sin(ROWS / 900)),
    "a duty cycle": ROWS // 500 % 2,
    "stuck for a while": np.where(abs(ROWS - 4500) < 1500, 1, noise(len(ROWS), 1)[:, 0]),
    "late": np.where(ROWS < 5000, np.nan, noise(len(ROWS), 1)[:, 0]),
    "a time stamp": 1.7e9 + ROWS,
    "time stamps a little out of order": 1.7e9 + ROWS + 2 * noise(len(ROWS), 1)[:, 0],
    "the hour": ROWS % 24,
    "a countdown": 20_000 - ROWS,
    "a meter's total": np.cumsum(noise(len(ROWS), 1)[:, 0] > 1),
    "time stamps with a pause": 1e5 + ROWS + 1e6 * (ROWS // 4000),
    "a date": 1.7e9 + 86_400 * (ROWS // 5000) ** 8,
    "the day's number": ROWS // 2500 + np.maximum(ROWS - 9000, 0) // 20,
}


@pytest.mark.parametrize("kind", QUIET)
def test_a_flat_or_coarse_sensor_causes_no_storm(kind):
    X = np.column_stack([QUIET[kind], noise(len(ROWS), 3, 1)])
    assert alarms(X[:, :1]).mean() < 0.02
    assert alarms(X).mean() < 0.02
    assert commissioned(X[:9000]).predict_many(X[9000:]).mean() < 0.025


def test_a_sensor_that_was_flat_is_heard_when_it_jumps():
    model = commissioned(np.column_stack([np.full(2000, 230.0), noise(2000, 2)]))
    assert model.predict_many([[230, 0, 0], [230.1, 0, 0], [260, 0, 0]]).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("usual", "fault"),
    [(20, 500), (20, 0), (0, 3.3), ("ok", "ERR"), (2.4e9, 1.2e9), (4e8, 0), (2.4e9, 5e9)],
)
def test_a_lasting_fault_of_a_flat_sensor_stays_alarmed(usual, fault):
    others = noise(9000, 1)[:, 0]
    rows = [{"flat": fault if row >= 4000 else usual, "x": x} for row, x in enumerate(others)]
    found = alarms(rows)
    assert found[4000:5500].mean() > 0.95
    assert found[6500:].mean() < 0.02


@pytest.mark.parametrize("usual", [20.0, 2.4e9])
def test_a_glitch_leaves_a_flat_sensor_as_keen_as_before(usual):
    X = np.column_stack([np.full(4000, usual), noise(4000, 2)])
    X[2000, 0] = 1e9
    assert commissioned(X).predict_one([1.25 * usual, 0, 0])


def test_a_date_that_stood_still_through_a_glitch_is_still_a_clock():
    X = np.column_stack([1.7e9 + 86_400 * np.maximum(ROWS - 3000, 0), noise(len(ROWS), 2)])
    X[2000, 0] = 0
    found = alarms(X)
    assert found[2000]
    assert found[3000:].mean() < 0.02


RISING = {
    "warming up": 60 - 40 * np.exp(-ROWS[:5000] / 500) + 0.1 * noise(5000, 1)[:, 0],
    "warming up in steps": np.round(60 - 40 * np.exp(-ROWS[:5000] / 500), 1),
    "a slow wave": 40 + 20 * np.sin(ROWS[:5000] / 2500),
    "flat and then a ramp": 20 + np.maximum(ROWS[:5000] - 4500, 0) / 50,
}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("kind", RISING)
def test_a_sensor_that_has_risen_is_no_clock(kind, sign):
    model = commissioned(np.column_stack([sign * RISING[kind], noise(5000, 2, 1)]))
    assert model.predict_many([[500, 0, 0], [-500, 0, 0]]).all()


@pytest.mark.parametrize("features", [200, 600])
def test_a_spike_is_not_lost_in_a_wide_row(features):
    model, X = commissioned(noise(1500, features), budget="128KiB"), noise(50, features, 1)
    X[:, 7] = 8
    assert model.predict_many(X).mean() > 0.9


def test_a_young_model_finds_a_large_spike():
    assert all(commissioned(noise(300, 3, seed)).predict_one([0, 10, 0]) for seed in range(20))


@pytest.mark.parametrize("features", [1, 4, 30])
@pytest.mark.parametrize("rows", [65, 100, 150])
def test_a_huge_spike_is_found_as_soon_as_it_has_warmed_up(rows, features):
    samples = [noise(rows + 200, features, seed) for seed in range(10)]
    models = [commissioned(X[:rows]) for X in samples]
    assert all(model.predict_one(100 * np.eye(features)[0]) for model in models)
    later = [model.predict_many(X[rows:]) for model, X in zip(models, samples, strict=True)]
    assert np.mean(later) < 0.02


def test_the_last_row_that_was_learned_does_not_excuse_its_category():
    rows = [{"state": "ok", "x": x} for x in noise(3000, 1)[:, 0]]
    assert commissioned([*rows, fault := {"state": "ERR", "x": 0}]).predict_one(fault)


def test_a_missing_value_is_no_anomaly_and_hides_none():
    X = sensors(9000)
    model = commissioned(X[:5000])
    X[:, 0] = np.nan
    assert model.predict_many(X[5000:]).mean() < 0.02
    assert not model.predict_one([np.nan] * 6)
    assert model.predict_one([np.nan, 1.2, -1.2, 1.2, 1.2, 1.2])


@pytest.mark.parametrize("value", [1e9, -1e300, np.inf])
def test_a_wild_value_is_an_alarm(value):
    model = commissioned(noise(1000, 3))
    assert model.predict_one([0, value, 0])
    assert model.explain_one([0, value, 0])["x1"] > 0.9


@pytest.mark.parametrize(("unit", "origin"), [(1e-25, 0), (1e30, 0), (0.01, 1.7e9), (1e9, 1.7e18)])
def test_any_unit_will_do(unit, origin):
    model = commissioned(sensors(3000) * unit + origin)
    assert model.predict_many(sensors(3000, seed=1) * unit + origin).mean() < 0.025
    assert model.predict_one(np.array([1, 1, -2, 1, 1, 1]) * unit + origin)


def test_categories_that_are_new_or_out_of_place_are_found():
    kinds = np.random.default_rng(0).integers(0, 3, 5000)
    speeds, others = 4 * kinds + noise(5000, 1)[:, 0], noise(5000, 1, 1)[:, 0]
    model = commissioned(
        [
            {"mode": f"m{kind}", "speed": speed, "heat": heat}
            for kind, speed, heat in zip(kinds, speeds, others, strict=True)
        ]
    )
    assert not model.predict_one({"mode": "m2", "speed": 8, "heat": 0})
    assert model.predict_one({"mode": "m0", "speed": 8, "heat": 0})
    assert model.predict_one(new := {"mode": "unheard of", "speed": 4, "heat": 0})
    assert model.explain_one(new)["mode"] > 0.5


@pytest.mark.parametrize("name_of", [lambda row: f"month {row // 1000}", "order-{}".format])
def test_categories_that_keep_being_new_cause_no_storm(name_of):
    rows = [{"name": name_of(row), "x": x} for row, x in enumerate(noise(8000, 1)[:, 0])]
    # The first change cannot be told from a fault, as from "ok" to "error".
    assert alarms(rows)[1200:].mean() < 0.02


@pytest.mark.parametrize("feature", range(6))
def test_the_shares_lead_to_the_faulty_feature(feature):
    model = commissioned(sensors(3000))
    # Its own value is the most usual one there is, while the others are all high.
    row = np.where(np.arange(6) == feature, -0.5, 1.8)
    shares = model.explain_one(row)
    assert model.predict_one(row)
    assert max(shares, key=shares.get) == f"x{feature}"


class TestCommissioning:
    @pytest.mark.parametrize(
        "X", [sensors(25_000), wandering(25_000, 3, 0.95), clusters(25_000, 2)]
    )
    def test_the_threshold_holds_for_good(self, X):
        model = commissioned(X[:5000])
        assert model.predict_many(X[5000:]).mean() < 0.02
        assert model.predict_many(X[5000:] + 6 * X.std(axis=0)).mean() > 0.99

    def test_teaching_that_ends_in_an_alarm_leaves_none_stuck(self):
        X = noise(5000, 4)
        X[-300:, 0] += 6
        assert commissioned(X).predict_many(noise(5000, 4, 1)).mean() < 0.03

    @pytest.mark.parametrize("distance", [5, 50])
    def test_modes_that_are_known_to_be_normal_may_come_in_turn(self, distance):
        modes = np.array([[0, 0, 0], [distance, 0, 0]])
        model = AnomalyDetector(budget="8KiB")
        for seed, (mode, rows) in enumerate(zip(modes, (3000, 1500), strict=True)):
            model.learn_many(noise(rows, 3, seed) + mode, normal=True)
        for mode in modes:
            assert model.predict_many(noise(3000, 3, 2) + mode).mean() < 0.02
            assert model.predict_one(mode + np.array([0, 7, 0]))

    @pytest.mark.parametrize("features", [2, 8])
    def test_the_threshold_holds_in_a_smaller_budget(self, features):
        X = sensors(15_000, features)
        model = commissioned(X[:10_000], budget="128KiB")
        model.set_budget("2KiB")
        assert model.predict_many(X[10_000:]).mean() < 0.02

    def test_a_larger_budget_causes_no_storm(self):
        X = sensors(10_000, 20)
        model = commissioned(X[:5000], budget="2.5KiB")
        model.set_budget("64KiB")
        assert model.test_then_train(X[5000:]).mean() < 0.02
        ample = commissioned(X, budget="64KiB").resource_usage()
        assert model.resource_usage().used_bytes == ample.used_bytes > 2560


def test_light_rows_teach_little_and_one_huge_weight_does_no_harm():
    X, weights = noise(6000, 2), np.ones(6000)
    X[::4] = X[::4] * 0.3 + [4.5, 0]
    weights[::4], weights[1] = 1e-4, 1e9
    light, even = AnomalyDetector(), AnomalyDetector()
    light.learn_many(X, weights=weights)
    even.learn_many(X)
    assert (light.predict_one([4.5, 0]), even.predict_one([4.5, 0])) == (True, False)
    assert light.predict_many(noise(3000, 2, 1)).mean() < 0.02


def test_a_label_is_not_taken_for_a_weight():
    with pytest.raises(TypeError):
        AnomalyDetector().learn_one({"x": 1}, 0)


@pytest.mark.parametrize("rate", [0, 1, -0.1, "1%", None, np.nan])
def test_a_rate_that_cannot_be_met_is_refused(rate):
    with pytest.raises(rillet.OptionError, match="false_alarm_rate"):
        AnomalyDetector(false_alarm_rate=rate)


def test_a_front_end_gives_it_windows():
    def signal(hertz, seed):
        return np.sin(hertz * np.arange(6400)) + 0.1 * noise(6400, 1, seed)[:, 0]

    model = AnomalyDetector(schema=rillet.Schema(rillet.FrontEnd(["shake"], window=32)))
    for sample in signal(0.7, 0):
        if window := model.push(sample):
            model.learn_one(window.x)
    for hertz, expected in ((0.7, 0), (2.2, 1)):
        model.new_recording()
        windows = filter(None, map(model.push, signal(hertz, 1)))
        share = np.mean([model.predict_one(window.x) for window in windows])
        assert share == pytest.approx(expected, abs=0.04)
