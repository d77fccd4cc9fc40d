"""Every copy of the core that this processor can run makes the bytes that plain C does."""

import pickle
import platform
from pathlib import Path

import pytest
from awkward import Case, cases, hasty, slacks
from hypothesis import given, settings

import rillet
from rillet._native import core


def with_each_kernel(work):
    try:
        return [(core.use_kernels(name), work())[1] for name in core.KERNELS]
    finally:
        core.use_kernels(core.KERNELS[-1])


def assert_all_agree(make_model, case):
    rows, labels, weights = case.generate()

    def outcome():
        model = make_model()
        predictions = model.test_then_train(rows, labels, weights).tolist()
        return predictions, model.predict_proba_many(rows[:50]).tobytes(), model.state_bytes()

    portable, *others = with_each_kernel(outcome)
    assert all(other == portable for other in others)


def test_avx2_is_used_where_the_processor_has_it():
    facts = Path("/proc/cpuinfo")
    if platform.machine() != "x86_64" or not facts.exists():
        pytest.skip("needs Linux on x86-64")
    has_avx2 = {"avx2", "bmi1", "bmi2"} <= set(facts.read_text().split())
    assert ("portable", "baseline", *["avx2"] * has_avx2) == core.KERNELS


@settings(max_examples=10)
@given(case=cases, slack=slacks)
def test_awkward_streams(learner, case, slack):
    assert_all_agree(lambda: hasty(learner, case, slack), case)


@pytest.mark.parametrize(("numeric", "nominal"), [(4, 0), (8, 1), (11, 9), (21, 0), (1, 13)])
def test_whole_and_half_vectors(learner, numeric, nominal):
    case = Case(rows=400, numeric=numeric, nominal=nominal, classes=5, categories=2, junk=0.02)
    assert_all_agree(lambda: hasty(learner, case, 60_000), case)


@pytest.mark.parametrize("budget", ["3KiB", "12KiB", "300KiB"])
@pytest.mark.parametrize("classes", [2, 7, 16, 17])
def test_every_part_of_braid(budget, classes):
    case = Case(rows=2000, numeric=6, nominal=3, classes=classes, categories=9, junk=0.02)
    assert_all_agree(lambda: rillet.Braid(budget=budget, schema=case.schema), case)


def test_braid_with_more_features_than_steps():
    case = Case(rows=150, numeric=1101, nominal=150)
    assert_all_agree(lambda: rillet.Braid(budget="1MiB", schema=case.schema), case)


def test_a_model_may_move_between_kernels(learner):
    case = Case(rows=300, numeric=6)
    rows, labels, _ = case.generate()
    whole, saved = hasty(learner, case, 9000), [pickle.dumps(hasty(learner, case, 9000))]

    def go_on():
        model = pickle.loads(saved[-1])
        for each in (model, whole):
            each.learn_many(rows, labels)
        saved.append(pickle.dumps(model))
        return model.state_bytes() == whole.state_bytes()

    assert all(with_each_kernel(go_on))
