"""From raw samples: accuracy on real recordings, and the front end's cost."""

import copy
import json
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import fmean, median

import numpy as np
import pandas as pd

import rillet
from benchmarks.boards import FOOTPRINTS
from benchmarks.data import activity_samples, prepared
from benchmarks.tables import Row, Scope, percent, table
from rillet.deploy.boards import BOARDS
from rillet.deploy.devices import FRONT_END
from rillet.deploy.emulation import emulate
from rillet.streams.stream import Stream, reader_of

TEST_SUBJECTS = (2, 4, 9, 10, 12, 13, 18, 20, 24)
SEEDS = range(1, 6)
LESSONS = 10


def _activities() -> tuple[pd.DataFrame, pd.Series, int]:
    samples = activity_samples()
    samples["activity"] = samples.activity.mask(samples.activity.str.contains("_to_", na=False))
    return samples, samples.pop("subject").isin(TEST_SUBJECTS), 128


def _bearings() -> tuple[pd.DataFrame, pd.Series, int]:
    samples = prepared("sensors/cwru_12k_de")
    return samples, samples.pop("load_hp") > 0, 512


RECORDINGS = {"Activities": _activities, "Bearings": _bearings}


def opened(samples: object, window: int | None, max_rows: int | None = None) -> Stream:
    return rillet.open_stream(samples, window=window, recording="recording", max_rows=max_rows)


def as_arrays(windows: Stream) -> tuple[np.ndarray, np.ndarray]:
    rows, labels = zip(*((list(x.values()), y) for x, y in windows), strict=True)
    return np.array(rows), np.array(labels)


@table
def signals(scope: Scope) -> Iterator[Row]:
    """Braid on raw recordings, beside a batch forest on the same features."""
    from sklearn.ensemble import RandomForestClassifier

    for title, load in RECORDINGS.items():
        samples, is_test, window = load()
        taught, test = (
            opened(samples[part], window, scope.max_rows) for part in (~is_test, is_test)
        )
        known, unknown = as_arrays(taught), as_arrays(test)
        for kib in (16, 32, 128, None):
            scores = []
            for seed in SEEDS:
                if kib:
                    model = rillet.Braid(budget=kib * 1024, seed=seed)
                    scores.append(rillet.evaluate(model, taught, test=test).test.accuracy)
                else:
                    forest = RandomForestClassifier(random_state=seed).fit(*known)
                    scores.append(forest.score(*unknown))
            yield {
                "stream": title,
                "learner": "braid" if kib else "batch forest",
                "budget_kib": kib,
                "front_end_bytes": taught.schema.front_end.nbytes,
                "test_windows": len(unknown[1]),
                "seed_1": percent(scores[0]),
                **{name: percent(of(scores)) for name, of in [("mean", fmean), ("least", min)]},
            }


@table
def new_person(scope: Scope) -> Iterator[Row]:
    """What ten windows of each activity do for a person that the model has not met."""
    samples, is_test, window = _activities()
    trained = rillet.Braid(budget="32KiB")
    rillet.evaluate(trained, opened(samples[~is_test], window, scope.max_rows))
    for subject, own in samples[is_test].groupby(activity_samples().subject):
        is_first = own.recording == own.recording.iloc[0]
        X, y = as_arrays(opened(own[is_first], window))
        places = pd.Series(y).groupby(y).cumcount().to_numpy()
        taught = copy.deepcopy(trained)
        taught.learn_many(X[places < LESSONS], y[places < LESSONS])
        # The window after the last lesson shares half its samples.
        tests = {
            "same": (X[places > LESSONS], y[places > LESSONS]),
            "other": as_arrays(opened(own[~is_first], window)),
        }
        yield {"subject": subject} | {
            f"{name}_{when}": percent(np.mean(model.predict_many(rows) == labels))
            for name, (rows, labels) in tests.items()
            for when, model in {"before": trained, "after": taught}.items()
        }


@table
def signal_boards(scope: Scope) -> list[Row]:
    """The front end and Braid on each board. It also rewrites the flash that an export quotes."""
    samples, rows = _activities()[0], []
    for board, compact in product(BOARDS, (True, False)):
        front_end = rillet.FrontEnd(["ax", "ay", "az"], 128, compact=compact)
        schema = rillet.Schema(front_end, target="activity")
        windows = rillet.open_stream(
            samples, schema=schema, recording="recording", max_rows=scope.rows(1000)
        )
        report = emulate(rillet.Braid(budget="32KiB", schema=schema), windows, board)
        assert report["identical"], report
        own = report["front_end"]
        rows.append(
            {"board": board, "compact": compact}
            | {key: own[key] for key in ("ram_bytes", "flash_bytes")}
            | {f"{k}_instructions": round(v) for k, v in own["instructions_per_window"].items()}
            | {f"chain_{key}": report[key] for key in ("flash_bytes", "stack_bytes")}
            | {"chain_instructions": round(report["instructions_per_row"]["mean"])}
        )
    if not scope.is_trial:
        flash = {row["board"]: {"flash_bytes": row["flash_bytes"]} for row in rows}
        quoted = json.loads(FOOTPRINTS.read_text()) | {FRONT_END: flash}
        FOOTPRINTS.write_text(json.dumps(quoted, indent=2) + "\n")
    return rows


def _seconds_on(path: Path, window: int) -> Row:
    """In turns, as the medians of five."""
    plain, windows = (opened(path, each) for each in (None, window))
    works = {
        "read": lambda: deque(reader_of(plain).batches(), maxlen=0),
        "windows": lambda: deque(reader_of(windows).batches(), maxlen=0),
        "learn": lambda: rillet.evaluate(rillet.Braid(budget="32KiB"), windows),
    }
    taken = {name: [] for name in works}
    for _, (name, work) in product(range(5), works.items()):
        began = time.process_time()
        work()
        taken[name].append(time.process_time() - began)
    return {name: f"{median(each):.3f}" for name, each in taken.items()}


@table
def signal_speed(scope: Scope) -> Iterator[Row]:
    """CPU seconds to read a CSV file of samples, to make its windows too, and to learn them too."""
    for title, load in RECORDINGS.items():
        samples, _, window = load()
        samples = samples.dropna()[: scope.max_rows]  # An unlabelled row would not be encoded.
        with tempfile.TemporaryDirectory() as folder:
            samples.to_csv(path := Path(folder, "samples.csv"), index=False)
            yield {"stream": title, "samples": len(samples)} | _seconds_on(path, window)
