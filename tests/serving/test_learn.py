import csv
import errno
import json
import random
from pathlib import Path

import pytest
from feeds import table, write

from rillet import HoeffdingTree, NaiveBayes, Schema, load, open_stream
from rillet.learners.registry import LEARNERS


def predictions(done):
    assert done.status == 0, done.err
    return [row["prediction"] for row in table(done.out)]


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_row_is_predicted_and_then_learned_if_it_has_a_label(rillet, learner):
    draw = random.Random(1)
    rows = [
        ({"a": round(draw.random(), 3), "b": f"k{draw.randrange(1 + n // 60)}"}, f"c{n // 250}")
        for n in range(700)
    ]
    rows = [(x, None if draw.random() < 0.3 else y) for x, y in rows]
    write("d.csv", "a,b,y", *(f"{x['a']},{x['b']},{y or ''}" for x, y in rows))
    options = "--learner", learner, "--budget", "16KiB", "--proba", "--output", "jsonl"
    answers = rillet("learn", "d.csv", "--model", "m", *options).out.splitlines()

    plain = LEARNERS[learner](budget="16KiB", schema=open_stream("d.csv").schema)
    for (x, y), answer in zip(rows, map(json.loads, answers), strict=True):
        assert answer["prediction"] == plain.predict_one(x)
        assert answer["probabilities"] == pytest.approx(plain.predict_proba_one(x), abs=1e-8)
        if y:
            plain.learn_one(x, y)
    assert (load("m").state_bytes(), load("m").rows_read) == (plain.state_bytes(), 700)


@pytest.mark.parametrize("stream", ["rain.csv", "agr-abrupt"])
def test_the_model_is_the_one_that_evaluate_saves(rillet, rain, stream):
    rillet("evaluate", stream, "--max-rows", 2000, "--save", "whole")
    rillet("evaluate", stream, "--max-rows", 700, "--save", "resumed")
    assert (
        len(predictions(rillet("learn", stream, "--model", "resumed", "--max-rows", 2000))) == 1300
    )
    rillet("learn", stream, "--model", "new", "--max-rows", 2000)
    images = {load(name).state_bytes() for name in ("whole", "resumed", "new")}
    assert len(images) == 1


def test_a_warning_that_cannot_be_written_costs_no_answered_row(rillet, monkeypatch):
    def fail(text):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("rillet.cli.output.warn", fail)
    done = rillet("learn", write("d", "a,y", *["1,u", "2,v"] * 20, "3", "4,u"), "--model", "m")
    assert (done.status, len(table(done.out)), load("m").rows_read) == (1, 40, 40)


@pytest.mark.parametrize("later", [",,", "1,2", '1, "2", u'])
def test_a_padded_file_is_known_again_whatever_is_appended(rillet, later):
    rows = [f"{n}, {n % 3}, {'uv'[n % 2]}" for n in range(50)]
    rillet("learn", write("d", "a, b, y", *rows), "--model", "m")
    done = rillet("learn", write("d", "a, b, y", *rows, later, "7, 1, u"), "--model", "m")
    assert "Going on after row 50" in done.err
    assert load("m").rows_learned == 51 + ('"' in later)


BAD_CSV = ["1,2", "1,2,3,4,5", "warm,1,u", '1,"2,u', f"1,2,{'x' * 2000}", "\0\0\0"]
BAD_JSON = ['{"a": 1,', "[1]", "null", '{"a": "warm"}', "[" * 100_000, '{"a": 1} {"a": 2}']


@pytest.mark.parametrize(
    ("header", "row", "bad"),
    [(["a,b,y"], '{0},{1},"{2}"', BAD_CSV), ([], '{{"a":{0},"b":{1},"y":"{2}"}}', BAD_JSON)],
    ids=["csv", "jsonl"],
)
@pytest.mark.parametrize("seed", range(4))
def test_malformed_lines_are_reported_and_cost_no_other(rillet, header, row, bad, seed):
    draw = random.Random(seed)
    good = [row.format(n % 7, n % 5, "uv"[n % 7 > 3]) for n in range(200)]
    mixed = good.copy()
    for line in bad * 2:
        mixed.insert(draw.randrange(len(mixed) + 1), line)
    options = "--target", "y", "--learner", "ht"
    clean = rillet("learn", write("clean", *header, *good), "--model", "c", *options)
    rillet(
        "learn", write("mixed", *header, *mixed), "--model", "halves", "--max-rows", 90, *options
    )
    rillet("learn", "mixed", "--model", "halves")
    done = rillet("learn", "mixed", "--model", "m", *options)

    assert predictions(done) == predictions(clean)
    assert "append a corrected copy" in done.err
    reported = [line.split()[7].rstrip(",:") for line in done.err.splitlines() if "Skipped" in line]
    assert reported == [str(n) for n, line in enumerate(header + mixed, 1) if line in bad]
    assert load("m").state_bytes() == load("c").state_bytes()
    assert Path("halves").read_bytes() == Path("m").read_bytes()


@pytest.mark.parametrize("bad", ["warm,u", "1"])
def test_strict_stops_at_the_line_and_goes_on_once_it_is_mended(rillet, bad):
    done = rillet("learn", write("d", "a,y", "1,u", "2,v", bad, "3,u"), "--model", "m", "--strict")
    assert (done.status, len(table(done.out)), load("m").rows_read) == (2, 2, 2)
    assert "d: line 4" in done.err
    write("d", "a,y", "1,u", "2,v", "7,u", "3,u")
    assert len(predictions(rillet("learn", "d", "--model", "m", "--strict"))) == 2


@pytest.mark.parametrize(
    "option",
    [
        "--learner nb --learner arf",
        "--seed 2",
        "--on-full freeze",
        "--set grace_period=7",
        "--target site",
        "--nominal wind",
        "--ignore wind",
        "--ignore sky",
        "--keep Wind",
        "--weight wind",
        "--schema other.json",
    ],
)
def test_a_conflicting_option_is_refused_and_changes_nothing(rillet, rain, option):
    Schema(["wind"]).save("other.json")
    rillet("learn", rain, "--model", "m", "--learner", "ht", "--max-rows", 50)
    before = Path("m").read_bytes()
    done = rillet("learn", rain, "--model", "m", "--budget", "8KiB", *option.split())
    assert (done.status, done.out, Path("m").read_bytes()) == (2, "", before)
    assert option.split()[0] in done.err
    assert "conflicts with m" in done.err


def test_the_command_that_made_a_model_also_resumes_it(rillet):
    Schema({"a": "numeric", "b": "numeric"}, classes=["u", "v"]).save("s.json")
    write("d", "id,note,a,b,w,y", *(f"{n},x,{n % 3},{n % 2},2,{'uv'[n % 2]}" for n in range(40)))
    command = "learn d --model m --learner ARF --set n_trees=2 --set grace_period=50 --seed 3 "
    command += "--budget 32KiB --keep ID --ignore note --nominal b --weight w --target Y "
    command += "--on-full freeze --schema s.json"
    assert len(predictions(rillet(*command.split(), "--max-rows", 10))) == 10
    assert len(predictions(rillet(*command.split()))) == 30


def test_the_budget_changes_on_resume_even_if_no_row_is_new(rillet, rain):
    rillet("learn", rain, "--model", "m", "--learner", "arf")
    assert rillet("learn", rain, "--model", "m", "--budget", "8KiB").status == 0
    usage = load("m").resource_usage()
    assert usage.used_bytes <= usage.budget_bytes == 8192
    assert rillet("learn", rain, "--model", "m", "--budget", "10").status == 2
    assert rillet("learn", write("none", "wind,sky"), "--model", "m", "--budget", "9K").status == 0
    assert (load("m").resource_usage().budget_bytes, load("m").rows_read) == (9216, 2000)


def test_kept_columns_pass_through_as_they_are_and_are_no_features(rillet):
    write("d", "id,a,y", "007,1,u", '"a,""b""",2,v', "=1+1,3,")
    done = rillet("learn", "d", "--model", "m", "--keep", "id", "--keep", "y", "--target", "y")
    rows = [list(row.values())[:2] for row in table(done.out)]
    assert rows == [["007", "u"], ['a,"b"', "v"], ["'=1+1", ""]]
    assert [feature.name for feature in load("m").schema.features] == ["a"]
    assert rillet("predict", "d", "--model", "m").err == ""


def test_csv_has_one_probability_column_for_later_classes(rillet):
    rillet("learn", write("d", "a,y", "1,other", "5,v"), "--model", "m", "--learner", "naive-bayes")
    later = write("e", "a,y", *(["9,w", "12,x"] * 9), "9,")
    last = table(rillet("learn", later, "--model", "m", "--proba").out)[-1]
    shares = load("m").predict_proba_one({"a": 9})
    expected = {"p_other": shares["other"], "p_v": shares["v"]}
    expected["p_other_"] = shares["w"] + shares["x"]
    assert last.pop("prediction") == "w"
    assert {key: float(p) for key, p in last.items()} == pytest.approx(expected, abs=1e-8)


def test_no_prediction_is_an_empty_field_and_not_a_blank_line(rillet):
    done = rillet("learn", write("d", "a,y", "1,u", "2,u"), "--model", "m")
    assert predictions(done) == ["", "u"]


def test_predict_matches_columns_by_name_and_leaves_the_model_alone(rillet, rain):
    rillet("learn", rain, "--model", "m")
    before = Path("m").read_bytes()
    rows = table(rain.read_text())
    expected = load("m").predict_many([x for x, _ in open_stream(rain)]).tolist()
    write("a", "SITE; wind ;Humidity", *(f"{r['site']};{r['wind']};{r['humidity']}" for r in rows))
    write("b", *(json.dumps(dict(reversed(row.items()))) for row in rows))
    write("c", *(f"{r['humidity']},{r['wind']},{r['site']}" for r in rows))
    for arguments in ([rain], ["a"], ["b"], ["c", "--no-header"]):
        done = rillet("predict", *arguments, "--model", "m")
        assert (predictions(done), done.err) == (expected, "")
    assert Path("m").read_bytes() == before


def test_other_columns_are_named_in_a_warning_or_an_error(rillet, rain):
    rillet("learn", rain, "--model", "m")
    done = rillet("learn", write("d", "humidity,tide,site", "0.9,high,north"), "--model", "m")
    assert predictions(done) == ["rain"]
    assert all(words in done.err for words in ("column for wind", "feature tide", "for sky"))
    done = rillet("predict", write("d", "p,q", "1,2"), "--model", "m")
    assert done.status == 2
    assert "none of its columns (p, q)" in done.err
    done = rillet("predict", write("d", '{"p": 1, "q": 2}'), "--model", "m")
    assert (done.status, "none of its columns (p, q)" in done.err) == (2, True)
    assert (
        "column for site"
        in rillet("predict", write("d", '{"wind": 1, "humidity": 1}'), "--model", "m").err
    )


def test_without_names_an_absent_label_does_not_shift_the_columns(rillet):
    write("d", *(f"{'uv'[n % 2]},{n % 2},5" for n in range(99)))
    rillet("learn", "d", "--model", "m", "--no-header", "--target", "x0")
    assert predictions(rillet("predict", write("e", "0,5", "1,5"), "--model", "m")) == ["u", "v"]


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ("y,a,b", ()),
        ("id,a,b,y", ("--keep", "id")),
        ("a,y,id,w,b", ("--ignore", "id", "--weight", "w")),
        ("a,b,y", ("--schema", "b-first.json")),
    ],
)
def test_rows_without_names_come_in_the_order_of_the_first_header(rillet, names, options):
    def lines(columns):
        return [",".join(str(row[name]) for name in columns) for row in rows]

    Schema(["B", "A"]).save("b-first.json")
    rows = [{"id": n, "a": n % 7, "b": n % 5, "w": 2, "y": int(n % 7 > 2)} for n in range(200)]
    columns = names.split(",")
    whole = lines(columns)
    rillet("learn", write("d", names, *whole), "--model", "whole", "--target", "y", *options)
    rillet("learn", write("d", names, *whole[:90]), "--model", "m", "--target", "y", *options)
    done = rillet("learn", write("rest", *whole[90:]), "--model", "m", "--no-header", *options)
    assert done.status == 0, done.err
    assert load("m").state_bytes() == load("whole").state_bytes()

    expected = predictions(rillet("predict", write("d", names, *whole), "--model", "m"))
    for present in ([name for name in columns if name != "y"], ["a", "b"]):
        done = rillet("predict", write("e", *lines(present)), "--model", "m", "--no-header")
        assert (predictions(done), done.err) == (expected, "")


def test_without_names_a_nearly_empty_first_row_is_no_title(rillet):
    options = "--model", "m", "--keep", "x0"
    rillet("learn", write("d", "k1,1,2,u", "k2,2,2,u"), "--no-header", *options)
    assert predictions(rillet("predict", write("e", "k3,,,", "k4,1,2,"), *options)) == ["u", "u"]


def test_a_model_keeps_to_the_notation_that_it_began_with(rillet):
    rillet("learn", write("d", "day,y", "25/03/2024,u", "26/03/2024,v"), "--model", "m")
    done = rillet("learn", write("e", "day,y", "01/04/2024,v"), "--model", "m", "--strict")
    assert (done.status, load("m").rows_learned) == (0, 3)


@pytest.mark.filterwarnings("always::rillet.RilletWarning")
def test_json_lines_need_a_target_and_may_bring_features(rillet):
    rows = [{"a": 1, "y": 0}] * 1001 + [{"y": 1, "wind": {"speed": 3}, "z": 1}] * 5
    write("d", *map(json.dumps, rows))
    refused = rillet("learn", "d", "--model", "m")
    assert (refused.status, "--target" in refused.err, Path("m").exists()) == (2, True, False)
    Schema(["a"], target="y", spare_features=1).save("s.json")
    done = rillet("learn", "d", "--model", "m", "--schema", "s.json", "--output", "jsonl")
    assert json.loads(done.out.splitlines()[5]) == {"prediction": 0}
    assert done.err.count("'z' on line 1002 is ignored") == 1
    features = rillet("inspect", "m", "--json").json["features"]
    assert [each["name"] for each in features] == ["a", "wind.speed"]


def test_models_from_python_are_served(rillet, rain):
    HoeffdingTree().save("fresh")
    assert "no features yet" in rillet("predict", rain, "--model", "fresh").err
    assert len(predictions(rillet("learn", rain, "--model", "fresh"))) == 2000
    trained = NaiveBayes()
    trained.learn_many([{"a": n % 2 + n / 999} for n in range(20)], [0, 1] * 10)
    trained.save("m")
    assert predictions(rillet("predict", write("d", "a", 0, 1), "--model", "m")) == ["0", "1"]
    rillet("learn", write("d", "y,a", "0,0", "1,1"), "--model", "m")
    assert (load("m").rows_learned, load("m").classes) == (22, [0, 1])


def test_only_labelled_rows_need_a_weight(rillet):
    write("d", "a,w,y", "1,2,u", "2,,", "3,-1,v", "4,0,v")
    done = rillet("learn", "d", "--model", "m", "--weight", "w")
    assert (len(predictions(done)), load("m").rows_learned) == (3, 1)
    assert "line 4, column 'w': the weight is -1" in done.err


def test_unique_ids_do_not_grow_the_file(rillet):
    write("d", "id,a,y", *(f"id{n},{n % 2},{n % 2}" for n in range(9000)))
    sizes = []
    for rows in (3000, 9000):
        rillet("learn", "d", "--model", "m", "--max-rows", rows)
        sizes.append(Path("m").stat().st_size)
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("learn rain.csv --model rain.csv", "overwrite the input"),
        ("learn rain.csv --model no/m", "does not exist"),
        ("learn rain.csv --model m --target wind", "looks continuous"),
        ("learn rain.csv --model m --keep sight", "Did you mean 'site'"),
        ("learn rain.csv --model m --budget 10", "too small"),
        ("learn rain.csv --model m --checkpoint-seconds 0", "above 0"),
        ("learn sea --model rain.csv", "not a rillet model"),
        ("predict rain.csv --model m", "m: it cannot be read"),
    ],
)
def test_bad_options_leave_no_model(rillet, rain, command, words):
    done = rillet(*command.split())
    assert (done.status, done.out, Path("m").exists()) == (2, "", False)
    assert words in done.err


def test_no_text_in_the_answers_is_a_formula_but_json_is_exact(rillet):
    cells = ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3", "\t=1", "-1", "+1.5e3", "-0,5", "a=b", "-"]
    with Path("d").open("w", newline="") as file:
        csv.writer(file).writerows([["=id", "a", "y"], *([cell, 1, "=B1"] for cell in cells)])
    options = "d", "--model", "m", "--keep", "=id"
    rows = table(rillet("learn", *options).out)
    assert [row["'=id"] for row in rows] == [f"'{cell}" for cell in cells[:5]] + cells[5:]
    assert rows[-1]["prediction"] == "'=B1"
    exact = map(json.loads, rillet("predict", *options, "--output", "jsonl").out.splitlines())
    assert list(exact) == [{"=id": cell, "prediction": "=B1"} for cell in cells]


def test_a_carriage_return_starts_no_row_in_the_answers(rillet):
    write("d", json.dumps({"id": "a\r=1+1", "a": 1, "y": "u"}))
    done = rillet("learn", "d", "--model", "m", "--target", "y", "--keep", "id")
    assert done.out == 'id,prediction\n"a\r=1+1",\n'
