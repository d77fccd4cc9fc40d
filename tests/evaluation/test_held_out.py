"""Scores on rows that are never learned, against scikit-learn on a model's plain predictions."""

import io
import signal
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from evaluation.toys import Hoarder
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import rillet as library
from rillet.evaluation.held_out import HeldOutTest
from rillet.streams import holdout, spool

SCORES = ("accuracy", "balanced_accuracy", "kappa", "log_loss", "macro_f1", "roc_auc", "confusion")


def people(count=10, rows=80, seed=1):
    random = np.random.default_rng(seed)
    who, is_ill = np.arange(count).repeat(rows), random.random(count * rows) < 0.3
    heat = random.normal(random.normal(size=count)[who] + 2 * is_ill).round(3)
    columns = {"who": [f"p{seed}-{n}" for n in who], "heat": heat}
    site = random.choice(["north", "south"], len(who))
    return pd.DataFrame(columns | {"site": site, "y": np.where(is_ill, "ill", "well")})


@pytest.fixture
def files(rillet):
    people().to_csv("known.csv", index=False)
    people(4, seed=2).to_csv("new.csv", index=False)


def scores(run):
    return {key: run[key] for key in SCORES}


def piping(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))


@pytest.mark.parametrize("kind", [library.Braid, library.AdaptiveRandomForest])
def test_the_test_has_the_scores_of_the_final_models_predictions(kind):
    known, new = people().drop(columns="who"), people(4, seed=2).drop(columns="who")
    model, twin = kind(budget="16KiB"), kind(budget="16KiB")
    result, alone = library.evaluate(model, known, test=new), library.evaluate(twin, known)
    X = new.drop(columns="y")
    guesses, ill = twin.predict_many(X), twin.predict_proba_many(X)[:, twin.classes.index("ill")]
    labels = result.test.confusion.labels

    assert model.state_bytes() == twin.state_bytes()
    assert (result.accuracy, result.rows, alone.test) == (alone.accuracy, 800, None)
    assert (result.test.rows, result.test.accuracy) == (320, np.mean(guesses == new.y))
    assert result.test.macro_f1 == pytest.approx(metrics.f1_score(new.y, guesses, average="macro"))
    assert result.test.log_loss == pytest.approx(metrics.log_loss(new.y == "ill", ill), rel=1e-4)
    assert result.test.roc_auc == pytest.approx(
        metrics.roc_auc_score(new.y == "ill", ill), abs=0.01
    )
    assert result.test.confusion.counts == (
        metrics.confusion_matrix(new.y, guesses, labels=labels).tolist()
    )


@pytest.mark.parametrize("form", ["pair", "array", "rows", "iterator", "stream", "reordered"])
def test_the_test_may_come_in_any_form(form):
    known, new = (
        each[["heat", "y"]].assign(z=1.0)[["heat", "z", "y"]] for each in (people(), people(seed=2))
    )
    pairs = list(zip(new[["heat", "z"]].to_dict("records"), new.y, strict=True))
    test = {
        "pair": (new[["heat", "z"]], new.y.tolist()),
        "array": (new[["heat", "z"]].to_numpy(), new.y.to_numpy()),
        "rows": new.to_dict("records"),
        "iterator": iter(pairs),
        "stream": library.open_stream(pairs),
        "reordered": new[["y", "z", "heat"]].rename(columns=str.upper),
    }[form]
    found, plain = (
        library.evaluate(library.NaiveBayes(), known, test=each) for each in (test, new)
    )

    assert scores(found.test.to_dict()) == scores(plain.test.to_dict())


def test_a_python_learner_learns_no_held_out_row_and_never_sees_the_column():
    model, table = Hoarder(), people()
    result = library.evaluate(model, table, holdout_by="who")
    held = table.who.isin(result.test.stream.held_out_values)
    last_label = table.y[~held].iloc[-1]

    assert len(result.test.stream.held_out_values) == 2
    assert [x for x, _ in model.rows] == table[~held][["heat", "site"]].to_dict("records")
    assert result.test.accuracy == np.mean(table.y[held] == last_label)
    assert (result.rows, result.test.rows, result.stream.unlabelled_rows) == (640, 160, 0)


@settings(max_examples=30)
@given(st.integers(2, 60), st.integers(0, 1000))
def test_a_fifth_of_the_values_are_held_out_in_any_order_of_the_rows(count, seed):
    table = people(count, rows=6)

    def values(rows):
        found = library.evaluate(library.NaiveBayes(), rows, holdout_by="who", seed=seed)
        assert found.test.rows == 6 * len(found.test.stream.held_out_values)
        return set(found.test.stream.held_out_values)

    assert len(values(table)) == max(round(count / 5), 1)
    assert values(table) == values(table.sample(frac=1, random_state=seed))


def test_each_value_is_held_out_by_some_seed_and_no_class_loses_all_its_recordings():
    rows = [({"take": n, "x": n}, f"class {n // 2}") for n in range(20)]
    results = [
        library.evaluate(library.NaiveBayes(), rows, holdout_by="take", seed=seed)
        for seed in range(40)
    ]

    assert {n for each in results for n in each.test.stream.held_out_values} == set(range(20))
    assert {each.stream.classes for each in results} == {10}


def test_of_very_many_values_about_a_fifth_are_held_out_whole(monkeypatch):
    monkeypatch.setattr(holdout, "_MOST_LISTED", 100)
    rows, model = (({"id": n % 2000, "n": n % 2000}, n % 2) for n in range(4000)), Hoarder()
    result = library.evaluate(model, rows, holdout_by="id")
    learned = [x["n"] for x, _ in model.rows]

    assert result.test.stream.held_out_values is None
    assert 700 < result.test.rows == 4000 - result.rows < 900
    assert learned[: len(learned) // 2] == learned[len(learned) // 2 :]


def test_a_name_in_two_letter_cases_is_held_out_whole():
    typed = people()
    typed.loc[1::2, "who"] = typed.who.str.upper()
    plain, found = (library.evaluate(Hoarder(), e, holdout_by="who") for e in (people(), typed))

    assert found.test.to_dict() == plain.test.to_dict()


def test_a_row_without_a_value_is_learned_with_a_warning():
    table = people()
    table.loc[:9, "who"] = None
    with pytest.warns(library.RilletWarning, match="'who' is empty in 10 rows"):
        result = library.evaluate(library.NaiveBayes(), table, holdout_by="who")
    held = table.who.isin(result.test.stream.held_out_values)

    assert (result.rows, result.test.rows) == ((~held).sum(), held.sum())


def test_the_column_may_be_named_when_the_stream_is_opened_or_later():
    def held_out(stream, **options):
        return library.evaluate(library.NaiveBayes(), stream, **options).test.to_dict()

    assert (
        held_out(people(), holdout_by="who")
        == held_out(library.open_stream(people(), holdout_by="who"))
        == held_out(library.open_stream(people()), holdout_by="who")
    )
    with pytest.raises(library.OptionError, match="to open_stream"):
        held_out(library.open_stream(people(), ignore=["who"]), holdout_by="who")


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("learner", ["braid", "mlp-warm", "river:GaussianNB"])
def test_the_commands_agree_with_each_other(rillet, learner):
    pytest.importorskip({"braid": "rillet", "mlp-warm": "torch"}.get(learner, "river"))
    is_own = ":" not in learner
    options = "--learner", learner, "--ignore", "who", *("--save", "m") * is_own, "--json"
    found = rillet("evaluate", "known.csv", "--test", "new.csv", *options).json
    test = found["runs"][0]["test"]

    assert (found["test_stream"]["rows"], found["test_stream"]["is_learned"]) == (320, False)
    assert set(test) <= set(found["runs"][0])
    assert test["accuracy"] > 0.6
    if is_own:
        before = Path("m").read_bytes()
        alone = rillet("evaluate", "new.csv", "--model", "m", "--json")
        answers = pd.read_csv(io.StringIO(rillet("predict", "new.csv", "--model", "m").out))
        in_python = library.evaluate(library.load("m"), "new.csv", learn=False)

        assert (alone.err, Path("m").read_bytes()) == ("", before)
        assert scores(alone.json["runs"][0]) == scores(test) == scores(in_python.to_dict())
        assert test["accuracy"] == np.mean(answers.iloc[:, 0] == people(4, seed=2).y)


def test_any_learner_may_be_scored_without_learning():
    model = Hoarder()
    model.learn_one({}, "ill")
    result = library.evaluate(model, people(), learn=False)

    assert (len(model.rows), result.retained_accuracy) == (1, None)
    assert result.accuracy == np.mean(people().y == "ill")


@pytest.mark.usefixtures("files")
def test_a_test_file_is_read_as_the_first_was_whatever_it_lacks(rillet):
    table = people().assign(w=2)
    table[["y", "who", "heat", "site", "w"]].to_csv("known.csv", index=False)
    new = people(4, seed=2)
    new.loc[0, "y"] = None
    new.to_csv("plain.csv", index=False)
    other = new[["site", "heat", "y"]].assign(w=None).rename(columns=str.title)
    other.to_csv("other.csv", index=False, sep=";", decimal=",")
    options = "--target", "y", "--ignore", "who", "--weight", "w", "--json"
    plain, found = (
        rillet("evaluate", "known.csv", "--test", name, *options)
        for name in ("plain.csv", "other.csv")
    )

    assert found.json["runs"][0]["test"] == plain.json["runs"][0]["test"]
    assert found.err == "Warning: Skipped 1 row of other.csv without a label.\n"


@pytest.mark.usefixtures("files")
def test_a_pipe_gives_what_a_file_does_and_its_model_knows_the_rows(rillet, monkeypatch):
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 100)
    options = "--holdout-by", "who", "--save", "m", "--json"
    from_file = rillet("evaluate", "known.csv", *options).json
    piping(monkeypatch, "known.csv")
    from_pipe = rillet("evaluate", "-", *options)

    assert from_pipe.json["runs"][0]["test"] == from_file["runs"][0]["test"]
    assert "has not learned the held-out rows" in from_pipe.err
    assert (library.load("m").rows_learned, library.load("m").rows_read) == (640, 800)
    assert "has read 800 rows of known.csv" in rillet("evaluate", "known.csv", "--model", "m").err
    again = rillet("evaluate", "known.csv", "--model", "m", "--holdout-by", "who", "--json").json
    assert again["runs"][0]["test"] == from_file["runs"][0]["test"]


@pytest.mark.usefixtures("files")
def test_the_table_and_the_report_show_both_scores_and_both_confusions(rillet):
    people().replace({"y": {"ill": "<b>\x1b[2J[red]"}}).to_csv("known.csv", index=False)
    arguments = "evaluate", "known.csv", "--holdout-by", "who", "--report", "r.html"
    run, shown = rillet(*arguments, "--json").json["runs"][0], rillet(*arguments).out
    page = Path("r.html").read_text(encoding="utf-8")
    (line, *_) = (each for each in shown.splitlines() if each.startswith("braid"))

    assert line.split()[3:5] == [f"{each['accuracy']:.2%}" for each in (run, run["test"])]
    for output in (shown, page):
        assert f"{run['test']['log_loss']:.3f}" in output
        assert "whose who is p1-" in output
        assert "\x1b" not in output
        assert all(str(count) in output for count in run["test"]["confusion"]["counts"][0])
    assert (page.count("Confusion matrix"), "<b>" in page, "[red]" in shown) == (2, False, True)


@pytest.mark.usefixtures("files")
def test_a_class_that_was_never_taught_is_named(rillet):
    people(1).replace({"y": {"ill": "ILL"}}).to_csv("new.csv", index=False)
    tested = rillet("evaluate", "known.csv", "--test", "new.csv", "--save", "m")

    assert "No model was taught the class ILL" in tested.err
    assert "No model was taught the class ILL" in rillet("evaluate", "new.csv", "--model", "m").err


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        ("known.csv --test ./known.csv", "is the stream itself"),
        ("new.csv --model m --test known.csv", "m has read 800 rows of known.csv"),
        ("known.csv --model m --holdout-by who", "without this --holdout-by and --seed"),
        ("known.csv --holdout-by y", "The label is 'site', since --holdout-by takes 'y'"),
    ],
)
def test_a_score_that_may_not_be_what_was_meant_gets_a_warning(rillet, arguments, warning):
    rillet("evaluate", "known.csv", "--ignore", "who", "--learner", "ht", "--save", "m")
    with warnings.catch_warnings(action="default"):
        assert warning in rillet("evaluate", *arguments.split()).err


def test_a_bad_row_in_the_test_is_found_before_anything_is_learned():
    model, new = Hoarder(), people(20).astype({"heat": object})
    new.loc[1500, "heat"] = "oops"
    with pytest.raises(library.StreamError, match="row 1501, column 'heat'"):
        library.evaluate(model, people(), test=new)

    assert model.rows == []


def test_python_warns_of_foreign_labels_and_never_shrinks_a_model_that_it_only_scores():
    model = library.Braid()
    with pytest.warns(library.RilletWarning, match="taught none of the classes"):
        library.evaluate(model, people(), test=people().assign(y="ILL"))
    with pytest.raises(library.OptionError, match="as it is"):
        library.evaluate(model, people(), learn=False, budget="8KiB")


def test_a_class_keeps_its_only_recording():
    rows = [({"take": n, "x": n}, min(n, 6)) for n in range(10)]
    for seed in range(10):
        found = library.evaluate(library.NaiveBayes(), rows, holdout_by="take", seed=seed)
        assert found.stream.classes == 7


@pytest.mark.usefixtures("files")
def test_a_run_that_does_not_fit_has_no_test(rillet):
    arguments = "evaluate", "known.csv", "--test", "new.csv", "--budget", 64, "--budget", "4KiB"
    unfit, fit = rillet(*arguments, "--json").json["runs"]

    assert (unfit["test"], fit["test"]["rows"]) == (None, 320)
    assert rillet(*arguments, "--report", "r.html").status == 0


@pytest.mark.usefixtures("files", "ctrl_c_is_heard")
def test_ctrl_c_in_the_test_gives_its_rows_so_far_and_the_whole_model(rillet, monkeypatch):
    take = HeldOutTest.take

    def take_then_press(test, *step):
        take(test, *step)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(HeldOutTest, "take", take_then_press)
    stopped = rillet("evaluate", "known.csv", "--test", "new.csv", "--save", "m", "--json")

    assert (stopped.status, stopped.json["complete"]) == (130, False)
    assert (stopped.json["runs"][0]["test"]["rows"], library.load("m").rows_learned) == (1, 800)


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("known.csv --test new.csv --holdout-by who", "both choose the held-out rows"),
        ("- --test -", "cannot both be standard input"),
        ("known.csv --test empty.csv", "empty.csv: column 'y' has no label in 800 rows"),
        ("known.csv --test none.csv", "none.csv: there is no such file"),
        ("known.csv --test unlabelled.csv", "unlabelled.csv has no column for 'y'"),
        ("known.csv --test foreign.csv", "foreign.csv: none of its columns"),
        ("known.csv --test new.csv --save new.csv --force", "would overwrite the input"),
        ("known.csv --holdout-by whom", "which --holdout-by names. Did you mean 'who'?"),
        ("known.csv --holdout-by who --max-rows 50", "'who' of known.csv has 1."),
        ("known.csv --holdout-by y --target y", "Give it one role"),
        ("--model m", "--model needs rows"),
        ("new.csv --model none", "none: it cannot be read"),
        ("unlabelled.csv --model m", "use rillet predict"),
        ("new.csv --model m --report m --force", "would overwrite the input"),
        ("new.csv --model m --holdout-by site", "--holdout-by site conflicts with m"),
        *(
            (f"new.csv --model m {option}", f"{option.split()[0]} is for learning")
            for option in ("--learner ht", "--budget 8K", "--delay 3", "--save n", "--set a=1")
        ),
    ],
)
def test_bad_input_gets_one_message(rillet, arguments, message):
    rillet("evaluate", "known.csv", "--learner", "naive-bayes", "--save", "m")
    people().drop(columns="y").to_csv("unlabelled.csv", index=False)
    people().assign(y=None).to_csv("empty.csv", index=False)
    Path("foreign.csv").write_text("a,b,y\n1,2,ill\n")
    refused = rillet("evaluate", *arguments.split())

    assert (refused.status, refused.out, refused.err.count("\n")) == (2, "", 1)
    assert message in refused.err
