import re

import numpy as np
import pytest
from sklearn import metrics
from sklearn.model_selection import KFold

from rillet.learners.registry import LEARNERS
from rillet.recommendation import candidates, stages
from rillet.tasks.classification import METRICS

QUICK = "--budget", "4KiB", "--learner", "ht", "--learner", "naive-bayes"
ROWS = 3000

# Of the true labels, the predictions, and the probabilities of class 1.
REFERENCES = {
    "accuracy": lambda y, guess, p: metrics.accuracy_score(y, guess),
    "balanced_accuracy": lambda y, guess, p: metrics.balanced_accuracy_score(y, guess),
    "kappa": lambda y, guess, p: metrics.cohen_kappa_score(y, guess),
    "log_loss": lambda y, guess, p: metrics.log_loss(y, p),
    "macro_f1": lambda y, guess, p: metrics.f1_score(y, guess, average="macro"),
    "roc_auc": lambda y, guess, p: metrics.roc_auc_score(y, p),
    "pr_auc": lambda y, guess, p: metrics.average_precision_score(y, p),
}


def faults(y, gap=1.5):
    return np.random.default_rng(1).normal(size=(len(y), 2)).round(3) + gap * y[:, None]


def one_in(count, rows=ROWS):
    return (np.random.default_rng(2).random(rows) < 1 / count).astype(int)


def written(y, gap=1.5):
    np.savetxt("s.csv", np.c_[faults(y, gap), y], "%.3f,%.3f,%d", header="a,b,y", comments="")
    return "s.csv"


@pytest.mark.parametrize("name", METRICS)
def test_every_stage_follows_the_metric(rillet, name):
    found = rillet("recommend", written(one_in(12)), *QUICK, "--metric", name, "--json").json
    sign = -1 if name == "log_loss" else 1
    final = [each for each in found["race"]["placings"] if each["round"] == 2]
    merits = {point["budget_bytes"]: sign * point["score"] for point in found["curve"]["points"]}
    winner = found["winner"]

    assert found["metric"] == name
    assert all(leader["score"] == leader[name] for leader in found["leaders"])
    assert sign * final[0]["score"] == max(sign * each["score"] for each in final)
    assert (final[0]["learner"], final[0]["settings"]) == (winner["learner"], winner["settings"])
    assert (final[0]["score"] == final[0]["accuracy"]) == (name == "accuracy")
    assert sign * merits[4096] == winner["ranked_score"]
    assert winner["ranked_score"] == pytest.approx((winner[name] + winner["test"][name]) / 2)
    assert found["smallest_budget_bytes"] == min(
        size for size, merit in merits.items() if merit >= max(merits.values()) - 0.01
    )


@pytest.mark.parametrize("name", REFERENCES)
def test_the_winner_and_the_majority_score_as_in_scikit_learn(rillet, name):
    y = one_in(12)
    found = rillet("recommend", written(y), *QUICK, "--metric", name, "--json").json
    winner, X, answers = found["winner"], faults(y), []
    for learned, held in KFold(5).split(X):
        model = LEARNERS[winner["learner"]](budget=4096, **winner["settings"])
        model.learn_many(X[learned], y[learned])
        chances = model.predict_proba_many(X[held])[:, model.classes.index(1)]
        answers += zip(model.predict_many(X[held]).tolist(), chances, strict=True)
    score = REFERENCES[name]

    assert winner["test"]["score"] == pytest.approx(
        score(y, *zip(*answers, strict=True)), abs=0.002
    )
    assert found["baselines"]["majority"] == pytest.approx(score(y, 0 * y, 0 * y + y.mean()))


def test_the_default_learner_yields_only_to_a_clear_lead_in_the_metric(rillet, monkeypatch):
    monkeypatch.setattr(candidates, "DEFAULT_LEARNER", "ht")
    blind = "--set", "leaf_prediction=majority", "--set", "grace_period=100000"
    arguments = "recommend", written(one_in(25), gap=0.8), *QUICK, *blind
    by_accuracy = rillet(*arguments).out

    assert "the best is ht" in by_accuracy
    assert "--metric pr_auc" in by_accuracy
    assert "use naive-bayes: ROC AUC 0." in rillet(*arguments, "--metric", "ROC-AUC").out


@pytest.mark.parametrize("name", ["balanced_accuracy", "log_loss", "pr_auc"])
def test_the_text_and_the_report_show_the_metric(rillet, tmp_path, monkeypatch, name):
    arguments = "recommend", written(one_in(12)), *QUICK, "--metric", name
    score = rillet(*arguments, "--json").json["winner"]["score"]
    figure = f"{score:.2%}" if name == "balanced_accuracy" else f"{score:.3f}"
    monkeypatch.setenv("COLUMNS", "40")
    shown = rillet(*arguments, "--report", "r.html").out
    page = (tmp_path / "r.html").read_text(encoding="utf-8")

    for output in (shown, page):
        assert f"{METRICS[name].words} {figure} if a true label" in output
        assert re.search(f"{METRICS[name].words} while .* by budget", output, re.IGNORECASE)
        assert ("lower is better" in output) == (name == "log_loss")
    assert re.search(rf"^(ht|naive-bayes)\S* .*{figure} ", shown, re.MULTILINE)
    assert "Confusion matrix" in page


def test_the_positive_class_stays_where_the_other_is_rarer(rillet):
    np.savetxt(
        "t.csv", np.c_[faults(y := 1 - one_in(20)), y], "%g,%g,%d", header="a,b,y", comments=""
    )
    arguments = written(one_in(5)), "--test", "t.csv", *QUICK, "--metric", "pr_auc", "--json"
    winner = rillet("recommend", *arguments).json["winner"]

    assert winner["test"]["positive_class"] == winner["test"]["per_class"][0]["label"]
    assert winner["positive_class"] == winner["test"]["positive_class"]


@pytest.mark.parametrize("name", METRICS)
def test_rows_that_are_sorted_by_class_have_every_score(rillet, name):
    path = written(np.sort(one_in(12)))
    found = rillet("recommend", path, *QUICK, "--metric", name, "--json").json

    assert None not in (found["winner"]["score"], found["winner"]["test"]["score"], found["curve"])


@pytest.mark.parametrize(
    ("y", "name", "message"),
    [
        (one_in(12), "f2", "Use one of: accuracy, balanced_accuracy"),
        (np.zeros(ROWS), "roc_auc", "exactly two classes, but the rows read from s.csv have 1."),
        (np.arange(ROWS) % 3, "pr_auc", "have 3."),
        (np.r_[one_in(12), 2], "roc_auc", "have 3."),
        (np.arange(ROWS) > 0, "pr_auc", "needs both classes among the answered rows"),
        (np.zeros(ROWS), "kappa", "needs more than one class among the held-out rows"),
    ],
)
def test_a_metric_that_cannot_apply_gets_one_message(rillet, monkeypatch, y, name, message):
    monkeypatch.setattr(stages, "_MOST_SAMPLE_ROWS", 2000)
    refused = rillet("recommend", written(y), *QUICK, "--metric", name)

    assert (refused.status, refused.out, refused.err.count("\n")) == (2, "", 1)
    assert message in refused.err
