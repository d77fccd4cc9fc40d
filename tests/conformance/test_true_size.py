import numpy as np
from awkward import cases, hasty, opinions, policies, slacks, teach
from hypothesis import given, settings
from hypothesis import strategies as st


@settings(max_examples=40)
@given(case=cases, slack=slacks | st.none(), on_full=policies)
def test_the_used_size_is_a_budget_that_changes_no_prediction(learner, case, slack, on_full):
    model = hasty(learner, case, slack, on_full=on_full)
    assert len(model.state_bytes()) == model.resource_usage().initial_bytes
    rows, labels, weights = case.generate()
    teach(model, rows, labels, weights)
    used = model.resource_usage().used_bytes
    assert len(model.state_bytes()) == used

    before = opinions(model, rows)
    model.set_budget(used)
    assert np.array_equal(opinions(model, rows), before)
    assert model.resource_usage().used_bytes <= used


def test_endless_ids_stop_costing_names(classifier):
    model = classifier(budget="16KiB")
    sizes = []
    for start in range(0, 6000, 2000):
        rows = [{"id": f"user-{i:06}", "x": i % 2} for i in range(start, start + 2000)]
        model.learn_many(rows, [row["x"] for row in rows])
        sizes.append(model.resource_usage().metadata_bytes)
    assert sizes == [512 * len("user-000000") + len("id" + "x" + "0" + "1")] * 3
    assert [model.predict_one({"id": "new", "x": x}) for x in (0, 1)] == [0, 1]
