import json
import tracemalloc
from datetime import date

import numpy as np
import pytest
from evaluation.toys import Frequencies, Hoarder, Numbered, Scripted
from sklearn import metrics

import rillet
from rillet import evaluate
from rillet.limits import MAX_CLASSES
from rillet.tasks.classification.confusion import MOST_LABELS


def guesses(rows, classes):
    """Some are missing, and some name labels that no row has."""
    random = np.random.default_rng(classes)
    truth = (random.random(rows) ** 3 * classes).astype(int)
    wrong = random.integers(-1, classes + 2, rows)
    return truth, np.where(random.random(rows) < 0.6, truth, wrong)


def scored(truth, log_odds, batch_rows=777):
    """The result of a learner with these odds for class 1."""
    probability = 1 / (1 + np.exp(np.where(truth, -log_odds, log_odds)))
    return evaluate(Scripted(log_odds > 0, probability=probability), Numbered(truth, batch_rows))


def two_classes(rows, share):
    random = np.random.default_rng(1)
    truth = (random.random(rows) < share).astype(int)
    return truth, random.normal(size=rows) + 1.5 * truth


@pytest.mark.parametrize("classes", [2, 7, 1000])
def test_each_class_agrees_with_scikit_learn(classes):
    truth, predictions = guesses(5000, classes)
    predictions[predictions == 1] = 0
    result = evaluate(Scripted(predictions), Numbered(truth, batch_rows=777))
    labels = [each.label for each in result.per_class]
    expected = metrics.precision_recall_fscore_support(
        truth, predictions, labels=labels, zero_division=np.nan
    )
    found = [(each.precision, each.recall, each.f1, each.rows) for each in result.per_class]

    assert sorted(labels) == sorted(set(truth))
    assert list(expected[3]) == sorted(expected[3], reverse=True)
    np.testing.assert_allclose(np.array(found, float).T, expected)
    assert result.per_class[labels.index(1)].precision is None
    assert result.macro_f1 == pytest.approx(
        metrics.f1_score(truth, predictions, labels=labels, average="macro")
    )


@pytest.mark.parametrize("classes", [2, 7, MOST_LABELS - 2, 1000])
def test_the_confusion_matrix_agrees_with_scikit_learn(classes):
    truth, predictions = guesses(20_000, classes)
    found = evaluate(Scripted(predictions), Numbered(truth, batch_rows=777)).confusion
    others = -2
    labels = [*(others if label is None else label for label in found.labels), -1]
    lumped = (np.where(np.isin(each, labels), each, others) for each in (truth, predictions))
    expected = metrics.confusion_matrix(*lumped, labels=labels)

    assert len(found.labels) == min(classes + 2, MOST_LABELS + 1)
    assert found.counts == expected[:-1, :-1].tolist()
    assert found.no_prediction == expected[:-1, -1].tolist()


@pytest.mark.parametrize("share", [0.01, 0.4, 0.99])
@pytest.mark.parametrize(
    ("scale", "shift", "most_error"),
    [(1, 0, 0.005), (1, -8, 0.02), (1, 7, 0.02), (1, -14, 1), (1, 14, 1), (30, -20, 1)],
)
def test_the_areas_are_within_their_stated_error_of_scikit_learns(share, scale, shift, most_error):
    truth, evidence = two_classes(20_000, share)
    result = scored(truth, evidence * scale + shift)
    positive = int(share < 0.5)
    exact = truth == positive, evidence if positive else -evidence

    assert result.positive_class == positive
    assert abs(result.roc_auc - metrics.roc_auc_score(*exact)) <= result.auc_error["roc"]
    assert abs(result.pr_auc - metrics.average_precision_score(*exact)) <= result.auc_error["pr"]
    assert max(result.auc_error.values()) < most_error


def test_equal_probabilities_tie_as_in_scikit_learn():
    truth, evidence = two_classes(5000, 0.1)
    result = scored(truth, leaves := evidence.round())

    assert result.roc_auc == pytest.approx(metrics.roc_auc_score(truth, leaves))
    assert result.pr_auc == pytest.approx(metrics.average_precision_score(truth, leaves))


@pytest.mark.parametrize("shift", [-40, -17, -15, 0, 15, 17, 40])
def test_rounding_near_0_and_1_does_not_give_the_label_away(shift):
    truth, _ = two_classes(20_000, 0.3)
    noise = np.random.default_rng(2).normal(size=len(truth))

    assert scored(truth, noise + shift).roc_auc == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("unanswered", [1, 200, 900])
def test_the_areas_are_those_of_the_answered_rows(unanswered):
    random = np.random.default_rng(unanswered)
    truth, chance = (random.random(1000) < 0.2).astype(int), random.random(1000)
    chance = (chance + 0.3 * truth) / 1.3
    predictions = np.r_[[-1] * unanswered, chance[unanswered:] > 0.5]
    model = Scripted(predictions, probability=np.where(truth, chance, 1 - chance))
    result, answered = evaluate(model, Numbered(truth, 150)), slice(unanswered, None)
    exact = truth[answered], chance[answered]

    assert result.unanswered_rows == unanswered
    assert result.roc_auc == pytest.approx(metrics.roc_auc_score(*exact), abs=0.001)
    assert result.pr_auc == pytest.approx(metrics.average_precision_score(*exact), abs=0.003)
    assert result.log_loss == pytest.approx(metrics.log_loss(*exact), rel=1e-5)


@pytest.mark.parametrize("predictions", [[-1, -1, -1, -1], [-1, -1, 1, 1]])
def test_there_are_no_areas_without_an_answered_row_of_each_class(predictions):
    result = evaluate(Scripted(predictions), Numbered([0, 0, 1, 1]))

    assert (result.roc_auc, result.pr_auc) == (None, None)
    assert (result.log_loss is None) == (result.unanswered_rows == 4)


def test_a_native_learners_areas_are_those_of_its_probabilities():
    truth, evidence = two_classes(2000, 0.1)
    model, probabilities = rillet.NaiveBayes(), []
    rows = [({"x": x}, y) for x, y in zip(evidence.tolist(), truth.tolist(), strict=True)]
    for x, y in rows:
        given = model.predict_proba_one(x)
        probabilities.append(given.get(1, 0))
        model.learn_one(x, y)
    result = evaluate(rillet.NaiveBayes(), rows)
    exact = truth[1:], probabilities[1:]

    assert result.roc_auc == pytest.approx(metrics.roc_auc_score(*exact), abs=0.001)
    assert result.pr_auc == pytest.approx(metrics.average_precision_score(*exact), abs=0.002)


@pytest.mark.parametrize(
    ("model", "labels"),
    [
        (Frequencies(), [0, 0, 0]),
        (Frequencies(), [0, 1, 2]),
        (Hoarder(), [0, 1, 0]),
        (Scripted([0, 1, 2]), [0, 1, 0]),
    ],
)
def test_the_areas_need_two_classes_and_their_probabilities(model, labels):
    found = evaluate(model, Numbered(labels)).to_dict()

    assert {found[key] for key in ("roc_auc", "pr_auc", "positive_class", "auc_error")} == {None}


@pytest.mark.parametrize("classes", [2, 600])
def test_nothing_depends_on_where_batches_end(classes):
    truth, predictions = guesses(1500, classes)
    model = Scripted(predictions.clip(max=classes - 1), probability=np.linspace(0, 1, 1500))
    small, large = (evaluate(model, Numbered(truth, rows)).to_dict() for rows in (7, 1500))

    assert small | {"energy": None} == large | {"energy": None}
    assert (small["roc_auc"] is not None) == (classes == 2)


def test_labels_come_back_as_first_seen_and_json_can_hold_them():
    day = date(2026, 1, 2)
    labels = ["1.0", 1, True, day, day, np.int64(7)]
    result = evaluate(Frequencies(), [({"x": 0.0}, label) for label in labels])
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))

    assert [each.label for each in result.per_class] == result.confusion.labels == ["1.0", day, 7]
    assert [each["label"] for each in found["per_class"]] == ["1.0", "2026-01-02", 7]
    assert found["confusion"]["labels"] == ["1.0", "2026-01-02", 7]


@pytest.mark.parametrize(("classes", "most_bytes"), [(2, 2.5e6), (MAX_CLASSES, 9e6)])
def test_memory_is_modest_and_does_not_grow_with_rows(classes, most_bytes):
    def peak_memory(rows):
        truth, predictions = np.random.default_rng(1).integers(0, classes, (2, rows))
        model, stream = Scripted(predictions), Numbered(truth)
        tracemalloc.start()
        evaluate(model, stream)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    assert peak_memory(120_000) < min(1.1 * peak_memory(30_000), most_bytes)
