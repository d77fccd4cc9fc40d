import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rillet.streams import Drift, open_stream
from rillet.streams.generators import Agrawal, DriftSchedule, Hyperplane, RandomRbf
from rillet.streams.named import GENERATED
from rillet.streams.stream import reader_of

SPACING = 250_000


def arrays(stream):
    batches = list(reader_of(stream).batches())
    return np.concatenate([b.values for b in batches]), np.concatenate(
        [b.targets.values for b in batches]
    )


def moa(data, name):
    rows = pd.read_csv(data(f"moa_{name}.arff.gz"), comment="@", skiprows=1, header=None)
    return rows.iloc[:, :-1], rows.iloc[:, -1].to_numpy()


def agrawal_rule(rule, salary, age, elevel):
    if rule == 1:
        return age < 40 or age >= 60
    if rule == 2:
        low, high = (50, 100) if age < 40 else (75, 125) if age < 60 else (25, 75)
    elif age < 40:
        low, high = (25, 75) if elevel in (0, 1) else (50, 100)
    elif age < 60:
        low, high = (50, 100) if elevel in (1, 2, 3) else (75, 125)
    else:
        low, high = (50, 100) if elevel in (2, 3, 4) else (25, 75)
    return low <= salary / 1000 <= high


@pytest.mark.parametrize("name", GENERATED)
def test_a_short_stream_is_a_prefix_and_the_seed_matters(name):
    values, labels = arrays(open_stream(name, max_rows=20_000))
    short_values, short_labels = arrays(open_stream(name, max_rows=9_001))
    np.testing.assert_array_equal(short_values, values[:9_001])
    np.testing.assert_array_equal(short_labels, labels[:9_001])
    assert not np.array_equal(arrays(open_stream(name, max_rows=9_001, seed=2))[0], short_values)
    assert open_stream(name).rows == open_stream(name, max_rows=10**9).rows == 10_000_000


def test_drifts_within_the_stream_are_exposed():
    assert len(open_stream("led-abrupt").drifts) == 39
    assert open_stream("agr-gradual", max_rows=500_000).drifts == (Drift(SPACING, 50_000),)
    stream = open_stream("agr-abrupt", max_rows=300_000, ignore=["car"])
    assert (stream.rows, stream.drifts) == (300_000, (Drift(SPACING, 50),))
    x, y = next(iter(open_stream("agr-abrupt")))
    del x["car"]
    assert next(iter(stream)) == (x, y)


def test_a_file_wins_over_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rbf-fast").write_text("a,y\n1,u\n")
    assert list(open_stream("rbf-fast")) == [({"a": 1}, "u")]


@pytest.mark.parametrize("offset", [-60_000, -12_500, 0, 25_000])
def test_concepts_mix_along_a_logistic_curve(offset):
    rows = np.full(100_000, 2 * SPACING + offset)
    stages = DriftSchedule(39, SPACING, 50_000).stages(rows, np.random.default_rng(1))
    assert set(stages) == {1, 2}
    assert (stages == 2).mean() == pytest.approx(
        1 / (1 + math.exp(-4 * offset / 50_000)), abs=0.005
    )


@pytest.mark.parametrize(("stage", "rule"), list(enumerate([1, 2, 1, 4, 1])))
def test_agrawal_labels_follow_the_published_rules(stage, rule):
    generator = Agrawal(DriftSchedule(39, SPACING, 50), perturbation=0)
    values, labels = generator.draw(
        np.arange(3000) + stage * SPACING + 999, np.random.default_rng(1)
    )
    assert labels.tolist() == [not agrawal_rule(rule, *row) for row in values[:, [0, 2, 3]]]


def test_agrawal_has_the_statistics_of_moa(data):
    theirs, their_labels = moa(data, "agr_abrupt")
    values, labels = arrays(open_stream("agr-abrupt", max_rows=4 * SPACING))
    for column in (0, 1, 2, 7, 8):
        # MOA's file has six digits, which moves no distribution this far.
        assert stats.ks_2samp(values[:200_000, column], theirs[column]).statistic < 0.007
    for column in (3, 4, 5):
        assert len(np.unique(values[:, column])) == theirs[column].nunique()
    # The file's concepts are 50,000 rows long, and its third is another rule.
    for stage in (0, 1, 3):
        share = (their_labels.reshape(4, -1)[stage] == "groupB").mean()
        assert labels.reshape(4, -1)[stage].mean() == pytest.approx(share, abs=0.008)
    # Unlike in MOA, house values are not clamped at a tenth of their range.
    assert values[:, 6].mean() == pytest.approx(500_000, rel=0.01)
    assert len(np.unique(values[:, 8])) > 0.95 * len(values), "a concept replays another's rows"


def test_led_has_the_statistics_of_moa(data):
    theirs, their_labels = moa(data, "led_abrupt")
    values, labels = arrays(open_stream("led-abrupt", max_rows=4 * SPACING))
    for stage in range(4):
        ours = slice(stage * SPACING + 200, stage * SPACING + 50_000)
        part = slice(stage * 50_000 + 10, (stage + 1) * 50_000 - 10)
        lit = pd.DataFrame(values[ours]).groupby(labels[ours]).mean()
        np.testing.assert_allclose(lit, theirs[part].groupby(their_labels[part]).mean(), atol=0.04)


def test_rbf_centres_bounce_as_in_a_step_by_step_walk():
    generator = RandomRbf(0.001, seed=1)
    generator.spreads[:] = 0
    values, labels = generator.draw(np.arange(1, 6001), np.random.default_rng(1))
    centres, velocities = generator.starts.copy(), generator.velocities.copy()
    np.testing.assert_allclose(np.linalg.norm(velocities, axis=1), 0.001)
    for point, label in zip(values, labels, strict=True):
        centres += velocities
        velocities[(centres < 0) | (centres > 1)] *= -1
        centres = np.where(centres > 1, 2 - centres, np.abs(centres))
        distances = np.abs(centres - point).max(axis=1)
        assert distances.min() < 1e-9
        assert label == generator.classes[distances.argmin()]


def test_rbf_has_the_spread_of_moa(data):
    theirs, their_labels = moa(data, "rbf_moderate")
    values, labels = arrays(open_stream("rbf-moderate", max_rows=100_000))
    # The centres differ, so only figures over all of them can agree.
    assert values.mean() == pytest.approx(theirs.to_numpy().mean(), abs=0.03)
    assert values.std() == pytest.approx(theirs.to_numpy().std(), abs=0.03)
    assert len(set(labels)) == len(set(their_labels)) == 5


def test_sea_follows_each_threshold_in_turn_with_a_tenth_flipped():
    values, labels = arrays(open_stream("sea", max_rows=5 * SPACING))
    assert stats.kstest(values[:, 2], stats.uniform(0, 10).cdf).pvalue > 0.01
    for stage, threshold in enumerate([8, 9, 7, 9.5, 8]):
        part = slice(stage * SPACING + 200, (stage + 1) * SPACING - 200)
        flipped = (values[part, 0] + values[part, 1] > threshold) != labels[part]
        assert flipped.mean() == pytest.approx(0.1, abs=0.003)


def test_the_hyperplane_turns_as_in_a_step_by_step_walk():
    generator, rows = Hyperplane(0.01, seed=1), 500
    weights, steps = generator.weights.copy(), np.array([0.01, 0.01])
    for stretch in range(3):
        values, labels = generator.draw(
            np.arange(rows) + stretch * rows + 1, np.random.default_rng(stretch)
        )
        random = np.random.default_rng(stretch)
        draws = random.random((rows, 10)), random.random((rows, 2)), random.random(rows)
        np.testing.assert_array_equal(values, draws[0])
        for label, (x, turn, noise) in zip(labels, zip(*draws, strict=True), strict=True):
            assert label == (weights @ x >= weights.sum() / 2) ^ (noise < 0.05)
            weights[:2] += steps
            steps[turn < 0.1] *= -1
