"""Full does not mean finished, and failure is visible."""

import numpy as np
import pytest
from awkward import Case, cases, hasty, minimum_bytes, policies, slacks, target_for, teach_one
from hypothesis import given, settings

import rillet
from rillet.learners.registry import LEARNERS

GROWING = Case(rows=3000, nominal=2, categories=900)

# Braid sizes itself from its budget, as the regressor and the detector do, so it never runs full.
GROWERS = {name: each for name, each in LEARNERS.items() if each is not rillet.Braid}
growers = pytest.mark.parametrize("learner", GROWERS.values(), ids=GROWERS)


@growers
@settings(max_examples=30)
@given(case=cases, slack=slacks, on_full=policies)
def test_it_is_the_unbounded_model_until_it_runs_full(learner, case, slack, on_full):
    bounded = hasty(learner, case, slack, on_full=on_full)
    unbounded = hasty(learner, case, None, **bounded.options)
    for x, y, weight in zip(*case.generate(), strict=True):
        assert bounded.predict_proba_one(x) == unbounded.predict_proba_one(x)
        bounded.learn_one(x, y, weight)
        unbounded.learn_one(x, y, weight)
        if bounded.exhausted_at_row:
            break


def test_a_full_model_goes_on_learning(classifier):
    random = np.random.default_rng(2)
    model = classifier(budget="6KiB")
    for flipped, count in ((False, 8_000), (True, 40_000)):
        x = random.normal(size=count)
        rows = [{"x": value, "id": f"n{i}"} for i, value in enumerate(x.tolist())]
        y = ((x > 0) != flipped).astype(int)
        hits = model.test_then_train(rows, y) == y
        assert classifier is rillet.Braid or model.exhausted_at_row <= 8_000
        assert hits[-2000:].mean() > 0.9
    assert model.rows_learned == 48_000
    assert not model.frozen


def test_a_full_detector_goes_on_learning():
    random = np.random.default_rng(2)
    model = rillet.AnomalyDetector(budget="2KiB")
    for sign in (1, -1):
        x = random.normal(size=20_000)
        model.learn_many(np.column_stack([x, sign * x + random.normal(0, 0.1, len(x))]))
        assert model.predict_many([[1, sign], [1, -sign]]).tolist() == [False, True]


@growers
def test_running_full_is_recorded(learner):
    model = hasty(learner, GROWING, 2000)
    assert (model.budget_events, model.exhausted_at_row) == ([], None)
    for x, y, _ in zip(*GROWING.generate(), strict=True):
        model.learn_one(x, y)
        if model.budget_events:
            break
    first = model.budget_events[0]
    assert first.row == model.exhausted_at_row == model.rows_learned
    assert first.kind in ("shed", "denied")
    assert first.bytes_wanted > 0


@growers
def test_a_frozen_model_predicts_and_never_changes(learner):
    model = hasty(learner, GROWING, 2000, on_full="freeze")
    rows, labels, _ = GROWING.generate()
    model.learn_many(rows, labels)
    assert model.frozen
    assert [event.kind for event in model.budget_events] == ["freeze"]

    model.set_budget("1MiB")
    image, classes = model.state_bytes(), model.classes
    model.learn_one(rows[0], "new")
    assert set(model.test_then_train(rows, labels)) <= set(classes)
    assert (model.state_bytes(), model.classes) == (image, classes)


@settings(max_examples=15)
@given(case=cases)
def test_the_named_minimum_is_exact(learner, case):
    least = minimum_bytes(learner, schema=case.schema)
    with pytest.raises(rillet.BudgetError, match=f"minimum of {least} bytes"):
        learner(budget=least - 1, schema=case.schema)
    model = learner(budget=least, schema=case.schema)
    image = model.state_bytes()
    with pytest.raises(rillet.BudgetError) as refused:
        model.set_budget(least - 1)
    assert refused.value.required_bytes == least
    assert (model.state_bytes(), model.resource_usage().budget_bytes) == (image, least)


def test_without_a_schema_the_first_row_is_refused(learner):
    model = learner(budget=10)
    with pytest.raises(rillet.BudgetError) as refused:
        teach_one(model, {"x": 1}, "a")
    model.set_budget(refused.value.required_bytes)
    teach_one(model, {"x": 1}, "a")
    assert model.rows_learned == 1
    assert model.predict_one({"x": 1}) == (model.task != "anomaly" and target_for(model, "a"))


def test_a_class_that_cannot_fit_is_counted(classifier):
    model = hasty(classifier, Case(nominal=0), 0)
    row = {"x0": 1.0}
    for label in "abcab":
        model.learn_one(row, label)
    assert (model.classes, model.rows_learned, model.rows_refused) == (["a", "b"], 4, 1)
    assert "class_refused" in [event.kind for event in model.budget_events]
    model.set_budget("8KiB")
    model.learn_one(row, "c")
    assert model.classes == ["a", "b", "c"]
