import copy
import math
import pickle

import numpy as np
import pandas as pd
import pytest

import rillet
from rillet import ADWIN


def step(before, after, seed=0, rows=3000):
    """Normal values whose mean changes halfway."""
    return np.random.default_rng(seed).normal(np.repeat([before, after], rows))


def spiky(random, rate, rows):
    return random.random(rows) * 0.05 + (random.random(rows) < rate)


def readings(detector):
    names = ("drift_detected", "width", "estimation", "variance", "n_detections")
    return [getattr(detector, name) for name in names]


def plain_first_alarm(values, every_cut, delta=0.002):
    """Keeps every value. Cuts anywhere, or only between buckets such as the detector's."""
    buckets = []
    for width in range(8, len(values) + 1, 8):
        buckets.append(8)
        for size in sorted(set(buckets)):
            if buckets.count(size) > 5:
                first = buckets.index(size)
                buckets[first : first + 2] = [2 * size]
        if width % 32:
            continue
        window = values[:width]
        older = np.arange(8, width - 7) if every_cut else np.cumsum(buckets)[:-1]
        sums = np.cumsum(window)
        gaps = sums[older - 1] / older - (sums[-1] - sums[older - 1]) / (width - older)
        noise = (1 / (older - 4) + 1 / (width - older - 4)) * math.log(2 * math.log(width) / delta)
        if (abs(gaps) > np.sqrt(2 * noise * window.var()) + 2 / 3 * noise * np.ptp(window)).any():
            return width - 1
    return None


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["normal", "errors"])
def test_it_agrees_with_a_plain_version(kind, seed):
    values = step(0, 0.5 * (-1) ** seed, seed, rows=1500)
    values = values if kind == "normal" else (values > 0.5).astype(float)
    (found,) = ADWIN().update_many(values)
    soonest = plain_first_alarm(values, every_cut=True)
    assert found == plain_first_alarm(values, every_cut=False)
    assert 1500 < soonest <= found <= soonest + 64 + (soonest - 1500) / 2


@pytest.mark.parametrize("seed", range(4))
def test_rare_errors_meet_the_plain_bound(seed):
    values = (np.random.default_rng(seed).random(9000) < np.repeat([3e-4, 0.02], 4500)) * 1.0
    assert ADWIN().update_many(values) == [plain_first_alarm(values, every_cut=False)]


@pytest.mark.parametrize("rows", [1, 7, 8, 33, 5003])
def test_the_window_has_the_mean_and_variance_of_its_values(rows):
    values = np.random.default_rng(1).normal(1e6, 3, rows)
    detector = ADWIN()
    assert readings(detector) == [False, 0, 0, 0, 0]
    detector.update_many(values)
    assert detector.width == rows
    assert detector.estimation == pytest.approx(values.mean(), rel=1e-14)
    assert detector.variance == pytest.approx(values.var(), rel=1e-9)


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-9, 0), (1e-300, 0), (1e300, 0), (1e-3, 1.7e9), (-50, -273.15)]
)
def test_scale_and_offset_do_not_matter(scale, offset):
    values = np.concatenate([step(0, 1), step(0.5, -2, seed=1)])
    values[[700, 7000]] = 1e4
    expected = ADWIN().update_many(values)
    assert len(expected) == 3
    assert ADWIN().update_many(values * scale + offset) == expected


@pytest.mark.parametrize("after", [1, -1, 1e9, -1e9])
def test_a_change_is_reported_once(after):
    detector, alarms = ADWIN(), []
    for row, value in enumerate(step(0, after)):
        detector.update(value)
        if detector.drift_detected:
            alarms.append(row)
    assert [3000 < row < 3200 for row in alarms] == [True]
    assert (detector.drift_detected, detector.n_detections) == (False, 1)
    assert detector.estimation == pytest.approx(after, abs=0.1)


def test_a_constant_is_quiet_until_it_moves():
    assert ADWIN().update_many([0.1] * 4000 + [0.1 + 1e-15] * 100) == [4031]


@pytest.mark.parametrize("shape", ["normal", "lognormal", "standard_cauchy", "random"])
def test_a_steady_stream_is_quiet(shape):
    values = getattr(np.random.default_rng(2), shape)(size=300_000)
    assert len(ADWIN().update_many(values)) <= 1


@pytest.mark.parametrize("rate", [0.0001, 0.001, 0.008, 0.012, 0.05])
def test_steady_spikes_are_quiet(rate):
    assert ADWIN().update_many(spiky(np.random.default_rng(1), rate, 10**6)) == []
    for seed in range(10):
        assert ADWIN().update_many(spiky(np.random.default_rng(seed), rate, 25_000)) == []


def test_a_steady_quantised_stream_with_error_codes_is_quiet():
    random = np.random.default_rng(0)
    values = np.where(random.random(300_000) < 0.003, -9999, random.normal(20, 0.2, 300_000))
    assert ADWIN().update_many(values.round()) == []


@pytest.mark.parametrize("seed", range(10))
def test_a_change_to_a_narrower_range_is_found(seed):
    random = np.random.default_rng(seed)
    spikes_stop = np.r_[spiky(random, 0.02, 5000), spiky(random, 0, 20_000)]
    sensor_sticks = np.r_[random.normal(0, 1, 5000), random.normal(0.15, 0.01, 20_000)]
    for values in (spikes_stop, sensor_sticks):
        (found,) = ADWIN().update_many(values)
        assert 5000 < found < 9000


@pytest.mark.parametrize("between", [0, 100, 5000])
@pytest.mark.parametrize("far", [[-9999.0], [1e300, *[20.0] * 900, -1e9, *[20.0] * 900, 1e3]])
def test_far_values_in_a_constant_do_not_hide_a_change(far, between):
    before = [20.0] * 5000 + far + [20.0] * between
    (found,) = ADWIN().update_many(before + [25.0] * 20_000)
    assert 0 < found - len(before) < 64


@pytest.mark.parametrize(("usual", "lone", "mean"), [(20.0, 1e9, 20.0), (0.0, 1.0, 1 / 6001)])
def test_a_lone_far_value_counts_only_towards_a_rate(usual, lone, mean):
    detector = ADWIN()
    assert detector.update_many([usual] * 1000 + [lone] + [usual] * 5000) == []
    assert (detector.width, detector.estimation) == (6001, pytest.approx(mean))


def test_missing_values_change_nothing():
    clean, gappy = ADWIN(), ADWIN()
    junk = [None, math.nan, math.inf, -math.inf, pd.NA, 10**400, 1.7e308, ""]
    for i, value in enumerate(step(0, 1)):
        assert not gappy.update(junk[i % len(junk)])
        assert gappy.update(value) == clean.update(value)
    assert readings(gappy) == readings(clean)


@pytest.mark.parametrize(
    "rows", [slice(0, 1), slice(2500, 2501), slice(100, None, 300), slice(1000, 1005)]
)
def test_a_few_far_values_neither_raise_an_alarm_nor_hide_a_change(rows):
    values = step(0, 1)
    values[rows] = -9999
    (found,) = ADWIN().update_many(values)
    assert 3000 < found < 3200


def test_far_values_that_become_common_are_a_change():
    values = step(0, 0)
    values[3000::10] = 500
    assert 3000 < ADWIN().update_many(values)[0] < 4000


def test_a_long_window_stays_accurate_in_the_same_size():
    values = 1e9 + np.random.default_rng(3).random(2**21)
    detector = ADWIN()
    size = detector.nbytes
    assert (detector.update_many(values), detector.width) == ([], len(values))
    assert detector.estimation == pytest.approx(values.mean(), abs=1e-5)
    assert detector.update_many(values[:1000] + 0.5)
    assert detector.nbytes == size == 3264


@pytest.mark.parametrize(
    "form", [list, iter, pd.Series, np.array, lambda v: np.c_[v, v].astype(np.uint8)[:, 0]]
)
def test_a_batch_equals_single_values(form):
    errors = (step(0, 1) > 1).tolist()
    single, batched = ADWIN(), ADWIN()
    assert batched.update_many(form(errors)) == [
        i for i, x in enumerate(errors) if single.update(x)
    ]
    assert readings(batched) == readings(single)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda d: pickle.loads(pickle.dumps(d))]
)
def test_a_copy_goes_on_alone_and_alike(clone):
    values = step(0, 1)
    original = ADWIN(delta=0.1)
    original.update_many(values[:2995])
    twin = clone(original)
    alarms = twin.update_many(values[2995:])
    assert original.width == 2995
    assert original.update_many(values[2995:]) == alarms != []
    assert (readings(twin), repr(twin)) == (readings(original), "ADWIN(delta=0.1)")


@pytest.mark.parametrize("state", [b"", b"\xff" * ADWIN().nbytes], ids=["short", "garbled"])
def test_a_damaged_pickle_is_refused(state):
    with pytest.raises(rillet.RilletError, match="damaged"):
        ADWIN().__setstate__({"_delta": 0.002, "_detector": state})


@pytest.mark.parametrize("values", [[1, 2, "high"], 3.0, np.ones((4, 2)), "12", [[1, 2]]])
def test_a_bad_batch_is_refused_whole(values):
    detector = ADWIN()
    with pytest.raises(rillet.StreamError, match="values"):
        detector.update_many(values)
    assert detector.width == 0


def test_a_bad_value_or_delta_is_explained():
    with pytest.raises(rillet.StreamError, match="'high' is not a number"):
        ADWIN().update("high")
    with pytest.raises(rillet.OptionError, match="delta=0"):
        ADWIN(0)
