"""Store what users of this release may have stored, in a folder named after it. Needs cc."""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np

import rillet
from rillet.learners.registry import LEARNERS

FOLDER = Path(__file__).with_name(rillet.__version__)
LEARNED, PROBED, LATER = 900, 20, 600
FLOOR_MARGIN = 0.05

STUDY = """\
streams = [{ source = "sea", max_rows = 1500 }, { source = "led-abrupt", max_rows = 1500 }]
learners = ["ht", { name = "braid", budgets = ["1KiB"], policies = ["adapt"] }]
budgets = ["2KiB", "none"]
"""

REGRESSION_STUDY = """\
streams = [{ source = "rows.csv", target = "heat" }]
learners = ["braid-regressor"]
budgets = ["4KiB", "8KiB"]
policies = ["adapt"]
"""

# What each is learned from, and how.
FEEDS = {
    "events": ["events.jsonl", "--target", "state", "--id", "id", "--keep-checkpoints", 2],
    "regressor": ["rows.csv", "--task", "regression", "--target", "heat"],
    "detector": ["rows.csv", "--task", "anomaly"],
    "signal": ["recordings", "--label-from", "file", "--window", 64],
}
FED_ROWS = 300

# Learns the rows on standard input, and saves a checkpoint after every hundred.
FIRMWARE = """\
#include <stdio.h>
#include <string.h>
#include "pump.h"
static _Alignas(4) uint8_t arena[PUMP_BUDGET], flash[2][PUMP_SLOT_BYTES];
static bool get(void *c, unsigned slot, uint32_t at, void *to, uint32_t bytes)
{ return memcpy(to, flash[slot] + at, bytes) != c; }
static bool put(void *c, unsigned slot, uint32_t at, const void *from, uint32_t bytes)
{ return memcpy(flash[slot] + at, from, bytes) != c; }
int main(void)
{
    rillet_storage storage = {get, put, NULL, NULL, PUMP_SLOT_BYTES};
    rillet_model model = {0};
    float row[PUMP_FEATURES + 1];
    bool well = pump_start(&model, arena, sizeof arena) == RILLET_OK;
    for (int n = 1; fread(row, sizeof row, 1, stdin); n++) {
        well &= !rillet_learn(&model, row, PUMP_FEATURES, (uint16_t)row[PUMP_FEATURES], 1, NULL);
        well &= n % 100 || !rillet_save_checkpoint(&model, &pump_config, &storage);
    }
    return !well || !fwrite(flash, sizeof flash, 1, stdout) ||
           !fwrite(arena, sizeof arena, 1, stdout);
}
"""
VALVES, STATES = ["open", "shut", "half"], ["ok", "hot", "dry"]
SCHEMA = rillet.Schema({"heat": "numeric", "flow": "numeric", "valve": VALVES}, classes=STATES)


# Of every type that a model file can hold.
LABELS = [7, True, 2.5, float("inf"), "é", b"\xff", Decimal("1.50"), (1, "a", (None, 0.5))]
LABELS += [date(2024, 3, 25), datetime(2024, 3, 26, 12, 30, tzinfo=UTC)]


def write_log():
    """As a spreadsheet saves it. The label rests on a date and on a number with a comma."""
    random = np.random.default_rng(2)
    lines = ["id;day;level;count;state"]
    for row in range(300):
        day, level = random.integers(1, 29), random.random()
        state = "late" if day > 20 else "full" if level > 0.5 else "low"
        lines.append(f"{row};{day:02}.03.2024;{level:.3f};{row % 3 + 1};{state}")
    (FOLDER / "log.csv").write_text("\n".join(lines).replace(";0.", ";0,") + "\n")


def write_events():
    """With a date, words and a key that comes late. Each label comes 20 rows after its row."""
    random, timed = np.random.default_rng(3), []
    for row in range(FED_ROWS):
        state = str(random.choice(STATES))
        words = " ".join(random.choice(["the", "pump", "runs", "since", "noon", "again"], 7))
        event = {"id": f"r{row}", "at": f"2024-03-{1 + row // 24:02}T{row % 24:02}:00:00Z"}
        event |= {"heat": int(random.integers(100)), "note": f"{words} and is {state}"}
        event |= {"crew": "AB"[row % 2]} if row > 100 else {}
        timed += [(row, event), (row + 20.5, {"id": event["id"], "state": state})]
    lines = (json.dumps(event) + "\n" for _, event in sorted(timed, key=lambda each: each[0]))
    (FOLDER / "events.jsonl").write_text("".join(lines))


def write_recordings():
    (FOLDER / "recordings").mkdir()
    for name, period in {"hum": 9, "rattle": 3}.items():
        lines = (f"{n % period},{n * n % 7}\n" for n in range(FED_ROWS - 80))
        (FOLDER / "recordings" / f"{name}.csv").write_text("x,y\n" + "".join(lines))


def answers(name):
    """The command that shows all that a stored feed's model says."""
    flags = ["--proba"] if name in ("events", "signal") else []
    return ["predict", FEEDS[name][0], "--model", f"feeds/{name}.rillet", "--max-rows", 200, *flags]


def store_feeds():
    """Each stops with rows or samples that wait. `ends.json` tells where it would have ended."""
    write_events()
    write_recordings()
    ends = {}
    for name, arguments in FEEDS.items():
        feed = ["learn", *arguments, "--budget", "8KiB", "--model"]
        for rows in (FED_ROWS // 2, FED_ROWS):
            program(*feed, f"feeds/{name}.rillet", "--max-rows", rows)
        (FOLDER / "feeds" / f"{name}.csv").write_bytes(program(*answers(name)))
        with tempfile.TemporaryDirectory() as scratch:
            program(*feed, whole := Path(scratch, "whole.rillet"))
            ends[name] = rillet.load(whole).rows_learned
    (FOLDER / "feeds" / "ends.json").write_text(json.dumps(ends) + "\n")


def store_odd_models():
    typed = rillet.NaiveBayes(schema=rillet.Schema({"kind": LABELS}, classes=LABELS))
    for label in 3 * LABELS:
        typed.learn_one({"kind": label}, label)
    typed.save(FOLDER / "typed.rillet")
    write_log()
    columns = ["--ignore", "id", "--weight", "count"]
    program("learn", "log.csv", "--model", "log.rillet", "--budget", "2KiB", *columns)
    answers = program("predict", "log.csv", "--model", "log.rillet", "--proba")
    (FOLDER / "log-answers.csv").write_bytes(answers)


def write_rows():
    """The rule changes once, so that the learners have alternates and background trees."""
    random = np.random.default_rng(1)
    with (FOLDER / "rows.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["heat", "flow", "valve", "state"])
        for row in range(LEARNED + PROBED + LATER):
            heat, flow, valve = random.integers(100), random.integers(10), random.choice(VALVES)
            hot = heat > 60 if row > 600 else heat < 30
            state = "hot" if hot else "dry" if valve == "shut" else "ok"
            writer.writerow([heat, "" if row % 37 == 0 else flow, valve, state])


def models():
    hasty = {"grace_period": 20, "confidence": 0.1, "tie_threshold": 0.3}
    for name, learner in LEARNERS.items():
        known = {key: value for key, value in hasty.items() if key in learner().options}
        yield name, learner(budget="6KiB", **known)
    yield "cs-arf-projecting", rillet.CompressedRandomForest(budget="6KiB", n_components=2, **hasty)
    yield "braid-with-trees", rillet.Braid(budget="64KiB")
    yield "ht-frozen", rillet.HoeffdingTree(budget="2KiB", on_full="freeze", **hasty)
    yield "ht-unbounded", rillet.HoeffdingTree(budget=None, schema=SCHEMA)
    spare = rillet.Schema({"heat": "numeric", "valve": "hashed"}, spare_features=2)
    yield "braid-hashed", rillet.Braid(budget="4KiB", schema=spare)
    yield "attenmlp", rillet.neural.AttenMLP(budget="32KiB")


def program(*arguments):
    command = [sys.executable, "-m", "rillet", *map(str, arguments)]
    return subprocess.check_output(command, cwd=FOLDER)


def store_device_memory(rows):
    model = rillet.AdaptiveRandomForest(budget="4KiB", schema=SCHEMA)
    coded = [(x["heat"], x["flow"], VALVES.index(x["valve"]), STATES.index(y)) for x, y in rows]
    with tempfile.TemporaryDirectory() as scratch:
        rillet.export(model, folder := Path(scratch, "pump"), name="pump")
        shutil.copy(folder / "exported.rillet", FOLDER / "device")
        (main := Path(scratch, "main.c")).write_text(FIRMWARE)
        sources = [main, *(folder / "src").rglob("*.c")]
        built = ["cc", "-ffp-contract=off", "-I", folder / "src", *sources, "-o", folder / "run"]
        subprocess.run(built, check=True)
        memory = subprocess.check_output(folder / "run", input=np.float32(coded).tobytes())
    (FOLDER / "device" / "flash.bin").write_bytes(memory[:-4096])
    (FOLDER / "device" / "arena.bin").write_bytes(memory[-4096:])


def behaviour(model, rows):
    """What it says as it stands, and then how well it goes on learning."""
    probes = [x for x, _ in rows[LEARNED : LEARNED + PROBED]]
    facts = {
        "learner": model.name,
        "budget_bytes": model.resource_usage().budget_bytes,
        "rows_learned": model.rows_learned,
        "rows_read": model.rows_read,
        "exhausted_at_row": model.exhausted_at_row,
        "frozen": model.frozen,
        "classes": list(model.classes),
        "options": dict(model.options),
        "user_data": model.user_data,
        "labels": [model.predict_one(x) for x in probes],
    }
    shares = [[model.predict_proba_one(x)[y] for y in model.classes] for x in probes]
    hits = 0
    for x, y in rows[LEARNED + PROBED :]:
        hits += model.predict_one(x) == y
        model.learn_one(x, y)
    return facts, shares, hits / LATER


def load(folder, name):
    like = folder / "device" / "exported.rillet" if name.endswith(".bin") else None
    return rillet.load(folder / name, like=like)


def main():
    FOLDER.mkdir()
    for part in ("models", "device", "feeds"):
        (FOLDER / part).mkdir()
    write_rows()
    rows = list(rillet.open_stream(FOLDER / "rows.csv"))
    for name, model in models():
        model.user_data["site"] = {"name": "Süd", "pumps": [1, 2.5, None]}
        for x, y in rows[:LEARNED]:
            model.learn_one(x, y)
        model.save(FOLDER / "models" / f"{name}.rillet")
    feed = ["learn", "rows.csv", "--budget", "4KiB", "--max-rows", LEARNED]
    program(*feed, "--model", "models/feed.rillet")
    store_odd_models()
    store_device_memory(rows[:LEARNED])
    store_feeds()
    for name, text in {"study": STUDY, "regression-study": REGRESSION_STUDY}.items():
        (FOLDER / f"{name}.toml").write_text(text)
        program("study", "run", f"{name}.toml", "--out", name, "--jobs", 1)
    for hidden in list(FOLDER.rglob(".*")):
        hidden.unlink()

    lines = []
    for path in [*sorted(FOLDER.glob("models/*")), *sorted(FOLDER.glob("device/*.bin"))]:
        name = path.relative_to(FOLDER).as_posix()
        facts, shares, accuracy = behaviour(load(FOLDER, name), rows)
        pinned = {"file": name, "floor": round(accuracy - FLOOR_MARGIN, 2), "facts": facts}
        lines.append(json.dumps(pinned | {"probabilities": np.round(shares, 6).tolist()}) + "\n")
    (FOLDER / "expected.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
