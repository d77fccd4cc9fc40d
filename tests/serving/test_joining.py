"""Labels that come later, and find their rows by an ID."""

import random
from pathlib import Path

import numpy as np
import pytest
from feeds import answers_in, events, json_lines, table, write, write_events

from rillet import Braid, HoeffdingTree, load
from rillet.serving import companions

JOINED = ("--model", "m", "--target", "y", "--id", "id", "--output", "jsonl")


def health(rillet, model="m"):
    return rillet("inspect", model, "--json").json["health"]


@pytest.mark.parametrize("learner", [Braid, HoeffdingTree])
def test_a_feed_equals_a_plain_loop_that_keeps_rows_in_a_dict(rillet, learner):
    feed = events(1500)
    done = rillet("learn", write_events("f.jsonl", feed), *JOINED, "--learner", learner.name)
    saved = load("m")
    model, waiting, expected = learner(schema=saved.schema), {}, []
    for event in feed:
        if "y" in event:
            row, given = waiting.pop(event["id"])
            model.learn_one(row, event["y"], proba=given)
        else:
            row = {key: event[key] for key in ("a", "b", "site")}
            waiting[event["id"]] = row, model.predict_proba_one(row)
            expected.append({"id": event["id"], "prediction": model.predict_one(row)})
    assert answers_in(done.out) == expected
    assert saved.state_bytes() == model.state_bytes()


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_stops_and_pieces_change_nothing(rillet, piped, task):
    feed = events(1300)
    if task == "regression":
        truths = {row["id"]: 10 * row["a"] for row in feed if "a" in row}
        feed = [row | {"y": truths[row["id"]]} if "y" in row else row for row in feed]
    options = (*JOINED[2:], "--task", task, "--budget", "8KiB")
    whole = rillet("learn", write_events("all.jsonl", feed), "--model", "whole", *options)
    assert load("whole").rows_learned == len(whole.out.splitlines()) == 1300

    printed, draw = "", random.Random(1)
    for stop in (1100, 1101, 1733, 2600):
        printed += rillet(
            "learn", write_events("f.jsonl", feed[:stop]), "--model", "m", *options
        ).out
    assert printed == whole.out
    assert load("m").state_bytes() == load("whole").state_bytes()
    assert health(rillet)["score"] == pytest.approx(health(rillet, "whole")["score"])
    waiting = np.cumsum([-1 if "y" in each else 1 for each in feed])[[999, 1999, -1]].tolist()
    assert [each["waiting_rows"] for each in health(rillet, "whole")["history"]] == waiting

    cuts = sorted(draw.sample(range(1, len(feed)), 60))
    pieces = [json_lines(feed[a:b]) for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    assert piped(pieces, "--model", "piped", *options)[0].status == 0
    assert load("piped").rows_learned == 1300


@pytest.mark.parametrize("header", [None, "id,y", "ID;b;y"])
def test_rows_that_wait_are_saved_and_take_a_file_of_labels(rillet, header):
    rows, labels = ([each for each in events(300) if key in each] for key in "ay")
    rillet("learn", write_events("rows.jsonl", rows), *JOINED)
    assert (load("m").rows_learned, health(rillet)["waiting_rows"]) == (0, 300)
    assert "outside the budget" in rillet("inspect", "m").out

    write_events("labels", labels)
    if header:
        between = "," if "," in header else ";;"
        write("labels", header, *(between.join(each.values()) for each in labels))
    done = rillet("learn", "labels", "--model", "m")
    assert (done.status, table(done.out), load("m").rows_learned) == (0, [], 300)
    assert load("m").predict_one({"a": 0.95, "b": 0.5, "site": "N"}) == "fault"
    assert health(rillet)["waiting_rows"] == 0


def test_checkpoints_grow_rarer_as_very_many_rows_wait(rillet, monkeypatch):
    monkeypatch.setattr(companions, "USUAL_MOST_PENDING", 50)
    write_events("f.jsonl", [{"id": n, "a": n} for n in range(1000)])
    rillet("learn", "f.jsonl", *JOINED, "--checkpoint-every", 50, "--metrics", "log")
    saved = [each["rows_read"] for each in answers_in(Path("log").read_text())]
    assert saved == [1, 50, 100, 200, 400, 800, 1000]
    assert health(rillet)["waiting_rows"] == 1000


def test_each_mishap_is_counted_and_teaches_nothing(rillet):
    def row(name, a):
        return {"id": name, "a": a, "b": 1}

    feed = [
        *(row(1, 0.1), row(2, 0.2), row(2, 0.2), row(3, 0.3)),
        {"id": 1, "y": "ok"},  # It has given up waiting.
        {"id": 2, "y": "ok"},
        {"id": 2, "y": "bad"},
        {"id": 9, "y": "ok"},
        row(2, 0.2),
        {"a": 0.4, "b": 1},
        row(4, 0.9) | {"y": "bad"},
    ]
    done = rillet("learn", write_events("f.jsonl", feed), *JOINED, "--max-pending", 2)
    assert [each["id"] for each in answers_in(done.out)] == [1, 2, 3, None, 4]
    assert load("m").rows_learned == 2
    counts = {"expired_rows": 1, "late_labels": 1, "repeated_labels": 1, "unknown_labels": 1}
    counts |= {"repeated_rows": 2, "rows_without_id": 1, "waiting_rows": 1}
    assert health(rillet).items() >= counts.items()
    assert "1 label that came too late" in done.err


def test_a_label_may_have_a_time_of_its_own_or_repeat_its_row(rillet):
    feed = events(600)
    rows = {each["id"]: each for each in feed if "a" in each}
    rillet("learn", write_events("bare.jsonl", feed), *JOINED)
    full = [rows[each["id"]] | each for each in feed]
    rillet("learn", write_events("full.jsonl", full), *JOINED[2:], "--model", "full")
    assert load("full").state_bytes() == load("m").state_bytes()

    timed = [
        each | {"at": f"2026-03-01T10:{n // 60:02}:{n % 60:02}Z"} for n, each in enumerate(feed)
    ]
    timed.append({"id": "never seen", "y": "ok", "at": "2026-03-01T11:00:00Z"})
    rillet("learn", write_events("timed.jsonl", timed), *JOINED[2:], "--model", "timed")
    assert (load("timed").rows_learned, health(rillet, "timed")["unknown_labels"]) == (600, 1)


@pytest.mark.parametrize("unlabelled", [0, 50])
def test_a_row_whose_only_steady_feature_is_a_date_is_whole(rillet, unlabelled):
    feed = [
        {"id": n, "at": f"2026-03-01T10:{n // 60:02}:{n % 60:02}Z"}
        | ({"promo": n} if n % 7 == 0 else {})
        | ({"y": "ab"[n % 2]} if n >= unlabelled else {})
        for n in range(300)
    ]
    done = rillet("learn", write_events("f.jsonl", [*feed, {"id": "stray", "y": "a"}]), *JOINED)
    assert (len(done.out.splitlines()), load("m").rows_learned) == (300, 300 - unlabelled)
    assert health(rillet)["unknown_labels"] == 1


def enveloped(feed):
    """As a bus wraps them: most of a row's keys are also a label's."""
    return [
        {"type": "label" if "y" in each else "row", "ts": at, "host": "h1"}
        | {key: each[key] for key in each.keys() & {"id", "a", "y"}}
        for at, each in enumerate(feed)
    ]


@pytest.mark.parametrize("most", [5, 1000])
def test_a_label_in_the_rows_envelope_is_never_taken_for_a_row(rillet, most):
    feed = events(400)
    feed = [feed[0], {"id": "stray", "y": "ok"}, *feed[1:], *(each for each in feed if "y" in each)]
    write_events("f.jsonl", enveloped(feed))
    done, counts = rillet("learn", "f.jsonl", *JOINED, "--max-pending", most), health(rillet)
    assert len(done.out.splitlines()) == 400
    assert load("m").rows_learned == 400 - counts["expired_rows"] == counts["repeated_labels"]
    assert counts["unknown_labels"] == 1
    assert len(rillet("predict", "f.jsonl", "--model", "m").out.splitlines()) == 1 + 400


@pytest.mark.parametrize("extra", [{}, {"source": "crm"}])
def test_a_stream_may_begin_with_labels(rillet, extra):
    strays = [{"id": number, "y": "ok"} | extra for number in range(30 if extra else 1500)]
    done = rillet("learn", write_events("f.jsonl", strays + events(200)), *JOINED)
    assert (len(done.out.splitlines()), load("m").rows_learned) == (200, 200)
    assert health(rillet)["unknown_labels"] == len(strays)


def test_a_label_that_began_a_live_feed_is_unlearned_once_rows_come(piped):
    pieces = [json_lines([{"id": 7, "y": "bad", "source": "crm"}]), json_lines(events(50))]
    piped(pieces, *JOINED)
    assert (load("m").rows_learned, "bad" in load("m").classes) == (50, False)


@pytest.mark.parametrize(("optional", "has_labels"), [(5, False), (12, True)])
def test_a_whole_row_with_few_values_is_learned(rillet, optional, has_labels):
    draw, feed = random.Random(0), []
    for n in range(900):
        row = {"id": n, "a": draw.random()}
        row |= {f"x{j}": draw.random() for j in range(optional) if draw.random() < 0.4}
        label = {"id": n, "y": "ab"[n % 2]}
        feed += [row | label] if n % 3 else [row, label][: 1 + has_labels]
    rillet("learn", write_events("f.jsonl", feed), *JOINED)
    assert load("m").rows_learned == (900 if has_labels else 600)


def test_a_detector_learns_no_label_s_event(rillet):
    done = rillet(
        "learn", write_events("f.jsonl", enveloped(events(300))), *JOINED, "--task", "anomaly"
    )
    assert (len(done.out.splitlines()), load("m").rows_learned) == (300, 300)


def test_rows_in_csv_need_no_column_for_the_label(rillet):
    write("slip.csv", "id,a,outcome", "1,5,ok")
    assert rillet("learn", "slip.csv", *JOINED, "--target", "outcom").status == 2
    done = rillet("learn", write("rows.csv", "id,a,b", "1,5,6", "2,3,4"), *JOINED)
    assert "No row had a label to learn in 'y'" in done.err
    rillet("learn", write("labels.csv", "id,y", "2,bad", "1,ok"), "--model", "m")
    assert load("m").classes == ["bad", "ok"]


def test_ids_in_csv_keep_their_zeros_and_digits(rillet):
    ids = ["007", "7", "9007199254740993", "9007199254740992"]
    rows = [f"{name},{at},{at}," for at, name in enumerate(ids)]
    write("f.csv", "ID,a,b,y", *rows, *(f"{name},,,c{at}" for at, name in enumerate(ids)))
    done = rillet("learn", "f.csv", "--model", "m", "--id", "id", "--learner", "ht")
    assert [next(iter(each.values())) for each in table(done.out)] == ids
    assert load("m").rows_learned == 4


@pytest.mark.filterwarnings("default")
def test_without_an_id_a_bare_label_is_never_learned(rillet):
    done = rillet("learn", write_events("f.jsonl", events(200)), "--model", "m", "--target", "y")
    assert done.status == 2
    assert "--id" in done.err
    assert not Path("m").exists()

    rows = [{"a": n, "b": n % 7, "y": "ok"} for n in range(50)]
    done = rillet("learn", write_events("g.jsonl", [*rows, {"y": "bad"}]), *JOINED[:4])
    assert "--id" in done.err
    assert (load("m").rows_learned, load("m").classes) == (50, ["ok"])


@pytest.mark.filterwarnings("default")
def test_without_the_option_an_id_is_known_by_its_values(rillet):
    write("f.csv", "order,a,b,y", "1,5,6,", "1,,,ok", "2,3,4,", "2,,,bad")
    done = rillet("learn", "f.csv", "--model", "m")
    assert (done.status, "--id" in done.err) == (2, True)

    # These have few values, but are rows all the same.
    rows = [{"user_id": n % 40, "a": n / 7, "b": n, "c": 1, "y": "ok"} for n in range(300)]
    rows[::3] = [{"user_id": n % 40, "y": "bad"} for n in range(100)]
    rows[1::3] = [each | {"y": None} for each in rows[1::3]]
    rillet("learn", write_events("g.jsonl", rows), *JOINED[:4])
    assert load("m").rows_learned == 200


def test_words_and_other_keys_wait_with_their_row(rillet):
    draw, rows, labels = random.Random(2), [], []
    for number in range(1600):
        kind = draw.choice(["leak", "noise"])
        note = " ".join(
            [
                *draw.sample(
                    ["the", "a", "pump", "valve", "was", "is", "very", "near", "main", "old"], 5
                ),
                kind,
            ]
        )
        rows.append({"id": number, "note": note})
        labels.append({"id": number, "y": kind})
    rillet("learn", write_events("rows.jsonl", rows), *JOINED)
    rillet("learn", write_events("labels.jsonl", labels), "--model", "m")
    notes = [{"note": "a leak today"}, {"note": "Noise!"}]
    assert list(load("m").predict_many(notes)) == ["leak", "noise"]


def test_late_labels_leave_the_answers_as_sure_as_they_are_right(rillet):
    # A label holds for some 100 rows. Lessons come in that order, but answers are 500 rows ahead.
    draw, label, feed = random.Random(3), "a", []
    truths = [label := draw.choice("ab") if draw.random() < 0.02 else label for _ in range(12_000)]
    for number in range(len(truths)):
        feed.append({"id": number, "x": draw.random()})
        feed += [{"id": number - 500, "y": truths[number - 500]}] * (number >= 500)
    done = rillet("learn", write_events("f.jsonl", feed), *JOINED, "--proba", "--budget", "16KiB")
    given = [each["probabilities"] for each in answers_in(done.out)[-5000:]]
    loss = -np.mean([np.log(each[y]) for each, y in zip(given, truths[-5000:], strict=True)])
    assert loss < np.log(2) + 0.1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--max-pending", 5], "--id"),
        (["--id", "nope"], "nope"),
        (["--id", "y"], "'y'"),
    ],
)
def test_options_that_cannot_join_are_refused(rillet, options, cause):
    done = rillet("learn", write_events("f.jsonl", events(30)), *JOINED[:4], *options)
    assert (done.status, Path("m").exists()) == (2, False)
    assert cause in done.err
