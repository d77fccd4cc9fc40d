"""The label is the column, and the classes are the ones, that the user means."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from feeds import HEADER, readings, table, text, write

import rillet as library
from rillet import RilletWarning, Schema, load, open_stream

pytestmark = pytest.mark.filterwarnings("always::rillet.RilletWarning")


def test_keeping_the_last_column_leaves_it_the_label(rillet, rain):
    done = rillet("learn", rain, "--model", "m", "--keep", "sky")
    assert (load("m").schema.target, list(table(done.out)[0])) == ("sky", ["sky", "prediction"])
    assert "The label is 'sky'" in done.err
    assert rillet("learn", rain, "--model", "m", "--keep", "sky").status == 0


@pytest.mark.parametrize("source", ["file", "pipe"])
def test_a_kept_last_column_of_ids_is_no_label(rillet, piped, source):
    lines = [f"{HEADER},id", *(f"{row},r{n // 2}" for n, row in enumerate(readings(50)))]
    if source == "file":
        rillet("learn", write("d", *lines), "--model", "m", "--keep", "id")
    else:
        piped(map(text, lines), "--model", "m", "--keep", "id")
    assert (load("m").schema.target, sorted(load("m").classes)) == ("y", ["fault", "ok"])


@pytest.mark.parametrize(
    ("options", "rows", "words"),
    [
        ("--target lable", 5, "Did you mean 'label'?"),
        ("--target lable", 3000, "Did you mean 'label'?"),
        ("--target y", 3000, "Its keys are speed, label"),
        ("--target label --ignore sped", 50, "Did you mean 'speed'?"),
    ],
)
def test_a_key_that_a_pipe_never_has_is_a_slip(piped, options, rows, words):
    lines = [json.dumps({"speed": n, "label": n % 2}) for n in range(rows)]
    done, _ = piped([text(*lines)], "--model", "m", *options.split())
    assert (done.status, Path("m").exists(), words in done.err) == (2, False, True)


def test_labels_may_come_late_on_a_pipe(piped):
    lines = [json.dumps({"a": n} | ({"y": n % 2} if n > 1500 else {})) for n in range(2000)]
    done, _ = piped([text(*lines[:10]), text(*lines[10:])], "--model", "m", "--target", "y")
    assert (done.status, load("m").rows_learned) == (0, 499)


def test_a_target_is_refused_whenever_it_proves_continuous(rillet):
    lines = ["state,price", *["up,0.415"] * 1500, *(f"down,{n / 997:.4f}" for n in range(900))]
    write("d", *lines)
    for command in (("evaluate",), ("learn", "--model", "m")):
        done = rillet(*command, "d")
        assert (done.status, "looks continuous" in done.err, Path("m").exists()) == (2, True, False)
    rillet("learn", "d", "--model", "m", "--max-rows", 1000)
    assert (rillet("learn", "d", "--model", "m").status, load("m").classes) == (2, ["0.415"])
    assert (
        rillet("learn", "d", "--model", "m", "--nominal", "price", "--max-rows", 1600).status == 0
    )


def test_a_count_does_not_become_classes_without_a_word(rillet):
    draw = random.Random(1)
    write("d", "a,count", *(f"1,{int(draw.expovariate(1 / 190))}" for _ in range(5000)))
    options = "evaluate", "d", "--learner", "naive-bayes"
    assert re.search(r"'count' has \d+ different numbers.*--nominal", rillet(*options).err)
    assert rillet(*options, "--nominal", "count").err == ""


@pytest.mark.parametrize("saved", [1, 2])
def test_an_index_without_a_name_is_no_feature(rillet, saved):
    frame = pd.DataFrame(
        {"noise": np.random.default_rng(0).random(600), "y": np.arange(600) // 300}
    )
    for _ in range(saved):
        frame.to_csv("d")
        frame = pd.read_csv("d")
    frame.to_excel("d.xlsx")
    for source in ("d", "d.xlsx", frame):
        assert [each.name for each in open_stream(source).schema.features] == ["noise"]
    rillet("learn", "d", "--model", "m")
    assert rillet("predict", "d", "--model", "m").err == ""
    assert open_stream("d", schema=Schema(["x0"], target="y")).describe().startswith("1 feature")


PAIRS = [("1.1", "1.10"), ("007", "7")]


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("rows", [10, 300_000])
def test_spellings_that_count_as_one_are_named(tmp_path, pair, rows):
    write(path := tmp_path / "d", "a,y", *[f"{pair[0]},{pair[0]}"] * rows, f"{pair[1]},{pair[1]}")
    with pytest.warns(RilletWarning, match="has both {!r} and {!r}".format(*pair)) as told:
        library.evaluate(library.NaiveBayes(), open_stream(path, nominal=["a"]))
    assert {str(each.message)[:10] for each in told} == {"Column 'a'", "Column 'y'"}
    with pytest.warns(RilletWarning, match="has both"):
        library.NaiveBayes().learn_many([[1], [2]], pair)


def test_one_number_as_two_programs_write_it_is_one_class(rillet):
    done = rillet("evaluate", write("d", "a,y", *["1,1", "2,1.0", "3,True", "4,0"] * 5), "--json")
    assert (done.json["stream"]["classes"], done.err) == (2, "")


@pytest.mark.parametrize("pair", [*PAIRS, ("NA", "EU")])
@pytest.mark.parametrize("declared_in", ["schema", "arff"])
def test_declared_spellings_stay_apart(rillet, pair, declared_in):
    rows = [f"{pair[n % 2]},{pair[n % 2]}" for n in range(200)]
    if declared_in == "schema":
        Schema({"a": pair}, classes=pair).save("s.json")
        options = write("d", "a,y", *rows), "--schema", "s.json"
    else:
        lists = [f"@attribute {name} {{{','.join(pair)}}}" for name in "ay"]
        options = (write("d", "@relation r", *lists, "@data", *rows),)
    done = rillet("evaluate", *options, "--max-rows", 100, "--json", "--save", "m")
    assert (done.json["stream"]["classes"], "Warning" in done.err) == (2, False)
    answers = table(rillet("learn", "d", "--model", "m").out)
    assert [each["prediction"] for each in answers] == [*pair] * 50
    model = load("m")
    model.learn_many([{"a": each} for each in pair], pair)
    assert [model.predict_one({"a": each}) for each in pair] == model.classes == [*pair]


def test_a_label_that_looks_missing_is_named(rillet):
    done = rillet("evaluate", write("d", "a,y", *["1,EU", "2,NA", "3,AS"] * 9))
    assert "Column 'y' has 'NA', which counts as no label" in done.err


@pytest.mark.parametrize("again", ["site,y", "\ufeffSite, Y", '"site","y"'])
def test_a_header_that_comes_again_is_no_row(rillet, piped, again):
    lines = ["site,y", "north,u", again, "south,v", again]
    done, _ = piped(map(text, lines), "--model", "m")
    assert (load("m").classes, load("m").rows_read, "Warning" in done.err) == (["u", "v"], 2, False)
    assert [y for _, y in open_stream(write("d", *lines))] == ["u", "v"]


def test_a_header_in_another_order_stops_the_run(piped):
    done, _ = piped([text("a,b,y", "1,2,u", "b,a,y", "2,1,u")], "--model", "m")
    assert (done.status, load("m").rows_learned) == (2, 1)
    assert "line 3 is a header with the columns in another order" in done.err


@pytest.mark.parametrize("learner", [library.HoeffdingTree, library.Braid, library.NaiveBayes])
def test_classes_that_do_not_fit_are_told_with_the_budget_that_holds_them(rillet, learner):
    X, y = np.random.default_rng(0).random((300, 20)), [f"c{n % 60}" for n in range(300)]
    with pytest.raises(library.BudgetError) as least:
        learner(budget=1, schema=Schema(20, classes=range(9)))
    budget = least.value.required_bytes
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("d", index=False)

    def one_by_one(model):
        for row in zip(X, y, strict=True):
            model.learn_one(*row)

    messages = []
    for teach in (one_by_one, lambda m: m.learn_many(X, y), lambda m: library.evaluate(m, (X, y))):
        with pytest.warns(RilletWarning) as told:
            found = teach(learner(budget=budget))
        messages.append(str(told[-1].message))
    for command in (("evaluate",), ("learn", "--model", "m")):
        messages.append(rillet(*command, "d", "--learner", learner.name, "--budget", budget).err)

    (enough,) = {int(re.search(r"A budget of (\d+) bytes", each)[1]) for each in messages}
    assert (found.compliant, found.bytes_for_all_classes) == (False, enough)
    assert library.evaluate(learner(budget=enough), (X, y)).compliant
    with pytest.warns(RilletWarning):
        assert library.evaluate(learner(budget=enough - 4), (X, y)).rows_refused
