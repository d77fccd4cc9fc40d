import numpy as np
from awkward import Case, cases, hasty, slacks, teach
from hypothesis import given, settings
from hypothesis import strategies as st


@settings(max_examples=25)
@given(case=cases, slack=slacks, share=st.floats(0, 0.99))
def test_later_rows_and_its_own_label_do_not_move_a_prediction(learner, case, slack, share):
    rows, labels, _ = case.generate()
    other = Case(1 + case.seed, 200, case.numeric, case.nominal, classes=12, categories=900)
    other_rows, other_labels, _ = other.generate()
    row = int(share * len(rows))

    first = teach(hasty(learner, case, slack), rows, labels)
    second = teach(
        hasty(learner, case, slack),
        rows[: row + 1] + other_rows,
        [*labels[:row], "another", *other_labels],
    )
    assert first[: row + 1] == second[: row + 1]


def test_an_untrained_model_has_no_prediction(classifier):
    row = {"x0": 1.0, "c0": "a"}
    for model in (classifier(), classifier(schema=Case().schema)):
        assert model.predict_one(row) is None
        assert model.predict_proba_one(row) == {}
        assert model.predict_many([row]).tolist() == [None]
        assert model.predict_proba_many([row]).shape == (1, 0)


def test_random_labels_cannot_be_predicted(classifier):
    random = np.random.default_rng(3)
    X, y = random.normal(size=(10_000, 4)), random.integers(0, 2, 10_000)
    assert abs(np.mean(classifier().test_then_train(X, y) == y) - 0.5) < 0.02
