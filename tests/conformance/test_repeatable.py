from itertools import pairwise

import numpy as np
import pandas as pd
from awkward import (
    answer_one,
    cases,
    hasty,
    opinions,
    policies,
    slacks,
    teach,
    teach_one,
    two_blobs,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import rillet


@settings(max_examples=40)
@given(
    case=cases,
    slack=slacks | st.none(),
    on_full=policies,
    cuts=st.lists(st.integers(1, 699), max_size=5),
)
def test_batches_of_any_size_equal_single_rows(learner, case, slack, on_full, cuts):
    rows, labels, weights = case.generate()
    single, batched = (hasty(learner, case, slack, on_full=on_full) for _ in range(2))
    expected = []
    for x, y, weight in zip(rows, labels, weights, strict=True):
        expected.append(answer_one(single, x))
        teach_one(single, x, y, weight)

    predicted = []
    for start, stop in pairwise(sorted({0, len(rows), *(cut % len(rows) for cut in cuts)})):
        part = slice(start, stop)
        predicted += teach(batched, rows[part], labels[part], weights[part])

    assert predicted == expected
    assert batched.state_bytes() == single.state_bytes()
    assert (batched.classes, batched.rows_refused) == (single.classes, single.rows_refused)
    assert batched.resource_usage() == single.resource_usage()


@settings(max_examples=20)
@given(case=cases, slack=slacks)
def test_predicting_and_weight_zero_change_nothing(learner, case, slack):
    model = hasty(learner, case, slack)
    rows, labels, weights = case.generate()
    teach(model, rows, labels, weights)
    before = model.state_bytes(), model.resource_usage(), model.classes

    strangers = [{name: 1e9 if name[0] == "x" else "unseen" for name in rows[0]}, *rows[:50]]
    model.predict_many(strangers)
    opinions(model, strangers)
    for question in (
        "predict_proba_one",
        "score_one",
        "explain_one",
        "novelty_one",
        "predict_interval_one",
    ):
        getattr(model, question, model.predict_one)(strangers[0])
    teach_one(model, strangers[0], "unseen", weight=0)
    teach(model, strangers, ["unseen"] * len(strangers), [0] * len(strangers))

    assert (model.state_bytes(), model.resource_usage(), model.classes) == before


def test_the_form_of_the_rows_does_not_matter(learner):
    X, y = two_blobs(1500)
    X = X.astype(np.float32)
    frame = pd.DataFrame(X, columns=["x0", "x1", "x2"])
    forms = [X, X.astype(float), np.asfortranarray(X), X.tolist(), frame, frame.to_dict("records")]
    images = set()
    for form in forms:
        model = learner(budget="8KiB")
        teach(model, form, y)
        images.add(model.state_bytes())
    model = learner(budget="8KiB")
    rillet.evaluate(model, (X, y))
    assert images == {model.state_bytes()}

    renamed = learner(budget="8KiB")
    teach(renamed, frame.add_prefix("other "), y)
    differing = np.frombuffer(renamed.state_bytes(), "u4") != np.frombuffer(images.pop(), "u4")
    assert list(np.flatnonzero(differing) * 4) == [68]  # The schema's fingerprint.
