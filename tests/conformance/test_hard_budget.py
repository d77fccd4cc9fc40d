from unittest.mock import patch

import numpy as np
from awkward import cases, hasty, policies, slacks, teach, teach_one
from hypothesis import given, settings
from hypothesis import strategies as st

import rillet
from rillet._native.core import Core
from rillet.model.model import runner_of

GUARD = 4096


@settings(max_examples=40)
@given(case=cases, slack=slacks, on_full=policies)
def test_nothing_is_written_outside_the_budget(learner, case, slack, on_full):
    on_heap = hasty(learner, case, slack, on_full=on_full)
    budget = on_heap.resource_usage().budget_bytes
    memory = np.full(budget + 2 * GUARD, 0xA5, np.uint8)
    with patch("rillet.learners.native.Core", lambda config: Core(config, memory[GUARD:-GUARD])):
        guarded = hasty(learner, case, slack, on_full=on_full)

    rows = case.generate()
    teach(guarded, *rows)
    teach(on_heap, *rows)

    assert (memory[:GUARD] == 0xA5).all()
    assert (memory[-GUARD:] == 0xA5).all()
    image = on_heap.state_bytes()
    assert memory[GUARD : GUARD + len(image)].tobytes() == image


@settings(max_examples=25)
@given(case=cases, slack=slacks, on_full=policies)
def test_the_peak_bounds_every_row(learner, case, slack, on_full):
    model = hasty(learner, case, slack, on_full=on_full)
    for x, y, weight in zip(*case.generate(), strict=True):
        teach_one(model, x, y, weight)
        usage = model.resource_usage()
        assert usage.initial_bytes <= usage.peak_bytes
        assert usage.used_bytes <= usage.peak_bytes <= usage.budget_bytes


@settings(max_examples=25)
@given(case=cases, new_slacks=st.lists(slacks | st.none(), min_size=1, max_size=4))
def test_a_new_budget_holds_at_once(learner, case, new_slacks):
    model = hasty(learner, case, 20_000)
    rows = case.generate()
    for slack in new_slacks:
        teach(model, *rows)
        budget = None if slack is None else runner_of(model).state.engine.least_budget() + slack
        model.set_budget(budget)
        model.enforce_budget()
        if learner is rillet.Braid:
            budget = budget or 8 * 2**20
        assert model.resource_usage().budget_bytes == budget
        assert len(model.state_bytes()) <= (budget or np.inf)
        learned = model.rows_learned
        teach_one(model, rows[0][0], model.classes[0] if model.classes else "first")
        assert model.rows_learned == learned + 1
        assert model.resource_usage().peak_bytes <= (budget or np.inf)


def test_the_default_options_run_in_8_kib(classifier):
    random = np.random.default_rng(1)
    y = random.integers(0, 4, 20_000)
    X = random.normal(y[:, None], 1.5, (len(y), 12))
    model = classifier(budget="8KiB")
    assert np.mean(model.test_then_train(X, y) == y) > 0.65
    assert model.rows_learned == len(y)
    assert model.resource_usage().peak_bytes <= 8192
