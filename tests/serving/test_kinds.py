"""A column takes its kind from its own first values, in a pipe as in a file."""

import json
import random
from pathlib import Path

import pytest
from feeds import HEADER, readings, table, text, write
from fuzz import oracle

import rillet as library
from rillet import load, open_stream
from rillet.learners.registry import LEARNERS

pytestmark = pytest.mark.filterwarnings("always::rillet.RilletWarning")


def alarms(count, empty, seed=0):
    """Rows whose label follows a column that is empty at first."""
    draw = random.Random(seed)
    codes = [
        None if n < empty else draw.choice([None, "low", "heat", "leak"]) for n in range(count)
    ]
    return [
        {
            "a": round(draw.random(), 4),
            "alarm": code,
            "y": "fault" if code in ("heat", "leak") else "ok",
        }
        for code in codes
    ]


def as_csv(rows):
    cells = (
        ",".join("" if value is None else str(value) for value in row.values()) for row in rows
    )
    return [",".join(rows[0]), *cells]


STREAMS = {
    "empty first": as_csv(alarms(101, 1)),
    "null first": list(map(json.dumps, alarms(101, 1))),
    "no key first": [
        json.dumps({k: v for k, v in r.items() if v is not None}) for r in alarms(101, 3)
    ],
    "empty for long": as_csv(alarms(1500, 1200)),
    "none for long": [line.replace(",,", ",none,") for line in as_csv(alarms(1500, 1200))],
    "warming up": [HEADER, *["warm,1,ok"] * 150, *readings(450)],
    "error first": [HEADER, "ERR,0.5,ok", *readings(300)],
    "stray byte first": [HEADER, *(["\a" + row for row in readings(1)] + readings(300, 1))],
    "number first": [HEADER, "12,1,ok", *(f"{'AB'[n % 2]}7,1,{'uv'[n % 2]}" for n in range(99))],
    "yes first": [
        HEADER,
        *(f"{'yes' if n % 3 < 2 else 'no'},{n},{'uuv'[n % 3]}" for n in range(99)),
    ],
    "vague dates first": [HEADER, *(f"{n // 3 + 9:02}/03/2024,1,{'uv'[n % 2]}" for n in range(60))],
}


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize("at_once", [True, False])
def test_a_pipe_teaches_what_its_rows_do_in_a_file(rillet, piped, name, at_once):
    lines, options = STREAMS[name], ("--target", "y", "--budget", "8KiB", "--model")
    assert rillet("learn", write("d", *lines), *options, "file").status == 0
    done, _ = piped([text(*lines)] if at_once else map(text, lines), *options, "pipe")
    assert done.status == 0, done.err
    assert load("file").rows_learned >= sum("warm" not in line for line in lines) - 2
    assert load("pipe").schema == load("file").schema
    assert load("pipe").state_bytes() == load("file").state_bytes()


@pytest.mark.parametrize("empty", [1200, 60_000])
def test_a_file_is_read_on_for_a_column_s_first_values(rillet, empty):
    write("d", *as_csv(alarms(empty + 1000, empty)))
    found = rillet("evaluate", "d", "--learner", "naive-bayes", "--json").json
    assert "1 nominal (alarm)" in found["stream"]["description"]
    assert found["runs"][0]["balanced_accuracy"] > 0.95


@pytest.mark.parametrize("errors", [600, 1500])
def test_a_long_run_of_one_error_code_makes_no_categories_of_numbers(tmp_path, errors):
    write(tmp_path / "d", HEADER, *["ERR,1,ok"] * errors, *readings(300))
    assert open_stream(tmp_path / "d").schema.features[0].kind == "numeric"


@pytest.mark.parametrize("learner", ["braid", "ht"])
def test_a_column_that_was_empty_in_earlier_runs_takes_categories(rillet, learner):
    lines = as_csv(alarms(4000, 1200))
    rillet("learn", write("d", *lines[:1100]), "--model", "m", "--learner", learner)
    for rows in (1205, 4001):
        done = rillet("learn", write("d", *lines[:rows]), "--model", "m")
        assert "Skipped" not in done.err
    feature = rillet("inspect", "m", "--json").json["features"][1]
    assert (feature["kind"], sorted(feature["categories"])) == ("nominal", ["heat", "leak", "low"])
    unseen = alarms(300, 0, seed=1)
    answers = table(rillet("predict", write("e", *as_csv(unseen)), "--model", "m").out)
    hits = [
        one["prediction"] == row["y"]
        for one, row in zip(answers, unseen, strict=True)
        if row["alarm"]
    ]
    assert sum(hits) > 0.95 * len(hits)


def test_a_late_column_may_start_with_an_error_and_have_decimal_commas(piped):
    piped(["a;b;y\n", "1;;u\n"], "--model", "m")
    done, _ = piped(
        map(text, ["a;b;y", "1;ERR;u", *(f"1;{n},5;v" for n in range(30)), "1;ERR;u"]),
        "--model",
        "m",
    )
    assert [each.kind for each in load("m").schema.features] == ["numeric", "numeric"]
    assert (load("m").rows_learned, "line 33, column 'b'" in done.err) == (32, True)


@pytest.mark.parametrize("learner", LEARNERS.values())
def test_in_python_a_value_that_was_none_may_turn_out_a_category(learner, tmp_path):
    rows = alarms(300, 20)
    labels = [row.pop("y") for row in rows]
    single, batched = learner(budget="32KiB"), learner(budget="32KiB")
    for n, (x, y) in enumerate(zip(rows, labels, strict=True)):
        single.predict_one(x)
        single.learn_one(x, y)
        if n in (5, 100):
            single.save(tmp_path / "m")
            single = load(tmp_path / "m")
    for part in (slice(10), slice(10, None)):
        batched.learn_many(rows[part], labels[part])
    assert single.state_bytes() == batched.state_bytes()
    assert single.schema.features[1].kind == "nominal"
    with pytest.warns(match="no checksum"):
        back = load(single.state_bytes(), like=single)
    assert back.predict_many(rows).tolist() == [batched.predict_one(x) for x in rows]


def test_a_declared_or_shown_kind_holds():
    declared, shown = library.NaiveBayes(schema=library.Schema(["a"])), library.NaiveBayes()
    shown.learn_one({"a": None}, 0)
    shown.learn_one({"a": 1.5}, 0)
    for model in (declared, shown):
        with pytest.raises(library.StreamError, match="is numeric"):
            model.learn_one({"a": "red"}, 0)


def test_an_iterator_may_start_with_an_empty_category():
    rows = alarms(3000, 1500)
    found = library.evaluate(library.Braid(), open_stream(iter(rows), target="y"))
    assert (found.stream.rows, found.balanced_accuracy > 0.95) == (3000, True)


@pytest.mark.parametrize("rows", [12, 2000])
@pytest.mark.parametrize("source", ["file", "pipe"])
def test_mostly_unusable_rows_give_one_message_and_leave_no_model(rillet, piped, source, rows):
    library.Schema(["a", "b"]).save("s.json")
    lines = [HEADER, "1,1,ok", *(f"{'AB'[n % 2]},1,ok" for n in range(rows))]

    def run(*options):
        if source == "file":
            return rillet("learn", write("d", *lines), "--model", "m", *options)
        return piped(map(text, lines), "--model", "m", *options)[0]

    done = run("--schema", "s.json")
    assert (done.status, Path("m").exists()) == (2, False)
    assert [line.split()[0] for line in done.err.splitlines()] == ["New", "Error:"]
    assert "column 'a'" in done.err
    assert (run("--nominal", "a").status, load("m").rows_learned) == (0, rows + 1)


def test_a_feed_that_turns_bad_is_stopped_and_keeps_what_it_learned(rillet):
    rows = readings(13_000)
    done = rillet("learn", write("d", HEADER, *rows[:12_000], *["1;2;ok"] * 11_500), "--model", "m")
    assert (done.status, load("m").rows_learned, load("m").rows_read) == (2, 12_000, 12_000)
    assert rillet("learn", write("d", HEADER, *rows), "--model", "m").status == 0
    assert load("m").rows_learned == 13_000


def test_a_run_that_learned_nothing_leaves_no_model(rillet):
    done = rillet("learn", write("d", "a,y,note", "1,u,", "2,v,"), "--model", "m")
    assert (done.status, Path("m").exists()) == (0, False)
    assert rillet("learn", "d", "--model", "m", "--target", "y").status == 0


@pytest.mark.parametrize("first", [["ERR"], [None, "#DIV/0!"], ["\a0.5", "error 3"], ["none"]])
def test_an_error_code_fixes_no_kind_where_rows_cannot_be_learned_again(piped, first):
    rows = [({"a": n * 37 % 101 / 101}, n * 37 % 101 > 50) for n in range(500)]
    start = [({"a": value}, False) for value in first]
    single = library.Braid()
    for x, y in start + rows:
        single.learn_one(x, y)
    for part in (start, rows):
        piped([text(*(json.dumps(x | {"y": y}) for x, y in part))], "--model", "m", "--target", "y")
    for model in (single, load("m")):
        assert model.schema.features[0].kind == "numeric"
        assert model.predict_many([{"a": 0.111}, {"a": 0.888}]).tolist() == [False, True]


def test_numbers_after_any_other_word_do_not_become_categories_in_silence():
    model = library.NaiveBayes()
    model.learn_one({"a": "warm"}, 0)
    with pytest.warns(library.RilletWarning, match="began with 'warm'"):
        model.learn_many([{"a": n / 7} for n in range(99)], [0] * 99)


def test_a_pipe_whose_kinds_are_all_declared_is_scored(rillet):
    with oracle.piped(text(HEADER, *readings(50)).encode(), 7):
        done = rillet("evaluate", "-", "--nominal", "a", "--nominal", "b", "--json")
    assert done.json["stream"]["rows"] == 50
