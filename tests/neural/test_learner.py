"""AttenMLP as a stream learner."""

import pickle

import numpy as np
import pytest
from awkward import Case, cases
from hypothesis import given, settings
from hypothesis import strategies as st
from modelfiles import facts

import rillet
from rillet.model.model import runner_of
from rillet.neural import AttenMLP
from rillet.neural.attenmlp import MEMORIES, STRATEGIES

torch = pytest.importorskip("torch", reason="the neural extra is missing")

QUICK = {"hidden": 8, "width": 16, "segment_rows": 50, "epochs": 8, "step_size": 0.02}


def rings(rows, seed=1):
    """No line parts the two classes."""
    X = np.random.default_rng(seed).normal(size=(rows, 2))
    return X * [1e-3, 5e3] + [0, 1e6], np.where(np.hypot(*X.T) < 1.18, "inner", "outer")


def held_bytes(value, seen):
    """Of every array and tensor that can be reached."""
    if isinstance(value, torch.Tensor):
        place, size = value.untyped_storage().data_ptr(), value.untyped_storage().nbytes()
    elif isinstance(value, np.ndarray):
        place, size = value.ctypes.data, value.nbytes
    else:
        place, size = id(value), None
    if place in seen:
        return 0
    seen.add(place)
    if size is not None:
        return size
    parts = value if isinstance(value, list | tuple | dict) else getattr(value, "__dict__", ())
    return sum(held_bytes(e, seen) for e in (parts.values() if isinstance(parts, dict) else parts))


@pytest.mark.parametrize("options", [{}, {"attention": False}, {"memory": "prototypes"}])
def test_it_learns_a_curved_boundary_from_raw_values(options):
    model = AttenMLP(budget="256KiB", **options)

    model.learn_many(*rings(2500))

    X, y = rings(500, seed=2)
    assert (model.predict_many(X) == y).mean() > 0.93


def test_rows_and_batches_teach_the_same():
    rows, labels, weights = Case(rows=300, junk=0.05, weighted=True).generate()
    one, many = (AttenMLP(schema=Case().schema, **QUICK) for _ in range(2))

    guesses = []
    for row, label, weight in zip(rows, labels, weights, strict=True):
        guesses.append(one.predict_one(row))
        one.learn_one(row, label, weight)

    assert many.test_then_train(rows, labels, weights).tolist() == guesses
    assert facts(many) == facts(one)


def test_a_prediction_does_not_see_its_label():
    X, _ = rings(1500)
    y = np.random.default_rng(2).integers(2, size=len(X))

    guesses = AttenMLP(**QUICK).test_then_train(X, y)

    assert (guesses == y).mean() < 0.55


def test_the_seed_alone_decides_and_pytorch_is_left_as_it_was():
    def trained(seed):
        model = AttenMLP(seed=seed, **QUICK)
        model.learn_many(*rings(200))
        return model.state_bytes()

    before = torch.get_rng_state(), torch.get_num_threads()

    assert trained(1) == trained(1) != trained(2)
    assert torch.equal(torch.get_rng_state(), before[0])
    assert torch.get_num_threads() == before[1]


def test_a_class_that_comes_late_is_learned():
    model = AttenMLP(**QUICK)
    model.learn_many(*rings(300))
    X, y = rings(600, seed=2)
    y[X[:, 0] > 1e-3] = "east"

    model.learn_many(X, y)

    assert model.classes[-1] == "east"
    assert model.predict_one(np.array([2e-3, 1e6])) == "east"


def test_flush_trains_on_the_waiting_rows():
    model = AttenMLP(**QUICK | {"epochs": 50})
    model.learn_many(np.arange(20.0)[:, None], ["low"] * 8 + ["high"] * 12)
    assert model.predict_proba_one(np.zeros(1)) == pytest.approx({"low": 0.4, "high": 0.6})

    model.flush()

    assert model.predict_one(np.zeros(1)) == "low"


@settings(max_examples=20)
@given(
    case=cases,
    budget=st.integers(30_000, 300_000),
    strategy=st.sampled_from(STRATEGIES),
    memory=st.sampled_from(MEMORIES),
)
def test_any_stream_stays_finite_within_the_budget_and_resumes(
    case, budget, strategy, memory, tmp_path_factory
):
    rows, labels, weights = case.generate()
    model = AttenMLP(budget=budget, schema=case.schema, strategy=strategy, memory=memory, epochs=2)
    path, half = tmp_path_factory.mktemp("models") / "model.rillet", len(rows) // 2
    model.learn_many(rows[:half], labels[:half], weights[:half])
    model.save(path)
    loaded = rillet.load(path)

    for each in (model, loaded):
        each.learn_many(rows[half:], labels[half:], weights[half:])

    assert facts(loaded) == facts(model)
    usage = model.resource_usage()
    assert (
        held_bytes(runner_of(model).state.engine, set())
        <= usage.used_bytes
        <= usage.peak_bytes
        <= budget
    )
    if model.rows_learned:
        assert model.predict_proba_many(rows).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("memory", MEMORIES)
def test_the_count_is_that_of_the_arrays_in_a_training(memory, monkeypatch):
    from rillet.neural import training

    model, peaks, fit = AttenMLP(budget="256KiB", memory=memory, epochs=1), [], training.fit
    step = training._AdamW.step

    def watched_fit(weights, loss, *others):
        nonlocal enclosed
        enclosed = [others, *(cell.cell_contents for cell in loss.__closure__)]
        fit(weights, loss, *others)

    def watched_step(optimiser, loss, batch):
        best_and_gradients = 2 * held_bytes(optimiser.weights, set())
        peaks.append(
            held_bytes([runner_of(model).state.engine, optimiser, enclosed], set())
            + best_and_gradients
        )
        step(optimiser, loss, batch)

    enclosed = []
    monkeypatch.setattr(training, "fit", watched_fit)
    monkeypatch.setattr(training._AdamW, "step", watched_step)
    model.learn_many(*rings(3000))

    assert (
        0.97 * model.resource_usage().used_bytes < max(peaks) <= model.resource_usage().used_bytes
    )


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_state_does_not_grow_from_segment_25_to_250(strategy):
    model, sizes = AttenMLP(strategy=strategy, **QUICK | {"epochs": 1}), []

    for rows in (25 * 50, 225 * 50):
        model.learn_many(*rings(rows))
        state = runner_of(model).state.engine
        sizes.append((held_bytes(state, set()), len(model.state_bytes()), model.resource_usage()))

    assert sizes[0] == sizes[1]


def test_sizes_follow_the_budget_unless_they_are_given():
    def sizes(**arguments):
        options = AttenMLP(schema=rillet.Schema(33), **arguments).options
        return [options[name] for name in ("hidden", "width", "window", "segment_rows")]

    assert sizes() == sizes(budget=None) == [64, 512, 5, 1000]
    assert all(map(int.__lt__, sizes(budget="128KiB"), sizes()))
    assert sizes(budget="1MiB", hidden=100, window=2)[::2] == [100, 2]


def test_a_budget_that_is_too_small_names_one_that_works():
    with pytest.raises(rillet.BudgetError, match="lower hidden") as refusal:
        AttenMLP(budget="1MiB", hidden=1024, schema=rillet.Schema(33))

    minimum = refusal.value.required_bytes
    model = AttenMLP(budget=minimum, hidden=1024, schema=rillet.Schema(33))
    assert model.resource_usage().used_bytes == minimum


@pytest.mark.parametrize("memory", MEMORIES)
def test_a_new_budget_keeps_what_it_can(memory):
    model, (X, y) = AttenMLP(budget="256KiB", memory=memory), rings(500, seed=2)
    model.learn_many(*rings(2000))
    before = model.predict_proba_many(X)

    model.set_budget("2MiB")
    assert model.predict_proba_many(X) == pytest.approx(before, abs=1e-5)

    model.set_budget("64KiB")
    assert (
        held_bytes(runner_of(model).state.engine, set())
        < model.resource_usage().used_bytes
        <= 64 * 1024
    )
    assert model.budget_events[-1].kind == "shrink"
    model.learn_many(*rings(1000, seed=3))
    assert (model.predict_many(X) == y).mean() > 0.9


@pytest.mark.parametrize(("on_full", "kind"), [("adapt", "shed"), ("freeze", "freeze")])
def test_a_class_that_does_not_fit_follows_the_policy(on_full, kind):
    exact = AttenMLP(budget="64KiB", schema=rillet.Schema(2)).resource_usage().used_bytes
    model = AttenMLP(budget=exact, on_full=on_full, epochs=1)
    model.learn_many(*rings(100))

    model.learn_one(np.zeros(2), "third")

    assert (model.exhausted_at_row, model.budget_events[-1].kind) == (101, kind)
    assert ("third" in model.classes, model.frozen) == (on_full == "adapt", on_full == "freeze")
    assert model.resource_usage().peak_bytes == exact


def test_a_pickle_is_a_whole_copy():
    model = AttenMLP(**QUICK)
    model.learn_many(*rings(170))

    assert facts(pickle.loads(pickle.dumps(model))) == facts(model)


@pytest.mark.parametrize(
    "option",
    [{"strategy": "lru"}, {"hidden": 0}, {"window": 1.5}, {"device": "abacus"}, {"attention": 2}],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(rillet.OptionError, match=next(iter(option))):
        AttenMLP(**option)


@pytest.mark.parametrize("budget", [32 * 1024, 1024 * 1024])
def test_a_copy_has_the_latest_budget(budget):
    model = AttenMLP(budget="64KiB", epochs=1)
    model.learn_many(*rings(100))
    model.set_budget(budget)

    assert facts(pickle.loads(pickle.dumps(model))) == facts(model)


def test_an_absurd_value_counts_as_missing():
    model = AttenMLP(**QUICK)
    model.learn_many(*rings(200))

    absurd, missing = model.predict_proba_many(np.array([[1e30, 1e6], [np.nan, 1e6]]))

    assert absurd == pytest.approx(missing)


@pytest.mark.parametrize("memory", MEMORIES)
def test_a_long_segment_is_worked_through_in_stretches(memory, monkeypatch):
    from rillet.neural import network

    def trained():
        options = {"segment_rows": 400, "batch_size": 16, "epochs": 2, "window": 2}
        model = AttenMLP(memory=memory, strategy="merge", **QUICK | options)
        model.learn_many(*rings(1000))
        return model.predict_proba_many(rings(50)[0])

    def watched(weights, x, memory=None):
        lengths.append(len(x))
        return features(weights, x, memory)

    at_once, lengths, features = trained(), [], network.features
    monkeypatch.setattr(network, "_ROWS_AT_ONCE", 24)
    monkeypatch.setattr(network, "features", watched)

    assert trained() == pytest.approx(at_once, abs=1e-3)
    assert max(lengths) == 24


@pytest.mark.parametrize("row", [0, 170])
def test_one_huge_weight_counts_as_any_other(row):
    (X, y), weights = rings(200), np.ones(200)
    plain, model = AttenMLP(**QUICK), AttenMLP(**QUICK)
    plain.learn_many(X, y, weights)
    weights[row] = 1e9
    model.learn_many(X, y, weights)
    assert np.array_equal(model.predict_proba_many(X), plain.predict_proba_many(X))
