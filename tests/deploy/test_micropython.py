"""The MicroPython layout, built into the real interpreter's Unix port."""

import copy
import json
import math
import os
import shutil
import struct
import warnings
from pathlib import Path

import filelock
import numpy as np
import pytest
from awkward import Case, hasty
from exported import need, pump, run
from recordings import CHANNELS, signal

import rillet
from rillet import AnomalyDetector, Braid, BraidRegressor, FrontEnd, NaiveBayes, Schema, load

pytestmark = pytest.mark.slow

SOURCE = Path(os.environ.get("MICROPYTHON_SOURCE", Path(__file__).parents[2] / "build/micropython"))
WITHOUT = [f"MICROPY_PY_{part}=0" for part in ("BTREE", "FFI", "SSL", "SOCKET", "THREAD")]
WITHOUT += [f"MICROPY_VFS_{part}=0" for part in ("FAT", "LFS1", "LFS2")] + ["FROZEN_MANIFEST="]

CASE = Case(rows=1400, numeric=3, nominal=2, classes=6, categories=900, junk=0.05, weighted=True)
ODD = Schema(
    {"when": "numeric", "at.0": "numeric", "site.id": "hashed", 'a "é"\n': ["1.1", "1.10"]},
    spare_features=2,
)

WORDED = Schema(
    {"note": "text", "when": "date", "user": "hashed", "site": "nominal"},
    spare_features=2,
    other_keys=True,
)

# Floats travel as their bytes, since MicroPython's parser may round the last digit otherwise.
PRELUDE = """
import json, struct
def decoded(value):
    if isinstance(value, dict) and "float" in value:
        return struct.unpack("<d", bytes(value["float"]))[0]
    if isinstance(value, dict):
        return {key: decoded(each) for key, each in value.items()}
    return [decoded(each) for each in value] if isinstance(value, list) else value
given = (decoded(json.loads(line)) for line in open("given.jsonl"))
def refusal(call, *arguments):
    try:
        call(*arguments)
    except Exception as error:
        return type(error).__name__ + ": " + str(error)
"""
LEARN = """
import {0}
{0}.self_test()
model, answers = {0}.Model(), []
for i, (x, y, weight) in enumerate(given):
    answers.append(model.predict_one(x))
    model.learn_one(x, y, weight=weight)
    if i % 300 == 3:
        model.save("saved")
        model = {0}.load("saved")
model.save("saved")
shares = model.predict_proba_one({{}})
result = answers, [shares[each] for each in model.classes], model.rows_learned, model.rows_refused
open("image", "wb").write(model.state_bytes())
"""


def models():
    warm = hasty(Braid, CASE, slack=6000)
    warm.learn_many(*(part[:100] for part in CASE.generate()))
    later = pump()
    later.extend(["wet"], {"valve": ["ajar"]})
    closed = Schema({"heat": "numeric", "valve": ["open", "shut", "ajar"]}, classes=["ok", "hot"])
    return {
        "warm": warm,
        "odd": NaiveBayes(budget=30000, schema=ODD),
        "worded": Braid(budget=9000, schema=WORDED),
        "pump": pump(),
        "later": later,
        "closed": NaiveBayes(budget=4096, schema=closed),
        "retrained": pump(budget=3000),
        "watch": AnomalyDetector(budget=5000, schema=CASE.schema, false_alarm_rate=0.05),
        "gauge": BraidRegressor(budget=5000, schema=CASE.schema, coverage=0.8),
        "scale": BraidRegressor(budget=9000, schema=Schema(FrontEnd(1, 16, 5))),
        "wrist": Braid(budget=9001, schema=Schema(FrontEnd(CHANNELS, 64, 20, compact=True))),
    }


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """One interpreter with all the modules, which the workers of a run share."""
    need("make", "cc")
    if not (SOURCE / "py" / "runtime.h").exists():
        pytest.skip("MicroPython's source is missing: set MICROPYTHON_SOURCE")
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "micropython"
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not (folder / "build" / "micropython").exists():
            for name, model in models().items():
                continues = folder / "modules" / "pump" if name in ("later", "closed") else None
                options = {"name": name, "layout": "micropython", "continues": continues}
                rillet.export(model, folder / "modules" / name, **options)
            places = f"BUILD={folder / 'build'}", f"USER_C_MODULES={folder / 'modules'}"
            # Nothing is compiled twice, so ccache would only add a pass.
            quickly = "-j2", "COPT=-O0", "CCACHE_DISABLE=1"
            run("make", "-C", SOURCE / "ports" / "unix", *places, *quickly, *WITHOUT)
    return folder


@pytest.fixture
def micropython(built, tmp_path):
    """Runs a script on `given`, and gives back its `result` and what it printed."""

    def encoded(value):
        if isinstance(value, dict):
            return {key: encoded(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return list(map(encoded, value))
        return {"float": list(struct.pack("<d", value))} if isinstance(value, float) else value

    def interpret(script, given=(), heap="2m"):
        lines = (json.dumps(encoded(each), ensure_ascii=False) + "\n" for each in given)
        (tmp_path / "given.jsonl").write_text("".join(lines), encoding="utf-8")
        (tmp_path / "main.py").write_text(f"{PRELUDE}{script}\nprint(json.dumps(result))")
        command = f"exec {built / 'build' / 'micropython'} -X heapsize={heap} main.py 2>&1"
        *printed, result = run("sh", "-c", command, cwd=tmp_path).decode().splitlines()
        return json.loads(result), printed

    return interpret


def odd_rows():
    texts = ["1.1", " 1.10 ", "1.100", 1.1, True, "TRUE", 7, "+07.0", "", None, 'é\n"', "x" * 1100]
    for i in range(120):
        row = {"when": 1_700_000_001 + i, "at": [i % 7, None], "site": {"id": f"s{i % 9}"}}
        row['a "é"\n'] = texts[i % len(texts)]
        row |= {"z": i % 3 == 0, "late": " 2.5 " if i % 2 else "", "third": 1} if i > 50 else {}
        yield (
            row if i % 10 or i > 50 else [-i, math.nan, i, "1.10"],
            ["a", 2, 0.5, True, "2.0"][i % 5],
            1.0,
        )


def worded_rows():
    notes = ["Öl läuft aus!", "pump 4711 is LOUD", "", None, "水が漏れる", 12.0, "ok " * 400]
    for i in range(150):
        row = {"when": 1_700_000_001 + 9000 * i, "note": notes[i % 7], "user": f"u{i % 40}"}
        row |= {"site": ["north", "the old works behind the railway line"][i % 2]}
        row |= {f"k{i % 5}": [0, 1, 3, " 2.5"][i % 4], "a": {"tint": "red"} if i % 2 else None}
        yield row, ["a", "b", "c"][i % 7 % 3], 1.0


@pytest.mark.parametrize("name", ["warm", "odd", "worded"])
def test_it_learns_the_host_s_bytes_and_names(name, built, micropython, tmp_path):
    own = {"odd": odd_rows(), "worded": worded_rows()}
    rows = list(own.get(name) or zip(*CASE.generate(), strict=True))
    (answers, shares, *counts), _ = micropython(LEARN.format(name), rows)

    host, expected = models()[name], []
    with warnings.catch_warnings(action="ignore"):
        for x, y, weight in rows:
            expected.append(host.predict_one(x))
            host.learn_one(x, y, weight)
    assert (tmp_path / "image").read_bytes() == host.state_bytes()
    assert answers == expected
    assert shares == pytest.approx(list(host.predict_proba_one({}).values()))
    assert counts == [host.rows_learned, host.rows_refused]

    back = load(tmp_path / "saved", like=built / "modules" / name)
    assert (back.state_bytes(), back.classes) == (host.state_bytes(), host.classes)
    for model in (back, host):
        with warnings.catch_warnings(action="ignore"):
            model.learn_many(*zip(*rows[-60:], strict=True))
    assert back.state_bytes() == host.state_bytes()


def test_a_detector_and_novelty_are_the_host_s(built, micropython, tmp_path):
    script = """
import watch, warm, pump
watch.self_test()
model, braid, answers = watch.Model(), warm.Model(), []
for i, (x, _, weight) in enumerate(given):
    answers.append([model.predict_one(x), model.score_one(x), braid.novelty_one(x)])
    model.learn_one(x, weight=weight, normal=i < 200)
model.save("saved")
result = answers, watch.load("saved").explain_one(x), model.threshold
result += refusal(model.learn_one, x, "label"), refusal(pump.Model().novelty_one, {})
"""
    rows = list(zip(*CASE.generate(), strict=True))[:900]
    (answers, shares, threshold, labelled, no_novelty), _ = micropython(script, rows, "16m")

    host, braid, expected = *map(models().get, ("watch", "warm")), []
    for i, (x, _, weight) in enumerate(rows):
        expected.append([host.predict_one(x), host.score_one(x), braid.novelty_one(x)])
        host.learn_one(x, weight=weight, normal=i < 200)
    assert np.array_equal(np.float32(answers), np.float32(expected))
    assert any(alarm is True for alarm, *_ in answers)
    assert (shares, threshold) == (
        pytest.approx(host.explain_one(x)),
        pytest.approx(host.threshold),
    )
    assert labelled.startswith("TypeError")
    assert "only braid" in no_novelty
    back = load(tmp_path / "saved", like=built / "modules" / "watch")
    assert (back.state_bytes(), back.score_one(x)) == (host.state_bytes(), host.score_one(x))

    command = (
        built / "build" / "micropython",
        built / "modules" / "watch" / "examples" / "example.py",
    )
    assert run(*command, cwd=tmp_path).startswith(b"commissioning")
    assert run(*command, cwd=tmp_path).startswith(b"score")


def test_a_regressor_is_the_host_s(built, micropython, tmp_path):
    script = """
import gauge
gauge.self_test()
model, answers = gauge.Model(), []
for x, y, weight in given:
    answers.append([model.predict_one(x), model.predict_interval_one(x)])
    late = answers[-9][1] if len(answers) > 200 else None
    model.learn_one(x, y, weight, interval=late)
result = refusal(model.learn_one, {"c0": "new"}, "warm")
result += refusal(lambda: model.learn_one({"c0": "new"}, 1, interval=(2, 1)))
model.save("saved")
answers = [[struct.pack("<d", each).hex() for each in (y,) + ends] for y, ends in answers]
result = result, answers
"""
    rows, labels, weights = (part[:400] for part in CASE.generate())
    targets = [10**10 + int(label[-1]) + i % 3 * [1, 0.1][i % 2] for i, label in enumerate(labels)]
    targets[20:25] = None, math.nan, -math.inf, 1e40, " "
    lessons = list(zip(rows, targets, weights, strict=True))
    (refusal, answers), _ = micropython(script, lessons, "16m")

    host, expected = models()["gauge"], []
    for x, y, weight in lessons:
        expected.append([host.predict_one(x), host.predict_interval_one(x)])
        host.learn_one(x, y, weight, interval=expected[-9][1] if len(expected) > 200 else None)
    assert answers == [
        [struct.pack("<d", each).hex() for each in (y, *ends)] for y, ends in expected
    ]
    assert "target 'y' is numeric, but got 'warm'" in refusal
    assert "interval is not a low and a high end" in refusal
    back = load(tmp_path / "saved", like=built / "modules" / "gauge")
    assert back.state_bytes() == host.state_bytes()
    assert back.predict_many(rows).tolist() == host.predict_many(rows).tolist()


def test_a_window_s_target_is_the_latest_among_its_samples(micropython):
    script = """
import scale
model = scale.Model()
windows = [model.push([1.0], y) for y in given]
result = [window[1] for window in windows if window]
"""
    targets = {0: 1.5, 17: 2, 19: 3.5, 20: math.nan, 25: 4.5}
    found, _ = micropython(script, map(targets.get, range(47)))
    assert found == [1.5, 3.5, 4.5, 4.5, 4.5, 4.5, None]


@pytest.mark.parametrize(("name", "more"), [("later", ["wet"]), ("closed", [])])
def test_an_update_keeps_the_names_that_the_device_learned(
    name, more, built, micropython, tmp_path
):
    script = f"""
import pump, retrained, odd, {name}
model = pump.Model()
for heat in range(-60, -40):
    model.learn_one({{"heat": heat, "valve": "stuck"}}, "cold")
model.save("old")
model = {name}.load("old")
model.learn_one({{"heat": 1, "valve": "ajar"}}, "ok")
model.save("new")
model = {name}.load("new")
result = model.classes, model.predict_one([-50, "stuck"]), model.rows_learned
result += refusal(retrained.load, "old"), refusal(odd.load, "old"), refusal(pump.load, "new")
"""
    (classes, label, rows, *refusals), _ = micropython(script)
    assert (classes, label, rows) == (["ok", "hot", "cold", *more], "cold", 221)
    assert "another model" in refusals[0]
    assert all("other features" in each for each in refusals[1:])

    old, new = (load(tmp_path / file, like=built / "modules" / name) for file in ("old", "new"))
    old.learn_one({"heat": 1, "valve": "ajar"}, "ok")
    assert (new.state_bytes(), new.classes) == (old.state_bytes(), classes)
    assert copy.deepcopy(new).predict_one({"valve": "stuck", "heat": -50}) == "cold"


def test_a_cut_a_rollback_or_a_full_heap_loses_nothing(micropython):
    script = """
import os, pump, later
def save_one_more(module):
    model = module.load("s")
    model.learn_one({}, "ok")
    model.save("s")
pump.Model().save("s")
save_one_more(pump)
save_one_more(later)
result = [later.load("s").rows_learned, pump.load("s").rows_learned]
os.rename("s", "s.tmp")
result.append(later.load("s").rows_learned)
open("s.tmp", "wb").close()
result.append(later.load("s").rows_learned)
os.remove("s.tmp")
result.append(refusal(pump.load, "s").split(":")[0])

model, taught = pump.Model(), []
for room in range(40):
    label, row, ballast = "class %d" % room, {"valve": "v%d" % room}, None
    spare = [(i,) for i in range(room)]
    try:
        while True:
            ballast = (ballast,)
    except MemoryError:
        pass
    for i in range(room):
        spare[i] = None
    rows = model.rows_learned
    try:
        model.learn_one(row, label)
    except MemoryError:
        pass
    ballast = None
    if model.rows_learned > rows:
        taught.append(label)
model.save("s")
result.append(0 < len(taught) < 40 and pump.load("s").classes == ["ok", "hot"] + taught)
"""
    assert micropython(script, heap="100k")[0] == [202, 201, 202, 201, "OSError", True]


def test_bad_input_is_named_and_changes_nothing(built, micropython, tmp_path):
    script = """
import pump, closed
model = pump.Model()
before = model.state_bytes()
result = [refusal(model.learn_one, *arguments) for arguments in given]
result += [refusal(pump.load, "absent"), refusal(model.save, "absent/saved")]
model.save("saved")
whole = open("saved", "rb").read()
changed = [whole[:at] + b"x" + whole[at + 1:] for at in (20, 500)]
for damaged in [b"", whole[:40], whole[:-64]] + changed:
    with open("damaged", "wb") as file:
        file.write(damaged)
    result.append(refusal(pump.load, "damaged"))
assert (model.state_bytes(), model.classes) == (before, ["ok", "hot"])
model = closed.Model()
assert (model.predict_one({"haet": 1}), model.predict_proba_one({"haet": 1})) == (None, {})
model.learn_one({}, "cold")
assert (model.rows_learned, model.rows_refused) == (0, 1)
"""
    given = {
        "'heat' is numeric": [{"valve": "new", "heat": "warm"}, "new"],
        "list of 2 values": [[1], "ok"],
        "a row is a dict": [5, "ok"],
        "a label is": [{}, None],
        "finite number": [{}, math.inf],
        "weight": [{}, "ok", math.nan],
    }
    refusals, printed = micropython(script, given.values())
    for said, refusal in zip([*given, *["OSError"] * 2, *["damaged"] * 5], refusals, strict=True):
        assert said in refusal
    assert len(printed) == 2
    assert "'haet'" in printed[0]


@pytest.mark.parametrize("name", ["pump", "odd", "gauge", "scale"])
def test_the_example_goes_on_from_its_file(name, built, tmp_path):
    command = built / "build" / "micropython", built / "modules" / name / "examples" / "example.py"
    assert b"starting from the export" in run(*command, cwd=tmp_path)
    assert run(*command, cwd=tmp_path).endswith(b"2 rows\n")


def test_it_compiles_for_a_board_with_single_precision_and_cmake_takes_one_core(built, tmp_path):
    need("cmake")
    for name in ("pump", "warm"):
        shutil.copytree(built / "modules" / name, tmp_path / name)
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.13)
        project(port NONE)
        set(USER_C_MODULES ${{CMAKE_SOURCE_DIR}}/pump ${{CMAKE_SOURCE_DIR}}/warm)
        include({SOURCE.absolute()}/py/usermod.cmake)
        file(WRITE sources "${{MICROPY_SOURCE_USERMOD}}")
    """)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    sources = [Path(each).name for each in (tmp_path / "sources").read_text().split(";")]
    assert sorted(sources) == sorted({path.name for path in tmp_path.glob("*/src/**/*.c")})

    port = SOURCE / "ports" / "unix"
    folders = (
        SOURCE,
        port,
        port / "variants" / "standard",
        built / "build",
        tmp_path / "pump" / "src",
    )
    flags = ["-std=gnu99", "-Wall", "-Werror", "-Wdouble-promotion", "-Wfloat-conversion"]
    flags += ["-fsingle-precision-constant", "-DMICROPY_FLOAT_IMPL=MICROPY_FLOAT_IMPL_FLOAT"]
    ours = (tmp_path / "pump" / "src").rglob("*.c")
    ours = *ours, *(built / "modules" / "watch").rglob("*micropython_detector.c")
    ours = *ours, *(built / "modules" / "gauge").rglob("*micropython_regressor.c")
    assert run("cc", "-fsyntax-only", *flags, *(f"-I{each}" for each in folders), *ours) == b""


def test_raw_samples_teach_what_they_teach_the_host(micropython, tmp_path):
    runs = [("rest", "rest"), ("wave", None), ("wave", "wave"), ("shake", "shake")]
    given = [(each, label) for kind, label in runs for each in signal(kind, 150).tolist()]
    given[200] = [None, 1.5, 2], None
    script = """
import wrist, pump
wrist.self_test()
model, labels = wrist.Model(), []
for i, (sample, label) in enumerate(given):
    if i == 400:
        model.save("saved")
        model = wrist.load("saved")
    if i == 500:
        model.new_recording()
    window = model.push(sample, label=label)
    if window:
        labels.append(window[1])
    if window and window[1]:
        model.learn_one(*window)
open("image", "wb").write(model.state_bytes())
result = labels, refusal(model.push, [1]), refusal(pump.Model().push, [1])
"""
    (labels, short, plain), _ = micropython(script, given)

    host, expected = models()["wrist"], []
    for i, (sample, label) in enumerate(given):
        if i in (400, 500):
            host.new_recording()
        if window := host.push(sample, label):
            expected.append(window.y)
        if window and window.y:
            host.learn_one(*window)
    assert labels == expected
    assert (tmp_path / "image").read_bytes() == host.state_bytes()
    assert "one value for each channel" in short
    assert "no front end" in plain
