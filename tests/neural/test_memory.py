"""The four strategies, on entries whose features are known."""

import math

import numpy as np
import pytest

from rillet.neural.shape import SNAPSHOT, Shape

torch = pytest.importorskip("torch", reason="the neural extra is missing")
memories = pytest.importorskip("rillet.neural.memory")
network = pytest.importorskip("rillet.neural.network")


def pointing_at(degrees):
    """A network whose features have this direction for every row."""
    direction = [math.cos(math.radians(degrees)), math.sin(math.radians(degrees))]
    weights = {name: torch.zeros(2, 2) for name in ("input", "feature", "query", "key", "context")}
    weights |= {f"{name}_bias": torch.zeros(2) for name in ("input", "query", "key")}
    return weights | {"feature_bias": torch.tensor(direction)}


def after_offers(kind, strategy, window, offers, rows=None):
    memory, shape = memories.Memory(), Shape(2, 2, window, 9, kind, 2, 2, 2)
    for degrees, count in zip(offers, rows or [9] * len(offers), strict=True):
        x, weights = torch.zeros(count, 2), pointing_at(degrees)
        memory.make_offer(weights, shape, x, memory.features(x))
        memory.take_offer(weights, window, strategy)
    return memory


def directions(memory):
    features = memory.features(torch.zeros(1, 2))[0]
    assert features.norm(dim=1).tolist() == pytest.approx([1] * len(features))
    return [round(math.degrees(math.atan2(y, x))) for x, y in features.tolist()]


@pytest.mark.parametrize("kind", ["snapshots", "prototypes"])
class TestStrategies:
    @pytest.mark.parametrize("strategy", ["fifo", "similarity", "gated", "merge"])
    def test_each_appends_until_the_window_is_full(self, kind, strategy):
        assert directions(after_offers(kind, strategy, 3, [10, 11, 80])) == [10, 11, 80]

    def test_fifo_drops_the_oldest(self, kind):
        assert directions(after_offers(kind, "fifo", 3, [10, 40, 80, 45])) == [40, 80, 45]

    def test_similarity_drops_the_nearest(self, kind):
        assert directions(after_offers(kind, "similarity", 3, [10, 40, 80, 45])) == [10, 80, 45]

    def test_of_equally_near_entries_the_oldest_goes(self, kind):
        assert directions(after_offers(kind, "similarity", 3, [40, 80, 40, 45])) == [80, 40, 45]

    def test_the_gate_admits_only_what_is_more_novel_than_usual(self, kind):
        memory = after_offers(kind, "gated", 2, [0, 10, 40, 45, 88])

        assert directions(memory) == [40, 88]
        first, second, third = (math.cos(math.radians(gap)) for gap in (30, 5, 48))
        assert memory.gate == pytest.approx(0.9 * (0.9 * first + 0.1 * second) + 0.1 * third)

    def test_merge_averages_into_the_nearest_by_rows(self, kind):
        memory = after_offers(kind, "merge", 2, [0, 90, 30], rows=[1, 5, 3])

        angle = math.radians(30)
        merged = math.degrees(math.atan2(3 * math.sin(angle), 1 + 3 * math.cos(angle)))
        assert directions(memory) == [round(merged), 90]
        assert [entry.rows for entry in memory.entries] == [4, 5]


def test_a_snapshot_is_frozen_and_gives_each_row_its_own_features():
    random, memory = np.random.default_rng(1), memories.Memory()
    shape = Shape(6, 8, 2, 9, "snapshots", 3, 3, 2)
    weights, x = network.initial_weights(shape, random, "cpu"), torch.eye(3)
    first, first_bias, second, second_bias = (weights[name].numpy().copy() for name in SNAPSHOT)
    memory.make_offer(weights, shape, x, None)
    memory.take_offer(weights, 2, "fifo")

    for tensor in weights.values():
        tensor.add_(1)

    plain = np.maximum(np.maximum(first.T + first_bias, 0) @ second.T + second_bias, 0)
    expected = plain / np.linalg.norm(plain, axis=1, keepdims=True)
    assert memory.features(x)[:, 0].numpy() == pytest.approx(expected, abs=1e-6)
