"""The features of a window, against NumPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import CHANNELS, features_by_numpy, signal

import rillet
from rillet import FrontEnd

WINDOWS = [2**bits for bits in range(4, 13)]


def noise(samples, channels, seed=0):
    random = np.random.default_rng(seed)
    mixed = random.normal(size=(samples, channels)) @ random.normal(size=(channels, channels))
    return mixed + np.sin(np.arange(samples) * random.uniform(0, 3))[:, None]


def named(front_end, row):
    return dict(zip(front_end.feature_names, row.tolist(), strict=True))


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("window", WINDOWS)
def test_every_window_has_numpy_s_features(window, compact):
    for channels, hop in [(1, window), (3, window // 2), (4, window // 3), (16, window - 1)]:
        samples = np.rint(500 * noise(2 * window + 5, channels, window) + 2000)
        found = FrontEnd(channels, window, hop, compact=compact).transform(samples)
        assert found == pytest.approx(features_by_numpy(samples, window, hop), abs=2e-4)


@given(st.integers(-45, 70), st.sampled_from([0, 1e3, -3e4]), st.integers(0, 99))
def test_any_unit_and_offset_will_do(exponent, offset, seed):
    samples = (noise(96, 2, seed) + offset) * 2.0**exponent * (1 if exponent < 60 else 1e-5)
    expected = features_by_numpy(samples, 64, 32)
    assert FrontEnd(2, 64).transform(samples) == pytest.approx(expected, rel=1e-6, abs=2e-4)


@pytest.mark.parametrize(("least", "most"), [(-32768, 32767), (0, 65535), (2**23, 2**23 + 9)])
def test_a_compact_ring_is_exact_over_all_of_16_bits(least, most):
    samples = np.random.default_rng(0).integers(least, most, (700, 1), endpoint=True)
    samples[::37], samples[1::37] = least, most
    compact, plain = (FrontEnd(1, 256, 37, compact=each) for each in (True, False))
    assert compact.transform(samples) == pytest.approx(plain.transform(samples), abs=2e-5)


@pytest.mark.parametrize("later", [lambda x: x / 997, lambda x: x * 5000, lambda x: x / 8 + 1e6])
def test_a_compact_ring_neither_clips_nor_rounds_away_what_is_not_16_bit(later):
    samples = signal("wave", 1024)
    samples[512:] = later(samples[512:])
    found = FrontEnd(3, 128, 50, compact=True).transform(samples)
    expected = features_by_numpy(samples, 128, 50)
    whole = [start + 128 <= 512 or start >= 512 for start in range(0, 897, 50)]
    assert found[whole] == pytest.approx(expected[whole], rel=1e-4, abs=2e-3)


def test_compact_samples_take_little_over_two_bytes_each():
    compact, plain = (FrontEnd(16, 4096, compact=each).nbytes for each in (True, False))
    samples, scratch = 16 * 4096, 4 * (4096 + 16 * 13)
    assert 4 * samples <= plain - scratch < 4 * samples + 64
    assert 2 * samples <= compact - scratch < 2.2 * samples


def test_a_tone_lands_in_its_band():
    front_end = FrontEnd(["mic"], 128)
    for band, cycles in {2: 3, 3: 7, 4: 13, 5: 21, 6: 31, 7: 43, 8: 64}.items():
        [row] = front_end.transform(np.cos(2 * np.pi * cycles * np.arange(128) / 128))
        assert named(front_end, row)[f"mic.band{band}"] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("compact", [False, True])
def test_a_missing_sample_holds_the_last_and_a_dead_channel_is_missing(compact):
    samples, front_end = signal("wave", 640), FrontEnd(CHANNELS, 64, compact=compact)
    samples[:5, 0] = samples[100:110, 0] = samples[200:400, 1] = np.nan
    samples[50, 2], samples[60, 2] = np.inf, -1e30
    held = pd.DataFrame(samples).where(abs(samples) < 1e20)
    held.iloc[264:, 1] = held.iloc[264:, 1].bfill()
    expected = front_end.transform(held.ffill().bfill().to_numpy())

    found = front_end.transform(samples)

    is_dead = np.array([200 <= start <= 400 - 64 for start in range(0, 577, 32)])
    of_ay = np.array(["ay" in name.split(".") for name in front_end.feature_names])
    assert (np.isnan(found) == np.outer(is_dead, of_ay)).all()
    assert found[~is_dead] == pytest.approx(expected[~is_dead], abs=1e-5)


@pytest.mark.parametrize("level", [0, 0.1, -1e9, 1e-42])
def test_a_flat_channel_has_fixed_finite_features(level):
    front_end = FrontEnd(["flat", "live"], 64, compact=True)
    [row] = front_end.transform(np.column_stack([np.full(64, level), np.arange(64) % 3]))
    found = named(front_end, row)
    assert found["flat.min"] == found["flat.max"] == pytest.approx(level)
    assert found["flat.skew"] == found["flat.live.corr"] == 0
    assert found["flat.band1"] == 2 * found["flat.log_std"] == pytest.approx(np.log(1e-12))


@pytest.mark.parametrize("compact", [False, True])
def test_a_spike_harms_only_its_own_windows(compact):
    clean, front_end = signal("wave", 512), FrontEnd(3, 128, compact=compact)
    spiked = clean.copy()
    spiked[200] = 1e20
    is_same = (front_end.transform(spiked) == front_end.transform(clean)).all(axis=1)
    assert is_same.tolist() == [True, True, False, False, True, True, True]
    assert np.isfinite(front_end.transform(spiked)).all()


def test_a_frame_gives_its_channels_by_name():
    samples, front_end = signal("wave", 40), FrontEnd(CHANNELS, 16)
    frame = pd.DataFrame(samples, columns=CHANNELS).assign(note="x")[["note", "az", "ax", "ay"]]
    assert (front_end.transform(frame) == front_end.transform(samples)).all()
    samples[5, 0] = np.nan
    gappy = pd.DataFrame(samples, columns=CHANNELS).astype("Int64")
    assert (front_end.transform(gappy) == front_end.transform(samples)).all()
    assert front_end.transform(samples[:15]).shape == (0, 42)
    with pytest.raises(rillet.StreamError, match="no column 'ay'"):
        front_end.transform(frame.drop(columns="ay"))
    with pytest.raises(rillet.StreamError, match=r"shape \(3, 40\)"):
        front_end.transform(samples.T)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((3, 100), "power of two .* such as 64 or 128"),
        ((3, 8), "from 16 to 4096"),
        ((3, 8192), "from 16 to 4096"),
        ((3, 16, 0), "hop=0"),
        ((3, 16, 17), "from 1 to 16"),
        ((257, 16), "from 1 to 256"),
        (("ax", 16), "a list of names"),
        ((["a", "a"], 16), "2 channels are named 'a'"),
    ],
)
def test_what_is_out_of_range_is_refused(arguments, said):
    with pytest.raises(rillet.OptionError, match=said):
        FrontEnd(*arguments)
