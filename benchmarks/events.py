"""Feeds as they come in production: labels by ID, words, and many categories."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import rillet
from benchmarks.commands import RILLET, in_scratch, seconds_of
from benchmarks.data import path_of
from benchmarks.tables import Row, Scope, percent, table

SEEDS = (1, 2, 3)


def _write_events(path: Path, rows: pd.DataFrame, labels: pd.DataFrame) -> Path:
    """Both are indexed by their times. A label goes before a row of the same time."""
    parts = (labels, rows)
    lines = [each.to_json(orient="records", lines=True).splitlines() for each in parts]
    order = np.argsort(np.concatenate([each.index for each in parts]), kind="stable")
    path.write_text("\n".join(np.array([*lines[0], *lines[1]], object)[order]) + "\n")
    return path


def _river_on_flights(events: Path) -> Iterator[tuple[str, float]]:
    from river import compose, linear_model, preprocessing

    texts = compose.SelectType(str) | preprocessing.OneHotEncoder(drop_zeros=True)
    numbers = compose.SelectType(float, int) | preprocessing.StandardScaler()
    model, waiting = (texts + numbers) | linear_model.LogisticRegression(), {}
    for event in map(json.loads, events.read_text().splitlines()):
        if "late" in event:
            model.learn_one(waiting.pop(event["id"]), event["late"] == "late")
            continue
        name, time = event.pop("id"), pd.Timestamp(event.pop("ts"))
        waiting[name] = event | {"hour": str(time.hour), "weekday": str(time.weekday())}
        yield name, model.predict_proba_one(waiting[name])[True]


def _braid_on_flights(events: Path, seed: int) -> Iterator[tuple[str, float]]:
    options = f"--target late --id id --proba --output jsonl --seed {seed}".split()
    command = [RILLET, "learn", events, "--model", events.with_name(str(seed)), *options]
    for answer in map(json.loads, subprocess.check_output(command).splitlines()):
        yield answer["id"], (answer["probabilities"] or {}).get("late", 0.5)


@table
@in_scratch
def flights(scope: Scope, scratch: Path) -> Iterator[Row]:
    """`rillet learn --id` on flights whose labels come when they land, beside River."""
    from sklearn.metrics import log_loss, roc_auc_score

    frame = pd.read_csv(path_of("feeds/flights_late_labels.csv.gz"), nrows=scope.rows(60_000))
    known = frame.dropna(subset="late")
    rows = frame.drop(columns=["label_ts", "arr_delay", "late"]).set_index(frame.ts)
    events = _write_events(
        scratch / "events.jsonl", rows, known.set_index("label_ts")[["id", "late"]]
    )
    times = pd.to_datetime(known.ts)
    truths = known[times >= times.min() + pd.Timedelta(days=7)].set_index("id").late == "late"
    runs = [("braid", seed, _braid_on_flights(events, seed)) for seed in SEEDS]
    for learner, seed, answers in [*runs, ("river", "", _river_on_flights(events))]:
        given = pd.Series(dict(answers))[truths.index]
        scores = {"roc_auc": roc_auc_score(truths, given), "log_loss": log_loss(truths, given)}
        yield {"learner": learner, "seed": seed} | {k: f"{v:.4f}" for k, v in scores.items()}


@table
def words(scope: Scope) -> Iterator[Row]:
    """Test-then-train on text messages, beside River's bag of words with naive Bayes."""
    from river import feature_extraction, naive_bayes
    from sklearn.metrics import roc_auc_score

    path = path_of("feeds/sms_spam.csv.gz")
    stream = rillet.open_stream(path, target="label", max_rows=scope.rows(6_000))
    for kib in (128, 16):
        result = rillet.evaluate(rillet.Braid(budget=kib * 1024), stream)
        yield {"learner": "braid", "budget_kib": kib, "roc_auc": f"{result.roc_auc:.4f}"}
    model, given = feature_extraction.BagOfWords() | naive_bayes.MultinomialNB(), []
    for x, y in stream:
        [text] = x.values()
        given.append((y == "spam", model.predict_proba_one(text).get("spam", 0.0)))
        model.learn_one(text, y)
    auc = roc_auc_score(*zip(*given, strict=True))
    yield {"learner": "river", "budget_kib": "", "roc_auc": f"{auc:.4f}"}


@table
def many_categories(scope: Scope) -> Iterator[Row]:
    """Accuracy on the second half of 40,000 rows, where 2,000 categories fix the label."""
    rows = scope.rows(40_000)
    for classes, kib in ((2, 128), (2, 32), (10, 128)):
        draw = np.random.default_rng(1)
        users = draw.integers(2000, size=rows)
        labels = draw.integers(classes, size=2000)[users]
        frame = pd.DataFrame(draw.normal(size=(rows, 2)), columns=["a", "b"])
        frame["user"] = [f"u{each}" for each in users]
        right = rillet.Braid(budget=kib * 1024).test_then_train(frame, labels) == labels
        yield {
            "classes": classes,
            "budget_kib": kib,
            "accuracy": percent(right[rows // 2 :].mean()),
        }


@table
@in_scratch
def joining(scope: Scope, scratch: Path) -> Iterator[Row]:
    """Seconds for 300,000 rows of JSON Lines: with their labels, and with later ones."""
    count, draw, model = scope.rows(300_000), np.random.default_rng(1), scratch / "model"
    frame = pd.DataFrame(draw.random((count, 8)).round(4), columns=list("abcdefgh"))
    frame["site"], frame["id"] = draw.choice(list("NSEW"), count), [f"r{n}" for n in range(count)]
    frame["y"] = np.where(frame.a + frame.b * frame.c > 0.8, "fault", "ok")
    frame.to_json(plain := scratch / "plain.jsonl", orient="records", lines=True)
    labels = frame[["id", "y"]].set_index(frame.index + draw.uniform(1, 2000, count))
    joined = _write_events(scratch / "joined.jsonl", frame.drop(columns="y"), labels)

    def seconds(path: Path, flag: str) -> float:
        model.unlink(missing_ok=True)
        return seconds_of(RILLET, "learn", path, "--model", model, "--target", "y", flag, "id")

    ways = {
        "plain": (plain, "--keep"),
        "prompt_with_id": (plain, "--id"),
        "joined": (joined, "--id"),
    }
    turns = [[seconds(*way) for way in ways.values()] for _ in range(5)]
    assert rillet.load(model).rows_learned == count
    least = np.min(turns, axis=0)
    for name, each in zip(ways, least, strict=True):
        yield {"feed": name, "seconds": f"{each:.2f}", "ratio": f"{each / least[0]:.2f}"}


@table
@in_scratch
def never_labelled(scope: Scope, scratch: Path) -> Iterator[Row]:
    """Memory while `rillet learn --id` takes 20 million rows whose labels never come."""
    block, model, draw = scope.rows(20_000_000) // 200, scratch / "model", np.random.default_rng(1)
    command = [RILLET, "learn", "-", "--model", model, "--id", "id"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(b"id,a,b,user,label\nfirst,1,2,u,ok\nsecond,900,800,v,fault\n")
        for count in range(200):
            rows = enumerate(draw.integers(1000, size=(block, 2)).tolist(), count * block)
            process.stdin.write("".join(f"id{n},{a},{b},u{n},\n" for n, (a, b) in rows).encode())
            if count + 1 in (10, 50, 100, 200):
                yield {
                    "rows": (count + 1) * block,
                    "resident_mib": round(psutil.Process(process.pid).memory_info().rss / 2**20),
                    "model_file_bytes": model.stat().st_size if model.exists() else "",
                }
